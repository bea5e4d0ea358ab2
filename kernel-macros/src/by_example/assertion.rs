//! The text of an assertion's condition, as rustc prints it.
//!
//! rustc formats the parsed expression afresh. Types, patterns and rare expressions keep the source's spacing here.

use proc_macro2::{Delimiter, Span};
use quote::ToTokens;
use syn::{Expr, MacroDelimiter, Stmt};

use super::layout::{Document, INDENT};
use super::stringify;
use super::token::{self, Kind, Token};

pub fn text(condition: &[Token]) -> String {
    let (tokens, mut document) = (stringify::parenthesised(condition, false), Document::default());
    match syn::parse2(tokens.clone()) {
        Ok(expr) => document.expr(&expr),
        Err(_) => document.as_written(&tokens),
    }
    document.print()
}

fn read(node: &dyn ToTokens) -> token::Tokens {
    token::read(node.to_token_stream(), Span::call_site())
}

impl Document {
    fn as_written(&mut self, node: &dyn ToTokens) {
        self.word(&stringify::quoted(&read(node)));
    }

    fn between(&mut self, [open, close]: [&str; 2], fill: impl FnOnce(&mut Self)) {
        self.word(open);
        fill(self);
        self.word(close);
    }

    fn infix(&mut self, operator: &dyn ToTokens) {
        self.space();
        self.as_written(operator);
        self.space();
    }

    fn separated<T>(&mut self, list: impl IntoIterator<Item = T>, write: impl Fn(&mut Self, T)) {
        self.boxed(0, |this| {
            for (index, each) in list.into_iter().enumerate() {
                if index > 0 {
                    this.word(",");
                    this.space();
                }
                write(this, each);
            }
        });
    }

    fn list<'e>(&mut self, brackets: [&str; 2], list: impl IntoIterator<Item = &'e Expr>) {
        self.between(brackets, |this| this.separated(list, Self::expr));
    }

    fn expr(&mut self, expr: &Expr) {
        self.boxed(INDENT, |this| match expr {
            Expr::Array(it) => this.boxed(INDENT, |this| this.list(["[", "]"], &it.elems)),
            Expr::Binary(it) => {
                this.expr(&it.left);
                this.infix(&it.op);
                this.expr(&it.right);
            }
            Expr::Block(it @ syn::ExprBlock { label: None, .. }) => this.block(&it.block, |_| {}),
            Expr::Call(it) => {
                this.expr(&it.func);
                this.list(["(", ")"], &it.args);
            }
            Expr::Cast(it) => {
                this.expr(&it.expr);
                this.infix(&it.as_token);
                this.as_written(&it.ty);
            }
            Expr::Closure(it @ syn::ExprClosure { output: syn::ReturnType::Default, .. }) => {
                let open = if it.capture.is_some() { "move |" } else { "|" };
                this.between([open, "|"], |this| {
                    this.separated(&it.inputs, |this, input| this.as_written(input))
                });
                this.space();
                this.expr(&it.body);
            }
            Expr::Field(it) => {
                this.expr(&it.base);
                this.word(".");
                this.as_written(&it.member);
            }
            Expr::If(it) => this.branch("if ", it),
            Expr::Index(it) => {
                this.expr(&it.expr);
                this.between(["[", "]"], |this| this.expr(&it.index));
            }
            Expr::Let(it) => {
                this.word("let ");
                this.pattern(&it.pat);
                this.infix(&it.eq_token);
                this.expr(&it.expr);
            }
            Expr::Macro(syn::ExprMacro { mac, .. })
                if !matches!(mac.delimiter, MacroDelimiter::Brace(_)) =>
            {
                this.tokens(&read(mac))
            }
            Expr::Match(it) => {
                this.braced(0, |this| this.head("match ", &it.expr), &it.arms, Self::arm)
            }
            Expr::MethodCall(it) => {
                this.expr(&it.receiver);
                this.word(&format!(".{}", it.method));
                this.as_written(&it.turbofish);
                this.list(["(", ")"], &it.args);
            }
            Expr::Paren(it) => this.between(["(", ")"], |this| this.expr(&it.expr)),
            Expr::Range(it) => {
                it.start.iter().for_each(|start| this.expr(start));
                this.as_written(&it.limits);
                it.end.iter().for_each(|end| this.expr(end));
            }
            Expr::Reference(it) => {
                this.word(if it.mutability.is_some() { "&mut " } else { "&" });
                this.expr(&it.expr);
            }
            Expr::Repeat(it) => this.boxed(INDENT, |this| {
                this.between(["[", ";"], |this| this.expr(&it.expr));
                this.space();
                this.expr(&it.len);
                this.word("]");
            }),
            Expr::Struct(it @ syn::ExprStruct { rest: None, .. }) if !it.fields.is_empty() => {
                this.structure(it)
            }
            Expr::Try(it) => {
                this.expr(&it.expr);
                this.word("?");
            }
            Expr::Tuple(it) => {
                this.list(["(", if it.elems.len() == 1 { ",)" } else { ")" }], &it.elems)
            }
            Expr::Unary(it) => {
                this.as_written(&it.op);
                this.expr(&it.expr);
            }
            other => this.as_written(other),
        });
    }

    fn pattern(&mut self, pat: &syn::Pat) {
        self.tokens(&read(pat));
    }

    fn head(&mut self, keyword: &str, value: &Expr) {
        self.word(keyword);
        self.expr(value);
        self.space();
    }

    fn braced<T>(
        &mut self,
        indent: usize,
        head: impl FnOnce(&mut Self),
        list: &[T],
        write: fn(&mut Self, &T),
    ) {
        self.consistent(indent, |this| {
            this.boxed(0, |this| {
                head(this);
                this.word("{");
            });
            for each in list {
                this.space();
                write(this, each);
            }
            if !list.is_empty() {
                this.closing_space("");
            }
            this.word("}");
        });
    }

    fn block(&mut self, block: &syn::Block, head: impl FnOnce(&mut Self)) {
        self.braced(0, head, &block.stmts, Self::statement);
    }

    fn statement(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Local(syn::Local {
                pat,
                init: Some(init @ syn::LocalInit { diverge: None, .. }),
                ..
            }) => self.boxed(INDENT, |this| {
                this.between(["let ", " ="], |this| this.as_written(pat));
                this.space();
                this.expr(&init.expr);
                this.word(";");
            }),
            Stmt::Expr(expr, semicolon) => {
                self.expr(expr);
                self.as_written(semicolon);
            }
            other => self.as_written(other),
        }
    }

    fn branch(&mut self, keyword: &str, branch: &syn::ExprIf) {
        self.block(&branch.then_branch, |this| this.head(keyword, &branch.cond));
        match branch.else_branch.as_ref().map(|it| &*it.1) {
            Some(Expr::If(next)) => self.branch(" else if ", next),
            Some(Expr::Block(last)) => self.block(&last.block, |this| this.word(" else ")),
            _ => {}
        }
    }

    fn arm(&mut self, arm: &syn::Arm) {
        let head = |this: &mut Self| {
            this.pattern(&arm.pat);
            if let Some((keyword, guard)) = &arm.guard {
                this.infix(keyword);
                this.expr(guard);
            }
            this.infix(&arm.fat_arrow_token);
        };
        match &*arm.body {
            Expr::Block(body) => self.braced(INDENT, head, &body.block.stmts, Self::statement),
            body => self.consistent(INDENT, |this| {
                this.boxed(0, head);
                this.expr(body);
                this.word(",");
            }),
        }
    }

    fn structure(&mut self, value: &syn::ExprStruct) {
        self.as_written(&value.path);
        self.word(" {");
        self.consistent(0, |this| {
            for (index, field) in value.fields.iter().enumerate() {
                this.word(if index > 0 { "," } else { "" });
                this.space();
                if field.colon_token.is_some() {
                    this.as_written(&field.member);
                    this.word(": ");
                }
                this.expr(&field.expr);
            }
            this.closing_space(",");
        });
        self.word("}");
    }

    /// A macro's arguments are not parsed.
    fn tokens(&mut self, tokens: &[Token]) {
        for (index, token) in tokens.iter().enumerate() {
            match &token.kind {
                Kind::Group(group) if group.delimiter != Delimiter::Brace => {
                    let is_round = group.delimiter == Delimiter::Parenthesis;
                    self.between(if is_round { ["(", ")"] } else { ["[", "]"] }, |this| {
                        this.boxed(0, |this| this.tokens(&group.tokens))
                    })
                }
                _ => self.word(&stringify::quoted(&tokens[index..=index])),
            }
            if tokens.get(index + 1).is_some_and(|next| stringify::is_spaced(token, next)) {
                self.space();
            }
        }
    }
}
