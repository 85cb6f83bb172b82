/* Short ways to make the IR's nodes in the function that is being lowered. */
#include "lower.h"

namespace weft
{

const char *keep(ir_unit *unit, const string &text)
{
    return static_cast<const char *>(arena_copy(unit->memory, text.c_str(), text.size() + 1));
}

void refuse(lowering &l, const string &reason)
{
    enum { MOST_REASONS = 5 };
    for (const refusal &known : l.refusals)
        if (known.reason == reason) return;
    if (l.refusals.size() < MOST_REASONS) l.refusals.push_back({l.place, reason});
}

string text_of(const ir_unit *unit, const refusal &one)
{
    if (!one.place.line) return one.reason;
    return string(ir_file_name(unit, one.place.file)) + ":" + std::to_string(one.place.line) +
           ": " + one.reason;
}

ir_expr *refused(lowering &l, const ir_type *type, const string &reason)
{
    refuse(l, reason);
    return ir_use(l.unit, ir_new_var(l.unit, "refused", type, l.place));
}

/* ---- Statements ---- */

stmt_writer writer_of(const lowering &l)
{
    return {l.unit, l.block, l.place};
}

ir_stmt *put(lowering &l, ir_stmt_kind kind)
{
    return write_stmt(writer_of(l), ir_new_stmt(l.unit, kind, l.place));
}

void put_assignment(lowering &l, ir_expr *target, ir_expr *value)
{
    value = converted(l, value, target->type);
    write_set(writer_of(l), target, value);
}

ir_block collected(lowering &l, const std::function<void()> &action)
{
    ir_block block = {}, *outer = l.block;
    const auto saved = l.saved;
    const ir_place place = l.place;
    l.block = &block;
    action();
    l.block = outer;
    l.saved = saved;
    l.place = place;
    return block;
}

ir_expr *new_local(lowering &l, const string &name, const ir_type *type)
{
    return ir_use(l.unit, write_unset(writer_of(l), keep(l.unit, name), type));
}

ir_expr *held(lowering &l, ir_expr *value)
{
    if (value->kind == EXPR_CONSTANT) return value;
    return ir_use(l.unit, write_let(writer_of(l), "value", value));
}

ir_expr *reusable(lowering &l, ir_expr *value)
{
    return value->kind == EXPR_VAR ? value : held(l, value);
}

/* ---- Expressions ---- */

ir_expr *copy(const lowering &l, const ir_expr *expr)
{
    ir_expr *twin = ir_copy_expr(l.unit, expr);
    twin->place = l.place;
    return twin;
}

ir_expr *number(const lowering &l, const ir_type *type, double value)
{
    return type->kind == TYPE_FLOAT ? ir_real(l.unit, type, value)
                                    : ir_integer(l.unit, type, int64_t(value));
}

/* Integers that are narrower than int are worked on as ints, as the printers' languages do. */
ir_expr *binary(const lowering &l, ir_op op, ir_expr *a, ir_expr *b)
{
    const ir_type *type = a->type;
    const bool is_narrow = type->kind == TYPE_INT && type->bytes < 4;
    if (is_narrow) a = ir_convert(l.unit, a, &ir_i32);
    b = ir_convert(l.unit, b, a->type);
    if (op == OP_ADD && type->is_signed && b->kind == EXPR_CONSTANT && b->integer < 0 &&
        b->integer > INT32_MIN) {
        op = OP_SUBTRACT;
        b->integer = -b->integer;
    }
    ir_expr *result = ir_binary(l.unit, op, a, b);
    return is_narrow && op < OP_EQUAL ? ir_convert(l.unit, result, type) : result;
}

ir_expr *with_number(const lowering &l, ir_op op, ir_expr *a, double b)
{
    return binary(l, op, a, number(l, a->type, b));
}

ir_expr *builtin(const lowering &l, ir_op op, const ir_type *type,
                 const std::vector<ir_expr *> &operands)
{
    ir_expr *expr = ir_new_expr(l.unit, EXPR_BUILTIN, type, l.place);
    expr->op = op;
    for (ir_expr *each : operands) push(l.unit, expr->arguments, each);
    return expr;
}

ir_expr *math(const lowering &l, const string &name, std::vector<ir_expr *> operands)
{
    ir_expr *expr = builtin(l, OP_MATH, operands[0]->type, operands);
    expr->text = keep(l.unit, name);
    return expr;
}

ir_expr *converted(lowering &l, ir_expr *value, const ir_type *type)
{
    if (ir_type_equal(value->type, type)) return value;
    if (type == &ir_bool) return truth(l, value);
    if (value->type->kind >= TYPE_ARRAY || type->kind >= TYPE_ARRAY) {
        if (value->type->bytes != type->bytes)
            return refused(l, type, "this takes a value for one of another type");
        ir_expr *address = ir_address(l.unit, held(l, value));
        return ir_deref(l.unit, ir_convert(l.unit, address, ir_pointer_type(l.unit, type)));
    }
    if (value->kind == EXPR_CONVERT && type->kind == TYPE_POINTER &&
        value->a->type->kind == TYPE_POINTER)
        value = value->a;
    return ir_convert(l.unit, value, type);
}

ir_expr *truth(lowering &l, ir_expr *value)
{
    if (value->type == &ir_bool) return value;
    if (value->kind == EXPR_CONVERT && value->a->type == &ir_bool) return value->a;
    if (value->kind == EXPR_CONSTANT) return ir_convert(l.unit, value, &ir_bool);
    return with_number(l, OP_NOT_EQUAL, value, 0);
}

ir_expr *pointee(const lowering &l, ir_expr *pointer)
{
    if (pointer->kind == EXPR_ADDRESS && pointer->a->type->kind != TYPE_ARRAY) return pointer->a;
    ir_expr *object = ir_deref(l.unit, pointer);
    object->place = l.place;
    return object;
}

ir_expr *choice(lowering &l, ir_expr *condition, const std::function<ir_expr *()> &yes,
                const std::function<ir_expr *()> &no)
{
    ir_expr *a = nullptr, *b = nullptr;
    ir_block first = collected(l, [&] { a = yes(); });
    ir_block second = collected(l, [&] { b = converted(l, no(), a->type); });
    if (!first.first && !second.first) return ir_select(l.unit, condition, a, b);
    ir_expr *result = new_local(l, "chosen", a->type);
    write_set({l.unit, &first, l.place}, copy(l, result), a);
    write_set({l.unit, &second, l.place}, copy(l, result), b);
    write_stmt(writer_of(l), ir_if(l.unit, condition, first))->other = second;
    return result;
}

} // namespace weft
