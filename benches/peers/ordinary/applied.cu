// The kernels of applied.rs.

typedef unsigned char u8;

KERNEL batch_norm(int n, int channels, int area, IN(float) x, IN(float) mean, IN(float) variance,
                  IN(float) gamma, IN(float) beta, OUT(float) y) {
    int i = grid_x();
    if (i < n) {
        int c = i / area % channels;
        float normal = (x[i] - mean[c]) / sqrtf(variance[c] + 1e-5f);
        y[i] = fmaxf(gamma[c] * normal + beta[c], 0.0f);
    }
}

KERNEL izhikevich(int n, float dt, IN(float) current, OUT(float) v, OUT(float) u, OUT(u8) spiked) {
    int i = grid_x();
    if (i >= n) return;
    float potential = v[i], recovery = u[i];
    potential +=
        dt * (0.04f * potential * potential + 5.0f * potential + 140.0f - recovery + current[i]);
    recovery += dt * 0.02f * (0.2f * potential - recovery);
    bool fires = potential >= 30.0f;
    if (fires) {
        potential = -65.0f;
        recovery += 8.0f;
    }
    v[i] = potential;
    u[i] = recovery;
    spiked[i] = fires;
}

constexpr double PI = 3.14159265358979323846;

__device__ inline double radians(double degrees) { return degrees * (PI / 180.0); }

KERNEL haversine(int n, double lat, double lon, IN(double) lats, IN(double) lons, OUT(double) km) {
    int i = grid_x();
    if (i >= n) return;
    double north = sin(radians(lats[i] - lat) / 2.0);
    double east = sin(radians(lons[i] - lon) / 2.0);
    double a = north * north + cos(radians(lat)) * cos(radians(lats[i])) * east * east;
    km[i] = 2.0 * 6371.0 * asin(fmin(sqrt(a), 1.0));
}

__device__ inline int clamp(int value, int low, int high) { return min(max(value, low), high); }
__device__ inline u8 to_byte(int value) { return clamp((value + 128) >> 8, 0, 255); }

KERNEL nv12_to_rgba(int width, int height, IN(u8) luma, IN(u8) chroma, OUT(uchar4) rgba) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    int pair = y / 2 * width + x / 2 * 2;
    int c = 298 * (luma[y * width + x] - 16);
    int d = chroma[pair] - 128, e = chroma[pair + 1] - 128;
    rgba[y * width + x] = make_uchar4(to_byte(c + 409 * e), to_byte(c - 100 * d - 208 * e),
                                      to_byte(c + 516 * d), 255);
}

KERNEL gray_scott(int width, int height, float feed, float kill, IN(float) u, IN(float) v,
                  OUT(float) next_u, OUT(float) next_v) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    int left = (x + width - 1) % width, right = (x + 1) % width;
    int up = (y + height - 1) % height, down = (y + 1) % height;
    int i = y * width + x;
    auto laplacian = [&](const float* f) {
        return f[y * width + left] + f[y * width + right] + f[up * width + x] +
               f[down * width + x] - 4.0f * f[i];
    };
    float reaction = u[i] * v[i] * v[i];
    next_u[i] = u[i] + 0.16f * laplacian(u) - reaction + feed * (1.0f - u[i]);
    next_v[i] = v[i] + 0.08f * laplacian(v) + reaction - (feed + kill) * v[i];
}

KERNEL bilateral(int width, int height, int radius, float sigma_space, float sigma_range,
                 IN(float) image, OUT(float) out) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    float centre = image[y * width + x];
    float space = -0.5f / (sigma_space * sigma_space), range = -0.5f / (sigma_range * sigma_range);
    float sum = 0.0f, total = 0.0f;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            int column = clamp(x + dx, 0, width - 1), row = clamp(y + dy, 0, height - 1);
            float value = image[row * width + column];
            float step = value - centre;
            float weight = expf((dx * dx + dy * dy) * space + step * step * range);
            sum += weight * value;
            total += weight;
        }
    }
    out[y * width + x] = sum / total;
}

KERNEL max_pool(int n, int height, int width, IN(float) x, OUT(float) y) {
    int i = grid_x();
    if (i >= n) return;
    int rows = (height + 1) / 2, columns = (width + 1) / 2;
    int plane = i / columns / rows, row = i / columns % rows, column = i % columns;
    float best = -INFINITY;
    for (int r = max(2 * row - 1, 0); r < min(2 * row + 2, height); r++) {
        for (int c = max(2 * column - 1, 0); c < min(2 * column + 2, width); c++) {
            best = fmaxf(best, x[(plane * height + r) * width + c]);
        }
    }
    y[i] = best;
}

KERNEL rotate(int width, int height, float sin, float cos, IN(float) image, OUT(float) out) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    float cx = width * 0.5f, cy = height * 0.5f;
    float dx = x - cx, dy = y - cy;
    float sx = cos * dx + sin * dy + cx, sy = cos * dy - sin * dx + cy;
    float value = 0.0f;
    if (sx >= 0.0f && sy >= 0.0f && sx < width - 1 && sy < height - 1) {
        int column = (int)sx, row = (int)sy;
        float fx = sx - column, fy = sy - row;
        int at = row * width + column;
        float top = image[at] * (1.0f - fx) + image[at + 1] * fx;
        float bottom = image[at + width] * (1.0f - fx) + image[at + width + 1] * fx;
        value = top * (1.0f - fy) + bottom * fy;
    }
    out[y * width + x] = value;
}

KERNEL fir_decimate(int n, int len, int factor, IN(float) signal, IN(float) taps, OUT(float) out) {
    int i = grid_x();
    if (i >= n) return;
    const float* window = signal + i * factor;
    float sum = 0.0f;
    for (int k = 0; k < len; k++) sum += window[len - 1 - k] * taps[k];
    out[i] = sum;
}

__constant__ unsigned SHA_START[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

__constant__ unsigned SHA_ROUNDS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

__device__ inline unsigned rotr(unsigned x, int by) { return (x >> by) | (x << (32 - by)); }

KERNEL sha256(int n, IN(unsigned) keys, OUT(unsigned) digests) {
    int i = grid_x();
    if (i >= n) return;
    unsigned w[64] = {};
    for (int k = 0; k < 8; k++) w[k] = keys[i * 8 + k];
    w[8] = 0x80000000;
    w[15] = 256;
#pragma unroll
    for (int t = 16; t < 64; t++) {
        unsigned s0 = rotr(w[t - 15], 7) ^ rotr(w[t - 15], 18) ^ (w[t - 15] >> 3);
        unsigned s1 = rotr(w[t - 2], 17) ^ rotr(w[t - 2], 19) ^ (w[t - 2] >> 10);
        w[t] = w[t - 16] + s0 + w[t - 7] + s1;
    }
    unsigned a = SHA_START[0], b = SHA_START[1], c = SHA_START[2], d = SHA_START[3];
    unsigned e = SHA_START[4], f = SHA_START[5], g = SHA_START[6], h = SHA_START[7];
#pragma unroll
    for (int t = 0; t < 64; t++) {
        unsigned s1 = rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25);
        unsigned choice = (e & f) ^ (~e & g);
        unsigned t1 = h + s1 + choice + SHA_ROUNDS[t] + w[t];
        unsigned s0 = rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22);
        unsigned t2 = s0 + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
    }
    unsigned state[8] = {a, b, c, d, e, f, g, h};
    for (int k = 0; k < 8; k++) digests[i * 8 + k] = SHA_START[k] + state[k];
}

__device__ inline float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

__device__ inline float3 cross(float3 a, float3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

struct Triangle {
    float3 a, b, c;
};

__device__ inline bool intersect(float3 origin, float3 direction, Triangle triangle, float& t) {
    float3 ab = triangle.b - triangle.a, ac = triangle.c - triangle.a;
    float3 p = cross(direction, ac);
    float determinant = dot(ab, p);
    if (fabsf(determinant) < 1e-7f) return false;
    float inverse = 1.0f / determinant;
    float3 s = origin - triangle.a;
    float u = dot(s, p) * inverse;
    if (u < 0.0f || u > 1.0f) return false;
    float3 q = cross(s, ab);
    float v = dot(direction, q) * inverse;
    if (v < 0.0f || u + v > 1.0f) return false;
    t = dot(ac, q) * inverse;
    return t > 1e-4f;
}

KERNEL ray_cast(int n, int count, IN(float3) origins, IN(float3) directions, IN(Triangle) triangles,
                OUT(float) depths, OUT(int) hits) {
    int i = grid_x();
    if (i >= n) return;
    float3 origin = origins[i], direction = directions[i];
    float depth = INFINITY;
    int hit = -1;
    for (int k = 0; k < count; k++) {
        float t;
        if (intersect(origin, direction, triangles[k], t) && t < depth) {
            depth = t;
            hit = k;
        }
    }
    depths[i] = depth;
    hits[i] = hit;
}

constexpr int LONGEST_READ = 64;

KERNEL edit_distance(int pairs, int len, IN(u8) reads, IN(u8) references, OUT(int) distances) {
    int pair = grid_x();
    if (pair >= pairs) return;
    const u8* read = reads + pair * len;
    const u8* reference = references + pair * len;
    int row[LONGEST_READ + 1];
    for (int j = 0; j <= len; j++) row[j] = j;
    for (int i = 0; i < len; i++) {
        u8 base = read[i];
        int diagonal = row[0];
        row[0] = i + 1;
        for (int j = 1; j <= len; j++) {
            int substitution = diagonal + (base != reference[j - 1]);
            diagonal = row[j];
            row[j] = min(substitution, min(row[j], row[j - 1]) + 1);
        }
    }
    distances[pair] = row[len];
}

KERNEL interpolate(int n, int knots, IN(float) xs, IN(float) ys, IN(float) queries,
                   OUT(float) out) {
    int i = grid_x();
    if (i >= n) return;
    float x = queries[i];
    int low = 0, high = knots;
    while (low < high) {
        int middle = (low + high) / 2;
        if (xs[middle] <= x) low = middle + 1;
        else high = middle;
    }
    int k = clamp(low, 1, knots - 1);
    float t = (x - xs[k - 1]) / (xs[k] - xs[k - 1]);
    out[i] = ys[k - 1] + t * (ys[k] - ys[k - 1]);
}

KERNEL lennard_jones(int n, float cutoff, IN(float3) positions, IN(int) counts, IN(int) neighbours,
                     OUT(float3) forces) {
    int i = grid_x();
    if (i >= n) return;
    float3 own = positions[i], force = {0.0f, 0.0f, 0.0f};
    for (int k = 0; k < counts[i]; k++) {
        float3 d = own - positions[neighbours[k * n + i]];
        float r2 = dot(d, d);
        if (r2 < cutoff * cutoff) {
            float inverse2 = 1.0f / r2;
            float inverse6 = inverse2 * inverse2 * inverse2;
            float strength = 48.0f * inverse6 * (inverse6 - 0.5f) * inverse2;
            force.x += d.x * strength;
            force.y += d.y * strength;
            force.z += d.z * strength;
        }
    }
    forces[i] = force;
}

KERNEL count_triangles(int edges, IN(int) starts, IN(int) sources, IN(int) targets,
                       OUT(int) triangles) {
    int edge = grid_x();
    if (edge >= edges) return;
    int from = sources[edge], to = targets[edge];
    int i = starts[from], i_end = starts[from + 1], j = starts[to], j_end = starts[to + 1];
    int common = 0;
    while (i < i_end && j < j_end) {
        int a = targets[i], b = targets[j];
        if (a < b) i++;
        else if (a > b) j++;
        else common++, i++, j++;
    }
    if (common > 0) atomicAdd(&triangles[from], common);
}

KERNEL count_kmers(int len, int k, IN(u8) bases, OUT(unsigned) counts) {
    int i = grid_x();
    if (i + k > len) return;
    unsigned forward = 0, reverse = 0;
    for (int j = 0; j < k; j++) {
        unsigned code;
        switch (bases[i + j]) {
            case 'A': code = 0; break;
            case 'C': code = 1; break;
            case 'G': code = 2; break;
            case 'T': code = 3; break;
            default: return;
        }
        forward = (forward << 2) | code;
        reverse |= (3 - code) << (2 * j);
    }
    atomicAdd(&counts[min(forward, reverse)], 1);
}

KERNEL deposit_charge(int n, int cells, IN(float2) positions, IN(float) charges,
                      OUT(float) density) {
    int i = grid_x();
    if (i < n) {
        float2 position = positions[i];
        float x = position.x * cells, y = position.y * cells;
        float fx = x - floorf(x), fy = y - floorf(y);
        int x0 = (int)x % cells, y0 = (int)y % cells;
        int x1 = (x0 + 1) % cells, y1 = (y0 + 1) % cells;
        float q = charges[i];
        atomicAdd(&density[y0 * cells + x0], q * (1.0f - fx) * (1.0f - fy));
        atomicAdd(&density[y0 * cells + x1], q * fx * (1.0f - fy));
        atomicAdd(&density[y1 * cells + x0], q * (1.0f - fx) * fy);
        atomicAdd(&density[y1 * cells + x1], q * fx * fy);
    }
}

constexpr int STAGES = 9, POINTS = 1 << STAGES;

KERNEL fft(IN(float2) signals, OUT(float2) spectra) {
    __shared__ float2 data[POINTS];
    int start = blockIdx.x * POINTS, thread = threadIdx.x;
    data[__brev(thread) >> (32 - STAGES)] = signals[start + thread];
    data[__brev(thread + POINTS / 2) >> (32 - STAGES)] = signals[start + thread + POINTS / 2];
    __syncthreads();
    for (int stage = 0; stage < STAGES; stage++) {
        int half = 1 << stage;
        int k = thread & (half - 1);
        int i = 2 * (thread - k) + k;
        float sin, cos;
        sincosf(-(float)PI * k / half, &sin, &cos);
        float2 a = data[i], b = data[i + half];
        float re = b.x * cos - b.y * sin, im = b.x * sin + b.y * cos;
        data[i] = make_float2(a.x + re, a.y + im);
        data[i + half] = make_float2(a.x - re, a.y - im);
        __syncthreads();
    }
    spectra[start + thread] = data[thread];
    spectra[start + thread + POINTS / 2] = data[thread + POINTS / 2];
}

KERNEL american_put(int steps, float rate, float volatility, IN(float) spots, IN(float) strikes,
                    IN(float) years, OUT(float) prices) {
    __shared__ float values[256];
    int option = blockIdx.x, node = threadIdx.x;
    float strike = strikes[option], dt = years[option] / steps;
    float jump = volatility * sqrtf(dt);
    float up = expf(jump), down = expf(-jump), growth = expf(rate * dt);
    float p = (growth - down) / (up - down);
    float weight_up = p / growth, weight_down = (1.0f - p) / growth;
    float spot = spots[option] * expf(jump * (2.0f * node - steps));
    float value = fmaxf(strike - spot, 0.0f);
    for (int step = steps - 1; step >= 0; step--) {
        values[node] = value;
        __syncthreads();
        if (node <= step) {
            spot *= up;
            value = fmaxf(weight_up * values[node + 1] + weight_down * value, strike - spot);
        }
        __syncthreads();
    }
    if (node == 0) prices[option] = value;
}

KERNEL quantized_matvec(int columns, IN(signed char) weights, IN(float) scales, IN(float) x,
                        OUT(float) y) {
    __shared__ float parts[8];
    int row = blockIdx.x, thread = threadIdx.x;
    float part = 0.0f;
    for (int c = thread; c < columns; c += 256) part += weights[row * columns + c] * x[c];
    for (int by = 16; by > 0; by /= 2) part += __shfl_down_sync(0xffffffff, part, by);
    if (thread % 32 == 0) parts[thread / 32] = part;
    __syncthreads();
    if (thread == 0) {
        float sum = 0.0f;
        for (int warp = 0; warp < 8; warp++) sum += parts[warp];
        y[row] = sum * scales[row];
    }
}
