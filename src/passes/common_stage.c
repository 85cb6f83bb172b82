/* The passes that every target shares, and the one that makes the footprint functions. */
#include "passes/passes.h"
#include "passes/pipeline.h"

const pass common_stage[] = {
    {"check-item-loops", check_item_loops, .flags = PASS_GOES_ON},
    {"list-arrays", .on_kernel = list_arrays},
    {"inline-item-loops", .on_kernel = inline_item_loops},
    {"mark-group-variables", .on_kernel = mark_group_variables},
    {"substitute-arguments", substitute_arguments, .flags = PASS_OPTIONAL},
    {"resolve-lengths", resolve_lengths, .flags = PASS_GOES_ON},
    {"find-reductions", .on_kernel = find_reductions},
    {"mark-arrays", .on_kernel = mark_arrays},
    {"classify-items", .on_kernel = classify_items},
    {"share-group-code", .on_kernel = share_group_code},
    {"place-barriers", .on_kernel = place_barriers},
    {"sink-barriers", sink_barriers, .flags = PASS_OPTIONAL},
    {"measure", .on_kernel = measure_kernel},
    {"wrap-arithmetic", .on_unit = wrap_arithmetic},
    {"refuse-races", refuse_races, .flags = PASS_OPTIONAL},
    {0},
};

const pass footprint_stage[] = {{"build-footprints", .on_kernel = build_footprints}, {0}};
