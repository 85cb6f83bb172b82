/* Local arrays of run-time length. */
#include <string.h>

#include <weft/kernel.h>

#include "harness.h"

enum { ITEMS = 300 };

/* Reads back in an order that the compiler cannot know. */
static int64_t weigh(const int *cells, int length, int64_t seed)
{
    int64_t sum = 0;
    for (int k = 0; k < length; k++) sum += (k + 1) * cells[(k + seed) % length];
    return sum;
}

WEFT_KERNEL void by_parameters(weft_index i, int n, int m, int64_t *out)
{
    int table[n][m + 1], row[m + 1];
    for (int y = 0; y < n; y++)
        for (int x = 0; x <= m; x++) row[x] = table[y][x] = (int)i * y - x;
    out[i] = weigh(table[i % n], m + 1, i) - weigh(row, m + 1, 1) + (int64_t)sizeof table;
}

static int64_t with_own_array(int length, int64_t seed)
{
    int cells[length];
    for (int k = 0; k < length; k++) cells[k] = (int)seed + k * k;
    return weigh(cells, length, seed);
}

static void add_twice(int64_t *sum, int length, int64_t seed)
{
    int cells[length];
    memset(cells, 1, sizeof cells);
    *sum += with_own_array(length, seed) + with_own_array(2 * length, 3) + cells[length - 1];
}

WEFT_KERNEL void in_helpers(weft_index i, int n, const int *counts, WEFT_SUM int64_t *sum)
{
    add_twice(sum, weft_min(counts[i], n), i);
    for (int pass = 0; pass < 3; pass++) {
        if (pass == i % 4) continue;
        int cells[1 + (i + pass) % n];
        cells[(i + pass) % n] = pass;
        *sum += cells[sizeof cells / sizeof *cells - 1];
    }
}

WEFT_KERNEL void by_constants(weft_index i, const int *counts, int64_t *out)
{
    const int count = counts[i];
    out[i] = with_own_array(count < 12 ? count : 12, i) + with_own_array(1 + (count & 7), i);
}

WEFT_KERNEL void in_items(weft_index group, int n, int64_t *out)
{
    int shared[n];
    WEFT_FOR_ITEMS(x, 0, n) shared[x] = (int)with_own_array(x + 1, group);
    WEFT_FOR_ITEMS(x, 0, n) {
        int own[n];
        for (int k = 0; k < n; k++) own[k] = shared[k] ^ x;
        out[group * n + x] = weigh(own, n, x);
    }
}

WEFT_KERNEL void overruns(weft_index i, const int *counts, int *out)
{
    int cells[weft_min(counts[i], 8)];
    cells[out[i]] = 1;
    out[i] = cells[out[i]];
}

#include "lengths.weft.h"

static void parameters_may_give_the_lengths(void **state)
{
    int64_t *out = TEST_ARRAY(int64_t, ITEMS);
    assert_like_loop1(by_parameters, weft_range1(0, ITEMS), 1, 0, out);
    assert_like_loop1(by_parameters, weft_range1(0, ITEMS), 4, 3, out);
    assert_like_loop1(by_parameters, weft_range1(0, ITEMS), 31, 32, out);
}

static void lengths_may_differ_between_items_and_calls(void **state)
{
    const int *counts = random_ints(ITEMS, 1, 40);
    int64_t *out = TEST_ARRAY(int64_t, 20 * ITEMS), *sum = TEST_ARRAY(int64_t, 1);
    assert_like_loop1(in_helpers, weft_range1(0, ITEMS), 17, counts, sum);
    assert_like_loop1(by_constants, weft_range1(0, ITEMS), counts, out);
    assert_like_loop1(in_items, weft_range1(0, ITEMS), 20, out);
}

static void vast_arrays_are_refused(void **state)
{
    int64_t *out = TEST_ARRAY(int64_t, 1);
    assert_refused(by_parameters_launch(test_queue, weft_range1(0, 1), 1 << 30, 1 << 30, out),
                   "by_parameters", "\"table\"", "1 GiB");
    if (test_device_is("opencl") || test_device_is("cuda") || test_device_is("hip"))
        assert_refused(by_parameters_launch(test_queue, weft_range1(0, 1), 1 << 27, 0, out),
                       "by_parameters", "local arrays");
}

static void check_knows_the_true_length(void **state)
{
    if (!test_device_is("check")) test_skip("only the check device looks at each access");
    assert_refused(
        overruns_launch(test_queue, weft_range1(0, 1), TEST_VALUE(int, 3), TEST_VALUE(int, 3)),
        "cells", "item 0");
}

TEST_MAIN(cmocka_unit_test(parameters_may_give_the_lengths),
          cmocka_unit_test(lengths_may_differ_between_items_and_calls),
          cmocka_unit_test(vast_arrays_are_refused), cmocka_unit_test(check_knows_the_true_length))
