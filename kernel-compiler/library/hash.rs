pub trait Hash {
    fn hash<H: Hasher>(&self, state: &mut H);

    fn hash_slice<H: Hasher>(data: &[Self], state: &mut H) {
        for item in data {
            Hash::hash(item, state);
        }
    }
}

#[repeat(
    ["u16", "write_u16"],
    ["u32", "write_u32"],
    ["u64", "write_u64"],
    ["u128", "write_u128"],
    ["usize", "write_usize"],
    ["u8", "write_u8"],
    ["i16", "write_i16"],
    ["i32", "write_i32"],
    ["i64", "write_i64"],
    ["i128", "write_i128"],
    ["isize", "write_isize"],
    ["i8", "write_i8"],
)]
impl Hash for u16 {
    fn hash<H: Hasher>(&self, state: &mut H) {
        H::write_u16(state, *self);
    }

    fn hash_slice<H: Hasher>(data: &[u16], state: &mut H) {
        H::write(state, intrinsics::slice_at(data, data.len() * intrinsics::size_of::<u16>()));
    }
}

#[repeat(["bool", "u8", "write_u8"], ["char", "u32", "write_u32"])]
impl Hash for bool {
    fn hash<H: Hasher>(&self, state: &mut H) {
        H::write_u8(state, *self as u8);
    }
}

impl Hash for str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        H::write(state, self.as_bytes());
        H::write_u8(state, 0xff);
    }
}

impl<T: Hash> Hash for [T] {
    fn hash<H: Hasher>(&self, state: &mut H) {
        H::write_usize(state, self.len());
        T::hash_slice(self, state);
    }
}

impl<T: Hash, const N: usize> Hash for [T; N] {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Hash::hash(self.as_slice(), state);
    }
}

#[repeat(["&T"], ["&mut T"])]
impl<T: Hash + ?Sized> Hash for &T {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::hash(*self, state);
    }
}

impl<T: ?Sized> Hash for PhantomData<T> {
    fn hash<H: Hasher>(&self, _state: &mut H) {}
}

pub trait BuildHasher {
    type Hasher: Hasher;

    fn build_hasher(&self) -> Self::Hasher;

    fn hash_one<T: Hash>(&self, x: T) -> u64 {
        let mut hasher = Self::build_hasher(self);
        T::hash(&x, &mut hasher);
        Hasher::finish(&hasher)
    }
}

pub struct BuildHasherDefault<H>(PhantomData<H>);

impl<H> BuildHasherDefault<H> {
    pub fn new() -> Self {
        BuildHasherDefault(PhantomData)
    }
}

impl<H> Default for BuildHasherDefault<H> {
    fn default() -> Self {
        Self::new()
    }
}

impl<H> Clone for BuildHasherDefault<H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H: Default + Hasher> BuildHasher for BuildHasherDefault<H> {
    type Hasher = H;

    fn build_hasher(&self) -> H {
        H::default()
    }
}

pub trait Hasher {
    fn finish(&self) -> u64;
    fn write(&mut self, bytes: &[u8]);

    fn write_u8(&mut self, i: u8) {
        self.write(&i.to_ne_bytes());
    }

    fn write_u16(&mut self, i: u16) {
        self.write(&i.to_ne_bytes());
    }

    fn write_u32(&mut self, i: u32) {
        self.write(&i.to_ne_bytes());
    }

    fn write_u64(&mut self, i: u64) {
        self.write(&i.to_ne_bytes());
    }

    fn write_u128(&mut self, i: u128) {
        self.write(&i.to_ne_bytes());
    }

    fn write_usize(&mut self, i: usize) {
        self.write(&i.to_ne_bytes());
    }

    fn write_i8(&mut self, i: i8) {
        self.write_u8(i as u8);
    }

    fn write_i16(&mut self, i: i16) {
        self.write_u16(i as u16);
    }

    fn write_i32(&mut self, i: i32) {
        self.write_u32(i as u32);
    }

    fn write_i64(&mut self, i: i64) {
        self.write_u64(i as u64);
    }

    fn write_i128(&mut self, i: i128) {
        self.write_u128(i as u128);
    }

    fn write_isize(&mut self, i: isize) {
        self.write_usize(i as usize);
    }
}
