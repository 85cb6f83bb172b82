/* The fast paths for x86-64 processors with fused multiply-add. It is compiled once for each type
 * and number of LANES. What a fast path leaves undecided goes to host.c, lane by lane. */
#include "library.h"

#if LANES == 1
#define EXPORT(name, parameters, unary, binary, second, ...)                  \
    scalar LANES_NAME(1, _##name##_fused) parameters;                         \
    scalar LANES_NAME(1, _##name##_fused) parameters                          \
    {                                                                         \
        const estimate e = name##_estimate(x, second, 0);                     \
        return is_certain(e) ? lower_end(e) * e.scale                         \
                             : SCALAR_NAME(_##name##_undecided)(__VA_ARGS__); \
    }
#else
/* A known result goes there only to raise its exception, so one lane serves for all that are alike.
 */
WEFT_MATH_OUTLINE real finish(real fast, mask is_left, mask is_known, real x, real y,
                              scalar (*unary)(scalar), scalar (*binary)(scalar, scalar))
{
    const word kinds = bits_of(fast) ^ (word)(x == 0);
    scalar_word raised = 0;
    for (int k = 0; k < LANES; k++) {
        if (!is_left[k] || (is_known[k] && kinds[k] == raised)) continue;
        if (is_known[k]) raised = kinds[k];
        fast[k] = unary ? unary(x[k]) : binary(x[k], y[k]);
    }
    return fast;
}

/* An ordered comparison with a NaN would raise an exception. */
#define is_finite(x) ((bits_of(x) & INFINITY_BITS) != INFINITY_BITS)

WEFT_MATH_INLINE mask needs_scalar(estimate e, real x, real y)
{
    const mask is_range_error = fails(is_finite(e.known)) & is_finite(x) & is_finite(y);
    const mask is_invalid = either_is_nan(e.known, e.known) & fails(either_is_nan(x, y));
    return fails(is_certain(e)) & (fails(e.is_known) | is_range_error | is_invalid);
}

#define EXPORT(name, parameters, unary, binary, second, ...)                                   \
    EXPORTED real LANES_NAME(LANES, _##name##_rounded) parameters;                             \
    real LANES_NAME(LANES, _##name##_rounded) parameters                                       \
    {                                                                                          \
        forget_registers();                                                                    \
        const estimate e = name##_estimate(x, second, 0);                                      \
        if (!seldom(any(fails(is_certain(e))))) return lower_end(e) * e.scale;                 \
        const mask is_left = needs_scalar(e, x, second);                                       \
        return any(is_left) ? finish(settle(e), is_left, e.is_known, x, second, unary, binary) \
                            : settle(e);                                                       \
    }
#endif

#define EXPORT_UNARY(name)                           \
    scalar SCALAR_NAME(_##name##_undecided)(scalar); \
    EXPORT(name, (real x), SCALAR_NAME(_##name##_undecided), 0, x, x)
#define EXPORT_BINARY(name)                                  \
    scalar SCALAR_NAME(_##name##_undecided)(scalar, scalar); \
    EXPORT(name, (real x, real y), 0, SCALAR_NAME(_##name##_undecided), y, x, y)

UNARY_MATH_FUNCTIONS(EXPORT_UNARY)
BINARY_MATH_FUNCTIONS(EXPORT_BINARY)
