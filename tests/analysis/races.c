/* Which races a launch refuses, and what it says. Those that give the plain loop's bits run. */
#include <weft/kernel.h>

WEFT_KERNEL void prefix(weft_index i, int n, int by, double a[n])
{
    a[i] += a[i + by];
}

WEFT_KERNEL void smooth(weft_index i, weft_index j, int n, const float u[n][n], float v[n][n])
{
    const float above = u[j - 1][i];
    v[j][i] = above + u[j + 1][i];
}

WEFT_KERNEL void transpose(weft_index i, weft_index j, int n, const char *from, char *to)
{
    to[j * n + i] = from[i * n + j];
}

WEFT_KERNEL void diagonals(weft_index i, weft_index j, int *a)
{
    a[i + j] += 1;
}

WEFT_KERNEL void rotate(weft_index i, int n, const int from[n], int to[n])
{
    to[i] = from[(i + 1) % n];
}

WEFT_KERNEL void halves(weft_index i, double *a)
{
    a[i / 2] = (double)i;
}

WEFT_KERNEL void last(weft_index i, const int *a, int *out)
{
    out[0] = a[i];
}

WEFT_KERNEL void walls(weft_index i, int n, int u[n][n], int v[n][n])
{
    u[n - 1][i] = 0;
    v[i][0] = 1;
}

/* ---- Races in name only ---- */

WEFT_KERNEL void same_values(weft_index i, weft_index j, int n, const int a[n], int *flag,
                             int *total, int row[n], int u[n][n])
{
    *flag = 1;
    int sum = 0;
    for (int k = 0; k < n; k++) sum += a[k];
    *total = sum;
    row[i] = 2 * a[i];
    u[n - 1][i] = 0;
    u[j][0] = 0;
}

WEFT_KERNEL void shortest_paths(weft_index i, weft_index j, int n, int k, int d[n][n])
{
    const int old = d[j][i], through = d[j][k] + d[k][i];
    d[j][i] = through < old ? through : old;
}

WEFT_KERNEL void repeat_row(weft_index i, weft_index j, int n, int row, int u[n][n])
{
    u[j][i] = u[row][i];
}

WEFT_KERNEL void padded(weft_index i, int n, const int a[n], int b[n])
{
    const weft_index at = i < n ? i : n - 1;
    b[at] = 3 * a[at];
}

WEFT_KERNEL void copy_with_halo(weft_index g, const int *from, int *to)
{
    WEFT_FOR_ITEMS(x, 0, 10) to[8 * g + x] = from[8 * g + x];
}

typedef struct {
    int x, v;
} body;

WEFT_KERNEL void kick(weft_index i, int n, body bodies[n])
{
    body own = bodies[i];
    for (int k = 0; k < n; k++) {
        const body other = bodies[k];
        own.v += other.x - own.x;
    }
    bodies[i] = own;
}

WEFT_KERNEL void move_bodies(weft_index i, const body *from, body *to)
{
    to[i] = from[i];
}

WEFT_KERNEL void multiply(weft_index i, const int *a, int *product)
{
    for (int old = *product, seen;
         (seen = weft_atomic_compare_exchange(product, old, old * a[i])) != old;)
        old = seen;
}

/* ---- Groups ---- */

WEFT_KERNEL void spread(weft_index g, int by, int *a)
{
    int tile[16];
    WEFT_FOR_ITEMS(x, 0, 16) tile[x] = a[16 * g + x];
    WEFT_FOR_ITEMS(x, 0, 8) tile[x] += tile[x + by];
    WEFT_FOR_ITEMS(x, 0, 16) a[16 * g + x] = tile[x];
}

WEFT_KERNEL void blocks(weft_index g, int width, int by, int *a)
{
    WEFT_FOR_ITEMS(x, 0, 8) a[width * g + x] += a[width * g + x + by];
}

#include "harness.h"
#include "races.weft.h"

enum { N = 40 };

static void a_dependence_is_refused_where_the_arguments_make_one(void **state)
{
    double *a = random_doubles(N, 0, 1);
    test_begin_reference();
    assert_refused(
        prefix_launch(test_queue, weft_range1(1, N), N, -1, a), "prefix: ", "races.c:6: ",
        "item 2 reads element [1] of parameter \"a\", which item 1 writes", "second array");
    assert_refused(prefix_launch(test_queue, weft_range1(0, N / 2), N, N / 2 - 1, a),
                   "item 0 reads element [19]", "item 19 writes");
    test_check_reference("a refused launch", weft_range1(0, 0), __FILE__, __LINE__);
    assert_like_loop1(prefix, weft_range1(7, 8), N, -1, a);
    assert_like_loop1(prefix, weft_range1(0, N), N, 0, a);
    assert_like_loop1(prefix, weft_range1(0, N / 2), N, N / 2, a);

    int *b = random_ints(N, 0, 9), *out = TEST_ARRAY(int, 1);
    assert_like_loop2(diagonals, weft_range2(0, 9, 3, 4), b);
    assert_refused(diagonals_launch(test_queue, weft_range2(0, 9, 3, 5), b), "diagonals", "\"a\"");
    assert_refused(halves_launch(test_queue, weft_range1(0, N), a), "item 20 ", "item 21 ");
    assert_like_loop1(last, weft_range1(3, 4), b, out);
    assert_refused(last_launch(test_queue, weft_range1(3, 5), b, out), "\"out\"", "reduction");
}

static void overlapping_arguments_are_judged_as_they_are(void **state)
{
    void *u = random_floats(N * N, 0, 1), *v = TEST_ARRAY(float, N *N);
    assert_like_loop2(smooth, weft_range2(0, N, 1, N - 1), N, u, v);
    assert_like_loop2(smooth, weft_range2(0, N, 1, 2), N, u, u);
    assert_refused(smooth_launch(test_queue, weft_range2(0, N, 1, 3), N, u, u),
                   "item (0, 1) reads element [2][0] of parameter \"u\", which item (0, 2) writes "
                   "as element [2][0] of parameter \"v\"",
                   "do not overlap");
    int *a = random_ints(N * N, 0, 9), *b = TEST_ARRAY(int, N *N);
    assert_like_loop1(rotate, weft_range1(0, N), N, a, b);
    assert_refused(rotate_launch(test_queue, weft_range1(0, N), N, a, a), "\"from\"", "\"to\"");
    assert_like_loop1(walls, weft_range1(0, N), N, (void *)a, (void *)b);
    assert_refused(walls_launch(test_queue, weft_range1(0, N), N, a, a), "[39][0]", "on line");
    body *bodies = (body *)a;
    assert_like_loop1(move_bodies, weft_range1(0, N), bodies, bodies);
    assert_refused(move_bodies_launch(test_queue, weft_range1(0, N), bodies, bodies + 1), "race");
}

static void a_large_range_hides_nothing(void **state)
{
    enum { SIDE = 3000 };
    char *a = TEST_ARRAY(char, SIDE *SIDE);
    assert_refused(transpose_launch(test_queue, weft_range2(0, SIDE, 0, SIDE), SIDE, a, a), "race");
    assert_refused(transpose_launch(test_queue, weft_range2(0, 1501, 1500, SIDE), SIDE, a, a + 1),
                   "race");
    assert_ok(transpose_launch(test_queue, weft_range2(0, 100, 99, SIDE), SIDE, a, a));
}

static void races_that_change_no_bit_are_let_through(void **state)
{
    int *a = random_ints(N, 1, 4), *flag = TEST_ARRAY(int, 1), *total = TEST_ARRAY(int, 1);
    int *row = TEST_ARRAY(int, N), *product = TEST_VALUE(int, 1);
    void *u = random_ints(N * N, 0, 99), *bodies = random_ints(2 * N, 0, 99);
    assert_like_loop2(shortest_paths, weft_range2(0, N, 0, N), N, 3, u);
    assert_like_loop2(repeat_row, weft_range2(0, N, 0, N), N, 5, u);
    assert_like_loop2(same_values, weft_range2(0, N, 0, N), N, a, flag, total, row, u);
    assert_like_loop1(padded, weft_range1(0, 256), N, a, row);
    assert_like_loop1(copy_with_halo, weft_range1(0, 4), a, row);
    assert_like_loop1(kick, weft_range1(0, N), N, bodies);
    assert_like_loop1(multiply, weft_range1(0, 12), a, product);
}

static void groups_and_their_items_are_judged_too(void **state)
{
    int *a = random_ints(4 * 16, 0, 9);
    assert_like_loop1(spread, weft_range1(0, 4), 8, a);
    assert_refused(spread_launch(test_queue, weft_range1(0, 4), 4, a), "item loop of group 0",
                   "item 0 reads byte 16 of one of the group's arrays, which item 4 writes");
    assert_like_loop1(blocks, weft_range1(0, 4), 16, 8, a);
    assert_refused(blocks_launch(test_queue, weft_range1(0, 4), 15, 8, a),
                   "group 0 reads element [15]", "group 1 writes");
    assert_refused(blocks_launch(test_queue, weft_range1(0, 4), 16, 1, a), "item loop", "\"a\"");
}

static void a_recording_is_refused_at_once(void **state)
{
    double *a = random_doubles(N, 0, 1);
    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    assert_refused(prefix_launch(test_queue, weft_range1(1, N), N, -1, a), "race");
    assert_ok(prefix_launch(test_queue, weft_range1(1, N), N, 0, a));
    assert_ok(weft_graph_end(test_queue, &graph));
    weft_graph_release(graph);
}

TEST_MAIN(cmocka_unit_test(a_dependence_is_refused_where_the_arguments_make_one),
          cmocka_unit_test(overlapping_arguments_are_judged_as_they_are),
          cmocka_unit_test(a_large_range_hides_nothing),
          cmocka_unit_test(races_that_change_no_bit_are_let_through),
          cmocka_unit_test(groups_and_their_items_are_judged_too),
          cmocka_unit_test(a_recording_is_refused_at_once))
