/* Constructors for the IR's nodes. */
#include "ir/build.h"

#include <math.h>
#include <string.h>

ir_var *ir_new_var(ir_unit *unit, const char *name, const ir_type *type, ir_place place)
{
    const ir_var var = {.id = unit->var_count++, .name = name, .type = type, .place = place};
    return arena_copy(unit->memory, &var, sizeof var);
}

ir_function *ir_new_function(ir_unit *unit, const char *name, ir_place place)
{
    const ir_function function = {
        .id = unit->function_count++, .name = name, .place = place, .result = &ir_void};
    return arena_copy(unit->memory, &function, sizeof function);
}

ir_expr *ir_new_expr(ir_unit *unit, ir_expr_kind kind, const ir_type *type, ir_place place)
{
    const ir_expr expr = {.kind = kind, .type = type, .place = place};
    return arena_copy(unit->memory, &expr, sizeof expr);
}

ir_stmt *ir_new_stmt(ir_unit *unit, ir_stmt_kind kind, ir_place place)
{
    const ir_stmt stmt = {.kind = kind, .place = place};
    return arena_copy(unit->memory, &stmt, sizeof stmt);
}

void ir_append(ir_block *block, ir_stmt *stmt)
{
    stmt->next = NULL;
    *(block->last ? &block->last->next : &block->first) = stmt;
    block->last = stmt;
}

static ir_expr *with_operand(ir_unit *unit, ir_expr_kind kind, const ir_type *type, ir_expr *a)
{
    ir_expr *expr = ir_new_expr(unit, kind, type, a->place);
    expr->a = a;
    return expr;
}

ir_expr *ir_integer(ir_unit *unit, const ir_type *type, int64_t value)
{
    ir_expr *expr = ir_new_expr(unit, EXPR_CONSTANT, type, (ir_place){0});
    expr->integer = ir_wrap(type, value);
    return expr;
}

ir_expr *ir_real(ir_unit *unit, const ir_type *type, double value)
{
    ir_expr *expr = ir_new_expr(unit, EXPR_CONSTANT, type, (ir_place){0});
    expr->real = type == &ir_f32 ? (float)value : value;
    return expr;
}

ir_expr *ir_use(ir_unit *unit, ir_var *var)
{
    ir_expr *expr = ir_new_expr(unit, EXPR_VAR, var->type, var->place);
    expr->var = var;
    return expr;
}

ir_expr *ir_deref(ir_unit *unit, ir_expr *pointer)
{
    return with_operand(unit, EXPR_DEREF, pointer->type->element, pointer);
}

ir_expr *ir_member(ir_unit *unit, ir_expr *record, const ir_field *field)
{
    ir_expr *expr = with_operand(unit, EXPR_MEMBER, field->type, record);
    expr->field = field;
    return expr;
}

ir_expr *ir_address(ir_unit *unit, ir_expr *lvalue)
{
    if (lvalue->kind == EXPR_DEREF) return lvalue->a;
    return with_operand(unit, EXPR_ADDRESS, ir_pointer_type(unit, lvalue->type), lvalue);
}

ir_expr *ir_convert(ir_unit *unit, ir_expr *value, const ir_type *type)
{
    if (ir_type_equal(value->type, type)) return value;
    if (value->kind == EXPR_CONSTANT && value->type->kind != TYPE_FLOAT &&
        type->kind != TYPE_FLOAT && type->kind != TYPE_VECTOR) {
        ir_expr *constant = ir_integer(unit, type, value->integer);
        constant->place = value->place;
        return constant;
    }
    return with_operand(unit, EXPR_CONVERT, type, value);
}

ir_expr *ir_unary(ir_unit *unit, ir_op op, ir_expr *a)
{
    ir_expr *expr = with_operand(unit, EXPR_UNARY, a->type, a);
    expr->op = op;
    return expr;
}

ir_expr *ir_binary(ir_unit *unit, ir_op op, ir_expr *a, ir_expr *b)
{
    ir_expr *expr = with_operand(unit, EXPR_BINARY, NULL, a);
    expr->op = op;
    expr->b = b;
    expr->type = ir_implied_type(unit, expr);
    return expr;
}

ir_expr *ir_select(ir_unit *unit, ir_expr *condition, ir_expr *a, ir_expr *b)
{
    ir_expr *expr = with_operand(unit, EXPR_SELECT, a->type, condition);
    expr->b = a;
    expr->c = b;
    return expr;
}

ir_expr *ir_builtin_of(ir_unit *unit, ir_op builtin, ir_expr *a, ir_expr *b)
{
    ir_expr *expr = ir_new_expr(unit, EXPR_BUILTIN, a->type, a->place);
    expr->op = builtin;
    LIST_PUSH(unit->memory, expr->arguments, a);
    LIST_PUSH(unit->memory, expr->arguments, b);
    return expr;
}

ir_expr *ir_saturate(ir_unit *unit, ir_expr *value)
{
    const ir_type *type = value->type;
    if (type->bytes < 4 || type == &ir_i32) return ir_convert(unit, value, &ir_i32);
    if (value->kind == EXPR_CONSTANT) {
        const int64_t x = !type->is_signed && value->integer < 0 ? INT64_MAX : value->integer;
        return ir_integer(unit, &ir_i32, x < INT32_MIN ? INT32_MIN : x > INT32_MAX ? INT32_MAX : x);
    }
    value =
        ir_builtin_of(unit, OP_MAX, value, ir_integer(unit, type, type->is_signed ? INT32_MIN : 0));
    return ir_convert(unit, ir_builtin_of(unit, OP_MIN, value, ir_integer(unit, type, INT32_MAX)),
                      &ir_i32);
}

static bool is_clamp(const ir_expr *expr, ir_op builtin, int64_t limit)
{
    return expr->kind == EXPR_BUILTIN && expr->op == builtin &&
           expr->arguments.items[1]->kind == EXPR_CONSTANT &&
           expr->arguments.items[1]->integer == limit;
}

ir_expr *ir_unsaturated(ir_expr *value)
{
    if (value->kind != EXPR_CONVERT || !is_clamp(value->a, OP_MIN, INT32_MAX)) return value;
    const ir_expr *inner = value->a->arguments.items[0];
    return is_clamp(inner, OP_MAX, inner->type->is_signed ? INT32_MIN : 0)
               ? inner->arguments.items[0]
               : value;
}

ir_stmt *ir_declare(ir_unit *unit, ir_var *var, ir_expr *value)
{
    ir_stmt *stmt = ir_new_stmt(unit, STMT_DECLARE, var->place);
    stmt->var = var;
    stmt->value = value;
    return stmt;
}

ir_stmt *ir_assign(ir_unit *unit, ir_expr *target, ir_expr *value)
{
    ir_stmt *stmt = ir_new_stmt(unit, STMT_ASSIGN, value->place);
    stmt->target = target;
    stmt->value = value;
    return stmt;
}

ir_expr *ir_offset(ir_unit *unit, ir_expr *pointer, ir_expr *elements)
{
    ir_expr *expr = with_operand(unit, EXPR_OFFSET, pointer->type, pointer);
    expr->b = elements;
    return expr;
}

ir_expr *ir_string(ir_unit *unit, const char *text)
{
    ir_expr *expr = ir_new_expr(unit, EXPR_STRING, ir_pointer_type(unit, &ir_i8), (ir_place){0});
    expr->text = text;
    return expr;
}

ir_stmt *ir_if(ir_unit *unit, ir_expr *condition, ir_block body)
{
    ir_stmt *stmt = ir_new_stmt(unit, STMT_IF, condition->place);
    stmt->value = condition;
    stmt->body = body;
    return stmt;
}

ir_var *ir_add_parameter(ir_unit *unit, ir_function *function, const char *name,
                         const ir_type *type)
{
    ir_var *parameter = ir_new_var(unit, name, type, function->place);
    parameter->storage = VAR_PARAMETER;
    LIST_PUSH(unit->memory, function->parameters, parameter);
    return parameter;
}

ir_expr *ir_call(ir_unit *unit, ir_function *function, ir_expr *const *arguments)
{
    ir_expr *call = ir_new_expr(unit, EXPR_CALL, function->result,
                                *arguments ? arguments[0]->place : (ir_place){0});
    call->function = function;
    for (; *arguments; arguments++) LIST_PUSH(unit->memory, call->arguments, *arguments);
    return call;
}

static bool takes(const ir_function *function, ir_expr *const *arguments)
{
    FOR_EACH(parameter, function->parameters) {
        if (!*arguments || !ir_type_equal((*parameter)->type, (*arguments)->type)) return false;
        arguments++;
    }
    return !*arguments;
}

ir_expr *ir_external(ir_unit *unit, const char *name, const ir_type *result, bool is_pure,
                     ir_expr *const *arguments)
{
    FOR_EACH(known, unit->externals)
        if (strcmp((*known)->name, name) == 0 && (*known)->is_pure == is_pure &&
            ir_type_equal((*known)->result, result) && takes(*known, arguments))
            return ir_call(unit, *known, arguments);
    ir_function *function = ir_new_function(unit, name, (ir_place){0});
    function->linkage = LINKAGE_EXTERNAL;
    function->result = result;
    function->is_pure = is_pure;
    for (ir_expr *const *argument = arguments; *argument; argument++)
        ir_add_parameter(unit, function, "x", (*argument)->type);
    LIST_PUSH(unit->memory, unit->externals, function);
    return ir_call(unit, function, arguments);
}

ir_stmt *ir_perform(ir_unit *unit, ir_expr *target, ir_expr *call)
{
    ir_stmt *stmt = ir_new_stmt(unit, STMT_CALL, call->place);
    stmt->target = target;
    stmt->value = call;
    return stmt;
}

ir_expr *ir_external_value(ir_unit *unit, const char *name, const ir_type *type)
{
    FOR_EACH(known, unit->external_values)
        if (strcmp((*known)->name, name) == 0 && ir_type_equal((*known)->type, type))
            return ir_use(unit, *known);
    ir_var *var = ir_new_var(unit, name, type, (ir_place){0});
    var->storage = VAR_EXTERNAL;
    LIST_PUSH(unit->memory, unit->external_values, var);
    return ir_use(unit, var);
}

bool ir_is_rounded_math(const ir_expr *expr)
{
    return expr->kind == EXPR_BUILTIN && expr->op == OP_MATH && strstr(expr->text, IR_ROUNDED);
}
