/* The passes that lower kernels for the CPU. */
#include "analysis/analysis.h"
#include "passes/pipeline.h"

const pass cpu_stage[] = {{"list-accesses", .on_kernel = list_accesses}, {0}};
