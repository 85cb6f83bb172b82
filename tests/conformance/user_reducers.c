/* Reducers of the user's own. These are exact, so that the plain loop is their oracle;
 * product_order.c has one that rounds. */
#include <weft/kernel.h>

#include "user_reducers.h"

static box enclose(box a, box b)
{
    for (int d = 0; d < 2; d++) {
        a.low[d] = fmin(a.low[d], b.low[d]);
        a.high[d] = fmax(a.high[d], b.high[d]);
    }
    a.count += b.count;
    return a;
}

WEFT_REDUCER(box, enclose, {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}, 0});

static factors in_common(factors a, factors b)
{
    static const uint8_t modulo_three[] = {0, 1, 2, 0, 1};
    while (b.divisor) {
        const uint16_t rest = a.divisor % b.divisor;
        a.divisor = b.divisor;
        b.divisor = rest;
    }
    return (factors){a.divisor, modulo_three[a.twist + b.twist], a.parity ^ b.parity};
}

WEFT_REDUCER(factors, in_common, {0});

static gaussian times(gaussian a, gaussian b)
{
    return (gaussian){a.real * b.real - a.imaginary * b.imaginary,
                      a.real * b.imaginary + a.imaginary * b.real};
}

WEFT_REDUCER(gaussian, times, {.real = 1});

static void add_point(box *around, double x, double y)
{
    *around = enclose(*around, (box){{x, y}, {x, y}, 1});
}

WEFT_KERNEL void survey(weft_index i, weft_index j, int nx, const int *a,
                        WEFT_REDUCE_BY(enclose) box *around, WEFT_SUM int *total,
                        WEFT_REDUCE_BY(in_common) factors *common)
{
    const int x = a[nx * j + i];
    if (x % 3) add_point(around, x, (double)(i - j));
    *total += x;
    *common = in_common((factors){6 * x, x % 3, x % 2}, *common);
}

WEFT_KERNEL void multiply(weft_index i, const int *a, WEFT_REDUCE_BY(times) gaussian *product,
                          WEFT_REDUCE_BY(times) gaussian *untouched)
{
    const gaussian z = {2 * a[i] + 1, 2 * (uint32_t)i};
    if (a[i] % 2) *product = times(*product, z);
    if (a[i] % 5 == 0) *product = times(times(*product, z), z);
}

WEFT_KERNEL void by_group(weft_index g, int n, const int *a, WEFT_REDUCE_BY(enclose) box *around)
{
    WEFT_FOR_ITEMS(x, 0, n) add_point(around, a[n * g + x], x);
    add_point(around, -1, (double)-g);
}

#include "harness.h"
#include "user_reducers.weft.h"

#define STARTED(T, combine) ((T *)memcpy(TEST_ARRAY(T, 1), &WEFT_IDENTITY(combine), sizeof(T)))

static void structs_of_any_size_match_the_loop(void **state)
{
    const int shapes[][2] = {{0, 3}, {1, 1}, {33, 1}, {7, 50}, {1001, 101}};
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        const int nx = shapes[s][0], ny = shapes[s][1], *a = random_ints(nx * ny, 0, 10000);
        void *r[] = {STARTED(box, enclose), TEST_VALUE(int, 0), STARTED(factors, in_common)};
        assert_like_loop2(survey, weft_range2(0, nx, 0, ny), nx, a, r[0], r[1], r[2]);
    }
}

static void every_term_counts_once(void **state)
{
    for (int n = 0; n < 200000; n = 7 * n + 5) {
        const int *a = random_ints(n, 0, 10000);
        gaussian *product = STARTED(gaussian, times), *untouched = STARTED(gaussian, times);
        assert_like_loop1(multiply, weft_range1(0, n), a, product, untouched);
    }
}

static void the_identity_overwrites_a_result_that_gets_no_term(void **state)
{
    const int *a = TEST_VALUE(int, 2);
    for (int n = 0; n < 2; n++) {
        gaussian plain = {7, 7}, *buffer = TEST_VALUE(gaussian, 7, 7);
        assert_ok(multiply_launch(test_queue, weft_range1(0, n), a, &plain, buffer));
        test_sync();
        assert_memory_equal(&plain, &WEFT_IDENTITY(times), sizeof plain);
        assert_memory_equal(buffer, &WEFT_IDENTITY(times), sizeof plain);
    }
}

static void items_and_group_code_both_accumulate(void **state)
{
    const int *a = random_ints(40 * 300, 0, 10000);
    box *around = STARTED(box, enclose);
    assert_like_loop1(by_group, weft_range1(0, 40), 300, a, around);
}

static void a_graph_gives_them_again_at_each_launch(void **state)
{
    enum { N = 10007 };
    const int *a = random_ints(N, 0, 10000), *b = random_ints(N, 0, 10000);
    gaussian *r[4];
    for (int k = 0; k < 4; k++) r[k] = STARTED(gaussian, times);
    test_begin_reference();
    for (int i = 0; i < N; i++) multiply(i, a, r[0], r[1]);
    for (int i = 0; i < N; i++) multiply(i, b, r[2], r[3]);
    test_end_reference();
    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(multiply_launch(test_queue, weft_range1(0, N), a, r[0], r[1]));
    assert_ok(multiply_launch(test_queue, weft_range1(0, N), b, r[2], r[3]));
    assert_ok(weft_graph_end(test_queue, &graph));
    for (int again = 0; again < 2; again++) assert_ok(weft_graph_launch(test_queue, graph));
    test_check_reference("graph", weft_range1(0, N), __FILE__, __LINE__);
    weft_graph_release(graph);
}

TEST_MAIN(cmocka_unit_test(structs_of_any_size_match_the_loop),
          cmocka_unit_test(every_term_counts_once),
          cmocka_unit_test(the_identity_overwrites_a_result_that_gets_no_term),
          cmocka_unit_test(items_and_group_code_both_accumulate),
          cmocka_unit_test(a_graph_gives_them_again_at_each_launch))
