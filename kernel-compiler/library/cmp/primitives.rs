impl<T: Int> PartialEq for T {
    fn eq(&self, other: &Self) -> bool {
        *self == *other
    }

    fn ne(&self, other: &Self) -> bool {
        *self != *other
    }
}

impl<T: Int> PartialOrd for T {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(Self::cmp(self, other))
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
        if *self < *other {
            Ordering::Less
        } else if *self == *other {
            Ordering::Equal
        } else {
            Ordering::Greater
        }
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

impl<T: Ieee> PartialEq for T {
    fn eq(&self, other: &Self) -> bool {
        *self == *other
    }

    fn ne(&self, other: &Self) -> bool {
        *self != *other
    }
}

impl<T: Ieee> PartialOrd for T {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if *self < *other {
            Some(Ordering::Less)
        } else if *self == *other {
            Some(Ordering::Equal)
        } else if *self > *other {
            Some(Ordering::Greater)
        } else {
            None
        }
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

impl PartialEq for bool {
    fn eq(&self, other: &Self) -> bool {
        *self == *other
    }

    fn ne(&self, other: &Self) -> bool {
        *self != *other
    }
}

impl PartialOrd for bool {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(Self::cmp(self, other))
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

impl Eq for bool {}

impl Ord for bool {
    fn cmp(&self, other: &Self) -> Ordering {
        if *self < *other {
            Ordering::Less
        } else if *self == *other {
            Ordering::Equal
        } else {
            Ordering::Greater
        }
    }
}

impl PartialEq for char {
    fn eq(&self, other: &Self) -> bool {
        *self == *other
    }

    fn ne(&self, other: &Self) -> bool {
        *self != *other
    }
}

impl PartialOrd for char {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(Self::cmp(self, other))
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

impl Eq for char {}

impl Ord for char {
    fn cmp(&self, other: &Self) -> Ordering {
        if *self < *other {
            Ordering::Less
        } else if *self == *other {
            Ordering::Equal
        } else {
            Ordering::Greater
        }
    }
}

impl<A: ?Sized + PartialEq<B>, B: ?Sized> PartialEq<&B> for &A {
    fn eq(&self, other: &&B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&B) -> bool {
        **self != **other
    }
}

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

impl<A: ?Sized + PartialEq<B>, B: ?Sized> PartialEq<&mut B> for &mut A {
    fn eq(&self, other: &&mut B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&mut B) -> bool {
        **self != **other
    }
}

impl<A: ?Sized + PartialOrd<B>, B: ?Sized> PartialOrd<&mut B> for &mut A {
    fn partial_cmp(&self, other: &&mut B) -> Option<Ordering> {
        A::partial_cmp(&**self, &**other)
    }

    fn lt(&self, other: &&mut B) -> bool {
        **self < **other
    }

    fn le(&self, other: &&mut B) -> bool {
        **self <= **other
    }

    fn gt(&self, other: &&mut B) -> bool {
        **self > **other
    }

    fn ge(&self, other: &&mut B) -> bool {
        **self >= **other
    }
}

impl<A: ?Sized + Eq> Eq for &mut A {}

impl<A: ?Sized + Ord> Ord for &mut A {
    fn cmp(&self, other: &Self) -> Ordering {
        A::cmp(&**self, &**other)
    }
}

impl<A: ?Sized + PartialEq<B>, B: ?Sized> PartialEq<&mut B> for &A {
    fn eq(&self, other: &&mut B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&mut B) -> bool {
        **self != **other
    }
}

impl<A: ?Sized + PartialEq<B>, B: ?Sized> PartialEq<&B> for &mut A {
    fn eq(&self, other: &&B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&B) -> bool {
        **self != **other
    }
}
