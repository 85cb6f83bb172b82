/* Chooses item loops for a nest that is not perfect. Each loop either takes the lanes itself or
 * leaves them to the loops inside it, whichever costs less. In the second case it still joins their
 * nest if it can, which gives a GPU more threads. Private arrays that pass from one item loop to
 * the next become the group's. */
#include <math.h>

#include "passes/loops/indices.h"
#include "passes/thread_parameter.h"

/* A GPU runs the group's own code on one thread. */
static const double group_code_cost = 1.5;

typedef struct nest {
    counted_loop loop;
    written_variables written;
    struct nest *inner; /* or NULL */
    lifting lifted;     /* how that leaves this loop's body */
} nest;

typedef struct {
    double cost;
    LIST(nest *) nests;
} choice;

static bool any_handed(var_list vars)
{
    FOR_EACH(var, vars)
        if (is_handed(*var)) return true;
    return false;
}

/* NULL if its iterations cannot be items. */
static nest *try_items(const chooser *c, const traced_loop *traced)
{
    nest *n = ARENA_NEW(c->unit->memory, nest);
    if (is_tiny(c, traced) || !read_counted_loop(c, traced, &n->loop) ||
        !find_written_variables(c, (counted_loops){&n->loop, 1, 1}, &n->written) ||
        n->written.partials.count || any_handed(n->written.scalars) ||
        any_handed(n->written.scratch))
        return NULL;
    FOR_EACH(var, n->written.scratch)
        if ((*var)->length) return NULL;
    const conflict_query query = {traced->axis,
                                  (1U << traced->axis) - 1,
                                  traced,
                                  {n->written.shared.items, n->written.shared.count, 0},
                                  .trusts_promises = true,
                                  .is_wary = true};
    return seems_independent(c, &n->loop, &query) ? n : NULL;
}

static bool can_join(const chooser *c, nest *outer, const nest *inner)
{
    return inner->loop.traced->outer == outer->loop.traced &&
           can_lift(c, &outer->loop, &outer->written, &outer->lifted) &&
           outer->lifted.loops.count == 1;
}

static choice choose_in(const chooser *c, const traced_loop *loop);

static choice choose_for(const chooser *c, const traced_loop *loop)
{
    choice best = choose_in(c, loop);
    const double own = fmin(access_cost(c, loop, loop->axis), access_cost(c, loop, NO_AXIS));
    nest *n = own < best.cost || best.nests.count == 1 ? try_items(c, loop) : NULL;
    if (!n) return best;
    if (own >= best.cost) {
        if (!can_join(c, n, best.nests.items[0])) return best;
        n->inner = best.nests.items[0];
    }
    choice chosen = {.cost = fmin(own, best.cost)};
    LIST_PUSH(c->unit->memory, chosen.nests, n);
    return chosen;
}

/* In the body of a loop, or with NULL of the kernel. */
static choice choose_in(const chooser *c, const traced_loop *loop)
{
    choice all = {.cost = group_code_cost * access_cost(c, loop, NO_AXIS)};
    FOR_EACH(inner, c->trace->loops) {
        if ((*inner)->outer != loop) continue;
        const choice one = choose_for(c, *inner);
        all.cost += one.cost - group_code_cost * access_cost(c, *inner, NO_AXIS);
        FOR_EACH(n, one.nests) LIST_PUSH(c->unit->memory, all.nests, *n);
    }
    return all;
}

/* ---- Making them ---- */

static ir_stmt *new_items(ir_unit *unit, ir_var *item, ir_expr *bounds[2], const char *promise)
{
    ir_stmt *items = ir_new_stmt(unit, STMT_ITEMS, item->place);
    items->var = item;
    for (int end = 0; end < 2; end++) LIST_PUSH(unit->memory, items->arguments, bounds[end]);
    if (promise) ir_set_text(unit, &items->attributes, "parallel", promise);
    return items;
}

/* The block gets a variable of its own in place of the group's. */
static ir_var *make_private(ir_unit *unit, ir_block *block, ir_var *var, bool copies)
{
    ir_var *own = ir_new_var(unit, var->name, var->type, var->place);
    substitute_var(unit, *block, var, ir_use(unit, own));
    prepend_stmt(block, ir_declare(unit, own, copies ? ir_use(unit, var) : NULL));
    return own;
}

/* An item loop reads its bounds once. */
static void hold_bounds_steady(const chooser *c, const counted_loop *loop)
{
    const effects inputs = effects_of_expr(c->root, loop->bound);
    FOR_EACH(r, inputs.regions)
        if (r->object->array) ir_set_integer(c->unit, &r->object->array->attributes, "steady", 1);
}

static void make_nest(const chooser *c, const nest *outermost)
{
    ir_unit *unit = c->unit;
    const counted_loop *loop = &outermost->loop;
    const char *promise = ir_attribute_text(loop->stmt->attributes, "parallel");
    if (!promise) hold_bounds_steady(c, loop);
    ir_expr *bounds[2];
    ir_var *item = ir_new_var(unit, loop->counter->name, loop->counter->type, loop->stmt->place);
    find_range(unit, loop, item->type, false, bounds);
    ir_stmt *items = new_items(unit, item, bounds, promise), *row = items;
    for (const nest *n = outermost; n->inner; n = n->inner) {
        ir_var *inner = lift(unit, &n->lifted, n->inner->loop.counter->type, bounds);
        ir_append(&row->body, new_items(unit, inner, bounds, n->lifted.promise));
        row = row->body.first;
    }
    keep_one_iteration(unit, loop, item);
    row->body = take_block(&loop->stmt->body);
    FOR_EACH(var, outermost->written.scalars)
        make_private(unit, &row->body, *var, is_stepped(loop, *var));
    FOR_EACH(var, outermost->written.scratch) {
        ir_var *own = make_private(unit, &row->body, *var, false);
        if (!promise || ir_attribute_of((*var)->attributes, "scratch"))
            ask_for_scratch_proof(unit, own);
    }
    overwrite_stmt(loop->stmt, items);
}

item_nests make_item_loops(const chooser *c, double flat_cost)
{
    item_nests made = {0};
    const choice best = choose_in(c, NULL);
    if (best.cost >= flat_cost) return made;
    FOR_EACH(n, best.nests) {
        make_nest(c, *n);
        LIST_PUSH(c->unit->memory, made, (*n)->loop.stmt);
    }
    return made;
}
