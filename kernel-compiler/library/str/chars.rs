//! Text as bytes and as characters.

impl str {
    pub fn as_bytes(&self) -> &[u8] {
        intrinsics::transmute(self)
    }

    pub fn len(&self) -> usize {
        intrinsics::len(self.as_bytes())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_char_boundary(&self, index: usize) -> bool {
        match self.as_bytes().get(index) {
            Some(byte) => !is_continuation(*byte),
            None => index == self.len(),
        }
    }

    pub fn floor_char_boundary(&self, index: usize) -> usize {
        let mut index = intrinsics::min(index, self.len());
        while !self.is_char_boundary(index) {
            index -= 1;
        }
        index
    }

    pub fn ceil_char_boundary(&self, index: usize) -> usize {
        let mut index = intrinsics::min(index, self.len());
        while !self.is_char_boundary(index) {
            index += 1;
        }
        index
    }

    pub fn bytes(&self) -> Bytes {
        Bytes { iter: Copied { iter: self.as_bytes().iter() } }
    }

    pub fn chars(&self) -> Chars {
        Chars { iter: self.as_bytes().iter() }
    }

    pub fn char_indices(&self) -> CharIndices {
        CharIndices { chars: self.chars() }
    }

    pub fn is_ascii(&self) -> bool {
        self.as_bytes().is_ascii()
    }

    pub fn eq_ignore_ascii_case(&self, other: &str) -> bool {
        self.as_bytes().eq_ignore_ascii_case(other.as_bytes())
    }

    pub fn trim_ascii(&self) -> &str {
        intrinsics::transmute(self.as_bytes().trim_ascii())
    }

    pub fn trim_ascii_start(&self) -> &str {
        intrinsics::transmute(self.as_bytes().trim_ascii_start())
    }

    pub fn trim_ascii_end(&self) -> &str {
        intrinsics::transmute(self.as_bytes().trim_ascii_end())
    }
}

impl PartialEq for str {
    fn eq(&self, other: &str) -> bool {
        slice::equal(self.as_bytes(), other.as_bytes())
    }
}

impl Eq for str {}

impl PartialOrd for str {
    fn partial_cmp(&self, other: &str) -> Option<Ordering> {
        Some(Ord::cmp(self.as_bytes(), other.as_bytes()))
    }
}

impl Ord for str {
    fn cmp(&self, other: &str) -> Ordering {
        Ord::cmp(self.as_bytes(), other.as_bytes())
    }
}

impl AsRef<str> for str {
    fn as_ref(&self) -> &str {
        self
    }
}

impl AsRef<[u8]> for str {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl Default for &str {
    fn default() -> Self {
        ""
    }
}

#[derive(Clone)]
pub struct Bytes {
    iter: Copied<slice::Iter<u8>>,
}

#[derive(Clone)]
pub struct Chars {
    iter: slice::Iter<u8>,
}

impl Chars {
    pub fn as_str(&self) -> &str {
        intrinsics::transmute(self.iter.as_slice())
    }
}

impl Iterator for Chars {
    type Item = char;

    fn next(&mut self) -> Option<Self::Item> {
        if self.iter.start == self.iter.end {
            return None;
        }
        let c = decode(self.iter.slice, self.iter.start);
        self.iter.start += c.len_utf8();
        Some(c)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.iter.len().div_ceil(4), Some(self.iter.len()))
    }

    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }
}

impl DoubleEndedIterator for Chars {
    fn next_back(&mut self) -> Option<Self::Item> {
        while is_continuation(*self.iter.next_back()?) {}
        Some(decode(self.iter.slice, self.iter.end))
    }
}

impl FusedIterator for Chars {}

#[derive(Clone)]
pub struct CharIndices {
    chars: Chars,
}

impl CharIndices {
    pub fn as_str(&self) -> &str {
        self.chars.as_str()
    }

    pub fn offset(&self) -> usize {
        self.chars.iter.start
    }
}

impl Iterator for CharIndices {
    type Item = (usize, char);

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.chars.iter.start;
        Some((index, self.chars.next()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.chars.size_hint()
    }

    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }
}

impl DoubleEndedIterator for CharIndices {
    fn next_back(&mut self) -> Option<Self::Item> {
        let c = self.chars.next_back()?;
        Some((self.chars.iter.end, c))
    }
}

impl FusedIterator for CharIndices {}

/// Whether a character starts at a byte, and if so which. The compiler prints strings with it.
fn char_at(bytes: &[u8], start: usize) -> (bool, char) {
    if is_continuation(bytes[start]) { (false, '\0') } else { (true, decode(bytes, start)) }
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// The character whose UTF-8 begins at `start`.
fn decode(bytes: &[u8], start: usize) -> char {
    let first = *intrinsics::element(bytes, start);
    let len = first.leading_ones();
    let mut code = first as u32 & (0x7f_u32 >> len);
    for offset in 1..len as usize {
        code = (code << 6) | (*intrinsics::element(bytes, start + offset) as u32 & 0x3f);
    }
    intrinsics::transmute(code)
}
