/* Assumptions, tests and paths. Guards and assumptions are interned, so they compare by address.
 * Each has a limit on its size, past which less is claimed. */
#include "analysis/path.h"

#include <string.h>

enum { MAX_TEST_NODES = 100, MAX_GUARDS = 48, MAX_FITS = 16 };

static const void *interned_copy(algebra *m, const void *data, size_t bytes)
{
    void **known = intern(m, data, bytes);
    if (!*known) *known = arena_copy(m->memory, data, bytes);
    return *known;
}

/* ---- Assumptions. A list is sorted, so that equal ones lead to equal guards. ---- */

const fit *fits_add(algebra *m, const fit *list, fit more)
{
    int count = 0;
    for (const fit *f = list; f; f = f->rest, count++) {
        more.rest = f->rest;
        if (!f->form || !memcmp(f, &more, sizeof more)) return list;
    }
    /* Too many, or one that is not known, become one that never holds. */
    if (!more.form || count == MAX_FITS) return interned_copy(m, &(fit){0}, sizeof more);
    more.rest = list;
    if (list && list->form->id > more.form->id) {
        const fit *rest = fits_add(m, list->rest, more);
        more = *list;
        more.rest = rest;
    }
    return interned_copy(m, &more, sizeof more);
}

const fit *fits_join(algebra *m, const fit *a, const fit *b)
{
    if (!a || a == b) return b;
    for (; b; b = b->rest) a = fits_add(m, a, *b);
    return a;
}

/* ---- Tests ---- */

const test *test_combine(algebra *m, test_kind kind, const test *a, const test *b)
{
    const test t = {kind, .a = a, .b = b, .nodes = 1 + (a ? a->nodes : 0) + (b ? b->nodes : 0)};
    return (a || b) && t.nodes <= MAX_TEST_NODES ? arena_copy(m->memory, &t, sizeof t) : NULL;
}

const test *test_compare(algebra *m, ir_op op, const poly *a, const poly *b, const fit *fits)
{
    if (op == OP_NOT_EQUAL)
        return test_combine(m, TEST_NOT, test_compare(m, OP_EQUAL, a, b, fits), NULL);
    const bool is_less = op == OP_LESS || op == OP_LESS_EQUAL;
    const poly *form = poly_add(m, is_less ? b : a, -1, is_less ? a : b);
    if (op == OP_LESS || op == OP_GREATER) form = poly_plus(m, form, -1);
    const test t = {op == OP_EQUAL ? TEST_ZERO : TEST_AT_LEAST_ZERO, form, fits, .nodes = 1};
    return form ? arena_copy(m->memory, &t, sizeof t) : NULL;
}

/* ---- Paths ---- */

static void add_way(path *p, const guard *way)
{
    for (int k = 0; k < p->count; k++)
        if (p->ways[k] == way) return;
    if (p->count < MAX_WAYS) p->ways[p->count++] = way;
}

path path_union(path a, path b)
{
    for (int k = 0; k < b.count; k++) add_way(&a, b.ways[k]);
    return a;
}

bool path_equal(const path *a, const path *b)
{
    return a->count == b->count && !memcmp(a->ways, b->ways, (size_t)a->count * sizeof *a->ways);
}

static path guarded(algebra *m, path p, const poly *form, bool is_inequality)
{
    path result = {0};
    if (!form) return result;
    if (poly_is_constant(form))
        return (is_inequality ? poly_constant_term(form) >= 0 : form->count) ? p : result;
    for (int k = 0; k < p.count; k++) {
        const guard *g = p.ways[k];
        int count = 0;
        while (g && (g->form != form || g->is_inequality != is_inequality)) g = g->rest, count++;
        if (g)
            add_way(&result, p.ways[k]);
        else if (count < MAX_GUARDS)
            add_way(&result,
                    interned_copy(m, &(guard){p.ways[k], form, is_inequality}, sizeof(guard)));
    }
    return result;
}

path path_at_least_zero(algebra *m, path p, const poly *form)
{
    return guarded(m, p, form, true);
}

static const poly *taken_from(algebra *m, int64_t constant, const poly *form)
{
    return poly_add(m, poly_constant(m, constant), -1, form);
}

path path_fitting(algebra *m, path p, const fit *fits)
{
    if (!fits) return p;
    p = path_fitting(m, p, fits->rest);
    p = path_at_least_zero(m, p, poly_plus(m, fits->form, -fits->least));
    return path_at_least_zero(m, p, taken_from(m, fits->greatest, fits->form));
}

path path_where(algebra *m, path p, const test *t, bool outcome)
{
    if (!t || !p.count) return (path){0};
    switch (t->kind) {
    case TEST_NOT: return path_where(m, p, t->a, !outcome);
    case TEST_AND:
    case TEST_OR:
        if (outcome == (t->kind == TEST_AND))
            return path_where(m, path_where(m, p, t->a, outcome), t->b, outcome);
        return path_union(path_where(m, p, t->a, outcome), path_where(m, p, t->b, outcome));
    case TEST_ZERO:
        p = guarded(m, path_fitting(m, p, t->fits), t->form, outcome);
        return outcome ? path_at_least_zero(m, p, taken_from(m, 0, t->form)) : p;
    default:
        return path_at_least_zero(m, path_fitting(m, p, t->fits),
                                  outcome ? t->form : taken_from(m, -1, t->form));
    }
}

/* A linear form that is not negative at two iterations is not negative between them. One that must
 * not be zero, as in `k != n`, has not been if it is still on its way there. */
static const poly *earlier_condition(algebra *m, const guard *g, int axis)
{
    const poly *slope = poly_slope(m, g->form, axis);
    const bool is_falling = poly_is_constant(slope) && poly_constant_term(slope) < 0;
    if (g->is_inequality)
        return is_falling ? g->form : poly_substitute(m, g->form, axis, poly_constant(m, 0));
    if (!poly_is_constant(slope)) return NULL;
    return is_falling ? poly_plus(m, g->form, -1) : taken_from(m, -1, g->form);
}

path path_since_start(algebra *m, path p, int axis)
{
    path result = {0};
    for (int k = 0; k < p.count; k++) {
        path way = {1, {p.ways[k]}};
        for (const guard *g = p.ways[k]; g; g = g->rest)
            if (poly_axes(g->form) & 1U << axis)
                way = path_at_least_zero(m, way, earlier_condition(m, g, axis));
        result = path_union(result, way);
    }
    return result;
}

const guard *implied_guards(algebra *m, const guard *facts, const test *t, const fit **fits)
{
    if (t && t->kind == TEST_AND)
        return implied_guards(m, implied_guards(m, facts, t->a, fits), t->b, fits);
    if (!t || t->kind != TEST_AT_LEAST_ZERO) return facts;
    *fits = fits_join(m, *fits, t->fits);
    return interned_copy(m, &(guard){facts, t->form, true}, sizeof(guard));
}

const guard *uniform_guards(algebra *m, const guard *facts, const test *t, bool outcome, int axis)
{
    if (!t || t->fits) return facts;
    if (t->kind == TEST_NOT) return uniform_guards(m, facts, t->a, !outcome, axis);
    if (t->kind == TEST_AND || t->kind == TEST_OR) {
        if (outcome != (t->kind == TEST_AND)) return facts;
        facts = uniform_guards(m, facts, t->a, outcome, axis);
        return uniform_guards(m, facts, t->b, outcome, axis);
    }
    const test first = {
        .kind = t->kind,
        .form = axis == NO_AXIS ? t->form : poly_substitute(m, t->form, axis, poly_constant(m, 0))};
    if (!first.form || poly_axes(first.form)) return facts;
    const path kept = path_where(m, (path){1, {facts}}, &first, outcome);
    return kept.count ? kept.ways[0] : facts;
}

const guard *index_guards(algebra *m, const guard *facts, const test *t, bool outcome,
                          const fit **fits)
{
    if (!t) return facts;
    if (t->kind == TEST_NOT) return index_guards(m, facts, t->a, !outcome, fits);
    if (t->kind == TEST_AND || t->kind == TEST_OR) {
        if (outcome != (t->kind == TEST_AND)) return facts;
        return index_guards(m, index_guards(m, facts, t->a, outcome, fits), t->b, outcome, fits);
    }
    if (!poly_axes(t->form) || poly_axes(t->form) >> INDEX_AXES) return facts;
    *fits = fits_join(m, *fits, t->fits);
    const path kept = path_where(m, (path){1, {facts}}, &(test){t->kind, .form = t->form}, outcome);
    return kept.count == 1 ? kept.ways[0] : facts;
}
