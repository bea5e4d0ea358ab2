//! Fills a fault's values into its site's message.

use std::fmt::{Debug, Display, LowerExp};

use crate::{CastOp, Hole, Piece, Primitive, Site, Style, Type, eval};

impl Site {
    /// The message as `format!` would print it, given each hole's bits. Further values are ignored,
    /// and a hole without one shows as `?`.
    pub fn render(&self, values: &[u64]) -> String {
        let mut values = values.iter();
        let render = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Hole(hole) => values.next().map_or("?".into(), |&bits| hole.render(bits)),
        };
        self.message.iter().map(render).collect()
    }
}

impl Hole {
    fn render(self, bits: u64) -> String {
        use Primitive::*;
        let ty = self.primitive.ty();
        let bits = bits & ty.mask();
        let single = |bits: u64| self.number(f32::from_bits(bits as u32));
        let character = || char::from_u32(bits as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
        match (self.style, self.primitive) {
            (Style::LowerHex, _) => self.padding.number(&format!("{bits:x}"), "0x"),
            (Style::UpperHex, _) => self.padding.number(&format!("{bits:X}"), "0x"),
            (Style::Binary, _) => self.padding.number(&format!("{bits:b}"), "0b"),
            (Style::Char, _) => self.word(character()),
            (Style::CharDebug, _) => format!("{:?}", character()),
            (_, Bool) => self.word(bits != 0),
            (_, U8 | U16 | U32 | U64 | Usize) => self.number(bits),
            (_, I8 | I16 | I32 | I64 | Isize) => self.number(ty.signed(bits)),
            (_, F16) => single(eval::cast(CastOp::HalfToFloat, ty, Type::F32, bits)),
            (_, Bf16) => single(bits << 16),
            (_, F32) => single(bits),
            (_, F64) => self.number(f64::from_bits(bits)),
        }
    }

    fn word(self, value: impl Display) -> String {
        let most = usize::from(self.precision.unwrap_or(u16::MAX));
        self.padding.text(&format!("{value:.most$}"))
    }

    fn number(self, value: impl Display + Debug + LowerExp) -> String {
        let digits = match (self.style, self.precision.map(usize::from)) {
            (Style::Debug, Some(precision)) => format!("{value:.precision$?}"),
            (Style::Debug, None) => format!("{value:?}"),
            (Style::LowerExp, Some(precision)) => format!("{value:.precision$e}"),
            (Style::LowerExp, None) => format!("{value:e}"),
            (_, Some(precision)) => format!("{value:.precision$}"),
            (_, None) => format!("{value}"),
        };
        self.padding.number(&digits, "")
    }
}

#[cfg(test)]
mod tests {
    use crate::Module;

    fn render(message: &str, values: &[u64]) -> String {
        let text = format!("kernel k rooted site !0 {message} entry {{ return }}");
        text.parse::<Module>().unwrap().sites.values().next().unwrap().render(values)
    }

    #[test]
    fn integers_print_as_rust_prints_them() {
        let message =
            r#"{i8} " " {u8} " " {i16 lower_hex} {u64 upper_hex} {i8 binary} {isize debug}"#;
        assert_eq!(
            render(message, &[0xfe, 0xfe, 0xfffe, 0xabc, 0x80, u64::MAX]),
            format!("{} {} {:x}{:X}{:b}{:?}", -2i8, 254u8, -2i16, 0xabcu64, i8::MIN, -1isize)
        );
        assert_eq!(render("{bool} {u32 char} {u32}", &[1, 'é'.into()]), "trueé?");
    }

    #[test]
    fn floats_print_as_rust_prints_them() {
        for x in [0.1f32, -0.0, 1.0, 1e30, 1e-9, f32::NAN, f32::NEG_INFINITY] {
            let (single, double) = (x.to_bits().into(), f64::from(x).to_bits());
            assert_eq!(
                render(
                    "{f32} {f32 debug} {f32 precision 2} {f64}",
                    &[single, single, single, double]
                ),
                format!("{x}{x:?}{x:.2}{}", f64::from(x))
            );
        }
        assert_eq!(render(r#"{f16} " " {bf16 debug}"#, &[0xbe00, 0x4040]), "-1.5 3.0");
    }
}
