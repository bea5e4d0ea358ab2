//! Checks and times one program: in CUDA C++, and in Rust with its checks and without.

use std::ffi::c_void;
use std::fmt::Debug;

use kernel_runtime::{Buffer, Device, Element, Error, Launch};

use crate::contest::{Clock, Contest};
use crate::cuda::{Module, argument};
use crate::data::{check, random};
use crate::{Card, Result};

/// The shapes of block that a baseline is tried at.
const ROWS: &[[usize; 2]] = &[[64, 1], [128, 1], [256, 1], [512, 1], [1024, 1]];
const TILES: &[[usize; 2]] =
    &[[8, 8], [8, 16], [16, 8], [16, 16], [32, 4], [32, 8], [32, 32], [64, 4], [128, 2], [256, 1]];

/// The results that the host computes too.
const SAMPLES: usize = 64;

pub struct Race<'a> {
    pub card: &'a Card,
    pub module: &'a Module,
    /// The baseline's name in `kernels.cu`.
    pub name: &'static str,
    pub size: String,
    /// Each thread gives one result.
    pub grid: [usize; 2],
    /// The launches in one timing.
    pub runs: u32,
}

/// Our speed on one device, as a multiple of the baseline's.
#[derive(Clone, Copy)]
pub struct Speed {
    pub checked: f64,
    pub unchecked: f64,
}

impl Race<'_> {
    /// `launches` gives our kernel with its checks and without. `on_host` gives one result.
    ///
    /// # Safety
    ///
    /// `inputs` are all the baseline's arguments but its output, and suit the grid.
    pub unsafe fn run<T: Element + Copy + Debug + PartialEq + Default>(
        &self,
        inputs: &[*mut c_void],
        launches: impl Fn(&Device, &mut Buffer<T>) -> std::result::Result<[Launch; 2], Error>,
        mut on_host: impl FnMut(usize) -> T,
    ) -> Result<Vec<Speed>> {
        let (Card { cuda, devices }, grid) = (self.card, self.grid);
        let mut contest =
            Contest::new(format!("{}, {}", self.name, self.size), Clock::Device(self.runs));
        let mut expected = vec![T::default(); grid[0] * grid[1]];
        let (function, output) = (self.module.function(self.name)?, cuda.upload(&expected)?);
        let pointer = output.pointer(0);
        let run = move |block: [usize; 2]| {
            let blocks = [0, 1].map(|axis| grid[axis].div_ceil(block[axis]));
            // SAFETY: the caller's promise, and the output has an element for each thread.
            unsafe { function.launch(blocks, block, &mut [inputs, &[argument(&pointer)]].concat()) }
        };
        let blocks = if grid[1] == 1 { ROWS } else { TILES };
        run(blocks[0])?;
        output.read_into(&mut expected)?;
        let samples = random(9, SAMPLES, |bits| bits as usize % expected.len());
        let (theirs, hosts): (Vec<_>, Vec<_>) =
            samples.into_iter().map(|at| (expected[at], on_host(at))).unzip();
        check(self.name, &theirs, &hosts, |a, b| a == b)?;
        for &block in blocks {
            let setting = format!("blocks of {} x {}", block[0], block[1]);
            contest.baseline(cuda, "the same", setting, move || run(block));
        }

        let mut actual = expected.clone();
        for device in devices {
            let mut output = device.zeros(expected.len())?;
            for (launch, form) in
                launches(device, &mut output)?.into_iter().zip(["", ", unchecked"])
            {
                output.fill(T::default())?;
                launch.launch(device, grid)?;
                output.read_into(&mut actual)?;
                check(&format!("{device}{form}"), &actual, &expected, |a, b| a == b)?;
                contest.ours_as(device, form, move || launch.launch(device, grid));
            }
        }
        let speeds = contest.speeds()?;
        let pairs = speeds.as_chunks().0.iter();
        Ok(pairs.map(|&[checked, unchecked]| Speed { checked, unchecked }).collect())
    }
}
