/* Cells, and what happens to them where control parts. Each side of a branch runs from the same
 * state, with its changes undone afterwards; the two results are then merged by a select. Within a
 * side its condition is assumed, so a value that was merged on that condition comes apart again. */
#include "passes/vectorise/state.h"

cell *vec_new_cell(vectoriser *v, const ir_type *type, const value *start)
{
    const cell made = {.type = type, .value = start, .birth = v->clock};
    return arena_copy(v->memory, &made, sizeof made);
}

void vec_set_cell(vectoriser *v, cell *c, const value *x)
{
    vec_spend(v);
    LIST_PUSH(v->memory, v->trail, (change){c, c->value});
    c->value = x;
}

/* ---- Assumptions ---- */

void vec_assume(vectoriser *v, const value *condition, bool is_true)
{
    LIST_PUSH(v->memory, v->assumptions, (assumption){condition, is_true});
    if (!condition->condition) return;
    /* This is how !, && and || are made. If one side cannot give the result, the other did. */
    const bool by_yes = vec_is_integer(condition->no, !is_true),
               by_no = vec_is_integer(condition->yes, !is_true);
    if (!by_yes && !by_no) return;
    vec_assume(v, condition->condition, by_yes);
    vec_assume(v, by_yes ? condition->yes : condition->no, is_true);
}

static const assumption *assumed(const vectoriser *v, const value *condition)
{
    FOR_EACH(known, v->assumptions)
        if (vec_is_same(known->condition, condition)) return known;
    return NULL;
}

static const value *simplified(vectoriser *v, const value *x)
{
    if (!x || x == &vec_conflict || x->is_constant) return x;
    v->work +=
        v->assumptions.count / 32; /* a switch of thousands of cases makes these searches long */
    const assumption *known = x->type == &ir_bool ? assumed(v, x) : NULL;
    if (known) return vec_truth(v, known->truth);
    known = x->condition ? assumed(v, x->condition) : NULL;
    return known ? vec_into_object(v, simplified(v, known->truth ? x->yes : x->no), x->object) : x;
}

const value *vec_peek_cell(vectoriser *v, const cell *c)
{
    return simplified(v, c->value);
}

/* ---- Going back ---- */

moment vec_now(vectoriser *v)
{
    return (moment){++v->clock, v->trail.count, v->assumptions.count, v->mask};
}

change_list vec_rewind_to(vectoriser *v, moment then)
{
    change_list changes = {0};
    const int visit = ++v->clock;
    while (v->trail.count > then.trail) {
        const change undone = v->trail.items[--v->trail.count];
        cell *c = undone.cell;
        if (c->birth >= then.clock) continue;
        if (c->visit != visit) LIST_PUSH(v->memory, changes, (change){c, c->value});
        c->visit = visit;
        c->value = undone.value;
    }
    v->assumptions.count = then.assumptions;
    v->mask = then.mask;
    return changes;
}

/* ---- Branches ---- */

static change_list run_side(vectoriser *v, const value *condition, arm *run, const void *context,
                            bool side)
{
    const moment before = vec_now(v);
    ir_expr *test;
    if (condition->is_varying) {
        v->mask = vec_both(v, v->mask, side ? condition : vec_unary(v, OP_NOT, condition));
        test = vec_any(v, v->mask);
    } else {
        test = side ? vec_read(v, condition) : ir_unary(v->unit, OP_NOT, vec_read(v, condition));
    }
    ir_stmt *opened = vec_open(v, STMT_IF, test);
    ir_set_text(v->unit, &opened->attributes, "side", condition->is_varying ? "masked" : "uniform");
    vec_assume(v, condition, side);
    const bool is_rare = condition->is_usual && !side;
    v->rarity += is_rare;
    run(v, context, side);
    v->rarity -= is_rare;
    if (is_rare) vec_mark(v, opened, "rare");
    vec_close(v);
    return vec_rewind_to(v, before);
}

void vec_branch(vectoriser *v, const value *condition, arm *run, const void *context)
{
    condition = simplified(v, condition);
    if (condition->is_usual && v->may_give_way && !vec_is_in_loop(v)) {
        vec_effect(v, (cost){0}, vec_break_unless(v, vec_read(v, condition)));
        v->may_give_way = v->gives_way = true;
        vec_assume(v, condition, true);
        condition = vec_truth(v, true);
    }
    if (condition->is_constant) {
        run(v, context, condition->integer);
        return;
    }
    const ir_place place = v->place;
    const change_list yes = run_side(v, condition, run, context, true);
    v->place = place;
    const change_list no = run_side(v, condition, run, context, false);
    v->place = place;
    const int visit = ++v->clock;
    FOR_EACH(made, yes) {
        made->cell->visit = visit;
        made->cell->other = made->cell->value;
    }
    FOR_EACH(made, no) {
        if (made->cell->visit == visit)
            made->cell->other = made->value;
        else
            vec_set_cell(v, made->cell, vec_choose(v, condition, made->cell->value, made->value));
    }
    FOR_EACH(made, yes)
        vec_set_cell(v, made->cell, vec_choose(v, condition, made->value, made->cell->other));
}

typedef struct {
    valued_arm *run;
    const void *context;
    const value **results;
} valued_branch;

static void keep_result(vectoriser *v, const void *context, bool side)
{
    const valued_branch *b = context;
    b->results[side] = b->run(v, b->context, side);
}

const value *vec_branch_value(vectoriser *v, const value *condition, valued_arm *run,
                              const void *context)
{
    const value *results[2] = {NULL, NULL};
    vec_branch(v, condition, keep_result, &(valued_branch){run, context, results});
    const value *merged = vec_choose(v, condition, results[true], results[false]);
    if (merged == &vec_conflict) vec_unmix(v);
    return merged;
}
