/* The memory that OpenMP and OpenACC allocate on a device, and work that the host does not wait
 * for.
 */
/* flags: -O2 -fopenmp -fopenacc */
#include <omp.h>
#include <openacc.h>
#include <stdio.h>

enum { N = 30000 };

static double host[N];

static void show(const char *name)
{
    double total = 0;
    for (int i = 0; i < N; i++) total += host[i] * (i % 7);
    printf("%s %g\n", name, total);
}

static void in_openmp(void)
{
    const int device = omp_get_default_device(), initial = omp_get_initial_device();
    double *x = omp_target_alloc(sizeof host, device);
    omp_target_memcpy(x, host, sizeof host, 0, 0, device, initial);
#pragma omp target enter data map(to : host)
#pragma omp parallel
#pragma omp single
    for (int step = 0; step < 4; step++) {
#pragma omp target teams distribute parallel for is_device_ptr(x) nowait depend(inout : host)
        for (int i = 0; i < N; i++) x[i] = x[i] * 2 + host[i]; /* kernel */
    }
#pragma omp target exit data map(release : host)
    omp_target_memcpy(host, x, sizeof host / 2, 0, sizeof host / 2, initial, device);
    omp_target_free(x, device);
}

static void in_openacc(void)
{
    acc_init(acc_get_device_type());
    double *x = acc_malloc(sizeof host);
    acc_memcpy_to_device(x, host, sizeof host);
    const double *y = acc_copyin(host, sizeof host);
    for (int queue = 1; queue < 4; queue++) {
#pragma acc enter data copyin(host) async(queue) wait(0, queue - 1)
#pragma acc parallel loop deviceptr(x, y) async(queue) wait(queue - 1)
        for (int i = 0; i < N; i++) x[i] += y[N - 1 - i] + queue; /* kernel */
    }
    acc_wait_all();
    printf("%d %d\n", acc_async_test(3), acc_is_present(host, sizeof host));
    acc_memcpy_from_device(host, x, sizeof host);
    acc_free(x);
}

int main(void)
{
    for (int i = 0; i < N; i++) host[i] = i % 100;
    in_openmp();
    show("OpenMP");
    in_openacc();
    show("OpenACC");
}
