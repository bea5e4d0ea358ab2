//! Loads, stores and their addresses.

use kernel_ir::{Address, CastOp, Def, Function, Id, Op, ParamKind, Placement, Root, Type, Value};

use super::function::Writer;
use super::operand::memory_type;
use crate::back::{index_terms, root_of};

impl Writer<'_> {
    pub(super) fn load(&mut self, results: &[Value], from: &Address) {
        let space = match root_of(from) {
            Root::Slot(_) => "local",
            Root::Table(_) => "global.nc",
            Root::Shared(_) if self.legal.pinned.contains(results) => "volatile.shared",
            Root::Shared(_) => "shared",
            Root::Buffer(param) => match self.legal.module.signature.param(param).kind {
                ParamKind::Slice => "global.nc",
                // A strong load happens once. At the narrowest scope it may still hit in L1, which
                // a volatile one may not.
                _ if self.legal.pinned.contains(results) => {
                    self.needs.volta = true;
                    "relaxed.cta.global"
                }
                _ => "global",
            },
        };
        let (address, (ty, registers)) = (self.address(from), self.vector(results));
        emit!(self.code, "ld.{space}.{ty} {registers}, [{address}]");
    }

    pub(super) fn store(&mut self, values: &[Value], to: &Address) {
        let space = match root_of(to) {
            Root::Slot(_) => "local",
            Root::Shared(_) => "shared",
            _ => "global",
        };
        let (address, (ty, operands)) = (self.address(to), self.vector(values));
        emit!(self.code, "st.{space}.{ty} [{address}], {operands}");
    }

    /// An access's type and its data operand.
    fn vector(&self, values: &[Value]) -> (String, String) {
        let ty = memory_type(self.function.ty(values[0]));
        if let [value] = *values {
            return (ty.to_owned(), self.operand(value).to_string());
        }
        let operands: Vec<_> =
            values.iter().map(|&value| self.operand(value).to_string()).collect();
        (format!("v{}.{ty}", values.len()), format!("{{{}}}", operands.join(", ")))
    }

    /// Computes an address, and gives what stands between the brackets.
    pub(super) fn address(&mut self, address: &Address) -> String {
        let (base, offset) = self.address_parts(address);
        format!("{base}+{offset}")
    }

    /// Computes an address as a register and a constant to add to it.
    pub(super) fn address_parts(&mut self, address: &Address) -> (String, u32) {
        let mut base = self.root(root_of(address));
        for index in index_terms(self.function, address) {
            let signed =
                sign_extended(self.function, index).filter(|_| address.scale <= i32::MAX as u32);
            let index = self.operand(signed.unwrap_or(index));
            // `ptxas` makes one wide multiply-add of this pair, but splits a `mad.wide` in three.
            let mul = match (index.ty, signed) {
                (Type::I64, _) => "mul.lo.s64",
                (_, Some(_)) => "mul.wide.s32",
                (_, None) => "mul.wide.u32",
            };
            emit!(self.code, "{mul} %bytes, {index}, {}", address.scale);
            emit!(self.code, "add.s64 %address, {base}, %bytes");
            base = "%address".to_owned();
        }
        // An instruction's own offset is signed.
        if i32::try_from(address.offset).is_err() {
            emit!(self.code, "add.u64 %address, {base}, {}", address.offset);
            return ("%address".to_owned(), 0);
        }
        (base, address.offset)
    }

    /// The register that holds a root's address.
    fn root(&mut self, root: Root) -> String {
        let name = match root {
            Root::Buffer(param) => format!("buffer{}", param.index()),
            Root::Slot(slot) => format!("slot{}", slot.index()),
            Root::Shared(shared) => format!("shared{}", shared.index()),
            Root::Table(table) => format!("table{}", table.index()),
        };
        let register = format!("%{name}");
        if !self.roots.insert(root) {
            return register;
        }
        emit!(self.prologue, ".reg .b64 {register}");
        match root {
            Root::Buffer(param) => {
                let offset = self.legal.module.signature.param(param).offset;
                emit!(self.prologue, "ld.param.b64 {register}, [arguments+{offset}]");
                emit!(self.prologue, "cvta.to.global.u64 {register}, {register}");
            }
            Root::Slot(slot) => {
                let slot = self.function.slots[slot];
                emit!(
                    self.prologue,
                    ".local .align {} .b8 {name}[{}]",
                    slot.align,
                    slot.size.max(1)
                );
                emit!(self.prologue, "mov.u64 {register}, {name}");
            }
            Root::Shared(shared) if let Some(sizing) = self.legal.module.shared[shared].sizing => {
                let module = &self.legal.module;
                let at = module.signature.param(sizing.placement).offset + Placement::OFFSET;
                let offset = self.spec_word(at).expect("a placement is a specialization constant");
                emit!(self.prologue, "mov.u64 {register}, group_memory");
                emit!(self.prologue, "mad.wide.u32 {register}, {offset}, 1, {register}");
                emit!(self.prologue, "add.u64 {register}, {register}, {}", module.sized_start());
            }
            Root::Shared(shared) => {
                let offset = self.legal.module.shared_layout().0.get(shared).copied().unwrap_or(0);
                emit!(self.prologue, "mov.u64 {register}, group_memory");
                emit!(self.prologue, "add.u64 {register}, {register}, {offset}");
            }
            Root::Table(table) => {
                self.needs.tables.insert(table, ());
                emit!(self.prologue, "mov.u64 {register}, {name}");
            }
        }
        register
    }
}

/// The `I32` of which an `I64` is the signed extension.
fn sign_extended(f: &Function, value: Value) -> Option<Value> {
    let Def::Op(Op::Cast(CastOp::SignExtend, low)) = f.def(value) else { return None };
    ((f.ty(low), f.ty(value)) == (Type::I32, Type::I64)).then_some(low)
}
