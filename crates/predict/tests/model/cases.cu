// Kernels that each have one thing to show.

#define KERNEL extern "C" __global__ void
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL copy(float *to, const float *from, int n) { to[INDEX] = from[INDEX]; }

// Its loops have bounds that only a launch gives, so the assembler unrolls them with remainders.
KERNEL loops(float *to, const float *from, int outer, int inner) {
    float x = from[INDEX];
    for (int i = 0; i < outer; i++) {
#pragma unroll 1
        for (int j = 0; j < 2; j++) x = __fmaf_rn(x, x, from[j]);
        if (i % 4 == threadIdx.x / 32) for (int j = 0; j < inner; j++) x += __expf(x);
    }
    to[INDEX] = x / from[1];
}

KERNEL look_up(float *to, const float *table, int n) { to[INDEX] = table[INDEX * 2654435761u % n]; }

KERNEL stencil(float *to, const float *from, int n) {
    const int x = INDEX, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * n + x;
    if (0 < x && x < n - 1 && 0 < y && y < n - 1) to[i] = from[i - 1] + from[i + 1] + from[i - n] + from[i + n];
}

KERNEL strided(float *to, const float *from, int n) { to[16 * INDEX] = from[INDEX]; }

KERNEL count(unsigned *to, const float *from, int n) { atomicMax(&to[threadIdx.x % 2], __float_as_uint(from[INDEX]) + INDEX); }

KERNEL on_the_stack(float *to, const float *from, int n) {
    float own[64] = {};
    for (int i = 0; i < n; i++) own[i * i % 64] += from[INDEX];
    to[INDEX] = own[(n + threadIdx.x) % 64];
}

KERNEL one_lane(float *to, const float *from, int n) {
    float x = from[INDEX];
    if (threadIdx.x % 32 == 0) for (int i = 0; i < n; i++) x = __fmaf_rn(x, x, 0.5f);
    to[INDEX] = x;
}

KERNEL unfused(float *to, const float *from, int n) {
    float x = from[INDEX];
    for (int i = 0; i < n; i++) x = __fadd_rn(__fmul_rn(x, x), 0.5f);
    to[INDEX] = x;
}

KERNEL widens(float *to, const float *from, int n) {
    float x = from[INDEX];
    for (int i = 0; i < n; i++) x = (unsigned long long)x ^ i;
    to[INDEX] = x;
}

KERNEL one_at_a_time(unsigned *to, const unsigned char *from, int n) {
    unsigned sum = 0;
#pragma unroll 1
    for (int i = INDEX; i < n; i += gridDim.x * blockDim.x) sum += from[i];
    to[INDEX] = sum;
}

KERNEL total(unsigned *to, const unsigned *from, int n) { atomicAdd(to, from[INDEX]); }

KERNEL one_long_block(float *to, const float *from, int n) {
    float x = from[INDEX];
    for (int i = 0; i < (blockIdx.x == n ? 200000 : 4); i++) x = __fmaf_rn(x, x, 0.5f);
    to[INDEX] = x;
}

// With n = 1, each thread has indices of its own. With 32, a warp's are the same.
KERNEL own_counts(unsigned *to, const float *from, int n) {
    unsigned own[256] = {}, x = INDEX / n;
    for (int i = 0; i < 256; i++) x = (x ^ x >> 15) * 2654435761u + i, own[x >> 24]++;
    to[INDEX] = own[x % 256];
}

KERNEL divides(unsigned long long *to, const float *from, int n) {
    unsigned long long x = INDEX;
    for (int i = 0; i < n; i++) x += ~x / (n + i);
    to[INDEX] = x;
}
