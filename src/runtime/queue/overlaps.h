/* Which of a launch's arrays may share a byte that one of them writes. A pool is as many arrays as
 * it has stored pointers, which are called its rows. */
#ifndef WEFT_RUNTIME_QUEUE_OVERLAPS_H
#define WEFT_RUNTIME_QUEUE_OVERLAPS_H

#include "runtime/queue/work.h"
#include "support/domain.h"

#define ANY_BYTES ((struct interval){INT64_MIN, INT64_MAX})

struct overlaps {
    const struct work *work;
    struct overlapped_array *arrays;
    bool *pairs;
    int64_t changing;    /* see weft_abi_array_bit: those that another array may write */
    bool rows_are_apart; /* within each pool that is written, or that holds another's pointers */
};

/* It must be ended, also after a failure. */
weft_status overlaps_begin(struct overlaps *overlaps, const struct work *work);
void overlaps_end(struct overlaps *overlaps);

/* Says that the launch may touch these bytes from each of a pool's pointers. */
void overlaps_add_row_bytes(struct overlaps *overlaps, int64_t array, struct interval bytes);
/* After all of those, and before any question. */
weft_status overlaps_find(struct overlaps *overlaps);

bool overlaps_meet(const struct overlaps *overlaps, int64_t first, int64_t second);
bool overlaps_is_alone(const struct overlaps *overlaps, int64_t array);

#endif
