/* Decides how each nest of item loops runs. Items may write the elements of arrays, and anything
 * atomically. If they write another variable of the group, then either they only accumulate into
 * it, which makes it a group reduction, or they depend on their order, and one thread runs them. */
#include "analysis/points_to.h"
#include "passes/find_reductions.h"
#include "passes/passes.h"

typedef struct {
    ir_unit *unit;
    ir_kernel *kernel;
    frame *root;
    LIST(object *) held; /* what the group's own pointers may point at */
} classifier;

/* The innermost statement of a block that is the first to write an object. */
static ir_stmt *first_writer(classifier *c, ir_block block, const object *o)
{
    FOR_STATEMENTS(stmt, block) {
        const effects e = effects_of_stmt(c->root, stmt);
        if (!(uses_of(&e, o) & USE_WRITE)) continue;
        ir_stmt *inner = first_writer(c, stmt->body, o);
        if (!inner) inner = first_writer(c, stmt->other, o);
        return inner ? inner : stmt;
    }
    return NULL;
}

/* ---- Group reductions ---- */

static ir_expr *loc_member(ir_unit *unit, ir_var *loc, int index)
{
    return ir_member(unit, ir_use(unit, loc), &ir_loc.fields.items[index]);
}

static void start_partial(ir_unit *unit, const ir_accumulator *a, ir_block *out)
{
    const bool is_loc = a->type == &ir_loc;
    ir_append(out, ir_declare(unit, a->var, is_loc ? NULL : ir_identity(unit, a)));
    if (!is_loc) return;
    ir_append(out, ir_assign(unit, loc_member(unit, a->var, 0), ir_identity(unit, a)));
    ir_append(out, ir_assign(unit, loc_member(unit, a->var, 1), ir_integer(unit, &ir_i64, -1)));
}

/* The variable's value after the loop. It may have been a NaN before, which each spelling of a
 * minimum treats in its own way. */
static ir_expr *combined(const finder *f)
{
    ir_unit *unit = f->unit;
    const ir_accumulator *a = f->accumulator;
    if (ir_reducer_rows[a->reduction].symbol)
        return ir_combine(unit, a, ir_use(unit, f->scalar), ir_use(unit, a->var));
    const ir_type *type = a->type->bytes < 4 ? &ir_i32 : a->type;
    ir_expr *old = ir_convert(unit, ir_use(unit, f->scalar), type);
    ir_expr *partial = ir_convert(unit, ir_use(unit, a->var), type);
    const bool is_least = a->reduction == REDUCE_MIN;
    if (!a->drops_nan) return ir_builtin_of(unit, is_least ? OP_MIN : OP_MAX, old, partial);
    if (!f->witness) {
        const ir_op op = f->takes_ties ? (is_least ? OP_LESS_EQUAL : OP_GREATER_EQUAL)
                                       : (is_least ? OP_LESS : OP_GREATER);
        return ir_select(unit, ir_binary(unit, op, partial, old), ir_use(unit, a->var),
                         ir_use(unit, f->scalar));
    }
    return ir_select(
        unit,
        ir_binary(unit, OP_NOT_EQUAL, ir_use(unit, f->witness->var), ir_integer(unit, &ir_u32, 0)),
        ir_builtin_of(unit, is_least ? OP_FMIN : OP_FMAX, old, partial), ir_use(unit, f->scalar));
}

static ir_stmt *finish_partial(const finder *f, ir_place place)
{
    ir_unit *unit = f->unit;
    ir_expr *scalar = ir_use(unit, f->scalar);
    ir_stmt *stmt = ir_new_stmt(unit, scalar->type == &ir_loc ? STMT_CALL : STMT_ASSIGN, place);
    if (stmt->kind == STMT_ASSIGN) {
        stmt->target = scalar;
        ir_expr *value = combined(f);
        stmt->value = f->accumulator->is_truth
                          ? ir_binary(unit, OP_NOT_EQUAL, value, ir_integer(unit, value->type, 0))
                          : ir_convert(unit, value, scalar->type);
        return stmt;
    }
    ir_expr *call = stmt->value = ir_new_expr(unit, EXPR_CALL, &ir_void, place);
    call->function = f->loc_helper;
    LIST_PUSH(unit->memory, call->arguments, ir_address(unit, scalar));
    for (int k = 0; k < 2; k++)
        LIST_PUSH(unit->memory, call->arguments, loc_member(unit, f->accumulator->var, k));
    return stmt;
}

static bool can_accumulate(const classifier *c, const object *o)
{
    FOR_EACH(held, c->held)
        if (*held == o) return false;
    const ir_type *type = o->var->type;
    return ir_is_arithmetic(type) || type == &ir_loc;
}

/* Rewrites a copy of the nest, so that its items accumulate into a fresh variable, which is then
 * combined with the group's. Returns the first object that stands in the way, or NULL. */
static object *reduce(classifier *c, const effects *e, ir_block *before, ir_block *nest,
                      ir_block *after)
{
    ir_unit *unit = c->unit;
    ir_block copy = ir_copy_block(unit, *nest), starts = {0}, finishes = {0};
    for (int k = 0; k < e->regions.count; k++) {
        object *o = e->regions.items[k].object;
        if (!(e->regions.items[k].uses & USE_REPLACE) || !belongs_to_group(o)) continue;
        if (!can_accumulate(c, o)) return o;
        if (!stmt_mentions(copy.first, o->var)) continue; /* through an earlier region */
        ir_accumulator *a = ARENA_NEW(unit->memory, ir_accumulator);
        a->type = o->var->type;
        a->var = ir_new_var(unit, arena_format(unit->memory, "%s_partial", o->var->name), a->type,
                            copy.first->place);
        a->var->is_group = true;
        finder f = {.unit = unit, .accumulator = a, .scalar = o->var};
        if (!rewrite_updates(&f, &copy)) return o;
        if (a->reduction == REDUCE_NONE) continue;
        a->var->type = a->type;
        ir_accumulator *const both[] = {a, f.witness};
        for (int n = 0; n < 2 && both[n]; n++) {
            LIST_PUSH(unit->memory, copy.first->accumulators, both[n]);
            start_partial(unit, both[n], &starts);
        }
        ir_append(&finishes, finish_partial(&f, copy.first->place));
    }
    FOR_EACH(a, copy.first->accumulators) {
        (*a)->id = c->kernel->accumulators.count;
        LIST_PUSH(unit->memory, c->kernel->accumulators, *a);
    }
    append_block(before, starts);
    *nest = copy;
    *after = finishes;
    return NULL;
}

/* ---- Bounds ---- */

/* A variable that an expression reads and that the loop writes, or NULL. */
static object *changed_input(const effects *inputs, const effects *loop)
{
    FOR_EACH(in, inputs->regions)
        FOR_EACH(out, loop->regions)
            if (in->object == out->object && in->object->var && out->uses & USE_WRITE &&
                in->low < out->high && out->low < in->high)
                return in->object;
    return NULL;
}

/* C reads every bound but the first again and again. */
static object *changed_bound(classifier *c, const ir_stmt *nest, const effects *e)
{
    for (const ir_stmt *loop = nest; loop; loop = inner_items(loop))
        for (int k = loop == nest; k < 2; k++) {
            const effects inputs = effects_of_expr(c->root, loop->arguments.items[k]);
            object *changed = changed_input(&inputs, e);
            if (changed) return changed;
        }
    return NULL;
}

static bool needs_copy(classifier *c, ir_expr *bound, const effects *e)
{
    const effects inputs = effects_of_expr(c->root, bound);
    FOR_EACH(r, inputs.regions)
        if (r->object->array) return true;
    return changed_input(&inputs, e);
}

/* Bounds that one thread could change before another has read them are read ahead of the loop. An
 * inner one is read only if C would get that far. */
static void copy_bounds(classifier *c, ir_stmt *nest, const effects *e, ir_block *out)
{
    ir_unit *unit = c->unit;
    ir_expr *is_reached = NULL;
    for (ir_stmt *loop = nest; loop; loop = inner_items(loop)) {
        ir_expr *wide[2];
        for (int k = 0; k < 2; k++) {
            ir_expr **bound = &loop->arguments.items[k], *value = *bound;
            if (needs_copy(c, value, e)) {
                ir_var *copy = ir_new_var(unit, k ? "end" : "start", value->type, loop->place);
                copy->is_group = true;
                if (is_reached)
                    value = ir_select(unit, ir_copy_expr(unit, is_reached), value,
                                      ir_integer(unit, value->type, 0));
                ir_append(out, ir_declare(unit, copy, value));
                *bound = ir_use(unit, copy);
            }
            wide[k] = ir_convert(unit, *bound, &ir_i64);
        }
        ir_expr *runs = ir_binary(unit, OP_LESS, wide[0], wide[1]);
        is_reached = is_reached ? ir_binary(unit, OP_AND, is_reached, runs) : runs;
    }
}

/* ---- Nests ---- */

static void run_in_order(classifier *c, ir_stmt *nest, const object *o, bool is_bound)
{
    nest->in_order = true;
    if (c->unit->hides_warnings) return;
    ir_warning(c->unit, nest->place,
               is_bound ? "this item loop runs in order on one thread, because its items change "
                          "'%s', which its bounds read"
                        : "this item loop runs in order on one thread, because its items write the "
                          "group's '%s' and do not only accumulate into it",
               o->var->name);
    ir_note(c->unit, first_writer(c, nest->body, o)->place,
            "it is written here; for the items to run at the same time, declare it inside the "
            "loop, use a reduction or an atomic, or give each item its own element of an array");
}

static ir_stmt *classify_nest(classifier *c, ir_stmt *nest)
{
    const effects e = effects_of_stmt(c->root, nest);
    const object *obstacle = changed_bound(c, nest, &e);
    if (obstacle) {
        run_in_order(c, nest, obstacle, true);
        return nest;
    }
    ir_stmt *scope = ir_new_stmt(c->unit, STMT_BLOCK, nest->place);
    ir_block loop = {nest, nest}, after = {0};
    copy_bounds(c, nest, &e, &scope->body);
    obstacle = reduce(c, &e, &scope->body, &loop, &after);
    if (obstacle) run_in_order(c, nest, obstacle, false);
    if (!scope->body.first) return loop.first;
    append_block(&scope->body, loop);
    append_block(&scope->body, after);
    return scope;
}

static void classify_block(classifier *c, ir_block *block)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        if (stmt->kind == STMT_ITEMS) {
            stmt = classify_nest(c, stmt);
        } else {
            classify_block(c, &stmt->body);
            classify_block(c, &stmt->other);
        }
        ir_append(block, stmt);
    }
}

void classify_items(ir_unit *unit, ir_kernel *kernel)
{
    if (!kernel->has_groups) return;
    points *p = points_solve(kernel);
    classifier c = {.unit = unit, .kernel = kernel, .root = p->root};
    const effects all = effects_of_block(p->root, kernel->function->body);
    FOR_EACH(r, all.regions) {
        if (r->previous >= 0 || !belongs_to_group(r->object)) continue;
        FOR_EACH(slot, r->object->contents)
            if (slot->to.object->var) LIST_PUSH(p->memory, c.held, slot->to.object);
    }
    FOR_EACH(slot, p->leaked) LIST_PUSH(p->memory, c.held, slot->to.object);
    classify_block(&c, &kernel->function->body);
    points_destroy(p);
}
