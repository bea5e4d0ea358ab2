//! What the crate has to tell others of its traits.

use std::collections::BTreeSet;

use kernel_compiler::front::link::UnitId;

use super::resolve::{Resolver, Target};
use super::scope::{Mark, Namespace, ScopeId};
use super::surroundings::number;
use super::{Index, Place};

impl Index {
    /// For one package of the crate, each member of a trait and each name of that trait. It is one that holds a trait,
    /// under as few conditions as any.
    pub fn catalogue(&self, place: Place) -> Option<Vec<(String, String)>> {
        let keeper = self.keeper.get_or_init(|| {
            let places =
                self.traits.values().flatten().map(|it| it.1).filter(|it| self.is_single(it.file));
            places
                .filter_map(|place| Some((self.packages.get(&place)?.len(), place)))
                .min()
                .map(|it| it.1)
        });
        let entries = self.traits.keys().flat_map(|member| {
            self.traits_with(member).into_iter().map(|name| (member.clone(), name))
        });
        (*keeper == Some(place)).then(|| entries.collect())
    }

    /// The names that the device traits with a member may have.
    pub(super) fn traits_with(&self, member: &str) -> BTreeSet<String> {
        self.with_renames(
            self.traits.get(member).into_iter().flatten().map(|it| it.0.clone()).collect(),
        )
    }

    /// Each module that passes on a trait without a name, with a member of that and its id. Only those count that are
    /// compiled whenever the package at a place is.
    pub fn unnamed_traits(&self, keeper: Place) -> Vec<(String, String, UnitId)> {
        let (mut resolver, mut found) = (Resolver::new(self), Vec::new());
        let any_unnamed =
            self.scopes.iter().flat_map(|it| &it.unnamed).any(|it| it.visibility.is_public);
        for module in (0..self.scopes.len()).map(ScopeId).filter(|_| any_unnamed) {
            if self.modules(module).any(|module| self.has_rival(module)) {
                continue;
            }
            let names =
                self.ancestors(module).filter(|&it| it != ScopeId::ROOT).map(|it| &self[it].name);
            let path = names.fold(String::new(), |path, name| format!("::{name}{path}"));
            let (mut open, mut seen) = (vec![module], BTreeSet::from([module]));
            while let Some(scope) = open.pop() {
                for import in self[scope]
                    .unnamed
                    .iter()
                    .filter(|it| it.visibility.is_public && !it.is_doubtful)
                {
                    let members = self
                        .members_of(resolver.import(scope, &import.path, Namespace::Type), keeper);
                    found.extend(
                        members
                            .into_iter()
                            .flatten()
                            .map(|(member, unit)| (path.clone(), member, unit)),
                    );
                }
                for (glob, source) in resolver.globs(scope, scope) {
                    if let Target::Module(inner) = source
                        && glob.visibility.is_public
                        && !glob.is_doubtful
                    {
                        open.extend(seen.insert(inner).then_some(inner));
                    }
                }
            }
        }
        found
    }

    /// Whether a `cfg` may give a module's name to another.
    fn has_rival(&self, module: ScopeId) -> bool {
        let (namesakes, parent) = (self.namesakes(module), self[module].parent.unwrap_or_default());
        let is_globbed = || {
            !self[parent].globs.is_empty()
                && Resolver::new(self).globbed(parent, &self[module].name, Namespace::Type, parent)
                    != Target::Missing
        };
        namesakes.iter().any(|it| it.is_doubtful) && (namesakes.len() > 1 || is_globbed())
    }

    fn members_of(&self, target: Target, keeper: Place) -> Option<Vec<(String, UnitId)>> {
        let Target::Item(scope, name) = target else { return None };
        let Mark::Device(package) = self.item(scope, &name, Namespace::Type)?.1.mark else {
            return None;
        };
        self.packages
            .get(&package)?
            .iter()
            .all(|it| self.packages[&keeper].contains(it))
            .then_some(())?;
        let unit = UnitId(
            self.package_at(package)?.0 + u64::from(number(self, scope, &name, Namespace::Type)?),
        );
        let members = self.traits.iter().filter(|it| it.1.contains(&(name.clone(), package)));
        Some(members.map(|it| (it.0.clone(), unit)).collect())
    }
}
