// The kernels of polybench.rs.

KERNEL gemm(int m, int n, int k, float alpha, float beta, IN(float) a, IN(float) b, OUT(float) c) {
    int j = grid_x(), i = grid_y();
    if (i >= m || j >= n) return;
    float sum = 0.0f;
    for (int l = 0; l < k; l++) sum += a[i * k + l] * b[l * n + j];
    c[i * n + j] = alpha * sum + beta * c[i * n + j];
}

KERNEL atax(int m, int n, IN(float) a, IN(float) ax, OUT(float) y) {
    int j = grid_x();
    if (j >= n) return;
    y[j] = 0.0f;
    for (int i = 0; i < m; i++) y[j] += a[i * n + j] * ax[i];
}

KERNEL bicg(int m, int n, IN(float) a, IN(float) p, OUT(float) q) {
    int i = grid_x();
    if (i >= m) return;
    float sum = 0.0f;
    for (int j = 0; j < n; j++) sum += a[i * n + j] * p[j];
    q[i] = sum;
}

KERNEL mvt(int n, IN(float) a, IN(float) y1, IN(float) y2, OUT(float) x1, OUT(float) x2) {
    int i = grid_x();
    if (i >= n) return;
    float along = 0.0f, down = 0.0f;
    for (int j = 0; j < n; j++) {
        along += a[i * n + j] * y1[j];
        down += a[j * n + i] * y2[j];
    }
    x1[i] += along;
    x2[i] += down;
}

KERNEL gesummv(int n, float alpha, float beta, IN(float) a, IN(float) b, IN(float) x,
               OUT(float) y) {
    int i = grid_x();
    if (i >= n) return;
    float ax = 0.0f, bx = 0.0f;
    for (int j = 0; j < n; j++) {
        ax += a[i * n + j] * x[j];
        bx += b[i * n + j] * x[j];
    }
    y[i] = alpha * ax + beta * bx;
}

KERNEL syrk(int n, int m, float alpha, float beta, IN(float) a, OUT(float) c) {
    int j = grid_x(), i = grid_y();
    if (i >= n || j >= n) return;
    float sum = 0.0f;
    for (int k = 0; k < m; k++) sum += a[i * m + k] * a[j * m + k];
    c[i * n + j] = alpha * sum + beta * c[i * n + j];
}

KERNEL convolution_2d(int width, int height, IN(float) a, OUT(float) b) {
    int x = grid_x(), y = grid_y();
    if (x == 0 || y == 0 || x >= width - 1 || y >= height - 1) return;
    const float weights[3][3] = {{0.1f, -0.4f, 0.3f}, {0.7f, 0.9f, -0.2f}, {-0.6f, 0.5f, 0.8f}};
    float sum = 0.0f;
    for (int dy = 0; dy < 3; dy++) {
        for (int dx = 0; dx < 3; dx++) {
            sum += weights[dy][dx] * a[(y + dy - 1) * width + x + dx - 1];
        }
    }
    b[y * width + x] = sum;
}

KERNEL convolution_3d(int nx, int ny, int nz, IN(float) a, OUT(float) b) {
    int x = grid_x(), y = grid_y(), z = grid_z();
    if (x == 0 || y == 0 || z == 0 || x >= nx - 1 || y >= ny - 1 || z >= nz - 1) return;
    const float weights[3] = {0.2f, 0.5f, 0.3f};
    float sum = 0.0f;
    for (int dz = 0; dz < 3; dz++) {
        for (int dy = 0; dy < 3; dy++) {
            for (int dx = 0; dx < 3; dx++) {
                float weight = weights[dz] * weights[dy] * weights[dx];
                sum += weight * a[((z + dz - 1) * ny + y + dy - 1) * nx + x + dx - 1];
            }
        }
    }
    b[(z * ny + y) * nx + x] = sum;
}

KERNEL jacobi(int n, IN(float) a, OUT(float) b) {
    int x = grid_x(), y = grid_y();
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
        int i = y * n + x;
        b[i] = 0.2f * (a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);
    }
}

KERNEL fdtd(int width, int height, float source, IN(float) hz, OUT(float) ex, OUT(float) ey) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    int i = y * width + x;
    if (y == 0) {
        ey[i] = source;
    } else {
        ey[i] -= 0.5f * (hz[i] - hz[i - width]);
    }
    if (x > 0) ex[i] -= 0.5f * (hz[i] - hz[i - 1]);
}

KERNEL covariance(int samples, int m, IN(float) data, IN(float) means, OUT(float) out) {
    int j = grid_x(), i = grid_y();
    if (j >= m || j < i) return;
    float sum = 0.0f;
    for (int sample = 0; sample < samples; sample++) {
        sum += (data[sample * m + i] - means[i]) * (data[sample * m + j] - means[j]);
    }
    float value = sum / (samples - 1);
    out[i * m + j] = value;
    out[j * m + i] = value;
}
