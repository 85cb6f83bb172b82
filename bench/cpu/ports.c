/* The three programs of bench/ports, each against the OpenMP version that it was ported from. */
#include "cpu.h"
#include "lbm.h"
#include "lj.h"
#include "multigrid.h"

enum { MAX_LEVELS = 8 };

typedef struct {
    lbm_flow flow;
    unsigned char *solid;
    double *f, *next;
} lattice;

static void weft_lbm(void *context, int repeats)
{
    const lattice *l = context;
    while (repeats--) lbm_step_weft(queue, l->flow, l->solid, l->f, l->next);
}

BASELINE(openmp_lbm)(void *context, int repeats)
{
    const lattice *l = context;
    while (repeats--) lbm_step_openmp(l->flow, l->solid, l->f, l->next);
}

static void bench_lbm(void)
{
    if (!bench_wants("lbm")) return;
    const lbm_flow flow = {bench_size(4000, 100), bench_size(1000, 40), 1.7, 1e-5};
    const size_t cells = (size_t)flow.nx * flow.ny;
    lattice l = {flow, new_array(cells), new_doubles(9 * cells, 0.09, 0.13),
                 new_array(9 * cells * sizeof(double))};
    lbm_start(flow, l.solid);
    compare_doubles((bench_row){"lbm", "OpenMP", weft_lbm, BOTH_BUILDS(openmp_lbm), &l, 0.95,
                                .bytes = 145.0 * cells},
                    l.next, 9 * cells, 1e-14);
    free_arrays();
}

/* The versions share all but the cells and the list, which they lay out differently. */
typedef struct {
    lj_system weft, openmp;
    double *results; /* the forces, and then the energy */
} crystal;

static void weft_list(void *context, int repeats)
{
    while (repeats--) lj_list_weft(queue, ((crystal *)context)->weft);
}

BASELINE(openmp_list)(void *context, int repeats)
{
    while (repeats--) lj_list_openmp(((crystal *)context)->openmp);
}

static void weft_forces(void *context, int repeats)
{
    const crystal *c = context;
    double energy = 0;
    while (repeats--) lj_forces_weft(queue, c->weft, &energy);
    if (!bench_is_alone()) c->results[3 * (size_t)c->weft.atoms] = energy;
}

BASELINE(openmp_forces)(void *context, int repeats)
{
    const crystal *c = context;
    while (repeats--) c->results[3 * (size_t)c->openmp.atoms] = lj_forces_openmp(c->openmp);
}

/* The forces check the lists too, so the two rows go together. */
static void bench_lj(void)
{
    if (!bench_wants("lj_list") && !bench_wants("lj_forces")) return;
    const int side = bench_size(24, 6);
    lj_system s = lj_describe(side);
    const size_t atoms = s.atoms, cells = (size_t)s.cells * s.cells * s.cells;
    s.position = new_array(atoms * sizeof *s.position);
    s.force = new_array(atoms * sizeof *s.force + sizeof(double));
    s.cell_count = new_array(cells * sizeof(int));
    s.cell_atom = new_array(cells * sizeof(int[LJ_CELL_ATOMS]));
    s.cell = new_array(atoms * sizeof(int));
    s.atom = new_array(atoms * sizeof(int));
    s.placed = new_array(atoms * sizeof *s.placed);
    s.first = new_array((cells + 1) * sizeof(int));
    s.scratch = new_array(lj_scratch_bytes(s));
    s.count = new_array(atoms * sizeof(int));
    lj_start(side, s);
    crystal c = {s, s, &s.force->x};
    c.weft.neighbour = new_array(atoms * sizeof(int[LJ_NEIGHBOURS]));
    c.openmp.neighbour = new_array(atoms * sizeof(int[LJ_NEIGHBOURS]));

    bench_time(
        &(bench_row){"lj_list", "OpenMP", weft_list, BOTH_BUILDS(openmp_list), &c, .target = 0.95});
    const bench_row forces = {"lj_forces", "OpenMP",      weft_forces, BOTH_BUILDS(openmp_forces),
                              &c,          .target = 0.95};
    compare_doubles(forces, c.results, 3 * atoms + 1, 1e-11);
    free_arrays();
}

static void weft_cycle(void *levels, int repeats)
{
    while (repeats--) multigrid_cycle_weft(queue, levels);
}

BASELINE(openmp_cycle)(void *levels, int repeats)
{
    while (repeats--) multigrid_cycle_openmp(levels);
}

static void bench_multigrid(void)
{
    if (!bench_wants("multigrid")) return;
    const int finest = bench_size((1 << MAX_LEVELS) + 1, 33);
    const size_t points = (size_t)finest * finest * finest;
    multigrid_level levels[MAX_LEVELS];
    for (int n = finest, l = 0; n >= 3; n = n / 2 + 1, l++) {
        const size_t bytes = sizeof(double[n][n][n]);
        double *f = l == 0 ? new_doubles(points, 1, 2) : new_array(bytes);
        levels[l] = (multigrid_level){n, new_array(bytes), f, new_array(bytes)};
    }
    compare_doubles((bench_row){"multigrid", "OpenMP", weft_cycle, BOTH_BUILDS(openmp_cycle),
                                levels, .target = 0.95},
                    levels[0].u, points, 1e-13);
    free_arrays();
}

void BUILT(bench_ports)(void)
{
    bench_lbm();
    bench_lj();
    bench_multigrid();
}
