//! What an item needs from outside itself.
//!
//! A macro sees only its own item, or its own module. That is a *package* of [`Unit`]s, whose [`Plan`] lists the paths
//! that leave it. `kernel-macros` has rustc say which unit each of those names, and later fetches the packages
//! that a kernel reaches.

mod gather;
pub(super) mod guard;
mod paths;
mod plan;
mod reserved;
mod surroundings;
mod traits;

use proc_macro2::{Group, TokenStream};
use rustc_hash::FxHashMap;

pub use self::guard::{is_at_home, register};
pub use self::plan::{Caller, Linked, Part, Plan, imported_names, passed_on};
pub use self::reserved::{is_importable, is_reserved};
pub use self::surroundings::{Imported, Lead, Sure, Surroundings, Unseen};
use super::syntax::anonymous_params;

/// The macro in a `#[device] mod` that stands for its impls, in `use that_mod as _`.
pub const IMPLS: &str = "__device_impls";

/// The name of a function whose body names the instance of a generic kernel that is to be compiled.
pub const INSTANCE: &str = "__instance";

/// Why a kernel cannot use a macro whose path starts with a name that a block imports.
pub const IMPORTED_MACRO: &str = "a kernel cannot follow a `use` inside a function to a macro; move it out, or write the macro's path in full";

/// The key of a link to a trait that is in scope without a name.
pub(super) const UNNAMED: &str = "_";

/// Starts the key of a second link for a name that may mean its item only under a block's glob.
pub(super) const UNDER_GLOB: &str = "?::";

/// Tells one item from every other in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UnitId(pub u64);

impl UnitId {
    /// The id of the first unit of its package. The low bits count those.
    pub fn package(self) -> UnitId {
        UnitId(self.0 & !0xffff)
    }
}

/// An item as it travels.
#[derive(Clone)]
pub struct Unit {
    /// Its identity.
    pub id: UnitId,
    /// In braces: the `use` declarations of its module, then the item.
    pub source: Group,
    /// The paths that leave it.
    pub links: Vec<Link>,
    /// What the crate's files say of those that are not linked.
    pub notes: Vec<(String, Note)>,
    /// What can be told without parsing it.
    pub kind: UnitKind,
    /// Whether its package's links are checked at run time.
    pub is_checked: bool,
    /// Whether it is a kernel, which device code cannot call.
    pub is_kernel: bool,
    /// Whether its crate's edition is, so that its closures capture whole variables.
    pub is_before_2021: bool,
    /// An id that all the items of its crate share.
    pub krate: UnitId,
    /// An id for its module, and one for each that is known to be around that.
    pub modules: Vec<UnitId>,
}

/// A path in a unit that names another.
#[derive(Clone)]
pub struct Link {
    /// The path.
    pub key: String,
    /// What it names.
    pub unit: UnitId,
    /// Where it stands. A unit comes along with each of its owners.
    pub role: Role,
}

/// What a path, or its start, is if it is not linked.
#[derive(Clone, Debug)]
pub enum Note {
    /// Another name for this path.
    Alias(String),
    /// An item without the attribute, at this file and line.
    Plain(String),
    /// An item of this crate. The key `#Debug` is for a derive of that name.
    Foreign(String),
    /// A kernel.
    Kernel,
    /// Nothing.
    Missing,
    /// A device item.
    Device,
    /// See [`Lead::Contested`].
    Contested(String),
}

/// A kind of item.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnitKind {
    /// A function without generic arguments.
    Function,
    /// A function with them.
    GenericFunction,
    /// A constant.
    Constant,
    /// A struct, enum or alias without generic arguments.
    Type,
    /// A trait.
    Trait,
    /// Anything else.
    Other,
}

impl UnitKind {
    /// Every kind.
    pub const ALL: [UnitKind; 6] = [
        Self::Function,
        Self::GenericFunction,
        Self::Constant,
        Self::Type,
        Self::Trait,
        Self::Other,
    ];

    fn of(item: &syn::Item) -> UnitKind {
        use syn::{Item, ItemEnum, ItemStruct, ItemType};
        let is_plain =
            |generics: &syn::Generics| generics.lifetimes().count() == generics.params.len();
        match item {
            Item::Fn(item)
                if is_plain(&item.sig.generics) && anonymous_params(&item.sig).is_empty() =>
            {
                UnitKind::Function
            }
            Item::Fn(_) => UnitKind::GenericFunction,
            Item::Const(_) => UnitKind::Constant,
            Item::Static(item) if matches!(item.mutability, syn::StaticMutability::None) => {
                UnitKind::Constant
            }
            Item::Struct(ItemStruct { generics, .. })
            | Item::Enum(ItemEnum { generics, .. })
            | Item::Type(ItemType { generics, .. })
                if is_plain(generics) =>
            {
                UnitKind::Type
            }
            Item::Trait(_) => UnitKind::Trait,
            _ => UnitKind::Other,
        }
    }
}

/// A path to an item that is not in sight.
#[derive(Clone)]
pub struct Request {
    /// The path as [`Unit::links`] has it.
    pub key: String,
    /// The path up to the name, with its `::`.
    pub prefix: TokenStream,
    /// The item's name, on the user's token.
    pub ident: syn::Ident,
    /// See [`Lead::Device`].
    pub hides_glob: bool,
    /// See [`is_reserved`].
    pub is_reserved: bool,
    /// The modules, of globs in blocks, that may have its first segment.
    pub globs: Vec<TokenStream>,
    /// Another path to it, past the imports that name it.
    pub through: Option<TokenStream>,
    /// See [`Lead::Doubtful`].
    pub is_doubtful: bool,
    /// What it is if no device item answers.
    pub otherwise: Otherwise,
    /// The units that mention it, by position, and where.
    pub askers: Vec<(usize, Role)>,
}

/// What a [`Request`] is for if it is not for a device item. Some have code that compiles only if that is so.
#[derive(Clone)]
pub enum Otherwise {
    /// Host code.
    Host,
    /// The library's item of that name.
    Library(TokenStream),
    /// The same, and so surely that nothing is asked.
    SurelyLibrary(TokenStream),
    /// This device item, and so surely that nothing is asked.
    SurelyUnit(UnitId, UnitKind),
    /// Nothing. The source does not mention it, but might call its methods if it is a trait in scope.
    NoTrait,
}

/// Where an item mentions a path. Each of these is also the ones before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// In a function's body.
    #[default]
    Body,
    /// In what its users are checked against.
    Interface,
    /// In the type or the trait of an impl, or in what an alias names.
    Owner,
}

impl Role {
    /// Every role.
    pub const ALL: [Role; 3] = [Self::Body, Self::Interface, Self::Owner];
}

/// The first `roots` units, and then all that they reach among the others. Of those, only links with at least this
/// role are followed.
pub fn reached(units: Vec<Unit>, roots: usize, least: Role) -> Vec<Unit> {
    let mut impls: FxHashMap<UnitId, Vec<UnitId>> = FxHashMap::default();
    for unit in &units {
        let owners = unit.links.iter().filter(|link| link.role == Role::Owner);
        owners.for_each(|owner| impls.entry(owner.unit).or_default().push(unit.id));
    }
    let mut units = units.into_iter();
    let mut found = Vec::from_iter(units.by_ref().take(roots));
    let mut rest = FxHashMap::from_iter(units.map(|unit| (unit.id, unit)));
    let mut next = 0;
    while let Some(unit) = found.get(next) {
        let named = unit
            .links
            .iter()
            .filter(|link| next < roots || link.role >= least)
            .map(|link| link.unit);
        let ids = Vec::from_iter(named.chain(impls.remove(&unit.id).unwrap_or_default()));
        found.extend(ids.iter().filter_map(|id| rest.remove(id)));
        next += 1;
    }
    found
}
