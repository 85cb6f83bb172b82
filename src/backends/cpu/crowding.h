/* Whether a queue's team is worth calling.
 *
 * A team waits for its last thread. Where other programs crowd the cores, that is a time slice or
 * more at each launch, however short. So a queue keeps an account of the time that its team has
 * saved, and when that is overdrawn, gives the team a rest. Rests grow while the team keeps losing.
 */
#ifndef WEFT_BACKENDS_CPU_CROWDING_H
#define WEFT_BACKENDS_CPU_CROWDING_H

/* All zeros at first. Times are in seconds. */
struct crowding {
    double saved;
    double delay;    /* what the team lost before its last rest */
    double rest_end; /* by clock_seconds */
    double rest_factor;
};

/* A run that is shorter has waited for no time slice. */
#define CROWDING_LEAST_DELAY 1e-3

/* Starting a team's threads takes several time slices. So before the process's first team, this
 * begins a rest if the caller has waited for a core for longer than it has run. Otherwise it gives
 * the account enough for a slow start. */
void crowding_start(struct crowding *crowding, int threads, double now);

/* Books a run that ended `now`, and that the team made faster by `saved`, which may be negative. */
void crowding_book(struct crowding *crowding, int threads, double saved, double now);

#endif
