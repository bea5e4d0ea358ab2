//! The one place where lifetimes, which types leave out, decide between impls.

use super::Solver;
use crate::front::error::{Error, Result};
use crate::front::items::DefId;
use crate::front::library::Lang;
use crate::front::ty::{Head, Predicate, Ty};

impl Solver<'_> {
    /// Refuses an impl that fits `subject` only if a function pointer there has the right lifetimes. `fn(&u8)` and
    /// `fn(&'static u8)` may each have an impl, and are one type to us.
    pub fn refuse_choice_by_lifetimes(&self, id: DefId, subject: &Ty) -> Result<()> {
        let (program, subject) = (self.program, self.resolve(subject));
        if !self.has_borrowing_pointer(&subject) || !program.mentions_user(&subject) {
            return Ok(());
        }
        let header = match program.implemented(id)? {
            Some(header) => header,
            None => program.type_of(id)?,
        };
        let mut params = Vec::new();
        let is_picky = self.compares_pointers(&header, &subject, &mut params)
            || program.predicates(id)?.iter().map(Predicate::subject).any(|bound| {
                let is_call =
                    matches!(program.lang_of(bound), Some(Lang::Fn | Lang::FnMut | Lang::FnOnce));
                is_call
                    && !program.def(id).is_library()
                    && params.contains(&bound.inner().head)
                    && program.has_lifetimes(bound)
            });
        if !is_picky {
            return Ok(());
        }
        let shown = if matches!(subject.head, Head::Item(_)) { subject.inner() } else { &subject };
        let message = format!(
            "whether this impl is for `{}` depends on lifetimes, which kernels cannot see; wrap the pointer in a struct or a closure",
            program.show(shown)
        );
        Err(Error::unsupported(program.def(id).span, message))
    }

    fn has_borrowing_pointer(&self, ty: &Ty) -> bool {
        match ty.head {
            Head::FnPointer => self.program.has_lifetimes(ty),
            Head::Closure(..) => false,
            _ => ty.args().iter().any(|arg| self.has_borrowing_pointer(arg)),
        }
    }

    /// Whether matching a header compares such a pointer with another. Adds the parameters that hold one.
    fn compares_pointers(&self, header: &Ty, actual: &Ty, params: &mut Vec<Head>) -> bool {
        match header.head {
            _ if !self.has_borrowing_pointer(actual) => false,
            Head::Param(_) if !params.contains(&header.head) => {
                params.push(header.head);
                false
            }
            Head::Param(_) | Head::FnPointer | Head::Projection(_) => true,
            _ => (header.args().iter().zip(actual.args()))
                .any(|(header, actual)| self.compares_pointers(header, actual, params)),
        }
    }
}
