/* Callees come first, so a function needs the parameter just if it mentions the variable once its
 * own calls are complete. An attribute marks the parameter, for the next root that reaches it. */
#include "passes/thread_parameter.h"

#include <string.h>

#include "ir/build.h"

typedef struct {
    ir_unit *unit;
    ir_function *function;
    ir_var *var;
    ir_var *own; /* what the function has it as, or NULL so far */
} threader;

static bool is_threaded(const ir_var *parameter, const ir_var *var)
{
    return ir_attribute_of(parameter->attributes, "threaded") &&
           strcmp(parameter->name, var->name) == 0;
}

static ir_var *own_var(threader *t)
{
    FOR_EACH(parameter, t->function->parameters)
        if (!t->own && is_threaded(*parameter, t->var)) t->own = *parameter;
    if (t->own) return t->own;
    t->own = ir_add_parameter(t->unit, t->function, t->var->name, t->var->type);
    t->own->attributes = t->var->attributes;
    ir_set_integer(t->unit, &t->own->attributes, "threaded", 1);
    return t->own;
}

static bool thread_expr(ir_expr *expr, void *context)
{
    threader *t = context;
    if (expr->kind == EXPR_VAR && expr->var == t->var) expr->var = own_var(t);
    if (expr->kind != EXPR_CALL) return true;
    const int given = expr->arguments.count;
    if (given < expr->function->parameters.count &&
        is_threaded(expr->function->parameters.items[given], t->var))
        LIST_PUSH(t->unit->memory, expr->arguments, ir_use(t->unit, own_var(t)));
    return true;
}

void thread_parameter(ir_unit *unit, ir_function *root, ir_var *var)
{
    const function_list functions = ir_functions_from(unit, root);
    FOR_EACH(function, functions) {
        threader t = {unit, *function, var, *function == root ? var : NULL};
        ir_walk_block((*function)->body, &(ir_visitor){NULL, thread_expr, &t});
    }
}

typedef struct {
    ir_unit *unit;
    const ir_var *var;
    const ir_expr *value;
} substitution;

static bool substitute(ir_expr *expr, void *context)
{
    const substitution *s = context;
    if (expr->kind != EXPR_VAR || expr->var != s->var) return true;
    *expr = *ir_copy_expr(s->unit, s->value);
    return false;
}

void substitute_var(ir_unit *unit, ir_block block, const ir_var *var, const ir_expr *value)
{
    ir_walk_block(block, &(ir_visitor){NULL, substitute, &(substitution){unit, var, value}});
}
