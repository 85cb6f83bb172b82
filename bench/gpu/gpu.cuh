// What the GPU benchmark's files share: arrays that both sides hold, and rows made of lambdas.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include <weft/weft.h>

#include "bench.h"

extern weft_queue *queue;
extern cudaStream_t stream;
extern int multiprocessors;

#define CUDA_CHECK(call)                                                                   \
    do {                                                                                   \
        const cudaError_t error = (call);                                                  \
        if (error != cudaSuccess) {                                                        \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(error)); \
            exit(1);                                                                       \
        }                                                                                  \
    } while (0)

void fill(double *weft, double *cuda, size_t count, int seed);
void fill(float *weft, float *cuda, size_t count, int seed);

// One array, twice: a Weft buffer and plain device memory, which start with the same contents.
template <typename T> struct twin {
    T *weft, *cuda;
    size_t count;

    explicit twin(size_t count) : count(count)
    {
        weft = (T *)weft_buffer_alloc(count * sizeof(T));
        WEFT_CHECK(weft ? WEFT_OK : WEFT_ERROR_MEMORY);
        CUDA_CHECK(cudaMalloc(&cuda, count * sizeof(T)));
        CUDA_CHECK(cudaMemsetAsync(cuda, 0, count * sizeof(T), stream));
    }
    twin(size_t count, int seed) : twin(count)
    {
        fill(weft, cuda, count, seed);
    }
    explicit twin(const std::vector<T> &values) : twin(values.size())
    {
        std::copy(values.begin(), values.end(), weft);
        CUDA_CHECK(
            cudaMemcpyAsync(cuda, values.data(), count * sizeof(T), cudaMemcpyDefault, stream));
    }
    twin(const twin &) = delete;
    ~twin()
    {
        weft_buffer_free(weft);
        cudaFree(cuda);
    }

    // Compares the start, the middle and the end.
    void check(const char *name, double tolerance = 0) const
    {
        const size_t n = std::min<size_t>(count, 1 << 18);
        std::vector<T> got(n), expected(n);
        for (const size_t at : {(size_t)0, (count - n) / 2, count - n}) {
            WEFT_CHECK(weft_copy(queue, got.data(), weft + at, n * sizeof(T)));
            CUDA_CHECK(cudaMemcpy(expected.data(), cuda + at, n * sizeof(T), cudaMemcpyDefault));
            const std::vector<double> a(got.begin(), got.end()),
                b(expected.begin(), expected.end());
            bench_check_doubles(name, a.data(), b.data(), n, tolerance);
        }
    }
};

// Each side enqueues its work once a call. Returns false if the row was not asked for.
bool time_row(const char *name, const char *against, double target, double bytes,
              const std::function<weft_status()> &weft, const std::function<void()> &baseline);
bool wants_any(std::initializer_list<const char *> names);
void check_location(const char *name, const twin<weft_loc> &location);
weft_graph *record(const std::function<void()> &launches);

inline unsigned blocks_for(long items, long each)
{
    return (unsigned)((items + each - 1) / each);
}

// Valid in the block's first thread.
template <int threads, typename T, typename Combine> __device__ T block_reduce(T x, Combine combine)
{
    __shared__ T warps[threads / 32];
    const int thread = threadIdx.y * blockDim.x + threadIdx.x;
    for (int lanes = 16; lanes > 0; lanes /= 2) x = combine(x, shuffle_down(x, lanes));
    if (thread % 32 == 0) warps[thread / 32] = x;
    __syncthreads();
    if (thread == 0)
        for (int warp = 1; warp < threads / 32; warp++) x = combine(x, warps[warp]);
    return x;
}

struct sum {
    double value;
};

__device__ inline sum shuffle_down(sum x, int lanes)
{
    return {__shfl_down_sync(~0U, x.value, lanes)};
}

template <int threads> __device__ double block_sum(double x)
{
    return block_reduce<threads>(sum{x}, [](sum a, sum b) { return sum{a.value + b.value}; }).value;
}

// Adds up the blocks' results.
void finish_sum(const double *partials, int count, double *total);

void bench_stream(), bench_library(), bench_stencils(), bench_tiles(), bench_timestep(), bench_cg();
void bench_lbm(), bench_lj(), bench_multigrid(), bench_maths();
