/* Lists a kernel's arrays, which are the pointers in its argument block, and gives each reduction
 * its accumulator. */
#include <weft/abi.h>

#include "passes/passes.h"

typedef struct {
    ir_unit *unit;
    ir_kernel *kernel;
    ir_var *parameter;
} lister;

static void list_pointers(const lister *l, const char *name, const ir_type *type, int64_t offset)
{
    arena *memory = l->unit->memory;
    if (!ir_holds_pointers(type) || type->is_union) return;
    if (l->kernel->arrays.count > WEFT_ABI_MAX_ARRAYS) return;
    if (type->kind == TYPE_POINTER) {
        const ir_array array = {
            .name = name, .parameter = l->parameter, .offset = offset, .element = type->element};
        LIST_PUSH(memory, l->kernel->arrays, array);
    } else if (type->kind == TYPE_ARRAY) {
        for (int64_t k = 0; k < type->count; k++)
            list_pointers(l, arena_format(memory, "%s[%lld]", name, (long long)k), type->element,
                          offset + k * type->element->bytes);
    } else {
        FOR_EACH(field, type->fields)
            list_pointers(l, arena_format(memory, "%s.%s", name, field->name), field->type,
                          offset + field->offset);
    }
}

void list_pointers_of(ir_unit *unit, ir_kernel *kernel, ir_var *parameter)
{
    list_pointers(&(lister){unit, kernel, parameter}, parameter->name, parameter->type,
                  parameter->offset);
}

/* Several marks are a minimum or maximum by another name, and a floating sum is exact. */
static ir_reduction reduction_of(const ir_array *array)
{
    const ir_reduction mark = array->parameter->reduction;
    if (mark == REDUCE_MINMAX) return REDUCE_MIN;
    if (mark == REDUCE_SUM && array->element->kind == TYPE_FLOAT) return REDUCE_EXACT_SUM;
    if (array->element != &ir_bool) return mark;
    if (mark == REDUCE_AND || mark == REDUCE_PRODUCT) return REDUCE_MIN;
    return mark == REDUCE_OR ? REDUCE_MAX : mark;
}

static void add_accumulator(ir_unit *unit, ir_kernel *kernel, ir_array *array)
{
    const ir_accumulator accumulator = {.id = kernel->accumulators.count,
                                        .var = array->parameter,
                                        .reduction = reduction_of(array),
                                        .type = array->element};
    array->accumulator = arena_copy(unit->memory, &accumulator, sizeof accumulator);
    array->is_written = true;
    LIST_PUSH(unit->memory, kernel->accumulators, array->accumulator);
    /* Each element has lanes of its own, in a GPU's local memory. */
    if (accumulator.reduction == REDUCE_PRODUCT && ir_is_ordered(&accumulator) &&
        ir_few_elements(&accumulator) < 0)
        ir_error(unit, accumulator.var->place,
                 "'%s' is an array of floating products, which keeps its order only with constant "
                 "extents and at most %d elements; use a WEFT_SUM of logarithms",
                 array->name, IR_FEW_ELEMENTS);
}

void list_arrays(ir_unit *unit, ir_kernel *kernel)
{
    const ir_function *function = kernel->function;
    for (int k = kernel->dimensions; k < function->parameters.count; k++) {
        ir_var *parameter = function->parameters.items[k];
        if (parameter->reduction && parameter->extents.count &&
            (parameter->reduction == REDUCE_EXACT_SUM || parameter->type->element == &ir_loc))
            ir_error(unit, parameter->place,
                     "'%s' cannot be an array, since it is an exact sum or a location; pass each "
                     "element as a parameter of its own",
                     parameter->name);
        list_pointers_of(unit, kernel, parameter);
        if (kernel->arrays.count > WEFT_ABI_MAX_ARRAYS) {
            ir_error(unit, parameter->place,
                     "kernel '%s' has more than %d arrays; split it, or pack some into one",
                     function->name, WEFT_ABI_MAX_ARRAYS);
            return;
        }
        if (parameter->reduction)
            add_accumulator(unit, kernel, &kernel->arrays.items[kernel->arrays.count - 1]);
    }
}
