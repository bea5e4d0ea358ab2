//! The root buffer and its fields in the manifest.

use serde::{Deserialize, Serialize};

use super::types::TypeRecord;
use crate::api::module::field::Root;
use crate::api::module::{Field, invalid};
use crate::base::Error;

const DENSE: &str = "dense";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RootRecord {
    size: usize,
    align: usize,
    fields: Vec<FieldRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FieldRecord {
    name: String,
    r#type: TypeRecord,
    layout: String,
    shape: Vec<usize>,
    stride: usize,
    parent: Option<String>,
    mem_offset_in_parent: usize,
}

impl RootRecord {
    pub fn new(root: &Root) -> Result<RootRecord, Error> {
        let fields = root.fields.iter().map(FieldRecord::new).collect::<Result<_, _>>()?;
        Ok(RootRecord { size: root.size, align: root.align(), fields })
    }

    pub fn read(self) -> Result<Root, Error> {
        let fields = self.fields.into_iter().map(FieldRecord::read).collect::<Result<_, _>>()?;
        let root = Root::new(fields, self.size)?;
        if self.align != root.align() {
            return Err(invalid(format!("its root buffer needs alignment {}", root.align())));
        }
        Ok(root)
    }
}

impl FieldRecord {
    fn new(field: &Field) -> Result<FieldRecord, Error> {
        let Field { name, layout, shape, stride, parent, mem_offset_in_parent, .. } = field.clone();
        let (r#type, layout) = (TypeRecord::new(&layout)?, DENSE.to_owned());
        Ok(FieldRecord { name, r#type, layout, shape, stride, parent, mem_offset_in_parent })
    }

    fn read(self) -> Result<Field, Error> {
        let FieldRecord { name, r#type, layout, shape, stride, parent, mem_offset_in_parent } =
            self;
        if layout != DENSE {
            return Err(invalid(format!(
                "field `{name}` is not dense: its layout is `{layout}`, so an offset and a stride \
                 would not find its elements"
            )));
        }
        let layout = r#type.read()?;
        Ok(Field { name, layout, shape, stride, parent, mem_offset_in_parent, parent_offset: 0 })
    }
}
