/* What OpenMP leaves to its compilers, and GCC's lanes would otherwise get wrong: each item's own
 * memory, and what one lane writes for the others. */
#include <weft/kernel.h>

enum { OWN = 600 };

static void shuffle(double *own, int count, int64_t seed)
{
    for (int k = 0; k < count; k++) own[(k * 7 + seed) % count] += own[k] + (double)(seed % 5);
}

/* Lanes part ways, with kilobytes of their own, into a function with a deep stack. */
WEFT_KERNEL void use_the_stack(weft_index i, const double *a, double *sums, double *sines)
{
    double own[OWN] = {a[i]};
    shuffle(own, OWN - (int)(i % 3), i);
    if (i % 2) sines[i] = sin(1e20 * a[i]) * (own[i % OWN] > -1);
    for (int k = 0; k < OWN; k += 1 + (int)(i % 4)) sums[i] += own[k];
}

/* A compiler that took the lanes for one thread would keep `cell` in a register. */
WEFT_KERNEL void tell_the_others(weft_index g, const int *a, int *out)
{
    int cell[1] = {0};
    WEFT_FOR_ITEMS(x, 0, 70)
        if (x == g % 70) cell[0] = a[g];
    WEFT_FOR_ITEMS(x, 0, 70) out[70 * g + x] = cell[0] + x;
}

/* Arrays whose elements each lane keeps apart, and one that they share. */
WEFT_KERNEL void reduce_into_bins(weft_index i, int n, const int *a, WEFT_SUM int16_t narrow[n],
                                  WEFT_MIN float least[n], WEFT_MAX int64_t most[n])
{
    const int bin = a[i] % n;
    narrow[bin] += a[i];
    least[bin] = fminf(least[bin], (float)a[i]);
    most[bin] = weft_max(most[bin], -i);
}

#include "harness.h"
#include "lanes.weft.h"

static void each_item_has_a_deep_stack_of_its_own(void **state)
{
    enum { N = 3000 };
    const double *a = random_doubles(N, 1, 2);
    double *sums = TEST_ARRAY(double, N), *sines = TEST_ARRAY(double, N);
    assert_like_loop1(use_the_stack, weft_range1(0, N), a, sums, sines);
}

static void one_items_write_reaches_the_whole_group(void **state)
{
    const int *a = random_ints(200, 1, 1000);
    int *out = TEST_ARRAY(int, 70 * 200);
    assert_like_loop1(tell_the_others, weft_range1(0, 200), a, out);
}

static void arrays_of_any_type_are_reduced(void **state)
{
    enum { N = 200000 };
    const int *a = random_ints(N, 0, 100000);
    for (int n = 1; n < 2000; n *= 41) {
        int16_t *narrow = TEST_ARRAY(int16_t, n);
        float *least = TEST_ARRAY(float, n);
        int64_t *most = TEST_ARRAY(int64_t, n);
        for (int k = 0; k < n; k++) least[k] = INFINITY, most[k] = INT64_MIN;
        assert_like_loop1(reduce_into_bins, weft_range1(0, N), n, a, narrow, least, most);
    }
}

static void fills_and_copies_keep_within_their_bytes(void **state)
{
    enum { N = 100003 };
    int *a = random_ints(N + 2, 1, 2), *b = random_ints(N + 2, 2, 3);
    const int seven = 7;
    assert_ok(weft_fill(test_queue, a + 1, sizeof(int[N]), &seven, sizeof seven));
    assert_ok(weft_copy(test_queue, b + 1, a, sizeof(int[N])));
    test_sync();
    for (int k = 0; k < N + 2; k++) {
        assert_int_equal(a[k], k % (N + 1) ? 7 : 1);
        assert_int_equal(b[k], k % (N + 1) ? a[k - 1] : 2);
    }
}

TEST_MAIN(cmocka_unit_test(each_item_has_a_deep_stack_of_its_own),
          cmocka_unit_test(one_items_write_reaches_the_whole_group),
          cmocka_unit_test(arrays_of_any_type_are_reduced),
          cmocka_unit_test(fills_and_copies_keep_within_their_bytes))
