//! Variables, the loans on them, and the places inside them.

use super::ty::Ty;
use super::{Generator, Typing};

/// What may be done with a variable, or is wanted of it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Access {
    None,
    Read,
    Write,
}

impl Access {
    /// The operator that borrows a place so.
    pub fn borrow(self) -> &'static str {
        if self == Access::Write { "&mut " } else { "&" }
    }
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    /// For a reference, the type behind it.
    pub ty: Ty,
    pub is_reference: bool,
    /// What its declaration allows.
    pub declared: Access,
    /// What the loans on it allow.
    pub available: Access,
    /// Whether its type is left for later uses to settle.
    pub is_inferred: bool,
}

pub struct Use {
    variable: usize,
    access: Access,
}

#[derive(Clone)]
enum Step {
    Field(String),
    /// Into an array of this length, or into a slice.
    Index(Option<usize>),
}

/// A variable or a part of one, as source text.
pub struct Place {
    pub text: String,
    pub ty: Ty,
    pub root: usize,
}

impl Generator {
    /// Ends the variables and the loans that `generate` makes.
    pub(super) fn scoped<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        let before: Vec<Access> = self.variables.iter().map(|v| v.available).collect();
        self.depth += 1;
        let result = generate(self);
        self.depth -= 1;
        self.variables.truncate(before.len());
        self.variables.iter_mut().zip(before).for_each(|(v, access)| v.available = access);
        result
    }

    pub(super) fn declare(&mut self, name: &str, ty: &Ty, declared: Access) -> &mut Variable {
        self.variables.push_mut(Variable {
            name: name.to_owned(),
            ty: ty.clone(),
            is_reference: false,
            declared,
            available: Access::Write,
            is_inferred: false,
        })
    }

    pub(super) fn declare_reference(&mut self, name: &str, ty: &Ty, access: Access) {
        self.declare(name, ty, access).is_reference = true;
    }

    /// Notes a use of a variable, if it is allowed.
    pub(super) fn try_use(&mut self, variable: usize, access: Access) -> bool {
        let allowed = self.variables[variable].available >= access;
        self.uses.extend(allowed.then_some(Use { variable, access }));
        allowed
    }

    /// Lends a variable until the scope ends.
    pub(super) fn lend(&mut self, variable: usize, access: Access) {
        let left = if access == Access::Write { Access::None } else { Access::Read };
        let available = &mut self.variables[variable].available;
        if left < *available {
            *available = left;
        }
    }

    /// Lends what a closure captures: the variables used since `uses` had this length.
    pub(super) fn lend_used(&mut self, since: usize, is_move: bool) {
        for index in since..self.uses.len() {
            let Use { variable, access } = self.uses[index];
            if self.variables.get(variable).is_some_and(|found| found.is_reference || !is_move) {
                self.lend(variable, access);
            }
        }
    }

    /// Picks a place of a settled type.
    pub(super) fn place(&mut self, access: Access, wanted: impl Fn(&Ty) -> bool) -> Option<Place> {
        self.find_place(access, false, &wanted)
    }

    /// Picks a place whose type may still be open.
    pub(super) fn any_place(
        &mut self,
        access: Access,
        wanted: impl Fn(&Ty) -> bool,
    ) -> Option<Place> {
        self.find_place(access, true, &wanted)
    }

    /// Picks a place and lends it until the scope ends.
    pub(super) fn borrow(&mut self, access: Access, wanted: impl Fn(&Ty) -> bool) -> Option<Place> {
        self.place(access, wanted).inspect(|place| self.lend(place.root, access))
    }

    fn find_place(
        &mut self,
        access: Access,
        inferred_too: bool,
        wanted: &dyn Fn(&Ty) -> bool,
    ) -> Option<Place> {
        let mut found = Vec::new();
        for (root, variable) in self.variables.iter().enumerate().skip(1) {
            if variable.declared >= access
                && variable.available >= access
                && (inferred_too || !variable.is_inferred)
            {
                let mut paths = Vec::new();
                self.paths(&variable.ty, Vec::new(), &mut paths);
                found.extend(paths.into_iter().filter(|p| wanted(&p.0)).map(|p| (root, p)));
            }
        }
        if self.random.one_in(2) && found.iter().any(|(_, (_, steps))| steps.is_empty()) {
            found.retain(|(_, (_, steps))| steps.is_empty());
        }
        // Reading a variable and at once changing it shows whether the read made a copy.
        let latest = self.uses.last().map(|last| last.variable).filter(|_| self.random.one_in(3));
        if found.iter().any(|(root, _)| Some(*root) == latest) {
            found.retain(|(root, _)| Some(*root) == latest);
        }
        // The latest variables are the likeliest, or those of inner scopes would seldom be used.
        let skipped = self.random.below(found.len().max(1));
        let (root, (ty, steps)) = self.random.try_pick(&found[skipped..])?;
        self.try_use(root, access);
        let Variable { name, is_reference, .. } = self.variables[root].clone();
        let is_explicit = is_reference && (steps.is_empty() || self.random.one_in(4));
        let mut text = if is_explicit { format!("(*{name})") } else { name };
        for step in steps {
            text = match step {
                Step::Field(field) => format!("{text}.{field}"),
                Step::Index(len) => format!("{text}[{}]", self.index(root, &text, len)),
            };
        }
        Some(Place { text, ty, root })
    }

    fn paths(&self, ty: &Ty, steps: Vec<Step>, found: &mut Vec<(Ty, Vec<Step>)>) {
        let mut enter = |ty, step| self.paths(ty, [&steps[..], &[step]].concat(), found);
        match ty {
            Ty::Tuple(fields) => {
                fields.iter().enumerate().for_each(|(i, ty)| enter(ty, Step::Field(i.to_string())));
            }
            Ty::Adt(index) if self.adts[*index].len() == 1 => {
                let variant = &self.adts[*index][0];
                for (i, ty) in variant.fields.iter().enumerate() {
                    enter(
                        ty,
                        Step::Field(format!("{}{i}", if variant.is_named { "f" } else { "" })),
                    );
                }
            }
            Ty::Array(element, len) => enter(element, Step::Index(Some(*len))),
            Ty::Slice(element) => enter(element, Step::Index(None)),
            _ => {}
        }
        found.push((ty.clone(), steps));
    }

    fn index(&mut self, root: usize, base: &str, len: Option<usize>) -> String {
        if self.depth > 6 || !self.random.one_in(3) {
            return self.random.below(len.unwrap_or(1)).to_string();
        }
        let value = self.scoped(|this| {
            if this.variables[root].is_reference {
                this.lend(root, Access::Read);
            }
            let ty = this.int_type();
            this.expr(&ty, Typing::Needed)
        });
        match len {
            _ if self.random.one_in(20) => format!("{value} as usize % 6"),
            Some(len) => format!("{value} as usize % {len}"),
            None => format!("{value} as usize % {base}.len()"),
        }
    }
}
