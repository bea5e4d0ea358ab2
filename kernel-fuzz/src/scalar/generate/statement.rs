//! Blocks and statements.

use super::scope::Access;
use super::ty::Ty;
use super::{Generator, Typing};

const INT_UPDATES: &[&str] = &[
    "+= $g",
    "+= $g",
    "-= $g",
    "*= $g",
    "^= $g",
    "|= $g",
    "&= $g",
    "<<= $i",
    ">>= $c",
    "/= $g | 1",
    "%= $c",
    "= $g",
];

impl Generator {
    /// A block that ends in a value of the type, if one is given.
    pub(super) fn block(&mut self, ty: Option<&Ty>, typing: Typing) -> String {
        self.scoped(|this| {
            // The latest variable may be a pattern's, which nothing else would look at.
            let outer = usize::from(this.variables.len() > 1 && this.random.one_in(3));
            let first = this.variables.len() - outer;
            let mut text = String::from("{\n");
            if ty.is_none() {
                text += &this.statement();
            }
            while this.random.one_in(2) && this.can_grow() {
                text += &this.statement();
            }
            text += &this.observe_from(first);
            if let Some(ty) = ty {
                text += &(this.expr(ty, typing) + "\n");
            }
            text + "}"
        })
    }

    /// Mixes variables into the hash, and settles the types that were left open.
    pub(super) fn observe_from(&mut self, first: usize) -> String {
        let mut text = String::new();
        for index in first..self.variables.len() {
            let variable = self.variables[index].clone();
            let (name, ty) = (&variable.name, &variable.ty);
            if variable.available == Access::None
                || variable.ty.is_number() && self.random.one_in(4) && !variable.is_inferred
            {
                continue;
            }
            self.try_use(index, Access::Read);
            text += &match (self.try_use(0, Access::Write), variable.is_inferred) {
                (true, false) => format!("*h = mix(*h, {name}.digest());\n"),
                (true, true) if ty.is_fallback() => format!("*h = mix(*h, {name} as u64);\n"),
                (true, true) => format!("*h = mix(*h, {ty}::digest(&{name}));\n"),
                (false, true) => format!("let _: {ty} = {name};\n"),
                (false, false) => continue,
            };
        }
        text
    }

    /// One statement, with its line break.
    pub(super) fn statement(&mut self) -> String {
        let choice = if self.can_grow() { self.random.below(27) } else { self.random.below(6) };
        let text = match choice {
            0 => Some(self.let_statement()),
            1..=3 => self.assignment(),
            4 if self.jumps.targets.is_empty() => None,
            4 | 6 | 7 => self.early_exit(),
            8 | 9 => Some(self.conditional(None, Typing::Given)),
            10 | 11 => Some(self.matching(None, Typing::Given)),
            12 | 13 => Some(self.counted_loop(None, Typing::Given)),
            14..=16 => Some(self.for_loop()),
            17..=19 => self.scoped(Self::with_references),
            20 => self.scoped(Self::change_in_place),
            21 | 22 => self.scoped(Self::call_statement),
            23 => Some(self.scoped(Self::with_closure)),
            24 => self.let_else(),
            25 if self.random.one_in(3) => Some(self.assertion()),
            25 => self.scoped(Self::with_disjoint_fields),
            26 => self.let_from_place(),
            _ => None,
        };
        text.unwrap_or_else(|| self.observation()) + "\n"
    }

    fn observation(&mut self) -> String {
        let ty = self.any_type();
        let template = match self.try_use(0, Access::Write) {
            true => "*h = mix(*h, $n.digest());",
            false => "let _ = $n;",
        };
        self.fill(template, &ty, Typing::Needed)
    }

    pub(super) fn let_statement(&mut self) -> String {
        let (ty, name) = (self.any_type(), self.fresh("v"));
        let (template, is_inferred) = match self.random.below(7) {
            0 if ty.is_number() => (": _ = $g;", true),
            1 => {
                let value = self.expr(&ty, Typing::Given);
                return format!("let {}: {ty} = {value};", self.irrefutable(&ty));
            }
            2 => ("; if $b { # = $n; } else { # = $g; }", false),
            3 | 4 => (": $t = $g;", false),
            _ => (" = $n;", false),
        };
        let rest = self.fill(&template.replace('#', &name), &ty, Typing::Given);
        self.declare(&name, &ty, Access::Write).is_inferred = is_inferred;
        format!("let mut {name}{rest}")
    }

    /// Copies parts of a variable that may change afterwards.
    fn let_from_place(&mut self) -> Option<String> {
        let place = self.place(Access::Write, Ty::is_sized)?;
        let value = self.expr(&place.ty, Typing::Given);
        Some(format!("let {} = {1}; {1} = {value};", self.irrefutable(&place.ty), place.text))
    }

    fn let_else(&mut self) -> Option<String> {
        let ty = self.any_type();
        let (value, jump) = (self.expr(&ty, Typing::Needed), self.jump()?);
        Some(format!("let {} = id({value}) else {{ {jump} }};", self.pattern(&ty, None)))
    }

    pub(super) fn assignment(&mut self) -> Option<String> {
        let place = self.any_place(Access::Write, Ty::is_sized)?;
        if self.random.one_in(8)
            && let Some(second) = self.any_place(Access::Write, Ty::is_sized)
        {
            let values = self.expr(&Ty::Tuple(vec![place.ty, second.ty]), Typing::Given);
            return Some(format!("({}, {}) = {values};", place.text, second.text));
        }
        let updates = match place.ty {
            Ty::Int(_) => INT_UPDATES,
            Ty::Float(_) => &["+= $g", "-= $g", "= $g"],
            Ty::Bool => &["^= $g", "|= $g", "= $g"],
            _ => &["= $g"],
        };
        Some(format!("{} {};", place.text, self.fill_any(updates, &place.ty, Typing::Given)))
    }

    fn early_exit(&mut self) -> Option<String> {
        let jump = self.jump()?;
        Some(format!("if {} {{ {jump}; }}", self.expr(&Ty::Bool, Typing::Given)))
    }

    fn assertion(&mut self) -> String {
        let ty = self.int_type();
        let assertions = [
            "assert!($b || $b || $b, \"{} and {:?}\", $n as i32, $b);",
            "assert_ne!($n as u8 % 8, 3);",
            "assert_eq!(($n as i64).min(-2), -2, \"with {:x}\", $n as u16);",
        ];
        self.fill_any(&assertions, &ty, Typing::Given)
    }
}
