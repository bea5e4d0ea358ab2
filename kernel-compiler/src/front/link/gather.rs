//! Finds the paths that leave an item, with Rust's lexical scopes.

use std::rc::Rc;

use proc_macro2::TokenStream;
use rustc_hash::{FxHashMap, FxHashSet};
use syn::visit::{self, Visit};

use super::guard::{self, Variables};
use super::{IMPLS, Request, UnitId};
use crate::front::error::Error;
use crate::front::library::names::{self, Position};
use crate::front::syntax::macros::{self, Expansion};
use crate::front::syntax::scope::{Declared, Imports, Lookup, Path, Scope, Segment};
use crate::front::syntax::{block_items, is_capitalised, is_path_pattern, name};

/// An item of the module, by position, or `None` for one inside a body.
pub type Sibling = Option<usize>;

/// What one item mentions.
#[derive(Default)]
pub struct Mentions {
    pub siblings: Vec<usize>,
    pub requests: Vec<Request>,
    /// The first segments of the paths that are not in a bound or an impl's trait.
    pub non_traits: FxHashSet<String>,
    /// What may be members of traits.
    pub members: FxHashSet<String>,
    /// Code for rustc to check, besides the requests' guesses.
    pub guards: TokenStream,
    pub errors: Vec<Error>,
}

pub struct Gatherer {
    module: UnitId,
    scope: Rc<Scope<Sibling>>,
    generics: Vec<String>,
    /// Each name's bindings in scope, innermost last. `None` is an item that hides the others.
    locals: FxHashMap<String, Vec<Option<usize>>>,
    declared: Vec<String>,
    variables: Variables,
    /// Whether the pattern being visited may fail to match.
    refutable: bool,
    seen: FxHashSet<String>,
    found: Mentions,
}

impl Gatherer {
    pub fn gather(
        module: UnitId,
        scope: &Rc<Scope<Sibling>>,
        visit: impl FnOnce(&mut Gatherer),
    ) -> Mentions {
        let mut gatherer = Gatherer {
            module,
            scope: scope.clone(),
            generics: Vec::new(),
            locals: FxHashMap::default(),
            declared: Vec::new(),
            variables: Variables::default(),
            refutable: false,
            seen: FxHashSet::default(),
            found: Mentions::default(),
        };
        visit(&mut gatherer);
        gatherer.found.guards.extend(gatherer.variables.guard());
        gatherer.found
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let (declared, generics, scope) =
            (self.declared.len(), self.generics.len(), self.scope.clone());
        self.variables.open();
        visit(self);
        self.variables.close();
        for name in self.declared.drain(declared..) {
            self.locals.get_mut(&name).and_then(Vec::pop);
        }
        self.generics.truncate(generics);
        self.scope = scope;
    }

    fn declare(&mut self, name: String, binding: Option<usize>) {
        self.locals.entry(name.clone()).or_default().push(binding);
        self.declared.push(name);
    }

    fn declare_generics(&mut self, generics: &syn::Generics) {
        self.generics.extend(generics.type_params().map(|param| name(&param.ident)));
        self.generics.extend(generics.const_params().map(|param| name(&param.ident)));
    }

    fn local(&self, ident: &syn::Ident) -> Option<usize> {
        *self.locals.get(&name(ident))?.last()?
    }

    fn pattern(&mut self, pat: &syn::Pat, refutable: bool) {
        let outer = std::mem::replace(&mut self.refutable, refutable);
        self.visit_pat(pat);
        self.refutable = outer;
    }

    fn written(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path, position: Position) {
        path.segments.iter().for_each(|segment| self.visit_path_arguments(&segment.arguments));
        if path.segments.len() > 1 || qself.is_some() {
            self.found.members.extend(path.segments.last().map(|segment| name(&segment.ident)));
        }
        match qself {
            None => self.path(Path::new(path, usize::MAX), position),
            Some(qself) => {
                self.visit_type(&qself.ty);
                if qself.position > 0 {
                    self.path(Path::new(path, qself.position), Position::Trait);
                }
            }
        }
    }

    fn path(&mut self, path: Path, position: Position) {
        let first = path.name(0);
        if first == "Self"
            || (first == "self" && path.segments.len() == 1)
            || self.generics.iter().any(|name| name == first)
        {
            return;
        }
        if position != Position::Trait {
            self.found.non_traits.insert(first.into());
        }
        // Until the enum has been fetched, any name that looks like a variant may be one of a glob's.
        let is_lone_capital =
            position == Position::Value && path.segments.len() == 1 && is_capitalised(first);
        let looks_like_variant = is_lone_capital && first.contains(char::is_lowercase);
        let (path, imported) =
            match self.scope.lookup(path, &|glob, name| self.provides(glob, name)) {
                Lookup::Item(sibling, _) => return self.found.siblings.extend(sibling),
                Lookup::Outside(path, imported) => (path, imported),
            };
        let mut item = path.prefix(path.item_len());
        let guess = match names::builtin(&path, position, imported) {
            Some(builtin) => match guard::familiar(&path, &builtin) {
                None => return,
                guess => guess,
            },
            None if looks_like_variant && !imported && self.imports_variants() => return,
            // One in capitals is a constant if any device item answers to it.
            None if is_lone_capital && !imported && self.imports_variants() => {
                Some(TokenStream::new())
            }
            None => None,
        };
        let (key, module) = (item.text(), self.module);
        if self.seen.insert(key.clone()) {
            let last_resort = names::last_resort(&path).map(|entry| guard::glam(&path, entry));
            // Only by `self::` may an import reach a device module that hides one of the prelude's.
            if guess.is_none()
                && !imported
                && item.segments.len() > 1
                && names::is_prelude_module(item.name(0))
            {
                item.segments.insert(0, Segment::new(&syn::Ident::new("self", item.span())));
            }
            self.found.requests.push(Request {
                path: item,
                key,
                module,
                position,
                guess,
                last_resort,
            });
        }
    }

    /// Whether a glob can be seen to import a name.
    fn provides(&self, glob: &Lookup<Sibling>, name: &str) -> bool {
        match glob {
            Lookup::Outside(glob, _) => names::glob_provides(glob, name),
            Lookup::Item(_, path) => {
                let mut items = self.scope.ancestors().flat_map(|scope| &scope.items);
                items
                    .find(|item| item.name == path.name(0))
                    .is_some_and(|item| item.variants.iter().any(|variant| variant == name))
            }
        }
    }

    /// Whether a glob in scope imports the variants of one of the user's enums.
    fn imports_variants(&self) -> bool {
        let mut globs = self.scope.ancestors().flat_map(|scope| &scope.imports.globs);
        globs.any(|glob| {
            is_capitalised(&glob.last().name)
                && matches!(self.scope.lookup(glob.clone(), &|_, _| false), Lookup::Outside(..))
                && names::builtin(glob, Position::Type, true).is_none()
        })
    }

    /// Takes in what an import brings without being named again: a trait, or a module's impls.
    pub fn import(&mut self, path: &Path) {
        if is_capitalised(&path.last().name) {
            return self.path(path.clone(), Position::Trait);
        }
        let mut impls = path.clone();
        impls.segments.push(Segment::new(&syn::Ident::new(IMPLS, path.span())));
        self.path(impls, Position::Value);
    }

    fn enter_items(&mut self, block: &syn::Block) {
        let items = block_items(&block.stmts);
        if items.clone().next().is_none() {
            return;
        }
        let scope = Scope {
            parent: Some(self.scope.clone()),
            items: items.clone().filter_map(|item| Declared::of(item, None)).collect(),
            imports: Imports::of(items),
        };
        let scope = Rc::new(scope);
        self.scope = scope.clone();
        let values = scope.items.iter().filter(|item| item.is_value).map(|item| &item.name);
        values
            .chain(scope.imports.named.iter().map(|import| &import.0))
            .for_each(|name| self.declare(name.clone(), None));
        let named = scope
            .imports
            .named
            .iter()
            .map(|import| &import.1)
            .filter(|path| is_capitalised(&path.last().name));
        named.chain(&scope.imports.unnamed).for_each(|path| self.import(path));
        for glob in &scope.imports.globs {
            let is_library = matches!(scope.lookup(glob.clone(), &|_, _| false), Lookup::Outside(path, _) if names::is_library_module(&path));
            if is_capitalised(&glob.last().name) {
                self.import(glob);
            } else if !is_library {
                let message = "inside device code a glob hides which names it imports; list them, or move the `use` out of the function";
                self.found.errors.push(Error::unsupported(glob.span(), message));
            }
        }
    }
}

impl<'ast> Visit<'ast> for Gatherer {
    fn visit_attribute(&mut self, _: &'ast syn::Attribute) {}

    fn visit_item(&mut self, item: &'ast syn::Item) {
        let generics = match item {
            syn::Item::Fn(item) => &item.sig.generics,
            syn::Item::Const(item) => &item.generics,
            syn::Item::Static(_) => &syn::Generics::default(),
            syn::Item::Struct(item) => &item.generics,
            syn::Item::Enum(item) => &item.generics,
            syn::Item::Trait(item) => &item.generics,
            syn::Item::Type(item) => &item.generics,
            syn::Item::Impl(item) => &item.generics,
            syn::Item::Mod(item) => {
                let message = "device code cannot have a module inside a function; move it out and mark it `#[device]`";
                return self.found.errors.push(Error::unsupported(item.ident.span(), message));
            }
            _ => return,
        };
        let outer = (std::mem::take(&mut self.locals), std::mem::take(&mut self.generics));
        self.scoped(|this| {
            this.declare_generics(generics);
            if let syn::Item::Impl(syn::ItemImpl { trait_: Some((_, path, _)), .. }) = item {
                this.written(None, path, Position::Trait);
            }
            visit::visit_item(this, item);
        });
        (self.locals, self.generics) = outer;
    }

    /// Paths are reached through what holds them, which tells their position.
    fn visit_path(&mut self, _: &'ast syn::Path) {}

    fn visit_impl_item_fn(&mut self, item: &'ast syn::ImplItemFn) {
        self.scoped(|this| visit::visit_impl_item_fn(this, item));
    }

    fn visit_trait_item_fn(&mut self, item: &'ast syn::TraitItemFn) {
        self.scoped(|this| visit::visit_trait_item_fn(this, item));
    }

    fn visit_generics(&mut self, generics: &'ast syn::Generics) {
        self.declare_generics(generics);
        visit::visit_generics(self, generics);
    }

    fn visit_trait_bound(&mut self, bound: &'ast syn::TraitBound) {
        self.written(None, &bound.path, Position::Trait);
    }

    fn visit_type_path(&mut self, ty: &'ast syn::TypePath) {
        self.written(ty.qself.as_ref(), &ty.path, Position::Type);
    }

    fn visit_expr_path(&mut self, expr: &'ast syn::ExprPath) {
        match expr
            .path
            .get_ident()
            .filter(|_| expr.qself.is_none())
            .and_then(|ident| Some((ident, self.local(ident)?)))
        {
            Some((ident, binding)) => self.variables.mention(ident, binding),
            None => self.written(expr.qself.as_ref(), &expr.path, Position::Value),
        }
    }

    fn visit_expr_call(&mut self, call: &'ast syn::ExprCall) {
        // A macro's variable does not hide its caller's function.
        if let syn::Expr::Path(path) = &*call.func
            && let Some(ident) = path.path.get_ident().filter(|ident| self.local(ident).is_some())
        {
            self.variables.doubt(ident);
        }
        visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &'ast syn::ExprMethodCall) {
        self.found.members.insert(name(&call.method));
        visit::visit_expr_method_call(self, call);
    }

    fn visit_expr_struct(&mut self, expr: &'ast syn::ExprStruct) {
        self.written(expr.qself.as_ref(), &expr.path, Position::Value);
        visit::visit_expr_struct(self, expr);
    }

    fn visit_pat_struct(&mut self, pat: &'ast syn::PatStruct) {
        self.written(pat.qself.as_ref(), &pat.path, Position::Value);
        visit::visit_pat_struct(self, pat);
    }

    fn visit_pat_tuple_struct(&mut self, pat: &'ast syn::PatTupleStruct) {
        self.written(pat.qself.as_ref(), &pat.path, Position::Value);
        visit::visit_pat_tuple_struct(self, pat);
    }

    fn visit_pat_ident(&mut self, pat: &'ast syn::PatIdent) {
        if is_path_pattern(pat, self.refutable) {
            return self.written(None, &pat.ident.clone().into(), Position::Value);
        }
        if (self.refutable || self.local(&pat.ident).is_some())
            && !is_capitalised(&name(&pat.ident))
        {
            self.variables.doubt(&pat.ident);
        }
        let binding = self.variables.bind(&pat.ident);
        self.declare(name(&pat.ident), Some(binding));
        visit::visit_pat_ident(self, pat);
    }

    fn visit_block(&mut self, block: &'ast syn::Block) {
        self.scoped(|this| {
            this.enter_items(block);
            visit::visit_block(this, block);
        });
    }

    fn visit_local(&mut self, local: &'ast syn::Local) {
        local.init.iter().for_each(|init| self.visit_local_init(init));
        self.pattern(&local.pat, local.init.as_ref().is_some_and(|init| init.diverge.is_some()));
    }

    fn visit_expr_let(&mut self, test: &'ast syn::ExprLet) {
        self.visit_expr(&test.expr);
        self.pattern(&test.pat, true);
    }

    fn visit_expr_if(&mut self, branch: &'ast syn::ExprIf) {
        self.scoped(|this| {
            this.visit_expr(&branch.cond);
            this.visit_block(&branch.then_branch);
        });
        branch.else_branch.iter().for_each(|(_, otherwise)| self.visit_expr(otherwise));
    }

    fn visit_expr_while(&mut self, repeat: &'ast syn::ExprWhile) {
        self.scoped(|this| visit::visit_expr_while(this, repeat));
    }

    fn visit_expr_for_loop(&mut self, repeat: &'ast syn::ExprForLoop) {
        self.visit_expr(&repeat.expr);
        self.scoped(|this| {
            this.pattern(&repeat.pat, false);
            this.visit_block(&repeat.body);
        });
    }

    fn visit_expr_closure(&mut self, closure: &'ast syn::ExprClosure) {
        self.scoped(|this| visit::visit_expr_closure(this, closure));
    }

    fn visit_arm(&mut self, arm: &'ast syn::Arm) {
        self.scoped(|this| {
            this.pattern(&arm.pat, true);
            arm.guard.iter().for_each(|(_, guard)| this.visit_expr(guard));
            this.visit_expr(&arm.body);
        });
    }

    fn visit_macro(&mut self, mac: &'ast syn::Macro) {
        if let Some(ident) = mac.path.get_ident()
            && self.seen.insert(format!("{ident}!"))
        {
            self.found.guards.extend(guard::standard_macro(ident));
        }
        // What does not expand is an error only if a kernel reaches it.
        match macros::expand(mac) {
            Ok(Expansion::Expr(expr) | Expansion::Debug(expr)) => self.visit_expr(&expr),
            Ok(Expansion::Panic(message) | Expansion::Print(_, message)) => {
                message.args.iter().for_each(|arg| self.visit_expr(arg))
            }
            Err(_) => {}
        }
    }
}
