/* Takes out a branch that only the host can run, if the launcher can tell whether it will be taken,
 * as in `if (timing) start_timer();`. The launcher then declines in that case. */
#include "passes/loops/uses.h"

typedef struct {
    ir_unit *unit;
    const ir_stmt *stmt;
    const ir_function *found;
    bool is_in_helper;
} search;

static bool note_stmt(ir_stmt *stmt, void *context)
{
    ((search *)context)->stmt = stmt;
    return true;
}

/* Later passes do better with what ends the program or writes to a stream. */
static bool find_host_call(ir_expr *expr, void *context)
{
    search *s = context;
    if (is_host_call(expr) && !(s->stmt->value == expr && (is_stop(s->stmt) || is_output(s->stmt))))
        s->found = expr->function;
    if (expr->kind != EXPR_CALL || s->found || s->is_in_helper) return !s->found;
    const function_list functions = ir_functions_from(s->unit, expr->function);
    search inner = {s->unit, .is_in_helper = true};
    FOR_EACH(function, functions)
        ir_walk_block((*function)->body, &(ir_visitor){note_stmt, find_host_call, &inner});
    s->found = inner.found;
    return true;
}

/* A test for the prologue that holds whenever the condition has that outcome; or NULL. */
static ir_expr *necessary_test(launch_uses *uses, ir_expr *condition, bool outcome)
{
    ir_unit *unit = uses->l->unit;
    const bool is_binary = condition->kind == EXPR_BINARY;
    const bool is_and = is_binary && (condition->op == OP_AND || condition->op == OP_BIT_AND);
    const bool is_or = is_binary && (condition->op == OP_OR || condition->op == OP_BIT_OR);
    if (condition->kind == EXPR_UNARY) return necessary_test(uses, condition->a, !outcome);
    if (is_and || is_or) {
        ir_expr *a = necessary_test(uses, condition->a, outcome);
        ir_expr *b = necessary_test(uses, condition->b, outcome);
        if (a && b) return ir_binary(unit, is_and == outcome ? OP_AND : OP_OR, a, b);
        return is_and != outcome ? NULL : a ? a : b;
    }
    ir_expr *test = steady_value(uses, condition), *faults = test ? would_fault(unit, test) : NULL;
    return faults ? ir_binary(unit, OP_OR, faults, outcome ? test : ir_unary(unit, OP_NOT, test))
                  : NULL;
}

typedef struct {
    int label;
    bool found;
} entry_search;

static bool find_label(ir_stmt *stmt, void *context)
{
    entry_search *s = context;
    s->found |= stmt->kind == STMT_LABEL && stmt->label == s->label;
    return true;
}

static bool is_jumped_into(ir_block block, ir_block branch)
{
    if (block.first == branch.first) return false;
    FOR_STATEMENTS(stmt, block) {
        entry_search s = {stmt->label, false};
        if (stmt->kind == STMT_GOTO) ir_walk_block(branch, &(ir_visitor){find_label, NULL, &s});
        if (s.found || is_jumped_into(stmt->body, branch) || is_jumped_into(stmt->other, branch))
            return true;
    }
    return false;
}

static void take_out(launch_uses *uses, ir_stmt *choice, ir_block *branch)
{
    loop_view *l = uses->l;
    search s = {.unit = l->unit};
    ir_walk_block(*branch, &(ir_visitor){note_stmt, find_host_call, &s});
    if (!s.found || is_jumped_into(l->launch->body, *branch) || find_stmt(*branch, STMT_CASE))
        return;
    ir_expr *test = necessary_test(uses, choice->value, branch == &choice->body);
    if (!test) return;
    write_decline(l, test,
                  arena_format(l->unit->memory, "line %d may call '%s', which no device can",
                               choice->place.line, s.found->name));
    const ir_block kept = branch == &choice->body ? choice->other : choice->body;
    overwrite_stmt(choice, &(ir_stmt){.kind = STMT_BLOCK, .body = kept});
}

/* The innermost condition is the one that declines least. */
static void search_block(launch_uses *uses, ir_block block)
{
    FOR_STATEMENTS(stmt, block) {
        search_block(uses, stmt->body);
        search_block(uses, stmt->other);
        if (stmt->kind == STMT_IF) take_out(uses, stmt, &stmt->body);
        if (stmt->kind == STMT_IF) take_out(uses, stmt, &stmt->other);
    }
}

void decline_branches(loop_view *l)
{
    search s = {.unit = l->unit};
    ir_walk_stmt(l->launch, &(ir_visitor){note_stmt, find_host_call, &s});
    if (!s.found) return;
    launch_uses uses = find_uses(l);
    search_block(&uses, l->launch->body);
    forget_uses(&uses);
}
