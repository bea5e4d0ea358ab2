//! A kernel's entry: its signature, and its arguments as values.

use kernel_ir::{
    self as ir, CompareOp, Exit, Function, Id, IdMap, Module, Op, ParamId, ParamKind, Reduction,
    Region, Root, SourceId, Type, abi,
};
use proc_macro2::{Span, TokenStream};
use syn::spanned::Spanned;

use super::memory::Place;
use super::types::Layout;
use super::{Lowerer, Options, Variant};
use crate::front::error::{Error, Result};
use crate::front::items::{Program, Syntax};
use crate::front::syntax::name;
use crate::front::ty::{Head, Mutability, Ty};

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
                args.push(this.parameter(name, &ty)?);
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
        self.variant = Variant::default();
        Ok(Entry { module, reduction, spans: self.sites.spans.clone() })
    }

    /// Adds a parameter, unless the code for an earlier target has.
    pub(super) fn add_param(
        &mut self,
        name: String,
        kind: ParamKind,
        layout: ir::Layout,
    ) -> Result<ParamId> {
        if let Some(index) = self.module.signature.params().iter().position(|it| it.name == name) {
            return Ok(ParamId::new(index));
        }
        let id = self.module.signature.push(name, kind, layout);
        if self.module.signature.block_size() > abi::MAX_BLOCK_SIZE {
            return Err(self.unsupported(format!(
                "a kernel's arguments may take {} bytes in all; pass this one as a slice",
                abi::MAX_BLOCK_SIZE - abi::HEADER_SIZE
            )));
        }
        Ok(id)
    }

    /// Adds a parameter to the signature, and gives its value.
    fn parameter(&mut self, name: String, ty: &Ty) -> Result<Place> {
        if let Some((kind, layout)) = self.types.image_kind(ty) {
            let id = self.add_param(name, kind, layout)?;
            return self.image_argument(id, ty);
        }
        let (kind, element) = match ty.head {
            Head::Ref(Mutability::Shared) if ty.inner().head == Head::Slice => {
                (ParamKind::Slice, ty.inner().inner())
            }
            Head::Ref(Mutability::Mutable) if ty.inner().head == Head::Slice => {
                (ParamKind::SliceMut, ty.inner().inner())
            }
            _ => (ParamKind::Value, ty),
        };
        let (kind, layout) = match self.types().atomic_layout(element)? {
            Some(number) if kind != ParamKind::Value => (ParamKind::Atomic, number),
            _ => (kind, self.types().passable(element)?),
        };
        let id = self.add_param(name, kind, layout)?;
        if kind != ParamKind::Value {
            return Ok(Place::Scalars(vec![
                self.ir.op(Type::Ptr, Op::AddressOf(Root::Buffer(id))),
                self.ir.op(Type::I64, Op::Len(id)),
            ]));
        }
        let layout = self.layout(ty)?;
        self.argument(&layout, self.module.signature.param(id).offset)
    }

    /// The value at an offset of the argument block.
    pub(super) fn argument(&mut self, layout: &Layout, offset: u32) -> Result<Place> {
        if let Some(scalars) = &layout.scalars {
            let scalar = |&(ty, at): &(Type, u32)| match ty {
                Type::Bool => {
                    let byte = self.ir.op(Type::I8, Op::Argument(offset + at));
                    self.ir.compare_with(CompareOp::Ne, byte, 0)
                }
                _ => self.ir.op(ty, Op::Argument(offset + at)),
            };
            return Ok(Place::Scalars(scalars.iter().map(scalar).collect()));
        }
        let parts: Result<Vec<Place>> = match &layout.element {
            Some(element) => (0..layout.len)
                .map(|index| self.argument(element, offset + index * element.size))
                .collect(),
            None => layout.variants[0]
                .iter()
                .map(|field| self.argument(&field.layout, offset + field.offset))
                .collect(),
        };
        self.assemble(layout, 0, parts?.into_iter().enumerate().collect())
    }
}
