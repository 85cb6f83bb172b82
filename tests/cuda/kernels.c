/* Kernels whose variants the tests look at through the mock driver. */
#include "kernels.h"

#undef NDEBUG
#include <assert.h>

#include <weft/kernel.h>

WEFT_KERNEL void scale(weft_index i, double factor, const double *x, double *y)
{
    y[i] = factor * x[i];
}

WEFT_KERNEL void total(weft_index i, const double *x, WEFT_SUM double *sum)
{
    *sum += x[i];
}

WEFT_KERNEL void compound(weft_index i, const double *x, WEFT_PRODUCT double *product)
{
    *product *= x[i];
}

WEFT_KERNEL void visit(weft_index i, weft_index j, weft_index k, int *count)
{
    assert(i + j + k != -1);
    weft_atomic_add(count, 1);
}

WEFT_KERNEL void look_up(weft_index i, table t, double *y)
{
    y[i] = t.values[i % TABLE_VALUES];
}

WEFT_KERNEL void reverse(weft_index g, int width, double *rows)
{
    double row[width];
    WEFT_FOR_ITEMS(x, 0, width) row[x] = rows[g * width + x];
    WEFT_FOR_ITEMS(x, 0, width) rows[g * width + x] = row[width - 1 - x];
}
