/* What one launch does to each of its arrays, from the plan of <weft/abi_footprint.h>. */
#ifndef WEFT_RUNTIME_QUEUE_FOOTPRINT_H
#define WEFT_RUNTIME_QUEUE_FOOTPRINT_H

#include "backends/backend.h"
#include "support/domain.h"

struct footprint_cache;

/* The plan of a kernel that has arrays: for all items, or with `item` for one. It also fills
 * `values`, unless that is NULL. */
static inline const weft_abi_plan *footprint_plan(const struct launch *launch, const int64_t *item,
                                                  bool wants_all, int64_t *values)
{
    return (const weft_abi_plan *)launch->kernel->footprint((void *)launch->arguments,
                                                            (int64_t *)item, wants_all, values);
}

/* Fills every member of footprint[0 .. array_count), but no extent past the array's rank. The range
 * may be empty. A launch is contested if its items may depend on each other though no two arrays
 * overlap. `*kept` belongs to the kernel, and is at first NULL. Needs the lock. */
weft_status footprints_find(struct footprint_cache **kept, const struct launch *launch,
                            weft_abi_footprint *footprint, bool *is_contested);

/* Whether no two items' windows share a byte, in an array that is WEFT_ABI_AFFINE. */
bool footprint_is_private(const weft_abi_footprint *footprint, const weft_range *range);

#endif
