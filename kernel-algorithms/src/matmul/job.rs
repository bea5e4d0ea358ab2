//! Chooses a kernel for a product, and lays out its launch.

use kernel_runtime::matrix::Chunk;
use kernel_runtime::{Backend, Device, Error, Slice, SliceMut, bf16, f16};

use super::epilogue::{Compiled, Destination, Epilogue};
use super::operand::{Input, Lines, Operand};
use super::view::MatrixMut;

/// About as many as a large GPU has, which Vulkan does not tell.
const PROCESSORS: u32 = 128;

/// What a product of `T`s can be stored as: `T` or `f32`.
#[diagnostic::on_unimplemented(
    message = "a product of `{T}`s can be stored as `{T}` or `f32`, but not as `{Self}`"
)]
pub trait Output<T>: Input {}

impl<T: Input> Output<T> for f32 {}
impl Output<f16> for f16 {}
impl Output<bf16> for bf16 {}

/// What a wave of Hopper's kernel costs, in the units of [`Block::quickest`].
const HOPPER_COST: usize = 4;

/// The part of the result that one group works out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    /// 64 by 64.
    Small,
    /// 128 by 128.
    Medium,
    /// 128 by 256.
    Large,
}

/// The arguments of the kernels, which say what they mean.
#[expect(missing_docs)]
pub struct Job<'a, T, E: Epilogue> {
    pub block: Block,
    /// Whether Hopper's kernel is to run, and not that of `block`.
    pub is_for_hopper: bool,
    pub groups: [usize; 2],
    pub depth: usize,
    pub lines: [Lines; 2],
    pub is_by_terms: [bool; 2],
    pub to: Destination,
    pub epilogue: E,
    pub a: Slice<'a, Chunk>,
    pub b: Slice<'a, Chunk>,
    pub data: Slice<'a, E::Data>,
    pub narrow: SliceMut<'a, T>,
    pub wide: SliceMut<'a, f32>,
}

impl Block {
    /// The block with the least cost, and that cost. Groups run in waves that fill the device, and a larger
    /// block does its work at less cost.
    fn quickest(
        device: &Device,
        is_half: bool,
        [rows, columns]: [usize; 2],
        batch: usize,
    ) -> (Block, usize) {
        let offer = device.capabilities();
        let at_once =
            offer.multiprocessors.unwrap_or(if offer.gpu { PROCESSORS } else { 1 }) as usize;
        let waves = |block: Block| (block.count(rows, columns) * batch).div_ceil(at_once);
        let [large, medium, small] = match device.backend() {
            _ if is_half => [10, 7, 3],
            // Two medium blocks run at once on a multiprocessor there.
            Backend::Cuda => [11, 5, 2],
            _ => [10, 6, 2],
        };
        let costs = [(Block::Large, large), (Block::Medium, medium), (Block::Small, small)];
        let costs = costs.map(|(block, cost)| (block, waves(block) * cost));
        costs.into_iter().min_by_key(|&(_, cost)| cost).expect("there are three")
    }

    fn count(self, rows: usize, columns: usize) -> usize {
        match self {
            Block::Small => rows.div_ceil(64) * columns.div_ceil(64),
            Block::Medium => rows.div_ceil(128) * columns.div_ceil(128),
            Block::Large => rows.div_ceil(128) * columns.div_ceil(256),
        }
    }
}

impl<T: Input, E: Compiled<T>> Job<'_, T, E> {
    pub(super) fn run<O: Output<T>>(
        epilogue: E,
        [a, b]: [&Operand; 2],
        depth: usize,
        [alpha, beta]: [f32; 2],
        mut c: MatrixMut<'_, O>,
        data: Option<Slice<'_, E::Data>>,
        is_portable: bool,
    ) -> Result<(), Error> {
        let (device, shape) = (c.elements.device().clone(), c.shape.plain());
        let (rows, columns, stride, step) = (shape.rows, shape.columns, shape.stride, shape.step);
        let to = Destination {
            rows,
            columns,
            stride,
            step,
            alpha,
            beta,
            is_transposed: shape.is_transposed,
        };
        let (block, cost) =
            Block::quickest(&device, size_of::<T>() == 2, [rows, columns], shape.count);

        let (mut no_narrow, mut no_wide, no_data) =
            (device.allocate(0)?, device.allocate(0)?, device.allocate(0)?);
        let (narrow, wide) = match size_of::<O>() {
            4 => (Some(no_narrow.slice_mut(..)), c.elements.cast_mut()),
            _ => (c.elements.cast_mut(), Some(no_wide.slice_mut(..))),
        };
        let (narrow, wide) = narrow.zip(wide).expect("the result holds `T` or `f32`");
        let mut job = Job {
            block,
            is_for_hopper: false,
            groups: [block.count(rows, columns), shape.count],
            depth,
            lines: [a.lines, b.lines],
            is_by_terms: [a.is_by_terms, b.is_by_terms],
            to,
            epilogue,
            a: a.chunks(),
            b: b.chunks(),
            data: data.unwrap_or(no_data.slice(..)),
            narrow,
            wide,
        };
        let squares = job.hopper_squares().filter(|_| !is_portable);
        job.is_for_hopper =
            squares.is_some_and(|[all, at_once]| all.div_ceil(at_once) * HOPPER_COST <= cost);
        E::launch(job)
    }
}
