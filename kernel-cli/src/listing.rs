//! A module's contents, spelt much as Rust would.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use kernel_runtime::module::{Export, Field, Module, StoredGraph};
use kernel_runtime::signature::{Layout, Param, ParamKind, Primitive};
use kernel_runtime::{Element, bf16, f16};

pub struct Listing<'a>(pub &'a Module);

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let module = self.0;
        module.kernels().try_for_each(|export| kernel(f, export))?;
        module.graphs().try_for_each(|stored| graph(f, stored))?;
        if module.root_size() > 0 {
            writeln!(f, "root buffer of {} bytes", module.root_size())?;
        }
        module.fields().try_for_each(|it| field(f, it))?;

        let params = module.kernels().flat_map(|export| export.signature().params());
        let layouts = params.filter(|param| !param.is_hidden()).map(|param| &param.layout);
        let layouts = layouts.chain(module.fields().map(Field::layout));
        let structs: BTreeSet<_> = layouts.filter_map(struct_inside).collect();
        structs.iter().try_for_each(|layout| writeln!(f, "{layout}"))
    }
}

fn kernel(f: &mut Formatter<'_>, export: &Export) -> fmt::Result {
    let signature = export.signature();
    let params = signature.passed().iter().map(|it| typed(&it.name, it.kind, &it.layout, None));
    write!(f, "kernel {}({})", export.name(), list(params))?;
    match signature.returns().collect::<Vec<_>>()[..] {
        [] => writeln!(f)?,
        [one] => writeln!(f, " -> {one}")?,
        ref tuple => writeln!(f, " -> ({})", list(tuple))?,
    }
    for Param { name, layout, default, .. } in signature.constants() {
        writeln!(f, "  constant {name}: {layout} = {}", value(layout, default))?;
    }
    if let Some(size) = export.group_size() {
        writeln!(f, "  groups of {size:?}")?;
    }
    if export.requirements().next().is_some() {
        writeln!(f, "  requires {}", list(export.requirements()))?;
    }
    Ok(())
}

fn graph(f: &mut Formatter<'_>, graph: &StoredGraph) -> fmt::Result {
    let inputs = graph.inputs().map(|it| typed(it.name, it.kind, it.layout, it.len));
    writeln!(f, "graph {}({})", graph.name(), list(inputs))?;
    writeln!(f, "  {} nodes", graph.node_count())?;
    if graph.fields().next().is_some() {
        writeln!(f, "  uses fields {}", list(graph.fields()))?;
    }
    Ok(())
}

fn field(f: &mut Formatter<'_>, field: &Field) -> fmt::Result {
    let (name, layout, shape) = (field.name(), field.layout(), field.shape());
    let (stride, offset) = (field.stride(), field.mem_offset_in_parent());
    let parent = field.parent().unwrap_or("the root");
    writeln!(f, "field {name}: {layout}, shape {shape:?}, stride {stride}, at {offset} in {parent}")
}

fn typed(name: &str, kind: ParamKind, layout: &Layout, len: Option<usize>) -> String {
    let len = len.map_or(String::new(), |len| format!("; {len}"));
    match kind {
        ParamKind::Slice => format!("{name}: &[{layout}{len}]"),
        ParamKind::SliceMut => format!("{name}: &mut [{layout}{len}]"),
        ParamKind::Atomic => format!("{name}: &[atomic {layout}{len}]"),
        ParamKind::Image => format!("{name}: &{layout}"),
        ParamKind::ImageMut => format!("{name}: &mut {layout}"),
        _ => format!("{name}: {layout}"),
    }
}

/// The element at the start of `bytes`.
fn value(layout: &Layout, bytes: &[u8]) -> String {
    match layout {
        Layout::Primitive(primitive) => number(*primitive, bytes),
        // The elements of an array without bytes would all look alike, however many there are.
        Layout::Array(element, _) if layout.size() > 0 => {
            let elements = bytes[..layout.size() as usize].chunks(element.size() as usize);
            format!("[{}]", list(elements.map(|bytes| value(element, bytes))))
        }
        Layout::Struct(layout) => {
            let members = layout.fields.iter().map(|member| {
                format!(
                    "{}: {}",
                    member.name,
                    value(&member.layout, &bytes[member.offset as usize..])
                )
            });
            format!("{{ {} }}", list(members))
        }
        _ => "_".to_owned(),
    }
}

fn number(primitive: Primitive, bytes: &[u8]) -> String {
    fn show<T: Element + fmt::Debug>(bytes: &[u8]) -> String {
        format!("{:?}", T::__decode(bytes))
    }
    match primitive {
        Primitive::Bool => show::<bool>(bytes),
        Primitive::U8 => show::<u8>(bytes),
        Primitive::U16 => show::<u16>(bytes),
        Primitive::U32 => show::<u32>(bytes),
        Primitive::U64 | Primitive::Usize => show::<u64>(bytes),
        Primitive::I8 => show::<i8>(bytes),
        Primitive::I16 => show::<i16>(bytes),
        Primitive::I32 => show::<i32>(bytes),
        Primitive::I64 | Primitive::Isize => show::<i64>(bytes),
        Primitive::F16 => show::<f16>(bytes),
        Primitive::Bf16 => show::<bf16>(bytes),
        Primitive::F32 => show::<f32>(bytes),
        Primitive::F64 => show::<f64>(bytes),
        _ => "_".to_owned(),
    }
}

/// The struct or enum that a type is or is an array of, with its members' offsets.
fn struct_inside(layout: &Layout) -> Option<String> {
    match layout {
        Layout::Struct(_) => Some(format!("struct {layout:#}")),
        Layout::Enum(_) => Some(format!("enum {layout:#}")),
        Layout::Array(element, _) => struct_inside(element),
        _ => None,
    }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
