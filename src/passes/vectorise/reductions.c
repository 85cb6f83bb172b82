/* Reductions in vector code. An accumulator is a vector while the loops run, and is then emptied
 * into the thread's partial result. One whose order matters goes straight to the scalar code's
 * lanes, so that its order is the same. */
#include "passes/host/host.h"
#include "passes/vectorise/state.h"

static ir_expr *pick_of(const vectoriser *v, const ir_accumulator *accumulator)
{
    return ir_external_value(
        v->unit, accumulator->reduction == REDUCE_MIN ? "WEFT_PICK_MIN_" : "WEFT_PICK_MAX_",
        &ir_i32);
}

/* NULL if it is not held in registers. */
static const ir_type *held_type(const vectoriser *v, const ir_accumulator *accumulator, int element)
{
    if ((ir_reduces_elements(accumulator) && element < 0) || ir_is_ordered(accumulator))
        return NULL;
    if (ir_is_exact(accumulator)) return begin_record(v->unit, "wexact", true);
    if (accumulator->type == &ir_loc) return begin_record(v->unit, "wloc", true);
    return vec_type(v, accumulator->type);
}

/* As in held_accumulator. Those of a lone minimum and maximum are held, and those of a few sums. */
static int held_element(const ir_accumulator *accumulator, const value *subscript)
{
    const int64_t count = ir_reduces_elements(accumulator) ? ir_few_elements(accumulator) : 0;
    if (!ir_is_exact(accumulator) && !(ir_reduces_pairs(accumulator) && count == 2)) return -1;
    for (int element = 0; element < count; element++)
        if (vec_is_integer(subscript, element)) return element;
    return -1;
}

static ir_expr *running_sum(const vectoriser *v, ir_accumulator *accumulator, int element)
{
    ir_unit *unit = v->unit;
    return ir_external(unit, "weft_running_sum", ir_pointer_type(unit, &ir_void), true,
                       IR_LIST(partial_result(unit, accumulator),
                               ir_integer(unit, &ir_i64, element < 0 ? 0 : element)));
}

/* A value of which any number of copies may be accumulated. */
static ir_expr *harmless_term(const vectoriser *v, ir_accumulator *accumulator)
{
    if (ir_reducer_rows[accumulator->reduction].symbol || ir_reduces_pairs(accumulator))
        return ir_identity(v->unit, accumulator);
    return ir_deref(v->unit, partial_result(v->unit, accumulator));
}

static ir_var *lanes_of(vectoriser *v, ir_accumulator *accumulator, int element)
{
    FOR_EACH(known, v->accumulators)
        if (known->accumulator == accumulator && known->element == element) return known->lanes;
    const ir_type *type = held_type(v, accumulator, element);
    ir_var *lanes = type ? ir_new_var(v->unit, accumulator->var->name, type, v->place) : NULL;
    LIST_PUSH(v->memory, v->accumulators, (held_accumulator){accumulator, element, lanes});
    return lanes;
}

/* `element` may be NULL. */
static ir_stmt *scalar_reduce(const vectoriser *v, ir_accumulator *accumulator, ir_expr *element,
                              ir_expr *term)
{
    ir_stmt *reduce = ir_new_stmt(v->unit, STMT_REDUCE, v->place);
    reduce->accumulator = accumulator;
    reduce->value = ir_convert(v->unit, term, accumulator->type);
    if (element) LIST_PUSH(v->memory, reduce->arguments, element);
    return reduce;
}

static void hold(vectoriser *v, const held_accumulator *held, stmt_writer before, stmt_writer after)
{
    ir_unit *unit = v->unit;
    ir_accumulator *accumulator = held->accumulator;
    const ir_type *type = held->lanes->type;
    ir_expr *lanes = ir_use(unit, held->lanes), *partial = partial_result(unit, accumulator),
            *start;
    if (ir_is_exact(accumulator)) {
        ir_expr *sum = running_sum(v, accumulator, held->element);
        ir_expr *of_floats = ir_integer(unit, &ir_bool, accumulator->type == &ir_f32);
        start = ir_external(unit, "wbegin_exact", type, true, IR_LIST(sum, of_floats));
        write_support(after, "wend_exact",
                      IR_LIST(lanes, ir_copy_expr(unit, sum), ir_copy_expr(unit, of_floats)));
    } else if (accumulator->type == &ir_loc) {
        start = ir_external(unit, "wbegin_loc", type, true, IR_NONE);
        write_support(after, "wend_loc", IR_LIST(lanes, partial, pick_of(v, accumulator)));
    } else {
        start = harmless_term(v, accumulator);
        ir_expr *element = held->element < 0 ? NULL : ir_integer(unit, &ir_i64, held->element);
        ir_stmt *reduce = scalar_reduce(v, accumulator, element, vec_lane_of(v, lanes));
        write_stmt(after, vec_each_lane(v, vec_truth(v, true), NULL, reduce));
    }
    write_stmt(before, ir_declare(unit, held->lanes, ir_convert(unit, start, type)));
}

void vec_hold_accumulators(vectoriser *v, ir_block *before, ir_block *after)
{
    FOR_EACH(held, v->accumulators)
        if (held->lanes)
            hold(v, held, (stmt_writer){v->unit, before, v->place},
                 (stmt_writer){v->unit, after, v->place});
}

/* Lanes that are off get a term that changes nothing, which keeps the mask out of the chain of
 * dependent instructions. */
static void reduce_in_register(vectoriser *v, ir_accumulator *accumulator, const value *term,
                               ir_var *lanes)
{
    ir_unit *unit = v->unit;
    const value *so_far =
        vec_define_impure(v, READS_VARIABLE, term->type, (cost){0}, ir_use(unit, lanes));
    const value *counts = v->mask;
    const ir_reducer_row *row = &ir_reducer_rows[accumulator->reduction];
    if (accumulator->drops_nan && term->type->kind == TYPE_FLOAT)
        counts = vec_both(v, counts, vec_binary(v, OP_EQUAL, term, term));
    const value *harmless = row->symbol ? vec_number(v, term->type, row->identity)
                                        : vec_named(v, term->type, harmless_term(v, accumulator));
    term = vec_choose(v, counts, term, harmless);
    const value *result =
        row->symbol
            ? vec_binary(v, row->op, so_far, term)
            : vec_pick(v, accumulator->reduction == REDUCE_MIN ? OP_MIN : OP_MAX, so_far, term);
    vec_effect(v, (cost){0}, ir_assign(unit, ir_use(unit, lanes), vec_spread(v, result)));
}

/* Of the vector's first item, in its nest. */
static ir_expr *first_position(const vectoriser *v)
{
    ir_unit *unit = v->unit;
    ir_expr *position = ir_binary(unit, OP_SUBTRACT, ir_use(unit, v->item), ir_use(unit, v->first));
    return v->is_counted ? ir_binary(unit, OP_ADD, items_before_row(unit), position) : position;
}

static const value *changing_integer(vectoriser *v, ir_expr *expr)
{
    return vec_define_impure(v, READS_VARIABLE, &ir_u64, (cost){1, 0},
                             ir_convert(v->unit, expr, &ir_u64));
}

/* A user's reducer. The lanes' structs lie side by side among the scalar code's partial results, so
 * the update is an ordinary assignment through a pointer, with the combining function inlined. Only
 * in a nest of several rows may a vector's lanes wrap round. */
static void reduce_struct(vectoriser *v, const ir_stmt *reduce)
{
    ir_unit *unit = v->unit;
    ir_accumulator *accumulator = reduce->accumulator;
    ir_expr *first = partial_result(unit, accumulator);
    const value *lanes = vec_count_from(v, &ir_u64, vec_integer(v, &ir_u64, 0));
    if (v->is_counted)
        lanes = vec_binary(v, OP_BIT_AND,
                           vec_binary(v, OP_ADD, changing_integer(v, first_position(v)), lanes),
                           vec_integer(v, &ir_u64, IR_LANES - 1));
    else
        first = ir_offset(unit, first,
                          ir_binary(unit, OP_BIT_AND, first_position(v),
                                    ir_integer(unit, &ir_i64, IR_LANES - 1)));
    const value *apart =
        vec_binary(v, OP_MULTIPLY, lanes, vec_integer(v, &ir_u64, accumulator->type->bytes));
    ir_var *own = ir_new_var(unit, "own", first->type, v->place);
    vec_declare(v, own);
    vec_store(v, vec_address_of(v, own), vec_binary(v, OP_ADD, changing_integer(v, first), apart));
    vec_run_simple(v, reducer_call(unit, accumulator, ir_deref(unit, ir_use(unit, own)),
                                   ir_term_of(reduce), NULL));
}

/* `subscript` is NULL unless it is an array, each of whose elements takes the terms that are its.
 */
static void reduce_in_lanes(vectoriser *v, ir_accumulator *accumulator, const value *term,
                            const value *subscript)
{
    ir_unit *unit = v->unit;
    for (int64_t e = 0; e < ir_few_elements(accumulator); e++) {
        const value *mask = v->mask;
        if (subscript)
            mask = vec_both(v, mask,
                            vec_binary(v, OP_EQUAL, subscript, vec_integer(v, subscript->type, e)));
        if (vec_is_integer(mask, 0)) continue;
        ir_expr *lanes = partial_result(unit, accumulator);
        if (e) lanes = ir_offset(unit, lanes, ir_integer(unit, &ir_i64, e * IR_LANES));
        ir_expr *call =
            vec_support(v, accumulator->reduction == REDUCE_SUM ? "reduce_sum" : "reduce_product",
                        term->type, &ir_void,
                        IR_LIST(lanes, ir_integer(unit, &ir_i32, IR_LANES), first_position(v),
                                ir_integer(unit, &ir_bool, v->is_counted), vec_spread(v, term),
                                vec_spread(v, mask)));
        vec_effect(v, (cost){3, 0}, ir_perform(unit, NULL, call));
    }
}

static const char into_array[] = "it reduces into an array";
static const cost element_cost = {3, 7};

void vec_run_reduce(vectoriser *v, const ir_stmt *reduce)
{
    ir_unit *unit = v->unit;
    ir_accumulator *accumulator = reduce->accumulator;
    if (accumulator->reduction == REDUCE_USER) {
        lanes_of(v, accumulator, -1);
        reduce_struct(v, reduce);
        return;
    }
    const value *term = vec_evaluate(v, reduce->value);
    const value *other =
        reduce->arguments.count ? vec_evaluate(v, reduce->arguments.items[0]) : NULL;
    const int element = held_element(accumulator, other);
    ir_var *lanes = lanes_of(v, accumulator, element);
    ir_expr *mask = vec_spread(v, v->mask);
    if (ir_is_ordered(accumulator)) {
        reduce_in_lanes(v, accumulator, term, other);
    } else if (ir_reduces_elements(accumulator) && !lanes) {
        if (!ir_is_arithmetic(accumulator->type)) vec_decline(v, into_array);
        ir_stmt *each = scalar_reduce(v, accumulator, vec_lane(v, other), vec_lane(v, term));
        vec_effect(v, element_cost, vec_each_lane(v, v->mask, into_array, each));
    } else if (ir_is_exact(accumulator)) {
        ir_expr *call =
            vec_support(v, "reduce_exact", term->type, &ir_void,
                        IR_LIST(ir_address(unit, ir_use(unit, lanes)), vec_spread(v, term), mask,
                                running_sum(v, accumulator, element)));
        vec_effect(v, (cost){8, 0}, ir_perform(unit, NULL, call));
    } else if (accumulator->type == &ir_loc) {
        vec_effect(v, (cost){4, 0},
                   support_call(unit, "wreduce_loc",
                                IR_LIST(ir_address(unit, ir_use(unit, lanes)), vec_spread(v, term),
                                        vec_spread(v, other), mask, pick_of(v, accumulator))));
    } else {
        reduce_in_register(v, accumulator, term, lanes);
    }
}
