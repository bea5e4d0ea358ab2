// The kernels of llm.rs.

#include <cuda_bf16.h>

KERNEL encoder(int batch, int time, int channels, IN(int) tokens, IN(float) by_word,
               IN(float) by_place, OUT(float) out) {
    int i = grid_x();
    if (i >= batch * time * channels) return;
    int token = i / channels, c = i % channels;
    int word = tokens[token];
    out[i] = by_word[word * channels + c] + by_place[token % time * channels + c];
}

KERNEL permute(int batch, int time, int heads, int depth, IN(float) qkv, OUT(float) q,
               OUT(float) k, OUT(float) v) {
    int i = grid_x();
    if (i >= batch * time * heads * depth) return;
    int d = i % depth, t = i / depth % time;
    int head = i / (depth * time) % heads, b = i / (depth * time * heads);
    int from = ((b * time + t) * 3 * heads + head) * depth + d;
    q[i] = qkv[from];
    k[i] = qkv[from + heads * depth];
    v[i] = qkv[from + 2 * heads * depth];
}

KERNEL layernorm(int rows, int channels, IN(float) x, IN(float) weight, IN(float) bias,
                 OUT(float) out) {
    if (grid_x() >= rows) return;
    int start = grid_x() * channels;
    const float* row = x + start;
    float mean = 0.0f, variance = 0.0f;
    for (int c = 0; c < channels; c++) mean += row[c];
    mean /= channels;
    for (int c = 0; c < channels; c++) variance += (row[c] - mean) * (row[c] - mean);
    variance /= channels;
    float scale = 1.0f / sqrtf(variance + 1e-5f);
    for (int c = 0; c < channels; c++) {
        out[start + c] = (row[c] - mean) * scale * weight[c] + bias[c];
    }
}

KERNEL gelu(int len, IN(float) xs, OUT(float) out) {
    int i = grid_x();
    if (i >= len) return;
    float x = xs[i];
    out[i] = 0.5f * x * (1.0f + tanhf(0.7978846f * (x + 0.044715f * x * x * x)));
}

// For blocks of 256. Each `Op` has its own shared memory.
template <typename Op>
__device__ float block_reduce(float value, Op op) {
    __shared__ float warps[8];
    for (int mask = 16; mask > 0; mask /= 2) value = op(value, __shfl_xor_sync(~0u, value, mask));
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
    __syncthreads();
    value = warps[0];
    for (int warp = 1; warp < 8; warp++) value = op(value, warps[warp]);
    return value;
}

KERNEL softmax(int len, IN(float) x, OUT(float) out) {
    int start = blockIdx.x * len, thread = threadIdx.x;
    float top = -INFINITY;
    for (int i = thread; i < len; i += 256) top = fmaxf(top, x[start + i]);
    top = block_reduce(top, [](float a, float b) { return fmaxf(a, b); });
    float sum = 0.0f;
    for (int i = thread; i < len; i += 256) sum += expf(x[start + i] - top);
    sum = block_reduce(sum, [](float a, float b) { return a + b; });
    for (int i = thread; i < len; i += 256) out[start + i] = expf(x[start + i] - top) / sum;
}

KERNEL adamw(int len, float rate, float decay, float m_scale, float v_scale, IN(float) gradients,
             OUT(float) weights, OUT(float) m, OUT(float) v) {
    int i = grid_x();
    if (i >= len) return;
    float gradient = gradients[i];
    m[i] = 0.9f * m[i] + 0.1f * gradient;
    v[i] = 0.999f * v[i] + 0.001f * gradient * gradient;
    float step = m[i] * m_scale / (sqrtf(v[i] * v_scale) + 1e-8f);
    weights[i] -= rate * (step + decay * weights[i]);
}

KERNEL residual(int len, IN(__nv_bfloat16) a, IN(__nv_bfloat16) b, OUT(__nv_bfloat16) out) {
    int i = grid_x();
    if (i < len) out[i] = __float2bfloat16(__bfloat162float(a[i]) + __bfloat162float(b[i]));
}

KERNEL cross_entropy(int rows, int classes, IN(float) probabilities, IN(int) targets,
                     OUT(float) losses) {
    int row = grid_x();
    if (row < rows) losses[row] = -logf(probabilities[row * classes + targets[row]]);
}

KERNEL logit_gradients(int rows, int words, IN(float) probabilities, IN(int) targets,
                       IN(float) losses, OUT(float) logits) {
    int i = grid_x();
    if (i >= rows * words) return;
    int row = i / words, word = i % words;
    float wanted = word == targets[row] ? 1.0f : 0.0f;
    logits[i] += (probabilities[i] - wanted) * losses[row];
}
