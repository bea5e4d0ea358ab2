// The kernels of math.rs, on libdevice.

#define REPEAT(NAME, T, EXPRESSION)                                                         \
    extern "C" __global__ void NAME(const T* __restrict__ starts, T* __restrict__ sums,     \
                                    T step, unsigned rounds) {                              \
        const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;                           \
        T x = starts[2 * i], y = starts[2 * i + 1], sum = 0;                                \
        for (unsigned round = 0; round < rounds; round++) {                                 \
            _Pragma("unroll") for (int k = 0; k < 4; k++) {                                 \
                sum += EXPRESSION;                                                          \
                x += step;                                                                  \
                y += step;                                                                  \
            }                                                                               \
        }                                                                                   \
        sums[i] = sum;                                                                      \
    }

#define BOTH(NAME, EXPRESSION) \
    REPEAT(NAME##_f32, float, EXPRESSION) REPEAT(NAME##_f64, double, EXPRESSION)

BOTH(exp, exp(x))
BOTH(ln, log(x))
BOTH(sin, sin(x))
BOTH(cos, cos(x))
BOTH(tan, tan(x))
BOTH(powf, pow(x, y))
BOTH(tanh, tanh(x))
BOTH(atan2, atan2(x, y))
BOTH(erf, erf(x))
BOTH(cbrt, cbrt(x))

__device__ void prices(float rate, float volatility, float spot, float strike, float years,
                       float& call, float& put) {
    const float spread = volatility * sqrtf(years);
    const float drift = 0.5f * volatility * volatility + rate;
    const float d1 = (logf(spot / strike) + drift * years) / spread;
    const float discounted = strike * expf(-rate * years);
    call = spot * normcdff(d1) - discounted * normcdff(d1 - spread);
    put = call - spot + discounted;
}

extern "C" __global__ void black_scholes_1(float rate, float volatility,
                                           const float* __restrict__ spots,
                                           const float* __restrict__ strikes,
                                           const float* __restrict__ years,
                                           float* __restrict__ calls, float* __restrict__ puts) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    prices(rate, volatility, spots[i], strikes[i], years[i], calls[i], puts[i]);
}

extern "C" __global__ void black_scholes_4(float rate, float volatility,
                                           const float4* __restrict__ spots,
                                           const float4* __restrict__ strikes,
                                           const float4* __restrict__ years,
                                           float4* __restrict__ calls, float4* __restrict__ puts) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    const float4 s = spots[i], k = strikes[i], t = years[i];
    float4 call, put;
    prices(rate, volatility, s.x, k.x, t.x, call.x, put.x);
    prices(rate, volatility, s.y, k.y, t.y, call.y, put.y);
    prices(rate, volatility, s.z, k.z, t.z, call.z, put.z);
    prices(rate, volatility, s.w, k.w, t.w, call.w, put.w);
    calls[i] = call;
    puts[i] = put;
}
