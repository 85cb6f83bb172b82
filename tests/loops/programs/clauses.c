/* Every operator of a reduction, last values, and each form of a loop's head. */
#include <stdio.h>

enum { N = 90 };

typedef struct {
    int low, high;
} span;

static span joined(span a, span b)
{
    return (span){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

#pragma omp declare reduction(join:span : omp_out = joined(omp_out, omp_in)) \
    initializer(omp_priv = (span){1000, -1000})

static int numbers[N];

static void operators(int length)
{
    int difference = 5, all = 7, any = 0, most = -1, counts[8] = {1};
    unsigned both = ~0U, either = 64, parity = 3;
    unsigned long product = 3;
    float least = 9;
    signed char small = 1;
    span range = {20, 30};
#pragma omp parallel for reduction(- : difference) reduction(&& : all) reduction(|| : any) \
    reduction(& : both) reduction(| : either) reduction(^ : parity) reduction(* : product) \
    reduction(max : most) reduction(min : least) reduction(+ : small, counts[2 : length])  \
    reduction(join : range)
    for (int i = 0; i < N; i++) { /* kernel */
        const int x = numbers[i];
        difference -= x;
        all = all && x < 100;
        any = any || x == 13;
        both &= (unsigned)x | 0xf0U, either |= (unsigned)x, parity ^= (unsigned)x;
        product *= (unsigned long)x | 1;
        if (x > most) most = x;
        least = x < least ? (float)x : least;
        small = (signed char)(small + x);
        counts[2 + x % length]++;
        range = joined(range, (span){x, x});
    }
    printf("%d %d %d %u %u %u %lu %d %a %d %d %d %d %d\n", difference, all, any, both, either,
           parity, product, most, least, small, counts[0], counts[4], range.low, range.high);
}

static void last_values(void)
{
    int i, j = 0, stepped = 4, odd = -1, copies[2 * N + 4] = {0};
    double half = 0;
#pragma omp parallel for lastprivate(i, half) linear(stepped : 2) lastprivate(conditional : odd)
    for (i = 3; i < N; i += 4) { /* kernel: stepped is linear */
        half = numbers[i] * 0.5;
        if (numbers[i] % 4 == 1) odd = i;
        copies[stepped] = i;
        stepped += 2;
    }
    printf("%d %a %d %d %d\n", i, half, stepped, odd, copies[10]);
#pragma omp parallel for collapse(2) lastprivate(i, j)
    for (i = 8; i > 0; i--) /* kernel */
        for (j = 0; j <= 9; j += 3) copies[i * 10 + j] = i - j;
    printf("%d %d %d\n", i, j, copies[56]);
}

static void heads(int step)
{
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (const int *p = numbers + N - 1; p > numbers; p -= step) /* kernel */
        sum += *p * (p - numbers);
#pragma omp parallel for reduction(+ : sum)
    for (unsigned char k = 70; k != 2; --k) /* kernel */
        sum += numbers[k] * k;
#pragma omp parallel for collapse(2) reduction(+ : sum)
    for (size_t j = 0; 9 >= j; j = 1 + j) /* kernel */
        for (size_t k = j; k < 2 * j; k++) sum += numbers[j + k];
#pragma omp target teams distribute reduction(+ : sum) map(tofrom : sum)
    for (int j = 0; j < 9; j++) { /* kernel */
        long row = j;
#pragma omp parallel for reduction(* : row)
        for (int k = 0; k < 4; k++) row *= numbers[j * 10 + k] + 1;
        sum += row;
    }
    printf("%ld\n", sum);
}

static void double_buffers(void)
{
    int other[N] = {0}, *buffers[2] = {numbers, other};
    for (int step = 0; step < 3; step++) {
#pragma omp parallel for
        for (int i = 1; i < N; i++) /* kernel */
            buffers[1 - step % 2][i] = buffers[step % 2][i - 1] + buffers[step % 2][i];
    }
    printf("%d\n", other[N / 2]);
}

int main(void)
{
    for (int i = 0; i < N; i++) numbers[i] = i * 29 % 53;
    operators(5);
    last_values();
    heads(7);
    double_buffers();
    return 0;
}
