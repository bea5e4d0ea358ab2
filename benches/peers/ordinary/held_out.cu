// The kernels of held_out.rs.

KERNEL decode_boxes(int count, float width, float height, IN(float4) anchors, IN(float4) deltas,
                    OUT(float4) boxes) {
    int i = grid_x();
    if (i >= count) return;
    float4 anchor = anchors[i], delta = deltas[i];
    float w = anchor.z, h = anchor.w;
    float cx = anchor.x + 0.1f * delta.x * w, cy = anchor.y + 0.1f * delta.y * h;
    float half_w = 0.5f * w * expf(0.2f * delta.z), half_h = 0.5f * h * expf(0.2f * delta.w);
    boxes[i] = make_float4(fminf(fmaxf(cx - half_w, 0.0f), width),
                           fminf(fmaxf(cy - half_h, 0.0f), height),
                           fminf(fmaxf(cx + half_w, 0.0f), width),
                           fminf(fmaxf(cy + half_h, 0.0f), height));
}

KERNEL mu_law(int count, IN(short) samples, OUT(unsigned char) codes) {
    int i = grid_x();
    if (i >= count) return;
    int sample = samples[i];
    int sign = sample < 0 ? 0x80 : 0;
    int magnitude = min(abs(sample), 32635) + 132;
    int exponent = 24 - __clz(magnitude);
    int mantissa = (magnitude >> (exponent + 3)) & 15;
    codes[i] = ~(sign | (exponent << 4) | mantissa);
}

KERNEL earth_centred(int count, IN(double) lats, IN(double) lons, IN(double) heights,
                     OUT(double) xs, OUT(double) ys, OUT(double) zs) {
    int i = grid_x();
    if (i >= count) return;
    const double axis = 6378137.0, e2 = 0.00669438, degree = 3.141592653589793 / 180.0;
    double sin_lat, cos_lat, sin_lon, cos_lon;
    sincos(lats[i] * degree, &sin_lat, &cos_lat);
    sincos(lons[i] * degree, &sin_lon, &cos_lon);
    double normal = axis / sqrt(1.0 - e2 * sin_lat * sin_lat);
    double height = heights[i];
    xs[i] = (normal + height) * cos_lat * cos_lon;
    ys[i] = (normal + height) * cos_lat * sin_lon;
    zs[i] = (normal * (1.0 - e2) + height) * sin_lat;
}

KERNEL pyramid_down(int width, int height, int columns, int rows, IN(float) image, OUT(float) out) {
    int x = grid_x(), y = grid_y();
    if (x >= columns || y >= rows) return;
    const float taps[5] = {1.0f, 4.0f, 6.0f, 4.0f, 1.0f};
    float sum = 0.0f;
    for (int j = 0; j < 5; j++) {
        int from_y = min(max(2 * y + j - 2, 0), height - 1);
        for (int i = 0; i < 5; i++) {
            int from_x = min(max(2 * x + i - 2, 0), width - 1);
            sum += taps[j] * taps[i] * image[from_y * width + from_x];
        }
    }
    out[y * columns + x] = sum / 256.0f;
}

KERNEL hillshade(int width, int height, float spacing, float zenith, float azimuth,
                 IN(float) terrain, OUT(float) shade) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    int west = max(x - 1, 0), east = min(x + 1, width - 1);
    int north = max(y - 1, 0), south = min(y + 1, height - 1);
    auto at = [=](int x, int y) { return terrain[y * width + x]; };
    float nw = at(west, north), n = at(x, north), ne = at(east, north);
    float w = at(west, y), e = at(east, y);
    float sw = at(west, south), s = at(x, south), se = at(east, south);
    float dx = ((ne + 2.0f * e + se) - (nw + 2.0f * w + sw)) / (8.0f * spacing);
    float dy = ((sw + 2.0f * s + se) - (nw + 2.0f * n + ne)) / (8.0f * spacing);
    float slope = atanf(sqrtf(dx * dx + dy * dy));
    float aspect = atan2f(dy, -dx);
    float light = cosf(zenith) * cosf(slope) + sinf(zenith) * sinf(slope) * cosf(azimuth - aspect);
    shade[y * width + x] = fmaxf(light, 0.0f);
}

KERNEL jump_flood(int width, int height, int step, IN(short2) seeds, OUT(short2) next) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    short2 best = make_short2(-1, -1);
    int least = 0x7fffffff;
    for (int j = -1; j <= 1; j++) {
        for (int i = -1; i <= 1; i++) {
            int from_x = x + i * step, from_y = y + j * step;
            if (from_x < 0 || from_y < 0 || from_x >= width || from_y >= height) continue;
            short2 seed = seeds[from_y * width + from_x];
            if (seed.x < 0) continue;
            int dx = seed.x - x, dy = seed.y - y;
            int distance = dx * dx + dy * dy;
            if (distance < least) {
                best = seed;
                least = distance;
            }
        }
    }
    next[y * width + x] = best;
}

KERNEL weno_faces(int count, IN(float) cells, OUT(float) faces) {
    int i = grid_x();
    if (i >= count) return;
    float a = cells[i], b = cells[i + 1], c = cells[i + 2], d = cells[i + 3], e = cells[i + 4];
    auto weight = [](float ideal, float curve, float slope) {
        float roughness = 1e-6f + 13.0f / 12.0f * curve * curve + 0.25f * slope * slope;
        return ideal / (roughness * roughness);
    };
    float w0 = weight(0.1f, a - 2.0f * b + c, a - 4.0f * b + 3.0f * c);
    float w1 = weight(0.6f, b - 2.0f * c + d, b - d);
    float w2 = weight(0.3f, c - 2.0f * d + e, 3.0f * c - 4.0f * d + e);
    float p0 = 2.0f * a - 7.0f * b + 11.0f * c;
    float p1 = -b + 5.0f * c + 2.0f * d;
    float p2 = 2.0f * c + 5.0f * d - e;
    faces[i] = (w0 * p0 + w1 * p1 + w2 * p2) / (6.0f * (w0 + w1 + w2));
}

KERNEL viterbi_step(int states, int chains, IN(float) moves, IN(float) emissions, IN(int) symbols,
                    IN(float) scores, OUT(float) next, OUT(int) back) {
    int state = grid_x(), chain = grid_y();
    if (state >= states || chain >= chains) return;
    float best = -INFINITY;
    int best_from = 0;
    for (int from = 0; from < states; from++) {
        float score = scores[chain * states + from] + moves[from * states + state];
        if (score > best) {
            best = score;
            best_from = from;
        }
    }
    next[chain * states + state] = best + emissions[symbols[chain] * states + state];
    back[chain * states + state] = best_from;
}

struct Descriptor {
    unsigned words[8];
};

KERNEL match_descriptors(int count, int known, IN(Descriptor) queries, IN(Descriptor) library,
                         OUT(int) matches, OUT(float) ratios) {
    int i = grid_x();
    if (i >= count) return;
    Descriptor query = queries[i];
    int nearest = 0;
    unsigned first = ~0u, second = ~0u;
    for (int j = 0; j < known; j++) {
        unsigned distance = 0;
        for (int k = 0; k < 8; k++) distance += __popc(query.words[k] ^ library[j].words[k]);
        if (distance < first) {
            nearest = j;
            second = first;
            first = distance;
        } else if (distance < second) {
            second = distance;
        }
    }
    matches[i] = nearest;
    ratios[i] = (float)first / second;
}

KERNEL gaussian_mixture(int count, int dims, int parts, IN(float) points, IN(float) means,
                        IN(float) precisions, IN(float) priors, OUT(float) out) {
    int i = grid_x();
    if (i >= count) return;
    float top = -INFINITY, sum = 0.0f;
    for (int part = 0; part < parts; part++) {
        float distance = 0.0f;
        for (int dim = 0; dim < dims; dim++) {
            float offset = points[dim * count + i] - means[part * dims + dim];
            distance += offset * offset * precisions[part * dims + dim];
        }
        float score = priors[part] - 0.5f * distance;
        float new_top = fmaxf(top, score);
        sum = sum * expf(top - new_top) + expf(score - new_top);
        top = new_top;
    }
    out[i] = top + logf(sum);
}

KERNEL match_template(int width, int height, int side, IN(float) image, IN(float) pattern,
                      OUT(float) scores) {
    int x = grid_x(), y = grid_y();
    if (x >= width || y >= height) return;
    int pitch = width + side - 1;
    float sum = 0.0f, squares = 0.0f, products = 0.0f;
    for (int j = 0; j < side; j++) {
        for (int i = 0; i < side; i++) {
            float pixel = image[(y + j) * pitch + x + i];
            sum += pixel;
            squares += pixel * pixel;
            products += pixel * pattern[j * side + i];
        }
    }
    float spread = squares - sum * sum / (side * side);
    scores[y * width + x] = products / sqrtf(fmaxf(spread, 1e-6f));
}

KERNEL betweenness(int nodes, int level, IN(int) starts, IN(int) targets, IN(int) levels,
                   IN(float) paths, OUT(float) shares) {
    int node = grid_x();
    if (node >= nodes || levels[node] != level) return;
    float own = paths[node], sum = 0.0f;
    for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
        int target = targets[edge];
        if (levels[target] == level + 1) sum += own / paths[target] * (1.0f + shares[target]);
    }
    shares[node] = sum;
}

KERNEL cross_sections(int count, int points, IN(float) energies, IN(int) materials, IN(int) starts,
                      IN(int) members, IN(float) densities, IN(float) knots, IN(float4) tables,
                      OUT(float4) totals) {
    int i = grid_x();
    if (i >= count) return;
    float energy = energies[i];
    int material = materials[i];
    float4 total = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    for (int member = starts[material]; member < starts[material + 1]; member++) {
        int low = members[member] * points, high = low + points - 1;
        while (high - low > 1) {
            int middle = low + (high - low) / 2;
            if (knots[middle] > energy) high = middle;
            else low = middle;
        }
        float share = (energy - knots[low]) / (knots[high] - knots[low]);
        float4 below = tables[low], above = tables[high];
        float density = densities[member];
        total.x += density * (below.x + share * (above.x - below.x));
        total.y += density * (below.y + share * (above.y - below.y));
        total.z += density * (below.z + share * (above.z - below.z));
        total.w += density * (below.w + share * (above.w - below.w));
    }
    totals[i] = total;
}

KERNEL jump_pointers(int nodes, IN(int) parents, IN(int) depths, OUT(int) new_parents,
                     OUT(int) new_depths) {
    int node = grid_x();
    if (node >= nodes) return;
    int parent = parents[node], grandparent = parents[parent];
    int depth = depths[node];
    if (grandparent != parent) depth += depths[parent];
    new_parents[node] = grandparent;
    new_depths[node] = depth;
}

KERNEL hough_lines(int count, int angles, int reach, IN(ushort2) edges, IN(int2) normals,
                   OUT(unsigned) votes) {
    int i = grid_x();
    if (i >= count) return;
    ushort2 edge = edges[i];
    for (int angle = 0; angle < angles; angle++) {
        int2 normal = normals[angle];
        int distance = (edge.x * normal.x + edge.y * normal.y + 8192) >> 14;
        atomicAdd(&votes[angle * 2 * reach + distance + reach], 1u);
    }
}

KERNEL splat_depth(int count, int width, int height, float focal, IN(float) xs, IN(float) ys,
                   IN(float) zs, OUT(unsigned) depths) {
    int i = grid_x();
    if (i >= count) return;
    float z = zs[i];
    if (z < 0.1f) return;
    int x = (int)floorf(focal * xs[i] / z) + width / 2;
    int y = (int)floorf(focal * ys[i] / z) + height / 2;
    if (x < 0 || y < 0 || x >= width || y >= height) return;
    atomicMin(&depths[y * width + x], __float_as_uint(z));
}

KERNEL haar_wavelet(IN(float) signal, OUT(float) out) {
    __shared__ float means[512];
    int thread = threadIdx.x, start = blockIdx.x * 512;
    means[thread] = signal[start + thread];
    means[thread + 256] = signal[start + thread + 256];
    for (int half = 256; half > 0; half /= 2) {
        __syncthreads();
        float mean = 0.0f;
        if (thread < half) {
            float a = means[2 * thread], b = means[2 * thread + 1];
            mean = (a + b) * 0.70710678f;
            out[start + half + thread] = (a - b) * 0.70710678f;
        }
        __syncthreads();
        if (thread < half) means[thread] = mean;
    }
    if (thread == 0) out[start] = means[0];
}

KERNEL cyclic_reduction(IN(float) lower, IN(float) diagonal, IN(float) upper, IN(float) right,
                        OUT(float) out) {
    __shared__ float a[256], b[256], c[256], d[256];
    int i = grid_x(), t = threadIdx.x;
    a[t] = t > 0 ? lower[i] : 0.0f;
    b[t] = diagonal[i];
    c[t] = t < 255 ? upper[i] : 0.0f;
    d[t] = right[i];
    for (int stride = 1; stride < 256; stride *= 2) {
        __syncthreads();
        float new_a = 0.0f, new_b = b[t], new_c = 0.0f, new_d = d[t];
        if (t >= stride) {
            float factor = a[t] / b[t - stride];
            new_a = -factor * a[t - stride];
            new_b -= factor * c[t - stride];
            new_d -= factor * d[t - stride];
        }
        if (t + stride < 256) {
            float factor = c[t] / b[t + stride];
            new_c = -factor * c[t + stride];
            new_b -= factor * a[t + stride];
            new_d -= factor * d[t + stride];
        }
        __syncthreads();
        a[t] = new_a;
        b[t] = new_b;
        c[t] = new_c;
        d[t] = new_d;
    }
    out[i] = d[t] / b[t];
}

KERNEL greedy_tokens(int vocabulary, IN(float) logits, OUT(int) tokens) {
    __shared__ float values[256];
    __shared__ int indices[256];
    int row = blockIdx.x, thread = threadIdx.x;
    float best = -INFINITY;
    int best_index = 0;
    for (int i = thread; i < vocabulary; i += 256) {
        float logit = logits[row * vocabulary + i];
        if (logit > best) {
            best = logit;
            best_index = i;
        }
    }
    values[thread] = best;
    indices[thread] = best_index;
    for (int half = 128; half > 0; half /= 2) {
        __syncthreads();
        if (thread < half) {
            float value = values[thread + half];
            int index = indices[thread + half];
            if (value > values[thread] || (value == values[thread] && index < indices[thread])) {
                values[thread] = value;
                indices[thread] = index;
            }
        }
    }
    if (thread == 0) tokens[row] = indices[0];
}

KERNEL laplacian_sweep(int width, int height, int depth, IN(float) field, OUT(float) out) {
    __shared__ float tile[20][20];
    int tx = threadIdx.x, ty = threadIdx.y;
    int x = grid_x(), y = grid_y();
    int pitch = width + 4, plane = pitch * (height + 4);
    int at = 2 * plane + (y + 2) * pitch + x + 2;
    float back_2 = field[at - 2 * plane], back_1 = field[at - plane];
    float here = field[at], front_1 = field[at + plane];
    for (int z = 0; z < depth; z++) {
        float front_2 = field[at + 2 * plane];
        tile[ty + 2][tx + 2] = here;
        if (tx < 2) {
            tile[ty + 2][tx] = field[at - 2];
            tile[ty + 2][tx + 18] = field[at + 16];
        }
        if (ty < 2) {
            tile[ty][tx + 2] = field[at - 2 * pitch];
            tile[ty + 18][tx + 2] = field[at + 16 * pitch];
        }
        __syncthreads();
        float near = tile[ty + 2][tx + 1] + tile[ty + 2][tx + 3] + tile[ty + 1][tx + 2] +
                     tile[ty + 3][tx + 2] + back_1 + front_1;
        float far = tile[ty + 2][tx] + tile[ty + 2][tx + 4] + tile[ty][tx + 2] +
                    tile[ty + 4][tx + 2] + back_2 + front_2;
        out[(z * height + y) * width + x] = 4.0f / 3.0f * near - 1.0f / 12.0f * far - 7.5f * here;
        __syncthreads();
        back_2 = back_1;
        back_1 = here;
        here = front_1;
        front_1 = front_2;
        at += plane;
    }
}
