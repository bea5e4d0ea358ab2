//! Structs and enums.

use std::rc::Rc;

use super::{DefId, Program, Syntax, TypeContext};
use crate::front::error::{Error, Result};
use crate::front::syntax::attributes::{self, Repr};
use crate::front::syntax::{Visibility, name};
use crate::front::ty::{Head, IntTy, Ty};

pub struct Adt {
    pub is_enum: bool,
    pub repr: Repr,
    pub derives: Vec<String>,
    /// A struct has one, of its own name.
    pub variants: Vec<Variant>,
}

pub struct Variant {
    pub name: String,
    pub fields: Vec<Field>,
    /// Whether its name is a function.
    pub is_tuple: bool,
    /// Whether its name is no value at all.
    pub has_braces: bool,
}

pub struct Field {
    /// In a tuple struct, the position.
    pub name: String,
    pub ty: Ty,
    pub visibility: Visibility,
}

impl Variant {
    pub fn field(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }
}

impl Program<'_> {
    pub fn adt(&self, id: DefId) -> Result<Rc<Adt>> {
        self.query(
            id,
            |known| &known.adt,
            |def| {
                let Syntax::Adt(syntax) = &def.syntax else {
                    return Err(Error::internal(def.span, "expected a struct or an enum"));
                };
                let types = TypeContext::new(self, id)?;
                let variant = |ident, fields: &syn::Fields| {
                    let field = |(index, field): (usize, &syn::Field)| {
                        let name = field.ident.as_ref().map_or_else(|| index.to_string(), name);
                        Ok(Field {
                            name,
                            ty: types.ty(&field.ty)?,
                            visibility: Visibility::of(&field.vis),
                        })
                    };
                    let is_tuple = matches!(fields, syn::Fields::Unnamed(_));
                    Ok(Variant {
                        name: name(ident),
                        fields: fields.iter().enumerate().map(field).collect::<Result<_>>()?,
                        is_tuple,
                        has_braces: matches!(fields, syn::Fields::Named(_)),
                    })
                };
                let variants: Result<_> = match &syntax.data {
                    syn::Data::Enum(data) => data
                        .variants
                        .iter()
                        .map(|each| variant(&each.ident, &each.fields))
                        .collect(),
                    syn::Data::Struct(data) => {
                        variant(&syntax.ident, &data.fields).map(|only| vec![only])
                    }
                    syn::Data::Union(_) => Ok(Vec::new()),
                };
                let mut derives = attributes::derives(&syntax.attrs);
                derives.retain(|name| def.names.note(&format!("#{name}")).is_none());
                Ok(Rc::new(Adt {
                    is_enum: matches!(syntax.data, syn::Data::Enum(_)),
                    repr: Repr::of(&syntax.attrs),
                    derives,
                    variants: variants?,
                }))
            },
        )
    }

    /// The value that `as` gives each of an enum's variants.
    pub fn discriminants(&self, id: DefId) -> Result<Vec<i128>> {
        let def = self.def(id);
        let Syntax::Adt(syntax) = &def.syntax else { return Ok(Vec::new()) };
        let syn::Data::Enum(data) = &syntax.data else { return Ok(vec![0]) };
        let int = self.adt(id)?.repr.int.unwrap_or(IntTy::Isize);
        let types = TypeContext::new(self, id)?;
        let mut values: Vec<i128> = Vec::new();
        for variant in &data.variants {
            let written = variant
                .discriminant
                .as_ref()
                .map(|(_, value)| types.constant(value, &Ty::leaf(Head::Int(int))));
            values.push(match (written.transpose()?.map(|value| value.head), int.scalar()) {
                (Some(Head::Const(bits)), Some(scalar)) if int.is_signed() => {
                    scalar.signed(bits).into()
                }
                (Some(Head::Const(bits)), _) => bits.into(),
                _ => values.last().map_or(0, |last| last + 1),
            });
        }
        Ok(values)
    }

    /// The types of the fields of a tuple, a struct or one variant, not yet normalised.
    pub fn field_types(&self, ty: &Ty, variant: usize) -> Result<Vec<Ty>> {
        Ok(match ty.head {
            Head::Adt(def) => self.adt(def)?.variants[variant]
                .fields
                .iter()
                .map(|field| field.ty.subst(ty.args()))
                .collect(),
            _ => ty.args().to_vec(),
        })
    }
}
