/* Builds arithmetic nodes. Integer constants are folded where C defines the result. Of floating
 * constants only negations and conversions are, which round the same way everywhere. */
#include <math.h>

#include "frontend/c/lower.h"

static bool is_constant(const ir_expr *expr)
{
    return expr->kind == EXPR_CONSTANT;
}

static ir_expr *placed(ir_expr *expr, const ir_expr *like)
{
    if (!expr->place.line) expr->place = like->place;
    return expr;
}

ir_expr *number_of(lowering *l, const ir_type *type, int64_t number)
{
    return type->kind == TYPE_FLOAT ? ir_real(l->unit, type, (double)number)
                                    : ir_integer(l->unit, type, number);
}

ir_expr *with_number(lowering *l, ir_op op, ir_expr *a, int64_t number)
{
    return fold_binary(l, op, a, number_of(l, a->type, number));
}

/* Rounds once, straight to the type. */
static double integer_as_real(const ir_expr *a, const ir_type *type)
{
    if (a->type->is_signed) return type == &ir_f32 ? (float)a->integer : (double)a->integer;
    return type == &ir_f32 ? (float)(uint64_t)a->integer : (double)(uint64_t)a->integer;
}

/* NULL where C leaves the result undefined. */
static ir_expr *real_as_integer(lowering *l, double real, const ir_type *type)
{
    if (type->kind == TYPE_BOOL) return ir_integer(l->unit, type, real != 0);
    const double limit = ldexp(1, 8 * (int)type->bytes - type->is_signed), whole = trunc(real);
    if (!(whole < limit && whole >= (type->is_signed ? -limit : 0))) return NULL;
    return ir_integer(l->unit, type, type->is_signed ? (int64_t)whole : (int64_t)(uint64_t)whole);
}

ir_expr *fold_convert(lowering *l, ir_expr *a, const ir_type *type)
{
    if (a->type == type) return a;
    const bool from_real = a->type->kind == TYPE_FLOAT;
    if (is_constant(a) && type->kind == TYPE_FLOAT)
        return placed(ir_real(l->unit, type, from_real ? a->real : integer_as_real(a, type)), a);
    ir_expr *whole = is_constant(a) && from_real ? real_as_integer(l, a->real, type) : NULL;
    if (whole) return placed(whole, a);
    if (type->kind == TYPE_BOOL) return truth_of(l, a);
    if (a->kind == EXPR_CONVERT && a->a->type->kind == TYPE_BOOL) a = a->a;
    return ir_convert(l->unit, a, type);
}

ir_expr *promoted(lowering *l, ir_expr *a)
{
    return ir_is_arithmetic(a->type) && a->type->bytes < 4 ? fold_convert(l, a, &ir_i32) : a;
}

ir_expr *truth_of(lowering *l, ir_expr *a)
{
    if (a->type == &ir_bool) return a;
    if (is_complex(a->type)) return complex_convert(l, a, &ir_bool);
    if (a->kind == EXPR_CONVERT && a->a->type == &ir_bool) return a->a;
    if (is_constant(a)) return placed(ir_integer(l->unit, &ir_bool, a->integer || a->real != 0), a);
    return with_number(l, OP_NOT_EQUAL, promoted(l, a), 0);
}

ir_expr *fold_unary(lowering *l, ir_op op, ir_expr *a)
{
    if (is_complex(a->type)) return complex_unary(l, op, a);
    if (op == OP_NOT && a->kind == EXPR_UNARY && a->op == OP_NOT) return a->a;
    if (!is_constant(a)) return ir_unary(l->unit, op, a);
    if (a->type->kind == TYPE_FLOAT) return placed(ir_real(l->unit, a->type, -a->real), a);
    const uint64_t x = (uint64_t)a->integer;
    const uint64_t result = op == OP_NEGATE ? -x : op == OP_COMPLEMENT ? ~x : !x;
    return placed(ir_integer(l->unit, a->type, (int64_t)result), a);
}

ir_expr *fold_binary(lowering *l, ir_op op, ir_expr *a, ir_expr *b)
{
    int64_t result;
    if (!is_constant(a) || !is_constant(b) || a->type->kind == TYPE_FLOAT ||
        !ir_fold(op, a->type, a->integer, b->integer, &result))
        return placed(ir_binary(l->unit, op, a, b), b);
    return placed(ir_integer(l->unit, op >= OP_EQUAL ? &ir_bool : a->type, result), a);
}

ir_expr *fold_select(lowering *l, ir_expr *condition, ir_expr *a, ir_expr *b)
{
    if (is_constant(condition)) return condition->integer ? a : b;
    return ir_select(l->unit, condition, a, b);
}

static const ir_type *common_type(const ir_type *a, const ir_type *b)
{
    if ((a->kind == TYPE_FLOAT) != (b->kind == TYPE_FLOAT)) return a->kind == TYPE_FLOAT ? a : b;
    if (a->bytes != b->bytes) return a->bytes > b->bytes ? a : b;
    return a->is_signed ? b : a;
}

ir_expr *usual_binary(lowering *l, ir_op op, ir_expr *a, ir_expr *b)
{
    a = promoted(l, a);
    b = promoted(l, b);
    const bool is_shift = op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
    const ir_type *type = is_shift ? a->type : common_type(a->type, b->type);
    return fold_binary(l, op, fold_convert(l, a, type), fold_convert(l, b, type));
}
