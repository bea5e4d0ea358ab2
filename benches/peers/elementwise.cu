// Each kernel maps x to y, and takes any length. Indices have 32 bits, which is enough here.

// A thread takes VECTORS runs of 16 bytes, a block's width apart, and loads them all before it stores
// any. x and y must be equally far from a 16-byte boundary: the first block takes the elements before
// the first boundary and after the last.
template <int VECTORS, typename Vector, typename T, typename Whole, typename Single>
__device__ void in_vectors(const T* __restrict__ x, T* __restrict__ y, unsigned n, Whole whole,
                           Single single) {
    constexpr unsigned WIDTH = sizeof(Vector) / sizeof(T);
    const unsigned head = min(n, unsigned(-size_t(y) % sizeof(Vector) / sizeof(T)));
    const unsigned count = (n - head) / WIDTH;
    const auto* xs = reinterpret_cast<const Vector*>(x + head);
    auto* ys = reinterpret_cast<Vector*>(y + head);

    const unsigned first = blockIdx.x * blockDim.x * VECTORS + threadIdx.x;
    if (first + (VECTORS - 1) * blockDim.x < count) {
        Vector results[VECTORS];
#pragma unroll
        for (int k = 0; k < VECTORS; k++) {
            results[k] = whole(__ldg(xs + first + k * blockDim.x), ys + first + k * blockDim.x);
        }
#pragma unroll
        for (int k = 0; k < VECTORS; k++) ys[first + k * blockDim.x] = results[k];
    } else if (VECTORS > 1) {
        for (unsigned i = first; i < count; i += blockDim.x) ys[i] = whole(xs[i], ys + i);
    }
    if (first < WIDTH) {
        const unsigned last = head + count * WIDTH + first;
        if (first < head) y[first] = single(x[first], y + first);
        if (last < n) y[last] = single(x[last], y + last);
    }
}

template <int VECTORS>
__device__ void saxpy(float a, const float* __restrict__ x, float* __restrict__ y, unsigned n) {
    const auto whole = [a](float4 x, const float4* at) {
        const float4 y = *at;
        return make_float4(y.x + a * x.x, y.y + a * x.y, y.z + a * x.z, y.w + a * x.w);
    };
    in_vectors<VECTORS, float4>(x, y, n, whole, [a](float x, const float* y) { return *y + a * x; });
}

using u8 = unsigned char;

template <int VECTORS>
__device__ void saturating_add(u8 a, const u8* __restrict__ x, u8* __restrict__ y, unsigned n) {
    const auto whole = [four = a * 0x01010101u](uint4 x, const uint4*) {
        return make_uint4(__vaddus4(x.x, four), __vaddus4(x.y, four), __vaddus4(x.z, four),
                          __vaddus4(x.w, four));
    };
    in_vectors<VECTORS, uint4>(x, y, n, whole, [a](u8 x, const u8*) { return u8(min(x + a, 255)); });
}

#define KERNEL(name, T) \
    extern "C" __global__ void name(T a, const T* __restrict__ x, T* __restrict__ y, unsigned n)

KERNEL(saxpy_1, float) { saxpy<1>(a, x, y, n); }
KERNEL(saxpy_2, float) { saxpy<2>(a, x, y, n); }
KERNEL(saxpy_4, float) { saxpy<4>(a, x, y, n); }

KERNEL(saxpy_plain, float) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

KERNEL(saturating_add_1, u8) { saturating_add<1>(a, x, y, n); }
KERNEL(saturating_add_2, u8) { saturating_add<2>(a, x, y, n); }
KERNEL(saturating_add_4, u8) { saturating_add<4>(a, x, y, n); }

KERNEL(saturating_add_plain, u8) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = min(x[i] + a, 255);
}
