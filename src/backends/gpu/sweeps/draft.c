/* Makes stages and rings of a run's pieces, and works out when each stage runs, how far beyond the
 * tile, and what each ring loads and stores. None of that depends on the tile's shape. */
#include <string.h>

#include "backends/gpu/sweeps/sweeps.h"

/* A stage with less than this share of the largest one's items is thin. */
enum { THIN_SHARE = 8 };

typedef struct {
    struct draft *draft;
    struct sweep *sweep;
    const struct stencils *stencils;
    const struct tap *models[SWEEP_RINGS]; /* each ring's first */
    int written_count;                     /* of the rings, which come first */
} drafter;

#define FOR_TAPS(tap, sweep, stage)                                     \
    for (struct sweep_tap * (tap) = (sweep)->taps + (stage)->first_tap; \
         (tap) < (sweep)->taps + (stage)->first_tap + (stage)->tap_count; (tap)++)

static int least(int a, int b)
{
    return a < b ? a : b;
}

static int most(int a, int b)
{
    return a > b ? a : b;
}

static void widen(struct box *box, const struct box *more)
{
    if (box_is_empty(box))
        *box = *more;
    else
        box_join(box, more);
}

/* ---- Rings and taps ---- */

static int find_ring(const drafter *d, const struct tap *tap)
{
    for (int r = 0; tap->is_stencil && r < d->sweep->ring_count; r++)
        if (d->models[r]->field == tap->field && d->models[r]->component == tap->component)
            return r;
    return -1;
}

static int add_ring(drafter *d, const struct piece *piece, const struct tap *tap)
{
    if (d->sweep->ring_count == SWEEP_RINGS) return -1;
    const struct field *f = &d->stencils->fields.items[tap->field];
    const struct chain *chain = d->stencils->chain;
    const int64_t pointer = launch_pointer(&chain->launches[piece->launch], tap->site->array);
    const int64_t bytes = f->type.bytes;
    struct sweep_ring *ring = &d->sweep->rings[d->sweep->ring_count];
    memset(ring, 0, sizeof *ring);
    ring->part = (int32_t)(piece->launch - d->draft->first);
    ring->array = (int32_t)tap->site->array;
    ring->type = f->type;
    ring->first = (f->start + tap->component - pointer) / bytes;
    for (int k = X; k <= Z; k++) ring->pitch[k] = f->pitch[k] / bytes;
    ring->low = -floor_divide(pointer - chain->objects[f->object].low, bytes);
    ring->high = floor_divide(chain->objects[f->object].high - pointer, bytes);
    d->models[d->sweep->ring_count] = tap;
    return d->sweep->ring_count++;
}

static bool may_see_store(const drafter *d, const struct tap *tap)
{
    for (int r = 0; r < d->written_count; r++)
        if (tap->field < 0 ? d->models[r]->object == tap->object
                           : d->models[r]->field == tap->field)
            return true;
    return false;
}

static const char *add_written_rings(drafter *d, const struct piece *first, const struct piece *end)
{
    for (const struct piece *p = first; p < end; p++)
        FOR_EACH(tap, p->taps) {
            if (!tap->site->writes) continue;
            if (!tap->is_stencil) return "an item stores far from its own cell";
            if (find_ring(d, tap) < 0 && add_ring(d, p, tap) < 0)
                return "the run would write too many arrays";
        }
    d->written_count = d->sweep->ring_count;
    return NULL;
}

static const char *add_stage(drafter *d, const struct piece *p, double largest, bool holds_inputs)
{
    struct sweep *s = d->sweep;
    struct sweep_stage *stage = &s->stages[s->stage_count];
    d->draft->pieces[s->stage_count++] = p;
    memset(stage, 0, sizeof *stage);
    stage->part = (int32_t)(p->launch - d->draft->first);
    stage->first_tap = s->tap_count;
    stage->omitted = p->omitted;
    stage->indices = p->indices;
    stage->positions = p->positions;
    stage->is_thin = box_volume(&p->positions) * THIN_SHARE < largest;
    FOR_EACH(tap, p->taps) {
        if (!tap->is_stencil && may_see_store(d, tap))
            return "an item may read what the run writes far from its own cell";
        int ring = find_ring(d, tap);
        if (ring >= d->written_count && stage->is_thin) continue;
        if (ring < 0 && holds_inputs && tap->is_stencil && !stage->is_thin)
            ring = add_ring(d, p, tap);
        if (ring < 0) continue;
        if (s->tap_count == SWEEP_TAPS) return "the run would have too many loads and stores";
        d->draft->taps[s->tap_count] = tap;
        struct sweep_tap *added = &s->taps[s->tap_count++];
        *added = (struct sweep_tap){tap->site->node, (uint8_t)ring, .writes = tap->site->writes};
        for (int k = X; k <= Z; k++)
            added->lo[k] = (int8_t)tap->offsets.lo[k], added->hi[k] = (int8_t)tap->offsets.hi[k];
        widen(&s->rings[ring].cells, &tap->cells);
        stage->tap_count++;
    }
    return NULL;
}

/* Past the end of a row, a cell has a second name, under which the ring would miss a store. */
static bool has_aliases(const drafter *d, int ring)
{
    const struct sweep *s = d->sweep;
    const struct field *f = &d->stencils->fields.items[d->models[ring]->field];
    if (!cells_alias(f, &s->rings[ring].cells, &s->rings[ring].cells)) return false;
    for (int j = 0; j < s->tap_count; j++)
        for (int k = 0; k < s->tap_count && s->taps[j].ring == ring && s->taps[j].writes; k++)
            if (s->taps[k].ring == ring &&
                cells_alias(f, &d->draft->taps[j]->cells, &d->draft->taps[k]->cells))
                return true;
    return false;
}

/* Each array that has no ring is taken to be read once. */
static double count_direct_bytes(const drafter *d)
{
    const struct chain *chain = d->stencils->chain;
    struct {
        uint32_t object;
        size_t bytes;
    } seen[WEFT_ABI_MAX_ARRAYS];
    int count = 0;
    for (int n = 0; n < d->sweep->stage_count; n++) {
        const struct piece *p = d->draft->pieces[n];
        FOR_EACH(tap, p->taps) {
            if (find_ring(d, tap) >= 0) continue;
            int k = 0;
            while (k < count && seen[k].object != tap->object) k++;
            if (k == count) seen[count].object = tap->object, seen[count++].bytes = 0;
            const size_t bytes = chain->launches[p->launch].bindings[tap->site->array].traffic;
            if (bytes > seen[k].bytes) seen[k].bytes = bytes;
        }
    }
    double sum = 0;
    for (int k = 0; k < count; k++) sum += (double)seen[k].bytes;
    return sum;
}

/* ---- When stages run ---- */

enum { NEVER = 1 << 20 };

/* A slice must be touched no sooner by a later stage than by an earlier, unless both only read.
 * Stages first run as soon as that allows. Those that others wait for are then put off, which
 * shortens the rings between them. */
static void find_ages(struct sweep *s)
{
    int touched[SWEEP_RINGS], written[SWEEP_RINGS];
    for (int r = 0; r < s->ring_count; r++) touched[r] = written[r] = -NEVER;
    for (struct sweep_stage *stage = s->stages; stage < s->stages + s->stage_count; stage++) {
        FOR_TAPS(t, s, stage)
        stage->age = most(stage->age, (t->writes ? touched : written)[t->ring] + t->hi[Z] - 1);
        FOR_TAPS(t, s, stage)
        {
            touched[t->ring] = most(touched[t->ring], stage->age - t->lo[Z]);
            if (t->writes) written[t->ring] = most(written[t->ring], stage->age - t->lo[Z]);
        }
    }
    for (int r = 0; r < s->ring_count; r++) touched[r] = written[r] = NEVER;
    for (struct sweep_stage *stage = s->stages + s->stage_count; stage-- > s->stages;) {
        int latest = NEVER;
        FOR_TAPS(t, s, stage)
        latest = least(latest, (t->writes ? touched : written)[t->ring] + t->lo[Z]);
        if (latest < NEVER / 2) stage->age = latest;
        FOR_TAPS(t, s, stage)
        {
            const int soonest = stage->age - t->hi[Z] + 1;
            touched[t->ring] = least(touched[t->ring], soonest);
            if (t->writes) written[t->ring] = least(written[t->ring], soonest);
        }
    }
}

static void find_depths(struct sweep *s)
{
    int oldest[SWEEP_RINGS];
    for (int r = 0; r < s->ring_count; r++) {
        s->rings[r].load_age = NEVER;
        s->rings[r].store_age = oldest[r] = -NEVER;
    }
    for (struct sweep_stage *stage = s->stages; stage < s->stages + s->stage_count; stage++)
        FOR_TAPS(t, s, stage)
        {
            struct sweep_ring *ring = &s->rings[t->ring];
            ring->load_age = least(ring->load_age, stage->age - t->hi[Z] + 1);
            oldest[t->ring] = most(oldest[t->ring], stage->age - t->lo[Z]);
            if (t->writes) ring->store_age = most(ring->store_age, stage->age - t->lo[Z]);
        }
    for (int r = 0; r < s->ring_count; r++)
        s->rings[r].depth = oldest[r] - s->rings[r].load_age + 1;
}

/* ---- What rings load and store ---- */

/* Whether the run has surely written a tap's cells by the time that it is made. A store that is not
 * certain may stand beside one that is. */
static bool is_overwritten(const drafter *d, const struct sweep_stage *stage, int index)
{
    const struct tap *tap = d->draft->taps[index];
    for (int k = index - 1; k >= 0; k--) {
        const struct tap *store = d->draft->taps[k];
        if (!store->is_certain || d->sweep->taps[k].ring != d->sweep->taps[index].ring ||
            !box_is_within(&tap->cells, &store->cells))
            continue;
        if (k < stage->first_tap || is_stored_before(store, tap)) return true;
    }
    return false;
}

/* All that may be read unwritten is loaded, but for the first large certain store that none of it
 * had met by then. */
static void find_loads(const drafter *d)
{
    struct sweep *s = d->sweep;
    for (struct sweep_stage *stage = s->stages; stage < s->stages + s->stage_count; stage++) {
        FOR_TAPS(t, s, stage)
        {
            const struct tap *tap = d->draft->taps[t - s->taps];
            struct sweep_ring *ring = &s->rings[t->ring];
            if (tap->is_certain || box_is_within(&tap->cells, &ring->not_loaded) ||
                box_is_within(&tap->cells, &ring->loaded) ||
                is_overwritten(d, stage, (int)(t - s->taps)))
                continue;
            widen(&ring->loaded, &tap->cells);
        }
        FOR_TAPS(t, s, stage)
        {
            const struct tap *tap = d->draft->taps[t - s->taps];
            struct sweep_ring *ring = &s->rings[t->ring];
            if (tap->is_certain && !stage->is_thin && box_is_empty(&ring->not_loaded) &&
                !boxes_meet(&tap->cells, &ring->loaded))
                ring->not_loaded = tap->cells;
        }
    }
}

/* Two boxes become one if that adds no cell. */
static bool add_store(struct sweep_ring *ring, struct box cells)
{
    for (int k = 0; k < ring->store_count; k++) {
        struct box hull = cells;
        const struct box both = box_intersect(cells, &ring->stored[k]);
        box_join(&hull, &ring->stored[k]);
        if (box_volume(&hull) + box_volume(&both) >
            box_volume(&cells) + box_volume(&ring->stored[k]))
            continue;
        ring->stored[k] = ring->stored[--ring->store_count];
        ring->stored[ring->store_count] = (struct box){0};
        return add_store(ring, hull);
    }
    if (ring->store_count == SWEEP_STORES) return false;
    ring->stored[ring->store_count++] = cells;
    return true;
}

static bool find_stores(const drafter *d)
{
    struct sweep *s = d->sweep;
    const struct chain_link *links = d->stencils->chain->links + d->draft->first;
    for (int r = 0; r < d->written_count; r++)
        s->rings[r].not_stored = dead_cells(d->stencils, d->draft->end, d->models[r]);
    for (struct sweep_stage *stage = s->stages; stage < s->stages + s->stage_count; stage++)
        FOR_TAPS(t, s, stage)
        {
            const struct tap *tap = d->draft->taps[t - s->taps];
            struct sweep_ring *ring = &s->rings[t->ring];
            const uint32_t reader = links[stage->part].arrays[tap->site->array].last_reader;
            if (t->writes && reader >= d->draft->end &&
                !box_is_within(&tap->cells, &ring->not_stored) && !add_store(ring, tap->cells))
                return false;
        }
    for (struct sweep_ring *ring = s->rings; ring < s->rings + d->written_count; ring++) {
        bool matters = false;
        for (int k = 0; k < ring->store_count; k++)
            matters |= boxes_meet(&ring->stored[k], &ring->not_stored);
        if (!matters) ring->not_stored = (struct box){0};
    }
    return true;
}

/* ---- How far beyond the tile ---- */

/* `sign` is 1 for the cells that positions touch, and -1 for the positions that touch cells. */
static struct box moved(struct box reach, const struct sweep_tap *t, int sign)
{
    for (int k = X; k <= Z; k++) {
        reach.lo[k] += sign > 0 ? t->lo[k] : 1 - t->hi[k];
        reach.hi[k] += sign > 0 ? t->hi[k] - 1 : -t->lo[k];
    }
    return reach;
}

/* From the last stage to the first. Each covers its tile, and what later ones read of it. */
static void find_reaches(struct sweep *s)
{
    s->reach = (struct box){0};
    for (struct sweep_stage *stage = s->stages + s->stage_count; stage-- > s->stages;) {
        FOR_TAPS(t, s, stage)
        {
            if (!t->writes) continue;
            const struct box positions = moved(s->rings[t->ring].reach, t, -1);
            box_join(&stage->reach, &positions);
        }
        box_join(&s->reach, &stage->reach);
        FOR_TAPS(t, s, stage)
        {
            const struct box cells = moved(stage->reach, t, 1);
            box_join(&s->reach, &cells);
            if (!t->writes) box_join(&s->rings[t->ring].reach, &cells);
        }
    }
}

static bool needs_saving(const struct sweep_ring *ring)
{
    if (!memcmp(&ring->reach, &(struct box){0}, sizeof ring->reach)) return false;
    for (int k = 0; k < ring->store_count; k++) {
        const struct box both = box_intersect(ring->stored[k], &ring->loaded);
        if (!box_is_empty(&both) && !box_is_within(&both, &ring->not_loaded) &&
            !box_is_within(&both, &ring->not_stored))
            return true;
    }
    return false;
}

/* A slice is fetched a turn before it enters its ring. */
static void find_turns(struct draft *draft)
{
    struct sweep *s = &draft->sweep;
    s->first_turn = NEVER, s->last_turn = -NEVER;
    draft->domain = (struct box){0};
    for (const struct sweep_stage *stage = s->stages; stage < s->stages + s->stage_count; stage++) {
        s->first_turn = least(s->first_turn, stage->age + (int)stage->reach.lo[Z]);
        s->last_turn = most(s->last_turn, stage->age + (int)stage->reach.hi[Z]);
        widen(&draft->domain, &stage->positions);
    }
    for (struct sweep_ring *ring = s->rings; ring < s->rings + s->ring_count; ring++) {
        s->first_turn = least(s->first_turn, ring->load_age + (int)ring->reach.lo[Z] - 1);
        if (ring->store_count) s->last_turn = most(s->last_turn, ring->store_age);
        for (int k = 0; k < ring->store_count; k++) widen(&draft->domain, &ring->stored[k]);
        ring->is_saved = needs_saving(ring);
    }
}

const char *draft_make(const struct stencils *s, size_t first, size_t end, bool holds_inputs,
                       struct draft *draft)
{
    size_t values = 0;
    for (size_t n = first; n < end; n++) {
        if (s->launches[n].refusal) return s->launches[n].refusal;
        values += s->launches[n].sites->value_count;
    }
    const struct piece *pieces = s->pieces.items + s->launches[first].first_piece;
    const int count = s->launches[end - 1].end_piece - s->launches[first].first_piece;
    if (count > SWEEP_STAGES || values > SWEEP_VALUES ||
        !gpu_run_fits(s->chain->launches + first, end - first))
        return "a fused kernel holds no more";
    struct sweep *sweep = &draft->sweep;
    drafter d = {draft, sweep, s, .written_count = 0};
    draft->stencils = s, draft->first = first, draft->end = end;
    sweep->stage_count = sweep->ring_count = sweep->tap_count = 0;

    double largest = 0;
    for (int k = 0; k < count; k++)
        if (box_volume(&pieces[k].positions) > largest) largest = box_volume(&pieces[k].positions);
    const char *why = add_written_rings(&d, pieces, pieces + count);
    for (int k = 0; k < count && !why; k++) why = add_stage(&d, &pieces[k], largest, holds_inputs);
    if (why) return why;
    for (int r = 0; r < d.written_count; r++)
        if (has_aliases(&d, r)) return "an item may reach past the end of its row";
    if (!find_stores(&d)) return "the run would store to too many places";
    find_loads(&d);
    find_ages(sweep);
    find_depths(sweep);
    find_reaches(sweep);
    find_turns(draft);
    draft->direct_bytes = count_direct_bytes(&d);
    return NULL;
}
