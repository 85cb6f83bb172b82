/* Loops within an item. A short one with a known count is unrolled. Any other runs until no lane is
 * left in it. Which cells it carries from trip to trip, and whether they stay uniform, is found by
 * running its body again until nothing new turns up.
 *
 * A carried cell has two variables. One serves the lanes still in the loop, so a counter stays a
 * scalar even when lanes break out. The other keeps what each lane had when it left. */
#include "passes/vectorise/state.h"

enum { MOST_TRIPS = 32, MOST_UNROLLED_WORK = 12000, MOST_COPIED_LOOPS = 8 };

static const value *condition_of(vectoriser *v, const ir_stmt *loop)
{
    v->place = loop->place;
    return loop->value ? vec_evaluate(v, loop->value) : vec_truth(v, true);
}

/* Returns whether lanes are still in the loop. */
static const value *run_body(vectoriser *v, const ir_stmt *loop)
{
    scope trip = {.takes_continue = true};
    vec_enter_scope(v, &trip);
    vec_run_block(v, loop->body);
    vec_leave_scope(v);
    v->place = loop->place;
    return vec_peek_cell(v, v->scope->inside);
}

static bool run_unrolled(vectoriser *v, const ir_stmt *loop)
{
    const int work = v->work, loops = v->loops;
    for (int trips = 0;; trips++) {
        if (v->loops - loops > MOST_COPIED_LOOPS) return false;
        const value *goes_on = condition_of(v, loop);
        if (!vec_is_integer(goes_on, 1)) return goes_on->is_constant;
        if (trips == MOST_TRIPS || v->work - work > MOST_UNROLLED_WORK) return false;
        goes_on = run_body(v, loop);
        if (!vec_is_integer(goes_on, 1)) return goes_on->is_constant;
        vec_run_block(v, loop->other);
    }
}

/* ---- Carried cells ---- */

typedef struct {
    cell *cell;
    const value *start; /* NULL if it was never set */
    object *object;     /* what it points into */
    bool is_conflict, is_varying, is_linear, leaves_varying;
    const value *held, *base, *left;
} carried;

typedef struct {
    LIST(carried) cells;
    bool is_divergent;
    bool is_settled;
    step *step;
} loop_state;

static void learn(loop_state *l, bool *fact, bool is_so)
{
    l->is_settled &= *fact || !is_so;
    *fact |= is_so;
}

static void carry(vectoriser *v, loop_state *l, cell *changed)
{
    FOR_EACH(c, l->cells)
        if (c->cell == changed) return;
    const value *start = vec_peek_cell(v, changed);
    carried c = {.cell = changed, .start = start, .is_conflict = start == &vec_conflict};
    if (start) {
        c.object = start->object;
        c.is_varying = start->is_varying;
        c.is_linear = start->base != NULL;
    }
    LIST_PUSH(v->memory, l->cells, c);
    l->is_settled = false;
}

/* What a carried cell holds now, as an offset if it points into a variable. NULL if of no use. */
static const value *current(vectoriser *v, loop_state *l, carried *c)
{
    const value *x = vec_peek_cell(v, c->cell);
    if (x && x != &vec_conflict && x->object && !c->object && !c->start) {
        c->object = x->object;
        l->is_settled = false;
    }
    /* A variable declared in the loop is a new object on each run, so that ends here too. */
    learn(l, &c->is_conflict, x == &vec_conflict || (x && x->object != c->object));
    return x && !c->is_conflict ? vec_into_object(v, x, NULL) : NULL;
}

static void make_variables(vectoriser *v, const loop_state *l, carried *c)
{
    if (c->is_conflict) return;
    const ir_type *type = c->cell->type;
    const value *start = c->start ? c->start : vec_number(v, type, 0);
    c->held = vec_variable(v, type, c->is_varying, 0, start);
    c->base = c->is_linear ? vec_variable(v, &ir_u64, false, 0, start->base) : NULL;
    c->left =
        vec_variable(v, type, c->leaves_varying || l->is_divergent, 0, vec_number(v, type, 0));
}

static value *snapshot(vectoriser *v, const value *held)
{
    return vec_define(v, held->type, held->is_varying, (cost){0}, "$", held);
}

static const value *at_trip_start(vectoriser *v, const carried *c)
{
    if (c->is_conflict) return &vec_conflict;
    value *x = snapshot(v, c->held);
    x->object = c->object;
    if (c->is_linear) {
        x->base = snapshot(v, c->base);
        x->stride = c->start->stride;
        x->valid = c->start->valid;
    }
    return x;
}

static void assign(vectoriser *v, const value *held, const value *x)
{
    vec_update(v, held->step, (cost){0}, held->is_varying ? "$ = #" : "$ = $", held, x);
}

static void at_trip_end(vectoriser *v, loop_state *l, carried *c)
{
    const value *x = current(v, l, c);
    if (!x) return;
    learn(l, &c->is_varying, x->is_varying);
    if (c->is_linear && !(x->base && vec_is_same(x->stride, c->start->stride) &&
                          vec_is_same(x->valid, c->start->valid)))
        c->is_linear = l->is_settled = false;
    assign(v, c->held, x);
    if (c->is_linear) assign(v, c->base, x->base);
}

static void leave_unless(vectoriser *v, loop_state *l, const value *stays)
{
    if (vec_is_integer(stays, 1)) return;
    learn(l, &l->is_divergent, stays->is_varying);
    FOR_EACH(c, l->cells) {
        const value *x = current(v, l, c);
        if (!x) continue;
        learn(l, &c->leaves_varying, x->is_varying);
        assign(v, c->left, l->is_divergent ? vec_choose(v, v->mask, x, c->left) : x);
    }
    if (stays->is_varying) {
        v->mask = vec_both(v, v->mask, stays);
        vec_update(v, l->step, (cost){2, 0}, "if (!@any($)) break", v->mask);
    } else {
        vec_update(v, l->step, (cost){1, 0}, "if (!$) break", stays);
    }
    vec_assume(v, stays, true);
}

/* One run over the loop, whose steps are right if it ends settled. */
static void run_rolled(vectoriser *v, const ir_stmt *loop, loop_state *l)
{
    l->is_settled = true;
    FOR_EACH(c, l->cells) make_variables(v, l, c);
    const value *active = l->is_divergent ? vec_variable(v, &ir_bool, true, 0, v->mask) : NULL;
    const moment before = vec_now(v);
    l->step = vec_open_step(v, STEP_LOOP, "");
    v->epoch++; /* an earlier trip may have stored */
    l->step->is_divergent = l->is_divergent;
    if (active) v->mask = snapshot(v, active);
    FOR_EACH(c, l->cells) vec_set_cell(v, c->cell, at_trip_start(v, c));

    scope whole = {.takes_break = true};
    vec_enter_scope(v, &whole);
    leave_unless(v, l, condition_of(v, loop));
    const value *stays = run_body(v, loop);
    leave_unless(v, l, stays);
    if (!vec_is_integer(stays, 0)) vec_run_block(v, loop->other);
    vec_leave_scope(v);

    FOR_EACH(c, l->cells) at_trip_end(v, l, c);
    if (active) assign(v, active, v->mask);
    vec_close_step(v);
    const change_list changes = vec_rewind_to(v, before);
    FOR_EACH(made, changes) carry(v, l, made->cell);
}

static void forget(vectoriser *v, moment start)
{
    vec_rewind_to(v, start);
    /* A variable from before the loop must not keep updates that are gone. */
    for (int k = start.steps; k < v->block->steps.count; k++)
        v->block->steps.items[k]->is_forgotten = true;
    v->block->steps.count = start.steps;
}

void vec_run_loop(vectoriser *v, const ir_stmt *loop)
{
    const moment start = vec_now(v);
    const int loops = v->loops;

    scope whole = {.takes_break = true};
    vec_enter_scope(v, &whole);
    const bool is_unrolled = run_unrolled(v, loop);
    vec_leave_scope(v);
    if (is_unrolled) return;

    loop_state l = {0};
    do {
        forget(v, start);
        v->loops = loops + 1;
        run_rolled(v, loop, &l);
    } while (!l.is_settled);
    FOR_EACH(c, l.cells)
        vec_set_cell(v, c->cell,
                     c->is_conflict ? &vec_conflict : vec_into_object(v, c->left, c->object));
}
