/* Makes the item a function, which a thread can then call for each of its items. It takes the
 * indices, and a copy of whatever else it uses: a parameter, or a pointer to the thread's state. */
#include <stb_ds.h>

#include "passes/gpu/builder.h"

typedef struct {
    ir_unit *unit;
    ir_expr *call;
    struct {
        const ir_var *key;
        ir_var *value;
    } *inside; /* what the item has each variable as */
} outliner;

static ir_var *var_inside(outliner *o, ir_var *var)
{
    ir_var *own = var->storage >= VAR_TABLE ? var : hmget(o->inside, var);
    if (own) return own;
    own = ir_add_parameter(o->unit, o->call->function, var->name, var->type);
    LIST_PUSH(o->unit->memory, o->call->arguments, ir_use(o->unit, var));
    hmput(o->inside, var, own);
    return own;
}

static bool note_declaration(ir_stmt *stmt, void *context)
{
    outliner *o = context;
    if (stmt->var) hmput(o->inside, stmt->var, stmt->var);
    return true;
}

static bool move_inside(ir_expr *expr, void *context)
{
    if (expr->kind == EXPR_VAR) expr->var = var_inside(context, expr->var);
    return true;
}

void outline_item(ir_unit *unit, ir_kernel *kernel)
{
    ir_stmt *item = gpu_part(kernel, "item");
    ir_function *function = ir_new_function(unit, kernel->function->name, kernel->function->place);
    ir_set_text(unit, &function->attributes, "prefix", "WEFT_INLINE ");
    function->body = take_block(&item->body);
    outliner o = {.unit = unit, .call = ir_call(unit, function, IR_NONE)};
    for (int d = 0; d < kernel->dimensions; d++)
        var_inside(&o, kernel->function->parameters.items[d]);
    ir_walk_block(function->body, &(ir_visitor){note_declaration, move_inside, &o});
    hmfree(o.inside);
    item->kind = STMT_CALL;
    item->value = o.call;
}
