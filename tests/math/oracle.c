#include "oracle.h"

#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <weft/detail/math_list.h>

/* MPFR's names for two of them. */
#define mpfr_tgamma mpfr_gamma
#define mpfr_lgamma(out, x, mode) (mpfr_lgamma)(out, &(int){0}, x, mode)

#define DEFINE(name, ...)                                        \
    static int name##_exactly(mpfr_t out, mpfr_t x, mpfr_t y)    \
    {                                                            \
        (void)y;                                                 \
        return mpfr_##name(out, __VA_ARGS__, MPFR_RNDN);         \
    }                                                            \
    static double name##_double(double x, double y)              \
    {                                                            \
        (void)y;                                                 \
        return name(__VA_ARGS__);                                \
    }                                                            \
    static long double name##_long(long double x, long double y) \
    {                                                            \
        (void)y;                                                 \
        return name##l(__VA_ARGS__);                             \
    }
#define UNARY(name) DEFINE(name, x)
#define BINARY(name) DEFINE(name, x, y)
UNARY_MATH_FUNCTIONS(UNARY)
BINARY_MATH_FUNCTIONS(BINARY)

#define ROW(name) {#name, name##_exactly, name##_double, name##_long},
static const struct {
    const char *name;
    int (*exactly)(mpfr_t, mpfr_t, mpfr_t);
    double (*in_double)(double, double);
    long double (*in_long_double)(long double, long double);
} functions[] = {UNARY_MATH_FUNCTIONS(ROW) BINARY_MATH_FUNCTIONS(ROW)};

#define ONE(name) 1,
const int function_count = sizeof functions / sizeof *functions;
const int unary_count = sizeof(char[]){UNARY_MATH_FUNCTIONS(ONE)};

const char *function_name(int function)
{
    return functions[function].name;
}

static int evaluate(topic t, double x, double y, mpfr_t out)
{
    MPFR_DECL_INIT(a, DBL_MANT_DIG);
    MPFR_DECL_INIT(b, DBL_MANT_DIG);
    mpfr_set_d(a, x, MPFR_RNDN);
    mpfr_set_d(b, y, MPFR_RNDN);
    return functions[t.function].exactly(out, a, b);
}

void true_value(topic t, double x, double y, mpfr_t out)
{
    evaluate(t, x, y, out);
}

double correctly_rounded(topic t, double x, double y)
{
    const mpfr_exp_t least = mpfr_get_emin(), greatest = mpfr_get_emax();
    mpfr_t out;
    mpfr_init2(out, t.type->precision);
    mpfr_set_emin(3 - t.type->bias - t.type->precision);
    mpfr_set_emax(t.type->bias + 1);
    mpfr_subnormalize(out, evaluate(t, x, y, out), MPFR_RNDN);
    const double result = mpfr_get_d(out, MPFR_RNDN);
    mpfr_set_emin(least);
    mpfr_set_emax(greatest);
    mpfr_clear(out);
    return result;
}

#ifdef __x86_64__
/* libmvec, where it has the function, makes a run over every float several times quicker. */
__attribute__((target("avx2"))) static bool in_vectors(int function, const double *x, double *out)
{
    typedef double four __attribute__((vector_size(32), aligned(8)));
    static _Thread_local int known = -1;
    static _Thread_local four (*call)(four);
    if (function != known) {
        char name[32];
        snprintf(name, sizeof name, "_ZGVdN4v_%s", functions[function].name);
        void *library = dlopen("libmvec.so.1", RTLD_LAZY);
        call = library ? (four(*)(four))dlsym(library, name) : NULL;
        known = function;
    }
    for (int k = 0; call && k < BATCH / 4; k++) ((four *)out)[k] = call(((const four *)x)[k]);
    return call;
}
#endif

static void in_doubles(int function, const double *x, const double *y, double *out)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && in_vectors(function, x, out)) return;
#endif
    for (int k = 0; k < BATCH; k++) out[k] = functions[function].in_double(x[k], y[k]);
}

/* glibc's doubles are trusted to 256 units in their last place, and its long doubles to 8 or more.
 * A wrong screen would show as a failure, unless the library made the same mistake. */
static void screen_floats(topic t, const double *x, const double *y, double *out)
{
    double wider[BATCH];
    int doubts = 0;
    in_doubles(t.function, x, y, wider);
    for (int k = 0; k < BATCH; k++) {
        const float low = (float)(wider[k] * (1 - 0x1p-44));
        out[k] = low;
        doubts += low != (float)(wider[k] * (1 + 0x1p-44));
    }
    for (int k = 0; doubts && k < BATCH; k++)
        if (out[k] != (float)(wider[k] * (1 + 0x1p-44)) && !isnan(wider[k]))
            out[k] = correctly_rounded(t, x[k], y[k]);
}

static bool is_same(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* On either side of 0, all but these five are monotonic in a domain that is one interval, and so
 * are their rounded values. All the NaNs are alike too. */
bool is_flat(topic t, const double *x, double *out)
{
    static const char *const waving[] = {"sin", "cos", "tan", "tgamma", "lgamma"};
    const double first = x[0], last = x[BATCH - 1];
    for (size_t k = 0; !isnan(first) && k < sizeof waving / sizeof *waving; k++)
        if (strcmp(function_name(t.function), waving[k]) == 0) return false;
    double (*const guess)(double, double) = functions[t.function].in_double;
    if (!is_same((float)guess(first, 0), (float)guess(last, 0))) return false;
    const double due = correctly_rounded(t, first, 0);
    for (int k = 0; k < BATCH; k++) out[k] = isnan(due) ? NAN : due;
    return is_same(due, correctly_rounded(t, last, 0));
}

void screened(topic t, const double *x, const double *y, double *out)
{
    if (t.type->precision == FLT_MANT_DIG) {
        screen_floats(t, x, y, out);
        return;
    }
    for (int k = 0; k < BATCH; k++) {
        const long double wider = functions[t.function].in_long_double(x[k], y[k]);
        out[k] = (double)(wider * (1 - 8 * LDBL_EPSILON));
        if (out[k] != (double)(wider * (1 + 8 * LDBL_EPSILON)) && !isnan(wider))
            out[k] = correctly_rounded(t, x[k], y[k]);
    }
}
