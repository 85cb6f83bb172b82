/* The stream kernels, alone and as a graph; reductions; and the cost of a launch. */
#include <math.h>
#include <omp.h>

#include "cpu.h"
#include "stream.weft.h"

/* With this scalar, copy, mul, add and triad in turn leave `a` as it was. */
static const double scalar = M_SQRT2 - 1;

typedef struct {
    int64_t n;
    double *a, *b, *c;
    double result[2];
    weft_graph *graph;
} stream;

static void weft_stream_copy(void *context, int repeats)
{
    const stream *s = context;
    while (repeats--) WEFT_CHECK(stream_copy_launch(queue, weft_range1(0, s->n), s->a, s->c));
}

BASELINE(openmp_copy)(void *context, int repeats)
{
    const stream s = *(stream *)context;
    while (repeats--) {
#pragma omp parallel for simd schedule(static) firstprivate(s)
        for (int64_t i = 0; i < s.n; i++) s.c[i] = s.a[i];
    }
}

static void weft_mul(void *context, int repeats)
{
    const stream *s = context;
    while (repeats--)
        WEFT_CHECK(stream_mul_launch(queue, weft_range1(0, s->n), scalar, s->c, s->b));
}

BASELINE(openmp_mul)(void *context, int repeats)
{
    const stream s = *(stream *)context;
    while (repeats--) {
#pragma omp parallel for simd schedule(static) firstprivate(s)
        for (int64_t i = 0; i < s.n; i++) s.b[i] = scalar * s.c[i];
    }
}

static void weft_add(void *context, int repeats)
{
    const stream *s = context;
    while (repeats--) WEFT_CHECK(stream_add_launch(queue, weft_range1(0, s->n), s->a, s->b, s->c));
}

BASELINE(openmp_add)(void *context, int repeats)
{
    const stream s = *(stream *)context;
    while (repeats--) {
#pragma omp parallel for simd schedule(static) firstprivate(s)
        for (int64_t i = 0; i < s.n; i++) s.c[i] = s.a[i] + s.b[i];
    }
}

static void weft_triad(void *context, int repeats)
{
    const stream *s = context;
    while (repeats--)
        WEFT_CHECK(stream_triad_launch(queue, weft_range1(0, s->n), scalar, s->b, s->c, s->a));
}

BASELINE(openmp_triad)(void *context, int repeats)
{
    const stream s = *(stream *)context;
    while (repeats--) {
#pragma omp parallel for simd schedule(static) firstprivate(s)
        for (int64_t i = 0; i < s.n; i++) s.a[i] = s.b[i] + scalar * s.c[i];
    }
}

static void weft_four(void *context, int repeats)
{
    stream *s = context;
    if (!s->graph) {
        WEFT_CHECK(weft_graph_begin(queue));
        weft_stream_copy(s, 1);
        weft_mul(s, 1);
        weft_add(s, 1);
        weft_triad(s, 1);
        WEFT_CHECK(weft_graph_end(queue, &s->graph));
    }
    while (repeats--) WEFT_CHECK(weft_graph_launch(queue, s->graph));
}

BASELINE(openmp_four)(void *context, int repeats)
{
    while (repeats--) {
        BUILT(openmp_copy)(context, 1);
        BUILT(openmp_mul)(context, 1);
        BUILT(openmp_add)(context, 1);
        BUILT(openmp_triad)(context, 1);
    }
}

static void weft_dot(void *context, int repeats)
{
    stream *s = context;
    while (repeats--)
        WEFT_CHECK(stream_dot_launch(queue, weft_range1(0, s->n), s->a, s->b, s->result));
}

BASELINE(openmp_dot)(void *context, int repeats)
{
    stream *s = context;
    const double *a = s->a, *b = s->b;
    while (repeats--) {
        double sum = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : sum)
        for (int64_t i = 0; i < s->n; i++) sum += a[i] * b[i];
        s->result[0] = sum;
    }
}

static void weft_min_loc(void *context, int repeats)
{
    stream *s = context;
    weft_loc least = {0};
    while (repeats--) WEFT_CHECK(stream_min_loc_launch(queue, weft_range1(0, s->n), s->a, &least));
    s->result[0] = least.value;
    s->result[1] = least.index;
}

#pragma omp declare reduction(least                                                      \
:weft_loc : omp_out = omp_in.value < omp_out.value || (omp_in.value == omp_out.value &&  \
                                                           omp_in.index < omp_out.index) \
                                      ? omp_in                                           \
                                      : omp_out) initializer(omp_priv = omp_orig)

/* A loop that tracks the index does not vectorise. So this finds each block's minimum, and
 * searches only the few blocks that improve on the best so far. */
BASELINE(openmp_min_loc)(void *context, int repeats)
{
    enum { BLOCK = 2048 };
    stream *s = context;
    while (repeats--) {
        weft_loc best = {INFINITY, -1};
#pragma omp parallel for schedule(static) reduction(least : best)
        for (int64_t start = 0; start < s->n; start += BLOCK) {
            const double *block = s->a + start;
            double value = INFINITY;
#pragma omp simd reduction(min : value)
            for (int i = 0; i < BLOCK; i++) value = block[i] < value ? block[i] : value;
            if (value >= best.value) continue;
            best = (weft_loc){value, start};
            while (s->a[best.index] != value) best.index++;
        }
        s->result[0] = best.value;
        s->result[1] = best.index;
    }
}

static void weft_empty(void *context, int repeats)
{
    (void)context;
    const weft_range range = weft_range1(0, omp_get_max_threads());
    while (repeats--) WEFT_CHECK(stream_empty_launch(queue, range));
}

static void openmp_empty(void *context, int repeats)
{
    (void)context;
    while (repeats--) {
#pragma omp parallel
        __asm__ volatile("");
    }
}

static void bench_arrays(void)
{
    const char *const names[] = {"copy", "mul", "add", "triad", "stream_graph", "dot", "min_loc"};
    bool is_wanted = false;
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) is_wanted |= bench_wants(names[k]);
    if (!is_wanted) return;

    const int64_t n = bench_size(1 << 25, 1 << 16);
    stream s = {
        .n = n, .a = new_doubles(n, 1, 2), .b = new_doubles(n, 1, 2), .c = new_doubles(n, 1, 2)};
    compare_doubles((bench_row){"copy", "OpenMP", weft_stream_copy, BOTH_BUILDS(openmp_copy), &s,
                                0.95, .bytes = 16.0 * n},
                    s.c, n, 0);
    compare_doubles((bench_row){"mul", "OpenMP", weft_mul, BOTH_BUILDS(openmp_mul), &s, 0.95,
                                .bytes = 16.0 * n},
                    s.b, n, 0);
    compare_doubles((bench_row){"add", "OpenMP", weft_add, BOTH_BUILDS(openmp_add), &s, 0.95,
                                .bytes = 24.0 * n},
                    s.c, n, 0);
    compare_doubles((bench_row){"triad", "OpenMP", weft_triad, BOTH_BUILDS(openmp_triad), &s, 1.2,
                                .bytes = 24.0 * n},
                    s.a, n, 1e-15);
    compare_doubles((bench_row){"stream_graph", "four loops", weft_four, BOTH_BUILDS(openmp_four),
                                &s, 1.5, .bytes = 32.0 * n},
                    s.c, n, 1e-14);
    compare_doubles((bench_row){"dot", "OpenMP", weft_dot, BOTH_BUILDS(openmp_dot), &s, 0.95,
                                .bytes = 16.0 * n},
                    s.result, 1, 1e-11);
    compare_doubles((bench_row){"min_loc", "OpenMP", weft_min_loc, BOTH_BUILDS(openmp_min_loc), &s,
                                0.95, .bytes = 8.0 * n},
                    s.result, 2, 0);
    weft_graph_release(s.graph);
    free_arrays();
}

void BUILT(bench_stream)(void)
{
    bench_arrays();
    if (bench_wants("empty_launch"))
        bench_time(&(bench_row){"empty_launch", "empty region", weft_empty, openmp_empty,
                                .extra_seconds = 0.3e-6});
}
