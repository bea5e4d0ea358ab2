//! Parallel algorithms on a device's buffers, written with `kernel-runtime`. All but the matrix product
//! for Hopper are safe Rust.
//!
//! ```
//! use kernel_algorithms::{Sum, inclusive_scan, reduce, sort};
//! use kernel_runtime::prelude::*;
//!
//! let device = Device::best()?;
//! let mut values = device.upload(&[3.0f32, -1.0, 2.0])?;
//! let mut sums = device.zeros(3)?;
//! sort(&mut values)?;
//! inclusive_scan(&values, &mut sums, Sum)?;
//! assert_eq!(sums.to_vec()?, [-1.0, 1.0, 4.0]);
//! assert_eq!(reduce(&values, Sum)?, 4.0);
//! # Ok::<(), kernel_runtime::Error>(())
//! ```
//!
//! Each function takes buffers or parts of them, and queues its work on their device. Only those that
//! return a value wait for it. [`instantiate!`] compiles them for your own types and operators, and
//! [`tile`] and [`random`] have the pieces that your own kernels can call.
//!
//! The default features are `matmul`, and `narrow` for halves and wide totals. The others are `partition`,
//! `segments` for algorithms by rows and segments, `top-k`, `sparse`, `neighbours` and `fft`.

#![deny(unsafe_code)]

// `epilogue!` names this crate in full.
#[cfg(feature = "matmul")]
extern crate self as kernel_algorithms;

mod arguments;
mod bits;
mod chain;
mod even;
#[cfg(feature = "fft")]
pub mod fft;
mod histogram;
mod instantiate;
#[cfg(feature = "matmul")]
pub mod matmul;
#[cfg(feature = "narrow")]
mod narrow;
#[cfg(feature = "neighbours")]
pub mod neighbours;
mod operator;
#[cfg(feature = "partition")]
mod partition;
pub mod random;
mod reduce;
mod scan;
#[cfg(any(feature = "neighbours", feature = "segments", feature = "sparse"))]
mod search;
#[cfg(any(feature = "segments", feature = "sparse"))]
mod segments;
mod select;
mod softmax;
mod sort;
#[cfg(feature = "sparse")]
pub mod sparse;
pub mod tile;
#[cfg(feature = "top-k")]
mod top_k;
mod transpose;
mod widen;

pub use crate::even::Even;
pub use crate::histogram::{Bins, Histogram, Identity, histogram};
#[cfg(feature = "matmul")]
pub use crate::matmul::matmul;
pub use crate::operator::{Max, Min, Operator, Sum};
#[cfg(feature = "partition")]
pub use crate::partition::{
    Partition, partition, partition_into, run_length_encode, run_length_encode_into,
};
pub use crate::reduce::{Reduce, reduce, reduce_into};
pub use crate::scan::{
    Scan, exclusive_scan, exclusive_scan_in_place, inclusive_scan, inclusive_scan_in_place,
};
#[cfg(feature = "segments")]
pub use crate::segments::{
    ReduceAxis, Segmented, Segments, Segments::Rows, reduce_axis, segmented_exclusive_scan,
    segmented_inclusive_scan, segmented_reduce, segmented_sort, segmented_sort_descending,
    segmented_sort_pairs, segmented_sort_pairs_descending,
};
pub use crate::select::{
    Between, Distinct, Flagged, Predicate, Select, select, select_into, unique, unique_into,
};
pub use crate::softmax::{Softmax, softmax};
pub use crate::sort::{
    Key, SortBy, SortKey, sort, sort_by_key, sort_descending, sort_pairs, sort_pairs_descending,
};
#[cfg(feature = "top-k")]
pub use crate::top_k::{
    arg_max, arg_min, bottom_k, segmented_arg_max, segmented_arg_min, segmented_bottom_k,
    segmented_top_k, top_k,
};
pub use crate::transpose::transpose;
pub use crate::widen::{Total, Wide, Widen};

/// For [`instantiate!`] and this workspace's tests. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::chain::{Author, Chain, Fenced, Packed, Pass};
    pub use crate::histogram::count_bins;
    #[cfg(feature = "partition")]
    pub use crate::partition::{Marking, mark_distinct, mark_passing};
    pub use crate::reduce::{queue_reduction, reduce_tiles};
    pub use crate::scan::{Scanning, scan_tiles};
    #[cfg(feature = "segments")]
    pub use crate::segments::{Folding, combine_runs, fold_tiles, join_tiles, shorten_axis};
    pub use crate::select::{Selecting, select_distinct, select_flagged, select_passing};
    pub use crate::sort::{extract_keys, ordered_tags, write_in_order};
}
