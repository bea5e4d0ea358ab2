//! Rewrites a kernel's float operations in the forms in which its driver gives the host's bits.

use kernel_ir::spirv::{
    Capability, FunctionControl, GlslStd450Op, MAY_SPLIT, Op, Word, split, text,
};

use super::editor::{Editor, Section};
use super::opaque::Pushed;
use super::operation::{Arithmetic, Form, Format, Operation};
use super::survey::{Floats, Use};

/// `floats` are the module's, and `driver` has been tried on each format that needs it.
pub fn rewrite_floats<'a>(
    editor: &mut Editor,
    floats: &Floats,
    driver: impl Fn(Format) -> &'a Arithmetic,
) {
    let (code, mut guards) = (editor.take(Section::Code), Guards::default());
    for (op, operands) in split(&code) {
        let found = floats.use_in(op, operands).filter(|it| it.needs_trial());
        let Some(it @ &Use { operation, format, .. }) = found else {
            editor.put_in(Section::Code, op, operands);
            continue;
        };
        let (driver, mut args) = (driver(format), it.args.clone());
        let form_of = |operation| match driver.forms[&operation] {
            form if it.must_keep_subnormals() => form,
            Form::Integer if operation == Operation::Fma => Form::Integer,
            _ => Form::Native,
        };
        let form = form_of(operation);
        if operation == Operation::Fma
            && form != Form::Integer
            && driver.folds_factors
            && floats.may_fold(it)
        {
            args[0] = hide(editor, format, args[0], Some(args[2]));
        }
        if driver.folds_zeros
            && it.is_exact
            && operation.arity() > 1
            && operation.result(format).is_some()
        {
            for arg in args.iter_mut().filter(|arg| floats.may_be_known_zero(**arg)) {
                *arg = hide(editor, format, *arg, None);
            }
        }
        let mut write = |editor: &mut Editor, operation, args: &[Word]| {
            guards.write(editor, (form_of(operation), operation, format), args)
        };
        let result = match form {
            Form::Dot if !it.may_split => dot_if_tiny(editor, floats, &args),
            Form::Integer if it.may_split => {
                let product = write(editor, Operation::Multiply, &args[..2]);
                write(editor, Operation::Add, &[product, args[2]])
            }
            _ => write(editor, operation, &args),
        };
        editor.put(Op::CopyObject, &[operands[0], operands[1], result]);
    }
    guards.0.into_iter().for_each(|(way, id)| guard(editor, id, way));
}

type Way = (Form, Operation, Format);

/// The function for each of the long forms that has been called.
#[derive(Default)]
struct Guards(Vec<(Way, Word)>);

impl Guards {
    fn write(&mut self, editor: &mut Editor, way: Way, args: &[Word]) -> Word {
        let (form, operation, format) = way;
        if let Form::Native | Form::Dot = form {
            return form.write(editor, operation, format, args);
        }
        let known = self.0.iter().find(|(known, _)| *known == way).copied();
        let (_, id) = known.unwrap_or_else(|| *self.0.push_mut((way, editor.id())));
        let ty = operation.result_type(editor, format);
        editor.op(Op::FunctionCall, ty, &[&[id], args].concat())
    }
}

/// Puts `VK_KHR_shader_fma`'s instruction, which must round once, in the place of GLSL's, for the formats that are `offered`.
pub fn demand_fusion(editor: &mut Editor, offered: [bool; 2]) {
    let (loose, mut is_used) = (editor.named(MAY_SPLIT), false);
    let types = editor.section(Section::Declarations).filter_map(|instruction| match instruction {
        (Op::TypeFloat, &[id, bits @ (32 | 64)]) => offered[bits as usize / 64].then_some(id),
        _ => None,
    });
    let types = Vec::from_iter(types);
    for (op, operands) in split(&editor.take(Section::Code)) {
        match (op, operands) {
            (Op::ExtInst, &[ty, id, _, number, a, b, c])
                if number == GlslStd450Op::Fma as Word
                    && types.contains(&ty)
                    && !loose.contains(&id) =>
            {
                editor.put(Op::FmaKHR, &[ty, id, a, b, c]);
                is_used = true;
            }
            _ => editor.put_in(Section::Code, op, operands),
        }
    }
    if is_used {
        editor.require(Capability::FMAKHR);
        editor.put(Op::Extension, &text("SPV_KHR_fma"));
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
    let factor = hide(editor, format, args[0], Some(args[2]));
    let dot = Form::Dot.write(editor, Operation::Fma, format, &[factor, args[1], args[2]]);
    editor.op(Op::Select, float, &[is_tiny, dot, quick])
}

/// The same value, which a driver cannot know. If it seems to depend on a `term` too, a driver cannot have a product of it by itself.
fn hide(editor: &mut Editor, format: Format, value: Word, term: Option<Word>) -> Word {
    let Some(pushed) = Pushed::of(editor) else { return value };
    let (mut zero, int) = (pushed.zero(editor, format.bits()), editor.int(format.bits()));
    let value = editor.op(Op::Bitcast, int, &[value]);
    if let Some(term) = term {
        let term = editor.op(Op::Bitcast, int, &[term]);
        // Only a NaN makes the second zero.
        let parts = [zero, editor.op(Op::Not, int, &[term])];
        zero = editor.op(Op::BitwiseAnd, int, &parts);
    }
    let (bits, float) =
        (editor.op(Op::BitwiseXor, int, &[value, zero]), editor.float(format.bits()));
    editor.op(Op::Bitcast, float, &[bits])
}

/// Writes the function `id`, which is a guarded operation.
fn guard(editor: &mut Editor, id: Word, (form, operation, format): Way) {
    let (float, result) = (editor.float(format.bits()), operation.result_type(editor, format));
    let signature = [vec![result], vec![float; operation.arity()]].concat();
    let signature = editor.ty(Op::TypeFunction, &signature);
    editor.put(Op::Function, &[result, id, FunctionControl::NONE.bits(), signature]);
    let params = Vec::from_iter(
        (0..operation.arity()).map(|_| editor.op(Op::FunctionParameter, float, &[])),
    );
    let start = editor.id();
    editor.put(Op::Label, &[start]);
    let value = form.write(editor, operation, format, &params);
    editor.put(Op::ReturnValue, &[value]);
    editor.put(Op::FunctionEnd, &[]);
}
