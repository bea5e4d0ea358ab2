//! Types. Each is a [`Head`] applied to arguments, so that substitution and unification need not
//! know the heads apart.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use kernel_ir::{Primitive, Type};
use rustc_hash::FxHasher;

use super::items::DefId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Bool,
    Char,
    Str,
    Never,
    Int(IntTy),
    Float(FloatTy),
    /// Of the fields.
    Tuple,
    /// Of the element and the length.
    Array,
    /// Of the element.
    Slice,
    /// Of the referent.
    Ref(Mutability),
    /// A struct or enum, of its generic arguments.
    Adt(DefId),
    /// A function, constant or trait, of its generic arguments. A trait's first is `Self`.
    Item(DefId),
    /// The function that builds a tuple struct or a variant, of the type's generic arguments.
    Constructor(DefId, u32),
    /// A body's nth closure: of the body's generic arguments, the tuple of its parameters, and its
    /// result.
    Closure(DefId, u32),
    /// Of the tuple of its parameters, and its result.
    FnPointer,
    /// An associated type, of its trait's arguments.
    Projection(DefId),
    /// A returned `impl Trait`, of the function's generic arguments.
    Opaque(DefId),
    /// A constant argument's bits.
    Const(u64),
    /// The nth generic parameter in scope.
    Param(u32),
    /// `_` or an argument left out, before the checker gives it a variable. An alias or a default may repeat
    /// one, and its number tells that those are one type.
    Placeholder(u32),
    /// An inference variable.
    Var(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mutability {
    Shared,
    Mutable,
}

impl Mutability {
    pub fn of<T>(keyword: &Option<T>) -> Self {
        if keyword.is_some() { Mutability::Mutable } else { Mutability::Shared }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntTy {
    U8,
    U16,
    U32,
    U64,
    U128,
    Usize,
    I8,
    I16,
    I32,
    I64,
    I128,
    Isize,
}

impl IntTy {
    pub fn is_signed(self) -> bool {
        self as u8 >= IntTy::I8 as u8
    }

    /// The IR type, for all but the 128-bit integers.
    pub fn scalar(self) -> Option<Type> {
        Head::Int(self).primitive().map(Primitive::ty)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatTy {
    F32,
    F64,
}

impl FloatTy {
    pub fn scalar(self) -> Type {
        match self {
            FloatTy::F32 => Type::F32,
            FloatTy::F64 => Type::F64,
        }
    }
}

/// The built-in types that have names, and which of them are elements.
const NAMED: [(&str, Head, Option<Primitive>); 17] = [
    ("usize", Head::Int(IntTy::Usize), Some(Primitive::Usize)),
    ("u32", Head::Int(IntTy::U32), Some(Primitive::U32)),
    ("f32", Head::Float(FloatTy::F32), Some(Primitive::F32)),
    ("i32", Head::Int(IntTy::I32), Some(Primitive::I32)),
    ("u64", Head::Int(IntTy::U64), Some(Primitive::U64)),
    ("u8", Head::Int(IntTy::U8), Some(Primitive::U8)),
    ("bool", Head::Bool, Some(Primitive::Bool)),
    ("f64", Head::Float(FloatTy::F64), Some(Primitive::F64)),
    ("i64", Head::Int(IntTy::I64), Some(Primitive::I64)),
    ("u16", Head::Int(IntTy::U16), Some(Primitive::U16)),
    ("i16", Head::Int(IntTy::I16), Some(Primitive::I16)),
    ("i8", Head::Int(IntTy::I8), Some(Primitive::I8)),
    ("isize", Head::Int(IntTy::Isize), Some(Primitive::Isize)),
    ("u128", Head::Int(IntTy::U128), None),
    ("i128", Head::Int(IntTy::I128), None),
    ("char", Head::Char, None),
    ("str", Head::Str, None),
];

impl Head {
    /// The built-in type with this name.
    pub fn named(name: &str) -> Option<Head> {
        // Most names that are asked about are capitalised.
        if let [b'A'..=b'Z', ..] = name.as_bytes() {
            return None;
        }
        NAMED.iter().find(|row| row.0 == name).map(|row| row.1)
    }

    /// A built-in type's name.
    pub fn name(self) -> Option<&'static str> {
        NAMED.iter().find(|row| row.1 == self).map(|row| row.0)
    }

    pub fn primitive(self) -> Option<Primitive> {
        NAMED.iter().find(|row| row.1 == self)?.2
    }

    /// Whether operators on it are built in.
    pub fn is_scalar(self) -> bool {
        matches!(self, Head::Bool | Head::Char | Head::Int(_) | Head::Float(_))
    }

    /// Whether it is the type of just one function.
    pub fn is_function(self) -> bool {
        matches!(self, Head::Item(_) | Head::Constructor(..) | Head::Closure(..))
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Head::Int(int) if int.is_signed())
    }
}

/// Kinds of part that a type may hold, so that a walk can skip those without.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Parts(u8);

impl Parts {
    pub const PARAM: Parts = Parts(1);
    pub const VAR: Parts = Parts(2);
    pub const PLACEHOLDER: Parts = Parts(4);
    /// Projections and opaque types.
    pub const ALIAS: Parts = Parts(8);
}

#[derive(Clone)]
pub struct Ty {
    pub head: Head,
    parts: u8,
    node: Option<Rc<Node>>,
}

struct Node {
    args: Vec<Ty>,
    hash: u64,
    size: u32,
}

impl Ty {
    pub const BOOL: Ty = Ty::leaf(Head::Bool);
    pub const NEVER: Ty = Ty::leaf(Head::Never);
    pub const UNIT: Ty = Ty::leaf(Head::Tuple);
    pub const U8: Ty = Ty::leaf(Head::Int(IntTy::U8));
    pub const USIZE: Ty = Ty::leaf(Head::Int(IntTy::Usize));

    pub const fn leaf(head: Head) -> Ty {
        let parts = match head {
            Head::Param(_) => Parts::PARAM.0,
            Head::Var(_) => Parts::VAR.0,
            Head::Placeholder(_) => Parts::PLACEHOLDER.0,
            Head::Projection(_) | Head::Opaque(_) => Parts::ALIAS.0,
            _ => 0,
        };
        Ty { head, parts, node: None }
    }

    pub fn new(head: Head, args: Vec<Ty>) -> Ty {
        let mut ty = Ty::leaf(head);
        if !args.is_empty() {
            let (mut hasher, mut size) = (FxHasher::default(), 1u32);
            for arg in &args {
                ty.parts |= arg.parts;
                size = size.saturating_add(arg.size());
                arg.hash(&mut hasher);
            }
            ty.node = Some(Rc::new(Node { args, hash: hasher.finish(), size }));
        }
        ty
    }

    pub fn reference(mutability: Mutability, referent: Ty) -> Ty {
        Ty::new(Head::Ref(mutability), vec![referent])
    }

    pub fn slice(element: Ty) -> Ty {
        Ty::new(Head::Slice, vec![element])
    }

    pub fn array(element: Ty, len: usize) -> Ty {
        Ty::new(Head::Array, vec![element, Ty::leaf(Head::Const(len as u64))])
    }

    pub fn args(&self) -> &[Ty] {
        match &self.node {
            Some(node) => &node.args,
            None => &[],
        }
    }

    /// The referent, the element, or a trait's `Self`.
    pub fn inner(&self) -> &Ty {
        &self.args()[0]
    }

    /// The same arguments under another head.
    pub fn with_head(&self, head: Head) -> Ty {
        Ty::new(head, self.args().to_vec())
    }

    /// The definition that the head names.
    pub fn def(&self) -> Option<DefId> {
        match self.head {
            Head::Adt(def) | Head::Item(def) | Head::Projection(def) | Head::Opaque(def) => {
                Some(def)
            }
            _ => None,
        }
    }

    /// An array's length, once it is known.
    pub fn array_len(&self) -> Option<u64> {
        match (self.head, self.args().get(1)?.head) {
            (Head::Array, Head::Const(len)) => Some(len),
            _ => None,
        }
    }

    pub fn is_unsized(&self) -> bool {
        matches!(self.head, Head::Slice | Head::Str)
    }

    /// The number of parts, counting repeats.
    pub fn size(&self) -> u32 {
        self.node.as_ref().map_or(1, |node| node.size)
    }

    pub fn has(&self, parts: Parts) -> bool {
        self.parts & parts.0 != 0
    }

    /// Whether an inference variable stands in both types.
    pub fn shares_variable(&self, other: &Ty) -> bool {
        match (self.head, other.head) {
            (Head::Var(_), Head::Var(_)) => self == other,
            (Head::Var(_), _) => other.shares_variable(self),
            _ => self.args().iter().any(|arg| arg.shares_variable(other)),
        }
    }

    /// Rebuilds the type from the leaves up, passing each part that holds `parts` through `map`.
    pub fn map(&self, parts: Parts, map: &mut dyn FnMut(Ty) -> Ty) -> Ty {
        if !self.has(parts) {
            return self.clone();
        }
        let mut args = Vec::with_capacity(self.args().len());
        for arg in self.args() {
            args.push(arg.map(parts, map));
        }
        map(Ty::new(self.head, args))
    }

    /// Puts generic arguments in place of parameters.
    pub fn subst(&self, args: &[Ty]) -> Ty {
        self.map(Parts::PARAM, &mut |ty| match ty.head {
            Head::Param(index) if (index as usize) < args.len() => args[index as usize].clone(),
            _ => ty,
        })
    }
}

impl PartialEq for Ty {
    fn eq(&self, other: &Ty) -> bool {
        self.head == other.head
            && match (&self.node, &other.node) {
                (Some(a), Some(b)) => Rc::ptr_eq(a, b) || (a.hash == b.hash && a.args == b.args),
                (a, b) => a.is_none() && b.is_none(),
            }
    }
}

impl Eq for Ty {}

impl Hash for Ty {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.head.hash(state);
        if let Some(node) = &self.node {
            state.write_u64(node.hash);
        }
    }
}

/// Something that must be true of types.
#[derive(Clone, PartialEq)]
pub enum Predicate {
    /// A trait, as a [`Head::Item`], is implemented.
    Holds(Ty),
    /// A [`Head::Projection`] is this type.
    Equals(Ty, Ty),
}

impl Predicate {
    pub fn subst(&self, args: &[Ty]) -> Predicate {
        match self {
            Predicate::Holds(bound) => Predicate::Holds(bound.subst(args)),
            Predicate::Equals(projection, ty) => {
                Predicate::Equals(projection.subst(args), ty.subst(args))
            }
        }
    }

    pub fn has_params(&self) -> bool {
        self.subject().has(Parts::PARAM)
            || matches!(self, Predicate::Equals(_, ty) if ty.has(Parts::PARAM))
    }

    pub fn try_map<E>(&self, mut map: impl FnMut(&Ty) -> Result<Ty, E>) -> Result<Predicate, E> {
        Ok(match self {
            Predicate::Holds(bound) => Predicate::Holds(map(bound)?),
            Predicate::Equals(projection, ty) => Predicate::Equals(map(projection)?, map(ty)?),
        })
    }

    /// The trait or projection, whose arguments decide how it is solved.
    pub fn subject(&self) -> &Ty {
        match self {
            Predicate::Holds(subject) | Predicate::Equals(subject, _) => subject,
        }
    }
}
