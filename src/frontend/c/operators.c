/* Unary and binary operators, and assignments. A compound assignment finds its target, evaluates
 * its right side, and only then reads the target. */
#include "frontend/c/lower.h"

ir_op operation_of(enum CXBinaryOperatorKind kind)
{
    static const ir_op operations[] = {
        [CXBinaryOperator_Mul] = OP_MULTIPLY,    [CXBinaryOperator_MulAssign] = OP_MULTIPLY,
        [CXBinaryOperator_Div] = OP_DIVIDE,      [CXBinaryOperator_DivAssign] = OP_DIVIDE,
        [CXBinaryOperator_Rem] = OP_REMAINDER,   [CXBinaryOperator_RemAssign] = OP_REMAINDER,
        [CXBinaryOperator_Add] = OP_ADD,         [CXBinaryOperator_AddAssign] = OP_ADD,
        [CXBinaryOperator_Sub] = OP_SUBTRACT,    [CXBinaryOperator_SubAssign] = OP_SUBTRACT,
        [CXBinaryOperator_Shl] = OP_SHIFT_LEFT,  [CXBinaryOperator_ShlAssign] = OP_SHIFT_LEFT,
        [CXBinaryOperator_Shr] = OP_SHIFT_RIGHT, [CXBinaryOperator_ShrAssign] = OP_SHIFT_RIGHT,
        [CXBinaryOperator_And] = OP_BIT_AND,     [CXBinaryOperator_AndAssign] = OP_BIT_AND,
        [CXBinaryOperator_Xor] = OP_BIT_XOR,     [CXBinaryOperator_XorAssign] = OP_BIT_XOR,
        [CXBinaryOperator_Or] = OP_BIT_OR,       [CXBinaryOperator_OrAssign] = OP_BIT_OR,
        [CXBinaryOperator_LT] = OP_LESS,         [CXBinaryOperator_LE] = OP_LESS_EQUAL,
        [CXBinaryOperator_GT] = OP_GREATER,      [CXBinaryOperator_GE] = OP_GREATER_EQUAL,
        [CXBinaryOperator_EQ] = OP_EQUAL,        [CXBinaryOperator_NE] = OP_NOT_EQUAL};
    return operations[kind];
}

/* C's comparisons give an int. */
static value number_value(lowering *l, ir_expr *expr)
{
    return value_of(l, promoted(l, expr));
}

static ir_expr *pointer_distance(lowering *l, value a, value b, CXCursor at)
{
    const c_type *element = a.type->element;
    const ir_type *type = element->ir == &ir_void ? ir_pointer_type(l->unit, &ir_u8) : a.type->ir;
    ir_expr *distance = ir_new_expr(l->unit, EXPR_DISTANCE, &ir_i64, a.expr->place);
    distance->a = ir_convert(l->unit, a.expr, type);
    distance->b = ir_convert(l->unit, b.expr, type);
    if (!c_is_array(element)) return distance;
    return fold_binary(l, OP_DIVIDE, distance, c_count(l, element, at));
}

static value combine(lowering *l, ir_op op, value a, value b, const node *n)
{
    const CXCursor at = n->cursor;
    if (is_complex(a.type->ir) || is_complex(b.type->ir))
        return number_value(l, complex_binary(l, op, a.expr, b.expr, n));
    if (!c_is_pointer(a.type) && !c_is_pointer(b.type))
        return number_value(l, usual_binary(l, op, a.expr, b.expr));
    if (op >= OP_EQUAL) {
        const c_type *type = c_is_pointer(a.type) ? a.type : b.type;
        return number_value(l, fold_binary(l, op, value_convert(l, a, type, at).expr,
                                           value_convert(l, b, type, at).expr));
    }
    if (!c_is_pointer(a.type)) return value_offset(l, b, a.expr, at);
    if (c_is_pointer(b.type)) return value_of(l, pointer_distance(l, a, b, at));
    ir_expr *step = fold_convert(l, b.expr, &ir_i64);
    return value_offset(l, a, op == OP_ADD ? step : fold_unary(l, OP_NEGATE, step), at);
}

/* The same, in the precision that GCC gives wide bit-fields if there is one. */
static value combine_in(lowering *l, precision p, ir_op op, value a, value b, const node *n)
{
    if (!p.bits) return combine(l, op, a, b, n);
    const bool shifts = op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
    ir_expr *result = usual_binary(l, op, cut_to_precision(l, a.expr, p),
                                   shifts ? b.expr : cut_to_precision(l, b.expr, p));
    return number_value(l, op >= OP_EQUAL ? result : cut_to_precision(l, result, p));
}

/* Without libclang's conversions, where GCC's take their place. */
static node *operand_of(lowering *l, const node *n, int k, precision p)
{
    FOR_EACH(child, n->children)
        if (cursor_type((*child)->cursor).kind == CXType_Complex)
            return complex_operand(node_child(n, k));
    return p.bits ? (node *)node_unconverted(l, node_child(n, k)) : node_child(n, k);
}

/* The value that a bit-field has after `stored` is assigned to it. */
static ir_expr *cut_to_width(lowering *l, const c_member *field, ir_expr *stored)
{
    const ir_type *type = stored->type;
    if (type == &ir_bool) return stored;
    return fold_convert(l, cut_to_precision(l, stored, (precision){field->width, type->is_signed}),
                        type);
}

static value assign(lowering *l, value target, value source, bool is_used, CXCursor at)
{
    ir_expr *stored = value_convert(l, source, target.type, at).expr;
    ir_expr *result = NULL;
    if (is_used && target.expr->kind == EXPR_VAR) {
        result = copy_of(l, target.expr);
    } else if (is_used) {
        stored = put_temporary(l, "assigned", stored);
        result = copy_of(l, stored);
        if (target.bits) result = cut_to_width(l, target.bits, result);
    }
    value_store(l, target, stored);
    return is_used ? (value){.expr = result, .type = target.type} : value_of(l, NULL);
}

/* A bit-field that an int or an unsigned int can hold takes part in arithmetic as one. */
static value as_operand(lowering *l, value target, value loaded)
{
    if (!target.bits || target.bits->width > 32) return loaded;
    const bool is_signed = target.bits->width < 32 || loaded.type->ir->is_signed;
    return value_of(l, fold_convert(l, loaded.expr, ir_integer_type(4, is_signed)));
}

static value lower_assignment(lowering *l, const node *n, bool is_used)
{
    value target = lower_expression(l, node_child(n, 0), true);
    const moment then = moment_now(l);
    const ir_expr *outer = l->frame->updated;
    l->frame->updated = target.expr;
    const bool is_compound = n->kind == CXCursor_CompoundAssignOperator;
    const precision p = is_compound ? precision_of_operands(l, n) : (precision){0};
    value source = lower_rvalue(l, operand_of(l, n, 1, p));
    l->frame->updated = outer;
    keep_address(l, &target, then);
    if (is_compound) {
        const value old = as_operand(l, target, value_load(l, value_copy(l, target)));
        source = combine_in(l, p, operation_of(clang_getCursorBinaryOperatorKind(n->cursor)), old,
                            source, n);
    }
    return assign(l, target, source, is_used, n->cursor);
}

static value lower_step(lowering *l, const node *n, ir_op op, bool gives_old, bool is_used)
{
    const value target = lower_expression(l, node_child(n, 0), true);
    value old = value_load(l, value_copy(l, target));
    old.extent = NULL;
    gives_old &= is_used;
    const ir_expr *saved = gives_old ? put_temporary(l, "old", copy_of(l, old.expr)) : NULL;
    const value one = value_of(l, number_of(l, &ir_i32, 1));
    const value next = combine(l, op, as_operand(l, target, old), one, n);
    const value result = assign(l, target, next, is_used && !gives_old, n->cursor);
    return gives_old ? (value){.expr = copy_of(l, saved), .type = old.type} : result;
}

/* &a[n] is a fine pointer, though a[n] is no element. */
static value lower_address(lowering *l, const node *operand)
{
    const node *bare = node_bare(l, operand);
    if (bare->kind == CXCursor_UnaryOperator &&
        clang_getCursorUnaryOperatorKind(bare->cursor) == CXUnaryOperator_Deref)
        return lower_rvalue(l, node_child(bare, 0));
    const CXCursor named = clang_getCursorReferenced(bare->cursor);
    const bool is_static =
        bare->kind == CXCursor_DeclRefExpr && clang_Cursor_hasVarDeclGlobalStorage(named) == 1;
    const value object = is_static ? lower_static_object(l, named, bare->cursor)
                                   : lower_expression(l, operand, true);
    if (!object.expr) refuse_at(l, operand->cursor, "this has no type; cast the pointer first");
    const value address = value_address(l, object);
    if (address.expr->kind == EXPR_OFFSET) address.expr->extent = NULL;
    return address;
}

static value lower_deref(lowering *l, const node *n)
{
    const value pointer = lower_rvalue(l, node_child(n, 0));
    if (!pointer.extent) return value_deref(l, pointer);
    return value_element(l, pointer, number_of(l, &ir_i64, 0), n->cursor);
}

static value lower_prefix(lowering *l, const node *n, ir_op op)
{
    const precision p = n->has_wide_field ? precision_of(l, n) : (precision){0};
    ir_expr *result = fold_unary(l, op, lower_rvalue(l, node_child(n, 0)).expr);
    return value_of(l, p.bits ? cut_to_precision(l, result, p) : result);
}

value lower_unary(lowering *l, const node *n, bool is_used)
{
    const node *operand = node_child(n, 0);
    switch (clang_getCursorUnaryOperatorKind(n->cursor)) {
    case CXUnaryOperator_PostInc: return lower_step(l, n, OP_ADD, true, is_used);
    case CXUnaryOperator_PostDec: return lower_step(l, n, OP_SUBTRACT, true, is_used);
    case CXUnaryOperator_PreInc: return lower_step(l, n, OP_ADD, false, is_used);
    case CXUnaryOperator_PreDec: return lower_step(l, n, OP_SUBTRACT, false, is_used);
    case CXUnaryOperator_AddrOf: return lower_address(l, operand);
    case CXUnaryOperator_Deref: return lower_deref(l, n);
    case CXUnaryOperator_Plus: return lower_rvalue(l, operand);
    case CXUnaryOperator_Minus: return lower_prefix(l, n, OP_NEGATE);
    case CXUnaryOperator_Not: return lower_prefix(l, n, OP_COMPLEMENT);
    case CXUnaryOperator_LNot:
        return number_value(l, fold_unary(l, OP_NOT, lower_condition(l, operand)));
    case CXUnaryOperator_Real: return complex_part(l, lower_expression(l, operand, true), false);
    default: return complex_part(l, lower_expression(l, operand, true), true);
    }
}

value lower_binary(lowering *l, const node *n, bool is_used)
{
    const enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(n->cursor);
    if (kind == CXBinaryOperator_Assign || n->kind == CXCursor_CompoundAssignOperator)
        return lower_assignment(l, n, is_used);
    if (kind == CXBinaryOperator_LAnd || kind == CXBinaryOperator_LOr)
        return lower_logical(l, n, kind == CXBinaryOperator_LAnd ? OP_AND : OP_OR, is_used);
    if (kind == CXBinaryOperator_Comma) {
        lower_expression(l, node_child(n, 0), false);
        return is_used ? lower_rvalue(l, node_child(n, 1))
                       : lower_expression(l, node_child(n, 1), false);
    }
    const precision p = precision_of_operands(l, n);
    const value *operands =
        lower_operands(l, (node *[]){operand_of(l, n, 0, p), operand_of(l, n, 1, p)}, 2);
    return combine_in(l, p, operation_of(kind), operands[0], operands[1], n);
}
