//! Pairs the nodes of a body's copy with the original's, to which the claims refer.

use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Stmt};

use crate::front::claims::Site;

/// What kind of node a site is.
#[derive(Clone, Copy, PartialEq)]
pub enum Node {
    Block,
    Coercion,
    Literal,
    Macro,
    Method,
    Path,
}

/// An original's sites, in the order in which its copy's are visited.
#[derive(Default)]
pub struct Sites(pub Vec<(Node, Site)>);

impl Visit<'_> for Sites {
    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_item(&mut self, _: &Item) {}

    fn visit_block(&mut self, block: &Block) {
        self.0.push((Node::Block, Site::of(block)));
        visit::visit_block(self, block);
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Macro(call) => self.0.push((Node::Macro, Site::of(&call.mac))),
            _ => visit::visit_stmt(self, stmt),
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.0.push((Node::Coercion, Site::around(expr)));
        self.0.extend(match expr {
            Expr::MethodCall(call) => Some((Node::Method, Site::of(call))),
            Expr::Macro(call) => Some((Node::Macro, Site::of(&call.mac))),
            _ => None,
        });
        visit::visit_expr(self, expr);
    }

    fn visit_expr_lit(&mut self, literal: &syn::ExprLit) {
        self.0.push((Node::Literal, Site::of(&literal.lit)));
    }

    fn visit_expr_path(&mut self, path: &syn::ExprPath) {
        visit::visit_expr_path(self, path);
        self.0.extend(path.path.segments.last().map(|last| (Node::Path, Site::of(last))));
    }
}
