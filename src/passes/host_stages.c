/* The passes that lower kernels for the check device and OpenMP target. */
#include "passes/check/check.h"
#include "passes/host/host.h"
#include "passes/pipeline.h"
#include "passes/target/target.h"

const pass check_stage[] = {
    {"size-scratch", .on_kernel = size_scratch},
    {"flatten-helpers", .on_unit = flatten_helpers, .flags = PASS_OPTIONAL},
    {"make-entry", .on_kernel = make_entry},
    {"instrument", .on_unit = instrument},
    {"open-partials", .on_kernel = open_partials},
    {"lower-items", .on_kernel = lower_items},
    {"lower-reductions", .on_kernel = lower_reductions},
    {"use-scratch", .on_kernel = use_scratch},
    {0},
};

const pass target_stage[] = {
    {"measure-frames", .on_kernel = measure_frames},
    {"lower-target-asserts", .on_unit = lower_target_asserts},
    {"lower-lane-reductions", .on_kernel = lower_lane_reductions},
    {"outline-item-loops", .on_kernel = outline_item_loops},
    {"make-region", .on_kernel = make_region},
    {"avoid-quirks", .on_unit = avoid_quirks},
    {0},
};
