/* Strip mining: the loops over a row that run the copies of its body. With masks, a row starts with
 * as many items as bring its first store onto a vector's boundary, which streaming stores need. A
 * small body then runs without masks as far as it can. Where memory cannot be masked there is only
 * that copy, and scalar code takes the end.
 *
 *   if (first < end) {
 *       head = ...
 *       loop {
 *           if (!head && end - item >= lanes) for (; end - item >= lanes; item += lanes) whole
 *           count = head ? head : min(end - item, lanes); masked; item += count; head = 0
 *       }
 *   }
 *   items (item, end) scalar */
#include "passes/host/host.h"
#include "passes/vectorise/state.h"

enum { MOST_STEPS_TWICE = 300, MOST_LEFT_TO_SCALARS = 2, NARROWEST_BYTES = 16 };

static stmt_writer write_static_if(stmt_writer w, ir_expr *condition)
{
    const stmt_writer body = write_if(w, condition);
    ir_set_integer(w.unit, &w.block->last->attributes, "static", 1);
    return body;
}

static ir_expr *has_masks(ir_unit *unit)
{
    return ir_external_value(unit, "WEFT_HAS_MASKS", &ir_bool);
}

static ir_expr *register_is(ir_unit *unit, ir_op op, int bytes)
{
    return ir_binary(unit, op, ir_external_value(unit, "WEFT_VECTOR_BYTES", &ir_i32),
                     ir_integer(unit, &ir_i32, bytes));
}

/* For what only the instruction sets run on which vectors pay. */
static stmt_writer where_profitable(stmt_writer w, const vector_loop *loop)
{
    if (loop->least_bytes == NARROWEST_BYTES) return w;
    return write_static_if(w, register_is(w.unit, OP_GREATER_EQUAL, loop->least_bytes));
}

/* For a launch whose strides are the usual ones. Any other runs in scalar code. */
static stmt_writer where_expected(stmt_writer w, const vectoriser *v)
{
    ir_unit *unit = w.unit;
    ir_expr *all = NULL;
    FOR_EACH(each, v->expectations) {
        const int64_t usual = ir_attribute_integer(each->parameter->attributes, "expected");
        ir_expr *holds = ir_binary(unit, OP_EQUAL, ir_copy_expr(unit, each->outer),
                                   ir_integer(unit, each->outer->type, usual));
        all = all ? ir_binary(unit, OP_BIT_AND, all, holds) : holds;
    }
    return all ? write_if(w, ir_external(unit, "weft_usually", &ir_bool, true, IR_LIST(all))) : w;
}

static ir_expr *items_left(const vectoriser *v)
{
    return ir_binary(v->unit, OP_SUBTRACT, ir_use(v->unit, v->end), ir_use(v->unit, v->item));
}

static ir_expr *fills_a_vector(const vectoriser *v)
{
    return ir_binary(v->unit, OP_GREATER_EQUAL, items_left(v), vec_lane_count(v, &ir_i64));
}

static ir_expr *has_head(ir_unit *unit, const vector_loop *loop)
{
    return ir_convert(unit, ir_use(unit, loop->head), &ir_bool);
}

static void write_break(stmt_writer w)
{
    write_stmt(w, ir_new_stmt(w.unit, STMT_BREAK, w.place));
}

static void write_advance(stmt_writer w, const vectoriser *v, ir_expr *count)
{
    write_set(w, ir_use(w.unit, v->item),
              ir_binary(w.unit, OP_ADD, ir_use(w.unit, v->item), count));
}

static void write_whole(stmt_writer w, const vectoriser *v, const vector_loop *loop,
                        const body_copy *copy)
{
    ir_unit *unit = w.unit;
    w = write_if(w, ir_binary(unit, OP_AND, ir_unary(unit, OP_NOT, has_head(unit, loop)),
                              fills_a_vector(v)));
    append_block(w.block, copy->invariants);
    *write_while(w, fills_a_vector(v)).block = copy->body;
    write_advance(write_other(w), v, vec_lane_count(v, &ir_i64));
    if (loop->is_unrolled) ir_set_text(unit, &w.block->last->attributes, "pragma", "WEFT_UNROLLED");
    if (loop->is_pairable) vec_mark(v, w.block->last, "pairable");
}

static void write_masked(stmt_writer w, const vectoriser *v, const vector_loop *loop)
{
    ir_unit *unit = w.unit;
    ir_expr *rest = ir_select(unit, fills_a_vector(v), vec_lane_count(v, &ir_i64), items_left(v));
    ir_var *count = write_let(
        w, "count", ir_select(unit, has_head(unit, loop), ir_use(unit, loop->head), rest));
    write_stmt(w, ir_declare(unit, loop->items,
                             vec_support(v, "first_lanes", NULL, loop->items->type,
                                         IR_LIST(ir_use(unit, count)))));
    append_block(w.block, loop->masked.body);
    write_advance(w, v, ir_use(unit, count));
    write_set(w, ir_use(unit, loop->head), ir_integer(unit, &ir_i64, 0));
}

/* The masked copy's invariants end by setting `head`, if it is aligned. */
static void write_invariants(stmt_writer w, const vector_loop *loop)
{
    write_stmt(w, ir_declare(w.unit, loop->head, ir_integer(w.unit, &ir_i64, 0)));
    ir_block rest = loop->masked.invariants;
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));)
        if (variable_set_by(stmt) != loop->head || !loop->is_unrolled) ir_append(w.block, stmt);
}

static void write_vectors(stmt_writer w, const vectoriser *v, const vector_loop *loop)
{
    ir_unit *unit = w.unit;
    const bool is_irregular = loop->is_pairable || loop->has_interior;
    const bool is_small = is_irregular || loop->masked.cost.steps <= MOST_STEPS_TWICE;
    const bool runs_unmasked = loop->least_bytes == NARROWEST_BYTES;
    w = write_if(w, ir_binary(unit, OP_LESS, ir_use(unit, v->first), ir_use(unit, v->end)));
    write_invariants(w, loop);
    w = write_while(w, NULL);
    if (is_small && !loop->has_interior) write_whole(w, v, loop, &loop->whole);

    const stmt_writer masked = write_static_if(w, has_masks(unit)), unmasked = write_other(w);
    if (loop->has_interior) write_whole(masked, v, loop, &loop->interior);
    if (is_small) {
        ir_expr *few = ir_integer(unit, &ir_i64, loop->is_unrolled ? MOST_LEFT_TO_SCALARS : 0);
        write_break(write_if(masked, ir_binary(unit, OP_LESS_EQUAL, items_left(v), few)));
    }
    write_masked(masked, v, loop);
    /* Without a head, the whole vectors come first and once. */
    const bool repeats = (loop->is_aligned && !loop->is_unrolled) || !is_small || is_irregular;
    write_break(repeats ? write_if(masked, ir_binary(unit, OP_GREATER_EQUAL, ir_use(unit, v->item),
                                                     ir_use(unit, v->end)))
                        : masked);

    if (runs_unmasked && (!is_small || loop->has_interior))
        write_whole(unmasked, v, loop, &loop->whole);
    write_break(unmasked);
}

static void replace_row(const vectoriser *v, const vector_loop *loop, ir_stmt *row)
{
    ir_unit *unit = v->unit;
    ir_stmt *scalar;
    const stmt_writer whole = write_over(unit, row, &scalar);
    stmt_writer w = whole;
    ir_expr **bounds = scalar->arguments.items;
    write_stmt(w, ir_declare(unit, v->first, ir_convert(unit, bounds[0], &ir_i64)));
    write_stmt(w, ir_declare(unit, v->end, ir_convert(unit, bounds[1], &ir_i64)));
    write_stmt(w, ir_declare(unit, v->item, ir_use(unit, v->first)));
    write_vectors(where_expected(where_profitable(w, loop), v), v, loop);

    bounds[0] = ir_convert(unit, ir_use(unit, v->item), scalar->var->type);
    bounds[1] = ir_convert(unit, ir_use(unit, v->end), scalar->var->type);
    continue_row(unit, v->kernel, scalar, ir_use(unit, v->first));
    if (!loop->is_unrolled && !v->expectations.count)
        w = write_static_if(w, loop->least_bytes == NARROWEST_BYTES
                                   ? ir_unary(unit, OP_NOT, has_masks(unit))
                                   : register_is(unit, OP_LESS, loop->least_bytes));
    write_stmt(w, scalar);
    finish_row(whole, scalar, ir_use(unit, v->first), ir_use(unit, v->end));
}

/* What the prefetches remember from one turn of a group's loop to the next. */
static void write_trails(stmt_writer w, const vectoriser *v)
{
    ir_unit *unit = w.unit;
    ir_block *start = &v->kernel->function->body;
    FOR_EACH(trail, v->trails) {
        prepend_stmt(start, ir_declare(unit, *trail, NULL));
        start->first->zeroed = true;
    }
    prepend_stmt(start, ir_declare(unit, v->turn, ir_integer(unit, &ir_u64, 0)));
    write_set(w, ir_use(unit, v->turn),
              ir_binary(unit, OP_ADD, ir_use(unit, v->turn), ir_integer(unit, &ir_u64, 1)));
}

void vec_strip_mine(const vectoriser *v, const vector_loop *loop, stmt_writer w, ir_stmt *nest,
                    ir_stmt *row)
{
    replace_row(v, loop, row);
    if (v->turn) write_trails(w, v);
    append_block(w.block, loop->before);
    ir_append(w.block, nest);
    if (loop->after.first) append_block(where_profitable(w, loop).block, loop->after);
}
