/* Symbols for the integers and stored pointers that a trace does not know. Two values get one
 * symbol only if they are sure to be equal: one write to a variable, one element of an array that
 * the kernel does not write, or one operation on the same operands. */
#include <weft/abi_footprint.h>

#include "analysis/tracer.h"

enum { KEY_WORDS = 6 };

unsigned open_axes(const tracer *t)
{
    const int axes = INDEX_AXES + t->loop_depth;
    return (1U << (axes < MAX_AXES ? axes : MAX_AXES + 1)) - 1;
}

/* Without a key it is a new one. */
static value named(tracer *t, value v, const ir_type *type, uniform model,
                   const void *const key[KEY_WORDS])
{
    void *fresh = NULL, **known = key ? intern(t->m, key, KEY_WORDS * sizeof *key) : &fresh;
    if (type->kind == TYPE_POINTER) type = &ir_u64;
    if (!*known) *known = (void *)uniform_symbol(t->m, type, model);
    return (value){VALUE_INTEGER, .wraps = type == &ir_u64, .number = poly_uniform(t->m, *known),
                   .fits = v.fits, .origins = v.origins};
}

static bool needs_name(const tracer *t, value v, const ir_type *type)
{
    return t->trace->scope == TRACE_SYMBOLS && type->kind == TYPE_INT && !v.number && !v.test;
}

value name_contents(tracer *t, value v, const cell *last, int64_t offset, const ir_type *type)
{
    if (!needs_name(t, v, type)) return v;
    while (last && (last->high <= offset || offset + type->bytes <= last->low))
        last = last->earlier;
    if (!last) return v;
    v.fits = NULL;
    return named(t, v, type, (uniform){.axes = last->axes},
                 (const void *[KEY_WORDS]){t->trace, last, type, poly_constant(t->m, offset)});
}

value name_load(tracer *t, value v, value at, const ir_type *type)
{
    const bool is_pointer = type->kind == TYPE_POINTER;
    if (!needs_name(t, v, is_pointer ? &ir_u64 : type)) return v;
    const ir_array *array = at.object->array;
    const int64_t index = array ? array - t->trace->points->kernel->arrays.items : 0;
    if (!array || !at.number ||
        (t->trace->arrays[index].is_written &&
         !(is_pointer && ir_attribute_of(array->attributes, "keeps_pointers"))))
        return named(t, v, type, (uniform){.axes = open_axes(t)}, NULL);
    uniform model = {.arrays = weft_abi_array_bit(index), .slot = is_pointer ? v.origins : NULL};
    poly_add_sources(t->m, at.number, &model);
    v.fits = at.fits;
    return named(t, v, type, model,
                 (const void *[KEY_WORDS]){t->trace, array, is_pointer ? NULL : type, at.number});
}

value name_result(tracer *t, value v, const ir_expr *expr, const value *operands, int count)
{
    const value a = operands[0], b = operands[count - 1];
    if (!needs_name(t, v, expr->type) || expr->kind == EXPR_CONVERT || !a.number || !b.number)
        return v;
    uniform model = {.axes = 0};
    poly_add_sources(t->m, a.number, &model);
    poly_add_sources(t->m, b.number, &model);
    v.fits = fits_join(t->m, a.fits, b.fits);
    const ir_expr *last = expr->kind == EXPR_BUILTIN ? expr->arguments.items[count - 1]
                          : expr->b                  ? expr->b
                                                     : expr->a;
    return named(t, v, expr->type, model,
                 (const void *[KEY_WORDS]){t->trace, &ir_op_rows[expr->op], expr->type, last->type,
                                           a.number, b.number});
}

const poly *name_either(tracer *t, const test *choice, value yes, value no)
{
    if (t->trace->scope != TRACE_BOUNDS || !yes.number || !no.number || yes.wraps || no.wraps)
        return NULL;
    const either both = {choice, yes.number, no.number};
    const uniform model = {.axes = open_axes(t),
                           .either = arena_copy(t->m->memory, &both, sizeof both)};
    return poly_uniform(t->m, uniform_symbol(t->m, &ir_i64, model));
}
