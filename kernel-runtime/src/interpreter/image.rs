//! Turns accesses to images into loads and stores, so that the machine and the checker need to know
//! nothing of them.

use kernel_ir::{
    Address, Base, BinaryOp, Builder, CastOp, Def, Exit, Function, ImageOp, Inst, Module, Op,
    ParamId, Region, Root, Signature, SourceId, Type, Value, abi,
};

/// A verified module with its images as memory, in which texels lie in rows.
pub fn lay_out_images(module: &Module) -> Module {
    let mut module = module.clone();
    let mut body = std::mem::take(&mut module.entry.body);
    rewrite(&module.signature, &mut module.entry, &mut body);
    module.entry.body = body;
    module
}

fn rewrite(signature: &Signature, function: &mut Function, region: &mut Region) {
    let mut b = Builder::new(function);
    for mut inst in std::mem::take(&mut region.insts) {
        match inst {
            // No image here has a mode that leads to this.
            Inst::Image { op: ImageOp::Sample(_), .. } => {
                region.exit = Exit::Unreachable;
                break;
            }
            Inst::Image { image, results, args, source, .. } => {
                access(&mut b, signature, image, [&args, &results], source);
            }
            _ => {
                inst.regions_mut(|inner| rewrite(signature, b.function, inner));
                b.insts.push(inst);
            }
        }
    }
    region.insts = b.insts;
}

/// A load has results, and a store has words after its coordinates.
fn access(
    b: &mut Builder,
    signature: &Signature,
    image: ParamId,
    [args, results]: [&[Value]; 2],
    source: SourceId,
) {
    let layout = signature.image(image).expect("the module is verified");
    let (at, words) = args.split_at(layout.dimensions as usize);
    let extent = signature.param(image).offset + abi::IMAGE_EXTENT;
    let mut index = b.resize(at[at.len() - 1], Type::I64, false);
    for axis in (0..at.len() - 1).rev() {
        let side = b.op(Type::I32, Op::Argument(extent + 4 * axis as u32));
        let [side, along] = [side, at[axis]].map(|value| b.resize(value, Type::I64, false));
        let start = b.binary(BinaryOp::Mul, index, side);
        index = b.binary(BinaryOp::Add, start, along);
    }

    let (base, scale) = (Base::Root(Root::Buffer(image)), layout.texel_size());
    let address =
        |word: usize| Address { base, index: Some(index), scale, offset: 4 * word as u32 };
    let ty = match scale {
        1 => Type::I8,
        2 => Type::I16,
        _ => Type::I32,
    };
    for (word, &value) in words.iter().enumerate() {
        let values = vec![b.resize(value, ty, false)];
        b.insts.push(Inst::Store { values, to: address(word), source });
    }
    for (word, &result) in results.iter().enumerate() {
        let loaded = if ty == Type::I32 { result } else { b.function.bound(ty) };
        b.insts.push(Inst::Load { results: vec![loaded], from: address(word), source });
        if loaded != result {
            b.function.values[result].def = Def::Op(Op::Cast(CastOp::ZeroExtend, loaded));
            b.insts.push(Inst::Let(result));
        }
    }
}
