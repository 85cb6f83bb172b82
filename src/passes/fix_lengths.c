#include "passes/fix_lengths.h"

#include <weft/abi.h>

#include "ir/tree.h"

static bool retype_use(ir_expr *expr, void *array)
{
    if (expr->kind == EXPR_VAR && expr->var == array) expr->type = expr->var->type;
    return true;
}

void fix_length(ir_unit *unit, ir_var *array, int64_t count, ir_block scope)
{
    array->type = ir_array_type(unit, array->type->element, count > 0 ? count : 1);
    array->length = NULL;
    ir_walk_block(scope, &(ir_visitor){.expr = retype_use, .context = array});
}

void fix_lengths(ir_unit *unit, ir_kernel *kernel)
{
    const bounded_arrays arrays = find_bounded_arrays(unit, kernel);
    FOR_EACH(each, arrays) {
        const int64_t capacity = ir_attribute_integer(
            kernel->attributes, arena_format(unit->memory, "capacity_%d", each->bound));
        fix_length(unit, each->var,
                   capacity > 0 && capacity <= INT32_MAX ? capacity : WEFT_ABI_FIXED_CAPACITY,
                   each->owner->body);
        ir_unset(unit, &each->var->attributes, "bound");
    }
    kernel->bounds.count = 0;
}
