/* The least and the greatest of two numbers, with the meanings of <weft/kernel.h>. None of it
 * branches, so that neighbouring items' loads stay together. */
#define WEFT_INTEGER_ORDER(T, t)         \
    WEFT_INLINE T weft_min_##t(T a, T b) \
    {                                    \
        return a < b ? a : b;            \
    }                                    \
    WEFT_INLINE T weft_max_##t(T a, T b) \
    {                                    \
        return a > b ? a : b;            \
    }
WEFT_INTEGER_ORDER(int32_t, i32)
WEFT_INTEGER_ORDER(uint32_t, u32)
WEFT_INTEGER_ORDER(int64_t, i64)
WEFT_INTEGER_ORDER(uint64_t, u64)

WEFT_INLINE int32_t weft_abs_i32(int32_t x)
{
    return x < 0 ? -x : x;
}

WEFT_INLINE int64_t weft_abs_i64(int64_t x)
{
    return x < 0 ? -x : x;
}

#ifdef WEFT_HAS_FMIN
/* Setting the exponent and the quiet bit makes any number a NaN. */
#define WEFT_FLOATING_ORDER(T, t, u, nan)                                                       \
    WEFT_INLINE T weft_min_##t(T a, T b)                                                        \
    {                                                                                           \
        return weft_bits_##t(weft_bits_##u(weft_fmin_##t(a, b)) | (a != a | b != b ? nan : 0)); \
    }                                                                                           \
    WEFT_INLINE T weft_max_##t(T a, T b)                                                        \
    {                                                                                           \
        return weft_bits_##t(weft_bits_##u(weft_fmax_##t(a, b)) | (a != a | b != b ? nan : 0)); \
    }
#else
/* Choosing both ways round gives one value twice, or else both operands: two zeros, or a NaN and
 * something. Their bits together are then -0 or a NaN. */
#define WEFT_FLOATING_ORDER(T, t, u, nan)                                                  \
    WEFT_INLINE T weft_min_##t(T a, T b)                                                   \
    {                                                                                      \
        return weft_bits_##t(weft_bits_##u(a < b ? a : b) | weft_bits_##u(b < a ? b : a)); \
    }                                                                                      \
    WEFT_INLINE T weft_max_##t(T a, T b)                                                   \
    {                                                                                      \
        return -weft_min_##t(-a, -b);                                                      \
    }                                                                                      \
    WEFT_INLINE T weft_fmin_##t(T a, T b)                                                  \
    {                                                                                      \
        return weft_min_##t(a != a ? b : a, b != b ? a : b);                               \
    }                                                                                      \
    WEFT_INLINE T weft_fmax_##t(T a, T b)                                                  \
    {                                                                                      \
        return -weft_fmin_##t(-a, -b);                                                     \
    }
#endif
WEFT_FLOATING_ORDER(float, f32, u32, 0x7fc00000U)

typedef struct {
    int64_t digits[67];
    int64_t nans, positive_infinities, negative_infinities;
} weft_exact;

#if WEFT_FP64
WEFT_FLOATING_ORDER(double, f64, u64, 0x7ff8000000000000UL)

typedef struct {
    double value;
    int64_t index;
} weft_loc;

/* Ties go to the lowest index, a NaN wins, and the identity loses every tie. */
WEFT_INLINE weft_loc weft_loc_combine(weft_loc r, double value, int64_t index, bool is_max)
{
    const double held = is_max ? -r.value : r.value, offered = is_max ? -value : value;
    const bool better = !(offered >= held) & (held == held);
    const bool tie = (offered == held) | ((offered != offered) & (held != held));
    const bool has_identity =
        (offered == weft_bits_f64(0x7ff0000000000000UL)) & ((r.index == -1) | (index == -1));
    const bool first = (has_identity & (index != -1)) | (!has_identity & (index < r.index));
    const bool wins = better | (tie & first);
    r.value = wins ? value : r.value;
    r.index = wins ? index : r.index;
    return r;
}

/* Nearly every value is worse, which an item that runs alone can afford to branch on. */
WEFT_INLINE weft_loc weft_loc_offer(weft_loc r, double value, int64_t index, bool is_max,
                                    bool branches)
{
    if (branches && __builtin_expect(is_max ? value < r.value : value > r.value, 1)) return r;
    return weft_loc_combine(r, value, index, is_max);
}
#endif
