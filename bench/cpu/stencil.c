/* Stencils on grids far larger than the cache. */
#include "stencil.h"

#include "cpu.h"
#include "stencil.weft.h"

typedef struct {
    int nx, ny, nz;
    double *u, *v;
} grid;

static void weft_2d(void *context, int repeats)
{
    const grid *g = context;
    const weft_range interior = weft_range2(1, g->nx - 1, 1, g->ny - 1);
    while (repeats--) WEFT_CHECK(stencil_2d_launch(queue, interior, g->nx, g->ny, g->u, g->v));
}

static inline void five_point_row(int count, int64_t stride, const double *restrict u,
                                  double *restrict v)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        v[i] = 0.5 * u[i] + 0.125 * (u[i - 1] + u[i + 1] + u[i - stride] + u[i + stride]);
}

BASELINE(openmp_2d)(void *context, int repeats)
{
    const grid g = *(grid *)context;
    while (repeats--) {
#pragma omp parallel for schedule(static) firstprivate(g)
        for (int64_t j = 1; j < g.ny - 1; j++)
            five_point_row(g.nx - 2, g.nx, g.u + j * g.nx + 1, g.v + j * g.nx + 1);
    }
}

static void weft_3d(void *context, int repeats)
{
    const grid *g = context;
    const weft_range interior = weft_range3(1, g->nx - 1, 1, g->ny - 1, 1, g->nz - 1);
    while (repeats--)
        WEFT_CHECK(stencil_3d_launch(queue, interior, g->nx, g->ny, g->nz, g->u, g->v));
}

/* Bands of rows go through all of a thread's planes in turn, so that three planes of a band stay
 * in the L2 cache. */
BASELINE(openmp_3d)(void *context, int repeats)
{
    enum { BAND = 64 };
    const int nx = ((grid *)context)->nx, ny = ((grid *)context)->ny, nz = ((grid *)context)->nz;
    const double(*u)[ny][nx] = (void *)((grid *)context)->u;
    double(*v)[ny][nx] = (void *)((grid *)context)->v;
    while (repeats--) {
#pragma omp parallel
        for (int band = 1; band < ny - 1; band += BAND) {
#pragma omp for schedule(static) nowait
            for (int k = 1; k < nz - 1; k++)
                for (int j = band; j < band + BAND && j < ny - 1; j++) {
#pragma omp simd
                    for (int i = 1; i < nx - 1; i++)
                        v[k][j][i] = 0.25 * u[k][j][i] +
                                     0.125 * (u[k][j][i - 1] + u[k][j][i + 1] + u[k][j - 1][i] +
                                              u[k][j + 1][i] + u[k - 1][j][i] + u[k + 1][j][i]);
                }
        }
    }
}

static void weft_two_pass(void *context, int repeats)
{
    const grid *g = context;
    const weft_range tiles = weft_range2(0, g->nx / STENCIL_TILE_X, 0, g->ny / STENCIL_TILE_Y);
    while (repeats--) WEFT_CHECK(stencil_two_pass_launch(queue, tiles, g->nx, g->ny, g->u, g->v));
}

BASELINE(openmp_two_pass)(void *context, int repeats)
{
    enum { X = STENCIL_TILE_X, Y = STENCIL_TILE_Y };
    const grid g = *(grid *)context;
    while (repeats--) {
#pragma omp parallel for collapse(2) schedule(static) firstprivate(g)
        for (int64_t gy = 0; gy < g.ny / Y; gy++)
            for (int64_t gx = 0; gx < g.nx / X; gx++) {
                double t[(Y + 2) * (X + 2)];
                const int64_t corner = (Y * gy + 1) * g.nx + X * gx + 1;
                for (int64_t y = 0; y < Y + 2; y++)
                    five_point_row(X + 2, g.nx, g.u + corner + y * g.nx, t + y * (X + 2));
                for (int64_t y = 1; y <= Y; y++)
                    five_point_row(X, X + 2, t + y * (X + 2) + 1, g.v + corner + y * g.nx + 1);
            }
    }
}

static void bench_grid(bench_row row, int nx, int ny, int nz)
{
    if (!bench_wants(row.name)) return;
    const size_t points = (size_t)nx * ny * nz;
    grid g = {nx, ny, nz, new_doubles(points, 0, 1), new_array(points * sizeof(double))};
    row.context = &g;
    row.target = 0.95;
    row.bytes = 16.0 * points;
    compare_doubles(row, g.v, points, 1e-15);
    free_arrays();
}

void BUILT(bench_stencils)(void)
{
    const int side = bench_size(5120, 256), edge = bench_size(320, 40);
    bench_grid((bench_row){"stencil_2d", "OpenMP", weft_2d, BOTH_BUILDS(openmp_2d)}, side, side, 1);
    bench_grid((bench_row){"stencil_3d", "OpenMP, blocked", weft_3d, BOTH_BUILDS(openmp_3d)}, edge,
               edge, edge);
    bench_grid(
        (bench_row){"two_pass", "OpenMP, tiled", weft_two_pass, BOTH_BUILDS(openmp_two_pass)},
        side + 4, side + 4, 1);
}
