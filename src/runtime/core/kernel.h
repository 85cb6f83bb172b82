/* What the runtime keeps for each kernel on each device. */
#ifndef WEFT_RUNTIME_CORE_KERNEL_H
#define WEFT_RUNTIME_CORE_KERNEL_H

#include <stdatomic.h>

#include "runtime/queue/lane.h"

/* How fast launches of about one size have run by themselves. */
struct pace {
    _Atomic float item_seconds; /* 0 if it is not known */
    _Atomic int tries;
    atomic_bool is_fused; /* they were, when they were last in a run */
    /* How many launches ended with one of them when the host last faulted, and how often in a row.
     */
    atomic_uint faulted_chain, faults;
};

enum { PACES = 40 };

struct kernel_state {
    struct kernel_state *next;  /* for the same kernel */
    struct kernel_state *older; /* of all kernels */
    const weft_device *device;
    void *cache;                        /* the back end's */
    struct footprint_cache *footprints; /* or NULL */
    struct answers *answers;            /* of its proof; or NULL */
    struct pools *pools;                /* the latest first */
    struct scratch_answers *scratch;    /* or NULL */
    bool is_preparing;                  /* a thread is using the cache with the lock dropped */
    bool is_foreseen;
    atomic_bool has_run;
    struct pace paces[PACES]; /* by the binary logarithm of their items */
};

/* Fails for a descriptor that another release built. */
weft_status kernel_check_version(const weft_abi_kernel *kernel);

/* Fails if the device cannot run the kernel. Needs the lock. */
weft_status kernel_state_get(const weft_abi_kernel *kernel, const weft_device *device,
                             struct kernel_state **out);

/* Has the back end make ready for a launch or a fused run. `first` is the state of the first
 * launch's kernel. Needs the lock, and may wait. */
weft_status kernel_prepare(struct kernel_state *first, struct lane *lane,
                           const struct launch *launches, size_t count, void **prepared);

#endif
