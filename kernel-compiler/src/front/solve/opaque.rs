//! What a returned `impl Trait` stands for.

use super::Solver;
use super::select::Selection;
use crate::front::error::{Error, Result};
use crate::front::items::{DefId, Syntax};
use crate::front::ty::{Head, Predicate, Ty};

pub enum Hidden {
    Type(Ty),
    /// It is a trait's, whose impl is not known yet.
    Ambiguous,
    /// Only its bounds show.
    Unseen,
}

impl Solver<'_> {
    /// The function that returns an opaque type, and the trait that declares that function, if one does.
    fn declarer(&self, opaque: DefId) -> (DefId, Option<DefId>) {
        let mut owner = opaque;
        while let (Syntax::Opaque(_), Some(parent)) =
            (&self.program.def(owner).syntax, self.program.def(owner).parent)
        {
            owner = parent;
        }
        let is_trait = |&id: &DefId| matches!(self.program.def(id).syntax, Syntax::Trait { .. });
        (owner, self.program.def(owner).parent.filter(is_trait))
    }

    /// Whether code may see through an opaque type. In a trait it is an associated type, of which an impl may say more.
    pub(super) fn may_reveal(&self, opaque: DefId) -> bool {
        self.reveal || self.declarer(opaque).1.is_some()
    }

    /// The type behind such a one, provided that what is added to `nested` holds.
    pub(super) fn hidden(
        &mut self,
        opaque: DefId,
        args: &[Ty],
        depth: u32,
        nested: &mut Vec<Predicate>,
    ) -> Result<Hidden> {
        let (program, (owner, trait_id)) = (self.program, self.declarer(opaque));
        let span = program.def(opaque).span;
        let found = |ty: Option<Ty>| {
            ty.map(Hidden::Type)
                .ok_or_else(|| Error::internal(span, "cannot tell what type this stands for"))
        };
        if let Some(trait_id) = trait_id {
            let (trait_args, own_args) = args.split_at(program.generics(trait_id)?.params.len());
            let bound = Ty::new(Head::Item(trait_id), trait_args.to_vec());
            match self.select(&bound, depth)? {
                Selection::Ambiguous => return Ok(Hidden::Ambiguous),
                Selection::Impl(id, inherited, bounds) => {
                    self.note_use(id, &bound);
                    nested.extend(bounds);
                    if let Some(method) = program.member(id, &program.def(owner).name)? {
                        let actual = &program.signature(method)?.output;
                        let actual = actual.subst(&[&inherited, own_args].concat());
                        let declared = &program.signature(owner)?.output;
                        return found(self.counterpart(opaque, declared, &actual, args)?);
                    }
                }
                _ if self.reveal => return Err(self.unsatisfied(&Predicate::Holds(bound), span)),
                _ => {}
            }
        }
        if !self.reveal {
            return Ok(Hidden::Unseen);
        }
        let body = program.body(owner)?;
        found(body.hidden.iter().find(|it| it.0 == opaque).map(|it| it.1.subst(args)))
    }

    /// What an impl's method returns in the place where its trait's returns `opaque`.
    fn counterpart(
        &self,
        opaque: DefId,
        declared: &Ty,
        actual: &Ty,
        args: &[Ty],
    ) -> Result<Option<Ty>> {
        let mut pairs = Vec::new();
        match declared.head {
            Head::Opaque(def) if def == opaque => return Ok(Some(actual.clone())),
            // As in `impl Iterator<Item = impl Copy>`.
            Head::Opaque(def) => {
                for bound in self.program.bounds(def)?.iter() {
                    if let Predicate::Equals(projection, value) = bound {
                        let mut own = projection.subst(args).args().to_vec();
                        own[0] = actual.clone();
                        pairs.push((value.clone(), Ty::new(projection.head, own)));
                    }
                }
            }
            head if head == actual.head => {
                pairs.extend(declared.args().iter().cloned().zip(actual.args().iter().cloned()))
            }
            _ => {}
        }
        pairs
            .iter()
            .find_map(|(declared, actual)| {
                self.counterpart(opaque, declared, actual, args).transpose()
            })
            .transpose()
    }
}
