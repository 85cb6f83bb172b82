/* What printed kernels call, in CUDA and HIP: bits, bytes and atomics. */
#define weft_printf printf
#define weft_popcount_u32(x) ((int32_t)__popc(x))
#define weft_popcount_u64(x) ((int32_t)__popcll(x))
#define weft_clz_u32(x) __clz((int)(x))
#define weft_clz_u64(x) __clzll((long long)(x))
#define weft_ctz_u32(x) __clz((int)__brev(x))
#define weft_ctz_u64(x) __clzll((long long)__brevll(x))
#define weft_fill_bytes(to, byte, bytes) memset(to, byte, bytes)

template <typename T> WEFT_INLINE T weft_frexp_fraction(T x)
{
    int exponent;
    return frexp(x, &exponent);
}

template <typename T> WEFT_INLINE int32_t weft_frexp_exponent(T x)
{
    int exponent;
    frexp(x, &exponent);
    return isfinite(x) ? exponent : 0;
}

#define weft_frexp_fraction_f32 weft_frexp_fraction<float>
#define weft_frexp_fraction_f64 weft_frexp_fraction<double>
#define weft_frexp_exponent_f32 weft_frexp_exponent<float>
#define weft_frexp_exponent_f64 weft_frexp_exponent<double>

/* CUDA's own overflows at the largest finite number. */
template <typename T> WEFT_INLINE T weft_hypot(T x, T y)
{
    const T a = fabs(x), b = fabs(y), negligible = (T)1 / (1 << 27);
    return b <= a * negligible ? a : a <= b * negligible ? b : hypot(a, b);
}

template <typename T> WEFT_INLINE void weft_move(T *to, const T *from, uint64_t count)
{
    if (to < from)
        for (uint64_t k = 0; k < count; k++) to[k] = from[k];
    else
        for (uint64_t k = count; k > 0; k--) to[k - 1] = from[k - 1];
}

WEFT_FUNCTION void weft_copy_bytes(void *to, const void *from, uint64_t bytes)
{
    if (((uint64_t)to | (uint64_t)from | bytes) % 4 == 0)
        weft_move((uint32_t *)to, (const uint32_t *)from, bytes / 4);
    else
        weft_move((char *)to, (const char *)from, bytes);
}

/* A short copy never compares addresses, so the variables that it puns stay in registers. */
template <int bytes> WEFT_INLINE void weft_copy_few(void *to, const void *from)
{
    char held[bytes];
    memcpy(held, from, bytes);
    memcpy(to, held, bytes);
}

/* ---- Atomics ---- */

/* No GPU has atomics for a thread's own variables, and none needs them. The test costs nothing
 * where the compiler can tell. `update` is an expression in `old` and x. */
#define WEFT_UNLESS_PRIVATE(T, update) \
    if (weft_is_private(p)) {          \
        const T old = *p;              \
        *p = update;                   \
        return old;                    \
    }

/* An atomic that the processor lacks: W is the word that holds a T. One that changes nothing is
 * only a load. */
#define WEFT_ATOMIC_LOOP(T, W, name, to_word, from_word, update) \
    WEFT_INLINE T weft_atomic_##name(T *p, T x)                  \
    {                                                            \
        WEFT_UNLESS_PRIVATE(T, update)                           \
        for (W seen = *(volatile W *)p;;) {                      \
            const T old = from_word(seen);                       \
            const W expected = seen, next = to_word(update);     \
            if (next == expected) return old;                    \
            seen = atomicCAS((W *)p, expected, next);            \
            if (seen == expected) return old;                    \
        }                                                        \
    }

#define WEFT_ATOMIC(T, name, update, call)      \
    WEFT_INLINE T weft_atomic_##name(T *p, T x) \
    {                                           \
        WEFT_UNLESS_PRIVATE(T, update)          \
        return call;                            \
    }

#define WEFT_EXCHANGES(T, t, W, to_word, from_word)                               \
    WEFT_ATOMIC(T, load_##t, old, from_word(*(volatile W *)p))                    \
    WEFT_ATOMIC(T, exchange_##t, x, from_word(atomicExch((W *)p, (W)to_word(x)))) \
    WEFT_INLINE T weft_atomic_compare_exchange_##t(T *p, T x, T expected)         \
    {                                                                             \
        WEFT_UNLESS_PRIVATE(T, to_word(old) == to_word(expected) ? x : old)       \
        return from_word(atomicCAS((W *)p, (W)to_word(expected), (W)to_word(x))); \
    }

/* S is the type that CUDA's atomics order as T. */
#define WEFT_INTEGER_ATOMICS(T, t, W, S)                                      \
    WEFT_ATOMIC(T, add_##t, (T)((W)old + (W)x), (T)atomicAdd((W *)p, (W)x))   \
    WEFT_ATOMIC(T, sub_##t, (T)((W)old - (W)x), (T)atomicAdd((W *)p, -(W)x))  \
    WEFT_ATOMIC(T, min_##t, weft_min_##t(old, x), (T)atomicMin((S *)p, (S)x)) \
    WEFT_ATOMIC(T, max_##t, weft_max_##t(old, x), (T)atomicMax((S *)p, (S)x)) \
    WEFT_ATOMIC(T, and_##t, old &x, (T)atomicAnd((W *)p, (W)x))               \
    WEFT_ATOMIC(T, or_##t, old | x, (T)atomicOr((W *)p, (W)x))                \
    WEFT_ATOMIC(T, xor_##t, old ^ x, (T)atomicXor((W *)p, (W)x))              \
    WEFT_EXCHANGES(T, t, W, (W), (T))

#define WEFT_FLOATING_ATOMICS(T, t, W, u)                                               \
    WEFT_ATOMIC(T, sub_##t, old - x, weft_atomic_add_##t(p, -x))                        \
    WEFT_ATOMIC_LOOP(T, W, min_##t, weft_bits_##u, weft_bits_##t, weft_min_##t(old, x)) \
    WEFT_ATOMIC_LOOP(T, W, max_##t, weft_bits_##u, weft_bits_##t, weft_max_##t(old, x)) \
    WEFT_EXCHANGES(T, t, W, weft_bits_##u, weft_bits_##t)

/* A byte or a short is exchanged within the word around it. */
#define WEFT_NARROW_EXCHANGE(T, t)                                                         \
    WEFT_INLINE T weft_atomic_compare_exchange_##t(T *p, T x, T expected)                  \
    {                                                                                      \
        WEFT_UNLESS_PRIVATE(T, old == expected ? x : old)                                  \
        const unsigned byte = (unsigned long long)p & 3;                                   \
        unsigned *word = (unsigned *)((char *)p - byte);                                   \
        for (unsigned seen = *(volatile unsigned *)word;;) {                               \
            const unsigned before = seen;                                                  \
            if ((T)(seen >> 8 * byte) != expected) return (T)(seen >> 8 * byte);           \
            seen = atomicCAS(word, before, before ^ (unsigned)(x ^ expected) << 8 * byte); \
            if (seen == before) return expected;                                           \
        }                                                                                  \
    }

WEFT_NARROW_EXCHANGE(uint8_t, u8)
WEFT_NARROW_EXCHANGE(uint16_t, u16)
WEFT_INTEGER_ATOMICS(int32_t, i32, unsigned, int)
WEFT_INTEGER_ATOMICS(uint32_t, u32, unsigned, unsigned)
WEFT_INTEGER_ATOMICS(int64_t, i64, unsigned long long, long long)
WEFT_INTEGER_ATOMICS(uint64_t, u64, unsigned long long, unsigned long long)

/* The processor's own float addition flushes denormals. Beside a term of 2^-100 or more, a denormal
 * is too small to matter, and what is left after cancellation is too coarse to be one. */
WEFT_ATOMIC_LOOP(float, unsigned, add_small_f32, weft_bits_u32, weft_bits_f32, __fadd_rn(old, x))
WEFT_ATOMIC(float, add_f32, __fadd_rn(old, x),
            fabsf(x) < 8e-31f ? weft_atomic_add_small_f32(p, x) : atomicAdd(p, x))
WEFT_FLOATING_ATOMICS(float, f32, unsigned, u32)
#if WEFT_FP64
WEFT_ATOMIC(double, add_f64, __dadd_rn(old, x), atomicAdd(p, x))
WEFT_FLOATING_ATOMICS(double, f64, unsigned long long, u64)
#endif
