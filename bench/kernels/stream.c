/* Kernels that memory bandwidth bounds: BabelStream's five, and plain reductions. */
#include <weft/kernel.h>

WEFT_KERNEL void stream_copy(weft_index i, const double *a, double *c)
{
    c[i] = a[i];
}

WEFT_KERNEL void stream_mul(weft_index i, double scalar, const double *c, double *b)
{
    b[i] = scalar * c[i];
}

WEFT_KERNEL void stream_add(weft_index i, const double *a, const double *b, double *c)
{
    c[i] = a[i] + b[i];
}

WEFT_KERNEL void stream_triad(weft_index i, double scalar, const double *b, const double *c,
                              double *a)
{
    a[i] = b[i] + scalar * c[i];
}

WEFT_KERNEL void stream_dot(weft_index i, const double *a, const double *b, WEFT_SUM double *sum)
{
    *sum += a[i] * b[i];
}

WEFT_KERNEL void stream_sum(weft_index i, const double *a, WEFT_SUM double *sum)
{
    *sum += a[i];
}

WEFT_KERNEL void stream_min_loc(weft_index i, const double *a, WEFT_MIN weft_loc *least)
{
    weft_loc_min(least, a[i], i);
}

WEFT_KERNEL void stream_empty(weft_index i)
{
    (void)i;
}
