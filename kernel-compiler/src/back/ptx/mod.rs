//! The PTX emitter.
//!
//! Each value has a register named for its index, and `ptxas` does the allocating. Memory is laid
//! out as [`kernel_ir::abi`] says.

/// Appends one instruction to a `String`.
macro_rules! emit {
    ($out:expr, $($format:tt)*) => {{
        let out: &mut String = &mut $out;
        out.push('\t');
        std::fmt::Write::write_fmt(out, format_args!($($format)*)).expect("a string can grow");
        out.push_str(";\n");
    }};
}

mod cooperation;
mod fault;
mod function;
mod image;
mod in_place;
mod inline;
mod literals;
mod memory;
mod occupancy;
mod op;
mod operand;

use kernel_ir::{Code, Id, IdMap, Language, Module, Param, Table, TableId, Verified, abi};

use self::function::Writer;
use super::legalize::{Legal, Target, legalize};
use super::{Emitter, Mistake};

/// What the functions written so far need of the module around them.
#[derive(Default)]
struct Needs {
    tables: IdMap<TableId, ()>,
    literals: literals::Literals,
    /// Memory orders, scopes or warp collectives, which came with Volta.
    volta: bool,
    half_atomics: bool,
    /// For the entry.
    directives: Vec<String>,
}

pub struct Ptx;

impl Emitter for Ptx {
    fn language(&self) -> Language {
        Language::Ptx
    }

    fn check(&self, module: &Module) -> Result<(), Mistake> {
        inline::check(module)
    }

    fn emit(&self, module: Verified<'_>) -> Code {
        Code::Text(emit(module))
    }
}

pub fn emit(module: Verified<'_>) -> String {
    let [x, y, z] = super::schedule_of(&module).group;
    let mut legal = legalize(Module::clone(&module), Target::PTX);
    if module.target.is_some() {
        in_place::run(&mut legal.module.entry);
    }
    let Legal { module, .. } = &legal;
    let mut needs = Needs::default();

    let mut code = String::new();
    for (id, function) in module.functions.iter() {
        let results = function::param_block("results", function.results.len());
        let results = results.map(|block| format!("({block}) ")).unwrap_or_default();
        let params = function::param_block("params", function.params.len()).unwrap_or_default();
        code += &format!("\n// {}\n", function.name.escape_default());
        code += &format!(".func {results}function{}({params})\n", id.index());
        code += &Writer::new(&legal, function, &mut needs).body();
    }
    let (name, size) = (abi::entry_name(&module.name), module.signature.block_size());
    let is_wide = |param: &Param| !param.kind.is_slice() && param.layout.align() >= abi::WIDE_ALIGN;
    let align = if module.signature.params().iter().any(is_wide) { abi::WIDE_ALIGN } else { 8 };
    code += &format!("\n.visible .entry {name}(.param .align {align} .b8 arguments[{size}])\n");
    code += &format!(".reqntid {x}, {y}, {z}\n");
    if let Some(groups) = occupancy::least_groups(module, [x, y, z]) {
        code += &format!(".minnctapersm {groups}\n");
    }
    let body = Writer::new(&legal, &module.entry, &mut needs).body();
    code.extend(needs.directives.iter().flat_map(|directive| [directive, "\n"]));
    code += &body;

    let (version, target) = match module.target {
        Some(target @ kernel_ir::Target::Sm80) => ("7.0", target.name()),
        Some(target) => ("8.0", target.name()),
        None if needs.half_atomics => ("6.3", "sm_70"),
        None if needs.volta => ("6.0", "sm_70"),
        None => ("4.0", "sm_50"),
    };
    let mut out = format!(".version {version}\n.target {target}\n.address_size 64\n");
    for (id, table) in module.tables.iter() {
        if needs.tables.get(id).is_some() {
            out += &declare_table(id, table);
        }
    }
    out + &needs.literals.declare() + &declare_shared(module) + &code
}

/// Tables are in global memory, because constant memory serves one address of a warp at a time.
fn declare_table(id: TableId, table: &Table) -> String {
    let words = table.bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word).to_string());
    let words: Vec<String> = words.collect();
    let (align, index, len) = (table.align.max(4), id.index(), words.len());
    format!("\n.global .align {align} .b32 table{index}[{len}] = {{{}}};\n", words.join(", "))
}

/// Group memory is one block, so that it can be sized by the launch when it is large.
fn declare_shared(module: &Module) -> String {
    let Some(align) = module.shared.values().map(|shared| shared.align).max() else {
        return String::new();
    };
    match module.shared_layout().1 {
        size @ ..=abi::MAX_STATIC_SHARED
            if module.shared.values().all(|it| it.sizing.is_none()) =>
        {
            format!("\n.shared .align {align} .b8 group_memory[{}];\n", size.max(1))
        }
        _ => format!("\n.extern .shared .align {align} .b8 group_memory[];\n"),
    }
}
