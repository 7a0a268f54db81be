// Times CUB's algorithms on 2^26 elements, for `--time` of `gallery sort` and `gallery algorithms`.
//
// Prints a line of JSON for each. It needs sm_80 or later.

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>
#include <random>
#include <vector>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "peers.cuh"

namespace {

constexpr int N = 1 << 26, BINS = 256, SAMPLES = 21, ROW = 1024, RUN = 100;
constexpr size_t BYTES = size_t(N) * 4;

template <class T> T *to_device(const std::vector<T> &values) {
    T *copy;
    CHECK(cudaMalloc(&copy, values.size() * sizeof(T)));
    CHECK(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return copy;
}

template <class T> std::vector<T> to_host(const T *values, size_t len) {
    std::vector<T> copy(len);
    CHECK(cudaMemcpy(copy.data(), values, len * sizeof(T), cudaMemcpyDeviceToHost));
    return copy;
}

struct IsHigh {
    __host__ __device__ bool operator()(float x) const { return x > 0.5f; }
};

struct Magnitude {
    __device__ float operator()(float x) const { return fabsf(x); }
};

struct LookUp {
    const float *table;
    __device__ float operator()(unsigned i) const { return table[i]; }
};

struct Product {
    const float *a, *b;
    __device__ float operator()(int i) const { return a[i] * b[i]; }
};

struct RowStart {
    __host__ __device__ int operator()(int row) const { return row * ROW; }
};

// Like each of CUB's algorithms, it only sets `size` when `scratch` is null.
using Algorithm = std::function<cudaError_t(void *scratch, size_t &size)>;

// An untimed run goes before each timed one, so that the device never waits for the host.
void measure(const char *name, const Algorithm &run, const std::function<bool()> &is_right) {
    void *scratch;
    size_t size = 0;
    check(run(nullptr, size), name);
    CHECK(cudaMalloc(&scratch, size));
    cudaEvent_t start, stop;
    for (cudaEvent_t *event : {&start, &stop}) CHECK(cudaEventCreate(event));
    std::vector<float> times;
    for (int sample = 0; sample < SAMPLES; sample++) {
        check(run(scratch, size), name);
        CHECK(cudaEventRecord(start));
        check(run(scratch, size), name);
        CHECK(cudaEventRecord(stop));
        check(cudaDeviceSynchronize(), name);
        float ms;
        CHECK(cudaEventElapsedTime(&ms, start, stop));
        times.push_back(ms);
    }
    CHECK(cudaFree(scratch));
    if (!is_right()) quit(1, "%s gave a wrong result", name);
    report(name, "kernel", BYTES, times);
}

// The peers of `gallery algorithms`. Each check looks at the last result, which depends on all the work.
void measure_others() {
    std::mt19937 random(2);
    std::vector<float> x(N), y(N);
    std::vector<unsigned> host_keys(N), host_indices(N);
    std::vector<unsigned char> host_flags(N);
    for (int i = 0; i < N; i++) {
        for (auto *array : {&x, &y}) (*array)[i] = float(random() >> 8) / (1 << 23) - 1;
        host_keys[i] = i / RUN, host_indices[i] = random() % N, host_flags[i] = y[i] > 0;
    }
    const float *a = to_device(x), *b = to_device(y);
    const unsigned *keys = to_device(host_keys), *indices = to_device(host_indices);
    const unsigned char *flags = to_device(host_flags);
    float *out = to_device(x);
    unsigned *places = to_device(host_keys), *count = to_device(std::vector<unsigned>(1));
    auto is_at = [&](int index, double wanted) {
        return std::abs(to_host(out + index, 1)[0] - wanted) <= 1e-3 * (1 + std::abs(wanted));
    };
    auto sum_from = [&](int start) { return std::accumulate(x.begin() + start, x.end(), 0.0); };
    const cuda::std::plus<float> add;
    const thrust::counting_iterator<int> counter(0);

    // A transform needs no scratch, and has nothing to say of its size.
    auto transform = [&](auto inputs, auto f) {
        return [=](void *scratch, size_t &size) {
            size = 1;
            return scratch ? cub::DeviceTransform::Transform(inputs, out, N, f) : cudaSuccess;
        };
    };
    using cuda::std::make_tuple;
    measure("map", transform(make_tuple(a), Magnitude()), [&] { return is_at(N - 1, std::abs(x.back())); });
    measure("zip", transform(make_tuple(a, b), cuda::std::multiplies<float>()),
            [&] { return is_at(N - 1, x.back() * y.back()); });
    measure("gather", transform(make_tuple(indices), LookUp{a}), [&] { return is_at(N - 1, x[host_indices.back()]); });

    auto dot = [&](void *scratch, size_t &size) {
        return cub::DeviceReduce::TransformReduce(scratch, size, counter, out, N, add, Product{a, b}, 0.0f);
    };
    measure("zip_reduce", dot, [&] { return is_at(0, std::inner_product(x.begin(), x.end(), y.begin(), 0.0)); });
    auto rows = [&](void *scratch, size_t &size) {
        auto starts = thrust::make_transform_iterator(counter, RowStart());
        return cub::DeviceSegmentedReduce::Sum(scratch, size, a, out, N / ROW, starts, starts + 1);
    };
    measure("reduce_axis", rows, [&] { return is_at(N / ROW - 1, sum_from(N - ROW)); });
    auto by_key = [&](void *scratch, size_t &size) {
        return cub::DeviceReduce::ReduceByKey(scratch, size, keys, places, a, out, count, add, N);
    };
    measure("reduce_by_key", by_key, [&] { return is_at(N / RUN, sum_from(N / RUN * RUN)); });

    auto flagged = [&](void *scratch, size_t &size) {
        return cub::DeviceSelect::Flagged(scratch, size, a, flags, out, count, N);
    };
    measure("select_flagged", flagged,
            [&] { return to_host(count, 1)[0] == std::count(host_flags.begin(), host_flags.end(), 1); });

    const float largest = *std::max_element(x.begin(), x.end());
    auto arg_max = [&](void *scratch, size_t &size) {
        return cub::DeviceReduce::ArgMax(scratch, size, a, out, count, N);
    };
    measure("arg_max", arg_max, [&] { return x[to_host(count, 1)[0]] == largest; });
    // This CUB has no top-k, so its users sort.
    auto top = [&](void *scratch, size_t &size) {
        return cub::DeviceRadixSort::SortPairsDescending(scratch, size, a, out, indices, places, N);
    };
    measure("top_k", top, [&] { return to_host(out, 1)[0] == largest; });
}

} // namespace

int main(int argc, char **argv) {
    if (argc > 1) quit(2, "usage: %s", argv[0]);
    require_gpu();
    int major;
    CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    if (major < 8) quit(3, "no usable GPU: %s", "this program is built for sm_80 and later");

    std::mt19937 random(1);
    std::vector<unsigned> host_keys(N);
    std::vector<float> host_values(N);
    for (int i = 0; i < N; i++) {
        host_keys[i] = random();
        host_values[i] = float(host_keys[i] >> 8) / (1 << 24);
    }
    const float *values = to_device(host_values);
    float *sums = to_device(host_values);
    const unsigned *unsorted = to_device(host_keys);
    unsigned *keys = to_device(host_keys), *sorted = to_device(host_keys);

    const double total = std::accumulate(host_values.begin(), host_values.end(), 0.0);
    auto total_is_at = [&](int index) { return std::abs(to_host(sums + index, 1)[0] - total) < 1e-3 * total; };
    auto reduce = [&](void *scratch, size_t &size) {
        return cub::DeviceReduce::Sum(scratch, size, values, sums, N);
    };
    measure("reduce", reduce, [&] { return total_is_at(0); });
    auto scan = [&](void *scratch, size_t &size) {
        return cub::DeviceScan::InclusiveSum(scratch, size, values, sums, N);
    };
    measure("scan", scan, [&] { return total_is_at(N - 1); });

    float *kept = sums;
    unsigned *counts;
    CHECK(cudaMalloc(&counts, BINS * sizeof(unsigned)));
    auto select = [&](void *scratch, size_t &size) {
        return cub::DeviceSelect::If(scratch, size, values, kept, counts, N, IsHigh());
    };
    measure("select", select, [&] {
        std::vector<float> expected;
        std::copy_if(host_values.begin(), host_values.end(), std::back_inserter(expected), IsHigh());
        return to_host(counts, 1)[0] == expected.size() && to_host(kept, expected.size()) == expected;
    });
    auto histogram = [&](void *scratch, size_t &size) {
        return cub::DeviceHistogram::HistogramEven(scratch, size, values, counts, BINS + 1, 0.0f, 1.0f, N);
    };
    measure("count_bins", histogram, [&] {
        std::vector<unsigned> expected(BINS);
        for (float x : host_values) expected[int(x * BINS)]++;
        return to_host(counts, BINS) == expected;
    });

    // Ours sorts in place, so both times include a copy that brings back the unsorted keys.
    auto sort = [&](void *scratch, size_t &size) {
        if (scratch) CHECK(cudaMemcpyAsync(keys, unsorted, BYTES, cudaMemcpyDeviceToDevice));
        return cub::DeviceRadixSort::SortKeys(scratch, size, keys, sorted, N);
    };
    measure("sort", sort, [&] {
        auto checksum = [&] { return std::accumulate(host_keys.begin(), host_keys.end(), 0ull); };
        const auto before = checksum();
        host_keys = to_host(sorted, N);
        return checksum() == before && std::is_sorted(host_keys.begin(), host_keys.end());
    });
    measure_others();
}
