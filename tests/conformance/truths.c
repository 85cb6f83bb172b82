/* Reductions of bool: "any" is a maximum or a sum, and "all" a minimum. */
#include <weft/kernel.h>

WEFT_KERNEL void judge(weft_index i, const int *a, int limit, WEFT_MAX bool *any,
                       WEFT_MIN bool *all, WEFT_SUM bool *summed, WEFT_MAX bool *set,
                       WEFT_MIN bool *cleared, WEFT_MAX bool seen[7], WEFT_MIN bool kept[7])
{
    *any = *any || a[i] > limit;
    *all &= a[i] > limit;
    *summed += a[i] > limit;
    if (a[i] == limit) *set = true;
    if (a[i] == limit) *cleared = false;
    seen[a[i] % 7] |= a[i] > limit;
    kept[a[i] % 7] = kept[a[i] % 7] && a[i] > limit;
}

WEFT_KERNEL void judge_groups(weft_index g, int n, const int *a, int limit, int *out)
{
    bool any = g == 1, all = g != 2, found = false;
    WEFT_FOR_ITEMS(x, 0, n) {
        any |= a[n * g + x] > limit;
        all = all && a[n * g + x] > limit;
        if (a[n * g + x] == limit) found = true;
    }
    out[g] = any + 2 * all + 4 * found;
}

#include "harness.h"
#include "truths.weft.h"

enum { ITEMS = 20000, BINS = 7, GROUPS = 20 };
static const int limits[] = {-1, 0, 500, 998, 1000};

static void a_kernels_truths_are_the_loops(void **state)
{
    const int *a = random_ints(ITEMS, 0, 1000), counts[] = {0, 1, 300, ITEMS};
    for (size_t c = 0; c < sizeof counts / sizeof *counts; c++)
        for (size_t l = 0; l < sizeof limits / sizeof *limits; l++) {
            bool *falses = TEST_ARRAY(bool, 3 + BINS), *trues = TEST_ARRAY(bool, 2 + BINS);
            memset(trues, true, 2 + BINS);
            assert_like_loop1(judge, weft_range1(0, counts[c]), a, limits[l], falses, trues,
                              falses + 1, falses + 2, trues + 1, falses + 3, trues + 2);
        }
}

static void a_groups_truths_are_the_loops(void **state)
{
    const int *a = random_ints(ITEMS, 0, 1000), counts[] = {0, 1, 33, 1000};
    int *out = TEST_ARRAY(int, GROUPS);
    for (size_t c = 0; c < sizeof counts / sizeof *counts; c++)
        for (size_t l = 0; l < sizeof limits / sizeof *limits; l++)
            assert_like_loop1(judge_groups, weft_range1(0, GROUPS), counts[c], a, limits[l], out);
}

TEST_MAIN(cmocka_unit_test(a_kernels_truths_are_the_loops),
          cmocka_unit_test(a_groups_truths_are_the_loops))
