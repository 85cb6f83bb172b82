/* Whole device programs: the support code that each starts with, and the program that --emit
 * prints. That one is assembled by libweft's own code, as a launch would assemble it. */
#include "backends/gpu/variant.h"
#include "codegen/gpu/kernel.h"

extern const char gpu_numbers[], gpu_block[], gpu_cells[], gpu_rounding[], gpu_partials[];

const char *support_text(ir_unit *unit, const gpu_dialect *dialect)
{
    return arena_format(unit->memory, "%s\n%s\n%s\n%s\n%s\n%s\n%s", dialect->prelude, gpu_numbers,
                        dialect->library, gpu_block, gpu_cells, gpu_rounding, gpu_partials);
}

static uint32_t flags_of(const ir_kernel *kernel)
{
    return (kernel->has_groups ? WEFT_ABI_GROUPS : 0) | (kernel->uses_fp64 ? WEFT_ABI_FP64 : 0) |
           (kernel->uses_atomics_64 ? WEFT_ABI_ATOMICS_64 : 0);
}

/* As much of the launcher's descriptor as a variant's text depends on. */
static weft_abi_kernel *outline_of(ir_unit *unit, ir_kernel *kernel, const gpu_dialect *dialect)
{
    gpu_kernel k = describe_kernel(unit, kernel);
    const weft_abi_gpu_source source = {NULL, kernel_text(unit, &k, dialect), gpu_frame};
    k.descriptor.sources = arena_copy(unit->memory, &source, sizeof source);
    weft_abi_array *arrays = ARENA_ARRAY(unit->memory, weft_abi_array, kernel->arrays.count);
    for (int n = 0; n < kernel->arrays.count; n++)
        arrays[n].reduction = kernel->arrays.items[n].accumulator != NULL;
    const weft_abi_kernel outline = {
        .dimensions = kernel->dimensions,
        .flags = flags_of(kernel),
        .array_count = kernel->arrays.count,
        .arrays = arrays,
        .gpu = arena_copy(unit->memory, &k.descriptor, sizeof k.descriptor)};
    return arena_copy(unit->memory, &outline, sizeof outline);
}

void gpu_emit_program(ir_unit *unit, const gpu_dialect *dialect, FILE *out)
{
    enum { STATIC_BYTES = 16384, PARAMETER_BYTES = 512 };
    LIST(const weft_abi_kernel *) kernels = {0};
    uint32_t flags = 0;
    FOR_EACH(kernel, unit->kernels) {
        LIST_PUSH(unit->memory, kernels, outline_of(unit, *kernel, dialect));
        flags |= gpu_support_flags(kernels.items[kernels.count - 1]);
    }
    gpu_write_support(out, support_text(unit, dialect), flags, false);
    for (int n = 0; n < kernels.count; n++) {
        const weft_abi_gpu_kernel *gpu = kernels.items[n]->gpu;
        struct gpu_variant variant;
        gpu_variant_begin(&variant);
        gpu_variant_add(&variant, kernels.items[n], NULL);
        variant.choices.finishes_apart = dialect != &cuda_dialect;
        variant.arguments_in_memory = unit->kernels.items[n]->argument_bytes > PARAMETER_BYTES;
        for (uint32_t v = 0; v < gpu->variable_count; v++)
            if (gpu->variables[v].elements < 0 ||
                gpu->variables[v].elements * gpu->variables[v].element_bytes >
                    STATIC_BYTES / gpu->variable_count)
                variant.choices.dynamic |= gpu_variable_bit(v);
        const char *name = unit->kernels.items[n]->function->name;
        gpu_write_variant(out, &variant, 0,
                          gpu_entry_name(name, arena_alloc(unit->memory, GPU_NAME_BYTES)),
                          kernels.count > 1 ? n : GPU_NO_SUFFIX);
    }
}
