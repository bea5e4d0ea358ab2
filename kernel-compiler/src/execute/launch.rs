//! Runs a whole launch on host buffers, for tests.

use kernel_ir::{Module, Schedule, Stage, abi};

use super::memory::{self, Memory};
use super::{Position, Stop, Thread};

/// Enough for any test's thread, and little enough that a wrong loop ends soon.
const FUEL: u64 = 1 << 20;
/// Unlike any likely result, so that a use of unspecified bits shows.
const FILLER: u8 = 0xcd;

/// What the host passes for one parameter.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// An element's bytes.
    Value(Vec<u8>),
    /// A slice.
    Slice {
        /// The device address that it is taken to have.
        address: u64,
        /// Its elements.
        bytes: Vec<u8>,
    },
}

/// Runs every thread, each to its end whatever the others do. Gives the grid position of each that
/// stopped and the reason, in order of position.
pub fn launch(
    module: &Module,
    size: [u64; 3],
    arguments: &mut [Argument],
) -> Vec<([u64; 3], Stop)> {
    let mut memory = Memory::new(module, FILLER);
    let given = block(module, size, arguments);
    let mut block = given.clone();
    module.precomputed.iter().for_each(|value| value.write(size, &given, &mut block));
    for (argument, area) in arguments.iter_mut().zip(&mut memory.areas) {
        if let Argument::Slice { address, bytes } = argument {
            (area.address, area.bytes) = (*address, std::mem::take(bytes));
        }
    }

    let Schedule { group, tile, .. } = match module.stage {
        Stage::Scheduled(schedule) => schedule,
        _ => Schedule { group: [1; 3], tile: [1; 3], narrow: false },
    };
    let mut stops = Vec::new();
    for at in positions([0, 1, 2].map(|axis| size[axis].div_ceil(tile[axis].into()))) {
        // Dispatches of two groups an axis, as if the driver's limits were that low.
        for (axis, &at) in at.iter().enumerate() {
            memory::encode(at & !1, 4, &mut block[abi::FIRST_GROUP as usize + 4 * axis..]);
        }
        let mut thread = Thread::new(module, memory, FUEL);
        thread.arguments = &block;
        for group_thread in positions(group.map(u64::from)) {
            let dispatch_group = at.map(|at| at & 1);
            let position =
                Position { grid_index: at, grid_size: size, dispatch_group, group_thread };
            (thread.position, thread.fuel, thread.blamed) = (Some(position), FUEL, None);
            if let Err(stop) = thread.call(&module.entry) {
                stops.push((thread.blamed.unwrap_or(at), stop));
            }
        }
        memory = thread.memory;
    }

    for (area, argument) in arguments.iter_mut().enumerate() {
        if let Argument::Slice { bytes, .. } = argument {
            *bytes = memory.take(area);
        }
    }
    stops.sort_by_key(|&([x, y, z], _)| [z, y, x]);
    stops
}

/// Whether a launch meets a variant's preconditions.
pub fn admits(module: &Module, size: [u64; 3], arguments: &[Argument]) -> bool {
    let block = block(module, size, arguments);
    module.preconditions.iter().all(|precondition| precondition.is_met(&block))
        && module.proof.as_ref().is_none_or(|proof| proof.without_wishes().holds(size, &block))
}

fn block(module: &Module, size: [u64; 3], arguments: &[Argument]) -> Vec<u8> {
    let mut block = vec![0; module.signature.block_size() as usize];
    for (axis, &size) in size.iter().enumerate() {
        memory::encode(size, 8, &mut block[abi::GRID_SIZE as usize + 8 * axis..]);
    }
    for (param, argument) in module.signature.params().iter().zip(arguments) {
        let place = &mut block[param.offset as usize..];
        match argument {
            Argument::Value(bytes) => place[..bytes.len()].copy_from_slice(bytes),
            Argument::Slice { address, bytes } => {
                let len = bytes.len() as u64 / u64::from(param.layout.size().max(1));
                memory::encode(*address, 8, place);
                memory::encode(len, 8, &mut place[abi::SLICE_LEN as usize..]);
            }
        }
    }
    block
}

fn positions([width, height, depth]: [u64; 3]) -> impl Iterator<Item = [u64; 3]> {
    (0..width * height * depth)
        .map(move |at| [at % width, at / width % height, at / (width * height)])
}
