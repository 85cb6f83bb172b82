/* Kernels reach data as C does: through globals, structs of pointers and tables of rows. */
#include "pointers.h"

#include <stdlib.h>

#include <weft/kernel.h>

enum { N = 37, ROWS = 9 };

int width, hits;
static double scale = 2, grid[ROWS][N];
static _Thread_local double own_scale;
double *current;
struct simulation world;
extern const int primes[];

static double *scratch(void)
{
    static double kept[N];
    return kept;
}

static double scaled(double x)
{
    return scale * x;
}

static double count_hit(void)
{
    weft_atomic_add(&hits, 1);
    return 0;
}

WEFT_KERNEL void use_globals(weft_index i, weft_index j, const double in[ROWS][width])
{
    grid[j][i] = scaled(in[j][i]) + own_scale + world.dt * current[i] + primes[j % 3] + count_hit();
    if (j == 0) scratch()[i] += world.atoms->r[i];
}

static double next_scale(void)
{
    return scale += 1;
}

WEFT_KERNEL void change_global(weft_index i, double *out)
{
    if (i == 0) *out = scaled(1) + 100 * next_scale() + 10000 * scale;
}

WEFT_KERNEL void copy_scale(weft_index i, double *out)
{
    out[i] += scale;
}

WEFT_KERNEL void mark_current(weft_index i)
{
    grid[0][i] = (double)(current - grid[0]) + (current == &grid[2][3]);
}

static double force(struct atoms atoms, weft_index i)
{
    return atoms.r[i] - atoms.r[atoms.count - 1];
}

WEFT_KERNEL void push(weft_index i, struct simulation *s)
{
    const struct atoms *more = s->extra;
    s->atoms->f[i] += s->dt * force(*s->atoms, i) + (s->log ? 1 : 0);
    if (s->has_weights) s->atoms->f[i] *= s->weights[i];
    if (more) s->atoms->f[i] += more->r[i];
}

WEFT_KERNEL void drift(weft_index i, struct simulation s)
{
    s.atoms->r[i] += s.dt * s.atoms->f[i];
}

WEFT_KERNEL void gather_energy(weft_index i, struct simulation *s, int which)
{
    weft_atomic_add(&s->energy, s->fields[which][i] * s->dt);
}

WEFT_KERNEL void shift_atoms(weft_index i, const struct atoms *from, struct atoms *to)
{
    to->f[i] = from->r[i + 1];
}

WEFT_KERNEL void smooth(weft_index i, weft_index j, double *const *u, double **v)
{
    v[j][i] = u[j - 1][i] + u[j + 1][i] + 0.5 * u[j][i - 1];
}

WEFT_KERNEL void write_both(weft_index i, double **rows, double *row, double *out)
{
    row[i] = 1;
    rows[2][i] += 2;
    rows[i % 2][i] = row[i];
    out[i] = row[i] + (rows[2] == row);
}

WEFT_KERNEL void cube(weft_index i, weft_index j, weft_index k, double ***a)
{
    if (a[k][j]) a[k][j][i] += (double)(i + 100 * j + 10000 * k);
}

WEFT_KERNEL void weigh(weft_index i, struct cell *cells)
{
    for (int k = 0; k < cells[i].count; k++) cells[i].mass += cells[i].values[k];
}

WEFT_KERNEL void chain(weft_index i, const struct cell *cells, struct cell *out)
{
    struct cell own = cells[i];
    for (const struct cell *c = own.next; c; c = c->next) own.mass += c->mass;
    own.mass += own.sides[i % 2][0];
    out[N - 1 - i] = own;
}

WEFT_KERNEL void swap_rows(weft_index i, double **a, double **b)
{
    double *kept = a[i];
    a[i] = b[i];
    b[i] = kept;
}

#include "pointers.weft.h"

#include "harness.h"

const int primes[] = {2, 3, 5};

/* ---- Globals ---- */

static void globals_are_read_and_written(void **state)
{
    (void)state;
    struct atoms atoms = {N, .r = random_doubles(N, -1, 1)};
    const double *in = random_doubles(ROWS * N, -1, 1);
    current = random_doubles(N, -1, 1);
    world = (struct simulation){.atoms = &atoms, .dt = 0.25};
    width = N, hits = 0, scale = 3, own_scale = 7;
    for (int i = 0; i < N; i++) scratch()[i] = i;
    assert_ok(use_globals_launch(test_queue, weft_range2(0, N, 0, ROWS), in));
    test_sync();
    assert_int_equal(hits, N * ROWS);
    for (int i = 0; i < N; i++) assert_same_real(scratch()[i], i + atoms.r[i]);
    for (int k = 0; k < ROWS * N; k++)
        assert_same_real(grid[k / N][k % N],
                         3 * in[k] + 7 + 0.25 * current[k % N] + primes[k / N % 3]);

    assert_refused(use_globals_launch(test_queue, weft_range2(0, N, 0, ROWS + 1), in),
                   "out of bounds");
    world.atoms = NULL;
    assert_refused(use_globals_launch(test_queue, weft_range2(0, N, 0, 1), in),
                   "\"world.atoms->r\"");
}

static void globals_change_in_order(void **state)
{
    (void)state;
    double *out = TEST_ARRAY(double, 1);
    scale = 2;
    assert_ok(change_global_launch(test_queue, weft_range1(0, 1), out));
    assert_ok(copy_scale_launch(test_queue, weft_range1(0, 1), out));
    scale = 9;
    test_sync();
    assert_same_real(*out, 2 + 300 + 30000 + 3);

    assert_ok(weft_buffer_wrap(&scale, sizeof scale));
    assert_refused(copy_scale_launch(test_queue, weft_range1(0, 1), &scale), "reads \"scale\"",
                   "\"out\"");
    assert_ok(weft_buffer_unwrap(&scale));
}

static void a_pointer_keeps_its_place_in_a_global(void **state)
{
    (void)state;
    current = &grid[2][3];
    assert_ok(mark_current_launch(test_queue, weft_range1(0, N)));
    assert_same_real(grid[0][N - 1], 2 * N + 3 + 1);
}

/* ---- Structs ---- */

static void report(struct simulation *s)
{
    (void)s;
}

static struct atoms some_atoms(void)
{
    return (struct atoms){N, random_doubles(N, -1, 1), random_doubles(N, -1, 1), "argon"};
}

static void paths_are_followed(void **state)
{
    (void)state;
    struct atoms atoms = some_atoms(), more = some_atoms();
    struct simulation s = {stderr, report, 1.5L, &atoms, .dt = 0.5};
    assert_like_loop1(push, weft_range1(0, N), &s);
    assert_like_loop1(drift, weft_range1(0, N), s);

    s.atoms = TEST_VALUE(struct atoms, N, more.r, atoms.f, NULL);
    s.log = NULL, s.extra = &atoms, s.has_weights = 1, s.weights = random_doubles(N, 1, 2);
    assert_like_loop1(push, weft_range1(0, N), &s);
}

static void members_are_written_and_pointers_kept(void **state)
{
    (void)state;
    double *ones = TEST_ARRAY(double, N), outside[N];
    for (int i = 0; i < N; i++) ones[i] = 1;
    const struct simulation first = {stderr, report, 1.5L, .dt = 2,
                                     .fields = {NULL, ones, outside}};
    struct simulation on_stack = first, *in_buffer = TEST_ARRAY(struct simulation, 1);
    *in_buffer = first;
    for (struct simulation *s = &on_stack; s; s = s == in_buffer ? NULL : in_buffer) {
        assert_ok(gather_energy_launch(test_queue, weft_range1(0, N), s, 1));
        assert_ok(gather_energy_launch(test_queue, weft_range1(0, N), s, 1));
        assert_refused(gather_energy_launch(test_queue, weft_range1(0, N), s, 2),
                       "\"s->fields[]\"");
        test_sync();
        assert_same_real(s->energy, 4 * N);
        assert_true(s->log == stderr && s->report == report && s->exact_time == 1.5L);
        assert_memory_equal(s->fields, first.fields, sizeof first.fields);
    }
}

static void only_what_may_be_followed_is_refused(void **state)
{
    (void)state;
    double outside[N] = {0};
    struct atoms atoms = some_atoms();
    struct simulation s = {.atoms = &atoms, .weights = outside};
    const weft_range all = weft_range1(0, N);
    assert_like_loop1(push, all, &s);
    s.has_weights = 1;
    assert_refused(push_launch(test_queue, all, &s), "pointer \"s->weights\" is not in a buffer");
    s.weights = NULL;
    assert_refused(push_launch(test_queue, all, &s), "\"s->weights\" is NULL");
    s.has_weights = 0;
    assert_refused(push_launch(test_queue, weft_range1(0, N + 1), &s), "s->atoms->",
                   "out of bounds");
    s.atoms = NULL;
    assert_refused(push_launch(test_queue, all, &s), "\"s->atoms\" is NULL");
    s.atoms = (struct atoms *)(uintptr_t)64;
    assert_refused(push_launch(test_queue, all, &s), "\"s->atoms\" points to no memory");
    assert_ok(push_launch(test_queue, weft_range1(0, 0), &s));
}

static void races_between_paths_are_refused(void **state)
{
    (void)state;
    struct atoms from = some_atoms(), to = some_atoms();
    assert_like_loop1(shift_atoms, weft_range1(0, N - 1), &from, &to);
    to.f = from.r;
    assert_refused(shift_atoms_launch(test_queue, weft_range1(0, N - 1), &from, &to), "race",
                   "from->r");
}

/* ---- Tables ---- */

static double **some_rows(int count, bool is_one_block)
{
    double **rows = TEST_ARRAY(double *, count), *block = random_doubles((size_t)count * N, -1, 1);
    for (int j = 0; j < count; j++)
        rows[j] = is_one_block ? block + j * N : random_doubles(N, -1, 1);
    return rows;
}

static void rows_are_followed(void **state)
{
    (void)state;
    const weft_range inner = weft_range2(1, N, 1, ROWS - 1);
    for (int kind = 0; kind < 4; kind++) {
        double **u = some_rows(ROWS, kind & 1), **v = some_rows(ROWS, kind & 2);
        assert_like_loop2(smooth, inner, u, v);
        assert_like_loop2(smooth, inner, v, u);
        double *first = u[1];
        u[1] = v[2], v[2] = first, v[3] = random_doubles(N, -1, 1);
        assert_like_loop2(smooth, inner, u, v);
    }
}

static void bad_rows_are_refused(void **state)
{
    (void)state;
    const weft_range inner = weft_range2(1, N, 1, ROWS - 1);
    double **u = some_rows(ROWS, false), **v = some_rows(ROWS, false), outside[N];
    v[0] = outside, v[ROWS - 1] = NULL;
    assert_like_loop2(smooth, inner, u, v);
    v[4] = outside;
    assert_refused(smooth_launch(test_queue, inner, u, v), "\"v[]\"", "element 4",
                   "not in a buffer");
    v[4] = NULL;
    assert_refused(smooth_launch(test_queue, inner, u, v), "\"v[]\"", "NULL");
    v[4] = weft_buffer_alloc(sizeof outside);
    assert_ok(smooth_launch(test_queue, inner, u, v));
    weft_buffer_free(v[4]);
    assert_refused(smooth_launch(test_queue, inner, u, v), "\"v[]\"", "freed");
}

static void a_row_may_also_be_a_parameter(void **state)
{
    (void)state;
    double **rows = some_rows(3, false), *out = TEST_ARRAY(double, N);
    double *apart = random_doubles(N, -1, 1), *last = rows[2];
    assert_like_loop1(write_both, weft_range1(0, N), rows, apart, out);
    assert_like_loop1(write_both, weft_range1(0, N), rows, last, out);
}

static void tables_lead_to_tables(void **state)
{
    (void)state;
    double ***a = TEST_ARRAY(double **, 3);
    for (int k = 0; k < 3; k++) a[k] = some_rows(4, k == 1);
    a[2][1] = NULL;
    assert_like_loop3(cube, weft_range3(0, N, 0, 4, 0, 3), a);
}

static struct cell *some_cells(void)
{
    struct cell *cells = TEST_ARRAY(struct cell, N), *last = TEST_VALUE(struct cell, .mass = 0.125);
    double *values = random_doubles(3 * N, -1, 1), *side = random_doubles(1, -1, 1);
    for (int i = 0; i < N; i++)
        cells[i] = (struct cell){i,
                                 i % 4,
                                 "cell",
                                 i % 4 ? values + 3 * i : NULL,
                                 {side, values + i},
                                 i % 5 ? &cells[i - 1] : last};
    cells[1].values = side;
    return cells;
}

static void structs_in_arrays_hold_pointers(void **state)
{
    (void)state;
    struct cell *cells = some_cells(), *out = TEST_ARRAY(struct cell, N);
    assert_like_loop1(weigh, weft_range1(0, N), cells);
    assert_like_loop1(chain, weft_range1(0, N), cells, out);
    assert_ptr_equal(out[N - 3].next, &cells[1]);
}

static void pointers_that_a_kernel_moved_are_followed(void **state)
{
    (void)state;
    const weft_range inner = weft_range2(1, N, 1, ROWS - 1);
    double **u = some_rows(ROWS, false), **v = some_rows(ROWS, false), **w = some_rows(ROWS, true);
    test_begin_reference();
    for (int step = 0; step < 2; step++) {
        for (int k = 0; k < (ROWS - 2) * (N - 1); k++)
            smooth(1 + k % (N - 1), 1 + k / (N - 1), u, v);
        for (int j = 0; j < ROWS; j++) swap_rows(j, v, w);
    }
    test_end_reference();
    for (int step = 0; step < 2; step++) {
        assert_ok(smooth_launch(test_queue, inner, u, v));
        assert_ok(swap_rows_launch(test_queue, weft_range1(0, ROWS), v, w));
    }
    test_check_reference("smooth", inner, __FILE__, __LINE__);
}

static uint64_t bytes_moved(void)
{
    weft_transfers all = {.size = sizeof all};
    assert_ok(weft_transfers_get(NULL, &all));
    return all.to_device_bytes + all.to_host_bytes;
}

static void a_steady_loop_moves_nothing(void **state)
{
    (void)state;
    double **u = some_rows(ROWS, false), **v = some_rows(ROWS, false);
    struct cell *cells = some_cells();
    struct simulation *s = TEST_VALUE(struct simulation, .dt = 1, .fields = {u[0]});
    struct atoms atoms = some_atoms();
    s->atoms = &atoms;
    uint64_t before = 0;
    for (int step = 0; step < 5; step++) {
        if (step == 2) before = bytes_moved();
        assert_ok(smooth_launch(test_queue, weft_range2(1, N, 1, ROWS - 1), u, v));
        assert_ok(smooth_launch(test_queue, weft_range2(1, N, 1, ROWS - 1), v, u));
        assert_ok(weigh_launch(test_queue, weft_range1(0, N), cells));
        assert_ok(push_launch(test_queue, weft_range1(0, N), s));
        assert_ok(gather_energy_launch(test_queue, weft_range1(0, N), s, 0));
    }
    assert_int_equal(bytes_moved(), before);
}

/* ---- Graphs ---- */

static bool is_fused(const weft_graph *graph, size_t index)
{
    weft_graph_node node = {.size = sizeof node};
    assert_ok(weft_graph_node_get(graph, index, &node));
    return node.fused;
}

static void a_replay_sees_data_as_it_is(void **state)
{
    (void)state;
    struct atoms atoms = some_atoms(), other = some_atoms();
    const struct simulation first = {.atoms = &atoms, .dt = 0.5};
    double *out = TEST_ARRAY(double, N);
    weft_graph *graph;
    scale = 1;
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(drift_launch(test_queue, weft_range1(0, N), first));
    assert_ok(copy_scale_launch(test_queue, weft_range1(0, N), out));
    assert_ok(weft_graph_end(test_queue, &graph));
    assert_true(is_fused(graph, 1) || test_device_is("omp-target"));
    for (int replay = 0; replay < 4; replay++) {
        test_begin_reference();
        for (int i = 0; i < N; i++) drift(i, first), copy_scale(i, out);
        test_end_reference();
        assert_ok(weft_graph_launch(test_queue, graph));
        test_check_reference("drift", weft_range1(0, N), __FILE__, __LINE__);
        if (replay == 1) scale = 5;
        if (replay == 2) atoms.r = other.r;
    }
    weft_graph_release(graph);
}

static void a_graph_may_write_globals_and_follow_rows(void **state)
{
    (void)state;
    double **rows = some_rows(3, false), *row = rows[2], *out = TEST_ARRAY(double, N);
    double *total = TEST_ARRAY(double, 1), *unused = TEST_ARRAY(double, 1);
    weft_graph *graph;
    scale = 0;
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(change_global_launch(test_queue, weft_range1(0, 1), unused));
    assert_ok(copy_scale_launch(test_queue, weft_range1(0, 1), total));
    assert_ok(write_both_launch(test_queue, weft_range1(0, N), rows, row, out));
    assert_ok(weft_copy(test_queue, unused, out, sizeof *out));
    assert_ok(weft_graph_end(test_queue, &graph));
    for (int replay = 0; replay < 3; replay++) assert_ok(weft_graph_launch(test_queue, graph));
    test_sync();
    assert_same_real(*total, 1 + 2 + 3);
    assert_same_real(*unused, 4);
    weft_graph_release(graph);
}

TEST_MAIN(cmocka_unit_test(globals_are_read_and_written), cmocka_unit_test(globals_change_in_order),
          cmocka_unit_test(a_pointer_keeps_its_place_in_a_global),
          cmocka_unit_test(paths_are_followed),
          cmocka_unit_test(members_are_written_and_pointers_kept),
          cmocka_unit_test(only_what_may_be_followed_is_refused),
          cmocka_unit_test(races_between_paths_are_refused), cmocka_unit_test(rows_are_followed),
          cmocka_unit_test(bad_rows_are_refused), cmocka_unit_test(a_row_may_also_be_a_parameter),
          cmocka_unit_test(tables_lead_to_tables),
          cmocka_unit_test(structs_in_arrays_hold_pointers),
          cmocka_unit_test(pointers_that_a_kernel_moved_are_followed),
          cmocka_unit_test(a_steady_loop_moves_nothing),
          cmocka_unit_test(a_replay_sees_data_as_it_is),
          cmocka_unit_test(a_graph_may_write_globals_and_follow_rows))
