//! Types in the manifest.

use kernel_ir::{
    ChannelOrder, ChannelType, EnumLayout, FieldLayout, Fields, ImageLayout, Layout, Primitive,
    StructLayout, VariantLayout,
};
use serde::{Deserialize, Serialize};

use super::MAX_TYPE_NESTING;
use crate::api::module::invalid;
use crate::base::Error;

/// Each primitive's id. These never change, and a new primitive takes a new number.
const IDS: [(Primitive, u32); 15] = [
    (Primitive::Bool, 1),
    (Primitive::U8, 2),
    (Primitive::U16, 3),
    (Primitive::U32, 4),
    (Primitive::U64, 5),
    (Primitive::Usize, 6),
    (Primitive::I8, 7),
    (Primitive::I16, 8),
    (Primitive::I32, 9),
    (Primitive::I64, 10),
    (Primitive::Isize, 11),
    (Primitive::F16, 12),
    (Primitive::Bf16, 13),
    (Primitive::F32, 14),
    (Primitive::F64, 15),
];

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum TypeRecord {
    Primitive(u32),
    Array { element: Box<TypeRecord>, len: u32 },
    Struct { name: String, size: u32, align: u32, members: Vec<MemberRecord> },
    Image { dimensions: u32, order: String, channel: String },
    Sampler,
    Enum { name: String, size: u32, align: u32, tag: u32, variants: Vec<VariantRecord> },
    Axes(u32),
    TableEntry,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct VariantRecord {
    name: String,
    discriminant: u64,
    members: Vec<MemberRecord>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MemberRecord {
    name: String,
    offset: u32,
    r#type: TypeRecord,
}

pub(super) fn id_of(primitive: Primitive) -> u32 {
    IDS.iter().find(|entry| entry.0 == primitive).expect("each primitive has an id").1
}

impl TypeRecord {
    pub fn new(layout: &Layout) -> Result<TypeRecord, Error> {
        TypeRecord::at_depth(layout, 0)
    }

    /// The layout of any parameter.
    pub fn read_any(&self) -> Result<Layout, Error> {
        match self {
            TypeRecord::Image { dimensions, order, channel } => {
                match (*dimensions, ChannelOrder::from_name(order), ChannelType::from_name(channel))
                {
                    (dimensions @ 1..=3, Some(order), Some(channel)) => {
                        Ok(Layout::Image(ImageLayout { dimensions, order, channel }))
                    }
                    _ => Err(invalid(format!(
                        "no image has {dimensions} dimensions of `{order}` `{channel}`"
                    ))),
                }
            }
            TypeRecord::Sampler => Ok(Layout::Sampler),
            &TypeRecord::Axes(count @ 1..=4) => Ok(Layout::Axes(count)),
            TypeRecord::TableEntry => Ok(Layout::Entry),
            _ => self.read(),
        }
    }

    /// The layout, if Rust could have given an element that one.
    pub fn read(&self) -> Result<Layout, Error> {
        self.read_at_depth(0)
    }

    fn at_depth(layout: &Layout, depth: usize) -> Result<TypeRecord, Error> {
        check_depth(depth)?;
        Ok(match layout {
            Layout::Primitive(primitive) => TypeRecord::Primitive(id_of(*primitive)),
            Layout::Array(element, len) => {
                let element = Box::new(TypeRecord::at_depth(element, depth + 1)?);
                TypeRecord::Array { element, len: *len }
            }
            Layout::Struct(StructLayout { name, size, align, fields }) => {
                let members = MemberRecord::all(fields, depth)?;
                TypeRecord::Struct { name: name.clone(), size: *size, align: *align, members }
            }
            &Layout::Enum(EnumLayout { ref name, size, align, tag, ref variants }) => {
                let variants =
                    variants.iter().map(|VariantLayout { name, discriminant, fields }| {
                        Ok(VariantRecord {
                            name: name.clone(),
                            discriminant: *discriminant,
                            members: MemberRecord::all(fields, depth)?,
                        })
                    });
                let variants = variants.collect::<Result<_, Error>>()?;
                TypeRecord::Enum { name: name.clone(), size, align, tag: id_of(tag), variants }
            }
            &Layout::Axes(count) => TypeRecord::Axes(count),
            Layout::Entry => TypeRecord::TableEntry,
            &Layout::Image(ImageLayout { dimensions, order, channel }) => {
                let (order, channel) = (order.name().to_owned(), channel.name().to_owned());
                TypeRecord::Image { dimensions, order, channel }
            }
            Layout::Sampler => TypeRecord::Sampler,
            _ => return Err(invalid(format!("it cannot hold the type `{layout}`"))),
        })
    }

    fn read_at_depth(&self, depth: usize) -> Result<Layout, Error> {
        check_depth(depth)?;
        match *self {
            TypeRecord::Primitive(id) => primitive_of(id).map(Layout::Primitive),
            TypeRecord::Image { .. } | TypeRecord::Sampler => {
                Err(invalid("an image or a sampler stands where an element must".to_owned()))
            }
            TypeRecord::Axes(_) | TypeRecord::TableEntry => {
                Err(invalid("a part of a view or a table stands where an element must".to_owned()))
            }
            TypeRecord::Array { ref element, len } => {
                let element = element.read_at_depth(depth + 1)?;
                match element.size().checked_mul(len) {
                    Some(_) => Ok(Layout::Array(Box::new(element), len)),
                    None => Err(invalid(format!("the type `[{element}; {len}]` is too large"))),
                }
            }
            TypeRecord::Struct { ref name, size, align, ref members } => {
                let fields = MemberRecord::read_all(members, depth)?;
                let made = align
                    .is_power_of_two()
                    .then(|| Layout::of_struct(name, align, unplaced(&fields)));
                let layout =
                    Layout::Struct(StructLayout { name: name.clone(), size, align, fields });
                made.filter(|made| *made == layout && size < u32::MAX)
                    .ok_or_else(|| invalid(format!("`{name}` does not have a `repr(C)` layout")))
            }
            TypeRecord::Enum { ref name, size, align, tag, ref variants } => {
                let variants =
                    variants.iter().map(|VariantRecord { name, discriminant, members }| {
                        Ok(VariantLayout {
                            name: name.clone(),
                            discriminant: *discriminant,
                            fields: MemberRecord::read_all(members, depth)?,
                        })
                    });
                let (variants, tag) =
                    (variants.collect::<Result<Vec<_>, Error>>()?, primitive_of(tag)?);
                let parts = Vec::from_iter(
                    variants
                        .iter()
                        .map(|it| (it.name.clone(), it.discriminant.into(), unplaced(&it.fields))),
                );
                let layout =
                    Layout::Enum(EnumLayout { name: name.clone(), size, align, tag, variants });
                let is_made =
                    |is_c| Layout::of_enum(name, tag, is_c, align, parts.clone()) == layout;
                match align.is_power_of_two()
                    && !parts.is_empty()
                    && size < u32::MAX
                    && (is_made(false) || is_made(true))
                {
                    true => Ok(layout),
                    false => Err(invalid(format!(
                        "`{name}` does not have the layout of an enum with a `repr`"
                    ))),
                }
            }
        }
    }
}

impl MemberRecord {
    /// The members of a type at this depth.
    fn all(fields: &[FieldLayout], depth: usize) -> Result<Vec<MemberRecord>, Error> {
        let member = |FieldLayout { name, offset, layout }: &FieldLayout| {
            Ok(MemberRecord {
                name: name.clone(),
                offset: *offset,
                r#type: TypeRecord::at_depth(layout, depth + 1)?,
            })
        };
        fields.iter().map(member).collect()
    }

    fn read_all(members: &[MemberRecord], depth: usize) -> Result<Vec<FieldLayout>, Error> {
        let field = |MemberRecord { name, offset, r#type }: &MemberRecord| {
            Ok(FieldLayout {
                name: name.clone(),
                offset: *offset,
                layout: r#type.read_at_depth(depth + 1)?,
            })
        };
        members.iter().map(field).collect()
    }
}

fn unplaced(fields: &[FieldLayout]) -> Fields {
    fields.iter().map(|field| (field.name.clone(), field.layout.clone())).collect()
}

fn primitive_of(id: u32) -> Result<Primitive, Error> {
    let entry = IDS.iter().find(|entry| entry.1 == id);
    entry.map(|entry| entry.0).ok_or_else(|| invalid(format!("no primitive type has the id {id}")))
}

fn check_depth(depth: usize) -> Result<(), Error> {
    match depth <= MAX_TYPE_NESTING {
        true => Ok(()),
        false => Err(invalid(format!("a type nests more than {MAX_TYPE_NESTING} deep"))),
    }
}
