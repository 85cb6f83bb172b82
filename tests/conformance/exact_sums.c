/* A kernel's floating sum, by either mark, is the correctly rounded sum of its terms. */
#include <weft/kernel.h>

WEFT_KERNEL void sum_exactly(weft_index i, const double *a, WEFT_SUM double *sum)
{
    *sum += a[i];
}

WEFT_KERNEL void sum_floats(weft_index i, const float *a, WEFT_SUM float *sum)
{
    *sum += a[i];
}

/* Several terms an item, some of them conditional, into every kind of array. */
WEFT_KERNEL void sum_into_arrays(weft_index i, weft_index j, weft_index k, int n, const double *a,
                                 WEFT_SUM double few[3], WEFT_SUM float *narrow,
                                 WEFT_SUM double bins[n], WEFT_SUM float narrow_bins[n])
{
    const weft_index at = (k * 7 + j) * 61 + i;
    few[0] += a[at];
    few[at % 3] -= a[at] * a[at + 1];
    if (a[at] > 0) *narrow += (float)a[at];
    for (int t = 0; t < at % 3; t++) bins[(at + t) % n] += a[at + t];
    narrow_bins[at % n] += (float)a[at];
}

WEFT_KERNEL void sum_in_groups(weft_index g, int n, const double *a, WEFT_SUM double *sum)
{
    *sum += a[g];
    WEFT_FOR_ITEMS(x, 0, n) *sum += a[n * g + x];
}

WEFT_KERNEL void sum_unrounded(weft_index i, weft_index j, int nx, const double *a,
                               WEFT_EXACT_SUM weft_exact *all, WEFT_EXACT_SUM double *positive)
{
    const double x = a[nx * j + i];
    weft_exact_add(all, x);
    if (x > 0) *positive += x;
}

#include <float.h>

#include "exact_sums.weft.h"
#include "harness.h"
#include "sum_oracles.h"

static double oracle(const double *a, int n, double above)
{
    expansion e = {0};
    for (int k = 0; k < n; k++)
        if (a[k] > above) grow(&e, a[k]);
    return round_expansion(&e);
}

static double *random_magnitudes(int n, int least_exponent, int greatest_exponent)
{
    double *a = random_doubles(n, -2, 2);
    for (int k = 0; k < n; k++)
        a[k] = ldexp(a[k], (int)random_integer(least_exponent, greatest_exponent + 1));
    return a;
}

static double launched_sum(const double *a, int n)
{
    double sum;
    assert_ok(sum_exactly_launch(test_queue, weft_range1(0, n), a, &sum));
    return sum;
}

static void sums_over_any_span_of_magnitudes_are_correctly_rounded(void **state)
{
    const int spans[][3] = {{1000000, -53, 53},
                            {100003, 0, 0},
                            {5001, -1074, 1000},
                            {5000, -1074, -1030},
                            {5000, 950, 1000},
                            {33, -200, 200},
                            {1, 0, 0}};
    for (size_t s = 0; s < sizeof spans / sizeof *spans; s++) {
        const int n = spans[s][0];
        const double *a = random_magnitudes(n, spans[s][1], spans[s][2]);
        assert_same_real(launched_sum(a, n), oracle(a, n, -INFINITY));
    }
}

/* Vector code keeps a window of sizes, for a limited number of terms. These fill it to its edges
 * with every bit set, and then drift out of it. */
static void long_runs_of_like_terms_stay_exact(void **state)
{
    enum { N = 120000 };
    for (int depth = 12; depth <= 36; depth += depth % 3 ? 1 : 2) {
        double *a = TEST_ARRAY(double, N), sum;
        float *f = TEST_ARRAY(float, N), narrow;
        expansion wide = {0}, floats = {0};
        for (int k = 0; k < N; k++) {
            const int exponent = k < 16 ? -1 : k % 97 ? 0 : -depth;
            const int drift = k % (N / 2) < N / 3 ? 0 : (N / 3 - k % (N / 2)) / 300;
            const double sign = k < N / 2 ? 1 : k % 97 ? -1 : 0;
            grow(&wide, a[k] = sign * ldexp(k % 97 ? 2 - DBL_EPSILON : random_real(1, 2),
                                            exponent + drift));
            grow(&floats, f[k] = (float)(a[k] * (1 - FLT_EPSILON / 2)));
        }
        assert_ok(sum_exactly_launch(test_queue, weft_range1(0, N), a, &sum));
        assert_ok(sum_floats_launch(test_queue, weft_range1(0, N), f, &narrow));
        assert_same_real(sum, round_expansion(&wide));
        assert_same_real(narrow, round_expansion_to_float(&floats));
        test_free_buffers();
    }
}

static void assert_float_sum(const float terms[4], float expected)
{
    enum { N = 4000 };
    float *a = TEST_ARRAY(float, N), sum;
    for (int k = 0; k < N / 2; k++) {
        a[k] = k % 300 ? ldexpf((float)random_real(-2, 2), (int)random_integer(-149, 127)) : 0;
        a[N / 2 + k] = -a[k];
    }
    for (int k = 0; k < 4; k++) a[300 * k] = terms[k];
    assert_ok(sum_floats_launch(test_queue, weft_range1(0, N), a, &sum));
    assert_same_real(sum, expected);
    assert_ok(sum_floats_launch(test_queue, weft_range1(0, 4), terms, &sum));
    assert_same_real(sum, expected);
}

static void a_sum_of_floats_is_rounded_once(void **state)
{
    const float cases[][5] = {{1, 0x1p-24F, 0, 0, 1},
                              {1, 0x1p-24F, 0x1p-80F, 0, 1 + FLT_EPSILON},
                              {-1, -0x3p-24F, FLT_TRUE_MIN, 0, -1 - FLT_EPSILON},
                              {FLT_TRUE_MIN, 1, FLT_TRUE_MIN, -1, 2 * FLT_TRUE_MIN},
                              {FLT_MAX, FLT_MAX, -FLT_MAX, -1, FLT_MAX},
                              {FLT_MAX, 0x1p103F, 0, 0, INFINITY},
                              {FLT_MAX, 0x1p103F, -FLT_TRUE_MIN, 0, FLT_MAX},
                              {-0.0F, -0.0F, -0.0F, -0.0F, 0},
                              {1, -INFINITY, 0, 0, -INFINITY},
                              {INFINITY, -INFINITY, 0, 0, NAN},
                              {NAN, 0, 0, 0, NAN}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
        assert_float_sum(memcpy(TEST_ARRAY(float, 4), cases[c], sizeof(float[4])), cases[c][4]);
}

static void assert_arrays_are_exact(int n, int span)
{
    enum { PLANES = 9, ITEMS = PLANES * 7 * 61 };
    const double *a = random_magnitudes(ITEMS + 2, -span, span);
    double few[3], *bins = TEST_ARRAY(double, n);
    float narrow, *narrow_bins = TEST_ARRAY(float, n);
    assert_ok(sum_into_arrays_launch(test_queue, weft_range3(0, 61, 0, 7, 0, PLANES), n, a, few,
                                     &narrow, bins, narrow_bins));
    test_sync();
    expansion sums[4] = {0};
    for (int at = 0; at < ITEMS; at++) {
        grow(&sums[0], a[at]);
        grow(&sums[at % 3], -a[at] * a[at + 1]);
        if (a[at] > 0) grow(&sums[3], (float)a[at]);
    }
    for (int k = 0; k < 3; k++) assert_same_real(few[k], round_expansion(&sums[k]));
    assert_same_real(narrow, round_expansion_to_float(&sums[3]));
    for (int bin = 0; bin < n; bin++) {
        sums[0].count = sums[1].count = 0;
        for (int at = bin; at <= ITEMS; at += n) {
            if (at < ITEMS) grow(&sums[1], (float)a[at]);
            if (at < ITEMS && at % 3) grow(&sums[0], a[at]);
            if (at % 3 == 0 && at > 0) grow(&sums[0], a[at]);
        }
        assert_same_real(bins[bin], round_expansion(&sums[0]));
        assert_same_real(narrow_bins[bin], round_expansion_to_float(&sums[1]));
    }
}

static void each_element_of_an_array_is_correctly_rounded(void **state)
{
    for (int span = 2; span <= 120; span += 118)
        for (int n = 1; n < 3000; n *= 13) assert_arrays_are_exact(n, span);
}

static void groups_and_their_items_add_to_one_exact_sum(void **state)
{
    enum { GROUPS = 70 };
    for (int n = 1; n < 2000; n *= 11) {
        const double *a = random_magnitudes(GROUPS * n, -30, 30);
        double sum;
        assert_ok(sum_in_groups_launch(test_queue, weft_range1(0, GROUPS), n, a, &sum));
        expansion e = {0};
        for (int k = 0; k < GROUPS * n; k++) grow(&e, k < GROUPS ? 2 * a[k] : a[k]);
        assert_same_real(sum, round_expansion(&e));
    }
}

/* The terms lie close together, and then far apart, among pairs that cancel. */
static void assert_sum(const double terms[4], double expected)
{
    enum { N = 40000 };
    for (int gap = 1; gap < N / 4; gap *= 16) {
        double *a = random_magnitudes(N, -300, 300);
        for (int k = 0; k < 4; k++) a[k * gap] = 0;
        for (int k = 0; k < N / 2; k++) a[N / 2 + k] = -a[k];
        for (int k = 0; k < 4; k++) a[k * gap] = terms[k];
        assert_same_real(launched_sum(a, N), expected);
        test_free_buffers();
    }
}

static void ties_go_to_even_unless_the_least_bit_breaks_them(void **state)
{
    assert_sum((double[4]){1, 0x1p-53}, 1);
    assert_sum((double[4]){1, 0x1p-53, DBL_TRUE_MIN}, 1 + DBL_EPSILON);
    assert_sum((double[4]){-1, -0x3p-53}, -1 - 2 * DBL_EPSILON);
    assert_sum((double[4]){-1, -0x3p-53, DBL_TRUE_MIN}, -1 - DBL_EPSILON);
    assert_sum((double[4]){1e300, DBL_TRUE_MIN, -1e300}, DBL_TRUE_MIN);
    assert_sum((double[4]){-0.0}, 0);
}

static void only_the_final_sum_can_overflow(void **state)
{
    assert_sum((double[4]){DBL_MAX, DBL_MAX, -DBL_MAX, -1}, DBL_MAX);
    assert_sum((double[4]){DBL_MAX, DBL_MAX, -DBL_MAX, -DBL_MAX}, 0);
    assert_sum((double[4]){-DBL_MAX, -0x1p970}, -INFINITY);
    assert_sum((double[4]){DBL_MAX, 0x1p970, -DBL_TRUE_MIN}, DBL_MAX);
}

static void infinities_and_nans_add_as_in_ieee(void **state)
{
    assert_sum((double[4]){1, INFINITY, -DBL_MAX, INFINITY}, INFINITY);
    assert_sum((double[4]){DBL_MAX, DBL_MAX, -INFINITY}, -INFINITY);
    assert_sum((double[4]){INFINITY, 1, -INFINITY}, NAN);
    assert_sum((double[4]){1, 2, NAN}, NAN);
}

static void unrounded_sums_merge_to_the_same_bits_however_the_range_is_cut(void **state)
{
    enum { NX = 97, NY = 61 };
    const double *a = random_magnitudes(NX * NY, -400, 400);
    for (int ranks = 1; ranks <= 7; ranks += 2) {
        weft_exact merged = {0}, part;
        for (int r = 0; r < ranks; r++) {
            const int lo = NY * r / ranks, hi = NY * (r + 1) / ranks;
            double positive;
            assert_ok(sum_unrounded_launch(test_queue, weft_range2(0, NX, lo, hi), NX, a, &part,
                                           &positive));
            assert_same_real(positive, oracle(a + NX * lo, NX * (hi - lo), 0));
            for (int d = 0; d < WEFT_EXACT_DIGITS; d++)
                assert_true(llabs(part.digits[d]) < 1LL << 32);
            weft_exact_merge(&merged, &part);
        }
        assert_same_real(weft_exact_round(&merged), oracle(a, NX * NY, -INFINITY));
    }
}

static void an_exact_sum_may_land_in_a_buffer(void **state)
{
    const double *a = random_magnitudes(5000, -100, 100);
    double *sums = random_doubles(2, 1, 2);
    weft_exact *all = random_bytes(sizeof *all);
    assert_ok(sum_exactly_launch(test_queue, weft_range1(0, 5000), a, sums));
    assert_ok(sum_unrounded_launch(test_queue, weft_range2(0, 50, 0, 100), 50, a, all, sums + 1));
    test_sync();
    assert_same_real(sums[0], oracle(a, 5000, -INFINITY));
    assert_same_real(sums[1], oracle(a, 5000, 0));
    assert_same_real(weft_exact_round(all), sums[0]);
}

TEST_MAIN(cmocka_unit_test(sums_over_any_span_of_magnitudes_are_correctly_rounded),
          cmocka_unit_test(long_runs_of_like_terms_stay_exact),
          cmocka_unit_test(a_sum_of_floats_is_rounded_once),
          cmocka_unit_test(each_element_of_an_array_is_correctly_rounded),
          cmocka_unit_test(groups_and_their_items_add_to_one_exact_sum),
          cmocka_unit_test(ties_go_to_even_unless_the_least_bit_breaks_them),
          cmocka_unit_test(only_the_final_sum_can_overflow),
          cmocka_unit_test(infinities_and_nans_add_as_in_ieee),
          cmocka_unit_test(unrounded_sums_merge_to_the_same_bits_however_the_range_is_cut),
          cmocka_unit_test(an_exact_sum_may_land_in_a_buffer))
