/* What launches that follow each other mean to each other: which are dead, and how the rest depend
 * on one another. */
#ifndef WEFT_RUNTIME_PLAN_DESCRIBE_H
#define WEFT_RUNTIME_PLAN_DESCRIBE_H

#include "runtime/queue/work.h"
#include "support/arena.h"

/* The chain leaves out each launch whose stores are all overwritten before anything reads them. */
struct description {
    struct chain chain;
    const size_t *sources; /* for each of its launches, its place among the works */
};

/* For at most LONGEST_CHAIN launches that may be fused. */
struct description describe_chain(arena *memory, const struct work *const *works, size_t count);

#endif
