/* Turns a kernel's trace into the lists of accesses that emitters read. */
#include "analysis/trace.h"
#include "ir/tree.h"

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
        if (a->array->accumulator) continue;
        if (a->offset && !(poly_axes(a->offset) >> INDEX_AXES))
            describe_offset(&t->algebra, a->offset, &a->access);
        LIST_PUSH(unit->memory, a->array->accesses->list, a->access);
    }
    trace_destroy(t);
}
