//! Follows the module tree, and notes each scope's names and what has `#[device]`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use kernel_compiler::front::link::UnitKind;

use super::attributes::Attributes;
use super::lex::Tokens;
use super::made::{self, Call};
use super::scope::{
    Binding, BindingKind, Item, Mark, Namespace, Scope, ScopeId, ScopeKind, Visibility,
};
use super::{File, Index, Macro, Place, imports};

/// Deeper brackets are not read.
const MAX_DEPTH: usize = 200;

/// What holds for some tokens, from what is around them.
#[derive(Clone, Default)]
pub struct Context {
    pub scope: ScopeId,
    /// `cfg` predicates.
    conditions: Vec<String>,
    /// Whether one of those, or a macro, may remove or change these items and not their scope.
    is_doubtful: bool,
    /// The device module that they are the items of.
    pub package: Option<Place>,
    /// Where the files of modules are, with a `#[path]` and without one.
    directories: [PathBuf; 2],
    /// Where the scope of their macros ends, if that is beyond them.
    macros_end: Option<Place>,
    depth: usize,
}

/// The items of a scope, as far as they have been read.
#[derive(Default)]
struct Items<'a> {
    range: Range<usize>,
    context: Context,
    /// The item under way.
    item: Start,
    /// The structs and enums.
    types: BTreeMap<&'a str, Place>,
    /// The header of each device impl, and its package.
    impls: Vec<(Range<usize>, Place)>,
}

/// What has been read of an item.
#[derive(Default)]
struct Start {
    attributes: Attributes,
    visibility: Option<Visibility>,
    /// Whether it has `pub(in path)`, which is taken as wider than it is.
    is_restricted: bool,
    /// Its keyword, once that has been met.
    keyword: Option<usize>,
}

impl Items<'_> {
    fn is_device(&self) -> bool {
        self.item.attributes.is_device || self.context.package.is_some()
    }

    fn is_doubtful(&self) -> bool {
        let Attributes { conditions, has_macro, is_unknown, .. } = &self.item.attributes;
        self.context.is_doubtful
            || self.item.is_restricted
            || !conditions.is_empty()
            || *has_macro
            || *is_unknown
    }

    /// For what is inside the item under way.
    fn inner(&self) -> Context {
        let Attributes { conditions, shares_macros, has_macro, .. } = &self.item.attributes;
        Context {
            conditions: [&self.context.conditions[..], conditions].concat(),
            is_doubtful: *has_macro,
            package: None,
            macros_end: self.context.macros_end.filter(|_| *shares_macros),
            ..self.context.clone()
        }
    }

    /// For what stands in place of the item under way.
    fn in_place(&self) -> Context {
        Context {
            conditions: self.inner().conditions,
            is_doubtful: self.is_doubtful(),
            ..self.context.clone()
        }
    }
}

/// Gives the calls of macros that it has met.
pub fn root(index: &mut Index, path: &Path) -> Vec<Call> {
    let mut calls = Vec::new();
    index.scopes.push(Scope { kind: ScopeKind::Module, ..Scope::default() });
    file(index, &mut calls, path, Context::default(), None, "");
    calls
}

/// Reads a file into the context's scope. `subdirectory` is where its own modules are, from its directory.
fn file(
    index: &mut Index,
    calls: &mut Vec<Call>,
    path: &Path,
    context: Context,
    parent: Option<Place>,
    subdirectory: &str,
) {
    let mut ancestors = std::iter::successors(parent, |place| index.files[place.file].parent);
    let canonical =
        path.canonicalize().ok().filter(|path| !ancestors.any(|it| index.files[it.file].is(path)));
    let (Ok(text), Some(canonical)) = (std::fs::read_to_string(path), canonical) else {
        return index.scopes[context.scope.0].is_open = true;
    };
    let text = text.trim_start_matches('\u{feff}');
    let line_starts =
        [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let directory = path.parent().unwrap_or(path);
    let context =
        Context { directories: [directory.into(), directory.join(subdirectory)], ..context };
    read(
        index,
        calls,
        File {
            path: canonical,
            text: text.into(),
            line_starts,
            scopes: Vec::new(),
            parent,
            call_end: None,
        },
        context,
    );
}

/// Reads a file or an expansion into the context's scope.
pub fn read(index: &mut Index, calls: &mut Vec<Call>, new: File, context: Context) {
    let (file, text, is_made) = (index.files.len(), new.text.clone(), new.line_starts.is_empty());
    index.files.push(new);
    let tokens = &Tokens::new(&text);
    Scanner { index, calls, file, tokens, is_made }.scope(0..tokens.len(), 0..text.len(), context);
}

struct Scanner<'a> {
    index: &'a mut Index,
    calls: &'a mut Vec<Call>,
    file: usize,
    tokens: &'a Tokens<'a>,
    /// Whether this is an expansion.
    is_made: bool,
}

impl<'a> Scanner<'a> {
    fn place(&self, at: usize) -> Place {
        Place { file: self.file, offset: self.tokens[at].offset }
    }

    fn new_scope(&mut self, kind: ScopeKind, name: &str, context: Context) -> Context {
        self.index.scopes.push(Scope {
            kind,
            name: name.into(),
            parent: Some(context.scope),
            ..Scope::default()
        });
        Context { scope: ScopeId(self.index.scopes.len() - 1), ..context }
    }

    fn scope(&mut self, range: Range<usize>, bytes: Range<usize>, mut context: Context) {
        context.depth += 1;
        if context.depth > MAX_DEPTH {
            return self.index.scopes[context.scope.0].is_open = true;
        }
        context.macros_end.get_or_insert(Place { file: self.file, offset: bytes.end });
        self.index.files[self.file].scopes.push((bytes, context.scope));
        let mut items = Items { range, context, ..Items::default() };
        let mut at = items.range.start;
        while at < items.range.end {
            if let Some(anchor) = self.tokens.anchor(at).filter(|_| items.item.keyword.is_none()) {
                items.item.keyword = Some(at);
                self.note_item(at, anchor, &mut items);
            }
            let (last, is_end) = self.step(at, &mut items);
            if is_end {
                items.item = Start::default();
            }
            at = last + 1;
        }
        for (header, package) in &items.impls {
            self.note_impl(header.clone(), *package, &items.types);
        }
    }

    fn visibility(&self, items: &Items) -> Visibility {
        let own = || Visibility {
            within: self.index.modules(items.context.scope).next().unwrap_or_default(),
            is_public: false,
        };
        items.item.visibility.unwrap_or_else(own)
    }

    fn bind(&mut self, name: usize, kind: BindingKind, items: &Items) {
        let (visibility, is_doubtful) = (self.visibility(items), items.is_doubtful());
        let binding = Binding { place: self.place(name), visibility, is_doubtful, kind };
        self.index.bind(items.context.scope, self.tokens.text(name), binding);
    }

    /// Lets the attribute of the item at a keyword find its place.
    fn mark(&mut self, keyword: usize, place: Place) {
        if self.is_made {
            self.index.made.entry(made::digest(self.tokens, keyword)).or_default().push(place);
        } else {
            self.index.marked.insert(place);
        }
    }

    /// Notes the item that starts with a keyword.
    fn note_item(&mut self, at: usize, name: usize, items: &mut Items<'a>) {
        let (tokens, anchor, Items { context, item: Start { attributes, .. }, .. }) =
            (self.tokens, self.place(name), &*items);
        let (keyword, rest, package) =
            (tokens.text(at), at..items.range.end, context.package.unwrap_or(anchor));
        let is_lone = attributes.is_device && context.package.is_none() && !attributes.is_unknown;
        let scope = &mut self.index.scopes[context.scope.0];
        scope.is_open |= attributes.has_macro;
        let is_certain = is_lone
            && !attributes.is_doubtful
            && !context.is_doubtful
            && !self.is_made
            && scope.kind == ScopeKind::Module;
        scope.certain.extend(is_certain.then_some(anchor));
        if is_lone && (keyword == "impl" || !attributes.has_macro) {
            self.index.packages.insert(anchor, items.inner().conditions);
        }
        if attributes.is_device || attributes.is_kernel || attributes.has_macro {
            self.mark(at, anchor);
        }
        let end = tokens.find(rest.clone(), &["{", ";", "where"]).unwrap_or(at);
        let members = tokens
            .find(rest, &["{", ";"])
            .filter(|&it| tokens.text(it) == "{")
            .map(|it| tokens.inside(it));
        let members = members.into_iter().flat_map(|members| tokens.outermost(members));
        let (is_device, mut variants) = (items.is_device() && !attributes.is_unknown, Vec::new());
        match keyword {
            "impl" => return items.impls.extend(is_device.then_some((at..end, package))),
            "type" if is_device => (at + 2..end)
                .for_each(|word| self.index.note_rename(tokens.text(word), tokens.text(name))),
            "trait" if is_device => {
                for member in members.filter(|&at| matches!(tokens.text(at), "fn" | "const")) {
                    let traits =
                        self.index.traits.entry(tokens.text(member + 1).into()).or_default();
                    traits.insert((tokens.text(name).into(), package));
                }
            }
            "enum" => variants.extend(
                members.filter(|&at| tokens[at].is_word()).map(|at| tokens.text(at).into()),
            ),
            _ => {}
        }
        if matches!(keyword, "struct" | "type")
            && tokens.text(name + 1) == "<"
            && tokens.text(name + 2).starts_with('\'')
        {
            self.index.borrowers.insert((items.context.scope, tokens.text(name).into()));
        }
        if matches!(keyword, "struct" | "enum") && !items.is_doubtful() {
            items.types.insert(tokens.text(name), anchor);
        }
        let namespace = if matches!(keyword, "fn" | "const" | "static") {
            Namespace::Value
        } else {
            Namespace::Type
        };
        let mark = match () {
            () if items.item.attributes.is_kernel => Mark::Kernel,
            () if is_device => Mark::Device(package),
            () => Mark::Plain,
        };
        let kind = match keyword {
            _ if tokens.text(name + 1) == "<" => UnitKind::Other,
            "fn" if !(at..end).any(|at| matches!(tokens.text(at), "impl" | "!")) => {
                UnitKind::Function
            }
            "const" | "static" if tokens.text(at + 1) != "mut" => UnitKind::Constant,
            "struct" | "enum" | "type" => UnitKind::Type,
            _ => UnitKind::Other,
        };
        let number =
            matches!(mark, Mark::Device(_)).then_some(self.index[items.context.scope].device_items);
        self.bind(
            name,
            BindingKind::Item(Item {
                namespace,
                mark,
                kind,
                has_bare_mark: is_lone && items.item.attributes.is_bare,
                number,
                variants,
            }),
            items,
        );
    }

    /// Deals with what starts at a token. Gives the last token of that, and whether it ends an item.
    fn step(&mut self, at: usize, items: &mut Items) -> (usize, bool) {
        let tokens = self.tokens;
        match [tokens.text(at), tokens.text(at + 1), tokens.text(at + 2)] {
            ["#", "[", _] => {
                items.item.attributes.add(tokens, at + 1);
                (tokens[at + 1].last, false)
            }
            ["#", "!", "["] => {
                items.item.attributes.add(tokens, at + 2);
                if !items.item.attributes.conditions.is_empty() || items.item.attributes.is_unknown
                {
                    self.doubt_module(items.context.scope);
                }
                items.context.conditions = items.inner().conditions;
                let package =
                    items.context.package.map(|it| (it, items.context.conditions.clone()));
                self.index.packages.extend(package);
                (tokens[at + 2].last, true)
            }
            ["pub", next, _] => {
                let mut modules = self.index.modules(items.context.scope);
                items.item.is_restricted = tokens.text(at + 2) == "in";
                let within = match [next, tokens.text(at + 2)] {
                    ["(", "self"] => modules.next(),
                    ["(", "super"] => modules.nth(1),
                    _ => None,
                };
                items.item.visibility =
                    Some(Visibility { within: within.unwrap_or_default(), is_public: next != "(" });
                (at, false)
            }
            ["macro_rules", "!", _] if at + 3 < items.range.end => {
                self.note_macro(at + 2, items);
                (tokens[at + 3].last, true)
            }
            [name, "!", "(" | "[" | "{"] if tokens[at].is_word() && !is_keyword(name) => {
                self.note_call(at, items);
                (tokens[at + 2].last, items.item.keyword.is_none())
            }
            ["mod", _, ";" | "{"] => {
                self.module(at + 1, items);
                (tokens[at + 2].last, true)
            }
            ["use", next, _] if next != "<" => {
                let end = tokens.find(at..items.range.end, &[";"]).unwrap_or(at);
                let visibility = self.visibility(items);
                let is_doubtful = items.is_doubtful() || items.item.attributes.may_have_macro;
                let declaration = imports::Declaration {
                    scope: items.context.scope,
                    place: self.place(at),
                    visibility,
                    is_doubtful,
                };
                declaration.read(self.index, tokens, at + 1..end, &[]);
                (end, true)
            }
            ["extern", "crate", _] => {
                let end = tokens.find(at..items.range.end, &[";"]).unwrap_or(at + 3);
                self.index.crates.insert(tokens.text(end - 1).into());
                (end, true)
            }
            [open @ ("{" | "(" | "["), ..] => {
                self.block(at, items);
                (tokens[at].last, open == "{")
            }
            [text, ..] => (at, text == ";"),
        }
    }

    /// Notes that a module's own `#![cfg]` may remove it.
    fn doubt_module(&mut self, module: ScopeId) {
        let Scope { parent: Some(parent), ref name, .. } = self.index[module] else { return };
        let name = name.clone();
        for binding in self.index.scopes[parent.0].names.get_mut(&name).into_iter().flatten() {
            binding.is_doubtful |= matches!(binding.kind, BindingKind::Module(it) if it == module);
        }
    }

    /// Reads some brackets, if they may hold device code or what bears on it.
    fn block(&mut self, open: usize, items: &Items) {
        let (tokens, inside) = (self.tokens, self.tokens.inside(open));
        let is_foreign = (1..=2).any(|back| open >= back && tokens.text(open - back) == "extern");
        if is_foreign {
            let words = tokens.words(inside).map(String::from);
            return self.index.scopes[items.context.scope.0].macro_words.extend(words);
        }
        let is_needed = |at: usize| match tokens.text(at) {
            "!" => self.index.macros.contains_key(tokens.text(at - 1)),
            text => matches!(text, "#" | "mod" | "use" | "macro_rules"),
        };
        if inside.clone().any(is_needed) && !items.item.attributes.is_unknown {
            let has_members =
                items.item.keyword.is_some_and(|at| matches!(tokens.text(at), "impl" | "trait"));
            let kind = if has_members { ScopeKind::Members } else { ScopeKind::Block };
            let context = self.new_scope(kind, "", items.inner());
            self.scope(inside, tokens.bytes(open), context);
        }
    }

    fn module(&mut self, name: usize, items: &Items) {
        let (tokens, place, text) = (self.tokens, self.place(name), self.tokens.text(name));
        let Attributes { is_device, conditions, path, is_unknown, .. } = &items.item.attributes;
        let mut context = self.new_scope(ScopeKind::Module, text, items.inner());
        self.bind(name, BindingKind::Module(context.scope), items);
        let [explicit, usual] = context.directories.clone();
        if *is_unknown {
            return self.index.scopes[context.scope.0].is_open = true;
        }
        if tokens.text(name + 1) == ";" {
            let (path, subdirectory) = match (path, usual.join(format!("{text}.rs"))) {
                (Some(path), _) => (explicit.join(path), ""),
                (None, beside) if beside.is_file() => (beside, text),
                (None, _) => (usual.join(text).join("mod.rs"), ""),
            };
            return file(self.index, self.calls, &path, context, Some(place), subdirectory);
        }
        let directory = path.as_ref().map_or_else(|| usual.join(text), |path| explicit.join(path));
        context.directories = [directory.clone(), directory];
        // A device module's tests are not device code.
        if *is_device || items.is_device() && !conditions.iter().any(|it| it == "test") {
            self.index.packages.insert(place, context.conditions.clone());
            context.package = Some(place);
            self.mark(name - 1, place);
        }
        // Its own name stands inside it, as its package does.
        self.scope(tokens.inside(name + 1), place.offset..tokens.bytes(name + 1).end, context);
    }

    fn note_call(&mut self, name: usize, items: &Items) {
        let (tokens, place, context) = (self.tokens, self.place(name), items.in_place());
        if tokens.text(name) == "include" {
            // A string literal, or a `concat!` of those and of `env!`.
            let part = |at: usize| match tokens.string(at)? {
                name if tokens.text(at - 3) == "env" => std::env::var(name).ok(),
                text => Some(text.into()),
            };
            let path = self.index.files[self.file].path.with_file_name("");
            let path = path.join(String::from_iter(tokens.inside(name + 2).filter_map(part)));
            return file(
                self.index,
                self.calls,
                &path,
                Context { package: None, ..context },
                Some(place),
                "",
            );
        }
        // Only a whole statement or item can make items.
        let is_whole =
            name == items.range.start || matches!(tokens.text(name - 1), ";" | "}" | "]" | ":");
        if is_whole && items.item.keyword.is_none() {
            let words = tokens.words(tokens.inside(name + 2)).map(String::from).collect();
            let (name, arguments) = (tokens.text(name).into(), tokens.bytes(name + 2));
            self.calls.push(Call { name, place, arguments, words, context });
        }
    }

    /// An impl for a type beside it is wanted only with that type.
    fn note_impl(&mut self, header: Range<usize>, package: Place, types: &BTreeMap<&str, Place>) {
        let tokens = self.tokens;
        let after_for =
            tokens.outermost(header.clone()).filter(|&at| tokens.text(at) == "for").last();
        let mut depth = 0;
        let own_type = (after_for.unwrap_or(header.start) + 1..header.end).find(|&at| {
            depth += i32::from(tokens.text(at) == "<")
                - i32::from(tokens.text(at) == ">" && tokens.text(at - 1) != "-");
            depth == 0 && tokens[at].is_word()
        });
        let own_type =
            own_type.and_then(|at| Some((at..at + 1, Some(*types.get(tokens.text(at))?))));
        let (words, declared) = own_type.unwrap_or((header, None));
        for word in tokens.words(words) {
            self.index.impls.entry(word.into()).or_default().insert((package, declared));
        }
    }

    fn note_macro(&mut self, name: usize, items: &Items) {
        let (tokens, start, rules) = (self.tokens, self.place(name), self.tokens.bytes(name + 1));
        let words = tokens.words(tokens.inside(name + 1)).map(String::from).collect();
        let scope = start..items.context.macros_end.unwrap_or(start);
        let (is_device, is_conditional) = (items.is_device(), items.is_doubtful());
        let known = self.index.macros.entry(tokens.text(name).into()).or_default();
        known.push(Macro { scope, rules, is_device, is_conditional, words });
        if items.item.attributes.is_exported {
            let binding = Binding {
                place: start,
                visibility: Visibility::default(),
                is_doubtful: false,
                kind: BindingKind::Macro,
            };
            self.index.bind(ScopeId::ROOT, tokens.text(name), binding);
        }
    }
}

/// Of those that a `!` can follow.
fn is_keyword(word: &str) -> bool {
    matches!(word, "if" | "while" | "match" | "return" | "break" | "in")
}
