//! Finds the paths that leave an item, with Rust's lexical scopes.

use std::rc::Rc;

use proc_macro2::TokenStream;
use rustc_hash::{FxHashMap, FxHashSet};
use syn::visit::{self, Visit};

use super::guard::{self, Variables};
use super::{IMPLS, Otherwise, Part, Request, Role, hints};
use crate::front::library::names::{self, Meaning, Position};
use crate::front::syntax::attributes::entries;
use crate::front::syntax::macros::{self, Expansion};
use crate::front::syntax::scope::{Declared, Imports, Lookup, Path, Scope, Segment};
use crate::front::syntax::{block_items, is_capitalised, is_path_pattern, name, returns_opaque};
use crate::front::ty::Head;

/// An item of the module, by position, or `None` for one inside a body.
pub type Sibling = Option<usize>;

/// What one item mentions.
#[derive(Default)]
pub struct Mentions {
    pub siblings: Vec<(usize, Role)>,
    pub requests: Vec<(Request, Role)>,
    /// Those that may be device code.
    pub parts: Vec<Part>,
    /// What may be members of traits.
    pub members: FxHashSet<String>,
    /// The greatest role in which one of those is mentioned, short of an owner's.
    pub member_role: Role,
}

pub struct Gatherer<'a> {
    scope: Rc<Scope<Sibling>>,
    /// The imports of the outermost scope that stand around the package, and that rustc has yet to confirm.
    guessed: &'a [(String, Path)],
    role: Role,
    /// The part under way, unless it is host code.
    part: Option<Part>,
    generics: Vec<String>,
    /// Those inside the function, which rustc cannot be asked about.
    modules: Vec<String>,
    /// Each name's bindings in scope, innermost last. `None` is an item that hides the others.
    locals: FxHashMap<String, Vec<Option<usize>>>,
    declared: Vec<String>,
    variables: Variables,
    /// Whether the pattern being visited may fail to match.
    refutable: bool,
    /// Of each request, by its key.
    positions: FxHashMap<String, usize>,
    found: Mentions,
}

impl<'a> Gatherer<'a> {
    pub fn gather(
        scope: &Rc<Scope<Sibling>>,
        guessed: &'a [(String, Path)],
        visit: impl FnOnce(&mut Gatherer),
    ) -> Mentions {
        let mut gatherer = Gatherer {
            scope: scope.clone(),
            guessed,
            role: Role::Interface,
            part: None,
            generics: Vec::new(),
            modules: Vec::new(),
            locals: FxHashMap::default(),
            declared: Vec::new(),
            variables: Variables::default(),
            refutable: false,
            positions: FxHashMap::default(),
            found: Mentions::default(),
        };
        visit(&mut gatherer);
        gatherer.found
    }

    /// Visits a function, a field or whatever else is checked by itself.
    fn part(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = (self.part.replace(Part::default()), std::mem::take(&mut self.variables));
        self.scoped(visit);
        let variables = std::mem::replace(&mut self.variables, outer.1);
        if let Some(mut part) = std::mem::replace(&mut self.part, outer.0) {
            part.guards.extend(variables.guard());
            self.found.parts.push(part);
        }
    }

    fn in_role(&mut self, role: Role, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.role, role);
        visit(self);
        self.role = outer;
    }

    fn function(&mut self, signature: &syn::Signature, body: Option<&syn::Block>) {
        self.part(|this| {
            this.visit_signature(signature);
            // Users of these depend on what the body gives.
            let is_open = signature.constness.is_some() || returns_opaque(signature);
            let role = if is_open { this.role } else { Role::Body };
            this.in_role(role, |this| body.into_iter().for_each(|body| this.visit_block(body)));
        });
    }

    /// `request` is called only the first time.
    fn request(&mut self, key: String, request: impl FnOnce() -> Request) {
        let requests = &mut self.found.requests;
        let at = *self.positions.entry(key.clone()).or_insert_with(|| {
            requests.push((Request { key, ..request() }, self.role));
            requests.len() - 1
        });
        requests[at].1 = requests[at].1.max(self.role);
        if let Some(part) = self.part.as_mut().filter(|part| !part.requests.contains(&at)) {
            part.requests.push(at);
        }
    }

    /// Has rustc confirm something about a name, if any part that mentions it may be device code.
    fn confirm(&mut self, key: String, ident: &syn::Ident, guard: impl FnOnce() -> TokenStream) {
        let path = Path { global: false, segments: vec![Segment::new(ident)] };
        self.request(key, || Request::new(&path, Otherwise::SurelyLibrary(guard())));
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

    fn member(&mut self, ident: &syn::Ident) {
        self.found.members.insert(name(ident));
        self.found.member_role = self.found.member_role.max(self.role.min(Role::Interface));
    }

    fn written(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path, position: Position) {
        path.segments.iter().for_each(|segment| self.visit_path_arguments(&segment.arguments));
        let owner = path.segments.iter().nth_back(1).map(|segment| name(&segment.ident));
        if qself.is_some()
            || owner.is_some_and(|it| {
                is_capitalised(&it) || Head::named(&it).is_some() || it.ends_with("f16")
            })
        {
            path.segments.last().into_iter().for_each(|last| self.member(&last.ident));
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
        // Until the enum has been fetched, any name that looks like a variant may be one of a glob's.
        let is_lone_capital =
            position == Position::Value && path.segments.len() == 1 && is_capitalised(first);
        let start = path.prefix(1);
        let guessed = self.guessed_import(&path);
        let (path, imported) =
            match self.scope.lookup(path, &|glob, name| self.provides(glob, name)) {
                Lookup::Item(sibling, _) => {
                    return self.found.siblings.extend(sibling.map(|it| (it, self.role)));
                }
                Lookup::Outside(path, imported) => (path, imported),
            };
        if self.modules.iter().any(|module| module == path.name(0)) {
            return;
        }
        let builtin = names::builtin(&path, position, imported);
        let is_host = builtin.as_ref().is_none_or(|builtin| is_missing(&path, &builtin.meaning));
        if let Some(import) = guessed {
            let ident = &start.last().ident;
            let otherwise = match is_host {
                _ if hints::is_variant(import) && import.last().name == start.name(0) => {
                    Otherwise::Library(guard::comes_from(import.prefix(import.item_len()), ident))
                }
                true => return self.request_at(position, start.text(), &start, Otherwise::Host),
                false => Otherwise::Library(guard::same_item(import, ident)),
            };
            self.request_at(position, start.text(), &start, otherwise);
        }
        let mut item = path.prefix(path.item_len());
        let key = item.text();
        let otherwise = match builtin {
            // It may be the user's own.
            Some(_) if is_host && item.segments.len() == 1 => Otherwise::Host,
            Some(_) if is_host => {
                if position != Position::Trait {
                    self.part = None;
                }
                return;
            }
            Some(builtin) => match guard::familiar(&path, &builtin) {
                Some(guard) if item.segments.len() == 1 => Otherwise::Library(guard),
                Some(guard) => Otherwise::SurelyLibrary(guard),
                None if path.global => return,
                None => {
                    let first = &path.segments[0].ident;
                    return self.confirm(format!("{first}::"), first, || guard::built_in(first));
                }
            },
            None if is_lone_capital && !imported && self.enum_globs().next().is_some() => {
                // The guards stand outside the blocks.
                let outermost = self.enum_globs().filter(|it| it.0.parent.is_none());
                Otherwise::Library(
                    outermost.map(|it| guard::comes_from(it.1, &start.last().ident)).collect(),
                )
            }
            None => match names::last_resort(&path) {
                Some(entry) => Otherwise::Library(guard::glam(&path, entry)),
                None => Otherwise::Host,
            },
        };
        // Only by `self::` may an import reach a device module that hides one of the prelude's.
        if !imported && item.segments.len() > 1 && names::is_prelude_module(item.name(0)) {
            item.segments.insert(0, Segment::new(&syn::Ident::new("self", item.span())));
        }
        self.request_at(position, key, &item, otherwise);
    }

    fn request_at(&mut self, position: Position, key: String, path: &Path, otherwise: Otherwise) {
        // A bound that is host code is passed over, so it does not make its part host code.
        let is_optional = position == Position::Trait && matches!(otherwise, Otherwise::Host);
        let request = |this: &mut Self| this.request(key, || Request::new(path, otherwise));
        if is_optional { self.outside_parts(request) } else { request(self) }
    }

    fn outside_parts(&mut self, visit: impl FnOnce(&mut Self)) {
        let part = self.part.take();
        visit(self);
        self.part = part;
    }

    /// The import from around the package that a path starts with, if nothing in sight hides that.
    fn guessed_import(&self, path: &Path) -> Option<&'a Path> {
        let first = path.name(0);
        let import = self.guessed.iter().find(|import| import.0 == first && !path.global)?;
        let mut blocks = self.scope.ancestors().filter(|scope| scope.parent.is_some());
        let is_hidden = blocks.any(|scope| scope.imports.named.iter().any(|it| it.0 == first));
        (!is_hidden).then_some(&import.1)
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

    /// The globs in scope that import the variants of one of the user's enums, which is out of sight.
    fn enum_globs(&self) -> impl Iterator<Item = (&Scope<Sibling>, &Path)> {
        let globs = self
            .scope
            .ancestors()
            .flat_map(|scope| scope.imports.globs.iter().map(move |it| (scope, it)));
        globs.filter(|&(_, glob)| {
            is_capitalised(&glob.last().name)
                && matches!(self.scope.lookup(glob.clone(), &|_, _| false), Lookup::Outside(..))
                && names::builtin(glob, Position::Type, true).is_none()
        })
    }

    /// Takes in what an import brings without being named again: a trait, or a module's impls.
    pub fn import(&mut self, path: &Path) {
        let (mut path, mut position) = (path.clone(), Position::Trait);
        if !is_capitalised(&path.last().name) {
            path.segments.push(Segment::new(&syn::Ident::new(IMPLS, path.span())));
            position = Position::Value;
        }
        self.outside_parts(|this| this.path(path, position));
    }

    fn enter_items(&mut self, block: &syn::Block) {
        let items = block_items(&block.stmts);
        if items.clone().next().is_none() {
            return;
        }
        for item in items.clone() {
            if let syn::Item::Mod(module) = item {
                self.modules.push(name(&module.ident));
                self.part = None;
            }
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
        let enums = scope.imports.globs.iter().filter(|glob| is_capitalised(&glob.last().name));
        enums.for_each(|glob| self.import(glob));
        if scope.opaque_glob().is_some() {
            self.part = None;
        }
    }
}

fn is_missing(path: &Path, meaning: &Meaning) -> bool {
    matches!(meaning, Meaning::Missing) && names::primitive_behind(path).is_none()
}

impl<'ast> Visit<'ast> for Gatherer<'_> {
    fn visit_attribute(&mut self, attribute: &'ast syn::Attribute) {
        for derived in entries(std::slice::from_ref(attribute), "derive") {
            if let Some(ident) = derived.path().get_ident()
                && let Some(guard) = guard::standard_derive(ident)
            {
                self.confirm(format!("#{ident}"), ident, || guard);
            }
        }
    }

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
            _ => return,
        };
        let outer = (std::mem::take(&mut self.locals), std::mem::take(&mut self.generics));
        self.part(|this| {
            this.declare_generics(generics);
            match item {
                syn::Item::Fn(item) => this.function(&item.sig, Some(&item.block)),
                syn::Item::Impl(item) => {
                    // One in a body travels with that body.
                    let is_unit = this.scope.parent.is_none();
                    this.in_role(if is_unit { Role::Owner } else { this.role }, |this| {
                        this.visit_type(&item.self_ty);
                        item.trait_
                            .iter()
                            .for_each(|it| this.written(None, &it.1, Position::Trait));
                    });
                    this.visit_generics(generics);
                    item.items.iter().for_each(|member| this.part(|it| it.visit_impl_item(member)));
                }
                // It comes along with what it names, and brings the impls that are written for it.
                syn::Item::Type(item) if this.scope.parent.is_none() => {
                    this.visit_generics(generics);
                    this.in_role(Role::Owner, |this| this.visit_type(&item.ty));
                }
                _ => visit::visit_item(this, item),
            }
        });
        (self.locals, self.generics) = outer;
    }

    /// Paths are reached through what holds them, which tells their position.
    fn visit_path(&mut self, _: &'ast syn::Path) {}

    fn visit_impl_item_fn(&mut self, item: &'ast syn::ImplItemFn) {
        self.function(&item.sig, Some(&item.block));
    }

    fn visit_trait_item_fn(&mut self, item: &'ast syn::TraitItemFn) {
        self.function(&item.sig, item.default.as_ref());
    }

    fn visit_trait_item(&mut self, member: &'ast syn::TraitItem) {
        self.part(|this| visit::visit_trait_item(this, member));
    }

    fn visit_field(&mut self, field: &'ast syn::Field) {
        self.part(|this| this.visit_type(&field.ty));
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
        self.member(&call.method);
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
            && let Some(guard) = guard::standard_macro(ident)
        {
            self.confirm(format!("{ident}!"), ident, || guard);
        }
        // What does not expand is an error only if a kernel reaches it.
        match macros::expand(mac) {
            Ok(Expansion::Expr(expr) | Expansion::Debug(expr)) => self.visit_expr(&expr),
            Ok(Expansion::Panic(message) | Expansion::Print(_, message)) => {
                message.args.iter().for_each(|arg| self.visit_expr(arg))
            }
            Err(_) => self.part = None,
        }
    }
}
