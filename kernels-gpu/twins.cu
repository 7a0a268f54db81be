// Every kernel of kernels-gpu again, in CUDA C++: the same name, parameters, algorithm and checks.
// They are baselines for `cargo xtask sass` and peers.cu, and never part of the build.
//
// A Rust slice is a pointer and a length, and indexing past it traps. Each twin takes what help
// CUDA C++ offers: `__restrict__`, `__ldg`, and no unrolling where that would only make it longer.
//
// A kernel of your own needs no C++. To leave it out of the comparison, name it on the next line.
// No twin:

#include <cstddef>
#include <cstdint>

using Input = const float *__restrict__;
using Output = float *__restrict__;
template <class T> using In = const T *__restrict__;
template <class T> using Out = T *__restrict__;
using Word = unsigned long long;  // Its sums wrap, as those of the kernels for i64 do.

// add.rs

extern "C" __global__ void vector_add(Input a, size_t a_len, Input b, size_t b_len, Output c) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < a_len) {
        if (i >= b_len) __trap();
        c[i] = a[i] + b[i];
    }
}

extern "C" __global__ void add_images(Input a, size_t a_len, Input b, size_t b_len, Output c,
                                      unsigned width, unsigned height) {
    if (b_len < a_len) __trap();
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) {
        size_t i = size_t(y) * width + x;
        if (i >= a_len) __trap();
        c[i] = a[i] + b[i];
    }
}

extern "C" __global__ void vector_add_f64(In<double> a, size_t a_len, In<double> b, size_t b_len,
                                          Out<double> c) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < a_len) {
        if (i >= b_len) __trap();
        c[i] = a[i] + b[i];
    }
}

extern "C" __global__ void vector_add_i64(In<Word> a, size_t a_len, In<Word> b, size_t b_len,
                                          Out<Word> c) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < a_len) {
        if (i >= b_len) __trap();
        c[i] = a[i] + b[i];
    }
}

// tuned.rs

__device__ __forceinline__ float4 add_lanes(float4 x, float4 y) {
    return {x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w};
}

template <class Pair> __device__ __forceinline__ Pair add_lanes(Pair x, Pair y) {
    return {x.x + y.x, x.y + y.y};
}

// nvcc does not choose read-only loads here by itself, even with `__restrict__`.
template <class Vector, int N, bool ReadOnly = true, class T>
__device__ __forceinline__ void add_vectors(const T *a, size_t len, const T *b, size_t b_len,
                                            T *c) {
    constexpr unsigned LANES = sizeof(Vector) / sizeof(T);
    auto load = [](auto *from) { return ReadOnly ? __ldg(from) : *from; };
    if (b_len < len) __trap();
    bool aligned = (uintptr_t(a) | uintptr_t(b) | uintptr_t(c)) % 16 == 0;
    unsigned t = threadIdx.x, threads = blockDim.x, tile = threads * LANES * N;
    size_t start = size_t(blockIdx.x) * tile;
    if (start >= len) return;
    unsigned count = min(len - start, size_t(tile));
    a += start, b += start, c += start;

    if (aligned && count == tile) {
        auto av = reinterpret_cast<const Vector *>(a), bv = reinterpret_cast<const Vector *>(b);
        auto cv = reinterpret_cast<Vector *>(c);
        Vector sums[N];
#pragma unroll
        for (int k = 0; k < N; k++) {
            unsigned i = t + k * threads;
            Vector x = load(av + i), y = load(bv + i);
            sums[k] = add_lanes(x, y);
        }
#pragma unroll
        for (int k = 0; k < N; k++) cv[t + k * threads] = sums[k];
    } else {
#pragma unroll 1
        for (unsigned i = t; i < count; i += threads) c[i] = load(a + i) + load(b + i);
    }
}

extern "C" __global__ void tuned_add(Input a, size_t a_len, Input b, size_t b_len, Output c) {
    add_vectors<float4, 1>(a, a_len, b, b_len, c);
}

extern "C" __global__ void tuned_add_x2(Input a, size_t a_len, Input b, size_t b_len, Output c) {
    add_vectors<float4, 2>(a, a_len, b, b_len, c);
}

extern "C" __global__ void tuned_add_plain_loads(const float *a, const float *b, float *c,
                                                 size_t len) {
    add_vectors<float4, 1, false>(a, len, b, len, c);
}

extern "C" __global__ void tuned_add_f64(In<double> a, size_t a_len, In<double> b, size_t b_len,
                                         Out<double> c) {
    add_vectors<double2, 1>(a, a_len, b, b_len, c);
}

extern "C" __global__ void tuned_add_i64(In<Word> a, size_t a_len, In<Word> b, size_t b_len,
                                         Out<Word> c) {
    add_vectors<ulonglong2, 1>(a, a_len, b, b_len, c);
}

// map.rs

template <class T, class F>
__device__ __forceinline__ void map(In<T> x, size_t len, Out<T> out, F f) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < len) out[i] = f(x[i]);
}

extern "C" __global__ void add_one(Input x, size_t len, Output out) {
    map(x, len, out, [](float x) { return x + 1.0f; });
}

extern "C" __global__ void times_two(Input x, size_t len, Output out) {
    map(x, len, out, [](float x) { return x * 2.0f; });
}

extern "C" __global__ void square(Input x, size_t len, Output out) {
    map(x, len, out, [](float x) { return x * x; });
}

extern "C" __global__ void normalise(Input image, size_t len, Output out, float low, float scale) {
    map(image, len, out, [=](float x) { return (x - low) * scale; });
}

extern "C" __global__ void rescale(Input image, size_t len, Output out, float low, float range) {
    map(image, len, out, [=](float x) { return (x - low) / range; });
}

extern "C" __global__ void rescale_f64(In<double> image, size_t len, Out<double> out, double low,
                                       double range) {
    map(image, len, out, [=](double x) { return (x - low) / range; });
}

// reduce.rs

constexpr unsigned REDUCE_BLOCK = 256;

template <class F> __device__ __forceinline__ unsigned count_vector(In<float> at, F test) {
    float4 v = __ldg(reinterpret_cast<const float4 *>(at));
    return test(v.x) + test(v.y) + test(v.z) + test(v.w);
}

template <class F> __device__ __forceinline__ unsigned count_vector(In<double> at, F test) {
    double2 v = __ldg(reinterpret_cast<const double2 *>(at));
    return test(v.x) + test(v.y);
}

template <class T, class F>
__device__ __forceinline__ void count_where(In<T> values, size_t len, unsigned *count, F test) {
    constexpr size_t LANES = 16 / sizeof(T);
    __shared__ unsigned sums[REDUCE_BLOCK];
    unsigned t = threadIdx.x, mine = 0;
    size_t first = blockIdx.x * REDUCE_BLOCK + t, stride = gridDim.x * REDUCE_BLOCK;

    size_t vector_count = uintptr_t(values) % 16 == 0 ? len / LANES : 0;
#pragma unroll 1
    for (size_t i = LANES * vector_count + first; i < len; i += stride) {
        mine += test(__ldg(values + i));
    }
#pragma unroll 1
    for (size_t i = first; i < vector_count; i += stride) {
        mine += count_vector(values + LANES * i, test);
    }

    if (t >= REDUCE_BLOCK) __trap();
    sums[t] = mine;
    __syncthreads();
#pragma unroll 1
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        if (t < half) sums[t] += sums[t + half];
        __syncthreads();
    }
    if (t == 0) atomicAdd(count, sums[0]);
}

extern "C" __global__ void count_above(Input values, size_t len, float threshold, unsigned *count) {
    count_where(values, len, count, [=](float x) { return x > threshold; });
}

extern "C" __global__ void normalise_and_count(Input image, size_t len, float low, float scale,
                                               float threshold, unsigned *count) {
    count_where(image, len, count, [=](float x) { return (x - low) * scale > threshold; });
}

extern "C" __global__ void rescale_and_count(Input image, size_t len, float low, float range,
                                             float threshold, unsigned *count) {
    count_where(image, len, count, [=](float x) { return (x - low) / range > threshold; });
}

extern "C" __global__ void count_above_f64(In<double> values, size_t len, double threshold,
                                           unsigned *count) {
    count_where(values, len, count, [=](double x) { return x > threshold; });
}

extern "C" __global__ void rescale_and_count_f64(In<double> image, size_t len, double low,
                                                 double range, double threshold, unsigned *count) {
    count_where(image, len, count, [=](double x) { return (x - low) / range > threshold; });
}
