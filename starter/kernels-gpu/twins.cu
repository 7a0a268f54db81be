// The kernels again in CUDA C++, for `cargo xtask sass` to compare machine code with. This file is
// never part of the build. A Rust slice is a pointer and a length, and indexing past it traps.
// An `Out` is a pointer, a length, a width and a height.
//
// A kernel needs no C++ baseline. To leave it out of the comparison, name it on the next line.
// No twin:

#include <cstddef>

extern "C" __global__ void vector_add(const float *__restrict__ a, size_t a_len,
                                      const float *__restrict__ b, size_t b_len,
                                      float *__restrict__ c, size_t c_len, size_t, size_t) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < c_len) {
        if ((i >= a_len) | (i >= b_len)) __trap();
        c[i] = a[i] + b[i];
    }
}
