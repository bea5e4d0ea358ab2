//! Texels through surface objects, and samples through texture objects.

use kernel_ir::{ImageOp, ParamId, Texture, Value};

use super::function::Writer;

impl Writer<'_> {
    pub(super) fn image(&mut self, op: ImageOp, image: ParamId, results: &[Value], args: &[Value]) {
        let signature = &self.legal.module.signature;
        let layout = signature.image(image).expect("the module is verified");
        let (axes, size) = (layout.dimensions, layout.texel_size());
        let (at, words) = args.split_at(axes as usize);
        let mut at = self.operands(at);

        if let ImageOp::Sample(sampler) = op {
            let offset = signature.texture_offset(Texture { image, sampler });
            let (to, at) = (self.operands(results).join(", "), coordinates(at));
            emit!(self.code, "ld.param.b64 %address, [arguments+{offset}]");
            return emit!(self.code, "tex.{axes}d.v4.f32.f32 {{{to}}}, [%address, {{{at}}}]");
        }

        // A surface counts x in bytes.
        emit!(self.code, "mul.lo.u32 %word, {}, {size}", at[0]);
        at[0] = "%word".to_owned();
        let (param, at) = (signature.param(image), coordinates(at));
        emit!(self.code, "ld.param.b64 %address, [arguments+{}]", param.offset);
        let place = format!("[%address, {{{at}}}]");
        // Texels of one and two bytes move in 16-bit registers.
        let ty = match size {
            1 => "b8",
            2 => "b16",
            4 => "b32",
            8 => "v2.b32",
            _ => "v4.b32",
        };
        if op == ImageOp::Store {
            let mut from = self.operands(words).join(", ");
            if size < 4 {
                emit!(self.code, "cvt.u16.u32 %half, {from}");
                from = "%half".to_owned();
            }
            return emit!(self.code, "sust.b.{axes}d.{ty}.zero {place}, {{{from}}}");
        }
        // The first level of cache does not see the launch's own stores.
        let cache = if param.kind.is_writable() { ".cg" } else { "" };
        let to = self.operands(results).join(", ");
        if size < 4 {
            emit!(self.code, "suld.b.{axes}d{cache}.{ty}.zero {{%half}}, {place}");
            emit!(self.code, "cvt.u32.u{} {to}, %half", 8 * size);
        } else {
            emit!(self.code, "suld.b.{axes}d{cache}.{ty}.zero {{{to}}}, {place}");
        }
    }

    fn operands(&self, values: &[Value]) -> Vec<String> {
        values.iter().map(|&value| self.operand(value).to_string()).collect()
    }
}

/// PTX has no vectors of three, and ignores a fourth coordinate.
fn coordinates(mut at: Vec<String>) -> String {
    if let [_, _, z] = &at[..] {
        at.push(z.clone());
    }
    at.join(", ")
}
