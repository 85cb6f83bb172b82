/* Kernels whose machine code instructions.sh reads. */
#include <weft/kernel.h>

WEFT_KERNEL void multiply_add(weft_index i, float *x, double *y)
{
    x[3 * i] = x[3 * i] * x[3 * i + 1] + x[3 * i + 2];
    y[3 * i] = y[3 * i] * y[3 * i + 1] + y[3 * i + 2];
}

WEFT_KERNEL void divide(weft_index i, float *x)
{
    x[i] = 3 / x[i];
}

WEFT_KERNEL void root(weft_index i, float *x)
{
    x[i] = sqrtf(x[i]);
}

WEFT_KERNEL void double_root(weft_index i, double *x)
{
    x[i] = sqrt(x[i]);
}

WEFT_KERNEL void add_atomically(weft_index i, const float *x, float *sum)
{
    weft_atomic_add(sum, x[i]);
}

WEFT_KERNEL void total(weft_index i, const int *x, WEFT_SUM int *sum)
{
    *sum += x[i];
}
