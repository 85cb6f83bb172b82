/* Sums, minima and maxima of every type and in every form. Floating terms are small integers, so
 * that a sum's order cannot show; exact_sums.c and sum_order.c are about rounding. */
#include <weft/kernel.h>

WEFT_KERNEL void sum_each_type(weft_index i, const int *a, WEFT_SUM int8_t *i8,
                               WEFT_SUM uint16_t *u16, WEFT_SUM int *i32, WEFT_SUM unsigned *u32,
                               WEFT_SUM long long *i64, WEFT_SUM uint64_t *u64, WEFT_SUM float *f32,
                               WEFT_SUM double *f64)
{
    *i8 += a[i];
    *u16 += a[i];
    *i32 += a[i] > 0;
    *u32 += (unsigned)a[i] << 27;
    *i64 += a[i] * 1000000007LL;
    *u64 += (uint64_t)a[i] << 57;
    if (a[i] % 3) *f32 += (float)a[i];
    for (int k = 0; k < a[i] % 4; k++) *f64 += 0.5 * k;
}

WEFT_KERNEL void bound_each_type(weft_index i, const int64_t *a, WEFT_MIN int8_t *i8,
                                 WEFT_MAX uint8_t *u8, WEFT_MAX int16_t *i16,
                                 WEFT_MIN uint16_t *u16, WEFT_MIN int *i32, WEFT_MAX unsigned *u32,
                                 WEFT_MAX int64_t *i64, WEFT_MIN uint64_t *u64)
{
    *i8 = weft_min(*i8, (int8_t)a[i]);
    if ((uint8_t)a[i] > *u8) *u8 = (uint8_t)a[i];
    *i16 = weft_max(*i16, (int16_t)a[i]);
    *u16 = weft_min((uint16_t)a[i], *u16);
    if ((int)a[i] < *i32) *i32 = (int)a[i];
    *u32 = weft_max(*u32, (unsigned)a[i]);
    if (*i64 < a[i]) *i64 = a[i];
    *u64 = weft_min(*u64, (uint64_t)a[i]);
}

WEFT_KERNEL void bound_each_way(weft_index i, const double *a, WEFT_MIN double *by_fmin,
                                WEFT_MIN double *by_if, WEFT_MIN double *by_weft,
                                WEFT_MAX float *by_fmax, WEFT_MAX float *by_if_max,
                                WEFT_MAX float *by_weft_max)
{
    const float x = (float)a[i];
    *by_fmin = fmin(*by_fmin, a[i]);
    if (a[i] < *by_if) *by_if = a[i];
    *by_weft = weft_min(*by_weft, a[i]);
    *by_fmax = fmaxf(x, *by_fmax);
    if (x > *by_if_max) *by_if_max = x;
    *by_weft_max = weft_max(*by_weft_max, x);
}

WEFT_KERNEL void locate(weft_index i, weft_index j, int nx, int64_t step, const double *a,
                        WEFT_MIN weft_loc *least, WEFT_MAX weft_loc *most)
{
    weft_loc_min(least, a[nx * j + i], step * (nx * j + i));
    weft_loc_max(most, a[nx * j + i], step * (nx * j + i));
}

WEFT_KERNEL void histogram(weft_index i, int bins, const int *a, WEFT_SUM int counts[bins],
                           WEFT_SUM double moments[3])
{
    if (a[i] % 7) counts[a[i] % bins] += 1;
    counts[0] += 2;
    for (int k = 0; k < 3; k++) moments[k] += k * a[i];
}

static void add_twice(double *sum, double x)
{
    *sum += x;
    if (x < 0) return;
    *sum += x;
}

static int note(double *sum, weft_loc *most, double x, weft_index i)
{
    add_twice(sum, x);
    weft_loc_max(most, x, i);
    return x > 3;
}

WEFT_KERNEL void fold_in_helpers(weft_index i, const int *a, int *large, WEFT_SUM double *even,
                                 WEFT_SUM double *odd, WEFT_MAX weft_loc *most)
{
    double own = 0;
    add_twice(&own, a[i]);
    if (i % 2)
        large[i] = note(odd, most, own, i);
    else
        add_twice(even, a[i]);
}

WEFT_KERNEL void share_of_total(weft_index i, const int *a, const double *total, double *share)
{
    share[i] = a[i] / *total;
}

#include "harness.h"
#include "reductions.weft.h"

static const int sizes[] = {0, 1, 2, 7, 31, 33, 64, 255, 257, 1025, 10007, 300001};
enum { SIZES = sizeof sizes / sizeof *sizes, LARGEST = 300001 };

static void sums_of_every_type_match_the_loop(void **state)
{
    for (int s = 0; s < SIZES; s++) {
        const int *a = random_ints(sizes[s], -20, 30);
        void *r[6];
        for (int k = 0; k < 6; k++) r[k] = TEST_ARRAY(int64_t, 1);
        float *f32 = TEST_ARRAY(float, 1);
        double *f64 = TEST_ARRAY(double, 1);
        assert_like_loop1(sum_each_type, weft_range1(0, sizes[s]), a, r[0], r[1], r[2], r[3], r[4],
                          r[5], f32, f64);
        test_free_buffers();
    }
}

static void integer_bounds_of_every_type_match_the_loop(void **state)
{
    for (int s = 0; s < SIZES; s++) {
        const int64_t *a = random_bytes(sizeof(int64_t) * sizes[s]);
        void *r[] = {TEST_VALUE(int8_t, INT8_MAX),   TEST_VALUE(uint8_t, 0),
                     TEST_VALUE(int16_t, INT16_MIN), TEST_VALUE(uint16_t, UINT16_MAX),
                     TEST_VALUE(int, INT32_MAX),     TEST_VALUE(unsigned, 0),
                     TEST_VALUE(int64_t, INT64_MIN), TEST_VALUE(uint64_t, UINT64_MAX)};
        assert_like_loop1(bound_each_type, weft_range1(0, sizes[s]), a, r[0], r[1], r[2], r[3],
                          r[4], r[5], r[6], r[7]);
        test_free_buffers();
    }
}

/* Both spellings, and both locations, against the loop. The results share two buffers. */
static void assert_bounds_like_loop(const double *a, int n)
{
    double *least = TEST_ARRAY(double, 3);
    float *most = TEST_ARRAY(float, 3);
    for (int k = 0; k < 3; k++) most[k] = -(least[k] = INFINITY);
    assert_like_loop1(bound_each_way, weft_range1(0, n), a, least, least + 1, least + 2, most,
                      most + 1, most + 2);
    for (int step = 1; step >= -3; step -= 4) {
        weft_loc *low = TEST_VALUE(weft_loc, INFINITY, -1),
                 *high = TEST_VALUE(weft_loc, -INFINITY, -1);
        const int nx = n % 11 ? n : 11;
        assert_like_loop2(locate, weft_range2(0, nx, 0, n / nx), nx, step * ((int64_t)1 << 33), a,
                          low, high);
    }
    test_free_buffers();
}

static void floating_bounds_and_locations_match_the_loop(void **state)
{
    for (int s = 0; s < SIZES; s++) {
        double *a = random_doubles(sizes[s], -50, -2);
        for (int k = 0; k < sizes[s]; k++) a[k] = floor(a[k]); /* many ties */
        assert_bounds_like_loop(a, sizes[s]);
    }
}

static void a_nan_is_dropped_or_kept_wherever_it_is(void **state)
{
    const int places[] = {0, 1, 15, 16, 5003, 10000, 10006};
    for (size_t p = 0; p < sizeof places / sizeof *places; p++) {
        double *a = random_doubles(10007, -1, 1);
        a[places[p]] = NAN;
        if (p % 2) a[9000] = NAN;
        assert_bounds_like_loop(a, 10007);
    }
}

static void equal_values_give_the_first_location_even_at_the_identity(void **state)
{
    const double values[] = {3, INFINITY, -INFINITY, NAN};
    for (int v = 0; v < 4; v++) {
        double *a = TEST_ARRAY(double, 10007);
        for (int k = 0; k < 10007; k++) a[k] = values[v];
        weft_loc least, most;
        assert_ok(
            locate_launch(test_queue, weft_range2(0, 10007, 0, 1), 10007, 1, a, &least, &most));
        assert_int_equal(least.index, 0);
        assert_int_equal(most.index, 0);
        assert_same_real(least.value, values[v]);
        assert_same_real(most.value, values[v]);
        assert_bounds_like_loop(a, 10007);
    }
}

static void weft_min_and_max_order_the_two_zeros(void **state)
{
    double *a = TEST_ARRAY(double, 5000), least[3];
    float most[3];
    for (int sign = -1; sign <= 1; sign += 2) {
        for (int k = 0; k < 5000; k++) a[k] = copysign(0, k == 3777 ? sign : -sign);
        assert_ok(bound_each_way_launch(test_queue, weft_range1(0, 5000), a, least, least + 1,
                                        least + 2, most, most + 1, most + 2));
        assert_same_real(least[0], -0.0);
        assert_same_real(least[2], -0.0);
        assert_same_real(most[0], 0);
        assert_same_real(most[2], 0);
        test_sync();
    }
}

static void histograms_of_any_size_match_the_loop(void **state)
{
    const int bins[] = {1, 2, 17, 256, 4096, 30000};
    const int *a = random_ints(LARGEST, 0, 100000);
    for (size_t b = 0; b < sizeof bins / sizeof *bins; b++)
        for (int n = 0; n <= LARGEST; n = 547 * n + 1) {
            int *counts = TEST_ARRAY(int, bins[b]);
            double *moments = TEST_ARRAY(double, 3);
            assert_like_loop1(histogram, weft_range1(0, n), bins[b], a, counts, moments);
        }
}

static void a_result_is_overwritten_and_nothing_beside_it(void **state)
{
    const int *a = TEST_VALUE(int, 9);
    int counts[] = {5, 5, 5, 5};
    double *moments = random_doubles(5, 1, 2);
    const double expected[] = {moments[0], 0, 9, 18, moments[4]};
    for (int again = 0; again < 2; again++)
        assert_ok(histogram_launch(test_queue, weft_range1(0, 1), 2, a, counts + 1, moments + 1));
    assert_memory_equal(counts, ((int[]){5, 2, 1, 5}), sizeof counts);
    test_sync();
    assert_memory_equal(moments, expected, sizeof expected);
}

static void helpers_reduce_and_a_result_in_a_buffer_feeds_the_next_launch(void **state)
{
    enum { N = 10007 };
    const int *a = random_ints(N, -9, 10);
    int *large = TEST_ARRAY(int, N);
    double *sums = TEST_ARRAY(double, 2), *share = TEST_ARRAY(double, N);
    weft_loc *most = TEST_VALUE(weft_loc, -INFINITY, -1);
    test_begin_reference();
    for (int i = 0; i < N; i++) fold_in_helpers(i, a, large, sums, sums + 1, most);
    for (int i = 0; i < N; i++) share_of_total(i, a, sums + 1, share);
    test_end_reference();
    assert_ok(
        fold_in_helpers_launch(test_queue, weft_range1(0, N), a, large, sums, sums + 1, most));
    assert_ok(share_of_total_launch(test_queue, weft_range1(0, N), a, sums + 1, share));
    test_check_reference("share_of_total", weft_range1(0, N), __FILE__, __LINE__);
}

TEST_MAIN(cmocka_unit_test(sums_of_every_type_match_the_loop),
          cmocka_unit_test(integer_bounds_of_every_type_match_the_loop),
          cmocka_unit_test(floating_bounds_and_locations_match_the_loop),
          cmocka_unit_test(a_nan_is_dropped_or_kept_wherever_it_is),
          cmocka_unit_test(equal_values_give_the_first_location_even_at_the_identity),
          cmocka_unit_test(weft_min_and_max_order_the_two_zeros),
          cmocka_unit_test(histograms_of_any_size_match_the_loop),
          cmocka_unit_test(a_result_is_overwritten_and_nothing_beside_it),
          cmocka_unit_test(helpers_reduce_and_a_result_in_a_buffer_feeds_the_next_launch))
