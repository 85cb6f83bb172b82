// Correctly rounded functions against CUDA's own. The target is for the geometric mean of the five.
#include "gpu.cuh"
#include "maths.weft.h"
#include "maths_rows.h"

enum { THREADS = 256 };

#define KERNELS(name, call)                                                              \
    static __global__ void cuda_one_##name(const double *xs, double y, double *results)  \
    {                                                                                    \
        const int i = blockIdx.x * THREADS + threadIdx.x;                                \
        const double x = xs[i];                                                          \
        results[i] = (call);                                                             \
    }                                                                                    \
    static __global__ void cuda_many_##name(const double *xs, double y, double *results) \
    {                                                                                    \
        const int i = blockIdx.x * THREADS + threadIdx.x;                                \
        double x = xs[i], sum = 0;                                                       \
        MATHS_SUM(call);                                                                 \
        results[i] = sum;                                                                \
    }
MATHS_ROWS(KERNELS)

template <typename Launch>
static void compare(const char *name, Launch launch,
                    void (*kernel)(const double *, double, double *))
{
    if (!bench_wants(name)) return;
    const long n = bench_size(1 << 26, 1 << 16);
    twin<double> xs(n, 1), results(n);
    time_row(
        name, "CUDA's own", 0.7, 16.0 * n,
        [&] { return launch(queue, weft_range1(0, n), xs.weft, 1.7, results.weft); },
        [&] {
            kernel<<<blocks_for(n, THREADS), THREADS, 0, stream>>>(xs.cuda, 1.7, results.cuda);
        });
    results.check(name, 1e-13);
}

void bench_maths()
{
#define COMPARE(name, call)                                        \
    compare("maths_" #name, one_##name##_launch, cuda_one_##name); \
    compare("maths_16_" #name, many_##name##_launch, cuda_many_##name);
    MATHS_ROWS(COMPARE)
}
