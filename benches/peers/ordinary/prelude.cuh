// This stands ahead of each family's source.

#define KERNEL extern "C" __global__ void
#define IN(T) const T* __restrict__
#define OUT(T) T* __restrict__

__device__ inline int grid_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int grid_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ inline int grid_z() { return blockIdx.z * blockDim.z + threadIdx.z; }
