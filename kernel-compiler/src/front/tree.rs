//! The typed tree: a body after checking, with names resolved, coercions written out, and `for`, `?`
//! and macros desugared. Types may still mention the body's generic parameters.
//!
//! Operators, indexing and dereferences stay as they are. Whether one is built in or calls a trait is
//! decided in lowering, where its types are concrete.

use kernel_ir::{Arena, Hole, Padding, Primitive, Style, id};
use proc_macro2::Span;

use super::claims::Claims;
use super::items::DefId;
use super::library::{Lang, Method};
use super::ty::{Mutability, Ty};

id! { pub struct ExprId }
id! { pub struct PatId }
id! { pub struct LocalId }
id! {
    /// A loop or a labelled block.
    pub struct TargetId
}

/// The code of a function or a constant, with the closures in it.
#[derive(Default)]
pub struct Body {
    /// The function's own code comes first, then each closure's.
    pub routines: Vec<Routine>,
    pub exprs: Arena<ExprId, Expr>,
    pub pats: Arena<PatId, Pat>,
    pub locals: Arena<LocalId, Local>,
    /// The type behind each `impl Trait` that the function returns.
    pub hidden: Vec<(DefId, Ty)>,
    pub claims: Claims,
}

#[derive(Default)]
pub struct Routine {
    pub params: Vec<PatId>,
    /// Absent only while the routine is being checked.
    pub value: Option<ExprId>,
    pub captures: Vec<Capture>,
    /// Whether it is a closure that a call borrows mutably.
    pub is_fn_mut: bool,
}

/// A place from outside a closure, and the variable that stands for it inside.
#[derive(Clone, Copy)]
pub struct Capture {
    pub local: LocalId,
    pub mode: CaptureMode,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CaptureMode {
    /// Rust moves or copies it in, so the closure must not point at the original.
    Moved,
    /// Rust borrows it, but the closure only reads it, so a copy serves as well.
    Read,
    Borrowed,
}

pub struct Local {
    pub ty: Ty,
    /// Declared `mut`, or given its value later.
    pub mutable: bool,
}

pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub span: Span,
}

#[derive(Clone)]
pub enum ExprKind {
    Literal(Literal),
    Local(LocalId),
    /// A constant item, or the value of a constant parameter.
    Const(Ty),
    /// An expression that uses no variable from outside it, and that the compiler can run.
    ConstBlock(ExprId),
    /// A function or constructor, whose type says all there is to it.
    Function,
    /// Its type says which. It holds the place of each capture.
    Closure(Vec<ExprId>),
    /// A struct, variant, tuple or array. The fields are in evaluation order.
    Aggregate {
        variant: usize,
        fields: Vec<(usize, ExprId)>,
        base: Option<ExprId>,
    },
    Repeat(ExprId),
    Field(ExprId, usize),
    Index(ExprId, ExprId),
    Deref(ExprId),
    Borrow(Mutability, ExprId),
    /// From a reference to an array to a reference to a slice.
    Unsize(ExprId),
    /// An expression of type `!` where another type is wanted.
    Diverge(ExprId),
    Cast(ExprId),
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    Assign(ExprId, ExprId),
    AssignOp(BinaryOp, ExprId, ExprId),
    Call(ExprId, Vec<ExprId>),
    /// `let` in a condition.
    Let(PatId, ExprId),
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    Match(ExprId, Vec<Arm>),
    Loop {
        target: TargetId,
        condition: Option<ExprId>,
        body: ExprId,
    },
    Block {
        target: Option<TargetId>,
        stmts: Vec<Stmt>,
        tail: Option<ExprId>,
    },
    Break(TargetId, ExprId),
    Continue(TargetId),
    Return(ExprId),
    Panic(Message<ExprId>),
    Print(Stream, Message<ExprId>),
    /// A statement that only the checker runs.
    WhenChecking(ExprId),
}

#[derive(Clone)]
pub enum Literal {
    /// An integer, a `bool` or a `char`.
    Int(u128),
    /// Kept as written, since an `f32` must not be rounded by way of `f64`.
    Float(String),
    /// A string or a byte string.
    Bytes(Vec<u8>),
}

#[derive(Clone)]
pub enum Stmt {
    Let { pat: PatId, init: Option<ExprId>, otherwise: Option<ExprId> },
    Expr(ExprId),
}

#[derive(Clone)]
pub struct Arm {
    pub pat: PatId,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

/// A format string with its arguments.
#[derive(Clone)]
pub struct Message<A> {
    pub parts: Vec<MessagePart>,
    pub args: Vec<A>,
}

#[derive(Clone)]
pub enum MessagePart {
    Text(String),
    Arg(usize, Format),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Copy)]
pub struct Format {
    pub style: Style,
    pub precision: Option<u16>,
    pub padding: Padding,
}

impl Format {
    /// `{}`.
    pub fn plain() -> Format {
        Format { style: Style::Display, precision: None, padding: Padding::default() }
    }

    pub fn hole(self, primitive: Primitive) -> Hole {
        let Format { style, precision, padding } = self;
        Hole { primitive, style, precision, padding }
    }

    /// Cuts and pads a text, as `Formatter::pad` does.
    pub fn pad(self, text: &str) -> String {
        self.padding.cut(text, self.precision)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum UnaryOp {
    Neg,
    Not,
}

impl UnaryOp {
    pub fn method(self) -> Method {
        match self {
            UnaryOp::Neg => Method(Lang::Neg, "neg"),
            UnaryOp::Not => Method(Lang::Not, "not"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinaryOp {
    pub fn method(self) -> Method {
        match self {
            BinaryOp::Add => Method(Lang::Add, "add"),
            BinaryOp::Sub => Method(Lang::Sub, "sub"),
            BinaryOp::Mul => Method(Lang::Mul, "mul"),
            BinaryOp::Div => Method(Lang::Div, "div"),
            BinaryOp::Rem => Method(Lang::Rem, "rem"),
            BinaryOp::BitAnd => Method(Lang::BitAnd, "bitand"),
            BinaryOp::BitOr => Method(Lang::BitOr, "bitor"),
            BinaryOp::BitXor => Method(Lang::BitXor, "bitxor"),
            BinaryOp::Shl => Method(Lang::Shl, "shl"),
            BinaryOp::Shr => Method(Lang::Shr, "shr"),
            BinaryOp::Eq => Method(Lang::PartialEq, "eq"),
            BinaryOp::Ne => Method(Lang::PartialEq, "ne"),
            BinaryOp::Lt => Method(Lang::PartialOrd, "lt"),
            BinaryOp::Le => Method(Lang::PartialOrd, "le"),
            BinaryOp::Gt => Method(Lang::PartialOrd, "gt"),
            BinaryOp::Ge => Method(Lang::PartialOrd, "ge"),
        }
    }

    /// The method of the assigning form, which a comparison lacks.
    pub fn assign_method(self) -> Method {
        match self {
            BinaryOp::Add => Method(Lang::AddAssign, "add_assign"),
            BinaryOp::Sub => Method(Lang::SubAssign, "sub_assign"),
            BinaryOp::Mul => Method(Lang::MulAssign, "mul_assign"),
            BinaryOp::Div => Method(Lang::DivAssign, "div_assign"),
            BinaryOp::Rem => Method(Lang::RemAssign, "rem_assign"),
            BinaryOp::BitAnd => Method(Lang::BitAndAssign, "bitand_assign"),
            BinaryOp::BitOr => Method(Lang::BitOrAssign, "bitor_assign"),
            BinaryOp::BitXor => Method(Lang::BitXorAssign, "bitxor_assign"),
            BinaryOp::Shl => Method(Lang::ShlAssign, "shl_assign"),
            BinaryOp::Shr => Method(Lang::ShrAssign, "shr_assign"),
            _ => unreachable!("a comparison does not assign"),
        }
    }

    pub fn is_comparison(self) -> bool {
        self as u8 >= BinaryOp::Eq as u8
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr)
    }
}

pub struct Pat {
    pub kind: PatKind,
    pub ty: Ty,
}

#[derive(Clone)]
pub enum PatKind {
    Wild,
    Bind {
        local: LocalId,
        by_ref: Option<Mutability>,
        sub: Option<PatId>,
    },
    /// A struct, variant or tuple.
    Fields {
        variant: usize,
        fields: Vec<(usize, PatId)>,
    },
    Deref(PatId),
    /// A literal or a constant.
    Equals(ExprId),
    Range {
        start: Option<ExprId>,
        end: Option<ExprId>,
        inclusive: bool,
    },
    /// An array or a slice. `rest` is what `..` matches.
    Slice {
        before: Vec<PatId>,
        rest: Option<PatId>,
        after: Vec<PatId>,
    },
    Or(Vec<PatId>),
    /// What is left of a struct, tuple or reference of which a closure captures only parts.
    All(Vec<PatId>),
    /// Matches one of those parts.
    Captured(LocalId, PatId),
}

impl PatKind {
    /// The patterns directly inside.
    pub fn parts(&self) -> Vec<PatId> {
        match self {
            PatKind::Wild
            | PatKind::Equals(_)
            | PatKind::Range { .. }
            | PatKind::Bind { sub: None, .. } => Vec::new(),
            PatKind::Bind { sub: Some(inner), .. }
            | PatKind::Deref(inner)
            | PatKind::Captured(_, inner) => vec![*inner],
            PatKind::Fields { fields, .. } => fields.iter().map(|field| field.1).collect(),
            PatKind::Slice { before, rest, after } => {
                before.iter().chain(rest).chain(after).copied().collect()
            }
            PatKind::Or(parts) | PatKind::All(parts) => parts.clone(),
        }
    }
}

impl Body {
    /// Visits a pattern and each one inside it.
    pub fn walk_pat(&self, pat: PatId, visit: &mut dyn FnMut(&PatKind)) {
        let kind = &self.pats[pat].kind;
        visit(kind);
        kind.parts().into_iter().for_each(|part| self.walk_pat(part, visit));
    }

    /// The variables that a pattern binds.
    pub fn bindings(&self, pat: PatId) -> Vec<LocalId> {
        let mut locals = Vec::new();
        self.walk_pat(pat, &mut |kind| match kind {
            PatKind::Bind { local, .. } if !locals.contains(local) => locals.push(*local),
            _ => {}
        });
        locals
    }
}
