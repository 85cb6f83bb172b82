/* A back end's queue, with the memory that the runtime keeps beside it. */
#ifndef WEFT_RUNTIME_QUEUE_LANE_H
#define WEFT_RUNTIME_QUEUE_LANE_H

#include "runtime/core/device.h"

enum { RESULT_BYTES = 16384 };

struct lane {
    weft_device *device;
    void *native;
    uint64_t number; /* from 1, and never used again */
    /* Device memory that stands in for memory that is not a buffer. It only grows. */
    void *staging;
    size_t staging_bytes;
    /* Host memory for what a launch was sent there, and then for what it left. It only grows. */
    char *snapshots;
    size_t snapshot_bytes; /* of each half */
    /* RESULT_BYTES that both sides can reach, if the back end has such memory. */
    void *results;
    char *results_on_host;

    struct stopwatch *stopwatches; /* the planner's, or NULL */

    /* For the profiler. Timers are under the runtime's lock. */
    bool capturing;
    uint64_t ticket; /* of the work being performed */
    struct timer *first_timer, *last_timer, *spare_timers;
    size_t pending_count;
    double busy_until;
};

weft_status lane_open(struct lane *lane, weft_device *device);
weft_status lane_adopt(struct lane *lane, weft_device *device, void *handle); /* the program's */

/* The lane must be idle for this, and for growing its memory. The second needs the lock, and may
 * wait. */
void lane_close(struct lane *lane);
weft_status lane_grow_staging(struct lane *lane, size_t bytes);
weft_status lane_grow_snapshots(struct lane *lane, size_t bytes);

/* Whether the lane has mapped memory for results, which is made on the first call. */
bool lane_has_results(struct lane *lane);

#endif
