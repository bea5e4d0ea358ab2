/// The bytes of an integer, least significant first. Each size is written out so that there is no
/// loop to unroll.
trait ByteArray {
    fn __split<T: Int>(value: T) -> Self;
    fn __join<T: Int>(self) -> T;
    fn __reversed(self) -> Self;
}

impl ByteArray for [u8; 1] {
    fn __split<T: Int>(value: T) -> Self {
        [value as u8]
    }

    fn __join<T: Int>(self) -> T {
        self[0] as T
    }

    fn __reversed(self) -> Self {
        [self[0]]
    }
}

impl ByteArray for [u8; 2] {
    fn __split<T: Int>(value: T) -> Self {
        [value as u8, (value >> 8) as u8]
    }

    fn __join<T: Int>(self) -> T {
        self[0] as T | (self[1] as T) << 8
    }

    fn __reversed(self) -> Self {
        [self[1], self[0]]
    }
}

impl ByteArray for [u8; 4] {
    fn __split<T: Int>(value: T) -> Self {
        [value as u8, (value >> 8) as u8, (value >> 16) as u8, (value >> 24) as u8]
    }

    fn __join<T: Int>(self) -> T {
        self[0] as T | (self[1] as T) << 8 | (self[2] as T) << 16 | (self[3] as T) << 24
    }

    fn __reversed(self) -> Self {
        [self[3], self[2], self[1], self[0]]
    }
}

impl ByteArray for [u8; 8] {
    fn __split<T: Int>(value: T) -> Self {
        [
            value as u8,
            (value >> 8) as u8,
            (value >> 16) as u8,
            (value >> 24) as u8,
            (value >> 32) as u8,
            (value >> 40) as u8,
            (value >> 48) as u8,
            (value >> 56) as u8,
        ]
    }

    fn __join<T: Int>(self) -> T {
        self[0] as T
            | (self[1] as T) << 8
            | (self[2] as T) << 16
            | (self[3] as T) << 24
            | (self[4] as T) << 32
            | (self[5] as T) << 40
            | (self[6] as T) << 48
            | (self[7] as T) << 56
    }

    fn __reversed(self) -> Self {
        [self[7], self[6], self[5], self[4], self[3], self[2], self[1], self[0]]
    }
}

impl ByteArray for [u8; 16] {
    fn __split<T: Int>(value: T) -> Self {
        [
            value as u8,
            (value >> 8) as u8,
            (value >> 16) as u8,
            (value >> 24) as u8,
            (value >> 32) as u8,
            (value >> 40) as u8,
            (value >> 48) as u8,
            (value >> 56) as u8,
            (value >> 64) as u8,
            (value >> 72) as u8,
            (value >> 80) as u8,
            (value >> 88) as u8,
            (value >> 96) as u8,
            (value >> 104) as u8,
            (value >> 112) as u8,
            (value >> 120) as u8,
        ]
    }

    fn __join<T: Int>(self) -> T {
        self[0] as T
            | (self[1] as T) << 8
            | (self[2] as T) << 16
            | (self[3] as T) << 24
            | (self[4] as T) << 32
            | (self[5] as T) << 40
            | (self[6] as T) << 48
            | (self[7] as T) << 56
            | (self[8] as T) << 64
            | (self[9] as T) << 72
            | (self[10] as T) << 80
            | (self[11] as T) << 88
            | (self[12] as T) << 96
            | (self[13] as T) << 104
            | (self[14] as T) << 112
            | (self[15] as T) << 120
    }

    fn __reversed(self) -> Self {
        [
            self[15], self[14], self[13], self[12], self[11], self[10], self[9], self[8], self[7],
            self[6], self[5], self[4], self[3], self[2], self[1], self[0],
        ]
    }
}

impl<T: Int> T {
    pub fn to_le_bytes(self) -> T::__Bytes {
        ByteArray::__split(self)
    }

    pub fn from_le_bytes(bytes: T::__Bytes) -> T {
        bytes.__join()
    }

    pub fn to_ne_bytes(self) -> T::__Bytes {
        ByteArray::__split(self)
    }

    pub fn from_ne_bytes(bytes: T::__Bytes) -> T {
        bytes.__join()
    }

    pub fn to_be_bytes(self) -> T::__Bytes {
        self.to_le_bytes().__reversed()
    }

    pub fn from_be_bytes(bytes: T::__Bytes) -> T {
        bytes.__reversed().__join()
    }

    pub fn swap_bytes(self) -> T {
        self.to_le_bytes().__reversed().__join()
    }

    pub fn to_le(self) -> T {
        self
    }

    pub fn from_le(x: T) -> T {
        x
    }

    pub fn to_be(self) -> T {
        self.swap_bytes()
    }

    pub fn from_be(x: T) -> T {
        x.swap_bytes()
    }
}

impl<T: Ieee> T {
    pub fn to_le_bytes(self) -> T::__Bytes {
        ByteArray::__split(self.to_bits())
    }

    pub fn from_le_bytes(bytes: T::__Bytes) -> T {
        T::from_bits(bytes.__join())
    }

    pub fn to_ne_bytes(self) -> T::__Bytes {
        ByteArray::__split(self.to_bits())
    }

    pub fn from_ne_bytes(bytes: T::__Bytes) -> T {
        T::from_bits(bytes.__join())
    }

    pub fn to_be_bytes(self) -> T::__Bytes {
        self.to_le_bytes().__reversed()
    }

    pub fn from_be_bytes(bytes: T::__Bytes) -> T {
        T::from_bits(bytes.__reversed().__join())
    }
}
