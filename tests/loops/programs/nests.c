/* Inner loops become indices or item loops where that keeps the answer, and only there. */
#include <stdio.h>
#include <stdlib.h>

enum { NK = 11, NJ = 13, NI = 21 };

static int sizes[3] = {NI, NJ, NK};
static double u[NK][NJ][NI][5], rhs[NK][NJ][NI][5], grid[NK][NJ][NI], out[NK][NJ][NI];

static void show(const char *name, const double *x, size_t count)
{
    double sum = 0;
    for (size_t k = 0; k < count; k++) sum += x[k] * (double)(k % 17 + 1);
    printf("%s %a\n", name, sum);
}

#define SHOW(array) show(#array, (const double *)(array), sizeof(array) / sizeof(double))

static void perfect(void)
{
    int i, j, m;
    double scale;
#pragma omp parallel for private(i, j, m, scale)
    for (int k = 0; k < sizes[2]; k++) { /* kernel: indices i, j, k */
        scale = 1.0 / (k + 1);
        for (j = sizes[1] - 1; j >= 0; j--)
            for (i = 0; i <= sizes[0] - 1; i++) {
                if (i == j) continue;
                grid[k][j][i] = scale * (i - 2 * j);
                for (m = 0; m < 5; m++) u[k][j][i][m] = grid[k][j][i] + m;
            }
    }
    SHOW(u);
}

static void halo(double *a, int nx, int ny, int depth)
{
#pragma omp parallel for
    for (int i = 0; i < nx; i++) /* kernel: indices i, d */
        for (int d = 1; d <= depth; d++) a[(depth - d) * nx + i] = a[(depth - 1 + d) * nx + i];
#pragma omp parallel for
    for (size_t j = 0; j < (size_t)ny; j++) /* kernel: indices i, j */
        for (size_t i = 1; i < (size_t)nx - 1; i += 2)
            a[j * nx + i] = a[j * nx + i - 1] - a[j * nx + i + 1];
}

static void through_private_rows(int n1, int n2, int n3, double r[n3][n2][n1], double v[n3][n2][n1],
                                 double s[n3][n2][n1])
{
    double row[64];
#pragma omp parallel for private(row)
    for (int k = 1; k < n3 - 1; k++) /* kernel: indices j, k; parallel inner loops */
        for (int j = 1; j < n2 - 1; j++) {
            for (int i = 0; i < n1; i++) row[i] = r[k][j - 1][i] + r[k + 1][j][i];
            for (int i = 1; i < n1 - 1; i++) s[k][j][i] = v[k][j][i] - row[i - 1] + 2 * row[i + 1];
        }
}

static void line_solver(void)
{
    int i, j, m;
    double factor;
#pragma omp parallel for private(i, j, m, factor)
    for (int k = 0; k < sizes[2]; k++) { /* kernel: index k; parallel inner loops */
        for (j = 0; j < sizes[1]; j++)
            for (i = 0; i < sizes[0]; i++)
                for (m = 0; m < 5; m++) rhs[k][j][i][m] = u[k][j][i][m] + 1;
        for (j = 1; j < sizes[1]; j++)
            for (i = 0; i < sizes[0]; i++) {
                factor = 0.25 * out[k][j - 1][i];
                out[k][j][i] = factor - rhs[k][j][i][2];
            }
    }
    SHOW(out);
}

static void carried(void)
{
#pragma omp parallel for
    for (int k = 0; k < sizes[2]; k++) /* kernel: indices j, k */
        for (int j = 0; j < sizes[1]; j++)
            for (int i = 1; i < sizes[0]; i++) out[k][j][i] += 0.5 * out[k][j][i - 1];
#pragma omp parallel for
    for (int k = 0; k < sizes[2]; k++) { /* kernel: index k */
        double last = 0;
        for (int i = 0; i < sizes[0]; i++) {
            if (grid[k][3][i] > 0) last = grid[k][3][i];
            out[k][0][i] += last;
        }
    }
#pragma omp parallel for
    for (int k = 0; k < sizes[2]; k++) { /* kernel: index k; a parallel inner loop */
        const double pivot = out[k][5][0] + 100;
        for (int i = 0; i < sizes[0]; i++) out[k][5][i] /= pivot;
    }
    SHOW(out);
}

static void shifted(double *to, const double *from, int nx, int ny)
{
#pragma omp parallel for
    for (int j = 0; j < ny; j++) /* kernel: indices i, j; proven at launch */
        for (int i = 0; i < nx - 1; i++) to[j * nx + i] = from[j * nx + i] + 1;
}

static void sparse_rows(const int *start, double *values, const double *scale, int rows)
{
#pragma omp parallel for
    for (int j = 0; j < rows; j++) /* kernel: index j; a parallel inner loop */
        for (long p = start[j]; p < start[j + 1]; p++) values[p] *= scale[j];
}

static void eliminate(double **a, int n, int pivot)
{
#pragma omp parallel for
    for (int j = pivot + 1; j < n; j++) /* kernel: indices i, j */
        for (int i = pivot + 1; i < n; i++) a[j][i] -= 0.125 * a[j][pivot] * a[pivot][i];
}

/* No launch could prove these inner loops independent. */
static void unprovable(double *a, int n, int lag, int colour)
{
#pragma omp parallel for
    for (int j = 0; j < n; j++) /* kernel: index j */
        for (int i = lag; i < n; i++) a[j * n + i] += 0.25 * a[j * n + i - lag];
#pragma omp parallel for
    for (int j = 1; j < n; j++) /* kernel: index j */
        for (int i = 1 + (j + colour) % 2; i < n; i += 2) a[j * n + i] -= 0.5 * a[(j - 1) * n + i];
}

#define MIN(a, b) ((a) < (b) ? (a) : (b))

static void transpose(double *to, double *from, int n, int tile)
{
#pragma omp parallel for
    for (int jt = 0; jt < n; jt += tile) /* kernel: index jt */
        for (int it = 0; it < n; it += tile)
            for (int j = jt; j < MIN(n, jt + tile); j++)
                for (int i = it; i < MIN(n, it + tile); i++) to[j * n + i] += from[i * n + j]++;
}

int main(void)
{
    perfect();
    halo(&grid[0][0][0], NI, NJ * NK, 2);
    SHOW(grid);
    through_private_rows(NI, NJ, NK, grid, out, out);
    SHOW(out);
    line_solver();
    carried();

    double *flat = &out[0][0][0];
    shifted(flat, &grid[0][0][0], NI, NJ);
    shifted(flat, flat, NI, NJ);
    shifted(flat + 1, flat, NI, NJ);
    transpose(flat, &grid[0][0][0], 45, 16);
    unprovable(flat, 40, 3, 1);
    int start[NK + 1] = {0};
    for (int j = 0; j < NK; j++) start[j + 1] = start[j] + j * 7 % 40;
    sparse_rows(start, flat, &grid[2][2][0], NK);
    SHOW(out);

    double *rows[NJ];
    for (int j = 0; j < NJ; j++) {
        rows[j] = malloc((NJ + 1) * sizeof **rows);
        for (int i = 0; i <= NJ; i++) rows[j][i] = grid[1][j][i];
    }
    for (int pivot = 0; pivot < 3; pivot++) eliminate(rows, NJ, pivot);
    double *const own = rows[NJ - 2];
    rows[NJ - 2] = rows[NJ - 1] + 1; /* the last iteration's two rows now overlap */
    eliminate(rows, NJ, NJ - 2);
    rows[NJ - 2] = own;
    for (int j = 0; j < NJ; j++) show("row", rows[j], NJ), free(rows[j]);
    return 0;
}
