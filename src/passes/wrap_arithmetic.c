/* -fwrapv. Analyses and devices' compilers take signed arithmetic not to overflow, so each signed
 * operation that could is done in the unsigned type instead. */
#include "passes/passes.h"

static bool may_overflow(const ir_expr *expr)
{
    if (expr->type->kind != TYPE_INT || !expr->type->is_signed) return false;
    if (expr->kind == EXPR_UNARY) return expr->op == OP_NEGATE;
    return expr->kind == EXPR_BINARY && (expr->op == OP_ADD || expr->op == OP_SUBTRACT ||
                                         expr->op == OP_MULTIPLY || expr->op == OP_SHIFT_LEFT);
}

/* The walk goes on into what replaces a node. */
static bool wrap_expr(ir_expr *expr, void *context)
{
    ir_unit *unit = context;
    if (expr->kind == EXPR_BUILTIN && expr->op == OP_ABS) {
        ir_expr *x = expr->arguments.items[0];
        *expr = *ir_builtin_of(unit, OP_MAX, ir_unary(unit, OP_NEGATE, ir_copy_expr(unit, x)), x);
    }
    if (!may_overflow(expr)) return true;
    const ir_type *type = ir_integer_type(expr->type->bytes, false);
    ir_expr *a = ir_convert(unit, expr->a, type);
    ir_expr *wrapped = expr->kind == EXPR_UNARY
                           ? ir_unary(unit, OP_NEGATE, a)
                           : ir_binary(unit, expr->op, a, ir_convert(unit, expr->b, type));
    *expr = *ir_convert(unit, wrapped, expr->type);
    return true;
}

void wrap_arithmetic(ir_unit *unit)
{
    if (!unit->wraps) return;
    const function_list functions = ir_functions_of(unit);
    FOR_EACH(function, functions)
        ir_walk_block((*function)->body, &(ir_visitor){.expr = wrap_expr, .context = unit});
}
