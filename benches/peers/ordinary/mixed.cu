// The kernels of mixed.rs.

#include <cuda_bf16.h>

typedef unsigned char u8;
typedef __nv_bfloat16 bf16;

KERNEL swiglu_backward(int n, IN(bf16) gates, IN(bf16) ups, IN(bf16) gradients, OUT(bf16) d_gates,
                       OUT(bf16) d_ups) {
    int i = grid_x();
    if (i >= n) return;
    float gate = __bfloat162float(gates[i]), up = __bfloat162float(ups[i]);
    float gradient = __bfloat162float(gradients[i]);
    float sigmoid = 1.0f / (1.0f + expf(-gate));
    d_gates[i] = __float2bfloat16(gradient * up * sigmoid * (1.0f + gate * (1.0f - sigmoid)));
    d_ups[i] = __float2bfloat16(gradient * gate * sigmoid);
}

KERNEL rope(int pairs, int time, int heads, int depth, float base, IN(float) x, OUT(float) out) {
    if (grid_x() >= pairs) return;
    int i = 2 * grid_x();
    int position = i / (heads * depth) % time, channel = i % depth;
    float frequency = 1.0f / powf(base, (float)channel / depth);
    float sine, cosine;
    sincosf(position * frequency, &sine, &cosine);
    float a = x[i], b = x[i + 1];
    out[i] = a * cosine - b * sine;
    out[i + 1] = a * sine + b * cosine;
}

KERNEL composite(int n, unsigned opacity, IN(uchar4) top, IN(uchar4) bottom, OUT(uchar4) out) {
    int i = grid_x();
    if (i >= n) return;
    uchar4 over = top[i], under = bottom[i];
    unsigned front = over.w * opacity / 255;
    unsigned back = under.w * (255 - front) / 255;
    unsigned alpha = front + back;
    if (alpha == 0) {
        out[i] = make_uchar4(0, 0, 0, 0);
        return;
    }
    auto mix = [&](u8 a, u8 b) { return (u8)((a * front + b * back) / alpha); };
    out[i] = make_uchar4(mix(over.x, under.x), mix(over.y, under.y), mix(over.z, under.z), alpha);
}

KERNEL gemver(int n, IN(float) u1, IN(float) v1, IN(float) u2, IN(float) v2, OUT(float) a) {
    int j = grid_x(), i = grid_y();
    if (i < n && j < n) a[i * n + j] += u1[i] * v1[j] + u2[i] * v2[j];
}

KERNEL median(int width, int height, IN(u8) image, OUT(u8) out) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
        out[y * width + x] = image[y * width + x];
        return;
    }
    u8 window[9];
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            window[row * 3 + column] = image[(y + row - 1) * width + x + column - 1];
        }
    }
    for (int i = 0; i < 5; i++) {
        for (int j = i + 1; j < 9; j++) {
            if (window[j] < window[i]) {
                u8 larger = window[i];
                window[i] = window[j];
                window[j] = larger;
            }
        }
    }
    out[y * width + x] = window[4];
}

constexpr int RADIUS = 4;

KERNEL wave_3d(int nx, int ny, int nz, IN(float) weights, IN(float) speeds, IN(float) previous,
               IN(float) current, OUT(float) next) {
    int x = grid_x(), y = grid_y(), z = grid_z();
    auto inside = [](int at, int len) { return at >= RADIUS && at < len - RADIUS; };
    if (!(inside(x, nx) && inside(y, ny) && inside(z, nz))) return;
    int i = (z * ny + y) * nx + x, plane = nx * ny;
    float laplacian = 3.0f * weights[0] * current[i];
    for (int r = 1; r <= RADIUS; r++) {
        float along_x = current[i - r] + current[i + r];
        float along_y = current[i - r * nx] + current[i + r * nx];
        float along_z = current[i - r * plane] + current[i + r * plane];
        laplacian += weights[r] * (along_x + along_y + along_z);
    }
    next[i] = 2.0f * current[i] - previous[i] + speeds[i] * laplacian;
}

KERNEL optical_flow(int width, int height, float alpha, IN(float) ix, IN(float) iy, IN(float) it,
                    IN(float) u, IN(float) v, OUT(float) next_u, OUT(float) next_v) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    int i = y * width + x;
    int left = x > 0 ? i - 1 : i;
    int right = x + 1 < width ? i + 1 : i;
    int up = y > 0 ? i - width : i;
    int down = y + 1 < height ? i + width : i;
    float mean_u = 0.25f * (u[left] + u[right] + u[up] + u[down]);
    float mean_v = 0.25f * (v[left] + v[right] + v[up] + v[down]);
    float step =
        (ix[i] * mean_u + iy[i] * mean_v + it[i]) / (ix[i] * ix[i] + iy[i] * iy[i] + alpha);
    next_u[i] = mean_u - ix[i] * step;
    next_v[i] = mean_v - iy[i] * step;
}

KERNEL trmm(int m, int n, double alpha, IN(double) a, IN(double) b, OUT(double) out) {
    int j = grid_x(), i = grid_y();
    if (i >= m || j >= n) return;
    double sum = b[i * n + j];
    for (int k = i + 1; k < m; k++) sum += a[k * m + i] * b[k * n + j];
    out[i * n + j] = alpha * sum;
}

KERNEL spmm(int rows, int features, IN(int) starts, IN(int) columns, IN(float) values, IN(float) x,
            OUT(float) y) {
    int feature = grid_x(), row = grid_y();
    if (feature >= features || row >= rows) return;
    float sum = 0.0f;
    for (int k = starts[row]; k < starts[row + 1]; k++) {
        sum += values[k] * x[columns[k] * features + feature];
    }
    y[row * features + feature] = sum;
}

KERNEL tridiagonal(int systems, int len, IN(float) lower, IN(float) diagonal, IN(float) upper,
                   IN(float) right, OUT(float) factors, OUT(float) x) {
    int system = grid_x();
    if (system >= systems) return;
    float factor = 0.0f, value = 0.0f;
    for (int row = 0; row < len; row++) {
        int i = row * systems + system;
        float pivot = diagonal[i] - lower[i] * factor;
        factor = upper[i] / pivot;
        value = (right[i] - lower[i] * value) / pivot;
        factors[i] = factor;
        x[i] = value;
    }
    for (int row = len - 2; row >= 0; row--) {
        int i = row * systems + system;
        value = x[i] - factors[i] * value;
        x[i] = value;
    }
}

KERNEL conv_layer(int inputs, int outputs, int side, int size, IN(float) x, IN(float) weights,
                  IN(float) bias, OUT(float) y) {
    int column = grid_x(), row = grid_y(), plane = grid_z();
    if (column >= side || row >= side) return;
    int image = plane / outputs, output = plane % outputs, pad = size / 2;
    float sum = bias[output];
    for (int input = 0; input < inputs; input++) {
        for (int p = 0; p < size; p++) {
            for (int q = 0; q < size; q++) {
                int r = row + p - pad, c = column + q - pad;
                if (r >= 0 && r < side && c >= 0 && c < side) {
                    float pixel = x[((image * inputs + input) * side + r) * side + c];
                    sum += pixel * weights[((output * inputs + input) * size + p) * size + q];
                }
            }
        }
    }
    y[(plane * side + row) * side + column] = fmaxf(sum, 0.0f);
}

KERNEL attention_scores(int n, int time, int heads, int depth, IN(float) qkv, OUT(float) scores) {
    int i = grid_x();
    if (i >= n) return;
    int from = i / time % time, to = i % time;
    if (to > from) {
        scores[i] = -INFINITY;
        return;
    }
    int batch = i / (time * time * heads), head = i / (time * time) % heads;
    int channels = heads * depth;
    const float* query = qkv + (batch * time + from) * 3 * channels + head * depth;
    const float* key = qkv + (batch * time + to) * 3 * channels + channels + head * depth;
    float dot = 0.0f;
    for (int d = 0; d < depth; d++) dot += query[d] * key[d];
    scores[i] = dot / sqrtf(depth);
}

__device__ inline float2 lerp2(float2 a, float2 b, float t) {
    return make_float2(a.x + t * (b.x - a.x), a.y + t * (b.y - a.y));
}

KERNEL advect(int width, int height, float dt, IN(float2) velocity, OUT(float2) next) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    float2 own = velocity[y * width + x];
    float from_x = fminf(fmaxf(x - dt * own.x, 0.5f), width - 1.5f);
    float from_y = fminf(fmaxf(y - dt * own.y, 0.5f), height - 1.5f);
    int column = (int)from_x, row = (int)from_y;
    float s = from_x - column, t = from_y - row;
    int at = row * width + column;
    float2 top = lerp2(velocity[at], velocity[at + 1], s);
    float2 bottom = lerp2(velocity[at + width], velocity[at + width + 1], s);
    next[y * width + x] = lerp2(top, bottom, t);
}

constexpr double GRAVITY = 9.81;

struct Water {
    double h, hu, hv;

    __device__ Water flux_x() const {
        double u = hu / h;
        return {hu, hu * u + 0.5 * GRAVITY * h * h, hv * u};
    }

    __device__ Water flux_y() const {
        double v = hv / h;
        return {hv, hu * v, hv * v + 0.5 * GRAVITY * h * h};
    }
};

KERNEL shallow_water(int width, int height, double dt, double dx, IN(Water) cells,
                     OUT(Water) next) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    Water west = cells[y * width + max(x - 1, 0)];
    Water east = cells[y * width + min(x + 1, width - 1)];
    Water south = cells[max(y - 1, 0) * width + x];
    Water north = cells[min(y + 1, height - 1) * width + x];
    Water w = west.flux_x(), e = east.flux_x(), s = south.flux_y(), n = north.flux_y();
    double ratio = dt / (2.0 * dx);
    next[y * width + x] = {
        0.25 * (west.h + east.h + south.h + north.h) - ratio * (e.h - w.h + n.h - s.h),
        0.25 * (west.hu + east.hu + south.hu + north.hu) - ratio * (e.hu - w.hu + n.hu - s.hu),
        0.25 * (west.hv + east.hv + south.hv + north.hv) - ratio * (e.hv - w.hv + n.hv - s.hv),
    };
}

KERNEL dct_8x8(int width, int height, IN(float) basis, IN(u8) image, OUT(float) out) {
    __shared__ float pixels[8][8], rows[8][8];
    int x = grid_x(), y = grid_y(), column = threadIdx.x, row = threadIdx.y;
    pixels[row][column] = image[min(y, height - 1) * width + min(x, width - 1)] - 128.0f;
    __syncthreads();
    float sum = 0.0f;
    for (int k = 0; k < 8; k++) sum += basis[column * 8 + k] * pixels[row][k];
    rows[row][column] = sum;
    __syncthreads();
    sum = 0.0f;
    for (int k = 0; k < 8; k++) sum += basis[row * 8 + k] * rows[k][column];
    out[y * gridDim.x * 8 + x] = sum;
}

// For blocks of 256.
__device__ inline float block_sum(float value) {
    __shared__ float warps[8];
    for (int mask = 16; mask > 0; mask /= 2) value += __shfl_xor_sync(~0u, value, mask);
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
    __syncthreads();
    float total = 0.0f;
    for (int warp = 0; warp < 8; warp++) total += warps[warp];
    return total;
}

KERNEL rms_norm(int channels, float epsilon, IN(float) x, IN(float) weights, OUT(float) out) {
    int start = blockIdx.x * channels, thread = threadIdx.x;
    const float* row = x + start;
    float squares = 0.0f;
    for (int c = thread; c < channels; c += 256) squares += row[c] * row[c];
    float scale = rsqrtf(block_sum(squares) / channels + epsilon);
    for (int c = thread; c < channels; c += 256) out[start + c] = row[c] * scale * weights[c];
}

constexpr int ACIDS = 20;

KERNEL needleman_wunsch(int len, int gap, IN(int) similarity, IN(u8) firsts, IN(u8) seconds,
                        OUT(int) scores) {
    __shared__ int diagonals[3][128];
    int pair = blockIdx.x, i = threadIdx.x;
    const u8 *first = firsts + pair * len, *second = seconds + pair * len;
    for (int d = 0; d <= 2 * len; d++) {
        int now = d % 3, last = (d + 2) % 3, before = (d + 1) % 3;
        if (i <= len && i <= d && d - i <= len) {
            int j = d - i;
            if (i == 0 || j == 0) {
                diagonals[now][i] = -gap * d;
            } else {
                int score = similarity[first[i - 1] * ACIDS + second[j - 1]];
                int skipped = max(diagonals[last][i - 1], diagonals[last][i]) - gap;
                diagonals[now][i] = max(skipped, diagonals[before][i - 1] + score);
            }
        }
        __syncthreads();
    }
    if (i == 0) scores[pair] = diagonals[2 * len % 3][len];
}

constexpr int BINS = 32;

KERNEL tpacf(int n, int m, IN(float) edges, IN(float3) observed, IN(float3) simulated,
             OUT(unsigned) counts) {
    __shared__ unsigned histogram[BINS];
    int i = grid_x(), thread = threadIdx.x;
    if (thread < BINS) histogram[thread] = 0;
    __syncthreads();
    if (i < n) {
        float3 own = observed[i];
        for (int j = 0; j < m; j++) {
            float3 other = simulated[j];
            float cosine = own.x * other.x + own.y * other.y + own.z * other.z;
            int low = 0, high = BINS;
            while (high > low + 1) {
                int middle = (low + high) / 2;
                if (cosine > edges[middle]) {
                    high = middle;
                } else {
                    low = middle;
                }
            }
            atomicAdd(&histogram[low], 1u);
        }
    }
    __syncthreads();
    if (thread < BINS) atomicAdd(&counts[thread], histogram[thread]);
}

constexpr int ORDER = 16;

struct Node {
    int len;
    unsigned keys[ORDER];
    int links[ORDER];

    __device__ int slot(unsigned key) const {
        int slot = 0;
        while (slot + 1 < len && keys[slot + 1] <= key) slot++;
        return slot;
    }
};

KERNEL b_tree(int n, int root, int levels, IN(Node) nodes, IN(unsigned) keys, OUT(int) found) {
    int i = grid_x();
    if (i >= n) return;
    unsigned key = keys[i];
    const Node* node = &nodes[root];
    for (int level = 1; level < levels; level++) node = &nodes[node->links[node->slot(key)]];
    int slot = node->slot(key);
    found[i] = node->keys[slot] == key ? node->links[slot] : -1;
}

KERNEL relax_edges(int n, IN(int) frontier, IN(int) starts, IN(int) targets, IN(unsigned) lengths,
                   IN(unsigned) distances, OUT(unsigned) next) {
    int i = grid_x();
    if (i >= n) return;
    int node = frontier[i];
    unsigned own = distances[node];
    int end = starts[node + 1];
    for (int edge = starts[node]; edge < end; edge++) {
        int target = targets[edge];
        unsigned distance = own + lengths[edge];
        if (distance < distances[target]) atomicMin(&next[target], distance);
    }
}
