//! Runs a few instructions by themselves, to learn what Vulkan leaves to the driver.

use std::ffi::CString;

use ash::vk;
use kernel_ir::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, MemoryModel, Op, StorageClass, Word, text,
};

use super::Vulkan;
use super::pace::Load;
use super::spirv::{self, Editor, Pushed};
use crate::base::Error;

const ENTRY: &str = "main";

/// The threads of a probe, which are one group.
#[derive(Clone, Copy)]
pub(super) enum Threads {
    Any(u32),
    /// A whole subgroup, under Vulkan's memory model.
    Subgroup(u32),
}

/// A shader whose body is being written. Its one argument is an array of integers.
pub(super) struct Probe {
    pub editor: Editor,
    /// The 32-bit number of the thread.
    pub thread: Word,
    threads: Threads,
    memory: Word,
    element_pointer: Word,
}

impl Probe {
    pub fn new(threads: Threads, element_bits: u32) -> Probe {
        let mut e = Editor::default();
        e.require(Capability::Shader);
        e.require(Capability::PhysicalStorageBufferAddresses);
        let (count, number, model) = match threads {
            Threads::Any(count) => (count, BuiltIn::LocalInvocationIndex, MemoryModel::GLSL450),
            Threads::Subgroup(count) => {
                e.require(Capability::GroupNonUniform);
                e.require(Capability::VulkanMemoryModel);
                (count, BuiltIn::SubgroupLocalInvocationId, MemoryModel::Vulkan)
            }
        };
        let (word, element) = (e.int(32), e.int(element_bits));
        let array = e.ty(Op::TypeRuntimeArray, &[element]);
        let block = e.ty(Op::TypeStruct, &[array]);
        let [block_pointer, element_pointer] = [block, element]
            .map(|ty| e.ty(Op::TypePointer, &[StorageClass::PhysicalStorageBuffer as Word, ty]));
        // As a kernel's, they are words. The first two are an address, as a claim's is.
        let two = e.word(2);
        let words = e.ty(Op::TypeArray, &[word, two]);
        let arguments = e.ty(Op::TypeStruct, &[words]);
        e.decorate(words, Decoration::ArrayStride, &[4]);
        let variables = [(StorageClass::Input, word), (StorageClass::PushConstant, arguments)];
        let [input, pushed] = variables.map(|(class, ty)| {
            let pointer = e.ty(Op::TypePointer, &[class as Word, ty]);
            e.op(Op::Variable, pointer, &[class as Word])
        });
        e.decorate(input, Decoration::BuiltIn, &[number as Word]);
        e.decorate(array, Decoration::ArrayStride, &[element_bits / 8]);
        for block in [block, arguments] {
            e.decorate(block, Decoration::Block, &[]);
            e.put(Op::MemberDecorate, &[block, 0, Decoration::Offset as Word, 0]);
        }

        let void = e.ty(Op::TypeVoid, &[]);
        let signature = e.ty(Op::TypeFunction, &[void]);
        let (main, start) =
            (e.op(Op::Function, void, &[FunctionControl::NONE.bits(), signature]), e.id());
        e.put(Op::MemoryModel, &[AddressingModel::PhysicalStorageBuffer64 as Word, model as Word]);
        let point =
            [vec![ExecutionModel::GLCompute as Word, main], text(ENTRY), vec![input, pushed]];
        e.put(Op::EntryPoint, &point.concat());
        e.put(Op::ExecutionMode, &[main, ExecutionMode::LocalSize as Word, count, 1, 1]);
        e.put(Op::Label, &[start]);
        let thread = e.op(Op::Load, word, &[input]);
        let halves = [0, 4].map(|offset| Pushed(pushed).word(&mut e, offset));
        let (pair, long) = (e.ty(Op::TypeVector, &[word, 2]), e.int(64));
        let halves = e.op(Op::CompositeConstruct, pair, &halves);
        let address = e.op(Op::Bitcast, long, &[halves]);
        let memory = e.op(Op::ConvertUToPtr, block_pointer, &[address]);
        Probe { editor: e, thread, threads, memory, element_pointer }
    }

    /// A pointer to the array's element `thread * stride + offset`.
    pub fn element(&mut self, stride: u32, offset: u32) -> Word {
        let e = &mut self.editor;
        let (word, [zero, stride, offset]) = (e.int(32), [0, stride, offset].map(|it| e.word(it)));
        let first = e.op(Op::IMul, word, &[self.thread, stride]);
        let index = e.op(Op::IAdd, word, &[first, offset]);
        e.op(Op::AccessChain, self.element_pointer, &[self.memory, zero, index])
    }
}

impl Vulkan {
    /// Runs a probe, under the modes that kernels have, on a copy of `memory`, and copies that back.
    pub(super) fn probe(&mut self, probe: Probe, memory: &mut [u8]) -> Result<(), Error> {
        // A timeout here leaks nothing, unlike one while the probe is queued.
        self.stream.wait_idle()?;
        let Probe { mut editor, threads, .. } = probe;
        editor.put(Op::Return, &[]);
        editor.put(Op::FunctionEnd, &[]);
        let words = spirv::finish(editor, &self.context.offer, false);
        let lanes = if let Threads::Subgroup(lanes) = threads { Some(lanes) } else { None };
        let (mapped, len) = (self.memory.allocate_mapped(memory.len() as u64)?, memory.len());
        let pushed = mapped.span.address.to_le_bytes();
        let entry = CString::new(ENTRY).expect("it has no zero");
        let (pipeline, layout) =
            (self.pipelines.create(&words, &entry, lanes)?, self.pipelines.layout);
        // SAFETY: the mapping is new and has this length. The buffer is recording, and a probe keeps to its memory.
        unsafe {
            mapped.host.as_ptr().copy_from_nonoverlapping(memory.as_ptr(), len);
            self.stream.run(Load::Bytes(len as u64), |device, buffer| {
                device.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::COMPUTE, pipeline);
                device.cmd_push_constants(
                    buffer,
                    layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    &pushed,
                );
                device.cmd_dispatch(buffer, 1, 1, 1);
            })?;
        }
        self.stream.wait_idle()?;
        // SAFETY: the pipeline's one dispatch has finished.
        unsafe {
            self.context.device.destroy_pipeline(pipeline, None);
            mapped.host.as_ptr().copy_to_nonoverlapping(memory.as_mut_ptr(), len);
        }
        self.memory.free(&self.stream, mapped.span);
        Ok(())
    }
}
