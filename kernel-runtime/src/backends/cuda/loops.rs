//! Records a loop as a conditional node, whose body ends with a kernel that sets the condition.

use std::ptr;
use std::sync::Arc;

use kernel_ir::abi;

use super::Cuda;
use super::api::{LoopApi, call};
use super::context::Context;
use super::graph::Chain;
use super::module::Module;
use super::sys::{
    CUDA_KERNEL_NODE_PARAMS, CUgraphConditionalNodeType, CUgraphNodeParams, CUgraphNodeType,
};
use crate::base::Error;
use crate::driver::Span;

const PTX: &str = include_str!("loops.ptx");

// The PTX spells these out.
const _: () = assert!(
    abi::CLAIM_SIZE == 16
        && abi::CLAIM_FLAG == 0
        && abi::CLAIM_RECORD == 8
        && abi::RECORD_SITE == 0
);

/// A loop whose body is being recorded.
pub(super) struct Loop {
    pub body: Chain,
    context: Context,
    control: Arc<Module>,
    condition: u64,
    /// Its first claim.
    begin: Span,
}

impl Cuda {
    /// The kernel that sets conditions. It must outlive the graphs that have loops.
    pub(super) fn loop_control(&mut self) -> Result<Arc<Module>, Error> {
        if let Some(control) = &self.loop_control {
            return Ok(Arc::clone(control));
        }
        let control = Module::own(self.context, PTX, "control")?;
        Ok(Arc::clone(self.loop_control.insert(Arc::new(control))))
    }
}

impl Loop {
    /// Adds a loop at the end of `outer`.
    ///
    /// # Safety
    ///
    /// The context is current, and the claim is as [`Command::Begin`](crate::driver::Command::Begin) has it.
    pub unsafe fn begin(
        context: Context,
        control: Arc<Module>,
        outer: &mut Chain,
        begin: Span,
    ) -> Result<Loop, Error> {
        let (api, mut condition) = (context.api, 0);
        let LoopApi { create_condition, add_node } =
            api.loops.expect("only then are loops recorded");
        // SAFETY: the pointer is to a local, and the graph is live.
        let status = unsafe { create_condition(&mut condition, outer.graph, context.handle, 0, 0) };
        api.check("cuGraphConditionalHandleCreate", status)?;
        // A condition's default is assigned once for each replay, which is too seldom for a loop inside another.
        // SAFETY: the caller vouches for the claim, and with no flag the kernel uses nothing else.
        unsafe { decide(context, &control, outer, [condition, begin.address, 0, 0, 0])? };
        let mut params = CUgraphNodeParams {
            kind: CUgraphNodeType::CU_GRAPH_NODE_TYPE_CONDITIONAL,
            reserved: [0; _],
            condition,
            conditional_kind: CUgraphConditionalNodeType::CU_GRAPH_COND_TYPE_WHILE,
            body_count: 1,
            bodies: ptr::null_mut(),
            context: context.handle,
            unused: [0; _],
        };
        // SAFETY: the parameters have the driver's layout.
        outer.append(|node, graph, after, count| unsafe {
            api.check("cuGraphAddNode", add_node(node, graph, after, count, &mut params))
        })?;
        // SAFETY: the driver has pointed it at the one body, which the node owns.
        let body = Chain::new(unsafe { params.bodies.read() });
        Ok(Loop { body, context, control, condition, begin })
    }

    /// # Safety
    ///
    /// The context is current, and the arguments are as [`Command::Repeat`](crate::driver::Command::Repeat) has them.
    pub unsafe fn end(mut self, claim: Span, flag: Span, limit: usize) -> Result<(), Error> {
        let arguments =
            [self.condition, self.begin.address, claim.address, flag.address, limit as u64];
        // SAFETY: the caller's promise.
        unsafe { decide(self.context, &self.control, &mut self.body, arguments) }
    }
}

/// Adds a launch of the control kernel.
///
/// # Safety
///
/// The arguments are as `loops.ptx` takes them.
unsafe fn decide(
    context: Context,
    control: &Module,
    chain: &mut Chain,
    mut arguments: [u64; 5],
) -> Result<(), Error> {
    let mut block = arguments.as_mut_ptr().cast();
    let params = CUDA_KERNEL_NODE_PARAMS {
        function: control.entry,
        groups: [1; 3],
        group: [32, 1, 1],
        shared: 0,
        params: &mut block,
        extra: ptr::null_mut(),
    };
    // SAFETY: the driver copies the arguments, for which the caller vouches.
    let added = chain.append(|node, graph, after, count| unsafe {
        call!(context.api, cuGraphAddKernelNode(node, graph, after, count, &params))
    });
    added.map(drop)
}
