//! What lowering knows of concrete types. Nothing here writes IR.

mod element;
mod host;
mod layout;

use std::rc::Rc;

use kernel_ir::Target;
use proc_macro2::Span;
use rustc_hash::FxHashMap;

pub use self::layout::{Field, Layout, TAG};
use crate::front::error::{Error, Result};
use crate::front::items::{DefId, Program};
use crate::front::solve::Solver;
use crate::front::ty::{Head, Parts, Predicate, Ty};

pub struct Types<'a> {
    program: &'a Program<'a>,
    solver: Solver<'a>,
    /// Where errors are reported.
    span: Span,
    /// Layouts depend on the variant's target, and on the fewest lanes that its subgroups may have.
    target: Option<Target>,
    lanes: u32,
    normal_types: FxHashMap<Ty, Ty>,
    instances: FxHashMap<Ty, Ty>,
    layouts: FxHashMap<Ty, Rc<Layout>>,
    /// The user's types that have a layout, each with the place that first needed it.
    held: Vec<(DefId, Span)>,
}

impl<'a> Types<'a> {
    pub fn new(program: &'a Program<'a>, span: Span) -> Self {
        let (normal_types, instances, layouts, held) = Default::default();
        let solver = Solver::concrete(program);
        Types {
            program,
            solver,
            span,
            target: None,
            lanes: 1,
            normal_types,
            instances,
            layouts,
            held,
        }
    }

    pub fn at(&mut self, span: Span) -> &mut Self {
        self.span = span;
        self
    }

    pub fn retarget(&mut self, target: Option<Target>, lanes: u32) {
        (self.target, self.lanes) = (target, lanes);
        self.layouts.clear();
    }

    fn unsupported(&self, message: impl Into<String>) -> Error {
        Error::unsupported(self.span, message)
    }

    fn ill_typed(&self, message: impl Into<String>) -> Error {
        Error::ill_typed(self.span, message)
    }

    /// A type without projections or opaque types.
    pub fn normal(&mut self, ty: Ty) -> Result<Ty> {
        if !ty.has(Parts::ALIAS) {
            return Ok(ty);
        }
        if let Some(normal) = self.normal_types.get(&ty) {
            return Ok(normal.clone());
        }
        let normal = self.solver.normal(&ty, self.span)?;
        self.solver.verify_used(self.span)?;
        self.normal_types.insert(ty, normal.clone());
        Ok(normal)
    }

    /// The function or constant that an item means, with its definition.
    pub fn instance(&mut self, item: &Ty) -> Result<(Ty, DefId)> {
        if !self.instances.contains_key(item) {
            let instance = self.solver.instance(item, self.span)?;
            self.solver.verify_used(self.span)?;
            self.solver.note_call(&instance, self.span)?;
            self.instances.insert(item.clone(), instance);
        }
        let instance = self.instances[item].clone();
        let def =
            instance.def().ok_or_else(|| self.ill_typed("expected a function or a constant"))?;
        Ok((instance, def))
    }

    /// Whether a trait holds for these arguments.
    pub fn implements(&mut self, id: DefId, args: &[Ty]) -> Result<bool> {
        self.solver.holds(Predicate::Holds(Ty::new(Head::Item(id), args.to_vec())))
    }
}
