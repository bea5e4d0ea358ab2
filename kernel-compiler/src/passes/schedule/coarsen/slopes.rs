//! Finds how fast each value changes from a thread to its neighbours along x and y.

use kernel_ir::{
    Base, BinaryOp, Def, Exit, Function, IdMap, Inst, Label, Module, Op, Region, Root, Scope,
    SyncOp, Value,
};

use crate::passes::queries::{leaves, visit_all};

/// A slope that takes neighbouring threads to unrelated memory.
const STEEP: u32 = 1 << 12;

/// On each axis, 0 if all threads along it have the same value. Other numbers are estimates.
pub(super) type Slope = [u32; 2];

/// How the lanes see writable memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Writes {
    /// Each must see its own stores, and may not see the others'.
    Apart,
    /// As threads do that run at one time, so that one load can serve several.
    Together,
}

pub(super) struct Slopes {
    writes: Writes,
    slopes: IdMap<Value, Slope>,
    /// The results and the parameters of each construct.
    pub receivers: IdMap<Label, [Vec<Value>; 2]>,
    has_risen: bool,
}

impl Slopes {
    /// Those in a region, given those of the values that differ to begin with.
    pub fn of(
        module: &Module,
        f: &Function,
        region: &Region,
        writes: Writes,
        seeds: impl IntoIterator<Item = (Value, Slope)>,
    ) -> Slopes {
        let mut this = Slopes {
            writes,
            slopes: IdMap::default(),
            receivers: IdMap::default(),
            has_risen: true,
        };
        seeds.into_iter().for_each(|(value, slope)| this.raise(value, slope));
        while std::mem::take(&mut this.has_risen) {
            this.region(module, f, region);
        }
        this
    }

    pub fn get(&self, value: Value) -> Slope {
        self.slopes.get(value).copied().unwrap_or_default()
    }

    pub fn steepest(&self, values: impl IntoIterator<Item = Value>) -> Slope {
        values.into_iter().fold([0; 2], |all, value| steeper(all, self.get(value)))
    }

    /// Whether one copy of a construct can serve lanes along these axes: they take the same way through
    /// it, but for inner constructs that they all leave at the end.
    pub fn is_shared(&self, inst: &Inst, axes: [bool; 2]) -> bool {
        let mut is_shared = match *inst {
            Inst::If { condition, .. } => {
                !(0..2).any(|axis| axes[axis] && self.get(condition)[axis] != 0)
            }
            _ => true,
        };
        inst.regions(|region| is_shared = is_shared && self.keep_together(region, axes));
        is_shared
    }

    pub fn keep_together(&self, region: &Region, axes: [bool; 2]) -> bool {
        region.insts.iter().all(|inst| !leaves(inst) || self.is_shared(inst, axes))
    }

    fn raise(&mut self, value: Value, slope: Slope) {
        let raised = steeper(self.get(value), slope);
        self.has_risen |= self.slopes.insert(value, raised).unwrap_or_default() != raised;
    }

    fn give(&mut self, label: Label, kind: usize, values: &[Value]) {
        for (at, &value) in values.iter().enumerate() {
            self.raise(self.receivers[label][kind][at], self.get(value));
        }
    }

    fn region(&mut self, module: &Module, f: &Function, region: &Region) {
        for inst in &region.insts {
            if let Some(label) = inst.label() {
                let params =
                    if let Inst::Loop { params, .. } = inst { params.clone() } else { Vec::new() };
                self.receivers.insert(label, [inst.results().to_vec(), params]);
            }
            if let Inst::Loop { label, init, .. } = inst {
                self.give(*label, 1, init);
            }
            inst.regions(|inner| self.region(module, f, inner));
            let slope = match inst {
                Inst::Let(value) if let Def::Op(op) = f.def(*value) => self.of_op(f, op),
                Inst::Load { from, .. } => match from.base {
                    Base::Root(Root::Buffer(_) | Root::Shared(_))
                        if self.writes == Writes::Together =>
                    {
                        scattered(self.steepest(from.index))
                    }
                    Base::Root(Root::Buffer(param))
                        if module.signature.param(param).kind.is_writable() =>
                    {
                        [STEEP; 2]
                    }
                    Base::Root(Root::Buffer(_) | Root::Table(_)) => {
                        scattered(self.steepest(from.index))
                    }
                    _ => [STEEP; 2],
                },
                Inst::Call { args, .. } => scattered(self.steepest(args.iter().copied())),
                Inst::Sync { op, .. } if is_for_group(*op) => [0; 2],
                Inst::Sync { .. } | Inst::Atomic { .. } | Inst::Image { .. } => [STEEP; 2],
                _ => self.of_choices(inst),
            };
            inst.results().iter().for_each(|&result| self.raise(result, slope));
        }
        match &region.exit {
            Exit::Break(label, values) => self.give(*label, 0, values),
            Exit::Continue(label, values) => self.give(*label, 1, values),
            _ => {}
        }
    }

    /// The axes along which threads may leave a construct in different ways.
    fn of_choices(&self, construct: &Inst) -> Slope {
        let mut conditions = Vec::new();
        visit_all(construct, |inst| match *inst {
            Inst::If { condition, .. } if inst.label() == construct.label() || leaves(inst) => {
                conditions.push(condition)
            }
            _ => {}
        });
        self.steepest(conditions).map(|slope| slope.min(1))
    }

    fn of_op(&self, f: &Function, op: Op) -> Slope {
        let mut slope = [0; 2];
        op.operands(|operand| slope = steeper(slope, self.get(operand)));
        let times = |factor: u64| {
            slope.map(|it| (u64::from(it) * factor.min(STEEP.into())).min(STEEP.into()) as u32)
        };
        match op {
            Op::Binary(BinaryOp::Mul, a, b) => times(
                f.as_constant(b)
                    .map_or(STEEP.into(), |bits| f.ty(a).signed(bits).unsigned_abs().max(1)),
            ),
            Op::Binary(BinaryOp::Shl, _, b) => {
                times(f.as_constant(b).map_or(STEEP.into(), |count| 1 << count.min(32)))
            }
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::UShr, ..) | Op::Compare(..) => {
                slope.map(|it| it.min(1))
            }
            _ => slope,
        }
    }
}

/// Whether one copy of an operation serves all the lanes of a group.
pub(super) fn is_for_group(op: SyncOp) -> bool {
    op.scope() == Some(Scope::Group) || op == SyncOp::Uniform(Scope::Group)
}

fn steeper(a: Slope, b: Slope) -> Slope {
    [a[0].max(b[0]), a[1].max(b[1])]
}

fn scattered(slope: Slope) -> Slope {
    slope.map(|it| if it == 0 { 0 } else { STEEP })
}
