//! Has rustc say what a package's paths name, and defines the macro that carries it.
//!
//! The [questions](super::question) need blocks, out of which only `#[macro_export]` leads. So every package's macro is in
//! the crate's root.

use std::collections::BTreeSet;

use kernel_compiler::front::link::{Linked, Otherwise, Plan, Request, Role, UnitId, UnitKind};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote};

use super::catalogue::{self, Catalogue, Unnamed};
use super::chain::{self, Step};
use super::edition::Edition;
use super::identity;
use super::name::{self, Answer};
use super::question::{self, Question};
use super::walk::{self, Goal, Package};
use super::wire::{self, Wire};
use crate::discover::Impl;
use crate::source;

/// A package that waits for its answers.
pub struct Pending {
    id: UnitId,
    plan: Plan,
    /// The packages that may hold impls for its types and traits.
    impls: Vec<Impl>,
    /// The packages of the traits that other crates pass on without a name, and whether its interface needs each.
    imported: Vec<(Package, bool)>,
    /// The first round of its walk.
    walk: TokenStream,
    edition: Edition,
}

wire::by_fields!(Pending { id, plan, impls, imported, walk, edition } Impl { package, conditions });

/// The name of a package's macro. Its keys are `units`; `links` and `interface`, which give other packages; and by
/// themselves `walk` and `guards`.
pub fn macro_name(id: UnitId) -> Ident {
    format_ident!("__device_package_{:x}", id.0)
}

fn is_asked(request: &Request) -> bool {
    !matches!(request.otherwise, Otherwise::SurelyLibrary(_) | Otherwise::SurelyUnit(..))
}

/// The code that links a package, and then reaches its goal. It shares a hub with its `neighbours`, among which it is.
pub fn start(
    id: UnitId,
    plan: Plan,
    impls: Vec<Impl>,
    goal: Goal,
    neighbours: &[UnitId],
    edition: Edition,
) -> TokenStream {
    let is_library = |it: &Request| matches!(it.otherwise, Otherwise::SurelyLibrary(_));
    let is_whole =
        plan.requests.iter().all(is_library) && plan.crates.is_empty() && impls.is_empty();
    let hub =
        (neighbours[0] == id && (neighbours.len() > 1 || !is_whole)).then(|| walk::hub(neighbours));
    if is_whole {
        let answers = vec![None; plan.requests.len()];
        let Linked { units, mut guards } = plan.link(&answers);
        if let Goal::Verify = goal {
            guards.extend(define(
                id,
                units.write(),
                Default::default(),
                Default::default(),
                edition,
            ));
        }
        return hub.into_iter().chain([guards, goal.reach(id, units)]).collect();
    }
    let [walk, outcome] = walk::start(id, goal, neighbours[0], edition);
    let pending = Pending { id, plan, impls, imported: Vec::new(), walk, edition };
    let block = match &pending.plan.crates[..] {
        [] => ask(&pending),
        crates => catalogue::ask(crates, id, pending.write()),
    };
    quote! {
        #[allow(unused_imports, unreachable_pub, deprecated, clippy::all, clippy::pedantic)]
        const _: () = #block;
        #hub
        #outcome
    }
}

/// Goes on once other crates have named their traits.
pub fn resume(mut pending: Pending, answers: Vec<TokenTree>) -> TokenStream {
    let Pending { plan, imported, .. } = &mut pending;
    for (krate, answer) in plan.crates.clone().iter().zip(answers) {
        let Some(Catalogue { names, unnamed }) = Catalogue::read(answer) else { continue };
        names.iter().for_each(|(member, name)| plan.ask_about_trait(name, member));
        for Unnamed { module, member, unit, package } in unnamed {
            if plan.modules.contains(&format!("{krate}{module}")) {
                imported.extend(
                    plan.import_trait(unit, &member).map(|role| (package, role > Role::Body)),
                );
            }
        }
    }
    ask(&pending)
}

/// A block that asks a package's questions.
fn ask(pending: &Pending) -> TokenStream {
    let Pending { id, plan, impls, .. } = pending;
    let questions =
        Vec::from_iter(plan.requests.iter().filter(|it| is_asked(it)).map(Question::of));
    // A chain has at least one call.
    let aliases = Vec::from_iter((0..(questions.len() + impls.len()).max(1)).map(question::alias));
    let presences = impls.iter().zip(&aliases[questions.len()..]).map(|(Impl { conditions, .. }, alias)| {
        quote!(#[cfg(all(#conditions))] use ::kernel_runtime::__private::present as #alias;)
    });
    let macros = aliases.iter().map(|alias| quote!(#alias)).collect();
    let calls = chain::call(macros, name::KEY, *id, (Step::Define, pending.write()));
    let imports = question::around(&questions, quote!(#(#presences)* { #calls }));
    quote!({ #(use ::kernel_runtime::__private::absent as #aliases;)* #imports })
}

pub fn finish(
    Pending { id, plan, impls, imported, walk, edition }: Pending,
    answers: Vec<TokenTree>,
) -> TokenStream {
    let mut answers = answers.into_iter();
    let (mut units, mut named, mut dependencies) = (Vec::new(), Vec::new(), imported);
    let (krate, root) = (source::crate_id(), TokenStream::new());
    for request in &plan.requests {
        let is_interface = request.askers.iter().any(|asker| asker.1 > Role::Body);
        let answer = match request.otherwise {
            // Its guard has compared it with the item itself, which says more than a twin.
            Otherwise::SurelyUnit(unit, kind) => {
                let package = Package { id: unit.package(), krate, root: root.clone() };
                let home = String::new();
                Some(Answer { unit, kind, has_twin: false, is_contested: false, home, package })
            }
            _ => is_asked(request).then(|| answers.next().and_then(Answer::read)).flatten(),
        };
        let is_mentioned = !matches!(request.otherwise, Otherwise::NoTrait);
        let answer = answer.filter(|answer| is_mentioned || answer.kind == UnitKind::Trait);
        units.push(answer.as_ref().map(|answer| answer.unit));
        let Some(answer) = answer else { continue };
        dependencies.push((answer.package.clone(), is_interface));
        named.push((request, answer));
    }
    let check = (!named.is_empty()).then(|| identity::check(id, &named));
    let present = impls
        .into_iter()
        .zip(answers)
        .filter(|(_, answer)| bool::read(answer.clone()) == Some(true));
    dependencies.extend(
        present.map(|(it, _)| (Package { id: it.package, krate, root: root.clone() }, true)),
    );
    let [links, interface] = [false, true].map(|only_interface| {
        let mut seen = BTreeSet::from([id.0]);
        let wanted =
            dependencies.iter().filter(|it| (it.1 || !only_interface) && seen.insert(it.0.id.0));
        Vec::from_iter(wanted.map(|it| it.0.clone()))
    });

    let Linked { mut units, mut guards } = plan.link(&units);
    units.iter_mut().for_each(|unit| unit.is_checked = check.is_some());
    guards.extend(check);
    define(id, units.write(), [&links, &interface], [walk, guards], edition)
}

/// Defines a package's macro.
pub fn define(
    id: UnitId,
    units: TokenTree,
    [links, interface]: [&[Package]; 2],
    [walk, guards]: [TokenStream; 2],
    edition: Edition,
) -> TokenStream {
    let list = |packages: &[Package]| wire::list(packages.iter().map(Wire::write));
    let answers = [
        (quote!(units), units),
        (quote!(links), list(links)),
        (quote!(interface), list(interface)),
    ];
    let rules = answers.map(|(key, answer)| chain::rule(key.clone(), key, answer.into()));
    let rules = quote!(#(#rules)* (walk) => { #walk }; (guards) => { #guards };);
    let definition = edition.define(&macro_name(id), rules);
    quote! {
        #[macro_export]
        #[doc(hidden)]
        #[allow(non_local_definitions, clippy::crate_in_macro_def)]
        #definition
    }
}
