/* Kernels with each kind of parameter, for Fortran to launch. */
#include <weft/kernel.h>

typedef struct {
    float at[2][3];
    double mass;
} particle;

typedef enum { BACKWARD = -1, FORWARD = 1 } direction;

typedef struct {
    bool is_on;
    struct {
        short offset;
        double weights[2];
    } inner;
    direction way;
    const double *from;
    particle *to;
} plan;

WEFT_KERNEL void smooth(weft_index i, weft_index j, int n, int m, const double a[m + 4][n + 4],
                        double b[m + 4][n + 4])
{
    const weft_index x = i + 1, y = j + 1; /* Fortran's a(-1:n+2, -1:m+2) */
    b[y][x] = a[y][x - 2] + 2 * a[y][x + 2] + 3 * a[y - 2][x] + 4 * a[y + 2][x];
}

WEFT_KERNEL void twice(weft_index i, int n, const double x[n], double y[n])
{
    y[i] = 2 * x[i];
}

WEFT_KERNEL void number(weft_index i, int64_t *origin)
{
    origin[i] = i;
}

WEFT_KERNEL void weigh(weft_index i, int n, const particle p[n], WEFT_SUM double *total)
{
    *total += p[i].mass;
}

WEFT_KERNEL void survey(weft_index i, int n, const double x[n], WEFT_SUM int counts[2],
                        WEFT_MAX weft_loc *most, WEFT_EXACT_SUM weft_exact *total)
{
    counts[x[i] < 0] += 1;
    weft_loc_max(most, x[i], i);
    weft_exact_add(total, x[i]);
}

WEFT_KERNEL void digest(weft_index i, int n, const int k[n], WEFT_PRODUCT double *product,
                        WEFT_XOR int *hash, WEFT_AND bool *positive, WEFT_MINMAX int ends[2])
{
    *product *= k[i];
    *hash ^= k[i];
    *positive &= k[i] > 0;
    ends[0] = weft_min(ends[0], k[i]);
    ends[1] = weft_max(ends[1], k[i]);
}

typedef struct {
    double total;
    int count;
} tally;

static tally join(tally a, tally b)
{
    return (tally){a.total + b.total, a.count + b.count};
}

WEFT_REDUCER(tally, join, {0});

WEFT_KERNEL void gains(weft_index i, int n, const int k[n], WEFT_REDUCE_BY(join) tally *positive)
{
    if (k[i] > 0) *positive = join(*positive, (tally){k[i], 1});
}

WEFT_KERNEL void follow(weft_index i, plan p, unsigned char extra)
{
    if (!p.is_on) return;
    p.to[i].mass = p.way * p.from[i] * p.inner.weights[1] + p.inner.offset + extra;
    p.to[i].at[1][0] = 7;
}

WEFT_KERNEL void mark(weft_index i, weft_index j, int n, int m, bool inverts, bool is_on,
                      const bool from[m][n], bool to[m][n])
{
    if (is_on) to[j][i] = from[j][i] != inverts;
}

WEFT_KERNEL void judge(weft_index i, weft_index j, int n, int m, const bool flags[m][n],
                       WEFT_MAX bool *some, WEFT_MIN bool *every)
{
    *some |= flags[j][i];
    *every &= flags[j][i];
}

WEFT_KERNEL void rotate(weft_index i, int n, float _Complex by, double _Complex z[n],
                        WEFT_SUM double _Complex *total)
{
    z[i] *= by;
    *total += z[i];
}

WEFT_KERNEL void label(weft_index i, weft_index j, weft_index k, weft_index l, weft_index m, int n,
                       int a[2][n][3][2][n])
{
    a[m][l][k][j][i] = (int)(i + n * (j + 2 * (k + 3 * (l + n * m))));
}
