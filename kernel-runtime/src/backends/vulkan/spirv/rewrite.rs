//! Rewrites a kernel's float operations in the forms in which its driver gives the host's bits.

use kernel_ir::spirv::{FunctionControl, GlslStd450Op, Op, Word, split};

use super::editor::{Editor, Section};
use super::opaque::Pushed;
use super::operation::{Arithmetic, Form, Format, Operation};
use super::survey::{Floats, Use};

/// `driver` has been tried on each format that needs it.
pub fn rewrite_floats<'a>(editor: &mut Editor, driver: impl Fn(Format) -> &'a Arithmetic) {
    let floats = Floats::of(editor);
    let (code, mut guards) = (editor.take(Section::Code), Vec::new());
    for (op, operands) in split(&code) {
        let found = floats.use_in(op, operands).filter(|it| it.needs_trial());
        let Some(it @ &Use { operation, format, .. }) = found else {
            editor.put_in(Section::Code, op, operands);
            continue;
        };
        let (driver, mut args) = (driver(format), it.args.clone());
        let form = if it.must_keep_subnormals() { driver.forms[&operation] } else { Form::Native };
        if operation == Operation::Fma && driver.folds_factors && floats.may_fold(it) {
            args[0] = hide(editor, format, args[0], args[2]);
        }
        let result = match form {
            Form::Dot if !it.may_split => dot_if_tiny(editor, &floats, &args),
            Form::Guarded => {
                let known = guards.iter().find(|(key, _)| *key == (operation, format)).copied();
                let (_, guard) =
                    known.unwrap_or_else(|| *guards.push_mut(((operation, format), editor.id())));
                editor.op(Op::FunctionCall, operands[0], &[vec![guard], args].concat())
            }
            _ => form.write(editor, operation, format, &args),
        };
        editor.put(Op::CopyObject, &[operands[0], operands[1], result]);
    }
    for ((operation, format), id) in guards {
        guard(editor, id, operation, format);
    }
}

/// An `f32` `Fma`, or its dot product if a subnormal may be involved.
///
/// The dot product cannot serve by itself, since the driver rounds it twice where it has moved or shared the
/// product. Here nothing else can use either of its halves.
fn dot_if_tiny(editor: &mut Editor, floats: &Floats, args: &[Word]) -> Word {
    let (format, float, bool) = (Format::Single, editor.float(32), editor.ty(Op::TypeBool, &[]));
    let quick = Operation::Fma.native(editor, format, args);
    let operands = args.iter().copied().filter(|&arg| floats.may_be_subnormal(arg));
    let tests = operands.chain((!floats.is_moderate(args[2])).then_some(quick));
    let limit = editor.constant(float, 32, 2 * format.unit());
    let is_tiny = tests.fold(None, |any, value| {
        let size = editor.glsl(GlslStd450Op::FAbs, float, &[value]);
        let test = editor.op(Op::FOrdLessThan, bool, &[size, limit]);
        Some(any.map_or(test, |any| editor.op(Op::LogicalOr, bool, &[any, test])))
    });
    let Some(is_tiny) = is_tiny else { return quick };
    let factor = hide(editor, format, args[0], args[2]);
    let dot = Form::Dot.write(editor, Operation::Fma, format, &[factor, args[1], args[2]]);
    editor.op(Op::Select, float, &[is_tiny, dot, quick])
}

/// The same factor, which now seems to depend on the `term`. A driver then cannot have the product by itself.
fn hide(editor: &mut Editor, format: Format, factor: Word, term: Word) -> Word {
    let Some(pushed) = Pushed::of(editor) else { return factor };
    let (zero, int) = (pushed.zero(editor, format.bits()), editor.int(format.bits()));
    let [factor, term] = [factor, term].map(|value| editor.op(Op::Bitcast, int, &[value]));
    // Only a NaN makes the second zero.
    let parts = [zero, editor.op(Op::Not, int, &[term])];
    let zero = editor.op(Op::BitwiseAnd, int, &parts);
    let (bits, float) =
        (editor.op(Op::BitwiseXor, int, &[factor, zero]), editor.float(format.bits()));
    editor.op(Op::Bitcast, float, &[bits])
}

/// Writes the function `id`, which is a guarded operation.
fn guard(editor: &mut Editor, id: Word, operation: Operation, format: Format) {
    let (float, result) = (editor.float(format.bits()), operation.result_type(editor, format));
    let signature = [vec![result], vec![float; operation.arity()]].concat();
    let signature = editor.ty(Op::TypeFunction, &signature);
    editor.put(Op::Function, &[result, id, FunctionControl::NONE.bits(), signature]);
    let params = Vec::from_iter(
        (0..operation.arity()).map(|_| editor.op(Op::FunctionParameter, float, &[])),
    );
    let start = editor.id();
    editor.put(Op::Label, &[start]);
    let value = Form::Guarded.write(editor, operation, format, &params);
    editor.put(Op::ReturnValue, &[value]);
    editor.put(Op::FunctionEnd, &[]);
}
