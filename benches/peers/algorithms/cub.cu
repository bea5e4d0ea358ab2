// CUB's algorithms, and transposes through tiles.

ENTRY(sum) {
    return cub::DeviceReduce::Sum(SCRATCH, BUFFER(const float, 0), BUFFER(float, 1), call.len, call.stream);
}

template <typename T> cudaError_t scan(Call &call) {
    return cub::DeviceScan::InclusiveSum(SCRATCH, BUFFER(const T, 0), BUFFER(T, 1), call.len, call.stream);
}

ENTRY(scan_u32) { return scan<uint32_t>(call); }
ENTRY(scan_f32) { return scan<float>(call); }

struct IsLow {
    __device__ bool operator()(uint32_t value) const { return value < 1u << 31; }
};

ENTRY(select_low) {
    return cub::DeviceSelect::If(SCRATCH, BUFFER(const uint32_t, 0), BUFFER(uint32_t, 1), BUFFER(int, 2),
                                 call.len, IsLow{}, call.stream);
}

ENTRY(histogram) {
    return cub::DeviceHistogram::HistogramEven(SCRATCH, BUFFER(const uint8_t, 0), BUFFER(uint32_t, 1), 257, 0, 256,
                                               call.len, call.stream);
}

// The sorts overwrite their input, as ours do. With an even number of passes the result ends there.
template <typename K> cudaError_t sort(Call &call) {
    cub::DoubleBuffer<K> keys(BUFFER(K, 0), BUFFER(K, 1));
    return cub::DeviceRadixSort::SortKeys(SCRATCH, keys, call.len, 0, 8 * sizeof(K), call.stream);
}

ENTRY(sort_u32) { return sort<uint32_t>(call); }
ENTRY(sort_u64) { return sort<uint64_t>(call); }

ENTRY(sort_pairs) {
    cub::DoubleBuffer<uint32_t> keys(BUFFER(uint32_t, 0), BUFFER(uint32_t, 1));
    cub::DoubleBuffer<uint32_t> values(BUFFER(uint32_t, 2), BUFFER(uint32_t, 3));
    return cub::DeviceRadixSort::SortPairs(SCRATCH, keys, values, call.len, 0, 32, call.stream);
}

// Moves `len` words.
ENTRY(copy) {
    if (!call.scratch) return cudaSuccess;
    return cudaMemcpyAsync(call.buffers[1], call.buffers[0], call.len * size_t(4), cudaMemcpyDeviceToDevice, call.stream);
}

// The matrix is square, and its side is a multiple of the tile's.
template <int TILE, int ROWS>
__global__ void transpose_tiles(const float *__restrict__ from, float *__restrict__ to, int side) {
    __shared__ float tile[TILE][TILE + 1];
    const int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
#pragma unroll
    for (int y = 0; y < TILE; y += ROWS)
#pragma unroll
        for (int x = 0; x < TILE; x += 32)
            tile[threadIdx.y + y][threadIdx.x + x] = from[(top + threadIdx.y + y) * side + left + threadIdx.x + x];
    __syncthreads();
#pragma unroll
    for (int y = 0; y < TILE; y += ROWS)
#pragma unroll
        for (int x = 0; x < TILE; x += 32)
            to[(left + threadIdx.y + y) * side + top + threadIdx.x + x] = tile[threadIdx.x + x][threadIdx.y + y];
}

#define TRANSPOSE(TILE, ROWS)                                                                             \
    ENTRY(transpose_##TILE##_##ROWS) {                                                                    \
        if (!call.scratch) return cudaSuccess;                                                            \
        const dim3 grid(call.len / TILE, call.len / TILE), block(32, ROWS);                               \
        transpose_tiles<TILE, ROWS><<<grid, block, 0, call.stream>>>(BUFFER(float, 0), BUFFER(float, 1), call.len); \
        return cudaGetLastError();                                                                        \
    }

TRANSPOSE(32, 4)
TRANSPOSE(32, 8)
TRANSPOSE(32, 16)
TRANSPOSE(64, 4)
TRANSPOSE(64, 8)
TRANSPOSE(64, 16)
