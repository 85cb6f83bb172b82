/* The passes that every target shares, and those that make the footprint functions. */
#include "analysis/analysis.h"
#include "passes/passes.h"
#include "passes/pipeline.h"

static void inline_groups(ir_unit *unit, ir_kernel *kernel)
{
    const int errors = unit->error_count;
    const var_list arguments = inline_item_loops(unit, kernel);
    if (unit->error_count > errors || !kernel->has_groups ||
        ir_attribute_of(kernel->attributes, "refused"))
        return;
    mark_group_variables(kernel);
    substitute_arguments(unit, kernel, arguments);
}

static void find_reductions(ir_unit *unit, ir_kernel *kernel)
{
    FOR_EACH(accumulator, kernel->accumulators) rewrite_reduction(unit, kernel, *accumulator);
}

static void classify(ir_unit *unit, ir_kernel *kernel)
{
    if (kernel->has_groups) classify_item_loops(unit, kernel);
}

static void share(ir_unit *unit, ir_kernel *kernel)
{
    if (kernel->has_groups) share_group_code(unit, kernel);
}

static void barriers(ir_unit *unit, ir_kernel *kernel)
{
    if (kernel->has_groups) place_barriers(unit, kernel);
}

static void wrap(ir_unit *unit)
{
    if (unit->wraps) wrap_signed_arithmetic(unit);
}

static void races(ir_unit *unit, ir_kernel *kernel)
{
    list_accesses(unit, kernel);
    refuse_collisions(unit, kernel);
}

const pass common_stage[] = {
    {"list-arrays", list_arrays, .flags = PASS_GOES_ON},
    {"inline-item-loops", .on_kernel = inline_groups},
    {"resolve-lengths", resolve_lengths, .flags = PASS_GOES_ON},
    {"find-reductions", .on_kernel = find_reductions},
    {"mark-arrays", .on_kernel = mark_arrays},
    {"classify-items", .on_kernel = classify},
    {"share-group-code", .on_kernel = share},
    {"place-barriers", .on_kernel = barriers},
    {"measure", .on_kernel = measure_kernel},
    {"wrap-arithmetic", .on_unit = wrap},
    {"refuse-races", races, .flags = PASS_OPTIONAL},
    {0},
};

const pass footprint_stage[] = {{0}};
