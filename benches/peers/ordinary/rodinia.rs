//! The kinds of kernel in Rodinia: simulations, data mining, graphs and dense solvers.

use bench_twin::kernel;
use kernel_runtime::prelude::*;

use super::case::{Row, case};
use crate::data::{random, random_between, random_floats, random_graph, random_indices};

pub const ROWS: &[Row] = &[
    |scale| {
        let [width, height] = scale.pick([5000, 4000], [37, 21]);
        let (cells, step, ambient) = (width * height, 0.3, 300.0);
        let (power, heat) = (random_floats(1, cells), random_between(2, cells, 320.0, 345.0));
        let next = vec![0.0; cells];
        case!(hotspot(width, height, step, ambient; power, heat; next), [width, height])
            .within(1e-6)
    },
    |scale| {
        let [width, height, layers] = scale.pick([1000, 1000, 20], [19, 18, 5]);
        let (cells, step) = (width * height * layers, 0.3);
        let (power, heat) = (random_floats(1, cells), random_between(2, cells, 320.0, 345.0));
        let next = vec![0.0; cells];
        case!(hotspot_3d(width, height, layers, step; power, heat; next), [width, height])
            .within(1e-6)
    },
    |scale| {
        let [width, height] = scale.pick([3600, 2500], [37, 21]);
        let (speckle, image) = (0.08, random_between(1, width * height, 1.0, 2.7));
        let [north, south, west, east, rate] = [(); 5].map(|()| vec![0.0; width * height]);
        case!(srad(width, height, speckle; image; north, south, west, east, rate), [width, height])
            .within(1e-4)
    },
    |scale| {
        let [points, features, clusters] = scale.pick([800_000, 34, 12], [300, 7, 5]);
        // Small integers make the distances exact, so that both sides break ties alike.
        let whole = |seed, len| random(seed, len, |bits| (bits % 64) as f32);
        let (data, centres) = (whole(1, points * features), whole(2, clusters * features));
        let nearest = vec![0; points];
        case!(kmeans(points, features, clusters; data, centres; nearest), [points])
    },
    |scale| {
        let [count] = scale.pick([18_000_000], [1001]);
        let degrees = |bits: u64| bits as i16 as f32 / 365.0;
        let place = |bits: u64| Place { latitude: degrees(bits), longitude: degrees(bits >> 16) };
        let (latitude, longitude) = (30.0, 90.0);
        let (places, distances) = (random(1, count, place), vec![0.0; count]);
        case!(nn(count, latitude, longitude; places; distances), [count]).within(1e-6)
    },
    |scale| {
        let [columns] = scale.pick([18_000_000], [1001]);
        let [wall, costs] = [1, 2].map(|seed| random(seed, columns, |bits| (bits % 1000) as i32));
        let next = vec![0; columns];
        case!(pathfinder(columns; wall, costs; next), [columns])
    },
    |scale| {
        let [nodes] = scale.pick([4_000_000], [1001]);
        let (level, (starts, targets)) = (7, random_graph(1, nodes, 2..11, nodes));
        let frontier = random(3, nodes, |bits| u8::from(bits % 4 == 0));
        let visited = random(3, nodes, |bits| u8::from(bits % 4 < 2));
        let (levels, next) = (vec![0; nodes], vec![0; nodes]);
        case!(bfs(nodes, level; starts, targets, frontier, visited; levels, next), [nodes])
    },
    |scale| {
        let [groups] = scale.pick([150_000], [5]);
        let (units, weights) = (random_floats(1, groups * 16), random_floats(2, groups * 256));
        let sums = vec![0.0; groups * 16];
        case!(backprop(; units, weights; sums), [groups]).within(1e-5)
    },
    |scale| {
        let [n, pivot] = scale.pick([5000, 100], [37, 3]);
        let (factors, a, rest) = (random_floats(1, n), random_floats(2, n * n), n - pivot);
        case!(gaussian(n, pivot; factors; a), [rest, rest - 1]).within(1e-6)
    },
    |scale| {
        let [n, offset] = scale.pick([4800, 160], [80, 16]);
        let (a, tiles) = (random_floats(1, n * n), (n - offset) / 16 - 1);
        case!(lud(n, offset;; a), [tiles, tiles]).within(1e-5)
    },
    |scale| {
        let [cells] = scale.pick([2_000_000], [301]);
        let neighbour = |(at, offset): (usize, u32)| match offset {
            0..10 => -1,
            _ => ((at + offset as usize) % cells) as i32,
        };
        let offsets = random_indices(1, 4 * cells, 200);
        let neighbours = Vec::from_iter(offsets.into_iter().enumerate().map(neighbour));
        let (normals, mut state) = (random_floats(2, 12 * cells), random_floats(3, 5 * cells));
        // The density and the energy, which keep the pressure above zero.
        state[..cells].iter_mut().for_each(|density| *density += 2.0);
        state[4 * cells..].iter_mut().for_each(|energy| *energy += 5.0);
        let fluxes = vec![0.0; 5 * cells];
        case!(cfd(cells; neighbours, normals, state; fluxes), [cells]).within(1e-5)
    },
    |scale| {
        let [side, per_box] = scale.pick([12, 100], [3, 5]);
        let (count, alpha) = (side * side * side * per_box, 0.5);
        let particles = random_between(1, 4 * count, 0.1, 1.0).as_chunks::<4>().0.to_vec();
        let forces = vec![[0.0; 4]; count];
        case!(lava_md(side, per_box, alpha; particles; forces), [count]).within(1e-4)
    },
];

/// A step of the temperature of a chip.
#[kernel]
fn hotspot(
    width: usize,
    height: usize,
    step: f32,
    ambient: f32,
    power: &[f32],
    heat: &[f32],
    next: &mut [f32],
) {
    let [x, y] = grid::xy();
    let i = y * width + x;
    let here = heat[i];
    let west = if x > 0 { heat[i - 1] } else { here };
    let east = if x + 1 < width { heat[i + 1] } else { here };
    let north = if y > 0 { heat[i - width] } else { here };
    let south = if y + 1 < height { heat[i + width] } else { here };
    let flow = (west + east - 2.0 * here) * 0.1 + (north + south - 2.0 * here) * 0.2;
    next[i] = here + step * (power[i] + flow + (ambient - here) * 0.01);
}

/// The same in layers, with a thread for each column of cells.
#[kernel]
fn hotspot_3d(
    width: usize,
    height: usize,
    layers: usize,
    step: f32,
    power: &[f32],
    heat: &[f32],
    next: &mut [f32],
) {
    let [x, y] = grid::xy();
    let plane = width * height;
    for z in 0..layers {
        let i = z * plane + y * width + x;
        let west = if x == 0 { i } else { i - 1 };
        let east = if x == width - 1 { i } else { i + 1 };
        let north = if y == 0 { i } else { i - width };
        let south = if y == height - 1 { i } else { i + width };
        let below = if z == 0 { i } else { i - plane };
        let above = if z == layers - 1 { i } else { i + plane };
        next[i] = 0.4 * heat[i]
            + 0.125 * (heat[west] + heat[east] + heat[north] + heat[south])
            + 0.05 * (heat[below] + heat[above])
            + step * power[i];
    }
}

/// The derivatives and the rate of diffusion that remove speckle from an image.
#[kernel]
fn srad(
    width: usize,
    height: usize,
    speckle: f32,
    image: &[f32],
    north: &mut [f32],
    south: &mut [f32],
    west: &mut [f32],
    east: &mut [f32],
    rate: &mut [f32],
) {
    let [x, y] = grid::xy();
    let i = y * width + x;
    let here = image[i];
    let n = image[y.saturating_sub(1) * width + x] - here;
    let s = image[(y + 1).min(height - 1) * width + x] - here;
    let w = image[y * width + x.saturating_sub(1)] - here;
    let e = image[y * width + (x + 1).min(width - 1)] - here;
    let gradient = (n * n + s * s + w * w + e * e) / (here * here);
    let laplacian = (n + s + w + e) / here;
    let mean = 1.0 + 0.25 * laplacian;
    let variation = (0.5 * gradient - laplacian * laplacian / 16.0) / (mean * mean);
    let excess = (variation - speckle) / (speckle * (1.0 + speckle));
    north[i] = n;
    south[i] = s;
    west[i] = w;
    east[i] = e;
    rate[i] = (1.0 / (1.0 + excess)).clamp(0.0, 1.0);
}

/// Each point's nearest centre. `data` has a row for each feature.
#[kernel]
fn kmeans(
    points: usize,
    features: usize,
    clusters: usize,
    data: &[f32],
    centres: &[f32],
    nearest: &mut [u32],
) {
    let point = grid::index();
    let (mut best, mut least) = (0, f32::INFINITY);
    for cluster in 0..clusters {
        let mut distance = 0.0;
        for feature in 0..features {
            let d = data[feature * points + point] - centres[cluster * features + feature];
            distance += d * d;
        }
        if distance < least {
            (best, least) = (cluster, distance);
        }
    }
    nearest[point] = best as u32;
}

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Place {
    latitude: f32,
    longitude: f32,
}

/// The distances among which a search finds the nearest neighbours.
#[kernel]
fn nn(_count: usize, latitude: f32, longitude: f32, places: &[Place], distances: &mut [f32]) {
    let i = grid::index();
    let (dy, dx) = (places[i].latitude - latitude, places[i].longitude - longitude);
    distances[i] = (dy * dy + dx * dx).sqrt();
}

/// A row of the cheapest paths down a wall.
#[kernel]
fn pathfinder(columns: usize, wall: &[i32], costs: &[i32], next: &mut [i32]) {
    let x = grid::index();
    let (left, right) = (costs[x.saturating_sub(1)], costs[(x + 1).min(columns - 1)]);
    next[x] = wall[x] + left.min(costs[x]).min(right);
}

/// A level of a breadth-first search. Threads that meet at a node write the same values.
#[kernel]
fn bfs(
    _nodes: usize,
    level: u32,
    starts: &[u32],
    targets: &[u32],
    frontier: &[u8],
    visited: &[u8],
    levels: &mut [u32],
    next: &mut [u8],
) {
    let node = grid::index();
    if frontier[node] == 0 {
        return;
    }
    for edge in starts[node]..starts[node + 1] {
        let target = targets[edge as usize] as usize;
        if visited[target] == 0 {
            levels[target] = level + 1;
            next[target] = 1;
        }
    }
}

/// What each 16 input units add to each of 16 hidden ones.
#[kernel(group = [16, 16])]
fn backprop(units: &[f32], weights: &[f32], sums: &mut [f32]) {
    let own = group::shared::<[f32; 16]>();
    let products = group::shared::<[[f32; 16]; 16]>();
    let [x, y] = group::thread_xy();
    let unit = group::index() * 16 + y;
    if x == 0 {
        own[y] = units[unit];
    }
    group::barrier();
    products[y][x] = weights[unit * 16 + x] * own[y];
    group::barrier();
    let mut half = 8;
    while half > 0 {
        if y < half {
            products[y][x] += products[y + half][x];
        }
        group::barrier();
        half /= 2;
    }
    if y == 0 {
        sums[group::index() * 16 + x] = products[0][x];
    }
}

/// Takes multiples of the pivot's row from those below it.
#[kernel]
fn gaussian(n: usize, pivot: usize, factors: &[f32], a: &mut [f32]) {
    let [x, y] = grid::xy();
    let (row, column) = (pivot + 1 + y, pivot + x);
    a[row * n + column] -= factors[row] * a[pivot * n + column];
}

/// Updates the trailing tiles in a blocked LU decomposition.
#[kernel(group = [16, 16])]
fn lud(n: usize, offset: usize, a: &mut [f32]) {
    let lower = group::shared::<[[f32; 16]; 16]>();
    let upper = group::shared::<[[f32; 16]; 16]>();
    let [x, y] = group::thread_xy();
    let [column, row] = grid::xy().map(|at| offset + 16 + at);
    lower[y][x] = a[row * n + offset + x];
    upper[y][x] = a[(offset + y) * n + column];
    group::barrier();
    let mut sum = 0.0;
    for k in 0..16 {
        sum += lower[y][k] * upper[k][x];
    }
    a[row * n + column] -= sum;
}

#[device]
struct Gas {
    /// The density, the momentum along each axis and the energy.
    conserved: [f32; 5],
    velocity: [f32; 3],
    pressure: f32,
    /// The speed of the flow plus that of sound.
    wave: f32,
}

#[device]
impl Gas {
    fn load(state: &[f32], cells: usize, cell: usize) -> Gas {
        let conserved: [f32; 5] = core::array::from_fn(|k| state[k * cells + cell]);
        let [density, x, y, z, energy] = conserved;
        let velocity = [x / density, y / density, z / density];
        let square = dot(velocity, velocity);
        let pressure = 0.4 * (energy - 0.5 * density * square);
        let wave = square.sqrt() + (1.4 * pressure / density).sqrt();
        Gas { conserved, velocity, pressure, wave }
    }

    fn flux(&self, normal: [f32; 3]) -> [f32; 5] {
        let through = dot(self.velocity, normal);
        let mut flux = self.conserved.map(|amount| amount * through);
        for axis in 0..3 {
            flux[1 + axis] += self.pressure * normal[axis];
        }
        flux[4] += self.pressure * through;
        flux
    }
}

#[device]
fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The Euler equations' fluxes through each cell's four faces. A negative neighbour is a wall.
#[kernel]
fn cfd(cells: usize, neighbours: &[i32], normals: &[f32], state: &[f32], fluxes: &mut [f32]) {
    let cell = grid::index();
    let own = Gas::load(state, cells, cell);
    let mut total = [0.0f32; 5];
    for face in 0..4 {
        let normal = [0, 1, 2].map(|axis| normals[(axis * 4 + face) * cells + cell]);
        let neighbour = neighbours[face * cells + cell];
        if neighbour < 0 {
            for axis in 0..3 {
                total[1 + axis] += own.pressure * normal[axis];
            }
            continue;
        }
        let other = Gas::load(state, cells, neighbour as usize);
        let viscosity = 0.1 * dot(normal, normal).sqrt() * (own.wave + other.wave);
        let (inner, outer) = (own.flux(normal), other.flux(normal));
        for k in 0..5 {
            let jump = own.conserved[k] - other.conserved[k];
            total[k] += 0.5 * (inner[k] + outer[k]) + viscosity * jump;
        }
    }
    for k in 0..5 {
        fluxes[k * cells + cell] = total[k];
    }
}

/// The force and potential from the particles in the boxes around each. A particle is its position
/// and its charge.
#[kernel]
fn lava_md(
    side: usize,
    per_box: usize,
    alpha: f32,
    particles: &[[f32; 4]],
    forces: &mut [[f32; 4]],
) {
    let i = grid::index();
    let (own, home) = (particles[i], i / per_box);
    let (x, y, z) = (home % side, home / side % side, home / (side * side));
    let mut force = [0.0f32; 4];
    for near_z in z.saturating_sub(1)..(z + 2).min(side) {
        for near_y in y.saturating_sub(1)..(y + 2).min(side) {
            for near_x in x.saturating_sub(1)..(x + 2).min(side) {
                let first = ((near_z * side + near_y) * side + near_x) * per_box;
                for other in &particles[first..first + per_box] {
                    let (dx, dy, dz) = (own[0] - other[0], own[1] - other[1], own[2] - other[2]);
                    let potential = other[3] * (-alpha * (dx * dx + dy * dy + dz * dz)).exp();
                    force[0] += 2.0 * potential * dx;
                    force[1] += 2.0 * potential * dy;
                    force[2] += 2.0 * potential * dz;
                    force[3] += potential;
                }
            }
        }
    }
    forces[i] = force;
}
