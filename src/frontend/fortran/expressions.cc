/* Values. Whatever has an effect, or is needed twice, becomes a statement in front. */
#include "lower.h"

namespace weft
{

static ir_expr *real_constant(lowering &l, tree t, const ir_type *type)
{
    double value = 0;
    float single = 0;
    const bool is_single = type == &ir_f32;
    native_encode_expr(t, is_single ? (unsigned char *)&single : (unsigned char *)&value,
                       int(type->bytes));
    return ir_real(l.unit, type, is_single ? single : value);
}

static ir_expr *is_nan(lowering &l, const ir_expr *x)
{
    return binary(l, OP_NOT_EQUAL, copy(l, x), copy(l, x));
}

static ir_expr *negation(lowering &l, ir_expr *condition)
{
    return ir_unary(l.unit, OP_NOT, condition);
}

static ir_expr *comparison(lowering &l, tree t)
{
    const tree_code code = TREE_CODE(t);
    if (has_type(operand(t, 0), COMPLEX_TYPE)) {
        const complex_parts a = parts_of(l, operand(t, 0)), b = parts_of(l, operand(t, 1));
        ir_expr *equal =
            binary(l, OP_AND, binary(l, OP_EQUAL, a.re, b.re), binary(l, OP_EQUAL, a.im, b.im));
        return code == EQ_EXPR ? equal : negation(l, equal);
    }
    ir_expr *a = value_of(l, operand(t, 0)), *b = value_of(l, operand(t, 1));
    switch (code) {
    case EQ_EXPR: return binary(l, OP_EQUAL, a, b);
    case NE_EXPR: return binary(l, OP_NOT_EQUAL, a, b);
    case LT_EXPR: return binary(l, OP_LESS, a, b);
    case LE_EXPR: return binary(l, OP_LESS_EQUAL, a, b);
    case GT_EXPR: return binary(l, OP_GREATER, a, b);
    case GE_EXPR: return binary(l, OP_GREATER_EQUAL, a, b);
    case UNLT_EXPR: return negation(l, binary(l, OP_GREATER_EQUAL, a, b));
    case UNLE_EXPR: return negation(l, binary(l, OP_GREATER, a, b));
    case UNGT_EXPR: return negation(l, binary(l, OP_LESS_EQUAL, a, b));
    case UNGE_EXPR: return negation(l, binary(l, OP_LESS, a, b));
    default: break;
    }
    a = reusable(l, a);
    b = reusable(l, b);
    ir_expr *test = code == ORDERED_EXPR || code == UNORDERED_EXPR
                        ? binary(l, OP_OR, is_nan(l, a), is_nan(l, b))
                        : binary(l, OP_OR, binary(l, OP_LESS, copy(l, a), copy(l, b)),
                                 binary(l, OP_GREATER, a, b));
    return code == ORDERED_EXPR || code == UNEQ_EXPR ? negation(l, test) : test;
}

static ir_expr *connective(lowering &l, tree t)
{
    const bool is_and = is(t, TRUTH_AND_EXPR) || is(t, TRUTH_ANDIF_EXPR);
    ir_expr *a = condition_of(l, operand(t, 0));
    if (is(t, TRUTH_AND_EXPR) || is(t, TRUTH_OR_EXPR))
        return binary(l, is_and ? OP_AND : OP_OR, a, condition_of(l, operand(t, 1)));
    ir_expr *chosen = choice(
        l, is_and ? a : negation(l, a), [&] { return condition_of(l, operand(t, 1)); },
        [&] { return number(l, &ir_bool, !is_and); });
    return chosen->kind == EXPR_SELECT ? binary(l, is_and ? OP_AND : OP_OR, a, chosen->b) : chosen;
}

ir_expr *condition_of(lowering &l, tree t)
{
    if (COMPARISON_CLASS_P(t)) return comparison(l, t);
    switch (TREE_CODE(t)) {
    case TRUTH_NOT_EXPR: return negation(l, condition_of(l, operand(t, 0)));
    case TRUTH_AND_EXPR:
    case TRUTH_ANDIF_EXPR:
    case TRUTH_OR_EXPR:
    case TRUTH_ORIF_EXPR: return connective(l, t);
    case TRUTH_XOR_EXPR: {
        ir_expr *a = condition_of(l, operand(t, 0));
        return binary(l, OP_NOT_EQUAL, a, condition_of(l, operand(t, 1)));
    }
    default: break;
    }
    tree inner = stripped(t);
    if (inner != t && has_type(inner, BOOLEAN_TYPE)) return condition_of(l, inner);
    return truth(l, value_of(l, t));
}

/* ---- Arithmetic ---- */

/* With the quotient rounded down, or with `ceiling` up. */
static ir_expr *rounded_division(lowering &l, tree_code code, ir_expr *a, ir_expr *b)
{
    a = reusable(l, a);
    b = reusable(l, b);
    const bool ceiling = code == CEIL_DIV_EXPR;
    ir_expr *rest = held(l, binary(l, OP_REMAINDER, copy(l, a), copy(l, b)));
    ir_expr *signs =
        binary(l, ceiling ? OP_EQUAL : OP_NOT_EQUAL, with_number(l, OP_LESS, copy(l, rest), 0),
               with_number(l, OP_LESS, copy(l, b), 0));
    ir_expr *is_off = binary(l, OP_AND, truth(l, copy(l, rest)), signs);
    if (code == FLOOR_MOD_EXPR)
        return ir_select(l.unit, is_off, binary(l, OP_ADD, copy(l, rest), b), rest);
    return binary(l, ceiling ? OP_ADD : OP_SUBTRACT, binary(l, OP_DIVIDE, a, b), is_off);
}

static ir_expr *rotation(lowering &l, bool is_left, ir_expr *a, ir_expr *b)
{
    const ir_type *type = a->type;
    a = reusable(l, converted(l, a, ir_integer_type(type->bytes, false)));
    b = reusable(l, converted(l, b, &ir_i32));
    ir_expr *back = with_number(l, OP_BIT_AND, ir_unary(l.unit, OP_NEGATE, copy(l, b)),
                                double(8 * type->bytes - 1));
    ir_expr *moved = binary(l, is_left ? OP_SHIFT_LEFT : OP_SHIFT_RIGHT, copy(l, a), b);
    return binary(l, OP_BIT_OR, moved,
                  binary(l, is_left ? OP_SHIFT_RIGHT : OP_SHIFT_LEFT, a, back));
}

/* gfortran leaves open what `min` and `max` make of a NaN, and compares once. */
static ir_expr *extreme(lowering &l, bool is_least, ir_expr *a, ir_expr *b)
{
    if (a->type->kind != TYPE_FLOAT)
        return builtin(l, is_least ? OP_MIN : OP_MAX, a->type, {a, converted(l, b, a->type)});
    a = reusable(l, a);
    b = reusable(l, b);
    return ir_select(l.unit, binary(l, is_least ? OP_LESS : OP_GREATER, copy(l, a), copy(l, b)), a,
                     b);
}

static ir_expr *binary_value(lowering &l, tree t, const ir_type *type)
{
    ir_expr *a = value_of(l, operand(t, 0)), *b = value_of(l, operand(t, 1));
    switch (TREE_CODE(t)) {
    case PLUS_EXPR: return binary(l, OP_ADD, a, b);
    case MINUS_EXPR: return binary(l, OP_SUBTRACT, a, b);
    case MULT_EXPR: return binary(l, OP_MULTIPLY, a, b);
    case RDIV_EXPR:
    case EXACT_DIV_EXPR:
    case TRUNC_DIV_EXPR: return binary(l, OP_DIVIDE, a, b);
    case TRUNC_MOD_EXPR: return binary(l, OP_REMAINDER, a, b);
    case FLOOR_DIV_EXPR:
    case FLOOR_MOD_EXPR:
    case CEIL_DIV_EXPR: return rounded_division(l, TREE_CODE(t), a, b);
    case BIT_AND_EXPR: return binary(l, OP_BIT_AND, a, b);
    case BIT_IOR_EXPR: return binary(l, OP_BIT_OR, a, b);
    case BIT_XOR_EXPR: return binary(l, OP_BIT_XOR, a, b);
    case RSHIFT_EXPR: return binary(l, OP_SHIFT_RIGHT, a, b);
    case LSHIFT_EXPR: /* GCC lets it reach the sign */
        return binary(l, OP_SHIFT_LEFT, converted(l, a, ir_integer_type(type->bytes, false)), b);
    case LROTATE_EXPR:
    case RROTATE_EXPR: return rotation(l, is(t, LROTATE_EXPR), a, b);
    case MIN_EXPR:
    case MAX_EXPR: return extreme(l, is(t, MIN_EXPR), a, b);
    case POINTER_DIFF_EXPR:
        return binary(l, OP_SUBTRACT, converted(l, a, type), converted(l, b, type));
    default: return nullptr;
    }
}

static ir_expr *unary_value(lowering &l, tree t)
{
    ir_expr *a = value_of(l, operand(t, 0));
    if (CONVERT_EXPR_P(t) || is(t, FLOAT_EXPR) || is(t, FIX_TRUNC_EXPR) || is(t, PAREN_EXPR) ||
        is(t, NON_LVALUE_EXPR))
        return a;
    if (is(t, BIT_NOT_EXPR) && has_type(t, BOOLEAN_TYPE)) return negation(l, truth(l, a));
    if (a->type->bytes < 4) a = converted(l, a, &ir_i32);
    switch (TREE_CODE(t)) {
    case NEGATE_EXPR: return ir_unary(l.unit, OP_NEGATE, a);
    case BIT_NOT_EXPR: /* how GCC folds -x - 1 in subscripts */
        return a->type->is_signed && a->type->bytes == 8
                   ? binary(l, OP_SUBTRACT, number(l, a->type, -1), a)
                   : ir_unary(l.unit, OP_COMPLEMENT, a);
    case ABSU_EXPR:
    case ABS_EXPR:
        return a->type->kind == TYPE_FLOAT ? math(l, "fabs", {a})
                                           : builtin(l, OP_ABS, a->type, {a});
    default: return nullptr;
    }
}

/* ---- Any value ---- */

static ir_expr *constructed(lowering &l, tree t, const ir_type *type)
{
    tree holder = create_tmp_var_raw(TREE_TYPE(t)), field, value;
    ir_expr *record = l.bindings[holder] = new_local(l, "constructed", type);
    l.block->last->zeroed = true;
    unsigned k;
    FOR_EACH_CONSTRUCTOR_ELT(CONSTRUCTOR_ELTS(t), k, field, value)
    lower_assignment(l, build3(COMPONENT_REF, TREE_TYPE(field), holder, field, NULL_TREE), value);
    return copy(l, record);
}

static ir_expr *reference_value(lowering &l, tree t)
{
    if (ir_expr *captured = captured_value(l, t)) return captured;
    if ((is(t, REALPART_EXPR) || is(t, IMAGPART_EXPR))) {
        const complex_parts z = parts_of(l, operand(t, 0));
        return is(t, REALPART_EXPR) ? z.re : z.im;
    }
    if (!is(t, VIEW_CONVERT_EXPR) || !is_scalar_type(TREE_TYPE(t)) ||
        !is_scalar_type(TREE_TYPE(operand(t, 0))))
        return object_of(l, t);
    ir_expr *a = value_of(l, operand(t, 0));
    const ir_type *type = type_of(l, TREE_TYPE(t));
    return (a->type->kind == TYPE_FLOAT) == (type->kind == TYPE_FLOAT)
               ? a
               : builtin(l, OP_BITS, type, {a});
}

static ir_expr *unconverted_value(lowering &l, tree t, const ir_type *type)
{
    switch (TREE_CODE(t)) {
    case INTEGER_CST: return ir_integer(l.unit, type, int64_t(TREE_INT_CST_LOW(t)));
    case REAL_CST: return real_constant(l, t, type);
    case CONST_DECL: return value_of(l, DECL_INITIAL(t));
    case ANNOTATE_EXPR: return value_of(l, operand(t, 0));
    case CONSTRUCTOR: return has_type(t, RECORD_TYPE) ? constructed(l, t, type) : nullptr;
    case CALL_EXPR: return lower_call(l, t);
    case ADDR_EXPR:
    case POINTER_PLUS_EXPR: return pointer_value(l, t, type);
    case OMP_ATOMIC_READ:
    case OMP_ATOMIC_CAPTURE_OLD:
    case OMP_ATOMIC_CAPTURE_NEW: return lower_atomic(l, t);
    case COMPOUND_EXPR: lower_statement(l, operand(t, 0)); return value_of(l, operand(t, 1));
    case MODIFY_EXPR: lower_statement(l, t); return value_of(l, operand(t, 0));
    case TARGET_EXPR:
        if (l.initialised.insert(t).second) {
            if (!l.bindings.count(operand(t, 0))) lower_statement(l, operand(t, 0));
            if (VOID_TYPE_P(TREE_TYPE(operand(t, 1))))
                lower_statement(l, operand(t, 1));
            else
                lower_assignment(l, operand(t, 0), operand(t, 1));
        }
        return object_of(l, operand(t, 0));
    case SAVE_EXPR:
        if (!l.saved.count(t)) {
            ir_expr *value = held(l, value_of(l, operand(t, 0)));
            l.saved[t] = value;
        }
        return copy(l, l.saved[t]);
    case COND_EXPR:
        return choice(
            l, condition_of(l, operand(t, 0)), [&] { return value_of(l, operand(t, 1)); },
            [&] { return value_of(l, operand(t, 2)); });
    default: break;
    }
    if (is_variable(t) || REFERENCE_CLASS_P(t)) return reference_value(l, t);
    if (has_type(t, COMPLEX_TYPE)) return joined(l, parts_of(l, t), type);
    if (truth_value_p(TREE_CODE(t))) return condition_of(l, t);
    if (CONVERT_EXPR_P(t) && type->kind == TYPE_POINTER && POINTER_TYPE_P(TREE_TYPE(operand(t, 0))))
        return pointer_value(l, t, type);
    if (UNARY_CLASS_P(t)) return unary_value(l, t);
    return BINARY_CLASS_P(t) ? binary_value(l, t, type) : nullptr;
}

ir_expr *value_of(lowering &l, tree t)
{
    const ir_type *type = type_of(l, TREE_TYPE(t));
    ir_expr *value = type == &ir_void ? nullptr : unconverted_value(l, t, type);
    if (value) return converted(l, value, type);
    return refused(l, type == &ir_void ? &ir_i32 : type,
                   string("Weft cannot read what gfortran makes of this (") +
                       get_tree_code_name(TREE_CODE(t)) + ")");
}

} // namespace weft
