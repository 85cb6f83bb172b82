/* Kernels as other people's programs have them, with nothing done for Weft's sake. */
#include "ordinary.h"

#include <weft/kernel.h>

/* Seven points, with a subscript that is flattened by hand, in an int. */
WEFT_KERNEL void flat_stencil(weft_index i, weft_index j, weft_index k, int nx, int ny,
                              const double *u, double *v)
{
    const int at = (int)(i + nx * (j + ny * k));
    v[at] = 0.4 * u[at] + 0.1 * (u[at - 1] + u[at + 1] + u[at - nx] + u[at + nx] + u[at - nx * ny] +
                                 u[at + nx * ny]);
}

WEFT_KERNEL void packed_field(weft_index i, int count, const site *sites, const float *x,
                              float *energy)
{
    float sum = 0;
    for (int k = 0; k < count; k++) {
        const site s = sites[k];
        const float distance = sqrtf((x[i] - s.x) * (x[i] - s.x) + s.y * s.y + s.z * s.z);
        sum += distance < 2 ? 1 - distance : distance * (float)s.kind;
    }
    energy[i] = sum;
}
