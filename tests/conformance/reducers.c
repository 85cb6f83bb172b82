/* Products, the bitwise and logical reductions, and a minimum with a maximum. Floating factors are
 * powers of two that stay in range, so that their order cannot show; product_order.c is about that.
 */
#include <weft/kernel.h>

static void scale(double *product, int x)
{
    if (x % 2001 == 1) *product *= -2;
    if (x % 2001 == 2) *product = 0.5 * *product;
}

WEFT_KERNEL void multiply(weft_index i, const int *a, WEFT_PRODUCT int8_t *i8,
                          WEFT_PRODUCT uint64_t *u64, WEFT_PRODUCT float *f32,
                          WEFT_PRODUCT double *f64, WEFT_PRODUCT double few[2])
{
    *i8 *= (int8_t)(a[i] | 1);
    *u64 = *u64 * (a[i] | 1) * 3;
    *f32 *= a[i] % 3 ? 1 : -1;
    scale(f64, a[i]);
    scale(few + i % 2, a[i]);
}

WEFT_KERNEL void mask(weft_index i, const int *a, WEFT_AND int64_t *common, WEFT_OR uint16_t *seen,
                      WEFT_XOR int *hash, WEFT_AND bool *all, WEFT_OR bool *any, WEFT_XOR bool *odd)
{
    if (a[i] % 500 == 0) *common &= ~(INT64_C(1) << a[i] % 63);
    *seen |= a[i] % 700 ? 0 : 1 << a[i] % 13;
    *hash ^= a[i];
    *all = *all && a[i] % 900;
    *any = *any || a[i] % 900 == 0;
    *odd ^= a[i] > 5000;
    if (a[i] % 3) *odd = *odd != (a[i] % 5 == 0);
}

static void widen(int8_t range[2], int8_t x)
{
    range[0] = weft_min(range[0], x);
    range[1] = weft_max(range[1], x);
}

WEFT_KERNEL void span(weft_index i, const double *a, WEFT_MINMAX double keeps[2],
                      WEFT_MINMAX float drops[2], WEFT_MINMAX uint64_t whole[2])
{
    const float x = (float)a[i];
    keeps[0] = weft_min(keeps[0], a[i]);
    keeps[1] = weft_max(keeps[1], a[i]);
    drops[0] = fminf(drops[0], x);
    if (x > drops[1]) drops[1] = x;
    if (!(x > 0)) return;
    whole[0] = weft_min(whole[0], (uint64_t)x);
    whole[1] = weft_max(whole[1], (uint64_t)x);
}

WEFT_KERNEL void by_bin(weft_index i, int n, const int *a, WEFT_PRODUCT unsigned products[n],
                        WEFT_AND int16_t common[n], WEFT_OR uint64_t seen[n],
                        WEFT_XOR int hashes[n], WEFT_XOR bool odd[n],
                        WEFT_MINMAX int8_t small[n][2], WEFT_MINMAX double real[n][2])
{
    const int bin = a[i] % n;
    products[bin] *= a[i] | 1;
    common[bin] &= ~(1 << a[i] % 11);
    seen[bin] |= UINT64_C(1) << a[i] % 61;
    hashes[bin] ^= a[i];
    odd[bin] ^= a[i] > 5000;
    widen(small[bin], (int8_t)(a[i] / 7));
    real[bin][0] = fmin(real[bin][0], a[i] - 5000.5);
    real[bin][1] = fmax(real[bin][1], a[i] - 5000.5);
}

WEFT_KERNEL void by_group(weft_index g, int n, const int *a, double out[][6], WEFT_XOR int *total)
{
    double product = 3;
    uint16_t whole = 7;
    int common = 0x7ffff0f0, seen = 1 << 30, hash = (int)g;
    bool odd = g % 2;
    WEFT_FOR_ITEMS(x, 0, n) {
        const int term = a[n * g + x];
        product *= term % 50 ? 1 : -2;
        whole *= (unsigned)term | 1;
        common &= ~(1 << term % 19);
        seen |= 1 << term % 23;
        hash ^= term;
        odd ^= term > 5000;
    }
    const double results[] = {product, whole, common, seen, hash, odd};
    for (int k = 0; k < 6; k++) out[g][k] = results[k];
    *total ^= hash;
}

#include "harness.h"
#include "reducers.weft.h"

static const int sizes[] = {0, 1, 7, 33, 257, 10007, 100003};
enum { SIZES = sizeof sizes / sizeof *sizes };

/* A test buffer that repeats these values. */
#define REPEATED(T, count, ...)                                                 \
    ((T *)repeat(TEST_ARRAY(T, count), (count) * sizeof(T), (T[]){__VA_ARGS__}, \
                 sizeof((T[]){__VA_ARGS__})))

static void *repeat(void *to, size_t bytes, const void *pattern, size_t pattern_bytes)
{
    for (size_t at = 0; at < bytes; at += pattern_bytes)
        memcpy((char *)to + at, pattern, pattern_bytes);
    return to;
}

static void products_match_the_loop(void **state)
{
    for (int s = 0; s < SIZES; s++) {
        const int *a = random_ints(sizes[s], 0, 10000);
        void *r[] = {TEST_VALUE(int8_t, 1), TEST_VALUE(uint64_t, 1), TEST_VALUE(float, 1),
                     TEST_VALUE(double, 1), REPEATED(double, 2, 1)};
        assert_like_loop1(multiply, weft_range1(0, sizes[s]), a, r[0], r[1], r[2], r[3], r[4]);
        test_free_buffers();
    }
}

static void bitwise_and_logical_reductions_match_the_loop(void **state)
{
    for (int s = 0; s < SIZES; s++) {
        const int *a = random_ints(sizes[s], 0, 10000);
        void *r[] = {TEST_VALUE(int64_t, -1), TEST_VALUE(uint16_t, 0), TEST_VALUE(int, 0),
                     TEST_VALUE(bool, true),  TEST_VALUE(bool, false), TEST_VALUE(bool, false)};
        assert_like_loop1(mask, weft_range1(0, sizes[s]), a, r[0], r[1], r[2], r[3], r[4], r[5]);
        test_free_buffers();
    }
}

static void assert_span_like_loop(const double *a, int n)
{
    void *r[] = {REPEATED(double, 2, INFINITY, -INFINITY), REPEATED(float, 2, INFINITY, -INFINITY),
                 REPEATED(uint64_t, 2, UINT64_MAX, 0)};
    assert_like_loop1(span, weft_range1(0, n), a, r[0], r[1], r[2]);
    test_free_buffers();
}

static void a_minimum_and_a_maximum_come_at_once(void **state)
{
    for (int s = 0; s < SIZES; s++)
        assert_span_like_loop(random_doubles(sizes[s], -9, 1e6), sizes[s]);
    double *a = random_doubles(999, -5, -1);
    a[500] = NAN;
    assert_span_like_loop(a, 999);
}

static void a_pair_orders_the_two_zeros_and_may_lie_outside_a_buffer(void **state)
{
    double *a = TEST_ARRAY(double, 100), keeps[2];
    float drops[2];
    uint64_t whole[2];
    a[77] = -0.0;
    for (int n = 0; n <= 100; n += 100) {
        assert_ok(span_launch(test_queue, weft_range1(0, n), a, keeps, drops, whole));
        assert_same_real(keeps[0], n ? -0.0 : INFINITY);
        assert_same_real(keeps[1], n ? 0.0 : -INFINITY);
        assert_true(whole[0] == UINT64_MAX && whole[1] == 0);
    }
}

static void arrays_of_each_match_the_loop(void **state)
{
    const int bins[] = {1, 17, 9000};
    for (int b = 0; b < 3; b++)
        for (int items = 0; items < 50000; items = 200 * items + 100) {
            const int n = bins[b], *a = random_ints(items, 0, 10000);
            void *r[] = {REPEATED(unsigned, n, 1),
                         REPEATED(int16_t, n, -1),
                         TEST_ARRAY(uint64_t, n),
                         TEST_ARRAY(int, n),
                         TEST_ARRAY(bool, n),
                         REPEATED(int8_t, 2 * n, INT8_MAX, INT8_MIN),
                         REPEATED(double, 2 * n, INFINITY, -INFINITY)};
            assert_like_loop1(by_bin, weft_range1(0, items), n, a, r[0], r[1], r[2], r[3], r[4],
                              r[5], r[6]);
            test_free_buffers();
        }
}

static void a_groups_variables_start_from_their_values(void **state)
{
    for (int n = 0; n < 2000; n = 11 * n + 9) {
        const int *a = random_ints(5 * n + 1, 0, 10000);
        void *out = TEST_ARRAY(double, 5 * 6), *total = TEST_VALUE(int, 0);
        assert_like_loop1(by_group, weft_range1(0, 5), n, a, out, total);
    }
}

static void a_graph_gives_them_again_at_each_launch(void **state)
{
    enum { N = 10007 };
    const int *a = random_ints(N, 0, 10000);
    const double *x = random_doubles(N, -9, 99);
    void *p[] = {TEST_VALUE(int8_t, 1), TEST_VALUE(uint64_t, 1), TEST_VALUE(float, 1),
                 TEST_VALUE(double, 1), REPEATED(double, 2, 1)};
    void *r[] = {REPEATED(double, 2, INFINITY, -INFINITY), REPEATED(float, 2, INFINITY, -INFINITY),
                 REPEATED(uint64_t, 2, UINT64_MAX, 0)};
    test_begin_reference();
    for (int i = 0; i < N; i++) multiply(i, a, p[0], p[1], p[2], p[3], p[4]);
    for (int i = 0; i < N; i++) span(i, x, r[0], r[1], r[2]);
    test_end_reference();
    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(multiply_launch(test_queue, weft_range1(0, N), a, p[0], p[1], p[2], p[3], p[4]));
    assert_ok(span_launch(test_queue, weft_range1(0, N), x, r[0], r[1], r[2]));
    assert_ok(weft_graph_end(test_queue, &graph));
    for (int again = 0; again < 2; again++) assert_ok(weft_graph_launch(test_queue, graph));
    test_check_reference("graph", weft_range1(0, N), __FILE__, __LINE__);
    weft_graph_release(graph);
}

TEST_MAIN(cmocka_unit_test(products_match_the_loop),
          cmocka_unit_test(bitwise_and_logical_reductions_match_the_loop),
          cmocka_unit_test(a_minimum_and_a_maximum_come_at_once),
          cmocka_unit_test(a_pair_orders_the_two_zeros_and_may_lie_outside_a_buffer),
          cmocka_unit_test(arrays_of_each_match_the_loop),
          cmocka_unit_test(a_groups_variables_start_from_their_values),
          cmocka_unit_test(a_graph_gives_them_again_at_each_launch))
