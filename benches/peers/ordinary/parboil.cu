// The kernels of parboil.rs.

KERNEL mri_q(int voxels, int count, IN(float4) samples, IN(float) x, IN(float) y, IN(float) z,
             OUT(float) real, OUT(float) imaginary) {
    int i = grid_x();
    if (i >= voxels) return;
    float re = 0.0f, im = 0.0f;
    for (int k = 0; k < count; k++) {
        float4 sample = samples[k];
        float sin, cos;
        sincosf(6.2831855f * (sample.x * x[i] + sample.y * y[i] + sample.z * z[i]), &sin, &cos);
        re += sample.w * cos;
        im += sample.w * sin;
    }
    real[i] = re;
    imaginary[i] = im;
}

KERNEL cutcp(int nx, int ny, int count, float spacing, float cutoff, IN(float4) atoms,
             OUT(float) lattice) {
    int x = grid_x(), y = grid_y(), z = grid_z();
    if (x >= nx || y >= ny) return;
    float px = x * spacing, py = y * spacing, pz = z * spacing;
    float limit = cutoff * cutoff;
    float inverse = 1.0f / limit;
    float potential = 0.0f;
    for (int k = 0; k < count; k++) {
        float4 atom = atoms[k];
        float dx = atom.x - px, dy = atom.y - py, dz = atom.z - pz;
        float square = dx * dx + dy * dy + dz * dz;
        if (square < limit) {
            float fade = 1.0f - square * inverse;
            potential += atom.w / sqrtf(square) * fade * fade;
        }
    }
    lattice[(z * ny + y) * nx + x] = potential;
}

KERNEL histo(int count, IN(int) values, OUT(unsigned) bins) {
    int i = grid_x();
    if (i < count) atomicAdd(&bins[values[i]], 1u);
}

KERNEL sad(int width, int height, int range, IN(unsigned char) frame, IN(unsigned char) reference,
           OUT(unsigned short) sums) {
    int i = grid_x();
    int side = 2 * range + 1;
    if (i >= (width / 4) * (height / 4) * side * side) return;
    int block = i / (side * side), shift = i % (side * side);
    int left = block % (width / 4) * 4, top = block / (width / 4) * 4;
    int sum = 0;
    for (int y = top; y < top + 4; y++) {
        for (int x = left; x < left + 4; x++) {
            int from_x = min(max(x + shift % side - range, 0), width - 1);
            int from_y = min(max(y + shift / side - range, 0), height - 1);
            sum += abs(frame[y * width + x] - reference[from_y * width + from_x]);
        }
    }
    sums[i] = sum;
}

__device__ const int DIRECTIONS[19][3] = {
    {0, 0, 0},
    {1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1},
    {1, 1, 0}, {-1, -1, 0}, {1, -1, 0}, {-1, 1, 0}, {1, 0, 1}, {-1, 0, -1},
    {1, 0, -1}, {-1, 0, 1}, {0, 1, 1}, {0, -1, -1}, {0, 1, -1}, {0, -1, 1},
};

__device__ int wrap(int at, int step, int len) {
    if (step == 1 && at == len - 1) return 0;
    if (step == -1 && at == 0) return len - 1;
    return at + step;
}

KERNEL lbm(int nx, int ny, int nz, float omega, IN(unsigned char) solid, IN(float) from,
           OUT(float) to) {
    int x = grid_x(), y = grid_y(), z = grid_z();
    if (x >= nx || y >= ny) return;
    int cell = (z * ny + y) * nx + x, cells = nx * ny * nz;
    float f[19];
    float density = 0.0f, ux = 0.0f, uy = 0.0f, uz = 0.0f;
    for (int q = 0; q < 19; q++) {
        f[q] = from[q * cells + cell];
        density += f[q];
        ux += f[q] * DIRECTIONS[q][0];
        uy += f[q] * DIRECTIONS[q][1];
        uz += f[q] * DIRECTIONS[q][2];
    }
    ux /= density, uy /= density, uz /= density;
    float rest = 1.0f - 1.5f * (ux * ux + uy * uy + uz * uz);
    bool is_solid = solid[cell];
    for (int q = 0; q < 19; q++) {
        int cx = DIRECTIONS[q][0], cy = DIRECTIONS[q][1], cz = DIRECTIONS[q][2];
        float weight = q == 0 ? 1.0f / 3.0f : q < 7 ? 1.0f / 18.0f : 1.0f / 36.0f;
        int opposite = q == 0 ? 0 : ((q - 1) ^ 1) + 1;
        float along = cx * ux + cy * uy + cz * uz;
        float balance = weight * density * (rest + along * (3.0f + 4.5f * along));
        int target = (wrap(z, cz, nz) * ny + wrap(y, cy, ny)) * nx + wrap(x, cx, nx);
        to[q * cells + target] = is_solid ? f[opposite] : f[q] + omega * (balance - f[q]);
    }
}

KERNEL spmv(int rows, IN(int) starts, IN(int) columns, IN(float) values, IN(float) x,
            OUT(float) y) {
    int row = grid_x();
    if (row >= rows) return;
    float sum = 0.0f;
    for (int at = starts[row]; at < starts[row + 1]; at++) sum += values[at] * x[columns[at]];
    y[row] = sum;
}

KERNEL stencil(int nx, int ny, int nz, float own, float near, IN(float) a, OUT(float) b) {
    int x = grid_x(), y = grid_y(), z = grid_z();
    if (x == 0 || y == 0 || z == 0 || x >= nx - 1 || y >= ny - 1 || z >= nz - 1) return;
    auto at = [=](int x, int y, int z) { return (z * ny + y) * nx + x; };
    float around = a[at(x - 1, y, z)] + a[at(x + 1, y, z)] + a[at(x, y - 1, z)] +
                   a[at(x, y + 1, z)] + a[at(x, y, z - 1)] + a[at(x, y, z + 1)];
    b[at(x, y, z)] = near * around - own * a[at(x, y, z)];
}
