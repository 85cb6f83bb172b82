/* The text of a reach function's questions. Asking for the name of a uniform, a domain or a span
 * prints its definition, the first time. */
#include "codegen/footprint/questions.h"

#include <inttypes.h>

#include <stb_ds.h>

#include "ir/tree.h"

/* A factor so small cannot make a 128-bit sum overflow. */
enum { MAX_SCALE = 1 << 16 };

/* ---- Values, each defined once ---- */

static const char *find_name(reach_writer *w, const void *subject, const void *detail,
                             const char *use)
{
    struct named wanted = {{subject, detail, use}, NULL};
    return hmget(w->names, wanted.key);
}

static const char *new_name(reach_writer *w, const void *subject, const void *detail,
                            const char *use)
{
    struct named fresh = {{subject, detail, use},
                          print_format(w->p, "%s%td", use, hmlen(w->names))};
    hmputs(w->names, fresh);
    return fresh.value;
}

static const char *integer(const reach_writer *w, int64_t value)
{
    return print_integer(w->p, &ir_i64, value);
}

static const char *uniform_name(reach_writer *w, int id)
{
    static const char use[] = "uniform";
    const uniform *u = w->m->uniforms.items[id - 1];
    const char *name = find_name(w, u, NULL, use);
    if (name) return name;
    name = new_name(w, u, NULL, use);
    print_line(w->p, "const int64_t %s = (int64_t)%s;", name, print_operand(w->p, &u->expr));
    return name;
}

/* The last factor is multiplied in 128 bits, and the coefficient is too if it is small. */
static const char *term_text(reach_writer *w, const term *t)
{
    const bool is_small =
        t->factors[0] && t->coefficient >= -MAX_SCALE && t->coefficient <= MAX_SCALE;
    const char *text = is_small ? NULL : integer(w, t->coefficient);
    for (int f = 0; f < MAX_FACTORS && t->factors[f]; f++) {
        const char *factor = uniform_name(w, t->factors[f]);
        if (f + !is_small > 1) text = print_format(w->p, "weft_reach_narrow(%s, &lost)", text);
        text =
            text ? print_format(w->p, "weft_reach_product(%s, %s, &lost)", text, factor) : factor;
    }
    if (!is_small || t->coefficient == 1) return text;
    return print_format(w->p, "(weft_wide)%" PRId64 " * %s", t->coefficient, text);
}

const char *wide_text(reach_writer *w, const poly *value)
{
    if (!value->count) return "0";
    const char *text =
        print_format(w->p, value->count > 1 ? "(weft_wide)%s" : "%s", term_text(w, value->terms));
    for (int k = 1; k < value->count; k++)
        text = print_format(w->p, "%s + %s", text, term_text(w, &value->terms[k]));
    return text;
}

/* A list, with at least so many axes. */
static const char *slopes_text(reach_writer *w, const poly *form, int axes)
{
    const char *text = "";
    for (int axis = 0; axis < axes || poly_axes(form) >> axis; axis++) {
        const poly *slope = poly_slope(w->m, form, axis);
        text = print_format(w->p,
                            poly_is_constant(slope) ? "%s%s%s" : "%s%sweft_reach_narrow(%s, &lost)",
                            text, axis ? ", " : "", wide_text(w, slope));
    }
    return text;
}

static const char *domain_name(reach_writer *w, const guard *g)
{
    static const char use[] = "domain";
    const char *name = g ? find_name(w, g, NULL, use) : "items";
    if (name) return name;
    const char *outer = domain_name(w, g->rest), *slopes = slopes_text(w, g->form, 1);
    const char *base = wide_text(w, poly_slope(w->m, g->form, NO_AXIS));
    name = new_name(w, g, NULL, use);
    print_line(w->p, "weft_domain %s;", name);
    print_line(w->p, "weft_domain_within(&%s, &%s, &(weft_guard){%s, {{%s}}, %s, 0});", name, outer,
               base, slopes, g->is_inequality ? "true" : "false");
    return name;
}

static const char *span_name(reach_writer *w, const guard *g, const poly *slopes, bool is_certain)
{
    static const char certain[] = "witnesses", possible[] = "bounds";
    if (!slopes->count && (!g || !is_certain)) return "(weft_span){0, 0}";
    const char *use = is_certain || !g ? certain : possible, *name = find_name(w, g, slopes, use);
    if (name) return name;
    const bool is_plain = !g && !(poly_axes(slopes) >> INDEX_AXES);
    const char *domain = domain_name(w, g),
               *text = slopes_text(w, slopes, is_plain ? INDEX_AXES : 1);
    name = new_name(w, g, slopes, use);
    if (is_plain)
        print_line(w->p, "const weft_span %s = weft_range_span(range, &lost, %s);", name, text);
    else
        print_line(w->p, "const weft_span %s = weft_domain_%s(&%s, &(weft_slopes){{%s}});", name,
                   use, domain, text);
    return name;
}

/* ---- Questions ---- */

bool ask_question(reach_writer *w, question q, const poly *form, int64_t bytes)
{
    q.least = poly_constant_term(form);
    if (__builtin_add_overflow(q.least, bytes - 1, &q.greatest)) return false;
    q.key.form = poly_plus(w->m, form, -q.least);
    question *known = hmgetp_null(w->questions, q.key);
    if (known && known->least < q.least) q.least = known->least;
    if (known && known->greatest > q.greatest) q.greatest = known->greatest;
    hmputs(w->questions, q);
    return true;
}

static void print_question(reach_writer *w, const question *q)
{
    algebra *m = w->m;
    const poly *base = poly_slope(m, q->key.form, NO_AXIS),
               *slopes = poly_add(m, q->key.form, -1, base);
    int64_t scale = 0;
    for (int k = 0; k < slopes->count; k++)
        scale = greatest_common_divisor(scale, slopes->terms[k].coefficient);
    if (!scale || scale > MAX_SCALE) scale = 1;
    const char *span =
        span_name(w, q->key.domain, poly_divide(m, slopes, scale), q->key.kind < ASK_POSSIBLE);
    const char *values =
        print_format(w->p, "weft_span_map(%s, %d, %s, %s, %s)", span, (int)scale,
                     wide_text(w, base), integer(w, q->least), integer(w, q->greatest));
    const char *reach = print_format(w->p, "&reach[%d]", (int)q->key.array);
    switch (q->key.kind) {
    case ASK_CERTAIN: print_line(w->p, "weft_reach_certain(%s, %s);", reach, values); break;
    case ASK_POSSIBLE: print_line(w->p, "weft_reach_possible(%s, %s);", reach, values); break;
    case ASK_SUBSCRIPT:
        print_line(w->p, "weft_reach_subscript(%s, %d, %s);", reach, (int)q->key.dimension, values);
        break;
    case ASK_NOT_NULL:
        print_line(w->p, "if (weft_reach_is_null(arguments, %d)) weft_reach_certain(%s, %s);",
                   (int)w->kernel->arrays.items[q->key.array].offset, reach, values);
        break;
    default:
        print_line(w->p, "weft_reach_assume(%s, %s, %s, %s);", reach, values,
                   integer(w, q->key.least_allowed), integer(w, q->key.greatest_allowed));
    }
}

void print_questions(reach_writer *w)
{
    for (ptrdiff_t k = 0; k < hmlen(w->questions); k++) print_question(w, &w->questions[k]);
    hmfree(w->questions);
}
