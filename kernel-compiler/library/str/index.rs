//! Slicing text.

trait TextRange: SliceIndex<[u8]> + RangeBounds<usize> {
    /// Where it starts and ends. An included end that is out of bounds stays as it is written.
    fn __ends(&self, len: usize) -> (usize, usize) {
        let start = match self.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before + 1,
            Bound::Unbounded => 0,
        };
        let end = match self.end_bound() {
            Bound::Included(&last) => last + (last < len) as usize,
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        (start, end)
    }
}

#[repeat(
    ["Range<usize>"],
    ["RangeFrom<usize>"],
    ["RangeTo<usize>"],
    ["RangeToInclusive<usize>"],
    ["RangeFull"],
    ["(Bound<usize>, Bound<usize>)"],
)]
impl TextRange for Range<usize> {}

impl TextRange for RangeInclusive<usize> {
    fn __ends(&self, len: usize) -> (usize, usize) {
        if self.end >= len {
            return (self.start, self.end);
        }
        (if self.exhausted { self.end + 1 } else { self.start }, self.end + 1)
    }
}

impl str {
    pub fn get<R: TextRange>(&self, range: R) -> Option<&str> {
        let (start, end) = range.__ends(self.len());
        let fits = range.__fits(self.as_bytes())
            && self.is_char_boundary(start)
            && self.is_char_boundary(end);
        if fits { Some(part(self, start, end)) } else { None }
    }

    pub fn split_at(&self, mid: usize) -> (&str, &str) {
        (&self[..mid], part(self, mid, self.len()))
    }

    pub fn split_at_checked(&self, mid: usize) -> Option<(&str, &str)> {
        Some((self.get(..mid)?, part(self, mid, self.len())))
    }
}

#[repeat(
    ["Range<usize>"],
    ["RangeFrom<usize>"],
    ["RangeTo<usize>"],
    ["RangeInclusive<usize>"],
    ["RangeToInclusive<usize>"],
    ["RangeFull"],
)]
impl Index<Range<usize>> for str {
    type Output = str;

    fn index(&self, range: Range<usize>) -> &str {
        let (start, end) = range.__ends(self.len());
        match self.get(range) {
            Some(text) => text,
            None => bad_slice(self, start, end),
        }
    }
}

impl Index<(Bound<usize>, Bound<usize>)> for str {
    type Output = str;

    fn index(&self, range: (Bound<usize>, Bound<usize>)) -> &str {
        // Bounds that do not fit panic as a slice's do.
        let (start, end) = slice::resolve(range, self.len());
        &self[start..end]
    }
}

/// Whether a panic quotes the text, as it did before Rust 1.96.
const QUOTES: bool = RUST_MINOR < 96;

/// The compiler shows this in backticks, and cuts a long text short as std does.
struct Excerpt(&str);

fn bad_slice(text: &str, start: usize, end: usize) -> ! {
    if start > text.len() {
        out_of_bounds(text, "start", start)
    }
    if end <= text.len() {
        if QUOTES {
            assert!(start <= end, "begin > end ({start} > {end}) when slicing {}", Excerpt(text));
        } else {
            assert!(start <= end, "byte range starts at {start} but ends at {end}");
        }
        expect_boundary(text, "start", start);
        expect_boundary(text, "end", end);
    }
    out_of_bounds(text, "end", end)
}

fn out_of_bounds(text: &str, side: &str, index: usize) -> ! {
    if QUOTES {
        panic!("{side} byte index {index} is out of bounds of {}", Excerpt(text))
    }
    panic!("{side} byte index {index} is out of bounds for string of length {}", text.len())
}

fn expect_boundary(text: &str, side: &str, index: usize) {
    let first = text.floor_char_boundary(index);
    if first == index {
        return;
    }
    let inside = decode(text.as_bytes(), first);
    let bytes = first..first + inside.len_utf8();
    if QUOTES {
        panic!(
            "{side} byte index {index} is not a char boundary; it is inside {inside:?} (bytes {bytes:?}) of {}",
            Excerpt(text)
        )
    }
    panic!(
        "{side} byte index {index} is not a char boundary; it is inside {inside:?} (bytes {bytes:?} of string)"
    )
}
