/* The passes for GPUs: those that weftcc runs before an object takes a kernel's IR, and those that
 * libweft runs on it for each variant. */
#include "passes/gpu/gpu.h"
#include "passes/pipeline.h"

const pass gpu_stage[] = {
    {"separate-kernels", .on_unit = separate_kernels},
    {"size-reductions", .on_kernel = size_reductions},
    {"choose-shape", .on_kernel = choose_shape},
    {"choose-threads", .on_kernel = choose_threads},
    {"choose-unrolling", choose_unrolling, .flags = PASS_OPTIONAL},
    {"keep-in-registers", keep_in_registers, .flags = PASS_OPTIONAL},
    {"size-groups", .on_kernel = size_groups},
    {"number-gpu-asserts", .on_kernel = number_gpu_asserts},
    {"find-tables", find_tables, .flags = PASS_OPTIONAL},
    {0},
};

const pass cuda_stage[] = {
    {"fuse-kernels", .on_unit = fuse_kernels},
    {"complete-variants", .on_unit = complete_variants},
    {"narrow-subscripts", narrow_subscripts, .flags = PASS_OPTIONAL},
    {"choose-inlining", choose_inlining, .flags = PASS_OPTIONAL},
    {"add-frame", .on_kernel = add_frame},
    {"share-tables", share_tables, .flags = PASS_OPTIONAL},
    {"place-group-variables", .on_kernel = place_group_variables},
    {"lower-gpu-reductions", .on_kernel = lower_gpu_reductions},
    {"lower-gpu-asserts", .on_kernel = lower_gpu_asserts},
    {"distribute-items", .on_kernel = distribute_items},
    {"outline-item", .on_kernel = outline_item},
    {"walk-tiles", .on_kernel = walk_tiles},
    {"coarsen", .on_kernel = coarsen},
    {"specialise", specialise, .flags = PASS_OPTIONAL},
    {"make-gpu-entries", .on_unit = make_gpu_entries},
    {0},
};

const pass opencl_stage[] = {
    {"fuse-kernels", .on_unit = fuse_kernels},
    {"resolve-spaces", .on_kernel = resolve_spaces},
    {"complete-variants", .on_unit = complete_variants},
    {"narrow-subscripts", narrow_subscripts, .flags = PASS_OPTIONAL},
    {"choose-inlining", choose_inlining, .flags = PASS_OPTIONAL},
    {"add-frame", .on_kernel = add_frame},
    {"share-tables", share_tables, .flags = PASS_OPTIONAL},
    {"place-group-variables", .on_kernel = place_group_variables},
    {"lower-gpu-reductions", .on_kernel = lower_gpu_reductions},
    {"lower-gpu-asserts", .on_kernel = lower_gpu_asserts},
    {"log-prints", .on_kernel = log_prints},
    {"distribute-items", .on_kernel = distribute_items},
    {"outline-item", .on_kernel = outline_item},
    {"walk-tiles", .on_kernel = walk_tiles},
    {"coarsen", .on_kernel = coarsen},
    {"specialise", specialise, .flags = PASS_OPTIONAL},
    {"make-gpu-entries", .on_unit = make_gpu_entries},
    {0},
};
