/* A column of water collapses in a square tank: the shallow-water equations, with Rusanov's fluxes.
 * It is plain OpenMP, and knows nothing of Weft.
 *
 *     weft wrap make && ./dam_break [CELLS [STEPS]]
 */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static const double gravity = 9.81, column_depth = 2;

/* Depth and momenta, or their fluxes. Each has n by n cells, and a ring of ghost cells. */
typedef struct {
    double *h, *hu, *hv;
} fields;

static double *new_field(int n)
{
    double *field = calloc((size_t)(n + 2) * (n + 2), sizeof *field);
    if (field) return field;
    fprintf(stderr, "dam_break: there is no memory for %d by %d cells\n", n, n);
    exit(1);
}

static void fill_tank(int n, double h[][n + 2])
{
#pragma omp parallel for
    for (int j = 1; j <= n; j++)
        for (int i = 1; i <= n; i++) {
            const double x = (i - 0.5) / n - 0.4, y = (j - 0.5) / n - 0.5;
            h[j][i] = x * x + y * y < 0.04 ? column_depth : 1;
        }
}

static void reflect_at_walls(int n, double h[][n + 2], double hu[][n + 2], double hv[][n + 2])
{
#pragma omp parallel for
    for (int j = 1; j <= n; j++) {
        h[j][0] = h[j][1], hu[j][0] = -hu[j][1], hv[j][0] = hv[j][1];
        h[j][n + 1] = h[j][n], hu[j][n + 1] = -hu[j][n], hv[j][n + 1] = hv[j][n];
    }
#pragma omp parallel for
    for (int i = 1; i <= n; i++) {
        h[0][i] = h[1][i], hu[0][i] = hu[1][i], hv[0][i] = -hv[1][i];
        h[n + 1][i] = h[n][i], hu[n + 1][i] = hu[n][i], hv[n + 1][i] = -hv[n][i];
    }
}

/* Through the face between each cell and the one `step` before it. hu is the momentum across it. */
static void find_fluxes(int n, long step, fields water, fields flux)
{
    const double *h = water.h, *hu = water.hu, *hv = water.hv;
    const int last_row = n + (step > 1), last_column = n + (step == 1);
#pragma omp parallel for
    for (int j = 1; j <= last_row; j++)
        for (int i = 1; i <= last_column; i++) {
            const long b = j * (n + 2L) + i, a = b - step;
            const double ua = hu[a] / h[a], ub = hu[b] / h[b];
            const double ca = fabs(ua) + sqrt(gravity * h[a]), cb = fabs(ub) + sqrt(gravity * h[b]);
            const double speed = ca > cb ? ca : cb;
            const double pressure = gravity / 2 * (h[a] * h[a] + h[b] * h[b]);
            flux.h[b] = (hu[a] + hu[b] - speed * (h[b] - h[a])) / 2;
            flux.hu[b] = (hu[a] * ua + hu[b] * ub + pressure - speed * (hu[b] - hu[a])) / 2;
            flux.hv[b] = (hv[a] * ua + hv[b] * ub - speed * (hv[b] - hv[a])) / 2;
        }
}

static void advance(int n, double dt_by_dx, double q[][n + 2], double x_flux[][n + 2],
                    double y_flux[][n + 2])
{
#pragma omp parallel for
    for (int j = 1; j <= n; j++)
        for (int i = 1; i <= n; i++)
            q[j][i] -=
                dt_by_dx * (x_flux[j][i + 1] - x_flux[j][i] + y_flux[j + 1][i] - y_flux[j][i]);
}

static fields transposed(fields f)
{
    return (fields){f.h, f.hv, f.hu};
}

static void take_step(int n, fields water, fields x, fields y)
{
    const double dt_by_dx = 0.25 / sqrt(gravity * column_depth);
    reflect_at_walls(n, (void *)water.h, (void *)water.hu, (void *)water.hv);
    find_fluxes(n, 1, water, x);
    find_fluxes(n, n + 2, transposed(water), transposed(y));
    advance(n, dt_by_dx, (void *)water.h, (void *)x.h, (void *)y.h);
    advance(n, dt_by_dx, (void *)water.hu, (void *)x.hu, (void *)y.hu);
    advance(n, dt_by_dx, (void *)water.hv, (void *)x.hv, (void *)y.hv);
}

static void describe(int n, double h[][n + 2])
{
    double total = 0, squares = 0, least = INFINITY;
#pragma omp parallel for reduction(+ : total, squares) reduction(min : least)
    for (int j = 1; j <= n; j++)
        for (int i = 1; i <= n; i++) {
            total += h[j][i];
            squares += h[j][i] * h[j][i];
            least = fmin(least, h[j][i]);
        }
    printf("mean depth %.6f, least %.6f, potential energy %.6f\n", total / n / n, least,
           gravity / 2 * squares / n / n);
}

static int count_in(const char *word)
{
    char *end;
    const long count = strtol(word, &end, 10);
    if (!*end && count > 0 && count <= 1000000) return (int)count;
    fprintf(stderr, "usage: dam_break [CELLS [STEPS]], each from 1 to 1000000; not \"%s\"\n", word);
    exit(2);
}

int main(int argc, char **argv)
{
    const int n = argc > 1 ? count_in(argv[1]) : 2000, steps = argc > 2 ? count_in(argv[2]) : 100;
    fields all[3];
    for (int k = 0; k < 3; k++) all[k] = (fields){new_field(n), new_field(n), new_field(n)};
    fill_tank(n, (void *)all[0].h);

    const double start = omp_get_wtime();
    for (int step = 0; step < steps; step++) take_step(n, all[0], all[1], all[2]);
    describe(n, (void *)all[0].h);
    printf("%.3f seconds\n", omp_get_wtime() - start);
    for (int k = 0; k < 3; k++) free(all[k].h), free(all[k].hu), free(all[k].hv);
}
