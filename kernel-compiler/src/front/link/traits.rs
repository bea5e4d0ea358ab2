//! Finds the traits that an item may use without naming them.

use proc_macro2::Span;

use super::Surroundings;
use super::gather::Gatherer;
use crate::front::library::names;
use crate::front::syntax::is_capitalised;
use crate::front::syntax::scope::{Imports, Path};

/// The imports around a package, and its own, that bring what no path in it leads to.
#[derive(Default)]
pub struct Unnamed {
    /// The names of what may be other crates' device traits.
    names: Vec<String>,
    /// The library's traits that have been given other names, each after its own.
    renamed: Vec<(String, String)>,
    /// `use path as _`.
    pub traits: Vec<Path>,
    /// Those whose variants a glob imports.
    pub enums: Vec<Path>,
    /// The other crates' modules that globs import, as paths.
    pub modules: Vec<String>,
}

impl Unnamed {
    pub fn new(own: &Imports, surroundings: &dyn Surroundings) -> Self {
        let mut unnamed = Unnamed::default();
        unnamed
            .names
            .extend(own.named.iter().filter(|it| is_users_type(&it.1)).map(|it| it.0.clone()));
        let Some(imported) = surroundings.imported() else { return unnamed };
        let parse = |text: &String| Path::parse(text, Span::call_site());
        for (name, path) in imported.named.iter().map(|(name, path)| (name.clone(), parse(path))) {
            if is_users_type(&path) {
                unnamed.names.push(name);
            } else if name != path.last().name {
                unnamed.renamed.push((path.last().name.clone(), name));
            }
        }
        unnamed.traits = imported
            .unnamed
            .iter()
            .map(parse)
            .filter(|it| is_capitalised(&it.last().name))
            .collect();
        for glob in imported.globs.iter().map(parse).filter(|glob| !names::is_library_module(glob))
        {
            if !is_capitalised(&glob.last().name) {
                unnamed
                    .modules
                    .extend((!names::is_library_crate(glob.name(0))).then(|| glob.after(0).text()));
            } else if !own.globs.iter().any(|own| own.last().name == glob.last().name) {
                unnamed.enums.push(glob);
            }
        }
        unnamed
    }
}

/// Or of a trait.
fn is_users_type(import: &Path) -> bool {
    let name = &import.last().name;
    let is_constant = name.len() > 1 && !name.contains(char::is_lowercase);
    let is_library = names::is_library_crate(import.name(0)) && names::is_library_module(import);
    import.item_len() == import.segments.len()
        && is_capitalised(name)
        && !is_constant
        && !is_library
}

impl Gatherer<'_> {
    /// Asks about the traits that may be in scope, and may have a member that has been mentioned.
    pub(super) fn traits(&mut self, unnamed: &Unnamed) {
        let (members, surroundings) = (&self.found.members, self.leads.surroundings);
        let mut names = unnamed.names.clone();
        names.extend(members.iter().flat_map(|member| surroundings.traits_with(member)));
        for own in members
            .iter()
            .flat_map(|member| names::traits_to_import(member))
            .filter(|_| self.leads.is_seen())
        {
            let renamed = unnamed.renamed.iter().filter(|it| it.0 == own).map(|it| it.1.clone());
            names.extend(renamed.chain([own.to_owned()]));
        }
        // One of the package's own items hides a glob's trait, which the checker must then see.
        let own = self.scope.items.iter().filter(|item| names.contains(&item.name));
        let hiding = own.filter(|item| {
            self.scope.imports.globs.iter().any(|glob| names::glob_provides(glob, &item.name))
        });
        self.found
            .siblings
            .extend(hiding.filter_map(|it| Some((it.item?, self.found.member_role))));
        names.retain(|name| !self.scope.items.iter().any(|item| item.name == *name));
        names.sort_unstable();
        names.dedup();
        let paths = names.iter().map(|name| Path::bare(name));
        let paths = paths.chain(unnamed.traits.iter().filter(|it| is_users_type(it)).cloned());
        // One that a block's glob brings is not in scope elsewhere, which a path with `::` does not claim.
        let globbed = self.found.globs.iter().flat_map(|glob| {
            let names = members.iter().flat_map(|member| surroundings.traits_with(member));
            names.map(|name| glob.join(&Path::bare(&name).segments))
        });
        let globbed = globbed.filter(|path| {
            matches!(self.leads.of(&path.text(), false), super::Lead::Device { .. })
        });
        let paths = Vec::from_iter(paths.chain(globbed));
        self.in_role(self.found.member_role, |this| {
            paths.into_iter().for_each(|path| this.maybe_trait(path))
        });
    }
}
