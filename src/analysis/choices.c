/* A choice that the indices decide, as in min(j + 2, last), also says which items go which way. */
#include "analysis/choices.h"

enum { MOST_CHOICES = 5 };

static const uniform *first_symbol(const algebra *m, const poly *p)
{
    for (int k = 0; p && k < p->count; k++)
        for (int f = 0; f < MAX_FACTORS && p->terms[k].factors[f]; f++) {
            const uniform *factor = m->uniforms.items[p->terms[k].factors[f] - 1];
            if (factor->is_symbol) return factor;
        }
    return NULL;
}

static const poly *replace(algebra *m, const poly *p, const uniform *symbol, const poly *value)
{
    if (!first_symbol(m, p)) return p;
    const poly *sum = poly_constant(m, 0);
    for (const term *t = p->terms; t < p->terms + p->count; t++) {
        const poly *product = t->axis == NO_AXIS ? poly_constant(m, 1) : poly_axis(m, t->axis);
        for (int f = 0; f < MAX_FACTORS && t->factors[f]; f++) {
            const uniform *factor = m->uniforms.items[t->factors[f] - 1];
            product = poly_multiply(m, product, factor == symbol ? value : poly_uniform(m, factor));
        }
        sum = poly_add(m, sum, t->coefficient, product);
    }
    return sum;
}

/* Only inequalities bound a loop, and to leave a guard out claims less. */
static const guard *replace_in_guards(algebra *m, const guard *g, const uniform *symbol,
                                      const poly *value)
{
    if (!g) return NULL;
    const guard *rest = replace_in_guards(m, g->rest, symbol, value);
    const poly *form = g->is_inequality ? replace(m, g->form, symbol, value) : NULL;
    const path kept = form ? path_at_least_zero(m, (path){1, {rest}}, form) : (path){0};
    return kept.count ? kept.ways[0] : rest;
}

static traced_access going(algebra *m, traced_access a, const uniform *symbol, bool outcome)
{
    const poly *value = outcome ? symbol->either->yes : symbol->either->no;
    const fit *fits = NULL;
    a.within = index_guards(m, a.within, symbol->either->choice, outcome, &fits);
    a.within = replace_in_guards(m, a.within, symbol, value);
    for (const fit *f = a.fits; f; f = f->rest) {
        fit own = *f;
        own.form = replace(m, f->form, symbol, value);
        own.within = replace_in_guards(m, f->within, symbol, value);
        fits = fits_add(m, fits, own);
    }
    a.fits = fits;
    a.offset = replace(m, a.offset, symbol, value);
    return a;
}

static void expand(trace *t, traced_access a, int depth)
{
    algebra *m = &t->algebra;
    const uniform *symbol = first_symbol(m, a.offset);
    for (const fit *f = a.fits; f && a.offset && !symbol; f = f->rest)
        symbol = first_symbol(m, f->form);
    if (symbol && symbol->either && depth < MOST_CHOICES) {
        expand(t, going(m, a, symbol, true), depth + 1);
        expand(t, going(m, a, symbol, false), depth + 1);
        return;
    }
    if (symbol) a.offset = NULL;
    LIST_PUSH(m->memory, t->accesses, a);
}

void expand_choices(trace *t)
{
    const trace before = *t;
    t->accesses = (trace){0}.accesses;
    FOR_EACH(a, before.accesses) expand(t, *a, 0);
}
