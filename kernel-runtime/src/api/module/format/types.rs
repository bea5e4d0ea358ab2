//! Types in the manifest.

use kernel_ir::{
    ChannelOrder, ChannelType, FieldLayout, ImageLayout, Layout, Primitive, StructLayout,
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

    /// The layout of an element, an image or a sampler.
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
                let members = fields.iter().map(|FieldLayout { name, offset, layout }| {
                    let r#type = TypeRecord::at_depth(layout, depth + 1)?;
                    Ok(MemberRecord { name: name.clone(), offset: *offset, r#type })
                });
                let members = members.collect::<Result<_, Error>>()?;
                TypeRecord::Struct { name: name.clone(), size: *size, align: *align, members }
            }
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
            TypeRecord::Primitive(id) => match IDS.iter().find(|entry| entry.1 == id) {
                Some(&(primitive, _)) => Ok(Layout::Primitive(primitive)),
                None => Err(invalid(format!("no primitive type has the id {id}"))),
            },
            TypeRecord::Image { .. } | TypeRecord::Sampler => {
                Err(invalid("an image or a sampler stands where an element must".to_owned()))
            }
            TypeRecord::Array { ref element, len } => {
                let element = element.read_at_depth(depth + 1)?;
                match element.size().checked_mul(len) {
                    Some(_) => Ok(Layout::Array(Box::new(element), len)),
                    None => Err(invalid(format!("the type `[{element}; {len}]` is too large"))),
                }
            }
            TypeRecord::Struct { ref name, size, align, ref members } => {
                let fields = members.iter().map(|MemberRecord { name, offset, r#type }| {
                    let layout = r#type.read_at_depth(depth + 1)?;
                    Ok(FieldLayout { name: name.clone(), offset: *offset, layout })
                });
                let fields = fields.collect::<Result<_, Error>>()?;
                let layout = StructLayout { name: name.clone(), size, align, fields };
                match is_repr_c(&layout) {
                    true => Ok(Layout::Struct(layout)),
                    false => Err(invalid(format!("`{name}` does not have a `repr(C)` layout"))),
                }
            }
        }
    }
}

fn check_depth(depth: usize) -> Result<(), Error> {
    match depth <= MAX_TYPE_NESTING {
        true => Ok(()),
        false => Err(invalid(format!("a type nests more than {MAX_TYPE_NESTING} deep"))),
    }
}

fn is_repr_c(layout: &StructLayout) -> bool {
    let end =
        layout.fields.iter().try_fold(0u32, |end, FieldLayout { offset, layout: own, .. }| {
            let is_next = end.checked_next_multiple_of(own.align()) == Some(*offset);
            offset.checked_add(own.size()).filter(|_| is_next && own.align() <= layout.align)
        });
    layout.align.is_power_of_two()
        && end.and_then(|end| end.checked_next_multiple_of(layout.align)) == Some(layout.size)
}
