// Put before each of the other files.
#include <stdint.h>

#define KERNEL extern "C" __global__ void
#define ALL_LANES 0xffffffffu

__device__ inline int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int grid_size() { return gridDim.x * blockDim.x; }
