//! Merges a search loop into the loop that starts with it.
//!
//! `filter` finds each item in a loop of its own, inside the loop that consumes the items. Going round the
//! inner loop is then the same as going round the outer one, which is how the indexed form has it, and
//! keeps neighbouring threads at the same index.

use kernel_ir::{Exit, Function, Inst, Label, Region, Value};

use super::rewrite::{Renaming, exits_mut, operands_mut, twins};

/// The most instructions in a search. A longer inner loop is taken to be the author's choice.
const MAX_SEARCH: usize = 64;

/// Gives whether it merged any loops.
pub(super) fn run(f: &mut Function) -> bool {
    let mut body = std::mem::take(&mut f.body);
    let changed = visit(f, &mut body);
    f.body = body;
    changed
}

fn visit(f: &mut Function, region: &mut Region) -> bool {
    let mut changed = false;
    for inst in region.insts.as_mut_slice() {
        inst.regions_mut(|inner| changed |= visit(f, inner));
        if let Inst::Loop { label, params, body, .. } = inst {
            changed |= merge(f, *label, params, body).is_some();
        }
    }
    changed
}

/// The instruction that a region starts with, inside any blocks.
fn first(region: &mut Region) -> Option<&mut Inst> {
    match region.insts.first_mut()? {
        Inst::Block { body, .. } => first(body),
        other => Some(other),
    }
}

fn is_search(body: &Region) -> bool {
    let mut size = 0;
    body.walk(&mut |inst| size += if matches!(inst, Inst::Loop { .. }) { MAX_SEARCH } else { 1 });
    size < MAX_SEARCH
}

fn count_uses(f: &mut Function, region: &mut Region, of: &[Value]) -> usize {
    let mut count = 0;
    for inst in &mut region.insts {
        operands_mut(f, inst, |value| count += usize::from(of.contains(value)));
        inst.regions_mut(|inner| count += count_uses(f, inner, of));
    }
    region.exit.operands_mut(|value| count += usize::from(of.contains(value)));
    count
}

fn merge(f: &mut Function, outer: Label, params: &mut Vec<Value>, body: &mut Region) -> Option<()> {
    let Inst::Loop { label, init, body: search, .. } = first(body)? else { return None };
    let (inner, init) = (*label, init.clone());
    // The search must take over some of the outer loop's parameters, which nothing else then reads.
    let taken = init
        .iter()
        .map(|value| params.iter().position(|param| param == value))
        .collect::<Option<Vec<_>>>()?;
    let is_distinct =
        taken.iter().enumerate().all(|(at, position)| !taken[..at].contains(position));
    if taken.is_empty()
        || !is_distinct
        || !is_search(search)
        || count_uses(f, body, &init) != init.len()
    {
        return None;
    }
    // Which threads meet at a collective, and what an author's note applies to, depend on the nesting.
    let mut cooperates = false;
    body.walk(&mut |inst| cooperates |= matches!(inst, Inst::Sync { .. }));
    if cooperates
        || [outer, inner].iter().any(|&label| f.notes.get(label).is_some_and(|note| note.unroll))
    {
        return None;
    }

    // New parameters, since what is known of the old ones' trends no longer holds.
    let (fresh, mut renaming) = (twins(f, params), Renaming::default());
    renaming.set_all(params, &fresh);
    let search = first(body)?;
    if let Inst::Loop { results, params, body, .. } = search {
        params
            .iter()
            .zip(&taken)
            .for_each(|(&param, &position)| renaming.set(param, fresh[position]));
        *search = Inst::Block {
            label: inner,
            results: std::mem::take(results),
            body: std::mem::take(body),
        };
    }
    renaming.apply(f, body);

    let (latch, next) = (f.label(), twins(f, &fresh));
    exits_mut(body, &mut |region| match &region.exit {
        Exit::Continue(label, values) if *label == outer => {
            region.exit = Exit::Break(latch, values.clone())
        }
        Exit::Continue(label, values) if *label == inner => {
            let mut all = fresh.clone();
            values.iter().zip(&taken).for_each(|(&value, &position)| all[position] = value);
            region.exit = Exit::Break(latch, all);
        }
        _ => {}
    });
    let iteration = Inst::Block { label: latch, results: next.clone(), body: std::mem::take(body) };
    (*body, *params) =
        (Region { insts: vec![iteration], exit: Exit::Continue(outer, next) }, fresh);
    Some(())
}
