/* The rows of operations.h as data, and the type that each operation gives. */
#include "ir/build.h"

enum {
    BOOLS = TAKES_BOOLS,
    INTEGERS = TAKES_INTEGERS,
    FLOATS = TAKES_FLOATS,
    NUMBERS = INTEGERS | FLOATS,
    SCALARS = NUMBERS | BOOLS | TAKES_POINTERS,
    VAR = PART_VAR,
    TARGET = PART_TARGET,
    VALUE = PART_VALUE,
    ARGUMENTS = PART_ARGUMENTS,
    TEXT = PART_TEXT,
    LABEL = PART_LABEL,
    ACCUMULATOR = PART_ACCUMULATOR,
    BODY = PART_BODY,
    OTHER = PART_OTHER
};

#define ROW(kind, ...) {__VA_ARGS__},
#define OP_ROW(op, kind, name, symbol, operands, takes, result) \
    {EXPR_##kind, name, symbol, operands, takes, GIVES_##result},
const struct ir_expr_row ir_expr_rows[] = {IR_EXPRESSIONS(ROW)};
const struct ir_op_row ir_op_rows[] = {IR_OPERATIONS(OP_ROW)};
const struct ir_stmt_row ir_stmt_rows[] = {IR_STATEMENTS(ROW)};

static const ir_type *type_of_operation(ir_unit *unit, ir_op op, const ir_type *operand)
{
    const ir_result result = ir_op_rows[op].result;
    if (result == GIVES_GIVEN) return NULL;
    if (result == GIVES_SAME) return operand;
    const ir_type *lane = result == GIVES_BOOL ? &ir_bool : &ir_i32;
    return operand->kind == TYPE_VECTOR ? ir_vector_type(unit, lane, operand->count) : lane;
}

const ir_type *ir_implied_type(ir_unit *unit, const ir_expr *expr)
{
    const ir_type *a = expr->a ? expr->a->type : NULL;
    switch (expr->kind) {
    case EXPR_VAR: return expr->var->type;
    case EXPR_DEREF:
    case EXPR_LANE: return a ? a->element : NULL;
    case EXPR_MEMBER: return expr->field->type;
    case EXPR_ADDRESS: return a ? ir_pointer_type(unit, a) : NULL;
    case EXPR_OFFSET: return a;
    case EXPR_DISTANCE: return &ir_i64;
    case EXPR_SELECT: return expr->b ? expr->b->type : NULL;
    case EXPR_CALL: return expr->function->result;
    case EXPR_UNARY:
    case EXPR_BINARY: return a ? type_of_operation(unit, expr->op, a) : NULL;
    case EXPR_BUILTIN:
        return expr->arguments.count
                   ? type_of_operation(unit, expr->op, expr->arguments.items[0]->type)
                   : NULL;
    default: return NULL;
    }
}

static uint64_t compute(ir_op op, int64_t a, int64_t b, bool is_signed)
{
    const uint64_t x = (uint64_t)a, y = (uint64_t)b;
    const bool less = is_signed ? a < b : x < y;
    switch (op) {
    case OP_ADD: return x + y;
    case OP_SUBTRACT: return x - y;
    case OP_MULTIPLY: return x * y;
    case OP_DIVIDE: return is_signed ? (uint64_t)(a / b) : x / y;
    case OP_REMAINDER: return is_signed ? (uint64_t)(a % b) : x % y;
    case OP_SHIFT_LEFT: return x << y;
    case OP_SHIFT_RIGHT: return is_signed ? (uint64_t)(a >> b) : x >> y;
    case OP_BIT_XOR: return x ^ y;
    case OP_EQUAL: return x == y;
    case OP_NOT_EQUAL: return x != y;
    case OP_LESS: return less;
    case OP_LESS_EQUAL: return less || x == y;
    case OP_GREATER: return !less && x != y;
    case OP_GREATER_EQUAL: return !less;
    case OP_BIT_AND:
    case OP_AND: return x & y;
    default: return x | y;
    }
}

bool ir_fold(ir_op op, const ir_type *type, int64_t a, int64_t b, int64_t *result)
{
    if ((op == OP_DIVIDE || op == OP_REMAINDER) && (b == 0 || b == -1)) return false;
    if ((op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT) && (b < 0 || b >= 8 * type->bytes))
        return false;
    *result = (int64_t)compute(op, a, b, type->is_signed);
    return true;
}
