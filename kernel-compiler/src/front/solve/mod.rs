//! Inference: variables, unification, and the predicates that are still to be proved.
//!
//! The checker uses a solver for each body, in terms of its generic parameters. Lowering uses one on
//! concrete types, to find impls and to see through associated and opaque types.

mod lifetimes;
mod opaque;
mod select;
mod trust;
mod unify;

use std::rc::Rc;

use proc_macro2::Span;
use rustc_hash::FxHashMap;

pub use self::unify::VarKind;
use self::unify::{Chosen, Var};
use super::error::{Error, Result};
use super::items::{DefId, Program, Trusted};
use super::library::Lang;
use super::limits;
use super::ty::{Head, Parts, Predicate, Ty};

pub struct Solver<'p> {
    pub program: &'p Program<'p>,
    /// What the generic parameters are known to satisfy.
    env: Rc<[Predicate]>,
    /// Whether opaque types stand for what is behind them.
    reveal: bool,
    vars: Vec<Var>,
    /// The variables in the order they were bound, and how many have woken their obligations.
    bound: Vec<u32>,
    woken: usize,
    chosen: Vec<Chosen>,
    /// The traits being proved, and the value of each projection met. Without this, each adapter of an
    /// iterator chain would double the work.
    seen: FxHashMap<Ty, Ty>,
    seen_order: Vec<Ty>,
    /// Obligations that wait for a variable, which holds their index.
    stalled: Vec<Option<Obligation>>,
    ready: Vec<Obligation>,
    /// Whether it has met a bound with variables in it, for which the user may have written impls.
    pub has_chosen_for_user: bool,
    /// Whether it has met an impl with a bound that it takes on trust.
    pub has_trusted: bool,
    /// Such bounds of the impls that it has chosen.
    pub trusted: Vec<Trusted>,
    /// The traits for which it has taken a member from an impl that a plain one could rival. See [`Self::verify_used`].
    used: Vec<Ty>,
    /// The closures that a bound has made only `FnMut` or only `FnOnce`.
    pub limited: Vec<(Head, Lang)>,
    /// The closures that are not `Copy`. Until their captures are known, all are taken to be.
    pub unique: Vec<Head>,
}

#[derive(Clone)]
struct Obligation {
    predicate: Predicate,
    span: Span,
    depth: u32,
}

/// What came of one step on a predicate.
enum Step {
    /// It holds if these do.
    Reduced(Vec<Predicate>),
    Stuck,
    Failed,
}

impl<'p> Solver<'p> {
    fn new(program: &'p Program<'p>, env: Rc<[Predicate]>, reveal: bool) -> Self {
        Solver {
            program,
            env,
            reveal,
            vars: Vec::new(),
            bound: Vec::new(),
            woken: 0,
            chosen: Vec::new(),
            seen: FxHashMap::default(),
            seen_order: Vec::new(),
            stalled: Vec::new(),
            ready: Vec::new(),
            has_chosen_for_user: false,
            has_trusted: false,
            trusted: Vec::new(),
            used: Vec::new(),
            limited: Vec::new(),
            unique: Vec::new(),
        }
    }

    /// A solver for concrete types.
    pub fn concrete(program: &'p Program<'p>) -> Self {
        Solver::new(program, Rc::new([]), true)
    }

    /// A solver for the inside of an item.
    pub fn within(program: &'p Program<'p>, def: DefId) -> Result<Self> {
        let mut env = program.elaborate(program.predicates(def)?.to_vec())?;
        // Like a written bound, an implied one that depends on no parameter gives way to the impls.
        env.retain(|it| it.has_params() || program.has_lifetimes(it.subject()));
        let mut raw = Solver::new(program, env.clone().into(), false);
        let span = program.def(def).span;
        // `F: Fn(I::Item)` must be found as `F: Fn(u32)` where `I: Iterator<Item = u32>`.
        let mut normal = |ty: &Ty| {
            raw.normal(ty, span).ok().filter(|ty| !ty.has(Parts::VAR)).unwrap_or_else(|| ty.clone())
        };
        let env = env.iter().map(|predicate| {
            let subject = predicate.subject();
            let subject = Ty::new(subject.head, subject.args().iter().map(&mut normal).collect());
            match predicate {
                Predicate::Holds(_) => Predicate::Holds(subject),
                Predicate::Equals(_, ty) => Predicate::Equals(subject, normal(ty)),
            }
        });
        Ok(Solver::new(program, env.collect(), false))
    }

    /// Asks for a predicate to be proved, sooner or later.
    pub fn require(&mut self, predicate: &Predicate, span: Span) {
        let mut nested = Vec::new();
        self.prepare(predicate, &mut nested);
        self.enqueue(nested, span, 0);
    }

    /// Asks for all that an item requires of its generic arguments.
    pub fn require_bounds(&mut self, def: DefId, args: &[Ty], span: Span) -> Result<()> {
        self.program
            .predicates(def)?
            .iter()
            .for_each(|predicate| self.require(&predicate.subst(args), span));
        Ok(())
    }

    fn enqueue(&mut self, predicates: Vec<Predicate>, span: Span, depth: u32) {
        self.ready.extend(predicates.into_iter().rev().map(|predicate| Obligation {
            predicate,
            span,
            depth,
        }));
    }

    /// Puts variables in place of a type's placeholders and projections.
    pub fn instantiate(&mut self, ty: &Ty, span: Span) -> Ty {
        let mut vars = FxHashMap::<Ty, Ty>::default();
        let ty = ty.map(Parts::PLACEHOLDER, &mut |ty| match ty.head {
            Head::Placeholder(_) => {
                vars.entry(ty).or_insert_with(|| self.var(VarKind::Any)).clone()
            }
            _ => ty,
        });
        let mut nested = Vec::new();
        let ty = self.replace_aliases(&ty, &mut nested);
        self.enqueue(nested, span, 0);
        ty
    }

    /// A type with its projections worked out as far as they can be now.
    pub fn normal(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        if !ty.has(Parts::ALIAS) {
            return Ok(ty.clone());
        }
        let ty = self.instantiate(ty, span);
        self.solve()?;
        Ok(self.resolve(&ty))
    }

    fn replace_aliases(&mut self, ty: &Ty, out: &mut Vec<Predicate>) -> Ty {
        ty.map(Parts::ALIAS, &mut |ty| {
            match ty.head {
                Head::Projection(_) => {}
                Head::Opaque(def) if self.may_reveal(def) => {}
                _ => return ty,
            }
            ty.args().iter().take(1).for_each(|own| self.note_copies(own));
            let ty = self.resolve(&ty);
            self.seen.get(&ty).cloned().unwrap_or_else(|| {
                let var = self.var(VarKind::Any);
                out.push(Predicate::Equals(ty, var.clone()));
                var
            })
        })
    }

    /// Adds a predicate to `out`, after those that give the projections inside it.
    fn prepare(&mut self, predicate: &Predicate, out: &mut Vec<Predicate>) {
        let mut subject = predicate.subject().clone();
        if subject.args().iter().any(|arg| arg.has(Parts::ALIAS)) {
            subject = Ty::new(
                subject.head,
                subject.args().iter().map(|arg| self.replace_aliases(arg, out)).collect(),
            );
        }
        let prepared = match predicate {
            Predicate::Holds(_) => Predicate::Holds(subject),
            Predicate::Equals(_, ty) => Predicate::Equals(subject, self.replace_aliases(ty, out)),
        };
        out.push(prepared);
    }

    /// Proves all that can be proved with what is known now.
    pub fn solve(&mut self) -> Result<()> {
        loop {
            while let Some(&var) = self.bound.get(self.woken) {
                self.woken += 1;
                for index in std::mem::take(&mut self.vars[var as usize].waiting) {
                    self.ready.extend(self.stalled[index].take());
                }
            }
            let Some(obligation) = self.ready.pop() else { return Ok(()) };
            let Obligation { predicate, span, depth } = &obligation;
            match self.step(predicate, *depth, *span)? {
                Step::Reduced(nested) => self.enqueue(nested, *span, depth + 1),
                // rustc has seen the impl. We need it only if one of its members is used, or to tell a type.
                Step::Failed if matches!(predicate, Predicate::Holds(it) if !self.may_overrule(it)) =>
                    {}
                Step::Failed => return Err(self.unsatisfied(predicate, *span)),
                Step::Stuck => {
                    let index = self.stalled.len();
                    self.resolve(predicate.subject()).map(Parts::VAR, &mut |ty| {
                        if let Head::Var(var) = ty.head {
                            self.vars[var as usize].waiting.push(index);
                        }
                        ty
                    });
                    self.stalled.push(Some(obligation));
                }
            }
        }
    }

    /// The unproved predicates that wait for a variable.
    pub fn waiting_on(&self, var: u32) -> Vec<Predicate> {
        let waiting = self.vars[var as usize].waiting.iter();
        waiting.filter_map(|&index| Some(self.stalled[index].as_ref()?.predicate.clone())).collect()
    }

    /// Whether a predicate about concrete types holds.
    pub fn holds(&mut self, predicate: Predicate) -> Result<bool> {
        self.probe(|this| this.may_hold_at(vec![predicate], 0))
    }

    /// Whether predicates could all hold, binding variables on the way. Call it in a probe.
    fn may_hold_at(&mut self, mut pending: Vec<Predicate>, depth: u32) -> Result<bool> {
        for round in depth.. {
            let (mut next, mut progress) = (Vec::new(), false);
            for predicate in pending {
                match self.step(&predicate, round, Span::call_site())? {
                    Step::Failed => return Ok(false),
                    Step::Stuck => next.push(predicate),
                    Step::Reduced(nested) => {
                        next.extend(nested);
                        progress = true;
                    }
                }
            }
            if !progress {
                break;
            }
            pending = next;
        }
        Ok(true)
    }

    /// Whether two types could be one while these predicates hold. Nothing is bound.
    pub fn may_apply(
        &mut self,
        declared: &Ty,
        actual: &Ty,
        predicates: &[Predicate],
    ) -> Result<bool> {
        self.probe(|this| {
            let mut nested = Vec::new();
            let declared = this.replace_aliases(declared, &mut nested);
            if !this.unify(&declared, actual) {
                return Ok(false);
            }
            predicates.iter().for_each(|predicate| this.prepare(predicate, &mut nested));
            this.may_hold_at(nested, 0)
        })
    }

    /// Whether a type may implement one of the library's traits that has no other arguments.
    pub fn may_implement(&mut self, ty: &Ty, implemented: Lang) -> Result<bool> {
        let bound = Ty::new(Head::Item(self.program.lang(implemented)?), vec![ty.clone()]);
        self.may_apply(ty, ty, &[Predicate::Holds(bound)])
    }

    fn step(&mut self, predicate: &Predicate, depth: u32, span: Span) -> Result<Step> {
        if let Predicate::Equals(alias, _) = predicate {
            alias.args().iter().take(1).for_each(|own| self.note_copies(own));
        }
        let subject = self.resolve(predicate.subject());
        if depth > limits::TRAIT_DEPTH || subject.size() > limits::TYPE_SIZE {
            return Err(Error::unsupported(
                span,
                "this type is too deeply nested for a kernel; split the expression with a loop or a struct",
            ));
        }
        self.has_chosen_for_user = self.has_chosen_for_user
            || (subject.has(Parts::VAR) && self.program.mentions_user(&subject));
        if let Some(known) = self.seen.get(&subject).cloned() {
            let agrees = !matches!(predicate, Predicate::Equals(_, ty) if !self.unify(ty, &known));
            return Ok(if agrees { Step::Reduced(Vec::new()) } else { Step::Failed });
        }
        let (step, value) = match predicate {
            Predicate::Holds(_) => (self.prove(&subject, depth)?, Ty::UNIT),
            Predicate::Equals(_, ty) => (self.project(&subject, ty, depth)?, ty.clone()),
        };
        if let Step::Reduced(_) = step {
            self.seen.insert(subject.clone(), value);
            self.seen_order.push(subject);
        }
        Ok(step)
    }

    fn unsatisfied(&self, predicate: &Predicate, span: Span) -> Error {
        let subject = self.resolve(predicate.subject());
        let def = subject.def().map(|def| self.program.def(def));
        let def = def.map(|def| def.parent.map_or(def.clone(), |parent| self.program.def(parent)));
        // The orphan rule then leaves the user no impl to write.
        let is_standard = def.as_ref().is_some_and(|def| def.is_library())
            && subject
                .args()
                .iter()
                .all(|arg| arg.args().is_empty() && self.program.is_builtin(arg));
        let (ty, name) = (
            self.program.show(subject.inner()),
            def.map(|def| def.name.clone()).unwrap_or_default(),
        );
        if is_standard {
            let message = format!(
                "kernels lack this impl of `{name}` for `{ty}`; write a `#[device]` function for it"
            );
            return Error::ill_typed(span, message);
        }
        self.program.no_impl(&name, &subject, span)
    }
}
