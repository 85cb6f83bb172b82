/* &&, || and ?:. Each stays an expression unless an operand that may be skipped has effects; then
 * it becomes an if. An operand that a constant rules out is not lowered, so it may hold what a
 * kernel cannot. */
#include "frontend/c/lower.h"

/* Lowers an operand with its statements in `block`, converted to `type` unless that is NULL. */
static value lower_branch(lowering *l, const node *n, const c_type *type, ir_block *block)
{
    ir_block *outer = l->frame->block;
    l->frame->block = block;
    const value v = type ? lower_rvalue(l, n) : lower_expression(l, n, false);
    l->frame->block = outer;
    if (!type || (c_is_pointer(v.type) && ir_type_equal(v.type->ir, type->ir) &&
                  c_depth(v.type) == c_depth(type)))
        return v;
    return value_convert(l, v, type, n->cursor);
}

static void set_in(lowering *l, ir_block *block, const ir_expr *result, ir_expr *source)
{
    ir_stmt *stmt = ir_assign(l->unit, copy_of(l, result), source);
    stmt->place = result->place;
    ir_append(block, stmt);
}

value lower_logical(lowering *l, const node *n, ir_op op, bool is_used)
{
    ir_expr *left = lower_condition(l, node_child(n, 0));
    if (left->kind == EXPR_CONSTANT) {
        const bool decides = left->integer == (op == OP_OR);
        if (!decides && !is_used) return lower_expression(l, node_child(n, 1), false);
        return value_of(l, promoted(l, decides ? left : lower_condition(l, node_child(n, 1))));
    }
    ir_block effects = {0};
    const ir_block none = {0};
    ir_expr *right =
        lower_branch(l, node_child(n, 1), is_used ? c_scalar(l, &ir_bool) : NULL, &effects).expr;
    if (is_used && !effects.first) return value_of(l, promoted(l, fold_binary(l, op, left, right)));
    if (is_used) {
        left = put_temporary(l, "holds", left);
        set_in(l, &effects, left, right);
    }
    ir_expr *condition = copy_of(l, left);
    put_if(l, op == OP_AND ? condition : fold_unary(l, OP_NOT, condition), effects, none);
    return value_of(l, is_used ? promoted(l, left) : NULL);
}

static value choose(lowering *l, ir_expr *condition, value chosen[2], ir_block effects[2])
{
    value result = {.type = chosen[!c_shape_is_known(chosen[0].type)].type,
                    .points_unaligned = chosen[0].points_unaligned || chosen[1].points_unaligned};
    if (!effects[0].first && !effects[1].first) {
        result.expr = fold_select(l, condition, chosen[0].expr, chosen[1].expr);
        return result;
    }
    result.expr = put_result(l, "chosen", result.type->ir, condition->place);
    for (int k = 0; k < 2; k++) set_in(l, &effects[k], result.expr, chosen[k].expr);
    put_if(l, condition, effects[0], effects[1]);
    return result;
}

value lower_conditional(lowering *l, const node *n, bool is_used)
{
    const c_type *type = c_decayed(l, c_type_of(l, cursor_type(n->cursor), n->cursor));
    if (!is_used || type->ir == &ir_void) type = NULL;
    const bool is_short = n->kind != CXCursor_ConditionalOperator;
    const precision p = type && n->has_wide_field ? precision_of(l, n) : (precision){0};
    value first = lower_rvalue(l, node_child(n, 0));
    if (is_short) first.expr = reusable(l, first.expr);
    ir_expr *condition = truth_of(l, is_short ? copy_of(l, first.expr) : first.expr);

    value chosen[2] = {0};
    ir_block effects[2] = {0};
    const bool is_decided = condition->kind == EXPR_CONSTANT;
    for (int k = 0; k < 2; k++) {
        if (is_decided && condition->integer == k) continue;
        if (is_short && k == 0)
            chosen[k] = type ? value_convert(l, first, type, n->cursor) : first;
        else
            chosen[k] = lower_branch(l, node_child(n, k - 2), type,
                                     is_decided ? l->frame->block : &effects[k]);
        if (p.bits) chosen[k] = value_of(l, cut_to_precision(l, chosen[k].expr, p));
        chosen[k].extent = NULL;
        if (is_decided) return type ? chosen[k] : value_of(l, NULL);
    }
    if (type) return choose(l, condition, chosen, effects);
    put_if(l, condition, effects[0], effects[1]);
    return value_of(l, NULL);
}
