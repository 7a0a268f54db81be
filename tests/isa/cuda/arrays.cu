// Work on whole arrays: products, stencils and sorts.

KERNEL tiled_product(const float* a, const float* b, float* c, int rows, int inner, int columns) {
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
    float sum = 0;
    for (int start = 0; start < inner; start += 16) {
        left[y][x] = row < rows && start + x < inner ? a[row * inner + start + x] : 0;
        right[y][x] = column < columns && start + y < inner ? b[(start + y) * columns + column] : 0;
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    if (row < rows && column < columns) c[row * columns + column] = sum;
}

KERNEL transpose(const short* __restrict__ in, short* __restrict__ out, int rows, int columns) {
    __shared__ short tile[32][33];
    int top = blockIdx.y * 32, left = blockIdx.x * 32, x = threadIdx.x;
    for (int y = threadIdx.y; y < 32; y += blockDim.y)
        if (top + y < rows && left + x < columns) tile[y][x] = in[(top + y) * columns + left + x];
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += blockDim.y)
        if (left + y < columns && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
}

// The host sets the weights. The first threads of a block also load its halo.
__constant__ int weights[5];
KERNEL stencil(const int* in, int* out, int n) {
    __shared__ int window[64 + 4];
    int i = global_index(), t = threadIdx.x;
    auto clamped = [=](int at) { return in[min(max(at, 0), n - 1)]; };
    window[t] = clamped(i - 2);
    if (t < 4) window[t + 64] = clamped(i + 62);
    __syncthreads();
    int sum = 0;
    for (int k = 0; k < 5; k++) sum += weights[k] * window[t + k];
    if (i < n) out[i] = sum;
}

KERNEL laplacian(const double* in, double* out, int side) {
    int x = global_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (min(min(x, y), z) < 1 || max(max(x, y), z) >= side - 1) return;
    int plane = side * side, i = z * plane + y * side + x;
    out[i] = in[i - 1] + in[i + 1] + in[i - side] + in[i + side] + in[i - plane] + in[i + plane] - 6 * in[i];
}

KERNEL __launch_bounds__(256, 2) bitonic_sort(int* values) {
    __shared__ int keys[256];
    int t = threadIdx.x;
    keys[t] = values[global_index()];
    for (int run = 2; run <= 256; run *= 2) {
        for (int gap = run / 2; gap > 0; gap /= 2) {
            __syncthreads();
            int other = t ^ gap;
            if (other > t && (keys[t] > keys[other]) == ((t & run) == 0)) {
                int key = keys[t];
                keys[t] = keys[other];
                keys[other] = key;
            }
        }
    }
    __syncthreads();
    values[global_index()] = keys[t];
}

// Each thread sorts nine values in a local array.
KERNEL median_of_nine(const int8_t* in, int8_t* out) {
    int8_t sorted[9];
#pragma unroll 1
    for (int count = 0; count < 9; count++) {
        int at = count;
        int8_t value = in[global_index() * 9 + count];
        for (; at > 0 && sorted[at - 1] > value; at--) sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    out[global_index()] = sorted[4];
}

KERNEL sparse_product(const int* starts, const int* columns, const int* x, int* y, int rows) {
    int row = global_index(), sum = 0;
    if (row >= rows) return;
    for (int i = starts[row]; i < starts[row + 1]; i++) sum += __ldg(x + columns[i]);
    y[row] = sum;
}

KERNEL wide_accesses(const float4* in, const uchar4* pixels, double2* out) {
    float4 v = in[global_index()];
    uchar4 p = pixels[global_index()];
    out[global_index()] = make_double2(v.x * p.x + v.y * p.y, v.z * p.z - v.w * p.w);
}

// One step of the game of life on a torus. Every changed cell stores the same flag.
KERNEL life(const bool* in, bool* out, int* changed, int side) {
    int x = global_index(), y = blockIdx.y * blockDim.y + threadIdx.y, near = 0;
    for (int dy = side - 1; dy <= side + 1; dy++)
        for (int dx = side - 1; dx <= side + 1; dx++) near += in[(y + dy) % side * side + (x + dx) % side];
    bool was = in[y * side + x], is = near == 3 || (was && near == 4);
    out[y * side + x] = is;
    if (is != was) *changed = 1;
}
