//! wgpu's names for an image's layout.

use kernel_ir::{ChannelOrder, ChannelType, ImageLayout};
use wgpu::{TextureDimension, TextureFormat as F};

pub fn format(layout: ImageLayout) -> Option<F> {
    if layout.order == ChannelOrder::Bgra {
        return (layout.channel == ChannelType::Unorm8).then_some(F::Bgra8Unorm);
    }
    let formats = match layout.channel {
        ChannelType::Unorm8 => [F::R8Unorm, F::Rg8Unorm, F::Rgba8Unorm],
        ChannelType::Snorm8 => [F::R8Snorm, F::Rg8Snorm, F::Rgba8Snorm],
        ChannelType::Unorm16 => [F::R16Unorm, F::Rg16Unorm, F::Rgba16Unorm],
        ChannelType::Snorm16 => [F::R16Snorm, F::Rg16Snorm, F::Rgba16Snorm],
        ChannelType::U8 => [F::R8Uint, F::Rg8Uint, F::Rgba8Uint],
        ChannelType::I8 => [F::R8Sint, F::Rg8Sint, F::Rgba8Sint],
        ChannelType::U16 => [F::R16Uint, F::Rg16Uint, F::Rgba16Uint],
        ChannelType::I16 => [F::R16Sint, F::Rg16Sint, F::Rgba16Sint],
        ChannelType::U32 => [F::R32Uint, F::Rg32Uint, F::Rgba32Uint],
        ChannelType::I32 => [F::R32Sint, F::Rg32Sint, F::Rgba32Sint],
        ChannelType::F16 => [F::R16Float, F::Rg16Float, F::Rgba16Float],
        ChannelType::F32 => [F::R32Float, F::Rg32Float, F::Rgba32Float],
        _ => return None,
    };
    Some(formats[layout.order.count().ilog2() as usize])
}

pub fn dimension(layout: ImageLayout) -> TextureDimension {
    [TextureDimension::D1, TextureDimension::D2, TextureDimension::D3]
        [layout.dimensions as usize - 1]
}
