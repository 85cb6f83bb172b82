/* Each spelling of a reduction gives what the plain loop gives. Terms are whole numbers, so that
 * the order of a sum cannot show. */
#include <limits.h>

#include <weft/kernel.h>

#include "harness.h"

static double counted(double x, int *calls)
{
    ++*calls;
    return x;
}

static void add(void *to, double x)
{
    if (x < -40) return;
    *(double *)to += x;
}

static void add_both(double *first, double *second, double x)
{
    add(first, x);
    add(second, 2 * x);
}

WEFT_KERNEL void sums(weft_index i, const int *a, WEFT_SUM double *r, WEFT_SUM double *s,
                      WEFT_SUM short *narrow, WEFT_SUM unsigned *wraps)
{
    int calls = 0;
    double *copy;
    copy = r;
    *r -= a[i];
    *r = a[i] + *r - 3;
    r[0] = a[i] > 0 ? *r + 1 : *r;
    (*copy)++;
    --*r;
    *r = *r + counted(a[i], &calls);
    add_both(r, s, a[i]);
    add_both(s, s, calls);
    *narrow -= 100 * a[i];
    *wraps += i * a[i] * 1000003;
}

WEFT_KERNEL void extremes(weft_index i, const double *a, WEFT_MIN double *lo, WEFT_MAX float *hi,
                          WEFT_MAX double *kept, WEFT_MIN int *first, WEFT_MAX uint8_t *byte)
{
    int calls = 0;
    *lo = fmin(a[i], fmin(*lo, a[i] * a[i]));
    *lo = fmin(*lo, counted(a[i] - 1, &calls));
    if (*lo >= 2 * a[i]) {
        *lo = 2 * a[i];
    }
    *hi = a[i] > *hi ? a[i] : *hi;
    *hi = fmax(*hi, -a[i]);
    *kept = weft_max(a[i], *kept);
    if (a[i] > 0.9 && (int)i < *first) *first = (int)i;
    *first = *first < 5000 ? *first : 5000;
    *byte = weft_max(*byte, (uint8_t)i);
}

static void bump(long *bin)
{
    ++*bin;
}

WEFT_KERNEL void bins(weft_index i, int n, const int *a, WEFT_SUM long h[3][n],
                      WEFT_MIN int least[n])
{
    const int k = a[i] % n;
    long *row = h[i % 3];
    h[0][k]++;
    row[k] += a[i];
    bump(k > 2 ? &h[2][n - 1 - k] : row);
    k % 2 ? h[1][0]++ : (h[1][1] -= 2);

    if (a[i] < least[k]) least[k] = a[i];
}

WEFT_KERNEL void ordinary_locations(weft_index i, const double *a, weft_loc *best)
{
    weft_loc at = {INFINITY, -1};
    for (int k = 0; k < 4; k++) weft_loc_min(&at, a[4 * i + k], k);
    best[i] = at;
}

#include "reductions.weft.h"

enum { N = 1003 };

static void every_spelling_of_a_sum_matches_the_loop(void **state)
{
    int *a = random_ints(N, -50, 50);
    double *r = TEST_ARRAY(double, 1), *s = TEST_ARRAY(double, 1);
    short *narrow = TEST_ARRAY(short, 1);
    unsigned *wraps = TEST_ARRAY(unsigned, 1);
    assert_like_loop1(sums, weft_range1(0, N), a, r, s, narrow, wraps);
}

static void every_spelling_of_an_extreme_matches_the_loop(void **state)
{
    double *a = random_doubles(N, -1, 1), *lo = TEST_ARRAY(double, 1),
           *kept = TEST_ARRAY(double, 1);
    float *hi = TEST_ARRAY(float, 1);
    int *first = TEST_ARRAY(int, 1);
    uint8_t *byte = TEST_ARRAY(uint8_t, 1);
    a[N / 2] = NAN;
    *lo = INFINITY;
    *kept = *hi = -INFINITY;
    *first = INT_MAX;
    assert_like_loop1(extremes, weft_range1(0, N), a, lo, hi, kept, first, byte);
}

static void arrays_of_reductions_match_the_loop(void **state)
{
    int *a = random_ints(N, 0, 500), *least = TEST_ARRAY(int, 7);
    void *h = TEST_ARRAY(long, 3 * 7);
    for (int k = 0; k < 7; k++) least[k] = INT_MAX;
    assert_like_loop1(bins, weft_range1(0, N), 7, a, h, least);
}

static void a_location_can_be_an_ordinary_variable(void **state)
{
    double *a = random_doubles(400, -1, 1);
    weft_loc *best = TEST_ARRAY(weft_loc, 100);
    assert_like_loop1(ordinary_locations, weft_range1(0, 100), a, best);
}

TEST_MAIN(cmocka_unit_test(every_spelling_of_a_sum_matches_the_loop),
          cmocka_unit_test(every_spelling_of_an_extreme_matches_the_loop),
          cmocka_unit_test(arrays_of_reductions_match_the_loop),
          cmocka_unit_test(a_location_can_be_an_ordinary_variable))
