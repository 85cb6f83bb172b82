/* Reads a launch's accesses off the plan of <weft/abi_footprint.h>. Whatever that leaves open is
 * taken to be anywhere in the bytes that the launch may touch. */
#include "runtime/plan/accesses.h"

#include "runtime/queue/footprint.h"
#include "support/range.h"

static const int64_t farthest = INT64_C(1) << 56;

struct lister {
    arena *memory;
    const struct work *work;
    const weft_abi_plan *plan;
    const int64_t *values;
    const struct domain *domains;
    access_list found;
};

bool accesses_can_be_listed(const struct launch *launch)
{
    for (int d = 0; d < WEFT_ABI_INDEX_AXES; d++)
        if (launch->range.lo[d] < -farthest || launch->range.hi[d] > farthest) return false;
    return true;
}

static void add_anywhere(struct lister *l, uint32_t array, enum access_kind kind)
{
    const weft_range *range = &l->work->launch.range;
    const struct span touched = l->work->operands[array].touched;
    struct access access = {kind, array, (int64_t)touched.low,
                            .bytes = (int64_t)span_bytes(touched)};
    for (int k = 0; k < WEFT_ABI_MAX_AXES; k++) {
        access.count[k] = k < WEFT_ABI_INDEX_AXES ? range_length(range, k) : 1;
        if (k < WEFT_ABI_INDEX_AXES) access.lo[k] = range->lo[k];
    }
    LIST_PUSH(l->memory, l->found, access);
}

/* Returns false, and adds nothing, if it reaches too far: a loop's end may not be known. */
static bool add_affine(struct lister *l, const weft_abi_address *at, const struct point_box *box,
                       int64_t bytes, enum access_kind kind)
{
    struct access access = {kind, (uint32_t)at->array, .bytes = bytes};
    wide address = (wide)(uintptr_t)l->work->operands[at->array].pointer +
                   (wide)at->scale * l->values[at->base] + at->constant;
    for (int k = 0; k < WEFT_ABI_MAX_AXES; k++) access.count[k] = 1;
    for (int k = 0; k < l->plan->axes; k++) {
        const wide stride = (wide)at->scale * l->values[at->slopes + k];
        if (!stride && k >= WEFT_ABI_INDEX_AXES) continue;
        if (stride > farthest || stride < -farthest) return false;
        access.stride[k] = (int64_t)stride;
        access.count[k] = box->hi[k] - box->lo[k] + 1;
        if ((wide)llabs(access.stride[k]) * access.count[k] > farthest) return false;
        if (k < WEFT_ABI_INDEX_AXES) access.lo[k] = box->lo[k];
        address += stride * box->lo[k];
    }
    if (address < -farthest || address > 4 * farthest) return false;
    access.address = (int64_t)address;
    LIST_PUSH(l->memory, l->found, access);
    return true;
}

static bool is_touched(const struct work *work, int64_t array)
{
    return array >= 0 && span_bytes(work->operands[array].touched);
}

static void add_certain_stores(struct lister *l)
{
    const weft_abi_site *site = PLAN_ROWS(l->plan, sites, weft_abi_site);
    for (int64_t k = 0; k < l->plan->sites.count; k++, site++) {
        const struct domain *domain = &l->domains[site->domain];
        if (site->flags & WEFT_ABI_SITE_STORES && is_touched(l->work, site->at.array) &&
            !domain->is_empty && !domain->guards)
            add_affine(l, &site->at, &domain->box, site->bytes, MUST_WRITE);
    }
}

static bool assumptions_hold(const struct lister *l, uint32_t array)
{
    const weft_abi_assumption *a = PLAN_ROWS(l->plan, assumptions, weft_abi_assumption);
    for (int64_t k = 0; k < l->plan->assumptions.count; k++, a++) {
        const struct domain *domain = &l->domains[a->domain];
        if (a->value.array != array || domain->is_empty) continue;
        struct space space = {(int)l->plan->axes, false};
        const struct interval span = box_bounds(&space, &domain->box, l->values + a->value.slopes);
        const wide start = (wide)a->value.scale * l->values[a->value.base] + a->value.constant;
        if (space.lost || start + a->value.scale * span.low < a->least ||
            start + a->value.scale * span.high > a->greatest)
            return false;
    }
    return true;
}

/* Each of these two returns whether it has said all about the array. */
static bool add_one_by_one(struct lister *l, uint32_t array)
{
    bool is_listed = false;
    const weft_abi_access *a = PLAN_ROWS(l->plan, accesses, weft_abi_access);
    for (int64_t k = 0; k < l->plan->accesses.count; k++, a++) {
        if (a->at.array != array) continue;
        const struct domain *domain = &l->domains[a->domain];
        const bool writes = a->flags & WEFT_ABI_ACCESS_WRITES;
        is_listed = true;
        if (domain->is_empty) continue;
        for (enum access_kind kind = MAY_READ; kind <= (writes ? MAY_WRITE : MAY_READ); kind++) {
            if (kind == MAY_READ && writes && !(a->flags & WEFT_ABI_ACCESS_UPDATES)) continue;
            if (a->flags & WEFT_ABI_ACCESS_ANYWHERE ||
                !add_affine(l, &a->at, &domain->box, a->bytes, kind))
                return false;
        }
    }
    return is_listed && assumptions_hold(l, array);
}

static bool add_as_window(struct lister *l, uint32_t array)
{
    const weft_abi_footprint *f = &l->work->launch.footprint[array];
    const struct operand *operand = &l->work->operands[array];
    const weft_range *range = &l->work->launch.range;
    if (!(f->flags & WEFT_ABI_AFFINE)) return false;
    for (enum access_kind kind = MAY_READ; kind <= MAY_WRITE; kind++) {
        if (!(kind == MAY_READ ? operand->reads : operand->writes)) continue;
        add_anywhere(l, array, kind);
        struct access *a = &l->found.items[l->found.count - 1];
        a->address = (int64_t)operand->pointer + f->low;
        a->bytes = f->high - f->low;
        for (int d = 0; d < 3; d++) a->address += (a->stride[d] = f->stride[d]) * range->lo[d];
    }
    return true;
}

/* Returns whether nothing overflowed. */
static bool evaluate(struct lister *l)
{
    const struct launch *launch = &l->work->launch;
    l->plan = footprint_plan(launch, NULL, true, NULL);
    int64_t *values = ARENA_ARRAY(l->memory, int64_t, l->plan->value_count);
    struct domain *domains = ARENA_ARRAY(l->memory, struct domain, l->plan->guards.count + 1);
    struct space space;
    footprint_plan(launch, NULL, true, values);
    domains_find(&space, l->plan, values, &launch->range, l->plan->guards.count, domains);
    l->values = values;
    l->domains = domains;
    return !space.lost && !values[WEFT_ABI_LOST_ANY];
}

access_list accesses_of(arena *memory, const struct work *work)
{
    struct lister l = {memory, work, .plan = NULL};
    const bool is_known = work->launch.kernel->footprint && evaluate(&l);
    for (uint32_t a = 0; a < work->operand_count; a++) {
        if (!is_touched(work, a)) continue;
        const int before = l.found.count;
        const bool is_planned = is_known && !work->launch.kernel->arrays[a].reduction;
        if (is_planned && add_one_by_one(&l, a)) continue;
        l.found.count = before;
        if (is_planned && add_as_window(&l, a)) continue;
        if (work->operands[a].reads) add_anywhere(&l, a, MAY_READ);
        if (work->operands[a].writes) add_anywhere(&l, a, MAY_WRITE);
    }
    if (is_known) add_certain_stores(&l);
    return l.found;
}
