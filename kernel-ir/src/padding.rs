//! The part of a format that stands between the colon and the precision, as in `{:*^+#08}`.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A hole's fill, alignment, flags and width. It reads and prints in `format!`'s syntax.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Padding {
    /// The fill, and `<`, `^` or `>`.
    align: Option<(char, char)>,
    plus: bool,
    /// Whether `#` asks for a radix's prefix.
    pub alternate: bool,
    zero: bool,
    /// The fewest characters.
    pub width: u16,
}

impl Padding {
    /// Reads as much as is padding from the start of a format, and gives the rest.
    pub fn read(format: &str) -> (Padding, &str) {
        let mut chars = format.chars();
        let (align, mut rest) = match (chars.next(), chars.next()) {
            (Some(fill), Some(side @ ('<' | '^' | '>'))) => (Some((fill, side)), chars.as_str()),
            (Some(side @ ('<' | '^' | '>')), _) => (Some((' ', side)), &format[1..]),
            _ => (None, format),
        };
        let [plus, alternate, zero] = ['+', '#', '0']
            .map(|flag| rest.strip_prefix(flag).inspect(|after| rest = after).is_some());
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let width = rest[..rest.len() - after.len()].parse().unwrap_or(0);
        (Padding { align, plus, alternate, zero, width }, after)
    }

    /// Cuts a text to a precision, and pads it.
    pub fn cut(self, text: &str, precision: Option<u16>) -> String {
        let end = precision.and_then(|most| text.char_indices().nth(most.into()));
        self.fill(&text[..end.map_or(text.len(), |end| end.0)], '<')
    }

    /// Signs and pads a number's digits. `radix` is the prefix that `#` asks for.
    pub(crate) fn number(self, digits: &str, radix: &str) -> String {
        let (sign, digits) = match digits.strip_prefix('-') {
            Some(magnitude) => ("-", magnitude),
            None => (if self.plus && digits != "NaN" { "+" } else { "" }, digits),
        };
        let lead = [sign, if self.alternate { radix } else { "" }].concat();
        let width = if self.zero { usize::from(self.width).saturating_sub(lead.len()) } else { 0 };
        self.fill(&format!("{lead}{digits:0>width$}"), '>')
    }

    fn fill(self, text: &str, usual_side: char) -> String {
        let (fill, side) = self.align.unwrap_or((' ', usual_side));
        let spare = usize::from(self.width).saturating_sub(text.chars().count());
        let before = match side {
            '<' => 0,
            '^' => spare / 2,
            _ => spare,
        };
        let fill = |count| fill.to_string().repeat(count);
        [&fill(before), text, &fill(spare - before)].concat()
    }
}

impl fmt::Display for Padding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((fill, side)) = self.align {
            write!(f, "{fill}{side}")?;
        }
        for (is_set, flag) in [(self.plus, "+"), (self.alternate, "#"), (self.zero, "0")] {
            f.write_str(if is_set { flag } else { "" })?;
        }
        if self.width > 0 { write!(f, "{}", self.width) } else { Ok(()) }
    }
}
