/* Loops that stay on the host, each with all of its reasons. */
/* devices: openmp */
#include <stdio.h>
#include <stdlib.h>

enum { N = 16 };
static double a[N];

static int factorial(int n)
{
    return n ? n * factorial(n - 1) : 1;
}

static double parsed(const char *text)
{
    return atof(text);
}

int main(void)
{
    double (*volatile chosen)(const char *) = parsed;
#pragma omp parallel for
    for (int i = 0; i < N; i++) /* host: reasons.c:16: a device cannot call 'atof' */
        a[i] = parsed("1.5");
#pragma omp parallel for
    for (int i = 0; i < N; i++) /* host: 'atof'; reasons.c:11: a device cannot use recursion */
        a[i] += parsed("2") + factorial(i % 5);
#pragma omp parallel for
    for (int i = 0; i < N; i++) /* host: function pointer */
        a[i] += chosen("3");
#pragma omp parallel for
    for (int i = 0; i < N; i++) /* host: long double */
        a[i] = (double)(a[i] / 3.0L);
    volatile double *watched = a;
#pragma omp parallel for
    for (int i = 0; i < N; i++) /* host: volatile memory */
        watched[i] += 1;
#pragma omp parallel for ordered
    for (int i = 0; i < N; i++) { /* kernel: in order */
#pragma omp ordered
        printf("%a\n", a[i]);
    }
    return 0;
}
