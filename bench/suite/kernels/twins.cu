// The suite's kernels as a CUDA C++ user would write them: `int` indices, `__restrict__`, no bounds
// checks, and NVIDIA's maths. Each has its Rust kernel's algorithm, threads and parameters, so
// `suite --twins` runs and checks it too. docs/machine-code.md has the form of the comments.
//
// Targets: mean 1.2, worst 1.6, round trips 1.1, no lower occupancy
//
// An integer division starts with I2F, and a branch may go round it.

#include <cmath>

// A `usize` parameter, of which a kernel reads only the low half, as an `int`.
struct alignas(8) Int {
    int low;
    __device__ operator int() const { return low; }
};
// These kernels read a view's shape, and take its rows to follow each other.
struct Layout {
    Int shape[4], strides[4];
};
struct Part {
    Int first[3], grid[2];
};

#define IN(type, name) const type *__restrict__ name, Int name##_len
#define VIEW(type, name) const type *__restrict__ name, Layout name##_layout
#define OUT(type, name) type *__restrict__ name, Int name##_len, Int name##_width, Int name##_height
#define SHAPED(type, name) OUT(type, name), Layout name##_layout, Part
#define X int(blockIdx.x * blockDim.x + threadIdx.x)
#define Y int(blockIdx.y * blockDim.y + threadIdx.y)
#define Z int(blockIdx.z * blockDim.z + threadIdx.z)

// PolyBench

extern "C" __global__ void gemm(float alpha, IN(float, a), IN(float, b), Int depth, float beta,
                                SHAPED(float, c)) {
    int j = X, i = Y, n = c_width;
    if (j >= n || i >= c_height) return;
    float sum = 0;
    // Hot loop "terms": 1 FMUL
    for (int k = 0; k < depth; k++) sum += a[i * depth + k] * b[k * n + j];
    c[i * n + j] = alpha * sum + beta * c[i * n + j];
}

extern "C" __global__ void mvt_rows(IN(float, a), IN(float, y), OUT(float, x)) {
    int i = X, n = y_len;
    if (i >= x_len) return;
    float sum = 0;
    // Hot loop "terms": 1 FMUL
    for (int j = 0; j < n; j++) sum += a[i * n + j] * y[j];
    x[i] += sum;
}

extern "C" __global__ void mvt_columns(IN(float, a), IN(float, y), OUT(float, x)) {
    int j = X, n = x_len;
    if (j >= n) return;
    float sum = 0;
    // Hot loop "terms": 1 FMUL
    for (int i = 0; i < y_len; i++) sum += a[i * n + j] * y[i];
    x[j] += sum;
}

extern "C" __global__ void gesummv(float alpha, IN(float, a), float beta, IN(float, b), IN(float, x),
                                   OUT(float, ax), OUT(float, y)) {
    int i = X, n = x_len;
    if (i >= n) return;
    float by_a = 0, by_b = 0;
    // Hot loop "terms": 2 FMUL
    for (int j = 0; j < n; j++) by_a += a[i * n + j] * x[j], by_b += b[i * n + j] * x[j];
    ax[i] = by_a;
    y[i] = alpha * by_a + beta * by_b;
}

extern "C" __global__ void syr2k(float alpha, IN(float, a), IN(float, b), Int m, float beta,
                                 SHAPED(float, c)) {
    int j = X, i = Y, n = c_width;
    if (j >= n || i >= n) return;
    float sum = 0;
    // Hot loop "terms": 2 FMUL
    for (int k = 0; k < m; k++) sum += a[i * m + k] * b[j * m + k] + b[i * m + k] * a[j * m + k];
    c[i * n + j] = alpha * sum + beta * c[i * n + j];
}

extern "C" __global__ void trmm(float alpha, IN(float, a), IN(float, b), SHAPED(float, out)) {
    int j = X, i = Y, m = out_height, n = out_width;
    if (j >= n || i >= m) return;
    float sum = b[i * n + j];
    // Hot loop "terms": 1 FMUL
    for (int k = i + 1; k < m; k++) sum += a[k * m + i] * b[k * n + j];
    out[i * n + j] = alpha * sum;
}

extern "C" __global__ void doitgen(VIEW(float, a), VIEW(float, c), SHAPED(float, out)) {
    int nr = out_layout.shape[1], nq = out_layout.shape[2], np = out_layout.shape[3];
    int p = X, q = Y, r = Z, ns = c_layout.shape[2];
    if (p >= np || q >= nq || r >= nr) return;
    float sum = 0;
    // Hot loop "terms": 1 FMUL
    for (int s = 0; s < ns; s++) sum += a[(r * nq + q) * ns + s] * c[s * np + p];
    out[(r * nq + q) * np + p] = sum;
}

extern "C" __global__ void covariance(IN(float, data), IN(float, mean), Int n, OUT(float, out)) {
    int at = X, m = mean_len;
    if (at >= out_len) return;
    int i = at / m, j = at % m;
    float sum = 0;
    // Hot loop "terms": 1 FMUL
    for (int k = 0; k < n; k++) sum += (data[k * m + i] - mean[i]) * (data[k * m + j] - mean[j]);
    out[at] = sum / (n - 1);
}

extern "C" __global__ void jacobi_1d(IN(float, a), OUT(float, b)) {
    int i = X;
    // Hot path "cells": 3 LDG, through FMUL
    if (i > 0 && i < a_len - 1) b[i] = 0.33333f * (a[i - 1] + a[i] + a[i + 1]);
}

extern "C" __global__ void jacobi_2d(IN(float, a), SHAPED(float, b)) {
    int x = X, y = Y, w = b_width, h = b_height, i = y * w + x;
    if (x == 0 || y == 0 || x >= w - 1 || y >= h - 1) return;
    // Hot path "cells": 5 LDG, through FMUL
    b[i] = 0.2f * (a[i] + a[i - 1] + a[i + 1] + a[i - w] + a[i + w]);
}

extern "C" __global__ void convolution(IN(float, image), SHAPED(float, out)) {
    const float weights[3][3] = {{0.1f, -0.4f, 0.3f}, {-0.6f, 0.9f, 0.7f}, {0.2f, -0.8f, 0.5f}};
    int x = X, y = Y, w = out_width, h = out_height;
    if (x < 1 || x >= w - 1 || y < 1 || y >= h - 1) return;
    float sum = 0;
    // Hot path "pixels": 9 FMUL
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) sum += weights[dy + 1][dx + 1] * image[(y + dy) * w + x + dx];
    out[y * w + x] = sum;
}

extern "C" __global__ void heat_3d(IN(float, a), Int n, OUT(float, b)) {
    int i = X, z = i / (n * n), y = i / n % n, x = i % n;
    if (z == 0 || z >= n - 1 || y == 0 || y == n - 1 || x == 0 || x == n - 1) return;
    auto along = [&](int step) { return 0.125f * (a[i + step] - 2 * a[i] + a[i - step]); };
    // Hot path "cells": 7 LDG, through I2F, through FADD
    b[i] = along(n * n) + along(n) + along(1) + a[i];
}

extern "C" __global__ void fdtd(float source, IN(float, hz), SHAPED(float, ex), SHAPED(float, ey)) {
    int x = X, y = Y, w = ex_width, i = y * w + x;
    if (x >= w || y >= ex_height) return;
    // Hot path "cells": 2 FMUL, through STG
    if (y == 0) ey[i] = source;
    else ey[i] -= 0.5f * (hz[i] - hz[i - w]);
    if (x > 0) ex[i] -= 0.5f * (hz[i] - hz[i - 1]);
}

// Rodinia

extern "C" __global__ void hotspot(IN(float, temp), IN(float, power), float rx, float ry, float rz,
                                   SHAPED(float, next)) {
    int x = X, y = Y, w = next_width, h = next_height;
    if (x >= w || y >= h) return;
    // Hot path "cells": 6 LDG, through FADD
    float here = temp[y * w + x];
    float across = temp[y * w + max(x - 1, 0)] + temp[y * w + min(x + 1, w - 1)] - 2 * here;
    float down = temp[max(y - 1, 0) * w + x] + temp[min(y + 1, h - 1) * w + x] - 2 * here;
    next[y * w + x] = here + 0.5f * (power[y * w + x] + across * rx + down * ry + (80 - here) * rz);
}

extern "C" __global__ void srad(IN(float, image), IN(int, north), IN(int, south), IN(int, west),
                                IN(int, east), float q0, OUT(float, laplacian), OUT(float, c)) {
    int i = X, cols = west_len;
    if (i >= c_len) return;
    int row = i / cols, col = i % cols;
    // Hot path "pixels": 9 LDG, through I2F, through FFMA
    float here = image[i];
    float n = image[north[row] * cols + col] - here, s = image[south[row] * cols + col] - here;
    float w = image[row * cols + west[col]] - here, e = image[row * cols + east[col]] - here;
    float sum = laplacian[i] = n + s + w + e;
    float g = (n * n + s * s + w * w + e * e) / (here * here), l = sum / here;
    float q = (0.5f * g - 0.0625f * l * l) / ((1 + 0.25f * l) * (1 + 0.25f * l));
    c[i] = fminf(fmaxf(1 / (1 + (q - q0) / (q0 * (1 + q0))), 0), 1);
}

extern "C" __global__ void cfd_flux(IN(int, neighbours), IN(float, normals), IN(float, state),
                                    Int faces, OUT(float, flux)) {
    int i = X, n = flux_len;
    if (i >= n) return;
    float density = state[i], mx = state[n + i], my = state[2 * n + i], total = 0;
    // Hot loop "faces": 4 FMUL
    for (int face = 0; face < faces; face++) {
        int j = neighbours[face * n + i];
        if (j >= 0) {
            float nx = normals[2 * face * n + i], ny = normals[(2 * face + 1) * n + i];
            total += 0.5f * (nx * (mx + state[n + j]) + ny * (my + state[2 * n + j]));
            total += 0.2f * (density - state[j]);
        }
    }
    flux[i] = total;
}

extern "C" __global__ void csr_product(IN(int, starts), IN(int, columns), IN(float, values),
                                       IN(float, x), OUT(float, y)) {
    int row = X;
    if (row >= y_len) return;
    float sum = 0;
    // Hot loop "entries": 1 FMUL
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}

extern "C" __global__ void bfs(IN(int, starts), IN(int, edges), IN(unsigned char, frontier),
                               IN(unsigned char, visited), int level, int *__restrict__ cost, Int) {
    int node = X;
    if (node >= frontier_len || !frontier[node]) return;
    // Hot loop "edges": 1 LDG.E.U8, through STG, through ST
    for (int k = starts[node]; k < starts[node + 1]; k++)
        if (!visited[edges[k]]) cost[edges[k]] = level;
}

extern "C" __global__ void kmeans(IN(float, points), IN(float, centres), Int features,
                                  OUT(int, membership)) {
    int i = X, n = membership_len, count = centres_len / features, nearest = 0;
    if (i >= n) return;
    float least = INFINITY;
    for (int c = 0; c < count; c++) {
        float distance = 0;
        // Hot loop "features": 1 FMUL
        for (int f = 0; f < features; f++) {
            float apart = points[f * n + i] - centres[c * features + f];
            distance += apart * apart;
        }
        if (distance < least) nearest = c, least = distance;
    }
    membership[i] = nearest;
}

extern "C" __global__ void resample(IN(float, cdf), IN(float, u), IN(float, particles), OUT(float, out)) {
    int i = X, low = 0, high = cdf_len - 1;
    if (i >= out_len) return;
    // Hot loop "halvings": 1 FSETP
    while (low < high) {
        int middle = (low + high) / 2;
        if (cdf[middle] < u[i]) low = middle + 1;
        else high = middle;
    }
    out[i] = particles[low];
}

extern "C" __global__ void pathfinder(IN(unsigned, above), IN(unsigned, wall), OUT(unsigned, costs)) {
    __shared__ unsigned tile[258];
    int t = threadIdx.x, i = blockIdx.x * 256 + t, n = costs_len;
    // Hot path "cells": 3 LDG, through LDS
    tile[t] = above[min(max(i - 1, 0), n - 1)];
    if (t < 2) tile[256 + t] = above[min(i + 255, n - 1)];
    __syncthreads();
    if (i < n) costs[i] = wall[i] + min(min(tile[t], tile[t + 1]), tile[t + 2]);
}

// llm.c

struct Add {
    static constexpr float NEUTRAL = 0;
    __device__ float operator()(float a, float b) const { return a + b; }
};
struct Max {
    static constexpr float NEUTRAL = -INFINITY;
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

template <class Op> __device__ float over_warp(float value) {
    for (int apart = 16; apart > 0; apart /= 2) value = Op()(value, __shfl_xor_sync(~0u, value, apart));
    return value;
}

// Each reduction has its own `by_warp`, and so needs one barrier.
template <class Op, int WARPS> __device__ float over_block(float value, float (&by_warp)[WARPS]) {
    int lane = threadIdx.x % 32;
    value = over_warp<Op>(value);
    if (lane == 0) by_warp[threadIdx.x / 32] = value;
    __syncthreads();
    return over_warp<Op>(lane < WARPS ? by_warp[lane] : Op::NEUTRAL);
}

extern "C" __global__ void encoder(IN(int, tokens), IN(float, wte), IN(float, wpe), Int t, Int c,
                                   OUT(float, out)) {
    int i = X;
    if (i >= out_len) return;
    int place = i / c, channel = i % c;
    // Hot path "elements": 3 LDG, through I2F, through FADD
    out[i] = wte[tokens[place] * c + channel] + wpe[place % t * c + channel];
}

extern "C" __global__ void layernorm(IN(float, x), IN(float, weight), IN(float, bias), SHAPED(float, out)) {
    __shared__ float sums[4], square_sums[4];
    int c = out_width, first = int(blockIdx.x) * c;
    x += first, out += first;
    float sum = 0, squares = 0;
    // Hot loop "mean": 1 LDG, no FMUL
    for (int i = threadIdx.x; i < c; i += 128) sum += x[i];
    float mean = over_block<Add>(sum, sums) / c;
    // Hot loop "variance": 1 LDG, with FMUL, no STG
    for (int i = threadIdx.x; i < c; i += 128) squares += (x[i] - mean) * (x[i] - mean);
    float scale = rsqrtf(over_block<Add>(squares, square_sums) / c + 1e-5f);
    // Hot loop "output": 1 STG
    for (int i = threadIdx.x; i < c; i += 128) out[i] = (x[i] - mean) * scale * weight[i] + bias[i];
}

extern "C" __global__ void rmsnorm(IN(float, x), IN(float, weight), SHAPED(float, out)) {
    int row = blockIdx.x * 8 + threadIdx.x / 32, lane = threadIdx.x % 32, c = out_width;
    if (row >= out_height) return;
    x += row * c, out += row * c;
    float squares = 0;
    // Hot loop "squares": 1 FMUL, no STG
    for (int i = lane; i < c; i += 32) squares += x[i] * x[i];
    float scale = rsqrtf(over_warp<Add>(squares) / c + 1e-5f);
    // Hot loop "output": 1 STG
    for (int i = lane; i < c; i += 32) out[i] = x[i] * scale * weight[i];
}

extern "C" __global__ void linear(IN(float, x), IN(float, weight), IN(float, bias), Int c,
                                  SHAPED(float, out)) {
    constexpr int TILE = 16;
    __shared__ float xs[TILE][TILE], ws[TILE][TILE];
    int rows = out_height, cols = out_width, tx = threadIdx.x, ty = threadIdx.y;
    int col = blockIdx.x * TILE + tx, row = blockIdx.y * TILE + ty;
    float sum = 0;
    // Hot loop "tiles": 2 LDG, with FMUL
    for (int start = 0; start < c; start += TILE) {
        xs[ty][tx] = row < rows && start + tx < c ? x[row * c + start + tx] : 0;
        ws[ty][tx] = start + ty < c && col < cols ? weight[(start + ty) * cols + col] : 0;
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += xs[ty][k] * ws[k][tx];
        __syncthreads();
    }
    if (row < rows && col < cols) out[row * cols + col] = sum + bias[col];
}

extern "C" __global__ void permute(IN(float, qkv), Int t, Int heads, Int size, OUT(float, q),
                                   OUT(float, k), OUT(float, v)) {
    int i = X;
    if (i >= q_len) return;
    int batch = i / (heads * t * size), head = i / (t * size) % heads;
    int token = i / size % t, channel = i % size;
    int from = ((batch * t + token) * 3 * heads + head) * size + channel;
    // Hot path "elements": 3 LDG, through I2F, through STG
    q[i] = qkv[from];
    k[i] = qkv[from + heads * size];
    v[i] = qkv[from + 2 * heads * size];
}

extern "C" __global__ void attention_scores(VIEW(float, q), VIEW(float, k), float scale,
                                            SHAPED(float, scores)) {
    int heads = q_layout.shape[1], t = q_layout.shape[2], size = q_layout.shape[3];
    int j = X, i = Y, head = Z;
    if (j >= t || i >= t || head >= heads) return;
    float score = -INFINITY;
    if (j <= i) {
        const float *query = q + (head * t + i) * size, *key = k + (head * t + j) * size;
        float sum = 0;
        // Hot loop "terms": 1 FMUL
        for (int at = 0; at < size; at++) sum += query[at] * key[at];
        score = scale * sum;
    }
    scores[(head * t + i) * t + j] = score;
}

extern "C" __global__ void softmax(IN(float, x), SHAPED(float, out)) {
    __shared__ float maxima[8], sums[8];
    int c = out_width, first = int(blockIdx.x) * c;
    x += first, out += first;
    float most = -INFINITY, sum = 0;
    // Hot loop "maximum": 1 LDG, no STG
    for (int i = threadIdx.x; i < c; i += 256) most = fmaxf(most, x[i]);
    most = over_block<Max>(most, maxima);
    // Hot loop "exponentials": 1 STG, with FADD
    for (int i = threadIdx.x; i < c; i += 256) sum += out[i] = expf(x[i] - most);
    float scale = 1 / over_block<Add>(sum, sums);
    // Hot loop "output": 1 STG, no FADD
    for (int i = threadIdx.x; i < c; i += 256) out[i] *= scale;
}

extern "C" __global__ void attention_values(IN(float, weights), IN(float, v), Int t, Int size,
                                            OUT(float, out)) {
    int i = X;
    if (i >= out_len) return;
    int head = i / (t * size), token = i / size % t, channel = i % size;
    weights += (head * t + token) * t;
    float sum = 0;
    // Hot loop "terms": 1 FMUL
    for (int earlier = 0; earlier <= token; earlier++)
        sum += weights[earlier] * v[(head * t + earlier) * size + channel];
    out[i] = sum;
}

extern "C" __global__ void gelu(IN(float, in), OUT(float, out)) {
    int i = X;
    if (i >= out_len) return;
    // Hot path "elements": 1 LDG, through FMUL
    float x = in[i];
    out[i] = 0.5f * x * (1 + tanhf(0.7978846f * (x + 0.044715f * x * x * x)));
}

extern "C" __global__ void cross_entropy(IN(float, probs), IN(int, targets), Int vocabulary,
                                         OUT(float, losses)) {
    int i = X;
    // Hot path "rows": 2 LDG, through FFMA
    if (i < losses_len) losses[i] = -logf(probs[i * vocabulary + targets[i]]);
}

struct Adam {
    float rate, beta[2], correction[2], decay;
};

extern "C" __global__ void adamw(Adam adam, IN(float, grads), OUT(float, params), OUT(float, m),
                                 OUT(float, v)) {
    int i = X;
    if (i >= params_len) return;
    // Hot path "parameters": 4 LDG, through FFMA
    float grad = grads[i];
    float first = m[i] = adam.beta[0] * m[i] + (1 - adam.beta[0]) * grad;
    float second = v[i] = adam.beta[1] * v[i] + (1 - adam.beta[1]) * grad * grad;
    float step = first / adam.correction[0] / (sqrtf(second / adam.correction[1]) + 1e-8f);
    params[i] -= adam.rate * (step + adam.decay * params[i]);
}
