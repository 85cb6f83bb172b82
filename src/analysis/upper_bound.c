#include "analysis/upper_bound.h"

/* Bounds stop here, so their sums and products cannot overflow. */
static const int64_t SATURATED = INT64_C(1) << 31;

const ir_expr *unwidened(const ir_expr *expr)
{
    while (expr->kind == EXPR_CONVERT && type_fits(expr->a->type, expr->type)) expr = expr->a;
    return expr;
}

static bool is_steady_parameter(const bounder *b, const ir_var *var)
{
    FOR_EACH(steady, b->steady)
        if (*steady == var) return true;
    return false;
}

/* Whether the host can work it out from the arguments, whatever they are. */
static bool is_uniform(const bounder *b, const ir_expr *expr)
{
    if (!expr) return true;
    if (expr->type->kind == TYPE_POINTER || expr->kind == EXPR_CALL) return false;
    if (expr->kind == EXPR_VAR) return is_steady_parameter(b, expr->var);
    if (expr->kind == EXPR_DEREF) /* an element of a parameter's own array */
        return expr->a->kind == EXPR_OFFSET && expr->a->a->kind == EXPR_ADDRESS &&
               !expr->a->stride && expr->a->b->kind == EXPR_CONSTANT &&
               is_uniform(b, expr->a->a->a);
    if (expr->kind == EXPR_BINARY && (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER) &&
        is_integer(expr->type) && (expr->b->kind != EXPR_CONSTANT || expr->b->integer <= 0))
        return false;
    FOR_EACH(argument, expr->arguments)
        if (!is_uniform(b, *argument)) return false;
    return is_uniform(b, expr->a) && is_uniform(b, expr->b) && is_uniform(b, expr->c);
}

static bool is_natural(const ir_expr *expr)
{
    if (!is_integer(expr->type)) return false;
    if (!expr->type->is_signed) return true;
    if (expr->kind == EXPR_CONSTANT) return expr->integer >= 0;
    if (expr->kind == EXPR_CONVERT)
        return type_fits(expr->a->type, expr->type) && is_natural(expr->a);
    if (expr->kind != EXPR_BINARY) return false;
    if (expr->op == OP_BIT_AND) return is_natural(expr->a) || is_natural(expr->b);
    return (expr->op == OP_ADD || expr->op == OP_MULTIPLY) && is_natural(expr->a) &&
           is_natural(expr->b);
}

static ir_expr *constant_bound(const bounder *b, int64_t n)
{
    return ir_integer(b->unit, &ir_i64, n < 0 ? 0 : n < SATURATED ? n : SATURATED);
}

/* NULL is no bound. */
static ir_expr *combined(const bounder *b, ir_op op, ir_expr *x, ir_expr *y)
{
    if (!x || !y) return op != OP_MIN ? NULL : x ? x : y;
    if (x->kind == EXPR_CONSTANT && y->kind == EXPR_CONSTANT) {
        const int64_t m = x->integer, n = y->integer;
        return constant_bound(b, op == OP_ADD                ? m + n
                                 : op == OP_MULTIPLY         ? m * n
                                 : (op == OP_MIN) == (m < n) ? m
                                                             : n);
    }
    if (op == OP_MIN || op == OP_MAX) return ir_builtin_of(b->unit, op, x, y);
    return ir_builtin_of(b->unit, OP_MIN, ir_binary(b->unit, op, x, y),
                         constant_bound(b, SATURATED));
}

static ir_expr *uniform_bound(const bounder *b, const ir_expr *expr)
{
    ir_unit *unit = b->unit;
    if (expr->kind == EXPR_CONSTANT)
        return constant_bound(b, expr->integer < 0 && !expr->type->is_signed ? SATURATED
                                                                             : expr->integer);
    const ir_type *wide = ir_integer_type(8, expr->type->is_signed);
    ir_expr *value = ir_convert(unit, ir_copy_expr(unit, expr), wide);
    value = ir_builtin_of(unit, OP_MIN, value, ir_integer(unit, wide, SATURATED));
    return ir_builtin_of(unit, OP_MAX, ir_convert(unit, value, &ir_i64), constant_bound(b, 0));
}

static ir_expr *bound_of(const bounder *b, const ir_expr *expr);

static ir_expr *natural_bound(const bounder *b, const ir_expr *expr)
{
    return is_natural(expr) ? bound_of(b, expr) : NULL;
}

/* A remainder is less than the divisor's magnitude. */
static ir_expr *remainder_bound(const bounder *b, const ir_expr *divisor)
{
    if (divisor->kind == EXPR_CONSTANT && divisor->integer > 0)
        return constant_bound(b, divisor->integer - 1);
    if (is_natural(divisor) || !is_uniform(b, divisor)) return natural_bound(b, divisor);
    ir_expr *wide = ir_convert(b->unit, ir_copy_expr(b->unit, divisor), &ir_i64);
    wide = ir_builtin_of(b->unit, OP_MAX, wide, ir_integer(b->unit, &ir_i64, -SATURATED));
    return combined(b, OP_MAX, uniform_bound(b, divisor),
                    uniform_bound(b, ir_unary(b->unit, OP_NEGATE, wide)));
}

static ir_expr *binary_bound(const bounder *b, const ir_expr *expr)
{
    const ir_expr *x = expr->a, *y = expr->b;
    switch (expr->op) {
    case OP_MULTIPLY:
        if (!is_natural(x) && !is_natural(y)) return NULL;
        return combined(b, OP_MULTIPLY, bound_of(b, x), bound_of(b, y));
    case OP_ADD: return combined(b, OP_ADD, bound_of(b, x), bound_of(b, y));
    case OP_SUBTRACT: return expr->type->is_signed && is_natural(y) ? bound_of(b, x) : NULL;
    case OP_DIVIDE:
    case OP_SHIFT_RIGHT: return is_natural(y) ? bound_of(b, x) : NULL;
    case OP_REMAINDER: return remainder_bound(b, y);
    case OP_BIT_AND: return combined(b, OP_MIN, natural_bound(b, x), natural_bound(b, y));
    default: return NULL;
    }
}

/* As in (int)(i % n), with an int n. */
static bool is_small_remainder(const ir_expr *expr, const ir_type *type)
{
    if (expr->kind != EXPR_BINARY) return false;
    if (expr->op == OP_ADD)
        return (is_natural(expr->a) && is_small_remainder(expr->b, type)) ||
               (is_natural(expr->b) && is_small_remainder(expr->a, type));
    const ir_expr *divisor = unwidened(expr->b);
    return expr->op == OP_REMAINDER &&
           (divisor->kind == EXPR_CONSTANT ? ir_wrap(type, divisor->integer) == divisor->integer
                                           : type_fits(divisor->type, type));
}

static ir_expr *operation_bound(const bounder *b, const ir_expr *expr)
{
    if (expr->kind == EXPR_BINARY) return binary_bound(b, expr);
    if (expr->kind == EXPR_SELECT)
        return combined(b, OP_MAX, bound_of(b, expr->b), bound_of(b, expr->c));
    if (expr->kind == EXPR_BUILTIN && (expr->op == OP_MIN || expr->op == OP_MAX))
        return combined(b, expr->op, bound_of(b, expr->arguments.items[0]),
                        bound_of(b, expr->arguments.items[1]));
    if (expr->kind != EXPR_CONVERT || !is_integer(expr->a->type)) return NULL;
    /* Only a value below the new type's range could come out larger. */
    return type_fits(expr->a->type, expr->type) || is_natural(expr->a) ||
                   (expr->type->is_signed && is_small_remainder(expr->a, expr->type))
               ? bound_of(b, expr->a)
               : NULL;
}

static ir_expr *bound_of(const bounder *b, const ir_expr *expr)
{
    if (is_uniform(b, expr)) return uniform_bound(b, expr);
    ir_expr *bound = operation_bound(b, expr);
    if (bound || expr->type->bytes > 1) return bound;
    return constant_bound(b, expr->type == &ir_bool ? 1 : UINT8_MAX);
}

ir_expr *length_bound(const bounder *b, const ir_expr *length)
{
    length = unwidened(length);
    if (length->kind == EXPR_BINARY && length->op == OP_MULTIPLY &&
        !(is_uniform(b, length) && length->type->bytes < 8))
        return combined(b, OP_MULTIPLY, length_bound(b, length->a), length_bound(b, length->b));
    return bound_of(b, length);
}

ir_expr *greater_bound(const bounder *b, ir_expr *x, ir_expr *y)
{
    return combined(b, OP_MAX, x, y);
}
