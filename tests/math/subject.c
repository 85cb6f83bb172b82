/* Compiled for each type, with and without fused multiply-add. */
#include "subject.h"

#include <string.h>

#include "devicelib/math/library.h"

#define ALL_FUNCTIONS UNARY_MATH_FUNCTIONS(UNARY) BINARY_MATH_FUNCTIONS(BINARY)

static claim fast(int function, double first, double second, bool careful)
{
    const scalar x = (scalar)first, y = (scalar)second;
    estimate e = estimate_of(single(0), 0, false);
#define UNARY(name) \
    if (function == name##_number) e = name##_estimate(x, x, careful);
#define BINARY(name) \
    if (function == name##_number) e = name##_estimate(x, y, careful);
    ALL_FUNCTIONS
#undef UNARY
#undef BINARY
    const bool is_whole_power = function == pow_number && whole_power(x, y) > 0;
    return (claim){e.value.hi, e.value.lo, e.error,
                   e.scale,    e.applies,  is_certain(e) || e.is_known || is_whole_power};
}

#ifdef FUSED
const subject SUBJECT = {.fast = fast};
#else
static double slow(int function, double x, double y)
{
#define UNARY(name) name##_slow,
#define BINARY UNARY
    static scalar (*const functions[])(scalar, scalar) = {ALL_FUNCTIONS};
#undef UNARY
#undef BINARY
    return functions[function]((scalar)x, (scalar)y);
}

static void accurate(int function, int limbs, double first, double second, mpfr_t out)
{
    const wide x = widen((scalar)first, limbs), y = widen((scalar)second, limbs);
    wide result = x;
#define UNARY(name) \
    if (function == name##_number) result = name##_accurate(x);
#define BINARY(name) \
    if (function == name##_number) result = name##_accurate(x, y);
    ALL_FUNCTIONS
#undef UNARY
#undef BINARY
    mpfr_set_zero(out, 1);
    for (int k = 0; k < limbs; k++) {
        mpfr_mul_2si(out, out, 32, MPFR_RNDN);
        mpfr_add_ui(out, out, result.limb[k], MPFR_RNDN);
    }
    mpfr_mul_2si(out, out, result.exponent - 32 * limbs, MPFR_RNDN);
    mpfr_setsign(out, out, result.is_negative, MPFR_RNDN);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): V is a type. */
#define UNARY(name)                            \
    if (function == name##_number) {           \
        V SYMBOL(_##name##_rounded)(V);        \
        EACH(SYMBOL(_##name##_rounded)(a[k])); \
    }
#define BINARY(name)                                 \
    if (function == name##_number) {                 \
        V SYMBOL(_##name##_rounded)(V, V);           \
        EACH(SYMBOL(_##name##_rounded)(a[k], b[k])); \
    }
#define EACH(call) \
    for (size_t k = 0; k < BATCH * sizeof(scalar) / (sizeof(V)); k++) results[k] = call
#define DEFINE_RUN(run, ...)                                               \
    static void run(int function, const void *x, const void *y, void *out) \
    {                                                                      \
        typedef scalar V __VA_ARGS__;                                      \
        const V *a = x, *b = y;                                            \
        V *results = out;                                                  \
        ALL_FUNCTIONS                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define SYMBOL SCALAR_NAME
DEFINE_RUN(run_scalars, )
#undef SYMBOL
#ifdef __x86_64__
#define SYMBOL(ending) LANES_NAME(COUNT, ending)
#if WIDTH == 32
#define COUNT 4
__attribute__((target("avx2"))) DEFINE_RUN(run_16, __attribute__((vector_size(16))))
#undef COUNT
#define COUNT 8
#else
#define COUNT 4
#endif
    __attribute__((target("avx2"))) DEFINE_RUN(run_32, __attribute__((vector_size(32))))
#undef COUNT
#if WIDTH == 32
#define COUNT 16
#else
#define COUNT 8
#endif
        __attribute__((target("avx512f"))) DEFINE_RUN(run_64, __attribute__((vector_size(64))))
#endif

            static bool evaluate(int function, int vector_bytes, const double *x, const double *y,
                                 double *out)
{
    void (*run)(int, const void *, const void *, void *) = vector_bytes ? NULL : run_scalars;
#ifdef __x86_64__
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#if WIDTH == 32
    if (vector_bytes == 16 && has_avx2) run = run_16;
#endif
    if (vector_bytes == 32 && has_avx2) run = run_32;
    if (vector_bytes == 64 && __builtin_cpu_supports("avx512dq")) run = run_64;
#endif
    if (!run) return false;
    _Alignas(64) scalar a[BATCH], b[BATCH], results[BATCH];
    for (int k = 0; k < BATCH; k++) a[k] = (scalar)x[k];
    for (int k = 0; k < BATCH; k++) b[k] = (scalar)y[k];
    run(function, a, b, results);
    for (int k = 0; k < BATCH; k++) out[k] = results[k];
    return true;
}

const subject SUBJECT = {
    WIDTH == 32 ? "float" : "double", PRECISION, BIAS, FEW_LIMBS, evaluate, fast, slow, accurate};
#endif
