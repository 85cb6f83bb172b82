/* The passes that lower kernels for the CPU. */
#include "analysis/affine.h"
#include "passes/host/host.h"
#include "passes/pipeline.h"
#include "passes/vectorise/vectorise.h"

const pass cpu_stage[] = {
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
    {0},
};
