/* An inner loop becomes an index though each item hands something to the host as it ends. */
#include <math.h>
#include <stdio.h>

enum { NJ = 14, NI = 19, NK = 23 };

static int nj = NJ, ni = NI, nk = NK;
static double a[NJ][NI], lines[NJ][NI][NK];

static double work[NK][200], last;
#pragma omp threadprivate(work, last)

/* Of two zeros, the comparison keeps the earlier. */
static void least_zero(void)
{
    double least = 1;
#pragma omp parallel for reduction(min : least)
    for (int j = 0; j < nj; j++) /* kernel: indices i, j */
        for (int i = 0; i < ni; i++)
            if (a[j][i] < least) least = a[j][i];
    printf("%a\n", least);
}

static void term_outside(void)
{
    double least = 100;
#pragma omp parallel for reduction(min : least)
    for (int j = 0; j < nj; j++) { /* kernel: index j */
        if (-1.0 - j < least) least = -1.0 - j;
        for (int i = 0; i < ni - NI; i++)
            if (a[j][i] < least) least = a[j][i];
    }
    printf("%a\n", least);
}

static void solve_lines(void)
{
#pragma omp parallel for
    for (int j = 0; j < nj; j++) /* kernel: indices i, j */
        for (int i = 0; i < ni; i++) {
            for (int k = 0; k < nk; k++) {
                last = sqrt(a[j][i] + k + 1) / (k + 2);
                work[k][0] = last;
                work[k][1] = sqrt(last) / 3;
            }
            double carried = 0;
            for (int k = nk - 1; k >= 0; k--)
                lines[j][i][k] = carried = work[k][0] - carried / (2 + work[k][1]);
        }
    printf("%a %a %a %a\n", last, work[3][0], work[NK - 1][1], lines[5][7][0]);
}

int main(void)
{
    for (int j = 0; j < NJ; j++)
        for (int i = 0; i < NI; i++) a[j][i] = 2 + (7 * j + 3 * i) % 11;
    for (int sign = -1; sign <= 1; sign += 2) {
        a[4][2] = copysign(0, sign);
        a[4][11] = a[9][0] = copysign(0, -sign);
        least_zero();
    }
    term_outside();
    solve_lines();
    return 0;
}
