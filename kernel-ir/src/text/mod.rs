//! The text form: `Display` and `FromStr` for [`Module`](crate::Module).
//!
//! ```
//! let module: kernel_ir::Module = r#"
//!     kernel running_sum rooted
//!     param scale: value f32
//!     param x: slice f32
//!     param y: slice_mut f32
//!     source ^here "src/main.rs" 7 5
//!     site !bounds "the len is " {usize} " but the index is " {usize} at ^here
//!     table #weights align 4 "0000803f00000040"
//!
//!     fn square(%a: f32) -> f32 {
//!       %b = fmul %a, %a
//!       return %b
//!     }
//!
//!     entry {
//!       slot $spare size 8 align 4
//!       %i = grid_index x
//!       %n = len @x
//!       %sum: f32 = loop 'sum (%k = 0_i64, %so_far = 0.0_f32) {
//!         %more = ult %k, %n
//!         if 'test %more {
//!           %x: f32 = load @x[%k * 4] at ^here
//!           %xx: f32 = call square(%x)
//!           %next = fadd %so_far, %xx
//!           %k1 = add %k, 1_i64
//!           continue 'sum %k1, %next
//!         } else {
//!           break 'sum %so_far
//!         }
//!         unreachable
//!       }
//!       %scale: f32 = argument 44  // a byte offset in the argument block
//!       %weight: f32 = load #weights[4]
//!       store $spare[0] = %weight
//!       %y = fma %sum, %scale, %weight
//!       %len = len @y
//!       %inside = ult %i, %len
//!       check %inside else !bounds(%len, %i)
//!       store @y[%i * 4 + 0] = %y
//!       return
//!     }
//! "#.parse()?;
//! kernel_ir::verify(&module)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Thing | Forms |
//! |---|---|
//! | stage | `lowered`, `rooted`, `scheduled group(256, 1, 1) tile(1024, 1, 1)` with an optional `narrow` |
//! | group kernel | after the stage, `threads(16, 16, 1)` with an optional `subgroup 32` and `lanes 4`; then `reduce` or `reduce sum` |
//! | target | last in the first line, `for sm_80`; `alternative sm_80 from 2 to 4 memory 1024`; `ptx pure #text(%input, %state)` |
//! | specialization constant | `param radius: spec u32 "03000000"` |
//! | enum | `param m: value enum M size 8 align 4 tag u32 { A = 0 { } B = 1 { x: f32 at 4 } }` |
//! | view, table | `param v.axes: value axes 2` after a slice; `param t: slice table_entry` before one |
//! | demand | `demand aligned 48`, `demand small 64` |
//! | upkeep | after a site's source, `upkeep in_loop` |
//! | group memory | `shared &tile size 1024 align 4 at ^source`, with an optional `sized @param stride 4 !site` before `at` |
//! | atomic | `%old: i32 = atomic add relaxed &tile[%i * 4](1_i32)`, `atomic store release @y[0](%v)` |
//! | image | `param a: image_mut texels 2 rgba unorm8`, `param s: sampler mode`, `%t: i32 = texel_load @a(%x, %y)`, `texel_store @a(%x, %y, %t)`, `sample @b with @s(%u)` |
//! | sync | `barrier`, `vote(%b)`, `shuffle(%v, %lane)`, `ballot(%b)`, `uniform group(%v)`, `fence seq_cst` |
//! | layout | `u8`, `[f32; 3]`, `struct Pair size 8 align 4 { a: u8 at 0, b: f32 at 4 }` |
//! | hole | `{u32}`, `{u32 lower_hex}`, `{f32 debug precision 2 padding ">+8"}` |
//! | other pieces of a message | `{wide i64 lower_hex}`, `{choice "Less" "Equal"}`, `{sequence 4 u8 escaped}` |
//! | constant | `true`, `-1_i32`, `0xff_i8`, `1.5_f32`, a float's bits as `0x7fc00000_f32`, `undef_i32` |
//! | root | a parameter as `@name` or `@position`, `$slot`, `#table`, `&shared` |
//! | address | `root[offset]`, `root[index * scale + offset]`, or a `Ptr` value in the root's place |
//! | operation | its name, then its operands; also `select`, `fma`, `mul_add`, `address_of root`, `offset`, `checking` |
//! | construct | `block 'l { .. }`, `if 'l condition { .. } else { .. }`, `loop 'l (%p = init) { .. }` |
//! | exit | `break 'l values`, `continue 'l values`, `return values`, `fault !site(values)`, `unreachable` |
//! | scheduled fault | `!site(values) thread(x, y, z)`, also after `report` |
//!
//! Everything is declared before it is used, and no name is declared twice. A function is called by
//! its name or its position. Input may leave out any `at ^source`, and the type of a loop parameter
//! or of an operation other than a cast or `argument`.
//!
//! Output numbers values, labels, slots and sources in order of first mention and leaves out the
//! unused ones, so two modules that differ in nothing else print the same. Parameters, functions,
//! tables, group memory and sites keep their positions.

mod function;
mod lex;
mod parse;
mod print;
#[cfg(test)]
mod tests;

pub use lex::ParseError;
pub(crate) use print::describe_step;

use crate::Source;

/// Stands for a source that the text leaves out.
const NO_SOURCE: Source = Source { file: String::new(), line: 0, column: 0 };
