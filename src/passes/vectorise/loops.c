/* Loops within an item. A short one with a known count is unrolled. Any other runs until no lane is
 * left in it. Which cells it carries from trip to trip, and whether they stay uniform, is found by
 * running its body again until nothing new turns up.
 *
 * A carried cell has two variables. One serves the lanes still in the loop, so a counter stays a
 * scalar even when lanes break out. The other keeps what each lane had when it left. */
#include "passes/vectorise/state.h"

enum { MOST_TRIPS = 32, MOST_UNROLLED_WORK = 12000, MOST_COPIED_LOOPS = 8 };

static const value *condition_of(vectoriser *v, stretch loop)
{
    v->place = loop.first->place;
    return loop.first->value ? vec_evaluate(v, loop.first->value) : vec_truth(v, true);
}

static scope whole_of(stretch loop)
{
    return (scope){.takes_break = loop.first->kind == STMT_LOOP};
}

/* Returns whether lanes are still in the loop. After a label, those at the end leave. */
static const value *run_body(vectoriser *v, stretch loop)
{
    const ir_stmt *head = loop.first;
    const bool is_label = head->kind == STMT_LABEL;
    cell *stays = v->scope->inside;
    scope trip = {.takes_continue = !is_label, .takes_goto = is_label, .label = head->label};
    vec_enter_scope(v, &trip);
    vec_run_stretch(v,
                    is_label ? (stretch){head->next, loop.end} : (stretch){head->body.first, NULL});
    vec_leave_scope(v);
    v->place = head->place;
    if (is_label)
        vec_set_cell(v, stays,
                     vec_choose(v, vec_peek_cell(v, trip.inside), vec_truth(v, false),
                                vec_peek_cell(v, stays)));
    return vec_peek_cell(v, stays);
}

static bool run_unrolled(vectoriser *v, stretch loop)
{
    const int work = v->work, loops = v->loops;
    for (int trips = 0;; trips++) {
        if (v->loops - loops > MOST_COPIED_LOOPS) return false;
        const value *goes_on = condition_of(v, loop);
        if (!vec_is_integer(goes_on, 1)) return goes_on->is_constant;
        if (trips == MOST_TRIPS || v->work - work > MOST_UNROLLED_WORK) return false;
        goes_on = run_body(v, loop);
        if (!vec_is_integer(goes_on, 1)) return goes_on->is_constant;
        vec_run_block(v, loop.first->other);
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
    if (c->is_conflict) {
        vec_note_mixed(v, x);
        vec_note_mixed(v, c->start);
        vec_note_mixed(v, &(value){.object = c->object});
    }
    return x && !c->is_conflict ? vec_into_object(v, x, NULL) : NULL;
}

static void make_variables(vectoriser *v, const loop_state *l, carried *c)
{
    if (c->is_conflict) return;
    const ir_type *type = c->cell->type;
    const value *start = c->start ? c->start : vec_number(v, type, 0);
    c->held = vec_variable(v, type, c->is_varying, start);
    c->base = c->is_linear ? vec_variable(v, &ir_u64, false, start->base) : NULL;
    c->left = vec_variable(v, type, c->leaves_varying || l->is_divergent, vec_number(v, type, 0));
}

static value *snapshot(vectoriser *v, const value *held)
{
    return vec_define(v, held->type, (cost){0}, vec_read(v, held));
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

static void at_trip_end(vectoriser *v, loop_state *l, carried *c)
{
    const value *x = current(v, l, c);
    if (!x) return;
    learn(l, &c->is_varying, x->is_varying);
    if (c->is_linear && !(x->base && vec_is_same(x->stride, c->start->stride) &&
                          vec_is_same(x->valid, c->start->valid)))
        c->is_linear = l->is_settled = false;
    vec_assign(v, c->held, x);
    if (c->is_linear) vec_assign(v, c->base, x->base);
}

static void leave_unless(vectoriser *v, loop_state *l, const value *stays)
{
    if (vec_is_integer(stays, 1)) return;
    vec_keep_stores(v);
    learn(l, &l->is_divergent, stays->is_varying);
    FOR_EACH(c, l->cells) {
        const value *x = current(v, l, c);
        if (!x) continue;
        learn(l, &c->leaves_varying, x->is_varying);
        vec_assign(v, c->left, l->is_divergent ? vec_choose(v, v->mask, x, c->left) : x);
    }
    if (stays->is_varying) {
        v->mask = vec_both(v, v->mask, stays);
        vec_update(v, (cost){2, 0}, vec_break_unless(v, vec_any(v, v->mask)));
    } else {
        vec_update(v, (cost){1, 0}, vec_break_unless(v, vec_read(v, stays)));
    }
    vec_assume(v, stays, true);
}

/* One run over the loop, whose steps are right if it ends settled. */
static void run_rolled(vectoriser *v, stretch loop, loop_state *l)
{
    l->is_settled = true;
    FOR_EACH(c, l->cells) make_variables(v, l, c);
    const value *active = l->is_divergent ? vec_variable(v, &ir_bool, true, v->mask) : NULL;
    const moment before = vec_now(v);
    ir_stmt *made = vec_open(v, STMT_LOOP, NULL);
    vec_forget_memory(v); /* an earlier trip may have stored */
    if (l->is_divergent) vec_mark(v, made, "divergent");
    if (active) v->mask = snapshot(v, active);
    FOR_EACH(c, l->cells) vec_set_cell(v, c->cell, at_trip_start(v, c));

    scope whole = whole_of(loop);
    vec_enter_scope(v, &whole);
    leave_unless(v, l, condition_of(v, loop));
    const value *stays = run_body(v, loop);
    leave_unless(v, l, stays);
    if (!vec_is_integer(stays, 0)) vec_run_block(v, loop.first->other);
    vec_leave_scope(v);

    FOR_EACH(c, l->cells) at_trip_end(v, l, c);
    if (active) vec_assign(v, active, v->mask);
    vec_close(v);
    const change_list changes = vec_rewind_to(v, before);
    FOR_EACH(each, changes) carry(v, l, each->cell);
}

/* How things stood before the loop. */
typedef struct {
    moment moment;
    ir_stmt *last;
    int steps;
} loop_start;

static void forget(vectoriser *v, const loop_start *start)
{
    vec_rewind_to(v, start->moment);
    while (v->made.count > start->steps) v->made.items[--v->made.count]->is_forgotten = true;
    ir_block *block = v->region->block;
    block->last = start->last;
    *(block->last ? &block->last->next : &block->first) = NULL;
}

void vec_run_loop(vectoriser *v, stretch loop)
{
    const loop_start start = {vec_now(v), v->region->block->last, v->made.count};
    const int loops = v->loops;
    vec_keep_stores(v);

    scope whole = whole_of(loop);
    vec_enter_scope(v, &whole);
    const bool is_unrolled = run_unrolled(v, loop);
    vec_leave_scope(v);
    if (is_unrolled) return;

    loop_state l = {0};
    do {
        forget(v, &start);
        v->loops = loops + 1;
        run_rolled(v, loop, &l);
    } while (!l.is_settled);
    FOR_EACH(c, l.cells)
        vec_set_cell(v, c->cell,
                     c->is_conflict ? &vec_conflict : vec_into_object(v, c->left, c->object));
}
