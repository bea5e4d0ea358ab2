//! An attribute's input, made safe to emit again and to pass through macros.

use std::hash::{DefaultHasher, Hash, Hasher};

use kernel_compiler::front::limits;
use kernel_compiler::front::link::UnitId;
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item};

/// An item that has been parsed.
pub struct Source {
    pub item: Item,
    /// Whether it holds a `cfg`, which only rustc can evaluate.
    pub is_conditional: bool,
}

/// What an item's tokens hold.
#[derive(Default)]
struct Survey {
    cfg: bool,
    /// A fragment from a user's macro, or an import that rustc would call unused.
    needs_mending: bool,
}

impl Source {
    pub fn parse(tokens: TokenStream) -> syn::Result<Source> {
        let mut survey = Survey::default();
        survey.add(tokens.clone(), 0)?;
        let mut item = syn::parse2(tokens)?;
        if survey.needs_mending {
            Mend.visit_item_mut(&mut item);
        }
        Ok(Source { item, is_conditional: survey.cfg })
    }
}

impl Survey {
    fn add(&mut self, tokens: TokenStream, depth: usize) -> syn::Result<()> {
        for token in tokens {
            match token {
                TokenTree::Group(group) if depth == limits::BRACKETS => {
                    let message = format!(
                        "device code may nest brackets {} deep; move some of this into a function",
                        limits::BRACKETS
                    );
                    return Err(syn::Error::new(group.span_open(), message));
                }
                TokenTree::Group(group) => {
                    self.needs_mending |= group.delimiter() == Delimiter::None;
                    self.add(group.stream(), depth + 1)?;
                }
                TokenTree::Ident(ident) => match ident.to_string().as_str() {
                    "cfg" | "cfg_attr" => self.cfg = true,
                    "use" => self.needs_mending = true,
                    _ => {}
                },
                _ => {}
            }
        }
        Ok(())
    }
}

/// Makes an item mean the same when it is emitted again.
pub struct Mend;

/// Whether an expression binds less tightly than a method call.
fn is_loose(expr: &Expr) -> bool {
    use Expr::{Assign, Binary, Cast, Closure, Range, Reference, Unary};
    match expr {
        Expr::Lit(literal) => literal.to_token_stream().to_string().starts_with('-'),
        _ => matches!(
            expr,
            Assign(_) | Binary(_) | Cast(_) | Closure(_) | Range(_) | Reference(_) | Unary(_)
        ),
    }
}

/// The `$e` of a user's macro arrives in invisible brackets, which rustc ignores when we hand them back.
fn parenthesise(tokens: TokenStream) -> TokenStream {
    let mend = |token| match token {
        TokenTree::Group(group) => {
            let loose = group.delimiter() == Delimiter::None
                && syn::parse2(group.stream()).is_ok_and(|expr| is_loose(&expr));
            let mut mended = Group::new(
                if loose { Delimiter::Parenthesis } else { group.delimiter() },
                parenthesise(group.stream()),
            );
            mended.set_span(if loose { Span::call_site() } else { group.span() });
            mended.into()
        }
        other => other,
    };
    tokens.into_iter().map(mend).collect::<TokenStream>()
}

impl VisitMut for Mend {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr
            && is_loose(&group.expr)
        {
            *expr = Expr::Paren(syn::ExprParen {
                attrs: Vec::new(),
                paren_token: Default::default(),
                expr: group.expr.clone(),
            });
        }
    }

    /// The ends of a range pattern take no parentheses.
    fn visit_pat_mut(&mut self, pat: &mut syn::Pat) {
        if !matches!(pat, syn::Pat::Range(_)) {
            visit_mut::visit_pat_mut(self, pat);
        }
    }

    fn visit_macro_mut(&mut self, mac: &mut syn::Macro) {
        mac.tokens = parenthesise(std::mem::take(&mut mac.tokens));
    }

    /// `use that_mod as _` means something to us and nothing to rustc.
    fn visit_item_use_mut(&mut self, item: &mut syn::ItemUse) {
        fn is_unnamed(tree: &syn::UseTree) -> bool {
            match tree {
                syn::UseTree::Path(path) => is_unnamed(&path.tree),
                syn::UseTree::Group(group) => group.items.iter().any(is_unnamed),
                syn::UseTree::Rename(rename) => rename.rename == "_",
                syn::UseTree::Name(_) | syn::UseTree::Glob(_) => false,
            }
        }
        if is_unnamed(&item.tree) {
            item.attrs.push(syn::parse_quote!(#[allow(unused_imports)]));
        }
    }
}

/// An id for the crate being compiled.
pub fn crate_id() -> UnitId {
    let mut hasher = DefaultHasher::new();
    ["CARGO_PKG_NAME", "CARGO_PKG_VERSION", "CARGO_CRATE_NAME", "CARGO_BIN_NAME"]
        .map(std::env::var_os)
        .hash(&mut hasher);
    UnitId(hasher.finish())
}

/// An id that no other expansion has, in any crate. It never reaches the compiled code.
/// `within` tells apart the ids of one expansion.
pub fn fresh_id(within: &str) -> UnitId {
    let mut hasher = DefaultHasher::new();
    crate_id().hash(&mut hasher);
    // The call site's debug form tells apart two expansions of one user's macro.
    format!("{:?}", Span::call_site()).hash(&mut hasher);
    within.hash(&mut hasher);
    UnitId(hasher.finish()).module()
}

/// Tells apart the uses of paths in one crate. Users see it in messages, so unlike [`fresh_id`] it
/// depends only on their source.
pub fn site_hash(token: Span, within: impl Hash) -> u32 {
    let (attribute, mut hasher) = (Span::call_site().unwrap(), DefaultHasher::new());
    (format!("{token:?}"), attribute.line(), attribute.column(), within).hash(&mut hasher);
    hasher.finish() as u32
}
