//! Images and samplers: their types, and what a kernel does with them.
//!
//! The IR moves a texel's raw bits and asks the texture unit for samples, and no more. Bounds
//! checks, the conversion of formats and the exact filter are written in the kernel language.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::op::named;
use crate::{Id, Inst, Layout, Module, ParamId, ParamKind, Signature, abi};

named! {
    /// How one channel of a texel is stored.
    #[non_exhaustive]
    #[derive(Serialize, Deserialize)]
    ChannelType {
        /// A `u8` that stands for 0 to 1.
        Unorm8 = "unorm8",
        /// An `i8` that stands for -1 to 1.
        Snorm8 = "snorm8",
        /// A `u16` that stands for 0 to 1.
        Unorm16 = "unorm16",
        /// An `i16` that stands for -1 to 1.
        Snorm16 = "snorm16",
        U8 = "u8",
        I8 = "i8",
        U16 = "u16",
        I16 = "i16",
        U32 = "u32",
        I32 = "i32",
        F16 = "f16",
        F32 = "f32",
    }
}

impl ChannelType {
    /// Bytes.
    pub fn size(self) -> u32 {
        use ChannelType::*;
        match self {
            Unorm8 | Snorm8 | U8 | I8 => 1,
            Unorm16 | Snorm16 | U16 | I16 | F16 => 2,
            U32 | I32 | F32 => 4,
        }
    }

    /// Whether it is an integer that stands for a fraction.
    pub fn is_normalized(self) -> bool {
        use ChannelType::*;
        matches!(self, Unorm8 | Snorm8 | Unorm16 | Snorm16)
    }

    /// Whether kernels see an integer, as opposed to an `f32`.
    pub fn is_integer(self) -> bool {
        use ChannelType::*;
        matches!(self, U8 | I8 | U16 | I16 | U32 | I32)
    }
}

named! {
    /// A texel's channels, in the order of memory.
    #[non_exhaustive]
    #[derive(Serialize, Deserialize)]
    ChannelOrder {
        R = "r",
        Rg = "rg",
        Rgba = "rgba",
        Bgra = "bgra",
    }
}

impl ChannelOrder {
    /// The number of channels.
    pub fn count(self) -> u32 {
        match self {
            ChannelOrder::R => 1,
            ChannelOrder::Rg => 2,
            ChannelOrder::Rgba | ChannelOrder::Bgra => 4,
        }
    }
}

/// The type of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageLayout {
    /// 1, 2 or 3.
    pub dimensions: u32,
    /// The channels.
    pub order: ChannelOrder,
    /// The type of each.
    pub channel: ChannelType,
}

impl ImageLayout {
    /// Bytes in a texel.
    pub fn texel_size(self) -> u32 {
        self.order.count() * self.channel.size()
    }

    /// The `I32`s that hold a texel's bits.
    #[doc(hidden)]
    pub fn words(self) -> usize {
        self.texel_size().div_ceil(4) as usize
    }
}

/// The type as Rust spells it.
impl fmt::Display for ImageLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ImageLayout { dimensions, order, channel } = *self;
        match channel.is_normalized() {
            true => write!(f, "Image{dimensions}d<{order:?}<{channel:?}>>"),
            false => write!(f, "Image{dimensions}d<{order:?}<{}>>", channel.name()),
        }
    }
}

/// What an [`Inst::Image`] does. Its first operands are a coordinate for each dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageOp {
    /// Gives the bits of the texel at `I32` coordinates that are in bounds, as little-endian `I32`s.
    /// A texel of one or two bytes is zero-extended. A writable image is as racy as a buffer.
    Load,
    /// Takes a texel's bits after its coordinates, under `Load`'s rules.
    Store,
    /// Gives four `F32`s, in the order of memory, from a read-only image at `F32` coordinates. It
    /// runs only if the image's [`IMAGE_MODES`](abi::IMAGE_MODES) has this sampler parameter's mode.
    Sample(ParamId),
}

/// A read-only image and a sampler, which GPUs bind as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Texture {
    /// The image parameter.
    pub image: ParamId,
    /// The sampler parameter.
    pub sampler: ParamId,
}

impl Signature {
    /// An image parameter's type.
    #[doc(hidden)]
    pub fn image(&self, id: ParamId) -> Option<ImageLayout> {
        match self.params().get(id.index())?.layout {
            Layout::Image(layout) => Some(layout),
            _ => None,
        }
    }

    /// Where a texture's handle stands in the argument block.
    #[doc(hidden)]
    pub fn texture_offset(&self, texture: Texture) -> u32 {
        self.block_size() - abi::TEXTURE_SIZE * (self.texture_count() - self.number(texture))
    }

    /// A texture's binding in Vulkan's descriptor set. An image's own is its parameter's position.
    #[doc(hidden)]
    pub fn texture_binding(&self, texture: Texture) -> u32 {
        self.params().len() as u32 + self.number(texture)
    }

    /// How many textures the parameters can form.
    pub(crate) fn texture_count(&self) -> u32 {
        let all = self.params().len();
        self.count(ParamKind::Image, all) * self.count(ParamKind::Sampler, all)
    }

    fn number(&self, Texture { image, sampler }: Texture) -> u32 {
        let samplers = self.count(ParamKind::Sampler, self.params().len());
        self.count(ParamKind::Image, image.index()) * samplers
            + self.count(ParamKind::Sampler, sampler.index())
    }

    /// The parameters of one kind among the first few.
    fn count(&self, kind: ParamKind, first: usize) -> u32 {
        self.params()[..first].iter().filter(|param| param.kind == kind).count() as u32
    }
}

/// What a launch must bind besides the argument block.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageUses {
    /// The images whose texels are loaded or stored.
    pub surfaces: Vec<ParamId>,
    /// The pairs that are sampled.
    pub textures: Vec<Texture>,
}

impl ImageUses {
    /// Those of a module, which cover those of each variant that is scheduled from it.
    pub fn of(module: &Module) -> ImageUses {
        let mut uses = ImageUses::default();
        module.entry.body.walk(&mut |inst| match *inst {
            Inst::Image { op: ImageOp::Sample(sampler), image, .. } => {
                let texture = Texture { image, sampler };
                if !uses.textures.contains(&texture) {
                    uses.textures.push(texture);
                }
            }
            Inst::Image { image, .. } if !uses.surfaces.contains(&image) => {
                uses.surfaces.push(image)
            }
            _ => {}
        });
        uses
    }

    /// Whether there is nothing to bind.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.surfaces.is_empty() && self.textures.is_empty()
    }
}
