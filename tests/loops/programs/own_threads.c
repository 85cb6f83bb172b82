/* A thread of the program's own makes the same critical updates as a loop does. */
#include <pthread.h>
#include <stdio.h>

enum { ROUNDS = 200, N = 1000 };

static long total, marks[N];

static void *add_alone(void *unused)
{
    for (int k = 0; k < ROUNDS * N; k++) {
#pragma omp critical
        total++;
    }
    return unused;
}

int main(void)
{
    pthread_t other;
    if (pthread_create(&other, NULL, add_alone, NULL)) return 1;
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel for
        for (int i = 0; i < N; i++) { /* host: starts threads of its own */
#pragma omp critical
            total += i;
        }
#pragma omp parallel for
        for (int i = 0; i < N; i++) marks[i] += i; /* kernel */
    }
    pthread_join(other, NULL);
    printf("%ld %ld\n", total, marks[N - 1]);
}
