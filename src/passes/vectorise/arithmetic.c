/* C's operators on values. Integer constants are folded, which is what unrolls loops and dissolves
 * arrays. Floating-point arithmetic is never rearranged. */
#include <math.h>

#include "passes/vectorise/state.h"

static const cost plain = {1, 0};

const value vec_conflict = {0};

const value *vec_integer(vectoriser *v, const ir_type *type, int64_t number)
{
    type = vec_held_type(type);
    const uint64_t hash = (uint64_t)number * 29 + (uint64_t)type->bytes * 2 + type->is_signed;
    const value **recent = &v->constants[hash % RECENT_CONSTANTS];
    if (*recent && (*recent)->type == type && (*recent)->integer == number) return *recent;
    value *x = vec_named(v, type, ir_integer(v->unit, type, number));
    *recent = x;
    x->is_constant = true;
    x->integer = x->expr->integer;
    return x;
}

const value *vec_number(vectoriser *v, const ir_type *type, double x)
{
    if (type->kind != TYPE_FLOAT) return vec_integer(v, type, (int64_t)x);
    return vec_named(v, type, ir_real(v->unit, type, x));
}

const value *vec_truth(vectoriser *v, bool is_true)
{
    return vec_integer(v, &ir_bool, is_true);
}

bool vec_is_integer(const value *x, int64_t number)
{
    return x && x->is_constant && !x->object && x->integer == number;
}

bool vec_is_same(const value *a, const value *b)
{
    /* NaNs differ by their bits. */
    return a == b ||
           (a && b && a->expr && b->expr && a->type == b->type && a->object == b->object &&
            ir_expr_equal(a->expr, b->expr) && !isnan(a->expr->real));
}

const value *vec_both(vectoriser *v, const value *a, const value *b)
{
    if (!a || !b || vec_is_same(a, b)) return a ? a : b;
    return vec_choose(v, a, b, vec_truth(v, false));
}

const value *vec_usually(vectoriser *v, const value *condition)
{
    if (condition->is_constant) return condition;
    value *x = vec_define(
        v, &ir_bool, (cost){0},
        ir_external(v->unit, "weft_usually", &ir_bool, true, IR_LIST(vec_read(v, condition))));
    x->is_usual = true;
    return x;
}

const value *vec_unary(vectoriser *v, ir_op op, const value *a)
{
    if (op == OP_NOT) return vec_choose(v, a, vec_truth(v, false), vec_truth(v, true));
    if (op == OP_COMPLEMENT) return vec_binary(v, OP_BIT_XOR, a, vec_integer(v, a->type, -1));
    if (a->type->kind == TYPE_INT) return vec_binary(v, OP_SUBTRACT, vec_integer(v, a->type, 0), a);
    return vec_define(v, a->type, plain, ir_unary(v->unit, OP_NEGATE, vec_read(v, a)));
}

/* ---- Binary operators ---- */

/* The result of an integer operation that needs no instruction, or NULL. */
static const value *by_identity(vectoriser *v, ir_op op, const value *a, const value *b)
{
    if (op >= OP_EQUAL)
        return vec_is_same(a, b) ? vec_truth(v, op == OP_EQUAL || op == OP_LESS_EQUAL) : NULL;
    const bool commutes = op == OP_ADD || op == OP_MULTIPLY || op >= OP_BIT_AND;
    if (commutes && a->is_constant && !b->is_constant) return by_identity(v, op, b, a);
    const bool scales = op == OP_MULTIPLY || op == OP_DIVIDE;
    if (op == OP_REMAINDER) return vec_is_integer(b, 1) ? vec_integer(v, a->type, 0) : NULL;
    if (vec_is_integer(b, 0) && (op == OP_MULTIPLY || op == OP_BIT_AND)) return b;
    return vec_is_integer(b, scales) ? a : NULL;
}

static bool is_flag(const value *x)
{
    return vec_is_integer(x->yes, 1) && vec_is_integer(x->no, 0);
}

/* The bool that an integer is, if it is known to be 0 or 1. */
static const value *truth_of(vectoriser *v, const value *x)
{
    if (x->type->kind != TYPE_INT || x->object) return NULL;
    if (vec_is_integer(x, 0) || vec_is_integer(x, 1)) return vec_truth(v, x->integer);
    if (is_flag(x)) return x->condition;
    const bool is_inverted = vec_is_integer(x->yes, 0) && vec_is_integer(x->no, 1);
    return is_inverted ? vec_unary(v, OP_NOT, x->condition) : NULL;
}

static const value *logic(vectoriser *v, ir_op op, const value *x, const value *y)
{
    if (op == OP_BIT_AND) return vec_both(v, x, y);
    if (op == OP_BIT_OR) return vec_choose(v, x, vec_truth(v, true), y);
    if (y->is_constant && !x->is_constant) return logic(v, op, y, x);
    const value *not_y = vec_unary(v, OP_NOT, y);
    return op == OP_EQUAL ? vec_choose(v, x, y, not_y) : vec_choose(v, x, not_y, y);
}

/* (a < b) & (c < d) is how people ask for no branch. It stays a mask. */
static const value *by_logic(vectoriser *v, ir_op op, const value *a, const value *b)
{
    if (op < OP_BIT_AND || op > OP_NOT_EQUAL) return NULL;
    if (a->type == &ir_bool) return logic(v, op, a, b);
    const value *x = truth_of(v, a), *y = x ? truth_of(v, b) : NULL;
    return y ? vec_convert(v, logic(v, op, x, y), op >= OP_EQUAL ? &ir_bool : a->type) : NULL;
}

/* Among 64-bit lanes, the mask of a test of 32-bit ones would have to be widened. */
static bool counts_up(const vectoriser *v, const value *x)
{
    const bool is_taken = x->type == &ir_i64 || (x->type == &ir_i32 && v->family == FAMILY_WIDE);
    return is_taken && x->base && !x->valid && vec_is_integer(x->stride, 1);
}

/* A test such as i < n needs no vector of 64-bit indices, which would halve a float loop's lanes.
 */
static const value *against_bound(vectoriser *v, ir_op op, const value *a, const value *b)
{
    if (counts_up(v, a) && !b->is_varying)
        return vec_define(
            v, &ir_bool, plain,
            vec_support(v, "count_below", NULL, vec_type(v, &ir_bool),
                        IR_LIST(vec_read(v, a->base), vec_read(v, vec_convert(v, b, &ir_i64)),
                                ir_integer(v->unit, &ir_bool, op != OP_LESS))));
    if (!counts_up(v, b) || a->is_varying) return NULL;
    return vec_unary(v, OP_NOT, against_bound(v, op == OP_LESS ? OP_LESS_EQUAL : OP_LESS, b, a));
}

static const value *compare(vectoriser *v, ir_op op, const value *a, const value *b)
{
    if (a->type == &ir_bool)
        return vec_binary(v, op, vec_convert(v, a, &ir_i32), vec_convert(v, b, &ir_i32));
    const value *bounded = op >= OP_LESS ? against_bound(v, op, a, b) : NULL;
    if (bounded) return bounded;
    value *result =
        vec_define(v, &ir_bool, plain, ir_binary(v->unit, op, vec_spread(v, a), vec_spread(v, b)));
    if (op == OP_LESS) {
        result->lesser = a;
        result->greater = b;
    }
    return result;
}

/* Signed arithmetic does not overflow, so the constant of `i - 1` can join an address's bias. */
static const value *anchored(value *result, ir_op op, const value *a, const value *b)
{
    if ((op != OP_ADD && op != OP_SUBTRACT) || !b->is_constant || !result->type->is_signed ||
        result->type->bytes < 4 || b->integer != (int16_t)b->integer)
        return result;
    result->anchor = a->anchor ? a->anchor : a;
    result->bias = (a->anchor ? a->bias : 0) + (op == OP_ADD ? b->integer : -b->integer);
    return result;
}

const value *vec_binary(vectoriser *v, ir_op op, const value *a, const value *b)
{
    if (op == OP_GREATER) return vec_binary(v, OP_LESS, b, a);
    if (op == OP_GREATER_EQUAL) return vec_binary(v, OP_LESS_EQUAL, b, a);
    const ir_type *type = op >= OP_EQUAL ? &ir_bool : a->type;
    int64_t folded;
    if (a->is_constant && b->is_constant && ir_fold(op, a->type, a->integer, b->integer, &folded))
        return vec_integer(v, type, folded);
    const value *obvious = a->type->kind == TYPE_FLOAT ? NULL : by_identity(v, op, a, b);
    if (!obvious) obvious = by_logic(v, op, a, b);
    if (!obvious && !a->is_varying && !b->is_varying) obvious = vec_regroup(v, op, a, b);
    if (obvious) return obvious;

    const bool divides = op == OP_DIVIDE || op == OP_REMAINDER;
    if (divides && type->kind == TYPE_INT) return vec_divide_integers(v, op, a, b);
    const cost c = {divides ? 10 : 1, 0};
    if (!a->is_varying && !b->is_varying)
        return anchored(
            vec_define(v, type, c, ir_binary(v->unit, op, vec_read(v, a), vec_read(v, b))), op, a,
            b);
    if (op >= OP_EQUAL) return compare(v, op, a, b);
    const bool shifts = op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
    value *result = vec_define(
        v, type, c,
        ir_binary(v->unit, op, vec_spread(v, a), (shifts ? vec_read : vec_spread)(v, b)));
    if (type->kind == TYPE_INT) vec_shape_binary(v, result, op, a, b);
    return result;
}

/* ---- Conversions ---- */

/* The low halves of linear lanes are linear too, and need no wide vector. */
static value *narrow_linear(vectoriser *v, const value *a, const ir_type *type)
{
    ir_unit *unit = v->unit;
    const ir_type *vector = vec_type(v, &ir_u32);
    ir_expr *steps = ir_binary(unit, OP_MULTIPLY, vec_support(v, "count", vector, vector, IR_NONE),
                               ir_convert(unit, vec_read(v, a->stride), vector));
    ir_expr *sum = ir_binary(unit, OP_ADD, ir_convert(unit, vec_read(v, a->base), vector), steps);
    return vec_define(v, type, plain, ir_convert(unit, sum, vec_type(v, type)));
}

static value *convert_lanes(vectoriser *v, const value *a, const ir_type *type)
{
    ir_unit *unit = v->unit;
    if (type->kind == TYPE_INT && type->bytes == 4 && a->type->bytes == 8 && a->base && !a->valid)
        return narrow_linear(v, a, type);
    if (type->bytes >= 4)
        return vec_define(v, type, plain, ir_convert(unit, vec_read(v, a), vec_type(v, type)));
    if (a->type->bytes >= 4) a = vec_convert(v, a, &ir_i32);
    const int64_t spare = 32 - 8 * type->bytes;
    ir_expr *x = ir_convert(unit, vec_read(v, a), vec_type(v, &ir_u32));
    x = ir_binary(unit, OP_SHIFT_LEFT, x, ir_integer(unit, &ir_i32, spare));
    x = ir_convert(unit, x, vec_type(v, ir_integer_type(4, type->is_signed)));
    x = ir_binary(unit, OP_SHIFT_RIGHT, x, ir_integer(unit, &ir_i32, spare));
    return vec_define(v, type, plain, ir_convert(unit, x, vec_type(v, type)));
}

static bool is_among_constants(const value *x, int depth)
{
    if (x->is_constant || !depth || !x->condition) return x->is_constant;
    return is_among_constants(x->yes, depth - 1) && is_among_constants(x->no, depth - 1);
}

const value *vec_convert(vectoriser *v, const value *a, const ir_type *type)
{
    enum { EXACT_IN_A_FLOAT = 1 << 24, MOST_CHOICES = 3 };
    type = vec_held_type(type);
    if (a->type == type) return a;
    if (type == &ir_bool && truth_of(v, a)) return truth_of(v, a);
    if (type == &ir_bool)
        return a->object ? vec_truth(v, true)
                         : vec_binary(v, OP_NOT_EQUAL, a, vec_number(v, a->type, 0));
    if (a->is_constant && type->kind == TYPE_INT) return vec_integer(v, type, a->integer);
    if (a->is_constant && a->integer >= 0 && a->integer < EXACT_IN_A_FLOAT)
        return vec_number(v, type, (double)a->integer);
    if (a->type == &ir_bool)
        return vec_choose(v, a, vec_number(v, type, 1), vec_number(v, type, 0));
    if (!a->object && a->condition && is_among_constants(a, MOST_CHOICES))
        return vec_choose(v, a->condition, vec_convert(v, a->yes, type),
                          vec_convert(v, a->no, type));
    const bool of_integers = a->type->kind != TYPE_FLOAT && type->kind == TYPE_INT;
    if (!a->is_varying && a->anchor && of_integers && type->bytes == 8 &&
        a->bias == (int16_t)a->bias)
        return vec_binary(v, OP_ADD, vec_convert(v, a->anchor, type),
                          vec_integer(v, type, a->bias));
    if (!a->is_varying)
        return vec_define(v, type, (cost){!of_integers, 0},
                          ir_convert(v->unit, vec_read(v, a), type));
    value *result = convert_lanes(v, a, type);
    if (of_integers) vec_shape_conversion(v, result, a);
    return result;
}

/* ---- Choices ---- */

static value *choose_masks(vectoriser *v, const value *c, const value *yes, const value *no)
{
    ir_unit *unit = v->unit;
    const cost slight = {0.5F, 0};
    ir_expr *where = vec_read(v, c), *elsewhere = ir_unary(unit, OP_NOT, vec_read(v, c));
    if (vec_is_integer(yes, 0) && vec_is_integer(no, 1))
        return vec_define(v, &ir_bool, slight, elsewhere);
    if (vec_is_integer(yes, 1) && !vec_is_integer(no, 0))
        return vec_define(v, &ir_bool, slight,
                          ir_binary(unit, OP_BIT_OR, where, vec_spread(v, no)));
    where = ir_binary(unit, OP_BIT_AND, where, vec_spread(v, yes));
    if (vec_is_integer(no, 0)) return vec_define(v, &ir_bool, slight, where);
    elsewhere = ir_binary(unit, OP_BIT_AND, elsewhere, vec_spread(v, no));
    if (vec_is_integer(yes, 0)) return vec_define(v, &ir_bool, slight, elsewhere);
    return vec_define(v, &ir_bool, plain, ir_binary(unit, OP_BIT_OR, where, elsewhere));
}

static value *choose_lanes(vectoriser *v, const value *c, const value *yes, const value *no)
{
    const ir_type *type = yes->type;
    if (type == &ir_bool) return choose_masks(v, c, yes, no);
    /* x86's min and max instructions are exactly a < b ? a : b and a > b ? a : b. */
    const char *name = vec_is_same(c->lesser, yes) && vec_is_same(c->greater, no)   ? "lesser"
                       : vec_is_same(c->greater, yes) && vec_is_same(c->lesser, no) ? "greater"
                                                                                    : NULL;
    ir_expr *a = vec_spread(v, yes), *b = vec_spread(v, no);
    return vec_define(v, type, plain,
                      name ? vec_support(v, name, a->type, a->type, IR_LIST(a, b))
                           : ir_select(v->unit, vec_read(v, c), a, b));
}

static const value *choose_pointers(vectoriser *v, const value *c, const value *yes,
                                    const value *no)
{
    if (yes->object == no->object)
        return vec_into_object(
            v, vec_choose(v, c, vec_into_object(v, yes, NULL), vec_into_object(v, no, NULL)),
            yes->object);
    if (vec_has_address(v, yes) && vec_has_address(v, no))
        return vec_choose(v, c, vec_as_address(v, yes, NULL), vec_as_address(v, no, NULL));
    vec_note_mixed(v, yes);
    vec_note_mixed(v, no);
    return &vec_conflict;
}

static const value *choose_parts(vectoriser *v, const value *c, const value *yes, const value *no)
{
    const int count = vec_leaves_of(v, yes->type).count;
    value *result = vec_named(v, yes->type, NULL);
    result->parts = ARENA_ARRAY(v->memory, const value *, count);
    for (int k = 0; k < count; k++)
        result->parts[k] = vec_choose(v, c, yes->parts[k], no->parts[k]);
    return result;
}

const value *vec_choose(vectoriser *v, const value *condition, const value *yes, const value *no)
{
    if (condition->is_constant) return condition->integer ? yes : no;
    if (!yes || !no || vec_is_same(yes, no)) return yes ? yes : no;
    if (yes == &vec_conflict || no == &vec_conflict) {
        vec_note_mixed(v, yes == &vec_conflict ? no : yes);
        return &vec_conflict;
    }
    if (yes->parts) return choose_parts(v, condition, yes, no);
    if (yes->object || no->object) return choose_pointers(v, condition, yes, no);
    if (!(yes->is_constant && no->is_constant) && truth_of(v, yes) && truth_of(v, no))
        return vec_convert(v, vec_choose(v, condition, truth_of(v, yes), truth_of(v, no)),
                           yes->type);
    if (yes->type == &ir_bool && vec_is_integer(yes, 1) && vec_is_integer(no, 0)) return condition;
    ir_expr *(*read)(const vectoriser *, const value *) =
        yes->is_varying || no->is_varying ? vec_spread : vec_read;
    value *result =
        condition->is_varying
            ? choose_lanes(v, condition, yes, no)
            : vec_define(v, yes->type, plain,
                         ir_select(v->unit, vec_read(v, condition), read(v, yes), read(v, no)));
    vec_shape_choice(v, result, condition, yes, no);
    return result;
}
