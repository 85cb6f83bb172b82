/* What GCC's offloading would get wrong. A floating product or quotient becomes a call,
 * which keeps it from being fused with a sum. GCC 12 crashes on a call that returns a record in the
 * host's registers but in the device's memory, so such functions are inlined. */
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

void avoid_quirks(ir_unit *unit)
{
    const function_list functions = ir_functions_of(unit);
    FOR_EACH(each, functions) {
        if (!unit->contracts) ir_walk_block((*each)->body, &(ir_visitor){NULL, separate, unit});
        if ((*each)->result->kind == TYPE_RECORD)
            ir_set_text(unit, &(*each)->attributes, "prefix", "WEFT_RECORD_FUNCTION ");
    }
}
