/* Kernels with branches and calls, against their very source inlined into an OpenMP loop. */
#include <weft/kernel.h>

#undef WEFT_KERNEL
#define WEFT_KERNEL __attribute__((always_inline)) static inline
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "black_scholes.c"
#include "flux.c"
#include "timestep/timestep.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include "black_scholes.weft.h"
#include "cpu.h"
#include "flux.weft.h"
#include "timestep.weft.h"

typedef struct {
    int n;
    void *velocity, *q, *flux;
} faces;

static void weft_flux(void *context, int repeats)
{
    const faces *f = context;
    while (repeats--)
        WEFT_CHECK(upwind_flux_launch(queue, weft_range2(2, f->n - 1, 0, f->n), f->n, f->n, 0.4,
                                      f->velocity, f->q, f->flux));
}

BASELINE(openmp_flux)(void *context, int repeats)
{
    const faces f = *(faces *)context;
    while (repeats--) {
#pragma omp parallel for schedule(static) firstprivate(f)
        for (weft_index j = 0; j < f.n; j++) {
#pragma omp simd
            for (weft_index i = 2; i < f.n - 1; i++)
                upwind_flux(i, j, f.n, f.n, 0.4, f.velocity, f.q, f.flux);
        }
    }
}

/* Waves with a little noise: branches go mostly as their neighbours do, as in a real flow. */
static double *new_field(int nx, int ny, double mean, double amplitude, double phase)
{
    double *field = new_doubles((size_t)nx * ny, -0.01 * amplitude, 0.01 * amplitude);
#pragma omp parallel for schedule(static)
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            field[(size_t)j * nx + i] += mean + amplitude * sin(0.05 * i + phase * (0.02 * j + 1));
    return field;
}

static void bench_flux(void)
{
    if (!bench_wants("flux")) return;
    const int n = bench_size(3840, 200);
    faces f = {n, new_field(n, n, 0, 1, 1), new_field(n, n, 2, 1, -2),
               new_array(sizeof(double[n][n]))};
    compare_doubles((bench_row){"flux", "same source", weft_flux, BOTH_BUILDS(openmp_flux), &f,
                                0.95, .bytes = 24.0 * n * n},
                    f.flux, (size_t)n * n, 1e-14);
    free_arrays();
}

typedef struct {
    mesh m;
    void *density, *energy, *u, *v, *pressure, *viscosity;
    double result[2];
} flow;

static void weft_timestep(void *context, int repeats)
{
    flow *f = context;
    const weft_range cells = weft_range2(0, f->m.nx, 0, f->m.ny);
    weft_loc least = {0};
    while (repeats--) {
        WEFT_CHECK(ideal_gas_launch(queue, cells, f->m, f->density, f->energy, f->pressure));
        WEFT_CHECK(artificial_viscosity_launch(queue, cells, f->m, f->density, f->pressure, f->u,
                                               f->v, f->viscosity));
        WEFT_CHECK(least_limit_launch(queue, cells, f->m, f->density, f->pressure, f->viscosity,
                                      f->u, f->v, &least));
    }
    f->result[0] = least.value;
    f->result[1] = least.index;
}

#pragma omp declare reduction(least:weft_loc : weft_loc_min(&omp_out, omp_in.value, omp_in.index)) \
    initializer(omp_priv = omp_orig)

static weft_loc openmp_least_limit(flow f)
{
    weft_loc least = {INFINITY, -1};
#pragma omp parallel firstprivate(f)
    {
#pragma omp for schedule(static)
        for (weft_index j = 0; j < f.m.ny; j++) {
#pragma omp simd
            for (weft_index i = 0; i < f.m.nx; i++)
                ideal_gas(i, j, f.m, f.density, f.energy, f.pressure);
        }
        /* The next loop has the same schedule, and reads only a cell's own viscosity. */
#pragma omp for schedule(static) nowait
        for (weft_index j = 0; j < f.m.ny; j++) {
#pragma omp simd
            for (weft_index i = 0; i < f.m.nx; i++)
                artificial_viscosity(i, j, f.m, f.density, f.pressure, f.u, f.v, f.viscosity);
        }
#pragma omp for schedule(static) reduction(least : least)
        for (weft_index j = 0; j < f.m.ny; j++)
            for (weft_index i = 0; i < f.m.nx; i++)
                least_limit(i, j, f.m, f.density, f.pressure, f.viscosity, f.u, f.v, &least);
    }
    return least;
}

BASELINE(openmp_timestep)(void *context, int repeats)
{
    flow *f = context;
    while (repeats--) {
        const weft_loc least = openmp_least_limit(*f);
        f->result[0] = least.value;
        f->result[1] = least.index;
    }
}

static void bench_timestep(void)
{
    if (!bench_wants("timestep")) return;
    const int n = bench_size(3840, 200);
    flow f = {.m = {n, n, 10.0 / n, 10.0 / n},
              .density = new_field(n, n, 1, 0.5, 1),
              .energy = new_field(n, n, 2, 0.5, -1),
              .u = new_field(n + 1, n + 1, 0, 0.5, 2),
              .v = new_field(n + 1, n + 1, 0, 0.5, -3),
              .pressure = new_array(sizeof(double[n][n])),
              .viscosity = new_array(sizeof(double[n][n]))};
    compare_doubles((bench_row){"timestep", "same source", weft_timestep,
                                BOTH_BUILDS(openmp_timestep), &f, 0.95, .bytes = 104.0 * n * n},
                    f.result, 2, 1e-14);
    free_arrays();
}

typedef struct {
    int64_t n;
    double *spot, *strike, *years, *call, *put;
} options;

static void weft_black_scholes(void *context, int repeats)
{
    const options *o = context;
    while (repeats--)
        WEFT_CHECK(black_scholes_launch(queue, weft_range1(0, o->n), 0.02, 0.3, o->spot, o->strike,
                                        o->years, o->call, o->put));
}

BASELINE(openmp_black_scholes)(void *context, int repeats)
{
    const options o = *(options *)context;
    while (repeats--) {
#pragma omp parallel for simd schedule(static) firstprivate(o)
        for (weft_index i = 0; i < o.n; i++)
            black_scholes(i, 0.02, 0.3, o.spot, o.strike, o.years, o.call, o.put);
    }
}

static void bench_black_scholes(void)
{
    if (!bench_wants("black_scholes")) return;
    const int64_t n = bench_size(1 << 22, 1 << 14);
    options o = {n,
                 new_doubles(n, 5, 30),
                 new_doubles(n, 1, 100),
                 new_doubles(n, 0.25, 10),
                 new_array(n * sizeof(double)),
                 new_array(n * sizeof(double))};
    compare_doubles((bench_row){"black_scholes", "same source", weft_black_scholes,
                                BOTH_BUILDS(openmp_black_scholes), &o, 0.95, .bytes = 40.0 * n},
                    o.put, n, 1e-12);
    free_arrays();
}

void BUILT(bench_same_source)(void)
{
    bench_flux();
    bench_timestep();
    bench_black_scholes();
}
