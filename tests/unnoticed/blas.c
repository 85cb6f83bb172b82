/* A threaded BLAS multiplies matrices that are newer on the device. */
#include "data.h"

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);
int openblas_get_num_threads(void);
void openblas_set_num_threads(int);

int main(void)
{
    const int n = 400;
    const double one = 1;
    openblas_set_num_threads(4);
    REQUIRE(openblas_get_num_threads() == 4);
    double *a = data_new_reals(n * n), *b = data_new_reals(n * n), *c = data_new_reals(n * n);
    dgemm_("N", "N", &n, &n, &n, &one, a, &n, b, &n, &one, c, &n);
    /* Each entry is its row modulo 8, so a column sums to 3.5 n. */
    for (int i = 0; i < n * n; i++) REQUIRE(c[i] == i % 8 * (3.5 * n + 1));
    return 0;
}
