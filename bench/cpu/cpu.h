/* What the CPU benchmark's rows share. Weft and the baseline work on the very same buffers, so
 * page size, alignment and first touch cannot favour either. That is sound here because the
 * `openmp` queue runs in the caller, on the host's own copy. */
#ifndef WEFT_BENCH_CPU_H
#define WEFT_BENCH_CPU_H

#include <weft/weft.h>

#include "bench.h"

/* Each file of rows is compiled twice, the second time with -ffast-math, and of that build only the
 * baselines run. BASELINE defines one, BUILT names this build's, and a row takes BOTH_BUILDS. */
#ifdef BENCH_FAST_MATH
#define BUILT(name) name##_fast_math
#else
#define BUILT(name) name
#endif
#define BASELINE(name)                 \
    bench_work name, name##_fast_math; \
    void BUILT(name)
#define BOTH_BUILDS(name) .fast_math = name##_fast_math, .baseline = name

extern weft_queue *queue;

/* Each gives a buffer that the threads have touched in equal shares, to last until free_arrays. */
void *new_array(size_t bytes);
double *new_doubles(size_t count, double lo, double hi);
float *new_floats(size_t count, double lo, double hi);
void free_arrays(void);

/* If the row is wanted: times it, and checks that all sides write the same result. */
void compare_doubles(bench_row row, double *result, size_t count, double tolerance);
void compare_floats(bench_row row, float *result, size_t count, double tolerance);

void bench_stream(void);
void bench_stencils(void);
void bench_sparse(void);
void bench_same_source(void);
void bench_maths(void);
void bench_ordinary(void);
void bench_tiled(void);
void bench_scan(void);
void bench_sort(void);
void bench_ports(void);

#endif
