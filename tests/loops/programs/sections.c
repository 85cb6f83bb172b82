/* Critical sections and locks, as reductions, as atomics, and on the host after the launch. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 500, BINS = 5 };

static double values[N];

static void reductions(void)
{
    struct {
        double least, most;
        long count;
    } found = {1e9, -1e9, 3};
#pragma omp parallel for
    for (int i = 0; i < N; i++) { /* kernel: maximum into found */
#pragma omp critical
        {
            if (values[i] < found.least) found.least = values[i];
            found.count += values[i] > 0;
        }
        if (values[i] > found.most) {
#pragma omp critical(most)
            if (values[i] > found.most) found.most = values[i];
        }
    }
    printf("%a %a %ld\n", found.least, found.most, found.count);
}

static void locks(void)
{
    omp_lock_t lock[BINS];
    long *bins = calloc(BINS, sizeof *bins), *peaks = calloc(BINS, sizeof *peaks);
    for (int k = 0; k < BINS; k++) omp_init_lock(&lock[k]);
#pragma omp parallel for
    for (int i = 0; i < N; i++) /* kernel: atomics */
        for (int j = 0; j < 3; j++) {
            const int k = (i + j * j) % BINS;
            omp_set_lock(&lock[k]);
            bins[k] = bins[k] + i + j;
            if (i * j % 97 > peaks[k]) peaks[k] = i * j % 97;
            omp_unset_lock(&lock[k]);
        }
    for (int k = 0; k < BINS; k++) printf("%ld %ld\n", bins[k], peaks[k]);
    free(bins), free(peaks);
}

static void in_order(void)
{
    int list[N], count = 0, where = -1;
    double best = -1e9;
#pragma omp parallel for
    for (int i = 0; i < N; i++) { /* kernel: in order */
        const double square = values[i] * values[i];
        if (i % 61 == 7) fprintf(stdout, "at %d: %a\n", i, square);
        if (square > 2000) {
#pragma omp critical
            list[count++] = i;
        }
#pragma omp critical(best)
        if (square > best + 1) {
            best = square;
            where = i;
        }
    }
    printf("%d %d %d, %a at %d\n", count, list[0], list[count - 1], best, where);
}

static void ordered(void)
{
    static double halves[N];
    double smoothed = 0;
#pragma omp parallel for ordered
    for (int i = 0; i < N; i++) { /* kernel: in order */
        const double *own = &halves[i];
        halves[i] = values[i] / 2;
#pragma omp ordered
        smoothed = 0.75 * smoothed + *own;
    }
#pragma omp parallel for ordered
    for (int i = 1; i < N; i++) { /* host: may use the same memory outside it */
#pragma omp ordered
        halves[i] += halves[i - 1];
        values[i] += halves[i] > 1e9;
    }
    printf("%a %a\n", smoothed, halves[N - 1]);
}

static void needed_at_once(void)
{
    int seen[N], next = 0;
#pragma omp parallel for
    for (int i = 0; i < N; i++) { /* host: goes on to use the value that it gives 'slot' */
        int slot;
#pragma omp critical
        slot = next++;
        seen[slot] = 1;
    }
    printf("%d %d\n", next, seen[N - 1]);
}

static void check(double value, int i)
{
    if (value < 49) return;
    fprintf(stdout, "%d is %a\n", i, 2 * value);
    exit(0);
}

int main(void)
{
    for (int i = 0; i < N; i++) values[i] = i * 37 % 101 - 50.5;
    reductions();
    locks();
    in_order();
    ordered();
    needed_at_once();
    for (double shift = -9; shift < 9; shift += 9) {
#pragma omp parallel for
        for (int i = 0; i < N; i++) /* kernel: the host ends the program */
            check(values[i] + shift, i);
        printf("passed %g\n", shift);
    }
    return 1;
}
