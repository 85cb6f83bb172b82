/* Runs the analysis's passes on each kernel. */
#include "analysis/analysis.h"
#include "analysis/passes.h"
#include "stages.h"

/* False if the kernel is refused. */
static bool rewrite_kernel(ir_unit *unit, ir_kernel *kernel)
{
    const int errors = unit->error_count;
    list_arrays(unit, kernel);
    const var_list arguments = inline_item_loops(unit, kernel);
    if (unit->error_count > errors) return false;
    if (kernel->has_groups) {
        mark_group_variables(kernel);
        substitute_arguments(unit, kernel, arguments);
    }
    resolve_lengths(unit, kernel);
    FOR_EACH(accumulator, kernel->accumulators) rewrite_reduction(unit, kernel, *accumulator);
    if (unit->error_count > errors) return false;
    mark_arrays(unit, kernel);
    if (kernel->has_groups) {
        classify_item_loops(unit, kernel);
        share_group_code(unit, kernel);
        place_barriers(unit, kernel);
    }
    measure_kernel(kernel);
    return true;
}

void analyse_unit(ir_unit *unit)
{
    int kept = 0;
    FOR_EACH(kernel, unit->kernels)
        if (rewrite_kernel(unit, *kernel)) unit->kernels.items[kept++] = *kernel;
    unit->kernels.count = kept;
    if (unit->wraps) wrap_signed_arithmetic(unit);
    FOR_EACH(kernel, unit->kernels) {
        list_accesses(unit, *kernel);
        refuse_collisions(unit, *kernel);
    }
}
