/* What each thread adds up for itself, and the run-time calls. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 400, MOST_THREADS = 64, BINS = 6 };

static double values[N], tally[BINS];
#pragma omp threadprivate(tally)

static int thread_number(void)
{
    return omp_get_thread_num();
}

static void partial_results(void)
{
    double part[MOST_THREADS] = {0}, sum = 0;
    long rows[MOST_THREADS][BINS] = {{0}}, first = 0;
#pragma omp parallel for
    for (int i = 0; i < N; i++) { /* kernel: sum into part */
        const int me = thread_number();
        part[omp_get_thread_num()] += values[i];
        rows[me][i % BINS] += i;
    }
#pragma omp parallel
    {
        const int me = omp_get_thread_num();
#pragma omp for
        for (int i = 0; i < N; i++) /* kernel: sum into part */
            part[me] -= 2 * values[i];
#pragma omp for
        for (int i = 0; i < N; i++) /* kernel: sum into part */
            part[me] += i;
    }
    for (int t = 0; t < MOST_THREADS; t++) sum += part[t], first += rows[t][1];
    printf("%a %ld\n", sum, first);
}

static void private_sums(void)
{
    double sum = 1, most = 0, all[BINS] = {0};
#pragma omp parallel
    {
        double own_sum = 0, own_most = 0, squares[2] = {0, 0};
#pragma omp for nowait
        for (int i = 0; i < N; i++) { /* kernel: maximum into own_most */
            own_sum += values[i];
            own_most = values[i] > own_most ? values[i] : own_most;
            for (int m = 0; m < 2; m++) squares[m] = squares[m] + values[i] * m;
            tally[i % BINS] += 1;
        }
#pragma omp critical
        {
            sum += own_sum + squares[1];
            if (own_most > most) most = own_most;
            for (int k = 0; k < BINS; k++) all[k] += tally[k];
        }
    }
    printf("%a %a %a\n", sum, most, all[3]);
}

typedef struct {
    double re, im;
} pair;

static void searches(void)
{
    double best = -1, least = 1e9;
    int where = -1, last = -1;
    pair total = {0, 0};
#pragma omp parallel
    {
        double own_best = -1;
        int own_where = -1;
        pair own = {0, 0};
#pragma omp for nowait
        for (int i = 0; i < N; i++) { /* kernel: reduction into own_best */
            if (values[i] > own_best) own_where = i, own_best = values[i];
            own = (pair){own.re + values[i], own.im - i};
        }
#pragma omp critical
        {
            if (own_best > best) best = own_best, where = own_where;
            total.re += own.re, total.im += own.im;
        }
    }
#pragma omp parallel for
    for (int i = 0; i < N; i++) { /* kernel: reduction into */
#pragma omp critical
        if (i % 2 && least >= values[i]) least = values[i], last = i;
    }
    printf("%a at %d, %a at %d, %a %a\n", best, where, least, last, total.re, total.im);
}

static void merged_under_a_lock(void)
{
    omp_lock_t lock;
    long count = 0;
    omp_init_lock(&lock);
#pragma omp parallel
    {
        long own = 0;
#pragma omp for
        for (int i = 0; i < N; i++) /* kernel: sum into own */
            own += values[i] > 10;
        omp_set_lock(&lock);
        count += own;
        omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
    printf("%ld\n", count);
}

static void shares_of_a_fixed_team(void)
{
    int shares[3] = {0};
#pragma omp parallel num_threads(3)
    {
        int own = 0;
#pragma omp for schedule(static)
        for (int i = 0; i < N; i++) /* declined */
            own += i;
        shares[omp_get_thread_num()] = own;
    }
    printf("%d %d %d\n", shares[0], shares[1], shares[2]);
}

/* The second loop needs the first to have been dealt in the same way. */
static void compacted(void)
{
    int counts[MOST_THREADS] = {0}, kept[N];
#pragma omp parallel
    {
        const int me = omp_get_thread_num();
#pragma omp for schedule(static)
        for (int i = 0; i < N; i++) /* declined */
            counts[me] += values[i] > 20;
        int next = 0;
        for (int t = 0; t < me; t++) next += counts[t];
#pragma omp for schedule(static)
        for (int i = 0; i < N; i++) /* host: an earlier one left in 'next' */
            if (values[i] > 20) kept[next++] = i;
    }
    printf("%d %d\n", kept[0], kept[70]);
}

static void timed(const int *is_timed)
{
    double start = 0;
#pragma omp parallel for reduction(max : start)
    for (int i = 0; i < N; i++) { /* kernel */
        if (is_timed && *is_timed) start = omp_get_wtime();
        values[i] += 1;
    }
    printf("%d %a\n", start > 0, values[9]);
}

/* The sum is also an element that the loop reads. */
static void add_up(double *sum, const double *terms, int count)
{
#pragma omp for
    for (int i = 0; i < count; i++) /* declined */
        *sum += terms[i];
}

static void queries(void)
{
    int answers[N], owners[N], valid = 0;
#pragma omp parallel for
    for (int i = 0; i < N; i++) /* kernel */
        answers[i] = omp_is_initial_device() + (omp_get_num_procs() > 0) + omp_get_team_num() +
                     (omp_get_num_threads() > 0);
#pragma omp parallel for
    for (int i = 0; i < N; i++) /* host: its thread's number */
        owners[i] = omp_get_thread_num();
    for (int i = 0; i < N; i++) valid += answers[i] + (owners[i] < omp_get_max_threads());
    printf("%d\n", valid);
}

int main(void)
{
    for (int i = 0; i < N; i++) values[i] = i * 37 % 101 * 0.25;
    partial_results();
    private_sums();
    searches();
    merged_under_a_lock();
    shares_of_a_fixed_team();
    compacted();
    timed(NULL);
    timed(&(int){1});
    add_up(&values[5], values, N);
    printf("%a\n", values[5]);
    queries();
    return 0;
}
