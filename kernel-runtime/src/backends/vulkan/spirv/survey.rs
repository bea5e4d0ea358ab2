//! Finds a module's float operations, and what can be told of their operands.

use std::collections::{HashMap, HashSet};

use kernel_ir::spirv::{MAY_FLUSH, MAY_SPLIT, Op, StorageClass, Word};

use super::editor::{Editor, Section};
use super::operation::{Format, Operation};

/// What a module does with floats.
#[derive(Default)]
pub struct Floats {
    uses: Vec<Use>,
    /// The position among them of each result.
    results: HashMap<Word, usize>,
    /// The format of each type and value that has one.
    formats: HashMap<Word, Format>,
    /// The bits of each constant, without its sign.
    sizes: HashMap<Word, u64>,
    /// Values that are never subnormal.
    normal: HashSet<Word>,
    /// The variable of each polynomial whose coefficients are [moderate](Self::is_moderate).
    polynomials: HashMap<Word, Word>,
    /// The values that no driver can work out while it compiles, the pointers to such, and those pointers' types.
    unknown: HashSet<Word>,
}

/// One operation in a module.
pub struct Use {
    pub operation: Operation,
    pub format: Format,
    pub args: Vec<Word>,
    /// Whether the compiler has left it to the host to see that it gives Rust's result.
    pub is_exact: bool,
    /// Whether it is an `Fma` that may round twice.
    pub may_split: bool,
    /// Whether its constants are so large that no subnormal could show.
    is_coarse: bool,
}

impl Use {
    /// Whether the driver must be tried first. Even without subnormals, an `Fma` must round once.
    pub fn needs_trial(&self) -> bool {
        self.is_exact || self.operation == Operation::Fma && !self.may_split
    }

    pub fn must_keep_subnormals(&self) -> bool {
        self.is_exact && !self.is_coarse
    }
}

impl Floats {
    pub fn of(editor: &Editor) -> Floats {
        let (exempt, loose) = (editor.named(MAY_FLUSH), editor.named(MAY_SPLIT));
        let (mut floats, mut function) = (Floats::default(), 0);
        for (op, operands) in
            editor.section(Section::Declarations).chain(editor.section(Section::Code))
        {
            floats.note_format(op, operands);
            if let (Op::Function, &[_, id, ..]) = (op, operands) {
                function = id;
            }
            let format_of = |value| floats.formats.get(&value).copied();
            let Some((operation, format, args)) = Operation::of(op, operands, format_of) else {
                continue;
            };
            let result = operands[1];
            let is_exact = !exempt.contains(&result) && !exempt.contains(&function);
            let is_coarse = match operation {
                Operation::Add | Operation::Subtract => args
                    .iter()
                    .any(|arg| floats.sizes.get(arg).is_some_and(|&size| size >= format.coarse())),
                Operation::Fma => floats.extend_polynomial(result, args),
                _ => false,
            };
            if is_coarse || operation == Operation::Negate && floats.normal.contains(&args[0]) {
                floats.normal.insert(result);
            }
            let (args, may_split) = (args.to_vec(), loose.contains(&result));
            floats.results.insert(result, floats.uses.len());
            floats.uses.push(Use { operation, format, args, is_exact, may_split, is_coarse });
        }
        if floats.uses().next().is_some() {
            floats.find_unknown(editor);
        }
        floats
    }

    pub fn uses(&self) -> impl Iterator<Item = &Use> {
        self.uses.iter()
    }

    /// The operation that an instruction is, if any.
    pub fn use_in(&self, op: Op, operands: &[Word]) -> Option<&Use> {
        Operation::of(op, operands, |value| self.formats.get(&value).copied())?;
        Some(&self.uses[*self.results.get(&operands[1])?])
    }

    /// Whether a driver might work out an `Fma`'s product while it compiles.
    pub fn may_fold(&self, fma: &Use) -> bool {
        !fma.args[..2].iter().any(|factor| self.unknown.contains(factor))
    }

    /// Whether a driver might find that a value is zero while it compiles.
    pub fn may_be_known_zero(&self, value: Word) -> bool {
        !self.unknown.contains(&value) && self.sizes.get(&value).is_none_or(|&size| size == 0)
    }

    pub fn may_be_subnormal(&self, value: Word) -> bool {
        !self.normal.contains(&value)
    }

    fn note_format(&mut self, op: Op, operands: &[Word]) {
        let &[first, second, ref rest @ ..] = operands else { return };
        if op == Op::TypeFloat {
            let format = Format::ALL.into_iter().find(|format| format.bits() == second);
            return self.formats.extend(format.map(|format| (first, format)));
        }
        // A store's first operand is a pointer, so only a result's type can have a format.
        let Some(&format) = self.formats.get(&first) else { return };
        self.formats.insert(second, format);
        if op == Op::Constant {
            let bits = rest.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
            self.sizes.insert(second, bits & !format.sign());
        }
        let is_normal =
            self.sizes.get(&second).is_some_and(|size| !(1..format.unit()).contains(size));
        if is_normal || matches!(op, Op::ConvertSToF | Op::ConvertUToF) {
            self.normal.insert(second);
        }
    }

    /// Whether a value is a constant whose product with a subnormal is lost beside any other such.
    pub fn is_moderate(&self, value: Word) -> bool {
        let (Some(size), Some(format)) = (self.sizes.get(&value), self.formats.get(&value)) else {
            return false;
        };
        (format.power(format.least() / 3)..format.power(-format.least() / 3)).contains(size)
    }

    /// Whether an `Fma` is a step of Horner's rule. Its result is then never subnormal, and is the
    /// coefficient if the variable is subnormal.
    fn extend_polynomial(&mut self, result: Word, args: &[Word]) -> bool {
        let step = [(args[0], args[1]), (args[1], args[0])].into_iter().find(|&(sum, x)| {
            self.is_moderate(args[2])
                && (self.is_moderate(sum) || self.polynomials.get(&sum) == Some(&x))
        });
        self.polynomials.extend(step.map(|(_, x)| (result, x)));
        step.is_some()
    }

    /// Follows what is loaded from outside the thread. So that loops count, everything is first taken
    /// to be unknown, and what might not be is then struck out.
    fn find_unknown(&mut self, editor: &Editor) {
        use StorageClass::{PhysicalStorageBuffer, PushConstant, Workgroup};
        for instruction in editor.section(Section::Declarations) {
            if let (Op::TypePointer, &[id, class, _]) = instruction
                && let Some(PhysicalStorageBuffer | PushConstant | Workgroup) =
                    StorageClass::from_u32(class)
            {
                self.unknown.insert(id);
            }
        }
        // Each result, whether all of its sources must be unknown or any will do, and those.
        let mut flows: Vec<(Word, bool, Vec<Word>)> = Vec::new();
        for (op, operands) in editor.section(Section::Code) {
            flows.push(match (op, operands) {
                (Op::AccessChain, &[from, id, ..])
                | (Op::Load | Op::Bitcast | Op::CompositeExtract, &[_, id, from, ..]) => {
                    (id, true, vec![from])
                }
                (Op::Select, &[_, id, _, a, b]) => (id, true, vec![a, b]),
                (Op::Phi, [_, id, edges @ ..]) => {
                    (*id, true, edges.iter().copied().step_by(2).collect())
                }
                _ if let Some(it) = self.use_in(op, operands) => {
                    (operands[1], false, it.args.clone())
                }
                _ => continue,
            });
        }
        self.unknown.extend(flows.iter().map(|flow| flow.0));
        let mut before = usize::MAX;
        while std::mem::replace(&mut before, flows.len()) > flows.len() {
            flows.retain(|(id, needs_all, sources)| {
                let mut sources = sources.iter().map(|source| self.unknown.contains(source));
                let stays = if *needs_all { sources.all(|it| it) } else { sources.any(|it| it) };
                stays || !self.unknown.remove(id)
            });
        }
    }
}
