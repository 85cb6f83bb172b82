/* -fwrapv. Analyses and devices' compilers take signed arithmetic not to overflow, so each signed
 * operation that could is done in the unsigned type instead. */
#include "passes/passes.h"

typedef struct {
    ir_unit *unit;
    bool *is_done; /* by function */
} wrapper;

static bool may_overflow(const ir_expr *expr)
{
    if (expr->type->kind != TYPE_INT || !expr->type->is_signed) return false;
    if (expr->kind == EXPR_UNARY) return expr->op == OP_NEGATE;
    return expr->kind == EXPR_BINARY && (expr->op == OP_ADD || expr->op == OP_SUBTRACT ||
                                         expr->op == OP_MULTIPLY || expr->op == OP_SHIFT_LEFT);
}

static void wrap_function(wrapper *w, const ir_function *function);

/* The walk goes on into what replaces a node. */
static bool wrap_expr(ir_expr *expr, void *context)
{
    wrapper *w = context;
    ir_unit *unit = w->unit;
    if (expr->kind == EXPR_CALL) wrap_function(w, expr->function);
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

static void wrap_function(wrapper *w, const ir_function *function)
{
    if (w->is_done[function->id]) return;
    w->is_done[function->id] = true;
    ir_walk_block(function->body, &(ir_visitor){.expr = wrap_expr, .context = w});
}

void wrap_signed_arithmetic(ir_unit *unit)
{
    wrapper w = {unit, ARENA_ARRAY(unit->memory, bool, unit->function_count)};
    FOR_EACH(kernel, unit->kernels) wrap_function(&w, (*kernel)->function);
}
