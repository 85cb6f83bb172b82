/* <math.h> gives the host library's results: exactly where those are exact, on every pair of edge
 * values, and within a few units in the last place elsewhere. */
#undef NDEBUG
#include <assert.h>
#include <float.h>
#include <tgmath.h>

#include "cases.h"

/* NOLINTBEGIN: one text serves both precisions. */
#define EXACT_FUNCTIONS(T)                                                                      \
    const T x = (T)edges[i], y = (T)edges[j];                                                   \
    double *next = out + (j * n + i) * RESULTS;                                                 \
    T whole;                                                                                    \
    int exponent, quotient;                                                                     \
    PUT(fabs(x)), PUT(sqrt(x)), PUT(ceil(x)), PUT(floor(x)), PUT(trunc(x)), PUT(round(x));      \
    PUT(rint(x)), PUT(nearbyint(x)), PUT(logb(x)), PUT(ilogb(x)), PUT(fmod(x, y)),              \
        PUT(fdim(x, y));                                                                        \
    PUT(remainder(x, y)), PUT(nextafter(x, y)), PUT(fma(x, y, x)), PUT(pow(x, (T)2));           \
    PUT(ldexp(x, (int)j - 9)), PUT(scalbn(x, -70 * (int)j)),                                    \
        PUT(scalbln(x, (j - 3) * 0x100000000));                                                 \
    PUT(frexp(x, &exponent)), PUT(isfinite(x) ? exponent : 0);                                  \
    PUT(_Generic(x, float: modff, double: modf)(x, &whole)), PUT(whole);                        \
    PUT(remquo(x, y, &quotient)), PUT(isfinite(x) && fabs(y) > 0 ? quotient % 8 : 0);           \
    PUT(!isnan(x)), PUT(!isinf(x)), PUT(!isfinite(x)), PUT(!isnormal(x)), PUT(fpclassify(x));   \
    PUT(isgreater(x, y)), PUT(isgreaterequal(x, y)), PUT(isless(x, y)), PUT(islessequal(x, y)); \
    PUT(islessgreater(x, y)), PUT(isunordered(x, y)), PUT(weft_min(x, y)), PUT(weft_max(x, y)); \
    if (!isnan(y)) PUT(copysign(x, y)), PUT(!signbit(y));                                       \
    if (x != y) PUT(fmin(x, y)), PUT(fmax(x, y));                                               \
    if (fabs(x) < 1e18) PUT(lround(x)), PUT(llround(x)), PUT(lrint(x)), PUT(llrint(x))

/* conformance/transcendentals.c has all the rest. */
#define INEXACT_FUNCTIONS(T)                 \
    const T x = (T)in[i].x, y = (T)in[i].y;  \
    T *next = out + i * RESULTS;             \
    *next++ = exp(x), *next++ = hypot(x, y); \
    _Generic(x, float: sincosf, double: sincos)(x, next, next + 1)

WEFT_KERNEL void exact_doubles(weft_index i, weft_index j, int n, const double edges[n],
                               double *out)
{
    EXACT_FUNCTIONS(double);
}

WEFT_KERNEL void exact_floats(weft_index i, weft_index j, int n, const double edges[n], double *out)
{
    EXACT_FUNCTIONS(float);
}

WEFT_KERNEL void inexact_doubles(weft_index i, const sample *in, double *out)
{
    INEXACT_FUNCTIONS(double);
}

WEFT_KERNEL void inexact_floats(weft_index i, const sample *in, float *out)
{
    INEXACT_FUNCTIONS(float);
}
/* NOLINTEND */

WEFT_KERNEL void zeros(weft_index i, double zero, double out[4])
{
    assert(i == 0 && "one item");
    out[0] = fmin(zero, -zero), out[1] = fmin(-zero, zero);
    out[2] = fmax(zero, -zero), out[3] = fmax(-zero, zero);
}

#include "mathematics.weft.h"

static void exact_functions_match_on_edge_values(void **state)
{
    (void)state;
    static const double values[] = {0,
                                    -0.0,
                                    0.5,
                                    -0.5,
                                    1,
                                    1.5,
                                    -2.5,
                                    3,
                                    -7.3,
                                    1e10 / 3,
                                    0x1p52,
                                    1e-40,
                                    FLT_MIN,
                                    -FLT_MAX,
                                    5e-324,
                                    DBL_MIN,
                                    DBL_MAX,
                                    -1e-310,
                                    0.49999999999999994,
                                    INFINITY,
                                    -INFINITY,
                                    NAN};
    const int n = sizeof values / sizeof *values;
    double *edges = TEST_ARRAY(double, n), *out = TEST_ARRAY(double, n *n *RESULTS);
    for (int k = 0; k < n; k++) edges[k] = values[k];
    assert_like_loop2(exact_doubles, weft_range2(0, n, 0, n), n, edges, out);
    assert_like_loop2(exact_floats, weft_range2(0, n, 0, n), n, edges, out);
}

static void transcendental_functions_give_the_hosts_bits(void **state)
{
    (void)state;
    const sample *in = random_samples();
    double *doubles = TEST_ARRAY(double, ITEMS *RESULTS);
    float *floats = TEST_ARRAY(float, ITEMS *RESULTS);
    assert_like_loop1(inexact_doubles, weft_range1(0, ITEMS), in, doubles);
    assert_like_loop1(inexact_floats, weft_range1(0, ITEMS), in, floats);
}

static void negative_zero_is_less_than_zero(void **state)
{
    (void)state;
    double *out = TEST_ARRAY(double, 4);
    assert_ok(zeros_launch(test_queue, weft_range1(0, 1), 0, out));
    test_sync();
    assert_memory_equal(out, ((double[]){-0.0, -0.0, 0.0, 0.0}), sizeof(double[4]));
}

TEST_MAIN(cmocka_unit_test(exact_functions_match_on_edge_values),
          cmocka_unit_test(transcendental_functions_give_the_hosts_bits),
          cmocka_unit_test(negative_zero_is_less_than_zero))
