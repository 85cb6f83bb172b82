/* Liveness is found from the last launch to the first, so that a store which only a dead launch
 * reads is dead too. Dependences are then found among the launches that are left. */
#include "runtime/plan/describe.h"

#include "runtime/plan/grid.h"
#include "runtime/queue/footprint.h"
#include "support/range.h"

typedef LIST(const struct touch *) history;
typedef LIST(struct dependence) dependence_list;

struct describer {
    arena *memory;
    const struct work *const *works;
    size_t count;
    struct grid grid;
    history *histories; /* of each object, in the order of the launches */
    bool *is_dead;
    uint32_t *numbers; /* in the chain */
};

static struct placed_region placed(const struct describer *d, const struct touch *touch)
{
    return (struct placed_region){&touch->region, &d->grid.links[touch->launch]};
}

static bool meet(const struct describer *d, const struct touch *a, const struct touch *b,
                 struct dependence *meeting)
{
    return regions_meet(&d->grid.objects[a->object], placed(d, a), placed(d, b), meeting);
}

static struct chain_array *array_of(const struct describer *d, size_t launch, size_t array)
{
    return (struct chain_array *)&d->grid.links[launch].arrays[array];
}

/* ---- Dead stores ---- */

static bool covers(const struct touch *cover, const struct touch *touch)
{
    return cover->kind == MUST_WRITE && box_is_within(&touch->region.hull, &cover->region.hull);
}

/* The last launch that may read a store, which is its own if there is none. */
static uint32_t last_reader_of(const struct describer *d, const struct touch *store)
{
    const history *all = &d->histories[store->object];
    uint32_t overwriter = NEVER_DEAD, reader = store->launch;
    FOR_EACH(t, *all) {
        if ((*t)->launch <= store->launch || d->is_dead[(*t)->launch] || !covers(*t, store))
            continue;
        overwriter = (*t)->launch;
        break;
    }
    if (overwriter == NEVER_DEAD) return NEVER_DEAD;
    FOR_EACH(t, *all) {
        if ((*t)->launch > overwriter) break;
        if ((*t)->launch > reader && (*t)->kind == MAY_READ && !d->is_dead[(*t)->launch] &&
            meet(d, store, *t, NULL))
            reader = (*t)->launch;
    }
    return reader;
}

static void find_readers(struct describer *d, uint32_t n)
{
    FOR_EACH(t, d->grid.touches[n])
        if (t->kind == MAY_WRITE) array_of(d, n, t->array)->last_reader = n;
    bool is_dead = n + 1 < d->count;
    FOR_EACH(t, d->grid.touches[n]) {
        if (t->kind != MAY_WRITE) continue;
        struct chain_array *array = array_of(d, n, t->array);
        const uint32_t reader = last_reader_of(d, t);
        if (reader > array->last_reader) array->last_reader = reader;
        is_dead &= reader == n;
    }
    d->is_dead[n] = is_dead;
}

/* ---- Dependences ---- */

/* Whether each item has the bytes that the two share to itself, and the same ones in both. */
static bool is_pointwise(const struct describer *d, const struct touch *a, const struct touch *b)
{
    const struct work *first = d->works[a->launch], *second = d->works[b->launch];
    const weft_abi_footprint *f = &first->launch.footprint[a->array];
    const weft_abi_footprint *g = &second->launch.footprint[b->array];
    const uintptr_t at_f = (uintptr_t)first->operands[a->array].pointer;
    const uintptr_t at_g = (uintptr_t)second->operands[b->array].pointer;
    return f->flags & g->flags & WEFT_ABI_AFFINE &&
           ranges_are_equal(&first->launch.range, &second->launch.range) &&
           !memcmp(f->stride, g->stride, sizeof f->stride) &&
           at_f + (uintptr_t)f->low == at_g + (uintptr_t)g->low &&
           at_f + (uintptr_t)f->high == at_g + (uintptr_t)g->high &&
           footprint_is_private(f, &first->launch.range);
}

/* That is sharper than regions are where strides follow no rows. */
static void sharpen(struct dependence *found, const struct chain_link *a,
                    const struct chain_link *b)
{
    for (int g = 0; found->is_pointwise && g < GRID_DIMENSIONS; g++) {
        if (a->axis[g] != b->axis[g] || a->fold != b->fold) continue;
        found->distances.lo[g] = b->origin[g] - a->origin[g];
        found->distances.hi[g] = found->distances.lo[g] + 1;
    }
}

static void add_dependence(const struct describer *d, const struct touch *a, const struct touch *b,
                           dependence_list *list)
{
    struct dependence found = {d->numbers[a->launch], (uint16_t)a->array, (uint16_t)b->array,
                               .kind = b->kind == MAY_READ   ? READ_AFTER_WRITE
                                       : a->kind == MAY_READ ? WRITE_AFTER_READ
                                                             : WRITE_AFTER_WRITE};
    if (!meet(d, a, b, &found)) return;
    found.is_pointwise = is_pointwise(d, a, b);
    sharpen(&found, &d->grid.links[a->launch], &d->grid.links[b->launch]);
    LIST_PUSH(d->memory, *list, found);
}

/* Whatever touched a byte before the launch that overwrote it comes before that launch, which comes
 * before this touch. The largest such store so far is the one that is tried. */
static void add_dependences(const struct describer *d, const struct touch *b, dependence_list *list)
{
    const history *all = &d->histories[b->object];
    const struct touch *cover = NULL;
    for (int k = all->count - 1; k >= 0; k--) {
        const struct touch *a = all->items[k];
        if (a->launch >= b->launch || d->is_dead[a->launch]) continue;
        const bool is_behind = cover && cover->launch > a->launch;
        if (is_behind && covers(cover, b)) return;
        if (is_behind && covers(cover, a)) continue;
        if (a->kind != MUST_WRITE && (a->kind == MAY_WRITE || b->kind == MAY_WRITE))
            add_dependence(d, a, b, list);
        if (a->kind == MUST_WRITE &&
            (!cover || box_volume(&a->region.hull) > box_volume(&cover->region.hull)))
            cover = a;
    }
}

static struct chain_link finish_link(const struct describer *d, size_t n)
{
    dependence_list dependences = {0};
    FOR_EACH(touch, d->grid.touches[n])
        if (touch->kind != MUST_WRITE) add_dependences(d, touch, &dependences);
    for (size_t a = 0; a < d->works[n]->operand_count; a++) {
        uint32_t *reader = &array_of(d, n, a)->last_reader;
        if (*reader != NEVER_DEAD) *reader = d->numbers[*reader];
    }
    struct chain_link link = d->grid.links[n];
    link.dependences = dependences.items;
    link.dependence_count = (size_t)dependences.count;
    return link;
}

struct description describe_chain(arena *memory, const struct work *const *works, size_t count)
{
    struct describer d = {memory,
                          works,
                          count,
                          grid_lay_out(memory, works, count),
                          .is_dead = ARENA_ARRAY(memory, bool, count),
                          .numbers = ARENA_ARRAY(memory, uint32_t, count)};
    d.histories = ARENA_ARRAY(memory, history, d.grid.object_count);
    for (size_t n = 0; n < count; n++)
        FOR_EACH(touch, d.grid.touches[n]) LIST_PUSH(memory, d.histories[touch->object], touch);
    for (size_t n = count; n > 0; n--) find_readers(&d, (uint32_t)n - 1);

    size_t *sources = ARENA_ARRAY(memory, size_t, count), live = 0;
    for (size_t n = 0; n < count; n++) {
        d.numbers[n] = (uint32_t)live;
        if (!d.is_dead[n]) sources[live++] = n;
    }
    struct launch *launches = ARENA_ARRAY(memory, struct launch, live);
    struct chain_link *links = ARENA_ARRAY(memory, struct chain_link, live);
    for (size_t k = 0; k < live; k++) {
        launches[k] = works[sources[k]]->launch;
        links[k] = finish_link(&d, sources[k]);
    }
    return (struct description){
        {launches, links, live, d.grid.objects, .object_count = d.grid.object_count}, sources};
}
