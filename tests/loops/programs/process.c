/* Loops in threads, in a child of fork and in an exit handler, and their data in system calls. */
/* flags: -O2 -fopenmp -pthread */
/* environment: WEFT_COMPILE_THREADS=2 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 20000, THREADS = 3 };

static int kept[N];

static void add(int *x, int n, int amount)
{
#pragma omp target teams distribute parallel for num_threads(2) map(x[ : n])
    for (int i = 0; i < n; i++) x[i] += amount + i % 3; /* kernel */
}

static void show(const char *name, const int *x, int n)
{
    long total = 0;
    for (int i = 0; i < n; i++) total += (long)x[i] * (i % 5);
    printf("%s %ld\n", name, total);
    fflush(stdout);
}

/* The threads' parts of `kept` share pages. */
static void *work(void *part)
{
    int local[N] = {0};
    for (int step = 0; step < 20; step++) {
        add(local, N, step);
        add(part, N / THREADS, local[step]);
    }
    return NULL;
}

static void at_end(void)
{
    add(kept, N, 5);
    show("exit", kept, N);
}

int main(void)
{
    atexit(at_end);
    pthread_t threads[THREADS];
    for (long t = 0; t < THREADS; t++)
        pthread_create(&threads[t], NULL, work, kept + t * (N / THREADS));
    for (int t = 0; t < THREADS; t++) pthread_join(threads[t], NULL);
    show("threads", kept, N);

    int *grown = calloc(N, sizeof *grown);
    pthread_create(&threads[0], NULL, work, grown);
    pthread_join(threads[0], NULL);
    if (fork() == 0) {
        add(grown, N, 1);
        show("child", grown, N);
        exit(0);
    }
    int status;
    wait(&status);
    add(grown, N, status);

    int *moved = realloc(grown, 50 * sizeof kept);
    FILE *file = tmpfile();
    if (!moved || !file) abort();
    add(moved, N, 2);
    add(kept, N, 3);
    if (write(fileno(file), moved, sizeof kept) != sizeof kept ||
        pread(fileno(file), kept, sizeof kept, 0) != sizeof kept)
        abort();
    free(moved);
    add(kept, N, 4);
}
