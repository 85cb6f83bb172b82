/* Lays the launches of a chain out on one grid, as backends/chain.h has it. */
#ifndef WEFT_RUNTIME_PLAN_GRID_H
#define WEFT_RUNTIME_PLAN_GRID_H

#include "runtime/plan/regions.h"

/* What a launch does to some of an object. */
struct touch {
    enum access_kind kind;
    uint32_t launch, array, object;
    struct region region;
};

typedef LIST(struct touch) touch_list;

struct grid {
    struct chain_object *objects;
    size_t object_count;
    /* One of each for each launch. A link has no dependences yet, and nothing in it is dead. */
    struct chain_link *links;
    touch_list *touches;
};

struct grid grid_lay_out(arena *memory, const struct work *const *works, size_t count);

#endif
