// The kernels of samples.rs.

KERNEL transpose_naive(int width, int height, IN(float) a, OUT(float) b) {
    int x = grid_x(), y = grid_y();
    if (x < width && y < height) b[x * height + y] = a[y * width + x];
}

KERNEL transpose_tiled(int width, int height, IN(float) a, OUT(float) b) {
    __shared__ float tile[16][17];
    int x = threadIdx.x, y = threadIdx.y;
    int left = blockIdx.x * 16, top = blockIdx.y * 16;
    if (left + x < width && top + y < height) tile[y][x] = a[(top + y) * width + left + x];
    __syncthreads();
    if (top + x < height && left + y < width) b[(left + y) * height + top + x] = tile[x][y];
}

KERNEL matmul_tiled(int m, int n, int k, IN(float) a, IN(float) b, OUT(float) c) {
    __shared__ float tile_a[16][16], tile_b[16][16];
    int x = threadIdx.x, y = threadIdx.y;
    int column = grid_x(), row = grid_y();
    float sum = 0.0f;
    for (int start = 0; start < k; start += 16) {
        tile_a[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f;
        tile_b[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0.0f;
        __syncthreads();
        for (int l = 0; l < 16; l++) sum += tile_a[y][l] * tile_b[l][x];
        __syncthreads();
    }
    if (row < m && column < n) c[row * n + column] = sum;
}

KERNEL convolve_rows(int width, int height, int radius, IN(float) taps, IN(float) image,
                     OUT(float) out) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    float sum = 0.0f;
    for (int offset = -radius; offset <= radius; offset++) {
        int from = min(max(x + offset, 0), width - 1);
        sum += taps[offset + radius] * image[y * width + from];
    }
    out[y * width + x] = sum;
}

KERNEL convolve_columns(int width, int height, int radius, IN(float) taps, IN(float) image,
                        OUT(float) out) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    float sum = 0.0f;
    for (int k = 0; k < 2 * radius + 1; k++) {
        int from = min(max(y + k - radius, 0), height - 1);
        sum += taps[k] * image[from * width + x];
    }
    out[y * width + x] = sum;
}

KERNEL sobel(int width, int height, IN(unsigned char) image, OUT(unsigned char) edges) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
        edges[y * width + x] = 0;
        return;
    }
    auto at = [=](int x, int y) -> int { return image[y * width + x]; };
    int right = at(x + 1, y - 1) + 2 * at(x + 1, y) + at(x + 1, y + 1);
    int left = at(x - 1, y - 1) + 2 * at(x - 1, y) + at(x - 1, y + 1);
    int below = at(x - 1, y + 1) + 2 * at(x, y + 1) + at(x + 1, y + 1);
    int above = at(x - 1, y - 1) + 2 * at(x, y - 1) + at(x + 1, y - 1);
    edges[y * width + x] = min(abs(right - left) + abs(below - above), 255);
}

KERNEL grey(int count, IN(uchar3) pixels, OUT(unsigned char) out) {
    int i = grid_x();
    if (i >= count) return;
    uchar3 pixel = pixels[i];
    out[i] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}

KERNEL mandelbrot(int width, int height, int limit, float step, OUT(int) counts) {
    int column = grid_x(), row = grid_y();
    if (column >= width || row >= height) return;
    float cx = column * step - 2.0f, cy = row * step - 1.0f;
    float x = 0.0f, y = 0.0f;
    int count = 0;
    while (count < limit && x * x + y * y <= 4.0f) {
        float real = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = real;
        count++;
    }
    counts[row * width + column] = count;
}

KERNEL bitonic(int pairs, int run, int stride, OUT(unsigned) keys) {
    int pair = grid_x();
    if (pair >= pairs) return;
    int i = 2 * pair - (pair & (stride - 1));
    unsigned a = keys[i], b = keys[i + stride];
    bool rises = (i & run) == 0;
    keys[i] = rises ? min(a, b) : max(a, b);
    keys[i + stride] = rises ? max(a, b) : min(a, b);
}

KERNEL dot_product(int len, IN(float) x, IN(float) y, OUT(float) sums) {
    __shared__ float partial[256];
    int thread = threadIdx.x;
    float sum = 0.0f;
    for (int i = grid_x(); i < len; i += gridDim.x * blockDim.x) sum += x[i] * y[i];
    partial[thread] = sum;
    for (int half = 128; half > 0; half /= 2) {
        __syncthreads();
        if (thread < half) partial[thread] += partial[thread + half];
    }
    if (thread == 0) sums[blockIdx.x] = partial[0];
}

__device__ float uniform(unsigned key) {
    unsigned bits = key * 0x9e3779b9u;
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bu;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35u;
    return ((bits >> 8) + 1) / 16777216.0f;
}

KERNEL monte_carlo(int options, int paths, float drift, float volatility, IN(float) strikes,
                   OUT(float) prices) {
    int option = grid_x();
    if (option >= options) return;
    float strike = expf(strikes[option]);
    float sum = 0.0f;
    for (int path = 0; path < paths; path++) {
        unsigned key = 2 * (option * paths + path);
        float normal = sqrtf(-2.0f * logf(uniform(key))) * cosf(6.2831855f * uniform(key + 1));
        sum += fmaxf(expf(drift + volatility * normal) - strike, 0.0f);
    }
    prices[option] = sum / paths;
}
