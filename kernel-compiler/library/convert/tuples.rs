impl<T> From<(T,)> for [T; 1] {
    fn from((a,): (T,)) -> Self {
        [a]
    }
}

impl<T> From<[T; 1]> for (T,) {
    fn from([a]: [T; 1]) -> Self {
        (a,)
    }
}

impl<T> From<(T, T)> for [T; 2] {
    fn from((a, b): (T, T)) -> Self {
        [a, b]
    }
}

impl<T> From<[T; 2]> for (T, T) {
    fn from([a, b]: [T; 2]) -> Self {
        (a, b)
    }
}

impl<T> From<(T, T, T)> for [T; 3] {
    fn from((a, b, c): (T, T, T)) -> Self {
        [a, b, c]
    }
}

impl<T> From<[T; 3]> for (T, T, T) {
    fn from([a, b, c]: [T; 3]) -> Self {
        (a, b, c)
    }
}

impl<T> From<(T, T, T, T)> for [T; 4] {
    fn from((a, b, c, d): (T, T, T, T)) -> Self {
        [a, b, c, d]
    }
}

impl<T> From<[T; 4]> for (T, T, T, T) {
    fn from([a, b, c, d]: [T; 4]) -> Self {
        (a, b, c, d)
    }
}

impl<T> From<(T, T, T, T, T)> for [T; 5] {
    fn from((a, b, c, d, e): (T, T, T, T, T)) -> Self {
        [a, b, c, d, e]
    }
}

impl<T> From<[T; 5]> for (T, T, T, T, T) {
    fn from([a, b, c, d, e]: [T; 5]) -> Self {
        (a, b, c, d, e)
    }
}

impl<T> From<(T, T, T, T, T, T)> for [T; 6] {
    fn from((a, b, c, d, e, f): (T, T, T, T, T, T)) -> Self {
        [a, b, c, d, e, f]
    }
}

impl<T> From<[T; 6]> for (T, T, T, T, T, T) {
    fn from([a, b, c, d, e, f]: [T; 6]) -> Self {
        (a, b, c, d, e, f)
    }
}

impl<T> From<(T, T, T, T, T, T, T)> for [T; 7] {
    fn from((a, b, c, d, e, f, g): (T, T, T, T, T, T, T)) -> Self {
        [a, b, c, d, e, f, g]
    }
}

impl<T> From<[T; 7]> for (T, T, T, T, T, T, T) {
    fn from([a, b, c, d, e, f, g]: [T; 7]) -> Self {
        (a, b, c, d, e, f, g)
    }
}

impl<T> From<(T, T, T, T, T, T, T, T)> for [T; 8] {
    fn from((a, b, c, d, e, f, g, h): (T, T, T, T, T, T, T, T)) -> Self {
        [a, b, c, d, e, f, g, h]
    }
}

impl<T> From<[T; 8]> for (T, T, T, T, T, T, T, T) {
    fn from([a, b, c, d, e, f, g, h]: [T; 8]) -> Self {
        (a, b, c, d, e, f, g, h)
    }
}

impl<T> From<(T, T, T, T, T, T, T, T, T)> for [T; 9] {
    fn from((a, b, c, d, e, f, g, h, i): (T, T, T, T, T, T, T, T, T)) -> Self {
        [a, b, c, d, e, f, g, h, i]
    }
}

impl<T> From<[T; 9]> for (T, T, T, T, T, T, T, T, T) {
    fn from([a, b, c, d, e, f, g, h, i]: [T; 9]) -> Self {
        (a, b, c, d, e, f, g, h, i)
    }
}

impl<T> From<(T, T, T, T, T, T, T, T, T, T)> for [T; 10] {
    fn from((a, b, c, d, e, f, g, h, i, j): (T, T, T, T, T, T, T, T, T, T)) -> Self {
        [a, b, c, d, e, f, g, h, i, j]
    }
}

impl<T> From<[T; 10]> for (T, T, T, T, T, T, T, T, T, T) {
    fn from([a, b, c, d, e, f, g, h, i, j]: [T; 10]) -> Self {
        (a, b, c, d, e, f, g, h, i, j)
    }
}

impl<T> From<(T, T, T, T, T, T, T, T, T, T, T)> for [T; 11] {
    fn from((a, b, c, d, e, f, g, h, i, j, k): (T, T, T, T, T, T, T, T, T, T, T)) -> Self {
        [a, b, c, d, e, f, g, h, i, j, k]
    }
}

impl<T> From<[T; 11]> for (T, T, T, T, T, T, T, T, T, T, T) {
    fn from([a, b, c, d, e, f, g, h, i, j, k]: [T; 11]) -> Self {
        (a, b, c, d, e, f, g, h, i, j, k)
    }
}

impl<T> From<(T, T, T, T, T, T, T, T, T, T, T, T)> for [T; 12] {
    fn from((a, b, c, d, e, f, g, h, i, j, k, l): (T, T, T, T, T, T, T, T, T, T, T, T)) -> Self {
        [a, b, c, d, e, f, g, h, i, j, k, l]
    }
}

impl<T> From<[T; 12]> for (T, T, T, T, T, T, T, T, T, T, T, T) {
    fn from([a, b, c, d, e, f, g, h, i, j, k, l]: [T; 12]) -> Self {
        (a, b, c, d, e, f, g, h, i, j, k, l)
    }
}
