/* Moves barriers into branches. In `barrier; if (c) { items } barrier;` the second barrier is only
 * for groups that take the branch, so it goes at the branch's end. No path gains a barrier by this.
 */
#include <stb_ds.h>

#include "analysis/points_to.h"
#include "passes/passes.h"

/* A point is clean if, on every path to it, no memory that threads share has been used since the
 * last barrier. */
typedef struct {
    ir_stmt *key;
    bool matters;          /* it uses such memory, or holds a barrier */
    bool can_take_barrier; /* it is a block, or an if whose branches start clean */
} note;

typedef struct {
    ir_unit *unit;
    frame *root;
    note *notes;
} sinker;

static bool uses_shared_memory(effects e)
{
    FOR_EACH(r, e.regions)
        if (r->object->array || r->object->var->is_shared) return true;
    return false;
}

static ir_stmt *last_that_matters(sinker *s, ir_block block)
{
    ir_stmt *last = NULL;
    FOR_STATEMENTS(stmt, block)
        if (stmt->kind == STMT_BARRIER || hmgets(s->notes, stmt).matters) last = stmt;
    return last;
}

/* Makes the end of a block clean, given that its start is clean or that something in it matters. */
static void seal(sinker *s, ir_block *block, ir_stmt *last, ir_place place)
{
    if (!last || last->kind == STMT_BARRIER) return;
    if (!hmgets(s->notes, last).can_take_barrier) {
        ir_append(block, ir_new_stmt(s->unit, STMT_BARRIER, place));
        return;
    }
    seal(s, &last->body, last_that_matters(s, last->body), place);
    seal(s, &last->other, last_that_matters(s, last->other), place);
}

static bool sink_block(sinker *s, ir_block *block, bool *is_clean);

static note sink_stmt(sinker *s, ir_stmt *stmt, bool *is_clean)
{
    note n = {.key = stmt};
    if (stmt->kind == STMT_BLOCK) {
        n.can_take_barrier = n.matters = sink_block(s, &stmt->body, is_clean);
        return n;
    }
    if (stmt->kind != STMT_IF && stmt->kind != STMT_LOOP && stmt->kind != STMT_SWITCH) {
        n.matters = stmt->kind == STMT_LABEL || stmt->kind == STMT_CASE ||
                    uses_shared_memory(effects_of_stmt(s->root, stmt));
        *is_clean &= !n.matters;
        return n;
    }
    const bool is_if = stmt->kind == STMT_IF,
               reads = uses_shared_memory(effects_of_expr(s->root, stmt->value));
    const bool repeats_clean = stmt->other.last && stmt->other.last->kind == STMT_BARRIER;
    bool in_body = *is_clean && !reads && (is_if || repeats_clean), in_other = is_if && in_body;
    n.can_take_barrier = in_other;
    n.matters = sink_block(s, &stmt->body, &in_body) || reads;
    n.matters |= sink_block(s, &stmt->other, &in_other);
    if (n.matters) *is_clean = is_if && in_body && in_other;
    return n;
}

/* Returns whether anything in the block matters. */
static bool sink_block(sinker *s, ir_block *block, bool *is_clean)
{
    ir_block rest = take_block(block);
    ir_stmt *last = NULL;
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        if (stmt->kind != STMT_BARRIER) {
            note n = sink_stmt(s, stmt, is_clean);
            hmputs(s->notes, n);
            if (n.matters) last = stmt;
            ir_append(block, stmt);
            continue;
        }
        if (last && hmgets(s->notes, last).can_take_barrier)
            seal(s, block, last, stmt->place);
        else
            ir_append(block, last = stmt);
        *is_clean = true;
    }
    return last;
}

void sink_barriers(ir_unit *unit, ir_kernel *kernel)
{
    if (!kernel->has_groups) return;
    points *p = points_solve(kernel);
    sinker s = {.unit = unit, .root = p->root};
    sink_block(&s, &kernel->function->body, &(bool){true});
    hmfree(s.notes);
    points_destroy(p);
}
