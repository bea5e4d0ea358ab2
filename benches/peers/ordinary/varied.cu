// The kernels of varied.rs.

typedef unsigned char u8;
typedef unsigned long long u64;

__device__ inline unsigned pcg(unsigned input) {
    unsigned state = input * 747796405u + 2891336453u;
    unsigned word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
    return (word >> 22) ^ word;
}

KERNEL dropout(int n, unsigned seed, float rate, IN(float) x, OUT(float) y, OUT(u8) mask) {
    int i = grid_x();
    if (i >= n) return;
    float uniform = (pcg(i ^ pcg(seed)) >> 8) / 16777216.0f;
    bool keep = uniform >= rate;
    y[i] = keep ? x[i] / (1.0f - rate) : 0.0f;
    mask[i] = keep;
}

struct Hsv {
    float hue, saturation, value;
};

KERNEL rgb_to_hsv(int n, IN(uchar3) rgb, OUT(Hsv) hsv) {
    int i = grid_x();
    if (i >= n) return;
    uchar3 pixel = rgb[i];
    float r = pixel.x / 255.0f, g = pixel.y / 255.0f, b = pixel.z / 255.0f;
    float value = fmaxf(fmaxf(r, g), b);
    float range = value - fminf(fminf(r, g), b);
    float sector;
    if (range == 0.0f) sector = 0.0f;
    else if (value == r) sector = (g - b) / range;
    else if (value == g) sector = (b - r) / range + 2.0f;
    else sector = (r - g) / range + 4.0f;
    float hue = 60.0f * (sector < 0.0f ? sector + 6.0f : sector);
    float saturation = value > 0.0f ? range / value : 0.0f;
    hsv[i] = {hue, saturation, value};
}

__device__ inline float2 multiply(float2 a, float2 b) {
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

KERNEL modulate(int n, float gain, IN(float2) filter, IN(float2) signal, OUT(float2) out) {
    for (int i = grid_x(); i < n; i += gridDim.x * blockDim.x) {
        float2 product = multiply(filter[i], signal[i]);
        out[i] = make_float2(product.x * gain, product.y * gain);
    }
}

KERNEL dilate(int width, int height, int radius, IN(u8) image, IN(u8) shape, OUT(u8) out) {
    int x = grid_x(), y = grid_y(), side = 2 * radius + 1;
    if (x >= width || y >= height) return;
    int brightest = 0;
    for (int i = 0; i < side; i++) {
        for (int j = 0; j < side; j++) {
            int row = y + i - radius, column = x + j - radius;
            bool inside = row >= 0 && row < height && column >= 0 && column < width;
            if (inside && shape[i * side + j] != 0) {
                brightest = max((int)image[row * width + column], brightest);
            }
        }
    }
    out[y * width + x] = brightest;
}

__device__ inline int clamp(int value, int low, int high) { return min(max(value, low), high); }

constexpr int SEARCH = 3, PATCH = 1;

KERNEL non_local_means(int width, int height, float strength, IN(float) image, OUT(float) out) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    auto pixel = [&](int x, int y) {
        return image[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
    };
    float sum = 0.0f, total = 0.0f;
    for (int dy = -SEARCH; dy <= SEARCH; dy++) {
        for (int dx = -SEARCH; dx <= SEARCH; dx++) {
            float distance = 0.0f;
            for (int v = -PATCH; v <= PATCH; v++) {
                for (int u = -PATCH; u <= PATCH; u++) {
                    float gap = pixel(x + u, y + v) - pixel(x + dx + u, y + dy + v);
                    distance += gap * gap;
                }
            }
            float weight = expf(-distance / (strength * strength));
            sum += weight * pixel(x + dx, y + dy);
            total += weight;
        }
    }
    out[y * width + x] = sum / total;
}

__device__ inline void catmull_rom(float t, float weights[4]) {
    weights[0] = ((-0.5f * t + 1.0f) * t - 0.5f) * t;
    weights[1] = (1.5f * t - 2.5f) * t * t + 1.0f;
    weights[2] = ((-1.5f * t + 2.0f) * t + 0.5f) * t;
    weights[3] = (0.5f * t - 0.5f) * t * t;
}

KERNEL resize_bicubic(int from_width, int from_height, int width, int height, IN(float) image,
                      OUT(float) out) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    float sx = (x + 0.5f) * ((float)from_width / width) - 0.5f;
    float sy = (y + 0.5f) * ((float)from_height / height) - 0.5f;
    float left = floorf(sx), top = floorf(sy), across[4], down[4];
    catmull_rom(sx - left, across);
    catmull_rom(sy - top, down);
    float value = 0.0f;
    for (int i = 0; i < 4; i++) {
        int row = clamp((int)top + i - 1, 0, from_height - 1);
        for (int j = 0; j < 4; j++) {
            int column = clamp((int)left + j - 1, 0, from_width - 1);
            value += down[i] * across[j] * image[row * from_width + column];
        }
    }
    out[y * width + x] = value;
}

KERNEL red_black(int n, int colour, double omega, double h, IN(double) source, OUT(double) u) {
    int x = grid_x(), y = grid_y();
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1 && (x + y) % 2 == colour) {
        int i = y * n + x;
        double relaxed = 0.25 * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] - h * h * source[i]);
        u[i] += omega * (relaxed - u[i]);
    }
}

KERNEL doitgen(int nq, int np, IN(float) a, IN(float) c4, OUT(float) sum) {
    int p = grid_x(), q = grid_y(), r = grid_z();
    if (p >= np || q >= nq) return;
    float total = 0.0f;
    for (int s = 0; s < np; s++) total += a[(r * nq + q) * np + s] * c4[s * np + p];
    sum[(r * nq + q) * np + p] = total;
}

KERNEL floyd_warshall(int n, int k, IN(unsigned) distances, OUT(unsigned) next, OUT(int) via) {
    int j = grid_x(), i = grid_y();
    if (i >= n || j >= n) return;
    unsigned direct = distances[i * n + j], detour = distances[i * n + k] + distances[k * n + j];
    next[i * n + j] = min(direct, detour);
    if (detour < direct) via[i * n + j] = k;
}

KERNEL sddmm(int n, int rank, IN(int) rows, IN(int) columns, IN(float) values, IN(float) left,
             IN(float) right, OUT(float) out) {
    int entry = grid_x();
    if (entry >= n) return;
    const float* a = left + rows[entry] * rank;
    const float* b = right + columns[entry] * rank;
    float dot = 0.0f;
    for (int k = 0; k < rank; k++) dot += a[k] * b[k];
    out[entry] = values[entry] * dot;
}

KERNEL column_moments(int rows, int columns, IN(float) data, OUT(float) means,
                      OUT(float) deviations) {
    int j = grid_x();
    if (j < columns) {
        float sum = 0.0f, squares = 0.0f;
        for (int i = 0; i < rows; i++) sum += data[i * columns + j];
        float mean = sum / rows;
        for (int i = 0; i < rows; i++) {
            float gap = data[i * columns + j] - mean;
            squares += gap * gap;
        }
        float deviation = sqrtf(squares / rows);
        means[j] = mean;
        deviations[j] = deviation <= 0.005f ? 1.0f : deviation;
    }
}

KERNEL im2col(int channels, int height, int width, int size, int pad, int stride, IN(float) image,
              OUT(float) patches) {
    int index = grid_x();
    int rows = (height + 2 * pad - size) / stride + 1;
    int columns = (width + 2 * pad - size) / stride + 1;
    if (index >= channels * rows * columns) return;
    int channel = index / columns / rows, row = index / columns % rows, column = index % columns;
    int to = (channel * size * size * rows + row) * columns + column;
    for (int i = 0; i < size; i++) {
        for (int j = 0; j < size; j++) {
            int y = row * stride - pad + i, x = column * stride - pad + j;
            bool inside = y >= 0 && x >= 0 && y < height && x < width;
            patches[to] = inside ? image[(channel * height + y) * width + x] : 0.0f;
            to += rows * columns;
        }
    }
}

KERNEL attention_values(int n, int tokens, int heads, int size, IN(float) attention, IN(float) qkv,
                        OUT(float) out) {
    int i = grid_x(), channels = heads * size;
    if (i >= n) return;
    int sample = i / channels / tokens, token = i / channels % tokens, channel = i % channels;
    const float* row = attention + ((sample * heads + channel / size) * tokens + token) * tokens;
    float sum = 0.0f;
    for (int other = 0; other <= token; other++) {
        sum += row[other] * qkv[((sample * tokens + other) * 3 + 2) * channels + channel];
    }
    out[i] = sum;
}

KERNEL back_project(int side, int angles, int bins, IN(float) sines, IN(float) cosines,
                    IN(float) sinogram, OUT(float) image) {
    int column = grid_x(), row = grid_y();
    if (column >= side || row >= side) return;
    float x = column - 0.5f * side, y = row - 0.5f * side;
    float sum = 0.0f;
    for (int angle = 0; angle < angles; angle++) {
        float t = x * cosines[angle] + y * sines[angle] + 0.5f * bins;
        if (t >= 0.0f && t < bins - 1) {
            float share = t - floorf(t);
            int at = angle * bins + (int)t;
            sum += (1.0f - share) * sinogram[at] + share * sinogram[at + 1];
        }
    }
    image[row * side + column] = sum * 3.14159265f / angles;
}

template <int N, class F>
__device__ inline void runge_kutta(double (&y)[N], double dt, F f) {
    double k1[N], k2[N], k3[N], k4[N], ahead[N];
    f(y, k1);
    for (int i = 0; i < N; i++) ahead[i] = y[i] + 0.5 * dt * k1[i];
    f(ahead, k2);
    for (int i = 0; i < N; i++) ahead[i] = y[i] + 0.5 * dt * k2[i];
    f(ahead, k3);
    for (int i = 0; i < N; i++) ahead[i] = y[i] + dt * k3[i];
    f(ahead, k4);
    for (int i = 0; i < N; i++) y[i] += dt / 6.0 * (k1[i] + 2.0 * k2[i] + 2.0 * k3[i] + k4[i]);
}

struct Rates {
    double birth, hunting, death, feeding;
};

KERNEL predator_prey(int n, int steps, double dt, IN(Rates) rates, IN(double2) starts,
                     OUT(double2) ends) {
    int i = grid_x();
    if (i >= n) return;
    Rates own = rates[i];
    double2 start = starts[i];
    double state[2] = {start.x, start.y};
    for (int step = 0; step < steps; step++) {
        runge_kutta(state, dt, [&](const double* y, double* slope) {
            slope[0] = y[0] * (own.birth - own.hunting * y[1]);
            slope[1] = y[1] * (own.feeding * y[0] - own.death);
        });
    }
    ends[i] = {state[0], state[1]};
}

constexpr int SPAN = 512;

KERNEL scan_blocks(int n, IN(unsigned) x, OUT(unsigned) sums, OUT(unsigned) totals) {
    __shared__ unsigned tree[SPAN];
    int start = blockIdx.x * SPAN, thread = threadIdx.x, other = thread + SPAN / 2;
    tree[thread] = start + thread < n ? x[start + thread] : 0;
    tree[other] = start + other < n ? x[start + other] : 0;
    for (int stride = 1; stride < SPAN; stride *= 2) {
        __syncthreads();
        int i = (thread + 1) * 2 * stride - 1;
        if (i < SPAN) tree[i] += tree[i - stride];
    }
    if (thread == 0) {
        totals[blockIdx.x] = tree[SPAN - 1];
        tree[SPAN - 1] = 0;
    }
    for (int stride = SPAN / 2; stride > 0; stride /= 2) {
        __syncthreads();
        int i = (thread + 1) * 2 * stride - 1;
        if (i < SPAN) {
            unsigned left = tree[i - stride];
            tree[i - stride] = tree[i];
            tree[i] += left;
        }
    }
    __syncthreads();
    if (start + thread < n) sums[start + thread] = tree[thread];
    if (start + other < n) sums[start + other] = tree[other];
}

constexpr int TILE = 16, HALO = 2, PADDED = TILE + 2 * HALO;

KERNEL convolve_tiled(int width, int height, IN(float) image, IN(float) weights, OUT(float) out) {
    __shared__ float tile[PADDED][PADDED];
    int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (int i = ty; i < PADDED; i += TILE) {
        for (int j = tx; j < PADDED; j += TILE) {
            int y = clamp(top + i - HALO, 0, height - 1), x = clamp(left + j - HALO, 0, width - 1);
            tile[i][j] = image[y * width + x];
        }
    }
    __syncthreads();
    int x = left + tx, y = top + ty;
    if (x < width && y < height) {
        float sum = 0.0f;
        for (int i = 0; i <= 2 * HALO; i++) {
            for (int j = 0; j <= 2 * HALO; j++) {
                sum += weights[i * (2 * HALO + 1) + j] * tile[ty + i][tx + j];
            }
        }
        out[y * width + x] = sum;
    }
}

KERNEL spmv_vector(int rows, IN(int) starts, IN(int) columns, IN(float) values, IN(float) x,
                   OUT(float) y) {
    int lane = threadIdx.x % 32, warps = gridDim.x * blockDim.x / 32;
    for (int row = grid_x() / 32; row < rows; row += warps) {
        int start = starts[row], end = starts[row + 1];
        float sum = 0.0f;
        for (int k = start + lane; k < end; k += 32) sum += values[k] * x[columns[k]];
        for (int by = 16; by > 0; by /= 2) sum += __shfl_xor_sync(0xffffffff, sum, by);
        if (lane == 0) y[row] = sum;
    }
}

constexpr u64 EMPTY = 0;

__device__ inline u64 scramble(u64 key) {
    key = (key ^ (key >> 33)) * 0xff51afd7ed558ccdull;
    key = (key ^ (key >> 33)) * 0xc4ceb9fe1a85ec53ull;
    return key ^ (key >> 33);
}

KERNEL hash_lookup(int n, int capacity, IN(u64) keys, IN(unsigned) values, IN(u64) queries,
                   OUT(unsigned) found) {
    int i = grid_x();
    if (i >= n) return;
    u64 query = queries[i];
    int slot = scramble(query) & (capacity - 1);
    unsigned value = 0xffffffff;
    while (true) {
        u64 key = keys[slot];
        if (key == query) {
            value = values[slot];
            break;
        }
        if (key == EMPTY) break;
        slot = (slot + 1) & (capacity - 1);
    }
    found[i] = value;
}

struct Node {
    int feature;
    float value;
    int left, right;
};

KERNEL random_forest(int n, int features, int trees, IN(Node) nodes, IN(int) roots,
                     IN(float) samples, OUT(float) scores) {
    int i = grid_x();
    if (i >= n) return;
    const float* sample = samples + i * features;
    float sum = 0.0f;
    for (int tree = 0; tree < trees; tree++) {
        Node node = nodes[roots[tree]];
        while (node.feature >= 0) {
            node = nodes[sample[node.feature] < node.value ? node.left : node.right];
        }
        sum += node.value;
    }
    scores[i] = sum / trees;
}
