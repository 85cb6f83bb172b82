/* Gives the reason for each piece of a loop that no device can run, and that earlier passes have
 * not been able to take out. */
#include "passes/loops/loops.h"

static bool refuse_call(ir_expr *expr, void *unit)
{
    const char *reason =
        expr->kind == EXPR_CALL ? ir_attribute_text(expr->function->attributes, "refusal") : NULL;
    if (reason)
        ir_error(unit, expr->place.line ? expr->place : expr->function->place, "%s", reason);
    return true;
}

static bool refuse_section(ir_stmt *stmt, void *unit)
{
    if (is_section(stmt))
        ir_error(unit, stmt->place,
                 "this atomic or critical section lies in a function that the loop calls within an "
                 "expression; move it into the loop");
    return true;
}

void refuse_host_code(loop_view *l)
{
    const function_list functions = ir_functions_from(l->unit, l->kernel->function);
    FOR_EACH(function, functions)
        ir_walk_block((*function)->body,
                      &(ir_visitor){*function == l->kernel->function ? NULL : refuse_section,
                                    refuse_call, l->unit});
    FOR_PROLOGUE(stmt, l)
    if (stmt->var && var_has(stmt->var, "thread_number") && stmt_mentions(l->launch, stmt->var))
        ir_error(l->unit, stmt->place,
                 "the loop uses its thread's number for more than a partial result or scratch of "
                 "its own, so it depends on how the iterations are dealt");
}
