//! Writes code's numbers as differences, which halves what deflate makes of it.
//!
//! Compiled code repeats itself but for its ids, which keep rising. So each number becomes its
//! distance from the last one in a like place: after the same character in text, and as the same
//! operand of the same instruction in SPIR-V.
//!
//! The loops are plain `while`s, because the macro runs them unoptimised on megabytes.

/// Stands for a number in text, and is followed by its difference.
const NUMBER: u8 = b'0';
/// Words before SPIR-V's first instruction.
const HEADER: usize = 5;
/// Operands that are predicted apart. Longer instructions go round.
const OPERANDS: usize = 8;
/// Opcodes that are predicted apart.
const OPCODES: usize = 512;

#[expect(clippy::manual_is_ascii_check, reason = "unoptimised, that is a call for each byte")]
pub fn of_text(text: &str) -> Vec<u8> {
    let (bytes, len) = (text.as_bytes(), text.len());
    let (mut out, mut last) = (Vec::with_capacity(len), [0u32; 256]);
    let (mut copied, mut at, mut before) = (0, 0, 0);
    while at < len {
        if !matches!(bytes[at], b'0'..=b'9') {
            (before, at) = (bytes[at] as usize, at + 1);
            continue;
        }
        out.extend_from_slice(&bytes[copied..at]);
        // A leading zero is a number by itself, and nine digits fit a word.
        let (mut number, start) = (0, at);
        while at < len && matches!(bytes[at], b'0'..=b'9') && at < start + 9 {
            (number, at) = (number * 10 + (bytes[at] - b'0') as u32, at + 1);
            if number == 0 {
                break;
            }
        }
        out.push(NUMBER);
        write_difference(&mut out, &mut last[before], number);
        copied = at;
    }
    out.extend_from_slice(&bytes[copied..]);
    out
}

pub fn restore_text(mut deltas: &[u8]) -> String {
    use std::io::Write;
    let (mut out, mut last, mut before) = (Vec::new(), [0u32; 256], 0);
    while let Some(&byte) = deltas.split_off_first() {
        if byte == NUMBER {
            _ = write!(out, "{}", read_difference(&mut deltas, &mut last[before]));
        } else {
            out.push(byte);
            before = byte.into();
        }
    }
    String::from_utf8(out).expect("it was text")
}

pub fn of_words(words: &[u32]) -> Vec<u8> {
    let (mut out, mut predictor) = (Vec::with_capacity(words.len() * 2), Predictor::new());
    let (mut at, len) = (0, words.len());
    while at < len {
        write_difference(&mut out, predictor.next(), words[at]);
        at += 1;
    }
    out
}

pub fn restore_words(mut deltas: &[u8]) -> Vec<u32> {
    let (mut out, mut predictor) = (Vec::new(), Predictor::new());
    while !deltas.is_empty() {
        out.push(read_difference(&mut deltas, predictor.next()));
    }
    out
}

/// Follows the instructions of SPIR-V.
struct Predictor {
    last: Box<[u32]>,
    /// The current instruction's first word, which holds its length and its opcode.
    first: u32,
    /// The words of it that have gone by.
    seen: usize,
}

impl Predictor {
    fn new() -> Predictor {
        Predictor {
            last: vec![0; OPCODES * OPERANDS].into(),
            first: (HEADER as u32) << 16,
            seen: 0,
        }
    }

    /// The guess at the next word, which the caller replaces with the word.
    #[inline(always)]
    fn next(&mut self) -> &mut u32 {
        if self.seen >= (self.first >> 16) as usize {
            (self.first, self.seen) = (0, 1);
            return &mut self.first;
        }
        self.seen += 1;
        &mut self.last[self.first as usize % OPCODES * OPERANDS + self.seen % OPERANDS]
    }
}

/// Seven bits to a byte, with the sign in the lowest.
#[inline(always)]
fn write_difference(out: &mut Vec<u8>, last: &mut u32, number: u32) {
    let difference = number.wrapping_sub(*last) as i32;
    let mut bits = ((difference << 1) ^ (difference >> 31)) as u32;
    while bits >= 0x80 {
        out.push(bits as u8 | 0x80);
        bits >>= 7;
    }
    out.push(bits as u8);
    *last = number;
}

fn read_difference(deltas: &mut &[u8], last: &mut u32) -> u32 {
    let (mut bits, mut shift) = (0, 0);
    while let Some(&byte) = deltas.split_off_first() {
        (bits, shift) = (bits | u32::from(byte & 0x7f) << shift, shift + 7);
        if byte < 0x80 {
            break;
        }
    }
    *last = last.wrapping_add((bits >> 1) ^ (bits & 1).wrapping_neg());
    *last
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(seed: u64) -> impl Iterator<Item = u32> {
        let next = |state: &u64| Some(state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1));
        std::iter::successors(Some(seed), next).skip(2).map(|state| (state >> 32) as u32)
    }

    #[test]
    fn any_text_is_restored() {
        let pieces = ["0", "00", "7", "99999", "4294967295", "%r", " ", "é", "x", "-", "\n"];
        for seed in 0..500 {
            let choices = numbers(seed).take(seed as usize % 40);
            let text: String = choices.map(|n| pieces[n as usize % pieces.len()]).collect();
            assert_eq!(restore_text(&of_text(&text)), text);
        }
    }

    #[test]
    fn any_words_are_restored() {
        for seed in 0..500 {
            let mask = [u32::MAX, 0x7_00ff, 0x8003_0001][seed as usize % 3];
            let words: Vec<u32> =
                numbers(seed).take(seed as usize % 60).map(|n| n & mask).collect();
            assert_eq!(restore_words(&of_words(&words)), words);
        }
    }
}
