// Times what the Rust adds compete with, for `host bench --peers`: their CUDA C++ twins, CUB's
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

#include "twins.cu"

#define CHECK(call) check((call), #call)

namespace {

constexpr int WARM_UPS = 5, SAMPLES = 31, RUNS = WARM_UPS + SAMPLES;

template <class... Values> [[noreturn]] void quit(int status, const char *format, Values... values) {
    std::fprintf(stderr, (std::string("peers: ") + format + "\n").c_str(), values...);
    std::exit(status);
}

void check(cudaError_t error, const char *what) {
    if (error != cudaSuccess) quit(1, "%s failed: %s", what, cudaGetErrorString(error));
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

void require_gpu() {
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

unsigned blocks(size_t elements, size_t per_block) { return (elements + per_block - 1) / per_block; }

// Several sets of arrays, used in turn, so that no run finds its data in the L2 cache.
class Bench {
  public:
    using Launch = std::function<void(const float *a, const float *b, float *c)>;

    explicit Bench(size_t array_bytes) : bytes(array_bytes), n(bytes / 4) {
        int l2;
        CHECK(cudaDeviceGetAttribute(&l2, cudaDevAttrL2CacheSize, 0));
        stride = (n + 63) / 64 * 64; // Each array starts at 256 bytes, as from cudaMalloc.
        sets = std::max<size_t>(2, blocks(2 * size_t(l2), stride * 4));
        std::mt19937 random(1);
        for (auto [host, device] : {std::pair{&host_a, &a}, std::pair{&host_b, &b}}) {
            host->resize(sets * stride);
            for (float &value : *host) value = float(random() >> 8) / (1 << 23) - 1.0f;
            CHECK(cudaMalloc(device, sets * stride * 4));
            CHECK(cudaMemcpy(*device, host->data(), sets * stride * 4, cudaMemcpyHostToDevice));
        }
        host_c.resize(n);
        CHECK(cudaMalloc(&c, sets * stride * 4));
        for (cudaEvent_t &event : events) CHECK(cudaEventCreate(&event));
    }

    // Queues all runs before it waits, with an event between each two, so that the GPU does not
    // wait for the host.
    void on_device(const std::string &name, const std::string &kind, const Launch &launch) {
        clear_output();
        for (int run = 0; run < RUNS; run++) {
            size_t at = run % sets * stride;
            CHECK(cudaEventRecord(events[run]));
            launch(a + at, b + at, c + at);
            check(cudaGetLastError(), name.c_str());
        }
        CHECK(cudaEventRecord(events[RUNS]));
        check(cudaDeviceSynchronize(), name.c_str());

        std::vector<float> ms(RUNS);
        for (int run = 0; run < RUNS; run++) {
            CHECK(cudaEventElapsedTime(&ms[run], events[run], events[run + 1]));
        }
        for (size_t set = 0; set < std::min<size_t>(sets, RUNS); set++) {
            CHECK(cudaMemcpy(host_c.data(), c + set * stride, bytes, cudaMemcpyDeviceToHost));
            verify(name, set * stride, kind != "copy");
        }
        report(name, kind, ms);
    }

    // Pageable memory and blocking copies, by the host's clock. Allocation is not timed.
    void textbook_program() {
        const std::string name = "CUDA C++ textbook program";
        clear_output();
        std::vector<float> ms;
        for (int run = 0; run < RUNS; run++) {
            size_t at = run % sets * stride;
            auto start = std::chrono::steady_clock::now();
            CHECK(cudaMemcpy(a + at, &host_a[at], bytes, cudaMemcpyHostToDevice));
            CHECK(cudaMemcpy(b + at, &host_b[at], bytes, cudaMemcpyHostToDevice));
            vector_add<<<blocks(n, 256), 256>>>(a + at, n, b + at, n, c + at);
            CHECK(cudaGetLastError());
            CHECK(cudaMemcpy(host_c.data(), c + at, bytes, cudaMemcpyDeviceToHost));
            auto time = std::chrono::steady_clock::now() - start;
            ms.push_back(std::chrono::duration<float, std::milli>(time).count());
            if (run == RUNS - 1) verify(name, at, true);
        }
        report(name, "end_to_end", ms);
    }

  private:
    // Fills it with NaNs, which also pushes the inputs out of the cache.
    void clear_output() { CHECK(cudaMemset(c, 0xff, sets * stride * 4)); }

    void verify(const std::string &name, size_t at, bool is_sum) const {
        for (size_t i = 0; i < n; i++) {
            float expected = is_sum ? host_a[at + i] + host_b[at + i] : host_a[at + i];
            if (host_c[i] != expected) {
                quit(1, "%s gave %g for element %zu, not %g", name.c_str(), host_c[i], i, expected);
            }
        }
    }

    void report(const std::string &name, const std::string &kind, std::vector<float> ms) const {
        ms.erase(ms.begin(), ms.begin() + WARM_UPS);
        std::sort(ms.begin(), ms.end());
        std::printf(R"({"name": "%s", "kind": "%s", "array_bytes": %zu, )"
                    R"("median_ms": %.6f, "min_ms": %.6f, "max_ms": %.6f})" "\n",
                    name.c_str(), kind.c_str(), bytes, ms[SAMPLES / 2], ms.front(), ms.back());
        std::fflush(stdout);
    }

    size_t bytes, n, stride, sets;
    std::vector<float> host_a, host_b, host_c;
    float *a, *b, *c;
    cudaEvent_t events[RUNS + 1];
};

} // namespace

int main(int argc, char **argv) {
    const size_t bytes = parse_size(argc, argv), n = bytes / 4;
    require_gpu();
    Bench bench(bytes);

    bench.on_device("cudaMemcpyAsync device to device", "copy", [&](auto a, auto, auto c) {
        CHECK(cudaMemcpyAsync(c, a, bytes, cudaMemcpyDeviceToDevice));
    });

    struct Twin {
        const char *name;
        decltype(&vector_add) kernel;
        unsigned per_thread;
    };
    for (Twin twin : {Twin{"vector_add", vector_add, 1}, Twin{"tuned_add", tuned_add, 4},
                      Twin{"tuned_add_x2", tuned_add_x2, 8}}) {
        for (unsigned block : {128, 256, 512, 1024}) {
            auto name = "CUDA C++ " + std::string(twin.name) + ", block " + std::to_string(block);
            bench.on_device(name, "kernel", [&](auto a, auto b, auto c) {
                twin.kernel<<<blocks(n, block * twin.per_thread), block>>>(a, n, b, n, c);
            });
        }
    }

    const unsigned width = std::gcd(n, size_t(8192)), height = n / width;
    if (dim3 grid(blocks(width, 16), blocks(height, 16)); grid.y <= 65535) {
        bench.on_device("CUDA C++ add_images, block 16x16", "kernel", [&](auto a, auto b, auto c) {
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
