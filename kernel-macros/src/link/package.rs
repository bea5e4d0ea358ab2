//! Has rustc say what a package's paths name, and defines the macro that carries it.
//!
//! The [questions](super::question) need blocks, out of which only `#[macro_export]` leads. So every package's macro is in
//! the crate's root.

use std::collections::BTreeSet;

use kernel_compiler::front::link::{Linked, Otherwise, Plan, Request, Role, UnitId, UnitKind};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote};

use super::chain::{self, Step};
use super::name::{self, Answer};
use super::question::{self, Question};
use super::{catalogue, identity};
use super::walk::{self, Goal, Package};
use super::wire::{self, Wire};
use crate::discover::Impl;
use crate::source;

/// A package that waits for its answers.
pub struct Pending {
    id: UnitId,
    plan: Plan,
    /// The packages that may hold impls for its types and traits.
    impls: Vec<UnitId>,
    /// The first round of its walk.
    walk: TokenStream,
}

wire::by_fields!(Pending { id, plan, impls, walk });

/// The name of a package's macro. Its keys are `units`; `links` and `interface`, which give other packages; and by
/// themselves `walk` and `guards`.
pub fn macro_name(id: UnitId) -> Ident {
    format_ident!("__device_package_{:x}", id.0)
}

fn is_asked(request: &Request) -> bool {
    !matches!(request.otherwise, Otherwise::SurelyLibrary(_) | Otherwise::SurelyUnit(_))
}

/// The code that links a package, and then reaches its goal. It shares a hub with its `neighbours`, among which it is.
pub fn start(
    id: UnitId,
    plan: Plan,
    impls: Vec<Impl>,
    goal: Goal,
    neighbours: &[UnitId],
) -> TokenStream {
    let mut questions = Vec::from_iter(plan.requests.iter().filter(|it| is_asked(it)).map(Question::of));
    questions.extend(plan.crates.iter().map(|name| catalogue::question(name)));
    let has_links = plan.requests.iter().any(|it| matches!(it.otherwise, Otherwise::SurelyUnit(_)));
    let is_whole = questions.is_empty() && impls.is_empty() && !has_links;
    let hub =
        (neighbours[0] == id && (neighbours.len() > 1 || !is_whole)).then(|| walk::hub(neighbours));
    if is_whole {
        let answers = vec![None; plan.requests.len()];
        let Linked { units, mut guards } = plan.link(&answers);
        if let Goal::Verify = goal {
            guards.extend(define(id, units.write(), Default::default(), Default::default()));
        }
        return hub.into_iter().chain([guards, goal.reach(id, units)]).collect();
    }
    // A chain has at least one call.
    let aliases = Vec::from_iter((0..=questions.len() + impls.len()).map(question::alias));
    let presences = impls.iter().zip(&aliases[questions.len()..]).map(|(Impl { conditions, .. }, alias)| {
        quote!(#[cfg(all(#conditions))] use ::kernel_runtime::__private::present as #alias;)
    });
    let presences = TokenStream::from_iter(presences);
    let [walk, outcome] = walk::start(id, goal, neighbours[0]);
    let pending = Pending { id, plan, impls: impls.iter().map(|it| it.package).collect(), walk };
    let macros = aliases.iter().map(|alias| quote!(#alias)).collect();
    let calls = chain::call(macros, name::KEY, id, (Step::Define, pending.write()));
    let imports = question::around(&questions, quote!(#presences { #calls }));
    quote! {
        #[allow(unused_imports, deprecated, clippy::all, clippy::pedantic)]
        const _: () = {
            #(use ::kernel_runtime::__private::absent as #aliases;)*
            #imports
        };
        #hub
        #outcome
    }
}

pub fn finish(Pending { id, mut plan, impls, walk }: Pending, answers: Vec<TokenTree>) -> TokenStream {
    let mut answers = answers.into_iter();
    let (mut units, mut named, mut dependencies) = (Vec::new(), Vec::new(), Vec::new());
    let (krate, root) = (source::crate_id(), TokenStream::new());
    for request in &plan.requests {
        let is_interface = request.askers.iter().any(|asker| asker.1 > Role::Body);
        if let Otherwise::SurelyUnit(unit) = request.otherwise {
            units.push(Some(unit));
            dependencies.push((Package { id: unit.package(), krate, root: root.clone() }, is_interface));
            continue;
        }
        let answer = is_asked(request).then(|| answers.next().and_then(Answer::read)).flatten();
        let is_mentioned = !matches!(request.otherwise, Otherwise::NoTrait);
        let answer = answer.filter(|answer| is_mentioned || answer.kind == UnitKind::Trait);
        units.push(answer.as_ref().map(|answer| answer.unit));
        let Some(answer) = answer else { continue };
        dependencies.push((answer.package.clone(), is_interface));
        named.push((request, answer));
    }
    let check = (!named.is_empty()).then(|| identity::check(id, &named));
    for answer in answers.by_ref().take(plan.crates.len()) {
        for (member, package) in catalogue::read(answer) {
            let role = plan.link_traits(&member, package.id);
            dependencies.extend(role.map(|role| (package, role > Role::Body)));
        }
    }
    let present = impls
        .into_iter()
        .zip(answers)
        .filter(|(_, answer)| bool::read(answer.clone()) == Some(true));
    dependencies.extend(present.map(|(id, _)| (Package { id, krate, root: root.clone() }, true)));
    let [links, interface] = [false, true].map(|only_interface| {
        let mut seen = BTreeSet::from([id.0]);
        let wanted =
            dependencies.iter().filter(|it| (it.1 || !only_interface) && seen.insert(it.0.id.0));
        Vec::from_iter(wanted.map(|it| it.0.clone()))
    });

    let Linked { mut units, mut guards } = plan.link(&units);
    units.iter_mut().for_each(|unit| unit.is_checked = check.is_some());
    guards.extend(check);
    define(id, units.write(), [&links, &interface], [walk, guards])
}

/// Defines a package's macro.
pub fn define(
    id: UnitId,
    units: TokenTree,
    [links, interface]: [&[Package]; 2],
    [walk, guards]: [TokenStream; 2],
) -> TokenStream {
    let list = |packages: &[Package]| wire::list(packages.iter().map(Wire::write));
    let answers = [
        (quote!(units), units),
        (quote!(links), list(links)),
        (quote!(interface), list(interface)),
    ];
    let rules = answers.map(|(key, answer)| chain::rule(key.clone(), key, answer.into()));
    let name = macro_name(id);
    quote! {
        #[macro_export]
        #[doc(hidden)]
        #[allow(non_local_definitions, clippy::crate_in_macro_def)]
        macro_rules! #name { #(#rules)* (walk) => { #walk }; (guards) => { #guards }; }
    }
}
