/* The passes that lower kernels for the CPU, the check device and OpenMP target. */
#include "analysis/analysis.h"
#include "passes/pipeline.h"

const pass cpu_stage[] = {{"list-accesses", .on_kernel = list_accesses}, {0}};
const pass check_stage[] = {{0}};
const pass target_stage[] = {{0}};
