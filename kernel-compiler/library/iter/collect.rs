//! Turning a whole iterator into one value.

pub trait FromIterator<A>: Sized {
    fn from_iter<T: IntoIterator<Item = A>>(iter: T) -> Self;
}

pub trait Extend<A> {
    fn extend<T: IntoIterator<Item = A>>(&mut self, iter: T);
}

pub trait Sum<A = Self>: Sized {
    fn sum<I: Iterator<Item = A>>(iter: I) -> Self;
}

pub trait Product<A = Self>: Sized {
    fn product<I: Iterator<Item = A>>(iter: I) -> Self;
}

impl<T: Int> Sum<T> for T {
    fn sum<I: Iterator<Item = T>>(iter: I) -> T {
        iter.fold(0, |total: T, item| total + item)
    }
}

impl<T: Int> Sum<&T> for T {
    fn sum<I: Iterator<Item = &T>>(iter: I) -> T {
        iter.fold(0, |total: T, item| total + *item)
    }
}

impl<T: Int> Product<T> for T {
    fn product<I: Iterator<Item = T>>(iter: I) -> T {
        iter.fold(1, |total: T, item| total * item)
    }
}

impl<T: Int> Product<&T> for T {
    fn product<I: Iterator<Item = &T>>(iter: I) -> T {
        iter.fold(1, |total: T, item| total * *item)
    }
}

impl<T: Ieee> Sum<T> for T {
    fn sum<I: Iterator<Item = T>>(iter: I) -> T {
        // Negative zero is the identity: `0.0 + -0.0` would lose the sign.
        iter.fold(-0.0, |total: T, item| total + item)
    }
}

impl<T: Ieee> Sum<&T> for T {
    fn sum<I: Iterator<Item = &T>>(iter: I) -> T {
        iter.fold(-0.0, |total: T, item| total + *item)
    }
}

impl<T: Ieee> Product<T> for T {
    fn product<I: Iterator<Item = T>>(iter: I) -> T {
        iter.fold(1.0, |total: T, item| total * item)
    }
}

impl<T: Ieee> Product<&T> for T {
    fn product<I: Iterator<Item = &T>>(iter: I) -> T {
        iter.fold(1.0, |total: T, item| total * *item)
    }
}

impl FromIterator<()> for () {
    fn from_iter<T: IntoIterator<Item = ()>>(iter: T) {
        iter.into_iter().fold((), |(), ()| ())
    }
}

impl Extend<()> for () {
    fn extend<T: IntoIterator<Item = ()>>(&mut self, iter: T) {
        iter.into_iter().fold((), |(), ()| ())
    }
}

impl<A, B, ToA: Extend<A>, ToB: Extend<B>> Extend<(A, B)> for (ToA, ToB) {
    fn extend<T: IntoIterator<Item = (A, B)>>(&mut self, iter: T) {
        iter.into_iter().fold((), |(), (a, b)| {
            self.0.extend(Some(a));
            self.1.extend(Some(b));
        })
    }
}

impl<A, B, ToA, ToB> FromIterator<(A, B)> for (ToA, ToB)
where
    ToA: Default + Extend<A>,
    ToB: Default + Extend<B>,
{
    fn from_iter<T: IntoIterator<Item = (A, B)>>(iter: T) -> Self {
        iter.into_iter().unzip()
    }
}

/// Yields the successes of `iter` until its first failure, which it leaves in `failure`.
struct Successes<I, R> {
    iter: I,
    failure: &mut Option<R>,
}

impl<I, R> Iterator for Successes<I, R>
where
    I: Iterator,
    I::Item: Try<Residual = R>,
{
    type Item = <I::Item as Try>::Output;

    fn next(&mut self) -> Option<Self::Item> {
        match Try::branch(self.iter.__fold_next()?) {
            ControlFlow::Continue(value) => Some(value),
            ControlFlow::Break(residual) => {
                *self.failure = Some(residual);
                None
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, if self.failure.is_some() { Some(0) } else { self.iter.size_hint().1 })
    }
}

impl<A, V: FromIterator<A>> FromIterator<Option<A>> for Option<V> {
    fn from_iter<I: IntoIterator<Item = Option<A>>>(iter: I) -> Self {
        let mut failure: Option<NoneResidual> = None;
        let value = <V as FromIterator<A>>::from_iter(Successes {
            iter: iter.into_iter(),
            failure: &mut failure,
        });
        if failure.is_some() { None } else { Some(value) }
    }
}

impl<A, E, V: FromIterator<A>> FromIterator<Result<A, E>> for Result<V, E> {
    fn from_iter<I: IntoIterator<Item = Result<A, E>>>(iter: I) -> Self {
        let mut failure: Option<ErrResidual<E>> = None;
        let value = <V as FromIterator<A>>::from_iter(Successes {
            iter: iter.into_iter(),
            failure: &mut failure,
        });
        match failure {
            Some(residual) => Err(residual.0),
            None => Ok(value),
        }
    }
}

impl<A, V: Sum<A>> Sum<Option<A>> for Option<V> {
    fn sum<I: Iterator<Item = Option<A>>>(iter: I) -> Self {
        let mut failure: Option<NoneResidual> = None;
        let value = <V as Sum<A>>::sum(Successes { iter, failure: &mut failure });
        if failure.is_some() { None } else { Some(value) }
    }
}

impl<A, E, V: Sum<A>> Sum<Result<A, E>> for Result<V, E> {
    fn sum<I: Iterator<Item = Result<A, E>>>(iter: I) -> Self {
        let mut failure: Option<ErrResidual<E>> = None;
        let value = <V as Sum<A>>::sum(Successes { iter, failure: &mut failure });
        match failure {
            Some(residual) => Err(residual.0),
            None => Ok(value),
        }
    }
}

impl<A, V: Product<A>> Product<Option<A>> for Option<V> {
    fn product<I: Iterator<Item = Option<A>>>(iter: I) -> Self {
        let mut failure: Option<NoneResidual> = None;
        let value = <V as Product<A>>::product(Successes { iter, failure: &mut failure });
        if failure.is_some() { None } else { Some(value) }
    }
}

impl<A, E, V: Product<A>> Product<Result<A, E>> for Result<V, E> {
    fn product<I: Iterator<Item = Result<A, E>>>(iter: I) -> Self {
        let mut failure: Option<ErrResidual<E>> = None;
        let value = <V as Product<A>>::product(Successes { iter, failure: &mut failure });
        match failure {
            Some(residual) => Err(residual.0),
            None => Ok(value),
        }
    }
}
