/* The table of reductions, and their identities and combinations as expressions. */
#include "ir/reducers.h"

#include <math.h>

#include "ir/build.h"

const ir_reducer_row ir_reducer_rows[] = {
    [REDUCE_NONE] = {.word = "NO_REDUCTION"},
    [REDUCE_SUM] = {"SUM", "this adds to it", "+", OP_ADD, 0},
    [REDUCE_EXACT_SUM] = {.word = "EXACT_SUM", .action = "this adds to it"},
    [REDUCE_MIN] = {.word = "MIN", .action = "this takes a minimum"},
    [REDUCE_MAX] = {.word = "MAX", .action = "this takes a maximum"},
    [REDUCE_PRODUCT] = {"PRODUCT", "this multiplies it", "*", OP_MULTIPLY, 1},
    [REDUCE_AND] = {"AND", "this takes an and", "&", OP_BIT_AND, -1},
    [REDUCE_OR] = {"OR", "this takes an or", "|", OP_BIT_OR, 0},
    [REDUCE_XOR] = {"XOR", "this takes an exclusive or", "^", OP_BIT_XOR, 0},
    [REDUCE_MINMAX] = {.word = "MINMAX"},
    [REDUCE_USER] = {.word = "REDUCE_BY"},
};

ir_reduction ir_reduction_by(ir_op op)
{
    for (ir_reduction kind = REDUCE_SUM; kind < REDUCE_KINDS; kind++)
        if (ir_reducer_rows[kind].symbol && ir_reducer_rows[kind].op == op) return kind;
    return REDUCE_NONE;
}

bool ir_reduces_elements(const ir_accumulator *accumulator)
{
    return accumulator->var->extents.count > 0;
}

int64_t ir_few_elements(const ir_accumulator *accumulator)
{
    int64_t count = 1;
    FOR_EACH(extent, accumulator->var->extents) {
        if ((*extent)->kind != EXPR_CONSTANT || (*extent)->integer < 1 ||
            (*extent)->integer > IR_FEW_ELEMENTS / count)
            return -1;
        count *= (*extent)->integer;
    }
    return count;
}

bool ir_reduces_pairs(const ir_accumulator *accumulator)
{
    return accumulator->var->reduction == REDUCE_MINMAX;
}

bool ir_is_exact(const ir_accumulator *accumulator)
{
    return accumulator->reduction == REDUCE_EXACT_SUM;
}

bool ir_is_ordered(const ir_accumulator *accumulator)
{
    return accumulator->reduction == REDUCE_USER ||
           (ir_reducer_rows[accumulator->reduction].symbol &&
            accumulator->type->kind == TYPE_FLOAT);
}

bool ir_has_slots(const ir_accumulator *accumulator)
{
    return ir_is_ordered(accumulator) && accumulator->var->reduction != REDUCE_NONE;
}

bool ir_kernel_has_slots(const ir_kernel *kernel)
{
    FOR_EACH(accumulator, kernel->accumulators)
        if (ir_has_slots(*accumulator)) return true;
    return false;
}

bool ir_keeps_group_order(const ir_accumulator *accumulator)
{
    return ir_is_ordered(accumulator) && accumulator->var->reduction == REDUCE_NONE;
}

bool ir_nest_keeps_order(const ir_stmt *nest)
{
    FOR_EACH(accumulator, nest->accumulators)
        if (ir_keeps_group_order(*accumulator)) return true;
    return false;
}

ir_expr *ir_identity(ir_unit *unit, const ir_accumulator *accumulator)
{
    if (accumulator->reduction == REDUCE_USER)
        return ir_copy_expr(unit, accumulator->var->identity);
    const ir_type *type = accumulator->type == &ir_loc ? &ir_f64 : accumulator->type;
    const ir_reduction reduction = accumulator->reduction;
    const ir_reducer_row *row = &ir_reducer_rows[reduction];
    if (type->kind == TYPE_FLOAT && reduction == REDUCE_SUM) return ir_real(unit, type, -0.0);
    if (row->symbol)
        return type->kind == TYPE_FLOAT ? ir_real(unit, type, row->identity)
                                        : ir_integer(unit, type, row->identity);
    if (type->kind == TYPE_FLOAT)
        return ir_real(unit, type, reduction == REDUCE_MIN ? INFINITY : -INFINITY);
    if (accumulator->is_truth) return ir_integer(unit, type, reduction == REDUCE_MIN);
    const int64_t least = type->is_signed ? INT64_MIN >> (64 - 8 * type->bytes) : 0;
    return ir_integer(unit, type, reduction == REDUCE_MIN ? ~least : least);
}

ir_expr *ir_combine(ir_unit *unit, const ir_accumulator *accumulator, ir_expr *a, ir_expr *b)
{
    if (accumulator->reduction == REDUCE_USER)
        return accumulator->combine ? ir_call(unit, accumulator->combine, IR_LIST(a, b)) : a;
    const ir_reducer_row *row = &ir_reducer_rows[accumulator->reduction];
    const ir_type *type = accumulator->type->bytes < 4 ? &ir_i32 : accumulator->type;
    if (row->symbol && type->kind == TYPE_INT) type = ir_integer_type(type->bytes, false);
    a = ir_convert(unit, a, type);
    b = ir_convert(unit, b, type);
    if (row->symbol) return ir_convert(unit, ir_binary(unit, row->op, a, b), accumulator->type);
    const bool is_max = accumulator->reduction == REDUCE_MAX;
    const ir_op op = accumulator->drops_nan && type->kind == TYPE_FLOAT
                         ? (is_max ? OP_FMAX : OP_FMIN)
                         : (is_max ? OP_MAX : OP_MIN);
    return ir_convert(unit, ir_builtin_of(unit, op, a, b), accumulator->type);
}

ir_expr *ir_term_of(const ir_stmt *reduce)
{
    return reduce->accumulator->reduction == REDUCE_USER ? reduce->value->arguments.items[1]
                                                         : reduce->value;
}

const char *ir_reducer_name(ir_unit *unit, const ir_accumulator *accumulator)
{
    if (accumulator->reduction == REDUCE_SUM) return "weft_reduce_sum";
    if (accumulator->reduction != REDUCE_MIN && accumulator->reduction != REDUCE_MAX) return NULL;
    const char *kind = accumulator->type == &ir_loc            ? "loc"
                       : accumulator->type->kind != TYPE_FLOAT ? "integer"
                       : accumulator->drops_nan                ? "number"
                                                               : "real";
    return arena_format(unit->memory, "weft_reduce_%s_%s",
                        accumulator->reduction == REDUCE_MIN ? "min" : "max", kind);
}
