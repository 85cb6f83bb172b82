/* A kernel says nothing of rows and planes, but its strides do. Each object takes its pitches from
 * the access to it that has the most dimensions, and each launch takes its positions from its
 * largest access. These are guesses, on which only the sharpness of what follows depends. */
#include "runtime/plan/grid.h"

#include <string.h>

#include "support/range.h"

enum { X, Y, Z };

/* The components of a cell, and the layers of a halo, are at most so many. */
enum { FEW = 8, MOST_CELL_BYTES = 512 };

typedef LIST(const struct touch *) sweep_list;

struct layout {
    arena *memory;
    const struct work *const *works;
    size_t count;
    access_list *accesses;
    struct chain_array **arrays;
    int64_t *starts;    /* of the objects */
    sweep_list *sweeps; /* for each object, the touches that move through its rows or planes */
    struct grid grid;
};

/* ---- Objects ---- */

struct member {
    const struct operand *operand;
    const weft_abi_array *array;
    uint32_t *object;
};

static int by_address(const void *left, const void *right)
{
    const uintptr_t a = ((const struct member *)left)->operand->touched.low;
    const uintptr_t b = ((const struct member *)right)->operand->touched.low;
    return (a > b) - (a < b);
}

/* A pointer is usually at its array's first cell, unless the array is one of many in a pool. */
static int64_t start_of(const struct operand *operand)
{
    const uintptr_t lead = operand->touched.low - (uintptr_t)operand->pointer;
    return (int64_t)(lead <= span_bytes(operand->touched) / 2 ? (uintptr_t)operand->pointer
                                                              : operand->touched.low);
}

static void find_objects(struct layout *l)
{
    LIST(struct member) members = {0};
    for (size_t n = 0; n < l->count; n++) {
        const struct work *work = l->works[n];
        l->arrays[n] = ARENA_ARRAY(l->memory, struct chain_array, work->operand_count);
        for (size_t a = 0; a < work->operand_count; a++) {
            l->arrays[n][a].last_reader = NEVER_DEAD;
            if (!span_bytes(work->operands[a].touched)) continue;
            LIST_PUSH(l->memory, members,
                      (struct member){&work->operands[a], &work->launch.kernel->arrays[a],
                                      &l->arrays[n][a].object});
        }
    }
    if (members.count) qsort(members.items, members.count, sizeof *members.items, by_address);
    l->grid.objects = ARENA_ARRAY(l->memory, struct chain_object, members.count);
    l->starts = ARENA_ARRAY(l->memory, int64_t, members.count);
    uintptr_t end = 0;
    size_t largest = 0;
    FOR_EACH(m, members) {
        const struct span touched = m->operand->touched;
        if (touched.low >= end) l->grid.object_count++, largest = 0;
        if (touched.high > end) end = touched.high;
        *m->object = (uint32_t)l->grid.object_count - 1;
        if (!largest) l->grid.objects[*m->object].low = (int64_t)touched.low;
        l->grid.objects[*m->object].high = (int64_t)end;
        if (span_bytes(touched) <= largest) continue;
        largest = span_bytes(touched);
        l->starts[*m->object] = start_of(m->operand);
        l->grid.objects[*m->object].pitch[X] =
            m->array->element_bytes ? m->array->element_bytes : 1;
    }
}

static uint32_t object_of(const struct layout *l, size_t launch, const struct access *access)
{
    return l->arrays[launch][access->array].object;
}

/* ---- Pitches ---- */

struct shape {
    int dimensions;
    double points;
    int64_t pitch[GRID_DIMENSIONS];
};

static struct shape shape_of(const struct access *a)
{
    struct shape shape = {.points = 1};
    for (int64_t last = 0; shape.dimensions < GRID_DIMENSIONS;) {
        int next = -1;
        for (int k = 0; k < WEFT_ABI_MAX_AXES; k++)
            if (a->count[k] > 1 && llabs(a->stride[k]) > last &&
                (next < 0 || llabs(a->stride[k]) < llabs(a->stride[next])))
                next = k;
        if (next < 0) break;
        last = llabs(a->stride[next]);
        shape.points *= (double)a->count[next];
        if (a->count[next] > FEW || last * a->count[next] > MOST_CELL_BYTES)
            shape.pitch[shape.dimensions++] = last;
    }
    return shape;
}

static void find_pitches(struct layout *l)
{
    struct shape *best = ARENA_ARRAY(l->memory, struct shape, l->grid.object_count);
    for (size_t n = 0; n < l->count; n++)
        FOR_EACH(access, l->accesses[n]) {
            const struct shape shape = shape_of(access);
            struct shape *known = &best[object_of(l, n, access)];
            if (shape.dimensions == known->dimensions ? shape.points > known->points
                                                      : shape.dimensions > known->dimensions)
                *known = shape;
        }
    for (size_t o = 0; o < l->grid.object_count; o++)
        for (int d = Y; d <= Z; d++) l->grid.objects[o].pitch[d] = best[o].pitch[d];
}

/* ---- Flat loops over arrays that have rows ---- */

static int64_t row_items(const struct layout *l, size_t n)
{
    const weft_range *range = &l->works[n]->launch.range;
    if (range_length(range, 1) > 1 || range_length(range, 2) > 1) return 0;
    FOR_EACH(a, l->accesses[n]) {
        const int64_t *pitch = l->grid.objects[object_of(l, n, a)].pitch;
        const int64_t outer = pitch[Z] ? pitch[Z] : pitch[Y], stride = a->stride[0];
        if (stride > 0 && stride < pitch[Y] && outer % stride == 0 &&
            range_length(range, 0) > 2 * (outer / stride))
            return outer / stride;
    }
    return 0;
}

/* What may be touched grows to whole rows, and what must be shrinks to them. */
static void fold_access(struct access *a, int64_t items)
{
    const int64_t slack = a->kind == MUST_WRITE ? items - 1 : 0;
    const int64_t first = floor_divide(a->lo[0] + slack, items);
    const int64_t end = floor_divide(a->lo[0] + a->count[0] + items - 1 - slack, items);
    a->address += a->stride[0] * (first * items - a->lo[0]);
    a->stride[1] = a->stride[0] * items;
    a->lo[0] = 0, a->count[0] = items;
    a->lo[1] = first, a->count[1] = end - first;
}

static void fold_flat_loops(struct layout *l)
{
    for (size_t n = 0; n < l->count; n++) {
        struct chain_link *link = &l->grid.links[n];
        if (link->fold || l->works[n]->launch.kernel->dimensions > 1) continue;
        link->fold = row_items(l, n);
        if (link->fold)
            FOR_EACH(access, l->accesses[n]) fold_access(access, link->fold);
    }
    find_pitches(l);
}

/* ---- Touches and positions ---- */

static void add_touch(struct layout *l, size_t n, const struct access *access)
{
    const uint32_t object = object_of(l, n, access);
    if (access->count[1] <= 0) return;
    const struct touch touch = {access->kind, (uint32_t)n, access->array, object,
                                region_of(access, &l->grid.objects[object], l->starts[object])};
    if (touch.kind == MUST_WRITE && !touch.region.is_dense) return;
    FOR_EACH(known, l->grid.touches[n])
        if (known->kind == touch.kind && known->array == touch.array && touch.kind != MUST_WRITE &&
            region_absorb(&known->region, &touch.region))
            return;
    LIST_PUSH(l->memory, l->grid.touches[n], touch);
}

/* How many items it tells apart. */
static double items_moving(const struct region *r)
{
    double items = 1;
    for (int d = X; d <= Z; d++)
        if (r->along[d].index >= 0) items *= (double)box_length(&r->items, r->along[d].index);
    return items;
}

static double weight_of(const struct touch *touch)
{
    return box_volume(&touch->region.hull) * (touch->kind == MAY_READ ? 1 : 4);
}

static const struct touch *anchor_of(const touch_list *touches)
{
    const struct touch *best = NULL;
    FOR_EACH(t, *touches) {
        if (t->kind == MUST_WRITE) continue;
        const double gain = best ? items_moving(&t->region) - items_moving(&best->region) : 1;
        if (gain > 0 || (gain == 0 && weight_of(t) > weight_of(best))) best = t;
    }
    return best;
}

static void place_by(struct chain_link *link, const struct region *r, int64_t cell_bytes)
{
    for (int d = X; d <= Z; d++) {
        const struct extent *e = &r->along[d];
        link->axis[d] = -1;
        link->origin[d] = floor_divide(r->hull.lo[d], d == X ? cell_bytes : 1);
        /* A halo that mirrors its rows stays in one piece. */
        if (e->index < 0 || (e->step < 0 && box_length(&r->items, e->index) <= FEW)) continue;
        link->axis[d] = e->index;
        link->origin[d] = (e->step > 0 ? floor_divide(e->first + (e->width - 1) / 2, e->step) : 0) -
                          r->items.lo[e->index];
    }
}

/* One array may hold several fields one after another, as u[2][ny][nx] does, of which each loop
 * sweeps just one. Gives how far along d the field with these cells lies from the first. */
static int64_t field_offset(const struct layout *l, const struct touch *cells, int d)
{
    const struct box *own = &cells->region.hull;
    int64_t first = INT64_MAX, start = own->lo[d], end = own->hi[d];
    for (int round = 0; round < 2; round++)
        FOR_EACH(each, l->sweeps[cells->object]) {
            const struct box *hull = &(*each)->region.hull;
            if (hull->lo[d] < first) first = hull->lo[d];
            if (hull->hi[d] <= start || hull->lo[d] >= end) continue;
            if (hull->lo[d] < start) start = hull->lo[d];
            if (hull->hi[d] > end) end = hull->hi[d];
        }
    return end - start > FEW && start - first > (end - start) / 2 ? start - first : 0;
}

static int top_dimension(const struct chain_object *object)
{
    return object->pitch[Z] ? Z : object->pitch[Y] ? Y : X;
}

static void note_sweeps(struct layout *l, size_t n)
{
    FOR_EACH(t, l->grid.touches[n]) {
        const int d = top_dimension(&l->grid.objects[t->object]);
        const struct extent *e = &t->region.along[d];
        bool is_new = d > X && e->index >= 0 && box_length(&t->region.items, e->index) > FEW;
        FOR_EACH(known, l->sweeps[t->object])
            is_new &= (*known)->region.hull.lo[d] != t->region.hull.lo[d] ||
                      (*known)->region.hull.hi[d] != t->region.hull.hi[d];
        if (is_new) LIST_PUSH(l->memory, l->sweeps[t->object], t);
    }
}

static void place(struct layout *l, size_t n)
{
    struct chain_link *link = &l->grid.links[n];
    const weft_range *range = &l->works[n]->launch.range;
    struct box items;
    memcpy(items.lo, range->lo, sizeof items.lo);
    memcpy(items.hi, range->hi, sizeof items.hi);
    if (link->fold)
        items = (struct box){{0, floor_divide(items.lo[0], link->fold), 0},
                             {link->fold, floor_divide(items.hi[0] - 1, link->fold) + 1, 1}};
    const struct touch *anchor = anchor_of(&l->grid.touches[n]);
    if (anchor && (items_moving(&anchor->region) > 1 || box_volume(&items) <= FEW)) {
        const struct chain_object *object = &l->grid.objects[anchor->object];
        place_by(link, &anchor->region, object->pitch[X]);
        if (l->sweeps[anchor->object].count)
            link->origin[top_dimension(object)] -= field_offset(l, anchor, top_dimension(object));
    } else {
        for (int d = X; d <= Z; d++) link->axis[d] = d, link->origin[d] = -items.lo[d];
    }
    for (int d = X; d <= Z; d++) {
        link->positions.lo[d] = link->origin[d] + (link->axis[d] < 0 ? 0 : items.lo[link->axis[d]]);
        link->positions.hi[d] = link->origin[d] + (link->axis[d] < 0 ? 1 : items.hi[link->axis[d]]);
    }
}

/* ---- Stencils ---- */

static bool find_offsets(const struct chain_link *link, const struct region *r, int64_t cell_bytes,
                         struct box *offsets)
{
    for (int d = X; d <= Z; d++) {
        const struct extent *e = &r->along[d];
        const int64_t unit = d == X ? cell_bytes : 1;
        if (e->index < 0 ? box_length(&link->positions, d) > 1
                         : e->index != link->axis[d] || e->step != unit)
            return false;
        const int64_t position =
            e->index < 0 ? link->positions.lo[d] : link->origin[d] + r->items.lo[e->index];
        offsets->lo[d] = floor_divide(e->first, unit) - position;
        offsets->hi[d] = floor_divide(e->first + e->width - 1, unit) + 1 - position;
    }
    return true;
}

static void note_stencil(struct layout *l, const struct touch *touch)
{
    const struct chain_link *link = &l->grid.links[touch->launch];
    struct chain_array *array = &l->arrays[touch->launch][touch->array];
    struct chain_touch *noted = touch->kind == MAY_READ ? &array->reads : &array->writes;
    const int64_t cell_bytes = l->grid.objects[touch->object].pitch[X];
    struct box offsets = {{0}, {0}};
    const bool is_stencil = find_offsets(link, &touch->region, cell_bytes, &offsets);
    if (touch->kind == MUST_WRITE) {
        const double items = (double)range_items(&l->works[touch->launch]->launch.range);
        noted->is_certain |= noted->is_stencil && box_volume(&noted->offsets) == 1 &&
                             box_volume(&touch->region.hull) == items * (double)cell_bytes;
        return;
    }
    if (!noted->is_used) *noted = (struct chain_touch){true, true, .offsets = offsets};
    noted->is_stencil &= is_stencil;
    box_join(&noted->offsets, &offsets);
}

struct grid grid_lay_out(arena *memory, const struct work *const *works, size_t count)
{
    struct layout l = {memory,
                       works,
                       count,
                       ARENA_ARRAY(memory, access_list, count),
                       ARENA_ARRAY(memory, struct chain_array *, count),
                       .grid = {.links = ARENA_ARRAY(memory, struct chain_link, count),
                                .touches = ARENA_ARRAY(memory, touch_list, count)}};
    for (size_t n = 0; n < count; n++) l.accesses[n] = accesses_of(memory, works[n]);
    find_objects(&l);
    find_pitches(&l);
    /* A folded loop gives rows to its other arrays, and so to the loops beside it. */
    for (int round = 0; round < 2; round++) fold_flat_loops(&l);
    l.sweeps = ARENA_ARRAY(memory, sweep_list, l.grid.object_count);
    for (size_t n = 0; n < count; n++) {
        FOR_EACH(access, l.accesses[n]) add_touch(&l, n, access);
        note_sweeps(&l, n);
    }
    for (size_t n = 0; n < count; n++) {
        place(&l, n);
        FOR_EACH(touch, l.grid.touches[n]) note_stencil(&l, touch);
        l.grid.links[n].arrays = l.arrays[n];
    }
    return l.grid;
}
