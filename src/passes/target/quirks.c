/* What GCC's offloading would get wrong. A floating product or quotient becomes a call,
 * which keeps it from being fused with a sum. GCC 12 crashes on a call that returns a record in the
 * host's registers but in the device's memory, so such functions are inlined.
 *
 * So are those with atomics. A function asks its warp whether the lanes run apart, and the first
 * lane to finish changes the answer. A later call would then wait for lanes that never come. */
#include <string.h>

#include "passes/target/target.h"

static bool separate(ir_expr *expr, void *context)
{
    ir_unit *unit = context;
    if (expr->kind != EXPR_BINARY || expr->type->kind != TYPE_FLOAT ||
        (expr->op != OP_MULTIPLY && expr->op != OP_DIVIDE))
        return true;
    const char *name =
        arena_format(unit->memory, "weft_%s_%s", expr->op == OP_DIVIDE ? "over" : "times",
                     ir_type_suffix(expr->type));
    *expr = *ir_external(unit, name, expr->type, true, IR_LIST(expr->a, expr->b));
    return true;
}

static bool note_atomic(ir_stmt *stmt, void *found)
{
    *(bool *)found |= stmt->kind == STMT_ATOMIC;
    return true;
}

static bool note_atomic_call(ir_expr *expr, void *found)
{
    if (expr->kind != EXPR_CALL) return true;
    const ir_function *callee = expr->function;
    *(bool *)found |= ir_attribute_of(callee->attributes, "atomics") ||
                      strcmp(callee->name, "weft_reduce_digits") == 0 ||
                      strcmp(callee->name, "weft_reduce_parts") == 0;
    return true;
}

/* Its callees have been asked already. */
static bool is_helper_with_atomics(ir_unit *unit, ir_function *function)
{
    bool found = false;
    if (function->linkage != LINKAGE_HELPER || ir_attribute_of(function->attributes, "lanes"))
        return false;
    ir_walk_block(function->body, &(ir_visitor){note_atomic, note_atomic_call, &found});
    if (found) ir_set_integer(unit, &function->attributes, "atomics", 1);
    return found;
}

void avoid_quirks(ir_unit *unit)
{
    const function_list functions = ir_functions_of(unit);
    FOR_EACH(each, functions) {
        if (!unit->contracts) ir_walk_block((*each)->body, &(ir_visitor){NULL, separate, unit});
        if (is_helper_with_atomics(unit, *each) || (*each)->result->kind == TYPE_RECORD)
            ir_set_text(unit, &(*each)->attributes, "prefix", "WEFT_INLINED_FUNCTION ");
    }
}
