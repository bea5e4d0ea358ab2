//! Patterns, and what they are matched against.

use super::number::int_text;
use super::scope::Access;
use super::ty::{Int, Ty};
use super::{Generator, Typing};

/// What a pattern may do.
#[derive(Clone, Copy)]
struct Shape {
    can_bind: bool,
    can_fail: bool,
    /// How it reaches its value, if through a reference.
    reference: Option<Access>,
}

impl Generator {
    /// Something to match, its type, and the kind of reference that it is.
    pub(super) fn scrutinee(&mut self) -> (String, Ty, Option<Access>) {
        let access = self.random.pick(&[Access::Read, Access::Write]);
        if self.random.one_in(2)
            && let Some(place) = self.borrow(access, |ty| !ty.is_number())
        {
            return (format!("{}{}", access.borrow(), place.text), place.ty, Some(access));
        }
        if self.random.one_in(3)
            && let Some(place) = self.borrow(Access::Read, Ty::is_sized)
        {
            return (place.text, place.ty, None);
        }
        let ty = self.any_type();
        // The copy lets guards change the variable that it came from.
        (self.fill("id($n)", &ty, Typing::Needed), ty, None)
    }

    /// A pattern that may fail. Its variables are declared.
    pub(super) fn pattern(&mut self, ty: &Ty, reference: Option<Access>) -> String {
        self.destructure(ty, Shape { can_bind: true, can_fail: true, reference })
    }

    /// A pattern that always matches. Its variables are declared.
    pub(super) fn irrefutable(&mut self, ty: &Ty) -> String {
        let shape = Shape { can_bind: true, can_fail: false, reference: None };
        if self.random.one_in(2) { self.binding(ty, shape) } else { self.destructure(ty, shape) }
    }

    fn binding(&mut self, ty: &Ty, shape: Shape) -> String {
        if !shape.can_bind {
            return "_".into();
        }
        let name = self.fresh("p");
        match shape.reference {
            Some(access) => self.declare_reference(&name, ty, access),
            None if self.random.one_in(3) => {
                self.declare(&name, ty, Access::Write);
                return format!("mut {name}");
            }
            None => _ = self.declare(&name, ty, Access::Read),
        }
        name
    }

    fn subpattern(&mut self, ty: &Ty, shape: Shape) -> String {
        match self.random.below(6) {
            0 => "_".into(),
            1..=3 => self.binding(ty, shape),
            _ => self.destructure(ty, shape),
        }
    }

    fn subpatterns(&mut self, types: &[Ty], shape: Shape) -> Vec<String> {
        types.iter().map(|ty| self.subpattern(ty, shape)).collect()
    }

    fn destructure(&mut self, ty: &Ty, shape: Shape) -> String {
        let unbound = Shape { can_bind: false, ..shape };
        match self.random.below(10) {
            0 if shape.can_fail => {
                let first = self.destructure(ty, unbound);
                return format!("({first} | {})", self.destructure(ty, unbound));
            }
            1 if shape.can_bind => {
                return format!("{} @ {}", self.binding(ty, shape), self.destructure(ty, unbound));
            }
            _ => {}
        }
        match ty {
            Ty::Tuple(fields) => format!("({})", self.subpatterns(fields, shape).join(", ")),
            Ty::Array(element, len) => self.sequence(element, Some(*len), shape),
            Ty::Adt(index) if shape.can_fail || self.adts[*index].len() == 1 => {
                let variant = self.random.pick(&self.adts[*index]);
                variant.with(self.subpatterns(&variant.fields, shape))
            }
            _ if !shape.can_fail => self.binding(ty, shape),
            Ty::Slice(element) => self.sequence(element, None, shape),
            Ty::Option(_) if self.random.one_in(4) => "None".into(),
            Ty::Option(inner) => format!("Some({})", self.subpattern(inner, shape)),
            Ty::Bool => self.random.one_in(2).to_string(),
            Ty::Int(int) => self.range(*int),
            Ty::Float(_) => {
                self.random.pick(&["0.0", "(-1.0..=300.5)", "(..1.0)", "(2.0..)"]).into()
            }
            _ => self.binding(ty, shape),
        }
    }

    fn range(&mut self, int: Int) -> String {
        let mut ends = [self.int_value(int), self.int_value(int)];
        if int.signed {
            ends.sort()
        } else {
            ends.sort_by_key(|&end| end as u128)
        }
        let [low, high] = ends.map(|end| int_text(int, end));
        match self.random.below(6) {
            0 => low,
            1 => format!("({low}..)"),
            2 => format!("(..={high})"),
            3 if low != high => format!("({low}..{high})"),
            4 => format!("({}::MIN..={high})", int.name),
            _ => format!("({low}..={high})"),
        }
    }

    fn sequence(&mut self, element: &Ty, len: Option<usize>, shape: Shape) -> String {
        if shape.can_fail
            && shape.can_bind
            && len.is_none_or(|len| len > 1)
            && self.random.one_in(4)
        {
            let unbound = Shape { can_bind: false, ..shape };
            let (name, test) = (self.binding(element, shape), self.destructure(element, unbound));
            return format!("([{name}, {test}, ..] | [.., {name}])");
        }
        let count = self.random.between(0, len.unwrap_or(3));
        let mut parts = self.subpatterns(&vec![element.clone(); count], shape);
        let rest = match len {
            Some(len) if len == count => None,
            Some(len) => Some(Ty::Array(Box::new(element.clone()), len - count)),
            None => (!self.random.one_in(3)).then(|| element.slice()),
        };
        if let Some(rest) = rest {
            let named = self.random.one_in(2) && shape.can_bind;
            let rest = if named { self.binding(&rest, shape) + " @ .." } else { "..".into() };
            parts.insert(self.random.between(0, count), rest);
        }
        format!("[{}]", parts.join(", "))
    }
}
