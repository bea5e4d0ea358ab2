//! Images and samplers.
//!
//! Each is a small struct that holds its parameter's number, so it goes wherever a value can. An
//! access chooses by that number among the parameters of its type. The choice folds away unless the
//! kernel makes it at run time.

use std::rc::Rc;

use kernel_ir::{
    self as ir, CompareOp, Exit, Id, ImageOp, Inst, Op, ParamId, ParamKind, Primitive, Type, Value,
    abi,
};

use super::memory::Place;
use super::types::Layout;
use super::{Flow, Lowerer};
use crate::front::error::Result;
use crate::front::library::Intrinsic;
use crate::front::ty::{FloatTy, Head, IntTy, Ty};

impl Lowerer<'_> {
    /// The value of an image or sampler parameter, as `library/image.rs` and `kernel-core` lay it out.
    pub(super) fn image_argument(&mut self, id: ParamId, ty: &Ty) -> Result<Place> {
        let &ir::Param { kind, offset, .. } = self.module.signature.param(id);
        let number = self.ir.constant(Type::I32, id.index() as u64);
        let Some(image) = self.module.signature.image(id) else {
            return Ok(Place::Scalars(vec![self.ir.op(Type::I32, Op::Argument(offset)), number]));
        };
        let mut fields = vec![number];
        fields.extend((0..3).map(|axis| match axis < image.dimensions {
            true => self.ir.op(Type::I32, Op::Argument(offset + abi::IMAGE_EXTENT + 4 * axis)),
            false => self.ir.constant(Type::I32, 1),
        }));
        fields.push(self.ir.op(Type::I32, Op::Argument(offset + abi::IMAGE_MODES)));
        fields.push(self.ir.constant(Type::Bool, (kind == ParamKind::Image).into()));
        let layout = self.layout(ty.inner())?;
        let memory = self.own(Place::Scalars(fields), &layout)?;
        Ok(self.reference(memory))
    }

    /// Whether the texture unit serves all of the launch's pairs. See [`abi::ALL_SERVED_PARAM`].
    pub(super) fn all_served(&mut self) -> Result<Value> {
        let params = self.module.signature.params();
        let id = match params.iter().position(|param| param.name == abi::ALL_SERVED_PARAM) {
            Some(position) => ParamId::new(position),
            None => {
                let layout = ir::Layout::Primitive(Primitive::U32);
                self.add_spec(abi::ALL_SERVED_PARAM.into(), layout, vec![0; 4])?
            }
        };
        let word = self.ir.op(Type::I32, Op::Argument(self.module.signature.param(id).offset));
        Ok(self.ir.compare_with(CompareOp::Ne, word, 0))
    }

    /// `texel_load`, `texel_store` or `texture_sample`, on an image of type `ty`.
    pub(super) fn image_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        ty: &Ty,
        args: &[Place],
    ) -> Flow<Place> {
        // No kernel can have an image of any other type.
        let Some(layout) = self.types.image_layout(ty) else {
            return Err(Exit::Unreachable.into());
        };
        let (image, axes, words) =
            (args[0].values()[0], layout.dimensions as usize, layout.words());
        let is_like = |param: &ir::Param| param.layout == ir::Layout::Image(layout);
        let four = |this: &mut Self, head| this.layout(&Ty::array(Ty::leaf(head), 4));
        match intrinsic {
            Intrinsic::TexelLoad => {
                let (at, result) = (&args[1].values()[..axes], four(self, Head::Int(IntTy::U32))?);
                self.choose(image, &is_like, &result, &mut |this, id| {
                    let mut texel = this.access_image(ImageOp::Load, id, at.to_vec(), words);
                    texel.resize(4, this.ir.constant(Type::I32, 0));
                    Ok(Place::Scalars(texel))
                })
            }
            Intrinsic::TexelStore => {
                let operands = [&args[1].values()[..axes], &args[2].values()[..words]].concat();
                let suits = |param: &ir::Param| is_like(param) && param.kind.is_writable();
                let result = self.layout(&Ty::UNIT)?;
                self.choose(image, &suits, &result, &mut |this, id| {
                    Ok(Place::Scalars(this.access_image(ImageOp::Store, id, operands.clone(), 0)))
                })
            }
            _ => {
                let (sampler, at) = (args[1].values()[0], args[2].values());
                let suits = |param: &ir::Param| is_like(param) && !param.kind.is_writable();
                let is_sampler = |param: &ir::Param| param.kind == ParamKind::Sampler;
                let result = four(self, Head::Float(FloatTy::F32))?;
                self.choose(image, &suits, &result, &mut |this, id| {
                    this.choose(sampler, &is_sampler, &result, &mut |this, sampler| {
                        let op = ImageOp::Sample(sampler);
                        Ok(Place::Scalars(this.access_image(op, id, at.to_vec(), 4)))
                    })
                })
            }
        }
    }

    /// Lowers `case` for each parameter that suits, and runs the one that has this number.
    fn choose(
        &mut self,
        number: Value,
        suits: &dyn Fn(&ir::Param) -> bool,
        result: &Rc<Layout>,
        case: &mut dyn FnMut(&mut Self, ParamId) -> Flow<Place>,
    ) -> Flow<Place> {
        let params = self.module.signature.params().iter().enumerate();
        let ids: Vec<_> = params.filter(|(_, param)| suits(param)).map(|(at, _)| at).collect();
        let Some((&last, others)) = ids.split_last() else { return Err(Exit::Unreachable.into()) };
        if others.is_empty() {
            return case(self, ParamId::new(last));
        }
        self.join(result, &mut |this, done| {
            for &id in others {
                let is_chosen = this.ir.compare_with(CompareOp::Eq, number, id as u64);
                this.when(is_chosen, &mut |this| {
                    let value = case(this, ParamId::new(id))?;
                    Err(this.leave(done, value)?.into())
                })?;
            }
            case(this, ParamId::new(last))
        })
    }

    /// Gives `count` results, of the coordinates' type.
    fn access_image(
        &mut self,
        op: ImageOp,
        image: ParamId,
        args: Vec<Value>,
        count: usize,
    ) -> Vec<Value> {
        let (ty, source) = (self.ir.function.ty(args[0]), self.sites.source());
        let results: Vec<_> = (0..count).map(|_| self.ir.function.bound(ty)).collect();
        self.ir.insts.push(Inst::Image { op, image, results: results.clone(), args, source });
        results
    }
}
