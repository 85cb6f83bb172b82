/* Loops with no promise keep their order's bits, and may reach one variable by two names. */
/* flags: -O2 -fopenacc */
#include <stdio.h>

enum { N = 200 };

static double values[N];
static int limits[N] = {N}, steps[N];

static void count_down(int *counts)
{
#pragma acc kernels
    for (int i = 0; i < limits[0]; i++) /* declined */
        counts[i] = 1;
}

int main(void)
{
    double sum = 0, most = 0;
    long count = 0;
    for (int i = 0; i < N; i++) values[i] = 1.0 / (i + 1);
#pragma acc kernels
    for (int i = 0; i < N; i++) /* host: an earlier one left in 'sum' */
        sum += values[i];
#pragma acc kernels
    for (int i = 0; i < N; i++) { /* kernel: sum into count */
        count += values[i] > 0.1;
        if (values[i] > most) most = values[i];
        steps[i] = i;
    }
    count_down(limits);
    printf("%a %a %ld %d %d %d\n", sum, most, count, steps[7], limits[0], limits[7]);
    return 0;
}
