/* What weftcc's scalar CPU code calls. Generated files include it, and programs do not. Families
 * are written once and stamped out with a type's suffix, as weft_min_f64 or weft_atomic_add_i32. */
#ifndef WEFT_DETAIL_SCALAR_H
#define WEFT_DETAIL_SCALAR_H

#include <weft/abi.h>
#include <weft/detail/math.h>
#include <weft/detail/reducers.h>

/* <math.h> would take longer to read than a small kernel takes to compile. */
#ifndef INFINITY
#define INFINITY __builtin_inff()
#endif

#define WEFT_INLINE static inline __attribute__((always_inline, unused))

#define weft_copy_bytes __builtin_memmove
#define weft_fill_bytes __builtin_memset
#define weft_printf __builtin_printf
#define weft_assert(condition, file, line, text) \
    ((condition) ? (void)0 : weft_abi_assert_failed(file, line, text))

#define weft_abs_i32 __builtin_abs
#define weft_abs_i64 __builtin_labs
#define weft_popcount_u32 __builtin_popcount
#define weft_popcount_u64 __builtin_popcountl
#define weft_clz_u32 __builtin_clz
#define weft_clz_u64 __builtin_clzl
#define weft_ctz_u32 __builtin_ctz
#define weft_ctz_u64 __builtin_ctzl

/* NOLINTBEGIN(bugprone-macro-parentheses): T and U are types. */
#define WEFT_BITS(T, t, U)               \
    WEFT_INLINE T weft_bits_##t(U value) \
    {                                    \
        return (union {                  \
                   U from;               \
                   T to;                 \
               }){value}                 \
            .to;                         \
    }

/* An atomic that the processor lacks: `update` is an expression in `old` and x. */
#define WEFT_ATOMIC_LOOP(T, name, update)                                                          \
    WEFT_INLINE T weft_atomic_##name(T *p, T x)                                                    \
    {                                                                                              \
        T old, next;                                                                               \
        __atomic_load(p, &old, __ATOMIC_RELAXED);                                                  \
        do next = update;                                                                          \
        while (                                                                                    \
            !__atomic_compare_exchange(p, &old, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
        return old;                                                                                \
    }

#define WEFT_ATOMIC_FETCH(T, t, name)                         \
    WEFT_INLINE T weft_atomic_##name##_##t(T *p, T x)         \
    {                                                         \
        return __atomic_fetch_##name(p, x, __ATOMIC_RELAXED); \
    }

#define WEFT_COMMON_ATOMICS(T, t)                      \
    WEFT_ATOMIC_LOOP(T, min_##t, weft_min_##t(old, x)) \
    WEFT_ATOMIC_LOOP(T, max_##t, weft_max_##t(old, x)) \
    WEFT_INLINE T weft_atomic_load_##t(T *p, T x)      \
    {                                                  \
        __atomic_load(p, &x, __ATOMIC_RELAXED);        \
        return x;                                      \
    }                                                  \
    WEFT_ATOMIC_LOOP(T, exchange_##t, x)               \
    WEFT_COMPARE_EXCHANGE(T, t)

#define WEFT_COMPARE_EXCHANGE(T, t)                                                             \
    WEFT_INLINE T weft_atomic_compare_exchange_##t(T *p, T x, T expected)                       \
    {                                                                                           \
        __atomic_compare_exchange(p, &expected, &x, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
        return expected;                                                                        \
    }

#define WEFT_INTEGER_SCALARS(T, t)       \
    WEFT_INLINE T weft_min_##t(T a, T b) \
    {                                    \
        return a < b ? a : b;            \
    }                                    \
    WEFT_INLINE T weft_max_##t(T a, T b) \
    {                                    \
        return a > b ? a : b;            \
    }                                    \
    WEFT_ATOMIC_FETCH(T, t, add)         \
    WEFT_ATOMIC_FETCH(T, t, sub)         \
    WEFT_ATOMIC_FETCH(T, t, and)         \
    WEFT_ATOMIC_FETCH(T, t, or)          \
    WEFT_ATOMIC_FETCH(T, t, xor)         \
    WEFT_COMMON_ATOMICS(T, t)

/* Choosing both ways round gives one value twice, or else both operands: two zeros, or a NaN and
 * something. Their bits together are then -0 or a NaN. None of it branches. */
#define WEFT_FLOATING_SCALARS(T, t, u, frexp)                                                \
    WEFT_INLINE T weft_min_##t(T a, T b)                                                     \
    {                                                                                        \
        return weft_bits_##t(weft_bits_##u(a < b ? a : b) | weft_bits_##u(b < a ? b : a));   \
    }                                                                                        \
    WEFT_INLINE T weft_max_##t(T a, T b)                                                     \
    {                                                                                        \
        return -weft_min_##t(-a, -b);                                                        \
    }                                                                                        \
    WEFT_INLINE T weft_fmin_##t(T a, T b)                                                    \
    {                                                                                        \
        return __builtin_expect(__builtin_isunordered(a, b), 0) ? __builtin_isnan(a) ? b : a \
                                                                : weft_min_##t(a, b);        \
    }                                                                                        \
    WEFT_INLINE T weft_fmax_##t(T a, T b)                                                    \
    {                                                                                        \
        return -weft_fmin_##t(-a, -b);                                                       \
    }                                                                                        \
    WEFT_INLINE T weft_frexp_fraction_##t(T x)                                               \
    {                                                                                        \
        int exponent;                                                                        \
        return frexp(x, &exponent);                                                          \
    }                                                                                        \
    WEFT_INLINE int32_t weft_frexp_exponent_##t(T x)                                         \
    {                                                                                        \
        int exponent = 0;                                                                    \
        (void)frexp(x, &exponent);                                                           \
        return exponent;                                                                     \
    }                                                                                        \
    WEFT_ATOMIC_LOOP(T, add_##t, old + x)                                                    \
    WEFT_ATOMIC_LOOP(T, sub_##t, old - x)                                                    \
    WEFT_COMMON_ATOMICS(T, t)
/* NOLINTEND(bugprone-macro-parentheses) */

WEFT_BITS(float, f32, uint32_t)
WEFT_BITS(uint32_t, u32, float)
WEFT_BITS(double, f64, uint64_t)
WEFT_BITS(uint64_t, u64, double)
WEFT_COMPARE_EXCHANGE(uint8_t, u8)
WEFT_COMPARE_EXCHANGE(uint16_t, u16)
WEFT_INTEGER_SCALARS(int32_t, i32)
WEFT_INTEGER_SCALARS(uint32_t, u32)
WEFT_INTEGER_SCALARS(int64_t, i64)
WEFT_INTEGER_SCALARS(uint64_t, u64)
WEFT_FLOATING_SCALARS(float, f32, u32, __builtin_frexpf)
WEFT_FLOATING_SCALARS(double, f64, u64, __builtin_frexp)

#endif
