//! Takes `use` declarations apart.

use std::ops::Range;

use super::lex::Tokens;
use super::scope::{Binding, BindingKind, Import, ScopeId, Visibility};
use super::{Index, Place};

/// What the imports of one `use` share.
pub struct Declaration {
    pub scope: ScopeId,
    pub place: Place,
    pub visibility: Visibility,
    pub is_doubtful: bool,
}

impl Declaration {
    /// Notes the imports of a list of trees, which follow a prefix.
    pub fn read(
        &self,
        index: &mut Index,
        tokens: &Tokens,
        mut trees: Range<usize>,
        prefix: &[String],
    ) {
        while !trees.is_empty() {
            let end = tokens.find(trees.clone(), &[","]).unwrap_or(trees.end);
            self.tree(index, tokens, trees.start..end, prefix.to_vec());
            trees.start = end + 1;
        }
    }

    fn tree(&self, index: &mut Index, tokens: &Tokens, tree: Range<usize>, mut path: Vec<String>) {
        let Declaration { scope, place, visibility, is_doubtful } = *self;
        let (mut name, mut is_type_only) = (None, false);
        path.extend((tokens.text(tree.start) == ":").then(String::new));
        for at in tokens.outermost(tree) {
            match tokens.text(at) {
                "{" => return self.read(index, tokens, tokens.inside(at), &path),
                "*" => {
                    let glob = Import { path, visibility, is_doubtful };
                    return index.scopes[scope.0].globs.push((glob, Default::default()));
                }
                "as" => {
                    name = Some(tokens.text(at + 1));
                    break;
                }
                ":" | "$" => {}
                "self" if !path.is_empty() => is_type_only = true,
                segment => path.push(segment.into()),
            }
        }
        let Some(last) = path.last().cloned() else { return };
        if let [module @ .., _] = &path[..]
            && !module.is_empty()
        {
            index.importers.entry(last.clone()).or_default().push((scope, module.to_vec()));
        }
        match name.inspect(|name| index.note_rename(&last, name)).unwrap_or(&last) {
            "_" => index.scopes[scope.0].unnamed.push(Import { path, visibility, is_doubtful }),
            name => index.bind(
                scope,
                name,
                Binding {
                    place,
                    visibility,
                    is_doubtful,
                    kind: BindingKind::Import { path, is_type_only },
                },
            ),
        }
    }
}

impl Index {
    pub(super) fn note_rename(&mut self, name: &str, new: &str) {
        if new != "_" {
            self.renames.entry(name.into()).or_default().insert(new.into());
        }
    }
}
