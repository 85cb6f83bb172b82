/* Turns traced accesses into possible ones. Whatever is left out makes an access larger: a guard
 * that has a symbol is dropped, and an offset that rests on an assumption which no launch can check
 * becomes "anywhere". */
#include "analysis/independence.h"

#include <string.h>

#include "ir/loops.h"

/* Tables of pointers to tables are numbered as one, with this many bytes for each. If two places
 * get one number, the proof only finds more conflicts. */
enum { TABLE_BYTES = 1 << 20 };
enum { MAX_ACCESSES = 2048 };

bool lies_in(const traced_access *access, const traced_loop *loop)
{
    const traced_loop *own = access->loop;
    while (own && own != loop) own = own->outer;
    return own == loop;
}

unsigned outer_indices(const ir_kernel *kernel, int axis)
{
    ir_var *const *indices = kernel->function->parameters.items;
    const int64_t own = ir_attribute_integer(indices[axis]->attributes, "depth");
    unsigned outer = 0;
    for (int d = 0; d < kernel->dimensions; d++) {
        const int64_t depth = ir_attribute_integer(indices[d]->attributes, "depth");
        if (depth < own || (depth == own && d > axis)) outer |= 1U << d;
    }
    return outer;
}

/* ---- Promises ---- */

/* Whether one iteration of a loop, or with NULL one item, may write an array before this read. */
static bool may_follow_write(const trace *t, const traced_access *read, const traced_loop *loop)
{
    const traced_loop *around = read->loop == loop ? NULL : read->loop;
    while (around && around->outer != loop) around = around->outer;
    FOR_EACH(a, t->accesses)
        if (a->object == read->object && a->access.is_written && lies_in(a, loop) &&
            (a < read || t->has_labels || (around && lies_in(a, around))))
            return true;
    return false;
}

/* Under `do concurrent`, iterations may share a byte if each writes it before it reads it. */
static void add_promise(const trace *t, possible_access *p, const char *promise, int axis,
                        const traced_loop *loop)
{
    const traced_access *a = p->traced;
    if (!promise) return;
    if (strcmp(promise, LOOP_THREADS) == 0)
        p->fields.promised |= 1 << axis;
    else if (strcmp(promise, LOOP_CONCURRENT) == 0 &&
             (a->access.is_written || !may_follow_write(t, a, loop)))
        p->fields.promised_if_alone |= 1 << axis;
}

static void add_promises(const trace *t, possible_access *p)
{
    const ir_kernel *kernel = t->points->kernel;
    const traced_access *a = p->traced;
    const char *unproven = ir_attribute_text(kernel->attributes, "unproven");
    const bool is_unvouched = a->array && ir_attribute_of(a->array->attributes, "unvouched") &&
                              t->arrays[a->array - kernel->arrays.items].is_written;
    for (int d = 0; d < kernel->dimensions; d++) {
        const ir_var *index = kernel->function->parameters.items[d];
        if (!a->array)
            p->fields.promised |= 1 << d; /* each item or group has its own */
        else if (index->extents.count)
            add_promise(t, p, ir_attribute_text(index->attributes, "parallel"), d, NULL);
        else if (!unproven && is_unvouched)
            p->fields.promised_if_shared |= 1 << d;
        else
            add_promise(t, p, unproven ? unproven : LOOP_THREADS, d, NULL);
    }
    for (const traced_loop *loop = a->loop; loop; loop = loop->outer) {
        if (loop->axis == NO_AXIS) continue;
        add_promise(t, p, ir_attribute_text(loop->stmt->attributes, "parallel"), loop->axis, loop);
        if (loop->stmt->kind != STMT_ITEMS) continue;
        p->fields.nest_axes |= 1 << loop->axis;
        FOR_EACH(each, t->loops)
            if (*each == loop) p->fields.nest = each - t->loops.items + 1;
    }
}

/* ---- Symbols ---- */

static bool has_symbols(algebra *m, const poly *p)
{
    return poly_symbolic_part(m, p)->count;
}

static const guard *without_symbols(algebra *m, const guard *g)
{
    if (!g) return NULL;
    const guard *rest = without_symbols(m, g->rest);
    if (!g->is_inequality || has_symbols(m, g->form)) return rest;
    const path kept = path_at_least_zero(m, (path){1, {rest}}, g->form);
    return kept.count ? kept.ways[0] : rest;
}

/* The place of the stored pointer that an offset counts from, or NULL. `table` is its array. */
static const poly *row_of(algebra *m, const poly *symbolic, const object **table)
{
    const term *only = symbolic->terms;
    if (symbolic->count != 1 || only->coefficient != 1 || only->axis != NO_AXIS || only->factors[1])
        return NULL;
    const origin *slot = m->uniforms.items[only->factors[0] - 1]->slot;
    if (!slot) return NULL;
    const poly *holder = poly_symbolic_part(m, slot->offset);
    *table = slot->object;
    if (!holder->count) return slot->offset;
    const object *outer = NULL;
    return poly_add(m, poly_add(m, slot->offset, -1, holder), TABLE_BYTES,
                    row_of(m, holder, &outer));
}

static void split_offset(const possible_accesses *all, possible_access *p)
{
    algebra *m = &all->trace->algebra;
    const poly *symbolic = poly_symbolic_part(m, p->offset);
    if (!symbolic->count) return;
    uniform sources = {.axes = 0};
    poly_add_sources(m, symbolic, &sources);
    p->fields.symbol = symbolic->id + 1;
    p->fields.symbol_axes = sources.axes;
    p->fields.symbol_arrays = sources.arrays;
    p->offset = poly_add(m, p->offset, -1, symbolic);

    const object *table = NULL;
    if ((p->row = row_of(m, symbolic, &table))) {
        p->fields.flags |= WEFT_ABI_ACCESS_IN_ROW;
        p->fields.row.array = table->array - all->trace->points->kernel->arrays.items;
        return;
    }
    const poly *steps =
        poly_multiply(m, poly_common_factor(m, symbolic), poly_axis(m, all->axes - 1));
    p->offset = poly_add(m, p->offset, 1, steps);
}

/* ---- Assumptions ---- */

unsigned bounded_axes(const guard *g)
{
    unsigned axes = (1U << INDEX_AXES) - 1;
    for (; g; g = g->rest) axes |= poly_axes(g->form);
    return axes;
}

/* Returns whether a launch can check them. Addresses wrap as 64-bit integers do, so one of those
 * with a symbol needs no check. */
static bool add_assumptions(possible_accesses *all, const possible_access *p)
{
    algebra *m = &all->trace->algebra;
    for (const fit *f = p->traced->fits; f; f = f->rest) {
        if (!f->form) return false;
        const bool is_wide = f->greatest > UINT32_MAX;
        if (is_wide && has_symbols(m, f->form)) continue;
        const assumption a = {p->fields.at.array, without_symbols(m, f->within), f};
        if (has_symbols(m, f->form) || (!is_wide && poly_axes(f->form) & ~bounded_axes(a.domain)))
            return false;
        const int64_t key[] = {a.array,  (intptr_t)a.domain, (intptr_t)f->form,
                               f->least, f->greatest,        (intptr_t)all->trace};
        void **is_listed = intern(m, key, sizeof key);
        if (!*is_listed) LIST_PUSH(m->memory, all->assumptions, a);
        *is_listed = all->trace;
    }
    return true;
}

/* ---- The list ---- */

/* Joins two that are alike, if their bytes meet or are side by side. */
static bool absorb(algebra *m, possible_access *known, const possible_access *p)
{
    weft_abi_access fields = p->fields;
    fields.bytes = known->fields.bytes;
    fields.line = known->fields.line;
    if (known->domain != p->domain || known->row != p->row ||
        known->traced->loop != p->traced->loop ||
        memcmp(&known->fields, &fields, sizeof fields) != 0)
        return false;
    if (!p->offset) return true;
    const poly *distance = poly_add(m, p->offset, -1, known->offset);
    if (!poly_is_constant(distance)) return false;
    const int64_t low = poly_constant_term(distance);
    if (low > known->fields.bytes || low < -p->fields.bytes) return false;
    if (low + p->fields.bytes > known->fields.bytes) known->fields.bytes = low + p->fields.bytes;
    if (low >= 0) return true;
    known->fields.bytes -= low;
    known->offset = p->offset;
    return true;
}

/* Floating sums that the program makes in order keep that order. */
static bool only_adds(const traced_access *a)
{
    return a->access.is_atomic && a->stmt->kind == STMT_ATOMIC && !a->stmt->target &&
           a->stmt->arguments.items[1]->type->kind == TYPE_INT &&
           (a->stmt->atomic == ATOMIC_ADD || a->stmt->atomic == ATOMIC_SUB);
}

static bool may_update(const traced_access *a)
{
    return a->access.is_written && (a->access.is_atomic || !a->offset);
}

static void add_access(possible_accesses *all, const traced_access *a)
{
    trace *t = all->trace;
    possible_access p = {.traced = a,
                         .offset = all->accesses.count < MAX_ACCESSES ? a->offset : NULL,
                         .fields = {.at.array = a->array
                                                    ? a->array - t->points->kernel->arrays.items
                                                    : -1 - a->object->id,
                                    .bytes = a->access.bytes,
                                    .flags = (a->access.is_written ? WEFT_ABI_ACCESS_WRITES : 0) |
                                             (may_update(a) ? WEFT_ABI_ACCESS_UPDATES : 0) |
                                             (only_adds(a) ? WEFT_ABI_ACCESS_ADDS : 0),
                                    .line = a->line}};
    add_promises(t, &p);
    if (p.offset && !add_assumptions(all, &p)) p.offset = NULL;
    if (p.offset) split_offset(all, &p);
    if (p.offset)
        p.domain = without_symbols(&t->algebra, a->within);
    else
        p.fields.flags |= WEFT_ABI_ACCESS_ANYWHERE;
    FOR_EACH(known, all->accesses)
        if (known->traced->object == a->object && absorb(&t->algebra, known, &p)) return;
    LIST_PUSH(t->algebra.memory, all->accesses, p);
}

possible_accesses find_possible_accesses(trace *t)
{
    possible_accesses all = {t, .axes = (t->axes > INDEX_AXES ? t->axes : INDEX_AXES) + 1};
    FOR_EACH(a, t->accesses)
        if (a->access.bytes > 0 && !(a->array && a->array->accumulator) &&
            !ir_attribute_of(a->stmt->attributes, "uncontested"))
            add_access(&all, a);
    return all;
}
