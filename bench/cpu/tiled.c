/* The tiled transpose and matrix product, against the same tiles in OpenMP. The baselines assume
 * whole tiles, where Weft's kernels take any size. */
#include <string.h>

#include "cpu.h"
#include "matmul.weft.h"
#include "matmul/matmul.h"
#include "transpose.weft.h"
#include "transpose/transpose.h"

typedef struct {
    int n;
    float *a, *b, *c;
} matrices;

static void weft_transpose(void *context, int repeats)
{
    const matrices *m = context;
    const weft_range tiles = weft_range2(0, m->n / TRANSPOSE_TILE, 0, m->n / TRANSPOSE_TILE);
    while (repeats--) WEFT_CHECK(transpose_launch(queue, tiles, m->n, m->n, m->a, m->c));
}

static void transpose_tile(int64_t n, const float *restrict a, float *restrict t)
{
    enum { T = TRANSPOSE_TILE };
    float tile[T][T + 1];
    for (int y = 0; y < T; y++) {
#pragma omp simd
        for (int x = 0; x < T; x++) tile[y][x] = a[y * n + x];
    }
    for (int y = 0; y < T; y++) {
#pragma omp simd
        for (int x = 0; x < T; x++) t[y * n + x] = tile[x][y];
    }
}

BASELINE(openmp_transpose)(void *context, int repeats)
{
    const matrices m = *(matrices *)context;
    while (repeats--) {
#pragma omp parallel for collapse(2) schedule(static) firstprivate(m)
        for (int64_t row = 0; row < m.n; row += TRANSPOSE_TILE)
            for (int64_t column = 0; column < m.n; column += TRANSPOSE_TILE)
                transpose_tile(m.n, m.a + row * m.n + column, m.c + column * m.n + row);
    }
}

static void weft_matmul(void *context, int repeats)
{
    const matrices *m = context;
    const weft_range tiles = weft_range2(0, m->n / MATMUL_TILE, 0, m->n / MATMUL_TILE);
    while (repeats--) WEFT_CHECK(matmul_launch(queue, tiles, m->n, m->a, m->b, m->c));
}

/* The loop over k is unrolled, so that a row's sums stay in vector registers. */
static void multiply_tile(int64_t n, const float *restrict a, const float *restrict b,
                          float *restrict c)
{
    enum { T = MATMUL_TILE };
    _Alignas(64) float a_tile[T][T], b_tile[T][T], c_tile[T][T] = {0};
    for (int64_t start = 0; start < n; start += T) {
        for (int y = 0; y < T; y++) {
            memcpy(a_tile[y], a + y * n + start, sizeof a_tile[y]);
            memcpy(b_tile[y], b + (start + y) * n, sizeof b_tile[y]);
        }
        for (int y = 0; y < T; y++) {
#pragma omp simd
            for (int x = 0; x < T; x++) {
                float sum = c_tile[y][x];
#pragma GCC unroll 32
                for (int k = 0; k < T; k++) sum += a_tile[y][k] * b_tile[k][x];
                c_tile[y][x] = sum;
            }
        }
    }
    for (int y = 0; y < T; y++) memcpy(c + y * n, c_tile[y], sizeof c_tile[y]);
}

BASELINE(openmp_matmul)(void *context, int repeats)
{
    const matrices m = *(matrices *)context;
    while (repeats--) {
#pragma omp parallel for collapse(2) schedule(static) firstprivate(m)
        for (int64_t row = 0; row < m.n; row += MATMUL_TILE)
            for (int64_t column = 0; column < m.n; column += MATMUL_TILE)
                multiply_tile(m.n, m.a + row * m.n, m.b + column, m.c + row * m.n + column);
    }
}

void BUILT(bench_tiled)(void)
{
    if (bench_wants("transpose")) {
        const size_t n = bench_size(6400, 256);
        matrices m = {n, new_floats(n * n, 0, 1), NULL, new_array(sizeof(float[n][n]))};
        compare_floats((bench_row){"transpose", "OpenMP, tiled", weft_transpose,
                                   BOTH_BUILDS(openmp_transpose), &m, 0.95, .bytes = 8.0 * n * n},
                       m.c, n * n, 0);
        free_arrays();
    }
    if (bench_wants("matmul")) {
        const size_t n = bench_size(1024, 128);
        matrices m = {n, new_floats(n * n, 0, 1), new_floats(n * n, 0, 1),
                      new_array(sizeof(float[n][n]))};
        compare_floats((bench_row){"matmul", "OpenMP, tiled", weft_matmul,
                                   BOTH_BUILDS(openmp_matmul), &m, .target = 0.95},
                       m.c, n * n, 1e-5);
        free_arrays();
    }
}
