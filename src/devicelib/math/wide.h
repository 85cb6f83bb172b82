/* Floating numbers of up to 256 bits, in integer arithmetic alone, for the accurate paths. A result
 * has as many limbs as the first operand, and is cut off rather than rounded. An infinity is merely
 * a huge number, so most limits need no case of their own. Nothing here is inlined: it seldom runs,
 * and must not cost a GPU's kernel its registers. */
enum { MOST_LIMBS = 8, LONG_LIMBS = 12, HUGE_EXPONENT = 1 << 20, NAN_EXPONENT = 1 << 28 };

typedef struct {
    uint32_t limb[MOST_LIMBS]; /* a fraction from 1/2 up to 1, greatest limb first; or zero */
    int exponent, count, is_negative;
} wide;

/* CUDA would pass these in registers, and every kernel that could get here would need twice as
 * many. References keep them in memory. */
#ifdef __cplusplus
typedef const wide &operand;
#else
typedef const wide operand;
#endif

#define is_zero(x) ((x).limb[0] == 0)
#define is_infinite(x) ((x).exponent == HUGE_EXPONENT)
#define is_nan(x) ((x).exponent == NAN_EXPONENT)

/* The 32 bits that start `first` bits into a fraction, which has zeros on both sides. */
WEFT_MATH_INLINE uint32_t window(const uint32_t *limb, int count, int first)
{
    const int k = first >> 5;
    const uint64_t upper = k >= 0 && k < count ? limb[k] : 0;
    const uint64_t lower = k >= -1 && k + 1 < count ? limb[k + 1] : 0;
    return (uint32_t)((upper << 32 | lower) >> (32 - (first & 31)));
}

/* A fraction of `length` limbs times 2^exponent, with the sign and precision of `like`. */
WEFT_MATH_OUTLINE wide normalise(operand like, const uint32_t *limb, int length, int exponent)
{
    int zeros = 0;
    while (zeros < 32 * length && !limb[zeros >> 5]) zeros += 32;
    wide made = {{0}, -HUGE_EXPONENT, like.count, like.is_negative};
    if (zeros < 32 * length) {
        for (uint32_t top = limb[zeros >> 5], step = 16; step; step /= 2) {
            if (top >> (32 - step)) continue;
            top <<= step;
            zeros += (int)step;
        }
        made.exponent = exponent - zeros;
    }
    for (int k = 0; k < like.count; k++) made.limb[k] = window(limb, length, zeros + 32 * k);
    return made;
}

WEFT_MATH_OUTLINE wide from_digits(int is_negative, uint64_t digits, int exponent, int count)
{
    const uint32_t limb[2] = {(uint32_t)(digits >> 32), (uint32_t)digits};
    const wide like = {{0}, 0, count, is_negative};
    return normalise(like, limb, 2, exponent + 64);
}

WEFT_MATH_INLINE wide whole(int n, operand like)
{
    return from_digits(n < 0, (uint64_t)(n < 0 ? -n : n), 0, like.count);
}

WEFT_MATH_OUTLINE wide with_sign(operand x, int is_negative)
{
    wide made = x;
    made.is_negative = is_negative;
    return made;
}

WEFT_MATH_OUTLINE wide shifted_by(operand x, int places)
{
    wide made = x;
    made.exponent += places;
    return made;
}

WEFT_MATH_INLINE wide special(operand like, int exponent, int is_negative)
{
    const wide made = {{0x80000000}, exponent, like.count, is_negative};
    return made;
}

#define infinite(like, is_negative) special(like, HUGE_EXPONENT, is_negative)
#define invalid(like) special(like, NAN_EXPONENT, 0)

WEFT_MATH_OUTLINE wide wide_constant(int row, operand like)
{
    wide made = {{0}, (int)wide_table[9 * row] - 64, like.count, 0};
    for (int k = 0; k < like.count; k++) made.limb[k] = wide_table[9 * row + 1 + k];
    return made;
}

/* Of the magnitudes: -1, 0 or 1. */
WEFT_MATH_OUTLINE int compare(operand a, operand b)
{
    if (is_zero(a) || is_zero(b)) return !is_zero(a) - !is_zero(b);
    if (a.exponent != b.exponent) return a.exponent < b.exponent ? -1 : 1;
    for (int k = 0; k < a.count; k++)
        if (a.limb[k] != b.limb[k]) return a.limb[k] < b.limb[k] ? -1 : 1;
    return 0;
}

WEFT_MATH_OUTLINE wide add(operand a, operand b)
{
    const int is_swapped = compare(a, b) < 0;
    operand big = is_swapped ? b : a;
    operand little = is_swapped ? a : b;
    const int gap = big.exponent - little.exponent;
    uint32_t sum[MOST_LIMBS + 1];
    int64_t carry = 0;
    for (int k = a.count - 1; k >= 0; k--) {
        const int64_t part = window(little.limb, a.count, 32 * k - gap);
        carry += big.limb[k] + (a.is_negative == b.is_negative ? part : -part);
        sum[k + 1] = (uint32_t)carry;
        carry >>= 32;
    }
    sum[0] = (uint32_t)carry;
    return normalise(big, sum, a.count + 1, big.exponent + 32);
}

WEFT_MATH_OUTLINE wide subtract(operand a, operand b)
{
    return add(a, with_sign(b, !b.is_negative));
}

WEFT_MATH_OUTLINE wide add_whole(operand a, int n)
{
    return add(a, whole(n, a));
}

WEFT_MATH_OUTLINE wide multiply(operand a, operand b)
{
    uint32_t product[2 * MOST_LIMBS];
    for (int k = 0; k < a.count; k++) product[a.count + k] = 0;
    for (int i = a.count - 1; i >= 0; i--) {
        uint64_t carry = 0;
        for (int j = a.count - 1; j >= 0; j--) {
            carry += (uint64_t)a.limb[i] * b.limb[j] + product[i + j + 1];
            product[i + j + 1] = (uint32_t)carry;
            carry >>= 32;
        }
        product[i] = (uint32_t)carry;
    }
    return normalise(with_sign(a, a.is_negative != b.is_negative), product, a.count + 1,
                     a.exponent + b.exponent);
}

/* The divisor is below 2^16, so that no division needs 64 bits. */
WEFT_MATH_OUTLINE wide divide_by_whole(operand a, int divisor)
{
    const uint32_t n = (uint32_t)divisor;
    uint32_t quotient[MOST_LIMBS + 1], rest = 0;
    for (int k = 0; k <= a.count; k++) {
        const uint32_t limb = k < a.count ? a.limb[k] : 0, upper = rest << 16 | limb >> 16;
        const uint32_t lower = upper % n << 16 | (limb & 0xffff);
        quotient[k] = upper / n << 16 | lower / n;
        rest = lower % n;
    }
    return normalise(a, quotient, a.count + 1, a.exponent);
}

/* By Newton's iteration for 1/b. */
WEFT_MATH_OUTLINE wide divide(operand a, operand b)
{
    wide inverse =
        from_digits(b.is_negative, ((uint64_t)1 << 63) / b.limb[0], -31 - b.exponent, b.count);
    for (int bits = 30; bits < 32 * b.count; bits *= 2)
        inverse = subtract(inverse, multiply(inverse, add_whole(multiply(b, inverse), -1)));
    return multiply(a, inverse);
}

/* Whether a series may stop. */
#define is_negligible(term, sum) \
    (is_zero(term) || (term).exponent < (sum).exponent - 32 * (sum).count + 4)

/* The magnitude's bits from the units' place down: what is left of it modulo 2. */
WEFT_MATH_OUTLINE wide modulo_two(operand x)
{
    uint32_t limb[MOST_LIMBS];
    if (x.exponent <= 1) return with_sign(x, 0);
    for (int k = 0; k < x.count; k++) limb[k] = window(x.limb, x.count, x.exponent - 1 + 32 * k);
    return normalise(with_sign(x, 0), limb, x.count, 1);
}

WEFT_MATH_INLINE int is_whole(operand x)
{
    return is_zero(modulo_two(shifted_by(x, 1)));
}

WEFT_MATH_OUTLINE wide widen(scalar x, int count)
{
    const scalar_word bits = bits_of(x), size = bits & ~SIGN_BIT;
    const int biased = (int)(size >> (PRECISION - 1)), field = biased ? biased : 1;
    const wide made =
        from_digits(bits != size, size - ((scalar_word)(field - 1) << (PRECISION - 1)),
                    field - BIAS - (PRECISION - 1), count);
    if (size < INFINITY_BITS) return made;
    return size == INFINITY_BITS ? infinite(made, bits != size) : invalid(made);
}

/* The bits of the nearest magnitude. A tie goes up. */
WEFT_MATH_OUTLINE scalar_word nearest(operand x)
{
    const int biased = x.exponent - 1 + BIAS, field = biased > 1 ? biased : 1;
    const int kept = PRECISION - (field - biased);
    if (is_zero(x) || kept < 0) return 0;
    if (biased > 2 * BIAS) return INFINITY_BITS;
    const uint64_t halves = ((uint64_t)x.limb[0] << 32 | x.limb[1]) >> (63 - kept);
    return ((scalar_word)(field - 1) << (PRECISION - 1)) + (scalar_word)((halves + 1) / 2);
}

/* Rounds a result whose last limb is in doubt, or gives UNDECIDED. With all the limbs in use, what
 * is still too near a midpoint lies on it, unless the function is known to fall short of it. */
#define UNDECIDED (~(scalar_word)0)

WEFT_MATH_OUTLINE scalar_word narrow(operand x, int falls_short)
{
    if (is_nan(x)) return NAN_BITS;
    const scalar_word sign = x.is_negative ? SIGN_BIT : 0;
    const wide doubt = shifted_by(x, 32 - 32 * x.count);
    const scalar_word low = nearest(subtract(x, doubt)), high = nearest(add(x, doubt));
    if (low != high && x.count < MOST_LIMBS) return UNDECIDED;
    return sign | (falls_short || low % 2 == 0 ? low : high);
}
