//! References and slices: to locals, tables and buffers, and to one of several chosen at run time.

use super::scope::Access;
use super::ty::Ty;
use super::{Generator, Typing};

impl Generator {
    /// A reference to a place of the type, lent until the scope ends.
    pub(super) fn reference(&mut self, ty: &Ty, access: Access) -> Option<String> {
        let first = self.direct_reference(ty, access)?;
        let Some(second) =
            self.random.one_in(2).then(|| self.direct_reference(ty, access)).flatten()
        else {
            return Some(first);
        };
        let (test, borrow) = (self.expr(&Ty::Bool, Typing::Given), access.borrow());
        Some(match self.random.below(7) {
            5 => format!("Cover(({first}, {second})).either({test})"),
            6 => format!(
                "(match ({first}, {second}, {test}) {{ (r, _, true) | (_, r, false) => r }})"
            ),
            0 => format!("pick::<{borrow}{ty}>({test}, {first}, {second})"),
            1 => format!("{test}.then_some({first}).unwrap_or({second})"),
            2 => format!("({borrow}*[{first}, {second}][{test} as usize])"),
            _ => format!("(if {test} {{ {first} }} else {{ {second} }})"),
        })
    }

    fn direct_reference(&mut self, ty: &Ty, access: Access) -> Option<String> {
        let borrow = access.borrow();
        if let Ty::Slice(element) = ty {
            let bounds = self
                .random
                .one_in(2)
                .then(|| self.fill("$i as usize, $i as usize", ty, Typing::Given));
            let place = self.borrow(access, |found| found.element() == Some(element))?;
            let Some(bounds) = bounds else { return Some(format!("({borrow}{}[..])", place.text)) };
            let part = match self.random.below(24) {
                0 => "[end..start + 2]".to_owned(),
                1..=4 => "[start..]".into(),
                5..=8 => "[..=start]".into(),
                9..=12 if access == Access::Write => ".split_at_mut(end).0[..]".into(),
                9..=12 => ".split_at(start).1[..]".into(),
                _ => "[start..end]".into(),
            };
            return Some(format!(
                "({{ let (x, y) = ({bounds}); let all = {borrow}{}[..]; \
                 let (start, end) = part(all.len(), x, y); {borrow}all{part} }})",
                place.text
            ));
        }
        if self.random.one_in(5)
            && let Some(all) = self.direct_reference(&ty.slice(), access)
        {
            let finder = if access == Access::Write { "middle" } else { "largest" };
            return Some(format!("{finder}({all})"));
        }
        self.borrow(access, |found| found == ty).map(|place| format!("({borrow}{})", place.text))
    }

    /// The type of some place, or of a slice that can be made.
    fn referent(&mut self, access: Access) -> Option<Ty> {
        let fuel = std::mem::take(&mut self.fuel);
        let place = self.place(access, |_| true);
        self.fuel = fuel;
        let ty = place?.ty;
        Some(ty.element().filter(|_| !self.random.one_in(4)).map_or(ty.clone(), Ty::slice))
    }

    /// A block in which references live. Two of them may trade places in a loop.
    pub(super) fn with_references(&mut self) -> Option<String> {
        let access = self.random.pick(&[Access::Read, Access::Write, Access::Write]);
        let ty = self.referent(access)?;
        let (first, second) = (self.fresh("r"), self.fresh("r"));
        let mut text = format!("let mut {first} = {};\n", self.reference(&ty, access)?);
        let other = self.random.one_in(2).then(|| self.reference(&ty, access)).flatten();
        self.declare_reference(&first, &ty, access);
        let Some(other) = other else {
            return Some(format!("{{\n{text}{}\n}}", self.block(None, Typing::Given)));
        };
        text += &format!("let mut {second} = {other};\n");
        self.declare_reference(&second, &ty, access);
        let jumps = std::mem::take(&mut self.jumps);
        let test = self.expr(&Ty::Bool, Typing::Given);
        self.jumps = jumps;
        let swap = match self.random.one_in(2) {
            true => format!("\nif {test} {{ core::mem::swap(&mut {first}, &mut {second}); }}"),
            false => format!("\nif {test} {{ ({first}, {second}) = ({second}, {first}); }}"),
        };
        let header = format!("for _ in 0..{}", self.random.between(1, 3));
        Some(format!("{{\n{text}{}\n}}", self.repeat(&header, &swap)))
    }

    pub(super) fn through_reference(&mut self, ty: &Ty) -> Option<String> {
        if self.random.one_in(3) {
            let value = self.expr(ty, Typing::Given);
            let target = self.reference(ty, Access::Write)?;
            return Some(format!("({{ let x = {value}; core::mem::replace({target}, x) }})"));
        }
        if self.random.one_in(2)
            && let Some(slice) = self.reference(&ty.slice(), Access::Read)
        {
            let methods = [".get($i as usize % 8)", ".last()", ".first()", ".iter().nth_back(1)"];
            let found = self.fill_any(&methods, ty, Typing::Given);
            return Some(slice + &found + &self.fill(".copied().unwrap_or($g)", ty, Typing::Given));
        }
        self.reference(ty, Access::Read).map(|reference| format!("id(*{reference})"))
    }

    /// A call to the library that writes through references.
    pub(super) fn change_in_place(&mut self) -> Option<String> {
        let ty = self.referent(Access::Write)?;
        let target = self.reference(&ty, Access::Write)?;
        let Ty::Slice(element) = &ty else {
            return Some(format!(
                "core::mem::swap({target}, {});",
                self.reference(&ty, Access::Write)?
            ));
        };
        let change = match self.random.below(6) {
            0 => "s.reverse()".into(),
            1 => self.fill("s.fill($g)", element, Typing::Given),
            2 => self.fill("s.swap(0, $i as usize % len)", element, Typing::Given),
            3 => self.fill("s.rotate_left($i as usize % len)", element, Typing::Given),
            4 if matches!(**element, Ty::Int(_)) => "s.sort_unstable()".into(),
            _ => format!(
                "let from = {}; let len = len.min(from.len()); s[..len].copy_from_slice(&from[..len])",
                self.reference(&ty, Access::Read)?
            ),
        };
        Some(format!("{{ let s = {target}; let len = s.len(); {change}; }}"))
    }
}
