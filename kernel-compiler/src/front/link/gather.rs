//! Finds the paths that leave an item, with Rust's lexical scopes.

use std::rc::Rc;

use proc_macro2::{TokenStream, TokenTree};
use rustc_hash::{FxHashMap, FxHashSet};
use syn::visit::{self, Visit};

use super::guard::{self, Variables};
use super::plan::Leads;
use super::{IMPORTED_MACRO, Lead, Note, Part, Request, Role};
use crate::front::library::names::Position;
use crate::front::syntax::attributes::{derive_paths, helpers};
use crate::front::syntax::macros::{self, Expansion};
use crate::front::syntax::options::built_in_reducer;
use crate::front::syntax::scope::{Lookup, Path, Scope, Segment};
use crate::front::syntax::{
    before_renaming, block_items, is_capitalised, is_lone_name, is_path_pattern, item_attributes,
    name, pattern_names, returns_opaque,
};
use crate::front::ty::Head;

/// An item of the module, by position, or `None` for one inside a body.
pub type Sibling = Option<usize>;

/// What one item mentions.
#[derive(Default)]
pub struct Mentions {
    pub siblings: Vec<(usize, Role)>,
    pub requests: Vec<(Request, Role)>,
    pub notes: Vec<(String, Note)>,
    /// The modules that its blocks import by globs.
    pub globs: Vec<Path>,
    /// Those that may be device code.
    pub parts: Vec<Part>,
    /// What may be members of traits.
    pub members: FxHashSet<String>,
    /// The greatest role in which one of those is mentioned, short of an owner's.
    pub member_role: Role,
}

pub struct Gatherer<'a> {
    pub(super) scope: Rc<Scope<Sibling>>,
    pub(super) leads: &'a Leads<'a>,
    pub(super) role: Role,
    /// The part under way, unless it is host code.
    pub(super) part: Option<Part>,
    pub(super) generics: Vec<(String, Position)>,
    /// Whether a block so far has had one.
    pub(super) has_globs: bool,
    /// The constants, unit structs and unit variants of the blocks so far.
    pub(super) pattern_names: FxHashSet<String>,
    /// Each name's bindings in scope, innermost last, with the depth of their scopes. `None` is an item that hides
    /// the others.
    locals: FxHashMap<String, Vec<(Option<usize>, usize)>>,
    declared: Vec<String>,
    variables: Variables,
    /// Whether the pattern being visited may fail to match.
    refutable: bool,
    /// Of each request, by its key.
    positions: FxHashMap<String, usize>,
    /// The last `$crate` of each path that starts with one.
    pub(super) crates: FxHashMap<String, syn::Ident>,
    pub(super) found: Mentions,
}

impl<'a> Gatherer<'a> {
    pub fn gather(
        scope: &Rc<Scope<Sibling>>,
        leads: &'a Leads<'a>,
        visit: impl FnOnce(&mut Gatherer),
    ) -> Mentions {
        let mut gatherer = Gatherer {
            scope: scope.clone(),
            leads,
            role: Role::Interface,
            part: None,
            generics: Vec::new(),
            has_globs: false,
            pattern_names: FxHashSet::default(),
            locals: FxHashMap::default(),
            declared: Vec::new(),
            variables: Variables::default(),
            refutable: false,
            positions: FxHashMap::default(),
            crates: FxHashMap::default(),
            found: Mentions::default(),
        };
        visit(&mut gatherer);
        gatherer.found
    }

    /// Visits a function, a field or whatever else is checked by itself.
    pub(super) fn part(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = (self.part.replace(Part::default()), std::mem::take(&mut self.variables));
        self.scoped(visit);
        let variables = std::mem::replace(&mut self.variables, outer.1);
        if let Some(mut part) = std::mem::replace(&mut self.part, outer.0) {
            part.guards.extend(variables.guard());
            self.found.parts.push(part);
        }
    }

    pub(super) fn in_role(&mut self, role: Role, visit: impl FnOnce(&mut Self)) {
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

    pub(super) fn request(&mut self, request: Request) {
        let (requests, key) = (&mut self.found.requests, request.key.clone());
        match self.positions.get(&key) {
            // A name must mean the same under each block's globs.
            Some(&at) => requests[at].0.add_globs(request.globs),
            None => {
                self.positions.insert(key.clone(), requests.len());
                requests.push((request, self.role));
            }
        }
        self.repeat_request(&key);
    }

    /// Notes another mention of a request, if there is one with this key.
    pub(super) fn repeat_request(&mut self, key: &str) -> bool {
        let Some(&at) = self.positions.get(key) else { return false };
        self.found.requests[at].1 = self.found.requests[at].1.max(self.role);
        if let Some(part) = self.part.as_mut().filter(|part| !part.requests.contains(&at)) {
            part.requests.push(at);
        }
        true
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
        self.locals.entry(name.clone()).or_default().push((binding, self.scope.depth()));
        self.declared.push(name);
    }

    fn declare_generics(&mut self, generics: &syn::Generics) {
        self.generics
            .extend(generics.type_params().map(|param| (name(&param.ident), Position::Type)));
        self.generics
            .extend(generics.const_params().map(|param| (name(&param.ident), Position::Value)));
    }

    fn local(&self, ident: &syn::Ident) -> Option<usize> {
        self.locals.get(&name(ident))?.last()?.0
    }

    /// A glob in a block hides the variables outside that.
    fn mention(&mut self, ident: &syn::Ident, binding: usize) {
        let name = name(ident);
        self.variables.mention(ident, binding);
        // Its pattern may have named a constant or a unit struct, and bound nothing.
        if !matches!(self.leads.of(&name, true), Lead::Missing) {
            self.variables.doubt(ident);
        }
        let depth = self.locals.get(&name).and_then(|all| all.last()).map_or(0, |it| it.1);
        let ident = &before_renaming(ident).unwrap_or_else(|| ident.clone());
        if is_capitalised(&name) {
            if self.scope.has_value_in_blocks(&self::name(ident)) {
                self.refuse_variable(ident);
            }
            self.confirm_unhidden(ident, true, 0);
        } else if self.has_globs {
            self.confirm_unhidden(ident, true, depth);
        }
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

    pub(super) fn outside_parts(&mut self, visit: impl FnOnce(&mut Self)) {
        let part = self.part.take();
        visit(self);
        self.part = part;
    }

    fn enter_items(&mut self, block: &syn::Block) {
        let items = block_items(&block.stmts);
        if items.clone().next().is_none() {
            return;
        }
        let (scope, placed) = Scope::of_block(items, &self.scope, &mut |_| None);
        self.pattern_names.extend(placed.iter().flat_map(|it| pattern_names(it.0)));
        self.scope = scope;
        self.enter_imports();
    }

    /// Takes in the items and imports of the scope that has been entered.
    fn enter_imports(&mut self) {
        let scope = self.scope.clone();
        scope.values().for_each(|name| self.declare(name.clone(), None));
        let named = scope.imports.named.iter().map(|import| &import.1);
        let capitalised =
            named.chain(&scope.imports.globs).filter(|path| is_capitalised(&path.last().name));
        capitalised.chain(&scope.imports.unnamed).for_each(|path| self.import(path));
        let globs = scope
            .globs()
            .filter(|glob| matches!(glob, Lookup::Outside(path, _) if path.is_users_module()));
        self.found.globs.extend(globs.map(|glob| glob.path().clone()));
        self.has_globs |= !scope.imports.globs.is_empty();
    }

    fn module(&mut self, module: &syn::ItemMod) {
        let Some(scope) = self.scope.module(&name(&module.ident)).cloned() else { return };
        self.scoped(|this| {
            this.scope = scope;
            this.enter_imports();
            module.content.iter().flat_map(|it| &it.1).for_each(|item| this.visit_item(item));
        });
    }

    /// Has rustc confirm an item's standard derives, and the helpers of its others.
    fn attributes(&mut self, attrs: &[syn::Attribute]) {
        let scope = self.scope.clone();
        let imported =
            |path: Path| match scope.lookup(path.clone(), Position::Type, &|_, _, _| false) {
                Lookup::Outside(path, _) => path,
                Lookup::Item(..) => path,
            };
        for written in derive_paths(attrs) {
            let (Segment { name, ident }, path) = (written.last().clone(), imported(written));
            let is_foreign = || match path.segments.len() {
                1 => self.leads.surroundings.hides_macro(&name),
                _ => !matches!(
                    path.name(0),
                    "core" | "std" | "fmt" | "hash" | "self" | "super" | "crate"
                ),
            };
            match &*name {
                "Eq" => {}
                // Other crates have these, and often only the host needs them.
                "Debug" | "Hash" if is_foreign() => {
                    self.found.notes.push((format!("#{name}"), Note::Foreign(path.name(0).into())))
                }
                _ => self.confirm(format!("#{} {name}", path.text()), &ident, || {
                    guard::standard_derive(&path, &ident)
                }),
            }
        }
        for ident in helpers(attrs) {
            let path = imported(Path { global: false, segments: vec![Segment::new(ident)] });
            self.confirm(format!("#[{} {ident}]", path.text()), ident, || {
                guard::helper_attribute(&path, ident)
            });
        }
    }

    /// What the blocks around import under a name, from outside the package. Any of those may be a macro.
    fn imported_in_blocks(&self, name: &str) -> Vec<Path> {
        let blocks = self.scope.ancestors().take(self.scope.depth());
        let imports = blocks.flat_map(|scope| {
            let named = scope.imports.named.iter().filter(|import| import.0 == name);
            named.map(|import| scope.lookup(import.1.clone(), Position::Type, &|_, _, _| false))
        });
        let outside = imports.filter(|import| matches!(import, Lookup::Outside(..)));
        outside.map(|import| import.path().clone()).collect()
    }

    /// Has rustc confirm a standard macro, and those in its arguments that we read as text.
    fn standard_macro(&mut self, ident: &syn::Ident, arguments: TokenStream) {
        let imports = self.imported_in_blocks(&name(ident));
        let bare =
            imports.is_empty().then(|| Path { global: false, segments: vec![Segment::new(ident)] });
        for path in imports.into_iter().chain(bare) {
            if let Some(guard) = guard::standard_macro(&path, ident, self.leads.surroundings) {
                self.confirm(format!("{} {ident}!", path.text()), ident, || guard);
            }
        }
        let tokens = Vec::from_iter(arguments);
        for (at, window) in tokens.windows(3).enumerate() {
            let is_bare =
                at == 0 || !matches!(&tokens[at - 1], TokenTree::Punct(it) if it.as_char() == ':');
            if let [TokenTree::Ident(inner), TokenTree::Punct(bang), TokenTree::Group(group)] =
                window
                && is_bare
                && bang.as_char() == '!'
            {
                self.standard_macro(inner, group.stream());
            }
        }
    }
}

impl<'ast> Visit<'ast> for Gatherer<'_> {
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
            syn::Item::Mod(module) => return self.module(module),
            _ => return,
        };
        let outer = (std::mem::take(&mut self.locals), std::mem::take(&mut self.generics));
        self.part(|this| this.attributes(item_attributes(item)));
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

    fn visit_variant(&mut self, variant: &'ast syn::Variant) {
        self.part(|this| visit::visit_variant(this, variant));
    }

    /// A default is read only where it is used.
    fn visit_generic_param(&mut self, param: &'ast syn::GenericParam) {
        match param {
            syn::GenericParam::Type(param) => {
                param.bounds.iter().for_each(|bound| self.visit_type_param_bound(bound));
                param.default.iter().for_each(|ty| self.part(|this| this.visit_type(ty)));
            }
            syn::GenericParam::Const(param) => {
                self.visit_type(&param.ty);
                param.default.iter().for_each(|value| self.part(|this| this.visit_expr(value)));
            }
            syn::GenericParam::Lifetime(_) => {}
        }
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
            Some((ident, binding)) => self.mention(ident, binding),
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
        built_in_reducer(call).into_iter().for_each(|name| self.maybe_function(&name));
        visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &'ast syn::ExprMethodCall) {
        self.member(&call.method);
        visit::visit_expr_method_call(self, call);
    }

    fn visit_expr_struct(&mut self, expr: &'ast syn::ExprStruct) {
        self.written(expr.qself.as_ref(), &expr.path, Position::Struct);
        visit::visit_expr_struct(self, expr);
    }

    fn visit_pat_struct(&mut self, pat: &'ast syn::PatStruct) {
        self.written(pat.qself.as_ref(), &pat.path, Position::Struct);
        visit::visit_pat_struct(self, pat);
    }

    fn visit_pat_tuple_struct(&mut self, pat: &'ast syn::PatTupleStruct) {
        self.written(pat.qself.as_ref(), &pat.path, Position::Value);
        visit::visit_pat_tuple_struct(self, pat);
    }

    fn visit_pat_or(&mut self, pat: &'ast syn::PatOr) {
        pat.cases.iter().for_each(|case| self.pattern(case, true));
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
        if is_lone_name(pat) {
            match before_renaming(&pat.ident) {
                Some(written) => self.confirm_binding(&written, true),
                None if !is_capitalised(&name(&pat.ident)) => {
                    self.confirm_binding(&pat.ident, false)
                }
                None => {}
            }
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
        self.standard_macro(
            &mac.path.get_ident().cloned().unwrap_or(syn::Ident::new("_", macros::span(mac))),
            mac.tokens.clone(),
        );
        if let [first, _, ..] = &Path::new(&mac.path, usize::MAX).segments[..]
            && macros::standard_name(mac).is_some()
            && self
                .imported_in_blocks(&first.name)
                .iter()
                .any(|it| !matches!(it.name(0), "core" | "std"))
        {
            self.refuse(format!("{}::!", first.name), &first.ident, IMPORTED_MACRO);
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
