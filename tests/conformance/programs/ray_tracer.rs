use kernel_runtime::prelude::*;

/// Rays through a bounding volume hierarchy of spheres and planes.
#[device]
pub mod ray_tracer {
    use core::ops::{Add, Deref, Mul, RangeInclusive, Sub};
    #[derive(Clone, Copy)]
    struct V([f32; 3]);
    impl Deref for V {
        type Target = [f32; 3];
        fn deref(&self) -> &Self::Target {
            &self.0
        }
    }
    impl V {
        const fn splat(x: f32) -> V {
            V([x; 3])
        }
        fn zip(self, o: V, f: impl Fn(f32, f32) -> f32) -> V {
            V([0, 1, 2].map(|i| f(self[i], o[i])))
        }
        fn dot(self, o: V) -> f32 {
            self.iter().zip(o.iter()).map(|(a, b)| a * b).sum()
        }
    }
    impl Add for V {
        type Output = V;
        fn add(self, o: V) -> V {
            self.zip(o, Add::add)
        }
    }
    impl Sub for V {
        type Output = V;
        fn sub(self, o: V) -> V {
            self.zip(o, f32::sub)
        }
    }
    impl Mul<f32> for V {
        type Output = V;
        fn mul(self, k: f32) -> V {
            self.zip(V::splat(k), <f32 as Mul>::mul)
        }
    }
    struct Ray {
        origin: V,
        direction: V,
    }
    #[derive(Clone, Copy)]
    enum Material {
        Matte(f32),
        Mirror { loss: f32 },
    }
    struct Sphere {
        centre: V,
        radius: f32,
        material: Material,
    }
    struct Hit<'scene> {
        t: f32,
        sphere: &'scene Sphere,
    }
    enum Node {
        Split { bounds: (V, V), children: [u8; 2] },
        Leaf(&'static [Sphere]),
    }
    const LEFT: [Sphere; 2] = [
        Sphere { centre: V([-1., 0., 4.]), radius: 1., material: Material::Mirror { loss: 0.25 } },
        Sphere { centre: V([-2., 2., 5.]), radius: 0.75, material: Material::Matte(0.5) },
    ];
    static TREE: [Node; 3] = [
        Node::Split { bounds: (V([-4., -3., 1.]), V::splat(7.)), children: [1, 2] },
        Node::Leaf(&LEFT),
        Node::Leaf(&[Sphere {
            centre: V([1.5, 0., 4.]),
            radius: 1.25,
            material: Material::Matte(0.9),
        }]),
    ];
    impl Sphere {
        fn hit(&self, ray: &Ray, range: RangeInclusive<f32>) -> Option<Hit<'_>> {
            let oc = ray.origin - self.centre;
            let (a, h) = (ray.direction.dot(ray.direction), oc.dot(ray.direction));
            let disc = h.mul_add(h, -a * (oc.dot(oc) - self.radius * self.radius));
            let root = Some(disc).filter(|d| *d >= 0.0)?.sqrt();
            [-h - root, -h + root]
                .into_iter()
                .map(|t| t / a)
                .find(|t| range.contains(t))
                .map(|t| Hit { t, sphere: self })
        }
    }
    fn slab(ray: &Ray, &(low, high): &(V, V)) -> bool {
        let (mut near, mut far) = (0f32, f32::INFINITY);
        for axis in 0..3 {
            let inverse = ray.direction[axis].recip();
            let mut t0 = (low[axis] - ray.origin[axis]) * inverse;
            let mut t1 = (high[axis] - ray.origin[axis]) * inverse;
            if inverse.is_sign_negative() {
                core::mem::swap(&mut t0, &mut t1);
            }
            near = near.max(t0);
            far = far.min(t1);
        }
        near <= far
    }
    fn trace(ray: &Ray) -> Option<Hit<'static>> {
        let (mut stack, mut depth, mut best) = ([0u8; 4], 1, None::<Hit>);
        while depth > 0 {
            depth -= 1;
            match &TREE[stack[depth] as usize] {
                Node::Split { bounds, children } if slab(ray, bounds) => {
                    stack[depth..depth + 2].copy_from_slice(children);
                    depth += 2;
                }
                Node::Split { .. } => {}
                Node::Leaf(spheres) => {
                    for sphere in *spheres {
                        best = sphere
                            .hit(ray, 1e-3..=best.as_ref().map_or(f32::MAX, |hit| hit.t))
                            .or(best);
                    }
                }
            }
        }
        best
    }
    pub fn run(a: u8, b: u8) -> u32 {
        let mut ray = Ray {
            origin: V::splat(0.),
            direction: V([(a as f32 - 127.5) / 256., (b as f32 - 127.5) / 400., 1.]),
        };
        let mut light = 1.0;
        for _ in 0..3 {
            let Some(Hit { t, sphere: Sphere { centre, radius, material } }) = trace(&ray) else {
                break;
            };
            let origin = ray.origin + ray.direction * t;
            let normal = (origin - *centre) * (1. / radius);
            match *material {
                Material::Matte(albedo) => {
                    light *= albedo * normal[1].abs().clamp(0.1, 1.);
                    break;
                }
                Material::Mirror { loss } => {
                    light -= loss;
                    ray = Ray {
                        origin,
                        direction: ray.direction - normal * (2. * ray.direction.dot(normal)),
                    }
                }
            }
        }
        f32::to_bits(light)
    }
}
