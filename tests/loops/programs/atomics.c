/* Every form of atomic, on every width. Each result is the same in any order of the iterations. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 600, BINS = 8 };

static long total;

static int weight(int i)
{
    return i % 7 + 1;
}

static void deposit(double *bins, int i)
{
    if (i % 5 == 0) return;
#pragma omp atomic
    bins[i % BINS] += weight(i) * 0.25;
}

static void updates(void)
{
    int *ints = calloc(BINS, sizeof *ints);
    unsigned long *longs = calloc(BINS, sizeof *longs);
    float *floats = calloc(BINS, sizeof *floats);
    double *reals = calloc(BINS, sizeof *reals);
    unsigned char *bytes = calloc(BINS, 1);
    short *shorts = calloc(BINS, sizeof *shorts);
    for (int k = 0; k < BINS; k++) longs[k] = 1, floats[k] = 1;
#pragma omp parallel for
    for (int i = 0; i < N; i++) { /* kernel: atomics */
#pragma omp atomic
        ints[i % BINS] -= weight(i);
#pragma omp atomic update
        longs[i % BINS] = (2 * i + 1) * longs[i % BINS];
        if (i < 40) {
#pragma omp atomic
            floats[i % BINS] /= 2;
        }
#pragma omp atomic
        bytes[i % BINS] += 3;
#pragma omp atomic
        shorts[i % BINS]--;
        deposit(reals, i);
    }
    for (int k = 0; k < BINS; k++)
        printf("%d %lu %a %a %d %d\n", ints[k], longs[k], floats[k], reals[k], bytes[k], shorts[k]);
    free(ints), free(longs), free(floats), free(reals), free(bytes), free(shorts);
}

static void captures(void)
{
    static int seen[N], before[N], read[N];
    int next = 0, last = -1, constant = 42;
    double level = 0, levels[N];
    bool flag = false;
#pragma omp parallel for
    for (int i = 0; i < N; i++) { /* kernel: atomics */
        int slot;
#pragma omp atomic capture
        slot = next++;
        seen[slot] = i;
#pragma omp atomic capture
        {
            level += 2;
            levels[i] = level;
        }
#pragma omp atomic capture
        {
            before[i] = last;
            last = i;
        }
#pragma omp atomic read
        read[i] = constant;
#pragma omp atomic write
        flag = true;
    }
    long sums[4] = {0, last, 0, 0};
    for (int i = 0; i < N; i++)
        sums[0] += seen[i], sums[1] += before[i], sums[2] += (long)levels[i], sums[3] += read[i];
    printf("%d %g %d %ld %ld %ld %ld\n", next, level, flag, sums[0], sums[1], sums[2], sums[3]);
}

static void reductions(void)
{
    int histogram[BINS] = {5};
    double sum = 0.5;
    unsigned char mask = 0;
#pragma omp parallel for
    for (int i = 0; i < N; i++) { /* kernel: sum into histogram */
#pragma omp atomic
        histogram[i * i % BINS]++;
#pragma omp atomic
        sum += i;
#pragma omp atomic
        total -= i;
#pragma omp atomic
        mask |= (unsigned char)(1 << i % 6);
    }
    printf("%d %d %d %g %ld %d\n", histogram[0], histogram[1], histogram[4], sum, total, mask);
}

static void waits(void)
{
    int turn = 0;
#pragma omp parallel for
    for (int i = 0; i < 3; i++) { /* host: may be waiting for another */
        int now;
        do {
#pragma omp atomic read
            now = turn;
        } while (now != i);
#pragma omp atomic
        turn++;
    }
    printf("%d\n", turn);
}

int main(void)
{
    updates();
    captures();
    reductions();
    waits();
    return 0;
}
