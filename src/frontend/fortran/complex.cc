/* Complex arithmetic by parts, with the operations that GCC makes of it under Fortran's rules: a
 * product is not checked for NaNs, and a quotient is scaled as Smith's is. */
#include "lower.h"

namespace weft
{

static complex_parts reusable_parts(lowering &l, complex_parts z)
{
    ir_expr *re = reusable(l, z.re);
    return {re, reusable(l, z.im)};
}

static complex_parts members_of(lowering &l, ir_expr *z)
{
    return {member_named(l.unit, copy(l, z), "re"), member_named(l.unit, z, "im")};
}

ir_expr *joined(lowering &l, complex_parts z, const ir_type *type)
{
    ir_expr *whole = new_local(l, "complex", type);
    const complex_parts parts = members_of(l, copy(l, whole));
    put_assignment(l, parts.re, z.re);
    put_assignment(l, parts.im, z.im);
    return whole;
}

complex_parts complex_product(lowering &l, complex_parts a, complex_parts b)
{
    a = reusable_parts(l, a);
    b = reusable_parts(l, b);
    const auto times = [&](ir_expr *x, ir_expr *y) {
        return binary(l, OP_MULTIPLY, copy(l, x), copy(l, y));
    };
    return {binary(l, OP_SUBTRACT, times(a.re, b.re), times(a.im, b.im)),
            binary(l, OP_ADD, times(a.re, b.im), times(a.im, b.re))};
}

complex_parts complex_quotient(lowering &l, complex_parts a, complex_parts b)
{
    a = reusable_parts(l, a);
    b = reusable_parts(l, b);
    const auto of = [&](ir_op op, ir_expr *x, ir_expr *y) {
        return binary(l, op, copy(l, x), copy(l, y));
    };
    if (flag_complex_method == 0) {
        ir_expr *scale =
            held(l, of(OP_ADD, of(OP_MULTIPLY, b.re, b.re), of(OP_MULTIPLY, b.im, b.im)));
        const complex_parts top = complex_product(l, a, {b.re, ir_unary(l.unit, OP_NEGATE, b.im)});
        return {of(OP_DIVIDE, top.re, scale), of(OP_DIVIDE, top.im, scale)};
    }
    if (flag_complex_method != 1) refuse(l, "this divides complex numbers by C's rules");
    ir_expr *is_steep = held(l, of(OP_LESS, math(l, "fabs", {b.re}), math(l, "fabs", {b.im})));
    const auto pick = [&](ir_expr *steep, ir_expr *flat) {
        return held(l, ir_select(l.unit, copy(l, is_steep), copy(l, steep), copy(l, flat)));
    };
    ir_expr *small = pick(b.re, b.im), *large = pick(b.im, b.re);
    ir_expr *ratio = held(l, of(OP_DIVIDE, small, large));
    ir_expr *scale = held(l, of(OP_ADD, of(OP_MULTIPLY, small, ratio), large));
    ir_expr *re = pick(of(OP_ADD, of(OP_MULTIPLY, a.re, ratio), a.im),
                       of(OP_ADD, of(OP_MULTIPLY, a.im, ratio), a.re));
    ir_expr *im = pick(of(OP_SUBTRACT, of(OP_MULTIPLY, a.im, ratio), a.re),
                       of(OP_SUBTRACT, a.im, of(OP_MULTIPLY, a.re, ratio)));
    return {of(OP_DIVIDE, re, scale), of(OP_DIVIDE, im, scale)};
}

static complex_parts arithmetic_parts(lowering &l, tree t, const ir_type *part)
{
    const complex_parts a = parts_of(l, operand(t, 0));
    if (is(t, NEGATE_EXPR))
        return {ir_unary(l.unit, OP_NEGATE, a.re), ir_unary(l.unit, OP_NEGATE, a.im)};
    if (is(t, CONJ_EXPR)) return {a.re, ir_unary(l.unit, OP_NEGATE, a.im)};
    if (UNARY_CLASS_P(t)) return {converted(l, a.re, part), converted(l, a.im, part)};
    const complex_parts b = parts_of(l, operand(t, 1));
    if (is(t, MULT_EXPR)) return complex_product(l, a, b);
    if (is(t, RDIV_EXPR)) return complex_quotient(l, a, b);
    const ir_op op = is(t, PLUS_EXPR) ? OP_ADD : OP_SUBTRACT;
    return {binary(l, op, a.re, b.re), binary(l, op, a.im, b.im)};
}

complex_parts parts_of(lowering &l, tree t)
{
    tree part = TREE_TYPE(TREE_TYPE(t));
    if (is(t, COMPLEX_CST)) return {value_of(l, TREE_REALPART(t)), value_of(l, TREE_IMAGPART(t))};
    if (is(t, COMPLEX_EXPR)) return {value_of(l, operand(t, 0)), value_of(l, operand(t, 1))};
    if (UNARY_CLASS_P(t) || BINARY_CLASS_P(t)) return arithmetic_parts(l, t, type_of(l, part));
    if (!is_variable(t) && !REFERENCE_CLASS_P(t)) return members_of(l, reusable(l, value_of(l, t)));
    if (ir_expr *re = captured_value(l, build1(REALPART_EXPR, part, t)))
        return {re, captured_value(l, build1(IMAGPART_EXPR, part, t))};
    return members_of(l, object_of(l, t));
}

/* A sum into the target stays two updates, which is how the passes know a reduction. */
void assign_complex(lowering &l, tree target, tree value)
{
    const bool is_sum = is(value, PLUS_EXPR) && same(operand(value, 0), target);
    complex_parts z = parts_of(l, is_sum ? operand(value, 1) : value);
    z.re = held(l, z.re);
    z.im = held(l, z.im);
    const complex_parts into = members_of(l, object_of(l, target));
    put_assignment(l, into.re, is_sum ? binary(l, OP_ADD, copy(l, into.re), z.re) : z.re);
    put_assignment(l, into.im, is_sum ? binary(l, OP_ADD, copy(l, into.im), z.im) : z.im);
}

} // namespace weft
