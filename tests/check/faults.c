/* Each mistake that a kernel can make is reported with its place, and its lawful neighbour is not.
 * Most subscripts come from memory, so that the launch is not refused before it runs. */
#include <assert.h>
#include <string.h>

#include <weft/kernel.h>

/* ---- Bounds ---- */

enum { GATHER_LINE = __LINE__ + 3 };
WEFT_KERNEL void gather(weft_index i, const int *at, const double *from, double *to)
{
    to[i] = from[at[i]];
}

WEFT_KERNEL void shift(weft_index i, weft_index j, int n, const int *by, const double u[n][n],
                       double v[n][n])
{
    v[j][i] = u[j][i + by[j]];
}

static double pick(const double *values, int at)
{
    return values[at];
}

static const double weights[3] = {1, 2, 3};

WEFT_KERNEL void through_helper(weft_index i, int n, const int *at, const double a[n],
                                const double b[n], double *out)
{
    const double mine[4] = {1, 2, 3, (double)i};
    out[i] = pick(b, at[0]) + pick(a, at[1]) + pick(mine, at[2]) + pick(weights, at[3]);
}

WEFT_KERNEL void own_arrays(weft_index g, const int *at, int *out)
{
    int tile[4][5];
    WEFT_FOR_ITEMS(y, 0, 4)
        WEFT_FOR_ITEMS(x, 0, 5) {
            int mine[2][3] = {{x, y}};
            tile[y][x + at[0]] = mine[0][at[1]];
        }
    out[g] = tile[3][4];
}

WEFT_KERNEL void sum_to_end(weft_index i, int n, const int a[n][n], int *out)
{
    int sum = 0;
    for (const int *p = &a[i][0]; p < &a[i][n] && p < &a[n][0]; p++) sum += *p;
    out[i] = sum;
}

WEFT_KERNEL void histogram(weft_index i, int n, const int *bin, WEFT_SUM int counts[n])
{
    counts[bin[i]] += 1;
}

WEFT_KERNEL void clear(weft_index i, const int *count, double *a)
{
    memset(a + i, 0, count[0] * sizeof *a);
}

WEFT_KERNEL void next_of(weft_index i, int n, const int *by, const int a[n], int *b)
{
    b[i] = 100 / by[0];
    b[i] += a[i + 1];
}

WEFT_KERNEL void from_full_tile(weft_index g, const int *at, int *out)
{
    short tile[4][4];
    WEFT_FOR_ITEMS(x, 0, 16) tile[x / 4][x % 4] = (short)x;
    WEFT_FOR_ITEMS(x, 0, 2) out[2 * g + x] = ((const short *)tile)[at[x]];
}

/* ---- Races ---- */

WEFT_KERNEL void scatter(weft_index i, const int *at, double *to)
{
    to[at[i]] = (double)i;
}

WEFT_KERNEL void bump(weft_index i, const int *at, int resets, int *counts, int *seen)
{
    if (i == resets) counts[at[i]] = 0;
    weft_atomic_add(&counts[at[i]], 1);
    seen[i] = counts[at[i]];
}

WEFT_KERNEL void set_byte(weft_index i, int step, uint64_t *words)
{
    ((unsigned char *)words)[i / step] = 1;
}

WEFT_KERNEL void rotate(weft_index g, int is_split, int stride, int *out)
{
    int ring[8];
    WEFT_FOR_ITEMS(x, 0, 8) ring[x] = x;
    if (!is_split) {
        WEFT_FOR_ITEMS(x, 0, 8) ring[x] = ring[(x + 1) % 8];
    }
    WEFT_FOR_ITEMS(x, 0, 8) out[stride * g + x] = ring[7 - x];
    WEFT_FOR_ITEMS(x, 0, 4) out[stride * g + x] += out[stride * g + 7 - x];
}

WEFT_KERNEL void running_total(weft_index g, int *a)
{
    int steps = 0;
    WEFT_FOR_ITEMS(x, 1, 8) a[8 * g + x] += a[8 * g + x - 1] + steps++;
}

/* ---- Reads before writes ---- */

WEFT_KERNEL void half_tile(weft_index g, const int *filled, int *out)
{
    int tile[8];
    WEFT_FOR_ITEMS(x, 0, filled[g]) tile[x] = x;
    WEFT_FOR_ITEMS(x, 0, 8) out[8 * g + x] = tile[x];
}

WEFT_KERNEL void count_in_group(weft_index g, int *out)
{
    int counts[2];
    WEFT_FOR_ITEMS(x, 0, 8) weft_atomic_add(&counts[x % 2], 1);
    out[g] = counts[0];
}

WEFT_KERNEL void padded(weft_index g, double *out)
{
    struct cell {
        unsigned kind : 3, age : 9;
        double mass;
    } cells[4];
    WEFT_FOR_ITEMS(x, 0, 4) cells[x].kind = 1, cells[x].age = 2, cells[x].mass = x;
    WEFT_FOR_ITEMS(x, 0, 4) {
        const struct cell whole = cells[3 - x];
        out[4 * g + x] = whole.mass + whole.age;
    }
}

WEFT_KERNEL void accumulate(weft_index i, double *a)
{
    a[i] += 1;
}

/* ---- Arithmetic ---- */

WEFT_KERNEL void divide(weft_index i, const int *a, const int *b, int wants_remainder, int *out)
{
    out[i] = wants_remainder ? a[i] % b[i] : a[i] / b[i];
}

WEFT_KERNEL void root(weft_index i, const double *x, double *y, WEFT_SUM double *total)
{
    const double value = sqrt(x[i]);
    if (y) y[i] = value;
    *total += value;
}

WEFT_KERNEL void insist(weft_index i, const int *a)
{
    assert(a[i] == 0);
}

#include "faults.weft.h"
#include "harness.h"

#define INTS(...)                                                               \
    ((int *)memcpy(TEST_ARRAY(int, sizeof((int[]){__VA_ARGS__}) / sizeof(int)), \
                   (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__})))
#define RUN(kernel, items, ...) kernel##_launch(test_queue, weft_range1(0, items), __VA_ARGS__)

static void an_access_outside_a_buffer_names_kernel_line_item_and_parameter(void **state)
{
    (void)state;
    double *from = TEST_ARRAY(double, 10), *to = TEST_ARRAY(double, 3);
    char place[32];
    snprintf(place, sizeof place, "faults.c:%d: ", GATHER_LINE);
    assert_int_equal(RUN(gather, 3, INTS(0, 9, 10), from, to), WEFT_ERROR_CHECK);
    assert_refused(WEFT_ERROR_CHECK, "gather: ", place,
                   "item 2 reads element [10] of parameter \"from\"", "elements [0, 10)");
    assert_refused(RUN(gather, 2, INTS(-2, -3), from + 2, to), "item 1 reads element [-3]");
    assert_refused(RUN(gather, 1, INTS(INT32_MAX), from, to), "parameter \"from\"");
    assert_ok(RUN(gather, 3, INTS(-2, 0, 7), from + 2, to));
    assert_refused(RUN(clear, 1, INTS(4), to), "writes element [3] of parameter \"a\"");
    assert_ok(RUN(clear, 5, INTS(0), to));
}

static void a_subscript_must_keep_to_its_own_extent(void **state)
{
    (void)state;
    double *u = TEST_ARRAY(double, 16), *v = TEST_ARRAY(double, 16);
    assert_refused(shift_launch(test_queue, weft_range2(0, 4, 0, 4), 4, INTS(0, 1, 0, 0), u, v),
                   "item (3, 1) reads parameter \"u\"", "subscript 2 is 4, but its extent is 4");
    int *out = TEST_ARRAY(int, 4);
    assert_refused(RUN(own_arrays, 2, INTS(1, 0), out),
                   "item (y = 0, x = 4) of group 0 writes group array \"tile\"",
                   "subscript 2 is 5");
    assert_refused(RUN(own_arrays, 2, INTS(0, 3), out), "local array \"mine\"", "subscript 2 is 3");
    assert_ok(RUN(own_arrays, 2, INTS(0, 2), out));
    assert_refused(RUN(histogram, 2, 3, INTS(2, 3), out), "item 1", "parameter \"counts\"");
}

static void a_refusal_names_its_item_and_line_and_changes_nothing(void **state)
{
    (void)state;
    int *by = INTS(5), *a = INTS(1, 2, 3), *b = INTS(7, 7, 7), ordinary[3] = {0};
    assert_int_equal(RUN(next_of, 3, 3, by, a, b), WEFT_ERROR_BOUNDS);
    assert_refused(WEFT_ERROR_BOUNDS, "next_of: ", "faults.c:", "item 2 reads parameter \"a\"",
                   "refused");
    assert_refused(RUN(next_of, 3, 3, by, ordinary, b), "item 2 reads parameter \"a\"");
    assert_refused(RUN(next_of, 2, 3, by, NULL, b), "item 0", "which is NULL");
    assert_int_equal(b[0], 7);
    b[2] = 8;
    assert_ok(RUN(next_of, 2, 3, by, a, b));
    assert_refused(RUN(next_of, 3, 3, b, a, b), "item 2 reads parameter \"a\"");
}

static void a_full_tile_still_has_its_bounds(void **state)
{
    (void)state;
    int *ends = INTS(0, 15), *out = TEST_ARRAY(int, 4);
    assert_like_loop1(from_full_tile, weft_range1(0, 2), ends, out);
    assert_refused(RUN(from_full_tile, 2, INTS(0, 16), out), "(x = 1)", "element [16]");
    assert_refused(RUN(from_full_tile, 2, INTS(-1, 0), out), "(x = 0)", "element [-1]");
}

static void a_helpers_pointer_must_keep_to_what_it_points_into(void **state)
{
    (void)state;
    double *both = TEST_ARRAY(double, 8), *out = TEST_ARRAY(double, 2);
    assert_ok(RUN(through_helper, 2, 4, INTS(3, 3, 3, 2), both, both + 4, out));
    assert_refused(RUN(through_helper, 2, 4, INTS(0, 4, 0, 0), both, both + 4, out),
                   "element [4] of parameter \"a\"");
    assert_refused(RUN(through_helper, 2, 4, INTS(0, 0, 4, 0), both, both + 4, out),
                   "element [4] of local array \"mine\"");
    assert_refused(RUN(through_helper, 2, 4, INTS(0, 0, 0, 3), both, both + 4, out),
                   "element [3] of table \"weights\"");
}

static void a_pointer_past_the_end_may_be_formed(void **state)
{
    (void)state;
    void *a = random_ints(9, 0, 100);
    int *out = TEST_ARRAY(int, 3);
    assert_like_loop1(sum_to_end, weft_range1(0, 3), 3, a, out);
}

static void a_race_names_both_items(void **state)
{
    (void)state;
    double *a = TEST_ARRAY(double, 16);
    assert_refused(RUN(scatter, 4, INTS(0, 5, 2, 5), a),
                   "item 3 writes element [5] of parameter \"to\", which item 1 wrote");
    assert_ok(RUN(scatter, 4, INTS(0, 5, 2, 6), a));
    assert_refused(shift_launch(test_queue, weft_range2(0, 2, 1, 3), 4, INTS(0, 0, 1), a, a),
                   "item (1, 2) writes element [2][1]", "which item (0, 2) read");
}

static void items_race_through_overlapping_arrays(void **state)
{
    (void)state;
    double *a = TEST_ARRAY(double, 8);
    int *in_turn = INTS(0, 1, 2, 3);
    assert_refused(RUN(gather, 4, in_turn, a + 1, a),
                   "item 1 writes element [1] of parameter \"to\"",
                   "element [0] of parameter \"from\"", "item 0 read");
    assert_refused(RUN(gather, 4, in_turn, a, a + 1), "item 1 reads", "item 0 wrote");
    assert_ok(RUN(gather, 4, in_turn, a, a));
    assert_ok(RUN(gather, 4, in_turn, a, a + 4));
}

static void atomics_race_only_with_plain_writes(void **state)
{
    (void)state;
    int *at = INTS(0, 1, 0, 0), *counts = TEST_ARRAY(int, 2), *seen = TEST_ARRAY(int, 4);
    assert_ok(RUN(bump, 4, at, 1, counts, seen));
    assert_refused(RUN(bump, 4, at, 0, counts, seen), "item 2 atomically updates", "item 0 wrote");
    assert_refused(RUN(bump, 4, at, 3, counts, seen), "item 3 writes", "which item 0");
}

static void items_may_share_a_word_but_not_a_byte(void **state)
{
    (void)state;
    uint64_t *words = TEST_ARRAY(uint64_t, 2);
    assert_ok(RUN(set_byte, 16, 1, words));
    assert_refused(RUN(set_byte, 16, 2, words), "item 1 writes", "item 0 wrote");
}

static void races_are_found_within_an_item_loop_and_between_groups(void **state)
{
    (void)state;
    int *out = TEST_ARRAY(int, 24);
    assert_like_loop1(rotate, weft_range1(0, 3), 1, 8, out);
    assert_refused(RUN(rotate, 3, 0, 8, out),
                   "item (x = 1) of group 0 writes element [1] of group array \"ring\"",
                   "item (x = 0) of group 0 read");
    assert_refused(rotate_launch(test_queue, weft_range1(1, 3), 1, 7, out),
                   "item (x = 0) of group 2 writes element [14]", "which group 1 wrote");
}

static void a_loop_that_runs_in_order_has_no_races(void **state)
{
    (void)state;
    int *a = random_ints(16, 0, 9);
    assert_like_loop1(running_total, weft_range1(0, 2), a);
}

static void a_group_array_is_unwritten_in_every_group(void **state)
{
    (void)state;
    int *out = TEST_ARRAY(int, 16);
    assert_ok(RUN(half_tile, 2, INTS(8, 8), out));
    assert_refused(
        RUN(half_tile, 2, INTS(8, 6), out),
        "item (x = 6) of group 1 reads element [6] of group array \"tile\" before any write");
    assert_refused(RUN(count_in_group, 1, out), "group array \"counts\" before any write");
}

static void padding_and_bit_fields_need_no_earlier_write(void **state)
{
    (void)state;
    double *out = TEST_ARRAY(double, 8);
    assert_like_loop1(padded, weft_range1(0, 2), out);
}

static void a_discarded_buffer_is_unwritten_until_written(void **state)
{
    (void)state;
    double *a = TEST_ARRAY(double, 4), *b = TEST_ARRAY(double, 4);
    const double zero = 0;
    assert_ok(weft_buffer_discard(a));
    assert_refused(RUN(accumulate, 4, a), "item 0 reads element [0] of parameter \"a\"",
                   "discarded");
    assert_ok(RUN(scatter, 2, INTS(0, 1), a));
    assert_ok(weft_fill(test_queue, a + 2, sizeof zero, &zero, sizeof zero));
    assert_ok(RUN(accumulate, 3, a));
    assert_ok(weft_copy(test_queue, b, a, 4 * sizeof *a));
    assert_refused(RUN(accumulate, 4, b), "item 3 reads element [3]", "discarded");
    assert_ok(weft_buffer_discard(a));
    assert_ok(weft_buffer_access(a, WEFT_READ_WRITE));
    assert_ok(RUN(accumulate, 4, a));
}

static void integer_division_needs_a_result(void **state)
{
    (void)state;
    int *out = TEST_ARRAY(int, 2);
    for (int op = 0; op < 2; op++) {
        assert_refused(RUN(divide, 2, INTS(1, 1), INTS(1, 0), op, out), "item 1",
                       "division by zero");
        assert_refused(RUN(divide, 1, INTS(INT32_MIN), INTS(-1), op, out), "overflows");
        assert_ok(RUN(divide, 2, INTS(INT32_MIN, INT32_MAX), INTS(1, -1), op, out));
    }
}

static void the_first_nan_is_reported_on_request(void **state)
{
    (void)state;
    double *x = TEST_ARRAY(double, 4), *y = TEST_ARRAY(double, 4), total;
    x[2] = x[3] = -1;
    assert_ok(RUN(root, 4, x, y, &total));
    setenv("WEFT_CHECK_NAN", "1", 1);
    assert_ok(RUN(root, 2, x, y, &total));
    assert_refused(RUN(root, 4, x, y, &total),
                   "item 2 stores a NaN in element [2] of parameter \"y\"");
    assert_refused(RUN(root, 4, x, NULL, &total), "item 2 reduces a NaN into parameter \"total\"");
    assert_refused(RUN(gather, 2, INTS(0, 2), y, x), "item 1 stores a NaN");
    unsetenv("WEFT_CHECK_NAN");
}

static void a_failed_assert_names_its_item(void **state)
{
    (void)state;
    assert_int_equal(RUN(insist, 3, INTS(0, 0, 1)), WEFT_ERROR_ASSERT);
    assert_refused(WEFT_ERROR_ASSERT, "a[i] == 0", "item 2");
}

static void a_replay_is_checked_as_its_launches_are(void **state)
{
    (void)state;
    double *a = TEST_ARRAY(double, 4);
    int *at = INTS(0, 1, 2, 3);
    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(RUN(accumulate, 4, a));
    assert_ok(RUN(accumulate, 4, a));
    assert_ok(RUN(scatter, 4, at, a));
    assert_ok(weft_graph_end(test_queue, &graph));
    assert_ok(weft_graph_launch(test_queue, graph));
    test_sync();
    at[3] = 4;
    assert_refused(weft_graph_launch(test_queue, graph), "scatter: ", "item 3 writes element [4]");
    assert_ok(weft_buffer_discard(a));
    assert_refused(weft_graph_launch(test_queue, graph), "accumulate: ", "discarded");
    weft_graph_release(graph);
}

TEST_MAIN(cmocka_unit_test(an_access_outside_a_buffer_names_kernel_line_item_and_parameter),
          cmocka_unit_test(a_subscript_must_keep_to_its_own_extent),
          cmocka_unit_test(a_refusal_names_its_item_and_line_and_changes_nothing),
          cmocka_unit_test(a_full_tile_still_has_its_bounds),
          cmocka_unit_test(a_helpers_pointer_must_keep_to_what_it_points_into),
          cmocka_unit_test(a_pointer_past_the_end_may_be_formed),
          cmocka_unit_test(a_race_names_both_items),
          cmocka_unit_test(items_race_through_overlapping_arrays),
          cmocka_unit_test(atomics_race_only_with_plain_writes),
          cmocka_unit_test(items_may_share_a_word_but_not_a_byte),
          cmocka_unit_test(races_are_found_within_an_item_loop_and_between_groups),
          cmocka_unit_test(a_loop_that_runs_in_order_has_no_races),
          cmocka_unit_test(a_group_array_is_unwritten_in_every_group),
          cmocka_unit_test(padding_and_bit_fields_need_no_earlier_write),
          cmocka_unit_test(a_discarded_buffer_is_unwritten_until_written),
          cmocka_unit_test(integer_division_needs_a_result),
          cmocka_unit_test(the_first_nan_is_reported_on_request),
          cmocka_unit_test(a_failed_assert_names_its_item),
          cmocka_unit_test(a_replay_is_checked_as_its_launches_are))
