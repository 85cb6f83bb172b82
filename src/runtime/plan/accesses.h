/* The loads and stores of one launch, as numbers. */
#ifndef WEFT_RUNTIME_PLAN_ACCESSES_H
#define WEFT_RUNTIME_PLAN_ACCESSES_H

#include <weft/abi_footprint.h>

#include "runtime/queue/work.h"
#include "support/arena.h"

enum access_kind {
    MAY_READ,
    MAY_WRITE,
    MUST_WRITE /* some of what MAY_WRITE says */
};

/* The bytes at `address` + stride . n, for each n from 0 to below `count`. The first three axes
 * are the indices, from `lo`, and the others are loops within an item. No sum overflows. */
struct access {
    enum access_kind kind;
    uint32_t array;
    int64_t address, bytes;
    int64_t lo[WEFT_ABI_INDEX_AXES];
    int64_t stride[WEFT_ABI_MAX_AXES], count[WEFT_ABI_MAX_AXES];
};

typedef LIST(struct access) access_list;

/* Whether the launch's indices are small enough for that. */
bool accesses_can_be_listed(const struct launch *launch);

access_list accesses_of(arena *memory, const struct work *work);

#endif
