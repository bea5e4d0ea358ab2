//! Breaks lines as rustc's printer does, by Oppen's algorithm.
//!
//! A text is words and spaces in nested boxes. In a box that does not fit its line, spaces become new lines.

/// The width of a line.
pub const MARGIN: usize = 78;
pub const INDENT: usize = 4;
/// The room that a line has however far it is indented.
const MIN_ROOM: usize = 60;

#[derive(Default)]
pub struct Document(Vec<Piece>);

enum Piece {
    Word(String),
    /// As a new line it is indented less by `outdent`, and the old line gets an `ending`.
    Space {
        outdent: usize,
        ending: &'static str,
    },
    Open {
        indent: usize,
        breaks: Breaks,
    },
    Close,
}

/// Which of a box's spaces become new lines.
#[derive(Clone, Copy, PartialEq)]
enum Breaks {
    None,
    /// Those after which the next part does not fit.
    Needed,
    All,
}

const SPACE: Piece = Piece::Space { outdent: 0, ending: "" };

impl Document {
    pub fn word(&mut self, word: &str) {
        self.0.push(Piece::Word(word.into()));
    }

    pub fn space(&mut self) {
        self.0.push(SPACE);
    }

    /// The space before a closing brace. If that gets a line of its own, the line before ends in `ending`.
    pub fn closing_space(&mut self, ending: &'static str) {
        self.0.push(Piece::Space { outdent: INDENT, ending });
    }

    /// A box that fills each line, and indents the later ones.
    pub fn boxed(&mut self, indent: usize, fill: impl FnOnce(&mut Self)) {
        self.0.push(Piece::Open { indent, breaks: Breaks::Needed });
        fill(self);
        self.0.push(Piece::Close);
    }

    /// A box that breaks at all its spaces or at none.
    pub fn consistent(&mut self, indent: usize, fill: impl FnOnce(&mut Self)) {
        self.0.push(Piece::Open { indent, breaks: Breaks::All });
        fill(self);
        self.0.push(Piece::Close);
    }

    /// The room that each box and each space needs: up to the next space that is not inside what it starts.
    fn widths(&self) -> Vec<usize> {
        let (mut widths, mut total) = (vec![0; self.0.len()], 0);
        // The pieces that are still being measured, each with where it starts.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (index, piece) in self.0.iter().chain([&SPACE]).enumerate() {
            match piece {
                Piece::Word(word) => total += word.len(),
                Piece::Open { .. } | Piece::Close => open.push((index, total)),
                Piece::Space { .. } => {
                    let mut depth = 0;
                    while let Some(&(at, start)) = open.last() {
                        match self.0[at] {
                            Piece::Open { .. } if depth == 0 => break,
                            Piece::Open { .. } => depth -= 1,
                            Piece::Close => depth += 1,
                            _ => {}
                        }
                        widths[at] = total - start;
                        open.pop();
                    }
                    open.push((index, total));
                    total += 1;
                }
            }
        }
        widths
    }

    pub fn print(&self) -> String {
        let (mut text, mut room, mut indent, mut breaks) =
            (String::new(), MARGIN, 0, Breaks::Needed);
        let mut outer = Vec::new();
        for (piece, width) in self.0.iter().zip(self.widths()) {
            match *piece {
                Piece::Word(ref word) => {
                    text += word;
                    room = room.saturating_sub(word.len());
                }
                Piece::Open { indent: more, breaks: own } => {
                    outer.push((indent, breaks));
                    (indent, breaks) =
                        if width <= room { (indent, Breaks::None) } else { (indent + more, own) };
                }
                Piece::Close => (indent, breaks) = outer.pop().expect("each box is opened first"),
                Piece::Space { outdent, ending }
                    if breaks == Breaks::All || (breaks == Breaks::Needed && width > room) =>
                {
                    let start = indent.saturating_sub(outdent);
                    text += &format!("{ending}\n{:start$}", "");
                    room = MARGIN.saturating_sub(start).max(MIN_ROOM);
                }
                Piece::Space { .. } => {
                    text.push(' ');
                    room = room.saturating_sub(1);
                }
            }
        }
        text
    }
}
