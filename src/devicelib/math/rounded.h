/* Puts each function together. NAME_rounded tries the fast path, which seldom fails.
 * NAME_retried then looks for a special value, and tries with care, or for a float in doubles. That
 * matters to a GPU, where a whole launch waits for its slowest thread. NAME_slow, the last resort,
 * runs the accurate path with a few limbs and then, if need be, with all of them. */
enum { FEW_LIMBS = WIDTH / 32 + 2 };

#define NUMBER_OF(name) name##_number,
enum { UNARY_MATH_FUNCTIONS(NUMBER_OF) BINARY_MATH_FUNCTIONS(NUMBER_OF) FUNCTION_COUNT };

/* atan2 comes near a midpoint only where y/x is one, and subnormal. */
#define DEFINE_SLOW(name, call)                                                    \
    WEFT_MATH_OUTLINE scalar name##_slow(scalar first, scalar second)              \
    {                                                                              \
        for (int count = name##_number == lgamma_number ? MOST_LIMBS : FEW_LIMBS;; \
             count = MOST_LIMBS) {                                                 \
            const wide x = widen(first, count), y = widen(second, count);          \
            const scalar_word bits = narrow(call, name##_number == atan2_number);  \
            if (bits != UNDECIDED) return real_of(bits);                           \
        }                                                                          \
    }

#if WIDTH == 64
#define SECOND_TRY(name, arguments) settle(name##_estimate(x, y, 1))
#elif WEFT_MATH_HAS_DOUBLES
/* Rounding twice is harmless, except from a midpoint. */
WEFT_MATH_INLINE scalar round_again(double wider)
{
    const scalar low = (scalar)(wider * (1 - 0x1p-51)), high = (scalar)(wider * (1 + 0x1p-51));
    return low == high ? low : INVALID;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): they bring their own. */
#define SECOND_TRY(name, arguments) round_again(WEFT_MATH_IN_DOUBLES(name) arguments)
#else
#define SECOND_TRY(name, arguments) INVALID
#endif

/* x^y for a small whole y, if every product but the last is exact; or NaN. That takes in the powers
 * that lie on midpoints, such as 10^23, which no estimate can decide. */
WEFT_MATH_INLINE scalar whole_power(scalar x, scalar y)
{
    /* No product may come near the ends of the range. */
    const int exponent = (int)(bits_of(magnitude(x)) >> (PRECISION - 1)) - BIAS;
    if (!is_within(y, 2, PRECISION) ||
        y * (scalar)(exponent < 0 ? -exponent : exponent + 1) > BIAS - 2 * PRECISION)
        return INVALID;
    pair power = single(x);
    for (; y > 1 && power.lo == 0; y -= 1) power = exact_product(power.hi, x);
    return y == 1 ? power.hi : INVALID;
}

/* OpenCL C has no variadic macros, so lists come in parentheses. */
#define DEFINE(name, parameters, arguments, second)                                \
    WEFT_MATH_OUTLINE scalar name##_retried(scalar x, scalar y)                    \
    {                                                                              \
        const estimate e = name##_estimate(x, y, 0);                               \
        if (e.is_known) return e.known;                                            \
        scalar result = name##_number == pow_number ? whole_power(x, y) : INVALID; \
        if (result != result) result = SECOND_TRY(name, arguments);                \
        return result == result ? result : name##_slow(x, y);                      \
    }                                                                              \
    WEFT_MATH_INLINE scalar name##_settled parameters                              \
    {                                                                              \
        return settle(name##_estimate(x, second, 0));                              \
    }                                                                              \
    WEFT_MATH_INLINE scalar name##_rounded parameters                              \
    {                                                                              \
        const estimate e = name##_estimate(x, second, 0);                          \
        return is_certain(e) ? lower_end(e) * e.scale                              \
                             : WEFT_MATH_APART(name##_retried)(x, second);         \
    }
#define DEFINE_UNARY(name) \
    DEFINE_SLOW(name, is_nan(x) ? y : name##_accurate(x)) DEFINE(name, (scalar x), (x), x)
#define DEFINE_BINARY(name) \
    DEFINE_SLOW(name, name##_accurate(x, y)) DEFINE(name, (scalar x, scalar y), (x, y), y)

UNARY_MATH_FUNCTIONS(DEFINE_UNARY)
BINARY_MATH_FUNCTIONS(DEFINE_BINARY)
