//! Works out the constants and the table of one pass.

use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use super::banks::lay_out;
use super::divisor::{Divisor, SmallDivisor};
use super::pass::{Lines, Pass, Weights};
use super::precision::Precision;
use super::roots::{Table, root};
use super::stage::{LOW_POWERS, Stage};
use super::step::{Kernel, Step};
use super::tiling::{Group, Limits, Tiling};

/// The two sides of a pass.
pub const SOURCE: usize = 0;
pub const TARGET: usize = 1;

/// A pass whose table is still on the host.
pub struct Draft<T> {
    pub pass: Pass,
    pub table: Table<T>,
    pub is_reversed: bool,
    group: Group,
    count: usize,
}

impl<T: Precision> Draft<T> {
    /// A plain pass over `count` lines.
    pub fn new(
        limits: &Limits,
        tiling: &Tiling,
        [source, target]: [Lines; 2],
        count: usize,
    ) -> Self {
        let lines = tiling.lines as u32;
        let (mut pass, mut table) =
            (Pass { source, target, lines, ..Pass::EMPTY }, Table(Vec::new()));
        let mut done = 1;
        for (index, &radix) in tiling.radices.iter().enumerate() {
            let side = if index + 1 == tiling.radices.len() { target } else { source };
            let (is_across, threads) = (side.stride.value > 1, tiling.threads(index));
            let powers = (1..radix).filter(|&power| power < LOW_POWERS || power % LOW_POWERS == 0);
            let row =
                |power| (0..done).map(move |k| root((k * power) as u64, (done * radix) as u64));
            let mut stage = Stage {
                radix: radix as u32,
                done: SmallDivisor::new(done),
                threads: threads as u32,
                count: (tiling.points(index) / radix) as u32,
                spread: SmallDivisor::new(if index == 0 { tiling.group.points / radix } else { 1 }),
                is_across,
                width: SmallDivisor::new(if is_across { tiling.lines } else { threads }),
                ..Stage::LEFT_OUT
            };
            if done > 1 {
                let (layout, len) =
                    lay_out(pass.last, stage, lines, size_of::<T>(), limits.tile as u32);
                (stage.layout, pass.tile) = (layout, pass.tile.max(len));
                stage.twiddles = table.append(powers.flat_map(row));
            }
            (pass.stages[index], pass.last) = (stage, stage);
            done *= radix;
        }
        Draft { pass, table, is_reversed: false, group: tiling.group, count }
    }

    /// Adds weights for one `side`, along an axis whose points are `stride` apart.
    pub fn weights(
        &mut self,
        side: usize,
        stride: usize,
        values: impl Iterator<Item = [f64; 2]>,
    ) -> Weights {
        let step = [self.pass.source, self.pass.target][side].stride.value / stride as u32;
        Weights {
            is_used: true,
            start: self.table.append(values),
            unit: Divisor::new(stride),
            step,
        }
    }

    pub fn finish(self, device: &Device) -> Result<Step<T>, Error> {
        let Draft { pass, table, is_reversed, group, count } = self;
        let len = 2 * count / pass.target.stride.value as usize * pass.target.run as usize;
        let kernel = Kernel::Pass { group, count: count as u32, pass: Box::new(pass) };
        Ok(Step { kernel, table: device.upload(&table.0)?, len, is_reversed })
    }
}
