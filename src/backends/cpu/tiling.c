/* Chooses a run and its tiles. Any launches can be skewed far enough to be legal, so the only
 * question is how many pay: each lag deepens the window of rows that must stay in cache, which
 * spills into a slower cache, or narrows the strips, which are slower to stream. */
#include "backends/cpu/tiling.h"

#include <math.h>

#include "support/range.h"

enum { X, Y, Z };

enum {
    SHORTEST_OUTER = 8,    /* a shorter dimension holds components, and is not cut */
    NARROWEST_STRIP = 256, /* in items. Shorter rows spend their time starting and ending */
    FEWEST_STRIP_ROWS = 4,
    SMALL_BYTES = 256 << 10, /* of a run that one thread will do */
    LONG_BYTES = 32 << 20,
    ENOUGH_GAIN = 24 /* memory no longer matters to a run that moves so many times less */
};

/* As bytes from memory that take as long: a call of a kernel, the two ends of a row, the start
 * of a stream of addresses, before the processor's prefetching has found it, and a call of a team.
 */
enum { TASK_COST = 512, ROW_COST = 768, STREAM_COST = 4096, LAUNCH_COST = 64 << 10 };

/* What the run so far does with one object. */
struct window {
    double bytes, written_bytes;
    int64_t back, front; /* of the slices in use, from the skewed position */
    int large_users;
};

struct tiler {
    const struct cpu_device *device;
    const struct chain *chain;
    size_t first;
    int threads;
    struct tiling *tiling;
    struct window *windows;
    int64_t lag[GRID_DIMENSIONS], seam[GRID_DIMENSIONS]; /* the most of any launch */
    double bytes; /* that the launches would move by themselves */
    double weight, stray_weight;
    double rim_cost;
    bool rim_reduces, is_reshaped;
    double spanning; /* how many of its launches have a task in each step */
};

static int64_t length_of(const struct box *box, int d)
{
    return box->hi[d] - box->lo[d];
}

static double bytes_of(const struct launch *launch)
{
    double bytes = 0;
    for (size_t a = 0; a < launch->kernel->array_count; a++) {
        const uint8_t access = launch->kernel->arrays[a].access;
        bytes += (double)launch->bindings[a].traffic * (access & WEFT_ABI_WRITES ? 2 : 1);
    }
    return bytes;
}

/* Its work, as the bytes that would take as long. */
static double weight_of(const struct launch *launch)
{
    enum { HIDDEN_COST = 1024, COST_OF_BYTE = 4 };
    const uint32_t cost = launch->kernel->item_cost;
    return fmax(bytes_of(launch), (double)range_items(&launch->range) *
                                      (cost == UINT32_MAX ? HIDDEN_COST : cost) / COST_OF_BYTE);
}

/* ---- Shape ---- */

static int outer_of(const struct box *positions)
{
    int d = Z;
    while (d > X && length_of(positions, d) < SHORTEST_OUTER) d--;
    return d;
}

/* Whether bands share its items out evenly. */
static bool spans(const struct tiling *tiling, const struct box *positions)
{
    const int d = tiling->outer;
    const int64_t slack = length_of(&tiling->extent, d) / 8 + 2;
    return outer_of(positions) == d && llabs(positions->lo[d] - tiling->extent.lo[d]) <= slack &&
           llabs(positions->hi[d] - tiling->extent.hi[d]) <= slack;
}

/* The shape is that of the first launch to outweigh all before it. Others, such as boundary loops,
 * fall to single threads, so there is room for only so much of them. */
static bool takes_shape(struct tiler *t, size_t n)
{
    const struct box *positions = &t->chain->links[n].positions;
    const double weight = weight_of(&t->chain->launches[n]);
    const bool is_stray = n == t->first || !spans(t->tiling, positions);
    const bool leads = is_stray && weight >= t->weight;
    if (is_stray) t->stray_weight = leads ? t->weight : t->stray_weight + weight;
    t->weight += weight;
    t->is_reshaped = leads;
    if (leads) {
        t->tiling->extent = *positions;
        t->tiling->outer = outer_of(positions);
    }
    return t->stray_weight * 4 * t->threads <= t->weight || t->weight < SMALL_BYTES ||
           t->chain->is_forced;
}

/* ---- Rims ---- */

static bool is_all_rim(const struct tiler *t, const struct tiled_launch *launch)
{
    return length_of(&launch->positions, t->tiling->outer) <= 0;
}

/* Whether it goes from a few items to far away. */
static bool wraps_around(const struct tiler *t, const struct dependence *d)
{
    const int outer = t->tiling->outer;
    const int64_t length = length_of(&t->tiling->extent, outer);
    return length_of(&d->waiting, outer) <= length / 4 &&
           (d->distances.lo[outer] < -length / 2 || d->distances.hi[outer] > length / 2 + 1);
}

/* The rim grows from the nearer end, until it has those of the waiting items that are in [lo, hi).
 */
static void add_to_rim(const struct tiler *t, struct tiled_launch *own, const struct dependence *d,
                       int64_t lo, int64_t hi)
{
    const int outer = t->tiling->outer;
    const struct box *extent = &t->tiling->extent;
    if (lo < d->waiting.lo[outer]) lo = d->waiting.lo[outer];
    if (hi > d->waiting.hi[outer]) hi = d->waiting.hi[outer];
    if (lo >= hi || hi <= own->positions.lo[outer] || lo >= own->positions.hi[outer]) return;
    if (lo - extent->lo[outer] < extent->hi[outer] - hi)
        own->positions.lo[outer] = hi;
    else
        own->positions.hi[outer] = lo;
}

static void follow_rim(const struct tiler *t, struct tiled_launch *own, const struct dependence *d)
{
    const int outer = t->tiling->outer;
    const struct tiled_launch *earlier = &t->tiling->launches[d->earlier - t->first];
    const struct box *all = &t->chain->links[d->earlier].positions, *tiled = &earlier->positions;
    if (is_all_rim(t, earlier) || wraps_around(t, d)) {
        add_to_rim(t, own, d, INT64_MIN, INT64_MAX);
        return;
    }
    if (tiled->lo[outer] > all->lo[outer])
        add_to_rim(t, own, d, INT64_MIN, tiled->lo[outer] + d->distances.hi[outer] - 1);
    if (tiled->hi[outer] < all->hi[outer])
        add_to_rim(t, own, d, tiled->hi[outer] + d->distances.lo[outer], INT64_MAX);
}

/* Turns what has been cut from a launch's positions into ranges. */
static void find_rim_items(const struct tiler *t, struct tiled_launch *own)
{
    const int outer = t->tiling->outer, axis = own->axis[outer], index = own->fold ? 0 : axis;
    if (is_all_rim(t, own)) own->rim[0] = own->range;
    for (int side = 0; side < 2 && !is_all_rim(t, own); side++) {
        const int64_t cut =
            (side ? own->positions.hi : own->positions.lo)[outer] - own->origin[outer];
        own->rim[side] = own->range;
        (side ? own->rim[side].lo : own->rim[side].hi)[index] = own->fold ? cut * own->fold : cut;
    }
}

static void find_rim(struct tiler *t, size_t n, struct tiled_launch *own)
{
    const struct chain_link *link = &t->chain->links[n];
    const struct launch *launch = &t->chain->launches[n];
    const int outer = t->tiling->outer;
    for (size_t k = 0; k < link->dependence_count; k++)
        if (link->dependences[k].earlier >= t->first) follow_rim(t, own, &link->dependences[k]);
    const int64_t length = length_of(&link->positions, outer);
    if (length_of(&own->positions, outer) == length) return;
    if (is_all_rim(t, own) || (own->fold && own->axis[outer] != 1))
        own->positions.hi[outer] = own->positions.lo[outer];
    find_rim_items(t, own);
    const double share = 1 - (double)length_of(&own->positions, outer) / (double)length;
    t->rim_cost += share * bytes_of(launch) + LAUNCH_COST;
    for (size_t a = 0; a < launch->kernel->array_count; a++)
        t->rim_reduces |= launch->kernel->arrays[a].reduction != 0;
}

/* ---- Skews ---- */

/* Returns the dependence that widens the seam most, if any does. */
static const struct dependence *skew(struct tiler *t, size_t n)
{
    const struct chain_link *link = &t->chain->links[n];
    const weft_range *range = &t->chain->launches[n].range;
    struct tiled_launch *own = &t->tiling->launches[n - t->first];
    *own = (struct tiled_launch){.fold = link->fold, .positions = link->positions};
    memcpy(own->axis, link->axis, sizeof own->axis);
    memcpy(own->origin, link->origin, sizeof own->origin);
    memcpy(own->range.lo, range->lo, sizeof own->range.lo);
    memcpy(own->range.hi, range->hi, sizeof own->range.hi);
    find_rim(t, n, own);
    const struct dependence *widest = NULL;
    for (size_t k = 0; k < link->dependence_count && !is_all_rim(t, own); k++) {
        const struct dependence *dependence = &link->dependences[k];
        if (dependence->earlier < t->first || wraps_around(t, dependence)) continue;
        const struct tiled_launch *earlier = &t->tiling->launches[dependence->earlier - t->first];
        for (int d = X; d <= Z && !is_all_rim(t, earlier); d++) {
            const int64_t lag = earlier->lag[d] - dependence->distances.lo[d];
            const int64_t lead = earlier->lead[d] + dependence->distances.hi[d] - 1;
            if (lag > own->lag[d]) own->lag[d] = lag;
            if (lead > own->lead[d]) own->lead[d] = lead;
            if (own->lag[d] > t->lag[d]) t->lag[d] = own->lag[d];
            if (own->lag[d] + own->lead[d] <= t->seam[d]) continue;
            t->seam[d] = own->lag[d] + own->lead[d];
            if (d == t->tiling->outer) widest = dependence;
        }
    }
    return widest;
}

static bool leaves_bands(const struct tiler *t)
{
    const int64_t length = length_of(&t->tiling->extent, t->tiling->outer);
    const int64_t seam = t->seam[t->tiling->outer];
    for (int d = X; d <= Z; d++)
        if (t->seam[d] > INT64_MAX / 16) return false;
    if (t->chain->is_forced) return true;
    return seam <= 2 * length / 3 / (t->weight < SMALL_BYTES ? 1 : t->threads) ||
           (seam <= SHORTEST_OUTER && t->weight < SMALL_BYTES);
}

/* ---- The cache ---- */

/* Distant cells are of another field in the same array, or of a periodic boundary. */
static void widen(struct window *w, const struct chain_touch *touch, const struct tiling *tiling,
                  int64_t lag)
{
    if (!touch->is_used) return;
    const int64_t lo = touch->offsets.lo[tiling->outer], hi = touch->offsets.hi[tiling->outer];
    const int64_t far = length_of(&tiling->extent, tiling->outer) / 2;
    const bool is_near = touch->is_stencil && lo >= -far && hi <= far;
    const int64_t back = (is_near ? lo : 0) - lag, front = (is_near ? hi : 1) - lag;
    const bool is_first = w->back == w->front;
    if (is_first || back < w->back) w->back = back;
    if (is_first || front > w->front) w->front = front;
}

static void add_to_windows(struct tiler *t, size_t n)
{
    const struct launch *launch = &t->chain->launches[n];
    const struct chain_link *link = &t->chain->links[n];
    const int outer = t->tiling->outer;
    const int64_t lag = t->tiling->launches[n - t->first].lag[outer];
    t->bytes += bytes_of(launch);
    t->spanning += length_of(&link->positions, outer) > SHORTEST_OUTER || !t->spanning;
    for (size_t a = 0; a < launch->kernel->array_count; a++) {
        const struct chain_array *array = &link->arrays[a];
        const double bytes = (double)launch->bindings[a].traffic;
        struct window *w = &t->windows[array->object];
        if ((!array->reads.is_used && !array->writes.is_used) || bytes < w->bytes / 16) continue;
        if (bytes > 16 * w->bytes) *w = (struct window){.large_users = 0};
        w->bytes = fmax(w->bytes, bytes);
        if (array->writes.is_used) w->written_bytes = fmax(w->written_bytes, bytes);
        w->large_users++;
        widen(w, &array->reads, t->tiling, lag);
        widen(w, &array->writes, t->tiling, lag);
    }
}

static double data_bytes(const struct tiler *t, bool counts_write_backs)
{
    double bytes = 0;
    for (size_t o = 0; o < t->chain->object_count; o++)
        bytes += t->windows[o].bytes + (counts_write_backs ? t->windows[o].written_bytes : 0);
    return bytes;
}

/* ---- The model ---- */

/* A run in the terms of the model. Its bytes are for the whole of the grid. */
struct demand {
    double touched, moved; /* once each, and with write-backs */
    double carried;        /* from one step to the next: each object's, times its window's depth */
    double row_bytes;      /* of its largest object */
};

static struct demand demand_of(const struct tiler *t)
{
    struct demand demand = {data_bytes(t, false), .moved = data_bytes(t, true)};
    const struct box *extent = &t->tiling->extent;
    for (const struct window *w = t->windows; w < t->windows + t->chain->object_count; w++) {
        demand.carried += w->bytes * (double)(w->front - w->back - 1);
        demand.row_bytes = fmax(demand.row_bytes, w->bytes);
    }
    demand.row_bytes /= (double)length_of(extent, Y) * (double)length_of(extent, Z);
    return demand;
}

/* What it costs to fetch a byte again, if so many have been touched since. */
static double cost_of_reuse(const struct tiler *t, double distance_bytes)
{
    const double core_room = 0.75 * (double)t->device->core_cache_bytes;
    const double shared_room = 0.5 * (double)t->device->cache_bytes / t->threads;
    const double shared_cost = 0.12;
    if (distance_bytes <= core_room) return 0;
    const double beyond_shared = fmin(fmax(distance_bytes / (core_room + shared_room) - 1, 0), 1);
    return fmax(shared_cost * fmin(distance_bytes / core_room - 1, 1), beyond_shared);
}

/* In bytes from memory, beyond what its arithmetic takes. */
static double cost_of(const struct tiler *t, const struct demand *demand, const int64_t *tile)
{
    const int outer = t->tiling->outer;
    const struct box *extent = &t->tiling->extent;
    const double length = (double)length_of(extent, outer), step = (double)tile[outer];
    double strips[GRID_DIMENSIONS] = {1, 1, 1}, borders = 1, stream_bytes = demand->row_bytes;
    for (int d = X; d < outer; d++) {
        if (!tile[d]) continue;
        strips[d] = (double)length_of(extent, d) / (double)tile[d];
        borders *= 1 + (double)(t->lag[d] + 2) / (double)tile[d];
    }
    if (strips[X] > 1)
        stream_bytes /= strips[X];
    else
        stream_bytes = strips[Y] > 1 ? stream_bytes * (double)tile[Y] : INFINITY;
    const double slices = length * strips[X] * strips[Y];
    const double step_bytes = demand->touched * step / slices;
    const double window_bytes = step_bytes + demand->carried / slices;
    const double seams = (double)((t->threads - 1) * t->seam[outer]) / length;
    const double rows = (double)length_of(extent, Y) * (double)length_of(extent, Z);

    return t->rim_cost + demand->moved * (borders + seams / 2) * (1 + STREAM_COST / stream_bytes) +
           fmin(demand->carried / step, t->bytes) * cost_of_reuse(t, window_bytes) +
           fmax(t->bytes - demand->moved, 0) * cost_of_reuse(t, step_bytes / 2) +
           t->spanning * (slices / step * TASK_COST + (strips[X] - 1) * rows * ROW_COST);
}

/* The next narrower strip, or 0 if there is none. */
static int64_t narrower(const struct tiler *t, int d, int64_t width)
{
    const int64_t length = length_of(&t->tiling->extent, d);
    const int64_t strips = width ? (length + width - 1) / width : 1;
    const int64_t more = strips + (strips + 1) / 2, next = (length + more - 1) / more;
    const int64_t narrowest = d == X ? NARROWEST_STRIP : FEWEST_STRIP_ROWS;
    return d < t->tiling->outer && next >= narrowest && next >= t->lag[d] ? next : 0;
}

/* Returns the run's cost, as a share of what its launches would cost by themselves. */
static double choose_tile(const struct tiler *t, int64_t *best)
{
    const int outer = t->tiling->outer;
    const struct demand demand = demand_of(t);
    const int64_t length = length_of(&t->tiling->extent, outer);
    int64_t widths[2] = {0, 0};
    double least = INFINITY;
    do {
        int64_t tile[GRID_DIMENSIONS] = {widths[X], widths[Y], 0};
        for (tile[outer] = 1; tile[outer] <= length; tile[outer] *= 2) {
            const double cost = cost_of(t, &demand, tile);
            if (cost >= least && least < INFINITY) continue;
            least = cost;
            memcpy(best, tile, sizeof tile);
        }
    } while ((widths[X] = narrower(t, X, widths[X])) || (widths[Y] = narrower(t, Y, widths[Y])));
    return least / fmax(t->bytes, 1);
}

/* ---- Choosing ---- */

/* Only the first launch to touch an array finds it in memory, and stores may bypass the cache only
 * if no other launch wants their lines. */
static uint32_t hints_for(const struct tiler *t, size_t n, bool *is_near)
{
    const struct launch *launch = &t->chain->launches[n];
    uint32_t flags = schedule_hints(t->device, launch, data_bytes(t, false));
    bool fetches = false;
    for (size_t a = 0; a < launch->kernel->array_count; a++) {
        const struct chain_array *array = &t->chain->links[n].arrays[a];
        const struct window *w = &t->windows[array->object];
        if ((double)launch->bindings[a].traffic < w->bytes / 16) {
            if (array->writes.is_used) flags &= ~(uint32_t)WEFT_ABI_STREAM;
            continue;
        }
        if (array->writes.is_used && w->large_users > 1) flags &= ~(uint32_t)WEFT_ABI_STREAM;
        fetches |= array->reads.is_used && !is_near[array->object];
        is_near[array->object] |= array->reads.is_used || array->writes.is_used;
    }
    const bool waits_for_memory = fetches && 3 * data_bytes(t, true) > t->bytes;
    if (!waits_for_memory || (t->tiling->tile[X] && t->tiling->outer != X))
        flags &= ~(uint32_t)WEFT_ABI_FAR;
    return flags;
}

static void restart(struct tiler *t)
{
    memset(t->windows, 0, t->chain->object_count * sizeof *t->windows);
    *t = (struct tiler){t->device, t->chain,   t->first,  t->threads,
                        t->tiling, t->windows, .bytes = 0};
}

static void lay_out_again(struct tiler *t, size_t end)
{
    const struct tiler before = *t;
    restart(t);
    t->weight = before.weight;
    t->stray_weight = before.stray_weight;
    for (size_t n = t->first; n < end; n++) {
        skew(t, n);
        add_to_windows(t, n);
    }
}

/* Returns whether the launch can join, and if not says why. */
static bool add(struct tiler *t, size_t n, struct fusion *fusion)
{
    if (!takes_shape(t, n)) {
        fusion->reason = "its range has another shape than the run's";
        return false;
    }
    if (t->is_reshaped) lay_out_again(t, n);
    const struct dependence *widest = skew(t, n);
    if (t->rim_reduces) {
        fusion->reason = "its reduction has to wait for a periodic boundary";
        return false;
    }
    if (!leaves_bands(t)) {
        fusion->reason = "one item may touch what a distant one writes";
        fusion->culprit = widest;
        return false;
    }
    add_to_windows(t, n);
    return true;
}

/* The longest run that is about as good as the best. */
static void choose_count(struct tiler *t, size_t end, struct fusion *fusion)
{
    const double in_cache = (double)t->threads * (double)t->device->core_cache_bytes;
    double best = 1;
    int64_t tile[GRID_DIMENSIONS];
    struct fusion limit = {.count = 1};
    size_t n = t->first;
    for (; n < end && add(t, n, &limit); n++) {
        const double share = choose_tile(t, tile);
        if (share < best) best = share;
        const bool is_free = t->chain->is_forced || data_bytes(t, false) < in_cache;
        if (is_free || (share <= 1.15 * best && share < 0.95)) fusion->count = n + 1 - t->first;
        if (is_free || share * ENOUGH_GAIN > 1 || end - n < fusion->count / 2) continue;
        fusion->reason = "the run is long enough for memory not to matter";
        return;
    }
    fusion->reason = t->first + fusion->count == n ? limit.reason
                     : best < 0.95                 ? "a longer run's tiles would not stay in cache"
                                                   : "too few bytes would be saved";
    if (t->first + fusion->count == n) fusion->culprit = limit.culprit;
}

/* For tests: several strips and many steps, however small the arrays. */
static void shrink_tile(struct tiling *tiling)
{
    for (int d = X; d <= tiling->outer; d++) {
        const int64_t small = length_of(&tiling->extent, d) / (d == tiling->outer ? 11 : 3) + 1;
        if (!tiling->tile[d] || tiling->tile[d] > small) tiling->tile[d] = small;
    }
}

static void finish(struct tiler *t, size_t count, bool *is_near)
{
    struct tiling *tiling = t->tiling;
    restart(t);
    for (size_t n = t->first; n < t->first + count; n++) add(t, n, &(struct fusion){.count = 1});
    choose_tile(t, tiling->tile);
    if (t->chain->is_forced) shrink_tile(tiling);
    tiling->seam = t->seam[tiling->outer];
    tiling->is_long = t->weight > LONG_BYTES;
    for (size_t k = 0; k < count; k++)
        tiling->launches[k].flags = hints_for(t, t->first + k, is_near);
}

void tiling_choose(const struct cpu_device *device, const struct chain *chain, size_t first,
                   size_t end, struct fusion *fusion)
{
    struct tiling *tiling = calloc(1, sizeof *tiling + (end - first) * sizeof *tiling->launches);
    struct window *windows = calloc(chain->object_count + 1, sizeof *windows);
    bool *is_near = calloc(chain->object_count + 1, sizeof *is_near);
    struct tiler t = {device, chain, first, device->team_size(), tiling, windows, .bytes = 0};
    if (tiling && windows && is_near)
        choose_count(&t, end, fusion);
    else
        fusion->reason = "there is no memory to plan it";
    if (fusion->count > 1) {
        finish(&t, fusion->count, is_near);
        fusion->schedule = tiling;
    } else {
        free(tiling);
    }
    free(windows);
    free(is_near);
}
