/* The rows of memory that a loop walks, for launches whose arrays are far from the cache. One core
 * cannot keep enough loads in flight to fill its share of the memory bus, least of all from a
 * tile's many short rows. So each row is fetched ahead: further along in a flat kernel, and at a
 * later group's tile in a group kernel, where `ahead` has each array's distance to it. Where a
 * group loops over tiles itself, the distance is the one that the row moved since the last turn. */
#include "passes/vectorise/state.h"

enum { BYTES_AHEAD = 4096, MOST_ROWS = 32, MOST_TRAILED_NESTS = 8, TRAILS_A_NEST = 8 };

void vec_note_row(vectoriser *v, const value *start, int64_t element_bytes, row_use use)
{
    if (!start->fixed || vec_is_integer(start->fixed, 0) || vec_is_in_loop(v) || v->rarity) return;
    if ((v->kernel->has_groups && !v->array) || (v->repeated_nest && use != ROW_LOADED)) return;
    FOR_EACH(known, v->rows) {
        /* A tile's other items cover the neighbouring rows of a stencil. */
        const bool is_covered = v->kernel->has_groups
                                    ? known->array == v->array
                                    : vec_is_same(known->start->fixed, start->fixed);
        if (is_covered && (use == ROW_LOADED || use == known->use)) return;
    }
    LIST_PUSH(v->memory, v->rows, (row){start, element_bytes, v->array, use});
}

const row *vec_leading_row(vectoriser *v)
{
    const row *leading = NULL;
    FOR_EACH(r, v->rows)
        if (r->use > (leading ? leading->use : ROW_LOADED)) leading = r;
    return leading;
}

static void prefetch_next_turn(vectoriser *v)
{
    if (v->repeated_nest > MOST_TRAILED_NESTS || v->rows.count > TRAILS_A_NEST) return;
    int trail = (v->repeated_nest - 1) * TRAILS_A_NEST;
    FOR_EACH(r, v->rows)
        vec_effect(v, (cost){0}, "weft_prefetch_trail($ + item * $ + $, %)", r->start->fixed,
                   vec_integer(v, &ir_i64, r->element_bytes),
                   vec_integer(v, &ir_i64, r->start->bias), print_format(v->p, "%d", trail++));
}

void vec_prefetch_rows(vectoriser *v)
{
    if (v->repeated_nest) {
        prefetch_next_turn(v);
        return;
    }
    if (!v->rows.count || v->rows.count > MOST_ROWS) return;
    vec_open_step(v, STEP_IF, v->kernel->has_groups ? "ahead" : "far");
    FOR_EACH(r, v->rows) {
        /* The hardware keeps up with a flat kernel's stores. */
        if (r->use != ROW_LOADED && !v->kernel->has_groups) continue;
        const char *distance =
            v->kernel->has_groups
                ? print_format(v->p, "ahead[%d]", (int)(r->array - v->kernel->arrays.items))
                : print_format(v->p, "%d", BYTES_AHEAD);
        const value *step = vec_integer(v, &ir_i64, r->element_bytes);
        const value *bias = vec_integer(v, &ir_i64, r->start->bias);
        if (r->use == ROW_STREAMED)
            vec_effect(v, (cost){0},
                       "weft_prefetch_cached($ + item * $ + $, %, streaming && @all(#))",
                       r->start->fixed, step, bias, distance, v->item_mask);
        else
            vec_effect(v, (cost){0}, "weft_prefetch_lines($ + item * $ + $ + %, $ * lanes)",
                       r->start->fixed, step, bias, distance, step);
    }
    vec_close_step(v);
}
