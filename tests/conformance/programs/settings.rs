//! Writes `key=value` text into a buffer and reads it back, with `str`'s methods and parser combinators.

use kernel_runtime::prelude::*;

#[device]
pub mod settings {
    use core::cell::Cell;
    use core::mem::size_of_val;
    use core::str::{self, FromStr};

    #[derive(Debug, Default, Clone, Copy, PartialEq)]
    enum Level {
        #[default]
        Quiet,
        Loud(u8),
    }

    impl FromStr for Level {
        type Err = &'static str;

        fn from_str(text: &str) -> Result<Self, Self::Err> {
            match text.trim().strip_prefix("loud") {
                Some(rest) => {
                    rest.trim_start_matches(['-', '_']).parse().map(Level::Loud).or(Err("number"))
                }
                None if text.eq_ignore_ascii_case("QUIET") => Ok(Self::Quiet),
                None => Err(concat!("unknown", ' ', "level")),
            }
        }
    }

    type Parsed<'a, T> = Option<(&'a [u8], T)>;

    fn byte<'a>(wanted: u8) -> impl Fn(&'a [u8]) -> Parsed<'a, ()> {
        move |input| {
            input.split_first().filter(|&(&first, _)| first == wanted).map(|(_, rest)| (rest, ()))
        }
    }

    fn number(input: &[u8]) -> Parsed<'_, u32> {
        let len = input.iter().position(|c| !c.is_ascii_hexdigit()).unwrap_or(input.len());
        let (digits, rest) = input.split_at_checked(len)?;
        Some((rest, u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?))
    }

    fn pair<'a, A, B>(
        first: impl Fn(&'a [u8]) -> Parsed<'a, A>,
        second: impl Fn(&'a [u8]) -> Parsed<'a, B>,
    ) -> impl Fn(&'a [u8]) -> Parsed<'a, (A, B)> {
        move |input| first(input).and_then(|(rest, a)| second(rest).map(|(rest, b)| (rest, (a, b))))
    }

    fn put(out: &mut &mut [u8], bytes: impl AsRef<[u8]>) {
        let (head, tail) = core::mem::take(out).split_at_mut(bytes.as_ref().len());
        head.copy_from_slice(bytes.as_ref());
        *out = tail;
    }

    pub fn run(a: u64, b: u64) -> u64 {
        let mut buffer = [b' '; 48];
        let mut out = buffer.as_mut_slice();
        let digit =
            |shift: u32| [char::from_digit((a >> shift) as u32 % 17, 17).map_or(b'?', |c| c as u8)];
        put(&mut out, ["level=loud-", "level=Quiet", "x=y=", "#"][b as usize % 4]);
        put(&mut out, &digit(0)[..(b >> 2 & 1) as usize]);
        put(&mut out, b"\r\nsize=");
        [digit(8), digit(16), *b"x", digit(24)].iter().for_each(|part| put(&mut out, part));
        let len = 48 - out.len();
        let Ok(text) = str::from_utf8(&buffer[..len]) else { unreachable!() };

        let (skipped, mut errors, mut area) = (Cell::new(0), 0, 0);
        let skip = || skipped.update(|count| count + 1);
        let mut level = Level::default();
        for line in text.lines().filter(|line| {
            !line.starts_with('#') || {
                skip();
                false
            }
        }) {
            let mut parts = line.splitn(2, '=');
            match (parts.next(), parts.next()) {
                (Some("level"), Some(value)) => match value.parse::<Level>() {
                    Ok(parsed) => level = parsed,
                    Err(why) => errors += why.len() as u32,
                },
                (Some("size"), Some(value)) => {
                    if let Some(([], (width, ((), height)))) =
                        pair(number, pair(byte(b'x'), number))(value.as_bytes())
                    {
                        area = width * height;
                    }
                }
                _ => (0..line.matches('=').count()).for_each(|_| skip()),
            }
        }
        let loudness = if let Level::Loud(n) = level { n + 1 } else { 0 };
        let last = text.rsplit('=').next().map_or(0, size_of_val) + text.split_whitespace().count();
        [errors, area, loudness.into(), skipped.get(), last as u32]
            .iter()
            .fold(0, |all, &part| all << 12 | part as u64)
    }
}
