//! Lowering: typed trees in, IR out.
//!
//! Nearly every call is inlined, with its generic arguments known. Whatever makes Rust's semantics hold is
//! written out here: bounds checks, division checks and masked shifts.

mod call;
mod constant;
mod control;
mod cooperation;
mod describe;
mod expr;
mod fault;
mod float;
mod format;
mod image;
mod intrinsic;
mod kernel;
mod matrix;
mod memory;
mod operator;
mod outline;
mod overflow;
mod parameter;
mod pattern;
mod place;
mod pointer;
mod print;
mod returns;
mod spec;
mod target;
mod transmute;
mod types;
mod unicode;
mod variant;

use std::rc::Rc;

use kernel_ir::{
    Builder, Exit, Function, FunctionId, IdMap, Module, Table, TableId, Target, Value,
};
use proc_macro2::Span;
use rustc_hash::FxHashMap;

pub use self::constant::evaluate;
use self::control::{Join, JoinId};
use self::fault::Sites;
pub use self::kernel::{Entry, Lowered, kernel};
use self::memory::{Memory, Place};
use self::types::{Layout, Types};
use super::error::{Error, Result};
use super::items::Program;
use super::tree::{Body, ExprId, LocalId, TargetId};
use super::ty::Ty;

/// Why lowering does not go on to the next instruction.
enum Stop {
    /// Control leaves the open region this way.
    Exit(Box<Exit>),
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Stop::Error(error)
    }
}

impl From<Exit> for Stop {
    fn from(exit: Exit) -> Self {
        Stop::Exit(Box::new(exit))
    }
}

type Flow<T> = Result<T, Stop>;

struct Lowerer<'a> {
    program: &'a Program<'a>,
    types: Types<'a>,
    sites: Sites<'a>,
    options: Options,
    variant: Variant,
    /// The targets that the code has asked about.
    asked: Vec<Target>,
    /// All of the module but its entry, which is the builder's, and what `sites` holds.
    module: Module,
    ir: Builder<'a>,
    frame: Frame,
    joins: Vec<Join>,
    /// The functions and closures being inlined, outermost first.
    inlining: Vec<Ty>,
    /// Whether the code is a constant's, to be run by the compiler.
    is_constant: bool,
}

/// What a kernel's attribute asks of its combiner too.
#[derive(Default)]
struct Options {
    /// Whether floats may take the hardware's quickest forms.
    fast_math: bool,
    /// What combines the threads' return values.
    operator: Option<returns::Operator>,
}

/// What starts afresh with the code for each target.
#[derive(Default)]
struct Variant {
    /// The number of expressions lowered.
    size: u32,
    /// `None` for a function that has to be inlined after all.
    outlined: FxHashMap<Ty, Option<FunctionId>>,
    tables: FxHashMap<Table, TableId>,
    /// The group memory of the library's collectives, by type and length.
    scratch: FxHashMap<(Ty, Value), Memory>,
    /// See [`Entry::asked_axes`].
    asked_axes: [bool; 3],
    /// See [`Entry::sees_subgroups`].
    sees_subgroups: bool,
}

/// One inlined call.
#[derive(Default)]
struct Frame {
    body: Rc<Body>,
    args: Vec<Ty>,
    in_library: bool,
    /// Where its panics are reported, under `#[track_caller]`.
    caller: Option<Span>,
    /// Whether the checker reports overflow in its operators.
    checks_overflow: bool,
    /// Whether the code counts on each rounding, even under `fast_math`.
    is_exact: bool,
    /// Whether it is the library's part of a group's collective.
    in_collective: bool,
    locals: IdMap<LocalId, Place>,
    targets: IdMap<TargetId, JoinId>,
    result: Option<JoinId>,
}

impl<'a> Lowerer<'a> {
    fn new(program: &'a Program<'a>, function: &'a mut Function, span: Span) -> Self {
        Lowerer {
            program,
            types: Types::new(program, span),
            sites: Sites::new(program.locate, span),
            options: Options::default(),
            variant: Variant::default(),
            asked: Vec::new(),
            module: Module::default(),
            ir: Builder::new(function),
            frame: Frame::default(),
            joins: Vec::new(),
            inlining: Vec::new(),
            is_constant: false,
        }
    }

    /// Notes the position of what is lowered next. The library's code stands at the user's call.
    fn at(&mut self, span: Span) {
        if !self.frame.in_library {
            self.sites.position = (span, None);
        }
    }

    fn unsupported(&self, message: impl Into<String>) -> Error {
        Error::unsupported(self.sites.span(), message)
    }

    /// Something that rustc would not have let through.
    fn ill_typed(&self, message: impl Into<String>) -> Error {
        Error::ill_typed(self.sites.span(), message)
    }

    /// What is known of types, with any error at the current position.
    fn types(&mut self) -> &mut Types<'a> {
        self.types.at(self.sites.span())
    }

    fn layout(&mut self, ty: &Ty) -> Result<Rc<Layout>> {
        self.types().layout(ty)
    }

    /// A type of the current body, as it is in this call.
    fn concrete(&mut self, ty: &Ty) -> Result<Ty> {
        let ty = ty.subst(&self.frame.args);
        self.types().normal(ty)
    }

    fn ty(&mut self, expr: ExprId) -> Result<Ty> {
        let ty = self.frame.body.exprs[expr].ty.subst(&self.frame.args);
        self.types().normal(ty)
    }

    fn layout_of(&mut self, expr: ExprId) -> Result<Rc<Layout>> {
        let ty = self.ty(expr)?;
        self.layout(&ty)
    }
}
