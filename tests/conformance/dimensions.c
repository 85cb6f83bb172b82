/* Kernels with four to six indices. */
#include <weft/kernel.h>

#include "harness.h"

enum { N = 5, ROW = 21, CELLS = N * N * N * ROW };

WEFT_KERNEL void hop(weft_index x, weft_index y, weft_index z, weft_index t, int n, char by,
                     const double u[n][n][n][ROW], double v[n][n][n][ROW])
{
    v[t][z][y][x] = u[t + 1][z][y][x] - by * u[t][z - 1][y][x] + u[t][z][y][x];
}

WEFT_KERNEL void in_groups(weft_index i, weft_index j, weft_index k, weft_index l, weft_index m,
                           int64_t *out)
{
    int64_t tile[4];
    WEFT_FOR_ITEMS(x, 0, 4) tile[x] = x + 10 * k + 100 * l + 1000 * m;
    m -= 7;
    WEFT_FOR_ITEMS(x, 0, 4) out[x + 4 * (i + 2 * (j + 2 * (k + 3 * (l + 2 * m))))] = tile[3 - x];
}

WEFT_KERNEL void digits(weft_index i, weft_index j, weft_index k, weft_index l, weft_index m,
                        weft_index n, WEFT_SUM uint64_t *sum)
{
    const uint64_t outer = (((uint64_t)n * 31 + m) * 31 + l) * 31 + k;
    *sum += ((outer * 31 + j) * 31 + i) * outer;
}

WEFT_KERNEL void strays(weft_index i, weft_index j, weft_index k, weft_index l, weft_index m,
                        weft_index n, int a[2])
{
    if (i == 1 && j == 2 && k == 3 && l == -4 && m == 5 && n == 6) a[a[0]] = 1;
}

#include "dimensions.weft.h"

static void each_item_runs_once(void **state)
{
    void *u = random_doubles(CELLS, -1, 1), *v = TEST_ARRAY(double, CELLS);
    assert_like_loop4(hop, weft_range4(1, ROW, 0, N, 1, N, 1, N - 1), N, 3, u, v);
    int64_t *out = TEST_ARRAY(int64_t, 4 * 2 * 2 * 3 * 2 * 3);
    assert_like_loop5(in_groups, weft_range5(0, 2, 0, 2, 0, 3, 0, 2, 7, 10), out);
    const int64_t far = INT64_C(1) << 40;
    uint64_t *sum = TEST_ARRAY(uint64_t, 1);
    assert_like_loop6(digits, weft_range6(-9, 30, 1, 3, -far, 3 - far, -2, 3, far, far + 2, 4, 11),
                      sum);
}

static void any_dimension_may_be_empty(void **state)
{
    for (int d = 0; d < 6; d++) {
        weft_range range = weft_range6(1, 3, 1, 3, 1, 3, 1, 3, 1, 3, 1, 3);
        uint64_t sum = 1;
        range.hi[d] = d % 2;
        assert_ok(digits_launch(test_queue, range, &sum));
        assert_int_equal(sum, 0);
    }
}

static void wrong_ranges_are_refused(void **state)
{
    double *u = TEST_ARRAY(double, CELLS), *v = TEST_ARRAY(double, CELLS);
    assert_refused(hop_launch(test_queue, weft_range3(0, 1, 0, 1, 1, 2), N, 1, u, v),
                   "has 4 indices", "weft_range4");
    assert_refused(hop_launch(test_queue, weft_range4(0, ROW, 0, N, 1, N, 0, N), N, 1, u, v),
                   "\"u\"", "subscript 1 reaches 5");
    assert_refused(hop_launch(test_queue, weft_range4(0, ROW, 0, N, 0, N, 1, 3), N, 1, u, v),
                   "\"u\"", "subscript 2 reaches -1");
    const int64_t many = 1 << 16;
    uint64_t sum;
    assert_refused(digits_launch(test_queue,
                                 weft_range6(0, 1, 0, 1, 0, many, 0, many, 0, many, 0, many), &sum),
                   "2^63 items");
}

static void a_graph_keeps_each_range(void **state)
{
    uint64_t *sums = TEST_ARRAY(uint64_t, 4);
    const weft_range ranges[] = {weft_range6(0, 9, 0, 2, 0, 2, 0, 3, 0, 1, 1, 3),
                                 weft_range6(0, 9, 0, 2, 0, 3, 0, 2, 0, 1, 1, 3)};
    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    for (int k = 0; k < 2; k++) assert_ok(digits_launch(test_queue, ranges[k], sums + k));
    assert_ok(weft_graph_end(test_queue, &graph));
    assert_ok(weft_graph_launch(test_queue, graph));
    for (int k = 0; k < 2; k++) assert_ok(digits_launch(test_queue, ranges[k], sums + 2 + k));
    test_sync();
    weft_graph_release(graph);
    assert_memory_equal(sums, sums + 2, 2 * sizeof *sums);
    assert_int_not_equal(sums[0], sums[1]);
}

static void check_names_every_index(void **state)
{
    if (!test_device_is("check")) test_skip("only the check device looks at each access");
    int a[2] = {2};
    assert_refused(strays_launch(test_queue, weft_range6(0, 2, 1, 4, 2, 5, -5, 0, 4, 7, 5, 8), a),
                   "item (1, 2, 3, -4, 5, 6)");
}

TEST_MAIN(cmocka_unit_test(each_item_runs_once), cmocka_unit_test(any_dimension_may_be_empty),
          cmocka_unit_test(wrong_ranges_are_refused), cmocka_unit_test(a_graph_keeps_each_range),
          cmocka_unit_test(check_names_every_index))
