/* Heat spreads from one hot edge of a plate until little changes.
 *
 *     weftcc -O2 main.c heat.c -o heat && ./heat && WEFT_DEVICE=opencl ./heat
 */
#include <stdio.h>

#include <weft/weft.h>

#include "heat.weft.h" /* written by weftcc: declares relax_launch */

int main(void)
{
    const int nx = 500, ny = 400;
    weft_queue *q;
    WEFT_CHECK(weft_queue_create(NULL, 0, &q)); /* $WEFT_DEVICE, else the best device here */
    double *u = weft_buffer_alloc(sizeof(double[ny][nx]));
    double *v = weft_buffer_alloc(sizeof(double[ny][nx]));
    if (!u || !v) return 1;
    for (int i = 0; i < nx; i++) u[i] = v[i] = 100;

    int steps = 0;
    for (double change = 1; change > 1e-2; steps++) {
        WEFT_CHECK(relax_launch(q, weft_range2(1, nx - 1, 1, ny - 1), nx, ny, (material){0.2}, u, v,
                                &change));
        double *t = u;
        u = v;
        v = t;
    }
    printf("%.6f degrees at depth 10, after %d steps\n", u[10 * nx + nx / 2], steps);
    weft_buffer_free(u);
    weft_buffer_free(v);
    weft_queue_release(q);
}
