/* Replaces an inlined helper's parameters by its arguments, and a group's pointers by their values,
 * where those never change. `*sum += x` in a helper then accumulates into the caller's variable. */
#include <stb_ds.h>

#include "analysis/stable.h"
#include "passes/passes.h"

typedef struct {
    ir_unit *unit;
    fact *facts;
    struct {
        ir_var *key;
        const ir_expr *value;
    } *replaced; /* each variable that is gone, with what stands for it */
} substitution;

/* Whether an expression costs nothing, and has one value wherever it is in scope. */
static bool is_stable(substitution *s, const ir_expr *expr)
{
    switch (expr->kind) {
    case EXPR_CONSTANT: return true;
    case EXPR_ADDRESS: return root_var(expr->a);
    case EXPR_CONVERT: return expr->type->kind == TYPE_POINTER && is_stable(s, expr->a);
    case EXPR_VAR:
    case EXPR_MEMBER: return root_var(expr) && !fact_of(&s->facts, root_var(expr))->changes;
    default: return false;
    }
}

static bool substitute_expr(ir_expr *expr, void *context)
{
    substitution *s = context;
    const ir_expr *replacement = expr->kind == EXPR_VAR ? hmget(s->replaced, expr->var) : NULL;
    if (replacement) {
        const ir_place place = expr->place;
        *expr = *ir_copy_expr(s->unit, replacement);
        expr->place = place;
        return false;
    }
    if (expr->kind != EXPR_DEREF) return true;
    ir_walk_expr(expr->a, &(ir_visitor){.expr = substitute_expr, .context = s});
    if (expr->a->kind == EXPR_ADDRESS && ir_type_equal(expr->a->a->type, expr->type))
        *expr = *expr->a->a;
    return false;
}

/* An `if` on a constant argument keeps one branch, so that no barrier serves the other. */
static void prune_branch(ir_stmt *stmt)
{
    if (stmt->kind != STMT_IF) return;
    const bool is_negated = stmt->value->kind == EXPR_UNARY;
    const ir_expr *test = is_negated ? stmt->value->a : stmt->value;
    if (test->kind != EXPR_CONSTANT || stmt_contains(stmt, STMT_LABEL) ||
        stmt_contains(stmt, STMT_CASE))
        return;
    *stmt = (ir_stmt){.kind = STMT_BLOCK,
                      .place = stmt->place,
                      .body = test->integer != is_negated ? stmt->body : stmt->other};
}

static bool can_replace(substitution *s, const ir_stmt *stmt)
{
    ir_var *var = stmt->var;
    return stmt->kind == STMT_DECLARE && var->is_group && stmt->value &&
           (var->type->kind == TYPE_POINTER || ir_attribute_of(var->attributes, "argument")) &&
           !fact_of(&s->facts, var)->changes && !expr_mentions(stmt->value, var) &&
           is_stable(s, stmt->value);
}

static void substitute_block(substitution *s, ir_block *block)
{
    const ir_visitor visitor = {.expr = substitute_expr, .context = s};
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        ir_block body = take_block(&stmt->body), other = take_block(&stmt->other);
        ir_walk_stmt(stmt, &visitor);
        substitute_block(s, &body);
        substitute_block(s, &other);
        stmt->body = body;
        stmt->other = other;
        prune_branch(stmt);
        if (can_replace(s, stmt))
            hmput(s->replaced, stmt->var, stmt->value);
        else
            ir_append(block, stmt);
    }
}

void substitute_arguments(ir_unit *unit, ir_kernel *kernel)
{
    if (!kernel->has_groups) return;
    substitution s = {.unit = unit};
    /* The first round turns `p = &v` and `*p` into `v`, which the second may find to be stable. */
    for (int round = 0; round < 2; round++) {
        s.facts = gather_facts(kernel->function);
        substitute_block(&s, &kernel->function->body);
        hmfree(s.facts);
    }
    hmfree(s.replaced);
}
