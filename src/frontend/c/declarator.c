/* Types with lengths that are known only at run time. libclang gives those lengths as children of
 * the declaration or the cast, innermost first, after the typedef or typeof that the type starts
 * from. C fixes a length where it is written, so one that could change later is saved. */
#include "frontend/c/lower.h"

enum { MAX_DEFINITION_SIZE = 48 };

/* Whether it has the same value for as long as its variables exist. */
static bool is_steady(lowering *l, const ir_expr *expr)
{
    if (!expr) return true;
    if (expr->kind == EXPR_VAR) return !facts_of(l, expr->var)->changes;
    if (expr->kind == EXPR_DEREF) return false;
    if (expr->kind == EXPR_CALL && reads_globals(l, expr->function)) return false;
    FOR_EACH(argument, expr->arguments)
        if (ir_holds_pointers((*argument)->type) || (*argument)->type->kind == TYPE_RECORD ||
            !is_steady(l, *argument))
            return false;
    if (expr->kind == EXPR_MEMBER && expr->a->type->is_union) return false;
    return is_steady(l, expr->a) && is_steady(l, expr->b) && is_steady(l, expr->c);
}

/* A copy with locals replaced by their definitions: `const int n = 4; double t[n]` has 4 elements,
 * and a group's array is sized by the kernel's parameters. */
static ir_expr *expanded(lowering *l, const ir_expr *expr)
{
    switch (expr->kind) {
    case EXPR_VAR: {
        const ir_expr *definition = facts_of(l, expr->var)->definition;
        return copy_of(l, definition ? definition : expr);
    }
    case EXPR_CONVERT: return fold_convert(l, expanded(l, expr->a), expr->type);
    case EXPR_UNARY: return fold_unary(l, expr->op, expanded(l, expr->a));
    case EXPR_BINARY: return fold_binary(l, expr->op, expanded(l, expr->a), expanded(l, expr->b));
    case EXPR_SELECT:
        return fold_select(l, expanded(l, expr->a), expanded(l, expr->b), expanded(l, expr->c));
    default: return copy_of(l, expr);
    }
}

void remember_definition(lowering *l, const ir_var *var, const ir_expr *first)
{
    if (var->type->kind != TYPE_INT || facts_of(l, var)->changes || !is_steady(l, first)) return;
    const ir_expr *definition = expanded(l, first);
    if (expr_size(definition) <= MAX_DEFINITION_SIZE) facts_of(l, var)->definition = definition;
}

typedef struct {
    const node *syntax;
    int first, left; /* the lengths not yet used are the children [first, left) */
    const c_type *base;
} declarator;

static int depth_of(CXType type)
{
    if (type.kind == CXType_Pointer) return 1 + depth_of(clang_getPointeeType(type));
    return type_is_array(type) ? 1 + depth_of(clang_getArrayElementType(type)) : 0;
}

/* A constant length has no child where an initialiser gave it. */
static const node *take_length(lowering *l, declarator *d, CXType array)
{
    if (array.kind == CXType_IncompleteArray || d->left == d->first) return NULL;
    const node *length = node_child(d->syntax, d->left - 1);
    if (!clang_isExpression(length->kind)) return NULL;
    if (array.kind == CXType_ConstantArray) {
        const ir_expr *constant = cursor_constant(l, length->cursor);
        if (!constant || constant->integer != clang_getArraySize(array)) return NULL;
    }
    d->left--;
    return length;
}

static const c_type *derive(lowering *l, declarator *d, CXType type)
{
    const CXCursor at = d->syntax->cursor;
    if (d->base && depth_of(type) == c_depth(d->base)) return d->base;
    if (!d->base && !type_is_variably_modified(type)) return c_type_of(l, type, at);
    if (type.kind == CXType_Pointer) return c_pointer(l, derive(l, d, clang_getPointeeType(type)));
    if (!type_is_array(type)) return c_type_of(l, type, at);

    const node *source = take_length(l, d, type);
    ir_expr *written = NULL;
    if (type.kind == CXType_ConstantArray)
        written = number_of(l, &ir_i64, clang_getArraySize(type));
    else if (source)
        written = expanded(l, fold_convert(l, lower_rvalue(l, source).expr, &ir_i64));
    ir_expr *length =
        is_steady(l, written) ? written : put_temporary(l, "length", copy_of(l, written));
    c_type *array = c_array(l, derive(l, d, clang_getArrayElementType(type)), length, at);
    array->written_length = written;
    return array;
}

/* The type of typeof's operand, where libclang's answer will not do: it hides lengths, and it shows
 * an array parameter as an array, though that is a pointer. */
static const c_type *type_of_operand(lowering *l, const node *operand)
{
    const CXType type = cursor_type(operand->cursor);
    if (type_is_variably_modified(type)) return lower_expression(l, operand, true).type;
    const node *bare = node_bare(l, operand);
    const bool is_pointer = bare->kind == CXCursor_BinaryOperator ||
                            clang_getCursorReferenced(bare->cursor).kind == CXCursor_ParmDecl;
    if (!type_is_array(type) || !is_pointer) return NULL;
    return c_decayed(l, c_type_of(l, type, operand->cursor));
}

const c_type *c_written_type(lowering *l, const node *n, int parts)
{
    const CXType type = cursor_type(n->cursor);
    const c_type *plain = c_type_of(l, type, n->cursor);
    if (!plain->element || !parts) return plain;

    declarator d = {n, 0, parts, NULL};
    const node *first = node_child(n, 0);
    if (first->kind == CXCursor_TypeRef) {
        const CXCursor named = clang_getCursorReferenced(first->cursor);
        if (named.kind == CXCursor_TypedefDecl) d.base = symbol_of(l, named)->type;
        d.first = 1;
    } else if (clang_isExpression(first->kind) && depth_of(cursor_type(first->cursor))) {
        d.base = type_of_operand(l, first);
        d.first = 1;
    }
    return derive(l, &d, type);
}
