/* A quiet machine's rare delays are paid out of savings. Those are capped, so that a machine that
 * becomes crowded is soon noticed, and so are rests, for one that becomes quiet. */
#include "backends/cpu/crowding.h"

#include <fcntl.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIRST_REST_FACTOR = 4, REST_GROWTH = 4, MOST_REST_FACTOR = 64, LINE_BYTES = 128 };

/* Leaves the line empty if there is no such file. A launch allocates nothing, so not stdio. */
static void read_line(const char *path, char line[LINE_BYTES])
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t bytes = file < 0 ? 0 : read(file, line, LINE_BYTES - 1);
    line[bytes > 0 ? bytes : 0] = 0;
    if (file >= 0) close(file);
}

static struct core_time core_time_of_caller(void)
{
    char line[LINE_BYTES], *rest;
    read_line("/proc/thread-self/schedstat", line);
    const double ran = 1e-9 * (double)strtoull(line, &rest, 10);
    return (struct core_time){ran, 1e-9 * (double)strtoull(rest, NULL, 10)};
}

/* The fourth number is how many threads want a core just now. */
static bool machine_is_crowded(void)
{
    char line[LINE_BYTES], *rest = line;
    read_line("/proc/loadavg", line);
    for (int k = 0; k < 3; k++) (void)strtod(rest, &rest);
    const long wanting = strtol(rest, NULL, 10);
    return wanting > 4 && wanting > 2 * sysconf(_SC_NPROCESSORS_ONLN);
}

void crowding_book(struct crowding *crowding, int threads, double saved, double now)
{
    const double most_saved = 0.05, longest_rest = 1, thread_start = 1e-4;
    crowding->saved += saved;
    if (crowding->saved > most_saved) *crowding = (struct crowding){.saved = most_saved};
    if (crowding->saved > -CROWDING_LEAST_DELAY - threads * thread_start) return;

    const double factor = crowding->rest_factor ? crowding->rest_factor : FIRST_REST_FACTOR;
    *crowding =
        (struct crowding){.delay = fmax(-saved, -crowding->saved),
                          .rest_end = now + fmin(-crowding->saved * factor, longest_rest),
                          .rest_factor = factor < MOST_REST_FACTOR ? factor * REST_GROWTH : factor,
                          .before_rest = core_time_of_caller()};
}

/* Starting a team's threads takes several time slices on a crowded machine. On a quiet one, the
 * account gets enough for a slow start. */
static void open_account(struct crowding *crowding, int threads, double now)
{
    const double allowance = 0.02, usual_delay = 0.01, longest_delay = 0.03;
    const struct core_time so_far = core_time_of_caller();
    double delay = so_far.waited > so_far.ran ? fmin(so_far.waited, longest_delay) : 0;
    if (machine_is_crowded()) delay = fmax(delay, usual_delay);
    crowding_book(crowding, threads, delay ? -delay : allowance, now);
}

bool crowding_rests(struct crowding *crowding, int threads, double now)
{
    static atomic_bool has_started;
    if (!has_started && !atomic_exchange(&has_started, true)) open_account(crowding, threads, now);
    if (!crowding->rest_end || now < crowding->rest_end) return crowding->rest_end != 0;

    const double extension = 0.05;
    const struct core_time before = crowding->before_rest, after = core_time_of_caller();
    const double ran = after.ran - before.ran;
    const bool goes_on = ran > 0 && after.waited - before.waited > ran / 2;
    crowding->before_rest = after;
    crowding->rest_end = goes_on ? now + extension : 0;
    return goes_on;
}
