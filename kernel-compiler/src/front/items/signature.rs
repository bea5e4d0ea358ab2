//! The types that items declare.

use std::rc::Rc;

use super::{DefId, Program, Syntax, TypeContext};
use crate::front::error::{Error, Result};
use crate::front::ty::{Head, Ty};

pub struct Signature {
    pub inputs: Vec<Ty>,
    pub output: Ty,
}

impl Program<'_> {
    pub fn signature(&self, id: DefId) -> Result<Rc<Signature>> {
        self.query(
            id,
            |known| &known.signature,
            |def| {
                let Syntax::Fn { signature, .. } = &def.syntax else {
                    return Err(Error::internal(
                        def.span,
                        format!("`{}` is not a function", def.name),
                    ));
                };
                if let Some(keyword) = signature.asyncness {
                    return Err(Error::unsupported(
                        keyword.span,
                        "kernels cannot call an `async` function; make it an ordinary one",
                    ));
                }
                let types = TypeContext::new(self, id)?;
                let inputs = signature.inputs.iter().map(|input| match input {
                    syn::FnArg::Receiver(receiver) => types.ty(&receiver.ty),
                    syn::FnArg::Typed(input) => types.ty(&input.ty),
                });
                let inputs = inputs.collect::<Result<_>>()?;
                Ok(Rc::new(Signature { inputs, output: types.output(&signature.output)? }))
            },
        )
    }

    /// The signature of a function or a constructor, for its generic arguments.
    pub fn call_signature(&self, function: &Ty) -> Result<Option<(Vec<Ty>, Ty)>> {
        let subst = |ty: &Ty| ty.subst(function.args());
        Ok(match function.head {
            Head::Item(def) => {
                let signature = self.signature(def)?;
                Some((signature.inputs.iter().map(subst).collect(), subst(&signature.output)))
            }
            Head::Constructor(def, variant) => {
                let fields = self.adt(def)?.variants[variant as usize]
                    .fields
                    .iter()
                    .map(|field| subst(&field.ty))
                    .collect();
                Some((fields, function.with_head(Head::Adt(def))))
            }
            Head::Closure(..) | Head::FnPointer => match function.args() {
                [.., inputs, output] => Some((inputs.args().to_vec(), output.clone())),
                _ => None,
            },
            _ => None,
        })
    }

    /// A constant's type, what an alias stands for, a struct or enum itself, or an impl's `Self`.
    pub fn type_of(&self, id: DefId) -> Result<Ty> {
        self.query(
            id,
            |known| &known.ty,
            |def| {
                let types = TypeContext::new(self, id)?;
                match &def.syntax {
                    Syntax::Const { ty, .. } | Syntax::Alias { ty: Some(ty), .. } => types.ty(ty),
                    Syntax::Anonymous { ty, .. } => Ok(ty.clone()),
                    Syntax::Impl { header, .. } => types.ty(&header.self_ty),
                    Syntax::Adt(_) => Ok(Ty::new(Head::Adt(id), self.generics(id)?.identity())),
                    _ => Err(Error::ill_typed(def.span, format!("`{}` is not a type", def.name))),
                }
            },
        )
    }

    /// The trait that an impl implements, with its arguments.
    pub fn implemented(&self, id: DefId) -> Result<Option<Ty>> {
        self.query(
            id,
            |known| &known.implemented,
            |def| match &def.syntax {
                Syntax::Impl { header, .. } => {
                    let types = TypeContext::new(self, id)?;
                    let paths = header.trait_.as_ref().map(|(_, path, _)| path);
                    paths
                        .map(|path| {
                            types.trait_ref(
                                &self.type_of(id)?,
                                path,
                                path.segments.len(),
                                super::Omitted::Default,
                            )
                        })
                        .transpose()
                }
                _ => Ok(None),
            },
        )
    }
}
