/* Reads affine forms off a kernel's trace. */
#include "analysis/affine.h"

#include <stdlib.h>

#include "analysis/trace.h"
#include "ir/tree.h"

/* ---- The kernel's arrays ---- */

/* How many whole strides an offset holds. Rows are rounded to the nearest, so that a stencil's
 * neighbours stay small shifts, and the fastest index down, which leaves a member's offset. */
static int64_t whole_strides(const poly *offset, const poly *stride, int axis)
{
    if (!stride->count) return 0;
    const term *leading = &stride->terms[stride->count - 1];
    const int64_t have = poly_coefficient(offset, leading), size = leading->coefficient;
    const int64_t whole = have / size, left = have % size;
    if (!poly_is_constant(stride)) return left ? 0 : whole;
    if (size < 0) return whole;
    if (axis == 0) return whole - (left < 0);
    return whole + (left > size / 2) - (-left > size / 2);
}

static void describe_offset(algebra *m, const poly *offset, kernel_access *access)
{
    const poly *rest = poly_slope(m, offset, NO_AXIS);
    for (int d = INDEX_AXES - 1; d >= 0; d--) {
        const poly *stride = poly_slope(m, offset, d);
        const int64_t shift = whole_strides(rest, stride, d);
        const poly *less = poly_add(m, rest, -shift, stride);
        access->stride[d] = poly_expr(m, stride);
        access->shift[d] = less ? shift : 0;
        if (less) rest = less;
    }
    access->constant = poly_constant_term(rest);
    const poly *base = poly_plus(m, rest, -access->constant);
    access->base = poly_expr(m, base);
    const poly *family =
        poly_add(m, poly_add(m, offset, -1, poly_slope(m, offset, NO_AXIS)), 1, base);
    access->is_affine = family;
    access->family = family ? family->id : 0;
}

void list_accesses(ir_unit *unit, ir_kernel *kernel)
{
    trace *t = trace_kernel(unit, kernel, TRACE_ALL_ITEMS);
    for (int k = 0; k < kernel->arrays.count; k++) {
        const struct access_set set = {.is_complete = !t->arrays[k].is_incomplete};
        kernel->arrays.items[k].accesses = arena_copy(unit->memory, &set, sizeof set);
    }
    FOR_EACH(a, t->accesses) {
        if (!a->array || a->array->accumulator) continue;
        if (a->offset && !(poly_axes(a->offset) >> INDEX_AXES))
            describe_offset(&t->algebra, a->offset, &a->access);
        LIST_PUSH(unit->memory, a->array->accesses->list, a->access);
    }
    trace_destroy(t);
}

/* ---- Loops, and a group's arrays ---- */

/* Whether a polynomial is a small whole number of some unit, and which. */
static bool is_small(const poly *p, int64_t unit, int64_t *units)
{
    if (!poly_is_constant(p) || poly_constant_term(p) % unit) return false;
    *units = poly_constant_term(p) / unit;
    return llabs(*units) <= AFFINE_LARGEST;
}

static bool describe_counter(const traced_loop *loop, affine_counter *counter)
{
    *counter = (affine_counter){.loop = loop->stmt, .var = loop->counter};
    for (const traced_loop *l = loop; l; l = l->outer)
        counter->in_items |= l->stmt->kind == STMT_ITEMS;
    return loop->counter && is_small(loop->first, 1, &counter->first) &&
           is_small(loop->trips, 1, &counter->count) && counter->count > 0;
}

/* Moves the terms of a loop, and of those around it, from an offset to a subscript. Returns what is
 * left of the offset, or NULL. */
static const poly *take_counters(algebra *m, const traced_loop *loop, const poly *offset,
                                 affine_subscript *s)
{
    if (loop) offset = take_counters(m, loop->outer, offset, s);
    if (!loop || !offset || loop->axis == NO_AXIS || !(poly_axes(offset) >> loop->axis & 1))
        return offset;
    affine_counter counter;
    if (!describe_counter(loop, &counter) ||
        !is_small(poly_slope(m, offset, loop->axis), s->element->type->bytes, &counter.factor))
        return NULL;
    LIST_PUSH(m->unit->memory, s->counters, counter);
    return poly_substitute(m, offset, loop->axis, poly_constant(m, -counter.first));
}

static void add_subscript(algebra *m, const traced_access *a, affine_forms *forms)
{
    affine_subscript s = {.element = a->access.lvalue, .array = a->object->var};
    const poly *offset = a->offset;
    for (; s.element->kind == EXPR_MEMBER; s.element = s.element->a)
        offset = poly_plus(m, offset, -s.element->field->offset);
    const int64_t bytes = s.element->type->bytes;
    if (bytes && bytes == s.array->type->element->bytes &&
        is_small(take_counters(m, a->loop, offset, &s), bytes, &s.constant))
        LIST_PUSH(m->unit->memory, forms->subscripts, s);
}

affine_forms find_affine_forms(ir_unit *unit, ir_kernel *kernel)
{
    affine_forms forms = {0};
    trace *t = trace_kernel(unit, kernel, TRACE_ALL_ITEMS);
    FOR_EACH(a, t->accesses)
        if (!a->array && a->access.lvalue && !a->access.in_helper && !a->may_wrap)
            add_subscript(&t->algebra, a, &forms);
    FOR_EACH(loop, t->loops)
        if ((*loop)->trips && !poly_axes((*loop)->trips))
            LIST_PUSH(unit->memory, forms.loops,
                      (affine_loop){(*loop)->stmt, poly_expr(&t->algebra, (*loop)->trips)});
    trace_destroy(t);
    return forms;
}

const affine_subscript *affine_subscript_of(const affine_forms *forms, const ir_expr *element)
{
    FOR_EACH(s, forms->subscripts)
        if (s->element == element) return s;
    return NULL;
}

const ir_expr *affine_trips_of(const affine_forms *forms, const ir_stmt *loop)
{
    FOR_EACH(known, forms->loops)
        if (known->loop == loop) return known->trips;
    return NULL;
}
