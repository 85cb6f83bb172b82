/* One transcendental function for each item, once or many times. */
#include <weft/kernel.h>

#include "maths_rows.h"

#define KERNELS(name, call)                                                                 \
    WEFT_KERNEL void one_##name(weft_index i, const double *xs, double y, double *results)  \
    {                                                                                       \
        const double x = xs[i];                                                             \
        (void)y;                                                                            \
        results[i] = (call);                                                                \
    }                                                                                       \
    WEFT_KERNEL void many_##name(weft_index i, const double *xs, double y, double *results) \
    {                                                                                       \
        double x = xs[i], sum = 0;                                                          \
        (void)y;                                                                            \
        MATHS_SUM(call);                                                                    \
        results[i] = sum;                                                                   \
    }
MATHS_ROWS(KERNELS)
