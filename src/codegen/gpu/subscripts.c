/* Prints subscripts in WEFT_OFFSET, which is 32 bits wide in a variant whose arrays are small.
 *
 * Each step of an offset stays within its array, so each term fits, and so does each partial sum.
 * What is inside a term may not, and keeps its own type. A small constant is taken out of it, so
 * that neighbouring accesses can share an address. */
#include <inttypes.h>

#include "codegen/gpu/kernel.h"

enum { SMALL_CONSTANT = 1 << 16, LEAST_ELEMENT_BYTES = 4 };

static const char *narrowed(printer *p, const ir_expr *term)
{
    if (term->kind == EXPR_BINARY && (term->op == OP_ADD || term->op == OP_SUBTRACT) &&
        term->b->kind == EXPR_CONSTANT && term->b->integer > 0 && term->b->integer < SMALL_CONSTANT)
        return print_format(p, "((WEFT_OFFSET)%s %s %" PRId64 ")", print_operand(p, term->a),
                            print_operator(term->op), term->b->integer);
    return print_format(p, "(WEFT_OFFSET)%s", print_operand(p, term));
}

static const char *subscript_of(printer *p, const ir_expr *offset)
{
    const char *term = narrowed(p, offset->b);
    if (offset->stride) term = print_format(p, "%s * %s", term, narrowed(p, offset->stride));
    if (offset->a->kind != EXPR_OFFSET) return term;
    return print_format(p, "%s + %s", subscript_of(p, offset->a), term);
}

const char *print_subscripted(printer *p, const ir_expr *expr)
{
    if (expr->kind != EXPR_DEREF || expr->a->kind != EXPR_OFFSET ||
        expr->type->bytes < LEAST_ELEMENT_BYTES)
        return NULL;
    const ir_expr *base = expr->a;
    bool has_rows = false;
    for (; base->kind == EXPR_OFFSET; base = base->a) has_rows |= base->stride != NULL;
    /* Arithmetic that the user wrote out is already as wide as they chose. */
    if (!has_rows || (base->kind != EXPR_VAR && base->kind != EXPR_MEMBER)) return NULL;
    return print_format(p, "%s[%s]", print_expr(p, base), subscript_of(p, expr->a));
}
