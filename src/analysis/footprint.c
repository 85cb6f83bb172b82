/* Each access gives a box of subscripts, in which the loops around it have run to their ends. The
 * boxes of an array merge as long as their ends differ by constants, as a stencil's do. */
#include "analysis/footprint.h"

#include <weft/abi_footprint.h>

/* Limits on what one launch works out. Past them it knows less. */
enum { MAX_CERTAIN_BOUNDS = 256, MAX_ITEM_BOUNDS = 16, MAX_POSSIBLE_BOUNDS = 64 };
enum { MAX_REACH_BOUNDS = 8 };

static int64_t index_of(const trace *t, const ir_array *array)
{
    return array - t->points->kernel->arrays.items;
}

static int rank_of(const ir_array *array)
{
    return array->parameter->extents.count ? array->parameter->extents.count : 1;
}

/* ---- Boxes ---- */

/* The byte at which the element with these subscripts starts. */
static const poly *offset_of(trace *t, const ir_array *array, const poly *const *subscripts)
{
    algebra *m = &t->algebra;
    const poly *element = subscripts[0];
    for (int d = 1; d < rank_of(array); d++)
        element = poly_add(m, poly_multiply(m, element, t->arrays[index_of(t, array)].extents[d]),
                           1, subscripts[d]);
    return poly_add(m, poly_constant(m, 0), array->element->bytes, element);
}

static const poly *element_at(algebra *m, const poly *offset, int64_t bytes)
{
    const int64_t within = (poly_constant_term(offset) % bytes + bytes) % bytes;
    offset = poly_plus(m, offset, -within);
    return offset ? poly_divide(m, offset, bytes) : NULL;
}

/* Returns the byte of that element at which an access starts, or -1 if it is not within one. */
static int64_t find_subscripts(trace *t, const traced_access *a, const poly **subscripts)
{
    algebra *m = &t->algebra;
    const int64_t bytes = a->array->element->bytes;
    if (!a->offset || bytes <= 0) return -1;
    FOR_EACH(s, a->subscripts) subscripts[s->dimension] = s->index;
    if (rank_of(a->array) == 1 && !subscripts[0]) subscripts[0] = element_at(m, a->offset, bytes);
    const poly *rest = poly_add(m, a->offset, -1, offset_of(t, a->array, subscripts));
    if (!poly_is_constant(rest)) return -1;
    const int64_t first = poly_constant_term(rest);
    return first >= 0 && first <= bytes - a->access.bytes ? first : -1;
}

static const poly *end_of(algebra *m, const poly *p, const traced_loop *loop, bool wants_high)
{
    for (; p && loop; loop = loop->outer) {
        if (loop->axis == NO_AXIS || !(poly_axes(p) >> loop->axis & 1)) continue;
        const poly *slope = poly_slope(m, p, loop->axis);
        if (!poly_is_constant(slope)) return NULL;
        const bool is_last = wants_high == (poly_constant_term(slope) > 0);
        p = poly_substitute(m, p, loop->axis,
                            is_last ? poly_plus(m, loop->trips, -1) : poly_constant(m, 0));
    }
    return p && !(poly_axes(p) >> INDEX_AXES) ? p : NULL;
}

static footprint_box box_of(trace *t, const traced_access *a)
{
    const poly *subscripts[WEFT_ABI_MAX_RANK] = {0};
    const int64_t first = find_subscripts(t, a, subscripts);
    footprint_box box = {true, .first_byte = first, .last_byte = first + a->access.bytes - 1};
    for (int d = 0; first >= 0 && d < rank_of(a->array); d++)
        box.subscripts[d] = (interval){end_of(&t->algebra, subscripts[d], a->loop, false),
                                       end_of(&t->algebra, subscripts[d], a->loop, true)};
    return box;
}

static const poly *outer_end(algebra *m, const poly *a, const poly *b, bool wants_high)
{
    const poly *gap = poly_add(m, a, -1, b);
    if (!poly_is_constant(gap)) return NULL;
    return wants_high == (poly_constant_term(gap) > 0) ? a : b;
}

static void merge_box(algebra *m, footprint_box *box, const footprint_box *more)
{
    if (!box->is_used) *box = *more;
    if (more->first_byte < box->first_byte) box->first_byte = more->first_byte;
    if (more->last_byte > box->last_byte) box->last_byte = more->last_byte;
    for (int d = 0; d < WEFT_ABI_MAX_RANK; d++) {
        interval *own = &box->subscripts[d];
        *own = (interval){outer_end(m, own->low, more->subscripts[d].low, false),
                          outer_end(m, own->high, more->subscripts[d].high, true)};
    }
}

static const poly *index_terms(algebra *m, const poly *offset)
{
    const poly *sum = poly_constant(m, 0);
    for (int d = 0; d < INDEX_AXES; d++)
        sum = poly_add(m, sum, 1, poly_multiply(m, poly_slope(m, offset, d), poly_axis(m, d)));
    return sum;
}

array_footprint footprint_of(trace *t, const ir_array *array)
{
    algebra *m = &t->algebra;
    const poly *none = poly_constant(m, 0);
    array_footprint f = {.rank = rank_of(array), .stride = none};
    if (t->arrays[index_of(t, array)].is_incomplete) {
        f.reads.is_used = array->is_read;
        f.writes.is_used = array->is_written;
        f.both.is_used = true;
        f.stride = NULL;
    }
    FOR_EACH(a, t->accesses) {
        if (a->array != array) continue;
        const poly *own = index_terms(m, a->offset);
        if (f.stride && f.stride != own) f.stride = own && f.both.is_used ? none : own;
        const footprint_box box = box_of(t, a);
        if (!a->access.is_written || a->access.is_atomic) merge_box(m, &f.reads, &box);
        if (a->access.is_written) merge_box(m, &f.writes, &box);
        merge_box(m, &f.both, &box);
    }
    if (array->accumulator) f.stride = NULL;
    return f;
}

/* ---- Bounds ---- */

typedef struct {
    trace *trace;
    footprints found;
    int limit; /* on how many bounds there may be */
} bounder;

/* Adds `bytes` bytes at an offset, or with 1 a subscript. `b` gives the key, less its form. */
static bool add_bound(bounder *w, footprint_bound b, const poly *form, int64_t bytes)
{
    algebra *m = &w->trace->algebra;
    if (!form || __builtin_add_overflow(poly_constant_term(form), bytes - 1, &b.greatest))
        return false;
    b.least = poly_constant_term(form);
    b.key.form = poly_plus(m, form, -b.least);
    footprint_bound **known = (footprint_bound **)intern(m, &b.key, sizeof b.key);
    if (!*known) {
        if (w->found.bounds.count >= w->limit) return false;
        *known = arena_copy(m->memory, &b, sizeof b);
        LIST_PUSH(m->memory, w->found.bounds, *known);
    }
    if (b.least < (*known)->least) (*known)->least = b.least;
    if (b.greatest > (*known)->greatest) (*known)->greatest = b.greatest;
    return true;
}

static bool has_bytes(const bounder *w, const footprint_bound *like)
{
    FOR_EACH(b, w->found.bounds)
        if ((*b)->key.kind == WEFT_ABI_CERTAIN_BYTES && (*b)->key.array == like->key.array &&
            (*b)->key.domain == like->key.domain)
            return true;
    return false;
}

/* Subscripts within their extents keep the bytes there too. The bytes of one such access still show
 * that the pointer is followed. */
static void bound_certain(bounder *w, const traced_access *a)
{
    const bool is_subscripted =
        a->subscripts.count == rank_of(a->array) &&
        find_subscripts(w->trace, a, (const poly *[WEFT_ABI_MAX_RANK]){0}) >= 0;
    for (int k = 0; k < a->certain.count; k++) {
        footprint_bound b = {.key = {WEFT_ABI_CERTAIN_BYTES, index_of(w->trace, a->array),
                                     .domain = a->certain.ways[k]}};
        if (a->access.bytes > 0 && !(is_subscripted && has_bytes(w, &b)))
            add_bound(w, b, a->offset, a->access.bytes);
        b.key.kind = WEFT_ABI_CERTAIN_SUBSCRIPT;
        FOR_EACH(s, a->subscripts) {
            b.key.dimension = s->dimension;
            add_bound(w, b, s->index, 1);
        }
    }
}

static void bound_somewhere(bounder *w, const traced_access *a)
{
    for (int k = 0; k < a->certain.count; k++) {
        const footprint_bound b = {.key = {WEFT_ABI_CERTAIN_SOMEWHERE, index_of(w->trace, a->array),
                                           .domain = a->certain.ways[k]}};
        add_bound(w, b, poly_constant(&w->trace->algebra, 0), 1);
    }
}

/* A box also holds the corners that a stencil leaves out. Bytes that may be written are copied back
 * from a device, so it serves only for an array that is not. */
static bool bound_by_box(bounder *w, const ir_array *array, const array_footprint *f)
{
    algebra *m = &w->trace->algebra;
    const poly *lows[WEFT_ABI_MAX_RANK] = {0}, *highs[WEFT_ABI_MAX_RANK] = {0};
    for (int d = 0; d < f->rank; d++) {
        lows[d] = f->both.subscripts[d].low;
        highs[d] = f->both.subscripts[d].high;
    }
    const poly *low = poly_add(m, offset_of(w->trace, array, lows), -1, f->stride);
    const poly *high = poly_add(m, offset_of(w->trace, array, highs), -1, f->stride);
    const footprint_bound b = {
        .key = {WEFT_ABI_POSSIBLE_BYTES, .array = index_of(w->trace, array)}};
    return !f->writes.is_used && low && high && !poly_axes(low) && !poly_axes(high) &&
           add_bound(w, b, poly_plus(m, low, f->both.first_byte), 1) &&
           add_bound(w, b, poly_plus(m, high, f->both.last_byte), 1);
}

static bool bound_possible(bounder *w, const ir_array *array, const array_footprint *f)
{
    const int64_t index = index_of(w->trace, array);
    const bool is_boxed = bound_by_box(w, array, f);
    FOR_EACH(a, w->trace->accesses) {
        if (a->array != array) continue;
        const footprint_bound b = {.key = {WEFT_ABI_POSSIBLE_BYTES, index, .domain = a->within}};
        if (!is_boxed && !add_bound(w, b, poly_add(&w->trace->algebra, a->offset, -1, f->stride),
                                    a->access.bytes))
            return false;
        for (const fit *x = a->fits; x; x = x->rest) {
            const footprint_bound check = {
                .key = {WEFT_ABI_ASSUMPTION, index, 0, x->least, x->greatest, .domain = x->within}};
            if (!add_bound(w, check, x->form, 1)) return false;
        }
    }
    return true;
}

/* An array with extents is never refused for where it lies, so it needs none of these. */
static bool bound_reach(bounder *w, const ir_array *array)
{
    trace *t = w->trace;
    if (t->has_labels || t->arrays[index_of(t, array)].is_incomplete || array->accumulator ||
        array->parameter->extents.count)
        return false;
    FOR_EACH(a, t->accesses)
        if (a->array == array && !a->needs) return false;
    FOR_EACH(a, t->accesses) {
        const footprint_bound b = {
            .key = {WEFT_ABI_REACHED, index_of(t, array), .domain = a->needs}};
        if (a->array == array && !add_bound(w, b, poly_constant(&t->algebra, 0), 1)) return false;
    }
    return true;
}

footprints find_footprints(trace *all)
{
    const ir_kernel *kernel = all->points->kernel;
    bounder w = {all, .limit = MAX_CERTAIN_BOUNDS};
    FOR_EACH(a, all->accesses)
        if (a->array) bound_certain(&w, a);
    FOR_EACH(a, all->accesses)
        if (a->array && !a->offset && !a->array->accumulator) bound_somewhere(&w, a);
    w.found.arrays = ARENA_ARRAY(all->algebra.memory, array_footprint, kernel->arrays.count);
    FOR_EACH(array, kernel->arrays) {
        array_footprint *f = &w.found.arrays[index_of(all, array)];
        *f = footprint_of(all, array);
        w.limit = w.found.bounds.count + MAX_REACH_BOUNDS;
        f->may_be_unreached = bound_reach(&w, array);
        const int before = w.found.bounds.count;
        w.limit = before + MAX_POSSIBLE_BOUNDS;
        if (!f->stride || bound_possible(&w, array, f)) continue;
        f->stride = NULL;
        w.found.bounds.count = before;
    }
    return w.found;
}

/* ---- One item ---- */

static bool is_doubtful(const traced_access *a)
{
    return a->array && (!a->offset || !a->certain.count);
}

bool has_doubtful_accesses(const trace *all)
{
    FOR_EACH(a, all->accesses)
        if (is_doubtful(a)) return true;
    return false;
}

footprints find_item_footprints(trace *one, const trace *all)
{
    bounder w = {one, .limit = MAX_ITEM_BOUNDS};
    FOR_EACH(a, all->accesses)
        if (is_doubtful(a)) *intern(&one->algebra, &a->access.lvalue, sizeof(ir_expr *)) = one;
    FOR_EACH(a, one->accesses)
        if (a->array && *intern(&one->algebra, &a->access.lvalue, sizeof(ir_expr *)))
            bound_certain(&w, a);
    return w.found;
}
