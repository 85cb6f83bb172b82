/* Interleaved timing, checks of results, and the table of ratios. */
#include "bench.h"

#include <fnmatch.h>
#include <getopt.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_SAMPLES = 999 };

static const double sample_seconds = 0.02;

static struct {
    char **patterns;
    int pattern_count;
    long samples;
    bool is_small, is_alone;
    int rows, rows_met, wrong_results;
} run = {.samples = 11};

static void exit_with_usage(const char *program)
{
    fprintf(stderr, "usage: %s [--samples 1..%d] [--small] [--alone] [PATTERN...]\n", program,
            MAX_SAMPLES);
    exit(2);
}

void bench_start(int argc, char **argv)
{
    static const struct option options[] = {{"samples", required_argument, NULL, 'n'},
                                            {"small", no_argument, NULL, 's'},
                                            {"alone", no_argument, NULL, 'a'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        char *end = "";
        if (option == 'n') run.samples = strtol(optarg, &end, 10);
        if (option == 's') run.is_small = true;
        if (option == 'a') run.is_alone = true;
        if (option == '?' || *end || run.samples < 1 || run.samples > MAX_SAMPLES)
            exit_with_usage(argv[0]);
    }
    run.patterns = argv + optind;
    run.pattern_count = argc - optind;
    if (run.is_alone) return;
    printf("%-20s %-28s %12s %12s %9s %8s %8s %9s\n", "work", "baseline", "Weft, us",
           "baseline, us", "Weft GB/s", "ratio", "strict", "target");
}

bool bench_wants(const char *name)
{
    for (int p = 0; p < run.pattern_count; p++)
        if (!fnmatch(run.patterns[p], name, 0)) return true;
    return !run.pattern_count;
}

bool bench_is_alone(void)
{
    return run.is_alone;
}

long bench_size(long full, long small)
{
    return run.is_small ? small : full;
}

static double seconds_each(bench_work *work, void *context, int repeats)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    work(context, repeats);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) + 1e-9 * (end.tv_nsec - start.tv_nsec)) / repeats;
}

/* Both sides repeat equally often, so that work which changes its own input stays comparable. */
static int choose_repeats(const bench_row *row)
{
    for (int repeats = 1;; repeats *= 4) {
        const double slower = fmax(seconds_each(row->weft, row->context, repeats),
                                   seconds_each(row->baseline, row->context, repeats));
        if (run.is_small || slower * repeats > sample_seconds / 4)
            return run.is_small ? 1 : (int)ceil(sample_seconds / slower);
    }
}

static int compare_doubles(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median(double *values, long count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static void print_row(const bench_row *row, double weft, double strict, double fast_math)
{
    const double baseline = fmin(strict, fast_math);
    const bool is_met =
        row->target > 0 ? baseline / weft >= row->target : weft <= baseline + row->extra_seconds;
    char against[64], strict_ratio[32] = "";
    snprintf(against, sizeof against, "%s%s", row->against,
             baseline < strict ? ", -ffast-math" : "");
    if (row->fast_math) snprintf(strict_ratio, sizeof strict_ratio, "%.2fx", strict / weft);
    printf("%-20s %-28s %12.2f %12.2f ", row->name, against, 1e6 * weft, 1e6 * baseline);
    if (row->bytes > 0)
        printf("%9.1f ", 1e-9 * row->bytes / weft);
    else
        printf("%9s ", "");
    if (row->target > 0)
        printf("%7.2fx %8s %8.2fx", baseline / weft, strict_ratio, row->target);
    else
        printf("%+6.2fus %8s %+7.2fus", 1e6 * (weft - baseline), "", 1e6 * row->extra_seconds);
    puts(is_met ? "" : "  missed");
    fflush(stdout);
    run.rows++;
    run.rows_met += is_met;
}

static void time_alone(const bench_row *row)
{
    const double first = seconds_each(row->weft, row->context, 1);
    const int repeats = (int)ceil(sample_seconds / first);
    double seconds[MAX_SAMPLES];
    for (long s = 0; s < run.samples; s++)
        seconds[s] = seconds_each(row->weft, row->context, repeats);
    printf("%s %g\n", row->name, median(seconds, run.samples));
    run.rows++;
}

void bench_time(const bench_row *row)
{
    if (run.is_alone) {
        time_alone(row);
        return;
    }
    row->weft(row->context, 1);
    row->baseline(row->context, 1);
    if (row->fast_math) row->fast_math(row->context, 1);
    const int repeats = choose_repeats(row);
    double weft[MAX_SAMPLES], baseline[MAX_SAMPLES], fast_math[MAX_SAMPLES];
    for (long s = 0; s < run.samples; s++) {
        weft[s] = seconds_each(row->weft, row->context, repeats);
        baseline[s] = seconds_each(row->baseline, row->context, repeats);
        fast_math[s] =
            row->fast_math ? seconds_each(row->fast_math, row->context, repeats) : INFINITY;
    }
    print_row(row, median(weft, run.samples), median(baseline, run.samples),
              median(fast_math, run.samples));
}

static bool check(const char *name, size_t k, double got, double expected, double tolerance)
{
    if (fabs(got - expected) <= tolerance * fmax(fabs(expected), 1)) return true;
    printf("%s is WRONG: element %zu is %.17g, but the baseline has %.17g\n", name, k, got,
           expected);
    run.wrong_results++;
    return false;
}

void bench_check_doubles(const char *name, const double *got, const double *expected, size_t count,
                         double tolerance)
{
    for (size_t k = 0; k < count; k++)
        if (got[k] != expected[k] && !check(name, k, got[k], expected[k], tolerance)) return;
}

void bench_check_floats(const char *name, const float *got, const float *expected, size_t count,
                        double tolerance)
{
    for (size_t k = 0; k < count; k++)
        if (got[k] != expected[k] && !check(name, k, got[k], expected[k], tolerance)) return;
}

double bench_noise(size_t k)
{
    uint64_t z = (k + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 32) * 0xd6e8feb86659fd93;
    return (double)((z ^ z >> 32) >> 11) * 0x1p-53;
}

int bench_finish(void)
{
    if (!run.rows) {
        fputs("no row matches; run with --small to see their names\n", stderr);
        return 2;
    }
    if (run.is_alone) return EXIT_SUCCESS;
    printf("%d of %d targets met; %d wrong results\n", run.rows_met, run.rows, run.wrong_results);
    return run.wrong_results ? EXIT_FAILURE : EXIT_SUCCESS;
}
