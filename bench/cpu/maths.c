/* Correctly rounded functions against glibc's. The strict build calls its scalar functions, and the
 * one with -ffast-math calls libmvec. The targets are for the geometric mean of the five rows: 0.4
 * of libmvec's speed, and twice the strict build's. */
#include <math.h>

#include "cpu.h"
#include "maths.weft.h"
#include "maths_rows.h"

typedef struct {
    int64_t n;
    double *xs, y, *results;
} calls;

#define DEFINE(name, call)                                                                         \
    static void weft_##name(void *context, int repeats)                                            \
    {                                                                                              \
        const calls *c = context;                                                                  \
        while (repeats--)                                                                          \
            WEFT_CHECK(one_##name##_launch(queue, weft_range1(0, c->n), c->xs, c->y, c->results)); \
    }                                                                                              \
    BASELINE(openmp_##name)(void *context, int repeats)                                            \
    {                                                                                              \
        const calls c = *(calls *)context;                                                         \
        while (repeats--) {                                                                        \
            _Pragma("omp parallel for simd schedule(static) firstprivate(c)") for (int64_t i = 0;  \
                                                                                   i < c.n; i++)   \
            {                                                                                      \
                const double x = c.xs[i], y __attribute__((unused)) = c.y;                         \
                c.results[i] = (call);                                                             \
            }                                                                                      \
        }                                                                                          \
    }
MATHS_ROWS(DEFINE)

void BUILT(bench_maths)(void)
{
    const int64_t n = bench_size(1 << 19, 1 << 12);
    calls c = {n, new_doubles(n, 1, 2), 1.7, new_array(n * sizeof(double))};
#define COMPARE(name, call)                                                                       \
    compare_doubles((bench_row){"maths_" #name, "glibc", weft_##name, BOTH_BUILDS(openmp_##name), \
                                &c, .target = 0.4},                                               \
                    c.results, n, 1e-11);
    MATHS_ROWS(COMPARE)
    free_arrays();
}
