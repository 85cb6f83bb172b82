/* A sparse matrix times a vector: with the short, even rows of a Laplacian, and with long rows of
 * uneven length whose columns are scattered over a band. */
#include "cpu.h"
#include "sparse.weft.h"

enum { LONGEST_ROW = 48, BAND = 4096 };

typedef struct {
    int rows;
    int *starts, *columns;
    double *values, *x, *y;
} product;

static void weft_multiply(void *context, int repeats)
{
    const product *p = context;
    while (repeats--)
        WEFT_CHECK(sparse_multiply_launch(queue, weft_range1(0, p->rows), p->starts, p->columns,
                                          p->values, p->x, p->y));
}

BASELINE(openmp_multiply)(void *context, int repeats)
{
    const product p = *(product *)context;
    while (repeats--) {
#pragma omp parallel for schedule(static) firstprivate(p)
        for (int i = 0; i < p.rows; i++) {
            double sum = 0;
            for (int k = p.starts[i]; k < p.starts[i + 1]; k++)
                sum += p.values[k] * p.x[p.columns[k]];
            p.y[i] = sum;
        }
    }
}

/* Each of these writes a row's columns, and returns how many. */
typedef int row_pattern(int row, int rows, int *columns);

static int laplacian_row(int row, int rows, int *columns)
{
    const int offsets[] = {-128 * 128, -128, -1, 0, 1, 128, 128 * 128};
    int count = 0;
    for (int k = 0; k < 7; k++)
        if (row + offsets[k] >= 0 && row + offsets[k] < rows) columns[count++] = row + offsets[k];
    return count;
}

static int uneven_row(int row, int rows, int *columns)
{
    const int count = LONGEST_ROW / 4 + (int)(0.75 * LONGEST_ROW * bench_noise(row));
    for (int k = 0; k < count; k++) {
        const double place = (k + bench_noise((size_t)LONGEST_ROW * row + k)) / count;
        columns[k] = (row + (int)(BAND * place)) % rows;
    }
    return count;
}

static void bench_matrix(const char *name, int rows, row_pattern *pattern)
{
    if (!bench_wants(name)) return;
    product p = {.rows = rows, .starts = new_array((rows + 1) * sizeof(int))};
    for (int i = 0, unused[LONGEST_ROW]; i < rows; i++)
        p.starts[i + 1] = p.starts[i] + pattern(i, rows, unused);
    const size_t entries = p.starts[rows];
    p.columns = new_array(entries * sizeof(int));
    for (int i = 0; i < rows; i++) pattern(i, rows, p.columns + p.starts[i]);
    p.values = new_doubles(entries, -1, 1);
    p.x = new_doubles(rows, -1, 1);
    p.y = new_array(rows * sizeof(double));
    compare_doubles((bench_row){name, "OpenMP", weft_multiply, BOTH_BUILDS(openmp_multiply), &p,
                                0.95, .bytes = 12.0 * entries + 20.0 * rows},
                    p.y, rows, 1e-13);
    free_arrays();
}

void BUILT(bench_sparse)(void)
{
    bench_matrix("sparse_laplacian", bench_size(1 << 22, 1 << 15), laplacian_row);
    bench_matrix("sparse_uneven", bench_size(1 << 20, 1 << 13), uneven_row);
}
