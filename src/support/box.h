/* Boxes of items, positions or cells. */
#ifndef WEFT_SUPPORT_BOX_H
#define WEFT_SUPPORT_BOX_H

#include <stdbool.h>
#include <stdint.h>

enum { GRID_DIMENSIONS = 3 };

/* [lo, hi) in each dimension. */
struct box {
    int64_t lo[GRID_DIMENSIONS], hi[GRID_DIMENSIONS];
};

static inline int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b && (a < 0) != (b < 0));
}

static inline int64_t box_length(const struct box *box, int dimension)
{
    return box->hi[dimension] - box->lo[dimension];
}

static inline bool box_is_empty(const struct box *box)
{
    return box_length(box, 0) <= 0 || box_length(box, 1) <= 0 || box_length(box, 2) <= 0;
}

static inline double box_volume(const struct box *box)
{
    if (box_is_empty(box)) return 0;
    return (double)box_length(box, 0) * (double)box_length(box, 1) * (double)box_length(box, 2);
}

static inline bool box_is_within(const struct box *part, const struct box *whole)
{
    for (int d = 0; d < GRID_DIMENSIONS; d++)
        if (part->lo[d] < whole->lo[d] || part->hi[d] > whole->hi[d]) return false;
    return true;
}

/* Widens a box to hold another. Both count, even if they are empty. */
static inline void box_join(struct box *box, const struct box *more)
{
    for (int d = 0; d < GRID_DIMENSIONS; d++) {
        if (more->lo[d] < box->lo[d]) box->lo[d] = more->lo[d];
        if (more->hi[d] > box->hi[d]) box->hi[d] = more->hi[d];
    }
}

static inline struct box box_intersect(struct box box, const struct box *other)
{
    for (int d = 0; d < GRID_DIMENSIONS; d++) {
        if (other->lo[d] > box.lo[d]) box.lo[d] = other->lo[d];
        if (other->hi[d] < box.hi[d]) box.hi[d] = other->hi[d];
    }
    return box;
}

static inline bool boxes_meet(const struct box *a, const struct box *b)
{
    const struct box both = box_intersect(*a, b);
    return !box_is_empty(&both);
}

#endif
