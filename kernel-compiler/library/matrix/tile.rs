//! Tiles, and all that each lane does to its own entries.

/// The compiler lays it out as the words of a lane's entries in the smallest subgroup that there may be.
struct Share<T, W>(PhantomData<(T, W)>);

pub struct Tile<T: Entry, R> {
    share: Share<T, T::__Word>,
    role: PhantomData<R>,
}

pub type Left<T> = Tile<T, AsLeft>;
pub type Right<T> = Tile<T, AsRight>;
pub type Accumulator<T> = Tile<T, AsSum>;

impl<T: Entry, R> Clone for Tile<T, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Entry, R> Copy for Tile<T, R> {}

impl<T: Entry, R: Role> Tile<T, R> {
    pub fn splat(value: T) -> Self {
        let value = if R::__IS_FACTOR { value.__as_factor() } else { value };
        Self::build(move |_| value)
    }

    pub fn from_fn(mut entry: impl FnMut(usize, usize) -> T) -> Self {
        Self::build(|index| {
            let (row, column) = position::<T, R>(index, intrinsics::subgroup_lane());
            let value = entry(row as usize, column as usize);
            if R::__IS_FACTOR { value.__as_factor() } else { value }
        })
    }

    pub fn load(source: &[T], stride: usize) -> Self {
        Self::read(source, stride, false)
    }

    pub fn load_transposed(source: &[T], stride: usize) -> Self {
        Self::read(source, stride, true)
    }

    fn read(source: &[T], stride: usize, transposed: bool) -> Self {
        admit(source.len(), stride);
        if R::__IS_FACTOR & (T::__PER_WORD == 2) {
            if has_tensor_cores() | (T::__cooperative().len() != 0) {
                let (piece, _, address) = intrinsics::locate(source);
                // In this form the optimiser sees when the low bits are zeros.
                let is_aligned = (address | stride as u32 * 2) << 28 == 0;
                if (piece != 0) && intrinsics::ballot(!is_aligned) == 0 {
                    return Self::read_aligned(source, (piece, address), stride as u32, transposed);
                }
            }
        }
        Self::from_fn(move |row, column| *element(source, offset(row, column, stride, transposed)))
    }

    pub fn gather(chunks: &[Chunk], place: impl Fn(usize, usize) -> usize) -> Self {
        Self::read_chunks(chunks, place, false)
    }

    pub fn gather_transposed(chunks: &[Chunk], place: impl Fn(usize, usize) -> usize) -> Self {
        Self::read_chunks(chunks, place, true)
    }

    fn read_chunks(
        chunks: &[Chunk],
        place: impl Fn(usize, usize) -> usize,
        transposed: bool,
    ) -> Self {
        attend();
        let find = move |line: u32, part: u32| {
            let (at, len) = (place(line as usize, part as usize), chunks.len());
            assert!(at < len, "tile out of bounds: the len is {} but a chunk is at {}", len, at);
            at
        };
        if R::__IS_FACTOR & (T::__PER_WORD == 2) & has_tensor_cores() {
            if intrinsics::locate(chunks).0 != 0 {
                let (line, part) = named_chunk(transposed);
                return Self::read_rows(element(chunks, find(line, part)), transposed);
            }
        }
        let per_chunk = 4 * T::__PER_WORD;
        Self::from_fn(move |row, column| {
            let (line, along) = if transposed { (column, row) } else { (row, column) };
            let at = find(line as u32, along as u32 / per_chunk);
            *element(Chunk::view::<T>(subslice(chunks, at, 1)), along % per_chunk as usize)
        })
    }

    fn words(&self) -> &mut [T::__Word] {
        intrinsics::transmute(slice_at::<Self, T::__Word>(self, (held() / T::__PER_WORD) as usize))
    }

    fn word(&self, index: u32) -> &mut T::__Word {
        intrinsics::transmute(element(self.words(), index as usize))
    }

    fn get(&self, index: u32) -> T {
        T::__get(*self.word(index / T::__PER_WORD), index % T::__PER_WORD)
    }

    fn build(mut entry: impl FnMut(u32) -> T) -> Self {
        let mut tile: Self = intrinsics::undefined();
        let (mut word, mut index) = (intrinsics::undefined::<T::__Word>(), 0u32);
        while index < held() {
            unroll_if_few();
            word = T::__put(word, index % T::__PER_WORD, entry(index));
            *(&mut tile).word(index / T::__PER_WORD) = word;
            index += 1;
        }
        tile
    }
}

impl<T: Entry> Tile<T, AsSum> {
    pub fn map<U: Entry>(self, mut f: impl FnMut(T) -> U) -> Tile<U, AsSum> {
        Tile::<U, AsSum>::build(|index| f(self.get(index)))
    }

    pub fn map_indexed<U: Entry>(self, mut f: impl FnMut(usize, usize, T) -> U) -> Tile<U, AsSum> {
        Tile::<U, AsSum>::build(|index| {
            let (row, column) = position::<T, AsSum>(index, intrinsics::subgroup_lane());
            f(row as usize, column as usize, self.get(index))
        })
    }

    pub fn zip_with<U: Entry, V: Entry>(
        self,
        other: Tile<U, AsSum>,
        mut f: impl FnMut(T, U) -> V,
    ) -> Tile<V, AsSum> {
        Tile::<V, AsSum>::build(|index| f(self.get(index), other.get(index)))
    }

    pub fn for_each(self, mut f: impl FnMut(usize, usize, T)) {
        let mut index = 0u32;
        while index < held() {
            unroll_if_few();
            let (row, column) = position::<T, AsSum>(index, intrinsics::subgroup_lane());
            f(row as usize, column as usize, self.get(index));
            index += 1;
        }
    }

    pub fn to_left(self) -> Tile<T, AsLeft> {
        Tile::<T, AsLeft>::build(|index| self.get(index).__as_factor())
    }

    pub fn store(self, target: &mut [T], stride: usize) {
        self.write(target, stride, false)
    }

    pub fn store_transposed(self, target: &mut [T], stride: usize) {
        self.write(target, stride, true)
    }

    fn write(self, target: &[T], stride: usize, transposed: bool) {
        admit(target.len(), stride);
        assert!(
            stride >= 16,
            "a tile cannot be stored with a stride of {}: its rows would overlap",
            stride
        );
        self.for_each(move |row, column, value| {
            let place: &mut T =
                intrinsics::transmute(element(target, offset(row, column, stride, transposed)));
            *place = value;
        })
    }
}

#[repeat(["Add", "add", "a + b"], ["Sub", "sub", "a - b"], ["Mul", "mul", "a * b"])]
impl<T: Entry + Add<Output = T>> Add for Tile<T, AsSum> {
    type Output = Self;

    fn add(self, rhs: Self) -> Self {
        self.zip_with(rhs, |a: T, b: T| a + b)
    }
}

/// A tile stays in registers only if its loops are written out.
fn unroll_if_few() {
    if intrinsics::least_lanes() >= 8 {
        intrinsics::unroll();
    }
}

fn offset(row: usize, column: usize, stride: usize, transposed: bool) -> usize {
    if transposed { column * stride + row } else { row * stride + column }
}

/// Checks a load or a store.
fn admit(len: usize, stride: usize) {
    attend();
    assert!(
        (stride <= len) & (15 * stride + 16 <= len),
        "tile out of bounds: the len is {} but the tile has 16 rows of 16 with a stride of {}",
        len,
        stride
    );
}

/// Makes the caller a collective of a whole subgroup, whether or not its lanes exchange anything.
fn attend() {
    if !intrinsics::has_matrix_target() {
        intrinsics::ballot(true);
        let (lanes, size) = (subgroup::lanes(), intrinsics::subgroup_size());
        assert!(
            lanes == size,
            "a tile needs a whole subgroup, and this one has {} of {} lanes",
            lanes,
            size
        );
    }
}
