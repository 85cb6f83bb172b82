/* A lone loop, a region of several, and an orphaned one. */
#include <stdio.h>

enum { N = 1000 };
static double a[N], b[N];
long total;

static void scale(double *x, int n, double by)
{
    int i;
#pragma omp for nowait
    for (i = 0; i < n; i++) /* kernel */
        x[i] *= by;
}

int main(void)
{
    int i, n = N, steps = 0;
#pragma omp parallel for
    for (i = 0; i < n; i++) /* kernel */
        a[i] = i % 17;

#pragma omp parallel default(none) shared(a, b, n, total, steps)
    {
        double weight = 0.25;
        for (int step = 0; step < 3; step++) {
#pragma omp for
            for (i = 1; i < n - 1; i++) /* kernel */
                b[i] = weight * (a[i - 1] + a[i + 1]);
#pragma omp for reduction(+ : total)
            for (i = 1; i < n - 1; i++) { /* kernel */
                a[i] = b[i];
                total += (long)(a[i] * 64);
            }
#pragma omp single
            steps++;
        }
        scale(a, n, 3);
    }
    scale(a, n, 2);
    printf("%a %a %ld %d\n", a[5], a[N - 2], total, steps);
    return 0;
}
