// Times the host's sweep over a malloc'ed array that a kernel has just written, against one
// cudaMemcpy and the same sweep. It is a program of its own, since it links the allocator's
// wrappers.
#include "gpu.cuh"
#include "inputs.weft.h"
#include "noise.h"

weft_queue *queue;

// One value of each page, so that the row times the transfer and not the host's arithmetic.
static double sweep(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i += 512) sum += values[i];
    return sum;
}

static __global__ void fill_noise(double *values, size_t count, int seed)
{
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] = noise_at(i, seed);
}

struct side {
    double *host, sum;
    int seed;
};

static size_t count;
static side by_faults, by_copy;
static double *on_device;

static void fault_home(void *, int repeats)
{
    while (repeats--) {
        WEFT_CHECK(
            fill_doubles_launch(queue, weft_range1(0, count), ++by_faults.seed, by_faults.host));
        by_faults.sum = sweep(by_faults.host, count);
    }
}

static void copy_home(void *, int repeats)
{
    while (repeats--) {
        fill_noise<<<blocks_for(count, 256), 256>>>(on_device, count, ++by_copy.seed);
        CUDA_CHECK(cudaMemcpy(by_copy.host, on_device, count * sizeof(double), cudaMemcpyDefault));
        by_copy.sum = sweep(by_copy.host, count);
    }
}

int main(int argc, char **argv)
{
    WEFT_CHECK(weft_queue_create("cuda:0", 0, &queue));
    bench_start(argc, argv);
    count = bench_size(1 << 27, 1 << 20);
    const size_t bytes = count * sizeof(double);
    by_faults.host = (double *)malloc(bytes);
    by_copy.host = (double *)malloc(bytes);
    WEFT_CHECK(by_faults.host && by_copy.host ? WEFT_OK : WEFT_ERROR_MEMORY);
    CUDA_CHECK(cudaMalloc(&on_device, bytes));
    const bench_row row = {"sweep-home",  "one cudaMemcpy", fault_home, copy_home, nullptr, 0.7, 0,
                           (double)bytes, nullptr};
    bench_time(&row);
    bench_check_doubles(row.name, &by_faults.sum, &by_copy.sum, 1, 0);
    bench_check_doubles(row.name, by_faults.host, by_copy.host, count, 0);
    weft_queue_release(queue);
    return bench_finish();
}
