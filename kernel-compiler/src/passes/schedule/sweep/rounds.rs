//! Writes the loop that runs a [`Sweep`] for all lanes.
//!
//! Each *round* loads one vector of each window, keeps the one before, and runs an iteration for each
//! element. The rounds start a few iterations early, at the *shift* that aligns the vectors, and skip the
//! iterations that the loop does not have. A driver that knows the count and the shift, as it does from
//! specialization constants, is left with the code of a loop that was unrolled here.
//!
//! Where the vectors would be unaligned or reach outside their slices, each round takes one element.

use kernel_ir::{
    Address, Base, BinaryOp, Builder, CompareOp, Exit, Inst, Op, Region, Root, Type, Value,
};

use super::terms::Terms;
use super::{Sweep, Window};
use crate::passes::rewrite::{Renaming, require, twins};
use crate::passes::schedule::plan::{Fusion, VECTOR_SIZE};

impl Sweep {
    /// Appends the loop that [`Sweep::new`] left, and names its results in each lane.
    pub fn emit(&self, b: &mut Builder, plan: &Fusion, inst: &Inst, lanes: &mut [Renaming]) {
        let Inst::Loop { results, params, init, body, .. } = inst else {
            unreachable!("a sweep is made of a loop")
        };
        let width =
            self.windows.iter().fold(plan.lanes, |most, it| most.min(VECTOR_SIZE / it.size));
        let shift = self.shift(b, plan, &lanes[0]);
        let shift = b.binary_with(BinaryOp::And, shift, u64::from(width - 1));
        let no_shift = b.constant(Type::I32, 0);
        let [vectors, scalars] = [(width, shift), (1, no_shift)].map(|(width, shift)| {
            let end = b.binary(BinaryOp::Add, lanes[0].get(self.iterations), shift);
            Rounds { sweep: self, params, body, lanes: plan.lanes, width, shift, end }
        });

        let (label, init) = (b.function.label(), in_each(lanes, init));
        let condition = vectors.can_load(b, &lanes[0]);
        let [then, otherwise] = [vectors, scalars]
            .map(|rounds| b.region(|b| Exit::Break(label, rounds.run(b, lanes, &init))));
        let reached = twins(b.function, &init);
        b.insts.push(Inst::If { label, results: reached.clone(), condition, then, otherwise });
        for (at, lane) in lanes.iter_mut().enumerate() {
            lane.set_all(params, &reached[at * params.len()..]);
            let given = Vec::from_iter(self.counter.gives.iter().map(|&value| lane.get(value)));
            lane.set_all(results, &given);
        }
    }

    /// Guesses how far the first window starts from a boundary, from the part of its index that is the
    /// same in all threads. The rest is likely to be aligned as the leading stream's is.
    fn shift(&self, b: &mut Builder, plan: &Fusion, first_lane: &Renaming) -> Value {
        let Window { first, rises, .. } = self.windows[0];
        let sign = if rises { 1 } else { -1 };
        let lead = plan.lead().map(|at| &plan.streams[at]).filter(|it| it.stride == it.scale);
        let bias = lead.map_or(0, |lead| lead.shift / i64::from(lead.scale));
        let mut shift = Terms::new(Type::I32, sign * bias);
        shift.add(b.function, first, sign);
        if let Some(lead) = lead {
            shift.add(b.function, lead.index, -sign);
        }
        shift.compute(b, |term| (!plan.shapes.is_positional(term)).then(|| first_lane.get(term)))
    }
}

struct Rounds<'a> {
    sweep: &'a Sweep,
    /// What one iteration hands to the next.
    params: &'a [Value],
    body: &'a Region,
    lanes: u32,
    /// The elements in a vector, and so the iterations in a round.
    width: u32,
    /// The iterations that the first round skips.
    shift: Value,
    /// The shift and the loop's own iterations together.
    end: Value,
}

impl Rounds<'_> {
    /// How many elements of a window a round takes over from the one before.
    fn kept(&self) -> u32 {
        (self.lanes - 1).next_multiple_of(self.width)
    }

    /// The index of the vector that comes so many elements after a window's first.
    fn index(
        &self,
        b: &mut Builder,
        window: &Window,
        first_lane: &Renaming,
        after: Value,
    ) -> Value {
        let [after, shift] = [after, self.shift].map(|it| b.resize(it, Type::I64, false));
        let (first, distance) =
            (first_lane.get(window.first), b.binary(BinaryOp::Sub, after, shift));
        if window.rises {
            return b.binary(BinaryOp::Add, first, distance);
        }
        let highest = b.binary_with(BinaryOp::Add, first, (self.lanes - self.width).into());
        b.binary(BinaryOp::Sub, highest, distance)
    }

    /// Whether every vector is aligned and inside its slice.
    fn can_load(&self, b: &mut Builder, first_lane: &Renaming) -> Value {
        let last_iteration = b.binary_with(BinaryOp::Sub, self.end, 1);
        let last_round = b.binary_with(BinaryOp::And, last_iteration, (!(self.width - 1)).into());
        let ends = [
            b.constant(Type::I32, 0),
            b.binary_with(BinaryOp::Add, last_round, self.kept().into()),
        ];
        let mut all = b.constant(Type::Bool, 1);
        for window in &self.sweep.windows {
            let [first, last] = ends.map(|after| self.index(b, window, first_lane, after));
            let (low, high) = if window.rises { (first, last) } else { (last, first) };
            let high = b.binary_with(BinaryOp::Add, high, (self.width - 1).into());
            let len = b.op(Type::I64, Op::Len(window.buffer));
            let start = b.op(Type::I32, Op::Argument(window.argument));
            let index = b.resize(first, Type::I32, false);
            let bytes = b.binary_with(BinaryOp::Mul, index, window.size.into());
            let address = b.binary(BinaryOp::Add, start, bytes);
            let excess =
                b.binary_with(BinaryOp::And, address, (self.width * window.size - 1).into());
            for holds in [
                b.compare_with(CompareOp::Eq, excess, 0),
                b.compare(CompareOp::ULt, low, len),
                b.compare(CompareOp::ULt, high, len),
            ] {
                all = b.binary(BinaryOp::And, all, holds);
            }
        }
        all
    }

    /// Gives a vector's elements in the order in which a lane meets them.
    fn load(
        &self,
        b: &mut Builder,
        window: &Window,
        first_lane: &Renaming,
        after: Value,
    ) -> Vec<Value> {
        let index = Some(self.index(b, window, first_lane, after));
        let base = Base::Root(Root::Buffer(window.buffer));
        let from = Address { base, index, scale: window.size, offset: 0 };
        let mut results = twins(b.function, &vec![window.result; self.width as usize]);
        b.insts.push(Inst::Load { results: results.clone(), from, source: window.source });
        if !window.rises {
            results.reverse();
        }
        results
    }

    /// Appends the loop. `state`, like the result, lists the parameters of one lane after another.
    fn run(&self, b: &mut Builder, lanes: &mut [Renaming], state: &[Value]) -> Vec<Value> {
        let (windows, kept) = (&self.sweep.windows, self.kept() as usize);
        let mut init = [&[b.constant(Type::I32, 0)], state].concat();
        for window in windows {
            for after in (0..self.kept()).step_by(self.width as usize) {
                let after = b.constant(Type::I32, after.into());
                init.extend(self.load(b, window, &lanes[0], after));
            }
        }
        let (label, params) = (b.function.label(), twins(b.function, &init));
        let body = b.region(|b| {
            let (done, (state, held)) = (params[0], params[1..].split_at(state.len()));
            let after = b.binary_with(BinaryOp::Add, done, self.kept().into());
            let views = Vec::from_iter(windows.iter().enumerate().map(|(at, window)| {
                [&held[at * kept..][..kept], &self.load(b, window, &lanes[0], after)].concat()
            }));
            let mut state = state.to_vec();
            for place in 0..self.width {
                let shifted = b.binary_with(BinaryOp::Add, done, place.into());
                let number = b.binary(BinaryOp::Sub, shifted, self.shift);
                let views = Vec::from_iter(views.iter().map(|view| &view[place as usize..]));
                state = self.pass(b, lanes, number, &views, state);
            }
            // The test is at the bottom, where `ptxas` wants it of a loop that it is to unroll.
            let done = b.binary_with(BinaryOp::Add, done, self.width.into());
            let more = b.compare(CompareOp::ULt, done, self.end);
            require(b, more, Exit::Break(label, state.clone()));
            let held = views.iter().flat_map(|view| &view[self.width as usize..]);
            Exit::Continue(label, [done].iter().chain(&state).chain(held).copied().collect())
        });
        let results = twins(b.function, state);
        b.insts.push(Inst::Loop { label, results: results.clone(), params, init, body });
        results
    }

    /// Appends the iteration with this number, if the loop has it. `views` start at the elements that it reads.
    fn pass(
        &self,
        b: &mut Builder,
        lanes: &mut [Renaming],
        number: Value,
        views: &[&[Value]],
        state: Vec<Value>,
    ) -> Vec<Value> {
        let Sweep { counter, iterations, windows } = self.sweep;
        let Exit::Continue(_, next) = &self.body.exit else { unreachable!("it is a loop's body") };
        let condition = match self.width {
            1 => b.constant(Type::Bool, 1),
            _ => b.compare(CompareOp::ULt, number, lanes[0].get(*iterations)),
        };
        let (label, last) = (b.function.label(), lanes.len() - 1);
        let then = b.region(|b| {
            let number = b.resize(number, b.function.ty(counter.param), false);
            for (at, lane) in lanes.iter_mut().enumerate() {
                lane.set_all(self.params, &state[at * self.params.len()..]);
                lane.set(counter.param, b.binary(BinaryOp::Add, lane.get(counter.start), number));
                if let Some(flag) = counter.flag {
                    lane.set(flag, b.constant(Type::Bool, 0));
                }
                for inst in &self.body.insts {
                    match windows.iter().zip(views).find(|it| inst.results() == [it.0.result]) {
                        Some((window, view)) => {
                            lane.set(window.result, view[if window.rises { at } else { last - at }])
                        }
                        None => b.insts.push(lane.copy(b.function, inst)),
                    }
                }
            }
            Exit::Break(label, in_each(lanes, next))
        });
        let results = twins(b.function, &state);
        let otherwise = Region::exit(Exit::Break(label, state));
        b.insts.push(Inst::If { label, results: results.clone(), condition, then, otherwise });
        results
    }
}

/// What one lane after another calls some values.
fn in_each(lanes: &[Renaming], values: &[Value]) -> Vec<Value> {
    lanes.iter().flat_map(|lane| values.iter().map(|&value| lane.get(value))).collect()
}
