/* Every atomic on every type: the old value that it returns, and that no update is lost. */
#include <weft/kernel.h>

enum { ADD, SUBTRACT, MIN, MAX, EXCHANGE, SWAP_HIT, SWAP_MISS, LOAD, AND, OR, XOR, OPERATIONS };

#define ARITHMETIC(p, x, old)                                                         \
    (old)[LOAD] = weft_atomic_load(&(p)[LOAD]);                                       \
    (old)[ADD] = weft_atomic_add(&(p)[ADD], x);                                       \
    (old)[SUBTRACT] = weft_atomic_sub(&(p)[SUBTRACT], x);                             \
    (old)[MIN] = weft_atomic_min(&(p)[MIN], x);                                       \
    (old)[MAX] = weft_atomic_max(&(p)[MAX], x);                                       \
    (old)[EXCHANGE] = weft_atomic_exchange(&(p)[EXCHANGE], x);                        \
    (old)[SWAP_HIT] = weft_atomic_compare_exchange(&(p)[SWAP_HIT], (p)[SWAP_HIT], x); \
    (old)[SWAP_MISS] = weft_atomic_compare_exchange(&(p)[SWAP_MISS], 12345, x)

#define BITWISE(p, x, old)                      \
    (old)[AND] = weft_atomic_and(&(p)[AND], x); \
    (old)[OR] = weft_atomic_or(&(p)[OR], x);    \
    (old)[XOR] = weft_atomic_xor(&(p)[XOR], x)

/* Row i of each array holds item i's targets, then the old values, then its operand. */
enum { OLD = OPERATIONS, OPERAND = 2 * OPERATIONS, ROW };

WEFT_KERNEL void each_integer_atomic(weft_index i, int (*i32)[ROW], unsigned (*u32)[ROW],
                                     long long (*i64)[ROW], uint64_t (*u64)[ROW])
{
    ARITHMETIC(i32[i], i32[i][OPERAND], i32[i] + OLD);
    BITWISE(i32[i], i32[i][OPERAND], i32[i] + OLD);
    ARITHMETIC(u32[i], u32[i][OPERAND], u32[i] + OLD);
    BITWISE(u32[i], u32[i][OPERAND], u32[i] + OLD);
    ARITHMETIC(i64[i], i64[i][OPERAND], i64[i] + OLD);
    BITWISE(i64[i], i64[i][OPERAND], i64[i] + OLD);
    ARITHMETIC(u64[i], u64[i][OPERAND], u64[i] + OLD);
    BITWISE(u64[i], u64[i][OPERAND], u64[i] + OLD);
}

WEFT_KERNEL void each_floating_atomic(weft_index i, float (*f32)[ROW], double (*f64)[ROW])
{
    ARITHMETIC(f32[i], f32[i][OPERAND], f32[i] + OLD);
    ARITHMETIC(f64[i], f64[i][OPERAND], f64[i] + OLD);
}

static void multiply_atomically(unsigned *p, unsigned factor)
{
    for (unsigned seen = weft_atomic_load(p), expected = ~seen; seen != expected;) {
        expected = seen;
        seen = weft_atomic_compare_exchange(p, expected, expected * factor);
    }
}

WEFT_KERNEL void contend(weft_index i, const int *a, int64_t *counts, float *floats,
                         double *doubles, unsigned *words)
{
    const int bin = a[i] % 5;
    weft_atomic_add(&counts[bin], a[i]);
    weft_atomic_max(&counts[5 + bin], i);
    weft_atomic_sub(&floats[bin], 1);
    if (a[i] % 2) weft_atomic_add(&doubles[bin], a[i]);
    weft_atomic_min(&doubles[5], -a[i]);
    weft_atomic_xor(&words[0], a[i]);
    if (i % 64 < 2) multiply_atomically(&words[1], 2 * a[i] + 1);
}

WEFT_KERNEL void take_tickets(weft_index i, int *next, int *holders, int *last, int *previous)
{
    if (i % 3) holders[weft_atomic_add(next, 1)] = (int)i;
    previous[i] = weft_atomic_exchange(last, (int)i + 1);
}

#include <float.h>

#include "atomics.weft.h"
#include "harness.h"

static void integer_atomics_return_the_old_value(void **state)
{
    enum { N = 203 };
    void *i32 = random_bytes(sizeof(int[N][ROW])), *u32 = random_bytes(sizeof(int[N][ROW]));
    void *i64 = random_bytes(sizeof(int64_t[N][ROW])), *u64 = random_bytes(sizeof(int64_t[N][ROW]));
    assert_like_loop1(each_integer_atomic, weft_range1(0, N), i32, u32, i64, u64);
}

static void floating_atomics_keep_nans_zeros_and_denormals(void **state)
{
    const double values[] = {0, -0.0, 1.5, -2, INFINITY, -INFINITY, NAN, 1e-40, DBL_TRUE_MIN};
    enum { VALUES = sizeof values / sizeof *values, N = VALUES * VALUES };
    float *f32 = TEST_ARRAY(float, N *ROW);
    double *f64 = TEST_ARRAY(double, N *ROW);
    for (int k = 0; k < N * ROW; k++)
        f32[k] = f64[k] = values[k % ROW == OPERAND ? k / ROW % VALUES : k / ROW / VALUES];
    assert_like_loop1(each_floating_atomic, weft_range1(0, N), (void *)f32, (void *)f64);
}

static void no_update_is_lost_under_contention(void **state)
{
    enum { N = 100003 };
    const int *a = random_ints(N, 0, 1000000);
    int64_t *counts = TEST_ARRAY(int64_t, 10);
    float *floats = TEST_ARRAY(float, 5);
    double *doubles = TEST_ARRAY(double, 6);
    unsigned *words = (unsigned *)random_ints(2, 7, 8);
    assert_like_loop1(contend, weft_range1(0, N), a, counts, floats, doubles, words);
}

static void each_old_value_goes_to_one_item(void **state)
{
    enum { N = 90000 };
    int *next = TEST_ARRAY(int, 1), *holders = TEST_ARRAY(int, N),
        *previous = TEST_ARRAY(int, N + 1);
    int *tickets = TEST_ARRAY(int, N), *handovers = TEST_ARRAY(int, N + 1);
    assert_ok(
        take_tickets_launch(test_queue, weft_range1(0, N), next, holders, previous + N, previous));
    test_sync();
    assert_int_equal(*next, N / 3 * 2);
    for (int k = 0; k < *next; k++) tickets[holders[k]]++;
    for (int k = 0; k <= N; k++) handovers[previous[k]]++;
    for (int i = 0; i < N; i++) assert_true(tickets[i] == (i % 3 != 0) && handovers[i] == 1);
}

TEST_MAIN(cmocka_unit_test(integer_atomics_return_the_old_value),
          cmocka_unit_test(floating_atomics_keep_nans_zeros_and_denormals),
          cmocka_unit_test(no_update_is_lost_under_contention),
          cmocka_unit_test(each_old_value_goes_to_one_item))
