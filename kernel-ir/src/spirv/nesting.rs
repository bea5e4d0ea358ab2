//! Bounds how deep a driver may nest a module's branches.
//!
//! Mesa has no jumps but `break` and `continue`, and removes those where it can. So it may put all that
//! follows an early exit in the exit's `else`, and a run of checks becomes a nest. Lavapipe keeps track of
//! 80 levels, and runs anything deeper for all threads, in silence.

use rustc_hash::FxHashMap;

use super::{Op, Word, instructions};

/// Lavapipe's limit, less room for the branches that the driver and the host's guards add.
pub const SAFE_NESTING: usize = 64;

/// Whether a module stays within [`SAFE_NESTING`] with its calls inlined, if the driver unrolls no loop.
pub fn nests_safely(module: &[Word]) -> bool {
    let (mut depths, mut walk) = (FxHashMap::default(), Walk::default());
    let (mut function, mut first, mut label, mut block) = (0, None, 0, Block::default());
    for (op, operands) in instructions(module) {
        match (op, operands) {
            (Op::Function, &[_, id, ..]) => (function, first) = (id, None),
            (Op::Label, &[id]) => (label, first) = (id, first.or(Some(id))),
            // Callees come first.
            (Op::FunctionCall, [_, _, callee, ..]) => {
                block.calls = block.calls.max(depths.get(callee).copied().unwrap_or(0));
            }
            (Op::SelectionMerge, &[merge, ..]) => block.merge = Some((merge, None)),
            (Op::LoopMerge, &[merge, latch, ..]) => block.merge = Some((merge, Some(latch))),
            (Op::Branch, targets @ [_])
            | (Op::BranchConditional | Op::Switch, [_, targets @ ..])
            | (Op::Return | Op::Unreachable, targets)
            | (Op::ReturnValue, [_, targets @ ..]) => {
                block.targets = &targets[..targets.len().min(2)];
                walk.blocks.insert(label, std::mem::take(&mut block));
            }
            (Op::FunctionEnd, _) => {
                walk.sequence(first.unwrap_or(RETURN), None, 0);
                if walk.deepest > SAFE_NESTING {
                    return false;
                }
                depths.insert(function, std::mem::take(&mut walk).deepest);
            }
            _ => {}
        }
    }
    true
}

/// Stands for the function's end among labels, none of which is 0.
const RETURN: Word = 0;

#[derive(Default)]
struct Block<'a> {
    /// The depth of the deepest function that it calls.
    calls: usize,
    /// Where the construct that it starts ends, and a loop's latch.
    merge: Option<(Word, Option<Word>)>,
    targets: &'a [Word],
}

/// Goes through one function.
#[derive(Default)]
struct Walk<'a> {
    /// Those that are still to come, but for the ends of the constructs under way.
    blocks: FxHashMap<Word, Block<'a>>,
    deepest: usize,
    /// Where the jumps from the current construct go.
    exits: Vec<Word>,
}

impl Walk<'_> {
    /// Follows blocks from `label`. If they lead on to `end`, gives the depth of what follows them.
    fn sequence(&mut self, mut label: Word, end: Option<Word>, mut depth: usize) -> Option<usize> {
        while Some(label) != end {
            let Some(block) = self.blocks.remove(&label).filter(|_| self.deepest <= SAFE_NESTING)
            else {
                if !self.exits.contains(&label) {
                    self.exits.push(label);
                }
                return None;
            };
            self.deepest = self.deepest.max(depth + block.calls);
            (label, depth) = match block.merge {
                Some((merge, latch)) => (merge, self.construct(&block, merge, latch, depth)?),
                None => (block.targets.first().copied().unwrap_or(RETURN), depth),
            };
        }
        Some(depth)
    }

    /// Gives the depth of what follows a construct, if control gets there.
    fn construct(
        &mut self,
        header: &Block,
        merge: Word,
        latch: Option<Word>,
        depth: usize,
    ) -> Option<usize> {
        let (after, outer) = (self.blocks.remove(&merge), std::mem::take(&mut self.exits));
        latch.and_then(|latch| self.blocks.remove(&latch));
        let arms =
            header.targets.iter().filter_map(|&arm| self.sequence(arm, Some(merge), depth + 1));
        let ends = Vec::from_iter(arms);
        self.blocks.extend(after.map(|block| (merge, block)));

        let mut exits = std::mem::replace(&mut self.exits, outer);
        let goes_on = !ends.is_empty() || exits.contains(&merge);
        exits.retain(|&exit| exit != merge && Some(exit) != latch);
        let depth = match (header.targets, &ends[..]) {
            _ if exits.is_empty() => depth,
            // The rest may join the arm that goes on.
            ([_, _], &[end]) => end,
            // Or it follows a test of each kind of exit.
            _ => depth + exits.len(),
        };
        exits.retain(|exit| !self.exits.contains(exit));
        self.exits.extend(exits);
        goes_on.then_some(depth)
    }
}
