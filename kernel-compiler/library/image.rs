//! Images as kernels see them. Formats, samplers and the exact filter are in `kernel-core`.

/// The compiler fills one in for each image parameter, in this order.
pub struct Image<F, const D: usize> {
    param: u32,
    extent: [u32; 3],
    /// See `abi::IMAGE_MODES`.
    modes: u32,
    /// A texture unit would not see what the launch has written.
    is_read_only: bool,
    format: PhantomData<F>,
}

pub type Image1d<F> = Image<F, 1>;
pub type Image2d<F> = Image<F, 2>;
pub type Image3d<F> = Image<F, 3>;

impl<F: Format, const D: usize> Image<F, D> {
    pub fn size(&self) -> [usize; D] {
        let mut size = [self.extent[0] as usize; D];
        if D > 1 {
            size[1 % D] = self.extent[1] as usize;
        }
        if D > 2 {
            size[2 % D] = self.extent[2] as usize;
        }
        size
    }

    pub fn width(&self) -> usize {
        self.extent[0] as usize
    }

    pub fn height(&self) -> usize {
        self.extent[1] as usize
    }

    pub fn depth(&self) -> usize {
        self.extent[2] as usize
    }

    pub fn read(&self, at: [usize; D]) -> F::Value {
        F::__from_words(intrinsics::texel_load::<Self>(self.param, self.checked(at)))
    }

    pub fn write(&mut self, at: [usize; D], value: F::Value) {
        intrinsics::texel_store::<Self>(self.param, self.checked(at), F::__to_words(value))
    }

    pub fn sample(&self, sampler: Sampler, at: [f32; D]) -> F::Value
    where
        F: Filterable,
    {
        let (param, extent) = (self.param, self.extent);
        let has_mode = (self.modes & 0xffff) >> sampler.mode & 1 != 0;
        // Some drivers overflow the fixed-point numbers that they turn coordinates into.
        let reach = if sampler.is_normalized() { 16.0 } else { 131_072.0 };
        let is_near = (abs(at[0]) < reach) & (abs(at[1 % D]) < reach) & (abs(at[2 % D]) < reach);
        let suits = intrinsics::all_served() | (has_mode & is_near);
        let is_served = self.is_read_only & (sampler.param != NO_PARAM) & suits;
        F::__from_floats(if is_served {
            intrinsics::texture_sample::<Self, D>(param, sampler.param, at)
        } else {
            sampler
                .__filtered::<F, D>(extent, at, move |at| intrinsics::texel_load::<Self>(param, at))
        })
    }

    pub fn sample_nearest(&self, sampler: Sampler, at: [f32; D]) -> F::Value {
        let param = self.param;
        let load = move |at| intrinsics::texel_load::<Self>(param, at);
        F::__from_words(sampler.__nearest(self.extent, at, load))
    }

    fn checked(&self, at: [usize; D]) -> [u32; 3] {
        let x = at[0];
        let y = if D > 1 { at[1 % D] } else { 0 };
        let z = if D > 2 { at[2 % D] } else { 0 };
        let size = self.size();
        assert!(
            (x < self.width()) & (y < self.height()) & (z < self.depth()),
            "texel out of bounds: the size is {:?} but the coordinates are {:?}",
            size,
            at
        );
        [x as u32, y as u32, z as u32]
    }
}
