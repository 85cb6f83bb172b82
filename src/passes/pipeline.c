/* Every pass, in the order in which it runs. */
#include "passes/stages.h"

const named_stage stages[] = {
    {"common", common_stage}, {"footprint", footprint_stage}, {"cpu", cpu_stage},
    {"check", check_stage},   {"target", target_stage},       {"gpu", gpu_stage},
    {"cuda", cuda_stage},     {"opencl", opencl_stage},       {0}};
