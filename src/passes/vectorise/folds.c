/* Reductions in vector code. Accumulator N is the vector `lanesN` while the loops run, and is then
 * emptied into the scalar `folds->rN`. A floating-point sum goes straight to the scalar code's
 * lanes, so that its order is the same; see cpu/folds.c. */
#include "passes/vectorise/state.h"

bool vec_keeps_lane_order(const ir_accumulator *accumulator)
{
    return accumulator->reduction == REDUCE_SUM && accumulator->type->kind == TYPE_FLOAT;
}

static const char *pick_name(const ir_accumulator *accumulator)
{
    return accumulator->reduction == REDUCE_MIN ? "WEFT_PICK_MIN_" : "WEFT_PICK_MAX_";
}

const char *vec_fold_begin_text(printer *p, const ir_accumulator *accumulator)
{
    const int id = accumulator->id;
    if (ir_reduces_elements(accumulator) || vec_keeps_lane_order(accumulator)) return NULL;
    if (accumulator->reduction == REDUCE_EXACT_SUM)
        return print_format(p, "wexact lanes%d = {0}", id);
    if (accumulator->type == &ir_loc) return print_format(p, "wloc lanes%d = wbegin_loc()", id);
    const char *suffix = vec_lane_suffix(accumulator->type);
    return print_format(p, "%c%s lanes%d = %csplat_%s(%s)", FAMILY, suffix, id, FAMILY, suffix,
                        accumulator->reduction == REDUCE_SUM ? "0"
                                                             : print_format(p, "folds->r%d", id));
}

const char *vec_fold_end_text(printer *p, const ir_accumulator *accumulator)
{
    const int id = accumulator->id;
    if (ir_reduces_elements(accumulator) || vec_keeps_lane_order(accumulator)) return NULL;
    if (accumulator->reduction == REDUCE_EXACT_SUM)
        return print_format(p, "wend_exact(lanes%d, folds->r%d)", id, id);
    if (accumulator->type == &ir_loc)
        return print_format(p, "wend_loc(lanes%d, &folds->r%d, %s)", id, id,
                            pick_name(accumulator));
    return print_format(p,
                        "for (int lane = 0; lane < %clanes; lane++) %s(folds->r%d, lanes%d[lane])",
                        FAMILY, ir_reducer_name(p->unit, accumulator), id, id);
}

static void note_use(vectoriser *v, ir_accumulator *accumulator)
{
    FOR_EACH(known, v->accumulators)
        if (*known == accumulator) return;
    LIST_PUSH(v->memory, v->accumulators, accumulator);
}

/* Lanes that are off get a term that changes nothing, which keeps the mask out of the chain of
 * dependent instructions. */
static void fold_in_register(vectoriser *v, const ir_accumulator *accumulator, const value *term,
                             const char *lanes, const char *held)
{
    const value *so_far =
        vec_define_impure(v, READS_VARIABLE, term->type, true, (cost){0}, "%", lanes);
    const value *counts = v->mask;
    const bool sums = accumulator->reduction == REDUCE_SUM;
    if (accumulator->drops_nan && term->type->kind == TYPE_FLOAT)
        counts = vec_both(v, counts, vec_binary(v, OP_EQUAL, term, term));
    term = vec_choose(v, counts, term,
                      sums ? vec_number(v, term->type, 0) : vec_named(v, term->type, false, held));
    const value *result =
        sums ? vec_binary(v, OP_ADD, so_far, term)
             : vec_pick(v, accumulator->reduction == REDUCE_MIN ? OP_MIN : OP_MAX, so_far, term);
    vec_effect(v, (cost){0}, "% = #", lanes, result);
}

void vec_run_fold(vectoriser *v, const ir_stmt *fold)
{
    ir_accumulator *accumulator = fold->accumulator;
    const char *lanes = print_format(v->p, "lanes%d", accumulator->id);
    const char *held = print_format(v->p, "folds->r%d", accumulator->id);
    const value *term = vec_evaluate(v, fold->value);
    const value *other = fold->arguments.count ? vec_evaluate(v, fold->arguments.items[0]) : NULL;
    note_use(v, accumulator);
    if (ir_reduces_elements(accumulator)) {
        /* Two folds in an item would be ordered differently at each width. */
        if (vec_keeps_lane_order(accumulator) || !ir_is_arithmetic(accumulator->type) ||
            accumulator->reduction == REDUCE_EXACT_SUM)
            vec_decline(v, "it folds floating sums or locations into an array");
        vec_effect(v, (cost){3, 7}, "WEFT_EACH_LANE(@, #) %(%[`], `)", v->mask,
                   ir_reducer_name(v->p->unit, accumulator), held, other, term);
    } else if (accumulator->reduction == REDUCE_EXACT_SUM) {
        vec_effect(v, (cost){16, 0}, "wfold_exact(&%, #, #, %)", lanes, term, v->mask, held);
    } else if (accumulator->type == &ir_loc) {
        vec_effect(v, (cost){4, 0}, "wfold_loc(&%, #, #, #, %)", lanes, term, other, v->mask,
                   pick_name(accumulator));
    } else if (vec_keeps_lane_order(accumulator)) {
        vec_effect(v, (cost){3, 0}, "@fold_sum_%(%, item - first, #, #)",
                   vec_lane_suffix(term->type), held, term, v->mask);
    } else {
        fold_in_register(v, accumulator, term, lanes, held);
    }
}
