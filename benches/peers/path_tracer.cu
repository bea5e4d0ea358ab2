// examples/path_tracer, function for function. Without fused multiply-adds it gives the same bits.

#define DEVICE __device__ __forceinline__

struct Vec3 {
    float x, y, z;
};

DEVICE Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
DEVICE Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
DEVICE Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
DEVICE Vec3 operator*(Vec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
DEVICE Vec3 operator/(Vec3 a, float s) { return a * (1.0f / s); }
DEVICE Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
DEVICE float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
DEVICE Vec3 normalize(Vec3 a) { return a / sqrtf(dot(a, a)); }

DEVICE float fifth_power(float x) { return x * ((x * x) * (x * x)); }

struct Rng {
    unsigned long long state = 0;

    DEVICE void absorb(unsigned word) {
        unsigned long long high = bits();
        state ^= high << 32 | word;
        bits();
    }

    DEVICE unsigned bits() {
        unsigned long long old = state;
        state = old * 6364136223846793005ull + 1442695040888963407ull;
        unsigned mixed = (old >> 18 ^ old) >> 27;
        return __funnelshift_r(mixed, mixed, old >> 59);
    }

    DEVICE float fraction() { return (bits() >> 8) * (1.0f / (1 << 24)); }

    DEVICE float2 in_disc() {
        while (true) {
            float x = 2.0f * fraction() - 1.0f;
            float y = 2.0f * fraction() - 1.0f;
            if (x * x + y * y < 1.0f) return {x, y};
        }
    }

    DEVICE Vec3 direction() {
        float2 p = in_disc();
        float square = p.x * p.x + p.y * p.y, scale = 2.0f * sqrtf(1.0f - square);
        return {p.x * scale, p.y * scale, 1.0f - 2.0f * square};
    }
};

constexpr float NEAR = 1e-3f;

struct Ray {
    Vec3 origin, direction;

    DEVICE Vec3 at(float distance) const { return origin + direction * distance; }
};

struct Sphere {
    Vec3 centre;
    float radius;
    unsigned material;

    DEVICE bool distance(const Ray& ray, float& t) const {
        float closest = dot(centre - ray.origin, ray.direction);
        Vec3 miss = ray.at(closest) - centre;
        float square = radius * radius - dot(miss, miss);
        if (!(square > 0.0f)) return false;
        float half_chord = sqrtf(square);
        t = closest - half_chord > NEAR ? closest - half_chord : closest + half_chord;
        return t > NEAR;
    }
};

struct __align__(16) Node {
    Vec3 min, max;
    unsigned skip, sphere;

    DEVICE bool is_hit(Vec3 origin, Vec3 slowness, float limit) const {
        Vec3 a = (min - origin) * slowness, b = (max - origin) * slowness;
        float enters = fmaxf(fmaxf(fminf(a.x, b.x), fminf(a.y, b.y)), fminf(a.z, b.z));
        float leaves = fminf(fminf(fmaxf(a.x, b.x), fmaxf(a.y, b.y)), fmaxf(a.z, b.z));
        return fmaxf(enters, 0.0f) <= fminf(leaves, limit);
    }
};

enum Kind { Glazed, Metal, Glass, Lamp };

struct Material {
    Kind kind;
    Vec3 colour;
    // A metal's roughness, or a glass's index.
    float amount;
};

__device__ const Material PALETTE[] = {
    {Glazed, {0.10f, 0.11f, 0.15f}},
    {Glazed, {0.85f, 0.78f, 0.66f}},
    {Glazed, {0.80f, 0.10f, 0.03f}},
    {Glazed, {0.01f, 0.33f, 0.38f}},
    {Glazed, {0.02f, 0.07f, 0.26f}},
    {Metal, {1.00f, 0.68f, 0.26f}, 0.12f},
    {Metal, {0.90f, 0.92f, 0.95f}, 0.01f},
    {Glass, {}, 1.5f},
    {Lamp, {6.0f, 2.0f, 0.4f}},
    {Lamp, {0.5f, 2.4f, 4.0f}},
};

DEVICE bool glints(float cosine, Rng& rng) {
    return rng.fraction() < 0.04f + 0.96f * fifth_power(1.0f - fabsf(cosine));
}

// Turns `direction` and gives the tint. A lamp is not to be asked.
DEVICE Vec3 scatter(const Material& material, Vec3& direction, Vec3 normal, Rng& rng) {
    float cosine = -dot(direction, normal);
    Vec3 out = direction - normal * (2.0f * -cosine), tint = {1.0f, 1.0f, 1.0f};
    if (material.kind == Glazed) {
        if (!glints(cosine, rng)) {
            out = normal + rng.direction() * 0.999f;
            tint = material.colour;
        }
    } else if (material.kind == Metal) {
        out = out + rng.direction() * material.amount;
        tint = material.colour;
    } else {
        Vec3 facing = cosine > 0.0f ? normal : -normal;
        float ratio = cosine > 0.0f ? 1.0f / material.amount : material.amount;
        Vec3 along = (direction - facing * dot(direction, facing)) * ratio;
        float across = 1.0f - dot(along, along);
        if (across > 0.0f && !glints(cosine, rng)) out = along - facing * sqrtf(across);
    }
    direction = normalize(out);
    return tint;
}

DEVICE Vec3 sky(Vec3 direction) {
    const Vec3 horizon = {0.50f, 0.17f, 0.08f}, zenith = {0.02f, 0.05f, 0.13f};
    const Vec3 to_light = {-0.60f, 0.64f, 0.48f}, light = {6.0f, 5.0f, 4.0f};
    float low = 1.0f - fabsf(direction.y);
    for (int i = 0; i < 4; i++) low *= low;
    return dot(direction, to_light) > 0.9f ? light : zenith + (horizon - zenith) * low;
}

struct Scene {
    const Node* __restrict__ nodes;
    const Sphere* __restrict__ spheres;
    unsigned node_count;

    DEVICE const Sphere* nearest(const Ray& ray, float& limit) const {
        Vec3 slowness = {1.0f / ray.direction.x, 1.0f / ray.direction.y, 1.0f / ray.direction.z};
        const Sphere* found = nullptr;
        for (unsigned next = 0; next < node_count;) {
            Node node = nodes[next];
            if (!node.is_hit(ray.origin, slowness, limit)) {
                next = node.skip;
                continue;
            }
            float distance;
            if (node.sphere != ~0u && spheres[node.sphere].distance(ray, distance) && distance < limit) {
                found = spheres + node.sphere;
                limit = distance;
            }
            next++;
        }
        return found;
    }

    DEVICE Vec3 radiance(Ray ray, Rng& rng) const {
        Vec3 filter = {1.0f, 1.0f, 1.0f};
        for (int bounce = 0; bounce < 10; bounce++) {
            float floor = -ray.origin.y / ray.direction.y;
            bool meets_floor = floor > NEAR && floor < 1e4f;
            float distance = meets_floor ? floor : INFINITY;
            const Sphere* sphere = nearest(ray, distance);
            if (!sphere && !meets_floor) return filter * sky(ray.direction);
            ray.origin = ray.at(distance);
            Vec3 normal = sphere ? (ray.origin - sphere->centre) / sphere->radius : Vec3{0.0f, 1.0f, 0.0f};
            Material material = PALETTE[sphere ? sphere->material : 0];
            if (material.kind == Lamp) return filter * material.colour;
            filter = filter * scatter(material, ray.direction, normal, rng);
        }
        return {};
    }
};

struct Camera {
    Vec3 eye, corner, right, down;
    float aperture;

    DEVICE Ray ray(unsigned x, unsigned y, Rng& rng) const {
        float2 lens = rng.in_disc();
        Vec3 origin = eye + (right * lens.x + down * lens.y) * aperture;
        float u = x + rng.fraction();
        float v = y + rng.fraction();
        return {origin, normalize(corner + (right * u + down * v) - origin)};
    }
};

extern "C" __global__ void expose(Camera camera, const Node* __restrict__ nodes, unsigned node_count,
                                  const Sphere* __restrict__ spheres, unsigned pass,
                                  Vec3* __restrict__ film, unsigned width, unsigned height) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    Scene scene = {nodes, spheres, node_count};
    Rng rng;
    rng.absorb(x);
    rng.absorb(y);
    rng.absorb(pass);
    Vec3 sum = {};
    for (int sample = 0; sample < 16; sample++) sum = sum + scene.radiance(camera.ray(x, y, rng), rng);
    film[y * width + x] = film[y * width + x] + sum;
}
