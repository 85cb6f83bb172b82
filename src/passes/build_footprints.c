/* Gives each kernel with arrays the footprint function of <weft/abi_footprint.h>. Its plan is a
 * table, so all that a C compiler sees is the few products that the table refers to. */
#include "analysis/dependence.h"
#include "passes/footprint_values.h"
#include "passes/passes.h"

/* Past these a launch knows less. Domains lie on its stack. */
enum { MAX_SITES = 256, MAX_ITEM_SITES = 32, MAX_GUARDS = 512 };
/* A factor so small cannot make a 128-bit sum overflow. */
enum { MAX_SCALE = 1 << 16 };

typedef struct {
    weft_abi_span row;
    LIST(weft_abi_bound) bounds;
} span;

typedef struct {
    value_writer values;
    trace *trace;
    weft_abi_plan plan;
    LIST(weft_abi_plan_array) arrays;
    LIST(const guard *) domains; /* from 1 */
    LIST(weft_abi_guard) guards;
    LIST(span) spans;
    LIST(weft_abi_site) sites;
} planner;

/* ---- Rows ---- */

static int64_t add_slopes(planner *p, const poly *form, int axes)
{
    const poly *slopes[MAX_AXES];
    for (int k = 0; k < axes; k++) slopes[k] = poly_slope(p->values.m, form, k);
    return values_add(&p->values, slopes, axes);
}

/* The form has no constant term. */
static int64_t add_base(planner *p, const poly *form)
{
    const poly *base = poly_slope(p->values.m, form, NO_AXIS);
    return values_add(&p->values, &base, 1);
}

static const poly *without_constant(planner *p, const poly *form)
{
    return poly_plus(p->values.m, form, -poly_constant_term(form));
}

/* Takes a common factor out of a form, so that bytes and subscripts share their values. */
static int64_t take_scale(planner *p, const poly **form)
{
    int64_t scale = 0;
    for (int k = 0; k < (*form)->count; k++)
        scale = greatest_common_divisor(scale, (*form)->terms[k].coefficient);
    if (!scale || scale > MAX_SCALE) return 1;
    *form = poly_divide(p->values.m, *form, scale);
    return scale;
}

/* Returns its number, or -1 if there is no room. */
static int64_t add_domain(planner *p, const guard *g)
{
    if (!g) return 0;
    FOR_EACH(known, p->domains)
        if (*known == g) return known - p->domains.items + 1;
    const int64_t outer = add_domain(p, g->rest);
    if (outer < 0 || p->guards.count == MAX_GUARDS) return -1;
    const int64_t slopes = add_slopes(p, g->form, (int)p->plan.axes);
    const weft_abi_guard row = {outer, slopes, add_base(p, without_constant(p, g->form)),
                                poly_constant_term(g->form), g->is_inequality};
    LIST_PUSH(p->values.m->memory, p->guards, row);
    LIST_PUSH(p->values.m->memory, p->domains, g);
    return p->guards.count;
}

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

static void add_address(planner *p, const poly *offset, weft_abi_address *at)
{
    const poly *form = without_constant(p, offset);
    at->constant = poly_constant_term(offset);
    at->scale = take_scale(p, &form);
    at->slopes = add_slopes(p, form, (int)p->plan.axes);
    at->base = add_base(p, form);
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

/* ---- Plans ---- */

static planner start_plan(value_writer values, trace *t)
{
    values.m = &t->algebra;
    values.lost = ir_new_var(values.unit, "lost", &ir_i64, (ir_place){0});
    values.count = WEFT_ABI_FIRST_VALUE;
    ir_append(&values.code,
              ir_declare(values.unit, values.lost, ir_integer(values.unit, &ir_i64, 0)));
    return (planner){values, t, .plan.axes = t->axes};
}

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
                           ir_var *wants_all)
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

typedef LIST(int64_t) word_list;

static void add_words(arena *memory, word_list *words, const void *rows, size_t bytes)
{
    for (size_t k = 0; k < bytes / sizeof(int64_t); k++)
        LIST_PUSH(memory, *words, ((const int64_t *)rows)[k]);
}

#define ADD_ROWS(memory, words, rows, list)                                                    \
    ((rows).start = (rows).count ? (rows).start : (words).count, (rows).count += (list).count, \
     add_words(memory, &(words), (list).items, (size_t)(list).count * sizeof *(list).items))

static ir_var *table_of(planner *p)
{
    ir_unit *unit = p->values.unit;
    arena *memory = p->values.m->memory;
    weft_abi_plan plan = p->plan;
    word_list words = {0};
    LIST(weft_abi_span) spans = {0};
    FOR_EACH(s, p->spans) LIST_PUSH(memory, spans, s->row);
    add_words(memory, &words, &plan, sizeof plan);
    ADD_ROWS(memory, words, plan.arrays, p->arrays);
    ADD_ROWS(memory, words, plan.guards, p->guards);
    ADD_ROWS(memory, words, plan.spans, spans);
    FOR_EACH(s, p->spans) ADD_ROWS(memory, words, plan.bounds, s->bounds);
    ADD_ROWS(memory, words, plan.sites, p->sites);
    plan.value_count = p->values.count;
    *(weft_abi_plan *)words.items = plan;

    ir_var *table =
        ir_new_var(unit, "plan", ir_array_type(unit, &ir_i64, words.count), (ir_place){0});
    table->storage = VAR_TABLE;
    table->data = arena_copy(unit->memory, words.items, (size_t)table->type->bytes);
    return table;
}

static ir_expr *is_given(ir_unit *unit, ir_var *pointer)
{
    return ir_binary(unit, OP_NOT_EQUAL, ir_use(unit, pointer), ir_integer(unit, pointer->type, 0));
}

/* if (values) { ... } return plan; */
static ir_block finish_plan(planner *p)
{
    ir_unit *unit = p->values.unit;
    ir_block block = {0};
    ir_append(&block, ir_if(unit, is_given(unit, p->values.values), p->values.code));
    ir_append(&block, ir_new_stmt(unit, STMT_RETURN, (ir_place){0}));
    block.last->value = ir_address(unit, ir_use(unit, table_of(p)));
    return block;
}

/* For what is not affine in the indices, a launch tries a few items on their own. */
static void plan_one_item(planner *all, const footprints *found, value_writer values,
                          ir_var *wants_all, ir_block *out)
{
    trace *t = trace_kernel(values.unit, all->trace->points->kernel, TRACE_ONE_ITEM);
    const footprints own = find_item_footprints(t, all->trace);
    if (own.bounds.count) {
        planner one = start_plan(values, t);
        add_footprints(&one, &own, find_dependence_sites(t, MAX_ITEM_SITES), wants_all);
        mark_contests(all, found, &one);
        all->plan.flags |= WEFT_ABI_ITEM_PLAN;
        ir_append(out, ir_if(values.unit, is_given(values.unit, values.item), finish_plan(&one)));
    }
    trace_destroy(t);
}

void build_footprints(ir_unit *unit, ir_kernel *kernel)
{
    if (!kernel->arrays.count) return;
    const char *name =
        arena_format(unit->memory, "weft_%s_%s_footprint", unit->tag, kernel->function->name);
    ir_function *entry = ir_new_function(unit, name, (ir_place){0});
    const ir_type *numbers = ir_pointer_type(unit, &ir_i64);
    entry->linkage = LINKAGE_ENTRY;
    entry->result = numbers;
    ir_set_text(unit, &entry->attributes, "prefix", "WEFT_FOOTPRINT ");
    value_writer values = {.unit = unit, .kernel = kernel};
    values.arguments = ir_add_parameter(unit, entry, "arguments", ir_pointer_type(unit, &ir_void));
    values.item = ir_add_parameter(unit, entry, "item", numbers);
    ir_var *wants_all = ir_add_parameter(unit, entry, "wants_all", &ir_bool);
    values.values = ir_add_parameter(unit, entry, "values", numbers);

    trace *t = trace_kernel(unit, kernel, TRACE_ALL_ITEMS);
    const footprints found = find_footprints(t);
    planner all = start_plan(values, t);
    add_extents(&all);
    add_footprints(&all, &found, find_dependence_sites(t, MAX_SITES), wants_all);
    mark_contests(&all, &found, &all);
    if (has_doubtful_accesses(t)) plan_one_item(&all, &found, values, wants_all, &entry->body);
    append_block(&entry->body, finish_plan(&all));
    LIST_PUSH(unit->memory, unit->entries, entry);
    trace_destroy(t);
}
