/* Where each run of a loop goes: to the CPU, to the device, or to the program's own code. */
#ifndef WEFT_RUNTIME_LOOPS_PLACEMENT_H
#define WEFT_RUNTIME_LOOPS_PLACEMENT_H

#include "runtime/loops/team.h"
#include "runtime/queue/queue.h"

/* The device is the one that was named, or else the GPU. */
enum side { ON_CPU, ON_DEVICE, SIDES };

/* What one thread has learned of one loop. */
struct history {
    uint64_t host_runs; /* in a row */
    uint64_t rest_end;  /* in loops passed */
    unsigned rest_era;
    struct cause *cause; /* of the last run on the host */
    const char *reason;  /* its constant text, or NULL */
};

struct region_history {
    int unused;
};

struct course {
    bool may_rest;
};

struct timing {
    const weft_abi_loop *loop;
};

/* As weft_abi_loop_launch. */
int placement_launch(weft_abi_attempt *attempt, const weft_range *range, const void *arguments);

/* Whether the check device was named. */
bool placement_checks(void);

static inline unsigned placement_era(void)
{
    return 0;
}

static inline void placement_count_rest(struct history *history)
{
    (void)history;
}
static inline void placement_end_loop(struct timing *timing)
{
    (void)timing;
}
static inline void placement_begin_region(struct region_history *h, struct team *t)
{
    (void)h, (void)t;
}
static inline void placement_end_region(struct region_history *h, struct team *t)
{
    (void)h, (void)t;
}

#endif
