/* Notes in a kernel what it needs of a device, and roughly what one item costs. */
#include "analysis/cost.h"
#include "analysis/scratch.h"
#include "passes/passes.h"

void measure_kernel(ir_unit *unit, ir_kernel *kernel)
{
    (void)unit;
    surveyor s = {0};
    const summary cost = survey_function(&s, kernel->function);
    survey_end(&s);
    kernel->item_cost =
        cost.operations + 1 < UINT32_MAX ? (uint32_t)(cost.operations + 1) : UINT32_MAX;
    kernel->locals = cost.locals;
    kernel->uses_atomics_64 = cost.uses_atomics_64;
    kernel->uses_fp64 = cost.uses_fp64;
    FOR_EACH(accumulator, kernel->accumulators)
        kernel->uses_fp64 |= ir_is_exact(*accumulator) && (*accumulator)->type != &ir_f32;
    if (has_scratch(unit, kernel)) ir_set_integer(unit, &kernel->attributes, "inspected", 1);
}
