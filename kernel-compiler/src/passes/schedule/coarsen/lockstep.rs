//! Writes the code of several lanes as one thread's.

use kernel_ir::{BinaryOp, Builder, Exit, Function, Inst, Region, SyncOp, Value};

use super::Tiling;
use super::slopes::{Slopes, is_for_group};
use crate::passes::rewrite::Renaming;

pub(super) struct Lockstep<'a> {
    pub slopes: &'a Slopes,
    pub tiling: Tiling,
    /// Each lane's names for the body's values.
    pub lanes: Vec<Renaming>,
    /// Whether each lane is to store.
    pub owned: Vec<Value>,
}

impl Lockstep<'_> {
    pub fn region(&mut self, b: &mut Builder, region: &Region) -> Exit {
        for inst in &region.insts {
            match *inst {
                Inst::Sync { op, ref results, ref args, source } if is_for_group(op) => {
                    let args = Vec::from_iter(args.iter().map(|&arg| self.joint(b, op, arg)));
                    let results = self.define(b, results);
                    b.insts.push(Inst::Sync { op, results, args, source });
                }
                _ if inst.label().is_some() && self.slopes.is_shared(inst, self.tiling.axes()) => {
                    let shared = self.construct(b, inst);
                    b.insts.push(shared);
                }
                _ => self.in_each_lane(b, inst),
            }
        }
        match region.exit {
            Exit::Break(label, ref values) => {
                Exit::Break(label, self.spread(values, &self.slopes.receivers[label][0]))
            }
            Exit::Continue(label, ref values) => {
                Exit::Continue(label, self.spread(values, &self.slopes.receivers[label][1]))
            }
            // All lanes have come this way, so the first can speak for them.
            ref exit => {
                let mut exit = exit.clone();
                exit.operands_mut(|value| *value = self.lanes[0].get(*value));
                exit
            }
        }
    }

    /// What the lanes together give to an operation of the whole group.
    fn joint(&self, b: &mut Builder, op: SyncOp, value: Value) -> Value {
        let mut each = self.lanes.iter().map(|lane| lane.get(value));
        let first = each.next().expect("there are lanes");
        if op != SyncOp::Vote {
            return first;
        }
        each.fold(first, |any, own| b.binary(BinaryOp::Or, any, own))
    }

    fn construct(&mut self, b: &mut Builder, inst: &Inst) -> Inst {
        let results = self.define(b, inst.results());
        match *inst {
            Inst::Block { label, ref body, .. } => {
                Inst::Block { label, results, body: b.region(|b| self.region(b, body)) }
            }
            Inst::If { label, condition, ref then, ref otherwise, .. } => {
                let [then, otherwise] =
                    [then, otherwise].map(|arm| b.region(|b| self.region(b, arm)));
                Inst::If {
                    label,
                    results,
                    condition: self.lanes[0].get(condition),
                    then,
                    otherwise,
                }
            }
            Inst::Loop { label, ref params, ref init, ref body, .. } => {
                let (init, params) = (self.spread(init, params), self.define(b, params));
                Inst::Loop {
                    label,
                    results,
                    params,
                    init,
                    body: b.region(|b| self.region(b, body)),
                }
            }
            _ => unreachable!("it has a label"),
        }
    }

    fn in_each_lane(&mut self, b: &mut Builder, inst: &Inst) {
        let is_value = matches!(inst, Inst::Let(_) | Inst::Load { .. } | Inst::Call { .. });
        let slope =
            if is_value { self.slopes.steepest(inst.results().iter().copied()) } else { [1; 2] };
        for lane in 0..self.lanes.len() {
            let source = self.tiling.source(lane, slope);
            if source == lane {
                let mut copy = self.lanes[lane].copy(b.function, inst);
                if b.function.as_constant(self.owned[lane]) != Some(1) {
                    store_only_if(b.function, &mut copy, self.owned[lane]);
                }
                b.insts.push(copy);
            } else {
                for &result in inst.results() {
                    let value = self.lanes[source].get(result);
                    self.lanes[lane].set(result, value);
                }
            }
        }
    }

    /// New values for each lane in which these differ.
    fn define(&mut self, b: &mut Builder, values: &[Value]) -> Vec<Value> {
        let mut all = Vec::new();
        for &value in values {
            for lane in 0..self.lanes.len() {
                let source = self.tiling.source(lane, self.slopes.get(value));
                all.extend((source == lane).then(|| b.function.bound(b.function.ty(value))));
                let own =
                    if source == lane { all[all.len() - 1] } else { self.lanes[source].get(value) };
                self.lanes[lane].set(value, own);
            }
        }
        all
    }

    /// What to give to what [`define`](Self::define) has made of the receivers.
    fn spread(&self, values: &[Value], receivers: &[Value]) -> Vec<Value> {
        let each = values.iter().zip(receivers).flat_map(|(&value, &receiver)| {
            let is_own =
                move |&lane: &usize| self.tiling.source(lane, self.slopes.get(receiver)) == lane;
            (0..self.lanes.len()).filter(is_own).map(move |lane| self.lanes[lane].get(value))
        });
        each.collect()
    }
}

fn store_only_if(f: &mut Function, inst: &mut Inst, condition: Value) {
    inst.regions_mut(|region| {
        region.insts.iter_mut().for_each(|inst| store_only_if(f, inst, condition))
    });
    if let Inst::Store { .. } = inst {
        let label = f.label();
        let otherwise = Region::exit(Exit::Break(label, Vec::new()));
        let then = Region { insts: vec![inst.clone()], ..otherwise.clone() };
        *inst = Inst::If { label, results: Vec::new(), condition, then, otherwise };
    }
}
