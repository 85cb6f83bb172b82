/* The data-sharing clauses, and reductions of every kind. */
#include <stdio.h>

enum { N = 200 };

typedef struct {
    int value, at;
} best;

static best better(best a, best b)
{
    return b.value > a.value || (b.value == a.value && b.at < a.at) ? b : a;
}

#pragma omp declare reduction(top:best : omp_out = better(omp_out, omp_in)) \
    initializer(omp_priv = {-1, 0})

static int data[N], shift = 3;
#pragma omp threadprivate(shift)

static void rows(int n, int m, int table[n][m], int *counts)
{
    int scratch[4] = {1, 2, 3, 4}, last = -1, t;
#pragma omp parallel for firstprivate(scratch) private(t) lastprivate(last) \
    reduction(+ : counts[1 : m - 1])
    for (int i = 0; i < n; i++) { /* kernel */
#pragma omp parallel for private(t)
        for (int j = 0; j < m; j++) {
            t = scratch[j % 4] * i;
            table[i][j] = t + j;
        }
        t = table[i][m - 1];
        counts[1 + t % (m - 1)]++;
        last = t;
    }
    printf("%d %d %d\n", last, counts[1], counts[m - 1]);
}

int main(void)
{
#pragma omp parallel for
    for (int i = 0; i < N; i++) /* kernel */
        data[i] = i * 37 % 101;

    int sum = 5, less = 7, low = 1000, high = -1, all = 2, any = 0, both = -1, either = 0, odd = 1;
    unsigned product = 3;
    best found = {0, -1};
#pragma omp parallel for reduction(+ : sum) reduction(- : less) reduction(* : product) \
    reduction(min : low) reduction(max : high) reduction(&& : all) reduction(|| : any) \
    reduction(& : both) reduction(| : either) reduction(^ : odd) reduction(top : found)
    for (int i = 0; i < N; i++) { /* kernel */
        const int x = data[i];
        sum += x;
        less -= x;
        product *= (unsigned)x | 1;
        if (x < low) low = x;
        high = x > high ? x : high;
        all = all && x < 200;
        any = any || x == 100;
        both &= x | 8;
        either |= x;
        odd ^= x;
        found = better(found, (best){x, i});
    }
    printf("%d %d %u %d %d %d %d %d %d %d %d %d\n", sum, less, product, low, high, all, any, both,
           either, odd, found.value, found.at);

    int table[9][7], counts[7] = {0, 100};
    rows(9, 7, table, counts);

    shift = 4;
    int total = 0, hits = 0;
#pragma omp parallel copyin(shift)
    {
        int mine = 0;
#pragma omp for nowait
        for (int i = 0; i < N; i++) { /* kernel */
            mine += data[i] << shift;
            if (data[i] > 50) {
#pragma omp atomic
                hits++;
            }
        }
#pragma omp critical
        total += mine;
    }
    printf("%d %d\n", total, hits);
    return 0;
}
