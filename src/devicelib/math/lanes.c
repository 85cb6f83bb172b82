/* The fast paths for x86-64 processors with fused multiply-add. It is compiled once for each type
 * and number of LANES. What a fast path leaves undecided goes to host.c, lane by lane. */
#include "library.h"

#if LANES == 1
#define EXPORT(name, parameters, unary, binary, second, ...)                  \
    scalar LANES_NAME(1, _##name##_fused) parameters;                         \
    scalar LANES_NAME(1, _##name##_fused) parameters                          \
    {                                                                         \
        const estimate e = name##_fast(__VA_ARGS__, 0);                       \
        if (e.is_known) return e.known;                                       \
        return is_certain(e) ? lower_end(e) * e.scale                         \
                             : SCALAR_NAME(_##name##_undecided)(__VA_ARGS__); \
    }
#else
WEFT_MATH_OUTLINE real finish(real fast, real x, real y, scalar (*unary)(scalar),
                              scalar (*binary)(scalar, scalar))
{
    for (int k = 0; k < LANES; k++)
        if (fast[k] != fast[k]) fast[k] = unary ? unary(x[k]) : binary(x[k], y[k]);
    return fast;
}

#define EXPORT(name, parameters, unary, binary, second, ...)                          \
    EXPORTED real LANES_NAME(LANES, _##name##_rounded) parameters;                    \
    real LANES_NAME(LANES, _##name##_rounded) parameters                              \
    {                                                                                 \
        forget_registers();                                                           \
        const estimate e = name##_fast(__VA_ARGS__, 0);                               \
        if (!seldom(any(~is_certain(e) | e.is_known))) return lower_end(e) * e.scale; \
        const real fast = settle(e);                                                  \
        return any(fast != fast) ? finish(fast, x, second, unary, binary) : fast;     \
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
