/* Things that a program may do while its loops are still queued: scenes NAME. See scenes.py. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { N = 96, CELLS = N * N };

static double *u, *v, *work;

static void smooth(const double *from, double *to)
{
#pragma omp parallel for
    for (int j = 1; j < N - 1; j++)
        for (int i = 1; i < N - 1; i++)
            to[j * N + i] = 0.3 * (from[j * N + i - 1] + from[(j + 1) * N + i]) +
                            0.2 * (from[j * N + i + 1] + from[(j - 1) * N + i]);
}

static void sweep(int pairs)
{
    for (int pair = 0; pair < pairs; pair++) {
        smooth(u, v);
        smooth(v, u);
    }
}

static void print_values(const double *values)
{
    double sum = 0;
    for (int n = 0; n < CELLS; n++) sum = 0.999 * sum + values[n];
    printf("%a\n", sum);
}

static void print_u(void)
{
    print_values(u);
}

static void read_array(void)
{
    sweep(4);
}

static void read_clock(void)
{
    struct timespec now;
    sweep(4);
    clock_gettime(CLOCK_MONOTONIC, &now);
}

static void reduce(void)
{
    double most = 0;
    sweep(4);
#pragma omp parallel for reduction(max : most)
    for (int n = 0; n < CELLS; n++) most = u[n] > most ? u[n] : most;
    printf("%a\n", most);
}

static void overwrite(void)
{
    smooth(u, work);
    smooth(u, v);
    smooth(v, work);
    print_values(work);
}

static void wrap_rows(void)
{
    for (int step = 0; step < 4; step++) {
        smooth(u, v);
#pragma omp parallel for
        for (int i = 0; i < N; i++) {
            v[i] = v[(N - 2) * N + i];
            v[(N - 1) * N + i] = v[N + i];
        }
        smooth(v, u);
    }
}

static void change_table(void)
{
    double weights[N];
    for (int step = 0; step < 8; step++) {
        for (int i = 0; i < N; i++) weights[i] = 1.0 / (step + i + 1);
#pragma omp parallel for
        for (int j = 0; j < N; j++)
            for (int i = 0; i < N; i++) u[j * N + i] += weights[i];
    }
}

static void free_input(void)
{
    smooth(work, v);
    smooth(v, u);
    free(work);
    work = calloc(CELLS, sizeof *work);
}

static void use_local_array(void)
{
    double local[CELLS] = {0};
    smooth(u, local);
    smooth(local, u);
}

static void leave_scope(void)
{
    for (int call = 0; call < 3; call++) use_local_array();
    sweep(4);
}

static void write_file(void)
{
    FILE *file = tmpfile();
    sweep(4);
    if (!file || write(fileno(file), u, CELLS * sizeof *u) != CELLS * sizeof *u) exit(1);
    sweep(1);
    if (pread(fileno(file), v, CELLS * sizeof *v, 0) != CELLS * sizeof *v) exit(1);
    print_values(v);
}

static void run_child(void)
{
    sweep(4);
    const pid_t child = fork();
    if (child == 0) exit(0);
    waitpid(child, NULL, 0);
    sweep(1);
}

static void end_early(void)
{
    sweep(4);
    exit(0);
}

static void note_centre(int number)
{
    work[0] = u[CELLS / 2 + N / 2] + number;
}

static void handle_signal(void)
{
    signal(SIGUSR1, note_centre);
    sweep(4);
    raise(SIGUSR1);
    printf("%a\n", work[0]);
}

static void *sweep_and_end(void *unused)
{
    sweep(4);
    return unused;
}

static void end_thread(void)
{
    pthread_t thread;
    if (!pthread_create(&thread, NULL, sweep_and_end, NULL)) pthread_join(thread, NULL);
}

static atomic_bool is_over;

/* No loop touches a corner, but they write the rest of its page. */
static void *count_in_corner(void *count)
{
    double *corner = &u[CELLS - 1];
    const double first = *corner;
    for (; !is_over; ++*(long *)count) {
        *(volatile double *)corner += 1;
        usleep(50);
    }
    *corner -= (double)*(long *)count + first;
    return NULL;
}

static void share_pages(void)
{
    pthread_t thread;
    long count = 0;
    u[CELLS - 1] = 0;
    if (pthread_create(&thread, NULL, count_in_corner, &count)) exit(1);
    sweep(300);
    is_over = 1;
    pthread_join(thread, NULL);
}

static void poll_often(void)
{
    for (int step = 0; step < 8; step++) {
        sweep(2);
        printf("%a\n", u[CELLS / 2 + step]);
    }
}

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {{"array", read_array},  {"clock", read_clock},   {"reduction", reduce},
              {"dead", overwrite},    {"periodic", wrap_rows}, {"table", change_table},
              {"free", free_input},   {"scope", leave_scope},  {"file", write_file},
              {"fork", run_child},    {"exit", end_early},     {"signal", handle_signal},
              {"thread", end_thread}, {"pages", share_pages},  {"habit", poll_often}};

int main(int argc, char **argv)
{
    double **arrays[] = {&u, &v, &work};
    for (int a = 0; a < 3; a++) {
        if (!(*arrays[a] = malloc(CELLS * sizeof(double)))) return 1;
        for (int n = 0; n < CELLS; n++) (*arrays[a])[n] = (n * 7 + a) % 31;
    }
    atexit(print_u);
    for (size_t s = 0; s < sizeof scenes / sizeof *scenes; s++)
        if (argc == 2 && strcmp(argv[1], scenes[s].name) == 0) {
            scenes[s].play();
            print_u();
            return 0;
        }
    return 2;
}
