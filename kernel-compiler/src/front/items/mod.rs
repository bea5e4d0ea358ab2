//! The program: every item that a kernel can reach, and what is known about each.
//!
//! All of it is worked out on demand and kept, so a kernel pays only for what it uses.

mod adt;
mod declare;
mod derive;
mod generics;
mod impls;
mod resolve;
mod signature;
mod types;

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use kernel_ir::{Arena, IdMap, Source, id};
use proc_macro2::{Span, TokenStream};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::adt::Adt;
pub use self::generics::{Generics, ParamKind};
pub use self::resolve::{Resolved, kernel_as_function};
pub use self::signature::Signature;
pub use self::types::{Omitted, Trusted, TypeContext};
use super::error::{Error, Result};
use super::library::{Entry, EntryId, Intrinsic, Lang, Text};
use super::limits;
use super::link::{Note, UnitId};
use super::syntax::Visibility;
use super::syntax::scope::Scope;
use super::tree::Body;
use super::ty::{Head, Predicate, Ty};

id! { pub struct DefId }

pub struct Program<'a> {
    defs: RefCell<Arena<DefId, Rc<Def>>>,
    /// The impls and traits in the user's code, including those inside bodies checked so far.
    user_impls: RefCell<Vec<DefId>>,
    user_traits: RefCell<Vec<DefId>>,
    library_defs: RefCell<IdMap<EntryId, DefId>>,
    /// Whether any of those is an optional crate's, such as glam's.
    uses_optional: Cell<bool>,
    derived_impls: RefCell<FxHashMap<(DefId, Head, usize), Option<DefId>>>,
    /// The constants evaluated so far.
    pub constants: RefCell<FxHashMap<Ty, Rc<kernel_ir::Table>>>,
    /// Each function that has been made a pointer, after that pointer's type.
    pub pointees: RefCell<Vec<(Ty, Ty)>>,
    /// The items that the user's bodies have named.
    pub mentioned: RefCell<Vec<DefId>>,
    /// What the impls that the kernel runs ask of the user's types, and was taken on trust.
    pub trusted: RefCell<Vec<Trusted>>,
    /// The like bounds of the functions that it has called so far, which rustc has checked at those calls.
    pub proved: RefCell<Vec<Trusted>>,
    depth: Cell<u32>,
    /// How many have been made.
    placeholders: Cell<u32>,
    /// How many more errors are passed over.
    pub spare_errors: Cell<u32>,
    pub locate: &'a dyn Fn(Span) -> Source,
    evaluate: Evaluate,
}

/// Gives a constant's bytes. An array's length needs that, which takes all the later stages.
pub type Evaluate = for<'p> fn(&'p Program<'p>, &Ty) -> Result<Rc<kernel_ir::Table>>;

/// An item, or a member of one.
pub struct Def {
    pub name: String,
    pub span: Span,
    /// The trait or impl of a member, or the item that an anonymous one stands in. Its generic
    /// parameters come first in this one's.
    pub parent: Option<DefId>,
    pub names: Names,
    pub syntax: Syntax,
    /// What the library's table of contents says of one of its items.
    entry: Option<&'static Entry>,
    known: Known,
}

/// What the names in a piece of code can refer to.
#[derive(Clone)]
pub struct Names {
    pub scope: Rc<Scope<DefId>>,
    pub origin: Origin,
    /// The library has none.
    home: Option<Rc<Home>>,
}

/// Where the user's code stands.
struct Home {
    unit: UnitId,
    /// See [`Unit::modules`](super::link::Unit::modules).
    modules: Vec<UnitId>,
    krate: UnitId,
    is_kernel: bool,
    is_before_2021: bool,
    notes: Vec<(String, Note)>,
    /// An attribute for each lint that the item or a member of it allows.
    allowed: Vec<syn::Attribute>,
}

impl Home {
    /// Whether it is in the crate's files.
    fn is_seen(&self) -> bool {
        self.modules != [self.unit.package()]
    }
}

impl Names {
    /// Whether this code can certainly see an item, a field or a member that other code declares.
    pub fn surely_sees(&self, declarer: &Names, visibility: Visibility) -> bool {
        let (Some(own), Some(other)) = (&self.home, &declarer.home) else { return true };
        let mut inner = declarer.scope.ancestors().filter(|it| it.is_inner_module());
        let is_inside =
            |module: &Scope<DefId>| self.scope.ancestors().any(|it| std::ptr::eq(it, module));
        match visibility {
            Visibility::Module if let Some(module) = inner.next() => is_inside(module),
            Visibility::Parent if inner.next().is_some() => {
                inner.next().map_or(own.modules.ends_with(&other.modules), is_inside)
            }
            Visibility::Parent if other.modules.len() > 1 => {
                own.modules.ends_with(&other.modules[1..])
            }
            Visibility::Module | Visibility::Parent => own.modules.ends_with(&other.modules),
            Visibility::Crate => own.krate == other.krate,
            Visibility::Everywhere => true,
        }
    }

    /// Whether this code certainly cannot see what other code keeps private.
    pub fn surely_misses(&self, declarer: &Names) -> bool {
        let (Some(own), Some(other)) = (&self.home, &declarer.home) else { return false };
        if declarer.is_in_block() {
            return !self.scope.ancestors().any(|it| std::ptr::eq(it, &*declarer.scope));
        }
        own.is_seen() && other.is_seen() && !own.modules.ends_with(&other.modules)
    }

    /// Whether this code may have a trait in scope, if rustc has not said so.
    pub fn may_have_in_scope(&self, id: DefId, declarer: &Names) -> bool {
        let (Some(own), Some(other), Origin::User(paths)) =
            (&self.home, &declarer.home, &self.origin)
        else {
            return true;
        };
        let is_linked =
            self.scope.ancestors().flat_map(|scope| &scope.items).any(|it| it.item == id);
        own.krate != other.krate
            || !own.is_seen()
            || is_linked
            || paths.iter().any(|path| path.1 == id)
    }

    /// The unit that the user's code is in.
    pub fn unit(&self) -> Option<UnitId> {
        self.home.as_ref().map(|home| home.unit)
    }

    /// Whether they are those of a kernel itself, and not of an item in its body.
    pub fn is_kernel(&self) -> bool {
        self.home.as_ref().is_some_and(|home| home.is_kernel) && !self.is_in_block()
    }

    /// See [`Unit::is_before_2021`](super::link::Unit::is_before_2021).
    pub fn is_before_2021(&self) -> bool {
        self.home.as_ref().is_some_and(|home| home.is_before_2021)
    }

    pub fn library_module(&self) -> Option<&'static str> {
        if let Origin::Library(module) = self.origin { Some(module) } else { None }
    }

    pub fn is_in_block(&self) -> bool {
        self.scope.parent.is_some()
    }

    fn notes(&self) -> &[(String, Note)] {
        self.home.as_ref().map_or(&[], |home| &home.notes)
    }

    pub fn allowed_lints(&self) -> &[syn::Attribute] {
        self.home.as_ref().map_or(&[], |home| &home.allowed)
    }
}

#[derive(Clone)]
pub enum Origin {
    /// The user's code, with what each path that leaves it was linked to.
    User(Rc<Vec<(String, DefId)>>),
    /// A module of the library.
    Library(&'static str),
}

pub enum Syntax {
    Fn {
        signature: Box<syn::Signature>,
        body: Option<FnBody>,
        never_inline: bool,
        tracks_caller: bool,
    },
    Const {
        ty: Box<syn::Type>,
        value: Option<Box<syn::Expr>>,
        /// A `static` that never changes differs from a constant only by its address.
        is_static: bool,
    },
    /// An array's length, a constant argument or a discriminant.
    Anonymous {
        ty: Ty,
        value: Box<syn::Expr>,
    },
    Adt(Box<syn::DeriveInput>),
    Trait {
        generics: Box<syn::Generics>,
        supertraits: Bounds,
        members: Vec<Member>,
    },
    Impl {
        header: Box<syn::ItemImpl>,
        members: Vec<Member>,
    },
    /// An impl that the compiler writes. Its header is known from the start.
    Derived {
        members: Vec<Member>,
    },
    /// A type alias or an associated type.
    Alias {
        generics: Box<syn::Generics>,
        bounds: Bounds,
        ty: Option<Box<syn::Type>>,
    },
    Opaque(Bounds),
    /// Something that is an error only if it is used.
    Unsupported(&'static str),
}

pub enum FnBody {
    Parsed(Box<syn::Block>),
    /// One of the library's, which is parsed only if it is checked.
    Text(&'static str),
}

pub type Bounds = Vec<syn::TypeParamBound>;

pub struct Member {
    pub name: Cow<'static, str>,
    pub is_type: bool,
    pub visibility: Visibility,
    source: RefCell<MemberSource>,
}

enum MemberSource {
    Library(Text),
    /// A derived method, which is parsed only if it is called.
    Derived(TokenStream),
    Parsed(Span, Syntax),
    Declared(DefId),
    /// A macro call that was not expanded. It has no name, and may have made a member of any.
    Unexpanded(Error),
}

#[derive(Default)]
struct Known {
    generics: OnceCell<Rc<Generics>>,
    predicates: OnceCell<Rc<[Predicate]>>,
    /// A trait's supertraits, or the bounds of an associated or opaque type.
    bounds: OnceCell<Rc<[Predicate]>>,
    trusted: OnceCell<Rc<[Trusted]>>,
    ty: OnceCell<Ty>,
    implemented: OnceCell<Option<Ty>>,
    signature: OnceCell<Rc<Signature>>,
    adt: OnceCell<Rc<Adt>>,
    body: OnceCell<Rc<Body>>,
}

impl Def {
    pub fn is_library(&self) -> bool {
        matches!(self.names.origin, Origin::Library(_))
    }

    pub fn lang(&self) -> Option<Lang> {
        self.entry?.lang
    }

    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.entry?.intrinsic
    }

    /// Whether this is an item of the library with that name, in any module.
    fn is_named(&self, name: &str) -> bool {
        self.is_library() && self.name == name
    }

    pub fn members(&self) -> &[Member] {
        match &self.syntax {
            Syntax::Trait { members, .. }
            | Syntax::Impl { members, .. }
            | Syntax::Derived { members } => members,
            _ => &[],
        }
    }
}

/// One level of the compiler's recursion, given back on drop.
pub struct Depth<'p>(&'p Cell<u32>);

impl Drop for Depth<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}

impl<'a> Program<'a> {
    pub fn new(locate: &'a dyn Fn(Span) -> Source, evaluate: Evaluate) -> Self {
        Program {
            defs: RefCell::default(),
            user_impls: RefCell::default(),
            user_traits: RefCell::default(),
            library_defs: RefCell::default(),
            uses_optional: Cell::new(false),
            derived_impls: RefCell::default(),
            constants: RefCell::default(),
            pointees: RefCell::default(),
            mentioned: RefCell::default(),
            trusted: RefCell::default(),
            proved: RefCell::default(),
            depth: Cell::new(0),
            placeholders: Cell::new(0),
            spare_errors: Cell::new(0),
            locate,
            evaluate,
        }
    }

    /// A `_` that is no other.
    pub fn placeholder(&self) -> Ty {
        Ty::leaf(Head::Placeholder(self.placeholders.replace(self.placeholders.get() + 1)))
    }

    pub fn def(&self, id: DefId) -> Rc<Def> {
        self.defs.borrow()[id].clone()
    }

    /// The language item on the outside of a type or a bound.
    pub fn lang_of(&self, ty: &Ty) -> Option<Lang> {
        self.defs.borrow()[ty.def()?].lang()
    }

    /// Counts one level of recursion for as long as the result lives.
    pub fn descend(&self, span: Span) -> Result<Depth<'_>> {
        if self.depth.get() >= limits::DEPTH {
            let message = format!(
                "expressions and calls nest more than {} deep here; split them up with `let`",
                limits::DEPTH
            );
            return Err(Error::unsupported(span, message));
        }
        self.depth.set(self.depth.get() + 1);
        Ok(Depth(&self.depth))
    }

    /// Counts an error, and tells whether to look for more.
    pub fn may_recover(&self) -> bool {
        self.spare_errors.replace(self.spare_errors.get().saturating_sub(1)) > 0
    }

    /// The errors in the functions and constants that have been named, and in those that they name.
    pub fn further_errors(&self) -> Vec<Error> {
        let (mut errors, mut seen) = (Vec::new(), FxHashSet::default());
        let next =
            || Some(std::mem::take(&mut *self.mentioned.borrow_mut())).filter(|it| !it.is_empty());
        for id in std::iter::from_fn(next).flatten().filter(|&id| seen.insert(id)) {
            let def = self.def(id);
            let is_in_trait =
                def.parent.is_some_and(|id| matches!(self.def(id).syntax, Syntax::Trait { .. }));
            if !def.is_library()
                && !is_in_trait
                && matches!(def.syntax, Syntax::Fn { .. } | Syntax::Const { .. })
            {
                errors.extend(self.body(id).err());
            }
        }
        errors
    }

    /// Looks up one of the things [`Known`] of an item, working it out the first time.
    fn query<T: Clone>(
        &self,
        id: DefId,
        cell: fn(&Known) -> &OnceCell<T>,
        compute: impl FnOnce(&Def) -> Result<T>,
    ) -> Result<T> {
        let def = self.def(id);
        if let Some(known) = cell(&def.known).get() {
            return Ok(known.clone());
        }
        // A query has a deep stack of its own, and only a cycle nests many of them.
        let _depth = (0..8).map(|_| self.descend(def.span)).collect::<Result<Vec<_>>>()?;
        let value = compute(&def)?;
        Ok(cell(&def.known).get_or_init(|| value).clone())
    }

    pub fn body(&self, id: DefId) -> Result<Rc<Body>> {
        self.query(id, |known| &known.body, |_| super::check::body(self, id).map(Rc::new))
    }

    /// The bodies that have been checked and claim anything.
    pub fn bodies_with_claims(&self) -> Vec<DefId> {
        let has_claims =
            |def: &Def| def.known.body.get().is_some_and(|body| !body.claims.is_empty());
        self.defs.borrow().iter().filter(|(_, def)| has_claims(def)).map(|(id, _)| id).collect()
    }

    /// Whether one of the user's items stands anywhere in a type.
    pub fn mentions_user(&self, ty: &Ty) -> bool {
        ty.def().is_some_and(|id| !self.defs.borrow()[id].is_library())
            || ty.args().iter().any(|arg| self.mentions_user(arg))
    }

    /// Whether the outside of a type is the language's or the library's.
    pub fn is_builtin(&self, ty: &Ty) -> bool {
        match ty.head {
            Head::Adt(def) => self.def(def).is_library(),
            head => {
                matches!(head, Head::Array | Head::Slice | Head::Tuple) || head.name().is_some()
            }
        }
    }

    /// A type as Rust writes it.
    pub fn show(&self, ty: &Ty) -> String {
        if ty.size() > 64 {
            return "..".into();
        }
        let list =
            |args: &[Ty]| args.iter().map(|arg| self.show(arg)).collect::<Vec<_>>().join(", ");
        match ty.head {
            Head::Never => "!".into(),
            Head::Tuple if ty.args().len() == 1 => format!("({},)", list(ty.args())),
            Head::Tuple => format!("({})", list(ty.args())),
            Head::Array => format!("[{}; {}]", self.show(ty.inner()), self.show(&ty.args()[1])),
            Head::Slice => format!("[{}]", self.show(ty.inner())),
            Head::Ref(super::ty::Mutability::Shared) => format!("&{}", self.show(ty.inner())),
            Head::Ref(super::ty::Mutability::Mutable) => format!("&mut {}", self.show(ty.inner())),
            Head::Adt(def)
            | Head::Item(def)
            | Head::Constructor(def, _)
            | Head::Projection(def) => match ty.args() {
                [] => self.def(def).name.clone(),
                args => format!("{}<{}>", self.def(def).name, list(args)),
            },
            Head::FnPointer => {
                format!("fn({}) -> {}", list(ty.inner().args()), self.show(&ty.args()[1]))
            }
            Head::Closure(..) => "{closure}".into(),
            Head::Opaque(_) => "impl Trait".into(),
            Head::Const(bits) => bits.to_string(),
            Head::Param(index) => format!("T{index}"),
            head => head.name().unwrap_or("_").into(),
        }
    }
}
