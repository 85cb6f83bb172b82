/* Solves Poisson's equation on a square by conjugate gradients. Iterations are recorded once and
 * replayed, and the host looks at the residual only between replays.
 *
 *     weftcc -O2 main.c cg.c -o cg
 */
#include <math.h>

#include <weft/weft.h>

#include "cg.h"
#include "cg.weft.h"

/* The iterations of a replay are even in number, since two residuals swap places in each. */
enum { SIDE = 316, N = SIDE * SIDE, REPLAY_ITERATIONS = 20, MAX_ITERATIONS = 2000 };

static void *new_array(size_t bytes)
{
    void *array = weft_buffer_alloc(bytes);
    WEFT_CHECK(array ? WEFT_OK : WEFT_ERROR_MEMORY);
    return array;
}

static double solution(int row)
{
    return sin(0.001 * row);
}

/* Makes the five-point Laplacian, and sets b to its product with the known solution. */
static sparse_matrix make_problem(double *b)
{
    int *starts = new_array(sizeof(int[N + 1])), *columns = new_array(sizeof(int[5 * N]));
    double *values = new_array(sizeof(double[5 * N]));
    for (int row = 0, k = 0; row < N; starts[++row] = k) {
        const int west = row % SIDE ? row - 1 : -1, east = (row + 1) % SIDE ? row + 1 : -1;
        const int neighbours[] = {row - SIDE, west, row, east, row + SIDE};
        for (int n = 0; n < 5; n++) {
            if (neighbours[n] < 0 || neighbours[n] >= N) continue;
            columns[k] = neighbours[n];
            values[k] = neighbours[n] == row ? 4 : -1;
            b[row] += values[k++] * solution(neighbours[n]);
        }
    }
    return (sparse_matrix){starts, columns, values};
}

/* Starts from x = 0, with b in r, where it leaves the residual. Returns the iterations taken. */
static int solve(weft_queue *queue, sparse_matrix a, double *r, double *x)
{
    double *p = new_array(sizeof(double[N])), *q = new_array(sizeof(double[N]));
    double *rr = new_array(sizeof(double)), *rr_next = new_array(sizeof(double));
    double *pq = new_array(sizeof(double));
    for (int i = 0; i < N; i++) *rr += r[i] * (p[i] = r[i]);
    const double enough = 1e-24 * *rr;

    const weft_range rows = weft_range1(0, N);
    weft_graph *graph;
    WEFT_CHECK(weft_graph_begin(queue));
    for (int k = 0; k < REPLAY_ITERATIONS; k++) {
        double *before = k % 2 ? rr_next : rr, *after = k % 2 ? rr : rr_next;
        WEFT_CHECK(cg_multiply_launch(queue, rows, a, p, q, pq));
        WEFT_CHECK(cg_step_launch(queue, rows, before, pq, p, q, x, r, after));
        WEFT_CHECK(cg_turn_launch(queue, rows, before, after, r, p));
    }
    WEFT_CHECK(weft_graph_end(queue, &graph));

    int iterations = 0;
    for (; *rr > enough && iterations < MAX_ITERATIONS; iterations += REPLAY_ITERATIONS)
        WEFT_CHECK(weft_graph_launch(queue, graph));
    weft_graph_release(graph);
    void *const work[] = {p, q, rr, rr_next, pq};
    for (size_t k = 0; k < sizeof work / sizeof *work; k++) weft_buffer_free(work[k]);
    return iterations;
}

int main(void)
{
    weft_queue *queue;
    WEFT_CHECK(weft_queue_create(NULL, 0, &queue));
    double *b = new_array(sizeof(double[N])), *x = new_array(sizeof(double[N]));
    const sparse_matrix a = make_problem(b);
    const int iterations = solve(queue, a, b, x);

    double squares = 0;
    for (int i = 0; i < N; i++) squares += pow(x[i] - solution(i), 2);
    const double error = sqrt(squares / N);
    printf("%d unknowns, %d iterations, root mean square error %.1e\n", N, iterations, error);

    const void *const all[] = {b, x, a.starts, a.columns, a.values};
    for (size_t k = 0; k < sizeof all / sizeof *all; k++) weft_buffer_free((void *)all[k]);
    weft_queue_release(queue);
    return error < 1e-8 ? 0 : 1;
}
