/* A symbol is an axis like any other. Where it is sure to have one value at both points, they agree
 * on that axis, and it drops out. */
#include "support/conflict.h"

#include <stddef.h>

bool accesses_clash(const weft_abi_access *a, const weft_abi_access *b)
{
    return (a->flags | b->flags) & WEFT_ABI_ACCESS_WRITES &&
           !(a->flags & b->flags & WEFT_ABI_ACCESS_ADDS);
}

/* Lets the last axis run both ways, further than any array reaches. */
static void free_symbol(struct touch *touch, int axis, struct domain *domain)
{
    const wide slope = (wide)touch->at.scale * touch->at.slopes[axis];
    const wide size = slope < 0 ? -slope : slope;
    *domain = *touch->domain;
    domain->box.hi[axis] = (int64_t)((INT64_C(1) << 48) / (size > 512 ? size : 512));
    domain->box.lo[axis] = -domain->box.hi[axis];
    touch->domain = domain;
}

enum finding conflict_find(const struct placed_access *a, const struct placed_access *b,
                           struct question question, int *budget)
{
    const weft_abi_access *first = a->fields, *second = b->fields;
    if (a->touch.domain->is_empty || b->touch.domain->is_empty) return WITNESS_NONE;
    if ((first->flags | second->flags) & WEFT_ABI_ACCESS_ANYWHERE) return WITNESS_FOUND;

    struct witness w = {
        question.axes, {a->touch, b->touch}, question.same, .apart = {1U << question.axis}};
    struct domain domains[2];
    for (int side = 0; side < 2; side++)
        free_symbol(&w.touches[side], question.axes - 1, &domains[side]);
    const bool is_steady =
        !((first->symbol_arrays | second->symbol_arrays) & question.changing_arrays);
    if (is_steady && first->symbol == second->symbol &&
        !(first->symbol_axes & ~(int64_t)question.same)) {
        w.same |= 1U << (question.axes - 1);
        w.touches[0].row.slopes = NULL;
    } else if ((first->flags | second->flags) & WEFT_ABI_ACCESS_IN_ROW) {
        if (!(first->flags & second->flags & WEFT_ABI_ACCESS_IN_ROW) || !is_steady ||
            first->row.array != second->row.array || !question.rows_are_apart)
            return WITNESS_FOUND;
    }
    return witness_find(&w, budget);
}
