//! Specialization constants, and the group memory that they size.

use kernel_ir::{
    self as ir, Address, Base, CompareOp, Op, ParamId, ParamKind, Placement, Primitive, Root,
    Sizing, Type, Value,
};

use super::memory::Place;
use super::{Flow, Lowerer};
use crate::front::error::{Error, Result};
use crate::front::ty::Ty;

impl Lowerer<'_> {
    /// Adds a specialization constant to the signature, and gives its value.
    pub(super) fn spec(&mut self, ty: &Ty, name: &Place, default: &Place) -> Result<Place> {
        let (name, layout) = (self.text(name)?, self.layout(ty)?);
        let element = self.types().passable(ty)?;
        let mut bytes = vec![0; layout.size as usize];
        if !self.constant_bytes(default, &layout, &mut bytes) {
            return Err(Error::internal(self.sites.span(), "the default must be a constant"));
        }
        if self.types().has_atomics(ty)? {
            return Err(self.unsupported("a specialization constant cannot hold an atomic"));
        }
        let id = self.add_spec(name, element.clone(), bytes)?;
        self.argument(&layout, &element, self.module.signature.param(id).offset)
    }

    /// Gives group memory of `len` elements a hidden constant, and the length that this holds.
    pub(super) fn sizing(&mut self, len: Value, stride: u32) -> Flow<(Sizing, Value)> {
        let number = self.module.shared.values().filter(|shared| shared.sizing.is_some()).count();
        let layout = ir::Layout::Array(Box::new(ir::Layout::Primitive(Primitive::U32)), 3);
        let bytes = vec![0; layout.size() as usize];
        let placement = self.add_spec(format!("<group memory {number}>"), layout, bytes)?;
        let offset = self.module.signature.param(placement).offset + Placement::LEN;
        let placed = self.ir.op(Type::I32, Op::Argument(offset));
        let placed = self.ir.resize(placed, Type::I64, false);

        let agrees = self.ir.compare(CompareOp::Eq, placed, len);
        let template = format!("the launch did not give group memory {number} its length of {{}}");
        self.check(agrees, &template, &[(Primitive::Usize, len)])?;
        let Some(ir::Inst::Check { fault, .. }) = self.ir.insts.last() else {
            unreachable!("an argument is never known to equal anything")
        };
        Ok((Sizing { placement, stride, site: fault.site }, placed))
    }

    pub(super) fn add_spec(
        &mut self,
        name: String,
        layout: ir::Layout,
        default: Vec<u8>,
    ) -> Result<ParamId> {
        let id = self.add_param(name, ParamKind::Spec, layout)?;
        self.module.signature.set_default(id, default);
        Ok(id)
    }

    /// The text of a string literal.
    pub(super) fn text(&self, text: &Place) -> Result<String> {
        let len = self.ir.function.as_constant(text.values()[1]);
        match (self.referent(text).address, len) {
            (
                Address { base: Base::Root(Root::Table(table)), index: None, offset, .. },
                Some(len),
            ) => {
                let bytes = &self.module.tables[table].bytes[offset as usize..][..len as usize];
                Ok(String::from_utf8_lossy(bytes).into_owned())
            }
            _ => Err(Error::internal(self.sites.span(), "expected a string literal")),
        }
    }
}
