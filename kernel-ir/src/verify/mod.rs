//! Checks a module against the IR's rules, in time linear in its size.

mod cooperation;
mod function;
mod image;
mod matrix;
mod op;
mod params;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Deref;

use crate::{Function, Id, Module, Piece, Primitive, Site, Stage, Style, abi, text};
use function::Checker;

/// A module that [`verify`] has accepted.
#[derive(Clone, Copy, Debug)]
pub struct Verified<'m>(&'m Module);

impl<'m> Verified<'m> {
    /// The module, for as long as it is borrowed.
    pub fn module(self) -> &'m Module {
        self.0
    }
}

impl Deref for Verified<'_> {
    type Target = Module;
    fn deref(&self) -> &Module {
        self.0
    }
}

/// The first rule that a module breaks, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    place: String,
    problem: String,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid IR in {}: {}", self.place, self.problem)
    }
}

impl std::error::Error for VerifyError {}

/// The error says what is wrong. Whoever knows the place adds it.
type Outcome<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($problem:tt)*) => {
        if !$condition {
            return Err(format!($($problem)*));
        }
    };
}
use require;

/// Checks every rule that can be checked without running the module.
pub fn verify(module: &Module) -> Result<Verified<'_>, VerifyError> {
    check_declarations(module)
        .map_err(|problem| VerifyError { place: format!("kernel `{}`", module.name), problem })?;
    for (id, function) in module.functions.iter() {
        let mut checker = Checker::callee(module, id);
        checker.check().map_err(|problem| {
            let name = format!("function {} (`{}`)", id.index(), function.name);
            VerifyError { place: place(name, module, function, checker.step()), problem }
        })?;
    }
    let mut checker = Checker::entry(module);
    checker.check().map_err(|problem| {
        let name = format!("the entry of `{}`", module.name);
        VerifyError { place: place(name, module, &module.entry, checker.step()), problem }
    })?;
    Ok(Verified(module))
}

fn place(name: String, module: &Module, function: &Function, step: Option<usize>) -> String {
    match step {
        Some(step) => format!("{name}, at `{}`", text::describe_step(module, function, step)),
        None => name,
    }
}

fn check_declarations(module: &Module) -> Outcome {
    let size = module.signature.block_size();
    require!(size <= abi::MAX_BLOCK_SIZE, "an argument block of {size} bytes is too large");
    cooperation::check_group(module)?;
    params::check(&module.signature)?;
    if let (Stage::Scheduled(schedule), None) = (module.stage, module.group) {
        for (group, tile) in schedule.group.into_iter().zip(schedule.tile) {
            require!(
                0 < group && group <= tile,
                "a group of {group} cannot cover a tile of {tile}"
            );
        }
    }
    for (id, table) in module.tables.iter() {
        require!(table.align.is_power_of_two(), "#{} has alignment {}", id.index(), table.align);
    }
    for (id, site) in module.sites.iter() {
        check_site(module, site).map_err(|problem| format!("!{} {problem}", id.index()))?;
    }
    Ok(())
}

fn check_site(module: &Module, site: &Site) -> Outcome {
    require!(module.sources.get(site.source).is_some(), "has a source that does not exist");
    for piece in &site.message {
        let (hole, is_sequence) = match piece {
            Piece::Text(_) | Piece::Choice(_) => continue,
            Piece::Hole(hole) => (hole, false),
            Piece::Sequence { element, .. } => (element, true),
            Piece::Wide(hole) => {
                let is_half = matches!(hole.primitive, Primitive::U64 | Primitive::I64);
                require!(is_half, "cannot join two {}", hole.primitive.name());
                (hole, false)
            }
        };
        let suits = match hole.style {
            Style::Display | Style::Debug => true,
            Style::LowerHex | Style::UpperHex | Style::Binary => {
                hole.primitive.ty().is_int()
                    && !matches!(hole.primitive, Primitive::F16 | Primitive::Bf16)
            }
            Style::LowerExp => hole.primitive != Primitive::Bool,
            Style::Char | Style::Escaped if is_sequence && hole.primitive == Primitive::U8 => true,
            Style::Char | Style::CharDebug | Style::Escaped => hole.primitive == Primitive::U32,
        };
        require!(suits, "cannot show {} as {}", hole.primitive.name(), hole.style.name());
    }
    let holes = site.message.iter().flat_map(Piece::types).count();
    require!(holes <= abi::FAULT_VALUES as usize, "has {holes} holes, more than a record holds");
    Ok(())
}
