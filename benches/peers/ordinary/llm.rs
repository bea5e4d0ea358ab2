//! The kinds of kernel in llm.c: a transformer's layers and training, but for its products.

use bench_twin::kernel;
use kernel_runtime::bf16;
use kernel_runtime::prelude::*;

use super::case::{Row, case};
use crate::data::{random, random_between, random_floats, random_indices};

pub const ROWS: &[Row] = &[
    |scale| {
        let [batch, time, channels, words] = scale.pick([24, 1024, 768, 20_000], [2, 7, 24, 50]);
        let (tokens, len) = (random_indices(1, batch * time, words), batch * time * channels);
        let by_word = random_floats(2, words * channels);
        let (by_place, out) = (random_floats(3, time * channels), vec![0.0; len]);
        case!(encoder(batch, time, channels; tokens, by_word, by_place; out), [len])
    },
    |scale| {
        let [batch, time, heads, depth] = scale.pick([10, 1024, 12, 64], [2, 7, 3, 8]);
        let len = batch * time * heads * depth;
        let (qkv, [q, k, v]) = (random_floats(1, 3 * len), [(); 3].map(|()| vec![0.0; len]));
        case!(permute(batch, time, heads, depth; qkv; q, k, v), [len])
    },
    |scale| {
        let [rows, channels] = scale.pick([16_384, 768], [37, 24]);
        let (x, out) = (random_floats(1, rows * channels), vec![0.0; rows * channels]);
        let (weight, bias) = (random_floats(2, channels), random_floats(3, channels));
        case!(layernorm(rows, channels; x, weight, bias; out), [rows]).within(1e-4)
    },
    |scale| {
        let [len] = scale.pick([8 * 1024 * 3072], [1001]);
        let (x, out) = (random_between(1, len, -4.0, 4.0), vec![0.0; len]);
        case!(gelu(len; x; out), [len]).within(1e-5)
    },
    |scale| {
        let [rows, len] = scale.pick([8192, 2500], [3, 301]);
        let (x, out) = (random_between(1, rows * len, -4.0, 4.0), vec![0.0; rows * len]);
        case!(softmax(len; x; out), [rows]).within(1e-5)
    },
    |scale| {
        let [len] = scale.pick([8_000_000], [1001]);
        let (rate, decay, m_scale, v_scale) = (0.001, 0.1, 1.5, 100.0);
        let [gradients, weights, m] = [1, 2, 3].map(|seed| random_floats(seed, len));
        let v = random_between(4, len, 0.001, 0.01);
        case!(adamw(len, rate, decay, m_scale, v_scale; gradients; weights, m, v), [len])
            .within(1e-6)
    },
    |scale| {
        let [len] = scale.pick([40 * 1024 * 768], [1001]);
        let number = |bits: u64| bf16::from_f32(bits as i16 as f32 / 1e4);
        let (a, b, out) = (random(1, len, number), random(2, len, number), vec![bf16::ZERO; len]);
        case!(residual(len; a, b; out), [len])
    },
    |scale| {
        let [rows, classes] = scale.pick([4_000_000, 10], [301, 10]);
        let probabilities = random_between(1, rows * classes, 0.001, 0.2);
        let (targets, losses) = (random_indices(2, rows, classes), vec![0.0; rows]);
        case!(cross_entropy(rows, classes; probabilities, targets; losses), [rows]).within(1e-6)
    },
    |scale| {
        let [rows, words] = scale.pick([320, 50_257], [7, 101]);
        let (targets, losses) = (random_indices(1, rows, words), random_floats(2, rows));
        let probabilities = random_between(3, rows * words, 0.0, 2.0 / words as f32);
        let logits = vec![0.0; rows * words];
        case!(logit_gradients(rows, words; probabilities, targets, losses; logits), [rows * words])
            .within(1e-6)
    },
];

/// The sum of each token's embedding and that of its place.
#[kernel]
fn encoder(
    _batch: usize,
    time: usize,
    channels: usize,
    tokens: &[u32],
    by_word: &[f32],
    by_place: &[f32],
    out: &mut [f32],
) {
    let i = grid::index();
    let (token, c) = (i / channels, i % channels);
    let word = tokens[token] as usize;
    out[i] = by_word[word * channels + c] + by_place[token % time * channels + c];
}

/// Splits `[batch][time][3][heads][depth]` into three of `[batch][heads][time][depth]`.
#[kernel]
fn permute(
    _batch: usize,
    time: usize,
    heads: usize,
    depth: usize,
    qkv: &[f32],
    q: &mut [f32],
    k: &mut [f32],
    v: &mut [f32],
) {
    let i = grid::index();
    let (d, t) = (i % depth, i / depth % time);
    let (head, b) = (i / (depth * time) % heads, i / (depth * time * heads));
    let from = ((b * time + t) * 3 * heads + head) * depth + d;
    q[i] = qkv[from];
    k[i] = qkv[from + heads * depth];
    v[i] = qkv[from + 2 * heads * depth];
}

/// A thread for each row.
#[kernel]
fn layernorm(
    _rows: usize,
    channels: usize,
    x: &[f32],
    weight: &[f32],
    bias: &[f32],
    out: &mut [f32],
) {
    let start = grid::index() * channels;
    let row = &x[start..start + channels];
    let mean = row.iter().sum::<f32>() / channels as f32;
    let variance = row.iter().map(|x| (x - mean) * (x - mean)).sum::<f32>() / channels as f32;
    let scale = 1.0 / (variance + 1e-5).sqrt();
    for c in 0..channels {
        out[start + c] = (row[c] - mean) * scale * weight[c] + bias[c];
    }
}

#[kernel]
fn gelu(_len: usize, x: &[f32], out: &mut [f32]) {
    let i = grid::index();
    let x = x[i];
    out[i] = 0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044715 * x * x * x)).tanh());
}

/// A group for each row.
#[kernel(group = 256)]
fn softmax(len: usize, x: &[f32], out: &mut [f32]) {
    let (start, thread) = (group::index() * len, group::thread());
    let mut top = f32::NEG_INFINITY;
    for i in (thread..len).step_by(256) {
        top = top.max(x[start + i]);
    }
    let top = group::reduce(top, |a, b| a.max(b));
    let mut sum = 0.0f32;
    for i in (thread..len).step_by(256) {
        sum += (x[start + i] - top).exp();
    }
    let sum = group::reduce(sum, |a, b| a + b);
    for i in (thread..len).step_by(256) {
        out[start + i] = (x[start + i] - top).exp() / sum;
    }
}

/// `m_scale` and `v_scale` correct the bias of the two moments.
#[kernel]
fn adamw(
    _len: usize,
    rate: f32,
    decay: f32,
    m_scale: f32,
    v_scale: f32,
    gradients: &[f32],
    weights: &mut [f32],
    m: &mut [f32],
    v: &mut [f32],
) {
    let i = grid::index();
    let gradient = gradients[i];
    m[i] = 0.9 * m[i] + 0.1 * gradient;
    v[i] = 0.999 * v[i] + 0.001 * gradient * gradient;
    let step = m[i] * m_scale / ((v[i] * v_scale).sqrt() + 1e-8);
    weights[i] -= rate * (step + decay * weights[i]);
}

#[kernel]
fn residual(_len: usize, a: &[bf16], b: &[bf16], out: &mut [bf16]) {
    let i = grid::index();
    out[i] = bf16::from_f32(a[i].to_f32() + b[i].to_f32());
}

#[kernel]
fn cross_entropy(
    _rows: usize,
    classes: usize,
    probabilities: &[f32],
    targets: &[u32],
    losses: &mut [f32],
) {
    let row = grid::index();
    losses[row] = -probabilities[row * classes + targets[row] as usize].ln();
}

/// Takes the gradients of the losses back through the cross-entropy and the softmax.
#[kernel]
fn logit_gradients(
    _rows: usize,
    words: usize,
    probabilities: &[f32],
    targets: &[u32],
    losses: &[f32],
    logits: &mut [f32],
) {
    let i = grid::index();
    let (row, word) = (i / words, i % words);
    let wanted = if word == targets[row] as usize { 1.0 } else { 0.0 };
    logits[i] += (probabilities[i] - wanted) * losses[row];
}
