/* Moving statements into a helper of their own, which vector code then calls for each lane. */
#include <stb_ds.h>

#include "passes/thread_parameter.h"
#include "passes/vectorise/state.h"

typedef struct {
    ir_unit *unit;
    outline *made;
    struct {
        const ir_var *key;
    } *own; /* declared in the statements */
} outliner;

bool is_passed_by_value(const capture *c)
{
    return !c->is_written && !c->is_addressed && c->var->type->kind < TYPE_ARRAY;
}

/* NULL if the helper can name the variable itself. */
static capture *capture_of(outliner *o, ir_var *var)
{
    if (!var || var->storage >= VAR_TABLE || hmgeti(o->own, var) >= 0) return NULL;
    FOR_EACH(known, o->made->captures)
        if (known->var == var) return known;
    LIST_PUSH(o->unit->memory, o->made->captures, (capture){.var = var});
    return capture_of(o, var);
}

static bool note_stmt(ir_stmt *stmt, void *context)
{
    outliner *o = context;
    if (stmt->var) hmputs(o->own, (__typeof__(*o->own)){stmt->var});
    capture *set = stmt->target ? capture_of(o, root_var(stmt->target)) : NULL;
    if (set) set->is_written = true;
    return true;
}

static bool note_expr(ir_expr *expr, void *context)
{
    capture *used = capture_of(context, expr->kind == EXPR_ADDRESS ? root_var(expr->a) : expr->var);
    if (used) used->is_addressed |= expr->kind == EXPR_ADDRESS;
    return true;
}

outline *outline_code(ir_unit *unit, stretch code)
{
    ir_function *function = ir_new_function(unit, "one_lane", code.first->place);
    for (const ir_stmt *stmt = code.first; stmt != code.end; stmt = stmt->next) {
        ir_stmt *copy = ir_copy_stmt(unit, stmt);
        if (copy->kind == STMT_DECLARE) overwrite_stmt(copy, initialisation(unit, copy));
        ir_append(&function->body, copy);
    }
    if (find_escape(function->body, false)) return NULL;

    outliner o = {unit, ARENA_NEW(unit->memory, outline), NULL};
    ir_walk_block(function->body, &(ir_visitor){note_stmt, note_expr, &o});
    hmfree(o.own);
    FOR_EACH(c, o.made->captures) {
        const ir_type *type = c->var->type;
        ir_var *parameter =
            ir_add_parameter(unit, function, c->var->name,
                             is_passed_by_value(c) ? type : ir_pointer_type(unit, type));
        if (is_passed_by_value(c))
            substitute_var(unit, function->body, c->var, ir_use(unit, parameter));
        else
            go_through_pointer(unit, function->body, c->var, parameter);
    }
    o.made->function = ir_copy_function(unit, function); /* for locals and labels of its own */
    o.made->code = code;
    return o.made;
}
