/* Where each run of a loop goes: to a device, to the CPU, or to the program's own code. */
#ifndef WEFT_RUNTIME_LOOPS_PLACEMENT_H
#define WEFT_RUNTIME_LOOPS_PLACEMENT_H

#include "runtime/loops/contest.h"
#include "runtime/loops/gpu.h"
#include "runtime/loops/team.h"
#include "runtime/memory/shadow.h"
#include "runtime/queue/queue.h"

/* The device is the one that was named, or else the GPU. */
enum side { ON_CPU, ON_DEVICE, SIDES };

/* Runs are told apart by the bits in their number of iterations. */
enum { SIZES = 32 };

/* What is known of a loop at one size. */
struct size {
    struct demand demand;
    struct contest contest;
    unsigned shadows_seen;
    bool shuns_gpu; /* when it was last placed */
};

/* What one thread has learned of one loop. */
struct history {
    uint64_t host_runs; /* in a row */
    uint64_t rest_end;  /* in loops passed */
    unsigned rest_era;
    struct cause *cause;  /* of the last run on the host */
    const char *reason;   /* its constant text, or NULL */
    struct size *resting; /* that of the last run, if the program's own code won it */
    bool has_met_device;
    unsigned refused_era; /* 1 + the GPU's era in which only the device refused it; or 0 */
    struct size sizes[SIZES];
};

/* What some launches on the CPU took. One that is deferred, or that ends a chain of others, takes
 * another time than its call does. */
struct outlay {
    double seconds, call_seconds;
    double heavy_bytes, heavy_seconds; /* of those that the planner has timed */
    int64_t iterations;
    bool is_unknown; /* a call's time has nothing to stand in for it */
    bool is_guarded; /* to run one as written would take its arrays from a chain */
    bool is_fused;
};

/* The same for a region that one thread may run. The size that has taken longest decides for all,
 * since a run's size is known only once it is over. */
struct region_history {
    atomic_flag is_taken;
    int main;
    unsigned shadows_seen;
    struct outlay outlay; /* of the run that has taken it */
    struct {
        struct contest contest;
        double seconds;
    } sizes[SIZES];
};

/* A loop that the host is running, and that is being timed. */
struct timing {
    const weft_abi_loop *loop; /* or NULL */
    struct size *size;
    int64_t start;
};

/* As weft_abi_loop_launch. */
int placement_launch(weft_abi_attempt *attempt, const weft_range *range, const void *arguments);

void placement_end_loop(struct timing *timing);

/* For a run that goes straight to the host. */
void placement_count_rest(const weft_abi_module *module, const struct history *history);

/* The first may set `is_as_written`. The second is called only if it has set `opened`. */
void placement_begin_region(struct region_history *history, struct team *team);
void placement_end_region(struct region_history *history, const struct team *team);

/* Opens it. NULL if there is none, or it is out of reach. */
const weft_device *placement_named_device(void);

/* Whether the check device was named. */
bool placement_checks(void);

/* What was decided in an earlier one no longer holds. */
static inline unsigned placement_era(void)
{
    return atomic_load_explicit(&gpu_era, memory_order_relaxed) +
           atomic_load_explicit(&shadows_made, memory_order_relaxed);
}

#endif
