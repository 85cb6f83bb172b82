/* Loads and stores in which each lane has an address of its own. They are slow, so the members of a
 * struct share the work on their addresses, and a loop does not repeat one whose result cannot
 * change. */
#include "passes/vectorise/state.h"

static const cost by_lane = {1, 5};

static const value *gather(vectoriser *v, const value *address, const ir_type *type)
{
    enum { LARGEST_BIAS = 256 }; /* as weft_zeros allows */
    const bool is_member = address->anchor && address->bias >= 0 && address->bias <= LARGEST_BIAS;
    const value *aimed =
        vec_define(v, &ir_u64, true, (cost){0}, "waim(#, #, weft_zeros, gathering)",
                   is_member ? address->anchor : address, v->mask);
    return vec_define_impure(v, READS_MEMORY, type, true, by_lane, "@gather_%($, $, gathering)",
                             ir_type_suffix(type), aimed,
                             vec_integer(v, &ir_i32, is_member ? address->bias : 0));
}

/* Whether a step gives the same in each trip of the loop that is being made. */
static bool is_steady(vectoriser *v, const step *s)
{
    vec_spend(v);
    if (!s || s->block->depth < v->block->depth) return true;
    if (s->kind != STEP_DEFINE || s->is_impure) return false;
    FOR_EACH(use, s->uses)
        if (!is_steady(v, *use)) return false;
    return true;
}

static const value *variable_before_loop(vectoriser *v, const ir_type *type, bool is_varying)
{
    step_block *inside = v->block;
    v->block = inside->owner->block;
    v->block->steps.count--;
    const value *made = vec_variable(v, type, is_varying, 0, vec_number(v, type, 0));
    LIST_PUSH(v->memory, v->block->steps, inside->owner);
    v->block = inside;
    return made;
}

/* The bound of `k < count[cell]`, say. Lanes only ever leave a loop, so the first trip's load
 * serves the rest, provided that no array which the loop writes lies over this one. */
static const value *gather_once(vectoriser *v, const value *address, const ir_type *type)
{
    const value *kept = variable_before_loop(v, type, true);
    const value *is_kept = variable_before_loop(v, &ir_bool, false);
    vec_open_step(v, STEP_IF, "__builtin_expect(!$, 0)", is_kept)->is_rare = true;
    vec_update(v, kept->step, (cost){0}, "$ = $", kept, gather(v, address, type));
    vec_update(v, is_kept->step, (cost){0}, "$ = task->flags & WEFT_ABI_APART", is_kept);
    vec_close_step(v);
    return vec_define(v, type, true, (cost){0}, "$", kept);
}

const value *vec_gather(vectoriser *v, const value *address, const ir_type *type)
{
    const bool is_each_trip = v->block->owner && v->block->owner->kind == STEP_LOOP;
    const bool is_constant = address->array && !address->array->is_written;
    return is_each_trip && is_constant && is_steady(v, address->step)
               ? gather_once(v, address, type)
               : gather(v, address, type);
}

void vec_scatter(vectoriser *v, const value *address, const value *stored)
{
    vec_effect(v, by_lane, "@scatter_%(#, #, #, gathering)", ir_type_suffix(stored->type), address,
               stored, v->mask);
}
