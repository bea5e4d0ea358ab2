pub struct AtomicFloat<T: Ieee> {
    bits: sync::atomic::Atomic<T::__Bits>,
}

pub type AtomicF32 = AtomicFloat<f32>;
pub type AtomicF64 = AtomicFloat<f64>;

impl<T: Ieee> AtomicFloat<T> {
    pub fn load(&self, order: sync::atomic::Ordering) -> T {
        T::from_bits(self.bits.load(order))
    }

    pub fn store(&self, val: T, order: sync::atomic::Ordering) {
        self.bits.store(val.to_bits(), order)
    }

    pub fn swap(&self, val: T, order: sync::atomic::Ordering) -> T {
        T::from_bits(self.bits.swap(val.to_bits(), order))
    }

    pub fn compare_exchange(
        &self,
        current: T,
        new: T,
        success: sync::atomic::Ordering,
        failure: sync::atomic::Ordering,
    ) -> Result<T, T> {
        match self.bits.compare_exchange(current.to_bits(), new.to_bits(), success, failure) {
            Ok(found) => Ok(T::from_bits(found)),
            Err(found) => Err(T::from_bits(found)),
        }
    }

    pub fn compare_exchange_weak(
        &self,
        current: T,
        new: T,
        success: sync::atomic::Ordering,
        failure: sync::atomic::Ordering,
    ) -> Result<T, T> {
        self.compare_exchange(current, new, success, failure)
    }

    pub fn fetch_update<F: FnMut(T) -> Option<T>>(
        &self,
        set_order: sync::atomic::Ordering,
        fetch_order: sync::atomic::Ordering,
        mut f: F,
    ) -> Result<T, T> {
        let mut old = self.load(fetch_order);
        while let Some(new) = f(old) {
            match self.compare_exchange(old, new, set_order, fetch_order) {
                Ok(found) => return Ok(found),
                Err(found) => old = found,
            }
        }
        Err(old)
    }

    pub fn fetch_add(&self, val: T, order: sync::atomic::Ordering) -> T {
        intrinsics::atomic_add(intrinsics::transmute::<&Self, &T>(self), order, val)
    }

    pub fn fetch_sub(&self, val: T, order: sync::atomic::Ordering) -> T {
        intrinsics::atomic_add(intrinsics::transmute::<&Self, &T>(self), order, -val)
    }

    pub fn fetch_min(&self, val: T, order: sync::atomic::Ordering) -> T {
        intrinsics::atomic_min(intrinsics::transmute::<&Self, &T>(self), order, val)
    }

    pub fn fetch_max(&self, val: T, order: sync::atomic::Ordering) -> T {
        intrinsics::atomic_max(intrinsics::transmute::<&Self, &T>(self), order, val)
    }
}
