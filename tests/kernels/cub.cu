// Has nvcc compile CUB's own kernels for `unsigned`. Nothing calls this function.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

struct Below {
    unsigned limit;
    __device__ bool operator()(unsigned x) const { return x < limit; }
};

void instances(void *scratch, size_t &size, const unsigned *in, unsigned *out, unsigned *count, int n) {
    cub::DeviceReduce::Sum(scratch, size, in, out, n);
    cub::DeviceScan::InclusiveSum(scratch, size, in, out, n);
    cub::DeviceSelect::If(scratch, size, in, out, count, n, Below{});
    cub::DeviceRadixSort::SortKeys(scratch, size, in, out, n);
}
