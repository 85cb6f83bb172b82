/* A stride that is known only at run time is nearly always 1. What a front end expects of such a
 * value guides the choice of indices, and vector code is made for that case alone. */
#include <stb_ds.h>

#include "analysis/stable.h"
#include "passes/passes.h"

typedef struct {
    ir_unit *unit;
    fact *facts;
} noter;

/* The parameter of which an expression is a copy, or NULL. */
static ir_var *parameter_behind(noter *n, const ir_expr *expr)
{
    while (expr->kind == EXPR_CONVERT) expr = expr->a;
    if (expr->kind != EXPR_VAR || expr->type->kind != TYPE_INT) return NULL;
    const fact known = *fact_of(&n->facts, expr->var);
    if (known.changes) return NULL;
    if (expr->var->storage == VAR_PARAMETER) return expr->var;
    return known.value && !expr_mentions(known.value, expr->var) ? parameter_behind(n, known.value)
                                                                 : NULL;
}

static bool note_expr(ir_expr *expr, void *context)
{
    noter *n = context;
    while (expr->kind == EXPR_BUILTIN && expr->op == OP_EXPECT) {
        const ir_expr *operand = expr->arguments.items[0], *usual = expr->arguments.items[1];
        ir_var *parameter = parameter_behind(n, operand);
        if (parameter && usual->kind == EXPR_CONSTANT)
            ir_set_integer(n->unit, &parameter->attributes, "expected",
                           ir_wrap(parameter->type, usual->integer));
        *expr = *operand;
    }
    return true;
}

void note_expectations(ir_unit *unit, ir_kernel *kernel)
{
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(function, functions) {
        noter n = {unit, gather_facts(*function)};
        const ir_visitor visitor = {NULL, note_expr, &n};
        FOR_EACH(parameter, (*function)->parameters)
            FOR_EACH(extent, (*parameter)->extents) ir_walk_expr(*extent, &visitor);
        ir_walk_block((*function)->body, &visitor);
        hmfree(n.facts);
    }
}
