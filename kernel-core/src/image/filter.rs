//! OpenCL's sampling formulas in software. They serve exact samplers, the CPU, and whatever a texture
//! unit cannot do.

use super::*;

/// The texels that a sample takes along one axis. One that is past the end is the border.
#[derive(Clone, Copy)]
struct Taps {
    first: u32,
    second: u32,
    /// That of the second.
    weight: f32,
}

const NO_AXIS: Taps = Taps { first: 0, second: 0, weight: 0.0 };

/// It stays a call, so that a kernel with many samples holds one copy.
#[inline(never)]
fn taps(mode: u32, len: u32, coordinate: f32) -> Taps {
    let sampler = Sampler { mode, param: NO_PARAM };
    let (addressing, n) = (sampler.addressing(), len as f32);
    let u = match (addressing, sampler.is_normalized()) {
        (Addressing::Repeat, true) => (coordinate - coordinate.floor()) * n,
        (Addressing::Mirror, true) => {
            (coordinate - 2.0 * (0.5 * coordinate).round_ties_even()).abs() * n
        }
        (_, true) => coordinate * n,
        // Two images are a period of either.
        (Addressing::Repeat | Addressing::Mirror, false) => coordinate % (2.0 * n),
        (_, false) => coordinate,
    };
    // Further out nothing changes. NaN goes to the near end.
    let reach = 2.0 * n + 1.0;
    let u = if u > -reach { u } else { -reach };
    let u = if u < reach { u } else { reach };
    let u = if sampler.is_linear() { u - 0.5 } else { u };
    let below = u.floor();
    Taps {
        first: address(addressing, len as i32, below as i32),
        second: address(addressing, len as i32, below as i32 + 1),
        weight: if sampler.is_linear() { u - below } else { 0.0 },
    }
}

/// `index` is within two periods of zero.
fn address(addressing: Addressing, len: i32, index: i32) -> u32 {
    let period = 2 * len;
    let wrapped = if index < -period { index + period } else { index };
    let wrapped = if wrapped < 0 { wrapped + period } else { wrapped };
    let wrapped = if wrapped < period { wrapped } else { wrapped - period };
    let index = match addressing {
        Addressing::ClampToEdge => index.max(0).min(len - 1),
        Addressing::Border => index,
        _ if wrapped < len => wrapped,
        Addressing::Repeat => wrapped - len,
        Addressing::Mirror => period - 1 - wrapped,
    };
    index as u32
}

impl Taps {
    fn pick(self, second: bool) -> (u32, f32) {
        if second { (self.second, self.weight) } else { (self.first, 1.0 - self.weight) }
    }
}

/// A texel's bits. Those of the border are zero, which means zero in every format.
fn texel(size: [u32; 3], at: [u32; 3], load: &impl Fn([u32; 3]) -> [u32; 4]) -> [u32; 4] {
    let is_inside = (at[0] < size[0]) & (at[1] < size[1]) & (at[2] < size[2]);
    if is_inside { load(at) } else { [0; 4] }
}

impl Sampler {
    fn axes<const D: usize>(self, size: [u32; 3], at: [f32; D]) -> [Taps; 3] {
        [
            taps(self.mode, size[0], at[0]),
            if D > 1 { taps(self.mode, size[1], at[1 % D]) } else { NO_AXIS },
            if D > 2 { taps(self.mode, size[2], at[2 % D]) } else { NO_AXIS },
        ]
    }

    /// The bits of the texel at a coordinate, in an image whose texels `load` gives.
    #[doc(hidden)]
    pub fn __nearest<const D: usize>(
        self,
        size: [u32; 3],
        at: [f32; D],
        load: impl Fn([u32; 3]) -> [u32; 4],
    ) -> [u32; 4] {
        assert!(!self.is_linear(), "`sample_nearest` was given a sampler with `Filter::Linear`");
        let [x, y, z] = self.axes(size, at);
        texel(size, [x.first, y.first, z.first], &load)
    }

    /// A sample of such an image, in the order of memory.
    #[doc(hidden)]
    pub fn __filtered<F: Filterable, const D: usize>(
        self,
        size: [u32; 3],
        at: [f32; D],
        load: impl Fn([u32; 3]) -> [u32; 4],
    ) -> [f32; 4] {
        let [xs, ys, zs] = self.axes(size, at);
        let corners: u32 = if self.is_linear() { 1 << D } else { 1 };
        // Adding to -0 changes no number, not even -0.
        let (mut r, mut g, mut b, mut a, mut corner) = (-0.0, -0.0, -0.0, -0.0, 0);
        loop {
            let (x, x_weight) = xs.pick(corner & 1 != 0);
            let (y, y_weight) = ys.pick(D > 1 && corner & 2 != 0);
            let (z, z_weight) = zs.pick(D > 2 && corner & 4 != 0);
            let weight = x_weight * y_weight * z_weight;
            let channels = F::__floats(texel(size, [x, y, z], &load));
            r += weight * channels[0];
            g += weight * channels[1];
            b += weight * channels[2];
            a += weight * channels[3];
            corner += 1;
            if corner == corners {
                return [r, g, b, a];
            }
        }
    }
}
