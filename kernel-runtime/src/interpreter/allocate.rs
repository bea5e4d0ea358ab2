//! Gives each virtual register one of the machine's, by linear scan.
//!
//! A step may overwrite its result in lanes that are waiting elsewhere. Those lanes wait at later blocks, so a value
//! keeps its register over the whole stretch of text from its first write to its last use, and over all of any loop
//! that it enters or leaves.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::RangeInclusive;

use kernel_ir::Type;

use crate::machine::{Block, Class, Code, Declaration, End, Register};

/// A register before allocation.
#[derive(Clone, Copy)]
pub struct Virtual {
    pub ty: Type,
    pub life: Life,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Life {
    /// It has one value for a whole launch.
    Fixed,
    /// It is set outside its function, or read there.
    Pinned,
    Scoped,
}

/// The shape of the code, in indices of blocks.
#[derive(Default)]
pub struct Outline {
    /// Each one's first block.
    pub functions: Vec<usize>,
    /// From each one's head to its latch, with inner loops before the outer.
    pub loops: Vec<RangeInclusive<usize>>,
}

/// The positions over which a value needs its register. Both ends are included.
#[derive(Clone, Copy)]
struct Span {
    start: usize,
    end: usize,
}

/// Renames the registers of `code`, which are indices of `virtuals`, and declares them.
pub fn allocate(code: &mut Code, virtuals: &[Virtual], outline: &Outline) {
    let mut spans: Vec<Option<Span>> = vec![None; virtuals.len()];
    let starts = walk(&mut code.blocks, |register, now| {
        if virtuals[register.0 as usize].life == Life::Scoped {
            spans[register.0 as usize].get_or_insert(Span { start: now, end: now }).end = now;
        }
    });
    cover_loops(&mut spans, &starts, &outline.loops);
    // A span that covers a loop ends a position later than any block does, so none of the loop's moves is its last.
    for (block, &next) in code.blocks.iter_mut().zip(&starts[1..]) {
        for edge in block.end.parts_mut().0 {
            for index in 0..edge.moves.len() {
                let from = edge.moves[index].from;
                edge.moves[index].is_last = spans[from.0 as usize]
                    .is_some_and(|span| span.end + 2 == next)
                    && edge.moves[index + 1..].iter().all(|later| later.from != from);
            }
        }
    }
    let functions = outline.functions.iter().map(|&block| starts[block]);
    let chosen = assign(virtuals, &spans, functions, &mut code.registers);
    let rename = |register: &mut Register| *register = chosen[register.0 as usize];
    walk(&mut code.blocks, |register, _| rename(register));
    for step in &mut code.setup {
        step.operands_mut(rename);
        step.result_mut().into_iter().for_each(rename);
    }
    code.seeds.iter_mut().for_each(|(register, _)| rename(register));
    code.positions.iter_mut().for_each(|(register, _)| rename(register));
}

/// Visits each mention of a register with its position. Gives each block's first position, and the one after the last.
///
/// A step's result comes after its operands, and so may replace one. A block's end is its last position but one.
fn walk(blocks: &mut [Block], mut visit: impl FnMut(&mut Register, usize)) -> Vec<usize> {
    let (mut starts, mut now) = (vec![0], 0);
    for block in blocks {
        for step in &mut block.steps {
            step.operands_mut(|operand| visit(operand, now));
            step.result_mut().into_iter().for_each(|result| visit(result, now + 1));
            now += 2;
        }
        if let End::Branch { flag, .. } = &mut block.end {
            visit(flag, now);
        }
        for it in block.end.parts_mut().0.into_iter().flat_map(|edge| &mut edge.moves) {
            visit(&mut it.from, now);
            visit(&mut it.to, now);
        }
        now += 2;
        starts.push(now);
    }
    starts
}

fn cover_loops(spans: &mut [Option<Span>], starts: &[usize], loops: &[RangeInclusive<usize>]) {
    // The innermost loop around each block, and around each loop.
    let (mut around_block, mut around_loop) = (vec![None; starts.len()], vec![None; loops.len()]);
    for (index, blocks) in loops.iter().enumerate().rev() {
        around_loop[index] = around_block[*blocks.start()];
        around_block[blocks.clone()].fill(Some(index));
    }
    let around = |position: usize| {
        let innermost = around_block[starts.partition_point(|&start| start <= position) - 1];
        std::iter::successors(innermost, |&inner: &usize| around_loop[inner]).map(|index| Span {
            start: starts[*loops[index].start()],
            end: starts[loops[index].end() + 1] - 1,
        })
    };
    for span in spans.iter_mut().flatten() {
        let Span { start, end } = *span;
        span.start =
            around(start).take_while(|it| it.end < end).last().map_or(start, |it| it.start);
        span.end = around(end).take_while(|it| it.start > start).last().map_or(end, |it| it.end);
    }
}

/// `functions` gives the position at which each starts. They share no registers, since one may call another.
fn assign(
    virtuals: &[Virtual],
    spans: &[Option<Span>],
    functions: impl Iterator<Item = usize>,
    declarations: &mut Vec<Declaration>,
) -> Vec<Register> {
    let mut declare = |&Virtual { ty, life }: &Virtual| {
        let class = match ty {
            Type::Bool => Class::Flag,
            _ if ty.size() == 8 => Class::Wide,
            _ => Class::Narrow,
        };
        declarations.push(Declaration { class, is_fixed: life == Life::Fixed });
        Register(declarations.len() as u32 - 1)
    };
    let own = |it: &Virtual| if it.life == Life::Scoped { Register(u32::MAX) } else { declare(it) };
    let mut chosen = Vec::from_iter(virtuals.iter().map(own));

    let mut order = BinaryHeap::new();
    order.extend(
        (0..).zip(spans).filter_map(|(index, span)| Some(Reverse((span.as_ref()?.start, index)))),
    );
    // Floats keep apart from integers, whose leftovers in idle lanes would be slow subnormals.
    let pool = |ty: Type| match ty {
        Type::Bool => 0,
        _ => 1 + usize::from(ty.size() == 8) + 2 * usize::from(ty.is_float()),
    };
    let (mut free, mut live) = (<[Vec<Register>; 5]>::default(), BinaryHeap::new());
    let mut functions = functions.peekable();
    while let Some(Reverse((_, index))) = order.pop() {
        let span: Span = spans[index].expect("it has a start");
        while functions.next_if(|&start| start <= span.start).is_some() {
            (free, live) = Default::default();
        }
        while let Some(&Reverse((end, dead))) = live.peek()
            && end < span.start
        {
            live.pop();
            let Virtual { ty, .. } = virtuals[dead];
            free[pool(ty)].push(chosen[dead]);
        }
        chosen[index] =
            free[pool(virtuals[index].ty)].pop().unwrap_or_else(|| declare(&virtuals[index]));
        live.push(Reverse((span.end, index)));
    }
    chosen
}
