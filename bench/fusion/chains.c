/* Four chains of loops, in plain OpenMP: chains NAME SIDE STEPS ROUNDS
 *
 * Prints the seconds of its best round of so many steps, and a hash of the result. */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FIELDS = 5 };

static void swap(double **fields)
{
    double *first = fields[0];
    fields[0] = fields[1];
    fields[1] = first;
}

static void jacobi(long n, double **fields)
{
    const double *u = fields[0];
    double *next = fields[1];
#pragma omp parallel for
    for (long j = 1; j < n - 1; j++)
        for (long i = 1; i < n - 1; i++) {
            const long c = j * n + i;
            next[c] = 0.25 * (u[c - 1] + u[c + 1] + u[c - n] + u[c + n]);
        }
    swap(fields);
}

static void heat(long n, double **fields)
{
    const double *u = fields[0];
    double *next = fields[1];
#pragma omp parallel for
    for (long k = 1; k < n - 1; k++)
        for (long j = 1; j < n - 1; j++)
            for (long i = 1; i < n - 1; i++) {
                const long c = (k * n + j) * n + i;
                next[c] = 0.4 * u[c] + 0.1 * (u[c - 1] + u[c + 1] + u[c - n] + u[c + n] +
                                              u[c - n * n] + u[c + n * n]);
            }
    swap(fields);
}

/* Pressure and velocity on a staggered grid, between rigid walls. */
static void wave(long n, double **fields)
{
    double *p = fields[0], *vx = fields[1], *vy = fields[2];
#pragma omp parallel for
    for (long j = 1; j < n; j++)
        for (long i = 1; i < n; i++) {
            const long c = j * n + i;
            vx[c] -= 0.5 * (p[c] - p[c - 1]);
            vy[c] -= 0.5 * (p[c] - p[c - n]);
        }
#pragma omp parallel for
    for (long j = 1; j < n - 1; j++)
        for (long i = 1; i < n - 1; i++) {
            const long c = j * n + i;
            p[c] -= 0.5 * (vx[c + 1] - vx[c] + vy[c + n] - vy[c]);
        }
#pragma omp parallel for
    for (long j = 1; j < n - 1; j++) {
        p[j * n] = p[j * n + 1];
        p[j * n + n - 1] = p[j * n + n - 2];
    }
}

/* Fourth-order diffusion, whose fluxes may not run uphill. */
static void diffusion(long n, double **fields)
{
    const double *u = fields[0];
    double *next = fields[1], *laplacian = fields[2], *flux_x = fields[3], *flux_y = fields[4];
#pragma omp parallel for
    for (long j = 1; j < n - 1; j++)
        for (long i = 1; i < n - 1; i++) {
            const long c = j * n + i;
            laplacian[c] = 4 * u[c] - (u[c - 1] + u[c + 1] + u[c - n] + u[c + n]);
        }
#pragma omp parallel for
    for (long j = 2; j < n - 2; j++)
        for (long i = 1; i < n - 2; i++) {
            const long c = j * n + i;
            const double flux = laplacian[c + 1] - laplacian[c];
            flux_x[c] = flux * (u[c + 1] - u[c]) > 0 ? 0 : flux;
        }
#pragma omp parallel for
    for (long j = 1; j < n - 2; j++)
        for (long i = 2; i < n - 2; i++) {
            const long c = j * n + i;
            const double flux = laplacian[c + n] - laplacian[c];
            flux_y[c] = flux * (u[c + n] - u[c]) > 0 ? 0 : flux;
        }
#pragma omp parallel for
    for (long j = 2; j < n - 2; j++)
        for (long i = 2; i < n - 2; i++) {
            const long c = j * n + i;
            next[c] = u[c] - 0.02 * (flux_x[c] - flux_x[c - 1] + flux_y[c] - flux_y[c - n]);
        }
    swap(fields);
}

static const struct chain {
    const char *name;
    void (*step)(long n, double **fields);
    int dimensions, fields;
} chains[] = {{"jacobi", jacobi, 2, 2},
              {"heat", heat, 3, 2},
              {"wave", wave, 2, 3},
              {"diffusion", diffusion, 2, 5},
              {.name = NULL}};

static double *make_field(long cells)
{
    double *field = malloc((size_t)cells * sizeof *field);
    if (!field) {
        perror("chains");
        exit(1);
    }
#pragma omp parallel for
    for (long c = 0; c < cells; c++) field[c] = 1 + (double)(c * 7919 % 1009) / 1009;
    return field;
}

static uint64_t hash_of(const double *field, long cells)
{
    uint64_t hash = 0, bits;
    for (long c = 0; c < cells; c++) {
        memcpy(&bits, &field[c], sizeof bits);
        hash = hash * 31 + bits;
    }
    return hash;
}

int main(int argc, char **argv)
{
    const struct chain *chain = chains;
    while (argc == 5 && chain->name && strcmp(chain->name, argv[1]) != 0) chain++;
    if (argc != 5 || !chain->name) {
        fprintf(stderr, "usage: chains jacobi|heat|wave|diffusion SIDE STEPS ROUNDS\n");
        return 2;
    }
    const long n = strtol(argv[2], NULL, 10), steps = strtol(argv[3], NULL, 10);
    const long cells = chain->dimensions == 2 ? n * n : n * n * n;
    double *fields[MOST_FIELDS] = {make_field(cells)}, best = 0;
    for (int f = 1; f < chain->fields; f++) fields[f] = make_field(cells);
    for (long rounds = strtol(argv[4], NULL, 10); rounds > 0; rounds--) {
        const double start = omp_get_wtime();
        for (long step = 0; step < steps; step++) chain->step(n, fields);
        const double seconds = omp_get_wtime() - start;
        if (best == 0 || seconds < best) best = seconds;
    }
    printf("%.6f %016llx\n", best, (unsigned long long)hash_of(fields[0], cells));
    for (int f = 0; f < chain->fields; f++) free(fields[f]);
    return 0;
}
