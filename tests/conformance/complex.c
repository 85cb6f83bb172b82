/* Complex numbers give the plain loop's bits, and Annex G's infinities. */
#include <complex.h>
#include <float.h>

#include <weft/kernel.h>

#include "harness.h"

#ifndef CMPLX /* glibc has it only for GCC */
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#endif

enum { RESULTS = 16, FUNCTIONS = 10, ITEMS = 1000 };

static const double complex roots[] = {1, I, -1, -I, 0.5 - 0.25 * I, CMPLX(-0.0, 1.0 / 3)};
static const float complex turn = (0.6F + 0.8F * I) / 2.0F;

typedef struct {
    char tag;
    float complex weight;
    double complex amplitudes[2];
} wave;

WEFT_KERNEL void arithmetic(weft_index i, weft_index j, int n, const double complex z[n],
                            double complex out[n][n][RESULTS])
{
    const double complex a = z[i], b = z[j];
    const float complex narrow = (float complex)a;
    const double x = creal(b);
    double complex *next = out[j][i];
    *next++ = a * b;
    *next++ = a / b;
    *next++ = narrow * (float complex)b;
    *next++ = narrow / (float complex)b;
    *next++ = a + b;
    *next++ = x - a;
    *next++ = a + x;
    *next++ = x * a;
    *next++ = a / x;
    *next++ = -narrow * x;
    *next++ = a * (int)j;
    *next++ = (int)j - a;
    *next++ = x + cimag(a) * I;
    *next++ = conj(cproj(a));
    *next++ = CMPLX((a == b) + 2 * (a != x), !a + 2 * (a && b) + 4 * (bool)narrow);
}

static void rotate(float complex *z, int quarters)
{
    *z = quarters & 1 ? *z * turn : -*z;
}

WEFT_KERNEL void objects(weft_index i, double complex shift, float complex gain, wave first,
                         wave *waves)
{
    wave w = {.weight = gain, .amplitudes = {[1] = shift}};
    double complex old = w.amplitudes[0] += waves[i].amplitudes[i & 1];
    rotate(&w.weight, (int)i);
    __real__ old = cimagf(w.weight) + (double)first.amplitudes[1];
    __imag__ w.amplitudes[1] *= 3;
    for (int k = 0; k < i % 4 && old != shift + k; k++) old -= roots[(i + k) % 6];
    waves[i].weight += w.weight + first.weight;
    waves[i].amplitudes[0] = old;
    waves[i].amplitudes[1] = w.amplitudes[0] + w.amplitudes[1];
}

static void add_product(double complex *sum, double complex a, double complex b)
{
    *sum += conj(a) * b;
}

WEFT_KERNEL void dot(weft_index i, const double complex *x, WEFT_SUM double complex *sum,
                     WEFT_SUM float complex *rest)
{
    add_product(sum, x[i], x[i + 1]);
    if (i % 3) *rest = *rest - (float complex)x[i];
    *rest += 1.0F;
}

WEFT_KERNEL void butterfly(weft_index group, double complex *x)
{
    double complex tile[8];
    WEFT_FOR_ITEMS(k, 0, 8) tile[k] = x[8 * group + k];
    WEFT_FOR_ITEMS(k, 0, 8) x[8 * group + k] = tile[k & 3] + (k < 4 ? 1.0 : -1.0) * tile[k | 4];
}

WEFT_KERNEL void functions(weft_index i, const double complex *z, double complex (*out)[FUNCTIONS])
{
    const double complex a = z[i];
    out[i][0] = cexp(a);
    out[i][1] = clog(a);
    out[i][2] = csqrt(a);
    out[i][3] = csin(a);
    out[i][4] = ccos(a);
    out[i][5] = ctan(a);
    out[i][6] = csinh(a);
    out[i][7] = ccosh(a);
    out[i][8] = ctanh(a);
    out[i][9] = CMPLX(cabs(a), carg(a));
}

#include "complex.weft.h"

static double complex *complex_array(size_t count)
{
    return (double complex *)TEST_ARRAY(double, 2 * count);
}

/* Every pair of the parts. */
static double complex *pairs_of(const double *parts, int count)
{
    double complex *z = complex_array((size_t)count * count);
    for (int k = 0; k < count * count; k++) z[k] = CMPLX(parts[k / count], parts[k % count]);
    return z;
}

static void operators_match_the_loop(void **state)
{
    static const double parts[] = {0,     -0.0, 1.1,     -3.7,      1e-310,
                                   3e-30, 2e38, DBL_MAX, -INFINITY, NAN};
    enum { N = 100 };
    void *out = complex_array(N * N * RESULTS);
    const double complex *special = pairs_of(parts, 10);
    const double complex *plain = (double complex *)random_doubles(2 * N, -9, 9);
    assert_like_loop2(arithmetic, weft_range2(0, N, 0, N), N, special, out);
    assert_like_loop2(arithmetic, weft_range2(0, N, 0, N), N, plain, out);
}

static void infinities_are_recovered(void **state)
{
    double complex z[3] = {CMPLX(INFINITY, NAN), CMPLX(1e300, 1e300), 0}, out[3][3][RESULTS];
    assert_ok(arithmetic_launch(test_queue, weft_range2(0, 3, 0, 3), 3, z, **out));
    test_sync();
    assert_true(out[1][0][0] == CMPLX(INFINITY, INFINITY));
    assert_true(out[0][1][1] == 0);
    assert_true(out[1][1][1] == 1);
    assert_true(out[2][1][1] == CMPLX(INFINITY, INFINITY));
}

static void they_are_parameters_members_and_tables(void **state)
{
    wave *waves = TEST_ARRAY(wave, ITEMS);
    const wave first = {1, 2 - I, {3, 4.5 + I}};
    for (int i = 0; i < ITEMS; i++) waves[i] = (wave){0, i * I, {0.1 * i, 1 - 0.3 * i * I}};
    assert_like_loop1(objects, weft_range1(0, ITEMS), 0.7 - 2 * I, 1.5F * I, first, waves);
    double complex *x = (double complex *)random_doubles(2 * ITEMS, -1, 1);
    assert_like_loop1(butterfly, weft_range1(0, ITEMS / 8), x);
}

static void they_can_be_summed(void **state)
{
    double complex *x = complex_array(ITEMS + 1), *sum = complex_array(1), empty = 1 + I;
    float complex *rest = TEST_ARRAY(float complex, 1);
    for (int i = 0; i <= ITEMS; i++) x[i] = CMPLX(random_integer(-9, 9), random_integer(-9, 9));
    assert_like_loop1(dot, weft_range1(0, ITEMS), x, sum, rest);
    assert_true(cimag(*sum) != 0);
    assert_ok(dot_launch(test_queue, weft_range1(0, 0), x, &empty, rest));
    assert_true(empty == 0);
    assert_refused(dot_launch(test_queue, weft_range1(0, 1), x, NULL, rest), "sum", "NULL");
}

static void assert_part_near(double got, long double exact, long double size)
{
    const double expected = (double)exact;
    if (!isfinite(expected))
        assert_same_real(fabs(got), fabs(expected)); /* Annex G leaves some signs open */
    else
        assert_near(got, expected, fmax(8 * DBL_EPSILON * (double)fminl(size, DBL_MAX), 1e-320));
}

static long double finite_size(long double x)
{
    return isfinite(x) ? fabsl(x) : 0;
}

/* The C library's long double functions are the oracle. */
static void functions_are_accurate(void **state)
{
    static const double parts[] = {0,  -0.0, 0.3, -0.95, 1,     2.5,       -7,       1e-310,
                                   30, -710, 710, 1e-9,  1e308, -INFINITY, INFINITY, NAN};
    enum { N = 256 };
    const double complex *z = pairs_of(parts, 16);
    double complex(*out)[FUNCTIONS] = (void *)complex_array(N * FUNCTIONS);
    assert_ok(functions_launch(test_queue, weft_range1(0, N), z, *out));
    test_sync();
    for (int i = 0; i < N; i++) {
        const long double complex a = z[i];
        const long double complex exact[FUNCTIONS] = {
            cexpl(a), clogl(a),  csqrtl(a), csinl(a),  ccosl(a),
            ctanl(a), csinhl(a), ccoshl(a), ctanhl(a), __builtin_complex(cabsl(a), cargl(a))};
        for (int k = 0; k < FUNCTIONS; k++) {
            const long double size = finite_size(creall(exact[k])) + finite_size(cimagl(exact[k]));
            assert_part_near(creal(out[i][k]), creall(exact[k]), size);
            assert_part_near(cimag(out[i][k]), cimagl(exact[k]), size);
        }
    }
}

TEST_MAIN(cmocka_unit_test(operators_match_the_loop), cmocka_unit_test(infinities_are_recovered),
          cmocka_unit_test(they_are_parameters_members_and_tables),
          cmocka_unit_test(they_can_be_summed), cmocka_unit_test(functions_are_accurate))
