/* The scalar functions that libweft exports, for kernels on the CPU and for the host code of kernel
 * files. It is compiled once for each type. As the C library's do, they set errno and signgam, and
 * raise the exceptions that a program may trap. */
#include <errno.h>
#include <math.h>

#include "library.h"

/* On x86-64, lanes.c has the fast paths for processors with fused multiply-add. */
#if defined(__x86_64__) && !WEFT_MATH_FUSES
#define DISPATCH(name, ...) \
    (__builtin_cpu_supports("fma") ? LANES_NAME(1, _##name##_fused) : name##_plain)(__VA_ARGS__)
#else
#define DISPATCH(name, ...) name##_plain(__VA_ARGS__)
#endif

static scalar report(scalar result, scalar x, scalar y, int is_pole)
{
    volatile scalar zero = 0, huge = GREATEST_POWER;
    if (isnan(result) && !isnan(x) && !isnan(y)) {
        errno = EDOM;
        zero = zero / zero;
    } else if (isinf(result) && isfinite(x) && isfinite(y)) {
        errno = ERANGE;
        huge = is_pole ? huge / zero : huge * huge;
    }
    return result;
}

static int is_pole(int number, scalar x)
{
    return x == 0 || (x < 0 && number == lgamma_number) || number == log1p_number ||
           number == atanh_number;
}

#define EXPORT(name, parameters, second, ...)                                           \
    scalar LANES_NAME(1, _##name##_fused) parameters;                                   \
    scalar SCALAR_NAME(_##name##_undecided) parameters;                                 \
    __attribute__((noinline)) scalar SCALAR_NAME(_##name##_undecided) parameters        \
    {                                                                                   \
        return report(name##_retried(x, second), x, second, is_pole(name##_number, x)); \
    }                                                                                   \
    WEFT_MATH_OUTLINE scalar name##_plain parameters                                    \
    {                                                                                   \
        const estimate e = name##_estimate(x, second, 0);                               \
        return is_certain(e) ? lower_end(e) * e.scale                                   \
                             : SCALAR_NAME(_##name##_undecided)(__VA_ARGS__);           \
    }                                                                                   \
    scalar SCALAR_NAME(_##name##_rounded) parameters                                    \
    {                                                                                   \
        return DISPATCH(name, __VA_ARGS__);                                             \
    }
#define EXPORT_UNARY(name) EXPORT(name, (scalar x), x, x)
#define EXPORT_BINARY(name) EXPORT(name, (scalar x, scalar y), y, x, y)
UNARY_MATH_FUNCTIONS(EXPORT_UNARY)
BINARY_MATH_FUNCTIONS(EXPORT_BINARY)

/* Only host code calls these two. A compiler makes the first of a sine and a cosine. */
EXPORTED void SCALAR_NAME(_sincos_rounded)(scalar x, scalar *sine, scalar *cosine);
void SCALAR_NAME(_sincos_rounded)(scalar x, scalar *sine, scalar *cosine)
{
    *sine = SCALAR_NAME(_sin_rounded)(x);
    *cosine = SCALAR_NAME(_cos_rounded)(x);
}

EXPORTED scalar SCALAR_NAME(_lgamma_signed)(scalar x);
scalar SCALAR_NAME(_lgamma_signed)(scalar x)
{
    const wide w = widen(x, FEW_LIMBS);
    signgam =
        w.is_negative && (is_zero(w) || (!is_whole(w) && modulo_two(w).exponent < 1)) ? -1 : 1;
    return SCALAR_NAME(_lgamma_rounded)(x);
}
