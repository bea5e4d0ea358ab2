//! Products of tiles, and the hardware's own loads.

impl<S: Entry> Tile<S, AsSum> {
    pub fn add_product<T: Factor<Sum = S>>(&mut self, a: Tile<T, AsLeft>, b: Tile<T, AsRight>) {
        attend();
        T::__ask();
        if has_tensor_cores() {
            let (half, sums) = (4 / T::__PER_WORD as usize, self.entries());
            let left = T::__mma(first(sums), a.words(), b.words());
            let right =
                T::__mma(first(subslice(sums, 4, 4)), a.words(), subslice(b.words(), half, half));
            *block::<S, 4>(sums, 0) = left;
            *block::<S, 4>(sums, 1) = right;
        } else if T::__cooperative().len() == 0 {
            self.add_by_shuffles(a, b);
        } else if !is_quartered() {
            self.add_by_blocks(a, b);
        } else {
            let sums = block::<S, 8>(self.entries(), 0);
            let (a, b) = (a.raw(), b.raw());
            *sums = if T::__PER_WORD == 2 {
                intrinsics::matrix_product(
                    T::__cooperative(),
                    *sums,
                    first::<u32, 4>(a),
                    first::<u32, 4>(b),
                )
            } else {
                // The hardware's sums of bytes have 32 terms.
                let (a, b) = (first::<u32, 2>(a), first::<u32, 2>(b));
                intrinsics::matrix_product(
                    T::__cooperative(),
                    *sums,
                    [a[0], 0, a[1], 0],
                    [b[0], 0, b[1], 0],
                )
            };
        }
    }

    /// Of a type that fills a word.
    fn entries(&self) -> &[S] {
        slice_at::<Self, S>(self, held() as usize)
    }

    /// The blocks of a tile are numbered down its left half and then down its right.
    fn add_by_blocks<T: Factor<Sum = S>>(&mut self, a: Tile<T, AsLeft>, b: Tile<T, AsRight>) {
        // There are as many steps as lanes. Counting those keeps the loop rolled, which spares lavapipe
        // seconds of compiling.
        let (mut step, steps) = (0usize, intrinsics::count_ones(intrinsics::ballot(true)) as usize);
        while step < intrinsics::min(steps, 8) {
            let (row, column, inner) = (step & 1, step >> 1 & 1, step >> 2);
            let (sums, name) =
                (block::<S, 8>(self.entries(), column * 2 + row), T::__cooperative());
            let (i, j) = (inner * 2 + row, column * 2 + inner);
            *sums = if T::__PER_WORD == 2 {
                intrinsics::matrix_product(
                    name,
                    *sums,
                    *block::<u32, 4>(a.raw(), i),
                    *block::<u32, 4>(b.raw(), j),
                )
            } else {
                intrinsics::matrix_product(
                    name,
                    *sums,
                    *block::<u32, 2>(a.raw(), i),
                    *block::<u32, 2>(b.raw(), j),
                )
            };
            step += 1;
        }
    }

    /// The places are such that all the lanes want a term's factors from the same index of their holders'.
    fn add_by_shuffles<T: Factor<Sum = S>>(&mut self, a: Tile<T, AsLeft>, b: Tile<T, AsRight>) {
        let a = Tile::<S, AsLeft>::build(|index| a.get(index).__widen());
        let b = Tile::<S, AsRight>::build(|index| b.get(index).__widen());
        let mut index = 0u32;
        while index < held() {
            let (row, column) = position::<S, AsSum>(index, intrinsics::subgroup_lane());
            let (first_row, first_column) = position::<S, AsSum>(index, 0);
            let sum: &mut S = intrinsics::transmute(element(self.entries(), index as usize));
            let (mut total, mut k) = (*sum, 0u32);
            while k < 16 {
                let x = intrinsics::shuffle(
                    a.get(holder::<AsLeft>(first_row, k).0),
                    holder::<AsLeft>(row, k).1,
                );
                let y = intrinsics::shuffle(
                    b.get(holder::<AsRight>(k, first_column).0),
                    holder::<AsRight>(k, column).1,
                );
                total = T::__add_product(total, x, y);
                k += 1;
            }
            *sum = total;
            index += 1;
        }
    }
}

impl<T: Entry, R: Role> Tile<T, R> {
    /// Of a type that is narrower than a word.
    fn raw(&self) -> &[u32] {
        slice_at::<Self, u32>(self, (held() / T::__PER_WORD) as usize)
    }

    /// Loads a factor of 16 bits from group memory, where its rows start at multiples of 16 bytes.
    fn read_aligned(
        source: &[T],
        (piece, address): (u32, u32),
        stride: u32,
        transposed: bool,
    ) -> Self {
        if has_tensor_cores() {
            let (line, part) = named_chunk(transposed);
            return Self::read_rows(
                element(source, (line * stride + part * 8) as usize),
                transposed,
            );
        }
        let mut tile: Self = intrinsics::undefined();
        let (words, name) = ((&mut tile).raw(), T::__cooperative());
        if is_quartered() {
            *block(words, 0) = intrinsics::matrix_load(
                name,
                R::__IS_RIGHT,
                transposed,
                [piece, address, stride * 2],
            );
        } else {
            let mut number = 0usize;
            while number < 4 {
                intrinsics::unroll();
                let at = address
                    + offset((number & 1) * 8, (number >> 1) * 8, stride as usize, transposed)
                        as u32
                        * 2;
                *block(words, number) = intrinsics::matrix_load(
                    name,
                    R::__IS_RIGHT,
                    transposed,
                    [piece, at, stride * 2],
                );
                number += 1;
            }
        }
        tile
    }

    /// Loads a factor of 16 bits on CUDA. Each lane gives its `named_chunk`, in group memory.
    fn read_rows<C>(chunk: &C, transposed: bool) -> Self {
        let text = if R::__IS_RIGHT == transposed {
            "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {$s}, [$0];"
        } else {
            "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {$s}, [$0];"
        };
        let (mut tile, at) = (intrinsics::undefined::<Self>(), intrinsics::ptx_address(chunk));
        *block::<u32, 4>((&mut tile).raw(), 0) =
            intrinsics::ptx(text, intrinsics::undefined(), at, "collective_memory");
        tile
    }
}

/// The stored line, and the half of it, that this lane names. Each eight lanes name the lines of a quarter.
fn named_chunk(transposed: bool) -> (u32, u32) {
    let lane = intrinsics::subgroup_lane();
    if transposed { (lane >> 4 << 3 | lane & 7, lane >> 3 & 1) } else { (lane & 15, lane >> 4) }
}

fn has_tensor_cores() -> bool {
    intrinsics::has_matrix_target() & intrinsics::is_target("sm_80")
}

/// Each target with cooperative matrices has those of `f16` and `i8`.
fn cooperates_on_f16() -> bool {
    intrinsics::has_matrix_target() & !intrinsics::is_target("sm_80")
}

fn cooperates_on_bf16() -> bool {
    intrinsics::has_matrix_target() & intrinsics::is_target("cooperative_matrix_bf16")
}

fn ask_for(target: &str, lanes: u32) {
    if intrinsics::suits_lanes(lanes) {
        intrinsics::has_target(target);
    }
}

fn ask_for_bf16() {
    ask_for("cooperative_matrix_bf16", 32);
}

fn ask_for_f16() {
    ask_for("cooperative_matrix", 32);
    ask_for("cooperative_matrix_8x8", 8);
}

/// Regroups a lane's bytes of a left factor, so that each word is from one row.
fn bytes_by_row([a, b]: [u32; 2]) -> [u32; 2] {
    [a & 0xffff | b << 16, a >> 16 | b & 0xffff_0000]
}

fn block<W, const N: usize>(words: &[W], number: usize) -> &mut [W; N] {
    intrinsics::transmute(element(slice_at::<[W], [W; N]>(words, number + 1), number))
}

fn first<W, const N: usize>(words: &[W]) -> [W; N] {
    *block::<W, N>(words, 0)
}
