/* Chooses Weft's correctly rounded functions over the target's own. They stay single operations, so
 * analyses and costs see no difference: `math "exp"` becomes `math "exp_rounded"`. */
#include <string.h>

#include <weft/detail/math_list.h>

#include "passes/passes.h"

#define ROW(name) {#name, #name IR_ROUNDED},
static const char *const names[][2] = {UNARY_MATH_FUNCTIONS(ROW) BINARY_MATH_FUNCTIONS(ROW)};

static bool round_call(ir_expr *expr, void *context)
{
    (void)context;
    if (expr->kind != EXPR_BUILTIN || expr->op != OP_MATH) return true;
    for (size_t k = 0; k < sizeof names / sizeof *names; k++)
        if (strcmp(expr->text, names[k][0]) == 0) expr->text = names[k][1];
    return true;
}

void round_math(ir_unit *unit)
{
    if (ir_attribute_of(unit->attributes, "vendor_math")) return;
    const function_list functions = ir_functions_of(unit);
    const ir_visitor visitor = {.expr = round_call};
    FOR_EACH(function, functions) {
        ir_walk_block((*function)->body, &visitor);
        FOR_EACH(parameter, (*function)->parameters)
            FOR_EACH(extent, (*parameter)->extents) ir_walk_expr(*extent, &visitor);
    }
}
