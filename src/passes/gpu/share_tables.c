/* Lets a thread's items read a table through a pointer, where each would get a copy of it. */
#include "passes/gpu/builder.h"

void share_tables(ir_unit *unit, ir_kernel *kernel)
{
    ir_stmt *tile;
    const gpu_builder b = gpu_open_prologue(unit, kernel, &tile);
    FOR_EACH(parameter, kernel->function->parameters)
        if (ir_attribute_of((*parameter)->attributes, "table"))
            go_through_pointer(unit, tile->body, *parameter,
                               let(&b, (*parameter)->name,
                                   as(&b, gpu_pointer(&b, (*parameter)->type, SPACE_PRIVATE),
                                      ir_address(unit, use(&b, *parameter)))));
    put(&b, tile);
}
