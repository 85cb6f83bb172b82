/* Gives each kernel with arrays the footprint function of <weft/abi_footprint.h>. Its plan is a
 * table, so all that a C compiler sees is the few products that the table refers to. */
#include "analysis/choices.h"
#include "analysis/dependence.h"
#include "passes/passes.h"
#include "passes/plan.h"

/* Past these a launch knows less. */
enum { MAX_SITES = 256, MAX_ITEM_SITES = 32, MAX_ACCESSES = 256 };

/* ---- Rows ---- */

static span *span_like(planner *p, weft_abi_span row)
{
    FOR_EACH(s, p->spans)
        if (s->row.domain == row.domain && s->row.slopes == row.slopes &&
            s->row.is_certain == row.is_certain)
            return s;
    LIST_PUSH(p->values.m->memory, p->spans, (span){.row = row});
    return &p->spans.items[p->spans.count - 1];
}

static bool is_certain(const footprint_bound *b)
{
    return b->key.kind < WEFT_ABI_POSSIBLE_BYTES;
}

static void add_bound(planner *p, const footprint_bound *b)
{
    const poly *form = b->key.form;
    const int64_t scale = take_scale(p, &form);
    const bool moves = poly_axes(form);
    const bool has_domain = moves || is_certain(b) || b->key.kind == WEFT_ABI_REACHED;
    weft_abi_span row = {.domain = has_domain ? add_domain(p, b->key.domain) : 0,
                         .is_certain = is_certain(b)};
    if (row.domain < 0 && is_certain(b)) return;
    if (row.domain < 0) row.domain = 0;
    if (moves) row.slopes = add_slopes(p, form, (int)p->plan.axes);
    const weft_abi_bound bound = {b->key.kind,
                                  b->key.array,
                                  scale,
                                  add_base(p, form),
                                  b->least,
                                  b->greatest,
                                  b->key.dimension,
                                  b->key.least_allowed,
                                  b->key.greatest_allowed};
    span *s = span_like(p, row);
    LIST_PUSH(p->values.m->memory, s->bounds, bound);
    s->row.bound_count++;
}

static void add_site(planner *p, const dependence_site *site)
{
    weft_abi_site row = site->row;
    row.domain = add_domain(p, site->domain);
    if (row.domain < 0) return;
    add_address(p, site->offset, &row.at);
    if (site->source) add_address(p, site->source, &row.source);
    if (site->stored) values_add(&p->values, &site->stored, 1);
    LIST_PUSH(p->values.m->memory, p->sites, row);
}

/* `t` may be another trace of the kernel than the plan's own. */
static void add_accesses(planner *p, trace *t)
{
    const possible_accesses all = find_possible_accesses(t);
    if (all.accesses.count > MAX_ACCESSES || t->axes != p->plan.axes) return;
    algebra *own = p->values.m;
    p->values.m = &t->algebra;
    FOR_EACH(a, all.accesses)
        if (a->traced->array && !t->arrays[a->fields.at.array].is_incomplete) add_access(p, a);
    FOR_EACH(a, all.assumptions)
        if (a->array >= 0) add_assumption(p, a);
    p->values.m = own;
}

/* One trace serves if it can, since then the accesses share their values with the sites. */
static trace *trace_with_choices(ir_unit *unit, ir_kernel *kernel, trace *all)
{
    FOR_EACH(a, all->accesses) {
        if (a->offset || !a->array || a->array->accumulator) continue;
        trace *t = trace_kernel(unit, kernel, TRACE_BOUNDS);
        expand_choices(t);
        return t;
    }
    return all;
}

/* ---- Plans ---- */

static void add_extents(planner *p)
{
    const ir_kernel *kernel = p->values.kernel;
    for (int k = 0; k < kernel->arrays.count; k++) {
        const weft_abi_plan_array row = {
            .extents = values_add_extents(&p->values, kernel->arrays.items[k].parameter,
                                          p->trace->arrays[k].extents)};
        LIST_PUSH(p->values.m->memory, p->arrays, row);
    }
}

static void add_footprints(planner *p, const footprints *found, dependence_sites sites,
                           trace *possible, ir_var *wants_all)
{
    value_writer *w = &p->values;
    FOR_EACH(b, found->bounds)
        if (is_certain(*b)) add_bound(p, *b);
    values_note_loss(w, WEFT_ABI_LOST_CERTAIN);
    FOR_EACH(b, found->bounds)
        if (!is_certain(*b)) add_bound(p, *b);
    FOR_EACH(row, p->arrays) {
        const array_footprint *f = &found->arrays[row - p->arrays.items];
        row->flags =
            (f->stride ? WEFT_ABI_AFFINE : 0) | (f->may_be_unreached ? WEFT_ABI_UNREACHED : 0);
        row->stride = add_slopes(p, f->stride, INDEX_AXES);
    }
    values_note_loss(w, WEFT_ABI_LOST_ANY);
    p->plan.bound_values = w->count;
    p->plan.bound_guards = p->guards.count;

    ir_block code = take_block(&w->code);
    FOR_EACH(site, sites) add_site(p, site);
    if (possible) add_accesses(p, possible);
    if (w->code.first) {
        values_note_loss(w, WEFT_ABI_LOST_ANY);
        ir_append(&code, ir_if(w->unit, ir_use(w->unit, wants_all), w->code));
    }
    w->code = code;
}

/* Marks where a launch must look even though its arguments do not overlap. */
static void mark_contests(planner *all, const footprints *found, const planner *owner)
{
    FOR_EACH(site, owner->sites) {
        if (!(site->flags & WEFT_ABI_SITE_STORES)) continue;
        if (site->nest) all->plan.flags |= WEFT_ABI_NEST_SITES;
        if (site->at.array >= 0 && !items_keep_apart(all->trace, &found->arrays[site->at.array]))
            all->arrays.items[site->at.array].flags |= WEFT_ABI_CONTESTED;
    }
}

/* For what is not affine in the indices, a launch tries a few items on their own. */
static void plan_one_item(planner *all, const footprints *found, value_writer values,
                          ir_var *wants_all, ir_block *out)
{
    trace *t = trace_kernel(values.unit, all->trace->points->kernel, TRACE_ONE_ITEM);
    const footprints own = find_item_footprints(t, all->trace);
    if (own.bounds.count) {
        planner one = start_plan(values, t);
        add_footprints(&one, &own, find_dependence_sites(t, MAX_ITEM_SITES), NULL, wants_all);
        mark_contests(all, found, &one);
        all->plan.flags |= WEFT_ABI_ITEM_PLAN;
        ir_append(out, ir_if(values.unit, is_given(values.unit, values.item), finish_plan(&one)));
    }
    trace_destroy(t);
}

void build_footprints(ir_unit *unit, ir_kernel *kernel)
{
    if (!kernel->arrays.count) return;
    value_writer values;
    ir_function *entry = new_plan_function(unit, kernel, "footprint", &values);
    ir_var *wants_all = entry->parameters.items[2];
    trace *t = trace_kernel(unit, kernel, TRACE_ALL_ITEMS);
    const footprints found = find_footprints(t);
    planner all = start_plan(values, t);
    add_extents(&all);
    trace *possible = trace_with_choices(unit, kernel, t);
    add_footprints(&all, &found, find_dependence_sites(t, MAX_SITES), possible, wants_all);
    mark_contests(&all, &found, &all);
    if (has_doubtful_accesses(t)) plan_one_item(&all, &found, values, wants_all, &entry->body);
    append_block(&entry->body, finish_plan(&all));
    if (possible != t) trace_destroy(possible);
    trace_destroy(t);
}
