// The kernels of assorted.rs.

typedef unsigned char u8;
typedef unsigned short u16;

KERNEL sgd_momentum(int n, float rate, float momentum, float decay, IN(float) gradients,
                    OUT(float) weights, OUT(float) velocities) {
    int i = grid_x();
    if (i < n) {
        float gradient = gradients[i] + decay * weights[i];
        velocities[i] = momentum * velocities[i] + gradient;
        weights[i] -= rate * velocities[i];
    }
}

__device__ inline float cumulative_normal(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float series = k * (0.31938153f +
                        k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302745f))));
    float tail = 0.3989423f * expf(-0.5f * d * d) * series;
    return d > 0.0f ? 1.0f - tail : tail;
}

KERNEL european_options(int n, float rate, float volatility, IN(float) spots, IN(float) strikes,
                        IN(float) years, OUT(float) calls, OUT(float) puts) {
    int i = grid_x();
    if (i >= n) return;
    float spot = spots[i], strike = strikes[i], time = years[i];
    float spread = volatility * sqrtf(time);
    float d1 = (logf(spot / strike) + (rate + 0.5f * volatility * volatility) * time) / spread;
    float n1 = cumulative_normal(d1), n2 = cumulative_normal(d1 - spread);
    float discounted = strike * expf(-rate * time);
    calls[i] = spot * n1 - discounted * n2;
    puts[i] = discounted * (1.0f - n2) - spot * (1.0f - n1);
}

__device__ inline int clamp(int value, int low, int high) { return min(max(value, low), high); }

__device__ inline float clamp(float value, float low, float high) {
    return fminf(fmaxf(value, low), high);
}

KERNEL tone_map(int n, float exposure, float gamma, IN(float4) radiance, OUT(uchar4) pixels) {
    int i = grid_x();
    if (i >= n) return;
    auto encode = [&](float value) {
        float x = value * exposure;
        float mapped = x * (2.51f * x + 0.03f) / (x * (2.43f * x + 0.59f) + 0.14f);
        return (u8)(powf(clamp(mapped, 0.0f, 1.0f), 1.0f / gamma) * 255.0f + 0.5f);
    };
    float4 colour = radiance[i];
    pixels[i] = make_uchar4(encode(colour.x), encode(colour.y), encode(colour.z), 255);
}

__device__ inline int mirror(int at, int size) {
    return at < 0 ? -at : at >= size ? 2 * size - 2 - at : at;
}

KERNEL demosaic(int width, int height, IN(u16) raw, OUT(ushort3) rgb) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    auto at = [&](int dx, int dy) -> unsigned {
        return raw[mirror(y + dy, height) * width + mirror(x + dx, width)];
    };
    unsigned own = at(0, 0), across = at(-1, 0) + at(1, 0), along = at(0, -1) + at(0, 1);
    unsigned corners = at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1);
    ushort3 colour;
    if (y % 2 == 0 && x % 2 == 0) colour = make_ushort3(own, (across + along) / 4, corners / 4);
    else if (y % 2 == 0) colour = make_ushort3(across / 2, own, along / 2);
    else if (x % 2 == 0) colour = make_ushort3(along / 2, own, across / 2);
    else colour = make_ushort3(corners / 4, (across + along) / 4, own);
    rgb[y * width + x] = colour;
}

KERNEL box_filter(int width, int height, int radius, IN(float) image, OUT(float) out) {
    int x = grid_x();
    if (x >= width) return;
    float scale = 1.0f / (2 * radius + 1);
    float sum = image[x] * radius;
    for (int y = 0; y <= radius; y++) sum += image[y * width + x];
    for (int y = 0; y < height; y++) {
        out[y * width + x] = sum * scale;
        sum += image[min(y + radius + 1, height - 1) * width + x];
        sum -= image[max(y - radius, 0) * width + x];
    }
}

KERNEL thin_edges(int width, int height, float low, float high, IN(float) gx, IN(float) gy,
                  IN(float) magnitude, OUT(u8) edges) {
    int x = grid_x(), y = grid_y();
    if (x == 0 || y == 0 || x >= width - 1 || y >= height - 1) return;
    int i = y * width + x;
    float angle = atan2f(gy[i], gx[i]) * 57.29578f;
    if (angle < 0.0f) angle += 180.0f;
    int step;
    if (angle < 22.5f || angle >= 157.5f) step = 1;
    else if (angle < 67.5f) step = width + 1;
    else if (angle < 112.5f) step = width;
    else step = width - 1;
    float own = magnitude[i];
    bool suppressed = own < low || own < magnitude[i - step] || own < magnitude[i + step];
    edges[i] = suppressed ? 0 : own < high ? 128 : 255;
}

KERNEL life(int width, int height, IN(u8) cells, OUT(u8) next) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    int rows[3] = {(y + height - 1) % height, y, (y + 1) % height};
    int columns[3] = {(x + width - 1) % width, x, (x + 1) % width};
    int around = 0;
    for (int row : rows) {
        for (int column : columns) around += cells[row * width + column];
    }
    int i = y * width + x;
    around -= cells[i];
    next[i] = (cells[i] == 1 && around == 2) || around == 3;
}

KERNEL syr2k(int n, int m, float alpha, float beta, IN(float) a, IN(float) b, OUT(float) c) {
    int j = grid_x(), i = grid_y();
    if (i < n && j <= i) {
        float sum = 0.0f;
        for (int k = 0; k < m; k++) {
            sum += a[i * m + k] * b[j * m + k] + b[i * m + k] * a[j * m + k];
        }
        c[i * n + j] = beta * c[i * n + j] + alpha * sum;
    }
}

KERNEL gram_schmidt(int rows, int columns, int k, IN(float) q, OUT(float) a, OUT(float) r) {
    int j = grid_x();
    if (j <= k || j >= columns) return;
    float dot = 0.0f;
    for (int i = 0; i < rows; i++) dot += q[i] * a[i * columns + j];
    r[j] = dot;
    for (int i = 0; i < rows; i++) a[i * columns + j] -= q[i] * dot;
}

KERNEL block_spmv(int rows, IN(int) starts, IN(int) columns, IN(double) blocks, IN(double3) x,
                  OUT(double3) y) {
    int row = grid_x();
    if (row >= rows) return;
    double sums[3] = {};
    for (int k = starts[row]; k < starts[row + 1]; k++) {
        double3 v = x[columns[k]];
        for (int i = 0; i < 3; i++) {
            const double* line = blocks + k * 9 + i * 3;
            sums[i] += line[0] * v.x + line[1] * v.y + line[2] * v.z;
        }
    }
    y[row] = {sums[0], sums[1], sums[2]};
}

constexpr int ORDER = 6;

KERNEL cholesky_solve(int n, IN(float) matrices, IN(float) sides, OUT(float) solutions) {
    int system = grid_x();
    if (system >= n) return;
    const float* a = matrices + system * ORDER * ORDER;
    float l[ORDER][ORDER], x[ORDER];
    for (int i = 0; i < ORDER; i++) {
        for (int j = 0; j <= i; j++) {
            float sum = a[i * ORDER + j];
            for (int k = 0; k < j; k++) sum -= l[i][k] * l[j][k];
            l[i][j] = i == j ? sqrtf(sum) : sum / l[j][j];
        }
    }
    for (int i = 0; i < ORDER; i++) x[i] = sides[system * ORDER + i];
    for (int i = 0; i < ORDER; i++) {
        for (int k = 0; k < i; k++) x[i] -= l[i][k] * x[k];
        x[i] /= l[i][i];
    }
    for (int i = ORDER - 1; i >= 0; i--) {
        for (int k = i + 1; k < ORDER; k++) x[i] -= l[k][i] * x[k];
        x[i] /= l[i][i];
    }
    for (int i = 0; i < ORDER; i++) solutions[system * ORDER + i] = x[i];
}

__device__ inline float sigmoid(float x) { return 1.0f / (1.0f + expf(-x)); }

KERNEL lstm_cell(int batch, int hidden, IN(float) gates, IN(float) bias, IN(float) cell,
                 OUT(float) next_cell, OUT(float) out) {
    int i = grid_x();
    if (i >= batch * hidden) return;
    int sample = i / hidden, unit = i % hidden;
    const float* row = gates + sample * 4 * hidden;
    auto gate = [&](int k) { return row[k * hidden + unit] + bias[k * hidden + unit]; };
    float state = sigmoid(gate(1)) * cell[i] + sigmoid(gate(0)) * tanhf(gate(2));
    next_cell[i] = state;
    out[i] = sigmoid(gate(3)) * tanhf(state);
}

KERNEL depthwise_conv(int channels, int height, int width, int size, IN(float) x, IN(float) filters,
                      IN(float) bias, OUT(float) y) {
    int column = grid_x(), row = grid_y(), plane = grid_z();
    if (column >= width || row >= height) return;
    int channel = plane % channels;
    float sum = bias[channel];
    for (int i = 0; i < size; i++) {
        for (int j = 0; j < size; j++) {
            int r = row + i - size / 2, c = column + j - size / 2;
            if (r >= 0 && r < height && c >= 0 && c < width) {
                sum += x[(plane * height + r) * width + c] *
                       filters[(channel * size + i) * size + j];
            }
        }
    }
    y[(plane * height + row) * width + column] = clamp(sum, 0.0f, 6.0f);
}

__device__ inline float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline float3 operator*(float3 a, float b) { return {a.x * b, a.y * b, a.z * b}; }
__device__ inline float squared(float3 a) { return a.x * a.x + a.y * a.y + a.z * a.z; }

KERNEL cloth(int width, int height, float stiffness, float dt, IN(float3) positions,
             IN(float3) velocities, OUT(float3) next_positions, OUT(float3) next_velocities) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    int i = y * width + x;
    float3 position = positions[i], velocity = velocities[i];
    float3 force = float3{0.0f, 0.0f, -9.81f} - velocity * 0.1f;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            int nx = x + dx, ny = y + dy;
            if ((dx == 0 && dy == 0) || nx < 0 || ny < 0 || nx >= width || ny >= height) continue;
            float3 spring = positions[ny * width + nx] - position;
            float length = sqrtf(squared(spring)), rest = sqrtf((float)(dx * dx + dy * dy));
            force = force + spring * (stiffness * (length - rest) / length);
        }
    }
    velocity = velocity + force * dt;
    next_positions[i] = position + velocity * dt;
    next_velocities[i] = velocity;
}

KERNEL particle_weights(int n, int points, int side, IN(double) xs, IN(double) ys, IN(int2) disk,
                        IN(u8) frame, OUT(double) weights) {
    int i = grid_x();
    if (i >= n) return;
    int x = (int)round(xs[i]), y = (int)round(ys[i]);
    double likelihood = 0.0;
    for (int k = 0; k < points; k++) {
        int2 offset = disk[k];
        int column = clamp(x + offset.x, 0, side - 1), row = clamp(y + offset.y, 0, side - 1);
        double pixel = frame[row * side + column];
        double dark = pixel - 100.0, bright = pixel - 228.0;
        likelihood += (dark * dark - bright * bright) / 5000.0;
    }
    weights[i] = exp(likelihood / points);
}

constexpr int TILE = 256;

KERNEL gravity(int n, float softening, IN(float4) bodies, OUT(float3) accelerations) {
    __shared__ float4 tile[TILE];
    int i = grid_x(), thread = threadIdx.x;
    float4 own = i < n ? bodies[i] : float4{};
    float3 pull = {};
    for (int start = 0; start < n; start += TILE) {
        tile[thread] = start + thread < n ? bodies[start + thread] : float4{};
        __syncthreads();
        for (int k = 0; k < TILE; k++) {
            float4 body = tile[k];
            float3 d = {body.x - own.x, body.y - own.y, body.z - own.z};
            float inverse = rsqrtf(squared(d) + softening);
            pull = pull + d * (body.w * inverse * inverse * inverse);
        }
        __syncthreads();
    }
    if (i < n) accelerations[i] = pull;
}

KERNEL byte_histogram(int n, IN(u8) bytes, OUT(unsigned) bins) {
    __shared__ unsigned counts[256];
    int thread = threadIdx.x;
    counts[thread] = 0;
    __syncthreads();
    for (int i = grid_x(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&counts[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&bins[thread], counts[thread]);
}

// The sum over a block of 128 threads, for each of them.
__device__ inline float block_sum(float value, float* parts) {
    for (int by = 16; by > 0; by /= 2) value += __shfl_xor_sync(0xffffffff, value, by);
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = value;
    __syncthreads();
    return parts[0] + parts[1] + parts[2] + parts[3];
}

KERNEL layernorm_backward(int channels, IN(float) dy, IN(float) x, IN(float) weight,
                          IN(float) means, IN(float) scales, OUT(float) dx) {
    __shared__ float parts[2][4];
    int row = blockIdx.x, thread = threadIdx.x;
    dy += row * channels, x += row * channels, dx += row * channels;
    float mean = means[row], scale = scales[row];
    float plain = 0.0f, weighted = 0.0f;
    for (int c = thread; c < channels; c += 128) {
        float gradient = weight[c] * dy[c];
        plain += gradient;
        weighted += gradient * (x[c] - mean) * scale;
    }
    plain = block_sum(plain, parts[0]) / channels;
    weighted = block_sum(weighted, parts[1]) / channels;
    for (int c = thread; c < channels; c += 128) {
        dx[c] = (weight[c] * dy[c] - plain - (x[c] - mean) * scale * weighted) * scale;
    }
}

KERNEL cluster_gain(int n, int dims, int candidate, IN(float) coordinates, IN(float) weights,
                    IN(int) owners, IN(float) costs, OUT(u8) switches, OUT(float) savings,
                    OUT(float) penalties) {
    int i = grid_x();
    if (i >= n) return;
    float distance = 0.0f;
    for (int d = 0; d < dims; d++) {
        float gap = coordinates[d * n + i] - coordinates[d * n + candidate];
        distance += gap * gap;
    }
    float change = distance * weights[i] - costs[i];
    if (change < 0.0f) {
        switches[i] = 1;
        savings[i] = -change;
    } else {
        atomicAdd(&penalties[owners[i]], change);
    }
}

KERNEL colour_graph(int nodes, IN(int) starts, IN(int) targets, IN(unsigned) priorities,
                    IN(int) colours, OUT(int) next) {
    int node = grid_x();
    if (node >= nodes) return;
    next[node] = colours[node];
    if (colours[node] >= 0) return;
    unsigned taken = 0;
    for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
        int other = targets[edge];
        if (colours[other] >= 0) taken |= 1u << colours[other];
        else if (priorities[other] > priorities[node]) return;
    }
    next[node] = __ffs(~taken) - 1;
}
