/* GCC's arithmetic on bit-fields of 33 to 63 bits. Clang gives such a field the type that it was
 * declared with. GCC gives it an integer type of its own width, which wins over int, loses to long,
 * and wraps at that width. So where an expression holds one, libclang's conversions are dropped and
 * GCC's are made. */
#include "frontend/c/lower.h"

bool is_wide_field(lowering *l, CXCursor field)
{
    const int width = l->source->is_gcc ? clang_getFieldDeclBitWidth(field) : 0;
    return width > 32 && width < 64;
}

static precision common(precision a, precision b)
{
    if (!a.bits || !b.bits) return (precision){0};
    if (a.bits != b.bits) return a.bits > b.bits ? a : b;
    return a.is_signed ? b : a;
}

static bool shifts(enum CXBinaryOperatorKind kind)
{
    return kind == CXBinaryOperator_Shl || kind == CXBinaryOperator_Shr ||
           kind == CXBinaryOperator_ShlAssign || kind == CXBinaryOperator_ShrAssign;
}

static precision of_binary(lowering *l, const node *n)
{
    const enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(n->cursor);
    if (kind == CXBinaryOperator_Comma) return precision_of(l, node_child(n, 1));
    if (kind >= CXBinaryOperator_Assign) return precision_of(l, node_child(n, 0));
    const bool is_test = (kind >= CXBinaryOperator_LT && kind <= CXBinaryOperator_NE) ||
                         kind == CXBinaryOperator_LAnd || kind == CXBinaryOperator_LOr;
    return is_test ? (precision){0} : precision_of_operands(l, n);
}

/* Or none, where libclang's type holds. */
static precision own_precision(lowering *l, const node *n)
{
    const CXCursor field = clang_getCursorReferenced(n->cursor);
    if (n->kind == CXCursor_MemberRefExpr && clang_Cursor_isBitField(field)) {
        const int width = clang_getFieldDeclBitWidth(field);
        return width < 32 ? (precision){32, true}
                          : (precision){width, c_bit_field_type(l, field)->ir->is_signed};
    }
    if (!n->has_wide_field) return (precision){0};
    if (n->kind == CXCursor_BinaryOperator || n->kind == CXCursor_CompoundAssignOperator)
        return of_binary(l, n);
    if (n->kind == CXCursor_ConditionalOperator)
        return common(precision_of(l, node_child(n, 1)), precision_of(l, node_child(n, 2)));
    if (n->kind == CXCursor_UnaryOperator &&
        clang_getCursorUnaryOperatorKind(n->cursor) != CXUnaryOperator_LNot)
        return precision_of(l, node_child(n, 0));
    return (precision){0};
}

precision precision_of(lowering *l, const node *n)
{
    n = node_unconverted(l, n);
    const CXType type = cursor_type(n->cursor);
    if (!type_is_arithmetic(type)) return (precision){0};
    const ir_type *plain = c_type_of(l, type, n->cursor)->ir;
    if (plain->kind == TYPE_FLOAT) return (precision){0};
    const precision own = own_precision(l, n);
    if (own.bits) return own;
    return plain->bytes < 4 ? (precision){32, true}
                            : (precision){8 * (int)plain->bytes, plain->is_signed};
}

precision precision_of_operands(lowering *l, const node *binary)
{
    if (!binary->has_wide_field) return (precision){0};
    const precision left = precision_of(l, node_child(binary, 0));
    return shifts(clang_getCursorBinaryOperatorKind(binary->cursor))
               ? left
               : common(left, precision_of(l, node_child(binary, 1)));
}

ir_expr *cut_to_precision(lowering *l, ir_expr *number, precision p)
{
    const ir_type *type = ir_integer_type(p.bits > 32 ? 8 : 4, p.is_signed);
    const int spare = 8 * (int)type->bytes - p.bits;
    if (!spare) return fold_convert(l, number, type);
    ir_expr *raised = with_number(
        l, OP_SHIFT_LEFT, fold_convert(l, number, ir_integer_type(type->bytes, false)), spare);
    return with_number(l, OP_SHIFT_RIGHT, fold_convert(l, raised, type), spare);
}
