//! The standard derives, for structs, enums and tuples, written out as source on demand.

use std::rc::Rc;

use proc_macro2::Span;

use super::generics::{Generics, Param, ParamKind};
use super::{DefId, Member, Names, Program, Syntax};
use crate::front::error::Result;
use crate::front::library::Lang;
use crate::front::syntax::attributes;
use crate::front::ty::{Head, IntTy, Predicate, Ty};

const DERIVABLE: [Lang; 8] = [
    Lang::Clone,
    Lang::Copy,
    Lang::PartialEq,
    Lang::Eq,
    Lang::PartialOrd,
    Lang::Ord,
    Lang::Default,
    Lang::Hash,
];

/// A struct, a variant or a tuple: how to write it, and its fields' names.
struct Shape {
    /// `Self`, `Self::Variant`, or nothing for a tuple.
    path: String,
    fields: Vec<String>,
    is_default: bool,
    /// The fields in the order that `==` compares them.
    compared: Vec<usize>,
}

impl Shape {
    /// Writes a pattern or an expression, given what to put for each field.
    fn write(&self, field: impl Fn(usize) -> String) -> String {
        let tuple = self.path.is_empty();
        let entry = |(index, name)| {
            if tuple { format!("{},", field(index)) } else { format!("{name}: {},", field(index)) }
        };
        let fields: String = self.fields.iter().enumerate().map(entry).collect();
        if tuple { format!("({fields})") } else { format!("{} {{ {fields} }}", self.path) }
    }
}

impl Program<'_> {
    pub(super) fn derived_impl(&self, trait_id: DefId, ty: &Ty) -> Result<Option<DefId>> {
        let trait_def = self.def(trait_id);
        if !matches!(ty.head, Head::Adt(_) | Head::Tuple)
            || !trait_def.lang().is_some_and(|lang| DERIVABLE.contains(&lang))
        {
            return Ok(None);
        }
        let key = (trait_id, ty.head, ty.args().len());
        if let Some(&known) = self.derived_impls.borrow().get(&key) {
            return Ok(known);
        }
        let derived = self.derive(trait_id, &trait_def.name, ty)?;
        self.derived_impls.borrow_mut().insert(key, derived);
        Ok(derived)
    }

    fn derive(&self, trait_id: DefId, trait_name: &str, ty: &Ty) -> Result<Option<DefId>> {
        let (params, mut predicates, shapes, is_copy) = match ty.head {
            Head::Adt(def) => {
                let derives = &self.adt(def)?.derives;
                if !derives.iter().any(|name| name == trait_name) {
                    return Ok(None);
                }
                let is_type = |param: &Param| matches!(param.kind, ParamKind::Type { .. });
                let is_copy = !self.generics(def)?.params.iter().any(is_type)
                    && matches!(&self.def(def).syntax, Syntax::Adt(syntax) if attributes::clone_copies(&syntax.attrs));
                (
                    self.generics(def)?.params.clone(),
                    self.predicates(def)?.to_vec(),
                    self.shapes(def)?,
                    is_copy,
                )
            }
            _ => {
                let param = Param { name: String::new(), kind: ParamKind::Type { default: None } };
                let fields = vec![String::new(); ty.args().len()];
                (
                    vec![param; fields.len()],
                    Vec::new(),
                    vec![Shape {
                        path: String::new(),
                        compared: (0..fields.len()).collect(),
                        fields,
                        is_default: true,
                    }],
                    false,
                )
            }
        };
        // The parameters' names must not hide the library's in the source that we write.
        let params =
            params.into_iter().map(|param| Param { name: String::new(), ..param }).collect();
        let generics = Generics { params, inherited: 0 };
        let arity = self.generics(trait_id)?.params.len();
        let bound = |ty: &Ty| Ty::new(Head::Item(trait_id), vec![ty.clone(); arity]);
        let is_default_variant =
            trait_name == "Default" && shapes.iter().all(|shape| shape.path.contains(':'));
        for (param, ty) in generics.params.iter().zip(generics.identity()) {
            if matches!(param.kind, ParamKind::Type { .. }) && !is_default_variant {
                predicates.push(Predicate::Holds(bound(&ty)));
            }
        }
        let tag = match ty.head {
            Head::Adt(def) => self.adt(def)?.repr.int.unwrap_or(IntTy::Isize),
            _ => IntTy::Isize,
        };
        let mut methods = Vec::from_iter(method(trait_name, &shapes, is_copy, tag));
        if ty.head == Head::Tuple {
            methods.extend(tuple_operators(trait_name, ty.args().len()));
        }
        let members = methods.into_iter().map(|(name, text)| Member::derived(name, text));
        let syntax = Syntax::Derived { members: members.collect() };
        let id =
            self.declare(String::new(), Span::call_site(), None, Names::library("cmp"), syntax);
        let self_ty = Ty::new(ty.head, generics.identity());
        let known = &self.def(id).known;
        known.implemented.get_or_init(|| Some(bound(&self_ty)));
        known.ty.get_or_init(|| self_ty);
        known.generics.get_or_init(|| Rc::new(generics));
        known.predicates.get_or_init(|| predicates.into());
        Ok(Some(id))
    }

    fn shapes(&self, id: DefId) -> Result<Vec<Shape>> {
        let (adt, def) = (self.adt(id)?, self.def(id));
        let is_default = |index| match &def.syntax {
            Syntax::Adt(syntax) => match &syntax.data {
                syn::Data::Enum(data) => {
                    let variant: &syn::Variant = &data.variants[index];
                    variant.attrs.iter().any(|attr| attr.path().is_ident("default"))
                }
                _ => true,
            },
            _ => false,
        };
        // rustc starts with the fields that are written as primitives.
        let compared = |index: usize| {
            let Syntax::Adt(syntax) = &def.syntax else { return Vec::new() };
            let fields = match &syntax.data {
                syn::Data::Enum(data) => &data.variants[index].fields,
                syn::Data::Struct(data) => &data.fields,
                syn::Data::Union(_) => return Vec::new(),
            };
            let mut fields = Vec::from_iter(fields.iter().enumerate());
            fields.sort_by_key(|(_, field)| !looks_primitive(&field.ty));
            fields.into_iter().map(|field| field.0).collect()
        };
        let shapes = adt.variants.iter().enumerate().map(|(index, variant)| Shape {
            path: if adt.is_enum { format!("Self::r#{}", variant.name) } else { "Self".into() },
            fields: variant
                .fields
                .iter()
                .map(|field| format!("{}{}", if variant.is_tuple { "" } else { "r#" }, field.name))
                .collect(),
            is_default: is_default(index),
            compared: compared(index),
        });
        Ok(shapes.collect())
    }
}

fn looks_primitive(ty: &syn::Type) -> bool {
    match ty {
        syn::Type::Reference(ty) => looks_primitive(&ty.elem),
        syn::Type::Group(ty) => looks_primitive(&ty.elem),
        syn::Type::Path(syn::TypePath { qself: None, path }) => {
            path.get_ident().and_then(|ident| Head::named(&ident.to_string())).is_some_and(|head| {
                head.is_scalar() && !matches!(head, Head::Int(IntTy::Usize | IntTy::Isize))
            })
        }
        _ => false,
    }
}

/// A tuple passes `!=` on to each field, and `<` and its kin to the last, whose type may have its own.
fn tuple_operators(trait_name: &str, len: usize) -> Vec<(&'static str, String)> {
    let Some(last) = len.checked_sub(1) else { return Vec::new() };
    let names: &[&str] = match trait_name {
        "PartialEq" => &["ne"],
        "PartialOrd" => &["lt", "le", "gt", "ge"],
        _ => &[],
    };
    let operator = |&name: &&'static str| {
        let call =
            |method: &str, n: usize| format!("{trait_name}::{method}(&self.{n}, &other.{n})");
        let step = |n| match name {
            "ne" => format!("{} || ", call(name, n)),
            _ => format!(
                "match {} {{ Some(Ordering::Equal) => {{}} Some(order) => return order.is_{name}(), None => return false }}",
                call("partial_cmp", n)
            ),
        };
        let steps = String::from_iter((0..last).map(step));
        (name, format!("fn {name}(&self, other: &Self) -> bool {{ {steps} {} }}", call(name, last)))
    };
    names.iter().map(operator).collect()
}

/// The name and source of a derived trait's one method. `tag` is the type of an enum's discriminants.
fn method(
    trait_name: &str,
    shapes: &[Shape],
    is_copy: bool,
    tag: IntTy,
) -> Option<(&'static str, String)> {
    let ranks = "&intrinsics::variant_rank(self), &intrinsics::variant_rank(other)";
    // Compares field by field where both are one variant, and otherwise by their variants.
    let compare = |call: &str, step: &str, equal: &str| {
        let arms = shapes.iter().filter(|shape| !shape.fields.is_empty()).map(|shape| {
            let order = if trait_name == "PartialEq" {
                shape.compared.clone()
            } else {
                (0..shape.fields.len()).collect()
            };
            let steps: String = order
                .into_iter()
                .map(|n| step.replace("CALL", &format!("{call}(a{n}, b{n})")))
                .collect();
            format!(
                "({}, {}) => {{ {steps} {equal} }}",
                shape.write(|n| format!("a{n}")),
                shape.write(|n| format!("b{n}"))
            )
        });
        format!("{{ match (self, other) {{ {} _ => {call}({ranks}) }} }}", arms.collect::<String>())
    };
    Some(match trait_name {
        "Clone" if is_copy => ("clone", "fn clone(&self) -> Self { *self }".into()),
        "Clone" => {
            let arm = |shape: &Shape| {
                format!(
                    "{} => {},",
                    shape.write(|n| format!("a{n}")),
                    shape.write(|n| format!("Clone::clone(a{n})"))
                )
            };
            (
                "clone",
                format!(
                    "fn clone(&self) -> Self {{ match self {{ {} }} }}",
                    shapes.iter().map(arm).collect::<String>()
                ),
            )
        }
        "Default" => {
            let value = shapes
                .iter()
                .find(|shape| shape.is_default)?
                .write(|_| "Default::default()".into());
            ("default", format!("fn default() -> Self {{ {value} }}"))
        }
        "Hash" => {
            let tag = match shapes.len() {
                0 | 1 => String::new(),
                _ => {
                    let ty = Head::Int(tag).name()?;
                    format!("Hash::hash(&(intrinsics::discriminant(self) as {ty}), state);")
                }
            };
            let arm = |shape: &Shape| {
                let fields = (0..shape.fields.len()).map(|n| format!("Hash::hash(a{n}, state);"));
                format!(
                    "{} => {{ {} }}",
                    shape.write(|n| format!("a{n}")),
                    String::from_iter(fields)
                )
            };
            let arms = String::from_iter(shapes.iter().map(arm));
            (
                "hash",
                format!(
                    "fn hash<H: Hasher>(&self, state: &mut H) {{ {tag} match self {{ {arms} }} }}"
                ),
            )
        }
        "PartialEq" => (
            "eq",
            format!(
                "fn eq(&self, other: &Self) -> bool {}",
                compare("PartialEq::eq", "CALL && ", "true")
            ),
        ),
        "PartialOrd" => {
            let step = "match CALL { Some(Ordering::Equal) => {} order => return order }";
            let body = compare("PartialOrd::partial_cmp", step, "Some(Ordering::Equal)");
            (
                "partial_cmp",
                format!("fn partial_cmp(&self, other: &Self) -> Option<Ordering> {body}"),
            )
        }
        "Ord" => {
            let body = compare(
                "Ord::cmp",
                "match CALL { Ordering::Equal => {} order => return order }",
                "Ordering::Equal",
            );
            ("cmp", format!("fn cmp(&self, other: &Self) -> Ordering {body}"))
        }
        _ => return None,
    })
}
