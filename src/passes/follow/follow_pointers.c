/* Rewrites a kernel to reach globals and stored pointers through hidden parameters, so that every
 * later pass sees plain values and arrays. */
#include <weft/abi.h>

#include "passes/follow/state.h"
#include "passes/passes.h"

typedef struct {
    follower *f;
    const site *next, *end;
    int position;
} rewriter;

static ir_function *rewrite_body(follower *f, body *b);

static bool changes_anything(follower *f, const body *b)
{
    FOR_EACH(s, b->sites)
        if (s->global || route_loaded_by(f, s) || hoisted_place(f, s) ||
            (s->callee && rewrite_body(f, s->callee) != s->callee->frame->function))
            return true;
    return false;
}

static bool may_be_null(const site *s)
{
    FOR_EACH(slot, s->pointers)
        if (is_null(&slot->to)) return true;
    return false;
}

/* A struct of the kernel's own may hold the host's pointer at one time, and NULL at another. */
static ir_expr *followed_pointer(follower *f, const site *s, route *r, ir_expr *raw)
{
    ir_unit *unit = f->unit;
    if (r->is_pooled) return translated(f, pool_of(r), raw);
    ir_var *var = pointer_parameter(f, r);
    if (s->is_sure && !may_be_null(s)) ir_set_integer(unit, &var->attributes, "sure", 1);
    ir_expr *pointer = ir_convert(unit, ir_use(unit, var), s->type);
    if (!may_be_null(s)) return pointer;
    return ir_select(unit, ir_binary(unit, OP_EQUAL, raw, ir_integer(unit, s->type, 0)),
                     ir_integer(unit, s->type, 0), pointer);
}

/* An array is mentioned only to take its address, which the next visit makes the pointer itself. */
static void reach_global(follower *f, const site *s, ir_expr *name)
{
    ir_unit *unit = f->unit;
    ir_expr *pointer = ir_use(unit, pointer_parameter(f, route_of(f, s->global)));
    pointer->place = name->place;
    *name = *ir_deref(unit, ir_convert(unit, pointer, ir_pointer_type(unit, name->type)));
}

static void rewrite_expr(ir_expr *expr, expr_use use, void *context)
{
    (void)use;
    rewriter *w = context;
    follower *f = w->f;
    const int position = w->position++;
    if (expr->kind == EXPR_ADDRESS && expr->a->kind == EXPR_DEREF) *expr = *expr->a->a;
    if (w->next == w->end || w->next->position != position) return;
    const site *s = w->next++;
    if (s->callee) expr->function = rewrite_body(f, s->callee);
    if (s->global) reach_global(f, s, expr);
    route *r = route_loaded_by(f, s);
    const target *place = r ? NULL : hoisted_place(f, s);
    if (r) *expr = *followed_pointer(f, s, r, arena_copy(f->unit->memory, expr, sizeof *expr));
    if (place) *expr = *value_parameter(f, place, s->type, s->is_sure);
    expr->place = s->place;
}

static ir_function *rewrite_body(follower *f, body *b)
{
    if (b->result) return b->result;
    ir_function *function = b->frame->function;
    if (!changes_anything(f, b)) return b->result = function;
    b->result = b->frame == f->points->root ? function : ir_copy_function(f->unit, function);
    each_expr(b->result, rewrite_expr,
              &(rewriter){f, b->sites.items, b->sites.items + b->sites.count, 0});
    return b->result;
}

static bool find_load(ir_expr *expr, void *found)
{
    if (expr->kind != EXPR_ADDRESS && expr->kind != EXPR_OFFSET)
        *(bool *)found |= expr->type->kind == TYPE_POINTER;
    if (expr->kind == EXPR_CALL)
        *(bool *)found |= expr->arguments.count != expr->function->parameters.count;
    return true;
}

/* An extent is worked out on the host, from the argument block alone. */
static void check_extents(ir_unit *unit, const ir_kernel *kernel)
{
    FOR_EACH(parameter, kernel->function->parameters) {
        bool loads = false;
        FOR_EACH(extent, (*parameter)->extents)
            ir_walk_expr(*extent, &(ir_visitor){NULL, find_load, &loads});
        if (loads)
            ir_error(
                unit, (*parameter)->place,
                "an extent of '%s' must be made of value parameters, and of globals and members "
                "that the kernel does not change; pass it as a parameter, or write '*%s'",
                (*parameter)->name, (*parameter)->name);
    }
}

void follow_pointers(ir_unit *unit, ir_kernel *kernel)
{
    follower f = {.unit = unit, .kernel = kernel, .points = points_solve_host(kernel)};
    const int errors = unit->error_count;
    const int64_t given_bytes = kernel->argument_bytes;
    f.effects = effects_of_block(f.points->root, kernel->function->body);
    body *root = find_sites(&f, f.points->root, true);
    choose_routes(&f);
    if (unit->error_count == errors) {
        rewrite_body(&f, root);
        finish_parameters(&f);
        check_extents(unit, kernel);
    }
    if (f.hidden.count) ir_set_integer(unit, &kernel->attributes, "given_bytes", given_bytes);
    points_destroy(f.points);
}
