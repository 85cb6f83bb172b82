/* A kernel's floating sum is exact, whatever the alignment or fusion. The order of a product or a
 * user's reducer depends on the range and the device alone. Each test prints its results on lines
 * that begin with "bits", for same_bits.sh to compare between threads and instruction sets. */
#include <weft/kernel.h>

#include "user_reducers.h"

WEFT_KERNEL void sum_line(weft_index i, const double *a, double *copy, WEFT_SUM double *sum,
                          WEFT_SUM float *narrow)
{
    copy[i] = a[i];
    *sum += a[i];
    for (int k = 0; k < i % 3; k++) *narrow += (float)a[i];
}

WEFT_KERNEL void dot(weft_index i, const double *a, const double *b, WEFT_SUM double *sum)
{
    *sum += a[i] * b[i];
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
#include "sum_oracles.h"
#include "sum_order.weft.h"

enum { N = 1000000 };

static double *wide_ranging_values(void)
{
    double *a = random_doubles(N + 8, -1, 1);
    for (int k = 0; k < N; k++) a[k] = ldexp(a[k], (int)random_integer(-53, 54));
    return a;
}

/* Of sum_line, and of the dot product of its copy with itself. */
static void assert_exact(const double *a, int n, double sum, float narrow, const double *squares)
{
    expansion sums[3] = {0};
    for (int k = 0; k < n; k++) {
        grow(&sums[0], a[k]);
        grow(&sums[1], k % 3 * (double)(float)a[k]);
        if (squares) grow(&sums[2], a[k] * a[k]);
    }
    assert_same_real(sum, round_expansion(&sums[0]));
    assert_same_real(narrow, round_expansion_to_float(&sums[1]));
    if (squares) assert_same_real(*squares, round_expansion(&sums[2]));
    print_message("bits %a %a\n", sum, narrow);
}

static void a_sum_is_exact_at_any_alignment_and_overlap(void **state)
{
    double *a = wide_ranging_values(), *copy = TEST_ARRAY(double, N + 8), sum;
    float narrow;
    for (int shift = 0; shift < 8; shift++) {
        for (int n = shift % 4 ? N / 103 : N / 3; n > 50; n /= 103) {
            assert_ok(sum_line_launch(test_queue, weft_range1(0, n), a + shift,
                                      shift == 4 ? a + shift : copy + 3 * shift % 8, &sum,
                                      &narrow));
            test_sync();
            assert_exact(a + shift, n, sum, narrow, NULL);
        }
    }
}

static void sums_are_exact_in_a_fused_graph(void **state)
{
    const double *a = random_doubles(N / 3, -1, 1);
    double *copy = TEST_ARRAY(double, N / 3), *sum = TEST_ARRAY(double, 1);
    double *squares = TEST_ARRAY(double, 1);
    float *narrow = TEST_ARRAY(float, 1);
    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(sum_line_launch(test_queue, weft_range1(0, N / 3), a, copy, sum, narrow));
    assert_ok(dot_launch(test_queue, weft_range1(0, N / 3), copy, copy, squares));
    assert_ok(weft_graph_end(test_queue, &graph));
    for (int run = 0; run < 2; run++) assert_ok(weft_graph_launch(test_queue, graph));
    test_sync();
    assert_exact(a, N / 3, *sum, *narrow, squares);
    weft_graph_release(graph);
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

TEST_MAIN(cmocka_unit_test(a_sum_is_exact_at_any_alignment_and_overlap),
          cmocka_unit_test(sums_are_exact_in_a_fused_graph), cmocka_unit_test(a_product_repeats),
          cmocka_unit_test(a_users_reducer_repeats),
          cmocka_unit_test(a_floating_scan_repeats_at_any_alignment))
