/* The trace of loops. A loop's body is traced once, for an iteration whose number is a new axis. A
 * variable that moves by a uniform step is a polynomial in that axis, and all else that the loop
 * writes is forgotten. The loop's condition then limits the axis as an `if` limits the indices. */
#include "analysis/tracer.h"

enum { MAX_COUNTERS = 8 };

typedef struct {
    ir_stmt *update;
    int writes; /* how many of the loop's statements may write it */
    value start, now;
} counter;

typedef struct {
    tracer *t;
    int axis; /* NO_AXIS when there are none left */
    int first_access;
    traced_loop *traced;
    int count;
    counter counters[MAX_COUNTERS];
} loop_state;

/* ---- Counters ---- */

static void find_updates(loop_state *l, ir_block block)
{
    FOR_STATEMENTS(stmt, block) {
        if (stmt->kind == STMT_BLOCK) find_updates(l, stmt->body);
        if (stmt->kind != STMT_ASSIGN || stmt->target->kind != EXPR_VAR || l->count == MAX_COUNTERS)
            continue;
        ir_var *var = stmt->target->var;
        if ((var->type->kind == TYPE_INT || var->type->kind == TYPE_POINTER) &&
            expr_mentions(stmt->value, var))
            l->counters[l->count++] = (counter){.update = stmt, .start = load_var(l->t, var)};
    }
}

static void count_writes(loop_state *l, ir_block block)
{
    frame *f = l->t->call->frame;
    FOR_STATEMENTS(stmt, block) {
        if (stmt->kind == STMT_BLOCK) {
            count_writes(l, stmt->body);
            continue;
        }
        const effects e = effects_of_stmt(f, stmt);
        for (counter *c = l->counters; c < l->counters + l->count; c++)
            c->writes += (uses_of(&e, object_of(f, c->update->target->var)) & USE_WRITE) != 0;
    }
}

/* Finds the step by tracing the update with the axis standing for the old value. */
static value counter_value(loop_state *l, const counter *c)
{
    tracer *t = l->t;
    const poly *axis = poly_axis(t->m, l->axis);
    const int mark = t->trail.count;
    store_var(t, c->update->target->var,
              (value){c->start.kind, .number = axis, .object = c->start.object});
    const value next = trace_expr(t, c->update->value);
    undo_writes(t, mark);
    const poly *step = poly_add(t->m, next.number, -1, axis);
    const bool only_narrows = next.fits && !next.fits->rest && next.fits->form == next.number &&
                              next.fits->greatest >> (8 * c->update->target->type->bytes - 2);
    uniform sources = {.axes = 0};
    if (step) poly_add_sources(t->m, step, &sources);
    if (c->writes != 1 || !step || poly_axes(step) || sources.axes >> l->axis ||
        next.object != c->start.object || (next.fits && !only_narrows))
        return (value){0};
    value now = c->start;
    now.number = poly_add(t->m, now.number, 1, poly_multiply(t->m, step, axis));
    now.wraps |= next.wraps || next.fits;
    now.test = NULL;
    now.real = NULL;
    return now;
}

/* A case of a switch that lies outside the block. */
static bool has_loose_case(ir_block block)
{
    FOR_STATEMENTS(stmt, block)
        if (stmt->kind == STMT_CASE || (stmt->kind != STMT_SWITCH && (has_loose_case(stmt->body) ||
                                                                      has_loose_case(stmt->other))))
            return true;
    return false;
}

/* `now` is the variable's value as an iteration starts. */
static void note_counter(loop_state *l, ir_var *var, value now)
{
    tracer *t = l->t;
    frame *f = t->call->frame;
    if (l->traced->counter || now.kind != VALUE_INTEGER || !now.number || now.wraps || now.fits)
        return;
    const poly *first = poly_add(t->m, now.number, -1, poly_axis(t->m, l->axis));
    if (!first || poly_axes(first)) return;
    const effects body = effects_of_block(f, l->traced->stmt->body);
    if (uses_of(&body, object_of(f, var)) & USE_WRITE) return;
    l->traced->counter = var;
    l->traced->first = first;
}

static void note_trips(loop_state *l, const test *condition)
{
    algebra *m = l->t->m;
    if (l->axis == NO_AXIS || !condition || condition->kind != TEST_AT_LEAST_ZERO ||
        condition->fits || poly_slope(m, condition->form, l->axis) != poly_constant(m, -1))
        return;
    l->traced->trips = poly_substitute(m, condition->form, l->axis, poly_constant(m, -1));
}

static void start_counters(loop_state *l, ir_stmt *loop, const effects *inside, bool is_entered)
{
    tracer *t = l->t;
    if (is_entered) forget_function(t);
    if (!is_entered && l->axis != NO_AXIS) {
        find_updates(l, loop->other);
        if (!find_stmt(loop->body, STMT_CONTINUE)) find_updates(l, loop->body);
    }
    if (l->count) {
        count_writes(l, loop->body);
        count_writes(l, loop->other);
    }
    forget(t, inside);
    const tracer before = *t;
    t->is_quiet = true;
    for (counter *c = l->counters; c < l->counters + l->count; c++) c->now = counter_value(l, c);
    t->is_quiet = before.is_quiet;
    t->path = before.path;
    for (counter *c = l->counters; c < l->counters + l->count; c++) {
        store_var(t, c->update->target->var, c->now);
        note_counter(l, c->update->target->var, c->now);
    }
}

/* ---- Iterations ---- */

static int open_axis(tracer *t)
{
    const int axis = INDEX_AXES + t->loop_depth++;
    if (axis >= MAX_AXES - (t->trace->scope == TRACE_SYMBOLS)) return NO_AXIS;
    if (t->trace->axes <= axis) t->trace->axes = axis + 1;
    return axis;
}

/* What the condition assumes holds in every iteration if it holds in the first, and in the one
 * after each that runs. */
static void enter_iteration(tracer *t, int axis, const test *condition)
{
    algebra *m = t->m;
    t->path = path_where(m, t->path, condition, true);
    if (axis == NO_AXIS) return;
    t->needs = uniform_guards(m, t->needs, condition, true, axis);
    t->path = path_since_start(m, t->path, axis);
    const guard *outer = t->within;
    const fit *fits = NULL;
    t->within = implied_guards(m, outer, condition, &fits);
    for (; fits; fits = fits->rest) {
        fit first = *fits, next = *fits;
        first.form = poly_substitute(m, fits->form, axis, poly_constant(m, 0));
        next.form = poly_substitute(m, fits->form, axis, poly_plus(m, poly_axis(m, axis), 1));
        if (next.form != first.form) next.within = t->within;
        t->within_fits = fits_add(m, fits_add(m, t->within_fits, first), next);
    }
}

static path first_iteration(tracer *t, int axis, path p)
{
    return path_at_least_zero(t->m, p,
                              poly_add(t->m, poly_constant(t->m, 0), -1, poly_axis(t->m, axis)));
}

/* For accesses that come before it is known whether the loop goes on. */
static void keep_first_iteration(tracer *t, int axis, int first_access)
{
    if (axis == NO_AXIS) return;
    for (int k = first_access; k < t->trace->accesses.count; k++) {
        path *certain = &t->trace->accesses.items[k].certain;
        *certain = first_iteration(t, axis, *certain);
    }
}

static void trace_iteration(tracer *t, int axis, ir_block body, const effects *inside)
{
    while (body.first && body.first == body.last && body.first->kind == STMT_BLOCK)
        body = body.first->body;
    const ir_stmt *last_exit = NULL;
    FOR_STATEMENTS(stmt, body) {
        ir_stmt alone = *stmt;
        alone.next = NULL;
        if (find_escape((ir_block){&alone, &alone}, true) ||
            (inside->asserts && effects_of_stmt(t->call->frame, stmt).asserts))
            last_exit = stmt;
    }
    const int first_access = t->trace->accesses.count;
    FOR_STATEMENTS(stmt, body) {
        trace_stmt(t, stmt);
        if (stmt != last_exit || axis == NO_AXIS) continue;
        keep_first_iteration(t, axis, first_access);
        t->path = path_since_start(t->m, t->path, axis);
    }
}

static void start_items(loop_state *l, const ir_stmt *loop, const effects *inside)
{
    tracer *t = l->t;
    value item = trace_expr(t, loop->arguments.items[0]);
    item.number =
        l->axis == NO_AXIS ? NULL : poly_add(t->m, item.number, 1, poly_axis(t->m, l->axis));
    item.test = NULL;
    forget(t, inside);
    store_var(t, loop->var, item);
    note_counter(l, loop->var, item);
    ir_expr *end = ir_unsaturated(loop->arguments.items[1]);
    const test *condition = compare_values(t, OP_LESS, item, trace_expr(t, end), end->type).test;
    note_trips(l, condition);
    enter_iteration(t, l->axis, condition);
}

static const test *trace_condition(tracer *t, ir_expr *condition)
{
    return value_test(
        t, condition ? trace_expr(t, condition) : integer_value(poly_constant(t->m, 1)), &ir_bool);
}

static const uniform *uniform_now(tracer *t, ir_expr *expr)
{
    return expr->type->kind == TYPE_INT ? uniform_value(t, trace_expr(t, expr), expr->type) : NULL;
}

static void note_bounds(loop_state *l, const ir_stmt *loop)
{
    if (l->t->trace->scope != TRACE_SYMBOLS || !loop->value || loop->value->kind != EXPR_BINARY)
        return;
    l->traced->compared[0] = uniform_now(l->t, loop->value->a);
    l->traced->compared[1] = uniform_now(l->t, loop->value->b);
    const ir_stmt *update = only_stmt(loop->other);
    if (update && update->kind == STMT_ASSIGN && update->value->kind == EXPR_BINARY)
        l->traced->step = uniform_now(l->t, update->value->b);
}

static void start_loop(loop_state *l, ir_stmt *loop, const effects *inside)
{
    tracer *t = l->t;
    const tracer before = *t;
    t->is_quiet = true;
    const test *at_first = trace_condition(t, loop->value);
    note_bounds(l, loop);
    t->is_quiet = before.is_quiet;
    const bool is_entered = stmt_contains(loop, STMT_LABEL) || has_loose_case(loop->body);
    start_counters(l, loop, inside, is_entered);
    const test *condition = trace_condition(t, loop->value);
    if (!is_entered) note_trips(l, condition);
    keep_first_iteration(t, l->axis, l->first_access);
    const path reached = t->path;
    enter_iteration(t, l->axis, condition);
    /* A jump into the body does not pass the condition. */
    if (is_entered) {
        t->within = before.within;
        t->within_fits = before.within_fits;
    }
    /* A loop that cannot be counted may still be certain to start. */
    if (!t->path.count && l->axis != NO_AXIS)
        t->path = first_iteration(t, l->axis, path_where(t->m, reached, at_first, true));
}

static void close_axis(tracer *t, const tracer *before)
{
    t->path = before->path;
    t->needs = before->needs;
    t->within = before->within;
    t->within_fits = before->within_fits;
    t->loop_depth = before->loop_depth;
}

void trace_loop(tracer *t, ir_stmt *loop)
{
    const tracer before = *t;
    const effects inside = effects_of_stmt(t->call->frame, loop);
    loop_state l = {.t = t, .axis = open_axis(t), .first_access = t->trace->accesses.count};
    l.traced = ARENA_NEW(t->m->memory, traced_loop);
    *l.traced = (traced_loop){t->loop, loop, .axis = l.axis};
    if (t->call->frame == t->trace->points->root && !t->is_quiet)
        LIST_PUSH(t->m->memory, t->trace->loops, l.traced);
    t->exits = 0;
    if (loop->kind == STMT_ITEMS)
        start_items(&l, loop, &inside);
    else
        start_loop(&l, loop, &inside);
    t->loop = l.traced;
    const guard *needs = t->needs;
    trace_iteration(t, l.axis, loop->body, &inside);
    t->needs = needs;
    t->loop = before.loop;
    if (t->exits & EXIT_CONTINUE) {
        const effects skipped = effects_of_block(t->call->frame, loop->body);
        forget(t, &skipped);
    }
    trace_block(t, loop->other);
    if (inside.asserts && effects_of_block(t->call->frame, loop->other).asserts)
        keep_first_iteration(t, l.axis, l.first_access);
    close_axis(t, &before);
    forget(t, &inside);
    t->call->is_tangled |= t->exits & EXIT_RETURN;
    const bool is_endless = loop->kind == STMT_LOOP && !loop->value && !(t->exits & EXIT_BREAK);
    if (is_endless && !(t->exits & EXIT_RETURN)) t->exits |= EXIT_STOP;
    if (t->exits & (EXIT_RETURN | EXIT_STOP)) t->path.count = 0;
    t->exits = before.exits | (t->exits & ~(EXIT_BREAK | EXIT_CONTINUE));
}

void trace_bytes(tracer *t, ir_expr *pointer, value count, unsigned uses)
{
    value at = trace_expr(t, pointer);
    if (poly_is_constant(count.number) && !count.fits) {
        if (count.number->count) trace_use(t, pointer, at, poly_constant_term(count.number), uses);
        return;
    }
    const tracer before = *t;
    const int axis = open_axis(t);
    const poly *byte = axis == NO_AXIS ? NULL : poly_axis(t->m, axis);
    enter_iteration(t, axis, test_compare(t->m, OP_LESS, byte, count.number, count.fits));
    at.number = poly_add(t->m, at.number, 1, byte);
    trace_use(t, pointer, at, -1, uses);
    close_axis(t, &before);
}
