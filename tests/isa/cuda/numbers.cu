// Wide integers, halves, doubles and the maths library.
#include <cuda_fp16.h>

KERNEL divide_64(const int64_t* a, const int64_t* b, int64_t* out) {
    int i = global_index();
    out[4 * i] = b[i] ? a[i] / b[i] : 0;
    out[4 * i + 1] = b[i] ? a[i] % b[i] : 0;
    out[4 * i + 2] = b[i] ? (uint64_t)a[i] / (uint64_t)b[i] : 0;
    out[4 * i + 3] = a[i] / 1000003;
}

KERNEL power_mod(const uint64_t* moduli, uint64_t* values) {
    uint64_t modulus = moduli[global_index()], base = values[global_index()], power = 1;
    for (int exponent = 45; exponent; exponent /= 2) {
        if (exponent % 2) power = (unsigned __int128)power * base % modulus;
        base = (unsigned __int128)base * base % modulus;
    }
    values[global_index()] = power;
}

KERNEL crc32(const uint8_t* bytes, uint32_t* sums, int length) {
    uint32_t crc = ~0u;
    for (int i = 0; i < length; i++) {
        crc ^= bytes[global_index() * length + i];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    sums[global_index()] = ~crc;
}

KERNEL halves(const float2* in, float* out) {
    float2 pair = in[global_index()];
    half2 both = __float22half2_rn(pair);
    half2 result = __hfma2(both, __lowhigh2highlow(both), __float2half2_rn(0.5f));
    half low = __low2half(both), high = __high2half(both);
    float* mine = out + 4 * global_index();
    mine[0] = __high2float(result);
    mine[1] = low < high ? high - low : -low;
    mine[2] = __half2int_rd(low * __float2half(0.25f));
    mine[3] = __hdiv(low * high, __int2half_rn(4));
}

KERNEL mandelbrot(int* counts, double step) {
    double cx = -2 + step * threadIdx.x, cy = step * blockIdx.x, x = 0, y = 0;
    int count = 0;
    for (; count < 60 && __dadd_rn(__dmul_rn(x, x), __dmul_rn(y, y)) < 4; count++) {
        double next = __dadd_rn(fma(x, x, -__dmul_rn(y, y)), cx);
        y = fma(2 * x, y, cy);
        x = next;
    }
    counts[global_index()] = count;
}

template <typename T> __device__ void library(const T* in, T* out) {
    T x = in[global_index()], size = fabs(x), unit = x / (size + 1);
    T results[] = {
        sin(x), cos(x), tan(unit), asin(unit), atan2(x, T(3)), exp(unit * 20), expm1(unit), log(size),
        log2(size), log1p(size), pow(size, unit), sqrt(size), cbrt(x), hypot(x, T(2)), tanh(x),
        fmod(x, T(3)), round(x), floor(x), ldexp(x, -3), rsqrt(size),
    };
    for (int i = 0; i < 20; i++) out[global_index() * 20 + i] = results[i];
}
KERNEL library_f32(const float* in, float* out) { library(in, out); }
KERNEL library_f64(const double* in, double* out) { library(in, out); }

// One warp a row, with the fast approximate functions.
KERNEL softmax(float* rows) {
    float x = rows[global_index()], top = x;
    for (int step = 16; step > 0; step /= 2) top = fmaxf(top, __shfl_xor_sync(ALL_LANES, top, step));
    float weight = __expf(x - top), sum = weight;
    for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(ALL_LANES, sum, step);
    rows[global_index()] = __fdividef(weight, sum);
}
