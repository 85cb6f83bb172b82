/* Gives each kernel its own helpers, since each becomes a program of its own, and names its entry.
 */
#include <ctype.h>

#include "passes/gpu/queries.h"

/* The ending keeps it apart from the support code's names. */
static const char *entry_name(ir_unit *unit, const ir_kernel *kernel)
{
    char *name = arena_format(unit->memory, "weft_%.100s_kernel", kernel->function->name);
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) || (unsigned char)*c > 127) *c = '_';
    return name;
}

void separate_kernels(ir_unit *unit)
{
    FOR_EACH(kernel, unit->kernels) {
        ir_unit alone = *unit;
        alone.kernels.items = kernel;
        alone.kernels.count = 1;
        alone.entries.count = 0;
        const ir_unit *copy = ir_copy_unit(&alone);
        unit->var_count = copy->var_count;
        unit->function_count = copy->function_count;
        unit->label_count = copy->label_count;
        *kernel = copy->kernels.items[0];
        ir_set_text(unit, &(*kernel)->attributes, "entry", entry_name(unit, *kernel));
    }
}
