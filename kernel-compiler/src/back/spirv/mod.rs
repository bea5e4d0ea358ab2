//! The SPIR-V emitter, for Vulkan 1.2.
//!
//! Buffers are reached through device addresses, as [`kernel_ir::abi`] says. A module declares the
//! capabilities that it uses and no others, so the runtime can tell from them whether a device can
//! run it. The execution modes for float controls depend on the device, and are the runtime's to
//! add. So are the guards for subnormals, from which the module exempts the operations that need none.

mod arguments;
mod code;
mod cooperation;
mod disguise;
mod fault;
pub(super) mod flatten;
mod function;
mod image;
mod matrix;
mod memory;
mod op;
pub(super) mod structure;
mod tables;
mod writer;

use kernel_ir::spirv::nests_safely;
use kernel_ir::{Language, Module, Verified, abi};

use self::function::FunctionWriter;
use self::writer::ModuleWriter;
use super::Emitter;
use super::legalize::{Target, legalize};

/// The numbers of exits in a row to try, where a kernel nests too deeply as it is.
const WIDTHS: [usize; 2] = [8, 3];

pub struct SpirV;

impl Emitter for SpirV {
    fn language(&self) -> Language {
        Language::SpirV
    }

    fn emit(&self, module: Verified<'_>) -> kernel_ir::Code {
        kernel_ir::Code::Words(emit(module))
    }
}

pub fn emit(module: Verified<'_>) -> Vec<u32> {
    let plain = write(Module::clone(&module));
    if nests_safely(&plain) {
        return plain;
    }
    let mut flattened = WIDTHS.into_iter().map(|width| {
        let mut module = Module::clone(&module);
        flatten::run(&mut module, width);
        write(module)
    });
    // If none will do, the host refuses the kernel on a driver that has the limit.
    flattened.find(|words| nests_safely(words)).unwrap_or(plain)
}

fn write(mut module: Module) -> Vec<u32> {
    let group = super::schedule_of(&module).group;
    let detours = structure::run(&mut module);
    let legal = legalize(module, Target::VULKAN);

    let mut writer = ModuleWriter::default();
    writer.detours = Some(detours);
    writer.uses = cooperation::Uses::of(&legal.module);
    for (id, function) in legal.module.functions.iter() {
        let word = FunctionWriter::new(&mut writer, &legal, Some(id)).write(&function.name);
        writer.functions.insert(id, word);
    }
    let name = abi::entry_name(&legal.module.name);
    let entry = FunctionWriter::new(&mut writer, &legal, None).write(&name);
    writer.finish(entry, &name, group)
}
