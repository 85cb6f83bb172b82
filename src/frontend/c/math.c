/* <math.h>. Functions that CUDA and OpenCL both have become OP_MATH. The rest are written out
 * in terms of those, with the host library's results, so that no target needs anything more. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "frontend/c/lower.h"

static const char one_argument[] =
    "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor "
    "lgamma log log10 log1p log2 logb rint round sin sinh sqrt tan tanh tgamma trunc";
static const char two_arguments[] = "atan2 copysign fdim fmod hypot nextafter remainder";

typedef struct {
    lowering *l;
    const call_site *site;
    const char *name; /* in its double spelling */
    value *arguments;
} math_call;

static ir_expr *math(lowering *l, const char *name, ir_expr *a, ir_expr *b)
{
    ir_expr *expr = new_builtin(l, OP_MATH, a->type, a);
    expr->text = name;
    if (b) LIST_PUSH(l->memory, expr->arguments, b);
    return expr;
}

static ir_expr *argument(const math_call *m, int k)
{
    return m->arguments[k].expr;
}

/* For an argument that is needed again after something has been stored. */
static ir_expr *saved_argument(const math_call *m, int k)
{
    return put_temporary(m->l, "argument", argument(m, k));
}

static void store_through(const math_call *m, int k, ir_expr *result)
{
    value_store(m->l, value_deref(m->l, m->arguments[k]), result);
}

static ir_expr *integer(lowering *l, int number)
{
    return number_of(l, &ir_i32, number);
}

/* ---- Classes of number. These take an expression that may be copied. ---- */

static ir_expr *magnitude_is(lowering *l, const ir_expr *x, ir_op op, double bound)
{
    return fold_binary(l, op, math(l, "fabs", copy_of(l, x), NULL),
                       ir_real(l->unit, x->type, bound));
}

static ir_expr *is_nan(lowering *l, const ir_expr *x)
{
    return fold_binary(l, OP_NOT_EQUAL, copy_of(l, x), copy_of(l, x));
}

static ir_expr *is_finite(lowering *l, const ir_expr *x)
{
    return magnitude_is(l, x, OP_LESS, INFINITY);
}

static ir_expr *is_infinite(lowering *l, const ir_expr *x)
{
    return magnitude_is(l, x, OP_EQUAL, INFINITY);
}

static ir_expr *is_zero(lowering *l, const ir_expr *x)
{
    return with_number(l, OP_EQUAL, copy_of(l, x), 0);
}

static ir_expr *is_tiny(lowering *l, const ir_expr *x)
{
    return magnitude_is(l, x, OP_LESS, x->type == &ir_f32 ? FLT_MIN : DBL_MIN);
}

static ir_expr *has_sign(lowering *l, const ir_expr *x)
{
    ir_expr *bits = new_builtin(l, OP_BITS, ir_integer_type(x->type->bytes, false), copy_of(l, x));
    return truth_of(l, with_number(l, OP_SHIFT_RIGHT, bits, 8 * x->type->bytes - 1));
}

static ir_expr *floating_argument(const math_call *m, int k)
{
    ir_expr *x = argument(m, k);
    return reusable(m->l, x->type->kind == TYPE_FLOAT ? x : fold_convert(m->l, x, &ir_f64));
}

static ir_expr *lower_test(const math_call *m)
{
    lowering *l = m->l;
    const ir_expr *x = floating_argument(m, 0);
    if (!strcmp(m->name, "isnan")) return is_nan(l, x);
    if (!strcmp(m->name, "signbit")) return has_sign(l, x);
    if (!strcmp(m->name, "iszero")) return is_zero(l, x);
    if (!strcmp(m->name, "issubnormal"))
        return fold_binary(l, OP_AND, is_tiny(l, x), truth_of(l, copy_of(l, x)));
    if (!strcmp(m->name, "isnormal"))
        return fold_binary(l, OP_AND, is_finite(l, x), fold_unary(l, OP_NOT, is_tiny(l, x)));
    if (strncmp(m->name, "isinf", 5) != 0) return is_finite(l, x);
    ir_expr *sign =
        fold_select(l, with_number(l, OP_LESS, copy_of(l, x), 0), integer(l, -1), integer(l, 1));
    return fold_select(l, is_infinite(l, x), sign, integer(l, 0));
}

/* The built-in is given the numbers for NaN, infinite, normal, subnormal and zero. */
static ir_expr *lower_classify(const math_call *m)
{
    lowering *l = m->l;
    const ir_expr *x = floating_argument(m, 5);
    ir_expr *class = fold_select(l, is_tiny(l, x), argument(m, 3), argument(m, 2));
    class = fold_select(l, is_zero(l, x), argument(m, 4), class);
    class = fold_select(l, is_infinite(l, x), argument(m, 1), class);
    return fold_select(l, is_nan(l, x), argument(m, 0), class);
}

static ir_expr *lower_comparison(const math_call *m)
{
    lowering *l = m->l;
    const bool or_equal = strstr(m->name, "equal");
    const ir_op op = m->name[2] == 'g' ? (or_equal ? OP_GREATER_EQUAL : OP_GREATER)
                                       : (or_equal ? OP_LESS_EQUAL : OP_LESS);
    if (!is_one_of(m->name, "isunordered islessgreater"))
        return usual_binary(l, op, argument(m, 0), argument(m, 1));
    ir_expr *a = floating_argument(m, 0), *b = floating_argument(m, 1);
    if (m->name[2] == 'u') return fold_binary(l, OP_OR, is_nan(l, a), is_nan(l, b));
    ir_expr *less = usual_binary(l, OP_LESS, copy_of(l, a), copy_of(l, b));
    return fold_binary(l, OP_OR, less, usual_binary(l, OP_GREATER, a, b));
}

/* ---- Functions that are written out ---- */

static ir_expr *lower_direct(const math_call *m)
{
    ir_expr *expr = math(m->l, m->name, argument(m, 0), NULL);
    for (int k = 1; k < m->site->count; k++)
        LIST_PUSH(m->l->memory, expr->arguments, argument(m, k));
    return expr;
}

/* The square is the correctly rounded power, and it is what C compilers give. */
static ir_expr *lower_pow(const math_call *m)
{
    const ir_expr *exponent = argument(m, 1);
    if (exponent->kind != EXPR_CONSTANT || exponent->real != 2) return lower_direct(m);
    ir_expr *x = reusable(m->l, argument(m, 0));
    return fold_binary(m->l, OP_MULTIPLY, x, copy_of(m->l, x));
}

static ir_expr *lower_rounding(const math_call *m)
{
    return math(m->l, is_one_of(m->name, "lround llround") ? "round" : "rint", argument(m, 0),
                NULL);
}

static ir_expr *lower_scale(const math_call *m)
{
    lowering *l = m->l;
    ir_expr *exponent = argument(m, 1);
    for (int sign = -1; exponent->type != &ir_i32 && sign <= 1; sign += 2) {
        exponent = new_builtin(l, sign < 0 ? OP_MAX : OP_MIN, exponent->type, exponent);
        LIST_PUSH(l->memory, exponent->arguments, number_of(l, exponent->type, sign * SHRT_MAX));
    }
    return math(l, "ldexp", argument(m, 0), fold_convert(l, exponent, &ir_i32));
}

static ir_expr *lower_frexp(const math_call *m)
{
    ir_expr *x = saved_argument(m, 0);
    store_through(m, 1, new_builtin(m->l, OP_FREXP_EXPONENT, &ir_i32, copy_of(m->l, x)));
    return new_builtin(m->l, OP_FREXP_FRACTION, x->type, x);
}

/* The target's FP_ILOGB0 and FP_ILOGBNAN, which glibc sets apart on x86. */
static ir_expr *lower_ilogb(const math_call *m)
{
    lowering *l = m->l;
    const ir_expr *x = floating_argument(m, 0);
    ir_expr *result = new_builtin(l, OP_FREXP_EXPONENT, &ir_i32, copy_of(l, x));
    result = with_number(l, OP_SUBTRACT, result, 1);
    result =
        fold_select(l, is_zero(l, x), integer(l, l->unit->is_x86_64 ? INT_MIN : -INT_MAX), result);
    result = fold_select(l, is_infinite(l, x), integer(l, INT_MAX), result);
    return fold_select(l, is_nan(l, x), integer(l, l->unit->is_x86_64 ? INT_MIN : INT_MAX), result);
}

static ir_expr *lower_modf(const math_call *m)
{
    lowering *l = m->l;
    ir_expr *x = saved_argument(m, 0);
    ir_expr *whole = math(l, "trunc", copy_of(l, x), NULL);
    store_through(m, 1, copy_of(l, whole));
    ir_expr *fraction = fold_select(l, is_infinite(l, x), number_of(l, x->type, 0),
                                    fold_binary(l, OP_SUBTRACT, copy_of(l, x), whole));
    return math(l, "copysign", fraction, x);
}

static ir_expr *lower_sincos(const math_call *m)
{
    ir_expr *x = saved_argument(m, 0);
    const moment then = moment_now(m->l);
    store_through(m, 1, math(m->l, "sin", copy_of(m->l, x), NULL));
    keep_value(m->l, &m->arguments[2].expr, then);
    store_through(m, 2, math(m->l, "cos", x, NULL));
    return NULL;
}

/* The quotient's low three bits come from x reduced by 8 y, which is exact. */
static ir_expr *lower_remquo(const math_call *m)
{
    lowering *l = m->l;
    ir_expr *x = saved_argument(m, 0), *y = saved_argument(m, 1);
    ir_expr *reduced = put_temporary(
        l, "reduced",
        math(l, "fmod", copy_of(l, x), with_number(l, OP_MULTIPLY, copy_of(l, y), 8)));
    ir_expr *rest = math(l, "remainder", copy_of(l, reduced), copy_of(l, y));
    ir_expr *quotient =
        fold_binary(l, OP_SUBTRACT, fold_binary(l, OP_DIVIDE, reduced, copy_of(l, y)),
                    fold_binary(l, OP_DIVIDE, rest, copy_of(l, y)));
    quotient = put_temporary(l, "quotient", math(l, "rint", quotient, NULL));
    store_through(m, 2,
                  fold_select(l, is_nan(l, quotient), integer(l, 0),
                              fold_convert(l, copy_of(l, quotient), &ir_i32)));
    return math(l, "remainder", x, y);
}

/* ---- Finding the function ---- */

static const struct {
    const char *names;
    int count;
    ir_expr *(*lower)(const math_call *m);
} functions[] = {
    {one_argument, 1, lower_direct},
    {two_arguments, 2, lower_direct},
    {"fma", 3, lower_direct},
    {"pow", 2, lower_pow},
    {"lround llround lrint llrint nearbyint roundeven", 1, lower_rounding},
    {"ldexp scalbn scalbln", 2, lower_scale},
    {"frexp", 2, lower_frexp},
    {"ilogb", 1, lower_ilogb},
    {"modf", 2, lower_modf},
    {"sincos", 3, lower_sincos},
    {"remquo", 3, lower_remquo},
    {"isnan isinf isinf_sign isfinite finite isnormal issubnormal iszero signbit", 1, lower_test},
    {"fpclassify", 6, lower_classify},
    {"isgreater isgreaterequal isless islessequal islessgreater isunordered", 2, lower_comparison}};

static ir_expr *lower_min_max(const math_call *m, const ir_type *type)
{
    const bool is_max = m->name[2] == 'a', keeps_nan = is_one_of(m->name, "fminimum fmaximum");
    const ir_op builtin = keeps_nan ? (is_max ? OP_MAX : OP_MIN) : (is_max ? OP_FMAX : OP_FMIN);
    return lower_pick(m->l, builtin, type, m->site->arguments);
}

static bool lower_named(math_call *m, value *result)
{
    lowering *l = m->l;
    const CXCursor at = m->site->syntax->cursor;
    const ir_type *type = c_type_of(l, cursor_type(at), at)->ir;
    ir_expr *expr = NULL;
    if (is_one_of(m->name, m->site->is_builtin ? "inf huge_val nan nans" : "nan")) {
        expr = ir_real(l->unit, type, m->name[0] == 'n' ? NAN : INFINITY);
    } else if (is_one_of(m->name, "fmin fmax fminimum fmaximum fminimum_num fmaximum_num")) {
        expr = lower_min_max(m, type);
    } else {
        const size_t count = sizeof functions / sizeof *functions;
        size_t k = 0;
        while (k < count && !is_one_of(m->name, functions[k].names)) k++;
        if (k == count) return false;
        m->arguments = lower_arguments(l, m->site, functions[k].count);
        expr = functions[k].lower(m);
    }
    *result = value_of(l, expr ? fold_convert(l, expr, type) : NULL);
    return true;
}

bool lower_math_call(lowering *l, const call_site *call, value *result)
{
    /* The classification macros may call __isnan. */
    math_call m = {.l = l, .site = call, .name = call->name};
    if (!strncmp(m.name, "__", 2)) m.name += 2;
    if (lower_named(&m, result)) return true;
    const int length = (int)strlen(m.name) - 1;
    if (length < 1 || (m.name[length] != 'f' && m.name[length] != 'l')) return false;
    m.name = arena_format(l->memory, "%.*s", length, m.name);
    return lower_named(&m, result);
}
