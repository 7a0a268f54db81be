// The gallery's kernels as a CUDA C++ user would write them: `int` indices, no bounds checks, and
// NVIDIA's maths. They take the Rust kernels' parameters, so `gallery --time` runs and checks them too.
//
// A "Hot loop" line tells `cargo xtask sass` how to find a loop in both kernels' machine code, and
// how many items an iteration of it handles. docs/machine-code.md has the form.
//
// No twin: vector_add, count_bins_*, count_digits_*, reduce_tiles_*, scan_tiles_*, select_tiles_*, sort_pass_*
//
// Our `exp` is a polynomial, since the PTX ISA lets `ex2.approx` use up its whole 2-ulp bound.
// Known miss, at most 1.49: softmax "sum" against nvcc
// Known miss, at most 1.35: softmax "output" against nvcc

#include <cmath>
#include <cstddef>

#define SLICE(type, name) const type *__restrict__ name, size_t name##_len
#define OUT(type, name) \
    type *__restrict__ name, size_t name##_len, size_t name##_width, size_t name##_height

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

extern "C" __global__ void blur_rows(SLICE(float, image), SLICE(float, weights), OUT(float, out)) {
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

extern "C" __global__ void blur_columns(SLICE(float, image), SLICE(float, weights), OUT(float, out)) {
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

template <class Combine> __device__ float over_block(float value, Combine combine) {
    __shared__ float by_warp[BLOCK / 32];
    for (int distance = 16; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(~0u, value, distance));
    if (threadIdx.x % 32 == 0) by_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = by_warp[0];
    for (int warp = 1; warp < BLOCK / 32; warp++) value = combine(value, by_warp[warp]);
    __syncthreads();
    return value;
}

__device__ float block_sum(float value) {
    return over_block(value, [](float a, float b) { return a + b; });
}

extern "C" __global__ void softmax(SLICE(float, matrix), OUT(float, out)) {
    int cols = out_width;
    const float *row = matrix + size_t(blockIdx.x) * cols;
    out += size_t(blockIdx.x) * cols;
    float most = -INFINITY, sum = 0;
    // Hot loop "maximum": 1 LDG, no FADD
    for (int c = threadIdx.x; c < cols; c += BLOCK) most = fmaxf(most, row[c]);
    most = over_block(most, [](float a, float b) { return fmaxf(a, b); });
    // Hot loop "sum": 1 LDG, with FADD, no STG
    for (int c = threadIdx.x; c < cols; c += BLOCK) sum += expf(row[c] - most);
    float scale = 1 / block_sum(sum);
    // Hot loop "output": 1 STG
    for (int c = threadIdx.x; c < cols; c += BLOCK) out[c] = expf(row[c] - most) * scale;
}

extern "C" __global__ void layer_norm(SLICE(float, matrix), SLICE(float, gain), SLICE(float, bias),
                                      OUT(float, out)) {
    int cols = out_width;
    const float *row = matrix + size_t(blockIdx.x) * cols;
    out += size_t(blockIdx.x) * cols;
    float sum = 0, squares = 0;
    // Hot loop "sums": 1 LDG, no STG
    for (int c = threadIdx.x; c < cols; c += BLOCK) sum += row[c], squares += row[c] * row[c];
    float mean = block_sum(sum) / cols;
    float scale = rsqrtf(block_sum(squares) / cols - mean * mean + 1e-5f);
    // Hot loop "output": 1 STG
    for (int c = threadIdx.x; c < cols; c += BLOCK)
        out[c] = (row[c] - mean) * scale * gain[c] + bias[c];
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

extern "C" __global__ void matmul(SLICE(float, a), SLICE(float, b), size_t depth, OUT(float, c)) {
    int m = c_height, n = c_width, k = depth;
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int col = blockIdx.x * TILE + tx, row = blockIdx.y * TILE + ty;
    float sum = 0;
    // Hot loop "tiles": 32 LDS
    for (int start = 0; start < k; start += TILE) {
        a_tile[ty][tx] = row < m && start + tx < k ? a[row * k + start + tx] : 0;
        b_tile[ty][tx] = start + ty < k && col < n ? b[(start + ty) * n + col] : 0;
        __syncthreads();
        for (int i = 0; i < TILE; i++) sum += a_tile[ty][i] * b_tile[i][tx];
        __syncthreads();
    }
    if (row < m && col < n) c[row * n + col] = sum;
}
