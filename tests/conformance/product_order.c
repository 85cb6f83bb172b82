/* A floating product and a user's reducer combine their terms in the documented order, which is the
 * oracle here. Every result rounds, so any other order shows. */
#include <weft/kernel.h>

#include "user_reducers.h"

static average pool(average a, average b)
{
    const double count = a.count + b.count;
    return count == 0 ? a : (average){count, a.mean + (b.mean - a.mean) * (b.count / count)};
}

WEFT_REDUCER(average, pool, {0});

static void take(double x, int times, double *product, float *few, average *all)
{
    for (int k = 0; k < times; k++) *all = pool(*all, (average){1, x});
    *product *= x;
    few[x > 1] *= (float)(x > 1 ? x : 2 - x);
    if (times == 1) few[2] *= (float)x;
}

WEFT_KERNEL void line(weft_index i, const double *a, WEFT_PRODUCT double *product,
                      WEFT_PRODUCT float few[3], WEFT_REDUCE_BY(pool) average *all)
{
    a += i;
    if (i % 7 == 3) return;
    take(*a, (int)(i % 3), product, few, all);
}

WEFT_KERNEL void block(weft_index i, weft_index j, weft_index k, const double *a,
                       WEFT_PRODUCT double *product, WEFT_PRODUCT float few[3],
                       WEFT_REDUCE_BY(pool) average *all, WEFT_SUM int *items, WEFT_MAX int *top)
{
    take(a[i + 3 * j + 5 * k], 1, product, few, all);
    *items += 1;
    *top = weft_max(*top, (int)j);
}

WEFT_KERNEL void groups(weft_index g, weft_index h, int n, const double *a,
                        WEFT_PRODUCT double *product, WEFT_PRODUCT float few[3],
                        WEFT_REDUCE_BY(pool) average *all)
{
    take(a[g + h], 1, product, few, all);
    WEFT_FOR_ITEMS(y, 1, 4)
        WEFT_FOR_ITEMS(x, 0, n) take(a[g + y * n + x], x % 3, product, few, all);
    if (g % 4 == 1) return;
    unsigned chain = 1;
    WEFT_FOR_ITEMS(x, 0, 3) take(a[(chain = 5 * chain + x) + h], 2, product, few, all);
    WEFT_FOR_ITEMS(x, 2, n) take(a[x + h], 1, product, few, all);
}

WEFT_KERNEL void copy(weft_index i, const double *a, double *b)
{
    b[i] = a[i];
}

#include "harness.h"
#include "product_order.weft.h"
#include "sum_oracles.h"

typedef struct {
    double product;
    float few[3];
    average all;
} results;

#define RESULTS(r) &(r)->product, (r)->few, &(r)->all

typedef struct {
    const double *a;
    weft_range range;
    int n;
} inputs;

static void combine(void *into, const void *other)
{
    results *a = into;
    const results *b = other;
    a->product *= b->product;
    for (int k = 0; k < 3; k++) a->few[k] *= b->few[k];
    a->all = pool(a->all, b->all);
}

static void line_item(const int64_t at[3], void *lane, const void *context)
{
    const inputs *in = context;
    line(in->range.lo[0] + at[0], in->a, RESULTS((results *)lane));
}

static void block_item(const int64_t at[3], void *lane, const void *context)
{
    const inputs *in = context;
    const int64_t *lo = in->range.lo;
    int items = 0, top = 0;
    block(lo[0] + at[0], lo[1] + at[1], lo[2] + at[2], in->a, RESULTS((results *)lane), &items,
          &top);
}

static void whole_group(const int64_t at[3], void *all_lanes, const void *context)
{
    const inputs *in = context;
    const int64_t g = in->range.lo[0] + at[0], h = at[1];
    results *lanes = all_lanes;
    take(in->a[g + h], 1, RESULTS(lanes));
    for (int k = 0; k < 3 * in->n; k++)
        take(in->a[g + in->n + k], k % in->n % 3, RESULTS(lanes + k % ORDER_LANES));
    if (g % 4 == 1) return;
    for (int x = 0, chain = 1; x < 3; x++)
        take(in->a[(chain = 5 * chain + x) + h], 2, RESULTS(lanes));
    for (int x = 2; x < in->n; x++) take(in->a[x + h], 1, RESULTS(lanes + (x - 2) % ORDER_LANES));
}

static void assert_in_order(const results *got, void (*run)(const int64_t *, void *, const void *),
                            const inputs *in)
{
    static const results identity = {1, {1, 1, 1}};
    const ordered_reduction r = {sizeof identity, &identity, combine, run, in, run == whole_group};
    int64_t lengths[3] = {1, 1, 1};
    for (int d = 0; d < (int)in->range.dimensions; d++)
        lengths[d] = in->range.hi[d] - in->range.lo[d];
    results expected;
    test_sync();
    reduce_in_order(&r, lengths, &expected);
    assert_same_real(got->product, expected.product);
    for (int k = 0; k < 3; k++) assert_same_real(got->few[k], expected.few[k]);
    assert_same_real(got->all.count, expected.all.count);
    assert_same_real(got->all.mean, expected.all.mean);
}

static const double *factors_near_one(int count)
{
    return random_doubles(count, 1 - 1e-4, 1 + 1e-4);
}

static void a_line_keeps_the_order(void **state)
{
    const double *a = factors_near_one(300010);
    for (int n = 300001; n > 0; n /= 11) {
        const inputs in = {a + n % 2, weft_range1(5, 5 + n)};
        results got;
        assert_ok(line_launch(test_queue, in.range, in.a, RESULTS(&got)));
        assert_in_order(&got, line_item, &in);
    }
}

static void boxes_keep_the_order(void **state)
{
    const int shapes[][3] = {{3, 5, 7}, {300, 41, 2}, {13, 70, 60}};
    const double *a = factors_near_one(1000);
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        const int *n = shapes[s];
        const inputs in = {a, weft_range3(1, 1 + n[0], 2, 2 + n[1], 0, n[2])};
        results got;
        int items, top;
        assert_ok(block_launch(test_queue, in.range, a, RESULTS(&got), &items, &top));
        assert_in_order(&got, block_item, &in);
        assert_int_equal(items, n[0] * n[1] * n[2]);
        assert_int_equal(top, n[1] + 1);
    }
}

/* The last has more groups than there are slots. */
static void groups_keep_the_order(void **state)
{
    const int shapes[][3] = {{1, 1, 1}, {5, 2, 300}, {3, 3, 91}, {1500, 3, 5}};
    const double *a = factors_near_one(2000);
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        const inputs in = {a, weft_range2(2, 2 + shapes[s][0], 0, shapes[s][1]), shapes[s][2]};
        results got;
        assert_ok(groups_launch(test_queue, in.range, in.n, a, RESULTS(&got)));
        assert_in_order(&got, whole_group, &in);
    }
}

static void a_graph_keeps_the_order(void **state)
{
    enum { N = 70001 };
    double *b = TEST_ARRAY(double, N), *product = TEST_ARRAY(double, 1);
    float *few = TEST_ARRAY(float, 3);
    average *all = TEST_ARRAY(average, 1);
    const inputs in = {factors_near_one(N), weft_range1(0, N)};
    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(copy_launch(test_queue, in.range, in.a, b));
    assert_ok(line_launch(test_queue, in.range, b, product, few, all));
    assert_ok(weft_graph_end(test_queue, &graph));
    for (int again = 0; again < 2; again++) assert_ok(weft_graph_launch(test_queue, graph));
    test_sync();
    assert_in_order(&(results){*product, {few[0], few[1], few[2]}, *all}, line_item, &in);
    weft_graph_release(graph);
}

TEST_MAIN(cmocka_unit_test(a_line_keeps_the_order), cmocka_unit_test(boxes_keep_the_order),
          cmocka_unit_test(groups_keep_the_order), cmocka_unit_test(a_graph_keeps_the_order))
