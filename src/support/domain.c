/* Guards shrink a box where they can. Those that cut across it are kept, and searched. */
#include "support/domain.h"

#include <stddef.h>

enum verdict { NEVER, SOMETIMES, ALWAYS };

/* Keeps the points of an axis that are within slack / |slope| of the end that the slope favours. */
static void trim(struct point_box *box, int k, int64_t slope, wide slack)
{
    const uint64_t size = slope < 0 ? 0 - (uint64_t)slope : (uint64_t)slope;
    if (slack >= (wide)size * ((uint64_t)box->hi[k] - (uint64_t)box->lo[k])) return;
    const wide steps = size == 1 ? slack : slack >> 64 ? slack / size : (uint64_t)slack / size;
    if (slope > 0)
        box->lo[k] = (int64_t)(box->hi[k] - steps);
    else
        box->hi[k] = (int64_t)(box->lo[k] + steps);
}

/* Shrinks a box towards the points that pass a guard, and says how many of those left do. */
static enum verdict obey(struct space *space, struct point_box *box,
                         const struct linear_guard *guard)
{
    const struct interval span = box_bounds(space, box, guard->slopes);
    const wide low = span.low + guard->base, high = span.high + guard->base;
    if (guard->is_inequality ? low >= 0 : low > 0 || high < 0) return ALWAYS;
    if (space->lost || high < 0 || low == high) return NEVER;
    int moving = 0, last = 0;
    for (int k = 0; k < space->axes; k++) {
        if (!guard->slopes[k] || box->lo[k] == box->hi[k]) continue;
        if (guard->is_inequality) trim(box, k, guard->slopes[k], high);
        moving++;
        last = k;
    }
    if (moving > 1 || (!guard->is_inequality && low && high)) return SOMETIMES;
    if (guard->is_inequality) return ALWAYS;
    if ((low == 0) == (guard->slopes[last] > 0))
        box->lo[last]++;
    else
        box->hi[last]--;
    return ALWAYS;
}

static void narrow(struct space *space, struct domain *d, const struct domain *outer)
{
    d->box = outer->box;
    d->guards = d->own.next = outer->guards;
    d->guarded = outer->guarded;
    const enum verdict passes = outer->is_empty ? NEVER : obey(space, &d->box, &d->own);
    d->is_empty = passes == NEVER;
    if (passes != SOMETIMES) return;
    d->guards = &d->own;
    for (int k = 0; k < space->axes; k++) d->guarded |= (unsigned)(d->own.slopes[k] != 0) << k;
}

void domains_find(struct space *space, const weft_abi_plan *plan, const int64_t *values,
                  const weft_range *range, int64_t guards, struct domain *domains)
{
    *space = (struct space){(int)plan->axes, false};
    /* No loop is taken to run 2^56 times. */
    for (int k = 0; k < space->axes; k++) {
        domains->box.lo[k] = k < WEFT_ABI_INDEX_AXES ? range->lo[k] : 0;
        domains->box.hi[k] = k < WEFT_ABI_INDEX_AXES ? range->hi[k] - 1 : INT64_C(1) << 56;
    }
    domains->guards = NULL;
    domains->guarded = 0;
    domains->is_empty = false;
    const weft_abi_guard *row = PLAN_ROWS(plan, guards, weft_abi_guard);
    for (struct domain *d = domains + 1; d <= domains + guards; d++, row++) {
        d->own.base = (wide)values[row->base] + row->constant;
        d->own.slopes = values + row->slopes;
        d->own.is_inequality = row->is_inequality;
        narrow(space, d, &domains[row->domain]);
    }
}

/* Returns the worst that any guard says of the box, after two rounds of shrinking it. */
static enum verdict obey_all(struct space *space, const struct domain *d, struct point_box *box)
{
    enum verdict worst = SOMETIMES;
    for (int round = 0; round < 2 && worst == SOMETIMES; round++) {
        worst = ALWAYS;
        for (const struct linear_guard *guard = d->guards; guard && worst; guard = guard->next) {
            const enum verdict passes = obey(space, box, guard);
            if (passes < worst) worst = passes;
        }
    }
    return worst;
}

/* Fixes an axis at one end, or near it if the guards forbid the end itself. */
static enum verdict fix(struct space *space, const struct domain *d, struct point_box *box, int k,
                        bool at_top)
{
    for (int tries = 0; tries < 8; tries++) {
        struct point_box fixed = *box;
        fixed.lo[k] = fixed.hi[k] = at_top ? box->hi[k] : box->lo[k];
        const enum verdict passes = obey_all(space, d, &fixed);
        if (passes || box->lo[k] == box->hi[k]) return *box = fixed, passes;
        at_top ? box->hi[k]-- : box->lo[k]++;
    }
    return NEVER;
}

/* Looks for a box of points that all pass the guards, and that holds a high or a low value of
 * slopes . point. It tries the corner, and then fixes the steepest axes first. That finds the
 * extreme for the usual guards. */
static struct interval search(struct space *space, const struct domain *d, const int64_t *slopes,
                              bool wants_high)
{
    struct point_box box = d->box;
    for (int k = 0; k < space->axes; k++)
        box.lo[k] = box.hi[k] = slopes[k] && wants_high == (slopes[k] > 0) ? box.hi[k] : box.lo[k];
    enum verdict passes = obey_all(space, d, &box);
    if (!passes) {
        box = d->box;
        passes = obey_all(space, d, &box);
    }
    while (passes == SOMETIMES) {
        int best = -1;
        wide steepest = -1;
        for (int k = 0; k < space->axes; k++) {
            const wide size = slopes[k] < 0 ? -(wide)slopes[k] : slopes[k];
            if (d->guarded >> k & 1 && box.lo[k] < box.hi[k] && size > steepest)
                best = k, steepest = size;
        }
        passes = best < 0 ? obey_all(space, d, &box)
                          : fix(space, d, &box, best, steepest && wants_high == (slopes[best] > 0));
    }
    return passes ? box_bounds(space, &box, slopes) : (struct interval){1, 0};
}

struct interval domain_extremes(struct space *space, const struct domain *domain,
                                const int64_t *slopes)
{
    const struct interval a = search(space, domain, slopes, false),
                          b = search(space, domain, slopes, true);
    if (a.low > a.high || b.low > b.high) return a.low > a.high ? b : a;
    return (struct interval){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}
