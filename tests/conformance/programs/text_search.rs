use kernel_runtime::prelude::*;

/// Words, a prefix-function search and a table of scoring rules.
#[device]
pub mod text_search {
    fn prefix_function<const N: usize>(pattern: &[u8; N]) -> [usize; N] {
        let mut table = [0; N];
        let mut k = 0;
        for (i, c) in pattern.iter().enumerate().skip(1) {
            while k > 0 && pattern[k] != *c {
                k = table[k - 1];
            }
            if &pattern[k] == c {
                k += 1;
            }
            table[i] = k;
        }
        table
    }
    struct Matches<'p, I, const N: usize> {
        text: I,
        pattern: &'p [u8; N],
        table: [usize; N],
        matched: usize,
    }
    impl<I, const N: usize> Iterator for Matches<'_, I, N>
    where
        I: Iterator<Item = (usize, u8)>,
    {
        type Item = core::ops::Range<usize>;
        fn next(&mut self) -> Option<Self::Item> {
            for (i, c) in &mut self.text {
                while self.matched == N || self.matched > 0 && self.pattern[self.matched] != c {
                    self.matched = self.table[self.matched - 1];
                }
                self.matched += (self.pattern[self.matched] == c) as usize;
                if self.matched == N {
                    return Some(i + 1 - N..i + 1);
                }
            }
            None
        }
    }
    const TEXT: &str = "  Level abab noon, ababab Über 42 ";
    fn is_palindrome(mut word: &[u8]) -> bool {
        while let [first, middle @ .., last] = word {
            if !first.eq_ignore_ascii_case(last) {
                return false;
            }
            word = middle;
        }
        true
    }
    fn vowels(word: &[u8]) -> usize {
        word.iter().filter(|c| b"aeiou".contains(c)).count()
    }
    fn longest<'a>(x: &'a [u8], y: &'a [u8]) -> &'a [u8] {
        if y.len() > x.len() { y } else { x }
    }
    fn rule(n: u32) -> fn(&[u8]) -> usize {
        match n % 3 {
            0 => vowels,
            1 => |word| word.len(),
            _ => <[u8]>::len,
        }
    }
    fn unit(n: u32) -> &'static str {
        ["mm", "cm", "inch"][n as usize % 3]
    }
    pub fn run(a: u32, b: u32) -> usize {
        let mut text = [0; TEXT.len()];
        text.copy_from_slice(TEXT.as_bytes());
        text[a as usize % TEXT.len()] = b"ab n"[b as usize % 4];
        let words = || text.trim_ascii().split(u8::is_ascii_whitespace).filter(|w| !w.is_empty());
        let found = Matches {
            text: text.into_iter().enumerate(),
            pattern: b"abab",
            table: prefix_function(b"abab"),
            matched: 0,
        };
        let last = found.last().map_or(0, |range| range.start * range.len());
        let scale = match unit(a) {
            "mm" => 1,
            "cm" => 10,
            other => other.len(),
        };
        let letters = TEXT.chars().take(b as usize % 40).filter(char::is_ascii_lowercase).count();
        let best = words().fold(&[][..], longest);
        [
            last,
            words().filter(|w| is_palindrome(w)).count(),
            words().map(rule(b)).sum(),
            scale,
            letters,
            best.starts_with(b"ab") as usize,
        ]
        .into_iter()
        .fold(0, |h, n| h * 256 + n)
    }
}
