/* The rows of a plan, and the table and function that hold them. */
#include "passes/plan.h"

#include "ir/writer.h"

enum { MAX_GUARDS = 512 }; /* domains lie on a launch's stack */
/* A factor so small cannot make a 128-bit sum overflow. */
enum { MAX_SCALE = 1 << 16 };

int64_t add_slopes(planner *p, const poly *form, int axes)
{
    const poly *slopes[MAX_AXES];
    for (int k = 0; k < axes; k++) slopes[k] = poly_slope(p->values.m, form, k);
    return values_add(&p->values, slopes, axes);
}

int64_t add_base(planner *p, const poly *form)
{
    const poly *base = poly_slope(p->values.m, form, NO_AXIS);
    return values_add(&p->values, &base, 1);
}

static const poly *without_constant(planner *p, const poly *form)
{
    return poly_plus(p->values.m, form, -poly_constant_term(form));
}

int64_t take_scale(planner *p, const poly **form)
{
    int64_t scale = 0;
    for (int k = 0; k < (*form)->count; k++)
        scale = greatest_common_divisor(scale, (*form)->terms[k].coefficient);
    if (!scale || scale > MAX_SCALE) return 1;
    *form = poly_divide(p->values.m, *form, scale);
    return scale;
}

int64_t add_domain(planner *p, const guard *g)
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

void add_address(planner *p, const poly *offset, weft_abi_address *at)
{
    const poly *form = without_constant(p, offset);
    at->constant = poly_constant_term(offset);
    at->scale = take_scale(p, &form);
    at->slopes = add_slopes(p, form, (int)p->plan.axes);
    at->base = add_base(p, form);
}

/* A domain that finds no room becomes the whole launch, which claims less. */
static int64_t domain_or_all(planner *p, const guard *g)
{
    const int64_t domain = add_domain(p, g);
    return domain < 0 ? 0 : domain;
}

void add_access(planner *p, const possible_access *access)
{
    weft_abi_access row = access->fields;
    row.domain = domain_or_all(p, access->domain);
    if (access->offset) add_address(p, access->offset, &row.at);
    if (access->offset && access->row) add_address(p, access->row, &row.row);
    LIST_PUSH(p->values.m->memory, p->accesses, row);
}

void add_assumption(planner *p, const assumption *a)
{
    weft_abi_assumption row = {
        {.array = a->array}, domain_or_all(p, a->domain), a->fit->least, a->fit->greatest};
    add_address(p, a->fit->form, &row.value);
    LIST_PUSH(p->values.m->memory, p->assumptions, row);
}

planner start_plan(value_writer values, trace *t)
{
    values.m = &t->algebra;
    values.lost = ir_new_var(values.unit, "lost", &ir_i64, (ir_place){0});
    values.count = WEFT_ABI_FIRST_VALUE;
    ir_append(&values.code,
              ir_declare(values.unit, values.lost, ir_integer(values.unit, &ir_i64, 0)));
    return (planner){values, t, .plan.axes = t->axes};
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
    ADD_ROWS(memory, words, plan.accesses, p->accesses);
    ADD_ROWS(memory, words, plan.assumptions, p->assumptions);
    plan.value_count = p->values.count;
    *(weft_abi_plan *)words.items = plan;

    ir_var *table =
        ir_new_var(unit, "plan", ir_array_type(unit, &ir_i64, words.count), (ir_place){0});
    table->storage = VAR_TABLE;
    table->data = arena_copy(unit->memory, words.items, (size_t)table->type->bytes);
    return table;
}

ir_expr *is_given(ir_unit *unit, ir_var *pointer)
{
    return ir_binary(unit, OP_NOT_EQUAL, ir_use(unit, pointer), ir_integer(unit, pointer->type, 0));
}

ir_block finish_plan(planner *p)
{
    ir_unit *unit = p->values.unit;
    ir_block block = {0};
    ir_append(&block, ir_if(unit, is_given(unit, p->values.values), p->values.code));
    ir_append(&block, ir_new_stmt(unit, STMT_RETURN, (ir_place){0}));
    block.last->value = ir_address(unit, ir_use(unit, table_of(p)));
    return block;
}

ir_function *new_host_function(ir_unit *unit, const ir_kernel *kernel, const char *ending,
                               value_writer *values)
{
    ir_function *entry = new_entry(
        unit,
        arena_format(unit->memory, "weft_%s_%s_%s", unit->tag, kernel->function->name, ending),
        (ir_place){0});
    ir_set_text(unit, &entry->attributes, "prefix", "WEFT_FOOTPRINT ");
    *values = (value_writer){.unit = unit, .kernel = kernel};
    values->arguments = ir_add_parameter(unit, entry, "arguments", ir_pointer_type(unit, &ir_void));
    values->item = ir_add_parameter(unit, entry, "item", ir_pointer_type(unit, &ir_i64));
    return entry;
}

ir_function *new_plan_function(ir_unit *unit, const ir_kernel *kernel, const char *ending,
                               value_writer *values)
{
    ir_function *entry = new_host_function(unit, kernel, ending, values);
    entry->result = values->item->type;
    ir_add_parameter(unit, entry, "wants_all", &ir_bool);
    values->values = ir_add_parameter(unit, entry, "values", entry->result);
    return entry;
}
