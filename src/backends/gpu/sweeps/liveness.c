/* Which cells of a field are dead at some point of a chain. A work array is seldom overwritten over
 * just the range that was stored, and a boundary loop reads only its rim. So this goes by cells,
 * where the chain's `last_reader` goes by launches, and a sweep stores only what is left. */
#include <string.h>

#include "backends/gpu/sweeps/sweeps.h"

enum { MOST_READS = 32 };

/* One of the answers so far, for one launch. */
struct dead_cells {
    struct dead_cells *next;
    int field;
    int64_t component;
    struct box cells;
};

bool is_stored_before(const struct tap *store, const struct tap *tap)
{
    return store->is_stencil && store->is_certain && store->field == tap->field &&
           store->component == tap->component &&
           !memcmp(&store->offsets, &tap->offsets, sizeof tap->offsets) &&
           box_is_within(&tap->cells, &store->cells) &&
           (tap->site->writes || store->site->statement < tap->site->statement);
}

/* The largest box that is left. */
static struct box without(const struct box *cells, const struct box *read)
{
    if (!boxes_meet(cells, read)) return *cells;
    struct box best = {0};
    for (int side = 0; side < 2 * GRID_DIMENSIONS; side++) {
        struct box rest = *cells;
        if (side % 2)
            rest.lo[side / 2] = read->hi[side / 2];
        else
            rest.hi[side / 2] = read->lo[side / 2];
        if (box_volume(&rest) > box_volume(&best)) best = rest;
    }
    return best;
}

typedef struct {
    const struct field *field;
    const struct tap *model;
    const struct box *reads[MOST_READS];
    int read_count;
    struct box best;
} search;

static bool is_alike(const search *s, const struct tap *tap)
{
    return tap->field == s->model->field && tap->component == s->model->component;
}

/* Returns false if it may read anything. */
static bool note_read(search *s, const struct piece *piece, const struct tap *tap)
{
    if (!tap->is_stencil)
        return tap->field < 0 ? tap->object != s->model->object : tap->field != s->model->field;
    if (!is_alike(s, tap) || tap->site->writes) return true;
    FOR_EACH(store, piece->taps)
        if (is_stored_before(store, tap)) return true;
    if (s->read_count == MOST_READS) return false;
    s->reads[s->read_count++] = &tap->cells;
    return true;
}

static void note_store(search *s, const struct tap *tap)
{
    struct box cells = tap->cells;
    for (int k = 0; k < s->read_count; k++) {
        cells = without(&cells, s->reads[k]);
        if (cells_alias(s->field, &cells, s->reads[k])) return;
    }
    if (box_volume(&cells) > box_volume(&s->best)) s->best = cells;
}

static bool touches(const struct chain *chain, size_t launch, uint32_t object)
{
    for (size_t a = 0; a < chain->launches[launch].kernel->array_count; a++) {
        const struct chain_array *array = &chain->links[launch].arrays[a];
        if ((array->reads.is_used || array->writes.is_used) && array->object == object) return true;
    }
    return false;
}

static struct box find_dead_cells(const struct stencils *all, size_t first, const struct tap *model)
{
    search s = {&all->fields.items[model->field], model, .read_count = 0};
    for (size_t n = first; n < all->chain->count; n++) {
        const struct stencil_launch *launch = &all->launches[n];
        if (launch->refusal && touches(all->chain, n, model->object)) break;
        for (int k = launch->first_piece; k < launch->end_piece; k++) {
            const struct piece *piece = &all->pieces.items[k];
            FOR_EACH(tap, piece->taps)
                if (!note_read(&s, piece, tap)) return s.best;
            FOR_EACH(tap, piece->taps)
                if (tap->is_stencil && tap->is_certain && is_alike(&s, tap)) note_store(&s, tap);
        }
    }
    return s.best;
}

struct box dead_cells(const struct stencils *s, size_t first, const struct tap *tap)
{
    for (const struct dead_cells *known = s->dead[first]; known; known = known->next)
        if (known->field == tap->field && known->component == tap->component) return known->cells;
    const struct dead_cells found = {s->dead[first], tap->field, tap->component,
                                     find_dead_cells(s, first, tap)};
    s->dead[first] = arena_copy(s->memory, &found, sizeof found);
    return found.cells;
}
