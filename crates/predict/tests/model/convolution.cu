// A 15x15 filter over 4096x4096 outputs, with the parameters that benchmark_hub tunes.
// BX, BY: the block. TX, TY: a thread's outputs. READ_ONLY and PADDING are 0 or 1.

constexpr int SIDE = 4096, TAPS = 15, INPUT = SIDE + TAPS - 1;
constexpr int WIDTH = BX * TX, HEIGHT = BY * TY, ROWS = HEIGHT + TAPS - 1, COLUMNS = WIDTH + TAPS - 1;
constexpr int PITCH = COLUMNS + (PADDING ? ((BX - COLUMNS) % 32 + 32) % 32 : 0);
constexpr bool RAGGED = SIDE % WIDTH != 0 || SIDE % HEIGHT != 0;

__constant__ float weights[TAPS * TAPS];

extern "C" __global__ void convolution(float *output, float *input) {
    __shared__ float tile[ROWS][PITCH];
    const int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * WIDTH, top = blockIdx.y * HEIGHT;
    for (int y = ty; y < ROWS; y += BY)
        for (int x = tx; x < COLUMNS; x += BX)
            if (!RAGGED || (top + y < INPUT && left + x < INPUT)) {
                const float *from = &input[(top + y) * INPUT + left + x];
                tile[y][x] = READ_ONLY ? __ldg(from) : *from;
            }
    __syncthreads();

    float sums[TY][TX] = {};
#pragma unroll
    for (int i = 0; i < TAPS; i++)
#pragma unroll
        for (int j = 0; j < TAPS; j++)
#pragma unroll
            for (int y = 0; y < TY; y++)
#pragma unroll
                for (int x = 0; x < TX; x++)
                    sums[y][x] += tile[ty + y * BY + i][tx + x * BX + j] * weights[i * TAPS + j];

#pragma unroll
    for (int y = 0; y < TY; y++)
#pragma unroll
        for (int x = 0; x < TX; x++) {
            const int row = top + ty + y * BY, column = left + tx + x * BX;
            if (!RAGGED || (row < SIDE && column < SIDE)) output[row * SIDE + column] = sums[y][x];
        }
}
