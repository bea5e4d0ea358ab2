//! Small cases where a compiler could quietly disagree with rustc.

#![allow(clippy::needless_range_loop, clippy::let_unit_value, reason = "the forms are under test")]

use kernel_runtime::prelude::*;

use crate::oracle::cases;

cases!(captures:
    reference_reassigned moved_by_pattern borrow_outlives_closure nested_move large_returned
    called_once
);

#[device]
mod captures {
    struct Token(u32);

    pub fn reference_reassigned(a: u32, b: u32) -> u32 {
        let (data, mut x, mut y) = ([a, b, 3], 1, 2);
        let (mut rest, mut target) = (&data[..], &mut x);
        let first = || rest[0];
        let mut bump = || *target += 10;
        (rest, target) = (&rest[1..], &mut y);
        bump();
        *target += 100;
        first() ^ rest[0].rotate_left(9) ^ x << 8 ^ y
    }

    pub fn moved_by_pattern(a: u32, b: u32) -> u32 {
        let mut held = Some(Token(a));
        let spend = || if let Some(token) = held { token.0 ^ 1 } else { 0 };
        held = Some(Token(b));
        spend() ^ held.map_or(0, |token| token.0 >> 1)
    }

    pub fn borrow_outlives_closure(a: u32, b: u32) -> u32 {
        let table = [a, b, a ^ b];
        let best = (0..b as usize % 4).flat_map(|n| (0..n).map(|i| &table[i])).max();
        best.copied().unwrap_or(7)
    }

    pub fn nested_move(a: u32, b: u32) -> u32 {
        let mut token = Token(a);
        let outer = || {
            move || {
                token.0 ^= 5;
                let whole = token;
                whole.0
            }
        };
        token = Token(b);
        outer()() ^ token.0 >> 3
    }

    fn plus_one(f: impl FnOnce() -> u32) -> impl FnOnce() -> u32 {
        || f().wrapping_add(1)
    }

    pub fn called_once(a: u32, b: u32) -> u32 {
        let [first, second] = [a, b].map(|x| plus_one(move || x));
        first() ^ second() >> 1
    }

    struct Large([u32; 40]);

    fn deferred(seed: u32) -> impl FnOnce(usize) -> u32 {
        let large = Large([seed; 40]);
        |i| {
            let Large(all) = { large };
            all[i % 40]
        }
    }

    pub fn large_returned(a: u32, b: u32) -> u32 {
        let [first, second] = [a, b].map(deferred);
        first(b as usize) ^ second(a as usize) >> 1
    }
}

cases!(resolution:
    sized_blanket trait_before_deref reference_arithmetic fallback nested_opaque pointers_in_loops
    namespaces supertraits inner_items
);

#[device]
mod resolution {
    trait Weight {
        fn weight(&self) -> u32;
    }
    impl<T> Weight for T {
        fn weight(&self) -> u32 {
            1
        }
    }
    impl<T> Weight for [T] {
        fn weight(&self) -> u32 {
            10 * self.len() as u32
        }
    }

    pub fn sized_blanket(a: u32, b: u32) -> u32 {
        let all = [a, b, 0];
        all.weight() + all[..b as usize % 4].weight()
    }

    #[derive(Clone, Copy)]
    struct Dial(u32);
    trait Read {
        fn read(self) -> u32;
    }
    impl Dial {
        fn read(&self) -> u32 {
            self.0
        }
    }
    impl Read for Dial {
        fn read(self) -> u32 {
            !self.0
        }
    }

    pub fn trait_before_deref(a: u32, b: u32) -> u32 {
        let borrowed = &Dial(b);
        Dial(a).read() ^ borrowed.read() >> 1 ^ Dial::read(borrowed) >> 2
    }

    pub fn reference_arithmetic(a: u32, b: u32) -> u32 {
        let steps = [1, 2, 3];
        let scaled = steps.iter().map(|step| (step * (a as u8 >> 2)).leading_zeros()).sum::<u32>();
        let shifted = [b].iter().map(|b| (b >> 3).count_ones()).sum::<u32>();
        scaled << 8 | shifted
    }

    pub fn fallback(a: u32, b: u32) -> u64 {
        let (wide, one, third) = (1 << (a % 32), 1, 1.0 / 3.0);
        let late = !0;
        let narrow: u8 = late;
        let branch = if b & 1 == 0 { -1 } else { 1 << 31 } as u64;
        (wide as u64)
            ^ (one << (b % 31)) as u64
            ^ (third * 3e9) as u64
            ^ (late as u64) << 9
            ^ narrow as u64
            ^ branch << 3
    }

    trait Rows {
        fn rows(&self) -> impl Iterator<Item = impl Into<u64>>;
        fn total(&self) -> Option<impl Into<u64>> {
            self.rows().map(Into::into).reduce(|a: u64, b| a + b)
        }
    }
    impl Rows for u32 {
        fn rows(&self) -> impl Iterator<Item = impl Into<u64>> {
            self.to_le_bytes().into_iter()
        }
    }

    pub fn nested_opaque(a: u32, _: u32) -> u64 {
        a.total().map_or(0, Into::into)
    }

    type Step = fn(u32) -> u32;
    const STEPS: [(Step, u32); 3] =
        [(u32::swap_bytes, 1), (|x| x ^ x >> 7, 2), (u32::reverse_bits, 3)];

    pub fn pointers_in_loops(a: u32, b: u32) -> u32 {
        let (mut step, mut x): (Option<Step>, _) = (None, a);
        for round in 0..4 {
            x = step.map_or(x, |step| step(x));
            step = Some(if b >> round & 1 == 0 { STEPS[x as usize % 3].0 } else { |x| !x });
        }
        let wrap = if a < b { Ok } else { Err };
        let pick = [u32::min, u32::max][b as usize % 2];
        pick(x, wrap(b).unwrap_or_else(|e: u32| e / 2))
    }

    mod scale {
        pub const BY: u32 = 3;
    }
    fn scale(x: u32) -> u32 {
        x / scale::BY
    }
    enum Axis {
        X,
        E,
        Range(u32),
    }

    pub fn namespaces(a: u32, b: u32) -> u32 {
        use Axis::*;
        let axis = match b % 3 {
            0 => X,
            1 => E,
            _ => Range(a),
        };
        let u32 = scale(a);
        match axis {
            X => u32,
            E => u32::MAX,
            Range(scale) => scale,
        }
    }

    trait Base {
        const ID: u32 = 1;
        fn id(&self) -> u32 {
            Self::ID
        }
    }
    trait Derived: Base + Sized {
        fn both(self) -> u32 {
            self.id() * 16 + <Self as Base>::ID
        }
    }
    impl Base for u8 {
        const ID: u32 = 2;
    }
    impl Base for i32 {
        fn id(&self) -> u32 {
            3
        }
    }
    impl<T: Base> Derived for T {}

    pub fn supertraits(a: u32, _: u32) -> u32 {
        (a as u8).both() << 8 | 5.both()
    }

    pub fn inner_items(a: u32, b: u32) -> u32 {
        const K: u32 = 3;
        let outer = K + helper(a);
        fn helper(x: u32) -> u32 {
            x % K
        }
        let inner = {
            const K: u32 = 5;
            static SQUARES: [u32; 3] = [0, 1, 4];
            struct Local(u32);
            impl Local {
                fn get(&self) -> u32 {
                    self.0 + K
                }
            }
            Local(SQUARES[b as usize % 3]).get()
        };
        outer << 8 | inner
    }
}

cases!(values: evaluation_order large_copies guards_and_alternatives constants layouts);

#[device]
mod values {
    use core::mem::{align_of, size_of};

    #[derive(Clone, Copy)]
    struct Pair {
        x: u32,
        y: u32,
    }

    pub fn evaluation_order(a: u32, b: u32) -> u32 {
        let mut n = a % 5;
        let mut next = || {
            n += 1;
            n
        };
        let mut all = [0; 4];
        all[next() as usize % 4] = next();
        all[next() as usize % 4] += next();
        let pair = Pair { y: next(), x: next() };
        let updated = Pair { y: next(), ..Pair { x: next(), y: 0 } };
        let mut i = b as usize % 3;
        (i, all[i]) = (i + 1, 99);
        let sum = i + {
            i += 1;
            i
        };
        [pair.x, pair.y, updated.x, updated.y, sum as u32]
            .iter()
            .chain(&all)
            .fold(0, |h: u32, &x| h.wrapping_mul(101) ^ x)
    }

    fn shifted(mut all: [u32; 50], by: u32) -> [u32; 50] {
        all[by as usize % 50] ^= by;
        all
    }

    pub fn large_copies(a: u32, b: u32) -> u32 {
        let (mut current, mut previous) = ([a; 50], [b; 50]);
        let (first, at) = (current, b as usize % 50);
        for round in 0..3 {
            let kept = current;
            (current, previous) = (shifted(previous, b ^ round), current);
            previous[at] = previous[at].rotate_left(3) ^ kept[at];
        }
        let both = (current, {
            current[at] = 1;
            current
        });
        let whole @ [head, ..] = previous;
        previous[0] = 2;
        first[at] ^ both.0[at] >> 1 ^ both.1[at] ^ whole[0] >> 2 ^ head >> 3 ^ previous[0]
    }

    pub fn guards_and_alternatives(a: u32, b: u32) -> u32 {
        let mut tries = 0;
        let mut accept = |x: u32| {
            tries += 1;
            x % 3 == 1
        };
        let found = match (a % 7, b % 7) {
            (x, _) | (_, x) if accept(x) => x,
            (x @ (0 | 2), 3..) | (5.., x) => x + 10,
            _ => 20,
        };
        found << 4 | tries
    }

    const fn squares<const N: usize>() -> [u16; N] {
        let (mut all, mut i) = ([0; N], 0);
        while i < N {
            all[i] = (i * i) as u16;
            i += 1;
        }
        all
    }
    const SQUARES: &[u16] = &squares::<100>();
    const FRESH: [u32; 2] = [1, 2];
    struct Offset<const BY: i8, const ON: bool>;
    impl<const BY: i8, const ON: bool> Offset<BY, ON> {
        const VALUE: i64 = if ON { BY as i64 } else { 0 };
    }

    pub fn constants(a: u32, b: u32) -> i64 {
        let mut total = 0;
        for _ in 0..2 {
            let fresh = &mut { FRESH };
            fresh[b as usize % 2] += 5;
            total += fresh[0];
        }
        let square = SQUARES[a as usize % 100] + const { squares::<40>() }[b as usize % 40];
        i64::from(total + u32::from(square)) * Offset::<-3, true>::VALUE
            + Offset::<{ 1 + 1 }, false>::VALUE
    }

    #[repr(u16)]
    enum Kind {
        Only,
    }
    #[repr(C)]
    struct Ordered(u8, u128, Kind);

    pub fn layouts(a: u32, _: u32) -> usize {
        let Ordered(small, large, kind) = Ordered(1, 2, Kind::Only);
        let sizes = [
            size_of::<(u8, u32, u8)>(),
            size_of::<Ordered>(),
            align_of::<Ordered>(),
            size_of::<[Pair; 3]>(),
            size_of::<(u64, u8, u32)>(),
        ];
        sizes[a as usize % 5] + small as usize + large as usize + kind as usize
    }
}

cases!(idioms:
    generic_associated either_iterator deferred_inference conversions text nested_paths
    closures_in_structs never_and_labels
);

#[device]
mod idioms {
    use core::borrow::Borrow;
    use core::convert::Infallible;
    use core::hash::Hasher;
    use core::ops::{Add, Index, Range};

    trait Family {
        type Of<T>;
        fn wrap<T>(value: T) -> Self::Of<T>;
    }
    struct Maybe;
    impl Family for Maybe {
        type Of<T> = Option<T>;
        fn wrap<T>(value: T) -> Option<T> {
            Some(value)
        }
    }
    trait Lend {
        type Item<'a>
        where
            Self: 'a;
        fn lend(&mut self) -> Option<Self::Item<'_>>;
    }
    struct Pairs<'s>(&'s mut [u32], usize);
    impl Lend for Pairs<'_> {
        type Item<'a>
            = &'a mut [u32]
        where
            Self: 'a;
        fn lend(&mut self) -> Option<&mut [u32]> {
            self.1 += 1;
            self.0.get_mut(self.1 - 1..self.1 + 1)
        }
    }

    pub fn generic_associated(a: u32, b: u32) -> u32 {
        let mut all = [a, b, 7];
        let mut pairs = Pairs(&mut all, 0);
        while let Some([x, y]) = pairs.lend() {
            *y ^= *x >> 1;
        }
        Maybe::wrap(all[2]).unwrap()
    }

    enum Either<L, R> {
        Left(L),
        Right(R),
    }
    impl<L: Iterator, R: Iterator<Item = L::Item>> Iterator for Either<L, R> {
        type Item = <L as Iterator>::Item;
        fn next(&mut self) -> Option<Self::Item> {
            match self {
                Self::Left(l) => l.next(),
                Self::Right(r) => r.next(),
            }
        }
    }
    fn total<I>(items: I) -> I::Item
    where
        I: IntoIterator<Item: Add<Output = I::Item> + Default>,
    {
        items.into_iter().fold(Default::default(), |a, b| a + b)
    }
    fn largest<I: Iterator>(items: I) -> Option<u32>
    where
        I::Item: Borrow<u32>,
    {
        items.map(|x| *x.borrow()).max()
    }

    pub fn either_iterator(a: u32, b: u32) -> u32 {
        let items = if a & 1 == 0 {
            Either::Left(0..b % 9)
        } else {
            Either::Right([a >> 9, b >> 9].into_iter().rev())
        };
        total(items) ^ largest([a, b].iter()).unwrap() ^ largest(0..3).unwrap()
    }

    pub fn deferred_inference(a: u32, b: u32) -> u64 {
        let (mut best, mut seen, mut count) = (None, [Default::default(); 4], 0);
        let double = |x| x + x;
        for i in 0..4 {
            if best.is_none_or(|(_, score)| score < a.rotate_left(i as u32)) {
                best = Some((i, a.rotate_left(i as u32)));
            }
            seen[i] = b >> i & 1 == 1;
            count += seen[i] as u8;
        }
        let Some((at, _)) = best else { unreachable!() };
        let ratio = 0.1 * 3.0;
        let single = ratio * b as f32;
        double(at as u64) << 40 | u64::from(count) << 32 | u64::from(single.to_bits())
    }

    struct Grid([u8; 6]);
    impl Index<Range<u8>> for Grid {
        type Output = [u8];
        fn index(&self, r: Range<u8>) -> &[u8] {
            &self.0[r.start as usize..r.end.into()]
        }
    }
    impl Index<u8> for Grid {
        type Output = u8;
        fn index(&self, i: u8) -> &u8 {
            &self.0[usize::from(i)]
        }
    }
    impl AsRef<[u8]> for Grid {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    struct Even(u32);
    #[allow(clippy::from_over_into)]
    impl Into<u64> for Even {
        fn into(self) -> u64 {
            u64::from(self.0) * 2
        }
    }
    fn certain(x: u32) -> Result<u32, Infallible> {
        Ok(x)
    }

    pub fn conversions(a: u32, b: u32) -> u64 {
        let grid = Grid([1, 2, 3, a as u8, 5, b as u8]);
        let Ok(x) = certain(a);
        let wide: u64 = Even(x).into();
        let narrow = u16::try_from(b).unwrap_or(u16::MAX);
        let same =
            &grid[1..3] == b"\x02\x03" && grid.as_ref() != [0; 6] && grid.0[..2] < [1, 3][..];
        wide ^ u64::from(narrow) << 33
            ^ u64::from(grid[3]) << 50
            ^ (same as u64) << 60
            ^ (grid[0..(b % 6) as u8].len() as u64) << 61
    }

    struct Fnv(u64);
    impl Hasher for Fnv {
        fn finish(&self) -> u64 {
            self.0
        }
        fn write(&mut self, bytes: &[u8]) {
            for &byte in bytes {
                self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            }
        }
    }

    pub fn text(a: u32, b: u32) -> u64 {
        let line = ["move 12 -7", " café = 255 ", "", "x,y,,z", "+300"][a as usize % 5];
        let mut hasher = Fnv(0);
        for word in line.split_whitespace() {
            hasher.write_u32(word.parse::<i8>().map_or(999, |n| n as u32));
        }
        for part in line.split(',').rev() {
            hasher.write(part.trim().as_bytes());
        }
        if let Some((key, value)) = line.split_once(" = ") {
            hasher.write_u8(
                key[1..=2].len() as u8 ^ u8::from_str_radix(value.trim_end(), 6).unwrap_or(0),
            );
        }
        let flags = [
            line.starts_with("move"),
            line.ends_with(char::is_whitespace),
            line.contains('é'),
            line.strip_prefix('+').is_some(),
            line.get(..b as usize % 8).is_some(),
            core::str::from_utf8(&b.to_le_bytes()).is_ok(),
        ];
        let gap = ["", "y", ",,"][b as usize % 3];
        line.split(gap)
            .chain(line.rsplit(gap))
            .chain("a\r\n\nb\r".lines())
            .for_each(|part| hasher.write_usize(part.trim_matches([' ', 'x']).len()));
        hasher.write_usize(
            str::from_utf8(&a.to_be_bytes())
                .map_or_else(|e| e.valid_up_to() * 8 + e.error_len().unwrap_or(7), str::len),
        );
        flags.into_iter().for_each(|flag| hasher.write_u8(flag.into()));
        hasher.finish() ^ line.find(|c: char| c.is_ascii_digit()).unwrap_or(99) as u64
    }

    mod outer {
        pub(super) const BASE: u32 = 3;
        #[derive(Clone, Copy)]
        pub enum Turn {
            L,
            R,
        }
        pub mod inner {
            use super::super::helper;
            pub use super::Turn as Direction;
            use super::*;
            pub fn scaled(x: u32) -> u32 {
                helper(x) / BASE
            }
            pub fn sign(turn: Turn) -> u32 {
                use Turn::{L, R};
                match turn {
                    L => 1,
                    R => 2,
                }
            }
        }
        pub use inner::scaled as rescaled;
    }
    fn helper(x: u32) -> u32 {
        x ^ 0x55
    }

    pub fn nested_paths(a: u32, b: u32) -> u32 {
        use outer::Turn::*;
        use outer::inner as deep;
        let turn = if a < b { L } else { deep::Direction::R };
        outer::rescaled(a) ^ deep::sign(turn) ^ self::outer::BASE
    }

    struct Memo<F, T> {
        make: F,
        value: Option<T>,
    }
    impl<T: Copy, F: FnMut() -> T> Memo<F, T> {
        fn get(&mut self) -> T {
            *self.value.get_or_insert_with(&mut self.make)
        }
        fn again(&mut self) -> T {
            (self.make)()
        }
    }
    fn compose<A, B, C>(f: impl Fn(A) -> B, g: impl Fn(B) -> C) -> impl Fn(A) -> C {
        move |x| g(f(x))
    }

    pub fn closures_in_structs(a: u32, b: u32) -> u32 {
        let mut calls = 0;
        let mut memo = Memo {
            make: || {
                calls += 1;
                a ^ calls
            },
            value: None,
        };
        let sum = memo.get() ^ memo.get() >> 1 ^ memo.again() >> 2;
        let mut counter = {
            let mut n = b;
            move || {
                n = n.wrapping_add(1);
                n
            }
        };
        counter();
        let mut fork = counter;
        let curried = |x: u32| move |y: u32| x.wrapping_sub(y);
        compose(curried(fork()), u32::count_ones)(counter() >> 1) ^ sum ^ calls
    }

    fn fail(code: u32) -> ! {
        panic!("code {code}")
    }

    pub fn never_and_labels(a: u32, b: u32) -> u32 {
        let checked = a.checked_div(b | 1).unwrap_or_else(|| fail(a));
        let mut n = 0;
        let found = 'search: loop {
            n += 1;
            for k in 0..n {
                match (a >> k) & 3 {
                    0 if n < 9 => continue 'search,
                    1 if n > 3 => break 'search k,
                    _ if n > 9 => return checked,
                    _ => (),
                }
            }
            if n > 20 {
                break n;
            }
        };
        let late = while n < 30
            && let 0..=2 = (b >> n) & 3
        {
            n += 1
        };
        let () = late;
        found << 8 | n
    }
}

cases!(spellings:
    numeric_modules statement_fragments uninitialised crate_visible numbered_variants slice_index_on_an_array
);

#[device]
#[allow(redundant_semicolons, clippy::legacy_numeric_constants)]
mod spellings {
    use std::mem::MaybeUninit;
    use std::{char, f32};

    pub fn numeric_modules(a: u32, b: u32) -> core::primitive::u32 {
        let x: f32 = f32::from(a as u8).min(f32::MAX) * f32::consts::PI;
        x as u32 + char::from_u32(b).map_or(0, char::len_utf8) as u32
    }

    pub fn statement_fragments(a: u32, b: u32) -> u32 {
        macro_rules! after {
            ($($step:stmt);* => $value:expr) => {{ $($step;)* $value }};
        }
        after!(let mut x: u32 = a / 4; x += 1; let Some(y) = x.checked_sub(b) else { return 0 } => x + y)
    }

    pub fn uninitialised(a: u32, b: u32) -> u32 {
        let mut slots = [MaybeUninit::uninit(); 4];
        slots[b as usize % 4].write(a);
        // SAFETY: this is the slot that was written.
        unsafe { slots[b as usize % 4].assume_init() }
    }

    mod counts {
        #[derive(Clone)]
        pub struct Count(pub u32);

        impl Count {
            pub(crate) fn clone(&self) -> Count {
                Count(!self.0)
            }
        }
    }

    pub fn crate_visible(a: u32, _: u32) -> u32 {
        counts::Count(a).clone().0
    }

    #[derive(Clone, Copy)]
    enum Dim {
        _2D,
        _3D,
    }

    pub fn numbered_variants(a: u32, b: u32) -> u32 {
        use Dim::*;
        fn axes(dim: Dim) -> u32 {
            match dim {
                _2D => 2,
                _3D => 3,
            }
        }
        macro_rules! when_3d {
            ($dim:expr, $then:expr) => {
                match $dim {
                    _3D => $then,
                    _ => 0,
                }
            };
        }
        let dim = if a < b { _2D } else { _3D };
        axes(dim) * 10 + when_3d!(dim, axes(_3D))
    }

    impl core::ops::Index<Dim> for [u16] {
        type Output = u16;
        fn index(&self, dim: Dim) -> &u16 {
            &self[dim as usize]
        }
    }

    pub fn slice_index_on_an_array(a: u32, b: u32) -> u16 {
        [a as u16, b as u16][Dim::_3D]
    }
}
