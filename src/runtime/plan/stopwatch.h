/* Times work on a lane for the planner, and never waits. On the host a time is known at once. On a
 * device it is known when some later call has found the work to be over, and is then kept. */
#ifndef WEFT_RUNTIME_PLAN_STOPWATCH_H
#define WEFT_RUNTIME_PLAN_STOPWATCH_H

#include "runtime/queue/lane.h"

/* Gets the seconds, and the `scale` that came with it. */
typedef void stopwatch_keeper(void *subject, double seconds, double scale);

struct stopwatch {
    stopwatch_keeper *keep; /* NULL once it is cancelled */
    void *subject;
    double scale;
    double start;
    void *events[2];
    uint64_t ticket; /* 0 while it is free */
};

/* Gives `wanted` on the host, one of the lane's own on a device, or NULL if all those are running.
 */
struct stopwatch *stopwatch_start(struct lane *lane, struct stopwatch *wanted);

/* Returns the seconds if they are known. The stopwatch may be NULL. */
double stopwatch_stop(struct lane *lane, struct stopwatch *stopwatch);

/* Keeps the times of all work up to a ticket, which must be over. */
void stopwatches_read(struct lane *lane, uint64_t completed);

/* For when a subject is about to be freed. */
void stopwatches_cancel(struct lane *lane);

void stopwatches_destroy(struct lane *lane);

#endif
