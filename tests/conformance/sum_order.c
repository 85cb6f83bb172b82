/* A kernel's floating sum is exact, whatever the alignment or fusion. Each test prints its results
 * on lines that begin with "bits", for same_bits.sh to compare between threads and instruction
 * sets. */
#include <weft/kernel.h>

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
          cmocka_unit_test(sums_are_exact_in_a_fused_graph),
          cmocka_unit_test(a_floating_scan_repeats_at_any_alignment))
