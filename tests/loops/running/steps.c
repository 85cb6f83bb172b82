/* steps MODE: says what a time loop copies, for placement.sh. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weft/weft.h>

enum { N = 100000 };

static int in_static[N], steps;

static weft_transfers transfers(void)
{
    weft_transfers all = {.size = sizeof all};
    WEFT_CHECK(weft_transfers_get(NULL, &all));
    return all;
}

static void step(int *x, int n)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) x[i] += i % 3;
    steps++;
}

static void check(const int *x, int n)
{
    for (int i = 0; i < n; i++)
        if (x[i] != steps * (i % 3)) abort();
    steps = 0;
}

/* In pages for each step. */
static void show_steady_copies(const char *name, int *x)
{
    step(x, N);
    const weft_transfers first = transfers();
    while (steps <= 10) step(x, N);
    const weft_transfers last = transfers();
    const unsigned long bytes =
        last.to_device_bytes - first.to_device_bytes + last.to_host_bytes - first.to_host_bytes;
    printf("%s %s\n", name, !bytes ? "stays" : bytes < sizeof in_static ? "has edges" : "moves");
    check(x, N);
}

/* Fills all of a work array, or all but its first row and column. */
static void show_copies_of_work_array(int gap)
{
    enum { ROW = 500, ROWS = N / ROW };
    int *work = malloc(N * sizeof *work);
    memset(work, 1, N * sizeof *work);
    const weft_transfers before = transfers();
#pragma omp parallel for
    for (int j = ROWS - 1; j >= gap; j--)
        for (int i = gap; i < ROW; i++) work[j * ROW + i] = j;
    puts(transfers().to_device_bytes == before.to_device_bytes ? "spared" : "sent");
    for (int k = 0; k < N; k++)
        if (work[k] != (k / ROW < gap || k % ROW < gap ? 0x01010101 : k / ROW)) abort();
    free(work);
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "";
    int on_stack[N] = {0}, *on_heap = calloc(N, 10 * sizeof *on_heap);
    if (!strcmp(mode, "steady")) {
        show_steady_copies("heap", on_heap);
        show_steady_copies("static", in_static);
        show_steady_copies("stack", on_stack);
    } else if (!strcmp(mode, "work")) {
        for (int round = 0; round < 4; round++) show_copies_of_work_array(round % 2);
    } else if (!strcmp(mode, "hint")) {
        memset(in_static, 1, sizeof in_static);
#pragma omp target enter data map(to : in_static) map(alloc : on_heap[ : N])
        printf("%d\n", transfers().to_device_bytes == sizeof in_static);
    } else if (!strcmp(mode, "small")) {
        while (steps < 20000) step(on_heap, 100);
        check(on_heap, 100);
    } else {
        for (const time_t end = time(NULL) + 100; !transfers().to_device_bytes && time(NULL) < end;)
            step(on_heap, 10 * N);
        check(on_heap, 10 * N);
    }
    free(on_heap);
}
