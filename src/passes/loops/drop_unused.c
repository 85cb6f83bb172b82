/* Drops what the launch assigns to its private variables and never reads. Earlier passes leave such
 * things, and they would tie the kernel to a thread's number or to its own pointers. */
#include <stb_ds.h>

#include "passes/loops/loops.h"

typedef struct {
    struct {
        const ir_var *key;
        int value;
    } *reads;
    bool has_changed;
} dropper;

static void count(dropper *d, const ir_var *var, int change)
{
    const int before = hmget(d->reads, var);
    hmput(d->reads, var, before + change);
}

static bool count_mention(ir_expr *expr, void *context)
{
    if (expr->var) count(context, expr->var, 1);
    return true;
}

static bool discount_target(ir_stmt *stmt, void *context)
{
    if (stmt->kind == STMT_ASSIGN && assigned_var(stmt)) count(context, assigned_var(stmt), -1);
    return true;
}

static void drop_in(dropper *d, ir_block *block)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        const ir_var *var = assigned_var(stmt);
        const bool is_unused =
            var && var->storage == VAR_LOCAL && !hmget(d->reads, var) && !var_has(var, "watched");
        d->has_changed |= is_unused && stmt->value;
        if (is_unused && stmt->kind == STMT_ASSIGN) continue;
        if (is_unused) stmt->value = NULL;
        drop_in(d, &stmt->body);
        drop_in(d, &stmt->other);
        ir_append(block, stmt);
    }
}

void drop_unused(loop_view *l)
{
    for (dropper d = {.has_changed = true}; d.has_changed; hmfree(d.reads)) {
        d.has_changed = false;
        ir_walk_block(l->kernel->function->body, &(ir_visitor){discount_target, count_mention, &d});
        drop_in(&d, &l->launch->body);
    }
}
