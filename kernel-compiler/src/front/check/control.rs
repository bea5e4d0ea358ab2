//! Blocks, branches, loops and jumps.

use kernel_ir::Id;
use proc_macro2::Span;

use super::coerce::Merge;
use super::{Checker, Hint};
use crate::front::claims::Site;
use crate::front::error::{Error, Result};
use crate::front::items::Names;
use crate::front::syntax::scope::Imports;
use crate::front::syntax::{block_items, has_ref_binding, item_ident, name, unseen};
use crate::front::tree::{Arm, ExprId, ExprKind, Stmt, TargetId};
use crate::front::ty::{Head, Ty};

/// Something that `break` can leave.
pub struct Target {
    id: TargetId,
    label: Option<String>,
    is_loop: bool,
    /// Taken out while a `break`'s value is merged.
    merge: Option<Merge>,
}

impl Checker<'_> {
    pub(super) fn block(
        &mut self,
        block: &syn::Block,
        label: Option<&syn::Label>,
        hint: Hint,
    ) -> Result<ExprId> {
        let span = block.brace_token.span.open();
        self.refuse_hidden_parameters(block)?;
        unseen::refuse(block)?;
        let (mark, outer_names) = (self.visible.mark(), self.enter_items(block)?);
        let diverged = std::mem::take(&mut self.diverges);
        // A number's hint may be a cast's, which is for the tail alone. Nothing coerces to a number.
        let for_breaks = hint.filter(|ty| !ty.head.is_scalar());
        let target = label.map(|label| self.open_target(Some(label), false, for_breaks));
        let (mut stmts, mut tail) = (Vec::new(), None);
        for (index, stmt) in block.stmts.iter().enumerate() {
            let is_last = index + 1 == block.stmts.len();
            match stmt {
                syn::Stmt::Item(_) => {}
                // A lone `;`.
                syn::Stmt::Expr(syn::Expr::Verbatim(tokens), _) if tokens.is_empty() => {}
                syn::Stmt::Local(local) => stmts.push(self.let_statement(local)?),
                syn::Stmt::Expr(expr, None) if is_last => tail = Some(self.expr(expr, hint)?),
                syn::Stmt::Macro(call) if is_last && call.semi_token.is_none() => {
                    tail = Some(self.macro_call(&call.mac, hint)?)
                }
                syn::Stmt::Expr(expr, None) => {
                    stmts.push(Stmt::Expr(self.coerced(expr, &Ty::UNIT)?))
                }
                syn::Stmt::Expr(expr, Some(_)) => stmts.push(Stmt::Expr(self.expr(expr, None)?)),
                syn::Stmt::Macro(call) => {
                    let state = self.state();
                    let expr = self
                        .macro_call(&call.mac, None)
                        .or_else(|error| self.recover_expr(error, state));
                    stmts.push(Stmt::Expr(expr?));
                }
            }
        }
        let ty = match (target, tail) {
            (None, Some(tail)) => self.ty(tail),
            (None, None) if self.diverges => Ty::NEVER,
            (None, None) => Ty::UNIT,
            (Some(_), _) => {
                let mut merge = self.close_target();
                if tail.is_none() && !self.diverges {
                    tail = Some(self.aggregate(Vec::new(), Ty::UNIT, span));
                }
                tail = tail.map(|tail| self.merge(&mut merge, tail)).transpose()?;
                self.diverges = false;
                merge.finish()
            }
        };
        self.diverges |= diverged;
        self.visible.rewind(mark);
        if let Some(names) = outer_names {
            self.types.names = names;
        }
        Ok(self.push(ExprKind::Block { target, stmts, tail }, ty, span))
    }

    /// Generic parameters are looked up first, though an item in a block comes before them.
    fn refuse_hidden_parameters(&self, block: &syn::Block) -> Result<()> {
        let items = block_items(&block.stmts);
        let declared =
            items.clone().filter_map(item_ident).map(|ident| (name(ident), ident.span()));
        let imported = Imports::of(items).named.into_iter().map(|(name, path)| (name, path.span()));
        match declared.chain(imported).find(|(name, _)| self.types.param(name).is_some()) {
            Some((name, span)) => Err(Error::unsupported(
                span,
                format!(
                    "in a kernel an item cannot hide the generic parameter `{name}`; rename one of them"
                ),
            )),
            None => Ok(()),
        }
    }

    /// Brings a block's items into scope. Gives the names that were in force, if there are any.
    fn enter_items(&mut self, block: &syn::Block) -> Result<Option<Names>> {
        let items = block_items(&block.stmts);
        if items.clone().next().is_none() {
            return Ok(None);
        }
        let (names, defs) = self.program.declare_block(items, &self.types.names)?;
        if !self.in_library {
            self.body.claims.items.insert(Site::of(block), defs);
        }
        names.scope.values().for_each(|hiding| self.visible.declare(hiding.clone(), None));
        Ok(Some(std::mem::replace(&mut self.types.names, names)))
    }

    fn let_statement(&mut self, local: &syn::Local) -> Result<Stmt> {
        let (pat, ty) = match &local.pat {
            syn::Pat::Type(typed) => (&*typed.pat, self.written(&typed.ty, local.let_token.span)?),
            pat => (pat, self.var()),
        };
        let init = local.init.as_ref().map(|init| {
            if !has_ref_binding(pat) {
                return self.coerced(&init.expr, &ty);
            }
            // It refers to the place itself, which a coercion would make a temporary. rustc gives it no hint.
            let place = self.expr(&init.expr, None)?;
            match self.ty(place).head {
                Head::Never => self.coerce(place, &ty),
                _ => self.demand(&self.ty(place), &ty, self.span(place)).map(|()| place),
            }
        });
        let init = init
            .map(|init| init.or_else(|error| self.recover_expr(error, self.state())))
            .transpose()?;
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref());
        let otherwise = otherwise
            .map(|(_, otherwise)| self.maybe(|this| this.expr(otherwise, None)))
            .transpose()?;
        let pat = self.bind_pattern(pat, &ty, otherwise.is_some())?;
        if init.is_none() {
            for local in self.body.bindings(pat) {
                self.body.locals[local].mutable = true;
            }
        }
        Ok(Stmt::Let { pat, init, otherwise })
    }

    /// Checks code that may not run, so that its divergence does not count.
    pub(super) fn maybe<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.branch_of(check).0
    }

    /// The same, and tells whether it diverges.
    fn branch_of<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let outer = std::mem::take(&mut self.diverges);
        let result = check(self);
        (result, std::mem::replace(&mut self.diverges, outer))
    }

    /// `let` in a condition. Its bindings last until the construct around it ends.
    pub(super) fn let_condition(&mut self, test: &syn::ExprLet) -> Result<ExprId> {
        let value = self.expr(&test.expr, None)?;
        let pat = self.bind_pattern(&test.pat, &self.ty(value), true)?;
        Ok(self.push(ExprKind::Let(pat, value), Ty::BOOL, test.let_token.span))
    }

    pub(super) fn branch(&mut self, branch: &syn::ExprIf, hint: Hint) -> Result<ExprId> {
        let (mark, span) = (self.visible.mark(), branch.if_token.span);
        let condition = self.coerced(&branch.cond, &Ty::BOOL)?;
        let unit = Ty::UNIT;
        let hint = self.branch_hint(if branch.else_branch.is_some() { hint } else { Some(&unit) });
        let mut merge = self.start_merge(hint);
        let (then, then_diverges) =
            self.branch_of(|this| this.block(&branch.then_branch, None, hint));
        let then = self.merge(&mut merge, then?)?;
        self.visible.rewind(mark);
        let Some((_, otherwise)) = &branch.else_branch else {
            return Ok(self.push(
                ExprKind::If { condition, then, otherwise: None },
                Ty::UNIT,
                span,
            ));
        };
        let (otherwise, otherwise_diverges) = self.branch_of(|this| this.expr(otherwise, hint));
        let otherwise = Some(self.merge(&mut merge, otherwise?)?);
        self.diverges |= then_diverges && otherwise_diverges;
        Ok(self.push(ExprKind::If { condition, then, otherwise }, merge.finish(), span))
    }

    /// Each branch gets the whole construct's hint, even a slice, but none from another branch.
    fn branch_hint<'h>(&self, hint: Hint<'h>) -> Hint<'h> {
        hint.filter(|hint| self.solver.unknown(hint).is_none())
    }

    pub(super) fn choice(&mut self, choice: &syn::ExprMatch, hint: Hint) -> Result<ExprId> {
        let scrutinee = self.expr(&choice.expr, None)?;
        let ty = self.ty(scrutinee);
        // rustc checks all the patterns before any arm.
        let patterns = choice
            .arms
            .iter()
            .map(|arm| self.pattern(&arm.pat, &ty, true))
            .collect::<Result<Vec<_>>>()?;
        let (mut merge, mut arms, mut all_diverge) = (self.start_merge(hint), Vec::new(), true);
        let hint = self.branch_hint(hint);
        for (arm, (pat, bindings)) in choice.arms.iter().zip(patterns) {
            let mark = self.visible.mark();
            self.declare(bindings);
            let guard = arm
                .guard
                .as_ref()
                .map(|(_, guard)| self.maybe(|this| this.coerced(guard, &Ty::BOOL)))
                .transpose()?;
            let (body, diverges) = self.branch_of(|this| this.expr(&arm.body, hint));
            all_diverge &= diverges;
            arms.push(Arm { pat, guard, body: self.merge(&mut merge, body?)? });
            self.visible.rewind(mark);
        }
        self.diverges |= all_diverge;
        Ok(self.push(ExprKind::Match(scrutinee, arms), merge.finish(), choice.match_token.span))
    }

    fn open_target(&mut self, label: Option<&syn::Label>, is_loop: bool, hint: Hint) -> TargetId {
        let (id, merge) = (TargetId::new(self.target_count), Some(self.start_merge_into(hint)));
        self.target_count += 1;
        self.targets.push(Target {
            id,
            label: label.map(|label| name(&label.name.ident)),
            is_loop,
            merge,
        });
        id
    }

    fn close_target(&mut self) -> Merge {
        let merge = self.targets.pop().and_then(|target| target.merge);
        merge.unwrap_or_else(|| self.start_merge(None))
    }

    /// Checks a loop. `condition` may bind variables for the body.
    pub(super) fn loop_with(
        &mut self,
        label: Option<&syn::Label>,
        block: &syn::Block,
        hint: Hint,
        condition: impl FnOnce(&mut Self) -> Result<Option<ExprId>>,
    ) -> Result<ExprId> {
        let (mark, target) = (self.visible.mark(), self.open_target(label, true, hint));
        let condition = self.maybe(condition)?;
        let body = self.maybe(|this| this.block(block, None, Some(&Ty::UNIT)))?;
        let body = self.maybe(|this| this.coerce(body, &Ty::UNIT))?;
        self.visible.rewind(mark);
        let broken = self.close_target().finish();
        let ty = if condition.is_some() { Ty::UNIT } else { broken };
        Ok(self.push(ExprKind::Loop { target, condition, body }, ty, block.brace_token.span.open()))
    }

    pub(super) fn endless_loop(&mut self, repeat: &syn::ExprLoop, hint: Hint) -> Result<ExprId> {
        self.loop_with(repeat.label.as_ref(), &repeat.body, hint, |_| Ok(None))
    }

    pub(super) fn while_loop(&mut self, repeat: &syn::ExprWhile) -> Result<ExprId> {
        self.loop_with(repeat.label.as_ref(), &repeat.body, None, |this| {
            this.coerced(&repeat.cond, &Ty::BOOL).map(Some)
        })
    }

    fn find_target(&self, label: Option<&syn::Lifetime>, span: Span) -> Result<usize> {
        let label = label.map(|label| name(&label.ident));
        let index = self.targets.iter().rposition(|target| {
            if label.is_some() { target.label == label } else { target.is_loop }
        });
        index.ok_or_else(|| Error::ill_typed(span, "there is no such loop here"))
    }

    pub(super) fn break_out(&mut self, jump: &syn::ExprBreak) -> Result<ExprId> {
        let span = jump.break_token.span;
        let index = self.find_target(jump.label.as_ref(), span)?;
        let hint = self.targets[index].merge.as_ref().map(Merge::hint);
        let mut value = match &jump.expr {
            Some(value) => self.expr(value, hint.as_ref())?,
            None => self.aggregate(Vec::new(), Ty::UNIT, span),
        };
        if let Some(mut merge) = self.targets[index].merge.take() {
            value = self.merge(&mut merge, value)?;
            self.targets[index].merge = Some(merge);
        }
        Ok(self.push(ExprKind::Break(self.targets[index].id, value), Ty::NEVER, span))
    }

    pub(super) fn continue_loop(&mut self, jump: &syn::ExprContinue) -> Result<ExprId> {
        let index = self.find_target(jump.label.as_ref(), jump.continue_token.span)?;
        Ok(self.push(
            ExprKind::Continue(self.targets[index].id),
            Ty::NEVER,
            jump.continue_token.span,
        ))
    }

    pub(super) fn output(&self) -> Ty {
        self.outputs.last().cloned().unwrap_or(Ty::UNIT)
    }

    pub(super) fn return_value(&mut self, jump: &syn::ExprReturn) -> Result<ExprId> {
        let (output, span) = (self.output(), jump.return_token.span);
        let value = match &jump.expr {
            Some(value) => self.expr(value, Some(&output))?,
            None => self.aggregate(Vec::new(), Ty::UNIT, span),
        };
        let value = self.coerce(value, &output)?;
        Ok(self.push(ExprKind::Return(value), Ty::NEVER, span))
    }
}
