//! Float literals in constant memory.
//!
//! An instruction holds one immediate of 32 bits, which for an `f64` is its top half. `ptxas` builds
//! any other literal with moves at each use, which makes an `f64` polynomial three times as long.
//! From constant memory it takes one load, and lifts that out of loops.

use kernel_ir::{Type, Value};
use rustc_hash::FxHashMap;

use super::function::Writer;
use super::operand::{Operand, register_type};

/// What fits the nearest cache. Any more stay immediates.
const MAX_LITERALS: usize = 256;

/// A module's literals, each with its position.
#[derive(Default)]
pub(super) struct Literals(FxHashMap<u64, usize>);

impl Literals {
    fn position(&mut self, bits: u64) -> Option<usize> {
        let next = self.0.len();
        match next < MAX_LITERALS {
            true => Some(*self.0.entry(bits).or_insert(next)),
            false => self.0.get(&bits).copied(),
        }
    }

    pub fn declare(&self) -> String {
        let mut words = vec![String::new(); self.0.len()];
        self.0.iter().for_each(|(bits, &position)| words[position] = format!("{bits:#x}"));
        match words.len() {
            0 => String::new(),
            len => format!("\n.const .align 16 .b64 literals[{len}] = {{{}}};\n", words.join(", ")),
        }
    }
}

impl Writer<'_> {
    /// An operand of arithmetic.
    pub(super) fn arithmetic_operand(&mut self, value: Value) -> Operand {
        let is_long = |bits| self.function.ty(value) == Type::F64 && bits as u32 != 0;
        match self.function.as_constant(value).is_some_and(is_long) {
            true => self.loaded(value),
            false => self.operand(value),
        }
    }

    /// The operands of an `fma`, of which two are often literals.
    pub(super) fn fma_operands(&mut self, [a, b, c]: [Value; 3]) -> [Operand; 3] {
        let has_literal_addend = self.function.as_constant(c).is_some();
        let is_crowded = self.loops > 0 && has_literal_addend && self.function.ty(c) == Type::F32;
        let [a, b] =
            [a, b].map(|x| if is_crowded { self.loaded(x) } else { self.arithmetic_operand(x) });
        [a, b, self.arithmetic_operand(c)]
    }

    /// Loads a literal into its value's register, if there is room for it.
    fn loaded(&mut self, value: Value) -> Operand {
        let bits = self.function.as_constant(value);
        let Some(position) = bits.and_then(|bits| self.needs.literals.position(bits)) else {
            return self.operand(value);
        };
        let register = Operand::register(self.function, value);
        let ty = register_type(register.ty);
        emit!(self.code, "ld.const.{ty} {register}, [literals+{}]", 8 * position);
        register
    }
}
