//! The variants that rely on a [proof](super::prove) by the host.
//!
//! With its checks gone and its indices in 32 bits, a kernel is as plain as the same in C. Its threads
//! can then be [coarsened](super::coarsen), its loops [unrolled](super::counted) and its
//! [addresses](super::addresses) shared. A launch whose proof fails runs an earlier variant.

use kernel_ir::{Builder, Function, Inst, Module, Obstacles, Proof, Schedule, WhyChecked};

use super::coarsen::group::GroupCoarsener;
use super::coarsen::{Coarsener, Tiling};
use super::counted::{self, Company};
use super::position::{self, Hardware, Place};
use super::prove::Proven;
use super::{
    Thread, addresses, batch, finish, group, hoist, lay_out, loops, obstacles, precompute,
    remaining, sink, small, specialize, without_code,
};
use crate::passes::Optimizer;
use crate::passes::queries::{buffer_accesses, may_fault};
use crate::passes::uniformity::Uniformity;

/// The most instructions in a kernel that gets such variants. The checks of a longer one cost little
/// beside its work, and its code would cost much to build.
const MAX_SIZE: usize = 1600;
/// The hardware threads that a coarsened launch must still have: a few subgroups for each scheduler of
/// a large card.
const MIN_COARSE_THREADS: u32 = 40_000;
/// From so many threads on, a large card's multiprocessors have enough to hide each other's waits.
const MANY_THREADS: u32 = 1 << 17;
/// The threads of a group where they are few, so that the groups spread evenly.
const SMALL_GROUP: u32 = 64;
/// The threads of a coarsened group.
const COARSE_GROUP: u32 = 128;
/// Fused threads share one test, which costs little unless it stands for more checks than this.
const MAX_SHARED_CHECKS: usize = 4;
/// With more accesses, a fused thread at a row's end holds up its subgroup so long that rows must be
/// [`LONG_ROW`] to make up for it.
const MAX_EDGE_ACCESSES: usize = 16;
const LONG_ROW: u32 = 1024;

/// The variants in the order of their merit, and what kept them from being better. `checked` is the thread of the others.
pub(super) fn variants(module: &Module, checked: &Thread) -> (Vec<Module>, Obstacles) {
    let mut size = 0;
    module.entry.body.walk(&mut |_| size += 1);
    if size > MAX_SIZE
        || module.target.is_some()
        || module.group.is_some_and(|it| it.lanes.is_some())
    {
        return (Vec::new(), obstacles::find(module, |_| WhyChecked::Kernel));
    }
    let proven = Proven::of(module);
    let left = remaining::upkeep(&proven.code);
    let obstacles = obstacles::find(module, |site| {
        left.get(site).map_or(WhyChecked::Cheap, |_| WhyChecked::Range)
    });
    // A view's checks take the loads of its shape besides.
    let saves_work = proven.divisions_narrowed > 0
        || precompute::may_apply(&module.signature, &proven.code)
        || (proven.checks_removed > 0 && module.signature.views().next().is_some());
    if proven.checks_removed == 0 && !saves_work {
        return (Vec::new(), obstacles);
    }
    let unchecked = Unchecked::new(module, proven);
    let mut variants = match module.group {
        Some(_) => unchecked.in_group(),
        None => unchecked.plain(checked, saves_work),
    };
    // Fused threads sweep through their loops, and so have no use for the counts.
    let is_swept = checked.plan.as_ref().is_some_and(|plan| !plan.sweeps.is_empty());
    let arguments = specialize::arguments(&module.signature, &unchecked.proven.code);
    if !arguments.is_empty() && !is_swept {
        let mut module = module.clone();
        module.signature.specialized = arguments;
        variants.extend(Unchecked::new(&module, unchecked.proven.specialized(&module)).best());
    }
    variants.iter_mut().for_each(precompute::run);
    (variants, obstacles)
}

fn loops_fault(f: &Function) -> bool {
    let mut found = false;
    f.body.walk(&mut |inst| found |= matches!(inst, Inst::Loop { .. }) && may_fault(inst));
    found
}

struct Unchecked<'m> {
    module: &'m Module,
    /// The module with the proven code.
    lean: Module,
    proven: Proven,
}

/// A plain thread's code, and how threads may be laid out.
struct Layout {
    /// For threads within the limits.
    interior: Function,
    place: Place,
    coarsener: Coarsener,
    shape: [u32; 3],
    has_rows: bool,
    /// Whether its accesses are scattered along x, which fusing would make worse.
    is_scattered: bool,
    has_loop: bool,
    coarse: Option<Tiling>,
}

/// When the threads of a kernel that streams through its buffers are best fused.
enum Fused {
    Never,
    OnLongRows(Box<Module>),
    Always(Box<Module>),
    /// Always, and the variant that has the checks does as well without a proof.
    Already,
}

impl<'m> Unchecked<'m> {
    fn new(module: &'m Module, proven: Proven) -> Self {
        Unchecked { module, lean: Module { entry: proven.code.clone(), ..module.clone() }, proven }
    }

    /// The variants for large launches.
    fn best(&self) -> Vec<Module> {
        if self.module.group.is_some() {
            return self.in_group();
        }
        let layout = self.layout();
        vec![match layout.coarse {
            Some(tiling) => self.coarse(layout, tiling),
            None => self.single(layout.shape, self.proven.proof(), Company::Threads),
        }]
    }

    fn in_group(&self) -> Vec<Module> {
        let (lean, fixed) = (&self.lean, self.lean.group.expect("it is a group kernel"));
        if Uniformity::of(lean, &lean.entry, fixed).divergence.is_some() {
            return Vec::new();
        }
        let Thread { code, place, group, tile, .. } = Thread::in_group(lean, fixed);
        let (mut single, schedule) = (code.clone(), Schedule { group, tile, narrow: true });
        group::lay_out(&mut single, fixed, schedule, &place);
        let mut variants =
            vec![self.complete(single, schedule, self.proven.proof(), Company::Threads)];
        if let Some(coarsener) = GroupCoarsener::new(lean, code, place) {
            let (code, schedule) = coarsener.emit();
            let proof = self.proven.proof_for([0; 3], [1; 3], MANY_THREADS * coarsener.lanes);
            variants.push(self.complete(code, schedule, proof, Company::Lanes));
        }
        variants
    }

    fn layout(&self) -> Layout {
        let (mut interior, mut shape) =
            (self.proven.interior.clone(), position::group_shape(&self.lean.entry));
        let (place, has_rows) = (Place::introduce(&mut interior), shape[0] > 1 && shape[1] > 1);
        let coarsener =
            Coarsener::new(self.module, &interior, &place, has_rows, self.proven.has_open_index);
        let width = coarsener.plain.width;
        let is_scattered = has_rows && width < shape[0];
        if is_scattered {
            shape = [width, shape[0] * shape[1] / width, shape[2]];
        }
        let mut has_loop = false;
        interior.body.walk(&mut |inst| has_loop |= matches!(inst, Inst::Loop { .. }));
        let coarse = coarsener.coarse.filter(|_| shape[0] > 1 && (has_loop || !is_scattered));
        Layout { interior, place, coarsener, shape, has_rows, is_scattered, has_loop, coarse }
    }

    /// `saves_work` says whether it gains more than the loss of its checks.
    fn plain(&self, checked: &Thread, saves_work: bool) -> Vec<Module> {
        let (proven, layout) = (&self.proven, self.layout());
        let Layout { shape, has_loop, coarse, .. } = layout;
        let for_long_rows = match self.fused(checked, &layout, saves_work) {
            Fused::Already => return Vec::new(),
            Fused::Always(variant) => return vec![*variant],
            Fused::OnLongRows(variant) => Some(*variant),
            Fused::Never => None,
        };
        let mut variants = Vec::new();
        // Few threads gain by longer steps, which a loop that can fault does not get.
        if has_loop && shape[1..] == [1, 1] && !loops_fault(&proven.code) {
            variants.push(self.single([SMALL_GROUP, 1, 1], proven.proof(), Company::None));
            let many = || {
                self.single(shape, proven.proof_for([0; 3], [1; 3], MANY_THREADS), Company::Threads)
            };
            variants.extend(coarse.is_none().then(many));
        } else {
            variants.push(self.single(shape, proven.proof(), Company::Threads));
        }
        variants.extend(coarse.map(|tiling| self.coarse(layout, tiling)));
        variants.extend(for_long_rows);
        variants
    }

    fn fused(&self, checked: &Thread, layout: &Layout, saves_work: bool) -> Fused {
        if layout.is_scattered {
            return Fused::Never;
        }
        let (mut lean, shape) = (self.lean.clone(), layout.shape);
        let saves_work = sink::run(self.module, &mut lean.entry) || saves_work;
        let has_sweeps = checked.plan.as_ref().map(|plan| !plan.sweeps.is_empty());
        if has_sweeps == Some(false)
            && self.proven.checks_removed <= MAX_SHARED_CHECKS
            && !saves_work
        {
            return Fused::Already;
        }
        let thread = Thread::plain(&lean);
        if thread.plan.is_none() {
            return Fused::Never;
        }
        let mut fused = thread.variant(&lean, true).0;
        let small = small::preconditions(self.module)
            .into_iter()
            .filter(|it| !fused.preconditions.contains(it));
        fused.preconditions.extend(Vec::from_iter(small));
        // A volume's rows are short, so that most subgroups hold an end of one.
        let has_cheap_ends =
            shape[2] == 1 && buffer_accesses(&self.lean.entry.body) <= MAX_EDGE_ACCESSES;
        if shape[1] == 1 || has_cheap_ends {
            return Fused::Always(Box::new(Module { proof: Some(self.proven.proof()), ..fused }));
        }
        fused.proof = Some(self.proven.proof_for([0; 3], [LONG_ROW, 1, 1], 1));
        Fused::OnLongRows(Box::new(fused))
    }

    /// The variant with a hardware thread for each position.
    fn single(&self, group: [u32; 3], proof: Proof, company: Company) -> Module {
        let (mut code, schedule) =
            (self.lean.entry.clone(), Schedule { group, tile: group, narrow: true });
        let place = Place::introduce(&mut code);
        batch::run(self.module, &mut code);
        lay_out(&mut code, schedule, &place, None);
        self.complete(code, schedule, proof, company)
    }

    fn coarse(&self, layout: Layout, tiling: Tiling) -> Module {
        let Layout { interior: mut code, place, coarsener, has_rows, .. } = layout;
        let Tiling { width, lanes: [across, down] } = tiling;
        let group = if has_rows { [width, COARSE_GROUP / width, 1] } else { [COARSE_GROUP, 1, 1] };
        let schedule =
            Schedule { group, tile: [group[0] * across, group[1] * down, 1], narrow: true };
        let body = std::mem::take(&mut code.body);
        code.body = Builder::new(&mut code).region(|b| {
            let hardware = Hardware::ask(b, schedule);
            coarsener.emit(b, &hardware, (&place, &self.proven), tiling, &body)
        });
        // With fewer tiles, too much of the last one would be done twice.
        let least = schedule.tile.map(|tile| if tile > 1 { 2 * tile } else { 1 });
        let proof =
            self.proven.proof_for(schedule.tile, least, MIN_COARSE_THREADS * tiling.count());
        self.complete(code, schedule, proof, Company::Lanes)
    }

    /// Makes a variant of a hardware thread's code.
    fn complete(
        &self,
        mut code: Function,
        schedule: Schedule,
        proof: Proof,
        company: Company,
    ) -> Module {
        let mut variant = Module { proof: Some(proof), ..without_code(self.module, schedule) };
        let loops_fault = loops_fault(&code);
        // Checks in a loop are foreseen from its counter, which is easier to follow before it is narrowed.
        if !loops_fault {
            Optimizer::new(&variant, &mut code).simplify();
        }
        hoist::run(&mut code, hoist::Reach::Body);
        loops::run(&variant, &mut code);
        let upkeep = remaining::upkeep(&code);
        if loops_fault {
            Optimizer::new(&variant, &mut code).simplify();
        }
        counted::run(&variant, &mut code, company);
        addresses::run(&variant, &mut code);
        Optimizer::new(&variant, &mut code).simplify();
        hoist::run(&mut code, hoist::Reach::Branches);
        Optimizer::new(&variant, &mut code).polish();
        hoist::loads(self.module, &mut code);
        finish(&mut variant, code, true, &upkeep);
        variant
    }
}
