/* In a program that is linked with -fweft-loops, kernels follow pointers through ordinary memory.
 */
#include "ordinary_pointers.h"

#include <stdlib.h>

#include <weft/kernel.h>

enum { LONG_ROW = 8192 }; /* such a block has pages of its own */

static struct {
    int period;
    double values[LONG_ROW];
} wave;

static const char *const names[] = {"ab", "cd"};

WEFT_KERNEL void find_depth(weft_index i, const struct node *root, int *depths)
{
    for (const struct node *n = root; n; n = i < n->key ? n->left : n->right) depths[i]++;
}

WEFT_KERNEL void mirror(weft_index g, struct strip *s)
{
    double tile[wave.period];
    WEFT_FOR_ITEMS(x, 0, wave.period) tile[x] = s->rows[g][x] + wave.values[x] + names[x % 2][1];
    WEFT_FOR_ITEMS(x, 0, wave.period) s->cells[g * s->width + x] = tile[wave.period - 1 - x];
}

WEFT_KERNEL void add_rows(weft_index i, weft_index j, double **from, double **to)
{
    to[j][i] += from[j][i];
}

#include "ordinary_pointers.weft.h"

#include "harness.h"

static struct node *grow_tree(int low, int high)
{
    if (low >= high) return NULL;
    struct node *n = calloc(1, sizeof *n);
    n->key = (low + high) / 2;
    n->left = grow_tree(low, n->key);
    n->right = grow_tree(n->key + 1, high);
    return n;
}

static void free_tree(struct node *n)
{
    if (n) free_tree(n->left), free_tree(n->right), free(n);
}

static double **new_rows(int count, int length, double first)
{
    double **rows = malloc((size_t)count * sizeof *rows);
    for (int j = 0; j < count; j++) {
        rows[j] = malloc((size_t)length * sizeof **rows);
        for (int i = 0; i < length; i++) rows[j][i] = first + j;
    }
    return rows;
}

static void free_rows(double **rows, int count)
{
    while (count--) free(rows[count]);
    free(rows);
}

static void trees_are_followed(void **state)
{
    (void)state;
    enum { KEYS = 50 };
    struct node *root = grow_tree(0, KEYS);
    int *got = calloc(KEYS, sizeof *got), expected[KEYS] = {0};
    for (int round = 0; round < 2; round++) {
        assert_ok(find_depth_launch(test_queue, weft_range1(0, KEYS), root, got));
        for (int i = 0; i < KEYS; i++) find_depth(i, root, expected);
        assert_memory_equal(got, expected, sizeof expected);
        free_tree(root->left->right);
        root->left->right = grow_tree(13, 16);
    }
    free_tree(root);
    free(got);
}

static void groups_use_statics_and_flexible_members(void **state)
{
    (void)state;
    enum { WIDTH = 5, ROWS = 3 };
    struct strip *s = calloc(1, sizeof *s + sizeof(double[ROWS][WIDTH]));
    *s = (struct strip){WIDTH, new_rows(ROWS, WIDTH, 100)};
    wave.period = 4;
    wave.values[3] = 0.5;
    assert_ok(mirror_launch(test_queue, weft_range1(0, ROWS), s));
    assert_same_real(s->cells[2 * WIDTH], 102.5 + 'd');
    assert_same_real(s->cells[2 * WIDTH + 3], 102 + 'b');
    assert_same_real(s->cells[2 * WIDTH + 4], 0);
    free_rows(s->rows, ROWS);
    free(s);
}

static uint64_t bytes_moved(void)
{
    weft_transfers all = {.size = sizeof all};
    assert_ok(weft_transfers_get(NULL, &all));
    return all.to_device_bytes + all.to_host_bytes;
}

static void rows_stay_and_may_be_replaced(void **state)
{
    (void)state;
    enum { ROWS = 3 };
    const weft_range all = weft_range2(0, LONG_ROW, 0, ROWS);
    double **from = new_rows(ROWS, LONG_ROW, 1), **to = new_rows(ROWS, LONG_ROW, 0);
    assert_ok(add_rows_launch(test_queue, all, from, to));
    const uint64_t before = bytes_moved();
    for (int step = 0; step < 3; step++) assert_ok(add_rows_launch(test_queue, all, from, to));
    assert_int_equal(bytes_moved(), before);

    free(from[1]); /* the next block is likely to have the same address */
    from[1] = calloc(LONG_ROW, sizeof **from);
    to[2] = realloc(to[2], 4 * LONG_ROW * sizeof **to);
    assert_ok(add_rows_launch(test_queue, all, from, to));
    assert_same_real(to[1][LONG_ROW - 1], 1 + 4 * 2);
    assert_same_real(to[2][LONG_ROW - 1], 2 + 5 * 3);
    free_rows(from, ROWS);
    free_rows(to, ROWS);
}

/* The device has room for only some of these tables, which have rows in common. */
static void evicted_rows_come_back(void **state)
{
    (void)state;
    enum { ROWS = 4, TABLES = 6, ROUNDS = 2 };
    double **ones = new_rows(ROWS, LONG_ROW, 1), **tables[TABLES];
    for (int t = 0; t < TABLES; t++) tables[t] = new_rows(ROWS, LONG_ROW, t);
    for (int k = 0; k < ROUNDS * TABLES; k++)
        assert_ok(add_rows_launch(test_queue, weft_range2(0, LONG_ROW, 0, ROWS - k % 2),
                                  ones + k % 2, tables[k % TABLES]));
    for (int t = 0; t < TABLES; t++) {
        assert_same_real(tables[t][2][7], t + 2 + ROUNDS * (3 + t % 2));
        free_rows(tables[t], ROWS);
    }
    free_rows(ones, ROWS);
}

static void the_check_device_sees_through_rows(void **state)
{
    (void)state;
    if (!test_device_is("check")) return;
    double **from = new_rows(2, 8, 1), **to = new_rows(2, 8, 0), *twice[] = {to[0], to[0]};
    assert_refused(add_rows_launch(test_queue, weft_range2(0, 64, 0, 2), from, to), "out of bounds",
                   "[]\"");
    weft_queue *queue = test_open_device();
    free_rows(to, 2);
    twice[0] = twice[1] = calloc(8, sizeof **twice);
    assert_refused(add_rows_launch(queue, weft_range2(0, 8, 0, 2), from, twice), "a race",
                   "\"to[]\"");
    weft_queue_release(queue);
    free(twice[0]);
    free_rows(from, 2);
}

TEST_MAIN(cmocka_unit_test(trees_are_followed),
          cmocka_unit_test(groups_use_statics_and_flexible_members),
          cmocka_unit_test(rows_stay_and_may_be_replaced), cmocka_unit_test(evicted_rows_come_back),
          cmocka_unit_test(the_check_device_sees_through_rows))
