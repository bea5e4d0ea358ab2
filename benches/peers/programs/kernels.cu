// The code of kernels.rs, line for line. It is compiled with -fmad=false, which is Rust's rule.

#define IN const float* __restrict__

extern "C" __global__ void stencil(int width, int height, IN u, float* __restrict__ next) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int i = y * width + x;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
        next[i] = u[i];
    } else {
        next[i] = 0.2f * (u[i] + u[i - 1] + u[i + 1] + u[i - width] + u[i + width]);
    }
}

extern "C" __global__ void nbody(
    int count, const float4* __restrict__ bodies, float4* __restrict__ pulls) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    float4 own = bodies[i], pull = {0, 0, 0, 0};
    for (int j = 0; j < count; j++) {
        float4 other = bodies[j];
        float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        float inverse = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        float strength = other.w * inverse * inverse * inverse;
        pull = {pull.x + dx * strength, pull.y + dy * strength, pull.z + dz * strength, 0};
    }
    pulls[i] = pull;
}

extern "C" __global__ void mandelbrot(int side, unsigned limit, unsigned* __restrict__ counts) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= side || row >= side) return;
    float scale = 2.5f / side, cx = column * scale - 2.0f, cy = row * scale - 1.25f;
    float x = 0, y = 0;
    unsigned count = 0;
    while (count < limit && x * x + y * y <= 4.0f) {
        float real = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = real;
        count++;
    }
    counts[row * side + column] = count;
}

__device__ unsigned rotate(unsigned word, int count) { return __funnelshift_r(word, word, count); }

// ROUND_CONSTANTS and INITIAL_STATE are defined ahead of this file, from the Rust constants.
extern "C" __global__ void sha256(
    int count, int blocks, const uint4* __restrict__ words, uint4* __restrict__ digests) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    const unsigned K[64] = ROUND_CONSTANTS;
    unsigned state[8] = INITIAL_STATE;
    for (int block = 0; block < blocks; block++) {
        unsigned w[64];
#pragma unroll
        for (int t = 0; t < 4; t++) {
            uint4 quad = words[(i * blocks + block) * 4 + t];
            w[4 * t] = quad.x, w[4 * t + 1] = quad.y, w[4 * t + 2] = quad.z, w[4 * t + 3] = quad.w;
        }
#pragma unroll
        for (int t = 16; t < 64; t++) {
            unsigned s0 = rotate(w[t - 15], 7) ^ rotate(w[t - 15], 18) ^ w[t - 15] >> 3;
            unsigned s1 = rotate(w[t - 2], 17) ^ rotate(w[t - 2], 19) ^ w[t - 2] >> 10;
            w[t] = w[t - 16] + s0 + w[t - 7] + s1;
        }
        unsigned a = state[0], b = state[1], c = state[2], d = state[3];
        unsigned e = state[4], f = state[5], g = state[6], h = state[7];
#pragma unroll
        for (int t = 0; t < 64; t++) {
            unsigned s1 = rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25);
            unsigned t1 = h + s1 + ((e & f) ^ (~e & g)) + K[t] + w[t];
            unsigned s0 = rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22);
            unsigned t2 = s0 + ((a & b) ^ (a & c) ^ (b & c));
            h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
        }
        state[0] += a, state[1] += b, state[2] += c, state[3] += d;
        state[4] += e, state[5] += f, state[6] += g, state[7] += h;
    }
    digests[2 * i] = {state[0], state[1], state[2], state[3]};
    digests[2 * i + 1] = {state[4], state[5], state[6], state[7]};
}

extern "C" __global__ void matmul(int n, IN a, IN b, float* __restrict__ c) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= n || row >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

extern "C" __global__ void spmv(
    int rows, const int* __restrict__ starts, const int* __restrict__ columns, IN values, IN x,
    float* __restrict__ y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int j = starts[row]; j < starts[row + 1]; j++) sum += values[j] * x[columns[j]];
    y[row] = sum;
}
