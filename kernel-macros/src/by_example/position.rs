//! The places in which a macro can be called, and how its expansion is parsed in each.

use proc_macro2::TokenStream;
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::VisitMut;
use syn::{Expr, ImplItem, Item, Macro, Pat, Stmt, Token, TraitItem, Type};

/// A node that may be a call.
pub trait Node: Sized {
    fn call(&mut self) -> Option<&mut Macro>;
    fn visit(&mut self, visitor: &mut impl VisitMut);
}

/// A node for which a call gives one other.
pub trait Single: Node {
    fn parse(input: ParseStream) -> syn::Result<Self>;
}

/// A node for which a call gives any number.
pub trait Listed: Node {
    fn parse_all(input: ParseStream) -> syn::Result<Vec<Self>>;

    /// The node as an item, which may be a macro's definition.
    fn item(&self) -> Option<&Item> {
        None
    }

    /// What takes the place of a definition, given the statement that marks it.
    fn marker(_: Stmt) -> Option<Self> {
        None
    }

    /// Fits the expansion of this call into its list.
    fn fit(&self, _expansion: &mut Vec<Self>) {}

    /// Lets another node follow this one, which ends an expansion.
    fn terminate(&mut self) {}
}

macro_rules! nodes {
    ($($node:ident $visit:ident)*) => {$(
        impl Node for $node {
            fn call(&mut self) -> Option<&mut Macro> {
                if let $node::Macro(call) = self { Some(&mut call.mac) } else { None }
            }

            fn visit(&mut self, visitor: &mut impl VisitMut) {
                visitor.$visit(self);
            }
        }
    )*};
}

nodes! {
    Expr visit_expr_mut
    Pat visit_pat_mut
    Type visit_type_mut
    Stmt visit_stmt_mut
    Item visit_item_mut
    ImplItem visit_impl_item_mut
    TraitItem visit_trait_item_mut
}

impl Single for Expr {
    /// rustc ignores a semicolon at the end, and has a lint for it.
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let expr = input.parse()?;
        input.parse::<Option<Token![;]>>()?;
        Ok(expr)
    }
}

impl Single for Type {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Ok(match input.parse()? {
            bounds @ (Type::ImplTrait(_) | Type::TraitObject(_)) => Type::Paren(syn::TypeParen {
                paren_token: Default::default(),
                elem: Box::new(bounds),
            }),
            other => other,
        })
    }
}

impl Single for Pat {
    /// syn prints an expression with the parentheses that it needs, but not a pattern.
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let pat = Pat::parse_multi_with_leading_vert(input)?;
        let is_loose = match &pat {
            Pat::Or(_) | Pat::Range(_) => true,
            Pat::Ident(binding) => match &binding.subpat {
                Some((_, sub)) => !matches!(**sub, Pat::Rest(_)),
                None => binding.mutability.is_some(),
            },
            _ => false,
        };
        let (attrs, paren_token) = Default::default();
        Ok(if is_loose {
            Pat::Paren(syn::PatParen { attrs, paren_token, pat: Box::new(pat) })
        } else {
            pat
        })
    }
}

fn until_end<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
}

impl Listed for Item {
    fn parse_all(input: ParseStream) -> syn::Result<Vec<Self>> {
        until_end(input)
    }

    fn item(&self) -> Option<&Item> {
        Some(self)
    }
}

impl Listed for ImplItem {
    fn parse_all(input: ParseStream) -> syn::Result<Vec<Self>> {
        until_end(input)
    }
}

impl Listed for TraitItem {
    fn parse_all(input: ParseStream) -> syn::Result<Vec<Self>> {
        until_end(input)
    }
}

impl Listed for Stmt {
    fn parse_all(input: ParseStream) -> syn::Result<Vec<Self>> {
        let mut stmts = match input.fork().call(syn::Block::parse_within) {
            Ok(stmts) => input.parse::<TokenStream>().map(|_| stmts)?,
            // A `let` that is a fragment, or that ends an expansion, may lack its semicolon.
            Err(_) => {
                let tokens: TokenStream = input.parse()?;
                syn::parse::Parser::parse2(syn::Block::parse_within, quote::quote!(#tokens;))?
            }
        };
        // A call at the end of an expansion makes statements, where one at the end of a block makes a value.
        if let Some(last) = stmts.last_mut()
            && let Stmt::Expr(Expr::Macro(syn::ExprMacro { attrs, mac }), None) = last
        {
            let (attrs, mac) = (std::mem::take(attrs), mac.clone());
            *last = Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token: None });
        }
        Ok(stmts)
    }

    fn item(&self) -> Option<&Item> {
        if let Stmt::Item(item) = self { Some(item) } else { None }
    }

    fn marker(marker: Stmt) -> Option<Self> {
        Some(marker)
    }

    /// A call with a semicolon gives its list no value, and nor does what precedes it.
    fn fit(&self, expansion: &mut Vec<Self>) {
        let Stmt::Macro(syn::StmtMacro { semi_token: semicolon @ Some(_), .. }) = *self else {
            return;
        };
        match expansion.last_mut() {
            Some(last) => last.terminate(),
            None => expansion.push(Stmt::Expr(Expr::Verbatim(TokenStream::new()), semicolon)),
        }
    }

    fn terminate(&mut self) {
        if let Stmt::Expr(_, semicolon)
        | Stmt::Macro(syn::StmtMacro { semi_token: semicolon, .. }) = self
        {
            semicolon.get_or_insert_default();
        }
    }
}
