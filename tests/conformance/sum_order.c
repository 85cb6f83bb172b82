/* The order of a floating-point sum or product depends on the range and the device alone. Each test
 * prints its sums on lines that begin with "bits", for same_bits.sh to compare between runs on
 * other threads and instruction sets. */
#include <weft/kernel.h>

#include "user_reducers.h"

WEFT_KERNEL void sum_line(weft_index i, const double *a, double *copy, WEFT_SUM double *sum,
                          WEFT_SUM float *narrow)
{
    copy[i] = a[i];
    *sum += a[i];
    for (int k = 0; k < i % 3; k++) *narrow += (float)a[i];
}

WEFT_KERNEL void sum_box(weft_index i, weft_index j, weft_index k, int nx, int ny, const double *a,
                         WEFT_SUM double *sum, WEFT_SUM double bins[5])
{
    const double x = a[(k * ny + j) * nx + i];
    *sum += x;
    bins[(i + j) % 5] += x;
}

WEFT_KERNEL void sum_groups(weft_index g, const double *a, WEFT_SUM double *sum)
{
    WEFT_FOR_ITEMS(x, 0, 100) *sum += a[100 * g + x];
}

WEFT_KERNEL void compound(weft_index i, const double *a, WEFT_PRODUCT double *product,
                          WEFT_PRODUCT float few[2])
{
    *product *= a[i];
    few[a[i] > 1] *= (float)a[i];
}

static average pool(average a, average b)
{
    const double count = a.count + b.count;
    return count == 0 ? a : (average){count, a.mean + (b.mean - a.mean) * (b.count / count)};
}

WEFT_REDUCER(average, pool, {0});

WEFT_KERNEL void mean_of(weft_index i, const double *a, WEFT_REDUCE_BY(pool) average *all)
{
    for (int k = 0; k < i % 3; k++) *all = pool(*all, (average){1, a[i]});
}

#include <weft/algorithms.h>

#include "harness.h"
#include "sum_order.weft.h"

enum { N = 1000000 };

static double *wide_ranging_values(void)
{
    double *a = random_doubles(N + 8, -1, 1);
    for (int k = 0; k < N; k++) a[k] = ldexp(a[k], (int)random_integer(-53, 54));
    return a;
}

static void a_sum_repeats_at_any_alignment_and_overlap(void **state)
{
    double *a = wide_ranging_values(), *copy = TEST_ARRAY(double, N + 8);
    double first[3], sum;
    float first_narrow[3], narrow;
    for (int shift = 0; shift < 8; shift++) {
        for (int size = 0, n = N; size < 3; size++, n /= 103) {
            assert_ok(sum_line_launch(test_queue, weft_range1(0, n), a + shift,
                                      shift == 4 ? a + shift : copy + 3 * shift % 8, &sum,
                                      &narrow));
            if (!shift) {
                print_message("bits %a %a\n", first[size] = sum, first_narrow[size] = narrow);
            }
            assert_same_real(sum, first[size]);
            assert_same_real(narrow, first_narrow[size]);
        }
        test_sync();
        memmove(a + shift + 1, a + shift, sizeof(double[N]));
    }
}

static void sums_over_boxes_and_into_arrays_repeat(void **state)
{
    const int shapes[][3] = {{100, 100, 100}, {3, 333333, 1}, {250000, 2, 2}, {37, 5, 11}};
    const double *a = wide_ranging_values();
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        const int *n = shapes[s];
        double sums[3][6];
        for (int run = 0; run < 3; run++) {
            assert_ok(sum_box_launch(test_queue, weft_range3(1, n[0], 0, n[1], 0, n[2]), n[0], n[1],
                                     a, sums[run], sums[run] + 1));
            assert_memory_equal(sums[run], sums[0], sizeof *sums);
        }
        for (int k = 0; k < 6; k++) print_message("bits %a\n", sums[0][k]);
    }
}

static void a_sum_from_item_loops_repeats(void **state)
{
    const double *a = wide_ranging_values();
    double sums[5];
    for (int run = 0; run < 5; run++) {
        assert_ok(sum_groups_launch(test_queue, weft_range1(0, N / 100), a, &sums[run]));
        assert_same_real(sums[run], sums[0]);
    }
    print_message("bits %a\n", sums[0]);
}

static void a_product_repeats(void **state)
{
    const double *a = random_doubles(N, 1 - 1e-4, 1 + 1e-4);
    double products[3], expected = 1;
    float few[3][2];
    for (int k = 0; k < N; k++) expected *= a[k];
    for (int run = 0; run < 3; run++) {
        assert_ok(compound_launch(test_queue, weft_range1(0, N), a, &products[run], few[run]));
        assert_same_real(products[run], products[0]);
        assert_memory_equal(few[run], few[0], sizeof *few);
    }
    assert_near(products[0], expected, 1e-9);
    print_message("bits %a %a %a\n", products[0], few[0][0], few[0][1]);
}

static void a_users_reducer_repeats(void **state)
{
    const double *a = random_doubles(N / 10, 0, 1);
    average all[3];
    for (int run = 0; run < 3; run++) {
        assert_ok(mean_of_launch(test_queue, weft_range1(1, N / 10), a, &all[run]));
        assert_memory_equal(&all[run], all, sizeof *all);
    }
    assert_near(all->mean, 0.5, 0.01);
    print_message("bits %a\n", all->mean);
}

static void a_floating_scan_repeats_at_any_alignment(void **state)
{
    const double *a = wide_ranging_values();
    double *first = TEST_ARRAY(double, N), *again = TEST_ARRAY(double, N + 1) + 1;
    assert_ok(weft_copy(test_queue, again, a, sizeof(double[N])));
    assert_ok(weft_scan_inclusive(test_queue, a, first, N));
    assert_ok(weft_scan_inclusive(test_queue, again, again, N));
    test_sync();
    assert_memory_equal(first, again, sizeof(double[N]));
    for (int k = N - 1; k > 0; k /= 2) print_message("bits %a\n", first[k]);
}

TEST_MAIN(cmocka_unit_test(a_sum_repeats_at_any_alignment_and_overlap),
          cmocka_unit_test(sums_over_boxes_and_into_arrays_repeat),
          cmocka_unit_test(a_sum_from_item_loops_repeats), cmocka_unit_test(a_product_repeats),
          cmocka_unit_test(a_users_reducer_repeats),
          cmocka_unit_test(a_floating_scan_repeats_at_any_alignment))
