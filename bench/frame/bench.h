/* The frame that every benchmark shares. It times Weft and a baseline in turn in one run, so that
 * both meet the same machine, and prints the ratio of their medians beside the target. A missed
 * target is reported; only a wrong result fails the program. */
#ifndef WEFT_BENCH_H
#define WEFT_BENCH_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Does the work so many times, and returns when it is complete. */
typedef void bench_work(void *context, int repeats);

typedef struct {
    const char *name;
    const char *against; /* what the baseline is, in a word or two */
    bench_work *weft, *baseline;
    void *context;
    double target;        /* the least ratio of the baseline's time to Weft's; or 0, and */
    double extra_seconds; /* how much longer than the baseline Weft may take */
    double bytes;         /* that the work must move once, for GB/s; or 0 */
    /* The baseline built with -ffast-math, or NULL. The faster build is then the row's baseline,
     * and the ratio to the strict one is shown beside it. */
    bench_work *fast_math;
} bench_row;

/* Reads `[--samples N] [--small] [--alone] [PATTERN...]`, and prints the table's heading. */
void bench_start(int argc, char **argv);

/* Whether a row's name matches a shell pattern on the command line, or there is none. */
bool bench_wants(const char *name);

/* Under --alone, a row is just its name and Weft's seconds, for comparing devices. */
bool bench_is_alone(void);

/* `full`, or `small` under --small, which checks the results quickly and times nothing of note. */
long bench_size(long full, long small);

/* Runs each side once to warm up and then samples them in turn. It prints the row. */
void bench_time(const bench_row *row);

/* Each fails the run unless |got - expected| <= tolerance * max(|expected|, 1) throughout. */
void bench_check_doubles(const char *name, const double *got, const double *expected, size_t count,
                         double tolerance);
void bench_check_floats(const char *name, const float *got, const float *expected, size_t count,
                        double tolerance);

/* A repeatable number in [0, 1) for each k, to fill inputs with. */
double bench_noise(size_t k);

/* Prints the count of targets met, and returns the program's exit status. */
int bench_finish(void);

#ifdef __cplusplus
}
#endif

#endif
