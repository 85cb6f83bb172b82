/* The built-in and library functions that gfortran makes of Fortran's intrinsics. Powers multiply
 * in the order that the plain build's do. */
#include "lower.h"

namespace weft
{

using operands = std::vector<ir_expr *>;

/* ---- Powers with integer exponents ---- */

/* GCC's optimiser splits a constant exponent n into n - split[n] and split[n]. */
static const unsigned char split[] = {0, 1,  1, 2,  2,  3,  3,  4,  4,  6,  5,  6,  6,  10, 7,  9,
                                      8, 16, 9, 16, 10, 12, 11, 13, 12, 17, 13, 18, 14, 24, 15, 26};

static ir_expr *constant_power(lowering &l, std::map<int, ir_expr *> &known, int n)
{
    if (!known.count(n)) {
        ir_expr *a = constant_power(l, known, n - split[n]);
        ir_expr *product = held(l, binary(l, OP_MULTIPLY, a, constant_power(l, known, split[n])));
        known[n] = product;
    }
    return copy(l, known[n]);
}

static ir_expr *unit_of(lowering &l, const ir_type *type)
{
    if (type->kind != TYPE_RECORD) return number(l, type, 1);
    const ir_type *part = type->fields.items[0].type;
    return joined(l, {number(l, part, 1), number(l, part, 0)}, type);
}

/* Of two variables, which may be complex. */
static ir_expr *combined(lowering &l, ir_op op, const ir_expr *a, const ir_expr *b)
{
    if (a->type->kind != TYPE_RECORD) return binary(l, op, copy(l, a), copy(l, b));
    const auto parts = [&](const ir_expr *z) {
        return complex_parts{member_named(l.unit, copy(l, z), "re"),
                             member_named(l.unit, copy(l, z), "im")};
    };
    return joined(l, (op == OP_DIVIDE ? complex_quotient : complex_product)(l, parts(a), parts(b)),
                  a->type);
}

static ir_expr *variable_with(lowering &l, const char *name, ir_expr *value)
{
    return ir_use(l.unit, write_let(writer_of(l), name, value));
}

static void put_if(lowering &l, ir_expr *condition, const std::function<void()> &action)
{
    const ir_block body = collected(l, action);
    write_stmt(writer_of(l), ir_if(l.unit, condition, body));
}

/* For a negative exponent, libgfortran inverts the base, and libgcc the result. */
static ir_expr *power_by_squaring(lowering &l, ir_expr *base, ir_expr *n, bool inverts_base)
{
    const ir_type *type = base->type;
    base = variable_with(l, "base", base);
    n = reusable(l, converted(l, n, &ir_i64));
    ir_expr *power = variable_with(l, "power", unit_of(l, type));
    ir_expr *left = variable_with(l, "exponent", builtin(l, OP_ABS, &ir_i64, {copy(l, n)}));
    const auto invert = [&](ir_expr *x) {
        put_if(l, with_number(l, OP_LESS, copy(l, n), 0), [&] {
            ir_expr *inverse =
                type->kind == TYPE_INT
                    ? ir_select(l.unit,
                                with_number(l, OP_EQUAL, builtin(l, OP_ABS, type, {copy(l, x)}), 1),
                                copy(l, x), number(l, type, 0))
                    : combined(l, OP_DIVIDE, unit_of(l, type), x);
            put_assignment(l, copy(l, x), inverse);
        });
    };
    if (inverts_base) invert(base);
    const ir_block body = collected(l, [&] {
        put_if(l, truth(l, with_number(l, OP_BIT_AND, copy(l, left), 1)),
               [&] { put_assignment(l, copy(l, power), combined(l, OP_MULTIPLY, power, base)); });
        put_assignment(l, copy(l, left), with_number(l, OP_SHIFT_RIGHT, copy(l, left), 1));
        put_if(l, truth(l, copy(l, left)),
               [&] { put_assignment(l, copy(l, base), combined(l, OP_MULTIPLY, base, base)); });
    });
    *write_while(writer_of(l), truth(l, copy(l, left))).block = body;
    if (!inverts_base) invert(power);
    return power;
}

static ir_expr *real_power(lowering &l, ir_expr *base, ir_expr *n)
{
    const int64_t size = n->kind == EXPR_CONSTANT ? std::abs(n->integer) : -1;
    if (size < 0 || (size > 4 && (!optimize || optimize_size)))
        return power_by_squaring(l, base, n, false);
    if (size >= int64_t(sizeof split))
        return refused(l, base->type, "this has a constant integer exponent above 31");
    std::map<int, ir_expr *> known = {{0, number(l, base->type, 1)}, {1, reusable(l, base)}};
    ir_expr *power = constant_power(l, known, int(size));
    return n->integer < 0 ? binary(l, OP_DIVIDE, number(l, base->type, 1), power) : power;
}

/* ---- <math.h>, by the names for double ---- */

static const char direct_functions[] =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 "
    "fabs floor fma fmod hypot lgamma log log10 log1p log2 logb nextafter pow remainder rint round "
    "sin sinh sqrt tan tanh tgamma trunc";
static const char other_functions[] =
    "powi iround lround llround fmin fmax scalbn ldexp frexp cabs "
    "isnan isfinite isinf signbit inf huge_val";

static ir_expr *math_value(lowering &l, const string &name, operands x, const ir_type *type)
{
    if (name == "pow" && x[1]->kind == EXPR_CONSTANT && x[1]->real == 2)
        return real_power(l, x[0], number(l, &ir_i32, 2));
    if (is_among(name, direct_functions)) return math(l, name, x);
    if (name == "powi") return real_power(l, x[0], x[1]);
    if (is_among(name, "inf huge_val")) return number(l, type, INFINITY);
    if (is_among(name, "iround lround llround")) return math(l, "round", x);
    if (is_among(name, "fmin fmax")) return builtin(l, name == "fmin" ? OP_FMIN : OP_FMAX, type, x);
    if (is_among(name, "scalbn ldexp")) return math(l, "ldexp", x);
    ir_expr *a = reusable(l, x[0]);
    if (name == "cabs")
        return math(l, "hypot",
                    {member_named(l.unit, copy(l, a), "re"), member_named(l.unit, a, "im")});
    if (name == "frexp") {
        put_assignment(l, pointee(l, x[1]), builtin(l, OP_FREXP_EXPONENT, &ir_i32, {copy(l, a)}));
        return builtin(l, OP_FREXP_FRACTION, type, {a});
    }
    if (name == "isnan") return binary(l, OP_NOT_EQUAL, copy(l, a), a);
    if (name == "signbit")
        return with_number(l, OP_LESS,
                           builtin(l, OP_BITS, ir_integer_type(a->type->bytes, true), {a}), 0);
    return with_number(l, name == "isinf" ? OP_EQUAL : OP_LESS, math(l, "fabs", {a}), INFINITY);
}

/* ---- Bits and bytes ---- */

static ir_expr *bit_count(lowering &l, const string &name, ir_expr *x)
{
    const ir_op op = begins(name, "clz") ? OP_CLZ : begins(name, "ctz") ? OP_CTZ : OP_POPCOUNT;
    ir_expr *count = builtin(l, op, &ir_i32, {x});
    return begins(name, "parity") ? with_number(l, OP_BIT_AND, count, 1) : count;
}

static void move_bytes(lowering &l, tree call, bool fills)
{
    ir_expr *to = pointer_value(l, CALL_EXPR_ARG(call, 0), nullptr);
    ir_expr *from = fills ? converted(l, value_of(l, CALL_EXPR_ARG(call, 1)), &ir_i32)
                          : pointer_value(l, CALL_EXPR_ARG(call, 1), nullptr);
    copy_bytes(l, to, from, value_of(l, CALL_EXPR_ARG(call, 2)));
}

/* The shorter string is taken to end in blanks. */
static ir_expr *compare_strings(lowering &l, tree a, tree a_length, tree b, tree b_length)
{
    const auto text = [&](tree t) {
        return held(l, pointer_value(l, t, ir_pointer_type(l.unit, &ir_u8)));
    };
    const auto length = [&](tree t) { return held(l, converted(l, value_of(l, t), &ir_i64)); };
    ir_expr *const texts[] = {text(a), text(b)}, *const lengths[] = {length(a_length),
                                                                     length(b_length)};
    ir_expr *order = variable_with(l, "order", number(l, &ir_i32, 0));
    ir_expr *at = variable_with(l, "position", number(l, &ir_i64, 0));
    const auto letter = [&](int k) {
        ir_expr *own = pointee(l, ir_offset(l.unit, copy(l, texts[k]), copy(l, at)));
        return ir_select(l.unit, binary(l, OP_LESS, copy(l, at), copy(l, lengths[k])),
                         converted(l, own, &ir_i32), number(l, &ir_i32, ' '));
    };
    ir_expr *end = builtin(l, OP_MAX, &ir_i64, {copy(l, lengths[0]), copy(l, lengths[1])});
    const stmt_writer body = write_for(writer_of(l), at->var, end, nullptr);
    write_set(write_if(body, with_number(l, OP_EQUAL, copy(l, order), 0)), copy(l, order),
              binary(l, OP_SUBTRACT, letter(0), letter(1)));
    return order;
}

bool lower_intrinsic(lowering &l, tree call, ir_expr *&result)
{
    string name = callee_name(call);
    const auto arguments = [&] {
        operands all;
        for (int k = 0; k < call_expr_nargs(call); k++)
            all.push_back(value_of(l, CALL_EXPR_ARG(call, k)));
        return all;
    };
    const auto is_math = [](const string &word) {
        return is_among(word, direct_functions) || is_among(word, other_functions);
    };
    tree callee = get_callee_fndecl(call);
    /* A user's procedure may have any of these names only through bind(c), and then is libm's. */
    if (!callee || DECL_SAVED_TREE(callee)) return false;
    if (!is_math(name) && strchr("fl", name.back()) && is_math(name.substr(0, name.size() - 1)))
        name.pop_back();
    if (begins(name, "_gfortran_pow_")) {
        const operands x = arguments();
        result = power_by_squaring(l, x[0], x[1], true);
    } else if (name == "_gfortran_compare_string") {
        result = compare_strings(l, CALL_EXPR_ARG(call, 1), CALL_EXPR_ARG(call, 0),
                                 CALL_EXPR_ARG(call, 3), CALL_EXPR_ARG(call, 2));
    } else if (!fndecl_built_in_p(callee)) {
        bool takes_reals = call_expr_nargs(call) && is_among(name, direct_functions);
        for (int k = 0; k < call_expr_nargs(call); k++)
            takes_reals &= has_type(CALL_EXPR_ARG(call, k), REAL_TYPE);
        if (!takes_reals) return false;
        result = math(l, name, arguments());
    } else if (is_math(name)) {
        result = math_value(l, name, arguments(), type_of(l, TREE_TYPE(call)));
    } else if (name == "memcmp") {
        result = compare_strings(l, CALL_EXPR_ARG(call, 0), CALL_EXPR_ARG(call, 2),
                                 CALL_EXPR_ARG(call, 1), CALL_EXPR_ARG(call, 2));
    } else if (name == "expect") {
        result = value_of(l, CALL_EXPR_ARG(call, 0));
    } else if (begins(name, "clz") || begins(name, "ctz") || begins(name, "popcount") ||
               begins(name, "parity")) {
        result = bit_count(l, name, arguments()[0]);
    } else if (is_among(name, "memcpy memmove memset")) {
        move_bytes(l, call, name == "memset");
    } else {
        return false;
    }
    return true;
}

} // namespace weft
