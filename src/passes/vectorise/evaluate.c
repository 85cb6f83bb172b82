/* Expressions, and statements that do not change the flow of control. */
#include "passes/vectorise/state.h"

static const value *bytes_of(vectoriser *v, int64_t bytes)
{
    return vec_integer(v, &ir_u64, bytes);
}

static const value *locate(vectoriser *v, const ir_expr *lvalue)
{
    switch (lvalue->kind) {
    case EXPR_VAR: return vec_address_of(v, lvalue->var);
    case EXPR_DEREF: return vec_evaluate(v, lvalue->a);
    case EXPR_MEMBER:
        return vec_advance(v, locate(v, lvalue->a), bytes_of(v, lvalue->field->offset),
                           lvalue->field->offset);
    default: vec_decline(v, "it takes part of a value that is not in a variable");
    }
}

/* A helper's lvalue is listed for each call, so which access it is may not be known. */
static void identify(vectoriser *v, const ir_expr *lvalue)
{
    FOR_EACH(array, v->kernel->arrays) {
        if (!array->accesses) continue;
        FOR_EACH(listed, array->accesses->list) {
            if (listed->lvalue != lvalue) continue;
            v->access = v->array || !listed->is_affine ? NULL : listed;
            if (v->array) return;
            v->array = array;
        }
    }
}

/* Loads it, or stores to it if `stored` is not NULL. */
static const value *access_lvalue(vectoriser *v, const ir_expr *lvalue, const value *stored)
{
    const value *pointer = locate(v, lvalue), *loaded = NULL;
    if (!pointer->object && lvalue->kind == EXPR_DEREF) identify(v, lvalue);
    if (stored)
        vec_store(v, pointer, stored);
    else
        loaded = vec_load(v, pointer, lvalue->type);
    v->array = NULL;
    v->access = NULL;
    return loaded;
}

static const value *offset(vectoriser *v, const ir_expr *expr)
{
    const value *pointer = vec_evaluate(v, expr->a),
                *scale = bytes_of(v, expr->type->element->bytes);
    if (expr->stride)
        scale = vec_binary(v, OP_MULTIPLY, vec_convert(v, vec_evaluate(v, expr->stride), &ir_u64),
                           scale);
    return vec_advance(
        v, pointer,
        vec_binary(v, OP_MULTIPLY, vec_convert(v, vec_evaluate(v, expr->b), &ir_u64), scale),
        expr->type->element->bytes);
}

/* Pointers into one variable compare as their offsets do, and are never null. */
static const value *operate(vectoriser *v, ir_op op, const ir_expr *expr)
{
    const char *reason = "a pointer to it is compared with one that points elsewhere";
    const value *a = vec_evaluate(v, expr->a), *b = vec_evaluate(v, expr->b);
    if (a->object == b->object)
        return vec_binary(v, op, vec_into_object(v, a, NULL), vec_into_object(v, b, NULL));
    if (vec_is_integer(a, 0) || vec_is_integer(b, 0)) return vec_truth(v, op == OP_NOT_EQUAL);
    return vec_binary(v, op, vec_as_address(v, a, reason), vec_as_address(v, b, reason));
}

static const value *convert(vectoriser *v, const ir_expr *expr)
{
    const value *x = vec_evaluate(v, expr->a);
    if (expr->type->kind == TYPE_INT) x = vec_as_address(v, x, "its address is taken for a number");
    return vec_convert(v, x, expr->type);
}

static const value *conditional_arm(vectoriser *v, const void *context, bool side)
{
    const ir_expr *expr = context;
    if (expr->kind == EXPR_SELECT) return vec_evaluate(v, side ? expr->b : expr->c);
    return side == (expr->op == OP_AND) ? vec_evaluate(v, expr->b) : vec_truth(v, side);
}

static const value *builtin(vectoriser *v, const ir_expr *expr)
{
    const value *arguments[3] = {NULL};
    for (int k = 0; k < expr->arguments.count; k++)
        arguments[k] = vec_evaluate(v, expr->arguments.items[k]);
    return vec_call_builtin(v, expr, arguments);
}

const value *vec_evaluate(vectoriser *v, const ir_expr *expr)
{
    vec_spend(v);
    switch (expr->kind) {
    case EXPR_CONSTANT:
        return expr->type->kind == TYPE_FLOAT ? vec_number(v, expr->type, expr->real)
                                              : vec_integer(v, expr->type, expr->integer);
    case EXPR_VAR:
    case EXPR_DEREF:
    case EXPR_MEMBER: return access_lvalue(v, expr, NULL);
    case EXPR_ADDRESS: return locate(v, expr->a);
    case EXPR_OFFSET: return offset(v, expr);
    case EXPR_DISTANCE:
        return vec_binary(v, OP_DIVIDE, vec_convert(v, operate(v, OP_SUBTRACT, expr), &ir_i64),
                          vec_integer(v, &ir_i64, expr->a->type->element->bytes));
    case EXPR_CONVERT: return convert(v, expr);
    case EXPR_UNARY: return vec_unary(v, expr->op, vec_evaluate(v, expr->a));
    case EXPR_BINARY:
        if (expr->op < OP_AND) return operate(v, expr->op, expr);
        return vec_branch_value(v, vec_evaluate(v, expr->a), conditional_arm, expr);
    case EXPR_SELECT: return vec_branch_value(v, vec_evaluate(v, expr->a), conditional_arm, expr);
    case EXPR_BUILTIN: return builtin(v, expr);
    case EXPR_CALL: return vec_run_call(v, expr);
    default: vec_decline(v, "vectors have no such expression");
    }
}

/* ---- Statements ---- */

/* A loop's counter that was an int keeps the shape of its index, with no test for a wrap. */
static const value *assigned_value(vectoriser *v, const ir_stmt *stmt)
{
    if (!lossless_operand(stmt)) return vec_evaluate(v, stmt->value);
    const value *wide = vec_evaluate(v, stmt->value->a);
    value *narrow = arena_copy(v->memory, vec_convert(v, wide, &ir_i32), sizeof *narrow);
    if (!wide->base) return narrow;
    narrow->base = wide->base;
    narrow->stride = wide->stride;
    narrow->valid = wide->valid;
    return narrow;
}

static void run_declaration(vectoriser *v, const ir_stmt *stmt)
{
    vec_declare(v, stmt->var);
    if (stmt->value) vec_store(v, vec_address_of(v, stmt->var), assigned_value(v, stmt));
    if (stmt->zeroed)
        vec_fill(v, vec_address_of(v, stmt->var), vec_integer(v, &ir_i32, 0),
                 bytes_of(v, stmt->var->type->bytes), stmt->var->type);
}

static void run_atomic(vectoriser *v, const ir_stmt *stmt)
{
    const value *x[3] = {NULL};
    for (int k = 0; k < stmt->arguments.count; k++)
        x[k] = vec_evaluate(v, stmt->arguments.items[k]);
    x[0] = vec_as_address(v, x[0], "an atomic operates on it");
    const ir_type *type = stmt->arguments.items[1]->type;
    const value *old = stmt->target ? vec_variable(v, type, true, vec_number(v, type, 0)) : NULL;
    ir_stmt *one = ir_new_stmt(v->unit, STMT_ATOMIC, v->place);
    one->atomic = stmt->atomic;
    one->target = old ? vec_lane(v, old) : NULL;
    for (int k = 0; k < stmt->arguments.count; k++)
        LIST_PUSH(v->memory, one->arguments,
                  ir_convert(v->unit, vec_lane(v, x[k]), stmt->arguments.items[k]->type));
    vec_effect(v, (cost){20, 26}, vec_each_lane(v, v->mask, "it is atomic", one));
    vec_forget_memory(v);
    if (old) vec_store(v, locate(v, stmt->target), old);
}

/* What a pointer pointed to before it was cast for memcpy or memset. */
static const ir_type *element_of(const ir_expr *pointer)
{
    while (pointer->kind == EXPR_CONVERT && pointer->a->type->kind == TYPE_POINTER)
        pointer = pointer->a;
    return pointer->type->element;
}

static void run_bytes(vectoriser *v, const ir_stmt *stmt)
{
    ir_expr *const *arguments = stmt->arguments.items;
    const value *to = vec_evaluate(v, arguments[0]), *from = vec_evaluate(v, arguments[1]);
    const value *bytes = vec_evaluate(v, arguments[2]);
    if (stmt->kind == STMT_FILL) {
        vec_fill(v, to, from, bytes, element_of(arguments[0]));
        return;
    }
    const ir_type *source = element_of(arguments[1]), *target = element_of(arguments[0]);
    const bool is_cells = to->object && to->object->kind == OBJECT_CELLS;
    const bool by_target = target->bytes > 1 && (source->bytes == 1 || (is_cells && !from->object));
    vec_copy(v, to, from, bytes, by_target ? target : source);
}

static void run_assert(vectoriser *v, const ir_stmt *stmt)
{
    const value *fails = vec_both(v, v->mask, vec_unary(v, OP_NOT, vec_evaluate(v, stmt->value)));
    ir_stmt *all = ir_new_stmt(v->unit, STMT_ASSERT, stmt->place);
    all->text = stmt->text;
    all->value = ir_unary(v->unit, OP_NOT, vec_any(v, fails));
    vec_effect(v, (cost){1, 0}, all)->place = stmt->place;
    vec_forget_memory(v);
}

void vec_run_simple(vectoriser *v, const ir_stmt *stmt)
{
    switch (stmt->kind) {
    case STMT_DECLARE: run_declaration(v, stmt); break;
    case STMT_ASSIGN:
    case STMT_CALL: {
        const value *x = assigned_value(v, stmt);
        if (stmt->target) access_lvalue(v, stmt->target, x);
        break;
    }
    case STMT_ATOMIC: run_atomic(v, stmt); break;
    case STMT_COPY:
    case STMT_FILL: run_bytes(v, stmt); break;
    case STMT_ASSERT: run_assert(v, stmt); break;
    default: vec_decline(v, "vectors have no such statement");
    }
}
