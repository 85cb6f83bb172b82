// Reductions, the scan and the sort, against CUB. Every result stays on the GPU.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <weft/algorithms.h>

#include "gpu.cuh"
#include "stream.weft.h"

// Wraps a call of CUB's that takes its scratch first.
template <typename Call> struct cub_call {
    Call call;
    void *scratch = nullptr;
    size_t bytes = 0;

    explicit cub_call(Call call) : call(call)
    {
        CUDA_CHECK(call(scratch, bytes));
        CUDA_CHECK(cudaMalloc(&scratch, bytes));
    }
    cub_call(const cub_call &) = delete;
    ~cub_call()
    {
        cudaFree(scratch);
    }
    void operator()()
    {
        CUDA_CHECK(call(scratch, bytes));
    }
};

static void bench_sums(const twin<double> &a, int n)
{
    twin<double> total(1);
    const weft_range all = weft_range1(0, n);
    const auto plain = [&] { return stream_sum_launch(queue, all, a.weft, total.weft); };
    cub_call cub([&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, a.cuda, total.cuda, n, stream);
    });
    if (time_row("sum", "CUB", 0.95, 8.0 * n, plain, std::ref(cub))) total.check("sum", 1e-12);
}

static void bench_location(const twin<double> &a, int n)
{
    twin<weft_loc> least(1);
    cub_call cub([&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::ArgMin(scratch, bytes, a.cuda, &least.cuda->value,
                                         &least.cuda->index, n, stream);
    });
    const auto weft = [&] {
        return stream_min_loc_launch(queue, weft_range1(0, n), a.weft, least.weft);
    };
    if (time_row("min-loc", "CUB", 0.95, 8.0 * n, weft, std::ref(cub)))
        check_location("min-loc", least);
}

static void bench_scan(const twin<double> &a, int n)
{
    twin<double> sums(n);
    twin<char> scratch(weft_scan_scratch_bytes(n));
    cub_call cub([&](void *memory, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(memory, bytes, a.cuda, sums.cuda, n, stream);
    });
    const auto weft = [&] {
        return weft_scan(queue, WEFT_TYPE_F64, WEFT_SCAN_EXCLUSIVE, a.weft, sums.weft, n,
                         scratch.weft);
    };
    if (time_row("scan", "CUB", 0.95, 16.0 * n, weft, std::ref(cub))) sums.check("scan", 1e-11);
}

// Weft sorts in place, so each side first copies the unsorted arrays. CUB then has the two arrays
// to swap between that suit it best. The copy is about an eighth of its time, so the target of 0.82
// stands for 0.8 between the sorts themselves.
static void bench_sort(const char *name, bool has_values)
{
    if (!bench_wants(name)) return;
    const int n = bench_size(1 << 28, 1 << 16), value_count = has_values ? n : 1;
    const size_t bytes = n * sizeof(float), value_bytes = has_values ? sizeof(float) : 0;
    const twin<float> old_keys(n, 1), old_values(value_count, 2);
    twin<float> keys(n), values(value_count), spare_keys(n), spare_values(value_count);
    twin<char> scratch(weft_sort_scratch_bytes(WEFT_TYPE_F32, value_bytes, n));
    const auto weft = [&] {
        WEFT_CHECK(weft_copy(queue, keys.weft, old_keys.weft, bytes));
        if (!has_values) return weft_sort(queue, WEFT_TYPE_F32, keys.weft, n, scratch.weft);
        WEFT_CHECK(weft_copy(queue, values.weft, old_values.weft, bytes));
        return weft_sort_by_key(queue, WEFT_TYPE_F32, keys.weft, value_bytes, values.weft, n,
                                scratch.weft);
    };
    cub::DoubleBuffer<float> k, v;
    cub_call cub([&](void *memory, size_t &size) {
        k = {keys.cuda, spare_keys.cuda}, v = {values.cuda, spare_values.cuda};
        return has_values ? cub::DeviceRadixSort::SortPairs(memory, size, k, v, n, 0, 32, stream)
                          : cub::DeviceRadixSort::SortKeys(memory, size, k, n, 0, 32, stream);
    });
    time_row(name, "CUB", 0.82, 0, weft, [&] {
        CUDA_CHECK(cudaMemcpyAsync(keys.cuda, old_keys.cuda, bytes, cudaMemcpyDefault, stream));
        if (has_values)
            CUDA_CHECK(
                cudaMemcpyAsync(values.cuda, old_values.cuda, bytes, cudaMemcpyDefault, stream));
        cub();
    });
    if (k.selector) std::swap(keys.cuda, spare_keys.cuda);
    if (v.selector) std::swap(values.cuda, spare_values.cuda);
    keys.check(name);
    if (has_values) values.check(name);
}

void bench_library()
{
    bench_sort("sort", false);
    bench_sort("sort-pairs", true);
    if (!wants_any({"sum", "min-loc", "scan"})) return;
    const int n = bench_size(1 << 28, 1 << 16);
    const twin<double> a(n, 1);
    bench_sums(a, n);
    bench_location(a, n);
    bench_scan(a, n);
}
