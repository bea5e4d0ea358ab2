/// A float that has an atomic. `__Word` is the integer of its size.
trait AtomicValue: Copy {
    type __Word: Unsigned;
}

#[repeat(["f32", "u32"], ["f64", "u64"], ["f16", "u16"], ["bf16", "u16"])]
impl AtomicValue for f32 {
    type __Word = u32;
}

pub struct AtomicFloat<T: AtomicValue> {
    bits: sync::atomic::Atomic<T::__Word>,
}

pub type AtomicF16 = AtomicFloat<f16>;
pub type AtomicBf16 = AtomicFloat<bf16>;
pub type AtomicF32 = AtomicFloat<f32>;
pub type AtomicF64 = AtomicFloat<f64>;

impl<T: AtomicValue> AtomicFloat<T> {
    pub fn load(&self, order: sync::atomic::Ordering) -> T {
        intrinsics::transmute(self.bits.load(order))
    }

    pub fn store(&self, val: T, order: sync::atomic::Ordering) {
        self.bits.store(intrinsics::transmute(val), order)
    }

    pub fn swap(&self, val: T, order: sync::atomic::Ordering) -> T {
        intrinsics::transmute(self.bits.swap(intrinsics::transmute(val), order))
    }

    pub fn compare_exchange(
        &self,
        current: T,
        new: T,
        success: sync::atomic::Ordering,
        failure: sync::atomic::Ordering,
    ) -> Result<T, T> {
        let (current, new) = (intrinsics::transmute(current), intrinsics::transmute(new));
        match self.bits.compare_exchange(current, new, success, failure) {
            Ok(found) => Ok(intrinsics::transmute(found)),
            Err(found) => Err(intrinsics::transmute(found)),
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

    fn __apply<F: Fn(T) -> T>(&self, order: sync::atomic::Ordering, f: F) -> T {
        match self.fetch_update(order, sync::atomic::Ordering::Relaxed, |old| Some(f(old))) {
            Ok(old) | Err(old) => old,
        }
    }
}

impl<T: Ieee> AtomicFloat<T> {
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

impl AtomicFloat<f16> {
    pub fn fetch_add(&self, val: f16, order: sync::atomic::Ordering) -> f16 {
        intrinsics::atomic_add_half(intrinsics::transmute::<&Self, &f16>(self), order, val)
    }
}

impl AtomicFloat<bf16> {
    pub fn fetch_add(&self, val: bf16, order: sync::atomic::Ordering) -> bf16 {
        if intrinsics::has_target("sm_90") {
            intrinsics::atomic_add_half(intrinsics::transmute::<&Self, &bf16>(self), order, val)
        } else {
            self.__apply(order, |old| old + val)
        }
    }
}

#[repeat(["f16"], ["bf16"])]
impl AtomicFloat<f16> {
    pub fn fetch_sub(&self, val: f16, order: sync::atomic::Ordering) -> f16 {
        self.fetch_add(-val, order)
    }

    pub fn fetch_min(&self, val: f16, order: sync::atomic::Ordering) -> f16 {
        self.__apply(order, |old| old.min(val))
    }

    pub fn fetch_max(&self, val: f16, order: sync::atomic::Ordering) -> f16 {
        self.__apply(order, |old| old.max(val))
    }
}
