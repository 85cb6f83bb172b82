/* The functions that <weft/kernel.h> marks: weft_min and weft_max, the atomics, and the reductions
 * into locations and exact sums. The last are ordinary calls, with a note for the analysis. */
#include "frontend/c/lower.h"

/* An atomic accesses what it is given the address of, so that subscript keeps its extent. */
static value lower_atomic_target(lowering *l, const node *pointer)
{
    const node *bare = node_unconverted(l, pointer);
    if (bare->kind != CXCursor_UnaryOperator ||
        clang_getCursorUnaryOperatorKind(bare->cursor) != CXUnaryOperator_AddrOf ||
        node_bare(l, node_child(bare, 0))->kind != CXCursor_ArraySubscriptExpr)
        return lower_rvalue(l, pointer);
    return value_address(l, lower_expression(l, node_child(bare, 0), true));
}

static value lower_atomic(lowering *l, const call_site *call)
{
    const ir_atomic atomic = (ir_atomic)cursor_integer(l, call->arguments[0]->cursor);
    const CXCursor at = call->arguments[1]->cursor;
    value arguments[3] = {lower_atomic_target(l, call->arguments[1])};
    const moment then = moment_now(l);
    /* The user wrote the expected value before the new one. */
    const value *rest = lower_operands(l, (node *[]){call->arguments[3], call->arguments[2]}, 2);
    keep_value(l, &arguments[0].expr, then);
    arguments[1] = rest[1];
    arguments[2] = rest[0];

    const ir_type *type = arguments[1].type->ir;
    if (type->kind == TYPE_FLOAT && atomic >= ATOMIC_AND && atomic <= ATOMIC_XOR)
        refuse_at(l, at, "a bitwise atomic takes an integer, not a floating-point number");
    if (arguments[0].points_unaligned)
        refuse_at(l, at, "an atomic needs an aligned address; do not pack this struct");
    const CXType written = cursor_type(node_unconverted(l, call->arguments[1])->cursor);
    if (type_is_const(type_is_array(written) ? written : clang_getPointeeType(written)))
        refuse_at(l, at, "an atomic writes to its target; remove the const");
    ir_expr *old = call->is_used ? put_result(l, "old", type, cursor_place(l, at)) : NULL;
    ir_stmt *stmt = put_new(l, STMT_ATOMIC, cursor_place(l, call->syntax->cursor));
    for (int k = 0; k < (atomic == ATOMIC_COMPARE_EXCHANGE ? 3 : 2); k++)
        LIST_PUSH(l->memory, stmt->arguments, arguments[k].expr);
    note_write_through(l, arguments[0].expr);
    stmt->atomic = atomic;
    stmt->target = copy_of(l, old);
    l->frame->acts = true;
    return value_of(l, old);
}

static bool lower_reduction(lowering *l, const call_site *call, const char *mark,
                            ir_reduction reduction)
{
    if (!cursor_has_mark(call->callee, mark)) return false;
    lower_helper_call(l, call, clang_getCursorDefinition(call->callee));
    ir_stmt *stmt = l->frame->block->last;
    const ir_expr *pointer = stmt->value->arguments.items[0];
    if (pointer->kind == EXPR_CONVERT && pointer->a->type->element != &ir_void)
        refuse_at(l, call->arguments[0]->cursor, "'%s' takes a pointer to a %s", call->name,
                  pointer->type->element->name);
    stmt->reduction = reduction;
    return true;
}

bool lower_marked_call(lowering *l, const call_site *call, value *result)
{
    if (cursor_has_mark(call->callee, "weft.pick")) {
        const CXCursor at = call->syntax->cursor;
        const bool is_max = cursor_integer(l, call->arguments[0]->cursor);
        *result =
            value_of(l, lower_pick(l, is_max ? OP_MAX : OP_MIN,
                                   c_type_of(l, cursor_type(at), at)->ir, call->arguments + 1));
        return true;
    }
    if (cursor_has_mark(call->callee, "weft.atomic")) {
        *result = lower_atomic(l, call);
        return true;
    }
    return lower_reduction(l, call, "weft.loc_min", REDUCE_MIN) ||
           lower_reduction(l, call, "weft.loc_max", REDUCE_MAX) ||
           lower_reduction(l, call, "weft.exact_add", REDUCE_EXACT_SUM);
}
