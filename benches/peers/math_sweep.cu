// Judges f32 results against libdevice's f64 functions.

// The ULP between a result and the truth, or between their sizes if both are zero. `least` is the
// size below which the error counts as absolute.
__device__ float error(float got, double exact, double least) {
    if (isnan(got) || isnan(exact)) return isnan(got) && isnan(exact) ? 0 : INFINITY;
    if (isinf(got) || isinf(exact)) {
        if (got == float(exact)) return 0;
        if (isinf(exact)) return INFINITY;
    }
    const double value = isinf(got) ? copysign(0x1p128, double(got)) : got;
    return fabs(value - exact) * exp2(23.0 - max(ilogb(fmax(fabs(exact), least)), -126));
}

// Keeps the largest error in the high half of a word, and its argument in the low.
__device__ void record(unsigned long long* worst, float error, unsigned bits) {
    const unsigned long long word = (unsigned long long)__float_as_uint(error) << 32 | bits;
    if (error > __uint_as_float(*worst >> 32)) atomicMax(worst, word);
}

// worst[0] is for the results given, and worst[1] for libdevice's own in f32.
#define JUDGE_ABOVE(NAME, FUNCTION, LEAST)                                                   \
    extern "C" __global__ void judge_##NAME(unsigned first, const float* results,            \
                                            unsigned long long* worst) {                     \
        const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;                            \
        const float x = __uint_as_float(first + i);                                          \
        const double exact = FUNCTION(double(x));                                            \
        record(worst, error(results[i], exact, LEAST), first + i);                           \
        record(worst + 1, error(FUNCTION##f(x), exact, LEAST), first + i);                   \
    }
#define JUDGE_AS(NAME, FUNCTION) JUDGE_ABOVE(NAME, FUNCTION, 0)
#define JUDGE(NAME) JUDGE_AS(NAME, NAME)
#define JUDGE_BESSEL(NAME) JUDGE_ABOVE(NAME, NAME, fabsf(x) < 8 ? 0 : 0.5)

JUDGE(exp) JUDGE(exp2) JUDGE(exp10) JUDGE_AS(exp_m1, expm1)
JUDGE_AS(ln, log) JUDGE(log2) JUDGE(log10) JUDGE_AS(ln_1p, log1p)
JUDGE(sin) JUDGE(cos) JUDGE(tan) JUDGE(sinpi) JUDGE(cospi) JUDGE(asin) JUDGE(acos) JUDGE(atan)
JUDGE(sinh) JUDGE(cosh) JUDGE(tanh) JUDGE(asinh) JUDGE(acosh) JUDGE(atanh)
JUDGE(cbrt) JUDGE(rcbrt) JUDGE(rsqrt)
JUDGE(erf) JUDGE(erfc) JUDGE(erfcx) JUDGE(erfinv) JUDGE(erfcinv) JUDGE(normcdf) JUDGE(normcdfinv)
JUDGE(tgamma) JUDGE_ABOVE(lgamma, lgamma, x > -23.0001f && x < -2.2637f ? 1 : 0)
JUDGE_BESSEL(j0) JUDGE_BESSEL(j1) JUDGE_BESSEL(y0) JUDGE_BESSEL(y1)
