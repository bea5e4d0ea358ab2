//! Goes on after an error in the user's code, so that one build shows them all.
//!
//! What failed gets an unknown type. Whatever follows from that looks ill-typed, so of such errors only a first is kept.

use proc_macro2::Span;
use syn::visit::{self, Visit};

use super::Checker;
use super::call::Arguments;
use super::pattern::Bindings;
use crate::front::error::{Error, ErrorKind, Result};
use crate::front::items::Names;
use crate::front::syntax::{is_capitalised, name};
use crate::front::tree::{ExprId, ExprKind, Pat, PatId, PatKind};
use crate::front::ty::Ty;

/// What an error may leave half done.
pub struct State {
    visible: usize,
    outputs: usize,
    targets: usize,
    names: Names,
}

impl Checker<'_> {
    /// Gives nothing in the library, where an error is ours.
    pub(super) fn state(&self) -> Option<State> {
        (!self.in_library).then(|| State {
            visible: self.visible.mark(),
            outputs: self.outputs.len(),
            targets: self.targets.len(),
            names: self.types.names.clone(),
        })
    }

    /// Keeps an error, and gives the type of what had it. Fails if it is no use to go on.
    pub(super) fn recover(&mut self, error: Error) -> Result<Ty> {
        if self.in_library || !self.program.may_recover() {
            return Err(error);
        }
        if self.errors.is_empty() || error.kind == ErrorKind::Unsupported {
            self.errors.push(error);
        }
        Ok(self.var())
    }

    pub(super) fn recover_expr(&mut self, error: Error, state: Option<State>) -> Result<ExprId> {
        let Some(State { visible, outputs, targets, names }) = state else { return Err(error) };
        self.visible.rewind(visible);
        self.outputs.truncate(outputs);
        self.targets.truncate(targets);
        self.types.names = names;
        let ty = self.recover(error)?;
        Ok(self.push(ExprKind::Function, ty, Span::call_site()))
    }

    /// Fails for a call that cannot be checked, once its arguments have shown their own errors.
    pub(super) fn give_up_on<T>(&mut self, args: &Arguments, error: Error) -> Result<T> {
        self.recover(error.clone())?;
        args.iter().try_for_each(|arg| self.expr(arg, None).map(drop))?;
        Err(error)
    }

    /// Its variables must not be taken for items that are not device code.
    pub(super) fn recover_pattern(
        &mut self,
        error: Error,
        pat: &syn::Pat,
    ) -> Result<(PatId, Bindings)> {
        let (ty, mut variables) = (self.recover(error)?, Variables(Vec::new()));
        variables.visit_pat(pat);
        let bind = |name| {
            let ty = self.var();
            (name, self.temporary(ty, true).0)
        };
        let bindings = variables.0.into_iter().map(bind).collect();
        Ok((self.body.pats.push(Pat { kind: PatKind::Wild, ty }), bindings))
    }
}

struct Variables(Vec<String>);

impl Visit<'_> for Variables {
    fn visit_pat_ident(&mut self, pat: &syn::PatIdent) {
        self.0.extend(Some(name(&pat.ident)).filter(|name| !is_capitalised(name)));
        visit::visit_pat_ident(self, pat);
    }
}
