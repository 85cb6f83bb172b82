#include "frontend/c/header/derived.h"

#include "ir/build.h"

static bool is_derived(const ir_var *parameter)
{
    const ir_attribute *list = parameter->attributes;
    return ir_attribute_of(list, "follows") || ir_attribute_of(list, "lower") ||
           ir_attribute_of(list, "length") || ir_attribute_of(list, "hidden");
}

const ir_kernel *kernel_as_declared(arena *memory, const ir_kernel *kernel)
{
    ir_kernel *view = arena_copy(memory, kernel, sizeof *kernel);
    ir_function *function = view->function =
        arena_copy(memory, kernel->function, sizeof *kernel->function);
    function->parameters = (__typeof__(function->parameters)){0};
    /* Only the number of the indices matters. */
    for (; view->dimensions < ir_attribute_integer(kernel->attributes, "indices");
         view->dimensions++)
        LIST_PUSH(memory, function->parameters, kernel->function->parameters.items[0]);
    FOR_EACH(parameter, kernel->function->parameters)
        if (!is_derived(*parameter)) LIST_PUSH(memory, function->parameters, *parameter);
    return view;
}

void pack_derived_parameters(const ir_kernel *kernel, const char *range, FILE *out)
{
    FOR_EACH(each, kernel->function->parameters) {
        const ir_var *parameter = *each;
        const ir_attribute *follows = ir_attribute_of(parameter->attributes, "follows");
        const ir_attribute *lower = ir_attribute_of(parameter->attributes, "lower");
        const ir_attribute *length = ir_attribute_of(parameter->attributes, "length");
        if (lower)
            fprintf(out, "    WEFT_PACK_(%ld, %s.lo[%d]);\n", (long)parameter->offset, range,
                    (int)lower->integer);
        if (length)
            fprintf(out, "    WEFT_PACK_LENGTH_(%ld, %s, %d);\n", (long)parameter->offset, range,
                    (int)length->integer);
        if (follows)
            fprintf(out, "    WEFT_PACK_BEYOND_(%ld, %ld, %ld);\n", (long)parameter->offset,
                    (long)follows->integer, (long)parameter->type->element->bytes);
    }
}
