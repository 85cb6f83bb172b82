/* Sets of points, which are items with the iteration counts of their loops. A domain is a box, less
 * what some linear guards rule out. The box bounds anything that is linear in a point, and such a
 * thing is certain to take its value at any point that passes the guards.
 *
 * Sums have 128 bits and cannot overflow. A product that is too large sets `lost`, after which no
 * answer means anything. */
#ifndef WEFT_SUPPORT_DOMAIN_H
#define WEFT_SUPPORT_DOMAIN_H

#include <stdbool.h>

#include <weft/abi.h>
#include <weft/abi_footprint.h>

__extension__ typedef __int128 wide;

#define PLAN_ROWS(plan, rows, T) ((const T *)((const int64_t *)(plan) + (plan)->rows.start))

struct space {
    int axes;
    bool lost;
};

struct point_box {
    int64_t lo[WEFT_ABI_MAX_AXES], hi[WEFT_ABI_MAX_AXES]; /* both inside */
};

/* base + slopes . point is at least zero or, if not is_inequality, is not zero. */
struct linear_guard {
    wide base;
    const int64_t *slopes;
    bool is_inequality;
    const struct linear_guard *next;
};

struct domain {
    struct point_box box;
    const struct linear_guard *guards; /* those that the box does not say all about */
    unsigned guarded;                  /* a bit for each axis that they mention */
    bool is_empty;
    struct linear_guard own;
};

/* Both ends are inside. It is empty if low > high. */
struct interval {
    wide low, high;
};

/* Fills domains[0 .. guards] for a plan's first guards, over a range that is not empty. */
void domains_find(struct space *space, const weft_abi_plan *plan, const int64_t *values,
                  const weft_range *range, int64_t guards, struct domain *domains);

static inline wide space_product(struct space *space, int64_t a, int64_t b)
{
    const wide product = (wide)a * b;
    if (__builtin_expect((uint64_t)(product >> 104) + 1 <= 1, 1)) return product;
    space->lost = true;
    return 0;
}

/* The least and greatest of slopes . point. */
static inline struct interval box_bounds(struct space *space, const struct point_box *box,
                                         const int64_t *slopes)
{
    struct interval sum = {0, 0};
    for (int k = 0; k < space->axes; k++) {
        if (!slopes[k]) continue;
        sum.low += space_product(space, slopes[k], slopes[k] < 0 ? box->hi[k] : box->lo[k]);
        sum.high += space_product(space, slopes[k], slopes[k] < 0 ? box->lo[k] : box->hi[k]);
    }
    return sum;
}

/* A low and a high value that slopes . point takes on a domain with guards, if any are found. */
struct interval domain_extremes(struct space *space, const struct domain *domain,
                                const int64_t *slopes);

#endif
