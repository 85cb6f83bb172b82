/* Cuts a loop's function in two. The body becomes a kernel, whose parameters are its indices and
 * the variables that it takes from outside. What is left is the launcher, where the nest has become
 * a call of weft_launch with each index's bounds and then those variables.
 *
 * The launcher's parameters are the captures, and the weft_abi_attempt. One that is `agreed`
 * becomes a weft_abi_own of so many bytes: its own, or with `indirect` those that it points to. The
 * same goes for further ones with a `symbol`, which stand for thread-local variables. */
#include <stb_ds.h>

#include "ir/link.h"
#include "passes/loops/loops.h"
#include "passes/passes.h"

/* What is larger is lent to the launch, which then has to wait. */
enum { LARGEST_VALUE_BYTES = 1024 };

typedef struct {
    loop_view *l;
    ir_unit *unit;
    ir_kernel made; /* only its function and its argument block */
    LIST(ir_expr *) arguments;
    struct {
        const ir_var *key;
        ir_var *value;
    } *parameters; /* by the launcher's variable */
} outliner;

/* ---- The kernel ---- */

static bool is_unvouched(const outliner *o, ir_var *var)
{
    FOR_EACH(slot, object_of(view_frame(o->l), var)->contents) {
        const host_object *host = slot->to.object->host;
        if (host && is_own_object(host) &&
            (loop_has(o->l, "shares") || var_has(host_origin(host), "thread_local")))
            return true;
    }
    return false;
}

static bool is_lent(const ir_var *var)
{
    return var->type->bytes > LARGEST_VALUE_BYTES || var->length || var_has(var, "result") ||
           (var->type->kind == TYPE_ARRAY && ir_holds_pointers(var->type));
}

static bool pass_variables(ir_expr *expr, void *context);

static void add_extent(outliner *o, ir_var *model, const ir_expr *extent)
{
    LIST_PUSH(o->unit->memory, model->extents, ir_copy_expr(o->unit, extent));
    ir_walk_expr(model->extents.items[model->extents.count - 1],
                 &(ir_visitor){NULL, pass_variables, o});
}

/* A small array travels inside a struct. */
static ir_expr *argument_for(const outliner *o, ir_var *var)
{
    ir_unit *unit = o->unit;
    if (is_lent(var)) return ir_address(unit, ir_use(unit, var));
    if (var->type->kind != TYPE_ARRAY) return ir_use(unit, var);
    ir_type *wrapper = begin_record(unit, var->name, false);
    append_member(unit, wrapper, "elements", var->type);
    return ir_deref(unit, ir_convert(unit, ir_address(unit, ir_use(unit, var)),
                                     ir_pointer_type(unit, wrapper)));
}

static ir_var *parameter_for(outliner *o, ir_var *var)
{
    ir_unit *unit = o->unit;
    if (hmget(o->parameters, var)) return hmget(o->parameters, var);
    ir_var model = {0}; /* what its extents mention must come before it */
    FOR_EACH(extent, var->extents) add_extent(o, &model, *extent);
    if (is_lent(var))
        add_extent(o, &model,
                   var->length ? var->length
                               : ir_integer(unit, &ir_i64,
                                            var->type->kind == TYPE_ARRAY ? var->type->count : 1));
    ir_expr *argument = argument_for(o, var);
    ir_var *parameter = ir_add_parameter(unit, o->made.function, var->name, argument->type);
    parameter->place = var->place;
    parameter->extents = model.extents;
    parameter->reduction = var->reduction;
    parameter->identity = var->identity;
    if (var->identity) parameter->attributes = var->attributes;
    if (is_unvouched(o, var)) ir_set_integer(unit, &parameter->attributes, "unvouched", 1);
    place_last_parameter(unit, &o->made);
    LIST_PUSH(unit->memory, o->arguments, argument);
    hmput(o->parameters, var, parameter);
    return parameter;
}

static bool is_outside(const outliner *o, const ir_expr *expr)
{
    return expr->kind == EXPR_VAR &&
           (expr->var->storage == VAR_PARAMETER || declaration_in_prologue(o->l, expr->var));
}

static bool pass_variables(ir_expr *expr, void *context)
{
    outliner *o = context;
    const bool is_address = expr->kind == EXPR_ADDRESS && is_outside(o, expr->a);
    if (!is_outside(o, expr) && !(is_address && is_lent(expr->a->var))) return true;
    ir_var *var = (is_address ? expr->a : expr)->var;
    ir_expr *use = ir_use(o->unit, parameter_for(o, var));
    use->place = expr->place;
    if (is_lent(var) && !is_address) use = ir_deref(o->unit, use);
    if (!is_lent(var) && var->type->kind == TYPE_ARRAY)
        use = member_named(o->unit, use, "elements");
    *expr = *use;
    return false;
}

static bool end_item(ir_stmt *stmt, void *context)
{
    (void)context;
    if (stmt->kind == STMT_CONTINUE) stmt->kind = STMT_RETURN;
    return stmt->kind != STMT_LOOP;
}

/* The innermost comes first. Until the body has its parameters, an index must not look like one. */
static void add_indices(outliner *o, const ir_stmt *items)
{
    if (inner_items(items)) add_indices(o, inner_items(items));
    LIST_PUSH(o->unit->memory, o->made.function->parameters, items->var);
    FOR_EACH(bound, items->arguments) LIST_PUSH(o->unit->memory, o->arguments, *bound);
}

static void make_kernel(outliner *o)
{
    loop_view *l = o->l;
    const ir_function *whole = l->kernel->function;
    view_frame(l); /* while the function is whole */
    o->made.function = ir_new_function(o->unit, whole->name, whole->place);
    o->made.function->body = *item_body(l);
    add_indices(o, l->launch);
    o->made.dimensions = o->made.function->parameters.count;
    ir_walk_block(o->made.function->body, &(ir_visitor){NULL, pass_variables, o});
    ir_walk_block(o->made.function->body, &(ir_visitor){end_item, NULL, NULL});
    FOR_EACH(parameter, o->made.function->parameters) (*parameter)->storage = VAR_PARAMETER;
}

/* ---- The launcher ---- */

static bool is_mentioned(ir_block block, const ir_var *var)
{
    FOR_STATEMENTS(stmt, block)
        if (stmt_mentions(stmt, var)) return true;
    return false;
}

static ir_block without_unused(const outliner *o, ir_block block)
{
    const stmt_list statements = flat_statements(o->unit, block);
    ir_block kept = {0};
    for (int k = statements.count - 1; k >= 0; k--) {
        ir_stmt *stmt = statements.items[k];
        if (stmt->kind == STMT_DECLARE && !is_mentioned(kept, stmt->var)) continue;
        if (stmt->var) {
            stmt->var->extents.count = 0;
            stmt->var->reduction = REDUCE_NONE;
            stmt->var->identity = NULL;
        }
        prepend_stmt(&kept, stmt);
    }
    return kept;
}

static bool return_zero(ir_stmt *stmt, void *unit)
{
    if (stmt->kind == STMT_RETURN) stmt->value = ir_integer(unit, &ir_i32, 0);
    return true;
}

static void make_launcher(outliner *o, ir_function *launcher)
{
    ir_unit *unit = o->unit;
    ir_stmt *nest;
    const stmt_writer w = write_over(unit, o->l->launch, &nest);
    LIST_PUSH(unit->memory, o->arguments, NULL);
    ir_var *launched = write_unset(w, "launched", &ir_bool);
    write_stmt(w,
               ir_perform(unit, ir_use(unit, launched),
                          ir_external(unit, "weft_launch", &ir_bool, false, o->arguments.items)));
    ir_set_integer(unit, &w.block->last->attributes, "indices", o->made.dimensions);
    write_return(write_if(w, ir_unary(unit, OP_NOT, ir_use(unit, launched))), NULL);
    launcher->name = "launcher";
    launcher->result = &ir_i32;
    launcher->is_pure = false;
    launcher->body = without_unused(o, launcher->body);
    ir_walk_block(launcher->body, &(ir_visitor){return_zero, NULL, unit});
    write_return(write_into(unit, launcher), ir_integer(unit, &ir_i32, 1));
    ir_var *attempt =
        ir_add_parameter(unit, launcher, "weft_attempt", ir_pointer_type(unit, &ir_void));
    ir_set_integer(unit, &attempt->attributes, "exact", 1);
}

/* ---- What a team must agree on ---- */

/* Threads never agree on the address of an array whose size is not known here. */
static void agree_on_capture(ir_unit *unit, ir_var *capture)
{
    int64_t bytes = var_has(capture, "variable") && !var_has(capture, "reduced")
                        ? capture->type->element->bytes
                        : 0;
    FOR_EACH(extent, capture->extents)
        bytes *= (*extent)->kind == EXPR_CONSTANT ? (*extent)->integer : 0;
    if (bytes) ir_set_integer(unit, &capture->attributes, "indirect", 1);
    ir_set_integer(unit, &capture->attributes, "agreed", bytes ? bytes : capture->type->bytes);
}

static bool agree_on_global(ir_expr *expr, void *context)
{
    const outliner *o = context;
    ir_unit *unit = o->unit;
    ir_function *launcher = o->l->kernel->launcher;
    const ir_var *global = expr->kind == EXPR_VAR ? expr->var : NULL;
    if (!global || global->storage != VAR_GLOBAL || !var_has(global, "thread_local")) return true;
    FOR_EACH(known, launcher->parameters)
        if (ir_symbol_of((*known)->attributes) == ir_symbol_of(global->attributes)) return true;
    ir_var *added = ir_add_parameter(unit, launcher, global->name, ir_pointer_type(unit, &ir_void));
    added->attributes = global->attributes;
    ir_set_integer(unit, &added->attributes, "agreed", global->type->bytes);
    if (!global->type->bytes)
        ir_error(
            unit, expr->place,
            "the loop uses the threadprivate array '%s', whose size is not known here; give it "
            "in the declaration",
            global->name);
    return true;
}

static bool needs_agreement(ir_block launcher, const ir_var *capture)
{
    FOR_STATEMENTS(stmt, launcher)
        if (!ir_attribute_of(stmt->attributes, "unagreed") && stmt_mentions(stmt, capture))
            return true;
    return false;
}

static bool is_agreed(ir_stmt *stmt, void *context)
{
    (void)context;
    return !ir_attribute_of(stmt->attributes, "unagreed");
}

static void list_owns(outliner *o)
{
    const ir_kernel *kernel = o->l->kernel;
    FOR_EACH(capture, kernel->launcher->parameters)
        if (var_has(*capture, "own") && !var_has(*capture, "overwritten") &&
            needs_agreement(kernel->launcher->body, *capture))
            agree_on_capture(o->unit, *capture);
    for (int k = 0; k < 2; k++) {
        const function_list functions =
            ir_functions_from(o->unit, k ? kernel->launcher : kernel->function);
        FOR_EACH(function, functions)
            ir_walk_block((*function)->body, &(ir_visitor){is_agreed, agree_on_global, o});
    }
    FOR_EACH(parameter, kernel->launcher->parameters)
        if (var_has(*parameter, "agreed"))
            ir_set_integer(o->unit, &o->l->kernel->attributes, "reads_own", 1);
}

void outline_loop(loop_view *l)
{
    if (loop_has(l, "refused") || l->launch->kind != STMT_ITEMS) return;
    outliner o = {.l = l, .unit = l->unit};
    ir_kernel *kernel = l->kernel;
    make_kernel(&o);
    kernel->launcher = kernel->function;
    kernel->function = o.made.function;
    kernel->dimensions = o.made.dimensions;
    kernel->argument_bytes = o.made.argument_bytes;
    make_launcher(&o, kernel->launcher);
    if (loop_has(l, "shares")) list_owns(&o);
    hmfree(o.parameters);
}
