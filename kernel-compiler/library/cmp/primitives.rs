#[repeat(["<T: Int>", "for T"], ["<T: Ieee>", "for T"], ["", "for bool"], ["", "for char"])]
impl<T: Int> PartialEq for T {
    fn eq(&self, other: &Self) -> bool {
        *self == *other
    }

    fn ne(&self, other: &Self) -> bool {
        *self != *other
    }
}

#[repeat(
    ["<T: Int>", "for T", "Some(order(*self, *other))"],
    ["<T: Ieee>", "for T", "partial_order(*self, *other)"],
    ["", "for bool", "Some(Self::cmp(self, other))"],
    ["", "for char", "Some(Self::cmp(self, other))"],
)]
impl<T: Int> PartialOrd for T {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(order(*self, *other))
    }

    fn lt(&self, other: &Self) -> bool {
        *self < *other
    }

    fn le(&self, other: &Self) -> bool {
        *self <= *other
    }

    fn gt(&self, other: &Self) -> bool {
        *self > *other
    }

    fn ge(&self, other: &Self) -> bool {
        *self >= *other
    }
}

impl<T: Int> Eq for T {}

impl<T: Int> Ord for T {
    fn cmp(&self, other: &Self) -> Ordering {
        order(*self, *other)
    }

    fn max(self, other: T) -> T {
        intrinsics::max(self, other)
    }

    fn min(self, other: T) -> T {
        intrinsics::min(self, other)
    }

    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max. min = {:?}, max = {:?}", min, max);
        intrinsics::min(intrinsics::max(self, min), max)
    }
}

#[repeat(["bool"], ["char"])]
impl Eq for bool {}

impl Ord for bool {
    fn cmp(&self, other: &Self) -> Ordering {
        order(*self as u32, *other as u32)
    }
}

impl Ord for char {
    fn cmp(&self, other: &Self) -> Ordering {
        order(*self as u32, *other as u32)
    }

    fn clamp(self, min: char, max: char) -> char {
        assert!(min <= max, "min > max. min = {:?}, max = {:?}", min, max);
        self.max(min).min(max)
    }
}

fn order<T: Int>(a: T, b: T) -> Ordering {
    if a < b {
        Ordering::Less
    } else if a == b {
        Ordering::Equal
    } else {
        Ordering::Greater
    }
}

fn partial_order<T: Ieee>(a: T, b: T) -> Option<Ordering> {
    if a < b {
        Some(Ordering::Less)
    } else if a == b {
        Some(Ordering::Equal)
    } else if a > b {
        Some(Ordering::Greater)
    } else {
        None
    }
}

#[repeat(["&A", "&B"], ["&mut A", "&mut B"], ["&A", "&mut B"], ["&mut A", "&B"])]
impl<A: ?Sized + PartialEq<B>, B: ?Sized> PartialEq<&B> for &A {
    fn eq(&self, other: &&B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&B) -> bool {
        **self != **other
    }
}

#[repeat(["&A", "&B"], ["&mut A", "&mut B"])]
const _: () = {
    impl<A: ?Sized + PartialOrd<B>, B: ?Sized> PartialOrd<&B> for &A {
        fn partial_cmp(&self, other: &&B) -> Option<Ordering> {
            A::partial_cmp(&**self, &**other)
        }

        fn lt(&self, other: &&B) -> bool {
            **self < **other
        }

        fn le(&self, other: &&B) -> bool {
            **self <= **other
        }

        fn gt(&self, other: &&B) -> bool {
            **self > **other
        }

        fn ge(&self, other: &&B) -> bool {
            **self >= **other
        }
    }

    impl<A: ?Sized + Eq> Eq for &A {}

    impl<A: ?Sized + Ord> Ord for &A {
        fn cmp(&self, other: &Self) -> Ordering {
            A::cmp(&**self, &**other)
        }
    }
};
