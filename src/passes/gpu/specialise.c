/* Tells the vendor's compiler what a variant knows of the arguments: the values of sizes, and that
 * the wide arrays and their rows are aligned. Each fact is an assignment that changes nothing. */
#include <stdlib.h>
#include <string.h>

#include "passes/gpu/builder.h"
#include "support/words.h"

/* The integer that an attribute KIND_OFFSET stands for, or NULL. */
static ir_expr *value_for(const gpu_builder *b, ir_var *parameter, const ir_attribute *mark,
                          const char *kind)
{
    if (!starts_with(mark->name, kind)) return NULL;
    return scalar_at(b->unit, parameter, atoll(mark->name + strlen(kind)), mark->integer);
}

static void state_values(const gpu_builder *b, ir_var *parameter)
{
    for (const ir_attribute *mark = parameter->attributes; mark; mark = mark->next) {
        ir_expr *pitch = value_for(b, parameter, mark, "pitch_");
        if (pitch && setting(b->kernel, "aligned"))
            set(b, pitch,
                with(b, ir_copy_expr(b->unit, pitch), OP_BIT_AND, -setting(b->kernel, "width")));
        ir_expr *size = value_for(b, parameter, mark, "size_");
        const ir_attribute *known =
            size ? ir_attribute_of(parameter->attributes, arena_format(b->unit->memory, "known%s",
                                                                       strchr(mark->name, '_')))
                 : NULL;
        if (known) set(b, size, ir_integer(b->unit, &ir_i64, known->integer));
    }
}

static void state_alignment(const gpu_builder *b, const ir_array *array)
{
    const ir_type *untyped = ir_pointer_type(b->unit, &ir_void);
    set(b, pointer_of_array(b->unit, array),
        ask(b, untyped, "WEFT_ALIGNED", IR_LIST(as(b, untyped, pointer_of_array(b->unit, array)))));
}

void specialise(ir_unit *unit, ir_kernel *kernel)
{
    const gpu_builder b = {.unit = unit, .kernel = kernel, .block = &kernel->function->body};
    const ir_block rest = take_block(b.block);
    /* A table is read where it arrived, and cannot be written there. */
    FOR_EACH(parameter, kernel->function->parameters)
        if (!ir_attribute_of((*parameter)->attributes, "table")) state_values(&b, *parameter);
    /* OpenCL C has no way to say it. */
    if (setting(kernel, "aligned") && !setting(kernel, "has_spaces"))
        FOR_EACH(array, kernel->arrays)
            if (ir_attribute_of(array->attributes, "wide")) state_alignment(&b, array);
    append_block(b.block, rest);
}
