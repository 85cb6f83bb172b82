/* A launch is refused only with a witness: two items, and a byte that both are certain to touch and
 * that one stores to without an atomic. Races that may well give the plain loop's bits are let
 * through, and left to the check device.
 *
 * Pairs of sites are tried between any two items or groups, between the items of one item loop,
 * and, for subscripts that are not affine, between a few chosen items. */
#include "runtime/queue/dependence.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/queue/footprint.h"
#include "support/range.h"
#include "support/reduction.h"
#include "support/text.h"
#include "support/witness.h"

enum { BUDGET = 4096, REMEMBERED = 256, INDICES = (1 << WEFT_ABI_INDEX_AXES) - 1 };

/* Hashes of launches that had no witness, so that a time step pays for the search once. */
static uint64_t cleared[REMEMBERED];

/* A site in one launch. */
struct located {
    const weft_abi_site *site;
    struct touch touch;
    struct interval bytes; /* holds all that it touches */
    const int64_t *item;   /* if it is of one item alone */
};

struct trial {
    const struct launch *launch;
    int axes, budget;
    bool are_twins;
};

/* A group's own arrays lie far apart, before 0. */
static wide address_of(const struct launch *launch, int64_t array)
{
    if (array < 0) return (wide)array * (INT64_C(1) << 40);
    return (uintptr_t)array_pointer(&launch->kernel->arrays[array], launch->arguments);
}

/* ---- The message ---- */

static void add_point(struct text *text, const struct launch *launch, const int64_t *point,
                      unsigned axes)
{
    if (axes & INDICES) {
        range_name_item(launch->kernel, &launch->range, point, text);
        return;
    }
    const bool is_list = axes & (axes - 1);
    const char *before = is_list ? "(" : "";
    for (int k = 0; axes >> k; k++) {
        if (!(axes >> k & 1)) continue;
        text_add(text, "%s%" PRId64, before, point[k]);
        before = ", ";
    }
    if (is_list) text_add(text, ")");
}

static void add_element(struct text *text, const struct launch *launch, int64_t index, wide byte)
{
    const int64_t offset = (int64_t)(byte - address_of(launch, index));
    if (index < 0) {
        text_add(text, "byte %" PRId64 " of one of the group's arrays", offset);
        return;
    }
    const weft_abi_array *array = &launch->kernel->arrays[index];
    const int64_t size = array->element_bytes ? array->element_bytes : 1;
    int64_t subscripts[WEFT_ABI_MAX_RANK] = {offset / size - (offset % size < 0)};
    for (int d = array->rank - 1; d > 0; d--) {
        const int64_t extent = launch->footprint[index].extents[d];
        subscripts[d] = extent > 0 ? subscripts[0] % extent : 0;
        subscripts[0] /= extent > 0 ? extent : 1;
    }
    text_add(text, "element ");
    for (int d = 0; d == 0 || d < array->rank; d++) text_add(text, "[%" PRId64 "]", subscripts[d]);
    text_add(text, " of %s \"%s\"", array_noun(array), array->name);
}

static wide first_byte(const struct witness *w, int side)
{
    const struct address *t = &w->touches[side].at;
    wide sum = 0;
    for (int k = 0; k < w->axes; k++) sum += (wide)t->slopes[k] * w->points[side][k];
    return t->start + sum * t->scale;
}

static const char *way_out(const struct located *store, const struct located *other)
{
    if (store->site->at.array != other->site->at.array) return "Pass arrays that do not overlap";
    return other->site->flags & WEFT_ABI_SITE_STORES
               ? "Give each item its own element, use a reduction or an atomic, or check the range"
               : "Write to a second array, or put the loop inside one item";
}

static weft_status refuse(const struct launch *launch, const struct located *store,
                          const struct located *other, const struct witness *w)
{
    const weft_abi_kernel *kernel = launch->kernel;
    const unsigned indices = (1U << kernel->dimensions) - 1, axes = w->same ? w->apart[0] : indices;
    const char *noun = kernel->flags & WEFT_ABI_GROUPS && !w->same ? "group" : "item";
    const wide byte = first_byte(w, first_byte(w, 1) > first_byte(w, 0));
    const int64_t flags = other->site->flags;
    struct text text = {""};
    if (w->same) {
        text_add(&text, "in an item loop of group ");
        add_point(&text, launch, w->points[0], indices);
        text_add(&text, ", counting from 0, ");
    }
    text_add(&text, "%s ", noun);
    add_point(&text, launch, other->item ? other->item : w->points[1], axes);
    text_add(&text, flags & WEFT_ABI_SITE_STORES   ? " writes "
                    : flags & WEFT_ABI_SITE_ATOMIC ? " uses "
                                                   : " reads ");
    add_element(&text, launch, other->site->at.array, byte);
    text_add(&text, ", which %s ", noun);
    add_point(&text, launch, store->item ? store->item : w->points[0], axes);
    text_add(&text, " writes");
    if (store->site->at.array != other->site->at.array) {
        text_add(&text, " as ");
        add_element(&text, launch, store->site->at.array, byte);
    }
    if (store->site->line != other->site->line)
        text_add(&text, " on line %" PRId64, store->site->line);
    return fail(WEFT_ERROR_INVALID, "%s: %s:%" PRId64 ": %s: a race, as %ss run in any order. %s",
                kernel->name, kernel->file, other->site->line, text.string, noun,
                way_out(store, other));
}

/* ---- Pairs ---- */

/* Whether the order of the two would show in what they leave or load. */
static bool order_matters(const weft_abi_site *store, const weft_abi_site *other)
{
    /* Whoever loads a whole struct may use only members that no one stores. */
    if (!(other->flags & WEFT_ABI_SITE_STORES))
        return !(other->flags & ~store->flags & WEFT_ABI_SITE_RECORD);
    if (store->flags & other->flags & WEFT_ABI_SITE_CONSTANT) return store->stored != other->stored;
    return store->varies || other->varies;
}

static bool may_meet(const struct located *a, const struct located *b)
{
    const int64_t first = a->site->at.array, second = b->site->at.array;
    return (first == second || (first >= 0 && second >= 0)) && a->bytes.low <= b->bytes.high &&
           b->bytes.low <= a->bytes.high && !a->touch.domain->is_empty &&
           !b->touch.domain->is_empty;
}

static unsigned differing_axes(const int64_t *a, const int64_t *b)
{
    return (a[0] != b[0]) | (a[1] != b[1]) << 1 | (a[2] != b[2]) << 2;
}

static bool is_witnessed(struct trial *t, struct witness *w)
{
    return witness_find(w, &t->budget) == WITNESS_FOUND;
}

static weft_status try_pair(struct trial *t, const struct located *store,
                            const struct located *other)
{
    const weft_abi_site *a = store->site, *b = other->site;
    struct witness w = {t->axes, {store->touch, other->touch}, .same = 0};
    /* One store must also be seen at two points where its value may differ. */
    const unsigned varies = a == b ? (unsigned)a->varies : 0;
    if (store->item) {
        const unsigned apart = t->are_twins ? 0 : differing_axes(store->item, other->item);
        if (a->at.array < 0 || (varies && !(varies & apart))) return WEFT_OK;
        return is_witnessed(t, &w) ? refuse(t->launch, store, other, &w) : WEFT_OK;
    }
    w.apart[0] = INDICES;
    w.apart[1] = varies;
    if (a->at.array >= 0 &&
        (a->at.array != b->at.array ||
         t->launch->footprint[a->at.array].flags & WEFT_ABI_CONTESTED) &&
        is_witnessed(t, &w))
        return refuse(t->launch, store, other, &w);
    w.apart[0] = (unsigned)(a->nest_axes & b->nest_axes);
    if (!a->nest || a->nest != b->nest) return WEFT_OK;
    w.same = (w.apart[0] & -w.apart[0]) - 1;
    return is_witnessed(t, &w) ? refuse(t->launch, store, other, &w) : WEFT_OK;
}

/* Loads come last, and are tried first, since they make the plainer message. */
static weft_status try_pairs(struct trial *t, const struct located *stores,
                             const struct located *others, int64_t count)
{
    for (const struct located *a = stores; a < stores + count; a++) {
        if (!(a->site->flags & WEFT_ABI_SITE_STORES)) continue;
        for (int64_t k = count - 1; k >= 0 && t->budget > 0; k--)
            if (may_meet(a, &others[k]) && order_matters(a->site, others[k].site))
                TRY(try_pair(t, a, &others[k]));
    }
    return WEFT_OK;
}

/* ---- Plans ---- */

static struct address resolve(const struct launch *launch, const int64_t *values,
                              const weft_abi_address *at)
{
    return (struct address){values + at->slopes, at->scale,
                            address_of(launch, at->array) + (wide)at->scale * values[at->base] +
                                at->constant};
}

/* Returns whether nothing overflowed. */
static bool locate(const struct launch *launch, const weft_abi_plan *plan, const int64_t *item,
                   int64_t *values, struct domain *domains, struct located *out)
{
    struct space space;
    footprint_plan(launch, item, true, values);
    domains_find(&space, plan, values, &launch->range, plan->guards.count, domains);
    const weft_abi_site *site = PLAN_ROWS(plan, sites, weft_abi_site);
    for (int64_t k = 0; k < plan->sites.count; k++, site++) {
        const struct touch touch = {
            &domains[site->domain], site->bytes, resolve(launch, values, &site->at),
            .source = site->flags & WEFT_ABI_SITE_COPIES ? resolve(launch, values, &site->source)
                                                         : (struct address){0}};
        const struct interval moves = box_bounds(&space, &touch.domain->box, touch.at.slopes);
        const struct interval bytes = {touch.at.start + touch.at.scale * moves.low,
                                       touch.at.start + touch.at.scale * moves.high + touch.bytes -
                                           1};
        out[k] = (struct located){site, touch, bytes, item};
    }
    return !space.lost && !values[WEFT_ABI_LOST_ANY];
}

static weft_status try_all_items(struct trial *t, const weft_abi_plan *plan)
{
    int64_t values[plan->value_count];
    struct domain domains[plan->guards.count + 1];
    struct located sites[plan->sites.count + 1];
    t->axes = (int)plan->axes;
    if (!locate(t->launch, plan, NULL, values, domains, sites)) return WEFT_OK;
    return try_pairs(t, sites, sites, plan->sites.count);
}

static weft_status try_two_items(struct trial *t, const int64_t *first, const int64_t *second)
{
    const struct launch *launch = t->launch;
    const weft_abi_plan *plan = footprint_plan(launch, first, true, NULL);
    int64_t values[2][plan->value_count];
    struct domain domains[2][plan->guards.count + 1];
    struct located sites[2][plan->sites.count + 1];
    t->axes = (int)plan->axes;
    if (!differing_axes(first, second) ||
        !locate(launch, plan, first, values[0], domains[0], sites[0]) ||
        !locate(launch, plan, second, values[1], domains[1], sites[1]))
        return WEFT_OK;
    /* As far as the plan shows, these two do the same work, as those past a clamp on the index do.
     */
    t->are_twins = memcmp(values[0], values[1], sizeof values[0]) == 0;
    TRY(try_pairs(t, sites[0], sites[1], plan->sites.count));
    return try_pairs(t, sites[1], sites[0], plan->sites.count);
}

/* The two ends, and the middle item with each of its neighbours. */
static weft_status try_chosen_items(struct trial *t)
{
    const weft_range *range = &t->launch->range;
    int64_t last[3], middle[3];
    for (int d = 0; d < 3; d++) {
        last[d] = range->hi[d] - 1;
        middle[d] = range->lo[d] + range_length(range, d) / 2;
    }
    for (int side = 0; side < 6; side++) {
        const int d = side / 2;
        int64_t next[] = {middle[0], middle[1], middle[2]};
        if (middle[d] == (side % 2 ? last[d] : range->lo[d])) continue;
        next[d] += side % 2 ? 1 : -1;
        TRY(try_two_items(t, middle, next));
    }
    return try_two_items(t, range->lo, last);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t mix_values(uint64_t hash, const struct launch *launch, const int64_t *item)
{
    const weft_abi_plan *plan = footprint_plan(launch, item, true, NULL);
    int64_t values[plan->value_count];
    footprint_plan(launch, item, true, values);
    for (int64_t k = 0; k < plan->value_count; k++) hash = mix(hash, (uint64_t)values[k]);
    return hash;
}

/* Of what the search depends on. An argument that no subscript uses, such as the time, is not. */
static uint64_t hash_of(const struct launch *launch, const weft_abi_plan *plan)
{
    const weft_range *range = &launch->range;
    uint64_t hash = mix_values((uintptr_t)plan, launch, NULL);
    if (plan->flags & WEFT_ABI_ITEM_PLAN) {
        const int64_t last[] = {range->hi[0] - 1, range->hi[1] - 1, range->hi[2] - 1};
        hash = mix_values(mix_values(hash, launch, range->lo), launch, last);
    }
    for (int d = 0; d < range->dimensions; d++)
        hash = mix(mix(hash, (uint64_t)range->lo[d]), (uint64_t)range->hi[d]);
    for (uint32_t a = 0; a < launch->kernel->array_count; a++)
        if (launch->bindings[a].overlaps) hash = mix(mix(hash, a), (uint64_t)address_of(launch, a));
    return hash;
}

weft_status launch_check_dependences(const struct launch *launch)
{
    const weft_abi_plan *plan = footprint_plan(launch, NULL, true, NULL);
    const uint64_t hash = hash_of(launch, plan);
    if (cleared[hash % REMEMBERED] == hash) return WEFT_OK;
    struct trial t = {launch, .budget = BUDGET};
    TRY(try_all_items(&t, plan));
    if (plan->flags & WEFT_ABI_ITEM_PLAN) TRY(try_chosen_items(&t));
    cleared[hash % REMEMBERED] = hash;
    return WEFT_OK;
}
