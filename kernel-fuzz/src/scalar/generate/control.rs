//! Branches, loops and jumps.

use super::scope::Access;
use super::ty::Ty;
use super::{Generator, Typing};

/// Where code may jump to.
#[derive(Default)]
pub struct Jumps {
    pub targets: Vec<Target>,
    /// The type of the function or closure, if a `return` may give it.
    pub returns: Option<Ty>,
}

#[derive(Clone)]
pub struct Target {
    label: String,
    is_loop: bool,
    value: Option<Ty>,
}

impl Generator {
    /// An expression with control flow inside.
    pub(super) fn branching(&mut self, ty: &Ty, typing: Typing) -> String {
        let text = match self.random.below(8) {
            0 | 1 => self.fill("if $b { $s } else { $g }", ty, typing),
            2 => self.conditional(Some(ty), typing),
            3 | 4 => self.matching(Some(ty), typing),
            5 => self.block(Some(ty), typing),
            6 => {
                let label = self.fresh("'b");
                let target =
                    Target { label: label.clone(), is_loop: false, value: Some(ty.clone()) };
                let (exit, rest) = self.inside(target, |this| {
                    let exit = format!("if $b {{ break {label} $s; }}");
                    (this.fill(&exit, ty, typing), this.block(Some(ty), typing))
                });
                format!("{label}: {{ {exit} {rest} }}")
            }
            _ => self.counted_loop(Some(ty), typing),
        };
        format!("({text})")
    }

    /// `if`, with `let` and chains of it. `ty` is `None` for a statement.
    pub(super) fn conditional(&mut self, ty: Option<&Ty>, typing: Typing) -> String {
        let first = self.scoped(|this| {
            let mut tests = Vec::new();
            for _ in 0..this.random.pick(&[1, 1, 2]) {
                tests.push(if this.random.one_in(3) {
                    let (value, ty, access) = this.scrutinee();
                    format!("let {} = {value}", this.pattern(&ty, access))
                } else {
                    this.expr(&Ty::Bool, Typing::Given)
                });
            }
            format!("if {} {}", tests.join(" && "), this.block(ty, typing))
        });
        match self.random.below(4) {
            0 if self.can_grow() => format!("{first} else {}", self.conditional(ty, Typing::Given)),
            1 | 2 if ty.is_none() => first,
            _ => format!("{first} else {}", self.block(ty, Typing::Given)),
        }
    }

    pub(super) fn matching(&mut self, ty: Option<&Ty>, typing: Typing) -> String {
        self.scoped(|this| {
            let (value, matched, access) = this.scrutinee();
            let mut arms = String::new();
            for index in 0..this.random.between(1, 3) {
                arms += &this.scoped(|this| {
                    let bound = this.variables.len();
                    let mut pattern = this.pattern(&matched, access);
                    if this.random.one_in(3) {
                        pattern += &this.scoped(|this| {
                            (bound..this.variables.len()).for_each(|v| this.lend(v, Access::Read));
                            this.fill(" if $b", &Ty::Bool, Typing::Given)
                        });
                    }
                    let body = this.block(ty, if index == 0 { typing } else { Typing::Given });
                    format!("{pattern} => {body}\n")
                });
            }
            let rest = match this.random.one_in(6).then(|| this.jump()).flatten() {
                Some(jump) => jump,
                None => ty.map_or("{}".into(), |ty| this.expr(ty, Typing::Given)),
            };
            format!("match {value} {{\n{arms}_ => {rest},\n}}")
        })
    }

    fn inside<T>(&mut self, target: Target, generate: impl FnOnce(&mut Self) -> T) -> T {
        self.jumps.targets.push(target);
        let result = generate(self);
        self.jumps.targets.pop();
        result
    }

    /// A loop without a value. `header` has been generated outside it.
    pub(super) fn repeat(&mut self, header: &str, first: &str) -> String {
        let label = self.fresh("'l");
        let target = Target { label: label.clone(), is_loop: true, value: None };
        let body = self.inside(target, |this| this.block(None, Typing::Given));
        format!("{label}: {header} {{{first}{}", &body[1..])
    }

    /// `while` or `loop`. All that makes it end is on one line, so that it survives reduction.
    pub(super) fn counted_loop(&mut self, ty: Option<&Ty>, typing: Typing) -> String {
        let (counter, int, limit) = (self.fresh("n"), self.int_type(), self.random.between(1, 5));
        let start =
            format!("let mut {counter}: {int} = {} as {int} & 3;", self.fill("$i", &int, typing));
        self.scoped(|this| {
            this.declare(&counter, &int, Access::Read);
            let step = format!(" {counter} += 1;");
            let Some(ty) = ty else {
                // A `break` without a label is not allowed in the condition.
                let targets = std::mem::take(&mut this.jumps.targets);
                let also = this.fill_any(&["", "", " && $b"], &int, typing);
                this.jumps.targets = targets;
                let header = format!("while {counter} <= {limit}{also}");
                return format!("{{ {start} {} }}", this.repeat(&header, &step));
            };
            let label = this.fresh("'l");
            let fuel = std::mem::take(&mut this.fuel);
            let last = this.expr(ty, typing);
            this.fuel = fuel;
            let target = Target { label: label.clone(), is_loop: true, value: Some(ty.clone()) };
            let body = this.inside(target, |this| this.block(None, Typing::Given));
            let end = format!("if {counter} > {limit} {{ break {last}; }}");
            format!("{{ {start} {label}: loop {{{step} {end}{} }}", &body[1..])
        })
    }

    /// An expression that leaves.
    pub(super) fn jump(&mut self) -> Option<String> {
        if self.random.one_in(25) {
            return Some(self.fill_any(
                &["panic!(\"stop\")", "unreachable!()", "panic!(\"at {}\", $i as i16)"],
                &Ty::Bool,
                Typing::Given,
            ));
        }
        let count = self.jumps.targets.len();
        if count == 0 || self.random.one_in(6) {
            // An early return hides the rest of a function, so it is rare.
            let ty = self.jumps.returns.clone().filter(|_| count > 0 || self.random.one_in(2))?;
            return Some(self.fill("return $g", &ty, Typing::Given));
        }
        let index = self.random.below(count);
        let Target { label, is_loop, value } = self.jumps.targets[index].clone();
        let is_plain = is_loop && index == count - 1 && self.random.one_in(2);
        let label = if is_plain { String::new() } else { format!(" {label}") };
        Some(match value {
            _ if is_loop && self.random.one_in(2) => format!("continue{label}"),
            Some(ty) => format!("break{label} {}", self.expr(&ty, Typing::Given)),
            None => format!("break{label}"),
        })
    }
}
