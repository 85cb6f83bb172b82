/* A polynomial becomes a linear form in the indices. Whatever else varies, a loop's counter or the
 * choice between two neighbours, only spreads it. */
#include "analysis/values.h"

#include <stdlib.h>
#include <string.h>

#include "ir/tree.h"

typedef struct {
    int64_t least, greatest;
} bounds;

/* Small enough that no sum of a few such numbers overflows. */
static bool is_modest(__int128 number)
{
    const int64_t most = INT64_C(1) << 50;
    return number >= -most && number <= most;
}

static bool add_product(int64_t *sum, int64_t a, int64_t b)
{
    const __int128 exact = *sum + (__int128)a * b;
    *sum = (int64_t)exact;
    return is_modest(exact);
}

/* ---- Uniforms ---- */

/* Where an lvalue lies in the argument block, or -1. */
static int64_t block_offset(const ir_expr *lvalue)
{
    if (lvalue->kind == EXPR_VAR) return lvalue->var ? lvalue->var->offset : -1;
    const bool is_member = lvalue->kind == EXPR_MEMBER;
    const int64_t outer = block_offset(is_member ? lvalue->a : lvalue->a->a->a);
    if (outer < 0) return -1;
    return outer +
           (is_member ? lvalue->field->offset : lvalue->a->b->integer * lvalue->type->bytes);
}

static bool read_argument(evaluator *e, const ir_expr *lvalue, int64_t *value)
{
    struct sites *s = e->sites;
    const int64_t offset = block_offset(lvalue);
    if (offset < 0) return false;
    struct known_value read = {(uint32_t)offset, (uint32_t)lvalue->type->bytes, 0};
    memcpy(&read.value, e->arguments + offset, read.bytes);
    uint32_t k = 0;
    while (k < s->value_count && memcmp(&s->values[k], &read, sizeof read) != 0) k++;
    if (k == MOST_KNOWN_VALUES) return false;
    if (k == s->value_count) s->values[s->value_count++] = read;
    e->values_read |= UINT64_C(1) << k;
    *value = read.value;
    return true;
}

static bool evaluate_uniform(evaluator *e, const ir_expr *expr, int64_t *value);

static bool evaluate_operation(evaluator *e, const ir_expr *expr, int64_t *value)
{
    const bool is_builtin = expr->kind == EXPR_BUILTIN;
    const ir_expr *first = is_builtin ? expr->arguments.items[0] : expr->a;
    const ir_expr *last = is_builtin ? expr->arguments.items[expr->arguments.count - 1]
                          : expr->b  ? expr->b
                                     : first;
    int64_t a, b, is_less;
    if (!evaluate_uniform(e, first, &a) || !evaluate_uniform(e, last, &b)) return false;
    switch (expr->op) {
    case OP_NEGATE: return ir_fold(OP_SUBTRACT, first->type, 0, a, value);
    case OP_COMPLEMENT: *value = ~a; return true;
    case OP_NOT: *value = !a; return true;
    case OP_AND: *value = a && b; return true;
    case OP_OR: *value = a || b; return true;
    case OP_MIN:
    case OP_MAX:
        ir_fold(OP_LESS, first->type, a, b, &is_less);
        *value = is_less == (expr->op == OP_MIN) ? a : b;
        return true;
    default: return expr->kind == EXPR_BINARY && ir_fold(expr->op, first->type, a, b, value);
    }
}

static bool evaluate_uniform(evaluator *e, const ir_expr *expr, int64_t *value)
{
    bool is_known = is_integer(expr->type);
    switch (expr->kind) {
    case EXPR_CONSTANT: *value = expr->integer; break;
    case EXPR_VAR:
    case EXPR_MEMBER:
    case EXPR_DEREF: is_known = is_known && read_argument(e, expr, value); break;
    case EXPR_CONVERT: is_known = is_known && evaluate_uniform(e, expr->a, value); break;
    case EXPR_UNARY:
    case EXPR_BINARY:
    case EXPR_BUILTIN: is_known = is_known && evaluate_operation(e, expr, value); break;
    default: return false;
    }
    if (is_known) *value = ir_wrap(expr->type, *value);
    return is_known;
}

/* ---- Forms ---- */

static bool add_spread(struct linear_form *form, int64_t step, int64_t count)
{
    if (!step || count <= 1) return true;
    if (form->spread_count == MOST_SPREADS || !is_modest((__int128)step * count)) return false;
    form->spreads[form->spread_count++] = (struct spread){llabs(step), count};
    return step > 0 || add_product(&form->first, step, count - 1);
}

static bool add_form(struct linear_form *sum, int64_t scale, const struct linear_form *form)
{
    bool fits = add_product(&sum->first, scale, form->first);
    for (int k = 0; k < INDEX_AXES; k++)
        fits = fits && add_product(&sum->slopes[k], scale, form->slopes[k]);
    for (int k = 0; fits && k < form->spread_count; k++) {
        int64_t step = 0;
        fits = add_product(&step, scale, form->spreads[k].step) &&
               add_spread(sum, step, form->spreads[k].count);
    }
    return fits;
}

static bool find_bounds(const struct linear_form *form, const struct box *items, bounds *found)
{
    bool fits = true;
    *found = (bounds){form->first, form->first};
    for (int k = 0; k < INDEX_AXES; k++) {
        const int64_t slope = form->slopes[k], ends[] = {items->lo[k], items->hi[k] - 1};
        fits = fits && add_product(&found->least, slope, ends[slope < 0]) &&
               add_product(&found->greatest, slope, ends[slope >= 0]);
    }
    for (int k = 0; k < form->spread_count; k++)
        fits = fits &&
               add_product(&found->greatest, form->spreads[k].step, form->spreads[k].count - 1);
    return fits;
}

static bool bound_poly(evaluator *e, const poly *p, const struct box *items, bounds *found)
{
    struct linear_form form;
    return evaluate_poly(e, p, items, &form) && find_bounds(&form, items, found);
}

/* ---- Conditions ---- */

/* Keeps the items at which sign * form + bias may be at least 0. */
static void trim_below(const struct linear_form *form, int sign, int bias, struct box *items)
{
    struct linear_form turned = {.first = bias};
    bounds all;
    if (!add_form(&turned, sign, form) || !find_bounds(&turned, items, &all)) return;
    if (all.greatest < 0) items->hi[0] = items->lo[0];
    for (int k = 0; all.greatest >= 0 && k < INDEX_AXES; k++) {
        const int64_t slope = turned.slopes[k];
        const int64_t kept = slope ? all.greatest / llabs(slope) + 1 : INT64_MAX;
        if (kept >= box_length(items, k)) continue;
        if (slope > 0)
            items->lo[k] = items->hi[k] - kept;
        else
            items->hi[k] = items->lo[k] + kept;
    }
}

static void trim(evaluator *e, const poly *p, test_kind kind, bool outcome, struct box *items)
{
    struct linear_form form;
    bounds all;
    if (box_is_empty(items) || !evaluate_poly(e, p, items, &form) ||
        !find_bounds(&form, items, &all))
        return;
    if (kind == TEST_AT_LEAST_ZERO) {
        trim_below(&form, outcome ? 1 : -1, outcome ? 0 : -1, items);
    } else if (outcome) {
        trim_below(&form, 1, 0, items);
        if (!box_is_empty(items)) trim_below(&form, -1, 0, items);
    } else if (!all.least || !all.greatest) {
        trim_below(&form, all.least ? -1 : 1, -1, items);
    }
}

static void trim_to_test(evaluator *e, const test *t, bool outcome, struct box *items)
{
    if (!t || box_is_empty(items)) return;
    if (t->kind == TEST_NOT) {
        trim_to_test(e, t->a, !outcome, items);
    } else if (t->kind != TEST_AND && t->kind != TEST_OR) {
        if (fits_hold(e, t->fits, items)) trim(e, t->form, t->kind, outcome, items);
    } else if (outcome == (t->kind == TEST_AND)) {
        trim_to_test(e, t->a, outcome, items);
        trim_to_test(e, t->b, outcome, items);
    }
}

void trim_to_guards(evaluator *e, const guard *guards, struct box *items)
{
    if (!guards) return;
    trim_to_guards(e, guards->rest, items);
    if (poly_axes(guards->form))
        trim(e, guards->form, guards->is_inequality ? TEST_AT_LEAST_ZERO : TEST_ZERO,
             guards->is_inequality, items);
}

bool guards_hold(evaluator *e, const guard *guards, const struct box *items)
{
    for (const guard *g = guards; g; g = g->rest) {
        bounds all;
        if (!bound_poly(e, g->form, items, &all) ||
            !(g->is_inequality ? all.least >= 0 : all.least > 0 || all.greatest < 0))
            return false;
    }
    return true;
}

bool fits_hold(evaluator *e, const fit *fits, const struct box *items)
{
    for (const fit *f = fits; f; f = f->rest) {
        bounds all;
        if (!bound_poly(e, f->form, items, &all) || all.least < f->least ||
            all.greatest > f->greatest)
            return false;
    }
    return true;
}

/* ---- Polynomials ---- */

/* The way that more items take gives the slopes. So min(i + 1, n) is i + 1, or a little less. */
static bool evaluate_either(evaluator *e, const either *both, const struct box *items,
                            struct linear_form *form)
{
    struct box taken[] = {*items, *items};
    trim_to_test(e, both->choice, true, &taken[0]);
    trim_to_test(e, both->choice, false, &taken[1]);
    const poly *const ways[] = {both->yes, both->no};
    const int usual = box_is_empty(&taken[0]) || box_volume(&taken[1]) > box_volume(&taken[0]);
    if (box_is_empty(&taken[!usual])) return evaluate_poly(e, ways[usual], items, form);

    struct linear_form forms[2], slopes = {0};
    bounds rest[2];
    int64_t step = 0;
    for (int w = 0; w < 2; w++)
        if (!evaluate_poly(e, ways[w], &taken[w], &forms[w])) return false;
    memcpy(slopes.slopes, forms[usual].slopes, sizeof slopes.slopes);
    for (int w = 0; w < 2; w++) {
        if (!add_form(&forms[w], -1, &slopes) || !find_bounds(&forms[w], &taken[w], &rest[w]))
            return false;
        for (int k = 0; k < forms[w].spread_count; k++)
            step = greatest_common_divisor(step, forms[w].spreads[k].step);
        for (int k = 0; k < INDEX_AXES; k++)
            if (box_length(&taken[w], k) > 1)
                step = greatest_common_divisor(step, llabs(forms[w].slopes[k]));
    }
    step = greatest_common_divisor(step, llabs(rest[0].least - rest[1].least));
    *form = slopes;
    form->first = rest[rest[1].least < rest[0].least].least;
    const int64_t last = rest[rest[1].greatest > rest[0].greatest].greatest;
    return !step || add_spread(form, step, (last - form->first) / step + 1);
}

static bool evaluate_axis(evaluator *e, int axis, const struct box *items, struct linear_form *form)
{
    if (axis < INDEX_AXES) {
        form->slopes[axis] = 1;
        return true;
    }
    const traced_loop *loop = e->loop;
    while (loop && loop->axis != axis) loop = loop->outer;
    bounds trips;
    return loop && bound_poly(e, loop->trips, items, &trips) && add_spread(form, 1, trips.greatest);
}

/* At most one of a term's factors may vary. */
static bool add_term(evaluator *e, const term *t, const struct box *items, struct linear_form *sum)
{
    bool varies = t->axis != NO_AXIS;
    struct linear_form varying = {.first = !varies};
    if (varies && !evaluate_axis(e, t->axis, items, &varying)) return false;
    int64_t scale = t->coefficient;
    for (int f = 0; f < MAX_FACTORS && t->factors[f]; f++) {
        const uniform *u = e->algebra->uniforms.items[t->factors[f] - 1];
        int64_t value, product = 0;
        if (u->is_symbol) {
            if (varies || !u->either || !evaluate_either(e, u->either, items, &varying))
                return false;
            varies = true;
        } else if (evaluate_uniform(e, &u->expr, &value) && add_product(&product, scale, value)) {
            scale = product;
        } else {
            return false;
        }
    }
    return add_form(sum, scale, &varying);
}

bool evaluate_poly(evaluator *e, const poly *p, const struct box *items, struct linear_form *form)
{
    *form = (struct linear_form){0};
    for (int k = 0; p && k < p->count; k++)
        if (!add_term(e, &p->terms[k], items, form)) return false;
    return p;
}
