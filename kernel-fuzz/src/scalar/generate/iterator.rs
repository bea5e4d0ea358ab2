//! Iterator chains and `for` loops.

use super::scope::Access;
use super::ty::{Ty, USIZE};
use super::{Generator, Typing};

struct Chain {
    text: String,
    item: Ty,
    /// Whether it has two ends and an exact length.
    is_reversible: bool,
    /// Whether it holds no closure. std may skip the closures of items that `zip` discards.
    is_pure: bool,
}

impl Generator {
    fn source(&mut self) -> Chain {
        let chain = |text, item| Chain { text, item, is_reversible: true, is_pure: true };
        match self.random.below(6) {
            0..=2 if let Some(place) = self.borrow(Access::Read, |ty| ty.element().is_some()) => {
                let element = place.ty.element().cloned().unwrap_or(USIZE);
                if !self.random.one_in(3) {
                    return chain(place.text + ".iter().copied()", element);
                }
                let parts =
                    self.random.pick(&["windows(2)", "chunks(2)", "chunks_exact(2)", "rchunks(3)"]);
                let text = format!("{}.{parts}.map(|w| (w[0], w[w.len() - 1]))", place.text);
                chain(text, Ty::Tuple(vec![element; 2]))
            }
            3 if let Some(ty) = self.type_where(|ty| ty.element().is_some()) => {
                let element = ty.element().cloned().unwrap_or(USIZE);
                chain(self.fill("$n.into_iter()", &ty, Typing::Needed), element)
            }
            _ => {
                let ranges = [
                    "(0..$n % 6)",
                    "(1..=$n & 3)",
                    "($n % 4..5)",
                    "(0..3 as $t)",
                    "($t::MAX - ($n & 3)..=$t::MAX)",
                    "({ let x = $n; x..x.saturating_add(3) })",
                ];
                let ty = self.int_type();
                let range = self.fill_any(&ranges, &ty, Typing::Needed);
                let text = range + self.random.pick(&["", "", "", ".rev()"]);
                Chain { is_reversible: false, ..chain(text, ty) }
            }
        }
    }

    fn chain(&mut self) -> Chain {
        let mut chain = self.source();
        while !self.random.one_in(3) && self.can_grow() {
            chain = self.adapt(chain);
        }
        chain
    }

    fn adapt(&mut self, chain: Chain) -> Chain {
        let Chain { text, item, is_reversible, is_pure } = chain;
        let (items, other) = (std::slice::from_ref(&item), self.any_type());
        let calling = |call: String, item| Chain {
            text: format!("{text}.{call}"),
            item,
            is_reversible: false,
            is_pure: false,
        };
        let plain = |call, item| Chain { is_reversible, is_pure, ..calling(call, item) };
        // `Digest` and patterns handle any nesting, but pairs of pairs grow fast.
        let can_pair = !matches!(item, Ty::Tuple(_));
        match self.random.below(12) {
            0 | 1 => {
                let name = self.random.pick(&["filter", "filter", "take_while", "skip_while"]);
                calling(format!("{name}({})", self.predicate(&item)), item.clone())
            }
            2 => {
                let name = self.random.pick(&["filter_map", "map_while", "flat_map"]);
                calling(format!("{name}({})", self.closure(items, &other.optional())), other)
            }
            3 | 4 => {
                let calls =
                    ["take($i as usize % 5)", "skip($i as usize % 3)", "step_by(2)", "skip(1)"];
                plain(self.fill_any(&calls, &item, Typing::Given), item.clone())
            }
            5 if can_pair => plain("enumerate()".into(), Ty::Tuple(vec![USIZE, item.clone()])),
            6 | 7 if can_pair && is_pure => {
                let second = self.source();
                let pair = Ty::Tuple(vec![item.clone(), second.item]);
                let is_reversible = is_reversible && second.is_reversible;
                Chain { is_reversible, ..plain(format!("zip({})", second.text), pair) }
            }
            8 if is_reversible => plain("rev()".into(), item.clone()),
            9 => {
                let calls = ["chain(Some($g))", "chain([$g, $g])", "peekable()", "fuse()"];
                calling(self.fill_any(&calls, &item, Typing::Given), item.clone())
            }
            _ => Chain {
                is_reversible,
                ..calling(format!("map({})", self.closure(items, &other)), other)
            },
        }
    }

    /// A closure that takes a reference to the item.
    fn predicate(&mut self, item: &Ty) -> String {
        let closure = self.closure(std::slice::from_ref(item), &Ty::Bool);
        let (head, rest) = closure.split_once('|').unwrap_or_default();
        let (param, body) = rest.split_once('|').unwrap_or_default();
        format!("{head}|&({param})|{body}")
    }

    /// A chain, reduced to a value of the type.
    pub(super) fn consume(&mut self, ty: &Ty) -> String {
        let Chain { text, item, .. } = self.chain();
        let items = std::slice::from_ref(&item);
        let end = match (ty, self.random.below(5)) {
            (Ty::Bool, 0..=2) => {
                format!("{}({})", self.random.pick(&["any", "all"]), self.closure(items, ty))
            }
            (Ty::Int(_), 0) => {
                let total = self.random.pick(&["sum", "product"]);
                format!("map({}).{total}::<{ty}>()", self.closure(items, ty))
            }
            (Ty::Int(_), 1) => return format!("({text}.count() as {ty})"),
            (Ty::Int(_), 2) => {
                format!("position({}).map_or(9, |i| i as {ty})", self.closure(items, &Ty::Bool))
            }
            (_, 3) => {
                let map = self.closure(items, ty);
                let end = match self.random.below(4) {
                    0 if matches!(ty, Ty::Int(_)) => self.random.pick(&["min()", "max()"]).into(),
                    1 => format!("find({})", self.predicate(ty)),
                    2 => format!("reduce({})", self.closure(&[ty.clone(), ty.clone()], ty)),
                    _ => self.random.pick(&["last()", "nth(1)", "next()"]).into(),
                };
                format!("map({map}).{end}.unwrap_or({})", self.expr(ty, Typing::Given))
            }
            _ => {
                let start = self.expr(ty, Typing::Needed);
                format!("fold({start}, {})", self.closure(&[ty.clone(), item.clone()], ty))
            }
        };
        format!("{text}.{end}")
    }

    pub(super) fn for_loop(&mut self) -> String {
        self.scoped(|this| {
            if this.random.one_in(3)
                && let Some(place) = this.borrow(Access::Write, |ty| ty.element().is_some())
            {
                let (name, element) =
                    (this.fresh("r"), place.ty.element().cloned().unwrap_or(USIZE));
                let (items, ty) = match this.random.below(4) {
                    0 => ("chunks_mut(2)", element.slice()),
                    1 => ("iter_mut().rev().skip(1)", element),
                    _ => ("iter_mut()", element),
                };
                this.declare_reference(&name, &ty, Access::Write);
                return this.repeat(&format!("for {name} in {}.{items}", place.text), "");
            }
            let Chain { text, item, .. } = this.chain();
            let pattern = this.irrefutable(&item);
            if this.random.one_in(5) {
                let header = format!("while let Some({pattern}) = items.next()");
                return format!("{{ let mut items = {text}; {} }}", this.repeat(&header, ""));
            }
            this.repeat(&format!("for {pattern} in {text}"), "")
        })
    }
}
