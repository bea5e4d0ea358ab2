//! Kernels that were written with no sight of the optimiser.

use core::f32::consts::{FRAC_1_SQRT_2, PI};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use bench_twin::kernel;
use kernel_runtime::prelude::*;

use super::case::{Row, case};
use crate::data::{random, random_between, random_floats, random_graph, random_indices};

pub const ROWS: &[Row] = &[
    |scale| {
        let [count] = scale.pick([6_000_000], [1001]);
        let (width, height) = (1280.0f32, 720.0f32);
        let anchors = random_quads(1, count, [0.0, 0.0, 16.0, 16.0], [width, height, 256.0, 256.0]);
        let deltas = random_quads(2, count, [-1.0; 4], [1.0; 4]);
        let boxes = vec![[0.0f32; 4]; count];
        case!(decode_boxes(count, width, height; anchors, deltas; boxes), [count]).within(1e-5)
    },
    |scale| {
        let [count] = scale.pick([48_000_000], [1001]);
        let (samples, codes) = (random(1, count, |bits| bits as i16), vec![0u8; count]);
        case!(mu_law(count; samples; codes), [count])
    },
    |scale| {
        let [count] = scale.pick([5_000_000], [1001]);
        let up_to = |seed: u64, top: f64| {
            random(seed, count, |bits| bits as i64 as f64 / i64::MAX as f64 * top)
        };
        let (lats, lons, heights) = (up_to(1, 90.0), up_to(2, 180.0), up_to(3, 4000.0));
        let (xs, ys, zs) = (vec![0.0f64; count], vec![0.0f64; count], vec![0.0f64; count]);
        case!(earth_centred(count; lats, lons, heights; xs, ys, zs), [count]).within(1e-12)
    },
    |scale| {
        let [width, height] = scale.pick([7680, 4320], [37, 21]);
        let (columns, rows) = (width.div_ceil(2), height.div_ceil(2));
        let (image, out) = (random_floats(1, width * height), vec![0.0f32; columns * rows]);
        case!(pyramid_down(width, height, columns, rows; image; out), [columns, rows]).within(1e-5)
    },
    |scale| {
        let [width, height] = scale.pick([5000, 4000], [37, 21]);
        let (spacing, zenith, azimuth) = (30.0f32, 0.8f32, 2.4f32);
        let terrain = random_between(1, width * height, 0.0, 100.0);
        let shade = vec![0.0f32; width * height];
        case!(hillshade(width, height, spacing, zenith, azimuth; terrain; shade), [width, height])
            .within(1e-4)
    },
    |scale| {
        let [width, height, step] = scale.pick([4096, 4096, 16], [37, 21, 4]);
        let seeds = random(1, width * height, |bits| {
            let (x, y) = ((bits >> 8) as usize % width, (bits >> 36) as usize % height);
            if bits & 3 == 0 { [-1i16; 2] } else { [x as i16, y as i16] }
        });
        let next = vec![[0i16; 2]; width * height];
        case!(jump_flood(width, height, step; seeds; next), [width, height])
    },
    |scale| {
        let [count] = scale.pick([24_000_000], [1001]);
        let (cells, faces) = (random_floats(1, count + 4), vec![0.0f32; count]);
        case!(weno_faces(count; cells; faces), [count]).within(1e-4)
    },
    |scale| {
        let [states, chains, alphabet] = scale.pick([500, 2000, 64], [19, 21, 5]);
        let moves = random_between(1, states * states, -10.0, 0.0);
        let emissions = random_between(2, alphabet * states, -10.0, 0.0);
        let symbols = random_indices(3, chains, alphabet);
        let scores = random_between(4, chains * states, -50.0, 0.0);
        let (next, back) = (vec![0.0f32; chains * states], vec![0u32; chains * states]);
        let grid = [states, chains];
        case!(viterbi_step(states, chains; moves, emissions, symbols, scores; next, back), grid)
    },
    |scale| {
        let [count, known] = scale.pick([100_000, 1000], [301, 37]);
        let descriptors = |seed: u64, len: usize| {
            random(seed, 8 * len, |bits| bits as u32).as_chunks::<8>().0.to_vec()
        };
        let (queries, library) = (descriptors(1, count), descriptors(2, known));
        let (matches, ratios) = (vec![0u32; count], vec![0.0f32; count]);
        case!(match_descriptors(count, known; queries, library; matches, ratios), [count])
            .within(1e-6)
    },
    |scale| {
        let [count, dims, parts] = scale.pick([400_000, 24, 32], [301, 5, 3]);
        let (points, means) = (random_floats(1, dims * count), random_floats(2, parts * dims));
        let precisions = random_between(3, parts * dims, 0.5, 2.0);
        let (priors, out) = (random_between(4, parts, -5.0, -1.0), vec![0.0f32; count]);
        case!(gaussian_mixture(count, dims, parts; points, means, precisions, priors; out), [count])
            .within(1e-4)
    },
    |scale| {
        let [width, height, side] = scale.pick([1600, 1200, 15], [37, 21, 5]);
        let image = random_floats(1, (width + side - 1) * (height + side - 1));
        let (pattern, scores) = (random_floats(2, side * side), vec![0.0f32; width * height]);
        case!(match_template(width, height, side; image, pattern; scores), [width, height])
            .within(1e-4)
    },
    |scale| {
        let [nodes, reach] = scale.pick([3_000_000, 50_000], [1001, 50]);
        let (starts, targets) = random_graph(1, nodes, 2..15, reach);
        let (level, levels) = (1u32, random_indices(3, nodes, 4));
        let paths = random_between(4, nodes, 1.0, 100.0);
        let shares = random_between(5, nodes, 0.0, 10.0);
        case!(betweenness(nodes, level; starts, targets, levels, paths; shares), [nodes])
            .within(1e-5)
    },
    |scale| {
        // There are as many materials as nuclides.
        let [count, nuclides, points] = scale.pick([500_000, 64, 4096], [301, 7, 50]);
        let (starts, members) = random_graph(1, nuclides, 3..16, nuclides);
        let densities = random_between(3, members.len(), 0.1, 1.0);
        let jitter = random_between(4, nuclides * points, 0.0, 0.9).into_iter().enumerate();
        let knots =
            Vec::from_iter(jitter.map(|(i, by)| ((i % points) as f32 + by) / points as f32));
        let tables = random_quads(5, nuclides * points, [0.0; 4], [1.0; 4]);
        let energies = random_between(6, count, 0.05, 0.95);
        let (materials, totals) = (random_indices(7, count, nuclides), vec![[0.0f32; 4]; count]);
        case!(cross_sections(
            count, points; energies, materials, starts, members, densities, knots, tables; totals
        ), [count])
        .within(1e-5)
    },
    |scale| {
        let [nodes] = scale.pick([8_000_000], [1001]);
        // Each node's parent comes before it, but for the root, which is its own.
        let draws = random(1, nodes, |bits| bits >> 32).into_iter().enumerate();
        let parents = Vec::from_iter(draws.map(|(i, draw)| ((draw * i as u64) >> 32) as u32));
        let depths = random_indices(2, nodes, 100);
        let (new_parents, new_depths) = (vec![0u32; nodes], vec![0u32; nodes]);
        case!(jump_pointers(nodes; parents, depths; new_parents, new_depths), [nodes])
    },
    |scale| {
        let [count, angles, width, height] =
            scale.pick([100_000, 180, 1920, 1080], [301, 18, 37, 21]);
        let edges = random(1, count, |bits| {
            [((bits >> 8) as usize % width) as u16, ((bits >> 36) as usize % height) as u16]
        });
        let normals = Vec::from_iter((0..angles).map(|angle| {
            let (sin, cos) = (PI * angle as f32 / angles as f32).sin_cos();
            [cos, sin].map(|it| (it * 16384.0).round() as i32)
        }));
        let reach = width + height;
        let votes = vec![0u32; angles * 2 * reach];
        case!(hough_lines(count, angles, reach; edges, normals; votes), [count])
    },
    |scale| {
        let [count, width, height] = scale.pick([12_000_000, 1920, 1080], [1001, 37, 21]);
        let (xs, ys) = (random_between(1, count, -4.0, 4.0), random_between(2, count, -2.5, 2.5));
        let (zs, focal) = (random_between(3, count, -1.0, 10.0), 0.6 * width as f32);
        let depths = vec![f32::MAX.to_bits(); width * height];
        case!(splat_depth(count, width, height, focal; xs, ys, zs; depths), [count])
    },
    |scale| {
        let [blocks] = scale.pick([40_000], [3]);
        let (signal, out) = (random_floats(1, blocks * 512), vec![0.0f32; blocks * 512]);
        case!(haar_wavelet(; signal; out), [blocks]).within(1e-5)
    },
    |scale| {
        let [systems] = scale.pick([30_000], [3]);
        let len = systems * 256;
        let (lower, upper) =
            (random_between(1, len, -1.0, -0.9), random_between(2, len, -1.0, -0.9));
        let (diagonal, right) = (random_between(3, len, 2.0, 2.1), random_floats(4, len));
        let out = vec![0.0f32; len];
        case!(cyclic_reduction(; lower, diagonal, upper, right; out), [systems]).within(1e-4)
    },
    |scale| {
        let [rows, vocabulary] = scale.pick([1000, 50_257], [5, 1001]);
        let (logits, tokens) = (random_floats(1, rows * vocabulary), vec![u32::MAX; rows]);
        case!(greedy_tokens(vocabulary; logits; tokens), [rows])
    },
    |scale| {
        let [width, height, depth] = scale.pick([512, 512, 120], [32, 16, 5]);
        let field = random_floats(1, (width + 4) * (height + 4) * (depth + 4));
        let out = vec![0.0f32; width * height * depth];
        case!(laplacian_sweep(width, height, depth; field; out), [width / 16, height / 16])
            .within(1e-5)
    },
];

/// Fours of random numbers, each from its `low` to its `high`.
fn random_quads(seed: u64, len: usize, low: [f32; 4], high: [f32; 4]) -> Vec<[f32; 4]> {
    random(seed, len, |bits| {
        let share = |k: usize| f32::from((bits >> (16 * k)) as u16) / 65535.0;
        core::array::from_fn(|k| low[k] + (high[k] - low[k]) * share(k))
    })
}

/// A detector's boxes, as corners within the image, from its anchors and its predicted changes.
#[kernel]
fn decode_boxes(
    _count: usize,
    width: f32,
    height: f32,
    anchors: &[[f32; 4]],
    deltas: &[[f32; 4]],
    boxes: &mut [[f32; 4]],
) {
    let i = grid::index();
    let [x, y, w, h] = anchors[i];
    let [dx, dy, dw, dh] = deltas[i];
    let (cx, cy) = (x + 0.1 * dx * w, y + 0.1 * dy * h);
    let (half_w, half_h) = (0.5 * w * (0.2 * dw).exp(), 0.5 * h * (0.2 * dh).exp());
    boxes[i] = [
        (cx - half_w).clamp(0.0, width),
        (cy - half_h).clamp(0.0, height),
        (cx + half_w).clamp(0.0, width),
        (cy + half_h).clamp(0.0, height),
    ];
}

/// Compands 16-bit sound to the bytes of G.711.
#[kernel]
fn mu_law(_count: usize, samples: &[i16], codes: &mut [u8]) {
    let i = grid::index();
    let sample = samples[i] as i32;
    let sign: u32 = if sample < 0 { 0x80 } else { 0 };
    let magnitude = sample.unsigned_abs().min(32635) + 132;
    let exponent = 24 - magnitude.leading_zeros();
    let mantissa = (magnitude >> (exponent + 3)) & 15;
    codes[i] = !(sign | (exponent << 4) | mantissa) as u8;
}

/// Cartesian coordinates from latitudes, longitudes and heights on the WGS 84 ellipsoid.
#[kernel]
fn earth_centred(
    _count: usize,
    lats: &[f64],
    lons: &[f64],
    heights: &[f64],
    xs: &mut [f64],
    ys: &mut [f64],
    zs: &mut [f64],
) {
    let i = grid::index();
    let (axis, e2) = (6_378_137.0f64, 0.006_694_38f64);
    let (sin_lat, cos_lat) = lats[i].to_radians().sin_cos();
    let (sin_lon, cos_lon) = lons[i].to_radians().sin_cos();
    let normal = axis / (1.0 - e2 * sin_lat * sin_lat).sqrt();
    let height = heights[i];
    xs[i] = (normal + height) * cos_lat * cos_lon;
    ys[i] = (normal + height) * cos_lat * sin_lon;
    zs[i] = (normal * (1.0 - e2) + height) * sin_lat;
}

/// The next level of a Gaussian pyramid: a 5 x 5 blur at every other pixel.
#[kernel]
fn pyramid_down(
    width: usize,
    height: usize,
    columns: usize,
    _rows: usize,
    image: &[f32],
    out: &mut [f32],
) {
    let [x, y] = grid::xy();
    let taps = [1.0f32, 4.0, 6.0, 4.0, 1.0];
    let mut sum = 0.0;
    for j in 0..5 {
        let from_y = (2 * y + j).saturating_sub(2).min(height - 1);
        for i in 0..5 {
            let from_x = (2 * x + i).saturating_sub(2).min(width - 1);
            sum += taps[j] * taps[i] * image[from_y * width + from_x];
        }
    }
    out[y * columns + x] = sum / 256.0;
}

/// How brightly the sun lights a terrain, with slopes by Horn's method.
#[kernel]
fn hillshade(
    width: usize,
    height: usize,
    spacing: f32,
    zenith: f32,
    azimuth: f32,
    terrain: &[f32],
    shade: &mut [f32],
) {
    let [x, y] = grid::xy();
    let (west, east) = (x.saturating_sub(1), (x + 1).min(width - 1));
    let (north, south) = (y.saturating_sub(1), (y + 1).min(height - 1));
    let at = |x: usize, y: usize| terrain[y * width + x];
    let (nw, n, ne) = (at(west, north), at(x, north), at(east, north));
    let (w, e) = (at(west, y), at(east, y));
    let (sw, s, se) = (at(west, south), at(x, south), at(east, south));
    let dx = ((ne + 2.0 * e + se) - (nw + 2.0 * w + sw)) / (8.0 * spacing);
    let dy = ((sw + 2.0 * s + se) - (nw + 2.0 * n + ne)) / (8.0 * spacing);
    let slope = (dx * dx + dy * dy).sqrt().atan();
    let aspect = dy.atan2(-dx);
    let light = zenith.cos() * slope.cos() + zenith.sin() * slope.sin() * (azimuth - aspect).cos();
    shade[y * width + x] = light.max(0.0);
}

/// A round of jump flooding for a Voronoi diagram. A pixel that knows of no seed holds -1.
#[kernel]
fn jump_flood(width: usize, height: usize, step: usize, seeds: &[[i16; 2]], next: &mut [[i16; 2]]) {
    let [x, y] = grid::xy();
    let (mut best, mut least) = ([-1i16; 2], i32::MAX);
    for j in -1i32..=1 {
        for i in -1i32..=1 {
            let (from_x, from_y) = (x as i32 + i * step as i32, y as i32 + j * step as i32);
            if from_x < 0 || from_y < 0 || from_x >= width as i32 || from_y >= height as i32 {
                continue;
            }
            let seed = seeds[from_y as usize * width + from_x as usize];
            if seed[0] < 0 {
                continue;
            }
            let (dx, dy) = (seed[0] as i32 - x as i32, seed[1] as i32 - y as i32);
            let distance = dx * dx + dy * dy;
            if distance < least {
                (best, least) = (seed, distance);
            }
        }
    }
    next[y * width + x] = best;
}

/// The fifth-order WENO value at each cell's right face. Each end has two ghost cells.
#[kernel]
fn weno_faces(_count: usize, cells: &[f32], faces: &mut [f32]) {
    let i = grid::index();
    let (a, b, c, d, e) = (cells[i], cells[i + 1], cells[i + 2], cells[i + 3], cells[i + 4]);
    let weight = |ideal: f32, curve: f32, slope: f32| {
        let roughness = 1e-6 + 13.0 / 12.0 * curve * curve + 0.25 * slope * slope;
        ideal / (roughness * roughness)
    };
    let w0 = weight(0.1, a - 2.0 * b + c, a - 4.0 * b + 3.0 * c);
    let w1 = weight(0.6, b - 2.0 * c + d, b - d);
    let w2 = weight(0.3, c - 2.0 * d + e, 3.0 * c - 4.0 * d + e);
    let p0 = 2.0 * a - 7.0 * b + 11.0 * c;
    let p1 = -b + 5.0 * c + 2.0 * d;
    let p2 = 2.0 * c + 5.0 * d - e;
    faces[i] = (w0 * p0 + w1 * p1 + w2 * p2) / (6.0 * (w0 + w1 + w2));
}

/// A step of Viterbi's algorithm, in logarithms, for many chains of one hidden Markov model.
#[kernel]
fn viterbi_step(
    states: usize,
    _chains: usize,
    moves: &[f32],
    emissions: &[f32],
    symbols: &[u32],
    scores: &[f32],
    next: &mut [f32],
    back: &mut [u32],
) {
    let [state, chain] = grid::xy();
    let (mut best, mut best_from) = (f32::NEG_INFINITY, 0);
    for from in 0..states {
        let score = scores[chain * states + from] + moves[from * states + state];
        if score > best {
            (best, best_from) = (score, from);
        }
    }
    next[chain * states + state] = best + emissions[symbols[chain] as usize * states + state];
    back[chain * states + state] = best_from as u32;
}

/// Each 256-bit descriptor's nearest by Hamming distance, and that distance over the runner-up's.
#[kernel]
fn match_descriptors(
    _count: usize,
    known: usize,
    queries: &[[u32; 8]],
    library: &[[u32; 8]],
    matches: &mut [u32],
    ratios: &mut [f32],
) {
    let i = grid::index();
    let query = queries[i];
    let (mut nearest, mut first, mut second) = (0, u32::MAX, u32::MAX);
    for j in 0..known {
        let mut distance = 0;
        for k in 0..8 {
            distance += (query[k] ^ library[j][k]).count_ones();
        }
        if distance < first {
            (nearest, first, second) = (j, distance, first);
        } else if distance < second {
            second = distance;
        }
    }
    matches[i] = nearest as u32;
    ratios[i] = first as f32 / second as f32;
}

/// Each point's log-likelihood in a mixture of Gaussians with diagonal covariances.
#[kernel]
fn gaussian_mixture(
    count: usize,
    dims: usize,
    parts: usize,
    points: &[f32],
    means: &[f32],
    precisions: &[f32],
    priors: &[f32],
    out: &mut [f32],
) {
    let i = grid::index();
    let (mut top, mut sum) = (f32::NEG_INFINITY, 0.0f32);
    for part in 0..parts {
        let mut distance = 0.0f32;
        for dim in 0..dims {
            let offset = points[dim * count + i] - means[part * dims + dim];
            distance += offset * offset * precisions[part * dims + dim];
        }
        let score = priors[part] - 0.5 * distance;
        let new_top = top.max(score);
        sum = sum * (top - new_top).exp() + (score - new_top).exp();
        top = new_top;
    }
    out[i] = top + sum.ln();
}

/// The correlation of a square pattern with each window of an image, over the window's deviation.
#[kernel]
fn match_template(
    width: usize,
    _height: usize,
    side: usize,
    image: &[f32],
    pattern: &[f32],
    scores: &mut [f32],
) {
    let [x, y] = grid::xy();
    let pitch = width + side - 1;
    let (mut sum, mut squares, mut products) = (0.0f32, 0.0f32, 0.0f32);
    for j in 0..side {
        for i in 0..side {
            let pixel = image[(y + j) * pitch + x + i];
            sum += pixel;
            squares += pixel * pixel;
            products += pixel * pattern[j * side + i];
        }
    }
    let spread = squares - sum * sum / (side * side) as f32;
    scores[y * width + x] = products / spread.max(1e-6).sqrt();
}

/// One level of the backward pass of Brandes's algorithm, which reads only the next level's shares.
#[kernel]
fn betweenness(
    _nodes: usize,
    level: u32,
    starts: &[u32],
    targets: &[u32],
    levels: &[u32],
    paths: &[f32],
    shares: &mut [f32],
) {
    let node = grid::index();
    if levels[node] != level {
        return;
    }
    let own = paths[node];
    let mut sum = 0.0;
    for edge in starts[node]..starts[node + 1] {
        let target = targets[edge as usize] as usize;
        if levels[target] == level + 1 {
            sum += own / paths[target] * (1.0 + shares[target]);
        }
    }
    shares[node] = sum;
}

/// Each neutron's four cross sections, from a search in the table of each nuclide of its material.
#[kernel]
fn cross_sections(
    _count: usize,
    points: usize,
    energies: &[f32],
    materials: &[u32],
    starts: &[u32],
    members: &[u32],
    densities: &[f32],
    knots: &[f32],
    tables: &[[f32; 4]],
    totals: &mut [[f32; 4]],
) {
    let i = grid::index();
    let (energy, material) = (energies[i], materials[i] as usize);
    let mut total = [0.0f32; 4];
    for member in starts[material] as usize..starts[material + 1] as usize {
        let mut low = members[member] as usize * points;
        let mut high = low + points - 1;
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            if knots[middle] > energy {
                high = middle;
            } else {
                low = middle;
            }
        }
        let share = (energy - knots[low]) / (knots[high] - knots[low]);
        let (below, above, density) = (tables[low], tables[high], densities[member]);
        for k in 0..4 {
            total[k] += density * (below[k] + share * (above[k] - below[k]));
        }
    }
    totals[i] = total;
}

/// A round of pointer jumping, which finds each node's root and its distance from it.
#[kernel]
fn jump_pointers(
    _nodes: usize,
    parents: &[u32],
    depths: &[u32],
    new_parents: &mut [u32],
    new_depths: &mut [u32],
) {
    let node = grid::index();
    let parent = parents[node] as usize;
    let grandparent = parents[parent];
    let mut depth = depths[node];
    if grandparent as usize != parent {
        depth += depths[parent];
    }
    new_parents[node] = grandparent;
    new_depths[node] = depth;
}

/// Each edge pixel votes for a line at every angle. The normals have 14 bits of fraction.
#[kernel]
fn hough_lines(
    _count: usize,
    angles: usize,
    reach: usize,
    edges: &[[u16; 2]],
    normals: &[[i32; 2]],
    votes: &[AtomicU32],
) {
    let [x, y] = edges[grid::index()];
    for angle in 0..angles {
        let [cos, sin] = normals[angle];
        let distance = (x as i32 * cos + y as i32 * sin + 8192) >> 14;
        votes[angle * 2 * reach + (distance + reach as i32) as usize].fetch_add(1, Relaxed);
    }
}

/// Projects a point cloud into a depth buffer. Positive floats have the order of their bits.
#[kernel]
fn splat_depth(
    _count: usize,
    width: usize,
    height: usize,
    focal: f32,
    xs: &[f32],
    ys: &[f32],
    zs: &[f32],
    depths: &[AtomicU32],
) {
    let i = grid::index();
    let z = zs[i];
    if z < 0.1 {
        return;
    }
    let x = (focal * xs[i] / z).floor() as i32 + width as i32 / 2;
    let y = (focal * ys[i] / z).floor() as i32 + height as i32 / 2;
    if x < 0 || y < 0 || x >= width as i32 || y >= height as i32 {
        return;
    }
    depths[y as usize * width + x as usize].fetch_min(z.to_bits(), Relaxed);
}

/// All nine levels of the Haar transform of each 512 samples.
#[kernel(group = 256)]
fn haar_wavelet(signal: &[f32], out: &mut [f32]) {
    let (means, thread) = (group::shared::<[f32; 512]>(), group::thread());
    let start = group::index() * 512;
    means[thread] = signal[start + thread];
    means[thread + 256] = signal[start + thread + 256];
    let mut half = 256;
    while half > 0 {
        group::barrier();
        let mut mean = 0.0;
        if thread < half {
            let (a, b) = (means[2 * thread], means[2 * thread + 1]);
            mean = (a + b) * FRAC_1_SQRT_2;
            out[start + half + thread] = (a - b) * FRAC_1_SQRT_2;
        }
        group::barrier();
        if thread < half {
            means[thread] = mean;
        }
        half /= 2;
    }
    if thread == 0 {
        out[start] = means[0];
    }
}

/// Each group solves a tridiagonal system of 256 equations by parallel cyclic reduction.
#[kernel(group = 256)]
fn cyclic_reduction(
    lower: &[f32],
    diagonal: &[f32],
    upper: &[f32],
    right: &[f32],
    out: &mut [f32],
) {
    let a = group::shared::<[f32; 256]>();
    let b = group::shared::<[f32; 256]>();
    let c = group::shared::<[f32; 256]>();
    let d = group::shared::<[f32; 256]>();
    let (i, t) = (grid::index(), group::thread());
    a[t] = if t > 0 { lower[i] } else { 0.0 };
    b[t] = diagonal[i];
    c[t] = if t < 255 { upper[i] } else { 0.0 };
    d[t] = right[i];
    let mut stride = 1;
    while stride < 256 {
        group::barrier();
        let (mut new_a, mut new_b, mut new_c, mut new_d) = (0.0, b[t], 0.0, d[t]);
        if t >= stride {
            let factor = a[t] / b[t - stride];
            new_a = -factor * a[t - stride];
            new_b -= factor * c[t - stride];
            new_d -= factor * d[t - stride];
        }
        if t + stride < 256 {
            let factor = c[t] / b[t + stride];
            new_c = -factor * c[t + stride];
            new_b -= factor * a[t + stride];
            new_d -= factor * d[t + stride];
        }
        group::barrier();
        a[t] = new_a;
        b[t] = new_b;
        c[t] = new_c;
        d[t] = new_d;
        stride *= 2;
    }
    out[i] = d[t] / b[t];
}

/// The first of the largest logits in each row, with a group for a row.
#[kernel(group = 256)]
fn greedy_tokens(vocabulary: usize, logits: &[f32], tokens: &mut [u32]) {
    let values = group::shared::<[f32; 256]>();
    let indices = group::shared::<[u32; 256]>();
    let (row, thread) = (group::index(), group::thread());
    let (mut best, mut best_index) = (f32::NEG_INFINITY, 0);
    for i in (thread..vocabulary).step_by(256) {
        let logit = logits[row * vocabulary + i];
        if logit > best {
            (best, best_index) = (logit, i);
        }
    }
    values[thread] = best;
    indices[thread] = best_index as u32;
    let mut half = 128;
    while half > 0 {
        group::barrier();
        if thread < half {
            let (value, index) = (values[thread + half], indices[thread + half]);
            if value > values[thread] || (value == values[thread] && index < indices[thread]) {
                values[thread] = value;
                indices[thread] = index;
            }
        }
        half /= 2;
    }
    if thread == 0 {
        tokens[row] = indices[0];
    }
}

/// The fourth-order Laplacian of a field with a border of two, by tiles that sweep along z.
#[kernel(group = [16, 16])]
fn laplacian_sweep(width: usize, height: usize, depth: usize, field: &[f32], out: &mut [f32]) {
    let tile = group::shared::<[[f32; 20]; 20]>();
    let [tx, ty] = group::thread_xy();
    let [x, y] = grid::xy();
    let pitch = width + 4;
    let plane = pitch * (height + 4);
    let mut at = 2 * plane + (y + 2) * pitch + x + 2;
    let (mut back_2, mut back_1) = (field[at - 2 * plane], field[at - plane]);
    let (mut here, mut front_1) = (field[at], field[at + plane]);
    for z in 0..depth {
        let front_2 = field[at + 2 * plane];
        tile[ty + 2][tx + 2] = here;
        if tx < 2 {
            tile[ty + 2][tx] = field[at - 2];
            tile[ty + 2][tx + 18] = field[at + 16];
        }
        if ty < 2 {
            tile[ty][tx + 2] = field[at - 2 * pitch];
            tile[ty + 18][tx + 2] = field[at + 16 * pitch];
        }
        group::barrier();
        let near = tile[ty + 2][tx + 1]
            + tile[ty + 2][tx + 3]
            + tile[ty + 1][tx + 2]
            + tile[ty + 3][tx + 2]
            + back_1
            + front_1;
        let far = tile[ty + 2][tx]
            + tile[ty + 2][tx + 4]
            + tile[ty][tx + 2]
            + tile[ty + 4][tx + 2]
            + back_2
            + front_2;
        out[(z * height + y) * width + x] = 4.0 / 3.0 * near - 1.0 / 12.0 * far - 7.5 * here;
        group::barrier();
        (back_2, back_1, here, front_1) = (back_1, here, front_1, front_2);
        at += plane;
    }
}
