/* Brings atomic and critical sections, calls that only the host can make, and arrays of run-time
 * length out of helpers into the loop's own function, where later passes can see what they work on.
 */
#include <stb_ds.h>

#include "passes/inline_calls.h"
#include "passes/loops/loops.h"

/* ---- Helpers ---- */

typedef struct {
    struct {
        const ir_function *key;
        bool value;
    } *answers;
    bool found;
} search;

static bool is_wanted(ir_function *helper, void *context);

static bool find_section(ir_stmt *stmt, void *context)
{
    search *s = context;
    s->found |= is_section(stmt) || (stmt->var && stmt->var->length) ||
                (stmt->kind == STMT_CALL &&
                 (is_host_call(stmt->value) || is_wanted(stmt->value->function, s)));
    return !s->found;
}

static bool is_wanted(ir_function *helper, void *context)
{
    search *s = context;
    if (hmgeti(s->answers, helper) < 0) {
        search inner = {s->answers, false};
        ir_walk_block(helper->body, &(ir_visitor){find_section, NULL, &inner});
        s->answers = inner.answers;
        hmput(s->answers, helper, inner.found);
    }
    return hmget(s->answers, helper);
}

/* ---- Locks ---- */

static bool releases(const ir_stmt *stmt, const ir_stmt *taking)
{
    return calls_one_of(stmt, "omp_unset_lock* omp_unset_nest_lock*") &&
           stmt->value->arguments.count == 1 &&
           ir_expr_equal(stmt->value->arguments.items[0], taking->value->arguments.items[0]);
}

/* A lock that is released in the block that took it is a critical section. Which lock it is does
 * not matter, since no pass relies on sections' names. */
static void replace_lock(ir_unit *unit, ir_block *block, ir_stmt *taking)
{
    ir_stmt *last = taking;
    while (last->next && !releases(last->next, taking)) last = last->next;
    if (!last->next) return;
    ir_stmt *after = last->next->next;
    last->next = NULL;
    const ir_block held = {taking->next, last == taking ? NULL : last};
    *taking = (ir_stmt){.kind = STMT_BLOCK, .place = taking->place, .next = after, .body = held};
    ir_set_text(unit, &taking->attributes, "critical", "");
    if (!after) block->last = taking;
}

/* `if (x > best) critical { if (x > best) ... }` tests first only to spare the wait. */
static void drop_first_test(ir_stmt *test)
{
    const ir_stmt *section = test->body.first, *again = NULL;
    while (section && !section->next && section->kind == STMT_BLOCK && !section->attributes)
        section = section->body.first;
    if (section && !section->next && is_section(section)) again = only_stmt(section->body);
    if (again && again->kind == STMT_IF && !test->other.first && !again->other.first &&
        ir_expr_equal(test->value, again->value))
        overwrite_stmt(test, section);
}

static void tidy_sections(ir_unit *unit, ir_block *block)
{
    FOR_STATEMENTS(stmt, *block) {
        if (calls_one_of(stmt, "omp_set_lock* omp_set_nest_lock*") &&
            stmt->value->arguments.count == 1)
            replace_lock(unit, block, stmt);
        tidy_sections(unit, &stmt->body);
        tidy_sections(unit, &stmt->other);
        if (stmt->kind == STMT_IF) drop_first_test(stmt);
    }
}

static bool note_section(ir_stmt *stmt, void *context)
{
    const loop_view *l = context;
    if (is_section(stmt)) ir_set_integer(l->unit, &l->kernel->attributes, "excludes", 1);
    return true;
}

void gather_sections(loop_view *l)
{
    search s = {0};
    const ir_stmt *excess = inline_calls(l->unit, &l->launch->body, is_wanted, &s);
    hmfree(s.answers);
    if (excess)
        ir_error(l->unit, excess->place,
                 "the loop makes more than %d calls to functions with atomic or critical sections, "
                 "or with calls that only the host can make",
                 MAX_INLINED_CALLS);
    tidy_sections(l->unit, &l->launch->body);
    ir_walk_stmt(l->launch, &(ir_visitor){note_section, NULL, l});
}
