/* The passes that lower kernels for GPUs. */
#include "analysis/analysis.h"
#include "passes/pipeline.h"

const pass gpu_stage[] = {{"list-accesses", .on_kernel = list_accesses}, {0}};
const pass cuda_stage[] = {{0}}, opencl_stage[] = {{0}};
