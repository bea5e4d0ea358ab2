//! The library's source, by module.

macro_rules! files {
    ($($module:ident: $($file:literal)+,)*) => {
        &[$($((stringify!($module), include_str!(concat!("../../../library/", $file, ".rs"))),)+)*]
    };
}

pub const FILES: &[(&str, &str)] = files! {
    array: "array",
    atomic_float: "atomic_float",
    bool: "bool",
    borrow: "borrow",
    cell: "cell",
    char: "char",
    clone: "clone",
    cmp: "cmp/ordering" "cmp/primitives" "cmp/traits",
    convert: "convert/numbers" "convert/traits" "convert/tuples",
    default: "default",
    f32: "f32",
    f64: "f64",
    fmt: "fmt",
    grid: "grid",
    group: "group",
    half: "half/bf16" "half/bf16_ops" "half/f16" "half/f16_ops" "half/narrow",
    hash: "hash",
    hint: "hint",
    i128: "i128",
    i16: "i16",
    i32: "i32",
    i64: "i64",
    i8: "i8",
    intrinsics: "intrinsics",
    isize: "isize",
    iter: "iter/collect" "iter/combine" "iter/filter" "iter/iterator" "iter/map" "iter/peekable"
        "iter/position" "iter/range" "iter/sources" "iter/traits",
    loops: "loops",
    marker: "marker",
    mem: "mem",
    num: "num/ascii" "num/bytes" "num/float" "num/integer" "num/nonzero" "num/overflow" "num/parse"
        "num/saturating" "num/saturating_bits" "num/signed" "num/traits" "num/transcendental"
        "num/unsigned" "num/wrapping" "num/wrapping_bits",
    ops: "ops/arithmetic" "ops/bits" "ops/control_flow" "ops/range" "ops/traits",
    option: "option",
    result: "result",
    slice: "slice/access" "slice/ascii" "slice/chunks" "slice/index" "slice/iter" "slice/modify"
        "slice/rchunks" "slice/search" "slice/sort" "slice/split" "slice/windows",
    str: "str/chars" "str/parse" "str/pattern" "str/split",
    subgroup: "subgroup",
    sync: "sync",
    u128: "u128",
    u16: "u16",
    u32: "u32",
    u64: "u64",
    u8: "u8",
    usize: "usize",
    wide: "wide",
};
