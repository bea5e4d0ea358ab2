//! Fields, and where they lie in the root buffer.

use std::collections::BTreeSet;

use kernel_ir::{FieldLayout, Layout, StructLayout};

use super::invalid;
use crate::base::Error;

/// The most fields in a module, containers included.
const MAX_FIELDS: usize = 4096;
/// The most bytes in a root buffer, which no device has.
const MAX_ROOT_SIZE: usize = 1 << 48;
/// New fields start on a boundary of the GPU's memory transactions.
const ALIGN: usize = 256;

/// A named dense array in a module's root buffer: alone, or interleaved with others in a container.
///
/// Its elements are in grid order, with x fastest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub(super) name: String,
    pub(super) layout: Layout,
    pub(super) shape: Vec<usize>,
    pub(super) stride: usize,
    pub(super) parent: Option<String>,
    pub(super) mem_offset_in_parent: usize,
    /// Bytes from the start of the root buffer to the parent.
    pub(super) parent_offset: usize,
}

/// The layout of a root buffer.
#[derive(Clone, Default)]
pub(super) struct Root {
    /// A container is followed by its members.
    pub fields: Vec<Field>,
    pub size: usize,
}

impl Field {
    /// The name that finds it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of its elements.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The elements on each of its 1 to 3 axes, x first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements in all, which are never none.
    pub fn element_count(&self) -> usize {
        self.shape.iter().product()
    }

    /// Bytes from one element to the next.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The container that it is interleaved in, or `None` if it lies directly in the root buffer.
    pub fn parent(&self) -> Option<&str> {
        self.parent.as_deref()
    }

    /// Bytes from the start of its container, or of the root buffer, to its first element.
    pub fn mem_offset_in_parent(&self) -> usize {
        self.mem_offset_in_parent
    }

    /// Bytes from the start of the root buffer to an element, if `index` is inside the shape.
    pub fn offset_of(&self, index: &[usize]) -> Option<usize> {
        let axes = index.iter().zip(&self.shape).rev();
        let is_inside = index.len() == self.shape.len() && axes.clone().all(|(i, len)| i < len);
        is_inside.then(|| {
            let position = axes.fold(0, |position, (i, len)| position * len + i);
            self.parent_offset + self.mem_offset_in_parent + position * self.stride
        })
    }

    /// Bytes from its first element to one past its last, if they can be counted.
    pub(super) fn size(&self) -> Option<usize> {
        let size = self.shape.iter().try_fold(self.stride, |size, &len| size.checked_mul(len));
        size.filter(|&size| size <= MAX_ROOT_SIZE)
    }

    fn alone(name: &str, layout: Layout, shape: &[usize]) -> Field {
        Field {
            name: name.to_owned(),
            stride: layout.size() as usize,
            layout,
            shape: shape.to_vec(),
            parent: None,
            mem_offset_in_parent: 0,
            parent_offset: 0,
        }
    }

    fn check_shape(&self) -> Result<usize, String> {
        if !(1..=3).contains(&self.shape.len()) {
            return Err(format!("has {} dimensions, and must have 1 to 3", self.shape.len()));
        }
        match self.size() {
            None => Err(format!("is too large, with shape {:?}", self.shape)),
            Some(size) if size == 0 || self.layout.size() == 0 => Err("has no bytes".to_owned()),
            Some(size) => Ok(size),
        }
    }

    fn check_alone(&self) -> Result<(), String> {
        let (size, align) = (self.layout.size() as usize, self.layout.align() as usize);
        if self.stride != size {
            let stride = self.stride;
            return Err(format!(
                "is not dense: its elements have {size} bytes and are {stride} apart"
            ));
        }
        if !self.mem_offset_in_parent.is_multiple_of(align) {
            return Err(format!("does not start at a multiple of {align}"));
        }
        Ok(())
    }

    fn check_inside(&self, container: &Field) -> Result<(), String> {
        let Field { name, shape, stride, .. } = container;
        if self.shape != *shape {
            let own = &self.shape;
            return Err(format!("is not dense: it has shape {own:?}, and `{name}` has {shape:?}"));
        }
        if self.stride != *stride {
            let own = self.stride;
            return Err(format!("is not dense: it has stride {own}, and `{name}` has {stride}"));
        }
        let is_this = |member: &FieldLayout| {
            (&member.name, member.offset as usize, &member.layout)
                == (&self.name, self.mem_offset_in_parent, &self.layout)
        };
        match &container.layout {
            Layout::Struct(cell) if cell.fields.iter().any(is_this) => Ok(()),
            _ => Err(format!("is not a member of the type of `{name}`")),
        }
    }
}

impl Root {
    /// Checks fields whose offsets in their parents are given.
    pub fn new(mut fields: Vec<Field>, size: usize) -> Result<Root, Error> {
        if fields.len() > MAX_FIELDS {
            return Err(invalid(format!("it has more than {MAX_FIELDS} fields")));
        }
        let mut names = BTreeSet::new();
        if let Some(twice) = fields.iter().find(|field| !names.insert(&field.name)) {
            return Err(invalid(format!("two fields are named `{}`", twice.name)));
        }
        let (mut container, mut end) = (None::<&Field>, 0);
        for field in &mut fields {
            let refuse = |reason| invalid(format!("field `{}` {reason}", field.name));
            let size = field.check_shape().map_err(refuse)?;
            if let Some(parent) = &field.parent {
                let container = container.filter(|container| container.name == *parent);
                let container = container
                    .ok_or_else(|| refuse(format!("does not follow a container `{parent}`")))?;
                field.check_inside(container).map_err(refuse)?;
                field.parent_offset = container.mem_offset_in_parent;
            } else {
                field.check_alone().map_err(refuse)?;
                if field.mem_offset_in_parent < end {
                    return Err(refuse("overlaps the one before it".to_owned()));
                }
                end = field.mem_offset_in_parent.saturating_add(size);
                container = Some(field);
            }
        }
        if size != end || size > MAX_ROOT_SIZE {
            return Err(invalid(format!(
                "its fields end at {end}, in a root buffer of {size} bytes"
            )));
        }
        Ok(Root { fields, size })
    }

    pub fn find(&self, name: &str) -> Result<&Field, Error> {
        let field = self.fields.iter().find(|field| field.name == name);
        field.ok_or_else(|| Error::not_found("field", name, self.fields.iter().map(Field::name)))
    }

    /// The alignment that the root buffer needs.
    pub fn align(&self) -> usize {
        self.fields.iter().map(|field| field.layout.align() as usize).fold(ALIGN, usize::max)
    }

    pub fn add(&mut self, name: &str, layout: Layout, shape: &[usize]) -> Result<(), Error> {
        let fields = self.fields.iter().cloned().chain([Field::alone(name, layout, shape)]);
        *self = Root::lay_out(fields.collect())?;
        Ok(())
    }

    pub fn interleave(&mut self, name: &str, members: &[&str]) -> Result<(), Error> {
        let mut cell =
            StructLayout { name: name.to_owned(), size: 0, align: 1, fields: Vec::new() };
        let too_large = || invalid(format!("the elements of container `{name}` are too large"));
        let mut moved = Vec::new();
        for &member in members {
            let field = self.find(member)?;
            let is_container = self.fields.iter().any(|other| other.parent() == Some(member));
            if field.parent.is_some() || is_container {
                return Err(invalid(format!("field `{member}` is interleaved already")));
            }
            let (layout, align) = (field.layout.clone(), field.layout.align());
            let offset = cell.size.checked_next_multiple_of(align).ok_or_else(too_large)?;
            cell.size = offset.checked_add(layout.size()).ok_or_else(too_large)?;
            cell.align = cell.align.max(align);
            cell.fields.push(FieldLayout { name: member.to_owned(), offset, layout });
            let (parent, mem_offset_in_parent) = (Some(name.to_owned()), offset as usize);
            moved.push(Field { parent, mem_offset_in_parent, ..field.clone() });
        }
        cell.size = cell.size.checked_next_multiple_of(cell.align).ok_or_else(too_large)?;
        moved.iter_mut().for_each(|member| member.stride = cell.size as usize);

        let first = moved.first().ok_or_else(|| invalid(format!("container `{name}` is empty")))?;
        let container = Field::alone(name, Layout::Struct(cell), &first.shape);
        let others = self.fields.iter().filter(|field| !members.contains(&field.name()));
        *self = Root::lay_out(others.cloned().chain([container]).chain(moved).collect())?;
        Ok(())
    }

    /// Places the fields that have no parent one after another.
    fn lay_out(mut fields: Vec<Field>) -> Result<Root, Error> {
        let mut end = 0usize;
        for field in fields.iter_mut().filter(|field| field.parent.is_none()) {
            let align = ALIGN.max(field.layout.align() as usize);
            field.mem_offset_in_parent = end.next_multiple_of(align);
            // One that is too large is refused below.
            end = field.mem_offset_in_parent + field.size().unwrap_or(0);
        }
        Root::new(fields, end)
    }
}
