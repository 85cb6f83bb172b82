/* Group kernels whose code outside the item loops is awkward for a device on which every thread
 * runs it. Each gives what the plain loop gives. */
#include <string.h>

#include <weft/kernel.h>

#include "harness.h"

enum { GROUPS = 5, WIDTH = 70 };

/* Each group has WIDTH elements of each array to itself. */
#define KERNEL(name) WEFT_KERNEL void name(weft_index g, int n, const int *in, int *out)

KERNEL(swaps_two_tiles)
{
    int tiles[2][n], *from = tiles[0], *to = tiles[1];
    in += g * WIDTH;
    out += g * WIDTH;
    WEFT_FOR_ITEMS(x, 0, n) from[x] = in[x];
    for (int step = 1; step < n; step *= 2) {
        if (from[0] % 5 == step) continue;
        WEFT_FOR_ITEMS(x, 0, n) to[x] = from[x] + (x >= step ? from[x - step] : 0);
        int *t = from;
        from = to;
        to = t;
        if (from[n - 1] > 1500) break;
    }
    WEFT_FOR_ITEMS(x, 0, n) out[x] = from[n - 1 - x];
}

KERNEL(iterates_until_settled)
{
    int tile[WIDTH] = {0}, rounds = 0, changed;
    WEFT_FOR_ITEMS(x, 0, n) tile[x] = in[g * WIDTH + x];
    do {
        changed = 0;
        WEFT_FOR_ITEMS(x, 0, WIDTH) {
            if (tile[x] < 2) continue;
            tile[x] /= 2;
            changed++;
        }
        out[g * WIDTH + rounds++] = changed;
    } while (changed && tile[0] < 100);
    while (out[g * WIDTH] > 60)
        WEFT_FOR_ITEMS(x, 0, 3) out[g * WIDTH + 2 - x] -= 4;
}

static int total(const int *values, int n)
{
    int sum = 0;
    for (int pass = 0; pass < 3; pass++) {
        if (sum > 3000) return -sum;
        WEFT_FOR_ITEMS(x, 0, n) sum += values[x];
    }
    return sum;
}

static void spread(int n, int *to, int value)
{
    int own[n + 1];
    if (value % 7 == 0) return;
    WEFT_FOR_ITEMS(x, 0, n) own[x] = value + x;
    WEFT_FOR_ITEMS(x, 0, n) to[x] += own[n - 1 - x];
}

KERNEL(calls_helpers)
{
    spread(n, out + g * WIDTH, total(in + g * WIDTH, n));
    spread(n / 2, out + g * WIDTH, total(out + g * WIDTH, n) + 1);
}

KERNEL(jumps_about)
{
    int tile[WIDTH], turns = 0;
    memset(tile, 0, sizeof tile);
again:
    switch ((in[g] + turns) % 4) {
    case 0: WEFT_FOR_ITEMS(x, 0, n) tile[x] += x; /* fall through */
    case 1: tile[3] += tile[n - 1]; break;
    case 2:
        if (g == 1) return;
        WEFT_FOR_ITEMS(x, 0, n) tile[n - 1 - x] ^= in[x];
    }
    WEFT_FOR_ITEMS(x, 0, n) out[g * WIDTH + x] += tile[(x + 1) % n];
    if (++turns < 6) goto again;
}

typedef struct {
    int *count, scale, cells[WIDTH];
} workspace;

KERNEL(shares_through_pointers)
{
    int count = 0, k;
    workspace w = {.count = &count, .scale = n};
    WEFT_FOR_ITEMS(x, 0, n) {
        w.cells[x] = w.scale * in[g * WIDTH + x];
        weft_atomic_add(w.count, x);
    }
    for (k = 0; w.cells[k] % 11 && k < 9; k++) out[g * WIDTH + k] = count;
    WEFT_FOR_ITEMS(x, k, out[g * WIDTH] % 50) out[g * WIDTH + x + 1] = w.cells[x] + k;
    n = 0;
    WEFT_FOR_ITEMS(x, 0, 9) n += x;
    out[g * WIDTH + WIDTH - 1] = n;
}

static void widen(double *lo, double *hi, double x)
{
    *lo = fmin(*lo, x);
    if (x > *hi) *hi = x;
}

WEFT_KERNEL void reduces_from_a_start(weft_index g, int n, const double *in, double *out,
                                      WEFT_SUM long *all)
{
    double lo = in[g], hi = in[g], kept = 0;
    weft_loc at = {0.5, 1000};
    uint8_t byte = 250;
    WEFT_FOR_ITEMS(y, 0, (int)g % 3)
        WEFT_FOR_ITEMS(x, 0, n) {
            const double value = in[y * WIDTH + x];
            widen(&lo, &hi, value);
            kept = weft_min(kept, value);
            weft_loc_max(&at, x < GROUPS ? 0 : value, y * WIDTH + x);
            byte += x;
            ++*all;
        }
    *all += byte;
    const double results[] = {lo, hi, kept, at.value, (double)at.index};
    memcpy(out + g * 5, results, sizeof results);
}

#include "groups.weft.h"

#define MATCHES_THE_LOOP(kernel)                                               \
    static void a_group_that_##kernel##_matches_the_loop(void **state)         \
    {                                                                          \
        int *in = random_ints(GROUPS * WIDTH, 0, 50);                          \
        int *out = TEST_ARRAY(int, GROUPS *WIDTH);                             \
        assert_like_loop1(kernel, weft_range1(0, GROUPS), WIDTH - 3, in, out); \
    }

MATCHES_THE_LOOP(swaps_two_tiles)
MATCHES_THE_LOOP(iterates_until_settled)
MATCHES_THE_LOOP(calls_helpers)
MATCHES_THE_LOOP(jumps_about)
MATCHES_THE_LOOP(shares_through_pointers)

static void group_reductions_keep_what_the_variable_held(void **state)
{
    double *in = random_doubles(3 * WIDTH, -1, 1), *out = TEST_ARRAY(double, 5 * GROUPS);
    long *all = TEST_ARRAY(long, 1);
    in[2] = in[3] = NAN;
    assert_like_loop1(reduces_from_a_start, weft_range1(0, GROUPS), WIDTH - 3, in, out, all);
}

TEST_MAIN(cmocka_unit_test(a_group_that_swaps_two_tiles_matches_the_loop),
          cmocka_unit_test(a_group_that_iterates_until_settled_matches_the_loop),
          cmocka_unit_test(a_group_that_calls_helpers_matches_the_loop),
          cmocka_unit_test(a_group_that_jumps_about_matches_the_loop),
          cmocka_unit_test(a_group_that_shares_through_pointers_matches_the_loop),
          cmocka_unit_test(group_reductions_keep_what_the_variable_held))
