/* Checks each kernel's variant, and where it says nothing, chooses what suits any device. libweft
 * says all; `weftcc --emit` says nothing. */
#include "passes/gpu/queries.h"

enum { STATIC_BYTES = 16384, PARAMETER_BYTES = 512, WAVE = 32, LARGEST_SETTING = 1024 };

static void by_default(ir_unit *unit, const ir_attribute **list, const char *name, int64_t value)
{
    if (!ir_attribute_of(*list, name)) ir_set_integer(unit, list, name, value);
}

static bool is_planned(const ir_kernel *kernel)
{
    static const char *const counts[] = {"threads", "width", "rows", "depth", "wave", NULL};
    for (const char *const *name = counts; *name; name++)
        if (setting(kernel, *name) < 1 || setting(kernel, *name) > LARGEST_SETTING) return false;
    return ir_attribute_text(kernel->attributes, "entry");
}

static void complete(ir_unit *unit, ir_kernel *kernel)
{
    const bool is_opencl = setting(kernel, "has_spaces");
    by_default(unit, &kernel->attributes, "wave", is_opencl ? 1 : WAVE);
    by_default(unit, &kernel->attributes, "finishes_apart",
               is_opencl || setting(kernel, "slot_bytes"));
    by_default(unit, &kernel->attributes, "arguments_in_memory",
               kernel->argument_bytes > PARAMETER_BYTES);
    FOR_EACH(array, kernel->arrays)
        by_default(unit, &array->attributes, "slot", array - kernel->arrays.items);
    const var_list shared = variables_in_common(unit, kernel);
    FOR_EACH(var, shared)
        by_default(unit, &(*var)->attributes, "place",
                   (*var)->length || (*var)->type->bytes > STATIC_BYTES / shared.count
                       ? PLACE_DYNAMIC
                       : PLACE_STATIC);
    if (!is_planned(kernel))
        ir_error(unit, kernel->function->place, "%s has no shape; the gpu stage gives it one",
                 kernel->function->name);
}

void complete_variants(ir_unit *unit)
{
    int kept = 0;
    FOR_EACH(entry, unit->entries)
        if (!ir_attribute_of((*entry)->attributes, "host")) unit->entries.items[kept++] = *entry;
    unit->entries.count = kept;
    FOR_EACH(kernel, unit->kernels) complete(unit, *kernel);
    if (unit->error_count) unit->kernels.count = 0;
}
