/* The plans that a queue has used lately. A time step's are found again by a hash of all that they
 * depend on. It belongs to the thread that is flushing the queue. */
#ifndef WEFT_RUNTIME_PLAN_CACHE_H
#define WEFT_RUNTIME_PLAN_CACHE_H

#include "runtime/plan/plan.h"

enum { KEPT_PLANS = 64 };

struct kept_plan {
    uint64_t key[2], last_use;
    struct plan *plan;
    /* What the log was last told. */
    const char *ending;
    size_t losers;
};

/* All zeros is empty. */
struct plan_cache {
    struct kept_plan plans[KEPT_PLANS];
    uint64_t uses, misses; /* the second, in a row */
};

/* Finds or makes the plan for these launches. A device would compile it, so while its chains are
 * not repeating, one gets no `plan` until it comes again. */
weft_status plan_cache_get(struct plan_cache *cache, struct lane *lane,
                           const struct work *const *works, size_t count, struct kept_plan **out);

void plan_cache_clear(struct plan_cache *cache);

#endif
