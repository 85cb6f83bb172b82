#include <weft/kernel.h>

// expect: sums:20+32*y(0,4)+2*x(1,7)+1*r(0,2) sums:5 subscripts=2 trips=4 trips=7 trips=2 trips=n
WEFT_KERNEL void counters(weft_index g, int n, float *out)
{
    float sums[16][16];
    for (int step = 0; step < n; step++)
        WEFT_FOR_ITEMS(y, 0, 4)
            WEFT_FOR_ITEMS(x, 1, 8) {
                const int row = 2 * y + 1;
                for (int r = 0; r < 2; r++) sums[row][2 * x + r + 4] = 1;
            }
    out[g] = sums[0][5];
}

// expect: subscripts=0
WEFT_KERNEL void not_counters(weft_index g, int n, const int *in)
{
    float tile[512];
    WEFT_FOR_ITEMS(x, 0, n) tile[x] = 0;
    WEFT_FOR_ITEMS(x, 0, 8) {
        tile[x + n] = tile[(unsigned char)(64 * x)] + tile[in[x]];
        for (int k = 0; k < 4; k += 2) tile[8 * x + k] = 0;
        for (int k = 0; k < 4;) k++, tile[8 * x + k] = 0;
    }
}

// expect: u.reads[1j-1,1j+2][1i-1,1i+0] u.writes u.shared v.reads v.writes[1j+0,1j+0][1i+0,1i+0] v.apart
WEFT_KERNEL void stencil(weft_index i, weft_index j, int n, const float u[n][n], float v[n][n])
{
    v[j][i] = u[j - 1][i] + u[j + 2][i] + (i > 0 ? u[j][i - 1] : 0);
}

// expect: a.reads[+0,+v-1][1i+0,1i+0] a.apart b.writes[4i+0,4i+3] b.apart x.reads[?,?] c.writes[2i+0,2i+2] c.shared
WEFT_KERNEL void loops(weft_index i, int n, const int a[n][n], float *b, const float *x, float *c)
{
    float sum = 0;
    for (int k = 0; k < n; k++) sum += x[a[k][i]];
    for (int k = 0; k < 4; k++) b[4 * i + 3 - k] = sum;
    c[2 * i] = c[2 * i + 2] = sum;
}
