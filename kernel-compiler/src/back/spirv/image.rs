//! Texels through storage images of plain words, and samples through combined image samplers.

use kernel_ir::spirv::{Capability, Decoration, Dim, ImageFormat, ImageOperands, Op, Word};
use kernel_ir::{Id, ImageLayout, ImageOp, ParamId, Texture, Type, Value};

use super::function::FunctionWriter;
use super::writer::{Global, ModuleWriter, Shape};

/// The type of a storage image in some format, or of a sampled image if that is `Unknown`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ImageShape {
    dimensions: u32,
    format: ImageFormat,
}

impl ImageShape {
    /// The view in which each texel is as many unsigned bits, whatever they mean.
    fn storage(layout: ImageLayout) -> Self {
        let format = match layout.texel_size() {
            1 => ImageFormat::R8ui,
            2 => ImageFormat::R16ui,
            4 => ImageFormat::R32ui,
            8 => ImageFormat::Rg32ui,
            _ => ImageFormat::Rgba32ui,
        };
        ImageShape { dimensions: layout.dimensions, format }
    }

    /// The operands of its `OpTypeImage`.
    pub fn declare(self, module: &mut ModuleWriter) -> Vec<Word> {
        let is_sampled = self.format == ImageFormat::Unknown;
        if self.dimensions == 1 {
            module.require(if is_sampled { Capability::Sampled1D } else { Capability::Image1D });
        }
        if matches!(self.format, ImageFormat::R8ui | ImageFormat::R16ui | ImageFormat::Rg32ui) {
            module.require(Capability::StorageImageExtendedFormats);
        }
        let (scalar, usage) = if is_sampled { (Type::F32, 1) } else { (Type::I32, 2) };
        let dim = [Dim::Dim1D, Dim::Dim2D, Dim::Dim3D][self.dimensions as usize - 1];
        let mut operands = vec![module.register(scalar), dim as Word];
        // It has no depth, layers or further samples.
        operands.extend([0, 0, 0, usage]);
        operands.push(self.format as Word);
        operands
    }
}

impl FunctionWriter<'_> {
    pub(super) fn image(&mut self, op: ImageOp, image: ParamId, results: &[Value], args: &[Value]) {
        let layout = self.legal.module.signature.image(image).expect("the module is verified");
        let (ty, args) = (self.function.ty(args[0]), self.value_list(args));
        let (at, words) = args.split_at(layout.dimensions as usize);
        let at = self.pack(ty, at);
        let (op, operands) = match op {
            ImageOp::Sample(sampler) => {
                let mut operands = vec![self.texture(Texture { image, sampler }, layout), at];
                let level = self.code.module.constant(Type::F32, 0);
                operands.extend([ImageOperands::LOD.bits(), level]);
                (Op::ImageSampleExplicitLod, operands)
            }
            ImageOp::Load => {
                let mut operands = vec![self.surface(image, layout), at];
                operands.extend(self.texel_access(image, self.legal.pinned.contains(results)));
                (Op::ImageRead, operands)
            }
            ImageOp::Store => {
                let mut operands = vec![self.surface(image, layout), at, self.pack(ty, words)];
                operands.extend(self.texel_access(image, false));
                return self.code.statement(Op::ImageWrite, &operands);
            }
        };
        let lane = self.code.module.register(ty);
        let vector = self.code.module.ty(Shape::Vector(lane, 4));
        let texel = self.code.instruction(op, vector, &operands);
        for (index, &result) in results.iter().enumerate() {
            let word = self.code.extract(ty, texel, index);
            self.values.insert(result, word);
        }
    }

    /// A scalar, or a vector of several.
    fn pack(&mut self, ty: Type, words: &[Word]) -> Word {
        if let [word] = *words {
            return word;
        }
        let lane = self.code.module.register(ty);
        let vector = self.code.module.ty(Shape::Vector(lane, words.len() as u32));
        self.code.instruction(Op::CompositeConstruct, vector, words)
    }

    fn texture(&mut self, texture: Texture, layout: ImageLayout) -> Word {
        let shape = ImageShape { dimensions: layout.dimensions, format: ImageFormat::Unknown };
        let image = self.code.module.ty(Shape::Image(shape));
        let ty = self.code.module.ty(Shape::SampledImage(image));
        let binding = self.legal.module.signature.texture_binding(texture);
        let variable = self.code.module.global(Global::Descriptor(binding), |_| (ty, None));
        self.code.instruction(Op::Load, ty, &[variable])
    }

    fn surface(&mut self, image: ParamId, layout: ImageLayout) -> Word {
        let (module, mut is_new) = (&mut *self.code.module, false);
        let ty = module.ty(Shape::Image(ImageShape::storage(layout)));
        let variable = module.global(Global::Descriptor(image.index() as u32), |_| {
            is_new = true;
            (ty, None)
        });
        if is_new && !self.legal.module.signature.param(image).kind.is_writable() {
            module.decorate(variable, Decoration::NonWritable, None);
        } else if is_new && !module.uses.memory_model && self.legal.pinned.reaches_image(image) {
            // Only Vulkan's memory model can say this of one load.
            module.decorate(variable, Decoration::Volatile, None);
        }
        self.code.instruction(Op::Load, ty, &[variable])
    }

    /// What makes barriers order an access, and keeps a pinned load from being repeated.
    fn texel_access(&self, image: ParamId, is_pinned: bool) -> Option<Word> {
        let is_writable = self.legal.module.signature.param(image).kind.is_writable();
        let mut flags = ImageOperands::NON_PRIVATE_TEXEL;
        flags.set(ImageOperands::VOLATILE_TEXEL, is_pinned);
        (is_writable && self.code.module.uses.memory_model).then(|| flags.bits())
    }
}
