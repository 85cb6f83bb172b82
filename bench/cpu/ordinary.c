/* The kernels of kernels/ordinary.c, against plain OpenMP loops. */
#include <weft/kernel.h>

#undef WEFT_KERNEL
#define WEFT_KERNEL __attribute__((always_inline)) static inline
#include "../kernels/ordinary.c" /* NOLINT(bugprone-suspicious-include) */
#include "cpu.h"
#include "ordinary.weft.h"

typedef struct {
    int side;
    double *u, *v;
} cube;

static void weft_flat(void *context, int repeats)
{
    const cube *c = context;
    const int end = c->side - 1;
    while (repeats--)
        WEFT_CHECK(flat_stencil_launch(queue, weft_range3(1, end, 1, end, 1, end), c->side, c->side,
                                       c->u, c->v));
}

BASELINE(openmp_flat)(void *context, int repeats)
{
    const cube c = *(cube *)context;
    while (repeats--) {
#pragma omp parallel for schedule(static) firstprivate(c)
        for (int k = 1; k < c.side - 1; k++)
            for (int j = 1; j < c.side - 1; j++) {
                const int row = c.side * (j + c.side * k), plane = c.side * c.side;
                const double *u = c.u;
#pragma omp simd
                for (int at = row + 1; at < row + c.side - 1; at++)
                    c.v[at] = 0.4 * u[at] + 0.1 * (u[at - 1] + u[at + 1] + u[at - c.side] +
                                                   u[at + c.side] + u[at - plane] + u[at + plane]);
            }
    }
}

static void bench_flat(const char *name, int side)
{
    if (!bench_wants(name)) return;
    side = (int)bench_size(side, side / 8);
    const size_t points = (size_t)side * side * side;
    cube c = {side, new_doubles(points, 0, 1), new_array(points * sizeof(double))};
    compare_doubles((bench_row){name, "OpenMP", weft_flat, BOTH_BUILDS(openmp_flat), &c, 1,
                                .bytes = 16.0 * points},
                    c.v, points, 1e-15);
    free_arrays();
}

typedef struct {
    int points, count;
    site *sites;
    float *x, *energy;
} field;

static void weft_packed(void *context, int repeats)
{
    const field *f = context;
    while (repeats--)
        WEFT_CHECK(packed_field_launch(queue, weft_range1(0, f->points), f->count, f->sites, f->x,
                                       f->energy));
}

BASELINE(openmp_packed)(void *context, int repeats)
{
    const field f = *(field *)context;
    while (repeats--) {
#pragma omp parallel for simd schedule(static) firstprivate(f)
        for (weft_index i = 0; i < f.points; i++) packed_field(i, f.count, f.sites, f.x, f.energy);
    }
}

static void bench_packed(void)
{
    if (!bench_wants("packed")) return;
    const int points = (int)bench_size(1 << 16, 1 << 8), count = 1000;
    field f = {points, count, new_array(count * sizeof(site)), new_floats(points, 0, 9),
               new_array(points * sizeof(float))};
    for (int k = 0; k < count; k++)
        f.sites[k] = (site){(float)(9 * bench_noise(k)), 2, 1, 1 + k % 3};
    compare_floats(
        (bench_row){"packed", "same source", weft_packed, BOTH_BUILDS(openmp_packed), &f, 0.95},
        f.energy, points, 1e-5);
    free_arrays();
}

void BUILT(bench_ordinary)(void)
{
    bench_flat("flat_3d_66", 66);
    bench_flat("flat_3d_128", 128);
    bench_flat("flat_3d_258", 258);
    bench_flat("flat_3d_400", 400);
    bench_packed();
}
