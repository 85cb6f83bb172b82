/* A group's reductions at zeros, infinities and NaNs, and item loops with bounds beyond an int. */
#include <weft/kernel.h>

enum { RESULTS = 8 };

/* Every reduction starts from the group's first value. */
WEFT_KERNEL void reduce(weft_index g, int n, int pitch, const double *a, double *out)
{
    const double *row = a + pitch * g;
    double sum = row[0], difference = row[0], some = row[0], least = row[0], most = row[0],
           kept = row[0];
    float narrow_sum = (float)row[0], narrow_least = (float)row[0];
    WEFT_FOR_ITEMS(x, 1, n) {
        sum += row[x];
        difference -= row[x];
        if (x % 3 == 0) some += row[x];
        least = fmin(least, row[x]);
        most = fmax(most, row[x]);
        kept = weft_min(kept, row[x]);
        narrow_sum += (float)row[x];
        narrow_least = fminf(narrow_least, (float)row[x]);
    }
    /* Adding zero hides which of two zeros the host's fmin takes. */
    const double results[] = {sum,        difference, some,       least + 0.0,
                              most + 0.0, kept,       narrow_sum, narrow_least + 0.0};
    WEFT_FOR_ITEMS(x, 0, RESULTS) out[RESULTS * g + x] = results[x];
}

WEFT_KERNEL void count_items(weft_index g, const int64_t *ends, int *out)
{
    int count = 0;
    WEFT_FOR_ITEMS(x, 0, ends[g]) count++;
    WEFT_FOR_ITEMS(x, 2, (unsigned)(ends[g] & 63)) count += 1000;
    out[g] = count;
}

#include "group_edges.weft.h"
#include "harness.h"

static void reductions_keep_zeros_infinities_and_nans(void **state)
{
    const double edges[] = {-0.0, 0.0, INFINITY, -INFINITY, NAN, 1};
    enum { EDGES = sizeof edges / sizeof *edges, GROUPS = EDGES * EDGES * EDGES, PITCH = 300 };
    double *a = TEST_ARRAY(double, GROUPS *PITCH), *out = TEST_ARRAY(double, GROUPS *RESULTS);
    for (int g = 0; g < GROUPS; g++) {
        for (int x = 0; x < PITCH; x++) a[PITCH * g + x] = edges[g % EDGES];
        a[PITCH * g] = edges[g / EDGES % EDGES];
        a[PITCH * g + 3] = edges[g / EDGES / EDGES];
    }
    const int lengths[] = {1, 2, 5, 38, PITCH};
    for (size_t k = 0; k < sizeof lengths / sizeof *lengths; k++)
        assert_like_loop1(reduce, weft_range1(0, GROUPS), lengths[k], PITCH, a, out);
}

static void item_bounds_keep_all_their_bits(void **state)
{
    const int64_t ends[] = {7, -1, -(INT64_C(1) << 32) + 5, INT64_MIN + 9, INT32_MIN - INT64_C(1)};
    enum { GROUPS = sizeof ends / sizeof *ends };
    const int64_t *given = memcpy(TEST_ARRAY(int64_t, GROUPS), ends, sizeof ends);
    int *out = TEST_ARRAY(int, GROUPS);
    assert_like_loop1(count_items, weft_range1(0, GROUPS), given, out);
    assert_int_equal(out[2], 3000);
}

TEST_MAIN(cmocka_unit_test(reductions_keep_zeros_infinities_and_nans),
          cmocka_unit_test(item_bounds_keep_all_their_bits))
