//! Has rustc assert the [`Claims`] of a package's bodies, in the package's own scope.
//!
//! What depends on a place in a body is asserted in a [`replica`] of that body. What a type lacks is asked in a module
//! of its own, by [`absence`]. The package then registers a digest of each body's claims, and a kernel demands that
//! of every body that it has checked. So a claim that was not asserted, for whatever reason, is an error.

mod absence;
mod assertion;
mod context;
mod decoy;
mod naming;
mod pattern;
mod replica;
mod self_type;
mod sites;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use proc_macro2::{Span, TokenStream};
use quote::quote;
use rustc_hash::{FxHashSet, FxHasher};

use self::decoy::Decoys;
use super::claims::{Claim, Claims, Doubt, Lacked};
use super::items::{DefId, Program, Syntax, Trusted};
use super::link::{UnitId, guard};
use super::ty::Ty;

/// The code for a package of these items.
pub fn package<'p>(program: &'p Program<'p>, id: UnitId, items: &[DefId]) -> TokenStream {
    // These come first, since checking a body shows the impls inside it, which a kernel may not reach.
    let mut writer = Writer::new(program, items.iter().map(|&id| beside(program, id)).collect());
    items.iter().for_each(|&item| writer.item(item));
    writer.anonymous_constants(id);
    let digests = Vec::from_iter(writer.confirmed.iter().map(|&id| digest(program, id)));
    writer.code.extend(register(id, digests));
    writer.finish()
}

/// What stands beside an item, if it is a struct or an enum.
fn beside<'p>(program: &'p Program<'p>, id: DefId) -> TokenStream {
    [naming::register, absence::drop, absence::copy].iter().flat_map(|it| it(program, id)).collect()
}

fn register(package: UnitId, mut digests: Vec<u64>) -> TokenStream {
    digests.sort_unstable();
    let digests = quote!(const DIGESTS: &'static [::core::primitive::u64] = &[#(#digests),*];);
    guard::register(quote!(Confirms), package, digests)
}

/// The code for a kernel that has been lowered, and stands in the item `own`.
pub fn kernel<'p>(program: &'p Program<'p>, own: DefId) -> TokenStream {
    let (bodies, mut writer) =
        (program.bodies_with_claims(), Writer::new(program, TokenStream::new()));
    let trusted = program.trusted.take();
    let checked = Vec::from_iter(bodies.iter().filter_map(|&id| program.body(id).ok()));
    let is_claimed = |bound: &Trusted| {
        let mut all = checked.iter().flat_map(|body| &body.claims.absences);
        all.any(|it| it.lacks == Lacked::Rival && it.ty == bound.ty && it.name == bound.name)
    };
    let unclaimed = trusted.iter().filter(|bound| !is_claimed(bound));
    writer.code.extend(unclaimed.filter_map(|bound| absence::trusted(program, own, bound)));
    writer.item(own);
    let own = program.def(own).names.unit().map(UnitId::package);
    own.into_iter().for_each(|own| writer.anonymous_constants(own));
    let mut demands: BTreeMap<u64, Vec<TokenStream>> = BTreeMap::new();
    for id in bodies.into_iter().filter(|id| !writer.confirmed.contains(id)) {
        let def = program.def(id);
        let message = match def.syntax {
            Syntax::Anonymous { .. } => {
                "rustc cannot be asked what this constant means; make it a `const` item".into()
            }
            _ => format!(
                "rustc cannot be asked which members and impls of traits `{}` uses; write each there as `<Type as Trait>::member`",
                def.name
            ),
        };
        match def.names.unit().map(UnitId::package).filter(|&package| Some(package) != own) {
            Some(package) => {
                let digest = digest(program, id);
                demands.entry(package.0).or_default().push(quote!((#digest, #message)));
            }
            None => writer.code.extend(syn::Error::new(def.span, message).into_compile_error()),
        }
    }
    for (package, demands) in demands {
        writer.code.extend(quote! {
            const _: () = ::kernel_runtime::__private::demand_confirmed::<#package, _>(&[#(#demands),*]);
        });
    }
    writer.finish()
}

/// Tells a body and its claims from others, in whichever program it is checked.
fn digest<'p>(program: &'p Program<'p>, id: DefId) -> u64 {
    let (def, mut hasher) = (program.def(id), FxHasher::default());
    (def.names.unit(), &def.name).hash(&mut hasher);
    let Ok(body) = program.body(id) else { return 0 };
    // The other doubts depend on which impls the program has, and one that only a kernel has cannot apply here.
    let in_scope = |doubts: &[Doubt]| {
        doubts.iter().find_map(|doubt| match doubt {
            Doubt::Scope(id) => {
                Some((program.def(*id).names.unit(), program.def(*id).name.clone()))
            }
            _ => None,
        })
    };
    for (_, claim) in &body.claims.sites {
        match claim {
            Claim::Literal(ty) => ty.head.name().hash(&mut hasher),
            Claim::Method { passed, doubts, .. } => {
                passed.iter().for_each(|attempt| attempt.hash(&mut hasher));
                in_scope(doubts).inspect(|it| it.hash(&mut hasher));
            }
            Claim::Coercion(way) => way.hash(&mut hasher),
            Claim::Member(doubts) => _ = in_scope(doubts).inspect(|it| it.hash(&mut hasher)),
        }
    }
    for absence in &body.claims.absences {
        (program.show(&absence.ty), &absence.name).hash(&mut hasher);
    }
    hasher.finish()
}

/// A span that points at a user's token, and at none of the macros that carried it.
fn at(span: Span) -> Span {
    Span::call_site().located_at(span)
}

struct Writer<'p> {
    program: &'p Program<'p>,
    code: TokenStream,
    decoys: Decoys,
    /// The bodies all of whose claims are asserted.
    confirmed: FxHashSet<DefId>,
    absences: FxHashSet<(Ty, Lacked, String)>,
}

impl<'p> Writer<'p> {
    fn new(program: &'p Program<'p>, code: TokenStream) -> Self {
        Writer {
            program,
            code,
            decoys: Decoys::default(),
            confirmed: FxHashSet::default(),
            absences: FxHashSet::default(),
        }
    }

    fn item(&mut self, id: DefId) {
        let replicas = self.replicas(id);
        self.code.extend(replicas);
    }

    /// The code for some items that are in a module of their own, for that module.
    fn in_module(&mut self, items: impl Iterator<Item = DefId>) -> TokenStream {
        let mut writer = Writer::new(self.program, TokenStream::new());
        for item in items {
            writer.code.extend(beside(self.program, item));
            writer.item(item);
        }
        self.confirmed.extend(&writer.confirmed);
        writer.finish()
    }

    /// Asserts what the lengths of arrays and the like claim, as far as a package's have been read.
    fn anonymous_constants(&mut self, package: UnitId) {
        for id in self.program.bodies_with_claims() {
            let def = self.program.def(id);
            if matches!(def.syntax, Syntax::Anonymous { .. })
                && def.names.unit().map(UnitId::package) == Some(package)
                && let Ok(body) = self.program.body(id)
                && body.claims.sites.is_empty()
            {
                self.settle(id, &body.claims);
            }
        }
    }

    /// The replicas of an item's bodies that need one, as an item for the same scope.
    fn replicas(&mut self, id: DefId) -> Option<TokenStream> {
        let (program, def) = (self.program, self.program.def(id));
        let members = def.members().iter().filter_map(|it| program.member(id, &it.name).ok()?);
        let mut functions = Vec::new();
        for id in members.chain([id]).collect::<Vec<_>>() {
            let has_body = matches!(
                program.def(id).syntax,
                Syntax::Fn { body: Some(_), .. } | Syntax::Const { value: Some(_), .. }
            );
            // Reading these checks the constants in them.
            match program.def(id).syntax {
                Syntax::Fn { .. } => _ = program.signature(id),
                Syntax::Alias { ty: Some(_), .. } | Syntax::Impl { .. } => _ = program.type_of(id),
                Syntax::Adt(_) => _ = program.discriminants(id),
                _ => {}
            }
            // A body that does not check is reported if a kernel reaches it.
            let Some(body) = has_body.then(|| program.body(id).ok()).flatten() else { continue };
            if body.claims.sites.is_empty() && body.claims.items.is_empty() {
                self.settle(id, &body.claims);
            } else if let Some(copy) = replica::body(self, id) {
                functions.push(context::Function::new(self, &program.def(id), copy));
            }
        }
        (!functions.is_empty()).then(|| context::around(self, id, functions))
    }

    /// Asserts what is left of a body's claims once those of its sites are asserted.
    fn settle(&mut self, id: DefId, claims: &Claims) {
        for absence in &claims.absences {
            let key = (absence.ty.clone(), absence.lacks, absence.name.to_string());
            if !self.absences.contains(&key) {
                let Some(code) = absence::probe(self.program, id, absence) else { return };
                self.code.extend(code);
                self.absences.insert(key);
            }
        }
        self.confirmed.insert(id);
    }

    fn finish(self) -> TokenStream {
        let (decoys, code) = (self.decoys.definitions(), self.code);
        guard::quietly(quote!(#decoys #code))
    }
}
