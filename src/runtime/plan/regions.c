/* Two addresses are equal if their x, y and z are, or if one names the byte from a row or a plane
 * further on. A region is kept to little more than a row and a plane, so there are few such cases,
 * and each is a question about boxes. */
#include "runtime/plan/regions.h"

enum { X, Y, Z };

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* ---- From an access ---- */

static int64_t travel(const struct region *r, int d)
{
    const struct extent *e = &r->along[d];
    return e->index < 0 ? 0 : e->step * (box_length(&r->items, e->index) - 1);
}

static void find_hull(struct region *r)
{
    for (int d = X; d <= Z; d++) {
        r->hull.lo[d] = r->along[d].first + least(travel(r, d), 0);
        r->hull.hi[d] = r->along[d].first + most(travel(r, d), 0) + r->along[d].width;
    }
}

static void widen(struct extent *e, int64_t distance)
{
    e->first += least(distance, 0);
    e->width += llabs(distance);
}

/* Of the indices that move along one dimension, the last to be added stays apart. */
static void add_axis(struct region *r, const struct chain_object *object, int axis, int64_t stride,
                     int64_t count)
{
    int d = Z;
    while (d > X && (!object->pitch[d] || stride % object->pitch[d])) d--;
    struct extent *e = &r->along[d];
    const int64_t step = d == X ? stride : stride / object->pitch[d];
    r->is_dense &= llabs(step) <= e->width + llabs(travel(r, d));
    if (axis >= WEFT_ABI_INDEX_AXES) {
        widen(e, step * (count - 1));
        return;
    }
    widen(e, travel(r, d));
    e->index = axis;
    e->step = step;
}

/* From the shortest stride to the longest. */
static void add_axes(struct region *r, const struct access *a, const struct chain_object *object)
{
    for (unsigned done = 0;;) {
        int next = -1;
        for (int k = 0; k < WEFT_ABI_MAX_AXES; k++)
            if (!(done >> k & 1) && a->stride[k] && a->count[k] > 1 &&
                (next < 0 || llabs(a->stride[k]) < llabs(a->stride[next])))
                next = k;
        if (next < 0) return;
        done |= 1U << next;
        add_axis(r, object, next, a->stride[next], a->count[next]);
    }
}

/* The bytes of a plane, or for Y of a row, from the region's first to its last. */
static void bytes_below(const struct box *hull, const struct chain_object *object, int d,
                        int64_t *low, int64_t *high)
{
    *low = hull->lo[X] + (d == Z ? hull->lo[Y] * object->pitch[Y] : 0);
    *high = hull->hi[X] + (d == Z ? (hull->hi[Y] - 1) * object->pitch[Y] : 0);
}

/* What runs through several rows, or planes, is taken to fill them. */
static void spill(struct region *r, const struct chain_object *object, int d)
{
    const int64_t pitch = object->pitch[d];
    int64_t low, high;
    bytes_below(&r->hull, object, d, &low, &high);
    if (!pitch || high - low <= pitch + pitch / 2) return;
    r->along[X] = (struct extent){-1, .width = object->pitch[Y]};
    if (d == Z) r->along[Y] = (struct extent){-1, .width = (pitch - 1) / object->pitch[Y] + 1};
    r->along[d].first += floor_divide(low, pitch);
    r->along[d].width += floor_divide(high - 1, pitch) - floor_divide(low, pitch);
    r->is_dense = false;
    find_hull(r);
}

/* Renames the bytes, so that the region's middle lies within its plane and its row. */
static void centre(struct region *r, const struct chain_object *object)
{
    for (int d = Z; d > X; d--) {
        if (!object->pitch[d]) continue;
        int64_t low, high;
        bytes_below(&r->hull, object, d, &low, &high);
        const int64_t carried = floor_divide(low + (high - low - 1) / 2, object->pitch[d]);
        r->along[d].first += carried;
        r->along[X].first -= carried * object->pitch[d];
        find_hull(r);
    }
}

struct region region_of(const struct access *access, const struct chain_object *object,
                        int64_t start)
{
    struct region r = {.along = {{-1, access->address - start, .width = access->bytes},
                                 {-1, .width = 1},
                                 {-1, .width = 1}},
                       .is_dense = true};
    for (int k = 0; k < WEFT_ABI_INDEX_AXES; k++) {
        r.items.lo[k] = access->lo[k];
        r.items.hi[k] = access->lo[k] + access->count[k];
    }
    add_axes(&r, access, object);
    find_hull(&r);
    spill(&r, object, Y);
    spill(&r, object, Z);
    centre(&r, object);
    return r;
}

bool region_absorb(struct region *region, const struct region *other)
{
    static const int64_t near[GRID_DIMENSIONS] = {256, 8, 8};
    if (!box_is_within(&other->items, &region->items) ||
        !box_is_within(&region->items, &other->items))
        return false;
    for (int d = X; d <= Z; d++) {
        const struct extent *a = &region->along[d], *b = &other->along[d];
        /* The members of a struct, and the colours of a chequerboard, stay apart. */
        const bool is_interleaved = llabs(a->step) > b->width && (a->first - b->first) % a->step;
        if (a->index != b->index || a->step != b->step || llabs(a->first - b->first) > near[d] ||
            is_interleaved)
            return false;
    }
    for (int d = X; d <= Z; d++) {
        struct extent *a = &region->along[d];
        const struct extent *b = &other->along[d];
        const int64_t end = most(a->first + a->width, b->first + b->width);
        a->first = least(a->first, b->first);
        a->width = end - a->first;
    }
    region->is_dense = false;
    find_hull(region);
    return true;
}

/* ---- Where two meet ---- */

/* Narrows [*lo, *hi) to the n for which step * n is in [low, high]. Returns whether any are left.
 */
static bool solve(int64_t step, int64_t low, int64_t high, int64_t *lo, int64_t *hi)
{
    if (step < 0) return solve(-step, -high, -low, lo, hi);
    *lo = most(*lo, floor_divide(low + step - 1, step));
    *hi = least(*hi, floor_divide(high, step) + 1);
    return *lo < *hi;
}

/* The items that touch some of a box. Returns whether there are any. */
static bool items_in(const struct region *r, const struct box *box, struct box *items)
{
    *items = r->items;
    for (int d = X; d <= Z; d++) {
        const struct extent *e = &r->along[d];
        if (box->hi[d] <= r->hull.lo[d] || r->hull.hi[d] <= box->lo[d]) return false;
        if (e->index < 0) continue;
        int64_t lo = 0, hi = box_length(&r->items, e->index);
        if (!solve(e->step, box->lo[d] - e->first - e->width + 1, box->hi[d] - 1 - e->first, &lo,
                   &hi))
            return false;
        items->lo[e->index] = r->items.lo[e->index] + lo;
        items->hi[e->index] = r->items.lo[e->index] + hi;
    }
    return true;
}

static struct box positions_of(const struct chain_link *link, const struct box *items)
{
    struct box box;
    for (int d = X; d <= Z; d++) {
        box.lo[d] = link->origin[d] + (link->axis[d] < 0 ? 0 : items->lo[link->axis[d]]);
        box.hi[d] = link->origin[d] + (link->axis[d] < 0 ? 1 : items->hi[link->axis[d]]);
    }
    return box;
}

/* Indices that move in step stay within a stencil's reach of each other. */
static bool keep_in_step(struct placed_region a, struct placed_region b, int d,
                         struct box *distances)
{
    const struct extent *ea = &a.region->along[d], *eb = &b.region->along[d];
    if (ea->index < 0 || eb->index < 0 || ea->step != eb->step) return true;
    int64_t lo = INT64_MIN, hi = INT64_MAX;
    const int64_t gap = ea->first - eb->first;
    if (!solve(ea->step, gap - eb->width + 1, gap + ea->width - 1, &lo, &hi)) return false;
    for (int g = X; g <= Z; g++) {
        if (a.link->axis[g] != ea->index || b.link->axis[g] != eb->index) continue;
        const int64_t base = (b.link->origin[g] + b.region->items.lo[eb->index]) -
                             (a.link->origin[g] + a.region->items.lo[ea->index]);
        distances->lo[g] = most(distances->lo[g], base + lo);
        distances->hi[g] = least(distances->hi[g], base + hi);
        if (distances->lo[g] >= distances->hi[g]) return false;
    }
    return true;
}

/* As regions_meet, at bytes that both give the same name. */
static bool meet_by_name(struct placed_region a, struct placed_region b, struct dependence *meeting)
{
    struct box from, to;
    if (!items_in(a.region, &b.region->hull, &from) || !items_in(b.region, &a.region->hull, &to))
        return false;
    from = positions_of(a.link, &from);
    meeting->waiting = to = positions_of(b.link, &to);
    struct box *distances = &meeting->distances;
    for (int d = X; d <= Z; d++) {
        distances->lo[d] = to.lo[d] - (from.hi[d] - 1);
        distances->hi[d] = to.hi[d] - from.lo[d];
    }
    return keep_in_step(a, b, X, distances) && keep_in_step(a, b, Y, distances) &&
           keep_in_step(a, b, Z, distances);
}

/* Tries each name that b's bytes have when rows, or planes, are carried out of x. */
static bool meet_renamed(const struct chain_object *object, struct placed_region a,
                         struct placed_region b, int d, struct dependence *meeting)
{
    if (d == X) return meet_by_name(a, b, meeting);
    if (!object->pitch[d]) return meet_renamed(object, a, b, d - 1, meeting);
    int64_t a_low, a_high, b_low, b_high;
    int64_t lo = a.region->hull.lo[d] - b.region->hull.hi[d] + 1;
    int64_t hi = a.region->hull.hi[d] - b.region->hull.lo[d];
    bytes_below(&a.region->hull, object, d, &a_low, &a_high);
    bytes_below(&b.region->hull, object, d, &b_low, &b_high);
    solve(object->pitch[d], b_low - a_high + 1, b_high - 1 - a_low, &lo, &hi);
    bool meets = false;
    for (int64_t carried = lo; carried < hi; carried++) {
        struct region renamed = *b.region;
        struct dependence more = *meeting;
        renamed.along[d].first += carried;
        renamed.along[X].first -= carried * object->pitch[d];
        find_hull(&renamed);
        if (!meet_renamed(object, a, (struct placed_region){&renamed, b.link}, d - 1, &more))
            continue;
        if (!meets) *meeting = more;
        box_join(&meeting->distances, &more.distances);
        box_join(&meeting->waiting, &more.waiting);
        meets = true;
    }
    return meets;
}

bool regions_meet(const struct chain_object *object, struct placed_region a, struct placed_region b,
                  struct dependence *meeting)
{
    struct dependence unwanted = {0};
    return meet_renamed(object, a, b, Z, meeting ? meeting : &unwanted);
}
