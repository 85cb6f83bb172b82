/* A quiet machine's rare delays are paid out of savings. Those are capped, so that a machine that
 * becomes crowded is soon noticed, and so are rests, for one that becomes quiet. */
#include "backends/cpu/crowding.h"

#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_REST_FACTOR = 4, REST_GROWTH = 4, MOST_REST_FACTOR = 64 };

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
                          .rest_factor = factor < MOST_REST_FACTOR ? factor * REST_GROWTH : factor};
}

void crowding_start(struct crowding *crowding, int threads, double now)
{
    static atomic_bool has_started;
    if (has_started || atomic_exchange(&has_started, true)) return;
    char line[128], *rest;
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    if (!file) return;
    if (fgets(line, sizeof line, file)) {
        const double allowance = 0.02, longest_delay = 0.03;
        const double ran = 1e-9 * (double)strtoull(line, &rest, 10);
        const double waited = 1e-9 * (double)strtoull(rest, NULL, 10);
        /* Each thread that starts on a crowded machine waits for its own time slice. */
        if (waited > ran) crowding->rest_factor = fmin(2.0 * threads, MOST_REST_FACTOR);
        crowding_book(crowding, threads, waited > ran ? -fmin(waited, longest_delay) : allowance,
                      now);
    }
    fclose(file);
}
