/* Loads and stores in which each lane has an address of its own. They are slow, so the members of a
 * struct share the work on their addresses, and a loop does not repeat one whose result cannot
 * change. On a rare side they are plain loops, which are small and leave the loop narrow. */
#include "passes/vectorise/state.h"

static const cost by_lane = {1, 5};
static const char scattered[] = "the items' addresses follow no pattern";

static const value *gather(vectoriser *v, const value *address, const ir_type *type)
{
    enum { LARGEST_BIAS = 256 }; /* as weft_zeros allows */
    const bool is_member = address->anchor && address->bias >= 0 && address->bias <= LARGEST_BIAS;
    ir_expr *zeros = ir_external_value(v->unit, "weft_zeros", ir_pointer_type(v->unit, &ir_u64));
    const value *aimed = vec_define(
        v, &ir_u64, (cost){0},
        vec_support(v, "aim", NULL, vec_type(v, &ir_u64),
                    IR_LIST(vec_spread(v, is_member ? address->anchor : address),
                            vec_spread(v, v->mask), zeros, hint_value(v->unit, HINT_GATHERING))));
    ir_expr *bias = ir_integer(v->unit, &ir_i32, is_member ? address->bias : 0);
    const value *loaded = vec_define_impure(
        v, READS_MEMORY, type, by_lane,
        vec_support(v, "gather", type, vec_type(v, type),
                    IR_LIST(vec_read(v, aimed), bias, hint_value(v->unit, HINT_GATHERING))));
    ir_set_text(v->unit, &loaded->step->declaration->attributes, "by_lane", scattered);
    return loaded;
}

/* Whether a step gives the same in each trip of the loop that is being made. */
static bool is_steady(vectoriser *v, const step *s)
{
    vec_spend(v);
    if (!s || s->region->depth < v->region->depth) return true;
    if (s->is_impure) return false;
    FOR_EACH(use, s->uses)
        if (!is_steady(v, *use)) return false;
    return true;
}

static const value *variable_before_loop(vectoriser *v, const ir_type *type, bool is_varying)
{
    region *inside = v->region;
    v->region = inside->parent;
    const value *made = vec_variable(v, type, is_varying, vec_number(v, type, 0));
    v->region = inside;
    return made;
}

/* The bound of `k < count[cell]`, say. Lanes only ever leave a loop, so the first trip's load
 * serves the rest, provided that no array which the loop writes lies over this one. */
const value *vec_load_once(vectoriser *v, const value *address, const ir_type *type, loader *load)
{
    const bool is_each_trip = v->region->owner && v->region->owner->kind == STMT_LOOP;
    const bool is_constant = address->array && !address->array->is_written;
    if (!is_each_trip || !is_constant || !is_steady(v, address->step))
        return load(v, address, type);
    const value *kept = variable_before_loop(v, type, true);
    const value *is_kept = variable_before_loop(v, &ir_bool, false);
    ir_expr *usually =
        ir_external(v->unit, "weft_usually", &ir_bool, true, IR_LIST(vec_read(v, is_kept)));
    vec_mark(v, vec_open(v, STMT_IF, ir_unary(v->unit, OP_NOT, usually)), "rare");
    vec_assign(v, kept, load(v, address, type));
    vec_assign(v, is_kept, vec_named(v, &ir_bool, hint_value(v->unit, HINT_APART)));
    vec_close(v);
    return vec_define(v, type, (cost){0}, vec_read(v, kept));
}

const value *vec_gather(vectoriser *v, const value *address, const ir_type *type)
{
    if (v->rarity)
        return vec_by_lane(v, by_lane, NULL, vec_scalar_at(v, vec_lane_afresh(v, address), type));
    return vec_load_once(v, address, type, gather);
}

void vec_scatter(vectoriser *v, const value *address, const value *stored)
{
    if (v->rarity) {
        ir_stmt *one = support_call(v->unit, "weft_put",
                                    IR_LIST(vec_lane_afresh(v, address), vec_lane(v, stored),
                                            ir_integer(v->unit, &ir_u64, stored->type->bytes)));
        vec_effect(v, by_lane, vec_each_lane(v, v->mask, NULL, one));
        return;
    }
    ir_expr *call =
        vec_support(v, "scatter", stored->type, &ir_void,
                    IR_LIST(vec_spread(v, address), vec_spread(v, stored), vec_spread(v, v->mask),
                            hint_value(v->unit, HINT_GATHERING)));
    ir_stmt *store = vec_effect(v, by_lane, ir_perform(v->unit, NULL, call));
    ir_set_text(v->unit, &store->attributes, "by_lane", scattered);
}
