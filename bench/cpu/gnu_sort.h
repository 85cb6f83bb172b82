/* __gnu_parallel::sort, for C to call. */
#ifndef WEFT_BENCH_GNU_SORT_H
#define WEFT_BENCH_GNU_SORT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void gnu_sort_floats(float *keys, size_t count);
void gnu_sort_doubles(double *keys, size_t count);

#ifdef __cplusplus
}
#endif

#endif
