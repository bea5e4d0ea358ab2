//! Unroll-and-jam: several iterations of an outer loop go through its inner loops as lanes, and share loads.

use kernel_ir::{BinaryOp, Builder, Exit, Function, Inst, Module, Region, Value};

use super::lockstep::Lockstep;
use super::slopes::{Slopes, Writes};
use super::{Tiling, stay_together};
use crate::passes::queries::{buffer_address, visit_all};
use crate::passes::rewrite::Renaming;

/// The iterations that run at a time.
pub(in crate::passes::schedule) const FACTOR: u32 = 4;
/// The most instructions in an iteration, and the most values that an inner loop carries.
const MAX_SIZE: usize = 80;
const MAX_CARRIED: usize = 5;

/// An iteration of an outer loop, in two parts.
pub(in crate::passes::schedule) struct Jam {
    /// What goes as far as the last inner loop, has no effect, and needs nothing of earlier iterations.
    apart: Region,
    rest: Region,
    /// The first axis is the counter's. The second shows what depends on the other parameters.
    slopes: Slopes,
}

impl Jam {
    /// Splits a body that ends in its continue, if its iterations have loads to share.
    pub fn of(
        module: &Module,
        f: &mut Function,
        body: &Region,
        params: &[Value],
        counter: usize,
    ) -> Option<Jam> {
        let mut rest = Renaming::default().copy_region(f, body);
        let end = rest.insts.iter().rposition(|inst| matches!(inst, Inst::Loop { .. }))?;
        let mut apart =
            Region { insts: rest.insts.drain(..=end).collect(), exit: Exit::Unreachable };
        let seeds = params
            .iter()
            .enumerate()
            .map(|(at, &it)| (it, if at == counter { [1, 0] } else { [0, 1] }));
        let slopes = Slopes::of(module, f, &apart, Writes::Apart, seeds);
        let waits =
            |inst: &mut Inst| matches!(*inst, Inst::Let(value) if slopes.get(value)[1] != 0);
        rest.insts.splice(..0, Vec::from_iter(apart.insts.extract_if(.., waits)));

        let (mut size, mut suits, mut shares) = (rest.insts.len(), true, false);
        apart.walk(&mut |inst| {
            size += 1;
            suits &= slopes.steepest(inst.results().iter().copied())[1] == 0;
            match inst {
                Inst::Loop { params, .. } => {
                    suits &= params.len() <= MAX_CARRIED
                        && slopes.steepest(params.iter().copied())[1] == 0;
                    visit_all(inst, |it| {
                        shares |=
                            buffer_address(it).is_some_and(|at| slopes.steepest(at.index) == [0; 2])
                    });
                }
                Inst::If { condition, .. } => suits &= slopes.get(*condition)[1] == 0,
                Inst::Let(_) | Inst::Load { .. } | Inst::Call { .. } | Inst::Block { .. } => {}
                _ => suits = false,
            }
        });
        (suits && shares && size <= MAX_SIZE && stay_together(&slopes, &apart, [true, false]))
            .then_some(Jam { apart, rest, slopes })
    }

    /// Appends [`FACTOR`] iterations, once. Gives what the last one continues with.
    pub fn emit(
        &self,
        b: &mut Builder,
        params: &[Value],
        (counter, step): (usize, Value),
        mut state: Vec<Value>,
    ) -> Vec<Value> {
        let lanes = (0..FACTOR).map(|lane| {
            let (distance, mut names) =
                (b.binary_with(BinaryOp::Mul, step, lane.into()), Renaming::default());
            names.set(params[counter], b.binary(BinaryOp::Add, state[counter], distance));
            names
        });
        let (lanes, tiling) = (lanes.collect(), Tiling { width: 1, lanes: [FACTOR, 1] });
        let owned = vec![b.constant(kernel_ir::Type::Bool, 1); FACTOR as usize];
        let mut lockstep = Lockstep { slopes: &self.slopes, tiling, lanes, owned };
        lockstep.region(b, &self.apart);
        for mut names in lockstep.lanes {
            names.set_all(params, &state);
            let mut copy = names.copy_region(b.function, &self.rest);
            b.insts.append(&mut copy.insts);
            let Exit::Continue(_, next) = copy.exit else { unreachable!("it is a loop's body") };
            state = next;
        }
        state
    }
}
