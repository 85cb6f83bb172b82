/* What a kernel file includes. Under any C11 compiler these are the plain C meanings of Weft's
 * words, so a kernel can be called directly in a loop, and that loop defines what a launch gives.
 * weftcc reads the same text with the marks switched on. Names that end in an underscore are
 * private. */
#ifndef WEFT_KERNEL_H
#define WEFT_KERNEL_H

#ifdef WEFT_HOST_MATH_
#include <weft/detail/host_math.h>
#endif

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include <weft/types.h>

#ifdef WEFT_FRONT_END_
#define WEFT_MARK_(text) __attribute__((annotate("weft." text)))
#else
#define WEFT_MARK_(text)
#endif

/* Before a function that returns void: it is a kernel, and weftcc writes NAME_launch for it. */
#ifdef __GNUC__
#define WEFT_KERNEL WEFT_MARK_("kernel") __attribute__((unused))
#else
#define WEFT_KERNEL
#endif

/* Before a pointer parameter: it is a reduction, which the kernel may only accumulate into. A
 * floating sum is exact until the launch rounds it, once. */
#define WEFT_SUM WEFT_MARK_("sum")
#define WEFT_EXACT_SUM WEFT_MARK_("exact_sum")
#define WEFT_MIN WEFT_MARK_("min")
#define WEFT_MAX WEFT_MARK_("max")
#define WEFT_PRODUCT WEFT_MARK_("product")
/* Bitwise for integers, and logical for bool. */
#define WEFT_AND WEFT_MARK_("and")
#define WEFT_OR WEFT_MARK_("or")
#define WEFT_XOR WEFT_MARK_("xor")
/* Before an array whose last extent is 2: each pair is a minimum and a maximum. */
#define WEFT_MINMAX WEFT_MARK_("minmax")

/* A reducer of your own, for a struct T. `T combine(T, T)` is associative and commutative, and the
 * rest is the initialiser of its identity. Write this at file scope, and WEFT_REDUCE_BY(combine)
 * before `T *r`. The kernel accumulates with `*r = combine(*r, x)`, and a direct call's result
 * starts as WEFT_IDENTITY(combine). */
#ifdef __GNUC__
#define WEFT_REDUCER(T, combine, ...) \
    __attribute__((unused)) static const T weft_identity_of_##combine = __VA_ARGS__
#else
#define WEFT_REDUCER(T, combine, ...) static const T weft_identity_of_##combine = __VA_ARGS__
#endif
#define WEFT_REDUCE_BY(combine) WEFT_MARK_("reduce_by." #combine)
#define WEFT_IDENTITY(combine) weft_identity_of_##combine

/* A loop that the threads of a work-group share. A barrier follows it. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): x is a name. */
#define WEFT_FOR_ITEMS(x, lo, hi) for (WEFT_MARK_("item") int x = (lo); (x) < (hi); (x)++)

/* Beside WEFT_KERNEL: a hint of how many threads a group should have. */
#ifdef WEFT_FRONT_END_
#define WEFT_GROUP_SIZE(n) __attribute__((__min_vector_width__((n) > 0 ? (n) : 0)))
#else
#define WEFT_GROUP_SIZE(n)
#endif

#include <weft/detail/plain.h>

/* weftcc defines WEFT_COMPLEX_ for a file whose kernels need this. */
#if defined WEFT_FRONT_END_ || defined WEFT_COMPLEX_
#include <weft/detail/complex.h>
#endif

/* The lesser or greater of two numbers, in their common type. A NaN is kept, where fmin and fmax
 * drop it, and -0 is less than +0. */
#define weft_min(a, b) WEFT_BY_TYPE_((a) + (b), weft_pick_)(WEFT_PICK_MIN_, a, b)
#define weft_max(a, b) WEFT_BY_TYPE_((a) + (b), weft_pick_)(WEFT_PICK_MAX_, a, b)

/* Accumulate a value and its index into a location. Ties go to the lowest index, and a NaN wins. */
WEFT_MARK_("loc_min") static inline void weft_loc_min(weft_loc *r, double value, int64_t index)
{
    weft_loc_pick_(r, value, index, WEFT_PICK_MIN_);
}

WEFT_MARK_("loc_max") static inline void weft_loc_max(weft_loc *r, double value, int64_t index)
{
    weft_loc_pick_(r, value, index, WEFT_PICK_MAX_);
}

/* Accumulate a term into an unrounded sum. <weft/weft.h> has the calls that merge and round such
 * sums. */
WEFT_MARK_("exact_add") static inline void weft_exact_add(weft_exact *r, double term)
{
    weft_exact_add_(r, term);
}

/* Relaxed, device-wide atomics on 32-bit and 64-bit integers, floats and doubles; the bitwise
 * three take integers alone. Each returns the old value. Min and max are weft_min and weft_max.
 * Compare-exchange stores x if the old value has the bits of `expected`. They are atomic within a
 * launch; a direct call is an ordinary update. */
#define weft_atomic_load(p) WEFT_ATOMIC_(WEFT_ATOMIC_LOAD_, p, 0, 0)
#define weft_atomic_add(p, x) WEFT_ATOMIC_(WEFT_ATOMIC_ADD_, p, x, 0)
#define weft_atomic_sub(p, x) WEFT_ATOMIC_(WEFT_ATOMIC_SUB_, p, x, 0)
#define weft_atomic_min(p, x) WEFT_ATOMIC_(WEFT_ATOMIC_MIN_, p, x, 0)
#define weft_atomic_max(p, x) WEFT_ATOMIC_(WEFT_ATOMIC_MAX_, p, x, 0)
#define weft_atomic_and(p, x) WEFT_ATOMIC_(WEFT_ATOMIC_AND_, p, x, 0)
#define weft_atomic_or(p, x) WEFT_ATOMIC_(WEFT_ATOMIC_OR_, p, x, 0)
#define weft_atomic_xor(p, x) WEFT_ATOMIC_(WEFT_ATOMIC_XOR_, p, x, 0)
#define weft_atomic_exchange(p, x) WEFT_ATOMIC_(WEFT_ATOMIC_EXCHANGE_, p, x, 0)
#define weft_atomic_compare_exchange(p, expected, x) \
    WEFT_ATOMIC_(WEFT_ATOMIC_COMPARE_EXCHANGE_, p, x, expected)

#endif
