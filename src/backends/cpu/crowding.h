/* Whether a queue's team is worth calling.
 *
 * A team waits for its last thread. Where other programs crowd the cores, that is a time slice or
 * more at each launch, however short. So a queue keeps an account of the time that its team has
 * saved, and when that is overdrawn, gives the team a rest. Rests grow while the team keeps losing.
 */
#ifndef WEFT_BACKENDS_CPU_CROWDING_H
#define WEFT_BACKENDS_CPU_CROWDING_H

#include <stdbool.h>

/* How long a thread has run, and how long it has waited for a core. */
struct core_time {
    double ran, waited;
};

/* All zeros at first. Times are in seconds. */
struct crowding {
    double saved;
    double delay;    /* what the team lost before its last rest */
    double rest_end; /* by clock_seconds; 0 when the team is at work */
    double rest_factor;
    struct core_time before_rest;
};

/* A run that is shorter has waited for no time slice. */
#define CROWDING_LEAST_DELAY 1e-3

/* Whether the team rests `now`. To try it costs time slices, so a rest goes on for as long as the
 * caller itself has to wait for a core. */
bool crowding_rests(struct crowding *crowding, int threads, double now);

/* Books a run that ended `now`, and that the team made faster by `saved`, which may be negative. */
void crowding_book(struct crowding *crowding, int threads, double saved, double now);

#endif
