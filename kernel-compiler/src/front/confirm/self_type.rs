//! Writes `Self` out, for code that stands where it would mean another type.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Type};

use crate::front::syntax::name;

pub struct SelfType {
    pub ty: TokenStream,
    /// What to write for each `Self::Name` that is a type.
    pub associated: Vec<(String, TokenStream)>,
}

impl SelfType {
    /// What takes the place of a path that starts with `Self`. Only a value can be a member of a written type.
    fn path(
        &self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        is_value: bool,
    ) -> Option<TokenStream> {
        let mut rest = path.segments.iter().peekable();
        match qself {
            Some(qself)
                if qself.position == 0 && qself.ty.to_token_stream().to_string() == "Self" => {}
            Some(_) => return None,
            None => _ = rest.next_if(|first| first.ident == "Self")?,
        }
        let associated = self
            .associated
            .iter()
            .find(|it| rest.next_if(|next| name(&next.ident) == it.0).is_some());
        let ty = associated.map_or(&self.ty, |it| &it.1);
        match rest.peek() {
            None => Some(quote!((#ty))),
            Some(_) => is_value.then(|| quote!(<#ty> #(::#rest)*)),
        }
    }
}

impl VisitMut for SelfType {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(it) if let Some(code) = self.path(it.qself.as_ref(), &it.path, false) => {
                *ty = Type::Verbatim(code)
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Path(it) if let Some(code) = self.path(it.qself.as_ref(), &it.path, true) => {
                *expr = Expr::Verbatim(code)
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    /// Its type must be written with `Self`.
    fn visit_receiver_mut(&mut self, _: &mut syn::Receiver) {}
}
