/* Scans against a running sum, and against the order that docs/algorithms.md gives. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <weft/algorithms.h>

#include "harness.h"

enum { RUN = 29, ROW = 16 * RUN, TILE = 8 * ROW, BAND = 32 * TILE };

static const size_t counts[] = {0, 1, RUN, ROW + 1, TILE - 1, TILE, TILE + 1, BAND + 1};

/* Scans in each way into `out`, which is one element longer than the count. */
#define ASSERT_SCANS(T, Sum, in, n)                                                           \
    for (int kind = WEFT_SCAN_EXCLUSIVE; kind <= WEFT_SCAN_INCLUSIVE; kind++) {               \
        T(*out) = TEST_ARRAY(T, (n) + 1);                                                     \
        test_begin_reference();                                                               \
        Sum sum = 0;                                                                          \
        for (size_t k = 0; k < (n); sum += (in)[k++])                                         \
            out[k] = (T)(kind == WEFT_SCAN_INCLUSIVE ? sum + (in)[k] : sum);                  \
        test_end_reference();                                                                 \
        assert_ok(kind == WEFT_SCAN_INCLUSIVE ? weft_scan_inclusive(test_queue, in, out, n)   \
                                              : weft_scan_exclusive(test_queue, in, out, n)); \
        test_check_reference("weft_scan", weft_range1(0, n), __FILE__, __LINE__);             \
    }

static void integer_scans_are_exact_and_wrap(void **state)
{
    for (size_t c = 0; c < sizeof counts / sizeof *counts; c++) {
        const size_t n = counts[c];
        const void *bits = random_bytes(8 * n + 8);
        ASSERT_SCANS(int32_t, uint32_t, (const int32_t *)bits, n)
        ASSERT_SCANS(uint32_t, uint32_t, (const uint32_t *)bits + 1, n)
        ASSERT_SCANS(int64_t, uint64_t, (const int64_t *)bits + 1, n)
        ASSERT_SCANS(uint64_t, uint64_t, (const uint64_t *)bits, n)
        test_free_buffers();
    }
}

static void floating_scans_of_small_integers_are_exact(void **state)
{
    for (size_t c = 0; c < sizeof counts / sizeof *counts; c++) {
        const size_t n = counts[c];
        float *floats = TEST_ARRAY(float, n);
        double *doubles = TEST_ARRAY(double, n);
        for (size_t k = 0; k < n; k++) doubles[k] = floats[k] = random_integer(-9, 20);
        ASSERT_SCANS(float, float, floats, n)
        ASSERT_SCANS(double, double, doubles, n)
        test_free_buffers();
    }
}

/* It gives n + 1 sums: the exclusive scan starts at the first, and the inclusive at the second. */
#define DOCUMENTED_ORDER(T, in, sums, n)                   \
    T run = 0, row = 0, tile = 0, band = 0, whole = 0;     \
    for (size_t k = 0; k <= (n); k++) {                    \
        if (k % RUN == 0) row += run, run = 0;             \
        if (k % ROW == 0) tile += row, row = 0;            \
        if (k % TILE == 0) band += tile, tile = 0;         \
        if (k % BAND == 0) whole += band, band = 0;        \
        (sums)[k] = whole + (band + (tile + (row + run))); \
        if (k < (n)) run += (in)[k];                       \
    }

/* Scans in each way, the second time in place. */
#define ASSERT_ORDER(T, in, n)                                        \
    do {                                                              \
        T(*sums) = TEST_ARRAY(T, (n) + 1), (*out) = TEST_ARRAY(T, n); \
        DOCUMENTED_ORDER(T, in, sums, n)                              \
        assert_ok(weft_scan_exclusive(test_queue, in, out, n));       \
        assert_ok(weft_scan_inclusive(test_queue, in, in, n));        \
        test_sync();                                                  \
        assert_memory_equal(out, sums, (n) * sizeof(T));              \
        assert_memory_equal(in, sums + 1, (n) * sizeof(T));           \
    } while (0)

static void floating_scans_add_in_the_documented_order(void **state)
{
    for (size_t c = 1; c < sizeof counts / sizeof *counts; c++) {
        float *floats = random_floats(counts[c], -1, 1);
        double *doubles = random_doubles(counts[c], -1, 1);
        for (size_t k = 0; k < counts[c]; k++) doubles[k] *= floats[k];
        ASSERT_ORDER(float, floats, counts[c]);
        ASSERT_ORDER(double, doubles, counts[c]);
        test_free_buffers();
    }
}

/* These are more bands than a tile looks back over. Set $SCAN_BANDS higher to keep a GPU full. */
static void the_order_holds_over_many_bands(void **state)
{
    const char *bands = getenv("SCAN_BANDS");
    const size_t n = (bands ? strtoul(bands, NULL, 10) : 18) * BAND + TILE + 5;
    float *floats = random_floats(n, -1, 1);
    ASSERT_ORDER(float, floats, n);
}

/* These bits are the ones that groups hand to each other in a way of their own. */
static void a_sum_may_be_the_sign_bit_alone(void **state)
{
    enum { N = BAND + TILE };
    uint64_t *in = TEST_ARRAY(uint64_t, N);
    in[5] = (uint64_t)1 << 63;
    ASSERT_SCANS(uint64_t, uint64_t, in, N)
}

static void a_floating_scan_is_accurate(void **state)
{
    enum { N = 300007 };
    const double *in = random_doubles(N, 0, 1);
    double *out = TEST_ARRAY(double, N);
    assert_ok(weft_scan_inclusive(test_queue, in, out, N));
    test_sync();
    long double sum = 0;
    for (int k = 0; k < N; k++) {
        sum += in[k];
        assert_near(out[k], sum, 1e-14 * sum);
    }
}

static void zeros_infinities_and_nans_are_as_in_a_plain_loop(void **state)
{
    enum { N = 4 * TILE };
    double *in = TEST_ARRAY(double, N);
    for (int k = 0; k < N; k++) in[k] = k < TILE + RUN ? -0.0 : 1;
    in[2 * TILE + 7] = INFINITY;
    in[3 * TILE - 1] = -INFINITY;
    ASSERT_SCANS(double, double, in, N)
    in[2 * TILE - ROW] = NAN;
    ASSERT_SCANS(double, double, in, N)
}

static void a_graph_records_a_scan_that_is_given_scratch(void **state)
{
    enum { N = 2 * TILE + 100 };
    int *values = TEST_ARRAY(int, N);
    void *scratch = TEST_ARRAY(char, weft_scan_scratch_bytes(N));
    values[0] = 1;
    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    assert_refused(weft_scan_inclusive(test_queue, values, values, N), "weft_scan_scratch_bytes");
    assert_ok(
        weft_scan(test_queue, WEFT_TYPE_I32, WEFT_SCAN_INCLUSIVE, values, values, N, scratch));
    assert_ok(weft_graph_end(test_queue, &graph));
    for (int replay = 0; replay < 3; replay++) assert_ok(weft_graph_launch(test_queue, graph));
    weft_graph_release(graph);
    test_sync();
    for (int k = 0; k < N; k++) assert_int_equal(values[k], (k + 1) * (k + 2) / 2);
}

static void scratch_is_under_one_percent(void **state)
{
    for (size_t n = 4096; n < (size_t)1 << 40; n *= 4)
        assert_true(100 * weft_scan_scratch_bytes(n) < n * sizeof(float));
}

static void a_wrong_scan_is_refused_and_changes_nothing(void **state)
{
    enum { N = 200000 };
    int *in = random_ints(N, 1, 9), *out = random_ints(N - 1, 1, 9);
    void *small = TEST_ARRAY(char, 16);
    test_begin_reference();
    assert_refused(weft_scan_inclusive(test_queue, in, in + 1, N - 1), "overlaps");
    assert_refused(weft_scan_inclusive(test_queue, in, out, N), "\"out\"");
    assert_refused(weft_scan_inclusive(test_queue, out, in, N), "\"in\"");
    assert_refused(weft_scan_inclusive(test_queue, in, out, -1), "count");
    assert_refused(weft_scan_inclusive(NULL, in, out, 1), "queue");
    assert_refused(weft_scan(test_queue, 0, WEFT_SCAN_INCLUSIVE, in, out, 1, NULL), "WEFT_TYPE_");
    assert_refused(weft_scan(test_queue, WEFT_TYPE_I32, 2, in, out, 1, NULL), "WEFT_SCAN_");
    assert_refused(weft_scan(test_queue, WEFT_TYPE_I32, 0, in, in, N, small),
                   "weft_scan_scratch_bytes");
    assert_refused(weft_scan(test_queue, WEFT_TYPE_I32, 0, in, out, 100, in + 50), "`scratch`");
    assert_refused(weft_scan(test_queue, WEFT_TYPE_I32, 0, in, out, 100, out), "`scratch`");
    assert_refused(weft_scan(test_queue, WEFT_TYPE_I32, 0, NULL, out, 100, NULL), "`in` is NULL");
    assert_refused(weft_scan(test_queue, WEFT_TYPE_I32, 0, in, NULL, 100, NULL), "`out` is NULL");
    test_check_reference("a refused scan", weft_range1(0, N), __FILE__, __LINE__);
}

TEST_MAIN(cmocka_unit_test(integer_scans_are_exact_and_wrap),
          cmocka_unit_test(floating_scans_of_small_integers_are_exact),
          cmocka_unit_test(floating_scans_add_in_the_documented_order),
          cmocka_unit_test(the_order_holds_over_many_bands),
          cmocka_unit_test(a_sum_may_be_the_sign_bit_alone),
          cmocka_unit_test(a_floating_scan_is_accurate),
          cmocka_unit_test(zeros_infinities_and_nans_are_as_in_a_plain_loop),
          cmocka_unit_test(a_graph_records_a_scan_that_is_given_scratch),
          cmocka_unit_test(scratch_is_under_one_percent),
          cmocka_unit_test(a_wrong_scan_is_refused_and_changes_nothing))
