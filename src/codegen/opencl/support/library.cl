/* What printed kernels call, in OpenCL C 1.2. */

/* ---- Where its arithmetic differs from C's ---- */

#define weft_popcount_u32(x) ((int)popcount((uint)(x)))
#define weft_popcount_u64(x) ((int)popcount((ulong)(x)))
#define weft_clz_u32(x) ((int)clz((uint)(x)))
#define weft_clz_u64(x) ((int)clz((ulong)(x)))

WEFT_INLINE int weft_ctz_u32(uint x)
{
    return (int)popcount(~x & (x - 1));
}

WEFT_INLINE int weft_ctz_u64(ulong x)
{
    return (int)popcount(~x & (x - 1));
}

/* PoCL 3.1 takes the rounding of a huge constant for undefined behaviour, and drops the code around
 * it. From `whole` up, every number is whole already. */
#define WEFT_ROUNDING(name, T, t, whole)      \
    WEFT_INLINE T weft_##name##_##t(T x)      \
    {                                         \
        return fabs(x) < whole ? name(x) : x; \
    }
#define WEFT_ROUNDINGS(T, t, whole)   \
    WEFT_ROUNDING(rint, T, t, whole)  \
    WEFT_ROUNDING(round, T, t, whole) \
    WEFT_ROUNDING(floor, T, t, whole) \
    WEFT_ROUNDING(ceil, T, t, whole)  \
    WEFT_ROUNDING(trunc, T, t, whole)

WEFT_ROUNDINGS(float, f32, 0x1p23f)
#if WEFT_FP64
WEFT_ROUNDINGS(double, f64, 0x1p52)
#endif

#define WEFT_FREXP(T, t)                         \
    WEFT_INLINE T weft_frexp_fraction_##t(T x)   \
    {                                            \
        int exponent;                            \
        return frexp(x, &exponent);              \
    }                                            \
    WEFT_INLINE int weft_frexp_exponent_##t(T x) \
    {                                            \
        int exponent;                            \
        frexp(x, &exponent);                     \
        return isfinite(x) ? exponent : 0;       \
    }

WEFT_FREXP(float, f32)
#if WEFT_FP64
WEFT_FREXP(double, f64)
#endif

/* A device may compute a float's quotient and root only roughly. libweft then defines this, and
 * they are worked out in integers. */
#if WEFT_ROUNDS_ROUGHLY

/* |x| is the result, which is in [2^23, 2^24), times 2^exponent. */
WEFT_INLINE ulong weft_significand(float x, int *exponent)
{
    const uint biased = as_uint(x) >> 23 & 0xff;
    const uint digits = (as_uint(x) & 0x7fffff) | (biased ? 0x800000 : 0);
    const int spare = (int)clz(digits) - 8;
    *exponent = (int)max(biased, 1u) - 150 - spare;
    return digits << spare;
}

/* The bits of the float nearest to digits * 2^exponent. There are 26 digits or more, and the last
 * is set if anything was cut off below it. */
WEFT_INLINE uint weft_nearest(ulong digits, int exponent)
{
    const int unit = max(40 - (int)clz(digits) + exponent, -149);
    const int dropped = min(unit - exponent, 63);
    const ulong kept = (digits + (1UL << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    return (uint)min(((ulong)(unit + 149) << 23) + kept, 0x7f800000UL);
}

WEFT_INLINE int weft_is_ordinary(float x)
{
    return (as_uint(x) & 0x7fffffff) - 1 < 0x7f7fffff;
}

WEFT_FUNCTION float weft_divide_f32(float a, float b)
{
    const uint sign = (as_uint(a) ^ as_uint(b)) & 0x80000000;
    if (!weft_is_ordinary(a) || !weft_is_ordinary(b))
        return (weft_is_ordinary(a) ? copysign(1.0f, a) : a) /
               (weft_is_ordinary(b) ? copysign(1.0f, b) : b);
    int above, below;
    const ulong top = weft_significand(a, &above) << 30, bottom = weft_significand(b, &below);
    return as_float(sign | weft_nearest(top / bottom | (top % bottom != 0), above - below - 30));
}

WEFT_FUNCTION float weft_sqrt_f32(float x)
{
    if (!weft_is_ordinary(x)) return sqrt(x);
    if (signbit(x)) return NAN;
    int exponent;
    ulong square = weft_significand(x, &exponent);
    const int shift = 28 + (exponent & 1);
    square <<= shift;
    ulong root = (ulong)sqrt((float)square);
    root = (root + square / root) / 2;
    root -= root * root > square;
    return as_float(weft_nearest(root | (root * root != square), (exponent - shift) / 2));
}

#else
#define weft_divide_f32(a, b) ((a) / (b))
#define weft_sqrt_f32(x) sqrt(x)
#endif

/* ---- memmove, memset and atomics, which must be told the spaces of their pointers ---- */

/* A few bytes, as so many `word`s. They pass through a copy, so the two sides may overlap, and a
 * variable that is punned this way can stay in registers. */
#define weft_copy_words(word, count, to_space, from_space, to, from)   \
    do {                                                               \
        typedef struct __attribute__((may_alias)) {                    \
            word words[count];                                         \
        } weft_words;                                                  \
        const weft_words weft_held = *(from_space weft_words *)(from); \
        *(to_space weft_words *)(to) = weft_held;                      \
    } while (0)

#define weft_copy_in(to_space, from_space, to, from, bytes)                      \
    do {                                                                         \
        to_space uchar *weft_to = (to_space uchar *)(to);                        \
        from_space uchar *weft_from = (from_space uchar *)(from);                \
        const ulong weft_bytes = (bytes);                                        \
        const int weft_rises = (size_t)weft_to <= (size_t)weft_from;             \
        for (ulong weft_k = 0; weft_k < weft_bytes; weft_k++) {                  \
            const ulong weft_at = weft_rises ? weft_k : weft_bytes - 1 - weft_k; \
            weft_to[weft_at] = weft_from[weft_at];                               \
        }                                                                        \
    } while (0)

#define weft_fill_in(space, to, byte, bytes)                                               \
    do {                                                                                   \
        space uchar *weft_to = (space uchar *)(to);                                        \
        const uchar weft_byte = (uchar)(byte);                                             \
        const ulong weft_bytes = (bytes);                                                  \
        for (ulong weft_k = 0; weft_k < weft_bytes; weft_k++) weft_to[weft_k] = weft_byte; \
    } while (0)

#define weft_fill_bytes(to, byte, bytes) weft_fill_in(__private, to, byte, bytes)

/* Each gives the old value. `function` is the end of the name of an atomic that OpenCL has, and
 * `update` an expression in `old` and x. U is the unsigned integer of T's width. */
#define weft_native_uint(function) atomic##function
#define weft_native_ulong(function) atom##function

#define weft_atomic_native(space, T, U, function, p, x) \
    as_##T(weft_native_##U(function)((volatile space T *)(p), (T)(x)))

#define weft_atomic_swap(space, T, U, p, x) \
    as_##T(weft_native_##U(_xchg)((volatile space U *)(p), as_##U((T)(x))))

#define weft_atomic_swap_if(space, T, U, p, x, expected) \
    as_##T(                                              \
        weft_native_##U(_cmpxchg)((volatile space U *)(p), as_##U((T)(expected)), as_##U((T)(x))))

/* Runs with weft_p, weft_x and weft_old declared, and leaves the old value in the last. The first
 * guess is zero, not a load, which would race. */
#define weft_atomic_loop(space, T, U, update)                                  \
    for (U weft_guess = 0;; weft_guess = as_##U(weft_old)) {                   \
        weft_old = as_##T(weft_guess);                                         \
        weft_old = weft_atomic_swap_if(space, T, U, weft_p, update, weft_old); \
        if (as_##U(weft_old) == weft_guess) break;                             \
    }

/* The same for a byte or a short, which is exchanged within the word around it. */
#define weft_atomic_swap_part_if(space, T, expected) \
    for (uint weft_guess = 0;;) { \
        const uint weft_byte = (size_t)weft_p & 3, weft_shift = 8 * weft_byte; \
        const uint weft_rest = weft_guess & ~((uint)(T)~0 << weft_shift); \
        const uint weft_wanted = weft_rest | (uint)(expected) << weft_shift; \
        weft_guess = atomic_cmpxchg((volatile space uint *)((space uchar *)weft_p - weft_byte), \
                                    weft_wanted, weft_rest | (uint)weft_x << weft_shift); \
        weft_old = (T)(weft_guess >> weft_shift); \
        if (weft_guess == weft_wanted || weft_old != (expected)) break; \
    }

/* ---- printf ---- */

/* A kernel's printf only records what it was given, and libweft formats it: drivers' own printfs
 * differ from C's in their digits. The log follows the fault word:
 *
 *   uint fault, used, capacity, unused; then `used` bytes of pieces
 *
 * A piece is a kind ('i' for int, 'l' for long, 'f' for double), a value of 8 bytes, and a format
 * that ends with a NUL. A kind of 0 ends a log that is full. */

/* Room for all the pieces of one printf, or null. */
WEFT_FUNCTION __global uchar *weft_log_reserve(__global uint *log, uint pieces, uint format_bytes)
{
    if (atomic_add(log + 1, 0) > log[2]) return 0;
    const uint bytes = 10 * pieces + format_bytes, at = atomic_add(log + 1, bytes);
    __global uchar *room = (__global uchar *)(log + 4) + at;
    if (at <= log[2] && bytes <= log[2] - at) return room;
    if (at < log[2]) *room = 0;
    return 0;
}

WEFT_FUNCTION __global uchar *weft_log_piece(__global uchar *at, char kind, ulong value,
                                             __constant char *format)
{
    *at++ = kind;
    for (int k = 0; k < 64; k += 8) *at++ = (uchar)(value >> k);
    while ((*at++ = *format++)) continue;
    return at;
}
