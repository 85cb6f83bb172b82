/* The exclusive scan, against the usual two passes in OpenMP. */
#include <omp.h>

#include <weft/algorithms.h>

#include "cpu.h"

typedef struct {
    int64_t n;
    double *in, *out;
} scan;

static void weft_exclusive(void *context, int repeats)
{
    const scan *s = context;
    while (repeats--) WEFT_CHECK(weft_scan_exclusive(queue, s->in, s->out, s->n));
}

/* Each thread sums its share, and then scans it from the sum of the shares before. */
BASELINE(openmp_exclusive)(void *context, int repeats)
{
    const scan s = *(scan *)context;
    double shares[omp_get_max_threads()];
    while (repeats--) {
#pragma omp parallel firstprivate(s)
        {
            const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
            const int64_t lo = s.n * thread / threads, hi = s.n * (thread + 1) / threads;
            double share = 0, sum = 0;
#pragma omp simd reduction(+ : share)
            for (int64_t i = lo; i < hi; i++) share += s.in[i];
            shares[thread] = share;
#pragma omp barrier
            for (int t = 0; t < thread; t++) sum += shares[t];
            for (int64_t i = lo; i < hi; i++) {
                s.out[i] = sum;
                sum += s.in[i];
            }
        }
    }
}

void BUILT(bench_scan)(void)
{
    if (!bench_wants("scan")) return;
    const int64_t n = bench_size(1 << 25, 1 << 16);
    scan s = {n, new_doubles(n, 0, 1), new_array(n * sizeof(double))};
    compare_doubles((bench_row){"scan", "OpenMP", weft_exclusive, BOTH_BUILDS(openmp_exclusive), &s,
                                0.95, .bytes = 16.0 * n},
                    s.out, n, 1e-11);
    free_arrays();
}
