/* Every pass, in the order in which it runs. docs/architecture.md says how to add one. */
#include "passes/pipeline.h"
#include "analysis/affine.h"
#include "passes/check/check.h"
#include "passes/deal_lanes.h"
#include "passes/fix_lengths.h"
#include "passes/gpu/gpu.h"
#include "passes/host/host.h"
#include "passes/loops/loops.h"
#include "passes/passes.h"
#include "passes/target/target.h"
#include "passes/vectorise/vectorise.h"

/* From a program's loops to kernels. */
static const pass loops[] = {
    {"open-loop", .on_loop = open_loop, .flags = PASS_GOES_ON},
    {"gather-sections", .on_loop = gather_sections, .flags = PASS_GOES_ON},
    {"answer-queries", .on_loop = answer_queries, .flags = PASS_GOES_ON},
    {"decline-branches", .on_loop = decline_branches, .flags = PASS_GOES_ON},
    {"copy-own-scalars", .on_loop = copy_own_scalars, .flags = PASS_GOES_ON},
    {"reduce-by-hand", .on_loop = reduce_by_hand, .flags = PASS_GOES_ON},
    {"count-loops", .on_loop = count_loops, .flags = PASS_GOES_ON},
    {"reduce-winners", .on_loop = reduce_winners, .flags = PASS_GOES_ON},
    {"limit-lengths", .on_loop = limit_lengths, .flags = PASS_GOES_ON},
    {"defer-stops", .on_loop = defer_stops, .flags = PASS_GOES_ON},
    {"defer-sections", .on_loop = defer_sections, .flags = PASS_GOES_ON},
    {"make-atomics", .on_loop = make_atomics, .flags = PASS_GOES_ON},
    {"find-scratch", .on_loop = find_scratch, .flags = PASS_GOES_ON},
    {"hoist-pointers", .on_loop = hoist_pointers, .flags = PASS_GOES_ON},
    {"drop-unused", .on_loop = drop_unused, .flags = PASS_GOES_ON},
    {"refuse-host-code", .on_loop = refuse_host_code, .flags = PASS_GOES_ON},
    {"separate-reductions", .on_loop = separate_reductions, .flags = PASS_GOES_ON},
    {"privatise", .on_loop = privatise, .flags = PASS_GOES_ON},
    {"outline-loop", .on_loop = outline_loop},
    {0},
};

/* What every target shares. These passes refuse what no device can run. */
static const pass common[] = {
    {"check-item-loops", check_item_loops, .flags = PASS_GOES_ON},
    {"collapse-indices", .on_kernel = collapse_indices},
    {"split-complex-sums", .on_kernel = split_complex_sums},
    {"list-arrays", .on_kernel = list_arrays},
    {"follow-pointers", .on_kernel = follow_pointers},
    {"note-expectations", .on_kernel = note_expectations},
    {"choose-indices", .on_kernel = choose_indices},
    {"inline-item-loops", .on_kernel = inline_item_loops},
    {"mark-group-variables", .on_kernel = mark_group_variables},
    {"substitute-arguments", substitute_arguments, .flags = PASS_OPTIONAL},
    {"resolve-lengths", resolve_lengths, .flags = PASS_GOES_ON},
    {"bound-arrays", bound_arrays, .flags = PASS_GOES_ON},
    {"find-reductions", .on_kernel = find_reductions},
    {"mark-arrays", .on_kernel = mark_arrays},
    {"classify-items", .on_kernel = classify_items},
    {"share-group-code", .on_kernel = share_group_code},
    {"place-barriers", .on_kernel = place_barriers},
    {"sink-barriers", sink_barriers, .flags = PASS_OPTIONAL},
    {"measure", .on_kernel = measure_kernel},
    {"round-math", .on_unit = round_math},
    {"wrap-arithmetic", .on_unit = wrap_arithmetic},
    {"refuse-races", refuse_races, .flags = PASS_OPTIONAL | PASS_FINDS_RACES},
    {0},
};

/* What the runtime calls: to learn what a launch touches, and to combine users' reducers. */
static const pass footprint[] = {
    {"build-footprints", .on_kernel = build_footprints},
    {"build-proofs", .on_kernel = build_proofs},
    {"build-combiners", .on_kernel = build_combiners},
    {0},
};

/* A task of the CPU back ends, in vector code. */
static const pass cpu[] = {
    {"keep-addresses", .on_kernel = keep_addresses},
    {"list-accesses", .on_kernel = list_accesses},
    {"make-entry", .on_kernel = make_entry},
    {"open-partials", .on_kernel = open_partials},
    {"vectorise", vectorise, .flags = PASS_OPTIONAL},
    {"flatten-guards", .on_unit = flatten_guards, .flags = PASS_OPTIONAL},
    {"pair-vectors", .on_unit = pair_vectors, .flags = PASS_OPTIONAL},
    {"read-hints", .on_kernel = read_hints},
    {"lower-items", .on_kernel = lower_items},
    {"lower-reductions", .on_kernel = lower_reductions},
    {"use-scratch", .on_kernel = use_scratch},
    {"restrict-arrays", restrict_arrays, .flags = PASS_OPTIONAL},
    {0},
};

/* A task of the check device. */
static const pass check[] = {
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

/* An OpenMP target region. */
static const pass omp_target[] = {
    {"fix-lengths", .on_kernel = fix_lengths},
    {"deal-lanes", .on_kernel = deal_lanes},
    {"measure-frames", .on_kernel = measure_frames},
    {"lower-target-asserts", .on_unit = lower_target_asserts},
    {"lower-lane-reductions", .on_kernel = lower_lane_reductions},
    {"outline-item-loops", .on_kernel = outline_item_loops},
    {"make-region", .on_kernel = make_region},
    {"avoid-quirks", .on_unit = avoid_quirks},
    {0},
};

/* What weftcc settles for GPUs, before an object takes a kernel's IR. */
static const pass gpu[] = {
    {"separate-kernels", .on_unit = separate_kernels},
    {"deal-lanes", .on_kernel = deal_lanes},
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

/* What libweft then makes of that IR, for each variant or fused run. */
static const pass variant[] = {
    {"fix-lengths", .on_kernel = fix_lengths},
    {"fuse-kernels", .on_unit = fuse_kernels},
    {"resolve-spaces", .on_kernel = resolve_spaces, .flags = PASS_OPENCL},
    {"complete-variants", .on_unit = complete_variants},
    {"narrow-subscripts", narrow_subscripts, .flags = PASS_OPTIONAL},
    {"choose-inlining", choose_inlining, .flags = PASS_OPTIONAL},
    {"add-frame", .on_kernel = add_frame},
    {"share-tables", share_tables, .flags = PASS_OPTIONAL},
    {"place-group-variables", .on_kernel = place_group_variables},
    {"lower-gpu-reductions", .on_kernel = lower_gpu_reductions},
    {"lower-gpu-asserts", .on_kernel = lower_gpu_asserts},
    {"log-prints", .on_kernel = log_prints, .flags = PASS_OPENCL},
    {"distribute-items", .on_kernel = distribute_items},
    {"outline-item", .on_kernel = outline_item},
    {"walk-tiles", .on_kernel = walk_tiles},
    {"coarsen", .on_kernel = coarsen},
    {"specialise", specialise, .flags = PASS_OPTIONAL},
    {"make-gpu-entries", .on_unit = make_gpu_entries},
    {0},
};

const stage stages[STAGES] = {
    [STAGE_LOOPS] = {"loops", loops},
    [STAGE_COMMON] = {"common", common},
    [STAGE_FOOTPRINT] = {"footprint", footprint},
    [STAGE_CPU] = {"cpu", cpu},
    [STAGE_CHECK] = {"check", check},
    [STAGE_TARGET] = {"target", omp_target},
    [STAGE_GPU] = {"gpu", gpu},
    [STAGE_CUDA] = {"cuda", variant, .omits = PASS_OPENCL},
    [STAGE_OPENCL] = {"opencl", variant},
};
