/* Finds each variable's first value, and whether it can change. Only the function's own text is
 * read, since a helper can reach a variable only if its address is taken there. */
#include "analysis/stable.h"

#include <stb_ds.h>

#include "ir/tree.h"

fact *fact_of(fact **facts, ir_var *var)
{
    if (hmgeti(*facts, var) < 0) hmputs(*facts, (fact){.key = var});
    return hmgetp(*facts, var);
}

static void note_change(fact **facts, const ir_expr *lvalue)
{
    if (lvalue && root_var(lvalue)) fact_of(facts, root_var(lvalue))->changes = true;
}

static bool note_stmt(ir_stmt *stmt, void *facts)
{
    if (stmt->kind == STMT_DECLARE) fact_of(facts, stmt->var)->value = stmt->value;
    note_change(facts, stmt->target);
    return true;
}

static bool note_expr(ir_expr *expr, void *facts)
{
    const ir_var *var = expr->kind == EXPR_ADDRESS ? root_var(expr->a) : NULL;
    if (var && !ir_attribute_of(var->attributes, "constant")) note_change(facts, expr->a);
    return true;
}

fact *gather_facts(const ir_function *function)
{
    fact *facts = NULL;
    ir_walk_block(function->body, &(ir_visitor){note_stmt, note_expr, &facts});
    return facts;
}
