/* Dead-code removal by marking. A statement that sets one of the block's own variables waits until
 * that variable is needed, and a jump until its loop is. Any other simple statement is live. */
#include <stb_ds.h>

#include "passes/vectorise/blocks.h"

typedef struct node {
    ir_stmt *stmt;
    struct node *parent, *next_waiting;
    bool is_live;
} node;

typedef struct {
    arena *memory;
    LIST(node *) nodes, pending; /* all of them, parents first; those whose needs are not met */
    struct {
        const void *key;
        node *value;
    } *waiting; /* by variable or loop */
    int swept;
} marker;

ir_var *variable_set_by(const ir_stmt *stmt)
{
    if (stmt->kind == STMT_DECLARE) return stmt->var;
    const ir_expr *part = stmt->target;
    if (!part) return NULL;
    if (part->kind == EXPR_LANE) part = part->a;
    if (part->kind == EXPR_DEREF && part->a->kind == EXPR_OFFSET &&
        part->a->a->kind == EXPR_ADDRESS)
        part = part->a->a->a;
    return root_var(part);
}

void walk_operands(ir_stmt *stmt, const ir_visitor *visitor)
{
    ir_walk_expr(stmt->target, visitor);
    ir_walk_expr(stmt->value, visitor);
    FOR_EACH(argument, stmt->arguments) ir_walk_expr(*argument, visitor);
}

static void mark(marker *m, node *n)
{
    if (!n || n->is_live) return;
    n->is_live = true;
    LIST_PUSH(m->memory, m->pending, n);
}

static void need(marker *m, const void *key)
{
    node *first = hmget(m->waiting, key);
    if (first) hmput(m->waiting, key, NULL);
    for (node *n = first; n; n = n->next_waiting) mark(m, n);
}

static bool need_variable(ir_expr *expr, void *m)
{
    if (expr->kind == EXPR_VAR) need(m, expr->var);
    return true;
}

/* What the statement waits for, or NULL. */
static const void *key_of(marker *m, const ir_stmt *stmt, const ir_stmt *loop)
{
    if (stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE) return loop;
    if (stmt->kind == STMT_DECLARE) return stmt->var;
    const void *set = stmt->kind == STMT_ASSIGN ? variable_set_by(stmt) : NULL;
    return set && hmget(m->waiting, set) ? set : NULL;
}

static void gather(marker *m, ir_block block, node *parent, const ir_stmt *loop)
{
    FOR_STATEMENTS(stmt, block) {
        node *n = arena_copy(m->memory, &(node){.stmt = stmt, .parent = parent}, sizeof *n);
        LIST_PUSH(m->memory, m->nodes, n);
        const void *key = key_of(m, stmt, loop);
        if (key) {
            n->next_waiting = hmget(m->waiting, key);
            hmput(m->waiting, key, n);
        } else if (!(ir_stmt_rows[stmt->kind].required & PART_BODY)) {
            mark(m, n);
        }
        gather(m, stmt->body, n, stmt->kind == STMT_LOOP ? stmt : loop);
        gather(m, stmt->other, n, loop);
    }
}

static void sweep(marker *m, ir_block *block)
{
    ir_block old = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&old));) {
        if (m->nodes.items[m->swept++]->is_live) ir_append(block, stmt);
        sweep(m, &stmt->body);
        sweep(m, &stmt->other);
    }
}

void remove_dead_code(ir_unit *unit, ir_block *block)
{
    marker m = {.memory = unit->memory};
    gather(&m, *block, NULL, NULL);
    while (m.pending.count) {
        const node *n = m.pending.items[--m.pending.count];
        mark(&m, n->parent);
        if (n->stmt->kind == STMT_LOOP) need(&m, n->stmt);
        walk_operands(n->stmt, &(ir_visitor){NULL, need_variable, &m});
    }
    hmfree(m.waiting);
    sweep(&m, block);
}
