// How a peer reports and fails. Exit status: 1 failed, 2 wrong usage, 3 no usable GPU.

#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call) check((call), #call)

template <class... Values> [[noreturn]] void quit(int status, const char *format, Values... values) {
    std::fprintf(stderr, (std::string("peers: ") + format + "\n").c_str(), values...);
    std::exit(status);
}

inline void check(cudaError_t error, const char *what) {
    if (error != cudaSuccess) quit(1, "%s failed: %s", what, cudaGetErrorString(error));
}

inline void require_gpu() {
    int driver = 0, devices = 0;
    cudaDriverGetVersion(&driver);
    cudaError_t error = cudaGetDeviceCount(&devices);
    if (error == cudaErrorInsufficientDriver && driver) {
        quit(3, "no usable GPU: the driver is for CUDA %d.%d, and this program needs CUDA %d",
             driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    }
    if (error == cudaErrorInsufficientDriver) quit(3, "no GPU: %s", "there is no NVIDIA driver");
    if (error == cudaErrorNoDevice || error == cudaErrorStubLibrary) {
        quit(3, "no GPU: %s", cudaGetErrorString(error));
    }
    check(error, "cudaGetDeviceCount");
}

// Prints the line of JSON that `--peers` reads.
inline void report(const std::string &name, const std::string &kind, size_t bytes, std::vector<float> ms) {
    std::sort(ms.begin(), ms.end());
    std::printf(R"({"name": "%s", "kind": "%s", "array_bytes": %zu, )"
                R"("median_ms": %.6f, "min_ms": %.6f, "max_ms": %.6f})" "\n",
                name.c_str(), kind.c_str(), bytes, ms[ms.size() / 2], ms.front(), ms.back());
    std::fflush(stdout);
}
