//! The formats of texels. A texel's bits travel as four little-endian words, of which it may need
//! fewer.

use std::marker::PhantomData;

use super::*;

/// What an image's texels are: [`R`], [`Rg`], [`Rgba`] or [`Bgra`] of some [`Channel`].
pub trait Format: Listed + 'static {
    /// A texel as memory holds it, and so as the host uploads it: `[u8; 4]` for [`Rgba8`].
    type Texel: Copy + Send + Sync + 'static;
    /// A texel as a kernel reads and writes it: `[f32; 4]` for [`Rgba8`].
    type Value: Copy;

    /// The names of the order and the channel in the IR.
    #[doc(hidden)]
    const __NAMES: [&'static str; 2];

    #[doc(hidden)]
    fn __from_words(words: [u32; 4]) -> Self::Value;

    #[doc(hidden)]
    fn __to_words(value: Self::Value) -> [u32; 4];
}

/// A [`Format`] whose values are `f32`s, so that a sampler can blend them.
#[diagnostic::on_unimplemented(
    message = "an image of `{Self}` cannot be filtered",
    label = "only normalized and float channels can be blended",
    note = "`sample_nearest` applies a sampler's addressing to an image of integers"
)]
pub trait Filterable: Format {
    /// The channels in the order of memory. Those that the format lacks are unspecified.
    #[doc(hidden)]
    fn __floats(words: [u32; 4]) -> [f32; 4];

    #[doc(hidden)]
    fn __from_floats(floats: [f32; 4]) -> Self::Value;
}

/// One channel. Its texels and values are scalars.
#[derive(Clone, Copy, Debug)]
pub struct R<C>(PhantomData<C>);

/// Two channels.
#[derive(Clone, Copy, Debug)]
pub struct Rg<C>(PhantomData<C>);

/// Four channels.
#[derive(Clone, Copy, Debug)]
pub struct Rgba<C>(PhantomData<C>);

/// Four channels that memory holds as blue, green, red, alpha. Kernels see red first, as in [`Rgba`].
#[derive(Clone, Copy, Debug)]
pub struct Bgra<C>(PhantomData<C>);

/// The usual format of pictures.
pub type Rgba8 = Rgba<Unorm8>;

/// The usual format of displays.
pub type Bgra8 = Bgra<Unorm8>;

fn unpack<C: Channel>(words: [u32; 4]) -> [C::Value; 4] {
    let [a, b, c, d] = words;
    let [a, b, c, d] = if C::__BITS == 8 {
        [a, a >> 8, a >> 16, a >> 24]
    } else if C::__BITS == 16 {
        [a, a >> 16, b, b >> 16]
    } else {
        [a, b, c, d]
    };
    [C::__decode(a), C::__decode(b), C::__decode(c), C::__decode(d)]
}

/// A GPU shifts and adds in one instruction.
fn pack<C: Channel>(a: u32, b: u32, c: u32, d: u32) -> [u32; 4] {
    if C::__BITS == 8 {
        [a + (b << 8) + (c << 16) + (d << 24), 0, 0, 0]
    } else if C::__BITS == 16 {
        [a + (b << 16), c + (d << 16), 0, 0]
    } else {
        [a, b, c, d]
    }
}

impl<C: Channel> Listed for R<C> {}

impl<C: Channel> Format for R<C> {
    type Texel = C::Stored;
    type Value = C::Value;
    const __NAMES: [&'static str; 2] = ["r", C::__NAME];

    fn __from_words(words: [u32; 4]) -> C::Value {
        C::__decode(words[0])
    }

    fn __to_words(value: C::Value) -> [u32; 4] {
        [C::__encode(value), 0, 0, 0]
    }
}

#[diagnostic::do_not_recommend]
impl<C: Channel<Value = f32>> Filterable for R<C> {
    fn __floats(words: [u32; 4]) -> [f32; 4] {
        [C::__decode(words[0]), 0.0, 0.0, 0.0]
    }

    fn __from_floats(floats: [f32; 4]) -> f32 {
        floats[0]
    }
}

impl<C: Channel> Listed for Rg<C> {}

impl<C: Channel> Format for Rg<C> {
    type Texel = [C::Stored; 2];
    type Value = [C::Value; 2];
    const __NAMES: [&'static str; 2] = ["rg", C::__NAME];

    fn __from_words(words: [u32; 4]) -> [C::Value; 2] {
        let [r, g, _, _] = unpack::<C>(words);
        [r, g]
    }

    fn __to_words([r, g]: [C::Value; 2]) -> [u32; 4] {
        pack::<C>(C::__encode(r), C::__encode(g), 0, 0)
    }
}

#[diagnostic::do_not_recommend]
impl<C: Channel<Value = f32>> Filterable for Rg<C> {
    fn __floats(words: [u32; 4]) -> [f32; 4] {
        unpack::<C>(words)
    }

    fn __from_floats([r, g, _, _]: [f32; 4]) -> [f32; 2] {
        [r, g]
    }
}

impl<C: Channel> Listed for Rgba<C> {}

impl<C: Channel> Format for Rgba<C> {
    type Texel = [C::Stored; 4];
    type Value = [C::Value; 4];
    const __NAMES: [&'static str; 2] = ["rgba", C::__NAME];

    fn __from_words(words: [u32; 4]) -> [C::Value; 4] {
        unpack::<C>(words)
    }

    fn __to_words([r, g, b, a]: [C::Value; 4]) -> [u32; 4] {
        pack::<C>(C::__encode(r), C::__encode(g), C::__encode(b), C::__encode(a))
    }
}

#[diagnostic::do_not_recommend]
impl<C: Channel<Value = f32>> Filterable for Rgba<C> {
    fn __floats(words: [u32; 4]) -> [f32; 4] {
        unpack::<C>(words)
    }

    fn __from_floats(floats: [f32; 4]) -> [f32; 4] {
        floats
    }
}

impl<C: Channel> Listed for Bgra<C> {}

impl<C: Channel> Format for Bgra<C> {
    type Texel = [C::Stored; 4];
    type Value = [C::Value; 4];
    const __NAMES: [&'static str; 2] = ["bgra", C::__NAME];

    fn __from_words(words: [u32; 4]) -> [C::Value; 4] {
        let [b, g, r, a] = unpack::<C>(words);
        [r, g, b, a]
    }

    fn __to_words([r, g, b, a]: [C::Value; 4]) -> [u32; 4] {
        pack::<C>(C::__encode(b), C::__encode(g), C::__encode(r), C::__encode(a))
    }
}

#[diagnostic::do_not_recommend]
impl<C: Channel<Value = f32>> Filterable for Bgra<C> {
    fn __floats(words: [u32; 4]) -> [f32; 4] {
        unpack::<C>(words)
    }

    fn __from_floats([b, g, r, a]: [f32; 4]) -> [f32; 4] {
        [r, g, b, a]
    }
}
