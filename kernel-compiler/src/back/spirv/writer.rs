//! What stands outside the functions: capabilities, types, constants and global variables.

use kernel_ir::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, FPEncoding,
    MemoryModel, Op, StorageClass, Word, append, header, text,
};
use kernel_ir::{FunctionId, IdMap, SharedId, TableId, Type};
use rustc_hash::FxHashMap;

use super::cooperation::Uses;
use super::image::ImageShape;
use super::tables::LargeTables;

/// A SPIR-V type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Void,
    Bool,
    Int(u32),
    Float(u32),
    BFloat,
    /// A cooperative matrix, by the ids of its entries' type, scope, rows, columns and use.
    Matrix([Word; 5]),
    Vector(Word, u32),
    Array(Word, u32),
    /// An array of 32-bit words with an explicit layout.
    Words(u32),
    Struct(Vec<Word>),
    /// An interface block with one member.
    Block {
        member: Word,
        read_only: bool,
    },
    Pointer(StorageClass, Word),
    Image(ImageShape),
    SampledImage(Word),
    Function {
        result: Word,
        params: Vec<Word>,
    },
}

/// A global variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Global {
    BuiltIn(BuiltIn),
    PushConstants,
    /// A small table, as an array of one type.
    Table(TableId, Type),
    Shared(SharedId),
    /// An image, at this binding of set 0.
    Descriptor(u32),
}

/// Collects a module, declaring each type, constant and variable when it is first asked for.
#[derive(Default)]
pub(super) struct ModuleWriter {
    pub uses: Uses,
    /// The source of each access that [`structure`](super::structure) added.
    pub detours: Option<kernel_ir::SourceId>,
    pub functions: IdMap<FunctionId, Word>,
    /// The function that records a fault, for each number of values.
    pub recorders: FxHashMap<usize, Word>,
    pub large_tables: LargeTables,
    /// The finished functions.
    pub code: Vec<Word>,
    spec_constants: FxHashMap<u32, Word>,
    names: Vec<Word>,
    annotations: Vec<Word>,
    declarations: Vec<Word>,
    last_id: Word,
    capabilities: Vec<Capability>,
    shapes: FxHashMap<Shape, Word>,
    /// The register type for each IR type. Nearly every instruction asks, and hashing is slow.
    registers: [Option<Word>; Type::Ptr as usize],
    constants: FxHashMap<(Word, u64), Word>,
    globals: FxHashMap<Global, Word>,
    interface: Vec<Word>,
    glsl: Option<Word>,
}

impl ModuleWriter {
    /// A new id.
    pub fn id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    /// The type in which a value is computed. Narrow integers are zero-extended to 32 bits.
    pub fn register(&mut self, ty: Type) -> Word {
        if let Some(word) = self.registers[ty as usize] {
            return word;
        }
        let word = self.ty(match ty {
            Type::Bool => Shape::Bool,
            Type::F32 | Type::F64 => Shape::Float(ty.bits()),
            _ => Shape::Int(ty.bits().max(32)),
        });
        *self.registers[ty as usize].insert(word)
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.ty(Shape::Pointer(class, pointee))
    }

    pub fn ty(&mut self, shape: Shape) -> Word {
        if let Some(&word) = self.shapes.get(&shape) {
            return word;
        }
        let (op, operands) = match &shape {
            Shape::Void => (Op::TypeVoid, Vec::new()),
            Shape::Bool => (Op::TypeBool, Vec::new()),
            Shape::Int(bits) => (Op::TypeInt, vec![*bits, 0]),
            Shape::Float(bits) => (Op::TypeFloat, vec![*bits]),
            Shape::BFloat => (Op::TypeFloat, vec![16, FPEncoding::BFloat16KHR as Word]),
            Shape::Matrix(operands) => (Op::TypeCooperativeMatrixKHR, operands.to_vec()),
            Shape::Vector(lane, len) => (Op::TypeVector, vec![*lane, *len]),
            Shape::Array(element, len) => (Op::TypeArray, vec![*element, self.word(*len)]),
            Shape::Words(len) => (Op::TypeArray, vec![self.register(Type::I32), self.word(*len)]),
            Shape::Struct(members) => (Op::TypeStruct, members.clone()),
            Shape::Block { member, .. } => (Op::TypeStruct, vec![*member]),
            Shape::Pointer(class, pointee) => (Op::TypePointer, vec![*class as Word, *pointee]),
            Shape::Image(image) => (Op::TypeImage, image.declare(self)),
            Shape::SampledImage(image) => (Op::TypeSampledImage, vec![*image]),
            Shape::Function { result, params } => {
                (Op::TypeFunction, [&[*result], &params[..]].concat())
            }
        };
        let word = self.declare(op, None, &operands);
        match shape {
            // Narrow integers are only ever loaded from buffers, stored there and converted.
            Shape::Int(8) => self.capabilities.push(Capability::StorageBuffer8BitAccess),
            Shape::Int(16) => self.capabilities.push(Capability::StorageBuffer16BitAccess),
            Shape::Int(64) => self.capabilities.push(Capability::Int64),
            Shape::Float(64) => self.capabilities.push(Capability::Float64),
            Shape::Words(_) => self.decorate(word, Decoration::ArrayStride, Some(4)),
            Shape::Block { read_only, .. } => {
                self.decorate(word, Decoration::Block, None);
                self.decorate_member(word, Decoration::Offset, Some(0));
                if read_only {
                    self.decorate_member(word, Decoration::NonWritable, None);
                    self.decorate_member(word, Decoration::Restrict, None);
                }
            }
            _ => {}
        }
        self.shapes.insert(shape, word);
        word
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Word {
        let register = self.register(ty);
        if let Some(&word) = self.constants.get(&(register, bits)) {
            return word;
        }
        let (op, operands) = match ty {
            Type::Bool if bits == 0 => (Op::ConstantFalse, Vec::new()),
            Type::Bool => (Op::ConstantTrue, Vec::new()),
            Type::I64 | Type::F64 => (Op::Constant, vec![bits as Word, (bits >> 32) as Word]),
            _ => (Op::Constant, vec![bits as Word]),
        };
        let word = self.declare(op, Some(register), &operands);
        self.constants.insert((register, bits), word);
        word
    }

    /// The `u32` specialization constant with this id.
    pub fn spec_constant(&mut self, id: u32, default: u32) -> Word {
        if let Some(&word) = self.spec_constants.get(&id) {
            return word;
        }
        let ty = self.register(Type::I32);
        let word = self.declare(Op::SpecConstant, Some(ty), &[default]);
        self.decorate(word, Decoration::SpecId, Some(id));
        self.spec_constants.insert(id, word);
        word
    }

    /// The type of an array that holds as many bytes as a specialization constant says.
    pub fn sized_array(&mut self, element: Word, stride: u32, bytes: Word) -> Word {
        let (ty, mut len) = (self.register(Type::I32), bytes);
        for (op, operand) in [(Op::IAdd, stride - 1), (Op::UDiv, stride)] {
            let operands = [op as Word, len, self.word(operand)];
            len = self.declare(Op::SpecConstantOp, Some(ty), &operands);
        }
        self.declare(Op::TypeArray, None, &[element, len])
    }

    /// A 32-bit integer constant.
    pub fn word(&mut self, bits: u32) -> Word {
        self.constant(Type::I32, bits.into())
    }

    /// A constant array of elements of type `element`, and its type.
    pub fn array(&mut self, element: Word, elements: &[Word]) -> (Word, Word) {
        let ty = self.ty(Shape::Array(element, elements.len() as u32));
        (self.declare(Op::ConstantComposite, Some(ty), elements), ty)
    }

    /// A global variable. The first time, `contents` gives its type and its initial value, if any.
    pub fn global(
        &mut self,
        global: Global,
        contents: impl FnOnce(&mut Self) -> (Word, Option<Word>),
    ) -> Word {
        if let Some(&word) = self.globals.get(&global) {
            return word;
        }
        let class = match global {
            Global::BuiltIn(_) => StorageClass::Input,
            Global::PushConstants => StorageClass::PushConstant,
            Global::Table(..) => StorageClass::Private,
            Global::Shared(_) => StorageClass::Workgroup,
            Global::Descriptor(_) => StorageClass::UniformConstant,
        };
        let (ty, initial) = contents(self);
        let pointer = self.pointer(class, ty);
        let operands = [&[class as Word], initial.as_slice()].concat();
        let word = self.declare(Op::Variable, Some(pointer), &operands);
        match global {
            Global::BuiltIn(name) => self.decorate(word, Decoration::BuiltIn, Some(name as Word)),
            // This is what lets a driver keep one copy for all threads.
            Global::Table(..) => self.decorate(word, Decoration::NonWritable, None),
            Global::Descriptor(binding) => {
                self.decorate(word, Decoration::DescriptorSet, Some(0));
                self.decorate(word, Decoration::Binding, Some(binding));
            }
            Global::PushConstants | Global::Shared(_) => {}
        }
        self.globals.insert(global, word);
        self.interface.push(word);
        word
    }

    /// The `GLSL.std.450` instruction set.
    pub fn glsl(&mut self) -> Word {
        if let Some(word) = self.glsl {
            return word;
        }
        let word = self.id();
        *self.glsl.insert(word)
    }

    pub fn decorate(&mut self, target: Word, decoration: Decoration, value: Option<Word>) {
        let operands = [&[target, decoration as Word], value.as_slice()].concat();
        append(&mut self.annotations, Op::Decorate, &operands);
    }

    fn decorate_member(&mut self, block: Word, decoration: Decoration, value: Option<Word>) {
        let operands = [&[block, 0, decoration as Word], value.as_slice()].concat();
        append(&mut self.annotations, Op::MemberDecorate, &operands);
    }

    fn declare(&mut self, op: Op, ty: Option<Word>, operands: &[Word]) -> Word {
        let word = self.id();
        append(&mut self.declarations, op, &[ty.as_slice(), &[word], operands].concat());
        word
    }

    pub fn name(&mut self, word: Word, name: &str) {
        append(&mut self.names, Op::Name, &[vec![word], text(name)].concat());
    }

    /// The module's words, with `entry` as its entry point.
    pub fn finish(mut self, entry: Word, name: &str, [x, y, z]: [u32; 3]) -> Vec<u32> {
        let mut memory_model = MemoryModel::GLSL450;
        if self.uses.memory_model {
            self.require(Capability::VulkanMemoryModel);
            memory_model = MemoryModel::Vulkan;
        }
        let mut strings = Vec::new();
        for table in self.large_tables.texts() {
            self.last_id += 1;
            append(&mut strings, Op::String, &[vec![self.last_id], text(&table)].concat());
        }

        let (mut words, mut extensions) = (header(self.last_id).to_vec(), Vec::new());
        let always = [Capability::Shader, Capability::PhysicalStorageBufferAddresses];
        for capability in always.into_iter().chain(self.capabilities) {
            append(&mut words, Op::Capability, &[capability as Word]);
            let extension = match capability {
                Capability::CooperativeMatrixKHR => "SPV_KHR_cooperative_matrix",
                Capability::BFloat16TypeKHR => "SPV_KHR_bfloat16",
                _ => continue,
            };
            append(&mut extensions, Op::Extension, &text(extension));
        }
        words.extend(extensions);
        if let Some(word) = self.glsl {
            append(&mut words, Op::ExtInstImport, &[vec![word], text("GLSL.std.450")].concat());
        }
        let model = [AddressingModel::PhysicalStorageBuffer64 as Word, memory_model as Word];
        append(&mut words, Op::MemoryModel, &model);
        let point = [vec![ExecutionModel::GLCompute as Word, entry], text(name), self.interface];
        append(&mut words, Op::EntryPoint, &point.concat());
        append(&mut words, Op::ExecutionMode, &[entry, ExecutionMode::LocalSize as Word, x, y, z]);
        [words, strings, self.names, self.annotations, self.declarations, self.code].concat()
    }
}
