// The kernels of irregular.rs.

typedef unsigned long long u64;

KERNEL modular_product(int len, u64 modulus, IN(u64) a, IN(u64) b, OUT(u64) out) {
    int i = grid_x();
    if (i < len) out[i] = (unsigned __int128)a[i] * b[i] % modulus;
}

struct Particle {
    float position[3], velocity[3];
    unsigned age;
};

KERNEL particles(int count, float dt, OUT(Particle) swarm) {
    int i = grid_x();
    if (i >= count) return;
    Particle& particle = swarm[i];
    particle.velocity[1] -= 9.81f * dt;
    for (int axis = 0; axis < 3; axis++) particle.position[axis] += particle.velocity[axis] * dt;
    if (particle.position[1] < 0.0f) {
        particle.position[1] = -particle.position[1];
        particle.velocity[1] = -particle.velocity[1];
    }
    particle.age++;
}

KERNEL page_rank(int nodes, IN(int) starts, IN(int) targets, IN(float) shares, OUT(float) ranks) {
    int node = grid_x();
    if (node >= nodes) return;
    float sum = 0.0f;
    for (int edge = starts[node]; edge < starts[node + 1]; edge++) sum += shares[targets[edge]];
    ranks[node] = 0.15f / nodes + 0.85f * sum;
}

KERNEL scale_rows(int rows, int width, IN(float) x, IN(float) factors, OUT(float) out) {
    int row = grid_x() / 32, lane = grid_x() % 32;
    if (row >= rows) return;
    for (int column = lane; column < width; column += 32) {
        out[row * width + column] = x[row * width + column] * factors[row];
    }
}

KERNEL scatter_add(int len, IN(int) keys, IN(float) values, OUT(float) sums) {
    int i = grid_x();
    if (i < len) atomicAdd(&sums[keys[i]], values[i]);
}

KERNEL gather(int len, IN(int) keys, IN(float) table, OUT(float) out) {
    int i = grid_x();
    if (i < len) out[i] = table[keys[i]];
}
