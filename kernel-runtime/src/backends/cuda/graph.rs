//! Records commands as a CUDA graph: a chain of nodes, each of which can be changed in place.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use super::Cuda;
use super::api::{Status, call};
use super::context::Context;
use super::loops::Loop;
use super::module::Module;
use super::sys::{
    CUDA_KERNEL_NODE_PARAMS, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS, CUgraph, CUgraphExec,
    CUgraphNode, CUmemorytype, CopySide,
};
use crate::base::Error;
use crate::driver::{Command, Job, Loops, Recorder, Recording, Span};

struct Graph {
    context: Context,
    /// Kept because its nodes name those of `executable`.
    template: CUgraph,
    executable: CUgraphExec,
    commands: Vec<Recorded>,
}

/// A graph, or a loop's body, that is being recorded.
pub(super) struct Chain {
    pub graph: CUgraph,
    last: Option<CUgraphNode>,
}

struct Recorded {
    /// `None` for a command that is not one node.
    node: Option<CUgraphNode>,
    module: Option<Arc<Module>>,
}

// SAFETY: the handles may be used from any thread. They are used only under the queue's lock, and
// when the last owner drops them.
unsafe impl Send for Graph {}
// SAFETY: as above.
unsafe impl Sync for Graph {}

impl Recorder for Cuda {
    unsafe fn record(&mut self, commands: &mut [Command]) -> Result<Recording, Error> {
        let context = self.context;
        let (api, _current) = (context.api, context.enter()?);
        let mut graph = Graph::new(context)?;
        let (mut outermost, mut loops) = (Chain::new(graph.template), Vec::<Loop>::new());
        for command in commands {
            let chain = loops.last_mut().map_or(&mut outermost, |innermost| &mut innermost.body);
            let mut recorded = Recorded { node: None, module: None };
            match command {
                Command::Launch { job, block } => {
                    let module = Arc::clone(self.module(job)?);
                    self.images.bind(api, job, block)?;
                    job.split(self.max_groups, block, |block, groups| {
                        let mut block = block.as_mut_ptr().cast();
                        let params = launch(job, &module, groups, &mut block);
                        // SAFETY: the driver copies the block, for which the caller vouches.
                        let node = chain.append(|node, graph, after, count| unsafe {
                            call!(api, cuGraphAddKernelNode(node, graph, after, count, &params))
                        })?;
                        recorded.node = (groups == job.groups).then_some(node);
                        Ok(())
                    })?;
                    recorded.module = Some(module);
                }
                Command::Copy { from, to } => {
                    let (params, owner) = (copy(*from, *to), context.handle);
                    // SAFETY: the caller vouches for the spans.
                    recorded.node = Some(chain.append(|node, graph, after, count| unsafe {
                        call!(api, cuGraphAddMemcpyNode(node, graph, after, count, &params, owner))
                    })?);
                }
                Command::Fill { to, word } => {
                    let (params, owner) = (fill(*to, *word), context.handle);
                    // SAFETY: the caller vouches for the span.
                    recorded.node = Some(chain.append(|node, graph, after, count| unsafe {
                        call!(api, cuGraphAddMemsetNode(node, graph, after, count, &params, owner))
                    })?);
                }
                Command::Nothing => {}
                Command::Begin { claim } => {
                    let control = Arc::clone(recorded.module.insert(self.loop_control()?));
                    // SAFETY: the caller vouches for the claim.
                    let begun = unsafe { Loop::begin(context, control, chain, *claim)? };
                    loops.push(begun);
                }
                Command::Repeat { claim, flag, limit } => {
                    // SAFETY: the caller vouches for the spans.
                    unsafe { loops.pop().expect("loops are whole").end(*claim, *flag, *limit)? };
                }
            }
            graph.commands.push(recorded);
        }
        let (executable, culprit, log) = (&mut graph.executable, ptr::null_mut(), ptr::null_mut());
        // SAFETY: the template is live, and the two reports are optional.
        unsafe { call!(api, cuGraphInstantiate_v2(executable, graph.template, culprit, log, 0))? };
        Ok(Arc::new(graph))
    }

    fn loops(&self) -> Loops {
        let (api, mut version) = (self.context.api, 0);
        // SAFETY: the pointer is to a local.
        let asked = unsafe { call!(api, cuDriverGetVersion(&mut version)) };
        if asked.is_ok() && version >= 12_040 && api.loops.is_some() {
            Loops::All
        } else {
            Loops::None
        }
    }

    unsafe fn amend(
        &mut self,
        recording: &Recording,
        position: usize,
        command: &mut Command,
    ) -> Result<bool, Error> {
        let Graph { context, executable, ref commands, .. } = *Graph::of(recording);
        let (api, _current) = (context.api, context.enter()?);
        let Recorded { node: Some(node), ref module } = commands[position] else {
            return Ok(matches!(command, Command::Nothing));
        };
        // The driver leaves the replays that are already queued as they were.
        let status = match command {
            Command::Launch { job, block } => {
                let fits = (0..3).all(|axis| job.groups[axis] <= self.max_groups[axis]);
                self.images.bind(api, job, block)?;
                let wanted = self.module(job)?;
                if !fits || !module.as_ref().is_some_and(|held| Arc::ptr_eq(held, wanted)) {
                    return Ok(false);
                }
                job.precompute(block);
                let mut block = block.as_mut_ptr().cast();
                let params = launch(job, wanted, job.groups, &mut block);
                // SAFETY: the node is the graph's, and the caller vouches for the block.
                unsafe { (api.cuGraphExecKernelNodeSetParams)(executable, node, &params) }
            }
            Command::Copy { from, to } => {
                let (params, owner) = (copy(*from, *to), context.handle);
                // SAFETY: the node is the graph's, and the caller vouches for the spans.
                unsafe { (api.cuGraphExecMemcpyNodeSetParams)(executable, node, &params, owner) }
            }
            Command::Fill { to, word } => {
                let (params, owner) = (fill(*to, *word), context.handle);
                // SAFETY: the node is the graph's, and the caller vouches for the span.
                unsafe { (api.cuGraphExecMemsetNodeSetParams)(executable, node, &params, owner) }
            }
            Command::Nothing | Command::Begin { .. } | Command::Repeat { .. } => return Ok(false),
        };
        // Drivers differ in the changes that they accept. A real failure will meet `record` too.
        Ok(status == Status::SUCCESS)
    }

    unsafe fn replay(&mut self, recording: &Recording) -> Result<(), Error> {
        let (api, _current) = (self.context.api, self.context.enter()?);
        self.has_just_launched.set(true);
        // SAFETY: the graph and the stream are live, and the caller vouches for the memory.
        unsafe { call!(api, cuGraphLaunch(Graph::of(recording).executable, self.stream)) }
    }
}

impl Graph {
    /// The context must be current.
    fn new(context: Context) -> Result<Graph, Error> {
        let mut template = ptr::null_mut();
        // SAFETY: the pointer is to a local, and the flags must be 0.
        unsafe { call!(context.api, cuGraphCreate(&mut template, 0))? };
        let executable = ptr::null_mut();
        Ok(Graph { context, template, executable, commands: Vec::new() })
    }

    fn of(recording: &Recording) -> &Graph {
        recording.downcast_ref().expect("a driver is given only its own recordings")
    }
}

impl Chain {
    pub fn new(graph: CUgraph) -> Chain {
        Chain { graph, last: None }
    }

    /// Calls `add` with the place for a node, the graph, and the nodes to follow and their count.
    pub fn append(
        &mut self,
        add: impl FnOnce(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize) -> Result<(), Error>,
    ) -> Result<CUgraphNode, Error> {
        let mut node = ptr::null_mut();
        let after = self.last.as_ref().map_or(ptr::null(), ptr::from_ref);
        add(&mut node, self.graph, after, self.last.iter().count())?;
        Ok(*self.last.insert(node))
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let (api, _current) = (self.context.api, self.context.enter());
        // SAFETY: both are live, and the queue's log keeps a graph until its replays have finished.
        unsafe {
            if !self.executable.is_null() {
                let _ = (api.cuGraphExecDestroy)(self.executable);
            }
            let _ = (api.cuGraphDestroy)(self.template);
        }
    }
}

/// The result points to `block`, which points to the argument block.
fn launch(
    job: &Job,
    module: &Module,
    groups: [u32; 3],
    block: &mut *mut c_void,
) -> CUDA_KERNEL_NODE_PARAMS {
    CUDA_KERNEL_NODE_PARAMS {
        function: module.entry,
        groups,
        group: job.schedule().group,
        shared: module.shared,
        params: block,
        extra: ptr::null_mut(),
    }
}

fn copy(from: Span, to: Span) -> CUDA_MEMCPY3D {
    let side = |span: Span| CopySide {
        address: span.address,
        ..CopySide::of(CUmemorytype::CU_MEMORYTYPE_DEVICE)
    };
    CUDA_MEMCPY3D { from: side(from), to: side(to), extent: [to.len as usize, 1, 1] }
}

fn fill(to: Span, word: u32) -> CUDA_MEMSET_NODE_PARAMS {
    let extent = [to.len as usize / 4, 1];
    CUDA_MEMSET_NODE_PARAMS { address: to.address, pitch: 0, value: word, element_size: 4, extent }
}
