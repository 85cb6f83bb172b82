/* Blocks, calls, switches and jumps. A jump only clears the `inside` flag of each scope that it
 * ends. Whatever follows a statement that may have jumped is a branch on that flag, so a jump costs
 * no mask where all lanes agree. A goto backwards makes a loop, and one into a block is declined.
 */
#include <stb_ds.h>

#include "passes/vectorise/state.h"

void vec_enter_scope(vectoriser *v, scope *entered)
{
    entered->parent = v->scope;
    entered->inside = vec_new_cell(v, &ir_bool, vec_truth(v, true));
    v->scope = entered;
}

void vec_leave_scope(vectoriser *v)
{
    v->scope = v->scope->parent;
}

static bool takes(const scope *s, const ir_stmt *jump)
{
    switch (jump->kind) {
    case STMT_BREAK: return s->takes_break;
    case STMT_CONTINUE: return s->takes_continue;
    case STMT_RETURN: return s->takes_return;
    default: return s->takes_goto && s->label == jump->label;
    }
}

static void run_jump(vectoriser *v, const ir_stmt *jump)
{
    const value *result = jump->value ? vec_evaluate(v, jump->value) : NULL;
    for (const scope *s = v->scope;; s = s->parent) {
        vec_set_cell(v, s->inside, vec_truth(v, false));
        if (takes(s, jump)) {
            if (result) vec_store(v, s->result, result);
            return;
        }
        if (s->takes_return) vec_decline(v, "a goto goes into a block");
    }
}

/* ---- Stretches of statements ---- */

static void run_stretch(vectoriser *v, stretch code);

static void stretch_arm(vectoriser *v, const void *context, bool side)
{
    if (side) run_stretch(v, *(const stretch *)context);
}

/* Runs code in the lanes where `condition` holds and that have not jumped. */
static void run_where(vectoriser *v, const value *condition, stretch code)
{
    if (code.first == code.end) return;
    vec_branch(v, vec_both(v, vec_peek_cell(v, v->scope->inside), condition), stretch_arm, &code);
}

static void if_arm(vectoriser *v, const void *context, bool side)
{
    const ir_stmt *stmt = context;
    vec_run_block(v, side ? stmt->body : stmt->other);
}

/* `if (c) return; rest` is an if with the rest for its else. */
static void early_exit_arm(vectoriser *v, const void *context, bool side)
{
    const stretch *code = context;
    if (side)
        vec_run_block(v, code->first->body);
    else
        run_stretch(v, (stretch){code->first->next, code->end});
}

static bool is_jump(const ir_stmt *stmt)
{
    return stmt && (stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE ||
                    stmt->kind == STMT_RETURN || stmt->kind == STMT_GOTO);
}

/* A jump may pass a declaration, and the variable is still there. */
static void declare_ahead(vectoriser *v, stretch code)
{
    for (const ir_stmt *stmt = code.first; stmt != code.end; stmt = stmt->next)
        if (stmt->kind == STMT_DECLARE) vec_declare(v, stmt->var);
}

static const value *matches(vectoriser *v, const value *x, ir_block body, const ir_stmt *label)
{
    if (label->value)
        return vec_binary(v, OP_EQUAL, x, vec_convert(v, vec_evaluate(v, label->value), x->type));
    const value *none = vec_truth(v, true);
    FOR_STATEMENTS(other, body)
        if (other->kind == STMT_CASE && other->value)
            none = vec_both(v, none, vec_unary(v, OP_NOT, matches(v, x, body, other)));
    return none;
}

static bool refuse_inner_case(ir_stmt *stmt, void *v)
{
    if (stmt->kind == STMT_CASE) vec_decline(v, "a case stands inside another statement");
    return stmt->kind != STMT_SWITCH;
}

static void run_switch(vectoriser *v, const ir_stmt *stmt)
{
    const value *x = vec_evaluate(v, stmt->value), *entered = vec_truth(v, false);
    ir_block body = stmt->body;
    while (body.first && body.first == body.last && body.first->kind == STMT_BLOCK)
        body = body.first->body;
    FOR_STATEMENTS(inner, body) {
        if (inner->kind == STMT_LABEL) vec_decline(v, "a label stands among the cases");
        if (inner->kind != STMT_CASE)
            ir_walk_stmt(inner, &(ir_visitor){refuse_inner_case, NULL, v});
    }
    declare_ahead(v, (stretch){body.first, NULL});
    scope whole = {.takes_break = true};
    vec_enter_scope(v, &whole);
    FOR_STATEMENTS(label, body) {
        if (label->kind != STMT_CASE) continue;
        entered = vec_choose(v, entered, vec_truth(v, true), matches(v, x, body, label));
        stretch code = {label->next, label->next};
        while (code.end && code.end->kind != STMT_CASE) code.end = code.end->next;
        run_where(v, entered, code);
    }
    vec_leave_scope(v);
}

static void run_stmt(vectoriser *v, const ir_stmt *stmt)
{
    switch (stmt->kind) {
    case STMT_BLOCK: vec_run_block(v, stmt->body); break;
    case STMT_IF: vec_branch(v, vec_evaluate(v, stmt->value), if_arm, stmt); break;
    case STMT_LOOP: vec_run_loop(v, (stretch){stmt, stmt->next}); break;
    case STMT_SWITCH: run_switch(v, stmt); break;
    case STMT_REDUCE: vec_run_reduce(v, stmt); break;
    default: (is_jump(stmt) ? run_jump : vec_run_simple)(v, stmt);
    }
}

static void run_stretch(vectoriser *v, stretch code)
{
    while (code.first != code.end) {
        const ir_stmt *stmt = code.first;
        vec_spend(v);
        v->place = stmt->place;
        if (vec_run_apart(v, &code)) continue;
        if (stmt->kind == STMT_IF && !stmt->other.first && is_jump(stmt->body.last)) {
            vec_branch(v, vec_evaluate(v, stmt->value), early_exit_arm, &code);
            return;
        }
        const site here = {v->site, stmt, NULL};
        v->site = &here;
        run_stmt(v, stmt);
        v->site = here.parent;
        code.first = stmt->next;
        if (vec_is_integer(vec_peek_cell(v, v->scope->inside), 1)) continue;
        run_where(v, NULL, code);
        return;
    }
}

/* ---- Labels ---- */

static bool goes_to(stretch code, int label)
{
    for (const ir_stmt *stmt = code.first; stmt != code.end; stmt = stmt->next)
        if ((stmt->kind == STMT_GOTO && stmt->label == label) ||
            goes_to((stretch){stmt->body.first, NULL}, label) ||
            goes_to((stretch){stmt->other.first, NULL}, label))
            return true;
    return false;
}

static void cycle_arm(vectoriser *v, const void *context, bool side)
{
    if (side) vec_run_loop(v, *(const stretch *)context);
}

/* All that comes before a label is a scope, which a goto ends. If a later goto comes back to it,
 * all that follows is a loop. */
void vec_run_stretch(vectoriser *v, stretch code)
{
    const ir_stmt *last = NULL;
    bool repeats = false;
    for (const ir_stmt *stmt = code.first; stmt != code.end && !repeats; stmt = stmt->next) {
        if (stmt->kind != STMT_LABEL) continue;
        last = stmt;
        repeats = goes_to((stretch){stmt, code.end}, stmt->label);
    }
    if (!last) {
        run_stretch(v, code);
        return;
    }
    declare_ahead(v, (stretch){code.first, last});
    scope before = {.takes_goto = true, .label = last->label};
    vec_enter_scope(v, &before);
    vec_run_stretch(v, (stretch){code.first, last});
    vec_leave_scope(v);
    if (repeats)
        vec_branch(v, vec_peek_cell(v, v->scope->inside), cycle_arm, &(stretch){last, code.end});
    else
        run_where(v, NULL, (stretch){last->next, code.end});
}

void vec_run_block(vectoriser *v, ir_block block)
{
    vec_run_stretch(v, (stretch){block.first, NULL});
}

/* ---- Calls ---- */

/* It is the same in each run, so that what it needs is remembered. */
static ir_var *result_of(vectoriser *v, const ir_function *function)
{
    if (function->result == &ir_void) return NULL;
    if (!hmget(v->results, function))
        hmput(v->results, function, ir_new_var(v->unit, "result", function->result, v->place));
    return hmget(v->results, function);
}

const value *vec_run_call(vectoriser *v, const ir_expr *call)
{
    ir_function *function = call->function;
    const int count = call->arguments.count;
    const value **arguments = ARENA_ARRAY(v->memory, const value *, count);
    for (int k = 0; k < count; k++) arguments[k] = vec_evaluate(v, call->arguments.items[k]);
    for (int k = 0; k < count; k++) {
        vec_declare(v, function->parameters.items[k]);
        vec_store(v, vec_address_of(v, function->parameters.items[k]), arguments[k]);
    }
    const ir_place place = v->place;
    scope body = {.takes_return = true};
    ir_var *result = result_of(v, function);
    if (result) {
        vec_declare(v, result);
        body.result = vec_address_of(v, result);
    }
    if (!vec_call_apart(v, function)) {
        const site here = {v->site, NULL, function};
        v->site = &here;
        vec_enter_scope(v, &body);
        vec_run_block(v, function->body);
        vec_leave_scope(v);
        v->site = here.parent;
    }
    v->place = place;
    return result ? vec_load(v, body.result, function->result) : NULL;
}
