/* Lifting loops out of the code around them. Each item then repeats that code, so it must be short
 * and have no effects. Loops that follow each other over one range are lifted together, and fused.
 */
#include "analysis/cost.h"
#include "passes/loops/indices.h"

enum { MOST_REPEATED_OPERATIONS = 400 };

typedef struct {
    const chooser *c;
    const written_variables *of_outer; /* or NULL */
    lifting *found;
    surveyor survey;
    double operations;
    bool loads; /* from memory that iterations share */
} search;

static bool is_shared(const search *s, const object *o)
{
    if (s->of_outer)
        FOR_EACH(shared, s->of_outer->shared)
            if (*shared == o) return true;
    return o->array;
}

static bool declares_plainly(const ir_stmt *stmt, const ir_var *var)
{
    return stmt->var == var && (!stmt->value || stmt->value->kind == EXPR_CONSTANT);
}

static bool can_repeat(search *s, ir_stmt *stmt)
{
    ir_stmt alone = *stmt;
    alone.next = NULL;
    s->operations += survey_block(&s->survey, (ir_block){&alone, &alone}).operations;
    const effects e = effects_of_stmt(s->c->root, stmt);
    FOR_EACH(r, e.regions) {
        const bool outlasts = is_shared(s, r->object);
        if (outlasts && r->uses & USE_WRITE) return false;
        if (is_handed(r->object->var) && !declares_plainly(stmt, r->object->var)) return false;
        s->loads |= outlasts;
    }
    return !e.prints && !e.asserts && !stmt_contains(stmt, STMT_LABEL) &&
           s->operations <= MOST_REPEATED_OPERATIONS;
}

static bool add_loop(search *s, const traced_loop *traced)
{
    counted_loops *loops = &s->found->loops;
    counted_loop loop;
    if (!read_counted_loop(s->c, traced, &loop) || !loop.first) return false;
    if (loops->count && (!have_one_range(loops->items, &loop) ||
                         find_escape(loops->items[loops->count - 1].stmt->body, false)))
        return false;
    LIST_PUSH(s->c->unit->memory, *loops, loop);
    return true;
}

static bool search_block(search *s, ir_block block)
{
    FOR_STATEMENTS(stmt, block) {
        if (is_handover(stmt)) {
            LIST_PUSH(s->c->unit->memory, s->found->handovers, stmt);
            continue;
        }
        const traced_loop *loop = traced_loop_of(s->c, stmt);
        if (!(stmt->kind == STMT_BLOCK       ? search_block(s, stmt->body)
              : loop && !is_tiny(s->c, loop) ? add_loop(s, loop)
                                             : can_repeat(s, stmt)))
            return false;
    }
    return true;
}

static bool find_division(ir_expr *expr, void *found)
{
    *(bool *)found |= expr->kind == EXPR_BINARY && expr->type->kind == TYPE_INT &&
                      (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER) &&
                      (expr->b->kind != EXPR_CONSTANT || expr->b->integer <= 0);
    return true;
}

/* A uniform may hold both sides of a condition. The host works one out without a trap. */
static bool may_trap(const counted_loop *loop)
{
    bool found = false;
    const uniform *const all[] = {loop->first, loop->limit, loop->stride};
    for (int k = 0; k < 3; k++)
        if (all[k])
            ir_walk_expr((ir_expr *)&all[k]->expr, &(ir_visitor){NULL, find_division, &found});
    return found;
}

/* The items must then be the iterations in their order, and each must reach its end. */
static bool suits_handovers(const lifting *found)
{
    const counted_loop *loop = found->loops.items;
    return !found->handovers.count || (found->loops.count == 1 && !loop->falls && !may_trap(loop) &&
                                       !find_escape(loop->stmt->body, false));
}

bool can_lift(const chooser *c, const counted_loop *outer, const written_variables *of_outer,
              lifting *found)
{
    *found = (lifting){0};
    search s = {c, of_outer, .found = found};
    const bool is_perfect = search_block(&s, outer ? outer->stmt->body : c->kernel->function->body);
    survey_end(&s.survey);
    if (!is_perfect || !found->loops.count || (outer && may_trap(found->loops.items)) ||
        !find_written_variables(c, found->loops, &found->written) || !suits_handovers(found))
        return false;
    FOR_EACH(shared, found->written.shared)
        if (!is_shared(&s, *shared)) return false;
    FOR_EACH(var, found->written.scratch)
        if (is_shared(&s, object_of(c->root, *var))) return false;

    /* A directive's promise covers neither a second loop nor what is now repeated. */
    const counted_loop *loop = found->loops.items;
    if (found->loops.count == 1 && !s.loads)
        found->promise = ir_attribute_text(loop->stmt->attributes, "parallel");
    const int axis = loop->traced->axis;
    const conflict_query query = {axis,
                                  (1U << (outer ? axis : c->kernel->dimensions)) - 1,
                                  outer ? outer->traced : NULL,
                                  {found->written.shared.items, found->written.shared.count, 0},
                                  .trusts_promises = found->promise,
                                  .is_wary = true};
    return seems_independent(c, loop, &query);
}

ir_var *lift(ir_unit *unit, const lifting *found, const ir_type *type, ir_expr *bounds[2])
{
    const counted_loop *first = found->loops.items;
    ir_var *picker = ir_new_var(unit, first->counter->name, type, first->stmt->place);
    find_range(unit, first, type, true, bounds);
    if (!found->promise)
        FOR_EACH(var, found->written.scratch) ask_for_scratch_proof(unit, *var);
    FOR_EACH(loop, found->loops) keep_one_iteration(unit, loop, picker);
    return picker;
}

/* ---- Handovers ---- */

typedef struct {
    ir_unit *unit;
    ir_var *index;
    bool has_position;
} refiner;

static ir_expr *bound_of(const refiner *r, int end)
{
    return ir_copy_expr(r->unit, r->index->extents.items[end]);
}

static bool refine(ir_stmt *stmt, void *context)
{
    refiner *r = context;
    ir_unit *unit = r->unit;
    if (ir_attribute_of(stmt->attributes, "in_last_item")) {
        ir_expr *last = ir_binary(unit, OP_SUBTRACT, bound_of(r, 1), ir_integer(unit, &ir_i64, 1));
        stmt->value = ir_binary(unit, OP_AND, stmt->value,
                                ir_binary(unit, OP_EQUAL, ir_use(unit, r->index), last));
    }
    if (!stmt->var || !var_has(stmt->var, "position")) return true;
    ir_expr *length = ir_binary(unit, OP_SUBTRACT, bound_of(r, 1), bound_of(r, 0));
    stmt->value = ir_binary(unit, OP_ADD, ir_binary(unit, OP_MULTIPLY, stmt->value, length),
                            ir_binary(unit, OP_SUBTRACT, ir_use(unit, r->index), bound_of(r, 0)));
    r->has_position = true;
    return true;
}

bool refine_handovers(ir_unit *unit, const lifting *found, ir_var *index)
{
    refiner r = {unit, index, false};
    FOR_EACH(handover, found->handovers) ir_walk_stmt(*handover, &(ir_visitor){refine, NULL, &r});
    return r.has_position;
}
