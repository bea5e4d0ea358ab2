//! Whether two outputs agree, though `nvcc` fuses multiply-adds and has its own math library.

use kernel_runtime::signature::{Layout, Primitive};
use kernel_runtime::{bf16, f16};

use crate::Result;

/// By default, outputs must be equal.
#[derive(Clone, Copy, Default)]
pub struct Tolerance {
    /// How far a float may be off, as a share of its magnitude plus the mean magnitude of its
    /// field in the whole output. The mean allows for sums that cancel. Integers must be equal.
    pub error: f64,
    /// The share of elements that may be anything, for a kernel that amplifies rounding errors.
    pub outliers: f64,
}

impl Tolerance {
    /// Compares the bytes of two arrays of `element`.
    pub fn check(self, element: &Layout, actual: &[u8], expected: &[u8]) -> Result {
        if actual == expected {
            return Ok(());
        }
        let stride = element.size() as usize;
        for (offset, primitive) in fields(element) {
            let size = Layout::Primitive(primitive).size() as usize;
            let pairs = actual.chunks_exact(stride).zip(expected.chunks_exact(stride));
            let pairs = pairs.map(|(a, b)| (&a[offset..][..size], &b[offset..][..size]));
            let len = pairs.len() as f64;
            let magnitudes = pairs.clone().filter_map(|(_, b)| float(primitive, b).map(f64::abs));
            let mean = magnitudes.filter(|size| size.is_finite()).sum::<f64>() / len;
            let agree = |a: &[u8], b: &[u8]| match (float(primitive, a), float(primitive, b)) {
                (Some(a), Some(b)) if b.is_finite() => {
                    (a - b).abs() <= self.error * (b.abs() + mean)
                }
                _ => a == b,
            };
            let mut misses = pairs.enumerate().filter(|&(_, (a, b))| !agree(a, b));
            let Some((index, (a, b))) = misses.next() else { continue };
            let count = 1 + misses.count();
            if count as f64 > self.outliers * len {
                let [a, b] = [a, b].map(|bytes| show(primitive, bytes));
                let field = if size < stride { format!(" at byte {offset}") } else { "".into() };
                let first = format!("[{index}]{field} is {a}, not {b}");
                return Err(format!("{count} of {len} elements differ: {first}").into());
            }
        }
        Ok(())
    }
}

/// Each number in an element, after its offset.
fn fields(layout: &Layout) -> Vec<(usize, Primitive)> {
    let at = |start: u32, inner: &Layout| {
        fields(inner).into_iter().map(move |(offset, number)| (start as usize + offset, number))
    };
    match layout {
        Layout::Primitive(primitive) => vec![(0, *primitive)],
        Layout::Array(item, len) => (0..*len).flat_map(|i| at(i * item.size(), item)).collect(),
        Layout::Struct(it) => it.fields.iter().flat_map(|f| at(f.offset, &f.layout)).collect(),
        _ => unreachable!("`{layout}` is not an element"),
    }
}

#[inline]
fn float(primitive: Primitive, bytes: &[u8]) -> Option<f64> {
    Some(match primitive {
        Primitive::F16 => f16::from_le_bytes(*bytes.first_chunk()?).into(),
        Primitive::Bf16 => bf16::from_le_bytes(*bytes.first_chunk()?).into(),
        Primitive::F32 => f32::from_le_bytes(*bytes.first_chunk()?).into(),
        Primitive::F64 => f64::from_le_bytes(*bytes.first_chunk()?),
        _ => return None,
    })
}

fn show(primitive: Primitive, bytes: &[u8]) -> String {
    let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    float(primitive, bytes).map_or(format!("{bits:#x}"), |value| format!("{value:e}"))
}
