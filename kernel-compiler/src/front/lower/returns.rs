//! What a kernel returns, and how its threads' values are combined.

use kernel_ir::{
    self as ir, Address, Axis, Base, BinaryOp, Exit, Function, Group, Op, ParamKind, Query, Reduce,
    Reduction, Root, Type, Value, abi,
};

use super::memory::{Memory, Place};
use super::{Flow, Lowerer};
use crate::front::error::{Error, Result};
use crate::front::library::Lang;
use crate::front::ty::{Head, Ty};

/// The threads in each group of a plain kernel that reduces.
const GROUP_SIZE: u32 = 256;

/// What `reduce` names.
#[derive(Clone)]
pub(super) enum Operator {
    /// A function of the library's `reduction`, for each number.
    Library(Lang),
    /// The author's function, of two whole values.
    Whole(Ty),
    /// The author's function, for each field. `generic` is a type argument that stands for the field's.
    ByField { function: Ty, generic: Option<Ty> },
}

impl Lowerer<'_> {
    /// Notes `reduce = sum`, `min` or `max`.
    pub(super) fn reduce_by(&mut self, name: &Place) -> Result<()> {
        let function = self.program.library_item("reduction", &self.text(name)?)?;
        self.options.operator = self.program.def(function).lang().map(Operator::Library);
        Ok(())
    }

    /// Notes the function of `reduce = name`. `takes` is its parameters' type, as inferred.
    pub(super) fn reduce_with(
        &mut self,
        function: &Ty,
        takes: &Ty,
        is_explicit: bool,
    ) -> Result<()> {
        let declared = match function.def() {
            Some(def) => self.program.signature(def)?.inputs.first().cloned(),
            None => {
                return Err(Error::internal(self.sites.span(), "`reduce` must name a function"));
            }
        };
        let is_open = !is_explicit && declared.is_some_and(|ty| matches!(ty.head, Head::Param(..)));
        let function = function.clone();
        self.options.operator = Some(match takes.head {
            Head::Tuple if is_open => Operator::ByField { function, generic: Some(takes.clone()) },
            Head::Tuple => Operator::Whole(function),
            _ => Operator::ByField { function, generic: None },
        });
        Ok(())
    }

    /// Combines two values of the kernel's return type.
    pub(super) fn combine(&mut self, ty: &Ty, a: &Place, b: &Place) -> Flow<Place> {
        let operator = self.options.operator.clone().expect("only a kernel that reduces combines");
        if let Operator::Whole(function) = &operator {
            return self.call_function(function, vec![a.clone(), b.clone()]);
        }
        let (mut combined, mut parts) = (Vec::new(), fields(ty).to_vec());
        if let Operator::Library(_) = operator {
            parts = self.numbers_in(ty)?;
        }
        for field in &parts {
            let count = self.layout(field)?.scalar_count();
            let args = vec![a.part(0, combined.len(), count), b.part(0, combined.len(), count)];
            let value = match &operator {
                Operator::Library(function) => {
                    self.call_library(*function, vec![field.clone()], args)?
                }
                Operator::ByField { function, generic: Some(generic) } => {
                    let for_field = |arg: &Ty| if arg == generic { field } else { arg }.clone();
                    let types = function.args().iter().map(for_field).collect();
                    self.call_function(&Ty::new(function.head, types), args)?
                }
                Operator::ByField { function, .. } | Operator::Whole(function) => {
                    self.call_function(function, args)?
                }
            };
            combined.extend(value.values());
        }
        Ok(Place::Scalars(combined))
    }

    /// The numbers and `bool`s that a return type is made of, in order.
    fn numbers_in(&mut self, ty: &Ty) -> Result<Vec<Ty>> {
        let layout = self.layout(ty)?;
        let parts = match ty.head {
            _ if ty.head.is_scalar() || self.types.primitive(ty).is_some() => {
                return Ok(vec![ty.clone()]);
            }
            Head::Array => vec![ty.inner().clone(); layout.len as usize],
            _ if layout.has_tag() => {
                return Err(self.unsupported(format!(
                    "`sum`, `min` and `max` take numbers, and `{}` is an enum; reduce with a `#[device]` function",
                    self.program.show(ty)
                )));
            }
            _ => self.types().field_types(ty, 0)?,
        };
        Ok(parts.iter().map(|part| self.numbers_in(part)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// The elements of a return type, and all its scalars.
    pub(super) fn returned(&mut self, ty: &Ty) -> Result<(Vec<ir::Layout>, Vec<Type>)> {
        let elements = fields(ty).iter().map(|field| self.types().element_layout(field));
        let (elements, shown) = (elements.collect::<Result<Option<_>>>()?, self.program.show(ty));
        let elements =
            elements.ok_or_else(|| self.ill_typed(format!("a kernel cannot return `{shown}`")))?;
        match &self.layout(ty)?.scalars {
            _ if self.types().has_atomics(ty)? => Err(self.unsupported("a kernel cannot return an atomic")),
            Some(scalars) => Ok((elements, scalars.iter().map(|scalar| scalar.0).collect())),
            None => Err(self.unsupported(format!(
                "`{shown}` is too large to return, which allows 32 numbers in an array and 128 in all; write it to a `&mut [T]` parameter"
            ))),
        }
    }

    /// Adds the result parameters, once the entry is lowered, and lowers what a reduction needs.
    pub(super) fn returns(&mut self, ty: &Ty) -> Result<Option<Reduction>> {
        let (elements, types) = self.returned(ty)?;
        for (index, element) in elements.into_iter().enumerate() {
            self.add_param(
                format!("{} {index}>", abi::RESULT_PARAM),
                ParamKind::SliceMut,
                element,
            )?;
        }
        self.ir.function.results = types.clone();
        let Some(operator) = &self.options.operator else { return Ok(None) };
        let is_sum = matches!(operator, Operator::Library(Lang::ReduceSum));
        if is_sum && types.contains(&Type::Bool) {
            return Err(self.unsupported(
                "`sum` cannot add `bool`s; return them `as u32`, or use `reduce = max`",
            ));
        }
        self.module.reduce = Some(if is_sum { Reduce::Sum } else { Reduce::Other });
        let implicit = Group { size: [GROUP_SIZE, 1, 1], subgroup: None, lanes: Some(1) };
        self.module.group.get_or_insert(implicit);

        let combine = self.fragment(&types, &types, |this, [a, b]| this.combine(ty, &a, &b))?;
        let finish = self.fragment(&types, &[Type::I32], |this, args| {
            this.call_library(Lang::ReduceFinish, vec![ty.clone()], args.into())
        })?;
        Ok(Some(Reduction { combine, finish }))
    }

    /// Lowers a function of the return value and one more argument, which gives a return value.
    fn fragment(
        &mut self,
        value: &[Type],
        other: &[Type],
        build: impl FnOnce(&mut Self, [Place; 2]) -> Flow<Place>,
    ) -> Result<Function> {
        let mut function = Function::new("reduce");
        let args = [value, other]
            .map(|types| Place::Scalars(types.iter().map(|&ty| function.bound(ty)).collect()));
        function.params = args.iter().flat_map(Place::values).copied().collect();
        function.results = value.to_vec();
        let entry = std::mem::replace(self.ir.function, function);
        // Its keys are values of the function that is being lowered.
        self.variant.scratch.clear();
        let body = self.region(|this| Ok(Exit::Return(build(this, args)?.values().to_vec())));
        let mut function = std::mem::replace(self.ir.function, entry);
        function.body = body?;
        Ok(function)
    }

    /// The body of a combiner: each thread gives one element of a slice for each field. The grid's rows
    /// lie one after another, and the runtime makes them fit.
    pub(super) fn partial(&mut self, ty: &Ty) -> Result<Vec<Value>> {
        let [x, y, width] =
            [(Query::GridIndex, Axis::X), (Query::GridIndex, Axis::Y), (Query::GridSize, Axis::X)]
                .map(|(query, axis)| self.ir.op(Type::I64, Op::Query(query, axis)));
        let row = self.ir.binary(BinaryOp::Mul, y, width);
        let index = self.ir.binary(BinaryOp::Add, row, x);
        let mut values = Vec::new();
        for (number, field) in fields(ty).iter().enumerate() {
            let (element, layout) = (self.types().passable(field)?, self.layout(field)?);
            let id = self.add_param(format!("partial_{number}"), ParamKind::Slice, element)?;
            let address = Address::at(Base::Root(Root::Buffer(id)), 0);
            let at = self.element(Memory { address, len: None, frozen: false }, index, &layout);
            values.extend(self.read(Place::Memory(at), &layout)?.values());
        }
        Ok(values)
    }
}

/// A tuple's fields, or else the type itself.
fn fields(ty: &Ty) -> &[Ty] {
    if ty.head == Head::Tuple { ty.args() } else { std::slice::from_ref(ty) }
}
