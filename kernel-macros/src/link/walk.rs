//! Fetches the packages that one reaches.
//!
//! Each round asks the newest packages which others they need. When no more are new, a last round takes all their
//! units. No package waits for another, so they may form cycles.
//!
//! The rounds run in a [`hub`], which imports each crate's root by a glob. rustc forbids a path to an exported macro that a
//! macro of the same crate has defined, and would not wait for its definition. A last macro takes the outcome back to the
//! user's scope.

use std::collections::HashSet;

use kernel_compiler::front::link::{self, Role, Unit, UnitId};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

use super::chain::{self, Step};
use super::edition::Edition;
use super::package;
use super::wire::{self, Wire};
use crate::{cache, kernel, source};

/// The rounds that each call the next.
const NESTED_ROUNDS: usize = 3;

/// Why packages are fetched.
pub enum Goal {
    /// To have rustc confirm what the methods in the first one mean. The others' bodies do not matter.
    Verify,
    /// To compile the kernel, or the instance of one, that has this path.
    Compile(TokenStream),
}

impl Goal {
    /// The units of the package `id` come first.
    pub fn reach(self, id: UnitId, units: Vec<Unit>) -> TokenStream {
        let own = units.iter().take_while(|unit| unit.id.package() == id).count();
        match self {
            Goal::Verify => cache::guards(id, &link::reached(units, own, Role::Interface), own),
            Goal::Compile(path) => {
                kernel::compile(id, path, &link::reached(units, own, Role::Body))
            }
        }
    }
}

/// The way to a package's macro.
#[derive(Clone)]
pub struct Package {
    pub id: UnitId,
    pub krate: UnitId,
    /// A path to its crate. One of the same crate as the package that names it may have none.
    pub root: TokenStream,
}

wire::by_fields!(Package { id, krate, root });

pub struct Walk {
    goal: Goal,
    /// Each package so far and its crate, from the first on.
    packages: Vec<(UnitId, UnitId)>,
    round: usize,
    /// Whether this round takes the units.
    is_last: bool,
    edition: Edition,
}

wire::by_fields!(Walk { goal, packages, round, is_last, edition });

impl Wire for Goal {
    fn write(&self) -> TokenTree {
        if let Goal::Compile(path) = self { path.write() } else { TokenStream::new().write() }
    }

    fn read(token: TokenTree) -> Option<Self> {
        let path = TokenStream::read(token)?;
        Some(if path.is_empty() { Goal::Verify } else { Goal::Compile(path) })
    }
}

/// The module in which some packages' walks run. Its glob takes time for each package of the crate, so neighbours share one.
pub fn hub(packages: &[UnitId]) -> TokenStream {
    let (name, macros) =
        (hub_name(packages[0]), packages.iter().map(|&id| package::macro_name(id)));
    quote! {
        #[allow(unused_imports, clippy::wildcard_imports, clippy::redundant_pub_crate, clippy::items_after_statements)]
        mod #name { pub(crate) use crate::*; #(#macros! { walk })* }
    }
}

fn hub_name(first: UnitId) -> Ident {
    format_ident!("__device_hub_{:x}", first.0)
}

/// A package's first round, and the code for its scope that runs its guards and reaches its goal. The hub is that of
/// the package `first`.
pub fn start(id: UnitId, goal: Goal, first: UnitId, edition: Edition) -> [TokenStream; 2] {
    let walk =
        Walk { goal, packages: vec![(id, source::crate_id())], round: 0, is_last: false, edition };
    let (hub, own, outcome) = (hub_name(first), package::macro_name(id), walk.outcome_name());
    // rustc's notes name a macro as it is called.
    let code = quote! {
        const _: () = {
            use #hub::{#own as __device_guards, #outcome as __device_linked};
            __device_guards! { guards }
            __device_linked! {}
        };
    };
    [walk.ask(0, "links"), code]
}

pub fn finish(mut walk: Walk, answers: Vec<TokenTree>) -> Option<TokenStream> {
    if walk.is_last {
        let units = answers.into_iter().map(Vec::read).collect::<Option<Vec<_>>>()?.concat();
        let unused =
            (walk.round + 1..next_base(walk.round)).map(|round| walk.define_round(round, quote!()));
        let unused = TokenStream::from_iter(unused);
        let (name, outcome) = (walk.outcome_name(), walk.goal.reach(walk.packages[0].0, units));
        let outcome = chain::define(
            &format_ident!("{name}_rules"),
            &name,
            quote!(pub(crate)),
            quote!(() => { #outcome };),
            walk.edition,
        );
        return Some(quote!(#unused #outcome));
    }
    let (mut code, known) = (TokenStream::new(), walk.packages.len());
    let (mut ids, mut crates): (HashSet<_>, HashSet<_>) = walk.packages.iter().copied().unzip();
    for answer in answers {
        for Package { id, krate, root } in Vec::read(answer)? {
            code.extend(crates.insert(krate).then(|| quote!(use #root::*;)));
            walk.packages.extend(ids.insert(id).then_some((id, krate)));
        }
    }
    (walk.round, walk.is_last) = (walk.round + 1, walk.packages.len() == known);
    let calls = match walk.goal {
        _ if walk.is_last => walk.ask(0, "units"),
        Goal::Verify => walk.ask(known, "interface"),
        Goal::Compile(_) => walk.ask(known, "links"),
    };
    if walk.round < NESTED_ROUNDS {
        code.extend(calls);
        return Some(code);
    }
    // Nested calls would soon pass rustc's recursion limit. So some rounds call many later ones ahead of time.
    code.extend(walk.define_round(walk.round, calls));
    if walk.round == next_base(walk.round - 1) {
        let names = (walk.round..next_base(walk.round)).map(|round| walk.round_name(round));
        code.extend(quote!(#(#names! {})*));
    }
    Some(code)
}

/// The first round after this one that nothing has called yet.
fn next_base(round: usize) -> usize {
    let mut bases = std::iter::successors(Some(NESTED_ROUNDS), |base| base.checked_mul(4));
    if round < NESTED_ROUNDS {
        round + 1
    } else {
        bases.find(|&base| base > round).unwrap_or(usize::MAX)
    }
}

impl Walk {
    /// Asks the packages from the `first` on.
    fn ask(&self, first: usize, key: &str) -> TokenStream {
        let id = UnitId(self.packages[0].0.0 + self.round as u64);
        let macros =
            self.packages[first..].iter().map(|it| package::macro_name(it.0).into_token_stream());
        chain::call(macros.collect(), key, id, (Step::Walk, self.write()))
    }

    fn outcome_name(&self) -> Ident {
        format_ident!("__device_outcome_{:x}", self.packages[0].0.0)
    }

    fn round_name(&self, round: usize) -> Ident {
        format_ident!("__device_round_{:x}_{round}", self.packages[0].0.0)
    }

    fn define_round(&self, round: usize, calls: TokenStream) -> TokenStream {
        chain::define_local(&self.round_name(round), quote!(() => { #calls };), self.edition)
    }
}
