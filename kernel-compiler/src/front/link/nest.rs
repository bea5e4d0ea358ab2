//! A device module and the modules inside it, which are linked as one.
//!
//! A parent and its children often use each other, so their macros would wait for each other for ever. All
//! their source is in sight, so the paths between them are followed here and not by rustc.

use proc_macro2::Span;
use syn::{Item, Visibility};

use super::IMPLS;
use crate::front::library::names;
use crate::front::syntax::scope::{Imports, Path, Segment};
use crate::front::syntax::{is_capitalised, is_value, item_ident, item_visibility, name};

/// The most imports that one path may lead through. rustc refuses a circle of them.
const MAX_IMPORTS: usize = 32;

/// The outermost module, then those inside it. An empty one is left out.
pub struct Nest<'a> {
    modules: Vec<Module<'a>>,
}

struct Module<'a> {
    items: &'a [Item],
    /// Itself, then the modules around it.
    ancestors: Vec<usize>,
    children: Vec<(&'a syn::ItemMod, usize)>,
    imports: Vec<(&'a Visibility, Imports)>,
    /// The modules of the nest that it imports by a glob.
    globs: Vec<(&'a Visibility, usize)>,
}

/// Where a path leads.
pub(super) enum Target {
    /// The item at this position of that module.
    Item { module: usize, position: usize },
    /// A module's [`IMPLS`].
    Impls(usize),
    /// Out of the nest, by this path from the outermost module.
    Outside(Path),
}

impl<'a> Module<'a> {
    fn new(items: &'a [Item], ancestors: Vec<usize>) -> Self {
        let uses = items.iter().filter(|item| matches!(item, Item::Use(_)));
        let imports = uses.map(|item| (item_visibility(item), Imports::of([item]))).collect();
        Module { items, ancestors, children: Vec::new(), imports, globs: Vec::new() }
    }
}

impl<'a> Nest<'a> {
    /// Takes the items of the outermost module.
    pub fn new(items: &'a [Item]) -> Self {
        let (mut modules, mut next) = (vec![Module::new(items, vec![0])], 0);
        while next < modules.len() {
            for item in modules[next].items {
                if let Item::Mod(child @ syn::ItemMod { content: Some((_, items)), .. }) = item
                    && !items.is_empty()
                {
                    let index = modules.len();
                    modules[next].children.push((child, index));
                    modules
                        .push(Module::new(items, [&[index], &*modules[next].ancestors].concat()));
                }
            }
            next += 1;
        }
        let mut nest = Nest { modules };
        while nest.modules.len() > 1 && nest.find_globs() {}
        nest
    }

    /// Follows the globs, which may lead through each other. Tells whether that found more modules.
    fn find_globs(&mut self) -> bool {
        let mut grew = false;
        for module in 0..self.modules.len() {
            let found = self.globs(module).filter_map(|(visibility, _, target)| match target {
                Target::Impls(source) => Some((visibility, source)),
                _ => None,
            });
            let found: Vec<_> = found.collect();
            if found.len() > self.modules[module].globs.len() {
                (self.modules[module].globs, grew) = (found, true);
            }
        }
        grew
    }

    /// Each glob of a module, and where its [`IMPLS`] would be.
    fn globs(&self, module: usize) -> impl Iterator<Item = (&'a Visibility, &Path, Target)> {
        self.modules[module].imports.iter().flat_map(move |(visibility, imports)| {
            imports.globs.iter().map(move |glob| {
                let impls = Segment::new(&syn::Ident::new(IMPLS, Span::call_site()));
                (*visibility, glob, self.resolve(module, &glob.join(&[impls])))
            })
        })
    }

    /// Whether the outermost module can name all that the others do. It cannot if one of them has a glob of
    /// a user's module that is outside.
    pub fn is_closed(&self) -> bool {
        (1..self.modules.len()).flat_map(|module| self.globs(module)).all(|(_, glob, target)| {
            !matches!(target, Target::Outside(_))
                || is_capitalised(&glob.last().name)
                || names::is_library_module(glob)
        })
    }

    /// The items of each module. A module is known by its position among these.
    pub fn modules(&self) -> impl ExactSizeIterator<Item = &'a [Item]> {
        self.modules.iter().map(|module| module.items)
    }

    /// Declarations for the names of the standard library that a module has by way of another's imports.
    pub(super) fn inherited_imports(&self, module: usize) -> Vec<Item> {
        let others = self.modules.iter().enumerate().filter(|other| other.0 != module);
        let named = others.flat_map(|(_, other)| &other.imports).flat_map(|each| &each.1.named);
        let mut wanted: Vec<&str> = named.map(|import| import.0.as_str()).collect();
        wanted.sort_unstable();
        wanted.dedup();
        let declare = |name: &str| {
            let ident: syn::Ident = syn::parse_str(name).ok()?;
            match self
                .resolve(module, &Path { global: false, segments: vec![Segment::new(&ident)] })
            {
                Target::Outside(path)
                    if path.segments.len() > 1 && names::is_library_crate(path.name(0)) =>
                {
                    let path = path.segments.iter().map(|segment| &segment.ident);
                    Some(syn::parse_quote!(use #(#path)::* as #ident;))
                }
                _ => None,
            }
        };
        wanted.into_iter().filter_map(declare).collect()
    }

    /// How many modules are around this one.
    pub fn depth(&self, module: usize) -> usize {
        self.modules[module].ancestors.len() - 1
    }

    /// Whether `inner` is `outer`, or is inside it.
    pub(super) fn encloses(&self, outer: usize, inner: usize) -> bool {
        self.modules[inner].ancestors.contains(&outer)
    }

    /// Follows a path that is written in a module.
    pub(super) fn resolve(&self, module: usize, path: &Path) -> Target {
        self.follow(module, path.clone(), 0)
    }

    fn follow(&self, module: usize, path: Path, imports: usize) -> Target {
        let within = |module| self.follow(module, path.after(1), imports);
        match (path.name(0), self.modules[module].ancestors.get(1)) {
            _ if path.global || imports > MAX_IMPORTS => Target::Outside(path),
            (IMPLS, _) => Target::Impls(module),
            ("self", _) if path.segments.len() > 1 => within(module),
            ("super", Some(&parent)) if path.segments.len() > 1 => within(parent),
            _ => self
                .find(module, module, &path, imports, &mut Vec::new())
                .unwrap_or(Target::Outside(path)),
        }
    }

    /// Seeks a path's first name among what `viewer` can see of a module.
    fn find(
        &self,
        module: usize,
        viewer: usize,
        path: &Path,
        imports: usize,
        searched: &mut Vec<(usize, usize)>,
    ) -> Option<Target> {
        if searched.contains(&(module, viewer)) {
            return None;
        }
        searched.push((module, viewer));
        let (own, first, is_whole) =
            (&self.modules[module], path.name(0), path.segments.len() == 1);
        let seen =
            |visibility, target| self.is_visible(visibility, module, viewer).then_some(target);
        let is_it = |item: &Item| {
            item_ident(item).is_some_and(|ident| name(ident) == first)
                && (is_whole || !is_value(item))
        };
        if let Some(position) = own.items.iter().position(is_it) {
            return seen(item_visibility(&own.items[position]), Target::Item { module, position });
        }
        if let Some(&(child, index)) =
            own.children.iter().find(|child| !is_whole && name(&child.0.ident) == first)
        {
            return seen(&child.vis, self.follow(index, path.after(1), imports));
        }
        for (visibility, declaration) in &own.imports {
            // In `use noise::noise`, the function does not hide the module.
            let is_it = |(name, import): &&(String, Path)| {
                name == first && (is_whole || import.name(0) != first)
            };
            if let Some((_, import)) = declaration.named.iter().find(is_it) {
                let path = import.join(&path.segments[1..]);
                return seen(visibility, self.follow(module, path, imports + 1));
            }
        }
        // A glob passes on only what both its own module and the viewer can see.
        let both = *own.ancestors.iter().find(|&&outer| self.encloses(outer, viewer))?;
        own.globs
            .iter()
            .filter(|(visibility, _)| self.is_visible(visibility, module, viewer))
            .find_map(|&(_, source)| self.find(source, both, path, imports, searched))
    }

    fn is_visible(&self, visibility: &Visibility, owner: usize, viewer: usize) -> bool {
        let levels = match visibility {
            Visibility::Public(_) => return true,
            Visibility::Restricted(to) if to.path.segments[0].ident == "crate" => return true,
            Visibility::Restricted(to) => {
                to.path.segments.iter().filter(|segment| segment.ident == "super").count()
            }
            Visibility::Inherited => 0,
        };
        self.modules[owner].ancestors.get(levels).is_none_or(|&outer| self.encloses(outer, viewer))
    }
}
