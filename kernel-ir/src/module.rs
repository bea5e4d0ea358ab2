//! A whole kernel: its functions, constants and fault sites.

use serde::{Deserialize, Serialize};

use crate::op::named;
use std::iter::{RepeatN, repeat_n};

use crate::{
    Alternative, Arena, Function, Group, Obstacles, Padding, Precomputed, Precondition, Primitive,
    Proof, Reduce, Shared, SharedId, Signature, Target, Type, id,
};

id! {
    /// A [`Function`] of a module.
    pub struct FunctionId
}
id! {
    /// A [`Table`] of a module.
    pub struct TableId
}
id! {
    /// A [`Site`] of a module.
    #[derive(Serialize, Deserialize)]
    pub struct SiteId
}
id! {
    /// A [`Source`] of a module.
    #[derive(Serialize, Deserialize)]
    pub struct SourceId
}

/// One kernel. Passes never renumber its sites, so every variant's faults mean the same.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The kernel's name in the source.
    pub name: String,
    /// Its parameters.
    pub signature: Signature,
    /// `None` for a plain kernel.
    pub group: Option<Group>,
    /// `None` if it returns nothing, or thread 0's value.
    pub reduce: Option<Reduce>,
    /// What a device must have to run it. `None` for portable code.
    pub target: Option<Target>,
    /// Whether its floats may flush subnormals. For the compiler alone: the text form leaves it out.
    pub fast_math: bool,
    /// Only in a module file, which keeps an artifact's alternatives with its IR.
    pub alternatives: Vec<Alternative>,
    /// Which of the IR's forms it may use.
    pub stage: Stage,
    /// What a launch must meet to run the [narrow](Schedule::narrow) variant. Only that variant
    /// may rely on them.
    pub preconditions: Vec<Precondition>,
    /// What the host must show besides, for a variant that relies on it. The text form leaves it out.
    pub proof: Option<Proof>,
    /// What the host adds to the argument block, for a variant with a proof. The text form leaves it out.
    pub precomputed: Vec<Precomputed>,
    /// In the general variant, what kept the others from being better. The text form leaves it out.
    pub obstacles: Obstacles,
    /// In a scheduled module, the sites that can still panic, for people to see.
    pub checks: Vec<(SiteId, Upkeep)>,
    /// What each thread runs.
    pub entry: Function,
    /// The functions that are called and not inlined, callees first.
    pub functions: Arena<FunctionId, Function>,
    /// Constant memory.
    pub tables: Arena<TableId, Table>,
    /// Group memory, including what passes have left unused.
    pub shared: Arena<SharedId, Shared>,
    /// The places that can panic.
    pub sites: Arena<SiteId, Site>,
    /// Positions in the user's code.
    pub sources: Arena<SourceId, Source>,
}

/// How far a module has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// As the front end leaves it, with `Ptr` values and the checker's own operations. The checker
    /// runs this, so it sees each access that the source makes.
    #[default]
    Lowered,
    /// Each access names its root, and no `Ptr` is left. The CPU device runs this.
    Rooted,
    /// The entry is the work of one hardware thread: it asks only for hardware positions, leaves
    /// early if it is past the grid's edge, and names the thread in each fault.
    Scheduled(Schedule),
}

/// How a grid maps to hardware threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    /// Hardware threads in a group, along each axis.
    pub group: [u32; 3],
    /// Grid positions that one group covers, along each axis. It is more than `group` where threads
    /// are fused. A group kernel's tile is its [`Group::size`], and its `group` one row of as many
    /// threads. A launch needs `size.div_ceil(tile)` groups.
    pub tile: [u32; 3],
    /// Whether the code holds only when the grid's size on each axis and each slice's length are at
    /// most [`NARROW_LIMIT`](crate::abi::NARROW_LIMIT), and the launch meets [`Module::preconditions`].
    pub narrow: bool,
}

/// Read-only bytes, held once for all threads.
///
/// A `Ptr` that is loaded from a table leads into the same table, and is stored as the offset there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    /// The contents, little-endian.
    pub bytes: Vec<u8>,
    /// Bytes.
    pub align: u32,
}

/// A position in the user's code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    /// As `file!()` gives it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1.
    pub column: u32,
}

/// A place that can panic.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    /// Rust's message, with at most [`FAULT_VALUES`](crate::abi::FAULT_VALUES) values.
    pub message: Vec<Piece>,
    /// Where it is.
    pub source: SourceId,
}

named! {
    /// What a check costs a thread that passes it, cheapest first.
    #[non_exhaustive]
    #[derive(Serialize, Deserialize)]
    Upkeep {
        /// Nothing: the host shows before the launch that no thread can fail it.
        Host = "host",
        /// One test stands for it and others, or for a whole loop. The check itself runs only near
        /// an edge, or in a thread that is about to panic.
        Shared = "shared",
        /// It is tested where it stands, outside any loop.
        Once = "once",
        /// It is tested in each iteration of a loop.
        InLoop = "in_loop",
    }
}

/// Part of a message.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Piece {
    /// Literal text.
    Text(String),
    /// The next of the fault's values.
    Hole(Hole),
    /// The next two values: the low and high halves of a 128-bit integer, signed if the hole's type is.
    Wide(Hole),
    /// The text that the next value, a `u32`, numbers.
    Choice(Vec<String>),
    /// A length, and then `u64` words that hold the first elements, from the low bits up. `..` stands for the
    /// rest. The elements have commas between them, unless their style is [`Style::Char`] or
    /// [`Style::Escaped`]: those are one string, in UTF-8 if they are `u8`.
    Sequence {
        /// How each element prints.
        element: Hole,
        /// How many words follow the length.
        words: u8,
    },
}

impl Piece {
    /// The types of the values that it takes.
    pub fn types(&self) -> RepeatN<Type> {
        match self {
            Piece::Text(_) => repeat_n(Type::I64, 0),
            Piece::Hole(hole) => repeat_n(hole.primitive.ty(), 1),
            Piece::Wide(_) => repeat_n(Type::I64, 2),
            Piece::Choice(_) => repeat_n(Type::I32, 1),
            Piece::Sequence { words, .. } => repeat_n(Type::I64, 1 + usize::from(*words)),
        }
    }
}

/// How to print one value, as `format!` would.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Hole {
    /// What the bits mean.
    pub primitive: Primitive,
    /// The formatting trait.
    pub style: Style,
    /// Digits after a float's point.
    pub precision: Option<u16>,
    /// The width and the flags.
    pub padding: Padding,
}

impl Hole {
    /// How many such elements one word of a [`Piece::Sequence`] holds.
    pub fn per_word(self) -> usize {
        8 / self.primitive.ty().size() as usize
    }
}

named! {
    /// A formatting trait.
    #[derive(Serialize, Deserialize)]
    Style {
        Display = "display",
        Debug = "debug",
        LowerHex = "lower_hex",
        UpperHex = "upper_hex",
        Binary = "binary",
        LowerExp = "lower_exp",
        /// A `u32` shown as the `char` that it is.
        Char = "char",
        /// The same, quoted and escaped.
        CharDebug = "char_debug",
/// The same, as `{:?}` of a string shows it between the quotes.
Escaped = "escaped",
    }
}
