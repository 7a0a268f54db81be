// Times what the Rust adds compete with, for `host bench --peers`: their CUDA C++ baselines, CUB's
// DeviceTransform, a device-to-device copy, and the textbook blocking program.
//
// Usage: peers [BYTES]     the size of one array, such as 4096, 64KiB or 1GiB; 256MiB by default
//
// Prints one line of JSON a peer. Exit status: 0 done, 1 failed, 2 wrong usage, 3 no usable GPU.
// `cargo xtask peers` builds it. The program needs only the driver.

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <cub/device/device_transform.cuh>
#include <cuda/std/functional>

#include "peers.cuh"
#include "twins.cu"

namespace {

// crates/gpu-bench/src/method.rs explains the method and these amounts.
constexpr size_t SAMPLES = 21, WARM_UP_MS = 100;
constexpr size_t BATCH_MIB = 256, MAX_BATCH = 32, SCRATCH_MIB = 64, MAX_FILLS = 256;

using Clock = std::chrono::steady_clock;

float ms_since(Clock::time_point start) {
    return std::chrono::duration<float, std::milli>(Clock::now() - start).count();
}

size_t parse_size(int argc, char **argv) {
    const char *text = argc > 1 ? argv[1] : "256MiB";
    char *unit;
    size_t number = std::strtoull(text, &unit, 10), bytes = 0;
    const char *units[] = {"", "KiB", "MiB", "GiB"};
    for (int i = 0; i < 4; i++) {
        // The textbook kernel's index has 32 bits, hence the limit.
        if (!std::strcmp(unit, units[i]) && number <= (size_t(8) << 30 >> 10 * i)) {
            bytes = number << 10 * i;
        }
    }
    if (argc > 2 || !std::isdigit(static_cast<unsigned char>(*text)) || !bytes || bytes % 4) {
        quit(2, "usage: %s [BYTES], a multiple of 4 up to 8GiB, such as 4096 or 256MiB", argv[0]);
    }
    return bytes;
}

unsigned blocks(size_t elements, size_t per_block) { return (elements + per_block - 1) / per_block; }

// Several sets of arrays, used in turn, so that no run finds its data in the L2 cache.
class Bench {
  public:
    using Launch = std::function<void(const float *a, const float *b, float *c)>;

    explicit Bench(size_t array_bytes) : bytes(array_bytes), n(bytes / 4) {
        int l2;
        CHECK(cudaDeviceGetAttribute(&l2, cudaDevAttrL2CacheSize, 0));
        stride = (n + 63) / 64 * 64; // Each array starts at 256 bytes, as from cudaMalloc.
        sets = std::max<size_t>(2, blocks(4 * size_t(l2), stride * 4));
        std::mt19937 random(1);
        for (auto [host, device] : {std::pair{&host_a, &a}, std::pair{&host_b, &b}}) {
            host->resize(sets * stride);
            for (float &value : *host) value = float(random() >> 8) / 65536;
            CHECK(cudaMalloc(device, sets * stride * 4));
            CHECK(cudaMemcpy(*device, host->data(), sets * stride * 4, cudaMemcpyHostToDevice));
        }
        host_c.resize(n);
        CHECK(cudaMalloc(&c, sets * stride * 4));
        CHECK(cudaMalloc(&scratch, SCRATCH_MIB << 20));
        for (cudaEvent_t *event : {&start, &stop}) CHECK(cudaEventCreate(event));
    }

    // Fills keep the device busy until a whole batch is queued, so that it never waits for the host.
    void on_device(const std::string &name, const std::string &kind, const Launch &launch) {
        auto run = [&] {
            rotate();
            launch(a + at, b + at, c + at);
        };
        const size_t batch = std::clamp<size_t>((BATCH_MIB << 20) / bytes, 1, MAX_BATCH);
        size_t fills = 1;
        auto times = repeat([&] {
            for (;; fills *= 2) {
                for (size_t i = 0; i < fills; i++) {
                    CHECK(cudaMemsetAsync(scratch, 0, SCRATCH_MIB << 20));
                }
                run();
                CHECK(cudaEventRecord(start));
                for (size_t i = 0; i < batch; i++) run();
                CHECK(cudaEventRecord(stop));
                check(cudaGetLastError(), name.c_str());
                const bool late = cudaEventQuery(start) != cudaErrorNotReady;
                cudaGetLastError(); // Forgets "not ready". The wait reports any real error.
                check(cudaDeviceSynchronize(), name.c_str());
                float ms;
                CHECK(cudaEventElapsedTime(&ms, start, stop));
                if (!late || fills == MAX_FILLS) return ms / batch;
            }
        });
        CHECK(cudaMemcpy(host_c.data(), c + at, bytes, cudaMemcpyDeviceToHost));
        verify(name, kind != "copy");
        report(name, kind, bytes, times);
    }

    // Pageable memory and blocking copies, by the host's clock. Allocation is not timed.
    void textbook_program() {
        const std::string name = "C++ textbook program";
        auto times = repeat([&] {
            rotate();
            const auto began = Clock::now();
            CHECK(cudaMemcpy(a + at, &host_a[at], bytes, cudaMemcpyHostToDevice));
            CHECK(cudaMemcpy(b + at, &host_b[at], bytes, cudaMemcpyHostToDevice));
            vector_add<<<blocks(n, 256), 256>>>(a + at, n, b + at, n, c + at);
            CHECK(cudaGetLastError());
            CHECK(cudaMemcpy(host_c.data(), c + at, bytes, cudaMemcpyDeviceToHost));
            return ms_since(began);
        });
        verify(name, true);
        report(name, "end_to_end", bytes, times);
    }

  private:
    void rotate() { at = (at + stride) % (sets * stride); }

    // The samples that follow the warm-up, in order of size.
    std::vector<float> repeat(const std::function<float()> &sample) {
        // NaNs keep one peer's result from passing the check of the next.
        CHECK(cudaMemset(c, 0xff, sets * stride * 4));
        const auto began = Clock::now();
        do sample();
        while (ms_since(began) < WARM_UP_MS);
        std::vector<float> times(SAMPLES);
        for (float &ms : times) ms = sample();
        std::sort(times.begin(), times.end());
        return times;
    }

    void verify(const std::string &name, bool is_sum) const {
        for (size_t i = 0; i < n; i++) {
            float expected = is_sum ? host_a[at + i] + host_b[at + i] : host_a[at + i];
            if (host_c[i] != expected) {
                quit(1, "%s gave %g for element %zu, not %g", name.c_str(), host_c[i], i, expected);
            }
        }
    }

    size_t bytes, n, stride, sets, at = 0;
    std::vector<float> host_a, host_b, host_c;
    float *a, *b, *c, *scratch;
    cudaEvent_t start, stop;
};

} // namespace

int main(int argc, char **argv) {
    const size_t bytes = parse_size(argc, argv), n = bytes / 4;
    require_gpu();
    Bench bench(bytes);

    bench.on_device("C++ device copy", "copy", [&](auto a, auto, auto c) {
        CHECK(cudaMemcpyAsync(c, a, bytes, cudaMemcpyDeviceToDevice));
    });

    for (unsigned block : {128, 256, 512, 1024}) {
        auto baseline = [&](const std::string &name, const Bench::Launch &launch) {
            bench.on_device("C++ " + name + ", " + std::to_string(block), "kernel", launch);
        };
        baseline("vector_add", [&](auto a, auto b, auto c) {
            vector_add<<<blocks(n, block), block>>>(a, n, b, n, c);
        });
        baseline("X1", [&](auto a, auto b, auto c) {
            tuned_add<<<blocks(n, 4 * block), block>>>(a, n, b, n, c);
        });
        baseline("X2", [&](auto a, auto b, auto c) {
            tuned_add_x2<<<blocks(n, 8 * block), block>>>(a, n, b, n, c);
        });
        baseline("PlainLoads", [&](auto a, auto b, auto c) {
            tuned_add_plain_loads<<<blocks(n, 4 * block), block>>>(a, b, c, n);
        });
    }

    const unsigned width = std::gcd(n, size_t(8192)), height = n / width;
    if (dim3 grid(blocks(width, 16), blocks(height, 16)); grid.y <= 65535) {
        bench.on_device("C++ add_images", "kernel", [&](auto a, auto b, auto c) {
            add_images<<<grid, dim3(16, 16)>>>(a, n, b, n, c, width, height);
        });
    } else {
        std::fprintf(stderr, "peers: add_images left out: %ux%u is too tall\n", height, width);
    }

    bench.on_device("CUB DeviceTransform", "kernel", [&](auto a, auto b, auto c) {
        CHECK(cub::DeviceTransform::Transform(cuda::std::tuple{a, b}, c, int64_t(n),
                                              cuda::std::plus<float>{}));
    });

    bench.textbook_program();
}
