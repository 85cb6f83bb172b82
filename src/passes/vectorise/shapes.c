/* What is known of a varying integer: that it is linear in the lane, or in a fraction of the lane,
 * or a choice among a few such. Only addresses use it; the vector itself is always computed as C
 * says.
 *
 * Bases and strides are uint64 and wrap. That is exact for 64-bit types, and for an int32, which
 * cannot overflow in a lane that is on. For a uint32 it is right in the low 32 bits. So narrowing
 * to int32 and widening a uint32 are the two operations that must test for a wrap among the lanes.
 */
#include "passes/vectorise/state.h"

enum { MOST_PIECES = 4, LONGEST_STRIDE = 1 << 27 };

static bool is_linear(const value *x)
{
    return !x->is_varying || x->base;
}

static int pieces(const value *x)
{
    return is_linear(x) ? 1 : x->pieces;
}

static const value *base_of(vectoriser *v, const value *x)
{
    return x->is_varying ? x->base : vec_convert(v, x, &ir_u64);
}

static const value *stride_of(vectoriser *v, const value *x)
{
    return x->is_varying ? x->stride : vec_integer(v, &ir_u64, 0);
}

value *vec_count_from(vectoriser *v, const ir_type *type, const value *base)
{
    const ir_type *vector = vec_type(v, type);
    ir_expr *start = ir_convert(v->unit, vec_read(v, base), vector);
    value *counted = vec_define(
        v, type, (cost){1, 0},
        ir_binary(v->unit, OP_ADD, start, vec_support(v, "count", vector, vector, IR_NONE)));
    counted->base = base;
    counted->stride = vec_integer(v, &ir_u64, 1);
    return counted;
}

static void set_coarse(value *result, const value *like, const value *coarse)
{
    if (!coarse->base) return;
    result->coarse = coarse;
    result->phase = like->phase;
    result->shift = like->shift;
}

/* i / 2 is how a fine grid finds its coarse one. Negative lanes round the other way. */
void vec_shape_quotient(vectoriser *v, value *result, const value *a, int64_t shift)
{
    enum { LARGEST_SHIFT = 30 };
    if (!a->base || !vec_is_integer(a->stride, 1) || a->type == &ir_u32 || shift < 1 ||
        shift > LARGEST_SHIFT)
        return;
    const value *by = vec_integer(v, &ir_u64, shift);
    const value *is_natural =
        vec_binary(v, OP_LESS, a->base, vec_integer(v, &ir_u64, INT64_MAX / 2));
    value *coarse = vec_count_from(v, a->type, vec_binary(v, OP_SHIFT_RIGHT, a->base, by));
    coarse->valid = vec_both(v, a->valid, is_natural);
    result->coarse = coarse;
    result->phase = vec_binary(v, OP_BIT_AND, a->base, vec_integer(v, &ir_u64, (1 << shift) - 1));
    result->shift = (int)shift;
}

static void set_choice(value *result, const value *condition, const value *yes, const value *no)
{
    result->condition = condition;
    result->yes = yes;
    result->no = no;
    const int a = pieces(yes), b = pieces(no), sum = (a ? a : 1) + (b ? b : 1);
    result->pieces = result->type->kind == TYPE_INT && (a || b) && sum <= MOST_PIECES ? sum : 0;
}

void vec_shape_choice(vectoriser *v, value *result, const value *condition, const value *yes,
                      const value *no)
{
    set_choice(result, condition, yes, no);
    if (condition->is_varying || !yes->base || !no->base || !vec_is_same(yes->valid, no->valid))
        return;
    if (!vec_is_same(yes->stride, no->stride)) return;
    result->base = vec_choose(v, condition, yes->base, no->base);
    result->stride = yes->stride;
    result->valid = yes->valid;
}

static const value *side(const value *x, const value *condition, bool is_true)
{
    if (is_linear(x) || !vec_is_same(x->condition, condition)) return x;
    return is_true ? x->yes : x->no;
}

static void shape_linear(vectoriser *v, value *result, ir_op op, const value *a, const value *b)
{
    if (op == OP_ADD || op == OP_SUBTRACT) {
        result->base = vec_binary(v, op, base_of(v, a), base_of(v, b));
        result->stride = vec_binary(v, op, stride_of(v, a), stride_of(v, b));
        result->valid = vec_both(v, a->valid, b->valid);
        return;
    }
    if (op == OP_MULTIPLY && !a->is_varying) {
        shape_linear(v, result, op, b, a);
        return;
    }
    if (b->is_varying) return;
    const value *factor = base_of(v, b);
    result->base = vec_binary(v, op, a->base, factor);
    result->stride = vec_binary(v, op, a->stride, factor);
    result->valid = a->valid;
}

void vec_shape_binary(vectoriser *v, value *result, ir_op op, const value *a, const value *b)
{
    if (op == OP_SHIFT_RIGHT && b->is_constant) vec_shape_quotient(v, result, a, b->integer);
    if (op > OP_MULTIPLY && op != OP_SHIFT_LEFT) return;
    if (a->coarse && !b->is_varying) set_coarse(result, a, vec_binary(v, op, a->coarse, b));
    if (b->coarse && !a->is_varying) set_coarse(result, b, vec_binary(v, op, a, b->coarse));
    if (op == OP_ADD && a->type == &ir_u64 && b->is_constant) {
        result->anchor = a->anchor ? a->anchor : a;
        result->bias = (int64_t)((uint64_t)a->bias + (uint64_t)b->integer);
    }
    const int product = pieces(a) * pieces(b);
    if (product == 1) shape_linear(v, result, op, a, b);
    if (product <= 1 || (product > MOST_PIECES && !vec_is_same(a->condition, b->condition))) return;
    const value *condition = (is_linear(a) ? b : a)->condition;
    set_choice(result, condition,
               vec_binary(v, op, side(a, condition, true), side(b, condition, true)),
               vec_binary(v, op, side(a, condition, false), side(b, condition, false)));
}

static const value *wrapped(vectoriser *v, const value *x, const ir_type *type)
{
    return vec_convert(v, vec_convert(v, x, type), &ir_u64);
}

static const value *u64_of(vectoriser *v, ir_var *var)
{
    return vec_convert(v, vec_named(v, var->type, ir_use(v->unit, var)), &ir_u64);
}

/* A base that follows the item is taken to wrap as it does in the middle of the row, so that it
 * still follows the item. */
static const value *wrapped_base(vectoriser *v, const value *a, const ir_type *type)
{
    const value *base = a->base;
    if (!base->follows_item || vec_is_integer(base->moving, 0)) return wrapped(v, base, type);
    const value *first = u64_of(v, v->first);
    const value *half =
        vec_binary(v, OP_SHIFT_RIGHT, vec_binary(v, OP_SUBTRACT, u64_of(v, v->end), first),
                   vec_integer(v, &ir_u64, 1));
    const value *middle = vec_binary(v, OP_MULTIPLY, vec_binary(v, OP_ADD, first, half), a->stride);
    middle = vec_binary(v, OP_ADD, middle, vec_integer(v, &ir_u64, base->bias));
    if (base->fixed) middle = vec_binary(v, OP_ADD, middle, base->fixed);
    /* One subtraction, with its operands whole, leaves the base's bias where it is. */
    ir_expr *excess =
        ir_binary(v->unit, OP_SUBTRACT, vec_read(v, wrapped(v, middle, type)), vec_read(v, middle));
    return vec_binary(v, OP_ADD, base, vec_define(v, &ir_u64, (cost){0}, excess));
}

/* Whether every lane is a value of the 32-bit type. */
static const value *fits(vectoriser *v, const value *base, int64_t stride, const ir_type *type)
{
    const value *last_lane = vec_define(v, &ir_u64, (cost){0},
                                        ir_binary(v->unit, OP_SUBTRACT, vec_lane_count(v, &ir_u64),
                                                  ir_integer(v->unit, &ir_u64, 1)));
    const value *span = vec_binary(v, OP_MULTIPLY, last_lane,
                                   vec_integer(v, &ir_u64, stride < 0 ? -stride : stride));
    if (stride < 0) base = vec_binary(v, OP_SUBTRACT, base, span);
    return vec_binary(
        v, OP_LESS_EQUAL,
        vec_binary(v, OP_SUBTRACT, base, vec_integer(v, &ir_u64, type->is_signed ? INT32_MIN : 0)),
        vec_binary(v, OP_SUBTRACT, vec_integer(v, &ir_u64, UINT32_MAX), span));
}

void vec_shape_conversion(vectoriser *v, value *result, const value *a)
{
    const ir_type *from = a->type, *to = result->type;
    if (a->coarse) set_coarse(result, a, vec_convert(v, a->coarse, to));
    if (!a->base) {
        if (a->pieces)
            set_choice(result, a->condition, vec_convert(v, a->yes, to), vec_convert(v, a->no, to));
        return;
    }
    if (to->bytes < 4) return;
    const ir_type *wrapping = to == &ir_i32 ? to : from == &ir_u32 ? from : NULL;
    const int64_t stride = a->stride->integer;
    if (wrapping &&
        (!a->stride->is_constant || stride < -LONGEST_STRIDE || stride > LONGEST_STRIDE))
        return;
    result->base = wrapping ? wrapped_base(v, a, wrapping) : a->base;
    result->stride = a->stride;
    result->valid =
        vec_both(v, a->valid, wrapping ? fits(v, result->base, stride, wrapping) : NULL);
}

/* ---- Addresses. With its parts regrouped, u[j][i + 1] is a row that is found before the loop,
 * plus the item's bytes, which all arrays share, plus a constant. ---- */

typedef struct {
    const value *moving, *fixed;
    int64_t bias;
    bool follows_item;
} sum;

static sum parts_of(vectoriser *v, const value *x)
{
    const value *zero = vec_integer(v, &ir_u64, 0);
    if (x->moving) return (sum){x->moving, x->fixed, x->bias, x->follows_item};
    if (x->is_constant) return (sum){zero, zero, x->integer, true};
    return !x->step || x->step->is_invariant ? (sum){zero, x, 0, true}
                                             : (sum){x, zero, 0, x->follows_item};
}

bool vec_find_distance(vectoriser *v, const value *a, const value *b, int64_t *distance)
{
    const sum x = parts_of(v, a), y = parts_of(v, b);
    *distance = (int64_t)((uint64_t)y.bias - (uint64_t)x.bias);
    return vec_is_same(x.moving, y.moving) && vec_is_same(x.fixed, y.fixed);
}

static const value *operate(vectoriser *v, ir_op op, const value *a, const value *b)
{
    if (vec_is_integer(b, op == OP_MULTIPLY) || (op == OP_MULTIPLY && vec_is_integer(a, 0)))
        return a;
    if (op == OP_ADD && vec_is_integer(a, 0)) return b;
    return vec_define(v, &ir_u64, (cost){0.25F, 0},
                      ir_binary(v->unit, op, vec_read(v, a), vec_read(v, b)));
}

const value *vec_regroup(vectoriser *v, ir_op op, const value *a, const value *b)
{
    if (a->type != &ir_u64 || op > OP_MULTIPLY || (op == OP_MULTIPLY && !b->is_constant))
        return NULL;
    const sum x = parts_of(v, a),
              y = op == OP_MULTIPLY ? (sum){b, b, b->integer, true} : parts_of(v, b);
    const sum total = {
        operate(v, op, x.moving, y.moving), operate(v, op, x.fixed, y.fixed),
        vec_binary(v, op, vec_integer(v, &ir_u64, x.bias), vec_integer(v, &ir_u64, y.bias))
            ->integer,
        x.follows_item && y.follows_item};
    const value *whole = operate(v, OP_ADD, total.fixed, total.moving);
    const uint64_t bias = (uint64_t)total.bias;
    if (bias)
        whole = vec_define(
            v, &ir_u64, (cost){0},
            ir_binary(v->unit, total.bias < 0 ? OP_SUBTRACT : OP_ADD, vec_read(v, whole),
                      ir_integer(v->unit, &ir_u64, (int64_t)(total.bias < 0 ? -bias : bias))));
    value *result = arena_copy(v->memory, whole, sizeof *whole);
    result->moving = total.moving;
    result->fixed = total.fixed;
    result->bias = total.bias;
    result->follows_item = total.follows_item;
    return result;
}
