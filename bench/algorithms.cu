// Times CUB's reduce, scan, select, histogram and sort of 2^26 elements, for `gallery sort --time`.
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
#include <cub/device/device_select.cuh>

#include "peers.cuh"

namespace {

constexpr int N = 1 << 26, BINS = 256, SAMPLES = 21;
constexpr size_t BYTES = size_t(N) * 4;

template <class T> T *to_device(const std::vector<T> &values) {
    T *copy;
    CHECK(cudaMalloc(&copy, BYTES));
    CHECK(cudaMemcpy(copy, values.data(), BYTES, cudaMemcpyHostToDevice));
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
}
