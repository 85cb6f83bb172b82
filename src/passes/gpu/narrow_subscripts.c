/* Computes subscripts in 32 bits, in a variant whose arrays are small.
 *
 * Each step of an offset stays within its array, so each term fits, and so does each partial sum.
 * What is inside a term may not, and keeps its own type. A small constant is taken out of it, so
 * that neighbouring accesses can share an address. */
#include "passes/gpu/queries.h"

enum { SMALL_CONSTANT = 1 << 16, LEAST_ELEMENT_BYTES = 4 };

static ir_expr *narrowed(ir_unit *unit, ir_expr *term)
{
    if (term->kind == EXPR_BINARY && (term->op == OP_ADD || term->op == OP_SUBTRACT) &&
        term->b->kind == EXPR_CONSTANT && term->b->integer > 0 && term->b->integer < SMALL_CONSTANT)
        return ir_binary(unit, term->op, ir_convert(unit, term->a, &ir_i32),
                         ir_convert(unit, term->b, &ir_i32));
    return ir_convert(unit, term, &ir_i32);
}

static bool narrow(ir_expr *expr, void *unit)
{
    if (expr->kind != EXPR_DEREF || expr->type->bytes < LEAST_ELEMENT_BYTES) return true;
    const ir_expr *base = expr->a;
    bool has_rows = false;
    for (; base->kind == EXPR_OFFSET; base = base->a) has_rows |= base->stride != NULL;
    /* Arithmetic that the user wrote out is already as wide as they chose. */
    if (!has_rows || (base->kind != EXPR_VAR && base->kind != EXPR_MEMBER)) return true;
    for (ir_expr *offset = expr->a; offset != base; offset = offset->a) {
        offset->b = narrowed(unit, offset->b);
        if (offset->stride) offset->stride = narrowed(unit, offset->stride);
    }
    return true;
}

void narrow_subscripts(ir_unit *unit, ir_kernel *kernel)
{
    if (!setting(kernel, "small")) return;
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(function, functions)
        ir_walk_block((*function)->body, &(ir_visitor){NULL, narrow, unit});
}
