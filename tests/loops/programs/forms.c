/* Every canonical form of a loop, and directives that come from macros. */
#include <stddef.h>
#include <stdio.h>

#define PRAGMA(text) _Pragma(#text)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): clauses are no expression. */
#define IN_PARALLEL(clauses) PRAGMA(omp parallel for clauses)
#define DEPTH 2

enum { N = 60 };
static int a[N], grid[6][10];

static void show(void)
{
    unsigned sum = 0;
    for (int i = 0; i < N; i++) sum = sum * 31 + (unsigned)(a[i] + grid[i / 10][i % 10]);
    printf("%u\n", sum);
}

static int calls;
static int three(void)
{
    return calls++, 3;
}

int main(int count, char **words)
{
    int i, j, n = N - 1 + count, step = 2 + count, *p;
    (void)words;
#pragma omp parallel for lastprivate(i)
    for (i = n - 1; 0 <= i; i = i - step) /* kernel */
        a[i] = i;
    printf("%d\n", i);
#pragma omp parallel for lastprivate(p)
    for (p = a + 1; p != a + n; ++p) /* kernel */
        *p += (int)(p - a);
    printf("%td\n", p - a);
#pragma omp parallel for num_threads(three()) schedule(dynamic, 2)
    for (size_t k = (size_t)n; k > 0; k--) { /* kernel */
        if (k % 3 == 0) continue;
        a[k - 1] ^= 5;
    }
    show();
    /* clang-format off */
    IN_PARALLEL(collapse(DEPTH) lastprivate(i, j))
    for (i = 0; i < 6; i++) /* kernel: indices j, i */
        for (j = 9; j >= 0; j -= 1) grid[i][j] = i * j;
    /* clang-format on */
    printf("%d %d\n", i, j);
#pragma omp parallel for collapse(2)
    for (i = 0; i < 6; i++) /* kernel */
        for (j = i; j < 10; j++) grid[i][j] += 7;
    j = 4;
#pragma omp parallel for simd linear(j : 2) if (n > 5)
    for (unsigned char c = 0; c < 20; c++) { /* kernel */
        a[j] = c;
        j += 2;
    }
#pragma omp parallel for if (n < 5)
    for (i = 0; i < n; i++) /* declined */
        a[i]++;
#if 0
#pragma omp parallel for
#endif
    for (i = 1; i < n; i++) a[i] += a[i - 1];
    if (n < 0)
#pragma omp parallel for
        for (i = 0; i < n; i++) /* declined */
            a[i] = 0;
    else
        a[0] = __LINE__;
    show();
    printf("%d %d\n", j, calls);
    return 0;
}
