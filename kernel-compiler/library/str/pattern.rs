//! Searching and trimming text.

trait Pattern {
    /// The length of a match at the start of `text`.
    fn __prefix(&mut self, text: &str) -> Option<usize>;
    /// The length of a match at the end of `text`.
    fn __suffix(&mut self, text: &str) -> Option<usize>;
}

impl<F: FnMut(char) -> bool> Pattern for F {
    fn __prefix(&mut self, text: &str) -> Option<usize> {
        let c = text.chars().next()?;
        if self(c) { Some(c.len_utf8()) } else { None }
    }

    fn __suffix(&mut self, text: &str) -> Option<usize> {
        let c = text.chars().next_back()?;
        if self(c) { Some(c.len_utf8()) } else { None }
    }
}

impl Pattern for &str {
    fn __prefix(&mut self, text: &str) -> Option<usize> {
        text.as_bytes().starts_with(self.as_bytes()).then_some(self.len())
    }

    fn __suffix(&mut self, text: &str) -> Option<usize> {
        text.as_bytes().ends_with(self.as_bytes()).then_some(self.len())
    }
}

impl Pattern for char {
    fn __prefix(&mut self, text: &str) -> Option<usize> {
        Pattern::__prefix(&mut |c: char| c == *self, text)
    }

    fn __suffix(&mut self, text: &str) -> Option<usize> {
        Pattern::__suffix(&mut |c: char| c == *self, text)
    }
}

impl Pattern for &[char] {
    fn __prefix(&mut self, text: &str) -> Option<usize> {
        Pattern::__prefix(&mut |c: char| self.contains(&c), text)
    }

    fn __suffix(&mut self, text: &str) -> Option<usize> {
        Pattern::__suffix(&mut |c: char| self.contains(&c), text)
    }
}

impl<const N: usize> Pattern for [char; N] {
    fn __prefix(&mut self, text: &str) -> Option<usize> {
        Pattern::__prefix(&mut |c: char| self.contains(&c), text)
    }

    fn __suffix(&mut self, text: &str) -> Option<usize> {
        Pattern::__suffix(&mut |c: char| self.contains(&c), text)
    }
}

impl<const N: usize> Pattern for &[char; N] {
    fn __prefix(&mut self, text: &str) -> Option<usize> {
        Pattern::__prefix(&mut |c: char| self.contains(&c), text)
    }

    fn __suffix(&mut self, text: &str) -> Option<usize> {
        Pattern::__suffix(&mut |c: char| self.contains(&c), text)
    }
}

/// The text between two boundaries.
fn part(text: &str, start: usize, end: usize) -> &str {
    intrinsics::transmute(intrinsics::subslice(text.as_bytes(), start, end - start))
}

/// The start and end of the first match that starts at `at` or later.
fn first_match<P: Pattern>(text: &str, mut at: usize, pat: &mut P) -> Option<(usize, usize)> {
    while at <= text.len() {
        if text.is_char_boundary(at)
            && let Some(len) = P::__prefix(pat, part(text, at, text.len()))
        {
            return Some((at, at + len));
        }
        at += 1;
    }
    None
}

/// The start and end of the last match that ends before `at`.
fn last_match<P: Pattern>(text: &str, mut at: usize, pat: &mut P) -> Option<(usize, usize)> {
    while at > 0 {
        at -= 1;
        if text.is_char_boundary(at)
            && let Some(len) = P::__suffix(pat, part(text, 0, at))
        {
            return Some((at - len, at));
        }
    }
    None
}

impl str {
    pub fn find<P: Pattern>(&self, mut pat: P) -> Option<usize> {
        Some(first_match(self, 0, &mut pat)?.0)
    }

    pub fn rfind<P: Pattern>(&self, mut pat: P) -> Option<usize> {
        Some(last_match(self, self.len() + 1, &mut pat)?.0)
    }

    pub fn contains<P: Pattern>(&self, pat: P) -> bool {
        self.find(pat).is_some()
    }

    pub fn starts_with<P: Pattern>(&self, mut pat: P) -> bool {
        P::__prefix(&mut pat, self).is_some()
    }

    pub fn ends_with<P: Pattern>(&self, mut pat: P) -> bool {
        P::__suffix(&mut pat, self).is_some()
    }

    pub fn strip_prefix<P: Pattern>(&self, mut prefix: P) -> Option<&str> {
        Some(part(self, P::__prefix(&mut prefix, self)?, self.len()))
    }

    pub fn strip_suffix<P: Pattern>(&self, mut suffix: P) -> Option<&str> {
        Some(part(self, 0, self.len() - P::__suffix(&mut suffix, self)?))
    }

    pub fn split_once<P: Pattern>(&self, mut delimiter: P) -> Option<(&str, &str)> {
        let (start, end) = first_match(self, 0, &mut delimiter)?;
        Some((part(self, 0, start), part(self, end, self.len())))
    }

    pub fn rsplit_once<P: Pattern>(&self, mut delimiter: P) -> Option<(&str, &str)> {
        let (start, end) = last_match(self, self.len() + 1, &mut delimiter)?;
        Some((part(self, 0, start), part(self, end, self.len())))
    }

    pub fn trim_start_matches<P: Pattern>(&self, mut pat: P) -> &str {
        without_prefixes(self, &mut pat)
    }

    pub fn trim_end_matches<P: Pattern>(&self, mut pat: P) -> &str {
        without_suffixes(self, &mut pat)
    }

    pub fn trim_matches<P: Pattern>(&self, mut pat: P) -> &str {
        let text = without_prefixes(self, &mut pat);
        // The pattern has refused the first character, and is not asked about it again.
        let first = text.chars().next().map_or(0, char::len_utf8);
        part(text, 0, first + without_suffixes(part(text, first, text.len()), &mut pat).len())
    }

    pub fn trim(&self) -> &str {
        self.trim_matches(char::is_whitespace)
    }

    pub fn trim_start(&self) -> &str {
        self.trim_start_matches(char::is_whitespace)
    }

    pub fn trim_end(&self) -> &str {
        self.trim_end_matches(char::is_whitespace)
    }
}

fn without_prefixes<P: Pattern>(mut text: &str, pat: &mut P) -> &str {
    while let Some(len @ 1..) = P::__prefix(pat, text) {
        text = part(text, len, text.len());
    }
    text
}

fn without_suffixes<P: Pattern>(mut text: &str, pat: &mut P) -> &str {
    while let Some(len @ 1..) = P::__suffix(pat, text) {
        text = part(text, 0, text.len() - len);
    }
    text
}
