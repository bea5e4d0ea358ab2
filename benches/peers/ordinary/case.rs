//! One kernel with its inputs: how it is described, checked and timed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use kernel_runtime::signature::Layout;
use kernel_runtime::{Buffer, Device, Element, Error, GroupLaunch, Kernel, Launch};

use super::tolerance::Tolerance;
use super::twin::{self, Argument, Twin};
use crate::contest::{Clock, Contest};
use crate::cuda::{Module, argument};
use crate::{Card, Result};

/// A timing is of as many launches as the baseline makes in this time, from 1 to 10.
const TIMING: Duration = Duration::from_millis(2);

/// Beside rayon, a grid is cut short where the loop would take much longer than this.
const LONGEST_LOOP: Duration = Duration::from_millis(30);

pub type Row = fn(Scale) -> Case;

/// Makes a [`Case`] from variables, as in `case!(saxpy(len, a; x; y), [len])`.
///
/// The kernel's parameters are its values, the `Vec`s that it reads, and those that it writes. The
/// grid counts threads, which C++ gets in blocks of 256 or 16 x 16, or a group kernel's groups.
/// Outputs must be equal, unless [`Case::within`] follows. Timing launches the kernel again and
/// again on what it wrote, so its work must not depend on that.
macro_rules! case {
    ($kernel:ident($($value:ident),*; $($input:ident),*; $($output:ident),+), $grid:expr) => {{
        use std::sync::Arc;
        use $crate::ordinary::case;

        let grid = $grid;
        $(let $input = Arc::new($input);)*
        $(let $output = Arc::new($output);)+
        case::Case::new(
            ($kernel::KERNEL, $kernel::TWIN),
            &grid,
            vec![$(case::Value::bits($value)),*],
            vec![$($input.clone()),*],
            vec![$($output.clone()),+],
            move |device| {
                $(let $input = device.upload(&$input[..])?;)*
                $(let mut $output = device.upload(&$output[..])?;)+
                let launch = $kernel($($value,)* $(&$input,)* $(&mut $output),+);
                Ok((launch, vec![$(Box::new($output)),+]))
            },
        )
    }};
}

pub(super) use case;

#[derive(Clone, Copy)]
pub enum Scale {
    /// From about 50 us to 2 ms on an H100.
    Full,
    /// For devices that are not GPUs.
    Small,
}

impl Scale {
    pub fn pick<const N: usize>(self, full: [usize; N], small: [usize; N]) -> [usize; N] {
        match self {
            Scale::Full => full,
            Scale::Small => small,
        }
    }
}

pub struct Case {
    pub kernel: &'static Kernel,
    pub twin: Option<Twin>,
    /// Threads, or groups.
    size: [usize; 3],
    /// The baseline's grid, and each of its blocks.
    blocks: [usize; 3],
    block: [usize; 3],
    values: Vec<u64>,
    inputs: Vec<Arc<dyn HostArray>>,
    outputs: Vec<Arc<dyn HostArray>>,
    upload: Upload,
    tolerance: Tolerance,
}

type Upload = Box<dyn Fn(&Device) -> Result<Ours, Error> + Send + Sync>;
type Queue = Box<dyn Fn(&Device, [usize; 3]) -> Result<(), Error> + Send>;
type Outputs = Vec<Box<dyn DeviceArray>>;

/// Our kernel with its arguments on one device.
struct Ours {
    queue: Queue,
    outputs: Outputs,
}

/// Room for two outputs. Rows share it, since fresh pages cost more than the comparison.
#[derive(Default)]
pub struct Scratch {
    expected: Vec<u8>,
    actual: Vec<u8>,
}

impl Case {
    pub fn new<L: AnyLaunch>(
        (kernel, twin): (&'static Kernel, Option<Twin>),
        grid: &[usize],
        values: Vec<u64>,
        inputs: Vec<Arc<dyn HostArray>>,
        outputs: Vec<Arc<dyn HostArray>>,
        upload: impl Fn(&Device) -> Result<(L, Outputs), Error> + Send + Sync + 'static,
    ) -> Case {
        let size = [0, 1, 2].map(|axis| grid.get(axis).copied().unwrap_or(1));
        let (blocks, block) = if L::HAS_GROUPS {
            (size, kernel.variants()[0].schedule.tile.map(|len| len as usize))
        } else {
            let block = if grid.len() == 1 { [256, 1, 1] } else { [16, 16, 1] };
            ([0, 1, 2].map(|axis| size[axis].div_ceil(block[axis])), block)
        };
        let upload: Upload = Box::new(move |device| {
            let (launch, outputs) = upload(device)?;
            Ok(Ours { queue: Box::new(move |device, size| launch.queue(device, size)), outputs })
        });
        let tolerance = Tolerance::default();
        Case { kernel, twin, size, blocks, block, values, inputs, outputs, upload, tolerance }
    }

    /// Sets [`Tolerance::error`].
    pub fn within(mut self, error: f64) -> Case {
        self.tolerance.error = error;
        self
    }

    /// Sets [`Tolerance::outliers`].
    pub fn but_for(mut self, outliers: f64) -> Case {
        self.tolerance.outliers = outliers;
        self
    }

    /// Checks that each output is written, and that the other devices agree with the first.
    pub fn check(&self, devices: &[Device]) -> Result {
        let ours = self.run_once(devices)?;
        let read = |at: usize, bytes: &mut [u8]| {
            ours[0].outputs[at].read(bytes)?;
            if bytes == self.outputs[at].bytes() {
                return Err(format!("output {at} is as it was before the launch").into());
            }
            Ok(())
        };
        self.compare(read, &devices[1..], &ours[1..], &mut Scratch::default())
    }

    /// Checks our outputs against the baseline's. Then gives its time, and ours on each device.
    pub fn measure(
        &self,
        Card { cuda, devices }: &Card,
        module: &Module,
        scratch: &mut Scratch,
    ) -> Result<Vec<Duration>> {
        // Ours goes first: if the arguments do not suit the grid, it says so and harms nothing.
        let ours = self.run_once(devices)?;

        let function = module.function(self.kernel.name())?;
        let arrays = self.inputs.iter().chain(&self.outputs);
        let arrays = arrays.map(|array| cuda.upload(array.bytes())).collect::<Result<Vec<_>>>()?;
        let pointers = arrays.iter().map(|array| array.pointer(0));
        let words = Vec::from_iter(self.values.iter().copied().chain(pointers));
        let baseline = || {
            let mut arguments = Vec::from_iter(words.iter().map(argument));
            // SAFETY: the baseline has the parameters of our kernel and makes its accesses, which
            // have just passed their checks.
            unsafe { function.launch(self.blocks, self.block, &mut arguments) }
        };
        baseline()?;
        let read = |at: usize, bytes: &mut [u8]| arrays[self.inputs.len() + at].read_into(bytes);
        self.compare(read, devices, &ours, scratch)?;

        let runs = TIMING.div_duration_f64(cuda.time(baseline)?).clamp(1.0, 10.0) as u32;
        let mut contest = Contest::new(self.kernel.name(), Clock::Device(runs));
        contest.baseline(cuda, "the same", String::new(), baseline);
        for (device, ours) in devices.iter().zip(&ours) {
            contest.ours(device, || (ours.queue)(device, self.size));
        }
        contest.medians()
    }

    /// Checks the CPU device's outputs against the twin's. Then gives the twin's time, and ours.
    pub fn race(
        &self,
        twin: Twin,
        device: &Device,
        scratch: &mut Scratch,
    ) -> Result<Vec<Duration>> {
        // In words that are aligned for any element.
        let mut outputs = Vec::from_iter(self.outputs.iter().map(|output| {
            let mut words = vec![0u128; output.bytes().len().div_ceil(16)];
            bytemuck::cast_slice_mut(&mut words)[..output.bytes().len()]
                .copy_from_slice(output.bytes());
            (words, output.bytes().len())
        }));
        let values = self.values.iter().map(|&bits| Argument(bits, 0));
        let inputs =
            self.inputs.iter().map(|it| Argument(it.bytes().as_ptr() as u64, it.bytes().len()));
        let written =
            outputs.iter_mut().map(|(words, len)| Argument(words.as_mut_ptr() as u64, *len));
        let arguments = Vec::from_iter(values.chain(inputs).chain(written));
        let baseline = |size| {
            let start = Instant::now();
            // SAFETY: the kernel takes the same, and the arrays outlive this.
            unsafe { twin::run(twin, size, &arguments) };
            start.elapsed()
        };

        // Both run the same grids, so that they have the same outputs.
        let ours = (self.upload)(device)?;
        let launch = |size| {
            let start = Instant::now();
            (ours.queue)(device, size).and_then(|()| device.sync()).map(|()| start.elapsed())
        };
        let (mut size, axis) = (self.size, self.size.iter().rposition(|&len| len > 1).unwrap_or(0));
        size[axis] = size[axis].div_ceil(32);
        launch(size)?;
        let share = LONGEST_LOOP.div_duration_f64(baseline(size)).max(1.0);
        size[axis] = self.size[axis].min((share * size[axis] as f64) as usize);
        baseline(size);
        launch(size)?;
        let read = |at: usize, bytes: &mut [u8]| {
            bytes.copy_from_slice(&bytemuck::cast_slice(&outputs[at].0)[..bytes.len()]);
            Ok(())
        };
        self.compare(read, std::slice::from_ref(device), std::slice::from_ref(&ours), scratch)?;

        let mut best = [Duration::MAX; 2];
        for _ in 0..3 {
            best = [best[0].min(baseline(size)), best[1].min(launch(size)?)];
        }
        Ok(best.into())
    }

    /// The drivers take the longest, to compile the kernel, so they do that at the same time.
    fn run_once(&self, devices: &[Device]) -> Result<Vec<Ours>> {
        let run = |device: &Device| -> Result<Ours, Error> {
            let ours = (self.upload)(device)?;
            (ours.queue)(device, self.size)?;
            device.sync().map(|()| ours)
        };
        let runs = in_parallel(devices, run).into_iter().zip(devices);
        runs.map(|(ours, device)| Ok(ours.map_err(|e| format!("on {}, {e}", device.backend()))?))
            .collect()
    }

    fn compare(
        &self,
        read_expected: impl Fn(usize, &mut [u8]) -> Result,
        devices: &[Device],
        ours: &[Ours],
        Scratch { expected, actual }: &mut Scratch,
    ) -> Result {
        let mut mismatches = Vec::new();
        for (at, output) in self.outputs.iter().enumerate() {
            expected.resize(output.bytes().len(), 0);
            actual.resize(output.bytes().len(), 0);
            read_expected(at, expected)?;
            for (device, ours) in devices.iter().zip(ours) {
                ours.outputs[at].read(actual)?;
                if let Err(error) = self.tolerance.check(&output.layout(), actual, expected) {
                    mismatches.push(format!("on {}, in output {at}, {error}", device.backend()));
                }
            }
        }
        if mismatches.is_empty() { Ok(()) } else { Err(mismatches.join("; ").into()) }
    }
}

/// Maps `items`, with a thread for each.
pub fn in_parallel<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> U + Sync) -> Vec<U> {
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(items.iter().map(|item| scope.spawn(|| map(item))));
        threads.into_iter().map(|thread| thread.join().expect("a thread panicked")).collect()
    })
}

/// An argument that is passed by value.
pub trait Value {
    /// The bytes that the baseline takes, from the lowest on. For a `usize` it takes an `int`.
    fn bits(self) -> u64;
}

macro_rules! values {
    ($($type:ty: $bits:expr,)*) => {$(
        impl Value for $type {
            fn bits(self) -> u64 {
                ($bits)(self)
            }
        }
    )*};
}

values! {
    usize: |size| i32::try_from(size).expect("a size must fit an `int`") as u64,
    u32: u64::from,
    i32: |value: i32| u64::from(value.cast_unsigned()),
    u64: std::convert::identity,
    f32: |value: f32| u64::from(value.to_bits()),
    f64: f64::to_bits,
}

/// A `Vec` of any element.
pub trait HostArray: Send + Sync {
    fn bytes(&self) -> &[u8];
    fn layout(&self) -> Layout;
}

impl<T: Element> HostArray for Vec<T> {
    fn bytes(&self) -> &[u8] {
        assert!(T::__PLAIN, "an element that C++ shares must have no padding and no `bool`");
        // SAFETY: all the bytes of a plain element are initialised.
        unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), size_of_val(&self[..])) }
    }

    fn layout(&self) -> Layout {
        T::__layout()
    }
}

/// A `Buffer` of any element.
pub trait DeviceArray: Send {
    fn read(&self, bytes: &mut [u8]) -> Result<(), Error>;
}

impl<T: Element> DeviceArray for Buffer<T> {
    fn read(&self, bytes: &mut [u8]) -> Result<(), Error> {
        self.cast().expect("any buffer is whole bytes").read_into(bytes)
    }
}

/// What calling a kernel gives, with groups or without.
pub trait AnyLaunch: Send + 'static {
    const HAS_GROUPS: bool;

    fn queue(&self, device: &Device, grid: [usize; 3]) -> Result<(), Error>;
}

impl AnyLaunch for Launch {
    const HAS_GROUPS: bool = false;

    fn queue(&self, device: &Device, grid: [usize; 3]) -> Result<(), Error> {
        self.launch(device, grid)
    }
}

impl AnyLaunch for GroupLaunch {
    const HAS_GROUPS: bool = true;

    fn queue(&self, device: &Device, grid: [usize; 3]) -> Result<(), Error> {
        self.launch_groups(device, grid)
    }
}
