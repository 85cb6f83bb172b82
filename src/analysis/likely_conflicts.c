/* Runs the launch's proof on made-up numbers. Each product of arguments gets a large value of its
 * own, and each loop of unknown length a few iterations, so what conflicts then does so by its
 * form. A wrong guess costs speed, and never an answer. */
#include <stdlib.h>

#include <weft/abi_walk.h>

#include "analysis/independence.h"
#include "support/conflict.h"

enum { BUDGET = 20000, MOST_ITERATIONS = 64, FAR_INDEX = 1000 };
enum { ROUND = 24 }; /* real sizes are often multiples of a loop's step */

/* An access in the made-up launch. */
typedef struct {
    struct placed_access placed;
    struct domain domain;
    int64_t slopes[MAX_AXES], row_slopes[MAX_AXES];
} sample;

/* Of the terms with an axis, or with none. */
static int64_t typical_slope(const poly *p, int axis)
{
    uint64_t sum = 0;
    for (const term *t = p->terms; t < p->terms + p->count; t++) {
        if (t->axis != axis) continue;
        uint64_t mixed = 0;
        for (int f = 0; f < MAX_FACTORS; f++)
            mixed = weft_walk_places(mixed + (uint64_t)t->factors[f]);
        sum += (uint64_t)t->coefficient * (t->factors[0] ? (mixed >> 43 | 1 << 21) * ROUND : 1);
    }
    return (int64_t)sum;
}

static struct address typical_address(const poly *p, int axes, int64_t *slopes)
{
    for (int k = 0; k < axes; k++) slopes[k] = typical_slope(p, k);
    return (struct address){slopes, 1, typical_slope(p, NO_AXIS)};
}

static const poly *trips_along(const traced_access *a, int axis)
{
    for (const traced_loop *loop = a->loop; loop; loop = loop->outer)
        if (loop->axis == axis) return loop->trips;
    return NULL;
}

/* It stays well within the next longer stride: its own, or a row's that another access shows. */
static int64_t typical_trips(const possible_accesses *all, const possible_access *p, int64_t slope)
{
    enum { SHORTEST_ROW = 8 };
    const uint64_t own = (uint64_t)llabs(slope);
    uint64_t trips = MOST_ITERATIONS;
    FOR_EACH(each, all->accesses) {
        if (!own || !each->offset || each->traced->object != p->traced->object) continue;
        for (int k = 0; k < all->axes; k++) {
            const uint64_t other = (uint64_t)llabs(typical_slope(each->offset, k));
            const bool is_longer = each == p ? other > own : other / own >= SHORTEST_ROW;
            if (is_longer && other / own / 2 < trips) trips = other / own / 2;
        }
    }
    return trips < 2 ? 2 : (int64_t)trips;
}

/* The offset with an axis counting back from its loop's end, or NULL. */
static const poly *from_end(algebra *m, const possible_access *p, int axis)
{
    const poly *last = poly_plus(m, trips_along(p->traced, axis), -1);
    if (!p->offset || !(poly_axes(p->offset) >> axis & 1)) return p->offset;
    if (!last || poly_symbolic_part(m, last)->count) return NULL;
    return poly_substitute(m, p->offset, axis, poly_add(m, last, -1, poly_axis(m, axis)));
}

/* The loops that move an access, that a launch cannot count, and that may run on between the two
 * iterations. It must take them to be endless, as in a tile that ends at MIN(n, start + size). */
static unsigned endless_axes(const possible_accesses *all, const conflict_query *query,
                             const possible_access *p)
{
    const unsigned settled = query->same | 1U << (all->axes - 1);
    return p->offset ? poly_axes(p->offset) & ~bounded_axes(p->domain) & ~settled : 0;
}

static void place(const possible_accesses *all, const possible_access *p, const poly *offset,
                  unsigned endless, sample *s)
{
    *s = (sample){.placed = {&p->fields, {&s->domain, .bytes = p->fields.bytes}}};
    if (!offset) return;
    s->placed.touch.at = typical_address(offset, all->axes, s->slopes);
    if (p->row) s->placed.touch.row = typical_address(p->row, all->axes, s->row_slopes);
    for (int k = 0; k < all->axes - 1; k++) {
        const poly *trips = trips_along(p->traced, k);
        const int64_t count = poly_is_constant(trips) ? poly_constant_term(trips)
                                                      : typical_trips(all, p, s->slopes[k]);
        s->domain.box.lo[k] = k < INDEX_AXES ? FAR_INDEX * (k + 1) : 0;
        s->domain.box.hi[k] = endless >> k & 1 ? UINT32_MAX : s->domain.box.lo[k] + count - 1;
        s->domain.is_empty |= count <= 0;
    }
}

/* Whether a read stays at one place in the row that is being written, and nothing says that the
 * place is before or after all the writes. */
static bool reads_own_row(algebra *m, const possible_access *store, const possible_access *other,
                          int axis)
{
    if (!store->offset || !other->offset || poly_axes(other->offset) >> axis & 1 ||
        store->fields.symbol != other->fields.symbol)
        return false;
    const poly *ends[] = {store->offset, from_end(m, store, axis)};
    for (int k = 0; k < 2; k++) {
        const poly *gap =
            poly_add(m, poly_substitute(m, ends[k], axis, poly_constant(m, 0)), -1, other->offset);
        if (poly_is_constant(gap) || (k == 0 && (!gap || poly_axes(gap)))) return false;
    }
    return true;
}

/* As in a[j][i] = a[i][j], where the search cannot tell that the two triangles are apart. */
static bool is_transposed(algebra *m, const possible_access *store, const possible_access *other,
                          unsigned same)
{
    for (int k = 0; store->offset && other->offset && same >> k; k++) {
        const poly *first = poly_slope(m, store->offset, k),
                   *second = poly_slope(m, other->offset, k);
        if (same >> k & 1 && first->count && second->count && first != second) return true;
    }
    return false;
}

/* As in a[i] += a[i - lag], over n - lag elements. A gap that shortens the loop is a short one. */
static bool lags_behind(algebra *m, const possible_access *store, const possible_access *other,
                        int axis)
{
    const poly *gap = poly_add(m, store->offset, -1, other->offset);
    const poly *trips = trips_along(store->traced, axis);
    if (!gap || !trips || poly_axes(gap)) return false;
    bool is_lag = false;
    for (const term *t = gap->terms; t < gap->terms + gap->count; t++) {
        if (t->factors[0] && poly_coefficient(trips, t) >= 0) return false;
        is_lag |= t->factors[0];
    }
    return is_lag;
}

static bool is_likely(const possible_accesses *all, const conflict_query *query,
                      const possible_access *store, const possible_access *other, int *budget)
{
    algebra *m = &all->trace->algebra;
    if (query->is_wary &&
        (reads_own_row(m, store, other, query->axis) || lags_behind(m, store, other, query->axis) ||
         is_transposed(m, store, other, query->same)))
        return true;
    const struct question question = {all->axes, query->axis, query->same, .rows_are_apart = true};
    const poly *const offsets[2][2] = {
        {store->offset, other->offset},
        {from_end(m, store, query->axis), from_end(m, other, query->axis)}};
    const unsigned endless[] = {endless_axes(all, query, store), endless_axes(all, query, other)};
    for (int end = 0; end < 2; end++) {
        if (end && (!offsets[1][0] || !offsets[1][1])) break;
        sample a, b;
        place(all, store, offsets[end][0], endless[0], &a);
        place(all, other, offsets[end][1], endless[1], &b);
        const enum finding found = conflict_find(&a.placed, &b.placed, question, budget);
        if (found == WITNESS_FOUND || (found == WITNESS_UNDECIDED && (endless[0] || endless[1])))
            return true;
    }
    return false;
}

static bool counts(const conflict_query *query, const possible_access *p)
{
    bool is_shared = p->traced->array;
    FOR_EACH(local, query->shared) is_shared |= *local == p->traced->object;
    return is_shared && (!query->loop || lies_in(p->traced, query->loop));
}

static bool is_promised(const conflict_query *query, const possible_access *p)
{
    const weft_abi_access *f = &p->fields;
    return query->trusts_promises &&
           (f->promised | f->promised_if_shared | f->promised_if_alone) >> query->axis & 1;
}

likely_conflict find_likely_conflict(const possible_accesses *all, const conflict_query *query)
{
    int budget = BUDGET;
    FOR_EACH(store, all->accesses) {
        if (!(store->fields.flags & WEFT_ABI_ACCESS_WRITES) || !counts(query, store)) continue;
        FOR_EACH(other, all->accesses)
            if (other->traced->object == store->traced->object && counts(query, other) &&
                accesses_clash(&store->fields, &other->fields) &&
                !(is_promised(query, store) && is_promised(query, other)) &&
                is_likely(all, query, store, other, &budget))
                return (likely_conflict){store->traced, other->traced};
    }
    return (likely_conflict){0};
}
