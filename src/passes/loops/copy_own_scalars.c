/* A thread's own scalars, which a loop reaches by their addresses, become locals of the prologue.
 * Later passes then treat them as they treat what is firstprivate and lastprivate. The thread that
 * launches is left with the values that it would have if it had been dealt every iteration. */
#include "analysis/exposure.h"
#include "passes/loops/uses.h"
#include "passes/thread_parameter.h"

/* The capture or the global that stands for a scalar or a struct; or NULL. */
static ir_var *scalar_of(const object *o)
{
    const host_object *host = o->host;
    ir_var *var = host && host->kind != HOST_STORED ? (ir_var *)host_origin(host) : NULL;
    if (!var) return NULL;
    if (var->storage == VAR_GLOBAL) return var->type->kind == TYPE_ARRAY ? NULL : var;
    return var_has(var, "variable") && !var->extents.count && !var->reduction ? var : NULL;
}

/* Programs for devices leave temporaries shared, since their compilers make those private. So does
 * this, if no value passes through one. */
static bool may_be_temporary(const loop_view *l, const effects *all, const object *o)
{
    return loop_has(l, "on_target") && scalar_of(o)->storage != VAR_GLOBAL &&
           ir_is_arithmetic(o->host->element) && uses_of(all, o) & USE_READ;
}

static ir_expr *original(ir_unit *unit, ir_var *var)
{
    return var->storage == VAR_GLOBAL ? ir_use(unit, var) : ir_deref(unit, ir_use(unit, var));
}

/* All but the epilogue and what reductions point to. */
static ir_block until_the_end_of_the_launch(const loop_view *l)
{
    ir_block block = {0};
    for (ir_stmt *stmt = l->kernel->function->body.first; stmt != l->launch->next;
         stmt = stmt->next)
        if (stmt->kind != STMT_DECLARE || !stmt->var->reduction)
            ir_append(&block, arena_copy(l->unit->memory, stmt, sizeof *stmt));
    return block;
}

/* Where no team shares the loop, an atomic shows that its iterations are to share the variable. */
static bool is_guarded(const launch_uses *uses, const object *o)
{
    FOR_EACH(use, uses->list)
        if (use->section && use->is_written && uses_of(&use->where, o) &&
            is_atomic_on(uses->l->unit, use->section, use->lvalue))
            return true;
    return false;
}

static exposures find_written(loop_view *l, const effects *all)
{
    exposures list = {0};
    launch_uses uses =
        loop_has(l, "excludes") && !loop_has(l, "shares") ? find_uses(l) : (launch_uses){0};
    FOR_EACH(r, all->regions) {
        bool is_new = r->uses & USE_WRITE && scalar_of(r->object) &&
                      (is_own_object(r->object->host) || may_be_temporary(l, all, r->object)) &&
                      !is_guarded(&uses, r->object);
        FOR_EACH(known, list) is_new &= known->object != r->object;
        if (is_new)
            LIST_PUSH(l->unit->memory, list,
                      (exposure){.object = r->object, .type = r->object->host->element});
    }
    forget_uses(&uses);
    return list;
}

typedef struct {
    frame *root;
    const object *wanted;
    bool found;
} search;

static bool find_global(ir_expr *expr, void *context)
{
    search *s = context;
    s->found |= expr->kind == EXPR_VAR && expr->var->storage == VAR_GLOBAL &&
                object_of(s->root, expr->var) == s->wanted;
    return !s->found;
}

static void refuse_other_names(loop_view *l, const object *global)
{
    search s = {view_frame(l), global, false};
    const function_list functions = ir_functions_from(l->unit, l->kernel->function);
    FOR_EACH(function, functions) {
        ir_walk_block((*function)->body, &(ir_visitor){NULL, find_global, &s});
        if (!s.found) continue;
        ir_error(l->unit, (*function)->place,
                 "the loop changes the threadprivate variable '%s', and '%s' reads it; pass it as "
                 "an argument",
                 global->host->var->name, (*function)->name);
        return;
    }
}

static void copy_scalar(loop_view *l, const exposure *x, bool is_read)
{
    ir_unit *unit = l->unit;
    ir_block *body = &l->kernel->function->body;
    ir_var *var = scalar_of(x->object);
    const bool is_global = var->storage == VAR_GLOBAL;
    const bool is_kept = x->is_exposed || !var_has(var, "dead");
    ir_var *local = ir_new_var(unit, var->name, x->type, var->place);
    ir_set_integer(unit, &local->attributes, "own", 1);
    if (is_kept && !is_read && (is_global || loop_has(l, "shares")))
        ir_set_integer(unit, &local->attributes, "only_left", 1);
    if (is_global) {
        replace_var(unit, *body, var, local);
        refuse_other_names(l, x->object);
    } else {
        replace_target(unit, *body, var, local);
        if (!x->is_exposed) ir_set_integer(unit, &var->attributes, "overwritten", 1);
    }
    prepend_stmt(body, ir_declare(unit, local, is_kept ? original(unit, var) : NULL));
    if (!var_has(var, "dead"))
        write_apart(l, is_global ? ir_address(unit, ir_use(unit, var)) : ir_use(unit, var),
                    ir_integer(unit, &ir_i64, x->type->bytes), var->name);
    if (!is_kept) return;
    ir_append(body, ir_assign(unit, original(unit, var), ir_use(unit, local)));
    ir_set_integer(unit, &l->kernel->attributes, "leaves_own", 1);
}

void copy_own_scalars(loop_view *l)
{
    frame *root = view_frame(l);
    const ir_block block = until_the_end_of_the_launch(l);
    const effects all = effects_of_block(root, block);
    const exposures written = find_written(l, &all);
    find_exposures(root, block, written);
    FOR_EACH(x, written)
        if (is_own_object(x->object->host) || !x->is_exposed)
            copy_scalar(l, x, uses_of(&all, x->object) & USE_READ);
}
