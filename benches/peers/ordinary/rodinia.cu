// The kernels of rodinia.rs.

KERNEL hotspot(int width, int height, float step, float ambient, IN(float) power, IN(float) heat,
               OUT(float) next) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    int i = y * width + x;
    float here = heat[i];
    float west = x > 0 ? heat[i - 1] : here;
    float east = x + 1 < width ? heat[i + 1] : here;
    float north = y > 0 ? heat[i - width] : here;
    float south = y + 1 < height ? heat[i + width] : here;
    float flow = (west + east - 2.0f * here) * 0.1f + (north + south - 2.0f * here) * 0.2f;
    next[i] = here + step * (power[i] + flow + (ambient - here) * 0.01f);
}

KERNEL hotspot_3d(int width, int height, int layers, float step, IN(float) power, IN(float) heat,
                  OUT(float) next) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    int plane = width * height;
    for (int z = 0; z < layers; z++) {
        int i = z * plane + y * width + x;
        int west = x == 0 ? i : i - 1;
        int east = x == width - 1 ? i : i + 1;
        int north = y == 0 ? i : i - width;
        int south = y == height - 1 ? i : i + width;
        int below = z == 0 ? i : i - plane;
        int above = z == layers - 1 ? i : i + plane;
        next[i] = 0.4f * heat[i] + 0.125f * (heat[west] + heat[east] + heat[north] + heat[south]) +
                  0.05f * (heat[below] + heat[above]) + step * power[i];
    }
}

KERNEL srad(int width, int height, float speckle, IN(float) image, OUT(float) north,
            OUT(float) south, OUT(float) west, OUT(float) east, OUT(float) rate) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    int i = y * width + x;
    float here = image[i];
    float n = image[max(y - 1, 0) * width + x] - here;
    float s = image[min(y + 1, height - 1) * width + x] - here;
    float w = image[y * width + max(x - 1, 0)] - here;
    float e = image[y * width + min(x + 1, width - 1)] - here;
    float gradient = (n * n + s * s + w * w + e * e) / (here * here);
    float laplacian = (n + s + w + e) / here;
    float mean = 1.0f + 0.25f * laplacian;
    float variation = (0.5f * gradient - laplacian * laplacian / 16.0f) / (mean * mean);
    float excess = (variation - speckle) / (speckle * (1.0f + speckle));
    north[i] = n;
    south[i] = s;
    west[i] = w;
    east[i] = e;
    rate[i] = fminf(fmaxf(1.0f / (1.0f + excess), 0.0f), 1.0f);
}

KERNEL kmeans(int points, int features, int clusters, IN(float) data, IN(float) centres,
              OUT(int) nearest) {
    int point = grid_x();
    if (point >= points) return;
    int best = 0;
    float least = INFINITY;
    for (int cluster = 0; cluster < clusters; cluster++) {
        float distance = 0.0f;
        for (int feature = 0; feature < features; feature++) {
            float d = data[feature * points + point] - centres[cluster * features + feature];
            distance += d * d;
        }
        if (distance < least) {
            best = cluster;
            least = distance;
        }
    }
    nearest[point] = best;
}

struct Place {
    float latitude, longitude;
};

KERNEL nn(int count, float latitude, float longitude, IN(Place) places, OUT(float) distances) {
    int i = grid_x();
    if (i >= count) return;
    float dy = places[i].latitude - latitude, dx = places[i].longitude - longitude;
    distances[i] = sqrtf(dy * dy + dx * dx);
}

KERNEL pathfinder(int columns, IN(int) wall, IN(int) costs, OUT(int) next) {
    int x = grid_x();
    if (x >= columns) return;
    int left = costs[max(x - 1, 0)], right = costs[min(x + 1, columns - 1)];
    next[x] = wall[x] + min(min(left, costs[x]), right);
}

KERNEL bfs(int nodes, int level, IN(int) starts, IN(int) targets, IN(unsigned char) frontier,
           IN(unsigned char) visited, OUT(int) levels, OUT(unsigned char) next) {
    int node = grid_x();
    if (node >= nodes || !frontier[node]) return;
    for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
        int target = targets[edge];
        if (!visited[target]) {
            levels[target] = level + 1;
            next[target] = 1;
        }
    }
}

KERNEL backprop(IN(float) units, IN(float) weights, OUT(float) sums) {
    __shared__ float own[16], products[16][16];
    int x = threadIdx.x, y = threadIdx.y;
    int unit = blockIdx.x * 16 + y;
    if (x == 0) own[y] = units[unit];
    __syncthreads();
    products[y][x] = weights[unit * 16 + x] * own[y];
    __syncthreads();
    for (int half = 8; half > 0; half /= 2) {
        if (y < half) products[y][x] += products[y + half][x];
        __syncthreads();
    }
    if (y == 0) sums[blockIdx.x * 16 + x] = products[0][x];
}

KERNEL gaussian(int n, int pivot, IN(float) factors, OUT(float) a) {
    int row = pivot + 1 + grid_y(), column = pivot + grid_x();
    if (row >= n || column >= n) return;
    a[row * n + column] -= factors[row] * a[pivot * n + column];
}

KERNEL lud(int n, int offset, OUT(float) a) {
    __shared__ float lower[16][16], upper[16][16];
    int x = threadIdx.x, y = threadIdx.y;
    int column = offset + 16 + grid_x(), row = offset + 16 + grid_y();
    lower[y][x] = a[row * n + offset + x];
    upper[y][x] = a[(offset + y) * n + column];
    __syncthreads();
    float sum = 0.0f;
    for (int k = 0; k < 16; k++) sum += lower[y][k] * upper[k][x];
    a[row * n + column] -= sum;
}

__device__ float dot(const float* a, const float* b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

struct Gas {
    float conserved[5], velocity[3], pressure, wave;

    __device__ Gas(const float* state, int cells, int cell) {
        for (int k = 0; k < 5; k++) conserved[k] = state[k * cells + cell];
        float density = conserved[0], energy = conserved[4];
        for (int axis = 0; axis < 3; axis++) velocity[axis] = conserved[1 + axis] / density;
        float square = dot(velocity, velocity);
        pressure = 0.4f * (energy - 0.5f * density * square);
        wave = sqrtf(square) + sqrtf(1.4f * pressure / density);
    }

    __device__ void flux(const float* normal, float* flux) const {
        float through = dot(velocity, normal);
        for (int k = 0; k < 5; k++) flux[k] = conserved[k] * through;
        for (int axis = 0; axis < 3; axis++) flux[1 + axis] += pressure * normal[axis];
        flux[4] += pressure * through;
    }
};

KERNEL cfd(int cells, IN(int) neighbours, IN(float) normals, IN(float) state, OUT(float) fluxes) {
    int cell = grid_x();
    if (cell >= cells) return;
    Gas own(state, cells, cell);
    float total[5] = {};
    for (int face = 0; face < 4; face++) {
        float normal[3];
        for (int axis = 0; axis < 3; axis++) {
            normal[axis] = normals[(axis * 4 + face) * cells + cell];
        }
        int neighbour = neighbours[face * cells + cell];
        if (neighbour < 0) {
            for (int axis = 0; axis < 3; axis++) total[1 + axis] += own.pressure * normal[axis];
            continue;
        }
        Gas other(state, cells, neighbour);
        float viscosity = 0.1f * sqrtf(dot(normal, normal)) * (own.wave + other.wave);
        float inner[5], outer[5];
        own.flux(normal, inner);
        other.flux(normal, outer);
        for (int k = 0; k < 5; k++) {
            float jump = own.conserved[k] - other.conserved[k];
            total[k] += 0.5f * (inner[k] + outer[k]) + viscosity * jump;
        }
    }
    for (int k = 0; k < 5; k++) fluxes[k * cells + cell] = total[k];
}

KERNEL lava_md(int side, int per_box, float alpha, IN(float4) particles, OUT(float4) forces) {
    int i = grid_x();
    if (i >= side * side * side * per_box) return;
    float4 own = particles[i], force = {0, 0, 0, 0};
    int home = i / per_box;
    int x = home % side, y = home / side % side, z = home / (side * side);
    for (int near_z = max(z - 1, 0); near_z < min(z + 2, side); near_z++) {
        for (int near_y = max(y - 1, 0); near_y < min(y + 2, side); near_y++) {
            for (int near_x = max(x - 1, 0); near_x < min(x + 2, side); near_x++) {
                int first = ((near_z * side + near_y) * side + near_x) * per_box;
                for (int j = 0; j < per_box; j++) {
                    float4 other = particles[first + j];
                    float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
                    float potential = other.w * expf(-alpha * (dx * dx + dy * dy + dz * dz));
                    force.x += 2.0f * potential * dx;
                    force.y += 2.0f * potential * dy;
                    force.z += 2.0f * potential * dz;
                    force.w += potential;
                }
            }
        }
    }
    forces[i] = force;
}
