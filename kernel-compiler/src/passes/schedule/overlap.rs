//! Lets loads overlap across the checks between them.
//!
//! A GPU thread waits for a load at the first use of its result, and drivers move no load above a
//! branch. So `a * x[i] + y[i]` would wait for `x[i]` before it even checked the index of `y`. This
//! pass holds such arithmetic back until the checks and loads that follow it have been issued.

use kernel_ir::{Base, Def, Function, IdMap, Inst, Region, Root, Value};

/// The most loads that arithmetic is held back past, since each one's result takes registers.
const MAX_OVERLAP: usize = 8;

pub(super) fn run(f: &mut Function) {
    let mut body = std::mem::take(&mut f.body);
    Overlap { f, states: IdMap::default(), held: Vec::new(), loaded: Vec::new() }.region(&mut body);
    f.body = body;
}

/// Why a value is not ready.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Loading,
    Held,
}

struct Overlap<'a> {
    f: &'a Function,
    states: IdMap<Value, State>,
    /// In the order of their definitions.
    held: Vec<Value>,
    loaded: Vec<Value>,
}

impl Overlap<'_> {
    fn region(&mut self, region: &mut Region) {
        for mut inst in std::mem::take(&mut region.insts) {
            let mut latest = None;
            let mut note = |operand| latest = latest.max(self.states.get(operand).copied());
            match inst {
                Inst::Let(value) => {
                    if let Def::Op(op) = self.f.def(value) {
                        op.operands(note);
                    }
                    if latest.is_some() {
                        self.states.insert(value, State::Held);
                        self.held.push(value);
                        continue;
                    }
                }
                Inst::Load { .. } | Inst::Check { .. } => {
                    inst.operands_mut(|operand| note(*operand));
                    if latest == Some(State::Held) || self.loaded.len() >= MAX_OVERLAP {
                        self.release(region);
                    }
                }
                _ => {
                    self.release(region);
                    inst.regions_mut(|inner| self.region(inner));
                }
            }
            if let Inst::Load { results, from, .. } = &inst
                && let Base::Root(Root::Buffer(_)) = from.base
            {
                for &result in results {
                    self.states.insert(result, State::Loading);
                    self.loaded.push(result);
                }
            }
            region.insts.push(inst);
        }
        self.release(region);
    }

    fn release(&mut self, region: &mut Region) {
        region.insts.extend(self.held.iter().copied().map(Inst::Let));
        for value in self.held.drain(..).chain(self.loaded.drain(..)) {
            self.states.remove(value);
        }
    }
}
