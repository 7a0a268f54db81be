// Kernels of the kinds that other people have timed, written from their descriptions.

template <int PITCH> __device__ void transpose(float *to, const float *from, int n) {
    __shared__ float tile[32][PITCH];
    const int x = threadIdx.x, left = 32 * blockIdx.x, top = 32 * blockIdx.y;
    for (int y = threadIdx.y, i = 0; i < 4; i++, y += 8) tile[y][x] = from[(top + y) * n + left + x];
    __syncthreads();
    for (int y = threadIdx.y, i = 0; i < 4; i++, y += 8) to[(left + y) * n + top + x] = tile[x][y];
}

extern "C" __global__ void tiled(float *to, const float *from, int n) { transpose<32>(to, from, n); }
extern "C" __global__ void padded(float *to, const float *from, int n) { transpose<33>(to, from, n); }

__device__ void one_output(const float *a, const float *b, float *c, int n, int row, int column) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] += sum;
}

extern "C" __global__ void down_columns(const float *a, const float *b, float *c, int n) {
    one_output(a, b, c, n, 32 * blockIdx.x + threadIdx.x % 32, 32 * blockIdx.y + threadIdx.x / 32);
}

extern "C" __global__ void along_rows(const float *a, const float *b, float *c, int n) {
    one_output(a, b, c, n, 32 * blockIdx.x + threadIdx.x / 32, 32 * blockIdx.y + threadIdx.x % 32);
}

// A block makes SIDE x SIDE outputs, from tiles that are DEPTH deep. A thread makes ROWS x COLUMNS.
template <int SIDE, int DEPTH, int ROWS, int COLUMNS>
__device__ void in_tiles(const float *a, const float *b, float *c, int n) {
    constexpr int THREADS = SIDE * SIDE / (ROWS * COLUMNS);
    __shared__ float left[SIDE][DEPTH], right[DEPTH][SIDE];
    const int t = threadIdx.x, row = t / (SIDE / COLUMNS) * ROWS, column = t % (SIDE / COLUMNS) * COLUMNS;
    a += SIDE * blockIdx.y * n, b += SIDE * blockIdx.x, c += SIDE * (blockIdx.y * n + blockIdx.x);
    float sums[ROWS][COLUMNS] = {};
    for (int start = 0; start < n; start += DEPTH, a += DEPTH, b += DEPTH * n) {
        for (int pass = 0, i = t; pass < SIDE * DEPTH / THREADS; pass++, i += THREADS) {
            left[i / DEPTH][i % DEPTH] = a[i / DEPTH * n + i % DEPTH];
            right[i / SIDE][i % SIDE] = b[i / SIDE * n + i % SIDE];
        }
        __syncthreads();
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < ROWS; i++)
                for (int j = 0; j < COLUMNS; j++) sums[i][j] += left[row + i][k] * right[k][column + j];
        __syncthreads();
    }
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) c[(row + i) * n + column + j] += sums[i][j];
}

extern "C" __global__ void shared_tiles(const float *a, const float *b, float *c, int n) { in_tiles<32, 32, 1, 1>(a, b, c, n); }
extern "C" __global__ void eight_outputs(const float *a, const float *b, float *c, int n) { in_tiles<64, 8, 8, 1>(a, b, c, n); }
extern "C" __global__ void __launch_bounds__(256) patches(const float *a, const float *b, float *c, int n) { in_tiles<128, 8, 8, 8>(a, b, c, n); }

// Each thread adds four vectors, and each warp makes one atomic update.
extern "C" __global__ void sum(const int4 *values, int *total) {
    __shared__ int block_total;
    if (threadIdx.x == 0) block_total = 0;
    __syncthreads();
    int own = 0;
    for (int i = 0; i < 4; i++) {
        const int4 v = values[(4 * blockIdx.x + i) * blockDim.x + threadIdx.x];
        own += v.x + v.y + v.z + v.w;
    }
    for (int step = 16; step > 0; step /= 2) own += __shfl_down_sync(~0u, own, step);
    if (threadIdx.x % 32 == 0) atomicAdd(&block_total, own);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(total, block_total);
}

extern "C" __global__ void add_triples(double3 *to, const double3 *from) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = {from[i].x + 1, from[i].y + 1, from[i].z + 1};
}

extern "C" __global__ void add_singly(double *to, const double *from) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i] + 1;
}

template <class T> __device__ void sobel(unsigned char *to, const unsigned char *from, int n) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
    T across = 0, down = 0;
    for (int i = -1; i <= 1; i++)
        for (int j = -1; j <= 1; j++) {
            const T pixel = from[(y + i) * n + x + j];
            across += pixel * T(j * (2 - i * i)), down += pixel * T(i * (2 - j * j));
        }
    to[y * n + x] = sqrt(across * across + down * down + 1);
}

extern "C" __global__ void sobel_f64(unsigned char *to, const unsigned char *from, int n) { sobel<double>(to, from, n); }
extern "C" __global__ void sobel_f32(unsigned char *to, const unsigned char *from, int n) { sobel<float>(to, from, n); }
