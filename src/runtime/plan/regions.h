/* Accesses as boxes in an array of rows and planes, and the items at which two of them meet.
 *
 * A region's x counts bytes, and may run past either end of a row, so one byte has several names.
 * Any pitches give right answers. Those that the program had in mind give sharp ones. */
#ifndef WEFT_RUNTIME_PLAN_REGIONS_H
#define WEFT_RUNTIME_PLAN_REGIONS_H

#include "runtime/plan/accesses.h"

/* In one dimension, an item touches first + step * (its index - the least) + [0, width). */
struct extent {
    int index; /* or -1 */
    int64_t first, step, width;
};

struct region {
    struct box items;
    struct extent along[GRID_DIMENSIONS];
    struct box hull;
    bool is_dense; /* the access leaves no gap in it */
};

/* `start` is the address of the object's first cell. */
struct region region_of(const struct access *access, const struct chain_object *object,
                        int64_t start);

/* Widens a region to hold another, if they are neighbouring points of one stencil. */
bool region_absorb(struct region *region, const struct region *other);

/* Whether two regions of one object may share a byte. If so, a `meeting` that is not
 * NULL gets the `distances` and `waiting` of b's dependence on a. */
struct placed_region {
    const struct region *region;
    const struct chain_link *link;
};
bool regions_meet(const struct chain_object *object, struct placed_region a, struct placed_region b,
                  struct dependence *meeting);

#endif
