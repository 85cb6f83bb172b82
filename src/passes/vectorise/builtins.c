/* Integer division and the functions of <math.h>. What has no vector form is done for each lane
 * that is on. */
#include <string.h>

#include "passes/vectorise/state.h"
#include "support/words.h"

static const cost plain = {1, 0};

/* ---- Integer division ---- */

typedef struct {
    ir_op op;
    const value *a, *b;
    const value *less_once; /* a - b, until it has been tried */
    const value *in_order;  /* the remainder, if no wrap falls among the lanes */
} division;

static const value *divide_slowly(vectoriser *v, const division *d)
{
    const ir_type *type = d->a->type;
    if (type->bytes == 8)
        return vec_by_lane(v, (cost){20, 24}, "vectors have no 64-bit division",
                           ir_binary(v->unit, d->op, vec_lane(v, d->a), vec_lane(v, d->b)));
    /* A double holds the quotient of 32-bit integers closely enough to truncate, and never traps.
     */
    const value *real =
        vec_binary(v, OP_DIVIDE, vec_convert(v, d->a, &ir_f64), vec_convert(v, d->b, &ir_f64));
    const value *quotient = vec_convert(v, real, type);
    if (d->op == OP_DIVIDE) return quotient;
    return vec_binary(v, OP_SUBTRACT, d->a, vec_binary(v, OP_MULTIPLY, quotient, d->b));
}

static const value *is_below(vectoriser *v, const value *a, const value *b)
{
    return vec_both(v, vec_binary(v, OP_LESS_EQUAL, vec_integer(v, a->type, 0), a),
                    vec_binary(v, OP_LESS, a, b));
}

/* (i + 1) % n and (i - 1 + n) % n are how periodic meshes are written. Nearly every lane needs at
 * most a subtraction, which also keeps the subscript linear. */
static const value *wrap_around(vectoriser *v, const void *context, bool side)
{
    const division *d = context;
    if (side) return d->less_once ? d->a : vec_binary(v, OP_SUBTRACT, d->a, d->b);
    if (!d->less_once) return divide_slowly(v, d);
    const value *fits =
        vec_both(v, vec_binary(v, OP_LESS_EQUAL, d->b, d->a), is_below(v, d->less_once, d->b));
    return vec_branch_value(v, fits, wrap_around, &(division){d->op, d->a, d->b, NULL, NULL});
}

static const value *wrap_lanes(vectoriser *v, const void *context, bool is_in_order)
{
    const division *d = context;
    if (is_in_order) return d->in_order;
    const division each = {d->op, d->a, d->b, vec_binary(v, OP_SUBTRACT, d->a, d->b), NULL};
    return vec_branch_value(v, is_below(v, d->a, d->b), wrap_around, &each);
}

/* Away from the mesh's edge, all of a vector's lanes need the same subtraction, or none. */
static const value *wrap_vector(vectoriser *v, const value *a, const value *b)
{
    if (a->type == &ir_u32) /* its base may have wrapped */
        return wrap_lanes(v, &(division){.op = OP_REMAINDER, .a = a, .b = b}, false);
    const value *size = vec_convert(v, b, &ir_u64);
    const value *first = vec_choose(v, vec_binary(v, OP_LESS, a->base, size), a->base,
                                    vec_binary(v, OP_SUBTRACT, a->base, size));
    const value *fits = vec_define(
        v, &ir_bool, plain,
        ir_external(v->unit, "weft_fits_below", &ir_bool, true,
                    IR_LIST(vec_read(v, first), vec_read(v, size), vec_lane_count(v, &ir_i32))));
    const division d = {OP_REMAINDER, a, b, NULL, vec_count_from(v, a->type, first)};
    return vec_branch_value(v, vec_usually(v, vec_both(v, a->valid, fits)), wrap_lanes, &d);
}

const value *vec_divide_integers(vectoriser *v, ir_op op, const value *a, const value *b)
{
    const bool is_safe = b->is_constant && b->integer != 0 && b->integer != -1;
    const bool is_varying = a->is_varying || b->is_varying;
    const bool is_power_of_two = is_safe && b->integer > 0 && !(b->integer & (b->integer - 1));
    if (!is_varying)
        return vec_define_impure(v, is_safe ? 0 : MAY_FAULT, a->type, (cost){is_safe ? 3 : 20, 0},
                                 ir_binary(v->unit, op, vec_read(v, a), vec_read(v, b)));
    const bool is_short = b->is_constant && b->integer < 64;
    if (op == OP_REMAINDER && a->base && vec_is_integer(a->stride, 1) && !b->is_varying &&
        !is_short)
        return wrap_vector(v, a, b);
    if (!is_safe) return divide_slowly(v, &(division){op, a, b, NULL, NULL});
    /* The compiler multiplies by a reciprocal, lane by lane if the product needs 128 bits. */
    const cost c = {4, a->type->bytes == 8 && !is_power_of_two ? 6 : 0};
    value *result =
        vec_define(v, a->type, c, ir_binary(v->unit, op, vec_read(v, a), vec_spread(v, b)));
    if (op == OP_DIVIDE && is_power_of_two)
        vec_shape_quotient(v, result, a, __builtin_ctzll((uint64_t)b->integer));
    return result;
}

/* ---- Functions ---- */

const value *vec_pick(vectoriser *v, ir_op builtin, const value *a, const value *b)
{
    if (a->type->kind == TYPE_FLOAT)
        return vec_define(v, a->type, (cost){3, 0},
                          ir_builtin_of(v->unit, builtin, vec_spread(v, a), vec_spread(v, b)));
    return vec_choose(v, vec_binary(v, builtin == OP_MIN ? OP_LESS : OP_GREATER, a, b), a, b);
}

const value *vec_reinterpret(vectoriser *v, const value *a, const ir_type *type)
{
    type = vec_held_type(type);
    if (!a || a->type == type) return a;
    if (a == &vec_conflict) vec_unmix(v);
    a = vec_as_address(v, a, "its address is taken for a number");
    if (a->type->kind == type->kind) return vec_convert(v, a, type);
    /* Support code knows only unsigned integers. */
    const ir_type *through = type->kind == TYPE_FLOAT ? type : ir_integer_type(type->bytes, false);
    const ir_type *given = a->is_varying ? vec_type(v, type) : through;
    ir_expr *bits = ir_new_expr(v->unit, EXPR_BUILTIN, given, v->place);
    bits->op = OP_BITS;
    LIST_PUSH(v->memory, bits->arguments, vec_read(v, a));
    if (a->is_varying) return vec_define(v, type, (cost){0}, bits);
    return vec_define(v, type, plain, ir_convert(v->unit, bits, type));
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0) names++;
    return *names;
}

/* The same call, of other operands. */
static ir_expr *with_operands(vectoriser *v, const ir_expr *call, const ir_type *type,
                              ir_expr *const *operands)
{
    ir_expr *made = ir_new_expr(v->unit, EXPR_BUILTIN, type, v->place);
    made->op = call->op;
    made->text = call->text;
    for (int k = 0; k < call->arguments.count; k++)
        LIST_PUSH(v->memory, made->arguments, operands[k]);
    return made;
}

static const value *call_math(vectoriser *v, const ir_expr *call, const value *const *x)
{
    static const char *const exact[] = {"sqrt", "fabs",  "copysign", "fma",   "floor",
                                        "ceil", "trunc", "rint",     "round", NULL};
    static const char *const in_library[] = {
        "acos",  "acosh", "asin", "asinh", "atan",  "atan2", "atanh", "cbrt",  "cos",
        "cosh",  "erf",   "erfc", "exp",   "exp10", "exp2",  "expm1", "hypot", "log",
        "log10", "log1p", "log2", "pow",   "sin",   "sinh",  "tan",   "tanh",  NULL};
    const char *name = call->text;
    const ir_type *vector = vec_type(v, call->type);
    const int count = call->arguments.count;
    ir_expr *operands[3] = {NULL};
    if (is_among(name, exact)) {
        for (int k = 0; k < count; k++) operands[k] = vec_spread(v, x[k]);
        return vec_define(v, call->type, (cost){strcmp(name, "sqrt") == 0 ? 16 : 1, 0},
                          with_operands(v, call, vector, operands));
    }
    const bool is_rounded = ir_is_rounded_math(call);
    if (strcmp(name, is_rounded ? "pow" IR_ROUNDED : "pow") == 0 &&
        vec_is_same(x[1], vec_number(v, call->type, 2)))
        return vec_binary(v, OP_MULTIPLY, x[0], x[0]);
    if (!is_rounded && !is_among(name, in_library)) return NULL;
    /* What lies in a lane that is off could send the library down its slow path. */
    const value *tame = vec_number(v, call->type, starts_with(name, "acosh") ? 2 : 0.5);
    for (int k = 0; k < count; k++) operands[k] = vec_spread(v, vec_choose(v, v->mask, x[k], tame));
    ir_expr *function = ir_external_value(v->unit, name, ir_pointer_type(v->unit, &ir_void));
    static const char *const callers[2][2] = {{"call", "call2"}, {"rounded", "rounded2"}};
    return vec_define(v, call->type, (cost){50, 0},
                      vec_support(v, callers[is_rounded][count - 1], vector, vector,
                                  IR_LIST(function, operands[0], operands[1])));
}

static const value *call_vectors(vectoriser *v, const ir_expr *call, const value *const *x)
{
    switch (call->op) {
    case OP_MATH: return call_math(v, call, x);
    case OP_FMIN:
    case OP_FMAX:
    case OP_MIN:
    case OP_MAX: return vec_pick(v, call->op, x[0], x[1]);
    case OP_ABS: return vec_pick(v, OP_MAX, x[0], vec_unary(v, OP_NEGATE, x[0]));
    case OP_BITS: return vec_reinterpret(v, x[0], call->type);
    default: return NULL;
    }
}

const value *vec_call_builtin(vectoriser *v, const ir_expr *call, const value *const *x)
{
    const int count = call->arguments.count;
    bool is_varying = false;
    for (int k = 0; k < count; k++) is_varying |= x[k]->is_varying;
    const value *result = is_varying ? call_vectors(v, call, x) : NULL;
    if (result) return result;
    ir_expr *operands[3] = {NULL};
    for (int k = 0; k < count; k++) operands[k] = vec_lane(v, x[k]);
    ir_expr *scalar = with_operands(v, call, call->type, operands);
    const float price = call->op == OP_MATH ? 20 : 2;
    if (!is_varying) return vec_define(v, call->type, (cost){price, 0}, scalar);
    const char *name = call->op == OP_MATH ? call->text : ir_op_rows[call->op].name;
    return vec_by_lane(v, (cost){price, price + 4},
                       arena_format(v->memory, "vectors have no %s", name), scalar);
}
