//! Rewrites exits as those that SPIR-V's structured control flow allows.
//!
//! A `Block` is written as a switch with only a default case, so afterwards each exit is one of:
//!
//! - a break that ends an arm of the `If` that it names;
//! - a break or continue to the innermost block or loop;
//! - a break or continue to a loop, from a block that no other block or loop separates from it.
//!
//! Any other exit takes a *detour*. It leaves its values and its number in slots, and breaks from
//! the innermost block or loop. A test after that construct takes the real exit if it is allowed
//! from there, and otherwise breaks again. Drivers turn the slots back into registers.

use kernel_ir::{
    Address, Base, Builder, CompareOp, Exit, Function, IdMap, Inst, Label, Module, Region, Root,
    Slot, Source, SourceId, Type, Value,
};

/// Gives the source of the accesses to those slots.
pub(in crate::back) fn run(module: &mut Module) -> SourceId {
    // The new accesses cannot fault, so nothing ever shows their position.
    let source = module.sources.push(Source { file: String::new(), line: 1, column: 1 });
    for function in module.functions.values_mut().chain([&mut module.entry]) {
        let mut body = std::mem::take(&mut function.body);
        let mut pass = Structurer {
            source,
            left_from_inside: IdMap::default(),
            scopes: Vec::new(),
            detours: Vec::new(),
            numbers: IdMap::default(),
            selector: None,
        };
        pass.survey(&body, None);
        pass.region(function, &mut body);
        function.body = body;
    }
    source
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Break,
    Continue,
}

impl Jump {
    fn exit(self, label: Label, values: Vec<Value>) -> Exit {
        match self {
            Jump::Break => Exit::Break(label, values),
            Jump::Continue => Exit::Continue(label, values),
        }
    }
}

/// An exit that is taken in steps. Its number is its index plus 1.
struct Detour {
    jump: Jump,
    label: Label,
    /// Where its values wait.
    cells: Vec<(Address, Type)>,
}

/// An enclosing block or loop.
struct Scope {
    label: Label,
    is_loop: bool,
    results: Vec<Value>,
    /// Whether it is the real target of any break.
    ends_normally: bool,
    /// The numbers of the detours that pass through its end.
    detours: Vec<usize>,
}

struct Structurer {
    source: SourceId,
    /// The constructs that are left from within another one.
    left_from_inside: IdMap<Label, ()>,
    scopes: Vec<Scope>,
    detours: Vec<Detour>,
    /// The number of each label's detour, for each kind of jump.
    numbers: IdMap<Label, [Option<usize>; 2]>,
    /// Holds the number of the detour under way, or zero.
    selector: Option<Address>,
}

impl Structurer {
    fn survey(&mut self, region: &Region, parent: Option<Label>) {
        for inst in &region.insts {
            inst.regions(|region| self.survey(region, inst.label()));
        }
        if let Exit::Break(label, _) = region.exit
            && Some(label) != parent
        {
            self.left_from_inside.insert(label, ());
        }
    }

    fn region(&mut self, function: &mut Function, region: &mut Region) {
        let mut b = Builder::new(function);
        let mut early_exit = None;
        for inst in std::mem::take(&mut region.insts) {
            early_exit = self.inst(&mut b, inst);
            if early_exit.is_some() {
                break;
            }
        }
        region.exit = early_exit.unwrap_or_else(|| match std::mem::take(&mut region.exit) {
            Exit::Break(label, values) => self.jump(&mut b, Jump::Break, label, values),
            Exit::Continue(label, values) => self.jump(&mut b, Jump::Continue, label, values),
            exit => exit,
        });
        region.insts = b.insts;
    }

    /// Adds an instruction. Gives the region's exit if control cannot go on to the next one.
    fn inst(&mut self, b: &mut Builder, mut inst: Inst) -> Option<Exit> {
        if let Inst::If { label, results, .. } = &mut inst
            && self.left_from_inside.get(*label).is_some()
        {
            let (label, results) =
                (std::mem::replace(label, b.function.label()), std::mem::take(results));
            let body = Region { insts: vec![inst], exit: Exit::Unreachable };
            inst = Inst::Block { label, results, body };
        }
        let (Inst::Block { label, .. } | Inst::Loop { label, .. }) = inst else {
            inst.regions_mut(|region| self.region(b.function, region));
            b.insts.push(inst);
            return None;
        };

        self.scopes.push(Scope {
            label,
            is_loop: matches!(inst, Inst::Loop { .. }),
            results: inst.results().to_vec(),
            ends_normally: false,
            detours: Vec::new(),
        });
        inst.regions_mut(|region| self.region(b.function, region));
        let scope = self.scopes.pop().expect("it was pushed above");
        if !scope.detours.is_empty() {
            // It is zero already, but a driver would have to look through loops to see that.
            self.select(b, 0);
        }
        b.insts.push(inst);
        self.dispatch(b, scope)
    }

    /// Sends on the detours that have come to the end of `scope`.
    fn dispatch(&mut self, b: &mut Builder, scope: Scope) -> Option<Exit> {
        let (arrived, onward): (Vec<usize>, Vec<usize>) =
            scope.detours.iter().partition(|&&number| self.allows(self.detours[number - 1].label));

        for (position, &number) in arrived.iter().enumerate() {
            if !scope.ends_normally && onward.is_empty() && position == arrived.len() - 1 {
                return Some(self.arrive(b, number));
            }
            self.exit_if(b, CompareOp::Eq, number, |pass, b| pass.arrive(b, number));
        }
        if !onward.is_empty() {
            if !scope.ends_normally {
                return Some(self.leave_scope(b, &onward));
            }
            self.exit_if(b, CompareOp::Ne, 0, |pass, b| pass.leave_scope(b, &onward));
        }
        (!scope.ends_normally).then_some(Exit::Unreachable)
    }

    /// Takes an exit if the selector compares so with `number`.
    fn exit_if(
        &mut self,
        b: &mut Builder,
        op: CompareOp,
        number: usize,
        exit: impl FnOnce(&mut Self, &mut Builder) -> Exit,
    ) {
        let selector = self.selector(b);
        let selected = self.load(b, selector, Type::I32);
        let (condition, label) = (b.compare_with(op, selected, number as u64), b.function.label());
        let then = b.region(|b| exit(self, b));
        let otherwise = Region::exit(Exit::Break(label, Vec::new()));
        b.insts.push(Inst::If { label, results: Vec::new(), condition, then, otherwise });
    }

    /// Whether a jump from here to a block or loop can be direct.
    fn allows(&self, label: Label) -> bool {
        match &self.scopes[..] {
            [.., innermost] if innermost.label == label => true,
            // SPIR-V allows any number of blocks in between, but Mesa miscompiles more than one.
            [.., outer, inner] => outer.label == label && outer.is_loop && !inner.is_loop,
            _ => false,
        }
    }

    fn jump(&mut self, b: &mut Builder, jump: Jump, label: Label, values: Vec<Value>) -> Exit {
        let Some(target) = self.scopes.iter_mut().rfind(|scope| scope.label == label) else {
            // The end of an `If`'s own arm.
            return jump.exit(label, values);
        };
        target.ends_normally |= jump == Jump::Break;
        if self.allows(label) {
            return jump.exit(label, values);
        }

        let number = &mut self.numbers.entry(label).get_or_insert_default()[jump as usize];
        let number = *number.get_or_insert_with(|| {
            let types: Vec<Type> = values.iter().map(|&value| b.function.ty(value)).collect();
            let cells = types.into_iter().map(|ty| (new_cell(b.function, ty), ty)).collect();
            self.detours.push(Detour { jump, label, cells });
            self.detours.len()
        });
        for (&(to, _), value) in self.detours[number - 1].cells.iter().zip(values) {
            b.insts.push(Inst::Store { values: vec![value], to, source: self.source });
        }
        self.select(b, number);
        self.leave_scope(b, &[number])
    }

    /// Breaks from the innermost block or loop, on the way to somewhere else.
    fn leave_scope(&mut self, b: &mut Builder, detours: &[usize]) -> Exit {
        let scope = self.scopes.last_mut().expect("a detour ends at an enclosing construct");
        for number in detours {
            if !scope.detours.contains(number) {
                scope.detours.push(*number);
            }
        }
        let results = scope.results.iter().map(|&result| b.function.undef(b.function.ty(result)));
        Exit::Break(scope.label, results.collect())
    }

    /// Ends a detour with the exit that it stands for.
    fn arrive(&mut self, b: &mut Builder, number: usize) -> Exit {
        self.select(b, 0);
        let Detour { jump, label, cells } = &self.detours[number - 1];
        jump.exit(*label, cells.iter().map(|&(cell, ty)| self.load(b, cell, ty)).collect())
    }

    fn selector(&mut self, b: &mut Builder) -> Address {
        *self.selector.get_or_insert_with(|| new_cell(b.function, Type::I32))
    }

    fn select(&mut self, b: &mut Builder, number: usize) {
        let (to, number) = (self.selector(b), b.constant(Type::I32, number as u64));
        b.insts.push(Inst::Store { values: vec![number], to, source: self.source });
    }

    fn load(&self, b: &mut Builder, from: Address, ty: Type) -> Value {
        let result = b.function.bound(ty);
        b.insts.push(Inst::Load { results: vec![result], from, source: self.source });
        result
    }
}

/// The address of a new slot for one value.
fn new_cell(function: &mut Function, ty: Type) -> Address {
    let slot = function.slots.push(Slot { size: ty.size(), align: ty.size() });
    Address::at(Base::Root(Root::Slot(slot)), 0)
}
