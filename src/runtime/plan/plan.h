/* A plan cuts a sequence of work into the runs that a device does as one. It serves any sequence
 * with the same kernels, ranges, footprints and pointers. One thread uses a plan at a time, and
 * without the runtime's lock. */
#ifndef WEFT_RUNTIME_PLAN_PLAN_H
#define WEFT_RUNTIME_PLAN_PLAN_H

#include "runtime/queue/work.h"

enum fusion_mode { FUSION_OFF, FUSION_ON, FUSION_FORCED };

/* What WEFT_FUSION says. */
enum fusion_mode fusion_mode(void);

/* How long a run has taken, at about its best. 0 is not known. */
struct record {
    double fused_seconds, apart_seconds;
    unsigned calls, fused_calls;
    bool loses;
};

struct plan_run {
    size_t first, count; /* of the works, with those that are dead */
    size_t live_count;
    char *name;  /* if the count is over 1 */
    char *apart; /* why its first is not fused with the work before */
    size_t bytes, saved_bytes;
    void *schedule, *prepared;
    struct record record;
};

struct plan {
    size_t count;
    bool *is_dead;
    char **declined; /* for each work, why the device would not have it in the run before */
    struct plan_run *runs;
    size_t run_count;
    /* Room for a run's live launches, side by side. */
    const struct work **works;
    struct launch *launches;
};

/* What keeps this work out of any run, after "it", or NULL. */
const char *work_why_alone(const struct work *work);

/* The bytes that it moves when it runs by itself, and how many are enough for fusion to pay.
 */
size_t work_bytes(const struct work *work);
size_t heavy_bytes_on(const weft_device *device);

weft_status plan_make(struct lane *lane, const struct work *const *works, size_t count,
                      struct plan **out);
void plan_destroy(struct plan *plan);

/* Has the device make ready for each fused run, and plans again where it declines. */
weft_status plan_prepare(struct plan *plan, struct lane *lane, const struct work *const *works);

/* A run's live launches as one step, which lasts until the next is asked for. */
struct step plan_step(struct plan *plan, const struct plan_run *run,
                      const struct work *const *works);

/* ---- perform.c ---- */

/* Performs a prepared plan. With `checks`, runs are timed, and one that loses is done launch by
 * launch, each of which must then be prepared. Adds what fusion saved to `*saved_seconds`. */
weft_status plan_perform(struct plan *plan, struct lane *lane, const struct work *const *works,
                         bool checks, double *saved_seconds);

struct pace *pace_of(const struct work *work);

/* Whether a heavy launch should run by itself for now, so that there is a time to beat. */
bool work_needs_timing(const struct work *work);

/* The sum of such times. It errs low, as launches that were not timed count for nothing. */
double works_seconds_apart(const struct work *const *works, size_t count);

/* As work_perform, and times the launch. */
weft_status work_perform_timed(const struct work *work, struct lane *lane);

#endif
