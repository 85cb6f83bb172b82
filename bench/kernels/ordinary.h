/* What ordinary.c's kernels share with their baselines. */
#ifndef WEFT_BENCH_ORDINARY_H
#define WEFT_BENCH_ORDINARY_H

#include <stdint.h>

typedef struct __attribute__((packed)) {
    float x, y, z;
    int32_t kind;
} site;

#endif
