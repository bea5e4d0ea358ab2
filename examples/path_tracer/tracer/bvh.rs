//! A bounding volume hierarchy, which the host builds and the device searches.

pub use self::code::*;
use crate::tracer::geometry::{Bounds, Sphere};

#[kernel_runtime::prelude::device]
mod code {
    use crate::tracer::geometry::{Bounds, Ray, Sphere};

    /// Nodes are stored depth first, so a search needs no stack.
    #[derive(Clone, Copy)]
    #[repr(C, align(16))]
    pub struct Node {
        pub bounds: Bounds,
        /// The first node that is not inside this one.
        pub skip: u32,
        /// A leaf's sphere. In other nodes it is past the last.
        pub sphere: u32,
    }

    /// The first sphere that a ray meets within `limit`, and the distance to it.
    pub fn nearest<'a>(
        nodes: &[Node],
        spheres: &'a [Sphere],
        ray: &Ray,
        mut limit: f32,
    ) -> Option<(&'a Sphere, f32)> {
        let slowness = ray.direction.map(f32::recip);
        let (mut next, mut found) = (0, None);
        while let Some(&node) = nodes.get(next) {
            if !node.bounds.is_hit(ray.origin, slowness, limit) {
                next = node.skip as usize;
                continue;
            }
            if let Some(sphere) = spheres.get(node.sphere as usize)
                && let Some(distance) = sphere.distance(ray)
                && distance < limit
            {
                (found, limit) = (Some(sphere), distance);
            }
            next += 1;
        }
        Some((found?, limit))
    }
}

pub struct Bvh {
    pub nodes: Vec<Node>,
    pub spheres: Vec<Sphere>,
}

impl Bvh {
    pub fn new(mut spheres: Vec<Sphere>) -> Bvh {
        let mut nodes = Vec::new();
        add_subtree(&mut nodes, &mut spheres, 0);
        Bvh { nodes, spheres }
    }
}

/// Halves the spheres along their longest axis, down to one a leaf. They start at `first` in the scene.
fn add_subtree(nodes: &mut Vec<Node>, spheres: &mut [Sphere], first: usize) {
    let Some(bounds) = spheres.iter().map(Sphere::bounds).reduce(Bounds::union) else { return };
    let root = nodes.len();
    nodes.push(Node { bounds, skip: 0, sphere: u32::MAX });
    if let [_] = spheres {
        nodes[root].sphere = first as u32;
    } else {
        let size = bounds.max - bounds.min;
        let longest = size.map(|side| f32::from(side == size.reduce(f32::max)));
        spheres.sort_by(|a, b| a.centre.dot(longest).total_cmp(&b.centre.dot(longest)));
        let (low, high) = spheres.split_at_mut(spheres.len() / 2);
        add_subtree(nodes, low, first);
        add_subtree(nodes, high, first + low.len());
    }
    nodes[root].skip = nodes.len() as u32;
}
