/* The passes that lower kernels for the check device and OpenMP target. */
#include "passes/pipeline.h"

const pass check_stage[] = {{0}};
const pass target_stage[] = {{0}};
