//! A kernel's entry, for each target.

use kernel_ir::{Exit, Function, IdMap, Module, Reduction, Region, SourceId};
use proc_macro2::{Span, TokenStream};
use syn::spanned::Spanned;

use super::{Lowerer, Options, Variant};
use crate::front::error::{Error, Result};
use crate::front::items::{Program, Syntax};
use crate::front::syntax::name;
use crate::front::ty::{Head, Ty};

/// A kernel as the front end leaves it.
pub struct Lowered {
    /// What its threads run.
    pub main: Entry,
    /// The same for each target that it asks about, worst first.
    pub alternatives: Vec<Entry>,
    /// The kernel that goes on with a [reduction](kernel_ir::Reduce) after it.
    pub combiner: Option<Entry>,
    /// Which of its generic arguments are types, as opposed to constants.
    pub type_arguments: Vec<bool>,
    /// Whether it is an `unsafe fn`.
    pub is_unsafe: bool,
    /// Code for rustc to check.
    pub guards: TokenStream,
}

/// The code of one launch.
pub struct Entry {
    /// In [`Stage::Lowered`](kernel_ir::Stage), but its entry may still return values.
    pub module: Module,
    /// What combines them.
    pub reduction: Option<Reduction>,
    /// The tokens of each of its positions, for errors that are found later.
    pub spans: IdMap<SourceId, Span>,
    /// Whether the source asks for the grid's size or a position along each axis, even if it has no use for the answer.
    pub asked_axes: [bool; 3],
    /// Whether it uses subgroups other than in the group's collectives, whose results are the same for all sizes.
    pub sees_subgroups: bool,
}

/// Lowers a function as a kernel.
pub fn kernel<'p>(program: &'p Program<'p>, function: &Ty) -> Result<Lowered> {
    let id = function
        .def()
        .ok_or_else(|| Error::unsupported(Span::call_site(), "expected a generic kernel"))?;
    let def = program.def(id);
    let Syntax::Fn { signature, .. } = &def.syntax else {
        return Err(Error::internal(def.span, "a kernel must be a function"));
    };
    let pointees = program.pointees.borrow().len();
    let mut entry = Function::new(&def.name);
    let mut lowerer = Lowerer::new(program, &mut entry, def.span);
    let returns = lowerer.types().normal(program.signature(id)?.output.subst(function.args()))?;
    let span = match &signature.output {
        syn::ReturnType::Type(_, ty) => ty.span(),
        syn::ReturnType::Default => def.span,
    };
    lowerer.at(span);
    lowerer.returned(&returns)?;
    let shown = program.show(function);
    let lower = |lowerer: &mut Lowerer| {
        let body = lowerer.region(|this| {
            let mut args = Vec::new();
            for (input, ty) in signature.inputs.iter().zip(&program.signature(id)?.inputs) {
                let syn::FnArg::Typed(input) = input else { continue };
                let name = match &*input.pat {
                    syn::Pat::Ident(pat) => name(&pat.ident),
                    _ => format!("argument {}", args.len()),
                };
                this.at(input.ty.span());
                let ty = this.types().normal(ty.subst(function.args()))?;
                args.push(this.parameter(&name, &ty)?);
            }
            Ok(Exit::Return(this.call_function(function, args)?.values().to_vec()))
        })?;
        lowerer.at(span);
        lowerer.finish(&shown, body, &returns)
    };
    let mut entries = vec![lower(&mut lowerer)?];
    // Code for one target may ask about another.
    while entries[0].module.target.is_none()
        && let Some(&target) = lowerer.asked.get(entries.len() - 1)
    {
        lowerer.set_target(Some(target));
        entries.push(lower(&mut lowerer)?);
    }
    for Entry { module, .. } in &mut entries {
        module.signature = lowerer.module.signature.clone();
        lowerer.sites.copy_to(module);
    }
    entries.sort_by_key(|entry| entry.module.target);
    let (main, alternatives) = (entries.remove(0), entries);

    let mut combiner = None;
    if let Lowerer { options: options @ Options { operator: Some(_), .. }, .. } = lowerer {
        let mut entry = Function::new(&def.name);
        let mut lowerer = Lowerer { options, ..Lowerer::new(program, &mut entry, span) };
        lowerer.set_target(main.module.target);
        let body = lowerer.region(|this| Ok(Exit::Return(this.partial(&returns)?)))?;
        combiner = Some(lowerer.finish(&shown, body, &returns)?);
    }
    if program.pointees.borrow().len() > pointees {
        return kernel(program, function);
    }
    let type_arguments =
        function.args().iter().map(|arg| !matches!(arg.head, Head::Const(_))).collect();
    let is_unsafe = signature.unsafety.is_some();
    Ok(Lowered {
        main,
        alternatives,
        combiner,
        type_arguments,
        is_unsafe,
        guards: TokenStream::new(),
    })
}

impl Lowerer<'_> {
    /// Takes the code that has been lowered. The signature and the sites stay for the next target's.
    fn finish(&mut self, name: &str, body: Region, returns: &Ty) -> Result<Entry> {
        self.types().refuse_destructors()?;
        // The stores of return values need a position.
        self.sites.source();
        let reduction = self.returns(returns)?;
        let next = Function::new(&self.ir.function.name);
        let mut entry = std::mem::replace(self.ir.function, next);
        entry.body = body;
        let next = Module { signature: self.module.signature.clone(), ..Module::default() };
        let (name, fast_math) = (name.to_owned(), self.options.fast_math);
        let mut module =
            Module { name, entry, fast_math, ..std::mem::replace(&mut self.module, next) };
        self.sites.copy_to(&mut module);
        let Variant { asked_axes, sees_subgroups, .. } = std::mem::take(&mut self.variant);
        Ok(Entry { module, reduction, spans: self.sites.spans.clone(), asked_axes, sees_subgroups })
    }
}
