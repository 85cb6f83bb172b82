/* Puts a helper's body in the place of a call. */
#include "passes/inline_calls.h"

#include "ir/tree.h"

typedef struct {
    ir_unit *unit;
    call_chooser *wants;
    void *context;
    int calls;
    const ir_stmt *excess;
} inliner;

typedef struct {
    ir_unit *unit;
    const ir_expr *target;
    ir_stmt *end; /* a label, once a return has needed one */
} exit_point;

static bool ends_in_return(ir_block block)
{
    return block.last && (block.last->kind == STMT_RETURN ||
                          (block.last->kind == STMT_BLOCK && ends_in_return(block.last->body)));
}

static void replace_return(exit_point *e, const ir_stmt *stmt, bool is_last, ir_block *out)
{
    ir_unit *unit = e->unit;
    if (e->target && stmt->value)
        ir_append(out, ir_assign(unit, ir_copy_expr(unit, e->target), stmt->value));
    if (is_last) return;
    if (!e->end) {
        e->end = ir_new_stmt(unit, STMT_LABEL, stmt->place);
        e->end->label = unit->label_count++;
    }
    ir_stmt *jump = ir_new_stmt(unit, STMT_GOTO, stmt->place);
    jump->label = e->end->label;
    ir_append(out, jump);
}

/* A label costs a barrier, so `if (c) return; rest` becomes `if (!c) rest`. */
static void remove_returns(exit_point *e, ir_block *block, bool is_tail)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        if (is_tail && stmt->kind == STMT_IF && ends_in_return(stmt->body))
            append_block(&stmt->other, take_block(&rest));
        const bool is_last = is_tail && !rest.first;
        if (stmt->kind == STMT_RETURN) {
            replace_return(e, stmt, is_last, block);
            continue;
        }
        const bool falls_out = is_last && (stmt->kind == STMT_IF || stmt->kind == STMT_BLOCK);
        remove_returns(e, &stmt->body, falls_out);
        remove_returns(e, &stmt->other, falls_out);
        if (stmt->kind == STMT_IF && !stmt->body.first) {
            stmt->value = ir_unary(e->unit, OP_NOT, stmt->value);
            stmt->body = take_block(&stmt->other);
        }
        ir_append(block, stmt);
    }
}

static void inline_block(inliner *in, ir_block *block);

static void inline_call(inliner *in, const ir_stmt *call, ir_block *out)
{
    ir_unit *unit = in->unit;
    if (++in->calls == MAX_INLINED_CALLS + 1) in->excess = call;
    if (in->calls > MAX_INLINED_CALLS) return;
    ir_function *helper = ir_copy_function(unit, call->value->function);
    ir_stmt *scope = ir_new_stmt(unit, STMT_BLOCK, call->place);
    for (int k = 0; k < helper->parameters.count; k++) {
        ir_var *parameter = helper->parameters.items[k];
        parameter->storage = VAR_LOCAL;
        ir_set_integer(unit, &parameter->attributes, "argument", 1);
        ir_append(&scope->body, ir_declare(unit, parameter, call->value->arguments.items[k]));
        scope->body.last->place = call->place;
    }
    exit_point e = {.unit = unit, .target = call->target};
    remove_returns(&e, &helper->body, true);
    inline_block(in, &helper->body);
    append_block(&scope->body, helper->body);
    ir_append(out, scope);
    if (e.end) ir_append(out, e.end);
}

static void inline_block(inliner *in, ir_block *block)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        if (stmt->kind == STMT_CALL && in->wants(stmt->value->function, in->context)) {
            inline_call(in, stmt, block);
            continue;
        }
        inline_block(in, &stmt->body);
        inline_block(in, &stmt->other);
        ir_append(block, stmt);
    }
}

const ir_stmt *inline_calls(ir_unit *unit, ir_block *block, call_chooser *wants, void *context)
{
    inliner in = {unit, wants, .context = context};
    inline_block(&in, block);
    return in.excess;
}
