/* Lowers an expression: names, constants, conversions, subscripts and members here, and the rest by
 * handing it on. The types of pointers are worked out from the operands rather than asked of
 * libclang, which hides run-time lengths and shows an array parameter as an array. */
#include "frontend/c/lower.h"

/* Deeper operands go through a temporary, so that no later stage or compiler meets a deep tree. */
enum { MAX_OPERAND_DEPTH = 96 };

static _Noreturn void refuse_expression(lowering *l, const node *n)
{
    if (n->kind == CXCursor_AddrLabelExpr)
        refuse_at(l, n->cursor, "a kernel cannot take the address of a label; use a switch");
    c_type_of(l, cursor_type(n->cursor), n->cursor);
    refuse_at(l, n->cursor,
              "a kernel cannot use this built-in expression; write it in standard C, with "
              "weft_atomic_add and its kin for atomics");
}

static value placed_value(lowering *l, value v, const node *n)
{
    v.expr->place = cursor_place(l, n->cursor);
    if (v.expr->kind == EXPR_ADDRESS) v.expr->a->place = v.expr->place;
    return v;
}

static value constant_value(lowering *l, const node *n, ir_expr *constant)
{
    const c_type *type = c_type_of(l, cursor_type(n->cursor), n->cursor);
    if (!constant) refuse_expression(l, n);
    assume_constant(l, n->cursor, constant);
    return placed_value(l, value_convert(l, value_of(l, constant), type, n->cursor), n);
}

static value lower_name(lowering *l, const node *n)
{
    const CXCursor declaration = clang_getCursorReferenced(n->cursor);
    if (declaration.kind == CXCursor_EnumConstantDecl)
        return constant_value(l, n, cursor_constant(l, n->cursor));
    if (declaration.kind != CXCursor_VarDecl && declaration.kind != CXCursor_ParmDecl)
        refuse_expression(l, n);
    value v;
    if (lower_bound_variable(l, declaration, n->cursor, &v)) return placed_value(l, v, n);
    if (clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1)
        return placed_value(l, lower_static_variable(l, declaration, n->cursor), n);
    const symbol *s = symbol_of(l, declaration);
    if (!s->var && l->frame->has_gap) abandon_attempt(l); /* its declaration was refused */
    if (!s->var) refuse_at(l, n->cursor, "this variable is used before it is declared");
    v = value_of_var(l, s->var, s->type);
    v.extent = s->extent;
    return placed_value(l, v, n);
}

static value lower_implicit_conversion(lowering *l, const node *n)
{
    const node *operand = node_child(n, 0);
    const CXType wanted = cursor_type(n->cursor);
    if (operand->kind == CXCursor_StringLiteral && type_is_array(wanted) &&
        clang_equalTypes(wanted, cursor_type(operand->cursor)))
        return lower_string(l, operand); /* __func__ */

    const value v = lower_rvalue(l, operand);
    const c_type *type = c_decayed(l, c_type_of(l, wanted, n->cursor));
    const bool keeps_shape = c_is_pointer(v.type) && ir_type_equal(v.type->ir, type->ir) &&
                             c_depth(v.type) == c_depth(type) && c_shape_is_known(v.type);
    return keeps_shape ? v : value_convert(l, v, type, n->cursor);
}

static value lower_cast(lowering *l, const node *n)
{
    const node *operand = node_child(n, -1);
    const c_type *type = c_decayed(l, c_written_type(l, n, n->children.count - 1));
    if (type->ir == &ir_void) {
        /* `(void)name` only quiets a warning, whatever it names. */
        if (node_unconverted(l, operand)->kind != CXCursor_DeclRefExpr)
            lower_expression(l, operand, false);
        return value_of(l, NULL);
    }
    /* Some <float.h> spell their limits as a long double that is cast at once. */
    if (node_bare(l, operand)->kind == CXCursor_FloatingLiteral && type->ir->kind == TYPE_FLOAT)
        return constant_value(l, n, cursor_constant(l, n->cursor));
    const int64_t clock = l->clock;
    const value v = lower_rvalue(l, operand);
    if (c_is_pointer(v.type) && type->ir->kind == TYPE_INT && clock == l->clock) {
        ir_expr *offset = cursor_constant(l, n->cursor); /* offsetof as (size_t)&((T *)0)->member */
        if (offset) return constant_value(l, n, offset);
    }
    return value_convert(l, v, type, n->cursor);
}

static value lower_subscript(lowering *l, const node *n)
{
    const value *operands = lower_operands(l, n->children.items, 2);
    const bool is_swapped = !c_is_pointer(operands[0].type);
    return value_element(l, operands[is_swapped], operands[!is_swapped].expr, n->cursor);
}

static value lower_member(lowering *l, const node *n)
{
    value record = lower_expression(l, node_child(n, 0), true);
    if (record.type->element) {
        assume_record_behind(l, node_child(n, 0));
        record = value_deref(l, value_load(l, record));
    }
    return value_member(l, record, c_member_of(l, n), n->cursor);
}

static value lower_size(lowering *l, const node *n)
{
    ir_expr *size = cursor_constant(l, n->cursor);
    if (size || !n->children.count) return constant_value(l, n, size);
    if (n->children.count > 1) return value_of(l, size_of_written_array(l, n));
    const node *operand = node_child(n, 0);
    const c_type *type = operand->kind == CXCursor_TypeRef
                             ? symbol_of(l, clang_getCursorReferenced(operand->cursor))->type
                             : lower_expression(l, operand, true).type;
    if (!type || !c_is_array(type)) refuse_expression(l, n);
    return value_of(l, c_size(l, type, n->cursor));
}

/* With a subscript that is not constant. */
static value lower_offsetof(lowering *l, const node *n)
{
    const c_type *type = c_type_of(l, cursor_type(node_child(n, 0)->cursor), n->cursor);
    ir_expr *offset = number_of(l, &ir_u64, 0);
    for (int k = 1; k < n->children.count; k++) {
        const node *step = node_child(n, k);
        if (step->kind == CXCursor_MemberRef) {
            const c_member *member = c_member_of(l, step);
            offset = with_number(l, OP_ADD, offset, member->offset);
            type = member->type;
            continue;
        }
        const moment then = moment_now(l);
        ir_expr *index = lower_rvalue(l, step).expr;
        keep_value(l, &offset, then);
        type = type->element;
        offset = usual_binary(l, OP_ADD, offset,
                              usual_binary(l, OP_MULTIPLY, index, c_size(l, type, n->cursor)));
    }
    return value_of(l, offset);
}

static value lower_unexposed(lowering *l, const node *n, bool is_used)
{
    const int count = n->children.count;
    if (count == 1 && clang_isExpression(node_child(n, 0)->kind))
        return is_used ? lower_implicit_conversion(l, n)
                       : lower_expression(l, node_child(n, 0), false);
    if (node_is_short_conditional(n)) return lower_conditional(l, n, is_used);
    ir_expr *constant = cursor_constant(l, n->cursor);
    if (!constant && count > 2 && node_child(n, 0)->kind == CXCursor_TypeRef &&
        node_child(n, 1)->kind == CXCursor_MemberRef)
        return lower_offsetof(l, n);
    return constant_value(l, n, constant);
}

/* Its statements join the current block, where their variables stay distinct. */
static value lower_statement_expression(lowering *l, const node *n, bool is_used)
{
    const node *body = node_child(n, 0);
    const bool has_value = is_used && cursor_type(n->cursor).kind != CXType_Void;
    int end = body->children.count;
    while (has_value && node_child(body, end - 1)->kind == CXCursor_NullStmt) end--;
    for (int k = 0; k < end - has_value; k++) lower_statement(l, node_child(body, k));
    if (!has_value) return value_of(l, NULL);
    const node *last = node_child(body, end - 1);
    for (; last->kind == CXCursor_LabelStmt; last = node_child(last, 0)) put_label(l, last);
    return lower_rvalue(l, last);
}

static value lower_by_kind(lowering *l, const node *n, bool is_used)
{
    switch (n->kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr: return constant_value(l, n, cursor_constant(l, n->cursor));
    case CXCursor_CXXNullPtrLiteralExpr: return constant_value(l, n, number_of(l, &ir_i32, 0));
    case CXCursor_ImaginaryLiteral: return lower_imaginary(l, n);
    case CXCursor_StringLiteral: return lower_string(l, n);
    case CXCursor_DeclRefExpr: return lower_name(l, n);
    case CXCursor_UnexposedExpr: return lower_unexposed(l, n, is_used);
    case CXCursor_CStyleCastExpr: return lower_cast(l, n);
    case CXCursor_ArraySubscriptExpr: return lower_subscript(l, n);
    case CXCursor_MemberRefExpr: return lower_member(l, n);
    case CXCursor_UnaryExpr: return lower_size(l, n);
    case CXCursor_UnaryOperator: return lower_unary(l, n, is_used);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator: return lower_binary(l, n, is_used);
    case CXCursor_ConditionalOperator: return lower_conditional(l, n, is_used);
    case CXCursor_CallExpr: return lower_call(l, n, is_used);
    case CXCursor_CompoundLiteralExpr: return lower_compound_literal(l, n);
    case CXCursor_StmtExpr: return lower_statement_expression(l, n, is_used);
    default: refuse_expression(l, n);
    }
}

/* Whether its type comes from a declaration or a literal, and not from C's rules for operators. */
static bool brings_a_type(const node *n)
{
    return n->kind == CXCursor_DeclRefExpr || n->kind == CXCursor_CStyleCastExpr ||
           n->kind == CXCursor_FloatingLiteral || n->kind == CXCursor_CharacterLiteral ||
           n->kind == CXCursor_CallExpr || cursor_type(n->cursor).kind == CXType_Record;
}

typedef struct {
    const node *syntax;
    bool is_used;
    value result;
} expression;

static void try_expression(lowering *l, void *context)
{
    expression *e = context;
    const node *n = node_bare(l, e->syntax);
    if (l->directives) check_not_volatile(l, n);
    e->result = lower_by_kind(l, n, e->is_used);
    if (brings_a_type(n)) assume_type(l, n);
}

/* A variable stands in for a number that is refused, so that what is around it is still read. */
value lower_expression(lowering *l, const node *n, bool is_used)
{
    expression e = {.syntax = n, .is_used = is_used};
    if (attempt(l, try_expression, &e)) return e.result;
    const CXType type = cursor_type(n->cursor);
    if (!is_used) return value_of(l, NULL);
    if (!type_is_arithmetic(type)) abandon_attempt(l);
    ir_expr *stand_in =
        put_temporary(l, "refused", number_of(l, c_type_of(l, type, n->cursor)->ir, 1));
    return value_of(l, stand_in);
}

value lower_rvalue(lowering *l, const node *n)
{
    const int depth = l->frame->expression_depth;
    const bool is_cut = depth >= MAX_OPERAND_DEPTH;
    l->frame->expression_depth = is_cut ? 0 : depth + 1;
    value v = value_load(l, lower_expression(l, n, true));
    l->frame->expression_depth = depth;
    if (is_cut) v.expr = reusable(l, v.expr);
    return v;
}

ir_expr *lower_condition(lowering *l, const node *n)
{
    return truth_of(l, lower_rvalue(l, n).expr);
}

value *lower_operands(lowering *l, node *const *operands, int count)
{
    value *values = ARENA_ARRAY(l->memory, value, count);
    moment *moments = ARENA_ARRAY(l->memory, moment, count);
    for (int k = 0; k < count; k++) {
        values[k] = lower_rvalue(l, operands[k]);
        moments[k] = moment_now(l);
    }
    for (int k = count - 2; k >= 0; k--) keep_value(l, &values[k].expr, moments[k]);
    return values;
}
