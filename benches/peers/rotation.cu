// Rotates a square RGBA8 image about its centre, with the texture unit's bilinear filter.

__device__ unsigned to_byte(float value) { return __float2uint_rn(__saturatef(value) * 255.0f); }

__device__ uchar4 rotated(cudaTextureObject_t from, unsigned x, unsigned y, unsigned n, float cos,
                          float sin) {
    const float centre = 0.5f * n, dx = x + 0.5f - centre, dy = y + 0.5f - centre;
    const float4 v = tex2D<float4>(from, dx * cos - dy * sin + centre, dx * sin + dy * cos + centre);
    return make_uchar4(to_byte(v.x), to_byte(v.y), to_byte(v.z), to_byte(v.w));
}

extern "C" __global__ void to_surface(cudaTextureObject_t from, cudaSurfaceObject_t to, unsigned n,
                                      float cos, float sin) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < n && y < n) surf2Dwrite(rotated(from, x, y, n, cos, sin), to, 4 * x, y);
}

extern "C" __global__ void to_buffer(cudaTextureObject_t from, uchar4* __restrict__ to, unsigned n,
                                     float cos, float sin) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < n && y < n) to[y * n + x] = rotated(from, x, y, n, cos, sin);
}
