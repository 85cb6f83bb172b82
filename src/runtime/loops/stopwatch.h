/* Times work on a device's queue, by the device's own clock. Only the caller uses the queue. */
#ifndef WEFT_RUNTIME_LOOPS_STOPWATCH_H
#define WEFT_RUNTIME_LOOPS_STOPWATCH_H

#include "runtime/queue/queue.h"

/* All zeros has not been started. */
struct stopwatch {
    weft_queue *queue;
    void *start;
};

void stopwatch_start(struct stopwatch *watch, weft_queue *queue);

/* If the time `is_wanted`, waits for the work and gives its seconds. Otherwise, or on failure, 0.
 */
double stopwatch_stop(struct stopwatch *watch, bool is_wanted);

#endif
