//! Programs of counted loops and runs of neighbouring accesses, which the optimiser takes most
//! liberties with. Their indices often run past an end.

use crate::random::Random;

const TYPES: [&str; 4] = ["usize", "usize", "u32", "i32"];

/// `n` is a length, and `s` a small start or step.
const RANGES: [&str; 9] = [
    "0..n",
    "s..n",
    "s..=n",
    "(s..n).rev()",
    "(0..n).step_by(3)",
    "(0..n).step_by(s as usize + 1)",
    "s..s + 8",
    "0..4",
    "(0..n).zip(s..).map(|(_, j)| j)",
];

const INDICES: [&str; 10] = [
    "j",
    "j",
    "j + s",
    "j - s",
    "j + 1",
    "n - j",
    "j * s",
    "2 * j + s",
    "s * 4 + j",
    "(j + s) % (n | 1)",
];

/// `@` is an index.
const STEPS: [&str; 9] = [
    "sum = sum.rotate_left(3) ^ data[@];",
    "sum += data[@] * data[@];",
    "sum += data[data[@] as usize % (30 + s as usize / 4)];",
    "out[j as usize % 4] += data[@] / (b as u32 | 1);",
    "if data[@] % 7 == s as u32 { break; }",
    "if j % 2 == 0 { sum ^= data[@]; }",
    "sum += data.get(@).copied().unwrap_or(5);",
    "sum = (u64::from(sum) * a % (b | 1)) as u32 + j as u32;",
    "sum ^= (1.0 / (data[@] as f32).sqrt()).to_bits();",
];

/// See [`program`](super::program).
pub(super) fn program(random: &mut Random) -> String {
    let mut text = String::from(
        "fn run(a: u64, b: u64, data: &[u32], out: &mut [u32; 4], h: &mut u64) -> u64 {\nlet mut sum = a as u32;\n",
    );
    for _ in 0..random.between(1, 2) {
        let (ty, most) = (random.pick(&TYPES), random.pick(&[7, 13, 31]));
        text += &format!("let (n, s) = ((a % {most}) as {ty}, (b % 5) as {ty});\n");
        text += &format!("for j in {} {{\nlet j: {ty} = j;\n", random.pick(&RANGES));
        for _ in 0..random.between(1, 3) {
            let mut step = random.pick(&STEPS).to_owned();
            while step.contains('@') {
                step = step.replacen('@', &format!("({}) as usize", random.pick(&INDICES)), 1);
            }
            text += &(step + "\n");
        }
        text += "}\n*h = mix(*h, sum as u64);\n";
    }
    text + "sum as u64\n}\n"
}
