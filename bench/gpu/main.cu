// Times Weft's cuda back end against hand-written CUDA and CUB, on the first GPU. The baselines are
// built without contraction, as Weft's kernels are, so that results can be compared bit for bit.
#include "gpu.cuh"
#include "inputs.weft.h"
#include "noise.h"

weft_queue *queue;
cudaStream_t stream;
int multiprocessors;

template <typename T> static __global__ void fill_noise(T *a, size_t count, int seed)
{
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) a[i] = (T)noise_at(i, seed);
}

void fill(double *weft, double *cuda, size_t count, int seed)
{
    WEFT_CHECK(fill_doubles_launch(queue, weft_range1(0, count), seed, weft));
    fill_noise<<<blocks_for(count, 256), 256, 0, stream>>>(cuda, count, seed);
}

void fill(float *weft, float *cuda, size_t count, int seed)
{
    WEFT_CHECK(fill_floats_launch(queue, weft_range1(0, count), seed, weft));
    fill_noise<<<blocks_for(count, 256), 256, 0, stream>>>(cuda, count, seed);
}

static __global__ void add_partials(const double *partials, int count, double *total)
{
    double x = 0;
    for (int k = threadIdx.x; k < count; k += 1024) x += partials[k];
    x = block_sum<1024>(x);
    if (threadIdx.x == 0) *total = x;
}

void finish_sum(const double *partials, int count, double *total)
{
    add_partials<<<1, 1024, 0, stream>>>(partials, count, total);
}

struct sides {
    const std::function<weft_status()> &weft;
    const std::function<void()> &baseline;
};

static void run_weft(void *context, int repeats)
{
    while (repeats--) WEFT_CHECK(((sides *)context)->weft());
    WEFT_CHECK(weft_queue_wait(queue));
}

// A baseline may be another of Weft's kernels.
static void run_baseline(void *context, int repeats)
{
    while (repeats--) ((sides *)context)->baseline();
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaDeviceSynchronize());
}

bool time_row(const char *name, const char *against, double target, double bytes,
              const std::function<weft_status()> &weft, const std::function<void()> &baseline)
{
    if (!bench_wants(name)) return false;
    sides both = {weft, baseline};
    const bench_row row = {name, against, run_weft, run_baseline, &both, target, 0, bytes, nullptr};
    bench_time(&row);
    return true;
}

bool wants_any(std::initializer_list<const char *> names)
{
    return std::any_of(names.begin(), names.end(), bench_wants);
}

void check_location(const char *name, const twin<weft_loc> &location)
{
    weft_loc got, expected;
    WEFT_CHECK(weft_copy(queue, &got, location.weft, sizeof got));
    CUDA_CHECK(cudaMemcpy(&expected, location.cuda, sizeof expected, cudaMemcpyDefault));
    const double a[] = {got.value, (double)got.index},
                 b[] = {expected.value, (double)expected.index};
    bench_check_doubles(name, a, b, 2, 0);
}

weft_graph *record(const std::function<void()> &launches)
{
    weft_graph *graph;
    WEFT_CHECK(weft_graph_begin(queue));
    launches();
    WEFT_CHECK(weft_graph_end(queue, &graph));
    return graph;
}

int main(int argc, char **argv)
{
    WEFT_CHECK(weft_queue_create("cuda:0", 0, &queue));
    cudaDeviceProp properties;
    CUDA_CHECK(cudaGetDeviceProperties(&properties, 0));
    CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    multiprocessors = properties.multiProcessorCount;
    printf("%s\n", properties.name);
    bench_start(argc, argv);
    bench_stream();
    bench_library();
    bench_stencils();
    bench_tiles();
    bench_timestep();
    bench_cg();
    bench_lbm();
    bench_lj();
    bench_multigrid();
    bench_maths();
    weft_queue_release(queue);
    return bench_finish();
}
