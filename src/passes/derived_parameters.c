/* Room in the argument block for the parameters that passes add, and launchers fill. */
#include <weft/abi.h>

#include "passes/passes.h"

void place_last_parameter(ir_unit *unit, ir_kernel *kernel)
{
    const ir_function *function = kernel->function;
    ir_var *added = function->parameters.items[function->parameters.count - 1];
    int64_t end = 0, alignment = added->type->alignment;
    for (int k = kernel->dimensions; k < function->parameters.count - 1; k++) {
        const ir_var *earlier = function->parameters.items[k];
        end = earlier->offset + earlier->type->bytes;
        if (earlier->type->alignment > alignment) alignment = earlier->type->alignment;
    }
    added->offset = ir_round_up(end, added->type->alignment);
    const bool did_fit = kernel->argument_bytes <= WEFT_ABI_MAX_ARGUMENT_BYTES;
    kernel->argument_bytes = ir_round_up(added->offset + added->type->bytes, alignment);
    if (did_fit && kernel->argument_bytes > WEFT_ABI_MAX_ARGUMENT_BYTES)
        ir_error(unit, added->place,
                 "a kernel's parameters may take at most %d bytes, and '%s' needs more than is "
                 "left; pass a large one in a buffer",
                 WEFT_ABI_MAX_ARGUMENT_BYTES, added->name);
}
