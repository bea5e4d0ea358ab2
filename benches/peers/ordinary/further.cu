// The kernels of further.rs.

typedef unsigned char u8;

constexpr float PI = 3.14159265358979323846f;

__device__ inline int clamp(int value, int low, int high) { return min(max(value, low), high); }

KERNEL fake_quantize(int n, int columns, IN(float) x, IN(float) scales, IN(int) zeros,
                     OUT(float) y) {
    int i = grid_x();
    if (i < n) {
        int row = i / columns;
        int level = clamp((int)roundf(x[i] / scales[row]) + zeros[row], 0, 255);
        y[i] = (level - zeros[row]) * scales[row];
    }
}

KERNEL focal_loss(int n, float alpha, float gamma, IN(float) logits, IN(u8) labels,
                  OUT(float) losses) {
    int i = grid_x();
    if (i >= n) return;
    float p = 1.0f / (1.0f + expf(-logits[i]));
    float right = labels[i] ? p : 1.0f - p, weight = labels[i] ? alpha : 1.0f - alpha;
    losses[i] = -weight * powf(1.0f - right, gamma) * logf(fmaxf(right, 1e-7f));
}

struct Quaternion {
    float w, x, y, z;

    __device__ Quaternion normalized() const {
        float scale = 1.0f / sqrtf(w * w + x * x + y * y + z * z);
        return {w * scale, x * scale, y * scale, z * scale};
    }

    __device__ Quaternion operator*(Quaternion q) const {
        return {w * q.w - x * q.x - y * q.y - z * q.z, w * q.x + x * q.w + y * q.z - z * q.y,
                w * q.y - x * q.z + y * q.w + z * q.x, w * q.z + x * q.y - y * q.x + z * q.w};
    }
};

KERNEL spin_bodies(int n, float dt, IN(float3) spins, OUT(Quaternion) attitudes) {
    int i = grid_x();
    if (i >= n) return;
    float3 v = spins[i];
    float speed = sqrtf(v.x * v.x + v.y * v.y + v.z * v.z);
    if (speed > 1e-6f) {
        float sine, cosine;
        sincosf(0.5f * speed * dt, &sine, &cosine);
        float s = sine / speed;
        Quaternion turn = {cosine, v.x * s, v.y * s, v.z * s};
        attitudes[i] = (turn * attitudes[i]).normalized();
    }
}

KERNEL harris(int width, int height, float k, IN(float) dx, IN(float) dy, OUT(float) response) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    if (x < 2 || y < 2 || x + 2 >= width || y + 2 >= height) {
        response[y * width + x] = 0.0f;
        return;
    }
    float xx = 0.0f, yy = 0.0f, xy = 0.0f;
    for (int row = y - 2; row <= y + 2; row++) {
        for (int column = x - 2; column <= x + 2; column++) {
            float gx = dx[row * width + column], gy = dy[row * width + column];
            xx += gx * gx;
            yy += gy * gy;
            xy += gx * gy;
        }
    }
    response[y * width + x] = xx * yy - xy * xy - k * (xx + yy) * (xx + yy);
}

KERNEL stereo_disparity(int width, int height, int levels, IN(u8) left, IN(u8) right,
                        OUT(u8) disparities) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    auto pixel = [&](const u8* image, int x, int y) -> int {
        return image[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
    };
    int best = 0, least = 0x7fffffff;
    for (int d = 0; d < levels; d++) {
        int cost = 0;
        for (int j = -2; j <= 2; j++) {
            for (int i = -2; i <= 2; i++) {
                cost += abs(pixel(left, x + i, y + j) - pixel(right, x + i - d, y + j));
            }
        }
        if (cost < least) {
            best = d;
            least = cost;
        }
    }
    disparities[y * width + x] = best;
}

KERNEL recursive_blur(int width, int height, float decay, IN(float) image, OUT(float) out) {
    int x = grid_x();
    if (x >= width) return;
    float state = image[x];
    for (int y = 0; y < height; y++) {
        state = (1.0f - decay) * image[y * width + x] + decay * state;
        out[y * width + x] = state;
    }
    state = image[(height - 1) * width + x];
    for (int y = height - 1; y >= 0; y--) {
        state = (1.0f - decay) * image[y * width + x] + decay * state;
        out[y * width + x] = 0.5f * (out[y * width + x] + state);
    }
}

__device__ inline float heaviside(float z) { return atanf(z) / PI + 0.5f; }

KERNEL gradient_flow(int width, int height, float vx, float vy, IN(float) edges, IN(float) flow,
                     OUT(float) next) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    int west = max(x - 1, 0), east = min(x + 1, width - 1);
    int north = max(y - 1, 0), south = min(y + 1, height - 1);
    int i = y * width + x;
    int columns[] = {west, east, x, x}, rows[] = {y, y, north, south};
    float speeds[] = {-vx, vx, -vy, vy};
    float pull = 0.0f;
    for (int k = 0; k < 4; k++) {
        float step = flow[rows[k] * width + columns[k]] - flow[i];
        pull += heaviside(10.0f * step * speeds[k]) * step;
    }
    float value = flow[i] + 0.1f * pull;
    next[i] = value - 0.2f * edges[i] * (value - edges[i]);
}

KERNEL symm(int m, int n, float alpha, float beta, IN(float) a, IN(float) b, OUT(float) c) {
    int j = grid_x(), i = grid_y();
    if (i < m && j < n) {
        float sum = 0.0f;
        for (int k = 0; k < m; k++) {
            float entry = k <= i ? a[i * m + k] : a[k * m + i];
            sum += entry * b[k * n + j];
        }
        c[i * n + j] = alpha * sum + beta * c[i * n + j];
    }
}

KERNEL nussinov(int batch, int len, int span, IN(u8) bases, OUT(int) table) {
    int i = grid_x(), strand = grid_y();
    int j = i + span;
    if (j >= len || strand >= batch) return;
    auto at = [&](int row, int column) { return (strand * len + row) * len + column; };
    bool pairs = bases[strand * len + i] + bases[strand * len + j] == 3;
    int best = table[at(i + 1, j - 1)] + pairs;
    for (int k = i; k < j; k++) best = max(best, table[at(i, k)] + table[at(k + 1, j)]);
    table[at(i, j)] = best;
}

KERNEL l1_smoother(int n, double omega, IN(int) starts, IN(int) columns, IN(double) values,
                   IN(double) b, IN(double) x, OUT(double) next) {
    int row = grid_x();
    if (row >= n) return;
    int start = starts[row], end = starts[row + 1];
    double residual = b[row], norm = 0.0;
    for (int k = start; k < end; k++) {
        residual -= values[k] * x[columns[k]];
        norm += fabs(values[k]);
    }
    next[row] = x[row] + omega * residual / norm;
}

KERNEL linear_backward(int tokens, int inputs, int outputs, IN(float) dout, IN(float) x,
                       OUT(float) dweight, OUT(float) dbias) {
    int i = grid_x(), o = grid_y();
    if (i >= inputs || o >= outputs) return;
    float sum = 0.0f;
    for (int t = 0; t < tokens; t++) sum += dout[t * outputs + o] * x[t * inputs + i];
    dweight[o * inputs + i] = sum;
    if (i == 0) {
        float total = 0.0f;
        for (int t = 0; t < tokens; t++) total += dout[t * outputs + o];
        dbias[o] = total;
    }
}

KERNEL embedding_bag(int bags, int dim, IN(int) offsets, IN(int) ids, IN(float) table,
                     OUT(float) out) {
    int d = grid_x(), bag = grid_y();
    if (d >= dim || bag >= bags) return;
    int start = offsets[bag], end = offsets[bag + 1];
    float sum = 0.0f;
    for (int k = start; k < end; k++) sum += table[ids[k] * dim + d];
    out[bag * dim + d] = start == end ? 0.0f : sum / (end - start);
}

constexpr int TOP = 4;

KERNEL route_experts(int tokens, int experts, IN(float) logits, OUT(int) chosen, OUT(float) gates) {
    int token = grid_x();
    if (token >= tokens) return;
    float scores[TOP];
    int ids[TOP] = {};
    for (int k = 0; k < TOP; k++) scores[k] = -INFINITY;
    for (int expert = 0; expert < experts; expert++) {
        float logit = logits[token * experts + expert];
        if (logit > scores[TOP - 1]) {
            int k = TOP - 1;
            while (k > 0 && logit > scores[k - 1]) {
                scores[k] = scores[k - 1];
                ids[k] = ids[k - 1];
                k--;
            }
            scores[k] = logit;
            ids[k] = expert;
        }
    }
    float weights[TOP], total = 0.0f;
    for (int k = 0; k < TOP; k++) {
        weights[k] = expf(scores[k] - scores[0]);
        total += weights[k];
    }
    for (int k = 0; k < TOP; k++) {
        chosen[token * TOP + k] = ids[k];
        gates[token * TOP + k] = weights[k] / total;
    }
}

__device__ inline float cube(float x) { return x * x * x; }

KERNEL sph_density(int n, int side, float mass, IN(float3) positions, IN(int) starts,
                   OUT(float) densities) {
    int i = grid_x();
    if (i >= n) return;
    float3 p = positions[i];
    float h = 1.0f / side;
    int cx = p.x * side, cy = p.y * side, cz = p.z * side;
    float sum = 0.0f;
    for (int z = max(cz - 1, 0); z < min(cz + 2, side); z++) {
        for (int y = max(cy - 1, 0); y < min(cy + 2, side); y++) {
            for (int x = max(cx - 1, 0); x < min(cx + 2, side); x++) {
                int cell = (z * side + y) * side + x;
                for (int j = starts[cell]; j < starts[cell + 1]; j++) {
                    float3 q = positions[j];
                    float dx = p.x - q.x, dy = p.y - q.y, dz = p.z - q.z;
                    float r2 = dx * dx + dy * dy + dz * dz;
                    if (r2 < h * h) sum += cube(h * h - r2);
                }
            }
        }
    }
    densities[i] = mass * 315.0f / (64.0f * PI * cube(cube(h))) * sum;
}

constexpr double GAMMA = 1.4;

struct Gas {
    double at[3];
};

__device__ inline Gas gas_flux(Gas gas, double& u, double& sound) {
    double density = gas.at[0], momentum = gas.at[1], energy = gas.at[2];
    u = momentum / density;
    double p = (GAMMA - 1.0) * (energy - 0.5 * momentum * u);
    sound = sqrt(GAMMA * p / density);
    return {{momentum, momentum * u + p, (energy + p) * u}};
}

__device__ inline Gas hll(Gas left, Gas right) {
    double ul, cl, ur, cr;
    Gas fl = gas_flux(left, ul, cl), fr = gas_flux(right, ur, cr);
    double slow = fmin(ul - cl, ur - cr), fast = fmax(ul + cl, ur + cr);
    if (slow >= 0.0) return fl;
    if (fast <= 0.0) return fr;
    Gas flux;
    for (int k = 0; k < 3; k++) {
        double jump = right.at[k] - left.at[k];
        flux.at[k] = (fast * fl.at[k] - slow * fr.at[k] + slow * fast * jump) / (fast - slow);
    }
    return flux;
}

KERNEL shock_tube(int n, double courant, IN(Gas) cells, OUT(Gas) next) {
    int i = grid_x();
    if (i >= n) return;
    Gas own = cells[i];
    Gas inflow = hll(cells[max(i - 1, 0)], own);
    Gas outflow = hll(own, cells[min(i + 1, n - 1)]);
    for (int k = 0; k < 3; k++) {
        next[i].at[k] = own.at[k] - courant * (outflow.at[k] - inflow.at[k]);
    }
}

KERNEL eigenvalues(int batch, int n, IN(float) diagonals, IN(float) offs, OUT(float) values) {
    int i = grid_x();
    if (i >= batch * n) return;
    int matrix = i / n, rank = i % n;
    const float* diagonal = diagonals + matrix * n;
    const float* off = offs + matrix * n;
    float low = -3.0f, high = 3.0f;
    while (high - low > 1e-5f) {
        float middle = 0.5f * (low + high);
        float pivot = diagonal[0] - middle;
        int below = pivot < 0.0f;
        for (int k = 1; k < n; k++) {
            if (pivot == 0.0f) pivot = 1e-20f;
            pivot = diagonal[k] - middle - off[k] * off[k] / pivot;
            if (pivot < 0.0f) below++;
        }
        if (below > rank) {
            high = middle;
        } else {
            low = middle;
        }
    }
    values[i] = 0.5f * (low + high);
}

template <class Test>
__device__ inline int partition_point(const unsigned* keys, int len, Test test) {
    int low = 0, high = len;
    while (low < high) {
        int middle = (low + high) / 2;
        if (test(keys[middle])) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

KERNEL merge_runs(int n, int run, IN(unsigned) keys, IN(unsigned) values, OUT(unsigned) out_keys,
                  OUT(unsigned) out_values) {
    int i = grid_x();
    if (i >= n) return;
    int start = i / (2 * run) * (2 * run);
    int middle = min(start + run, n), end = min(start + 2 * run, n);
    unsigned key = keys[i];
    int place;
    if (i < middle) {
        auto below = [=](unsigned other) { return other < key; };
        place = i + partition_point(keys + middle, end - middle, below);
    } else {
        auto at_most = [=](unsigned other) { return other <= key; };
        place = i - run + partition_point(keys + start, middle - start, at_most);
    }
    out_keys[place] = key;
    out_values[place] = values[i];
}

KERNEL group_norm(int groups, int channels, int area, IN(float) x, IN(float) gamma, IN(float) beta,
                  OUT(float) y) {
    __shared__ float sums[256], squares[256];
    int thread = threadIdx.x, depth = channels / groups;
    int len = depth * area;
    int base = blockIdx.x * len, first = blockIdx.x % groups * depth;
    float sum = 0.0f, square = 0.0f;
    for (int k = thread; k < len; k += 256) {
        sum += x[base + k];
        square += x[base + k] * x[base + k];
    }
    sums[thread] = sum;
    squares[thread] = square;
    __syncthreads();
    for (int half = 128; half > 0; half /= 2) {
        if (thread < half) {
            sums[thread] += sums[thread + half];
            squares[thread] += squares[thread + half];
        }
        __syncthreads();
    }
    float mean = sums[0] / len;
    float scale = 1.0f / sqrtf(squares[0] / len - mean * mean + 1e-5f);
    for (int k = thread; k < len; k += 256) {
        int channel = first + k / area;
        float value = (x[base + k] - mean) * scale * gamma[channel] + beta[channel];
        y[base + k] = value / (1.0f + expf(-value));
    }
}

constexpr int WALSH = 1024;

KERNEL walsh(IN(float) x, OUT(float) y) {
    __shared__ float data[WALSH];
    int thread = threadIdx.x, base = blockIdx.x * WALSH;
    for (int k = thread; k < WALSH; k += blockDim.x) data[k] = x[base + k];
    for (int stride = WALSH / 2; stride > 0; stride >>= 1) {
        __syncthreads();
        for (int pair = thread; pair < WALSH / 2; pair += blockDim.x) {
            int low = pair & (stride - 1);
            int i = ((pair - low) << 1) + low;
            float a = data[i], b = data[i + stride];
            data[i] = a + b;
            data[i + stride] = a - b;
        }
    }
    __syncthreads();
    for (int k = thread; k < WALSH; k += blockDim.x) y[base + k] = data[k];
}

constexpr int TILE = 16;

KERNEL rbf_gram(int m, int n, int dim, float gamma, IN(float) a, IN(float) b, OUT(float) gram) {
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE + 1];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty, column = blockIdx.x * TILE + tx;
    int loaded = blockIdx.x * TILE + ty;
    float distance = 0.0f;
    for (int tile = 0; tile < (dim + TILE - 1) / TILE; tile++) {
        int k = tile * TILE + tx;
        tile_a[ty][tx] = row < m && k < dim ? a[row * dim + k] : 0.0f;
        tile_b[ty][tx] = loaded < n && k < dim ? b[loaded * dim + k] : 0.0f;
        __syncthreads();
        for (int j = 0; j < TILE; j++) {
            float step = tile_a[ty][j] - tile_b[tx][j];
            distance += step * step;
        }
        __syncthreads();
    }
    if (row < m && column < n) gram[row * n + column] = expf(-gamma * distance);
}
