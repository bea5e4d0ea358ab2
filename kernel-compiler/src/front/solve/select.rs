//! Trait selection: which bound or impl makes a trait hold, and what its associated types are.

use std::rc::Rc;

use proc_macro2::Span;

use super::opaque::Hidden;
use super::{Solver, Step, VarKind};
use crate::front::error::{Error, Result};
use crate::front::items::{DefId, Syntax, Trusted};
use crate::front::library::Lang;
use crate::front::tree::CaptureMode;
use crate::front::ty::{Head, Mutability, Parts, Predicate, Ty};

pub enum Selection {
    /// A bound in scope says so, if these hold.
    Assumed(Vec<Predicate>),
    /// The compiler says so, if these hold. A call's trait comes with its result.
    BuiltIn(Vec<Predicate>, Option<Ty>),
    /// An impl, with its generic arguments, says so if these hold.
    Impl(DefId, Vec<Ty>, Vec<Predicate>),
    Ambiguous,
    None,
}

impl Solver<'_> {
    /// What may be assumed of a type: the bounds in scope, and those that an associated or opaque
    /// type declares.
    pub fn assumptions(&self, ty: &Ty) -> Result<Rc<[Predicate]>> {
        let (Head::Projection(def) | Head::Opaque(def)) = ty.head else {
            return Ok(self.env.clone());
        };
        let declared =
            self.program.bounds(def)?.iter().map(|bound| bound.subst(ty.args())).collect();
        let mut all = self.program.elaborate(declared)?;
        // `type Iter: Iterator<Item: Copy>` speaks of a projection of a projection.
        all.extend(self.assumptions(ty.args().first().unwrap_or(&Ty::UNIT))?.iter().cloned());
        Ok(all.into())
    }

    /// The assumptions that could be about `subject`, a trait or a projection.
    fn matching_assumptions(&mut self, subject: &Ty) -> Result<Vec<Predicate>> {
        let mut matching = Vec::new();
        let is_literal = subject.args().first().is_some_and(|ty| self.unknown(ty).is_some());
        for assumption in self.assumptions(subject.args().first().unwrap_or(&Ty::UNIT))?.iter() {
            if assumption.subject().head == subject.head
                // A literal's type is never one of a user's parameters, though it may be one of the library's.
                && (!is_literal || assumption.subject().inner().head.is_scalar())
                && !matching.contains(assumption)
                && self.probe(|this| this.assume(assumption, subject, &mut Vec::new()))
            {
                matching.push(assumption.clone());
            }
        }
        // A bound in scope wins over those that an associated type declares.
        if matching.iter().any(|it| self.env.contains(it)) {
            matching.retain(|it| self.env.contains(it));
        }
        Ok(matching)
    }

    fn assume(
        &mut self,
        assumption: &Predicate,
        subject: &Ty,
        nested: &mut Vec<Predicate>,
    ) -> bool {
        // Declared bounds are not normalised, as those in scope are.
        let declared = !self.env.contains(assumption);
        assumption.subject().args().iter().zip(subject.args()).enumerate().all(
            |(index, (assumed, actual))| {
                self.unify(assumed, actual)
                    || (declared && index > 0 && assumed.has(Parts::ALIAS) && {
                        let assumed = self.replace_aliases(assumed, nested);
                        self.unify(&assumed, actual)
                    })
            },
        )
    }

    pub(super) fn prove(&mut self, bound: &Ty, depth: u32) -> Result<Step> {
        Ok(match self.select(bound, depth)? {
            Selection::Assumed(nested)
            | Selection::BuiltIn(nested, _)
            | Selection::Impl(_, _, nested) => Step::Reduced(nested),
            Selection::Ambiguous => Step::Stuck,
            Selection::None => Step::Failed,
        })
    }

    /// Chooses among the ways that a trait could hold, and unifies it with the one chosen.
    pub fn select(&mut self, bound: &Ty, depth: u32) -> Result<Selection> {
        let (Head::Item(trait_id), ty) = (bound.head, self.shallow(bound.inner())) else {
            return Ok(Selection::None);
        };
        if self.unknown(&ty) == Some(VarKind::Any) {
            return Ok(Selection::Ambiguous);
        }
        if let Some(selection) = self.built_in(trait_id, bound, &ty)? {
            return Ok(selection);
        }
        match &self.matching_assumptions(bound)?[..] {
            [] => {}
            [only] => {
                let mut nested = Vec::new();
                self.assume(only, bound, &mut nested);
                return Ok(Selection::Assumed(nested));
            }
            _ if self.resolve(bound).has(Parts::VAR) => return Ok(Selection::Ambiguous),
            _ => return Ok(Selection::Assumed(Vec::new())),
        }
        let mut impls = Vec::new();
        for id in self.program.trait_impls(trait_id, &self.resolve(&ty))? {
            if self.probe(|this| this.match_impl(id, bound, false))?.is_some() {
                self.refuse_choice_by_lifetimes(id, bound)?;
                impls.push(id);
            }
        }
        // Those that hold with no bound taken on trust. Impls do not overlap, so such a one rules out the others.
        let mut certain = Vec::new();
        if impls.len() > 1 {
            for id in std::mem::take(&mut impls) {
                let (viable, is_trusted) = self.noting_trust(|this| {
                    this.probe(|this| match this.match_impl(id, bound, true)? {
                        Some((_, nested)) => this.may_hold_at(nested, depth + 1),
                        None => Ok(false),
                    })
                })?;
                impls.extend(viable.then_some(id));
                certain.extend((viable && !is_trusted).then_some(id));
            }
        }
        let id = match impls[..] {
            [] => return Ok(Selection::None),
            [only] => only,
            _ if self.resolve(bound).has(Parts::VAR) => return Ok(Selection::Ambiguous),
            [first, ..]
                if !self.has_trusted
                    || self.program.def(first).is_library() && certain == impls =>
            {
                first
            }
            _ if let [only] = certain[..] => only,
            [first, ..] => {
                let message = format!(
                    "which impl of `{}` a `{}` has depends on a bound such as `Debug` or `Send`, which kernels cannot check; write the impls for the types themselves",
                    self.program.def(trait_id).name,
                    self.program.show(&self.resolve(&ty))
                );
                return Err(Error::unsupported(self.program.def(first).span, message));
            }
        };
        Ok(self
            .choose(bound, |this| this.match_impl(id, bound, true))?
            .map_or(Selection::None, |(args, nested)| Selection::Impl(id, args, nested)))
    }

    /// Unifies an impl's header with a trait. Gives the impl's arguments and, if asked, its bounds.
    fn match_impl(
        &mut self,
        id: DefId,
        bound: &Ty,
        with_bounds: bool,
    ) -> Result<Option<(Vec<Ty>, Vec<Predicate>)>> {
        let Some(header) = self.program.implemented(id)? else { return Ok(None) };
        let args = self.vars(self.program.generics(id)?.params.len());
        let mut nested = Vec::new();
        let header = self.replace_aliases(&header.subst(&args), &mut nested);
        if !self.unify(&header, bound) {
            return Ok(None);
        }
        for (index, arg) in args.iter().enumerate() {
            let (arg, own) = (self.shallow(arg), Ty::leaf(Head::Param(index as u32)));
            let is_generic = matches!(arg.head, Head::Param(_) | Head::Projection(_));
            if (arg.is_unsized() || is_generic) && !self.program.may_be_unsized(id, index)? {
                if arg.is_unsized() {
                    return Ok(None);
                }
                // Whether that is `Sized` is taken on trust, which matters only where it may stand alone or behind a reference.
                let implementor = self.program.type_of(id)?;
                self.has_trusted |= implementor == own
                    || (matches!(implementor.head, Head::Ref(_)) && *implementor.inner() == own);
            }
        }
        if with_bounds {
            let trusted = self.program.trusted_bounds(id);
            self.has_trusted |= !trusted.is_empty();
            self.trusted.extend(trusted.iter().map(|it| Trusted { ty: it.ty.subst(&args), ..*it }));
            self.program
                .predicates(id)?
                .iter()
                .for_each(|predicate| self.prepare(&predicate.subst(&args), &mut nested));
        }
        Ok(Some((args, nested)))
    }

    /// The traits that no impl in the library could express.
    fn built_in(&mut self, trait_id: DefId, bound: &Ty, ty: &Ty) -> Result<Option<Selection>> {
        let Some(item) = self.program.def(trait_id).lang() else { return Ok(None) };
        let holds = |holds| {
            Some(if holds { Selection::BuiltIn(Vec::new(), None) } else { Selection::None })
        };
        let is_function = ty.head.is_function() || ty.head == Head::FnPointer;
        Ok(match item {
            // A literal is an integer before it is any one integer.
            Lang::Int if self.unknown(ty).is_some() => holds(self.number(ty) == Some(VarKind::Int)),
            Lang::Ieee if self.unknown(ty).is_some() => {
                holds(self.number(ty) == Some(VarKind::Float))
            }
            Lang::Copy if self.unique.contains(&ty.head) => holds(false),
            Lang::Copy | Lang::Clone if is_function => holds(true),
            // Only lowering asks, by when the captures are known.
            Lang::TrivialClone if let Head::Closure(owner, routine) = ty.head => {
                let (body, mut nested) = (self.program.body(owner)?, Vec::new());
                for capture in &body.routines[routine as usize].captures {
                    if capture.mode == CaptureMode::Moved {
                        let held = body.locals[capture.local].ty.subst(ty.args());
                        self.prepare(
                            &Predicate::Holds(Ty::new(bound.head, vec![held])),
                            &mut nested,
                        );
                    }
                }
                Some(Selection::BuiltIn(nested, None))
            }
            Lang::TrivialClone if is_function => holds(true),
            Lang::PartialEq | Lang::Eq
                if ty.head == Head::FnPointer
                    && bound.args()[1..].iter().all(|other| self.unify(other, ty)) =>
            {
                holds(true)
            }
            Lang::Fn | Lang::FnMut
                if self.limited.iter().any(|&(head, most)| head == ty.head && most != item) =>
            {
                holds(false)
            }
            Lang::Fn | Lang::FnMut | Lang::FnOnce if is_function => {
                let Some((inputs, output)) = self.program.call_signature(ty)? else {
                    return Ok(None);
                };
                let mut nested = Vec::new();
                let inputs = self.replace_aliases(&Ty::new(Head::Tuple, inputs), &mut nested);
                let output = self.replace_aliases(&output, &mut nested);
                let unified = self.unify(&inputs, &bound.args()[1]);
                Some(if unified {
                    Selection::BuiltIn(nested, Some(output))
                } else {
                    Selection::None
                })
            }
            Lang::Fn if ty.head == Head::Ref(Mutability::Mutable) => holds(false),
            Lang::Fn | Lang::FnMut | Lang::FnOnce if let Head::Ref(mutability) = ty.head => {
                let needed = if mutability == Mutability::Shared { Lang::Fn } else { Lang::FnMut };
                let (args, output) =
                    (vec![ty.inner().clone(), bound.args()[1].clone()], self.var(VarKind::Any));
                let needed = Ty::new(Head::Item(self.program.lang(needed)?), args.clone());
                let projection =
                    Ty::new(Head::Projection(self.program.output_of(Lang::FnOnce)?), args);
                Some(Selection::BuiltIn(
                    vec![Predicate::Holds(needed), Predicate::Equals(projection, output.clone())],
                    Some(output),
                ))
            }
            _ => None,
        })
    }

    /// Works out that `alias`, a projection or an opaque type, is `ty`.
    pub(super) fn project(&mut self, alias: &Ty, ty: &Ty, depth: u32) -> Result<Step> {
        let mut nested = Vec::new();
        let value = match alias.head {
            Head::Opaque(def) => match self.hidden(def, alias.args(), depth, &mut nested)? {
                Hidden::Type(value) => value,
                Hidden::Ambiguous => return Ok(Step::Stuck),
                Hidden::Unseen if self.unify(alias, ty) => return Ok(Step::Reduced(nested)),
                Hidden::Unseen => return Ok(Step::Failed),
            },
            Head::Projection(_) if self.unknown(alias.inner()) == Some(VarKind::Any) => {
                return Ok(Step::Stuck);
            }
            Head::Projection(member) => match &self.matching_assumptions(alias)?[..] {
                [_, _, ..] if alias.has(Parts::VAR) => return Ok(Step::Stuck),
                [assumption @ Predicate::Equals(_, value), ..] => {
                    self.assume(assumption, alias, &mut nested);
                    value.clone()
                }
                _ => {
                    let member = self.program.def(member);
                    let Some(trait_id) = member.parent else { return Ok(Step::Failed) };
                    let (trait_args, own_args) =
                        alias.args().split_at(self.program.generics(trait_id)?.params.len());
                    let bound = Ty::new(Head::Item(trait_id), trait_args.to_vec());
                    match self.select(&bound, depth)? {
                        Selection::Ambiguous => return Ok(Step::Stuck),
                        Selection::None | Selection::BuiltIn(_, None) => return Ok(Step::Failed),
                        // Nothing more can be said of `T::Item` than that it is itself.
                        Selection::Assumed(bounds) => {
                            return Ok(if self.unify(alias, ty) {
                                Step::Reduced(bounds)
                            } else {
                                Step::Failed
                            });
                        }
                        Selection::BuiltIn(bounds, Some(output)) => {
                            nested = bounds;
                            output
                        }
                        Selection::Impl(id, args, bounds) => {
                            self.note_use(id, &bound);
                            nested = bounds;
                            let Some(value) = self.program.member(id, &member.name)? else {
                                return Ok(Step::Failed);
                            };
                            self.program.type_of(value)?.subst(&[&args, own_args].concat())
                        }
                    }
                }
            },
            _ => return Ok(Step::Failed),
        };
        let value = self.replace_aliases(&value, &mut nested);
        Ok(if self.unify(&value, ty) { Step::Reduced(nested) } else { Step::Failed })
    }

    /// The function or constant that a trait's member means for concrete arguments. Anything else is
    /// its own answer, and so is a member that the compiler supplies.
    pub fn instance(&mut self, item: &Ty, span: Span) -> Result<Ty> {
        let Some(def) = item.def().map(|def| self.program.def(def)) else {
            return Ok(item.clone());
        };
        let Some(trait_id) = def
            .parent
            .filter(|&parent| matches!(self.program.def(parent).syntax, Syntax::Trait { .. }))
        else {
            return Ok(item.clone());
        };
        let (trait_args, own_args) =
            item.args().split_at(self.program.generics(trait_id)?.params.len());
        let bound = Ty::new(Head::Item(trait_id), trait_args.to_vec());
        match self.select(&bound, 0)? {
            Selection::Impl(id, mut args, nested) => {
                self.note_use(id, &bound);
                let Some(member) = self.program.member(id, &def.name)? else {
                    return Ok(item.clone());
                };
                // The impl's bounds matter here only if they decide some of its arguments.
                if args.iter().any(|arg| self.resolve(arg).has(Parts::VAR)) {
                    self.enqueue(nested, span, 0);
                    self.solve()?;
                }
                args.extend_from_slice(own_args);
                Ok(self.resolve(&Ty::new(Head::Item(member), args)))
            }
            Selection::BuiltIn(..) => Ok(item.clone()),
            _ => Err(self.unsatisfied(&Predicate::Holds(bound), span)),
        }
    }
}
