//! Compiles the algorithms for a user's own types.

/// Compiles algorithms for your own element types, operators and rules. One of each pair must be
/// your crate's own.
///
/// | Write | Implement | Then call |
/// |---|---|---|
/// | `reduce<T, Op>` | [`Operator`](crate::Operator) | [`reduce`](crate::reduce()), [`reduce_into`](crate::reduce_into) |
/// | `scan<T, Op>` | [`Operator`](crate::Operator) | [`inclusive_scan`](crate::inclusive_scan) and the other scans |
/// | `select<T, P>` | [`Predicate`](crate::Predicate) | [`select`](crate::select()), [`select_into`](crate::select_into) |
/// | `select_flagged<T>` | | the same, with [`Flagged`](crate::Flagged) |
/// | `unique<T>` | `PartialEq` | [`unique`](crate::unique), or the same with [`Distinct`](crate::Distinct) |
/// | `histogram<T, B>` | [`Bins`](crate::Bins) | [`histogram`](crate::histogram()) |
/// | `sort_by_key<T, S>` | [`SortKey`](crate::SortKey) | [`sort_by_key`](crate::sort_by_key) |
/// | `segmented<T, Op>` | [`Operator`](crate::Operator) | `segmented_reduce` and the segmented scans, of the feature `segments` |
/// | `reduce_axis<T, Op>` | [`Operator`](crate::Operator) | `reduce_axis`, of the same |
/// | `partition<T, P>` | [`Predicate`](crate::Predicate) | `partition`, of the feature `partition` |
/// | `run_length_encode<T>` | `PartialEq` | `run_length_encode`, of the same |
///
/// ```
/// use kernel_runtime::prelude::*;
///
/// #[device]
/// mod modular {
///     /// Multiplies modulo its field.
///     #[derive(Clone, Copy)]
///     #[repr(C)]
///     pub struct Product(pub u32);
///
///     impl kernel_algorithms::Operator<u32> for Product {
///         fn identity(self) -> u32 {
///             1
///         }
///
///         fn combine(self, a: u32, b: u32) -> u32 {
///             (a as u64 * b as u64 % self.0 as u64) as u32
///         }
///     }
/// }
///
/// kernel_algorithms::instantiate!(scan<u32, modular::Product>);
///
/// fn main() -> Result<(), kernel_runtime::Error> {
///     let mut values = Device::best()?.upload(&[1u32, 2, 3, 4, 5, 6])?;
///     kernel_algorithms::inclusive_scan_in_place(&mut values, modular::Product(7))?;
///     assert_eq!(values.to_vec()?, [1, 2, 6, 3, 1, 6]);
///     Ok(())
/// }
/// ```
#[macro_export]
macro_rules! instantiate {
    ($($algorithm:ident<$($argument:ty),+>),* $(,)?) => {
        $($crate::__instantiate!($algorithm $($argument),+);)*
    };
}

/// One entry of [`instantiate!`]. A kernel's chain of macros cannot carry `$crate`, so the paths
/// that it is given name this crate in full.
#[doc(hidden)]
#[macro_export]
macro_rules! __instantiate {
    (reduce $element:ty, $op:ty) => {
        ::kernel_runtime::instantiate!(::kernel_algorithms::__private::reduce_tiles<$element, $op>);

        impl $crate::Reduce<$element> for $op {
            fn run(
                self,
                input: ::kernel_runtime::Slice<'_, $element>,
                result: ::kernel_runtime::SliceMut<'_, $element>,
            ) -> ::core::result::Result<(), ::kernel_runtime::Error> {
                $crate::__private::queue_reduction(input, result, |span, input, mut totals| {
                    $crate::__private::reduce_tiles::<$element, $op>(self, span, &input, &mut totals)
                })
            }
        }
    };
    (scan $element:ty, $op:ty) => {
        ::kernel_runtime::instantiate!(
            ::kernel_algorithms::__private::scan_tiles<$element, $op, ::kernel_algorithms::__private::Fenced>
        );

        impl $crate::Scan<$element> for $op {
            fn run(
                self,
                scanning: $crate::__private::Scanning<'_, $element>,
            ) -> ::core::result::Result<(), ::kernel_runtime::Error> {
                let author = $crate::__private::Author::User;
                scanning.queue::<$crate::__private::Fenced>(author, |inclusive, pass, input, output, chain| {
                    let kernel = $crate::__private::scan_tiles::<$element, $op, $crate::__private::Fenced>;
                    kernel(self, inclusive, pass, input, output, &mut chain.words, &mut chain.values)
                })
            }
        }
    };
    (select $element:ty, $predicate:ty) => {
        ::kernel_runtime::instantiate!(
            ::kernel_algorithms::__private::select_passing<$element, $predicate>
        );

        impl $crate::Select<$element> for $predicate {
            fn run(
                self,
                selecting: $crate::__private::Selecting<'_, $element>,
            ) -> ::core::result::Result<(), ::kernel_runtime::Error> {
                selecting.queue($crate::__private::Author::User, |pass, input, output, count, words| {
                    let kernel = $crate::__private::select_passing::<$element, $predicate>;
                    kernel(self, pass, input, output, count, words)
                })
            }
        }
    };
    (select_flagged $element:ty) => {
        ::kernel_runtime::instantiate!(::kernel_algorithms::__private::select_flagged<$element>);

        impl $crate::Select<$element> for $crate::Flagged<'_> {
            fn run(
                self,
                selecting: $crate::__private::Selecting<'_, $element>,
            ) -> ::core::result::Result<(), ::kernel_runtime::Error> {
                selecting.admit(self)?;
                selecting.queue($crate::__private::Author::User, |pass, input, output, count, words| {
                    let kernel = $crate::__private::select_flagged::<$element>;
                    kernel(&self.0, pass, input, output, count, words)
                })
            }
        }
    };
    (unique $element:ty) => {
        ::kernel_runtime::instantiate!(::kernel_algorithms::__private::select_distinct<$element>);

        impl $crate::Select<$element> for $crate::Distinct {
            fn run(
                self,
                selecting: $crate::__private::Selecting<'_, $element>,
            ) -> ::core::result::Result<(), ::kernel_runtime::Error> {
                selecting.queue($crate::__private::Author::User, |pass, input, output, count, words| {
                    $crate::__private::select_distinct::<$element>(pass, input, output, count, words)
                })
            }
        }
    };
    (histogram $element:ty, $bins:ty) => {
        ::kernel_runtime::instantiate!(::kernel_algorithms::__private::count_bins<$element, $bins>);

        impl $crate::Histogram<$element> for $bins {
            fn kernel(
                self,
                values: ::kernel_runtime::Slice<'_, $element>,
                mut counts: ::kernel_runtime::SliceMut<'_, u32>,
            ) -> ::kernel_runtime::GroupLaunch {
                $crate::__private::count_bins::<$element, $bins>(self, &values, &mut counts)
            }
        }
    };
    (sort_by_key $element:ty, $by:ty) => {
        ::kernel_runtime::instantiate!(::kernel_algorithms::__private::extract_keys<$element, $by>);

        impl $crate::SortBy<$element> for $by {
            fn kernel(
                self,
                values: ::kernel_runtime::Slice<'_, $element>,
                keys: &mut ::kernel_runtime::Buffer<Self::Key>,
            ) -> ::kernel_runtime::Launch {
                $crate::__private::extract_keys::<$element, $by>(self, &values, keys)
            }
        }
    };
    (segmented $element:ty, $op:ty) => {
        ::kernel_runtime::instantiate!(
            ::kernel_algorithms::__private::fold_tiles<$element, $op>,
            ::kernel_algorithms::__private::join_tiles<$element, $op>
        );

        impl $crate::Segmented<$element> for $op {
            fn run(
                self,
                folding: $crate::__private::Folding<'_, $element>,
            ) -> ::core::result::Result<(), ::kernel_runtime::Error> {
                folding.queue(
                    |tiling, writes, input, parts, output| {
                        let kernel = $crate::__private::fold_tiles::<$element, $op>;
                        kernel(self, tiling, writes, input, parts, output)
                    },
                    |tiling, each, parts, totals| {
                        $crate::__private::join_tiles::<$element, $op>(self, tiling, each, parts, totals)
                    },
                )
            }
        }
    };
    (reduce_axis $element:ty, $op:ty) => {
        ::kernel_runtime::instantiate!(
            ::kernel_algorithms::__private::combine_runs<$element, $element, $op>
        );

        impl $crate::ReduceAxis<$element> for $op {
            fn run(
                self,
                input: ::kernel_runtime::View<'_, $element, 4>,
                axis: usize,
                totals: ::kernel_runtime::SliceMut<'_, $element>,
            ) -> ::core::result::Result<(), ::kernel_runtime::Error> {
                $crate::__private::shorten_axis(self, input, axis, totals, |input, axes, totals| {
                    $crate::__private::combine_runs::<$element, $element, $op>(self, input, axes, totals)
                })
            }
        }
    };
    (partition $element:ty, $predicate:ty) => {
        ::kernel_runtime::instantiate!(::kernel_algorithms::__private::mark_passing<$element, $predicate>);

        impl $crate::Partition<$element> for $predicate {
            fn mark(
                self,
                input: ::kernel_runtime::Slice<'_, $element>,
            ) -> ::core::result::Result<$crate::__private::Marking, ::kernel_runtime::Error> {
                $crate::__private::Marking::new(input, |input, bits, counts| {
                    $crate::__private::mark_passing::<$element, $predicate>(self, input, bits, counts)
                })
            }
        }
    };
    (run_length_encode $element:ty) => {
        ::kernel_runtime::instantiate!(::kernel_algorithms::__private::mark_distinct<$element>);

        impl $crate::Partition<$element> for $crate::Distinct {
            fn mark(
                self,
                input: ::kernel_runtime::Slice<'_, $element>,
            ) -> ::core::result::Result<$crate::__private::Marking, ::kernel_runtime::Error> {
                $crate::__private::Marking::new(input, |input, bits, counts| {
                    $crate::__private::mark_distinct::<$element>(input, bits, counts)
                })
            }
        }
    };
    ($($other:tt)*) => {
        ::core::compile_error!(
            "expected `reduce<T, Op>`, `scan<T, Op>`, `select<T, Predicate>`, `select_flagged<T>`, \
             `unique<T>`, `histogram<T, Bins>`, `sort_by_key<T, SortKey>`, `segmented<T, Op>`, \
             `reduce_axis<T, Op>`, `partition<T, Predicate>` or `run_length_encode<T>`"
        );
    };
}
