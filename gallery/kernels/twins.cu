// The gallery's kernels as a CUDA C++ user would write them: `int` indices, no bounds checks, and
// NVIDIA's maths. They take the Rust kernels' parameters, so `gallery --time` runs and checks them too.
//
// A "Hot loop" line tells `cargo xtask sass` how to find a loop in both kernels' machine code, and
// how many items an iteration of it handles. docs/machine-code.md has the form.
//
// No twin: vector_add, copy_view_*, count_bins_*, count_digits_*, reduce_tiles_*, scan_tiles_*, select_tiles_*, sort_pass_*
//
// Our `exp` is a polynomial, since the PTX ISA lets `ex2.approx` use up its whole 2-ulp bound.
// Known miss, at most 1.46: softmax "sum" against nvcc
// Known miss, at most 1.36: softmax "output" against nvcc
// Each index that comes from memory is checked.
// Known miss, at most 1.34: spmv "entries" against nvcc

#include <cmath>
#include <cstddef>

#define SLICE(type, name) const type *__restrict__ name, size_t name##_len
#define OUT(type, name) \
    type *__restrict__ name, size_t name##_len, size_t name##_width, size_t name##_height

// A view, and an output with a shape. These kernels read the shapes, and take the rows to follow each other.
struct Layout {
    size_t shape[4];
    ptrdiff_t strides[4];
};
struct Part {
    size_t first[3], grid[2];
};
#define VIEW(type, name) const type *__restrict__ name, Layout name##_layout
#define SHAPED(type, name) OUT(type, name), Layout, Part

extern "C" __global__ void vector_add(SLICE(float, a), SLICE(float, b), OUT(float, c)) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, n = c_len;
    if (i < n) c[i] = a[i] + b[i];
}

extern "C" __global__ void nbody(SLICE(float4, bodies), float dt, OUT(float3, velocities),
                                 OUT(float4, moved)) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, n = bodies_len;
    if (i >= n) return;
    float4 me = bodies[i];
    float3 a = {0, 0, 0};
    // Hot loop "pairs": 1 MUFU.RSQ
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
        float closeness = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        float pull = other.w * closeness * closeness * closeness;
        a.x += dx * pull, a.y += dy * pull, a.z += dz * pull;
    }
    float3 v = velocities[i];
    v.x += a.x * dt, v.y += a.y * dt, v.z += a.z * dt;
    velocities[i] = v;
    moved[i] = {me.x + v.x * dt, me.y + v.y * dt, me.z + v.z * dt, me.w};
}

extern "C" __global__ void blur_rows(SLICE(float, image), SLICE(float, weights), SHAPED(float, out)) {
    int width = out_width, height = out_height;
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int taps = weights_len;
    float sum = 0;
    // Hot loop "taps": 2 LDG
    for (int k = 0; k < taps; k++)
        sum += weights[k] * image[y * width + min(max(x + k - taps / 2, 0), width - 1)];
    out[y * width + x] = sum;
}

extern "C" __global__ void blur_columns(SLICE(float, image), SLICE(float, weights), SHAPED(float, out)) {
    int width = out_width, height = out_height;
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int taps = weights_len;
    float sum = 0;
    // Hot loop "taps": 2 LDG
    for (int k = 0; k < taps; k++)
        sum += weights[k] * image[min(max(y + k - taps / 2, 0), height - 1) * width + x];
    out[y * width + x] = sum;
}

extern "C" __global__ void histogram(SLICE(unsigned char, bytes), unsigned *counts, size_t) {
    __shared__ unsigned bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    int n = bytes_len;
    // Hot loop "bytes": 1 ATOMS
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&bins[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

constexpr int BLOCK = 256;

template <class T, class Combine> __device__ T over_warp(T value, Combine combine) {
    for (int distance = 16; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(~0u, value, distance));
    return value;
}

template <class T, class Combine> __device__ T over_block(T value, Combine combine) {
    __shared__ T by_warp[BLOCK / 32];
    value = over_warp(value, combine);
    if (threadIdx.x % 32 == 0) by_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = by_warp[0];
    for (int warp = 1; warp < BLOCK / 32; warp++) value = combine(value, by_warp[warp]);
    __syncthreads();
    return value;
}

struct Add {
    template <class T> __device__ T operator()(T a, T b) const { return a + b; }
};

extern "C" __global__ void softmax(SHAPED(float, matrix)) {
    int cols = matrix_width;
    float *row = matrix + size_t(blockIdx.x) * cols;
    float most = -INFINITY, sum = 0;
    // Hot loop "maximum": 1 LDG, no FADD
    for (int c = threadIdx.x; c < cols; c += BLOCK) most = fmaxf(most, row[c]);
    most = over_block(most, [](float a, float b) { return fmaxf(a, b); });
    // Hot loop "sum": 1 LDG, with FADD, no STG
    for (int c = threadIdx.x; c < cols; c += BLOCK) sum += expf(row[c] - most);
    float scale = 1 / over_block(sum, Add());
    // Hot loop "output": 1 STG
    for (int c = threadIdx.x; c < cols; c += BLOCK) row[c] = expf(row[c] - most) * scale;
}

extern "C" __global__ void layer_norm(VIEW(float, matrix), SLICE(float, gain), SLICE(float, bias),
                                      SHAPED(float, out)) {
    int rows = out_height, cols = out_width;
    int r = blockIdx.x * (BLOCK / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
    if (r >= rows) return;
    const float *row = matrix + size_t(r) * cols;
    out += size_t(r) * cols;
    float sum = 0, squares = 0;
    // Hot loop "sums": 1 LDG, no STG
    for (int c = lane; c < cols; c += 32) sum += row[c], squares += row[c] * row[c];
    float mean = over_warp(sum, Add()) / cols;
    float scale = rsqrtf(over_warp(squares, Add()) / cols - mean * mean + 1e-5f);
    // Hot loop "output": 1 STG
    for (int c = lane; c < cols; c += 32) out[c] = (row[c] - mean) * scale * gain[c] + bias[c];
}

struct Contract {
    float spot, strike, drift, spread;
    int steps;
};

struct Random {
    unsigned state, increment;
    __device__ float uniform() {
        state = state * 747796405u + increment;
        unsigned mixed = (state >> ((state >> 28) + 4) ^ state) * 277803737u;
        return (((mixed >> 22 ^ mixed) >> 8) + 1) * 0x1p-24f;
    }
};

extern "C" __global__ void monte_carlo(Contract contract, OUT(float, payoffs)) {
    int path = blockIdx.x * blockDim.x + threadIdx.x, paths = payoffs_len;
    if (path >= paths) return;
    Random random = {path * 0x9e3779b9u, unsigned(path) << 1 | 1};
    float price = contract.spot, total = 0;
    // Hot loop "pairs of steps": 2 MUFU.EX2, with MUFU.RSQ
    for (int pair = 0; pair < contract.steps / 2; pair++) {
        float radius = sqrtf(-2 * logf(random.uniform())), sin, cos;
        sincosf(6.2831855f * random.uniform(), &sin, &cos);
        total += price *= expf(contract.drift + contract.spread * (radius * sin));
        total += price *= expf(contract.drift + contract.spread * (radius * cos));
    }
    payoffs[path] = fmaxf(total / contract.steps - contract.strike, 0);
}

constexpr int TILE = 16;

extern "C" __global__ void matmul(SLICE(float, a), SLICE(float, b), size_t depth, SHAPED(float, c)) {
    int m = c_height, n = c_width, k = depth;
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int col = blockIdx.x * TILE + tx, row = blockIdx.y * TILE + ty;
    float sum = 0;
    // Hot loop "tiles": 32 LDS, through LDG
    for (int start = 0; start < k; start += TILE) {
        a_tile[ty][tx] = row < m && start + tx < k ? a[row * k + start + tx] : 0;
        b_tile[ty][tx] = start + ty < k && col < n ? b[(start + ty) * n + col] : 0;
        __syncthreads();
        for (int i = 0; i < TILE; i++) sum += a_tile[ty][i] * b_tile[i][tx];
        __syncthreads();
    }
    if (row < m && col < n) c[row * n + col] = sum;
}

extern "C" __global__ void heat(VIEW(double, u), double alpha, SHAPED(double, next)) {
    int nz = u_layout.shape[1], ny = u_layout.shape[2], nx = u_layout.shape[3];
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (z >= nz || y >= ny || x >= nx) return;
    // Hot path "cells", within 1.2: 14 LDG, no more barriers
    int i = (z * ny + y) * nx + x;
    double here = u[i];
    if (z == 0 || z == nz - 1 || y == 0 || y == ny - 1 || x == 0 || x == nx - 1) {
        next[i] = here;
        return;
    }
    double around = u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] + u[i - nx * ny] + u[i + nx * ny];
    next[i] = here + alpha * (around - 6 * here);
}

constexpr int ROWS = 8, COLUMNS = 4, ACROSS = 32, DOWN = 8, DEPTH = 8;

extern "C" __global__ void gemm(VIEW(float, a), VIEW(float, b), SHAPED(float, c)) {
    constexpr int TALL = DOWN * ROWS, WIDE = ACROSS * COLUMNS, THREADS = ACROSS * DOWN;
    __shared__ __align__(16) float a_tile[TALL][DEPTH], b_tile[DEPTH][WIDE];
    int m = c_height, n = c_width, k = a_layout.shape[3];
    int tx = threadIdx.x, ty = threadIdx.y, top = blockIdx.y * TALL, left = blockIdx.x * WIDE;
    unsigned thread = ty * ACROSS + tx;
    int batch = blockIdx.z;
    float sums[ROWS][COLUMNS] = {};
    // Hot loop "slabs", within 1.1: 256 FFMA, through LDG, no more barriers
    for (int start = 0; start < k; start += DEPTH) {
        for (int pass = 0; pass < TALL * DEPTH / THREADS; pass++) {
            int y = (pass * THREADS + thread) / DEPTH, x = thread % DEPTH;
            a_tile[y][x] = top + y < m && start + x < k ? a[(batch * m + top + y) * k + start + x] : 0;
        }
        for (int pass = 0; pass < DEPTH * WIDE / THREADS; pass++) {
            int y = (pass * THREADS + thread) / WIDE, x = thread % WIDE;
            b_tile[y][x] = start + y < k && left + x < n ? b[(batch * k + start + y) * n + left + x] : 0;
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < DEPTH; i++)
            for (int row = 0; row < ROWS; row++)
                for (int col = 0; col < COLUMNS; col++)
                    sums[row][col] =
                        fmaf(a_tile[ty * ROWS + row][i], b_tile[i][tx * COLUMNS + col], sums[row][col]);
        __syncthreads();
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        for (int col = 0; col < COLUMNS; col++) {
            int y = top + ty * ROWS + row, x = left + tx * COLUMNS + col;
            if (y < m && x < n) c[(batch * m + y) * n + x] = sums[row][col];
        }
}

extern "C" __global__ void spmv(SLICE(int, starts), SLICE(int, columns), SLICE(double, values),
                                SLICE(double, p), OUT(double, q)) {
    int row = blockIdx.x * blockDim.x + threadIdx.x, n = q_len;
    if (row >= n) return;
    double sum = 0;
    // Hot loop "entries": 5 LDG
    for (int at = starts[row]; at < starts[row + 1]; at++) sum += values[at] * p[columns[at]];
    q[row] = sum;
}

extern "C" __global__ void dot(SLICE(double, a), SLICE(double, b), SHAPED(double, parts)) {
    int n = a_len;
    double sum = 0;
    // Hot loop "terms": 4 LDG, in f64
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) sum += a[i] * b[i];
    sum = over_block(sum, Add());
    if (threadIdx.x == 0) parts[blockIdx.x] = sum;
}

extern "C" __global__ void total(SLICE(double, parts), SHAPED(double, total)) {
    int n = parts_len;
    double sum = 0;
    // Hot loop "parts": 2 LDG, in f64
    for (int i = threadIdx.x; i < n; i += BLOCK) sum += parts[i];
    sum = over_block(sum, Add());
    if (threadIdx.x == 0) *total = sum;
}

__device__ double ratio(double a, double b) { return b == 0 ? 0 : a / b; }

extern "C" __global__ void advance(const double *__restrict__ rr, const double *__restrict__ pq,
                                   SLICE(double, p), SLICE(double, q), OUT(double, x), OUT(double, r)) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, n = x_len;
    if (i >= n) return;
    // Hot path "elements": 1 MUFU
    double alpha = ratio(*rr, *pq);
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
}

extern "C" __global__ void turn(const double *__restrict__ rr, const double *__restrict__ old_rr,
                                SLICE(double, r), OUT(double, p)) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, n = p_len;
    // Hot path "elements": 1 MUFU
    if (i < n) p[i] = r[i] + ratio(*rr, *old_rr) * p[i];
}
