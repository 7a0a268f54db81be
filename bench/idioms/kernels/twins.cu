// The same loops as a CUDA C++ user would write them: `int` indices, and no bounds checks. They are
// only counted, never run. docs/machine-code.md has the form of the comments.

// Known miss, at most 1.37: bin "values" against nvcc
// Known miss, at most 1.3: column_sums "terms" against nvcc

#include <cfloat>

#define IN(type, name) const type *__restrict__ name
#define OUT(type, name) type *__restrict__ name
#define X int(blockIdx.x * blockDim.x + threadIdx.x)
#define Y int(blockIdx.y * blockDim.y + threadIdx.y)
#define GRID int(gridDim.x * blockDim.x)

extern "C" __global__ void filter(IN(float, x), IN(float, taps), int count, OUT(float, y), int n) {
    int i = X;
    if (i >= n) return;
    float sum = 0;
    // Hot loop "taps": 2 LDG
    for (int k = 0; k < count; k++)
        if (i >= k) sum += taps[k] * x[i - k];
    y[i] = sum;
}

extern "C" __global__ void weighted_rows(IN(float, weights), int height, IN(float, matrix),
                                         OUT(float, y), int width) {
    int column = X;
    if (column >= width) return;
    float sum = 0;
    // Hot loop "rows": 2 LDG
    for (int row = 0; row < height; row++) {
        if (weights[row] == 0) continue;
        sum += weights[row] * matrix[row * width + column];
    }
    y[column] = sum;
}

extern "C" __global__ void convolve(IN(float, image), IN(float, weights), int radius,
                                    OUT(float, out), int width, int height) {
    int x = X, y = Y;
    if (x >= width || y >= height) return;
    float sum = 0;
    // Hot loop "taps": 2 LDG
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            int column = x + dx, row = y + dy;
            if (column >= 0 && column < width && row >= 0 && row < height)
                sum += weights[(dy + radius) * (2 * radius + 1) + dx + radius] *
                       image[row * width + column];
        }
    out[y * width + x] = sum;
}

extern "C" __global__ void polynomial(IN(float, coefficients), int count, IN(float, x),
                                      OUT(float, y), int n) {
    int i = X;
    if (i >= n) return;
    float value = 0;
    // Hot loop "terms": 1 FMUL
    for (int k = count - 1; k >= 0; k--) value = value * x[i] + coefficients[k];
    y[i] = value;
}

extern "C" __global__ void running_total(IN(float, x), OUT(float, y), int width, int height) {
    int row = X;
    if (row >= height) return;
    float total = 0;
    // Hot loop "terms": 1 STG
    for (int k = 0; k < width; k++) {
        total += x[row * width + k];
        y[row * width + k] = total;
    }
}

extern "C" __global__ void escape(IN(float2, points), unsigned limit, OUT(unsigned, turns), int n) {
    int i = X;
    if (i >= n) return;
    float re = points[i].x, im = points[i].y, x = 0, y = 0;
    turns[i] = limit;
    // Hot loop "turns": 1 FSETP
    for (unsigned turn = 0; turn < limit; turn++) {
        if (x * x + y * y > 4) {
            turns[i] = turn;
            break;
        }
        float next = x * x - y * y + re;
        y = 2 * x * y + im, x = next;
    }
}

extern "C" __global__ void axpy(float a, IN(float, x), OUT(float, y), int n) {
    // Hot loop "items": 1 STG
    for (int i = X; i < n; i += GRID) y[i] += a * x[i];
}

extern "C" __global__ void dot(IN(float, a), IN(float, b), int n, OUT(float, parts)) {
    __shared__ float sums[256];
    float sum = 0;
    // Hot loop "terms": 2 LDG
    for (int i = X; i < n; i += GRID) sum += a[i] * b[i];
    sums[threadIdx.x] = sum;
    for (int half = 128; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0) parts[blockIdx.x] = sums[0];
}

extern "C" __global__ void bin(IN(float, x), int n, unsigned *counts, int bins) {
    // Hot loop "values": 1 LDG
    for (int i = X; i < n; i += GRID) atomicAdd(&counts[min(unsigned(x[i] * bins), bins - 1)], 1);
}

extern "C" __global__ void column_sums(IN(float, matrix), int height, OUT(float, sums), int width) {
    int column = X;
    if (column >= width) return;
    float sum = 0;
    // Hot loop "terms": 1 LDG
    for (int row = 0; row < height; row++) sum += matrix[row * width + column];
    sums[column] = sum;
}

extern "C" __global__ void column_maxima(IN(float, matrix), int n, OUT(float, maxima), int width) {
    int column = X;
    if (column >= width) return;
    float most = -FLT_MAX;
    // Hot loop "values": 1 LDG
    for (int i = column; i < n; i += width) most = fmaxf(most, matrix[i]);
    maxima[column] = most;
}

extern "C" __global__ void rank(IN(float, x), OUT(unsigned, ranks), int n) {
    int i = X;
    if (i >= n) return;
    int count = 0;
    // Hot loop "values": 1 LDG
    for (int k = 0; k < n; k++) count += x[k] < x[i];
    ranks[i] = count;
}

extern "C" __global__ void variation(IN(float, matrix), int width, OUT(float, totals), int n) {
    int row = X;
    if (row >= n) return;
    float total = 0;
    // Hot loop "pairs": 2 FADD
    for (int k = 0; k + 1 < width; k++)
        total += fabsf(matrix[row * width + k + 1] - matrix[row * width + k]);
    totals[row] = total;
}

extern "C" __global__ void hash(IN(unsigned char, records), int size, OUT(unsigned, hashes), int n) {
    int i = X;
    if (i >= n) return;
    unsigned hash = 0x811c9dc5;
    // Hot loop "bytes": 1 LDG
    for (int k = 0; k < size; k++) hash = (hash ^ records[i * size + k]) * 0x01000193;
    hashes[i] = hash;
}
