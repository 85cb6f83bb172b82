/* What items may do to their group's variables: reduce into them, update them atomically, or write
 * them in any other way, in which case the items run in order. */
#include <weft/kernel.h>

/* The second loop uses the first one's results, and reduces into one of them again. */
WEFT_KERNEL void summarise(weft_index g, int n, const double *a, double *out)
{
    double sum = (double)g, least = 5;
    float most = -INFINITY;
    int count = 0;
    weft_loc where = {-INFINITY, -1};
    WEFT_FOR_ITEMS(x, 0, n) {
        const double value = a[n * g + x];
        least = weft_min(least, value);
        most = fmaxf(most, (float)value);
        weft_loc_max(&where, value, x);
        if (value < 0) continue;
        sum += value;
        count++;
    }
    for (int turn = 0; turn < 2; turn++) {
        WEFT_FOR_ITEMS(y, 0, 3)
            WEFT_FOR_ITEMS(x, 0, n) count += a[n * g + x] * n > sum + y;
        sum -= count;
    }
    const double results[] = {sum, least, most, count, where.value, (double)where.index};
    WEFT_FOR_ITEMS(x, 0, 6) out[6 * g + x] = results[x];
}

WEFT_KERNEL void reduce_from_both_levels(weft_index g, int n, const double *a, WEFT_SUM int *groups,
                                         WEFT_SUM double *sum, WEFT_EXACT_SUM double *exact,
                                         WEFT_MIN weft_loc *least, WEFT_MAX double *largest_sum,
                                         WEFT_SUM int bins[4])
{
    double own = 0;
    *groups += 1;
    WEFT_FOR_ITEMS(x, 0, n) {
        own += a[n * g + x];
        *sum += a[n * g + x];
        *exact += a[n * g + x];
        weft_loc_min(least, a[n * g + x], n * g + x);
        bins[x % 4] += 1;
    }
    *sum += 1000;
    *exact += own;
    bins[g % 4] += 10;
    *largest_sum = weft_max(*largest_sum, own);
}

static void add_twice(double *sum, double x)
{
    *sum += x;
    if (x > 0) *sum -= x / 3;
}

/* The hints give a GPU's threads one lane each, and eight. */
WEFT_KERNEL WEFT_GROUP_SIZE(1000) void sum_a_row(weft_index g, int n, const double *a, double *out)
{
    double sum = a[g], product = 3;
    WEFT_FOR_ITEMS(x, -5, n - 5) {
        if (x % 7 == 3) continue;
        add_twice(&sum, a[n * g + x + 5]);
        product *= 1 + a[n * g + x + 5] / 0x1p24;
    }
    out[2 * g] = sum;
    out[2 * g + 1] = product;
}

WEFT_KERNEL WEFT_GROUP_SIZE(32) void sum_boxes(weft_index g, int n, const float *a, float *out)
{
    float sum = -0.0F, tile = 0;
    WEFT_FOR_ITEMS(z, 0, 2)
        WEFT_FOR_ITEMS(y, 1, 4)
            WEFT_FOR_ITEMS(x, 0, n) sum += a[g + (3 * z + y - 1) * n + x];
    WEFT_FOR_ITEMS(y, 0, 23)
        WEFT_FOR_ITEMS(x, 0, 19) tile += a[g + 19 * y + x];
    out[2 * g] = sum;
    out[2 * g + 1] = tile;
}

WEFT_KERNEL void count_in_group_arrays(weft_index g, int n, const int *a, int *counts,
                                       double *weights)
{
    int bins[16] = {0};
    double heaviest[16], total[1] = {0};
    int64_t tickets[1] = {0}, ticket_sum = 0;
    WEFT_FOR_ITEMS(b, 0, 16) heaviest[b] = 0;
    WEFT_FOR_ITEMS(x, 0, n) {
        const int value = a[n * g + x];
        weft_atomic_add(&bins[value % 16], 1);
        weft_atomic_max(&heaviest[value % 16], value);
        weft_atomic_add(total, value);
        ticket_sum += weft_atomic_add(tickets, 1);
    }
    WEFT_FOR_ITEMS(b, 0, 16) {
        weft_atomic_add(&counts[b], bins[b]);
        weights[16 * g + b] = heaviest[b] + total[0] + (double)ticket_sum;
    }
}

typedef struct {
    unsigned state;
} generator;

static unsigned next(generator *r)
{
    return r->state = 1664525 * r->state + 1013904223;
}

WEFT_KERNEL void run_in_order(weft_index g, int n, const int *a, unsigned *out)
{
    unsigned prefix[n], running = 0;
    int last = -1;
    generator r = {(unsigned)g};
    WEFT_FOR_ITEMS(x, 0, n) prefix[x] = running += a[n * g + x];
    WEFT_FOR_ITEMS(x, 0, n)
        if (a[n * g + x] % 3 == 0) last = x;
    WEFT_FOR_ITEMS(y, 0, 2)
        WEFT_FOR_ITEMS(x, 0, n) prefix[x] ^= next(&r);
    WEFT_FOR_ITEMS(x, 0, n) out[n * g + x] = prefix[n - 1 - x] + running + last + r.state;
}

#include "group_reductions.weft.h"
#include "harness.h"
#include "sum_oracles.h"

enum { GROUPS = 41 };
static const int lengths[] = {1, 31, 32, 33, 63, 64, 65, 96, 1500};
enum { LENGTHS = sizeof lengths / sizeof *lengths };

/* Whole numbers, whose sums are the same in any order. */
static double *whole_numbers(int count)
{
    double *a = random_doubles(count, -40, 60);
    for (int k = 0; k < count; k++) a[k] = floor(a[k]);
    return a;
}

static void items_reduce_into_group_scalars(void **state)
{
    double *out = TEST_ARRAY(double, 6 * GROUPS);
    assert_like_loop1(summarise, weft_range1(0, GROUPS), 0, out, out);
    for (int k = 0; k < LENGTHS; k++) {
        double *a = whole_numbers(GROUPS * lengths[k]);
        a[lengths[k] / 2] = NAN;
        assert_like_loop1(summarise, weft_range1(0, GROUPS), lengths[k], a, out);
    }
}

static void items_and_group_code_reduce_into_the_kernels_reductions(void **state)
{
    for (int k = 0; k < LENGTHS; k++) {
        const double *a = whole_numbers(GROUPS * lengths[k]);
        int *groups = TEST_ARRAY(int, 1), *bins = TEST_ARRAY(int, 4);
        double *sums = TEST_ARRAY(double, 2), *largest = TEST_VALUE(double, -INFINITY);
        weft_loc *least = TEST_VALUE(weft_loc, INFINITY, -1);
        assert_like_loop1(reduce_from_both_levels, weft_range1(0, GROUPS), lengths[k], a, groups,
                          sums, sums + 1, least, largest, bins);
    }
}

static void floating_sums_and_products_keep_the_documented_order(void **state)
{
    enum { FEW = 3, MOST = 1500 };
    const int sizes[] = {0, 1, 5, 31, 32, 33, 64, 65, 128, 129, 255, 256, 257, 513, MOST};
    double *a = random_doubles(FEW * MOST, -1, 1), *out = TEST_ARRAY(double, 2 * FEW);
    float *f = random_floats(6 * MOST + FEW, -1, 1), *narrow = TEST_ARRAY(float, 2 * FEW);
    for (int k = 0; k < FEW * MOST; k++) a[k] = ldexp(a[k], (int)random_integer(0, 20));
    for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++) {
        const int n = sizes[s];
        assert_ok(sum_a_row_launch(test_queue, weft_range1(0, FEW), n, a, out));
        assert_ok(sum_boxes_launch(test_queue, weft_range1(0, FEW), n, f, narrow));
        test_sync();
        for (int g = 0; g < FEW; g++) {
            const double *row = a + n * g;
            double sum = a[g], product = 3;
            float box = -0.0F, tile = 0;
            IN_GROUP_ORDER(double, +, -0.0, n, if ((k - 5) % 7 != 3) add_twice(&lane, row[k]), sum);
            IN_GROUP_ORDER(double, *, 1, n, if ((k - 5) % 7 != 3) lane *= 1 + row[k] / 0x1p24,
                           product);
            IN_GROUP_ORDER(float, +, -0.0F, 6 * n, lane += f[g + k], box);
            IN_GROUP_ORDER(float, +, -0.0F, 23 * 19, lane += f[g + k], tile);
            assert_same_real(out[2 * g], sum);
            assert_same_real(out[2 * g + 1], product);
            assert_same_real(narrow[2 * g], box);
            assert_same_real(narrow[2 * g + 1], tile);
        }
    }
}

static void atomics_work_on_group_arrays(void **state)
{
    int *counts = TEST_ARRAY(int, 16);
    double *weights = TEST_ARRAY(double, 16 * GROUPS);
    for (int k = 0; k < LENGTHS; k++) {
        const int *a = random_ints(GROUPS * lengths[k], 0, 1000);
        assert_like_loop1(count_in_group_arrays, weft_range1(0, GROUPS), lengths[k], a, counts,
                          weights);
    }
}

static void other_writes_to_group_variables_happen_in_order(void **state)
{
    for (int k = 0; k < LENGTHS; k++) {
        const int *a = random_ints(GROUPS * lengths[k], 0, 1000);
        unsigned *out = TEST_ARRAY(unsigned, GROUPS *lengths[k]);
        assert_like_loop1(run_in_order, weft_range1(0, GROUPS), lengths[k], a, out);
    }
}

TEST_MAIN(cmocka_unit_test(items_reduce_into_group_scalars),
          cmocka_unit_test(items_and_group_code_reduce_into_the_kernels_reductions),
          cmocka_unit_test(floating_sums_and_products_keep_the_documented_order),
          cmocka_unit_test(atomics_work_on_group_arrays),
          cmocka_unit_test(other_writes_to_group_variables_happen_in_order))
