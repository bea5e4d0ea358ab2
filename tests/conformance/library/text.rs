use kernel_runtime::prelude::*;

#[device]
pub mod text {

    pub fn run(a: u64, b: u64) -> u64 {
        let mut hash = 0u64;
        let mut mix =
            |v: u64| hash = (hash.rotate_left(23) ^ v).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let byte = a as u8;
        let c = char::from_u32(b as u32 % 300).unwrap_or(char::MAX);
        let text = ["", " aé€😀 ", "Kernel"][a as usize % 3];
        mix(byte.is_ascii() as u64);
        mix(byte.is_ascii_alphabetic() as u64);
        mix(byte.is_ascii_digit() as u64);
        mix(byte.is_ascii_hexdigit() as u64);
        mix(byte.is_ascii_punctuation() as u64);
        mix(byte.is_ascii_graphic() as u64);
        mix(byte.is_ascii_whitespace() as u64);
        mix(byte.is_ascii_control() as u64);
        mix(byte.to_ascii_uppercase() as u64);
        mix(c.is_ascii_alphanumeric() as u64);
        mix(c.is_whitespace() as u64);
        mix(c.is_control() as u64);
        mix(c.to_ascii_lowercase() as u64);
        mix(c.len_utf8() as u64);
        mix(c.to_digit(16).map_or(7, |v| v as u64));
        mix(char::from_digit(byte as u32, 36).map_or(7, |v| v as u64));
        mix(u8::try_from(c).ok().map_or(7, |v| v as u64));
        for v in text.bytes() {
            mix(v as u64);
        }
        for v in text.chars() {
            mix(v as u64);
        }
        for v in text.chars().rev() {
            mix(v as u64);
        }
        for v in text.char_indices().map(|(i, _)| i) {
            mix(v as u64);
        }
        let (line, pattern) =
            (["", "a,é,,b,", ",", "é"][a as usize % 4], ["", ",", "é,"][b as usize % 3]);
        let n = (a >> 8) as usize % 5;
        line.splitn(n, pattern).for_each(|part| mix(part.len() as u64));
        line.rsplitn(n, pattern).for_each(|part| mix(part.len() as u64));
        line.split_terminator(pattern).for_each(|part| mix(part.len() as u64));
        line.split_inclusive(pattern).for_each(|part| mix(part.len() as u64));
        line.match_indices(pattern).for_each(|(at, part)| mix((at * 8 + part.len()) as u64));
        mix(line.matches(',').count() as u64);
        mix((size_of_val(line) + size_of_val(&[a; 3][n / 2..]) + align_of_val(&(n as u16))) as u64);
        concat!("a", 'b', 0x10, 1.50, true, stringify!(x + [1]))
            .bytes()
            .for_each(|v| mix(v as u64));
        let rare = ['ß', 'İ', 'ǅ', 'ᾈ', 'ﬃ', '٣', '𐐀', '𰀀'][a as usize % 8];
        for c in [c, rare, char::from_u32(b as u32 % 0x3_4000).unwrap_or('a')] {
            let kinds = [c.is_alphabetic(), c.is_numeric(), c.is_lowercase(), c.is_uppercase()];
            kinds.into_iter().for_each(|is| mix(is as u64));
            c.to_lowercase().chain(c.to_uppercase()).for_each(|v| mix(v as u64));
            c.encode_utf16(&mut [0; 2]).iter().for_each(|&v| mix(v as u64));
        }
        mix((text.floor_char_boundary(n * 3) * 16 + text.ceil_char_boundary(n * 3)) as u64);
        mix(text.split_at_checked(n * 3).map_or(99, |parts| parts.1.len() as u64));
        mix(["true", "false", "True"][n % 3].parse::<bool>().map_or(7, u64::from));
        mix(text.trim_ascii().len() as u64);
        let mut calls = 0;
        let trimmed = text.trim_matches(|_| {
            calls += 1;
            calls != n
        });
        mix((trimmed.len() * 16 + calls) as u64);
        mix((text == "Kernel") as u64);
        hash
    }
}
