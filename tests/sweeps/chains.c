/* The chains that sweeps are made for. Usage: chains [NAME [SIDE [STEPS]]] */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double *filled(size_t count, unsigned seed)
{
    double *a = malloc(count * sizeof *a);
    if (!a) exit(EXIT_FAILURE);
    for (size_t k = 0; k < count; k++)
        a[k] = (double)((k * 131 + seed) * 2654435761U % 1009) / 1000;
    return a;
}

static void show(const char *name, double *a, size_t count)
{
    uint64_t hash = 0, bits;
    for (size_t k = 0; k < count; k++) {
        memcpy(&bits, &a[k], sizeof bits);
        hash = (hash ^ bits) * 0x100000001b3U + (hash >> 29);
    }
    printf("%s %016llx\n", name, (unsigned long long)hash);
    free(a);
}

static void jacobi(int n, int steps)
{
    const size_t cells = (size_t)n * n;
    double *u = filled(cells, 1), *v = filled(cells, 2);
    for (int step = 0; step < steps; step++) {
#pragma omp parallel for
        for (int j = 1; j < n - 1; j++)
            for (int i = 1; i < n - 1; i++)
                v[j * n + i] = 0.25 * (u[j * n + i - 1] + u[j * n + i + 1] + u[(j - 1) * n + i] +
                                       u[(j + 1) * n + i]);
        double *swap = u;
        u = v, v = swap;
    }
    show("u", u, cells);
    show("v", v, cells);
}

static void heat(int n, int steps)
{
    const size_t cells = (size_t)n * n * n;
    double(*u)[n][n] = (void *)filled(cells, 1), (*v)[n][n] = (void *)filled(cells, 2);
    for (int step = 0; step < steps; step++) {
#pragma omp parallel for
        for (int k = 1; k < n - 1; k++)
            for (int j = 1; j < n - 1; j++)
                for (int i = 1; i < n - 1; i++)
                    v[k][j][i] =
                        0.4 * u[k][j][i] + 0.1 * (u[k][j][i - 1] + u[k][j][i + 1] + u[k][j - 1][i] +
                                                  u[k][j + 1][i] + u[k - 1][j][i] + u[k + 1][j][i]);
        double(*swap)[n][n] = u;
        u = v, v = swap;
    }
    show("u", (double *)u, cells);
    show("v", (double *)v, cells);
}

/* Both arrays are updated in place, and one loop does all four edges. */
static void wave(int n, int steps)
{
    const size_t cells = (size_t)n * n;
    double(*u)[n] = (void *)filled(cells, 1), (*v)[n] = (void *)filled(cells, 2);
    for (int step = 0; step < steps; step++) {
#pragma omp parallel for
        for (int j = 1; j < n - 1; j++)
            for (int i = 1; i < n - 1; i++)
                v[j][i] +=
                    0.1 * (u[j][i - 1] + u[j][i + 1] + u[j - 1][i] + u[j + 1][i] - 4 * u[j][i]);
#pragma omp parallel for
        for (int j = 1; j < n - 1; j++)
            for (int i = 1; i < n - 1; i++) u[j][i] += 0.5 * v[j][i];
#pragma omp parallel for
        for (int k = 1; k < n - 1; k++) {
            u[0][k] = u[1][k];
            u[n - 1][k] = u[n - 2][k];
            u[k][0] = u[k][1];
            u[k][n - 1] = u[k][n - 2];
        }
    }
    show("u", (double *)u, cells);
    show("v", (double *)v, cells);
}

/* Three work arrays, which the next step overwrites. */
static void diffusion(int n, int steps)
{
    const size_t cells = (size_t)n * n;
    double(*u)[n] = (void *)filled(cells, 1), (*out)[n] = (void *)filled(cells, 2);
    double(*lap)[n] = (void *)filled(cells, 3), (*c)[n] = (void *)filled(cells, 4);
    double(*fx)[n] = (void *)filled(cells, 5), (*fy)[n] = (void *)filled(cells, 6);
    for (int step = 0; step < steps; step++) {
#pragma omp parallel for
        for (int j = 1; j < n - 1; j++)
            for (int i = 1; i < n - 1; i++)
                lap[j][i] = 4 * u[j][i] - (u[j][i + 1] + u[j][i - 1] + u[j + 1][i] + u[j - 1][i]);
#pragma omp parallel for
        for (int j = 1; j < n - 2; j++)
            for (int i = 1; i < n - 2; i++) {
                const double d = lap[j][i + 1] - lap[j][i];
                fx[j][i] = d * (u[j][i + 1] - u[j][i]) > 0 ? 0 : d;
            }
#pragma omp parallel for
        for (int j = 1; j < n - 2; j++)
            for (int i = 1; i < n - 2; i++) {
                const double d = lap[j + 1][i] - lap[j][i];
                if (d * (u[j + 1][i] - u[j][i]) > 0)
                    fy[j][i] = 0;
                else
                    fy[j][i] = d;
            }
#pragma omp parallel for
        for (int j = 2; j < n - 2; j++)
            for (int i = 2; i < n - 2; i++)
                out[j][i] =
                    u[j][i] - 0.01 * c[j][i] * (fx[j][i] - fx[j][i - 1] + fy[j][i] - fy[j - 1][i]);
        double(*swap)[n] = u;
        u = out, out = swap;
    }
    double *const all[] = {*u, *out, *lap, *c, *fx, *fy};
    for (size_t k = 0; k < sizeof all / sizeof *all; k++) show("array", all[k], cells);
}

/* The data choose the neighbours, two layers of ghosts mirror, and reductions close each step. */
static void upwind(int n, int steps)
{
    const size_t cells = (size_t)n * n;
    double(*q)[n] = (void *)filled(cells, 1), (*w)[n] = (void *)filled(cells, 2);
    double(*f)[n] = (void *)filled(cells, 3);
    for (int step = 0; step < steps; step++) {
#pragma omp parallel for collapse(2)
        for (int i = 0; i < n; i++)
            for (int k = 0; k < 2; k++) q[1 - k][i] = q[2 + k][i];
#pragma omp parallel for
        for (int j = 2; j < n - 1; j++)
            for (int i = 1; i < n - 1; i++) {
                int donor = j, far = j + 2 < n - 1 ? j + 2 : n - 1;
                if (w[j][i] > 0.5) donor = j - 1, far = j - 2;
                f[j][i] = q[donor][w[j][i] > 0.3 ? i - 1 : i + 1] - 0.25 * q[far][i];
            }
#pragma omp parallel for
        for (int j = 2; j < n - 2; j++)
            for (int i = 1; i < n - 1; i++) q[j][i] += 0.1 * (f[j][i] - f[j + 1][i]);
        double most = 0;
        long count = 0;
#pragma omp parallel for reduction(max : most) reduction(+ : count)
        for (int j = 2; j < n - 2; j++)
            for (int i = 1; i < n - 1; i++) {
                most = fmax(most, fabs(q[j][i + 1] - q[j][i]));
                count += q[j][i] > q[j - 1][i];
            }
        printf("%a %ld\n", most, count);
    }
    show("q", *q, cells);
    show("w", *w, cells);
    show("f", *f, cells);
}

/* Conditions keep the edges in, and a flat loop copies back. */
static void guarded(int n, int steps)
{
    const size_t cells = (size_t)n * n;
    double *u = filled(cells, 1), *v = filled(cells, 2);
    for (int step = 0; step < steps; step++) {
#pragma omp parallel for collapse(2)
        for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++) {
                const int at = j * n + i;
                v[at] = 0.3 * ((i > 0 ? u[at - 1] : 0) + (i < n - 1 ? u[at + 1] : 0) +
                               (j > 0 ? u[at - n] : 0) + u[(j < n - 1 ? j + 1 : j) * n + i]);
            }
#pragma omp parallel for
        for (int k = 0; k < n * n; k++)
            if (v[k] > 0.1) u[k] = v[k];
    }
    show("u", u, cells);
    show("v", v, cells);
}

/* No sweep: a GPU could not hold this private array for each of its threads. */
static void vast(int n, int steps)
{
    enum { PRIVATE = 40000 };
    double *u = filled((size_t)n, 1);
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        double own[PRIVATE];
        own[0] = u[i];
        for (int k = 1; k < PRIVATE; k++) own[k] = 0.5 * own[k / 2] + k;
        u[i] = own[(i * 977 + steps) % PRIVATE];
    }
    show("u", u, (size_t)n);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(int n, int steps);
        int side;
    } chains[] = {{"jacobi", jacobi, 61}, {"heat", heat, 22},
                  {"wave", wave, 53},     {"diffusion", diffusion, 47},
                  {"upwind", upwind, 50}, {"guarded", guarded, 45},
                  {"vast", vast, 9}};
    for (size_t k = 0; k < sizeof chains / sizeof *chains; k++)
        if (argc < 2 || strcmp(argv[1], chains[k].name) == 0)
            chains[k].run(argc > 2 ? atoi(argv[2]) : chains[k].side, argc > 3 ? atoi(argv[3]) : 3);
    return 0;
}
