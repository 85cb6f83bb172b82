/* Finishes the sweep that was chosen: its barriers, the room for its halos, and the arguments that
 * it rests on.
 *
 * A thread keeps to its own columns of the window. So within a turn it waits only for a cell that
 * another has touched in that same turn, and a star-shaped stencil needs just the one barrier that
 * ends the turn. */
#include <string.h>

#include "backends/gpu/sweeps/sweeps.h"

static bool is_sideways(const struct sweep_tap *t)
{
    return t->lo[X] || t->lo[Y] || t->hi[X] != 1 || t->hi[Y] != 1;
}

static bool has_age(const struct sweep_stage *stage, const struct sweep_tap *t, int64_t age)
{
    return stage->age - age >= t->lo[Z] && stage->age - age < t->hi[Z];
}

/* Whether a stage meets what other threads load in the same turn, or what they store. */
static bool meets_transfer(const struct sweep *s, const struct sweep_stage *stage, bool is_store)
{
    for (int k = stage->first_tap; k < stage->first_tap + stage->tap_count; k++) {
        const struct sweep_tap *t = &s->taps[k];
        const struct sweep_ring *ring = &s->rings[t->ring];
        if (is_sideways(t) &&
            (is_store ? t->writes && ring->store_count && has_age(stage, t, ring->store_age)
                      : !box_is_empty(&ring->loaded) && has_age(stage, t, ring->load_age)))
            return true;
    }
    return false;
}

static bool stages_meet(const struct draft *draft, int first, int second)
{
    const struct sweep *s = &draft->sweep;
    const struct sweep_stage *a = &s->stages[first], *b = &s->stages[second];
    for (int j = a->first_tap; j < a->first_tap + a->tap_count; j++)
        for (int k = b->first_tap; k < b->first_tap + b->tap_count; k++) {
            const struct sweep_tap *t = &s->taps[j], *u = &s->taps[k];
            if (t->ring == u->ring && (t->writes || u->writes) &&
                boxes_meet(&draft->taps[j]->cells, &draft->taps[k]->cells) &&
                (is_sideways(t) || is_sideways(u)) && t->lo[Z] - a->age < u->hi[Z] - b->age &&
                u->lo[Z] - b->age < t->hi[Z] - a->age)
                return true;
        }
    return false;
}

/* A thin stage's barriers may not be reached, so they serve no other stage. */
static void place_barriers(const struct draft *draft, struct sweep *s)
{
    int since = -1; /* the first stage after the last barrier; -1 stands for the loads */
    for (int n = 0; n < s->stage_count; n++) {
        struct sweep_stage *stage = &s->stages[n];
        stage->waits_before = since < 0 && meets_transfer(s, stage, false);
        for (int k = since < 0 ? 0 : since; k < n; k++) {
            if (!stages_meet(draft, k, n)) continue;
            *(s->stages[k].is_thin ? &s->stages[k].waits_after : &stage->waits_before) = true;
        }
        if (stage->waits_before && !stage->is_thin) since = n;
    }
    for (int k = since < 0 ? 0 : since; k < s->stage_count; k++)
        s->waits_to_store |= meets_transfer(s, &s->stages[k], true);
    for (int k = 0; k < s->tap_count; k++) s->waits_to_turn |= is_sideways(&s->taps[k]);
}

static void place_halos(struct sweep *s)
{
    const struct box tile = sweep_cells(s, (struct box){0});
    for (struct sweep_ring *ring = s->rings; ring < s->rings + s->ring_count; ring++) {
        if (!ring->is_saved) continue;
        const struct box cells = sweep_cells(s, ring->reach);
        const int64_t bytes = (int64_t)(box_volume(&cells) - box_volume(&tile)) * ring->type.bytes;
        ring->saved_at = s->saved_bytes;
        s->saved_bytes += (bytes + WEFT_ABI_GPU_ALIGNMENT - 1) & -WEFT_ABI_GPU_ALIGNMENT;
    }
}

static bool has_ring(const struct draft *draft, uint32_t object)
{
    for (int k = 0; k < draft->sweep.tap_count; k++)
        if (draft->taps[k]->object == object) return true;
    return false;
}

/* The sweep rests on every site in the memory of its rings. To know those of other stencils saves
 * registers. */
static void list_values(const struct draft *draft, struct sweep *s)
{
    for (size_t n = draft->first; n < draft->end; n++) {
        const struct sites *sites = draft->stencils->launches[n].sites;
        const struct chain_array *arrays = draft->stencils->chain->links[n].arrays;
        const int64_t part = (int64_t)(n - draft->first);
        uint64_t wanted = 0;
        for (const struct access_site *a = sites->items; a < sites->items + sites->count; a++)
            if (a->values & ~wanted && has_ring(draft, arrays[a->array].object))
                wanted |= a->values;
        for (int k = 0; k < s->stage_count; k++)
            FOR_EACH(tap, draft->pieces[k]->taps)
                if (s->stages[k].part == part && tap->is_stencil) wanted |= tap->site->values;
        for (uint32_t k = 0; k < sites->value_count; k++)
            if (wanted >> k & 1)
                s->values[s->value_count++] = (struct sweep_value){part, sites->values[k]};
    }
}

struct sweep *draft_complete(const struct draft *draft)
{
    const struct sweep *from = &draft->sweep;
    struct sweep *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    memcpy(s, from, offsetof(struct sweep, stages));
    memcpy(s->stages, from->stages, (size_t)s->stage_count * sizeof *s->stages);
    memcpy(s->rings, from->rings, (size_t)s->ring_count * sizeof *s->rings);
    memcpy(s->taps, from->taps, (size_t)s->tap_count * sizeof *s->taps);
    place_barriers(draft, s);
    place_halos(s);
    list_values(draft, s);
    return s;
}
