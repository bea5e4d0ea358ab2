//! Inlines the calls of `math`'s functions.
//!
//! The front end leaves them as calls, so that a transform before this pass sees `sin` and not a polynomial.

use kernel_ir::{Arena, Builder, Function, FunctionId, IdMap, Inst, Module, Reduction, Region};

use super::inline::Callee;
use super::rewrite::Renaming;

/// What becomes of one of a module's functions.
enum Fate {
    Inlined(Box<Function>),
    Kept(FunctionId),
}

/// Leaves a [`Stage::Lowered`](kernel_ir::Stage) module with no function that [is math](Function::is_math).
pub fn expand_math(module: &mut Module, reduction: Option<&mut Reduction>) {
    if !module.functions.values().any(|function| function.is_math) {
        return;
    }
    let (mut fates, all) = (Arena::default(), std::mem::take(&mut module.functions));
    for function in all.values() {
        let mut function = function.clone();
        expand_in(&mut function, &fates);
        fates.push(match function.is_math {
            true => Fate::Inlined(function.into()),
            false => Fate::Kept(module.functions.push(function)),
        });
    }
    expand_in(&mut module.entry, &fates);
    if let Some(Reduction { combine, finish }) = reduction {
        expand_in(combine, &fates);
        expand_in(finish, &fates);
    }
}

fn expand_in(function: &mut Function, fates: &Arena<FunctionId, Fate>) {
    let mut body = std::mem::take(&mut function.body);
    let mut expander = Expander { fates, callees: IdMap::default(), results: Renaming::default() };
    expander.region(function, &mut body);
    expander.results.apply(function, &mut body);
    function.body = body;
}

struct Expander<'f> {
    fates: &'f Arena<FunctionId, Fate>,
    callees: IdMap<FunctionId, Callee>,
    /// From each call's results to those of the code that replaces it.
    results: Renaming,
}

impl Expander<'_> {
    fn region(&mut self, f: &mut Function, region: &mut Region) {
        for mut inst in std::mem::take(&mut region.insts) {
            inst.regions_mut(|inner| self.region(f, inner));
            if let Inst::Call { results, function, args } = &mut inst {
                match &self.fates[*function] {
                    Fate::Kept(id) => *function = *id,
                    Fate::Inlined(callee) => {
                        let import = || Callee::import(f, callee);
                        let callee = self.callees.entry(*function).get_or_insert_with(import);
                        let args = Vec::from_iter(args.iter().map(|&arg| self.results.get(arg)));
                        let mut b = Builder::new(f);
                        self.results.set_all(results, &callee.call(&mut b, &args));
                        region.insts.append(&mut b.insts);
                        continue;
                    }
                }
            }
            region.insts.push(inst);
        }
    }
}
