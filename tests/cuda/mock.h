/* What a test can see of the mock libcuda.so.1. The mock keeps memory on the host and runs no
 * kernel, but refuses what a driver would. The environment sets it up:
 *
 *   MOCK_CUDA_DEVICES   how many GPUs, 1 unless set
 *   MOCK_CUDA_VERSION   as cuDriverGetVersion gives it, 13000 unless set
 *   MOCK_CUDA_START     what cuInit returns, 0 unless set
 *   MOCK_CUDA_SM        90 unless set; "90,70" makes all but the first GPU sm_70 */
#ifndef WEFT_TESTS_CUDA_MOCK_H
#define WEFT_TESTS_CUDA_MOCK_H

#include <stddef.h>

struct mock_cuda {
    int modules, allocations, transfers, launches, replays;
    int calls; /* of any function that reads or needs a context */
    /* The last module, which the mock keeps, and the last launch. */
    const void *image;
    size_t image_bytes;
    unsigned grid[3], threads, dynamic_bytes;
    size_t parameter_bytes;
    int device;
};

extern struct mock_cuda mock_cuda;

#endif
