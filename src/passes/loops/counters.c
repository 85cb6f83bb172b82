/* Reads the shapes of counters: a step, and a loop that tests what it steps. */
#include "passes/loops/loops.h"

/* Conversions that keep all the bits of a variable change nothing in its arithmetic. */
static ir_expr *within_conversions(ir_expr *expr, const ir_type *least)
{
    while (expr->kind == EXPR_CONVERT && expr->type->kind == least->kind &&
           expr->a->type->kind == least->kind && expr->a->type->bytes >= least->bytes &&
           expr->type->bytes >= least->bytes && least->kind == TYPE_INT)
        expr = expr->a;
    return expr;
}

static bool is_variable(ir_expr *expr, const ir_var *var)
{
    expr = within_conversions(expr, var->type);
    return expr->kind == EXPR_VAR && expr->var == var;
}

bool read_step(const ir_stmt *stmt, variable_step *step)
{
    ir_var *var = stmt->kind == STMT_ASSIGN ? assigned_var(stmt) : NULL;
    if (!var) return false;
    ir_expr *next = within_conversions(stmt->value, var->type);
    const bool adds =
        next->kind == EXPR_OFFSET || (next->kind == EXPR_BINARY && next->op == OP_ADD);
    const bool subtracts = next->kind == EXPR_BINARY && next->op == OP_SUBTRACT;
    if ((!adds && !subtracts) || var->type->kind == TYPE_FLOAT) return false;
    if (is_variable(next->a, var))
        *step = (variable_step){var, next->b, next->stride, subtracts};
    else if (adds && is_variable(next->b, var))
        *step = (variable_step){var, next->a, NULL, false};
    else
        return false;
    return !expr_mentions(step->amount, var) && !expr_mentions(step->stride, var);
}

static ir_op mirrored(ir_op test)
{
    switch (test) {
    case OP_LESS: return OP_GREATER;
    case OP_LESS_EQUAL: return OP_GREATER_EQUAL;
    case OP_GREATER: return OP_LESS;
    case OP_GREATER_EQUAL: return OP_LESS_EQUAL;
    default: return test;
    }
}

/* The counter itself, or one conversion of it. */
static bool is_tested(ir_expr *side, const ir_var *var)
{
    return is_variable(side, var) && (side->kind == EXPR_VAR || side->a->kind == EXPR_VAR);
}

bool read_counter(const ir_stmt *loop, loop_counter *counter)
{
    const ir_expr *test = loop->kind == STMT_LOOP ? loop->value : NULL;
    if (!test || test->kind != EXPR_BINARY || test->op < OP_NOT_EQUAL ||
        test->op > OP_GREATER_EQUAL)
        return false;
    FOR_STATEMENTS(stmt, loop->other) {
        if (!read_step(stmt, &counter->step)) continue;
        const ir_var *var = counter->step.var;
        const bool on_left = is_tested(test->a, var);
        counter->update = stmt;
        counter->test = on_left ? test->op : mirrored(test->op);
        counter->bound = on_left ? test->b : test->a;
        if ((on_left || is_tested(test->b, var)) && !expr_mentions(counter->bound, var))
            return true;
    }
    return false;
}
