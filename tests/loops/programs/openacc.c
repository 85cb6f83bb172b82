/* flags: -O2 -fopenacc */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 24 };
static int grid[N][N], other[N][N];

#pragma acc routine vector
static int row_sum(const int *row)
{
    int sum = 0;
#pragma acc loop vector reduction(+ : sum)
    for (int j = 0; j < N; j++) sum += row[j];
    return sum;
}

int main(void)
{
    int i, j, t = -1, high = 0, total = 0, *sums = acc_malloc(N * sizeof *sums);
#pragma acc data copy(grid) create(other)
    {
#pragma acc parallel loop gang async(1)
        for (i = 0; i < N; i++) /* kernel */
#pragma acc loop vector
            for (j = 0; j < N; j++) {
                t = i * j;
                grid[i][j] = t % 13;
            }
#pragma acc wait(1)
#pragma acc kernels
        {
            for (i = 1; i < N; i++) /* kernel */
                for (j = 0; j < N; j++) other[i][j] = grid[i - 1][j] + grid[i][j];
            for (i = 1; i < N; i++) /* host */
                other[i][0] += other[i - 1][0];
#pragma acc loop independent tile(4, 4) reduction(max : high)
            for (i = 0; i < N; i++) /* kernel */
                for (j = 0; j < N; j++) high = other[i][j] > high ? other[i][j] : high;
        }
#pragma acc parallel deviceptr(sums) num_gangs(4)
        {
#pragma acc loop seq
            for (int round = 0; round < 2; round++) {
#pragma acc loop gang
                for (i = 0; i < N; i++) /* kernel */
                    sums[i] = row_sum(other[i]) + round + acc_on_device(acc_device_host);
            }
        }
#pragma acc serial loop deviceptr(sums) reduction(+ : total)
        for (i = 0; i < N; i++) /* kernel */
            total += sums[i];
    }
    acc_free(sums);
    printf("%d %d %d\n", t, high, total);
    return 0;
}
