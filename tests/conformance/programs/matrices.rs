use kernel_runtime::prelude::*;

/// Matrices with constant dimensions: products, elimination and powers.
#[device]
pub mod matrices {
    use core::array::from_fn;
    use core::iter::Sum;
    use core::ops::{Index, IndexMut, Mul};
    #[derive(Clone, Copy, PartialEq)]
    struct Matrix<T, const R: usize, const C: usize>([[T; C]; R]);
    type Square<T, const N: usize> = Matrix<T, N, N>;
    impl<T, const R: usize, const C: usize> Index<[usize; 2]> for Matrix<T, R, C> {
        type Output = T;
        fn index(&self, [r, c]: [usize; 2]) -> &T {
            &self.0[r][c]
        }
    }
    impl<T, const R: usize, const C: usize> IndexMut<[usize; 2]> for Matrix<T, R, C> {
        fn index_mut(&mut self, [r, c]: [usize; 2]) -> &mut T {
            &mut self.0[r][c]
        }
    }
    impl<T: Copy, const R: usize, const C: usize> Matrix<T, R, C> {
        fn transpose(&self) -> Matrix<T, C, R> {
            Matrix(from_fn(|c| from_fn(|r| self[[r, c]])))
        }
    }
    impl<T, const R: usize, const K: usize, const C: usize> Mul<Matrix<T, K, C>> for Matrix<T, R, K>
    where
        T: Sum,
        for<'a> &'a T: Mul<&'a T, Output = T>,
    {
        type Output = Matrix<T, R, C>;
        fn mul(self, o: Matrix<T, K, C>) -> Self::Output {
            Matrix(from_fn(|r| from_fn(|c| (0..K).map(|k| &self[[r, k]] * &o[[k, c]]).sum())))
        }
    }
    impl<T: From<bool>, const N: usize> Square<T, N> {
        fn identity() -> Self {
            Self(from_fn(|r| from_fn(|c| (r == c).into())))
        }
    }
    #[derive(Debug)]
    struct Singular {
        column: usize,
    }
    impl<const N: usize> Square<f32, N> {
        fn determinant(mut self) -> Result<f32, Singular> {
            let mut sign = 1.0;
            for column in 0..N {
                let pivot = (column..N)
                    .max_by(|&i, &j| self[[i, column]].abs().total_cmp(&self[[j, column]].abs()))
                    .filter(|&i| self[[i, column]].abs() > 1e-3)
                    .ok_or(Singular { column })?;
                if pivot != column {
                    self.0.swap(pivot, column);
                    sign = -sign;
                }
                let (done, below) = self.0.split_at_mut(column + 1);
                let top = &done[column];
                for row in below {
                    let factor = row[column] / top[column];
                    row.iter_mut().zip(top).skip(column).for_each(|(x, t)| *x -= factor * t);
                }
            }
            Ok(sign * (0..N).map(|i| self[[i, i]]).product::<f32>())
        }
    }
    pub fn run(a: u64, b: u8) -> u64 {
        let mut wide = Matrix([[0.0; 4]; 3]);
        for (x, n) in wide.0.as_flattened_mut().iter_mut().zip(0..) {
            *x = (a >> (5 * n) & 31) as f32 - 15.0;
        }
        wide[[1, 2]] *= 0.5;
        let fibonacci = core::iter::repeat_n(Matrix([[1, 1], [1, 0]]), b as usize % 20)
            .fold(Square::<u64, 2>::identity(), Mul::mul);
        fibonacci[[0, 1]] << 32
            ^ match (wide * wide.transpose()).determinant() {
                Ok(d) => d.to_bits() as u64,
                Err(e) => e.column as u64,
            }
    }
}
