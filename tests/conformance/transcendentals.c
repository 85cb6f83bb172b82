/* Transcendental functions give the host's bits, and those are correctly rounded as far as long
 * double can tell. tests/math holds the host's functions to MPFR. */
#include <weft/kernel.h>

// clang-format off
#define FUNCTIONS(F) \
    F(exp, (x))   F(exp2, (x))  F(exp10, (x)) F(expm1, (x)) F(log, (x))    F(log2, (x)) \
    F(log10, (x)) F(log1p, (x)) F(cbrt, (x))  F(sin, (x))   F(cos, (x))    F(tan, (x)) \
    F(asin, (x))  F(acos, (x))  F(atan, (x))  F(sinh, (x))  F(cosh, (x))   F(tanh, (x)) \
    F(asinh, (x)) F(acosh, (x)) F(atanh, (x)) F(erf, (x))   F(erfc, (x))   F(tgamma, (y)) \
    F(lgamma, (y)) F(pow, (x, y)) F(hypot, (x, y)) F(atan2, (x, y))
// clang-format on

#define CALL_DOUBLE(name, arguments) *out++ = name arguments;
#define CALL_FLOAT(name, arguments) *out++ = name##f arguments;
#define CALL_LONG(name, arguments) name##l arguments,
#define NAME(name, arguments) #name,

enum { COUNT = 28 };

WEFT_KERNEL void of_doubles(weft_index i, const double *a, const double *b, double *out)
{
    const double x = a[i], y = b[i];
    out += COUNT * i;
    FUNCTIONS(CALL_DOUBLE)
}

WEFT_KERNEL void of_floats(weft_index i, const double *a, const double *b, float *out)
{
    const float x = (float)a[i], y = (float)b[i];
    out += COUNT * i;
    FUNCTIONS(CALL_FLOAT)
}

/* Floats alone, so the CPU has twice the lanes. */
WEFT_KERNEL void only_floats(weft_index i, const float *a, float *out)
{
    out[i] = powf(a[i], cosf(a[i]));
}

/* Few items take the branch, and each calls with a value of its own. */
WEFT_KERNEL void now_and_then(weft_index i, const double *a, double *out)
{
    out[i] = i % 7 == 3 ? exp(a[i]) : a[i];
}

#include "special_values.h"
#include "transcendentals.weft.h"

enum { N = 4000 };

static double error_in_ulps(double got, long double truth, bool is_float)
{
    const double rounded = is_float ? (float)truth : (double)truth;
    if (isnan(truth) || isnan(got)) return isnan(truth) && isnan(got) ? 0 : INFINITY;
    if (isinf(rounded) || truth == 0)
        return got == rounded && !signbit(got) == !signbit(rounded) ? 0 : INFINITY;
    const int exponent = ilogb(fmax(fabs(rounded), is_float ? FLT_MIN : DBL_MIN));
    return fabsl(got - truth) / ldexpl(is_float ? FLT_EPSILON : DBL_EPSILON, exponent);
}

static void assert_nearest(const double *a, const double *b, const void *out, bool is_float)
{
    static const char *const names[COUNT] = {FUNCTIONS(NAME)};
    const double bound = 0.5 + 16 * LDBL_EPSILON / (is_float ? FLT_EPSILON : DBL_EPSILON);
    for (int i = 0; i < N; i++) {
        const long double x = is_float ? (float)a[i] : a[i], y = is_float ? (float)b[i] : b[i];
        const long double truths[COUNT] = {FUNCTIONS(CALL_LONG)};
        for (int f = 0, k = COUNT * i; f < COUNT; f++, k++) {
            const double got = is_float ? ((const float *)out)[k] : ((const double *)out)[k];
            if (error_in_ulps(got, truths[f], is_float) > bound)
                fail_msg("%s of %La (and %La) is %a, not %La", names[f], x, y, got, truths[f]);
        }
    }
}

/* Puts results on and beside midpoints at the end, where no fast path can tell. Before them go the
 * zeros of the circular functions, the tail of erfc, and huge angles. */
static void add_hard_cases(double *a, double *b, int precision)
{
    for (int k = 1; k <= 64; k++) {
        const double m = floor(exp2(precision / 2.0)) - k, n = floor(m * 0.7) + k % 2;
        a[N - k] = 1 + ldexp(k - 32, 1 - precision), b[N - k] = 0.5;
        a[N - 64 - k] = ldexp(2 * k - 65, -precision - 1), b[N - 64 - k] = 3;
        a[N - 128 - k] = m + 64 * (precision % 2 == 0) + 33, b[N - 128 - k] = 2;
        a[N - 192 - k] = m * m - n * n, b[N - 192 - k] = 2 * m * n;
        a[N - 256 - k] = k * M_PI_2, a[N - 320 - k] = 26 + k / 32.0;
        a[N - 384 - k] = ldexp(m, k * (precision == DBL_MANT_DIG ? 15 : 1));
    }
}

static void functions_of_doubles_are_correctly_rounded(void **state)
{
    double *a = awkward_doubles(N, 0, 9), *b = awkward_doubles(N, 1, 4);
    double *out = TEST_ARRAY(double, COUNT *N);
    add_hard_cases(a, b, DBL_MANT_DIG);
    assert_like_loop1(of_doubles, weft_range1(0, N), a, b, out);
    assert_nearest(a, b, out, false);
}

static void functions_of_floats_are_correctly_rounded(void **state)
{
    double *a = awkward_doubles(N, 0, 6), *b = awkward_doubles(N, 1, 3);
    float *out = TEST_ARRAY(float, COUNT *N);
    add_hard_cases(a, b, FLT_MANT_DIG);
    assert_like_loop1(of_floats, weft_range1(0, N), a, b, out);
    assert_nearest(a, b, out, true);
}

/* There are enough for some to need a second try. */
static void many_results_have_the_hosts_bits(void **state)
{
    enum { MANY = 300001 };
    const float *a = random_floats(MANY, 0, 200);
    const double *b = random_doubles(MANY, -20, 20);
    float *floats = TEST_ARRAY(float, MANY);
    double *doubles = TEST_ARRAY(double, MANY);
    assert_like_loop1(only_floats, weft_range1(0, MANY), a, floats);
    assert_like_loop1(now_and_then, weft_range1(0, MANY), b, doubles);
}

TEST_MAIN(cmocka_unit_test(functions_of_doubles_are_correctly_rounded),
          cmocka_unit_test(functions_of_floats_are_correctly_rounded),
          cmocka_unit_test(many_results_have_the_hosts_bits))
