//! Runs one launch, on a device or on the compiler's executor.

use kernel_compiler::execute::Stop;
use kernel_compiler::execute::launch::{Argument, launch};
use kernel_ir::{Layout, Module, Param, Stage};
use kernel_runtime::__private::Arguments;
use kernel_runtime::{Device, Element, Error, Kernel, SliceMut};

use super::case::{Case, Header, Kind};
use super::pool;

/// The bytes that follow a slice in its buffer.
const MARGIN: usize = 32;

/// How a launch ends.
pub struct Outcome {
    /// The position and the message of each panic that is reported.
    pub panics: Vec<([usize; 3], String)>,
    /// The bytes of `y` and `z`, unless a panic may have stopped other threads too.
    pub outputs: Option<[Vec<u8>; 2]>,
    /// What the kernel returns.
    pub sum: Option<u32>,
}

pub struct Launch<'a> {
    case: &'a Case,
    params: &'a [Param],
    /// The four numbers, the four slices and the specialization constant.
    pub arguments: Vec<Argument>,
}

impl<'a> Launch<'a> {
    pub fn new(module: &'a Module, case: &'a Case) -> Self {
        let params = module.signature.params();
        let numbers = case.numbers.map(|number| Argument::Value(number.to_le_bytes().into()));
        let slices = [0, 1, 2, 3].map(|at| {
            let (size, pool) = (params[4 + at].layout.size() as usize, pool(at));
            let mut bytes = pool.repeat((case.lens[at] * size).div_ceil(pool.len()));
            bytes.truncate(case.lens[at] * size);
            Argument::Slice { address: (case.starts[at] * size) as u64, bytes }
        });
        let radius = Argument::Value(case.radius.to_le_bytes().into());
        Launch { case, params, arguments: [&numbers[..], &slices, &[radius]].concat() }
    }

    pub fn execute(&self, variant: &Module) -> Result<Outcome, String> {
        let mut arguments = self.arguments.clone();
        let mut panics = Vec::new();
        for (thread, stop) in launch(variant, self.case.size.map(|it| it as u64), &mut arguments) {
            let Stop::Fault { site, values } = stop else {
                return Err(format!("{stop:?} in the group at {thread:?}"));
            };
            panics.push((thread.map(|it| it as usize), variant.sites[site].render(&values)));
        }
        let is_fused = matches!(variant.stage, Stage::Scheduled(it) if it.tile != it.group);
        let outputs = [6, 7].map(|at| slice(&arguments[at]).1.to_vec());
        Ok(Outcome {
            outputs: (panics.is_empty() || !is_fused).then_some(outputs),
            panics,
            sum: None,
        })
    }

    pub fn run(
        &self,
        kernel: &'static Kernel,
        header: &Header,
        device: &Device,
    ) -> Result<Outcome, String> {
        match self.try_run(kernel, header, device) {
            Ok(outcome) => outcome.ok_or("it writes outside a slice".into()),
            Err(Error::Fault(fault)) => Ok(Outcome {
                panics: vec![(fault.thread, fault.message)],
                outputs: None,
                sum: None,
            }),
            Err(error) => Err(error.to_string()),
        }
    }

    /// Gives nothing if the bytes around a slice have changed.
    fn try_run(
        &self,
        kernel: &'static Kernel,
        header: &Header,
        device: &Device,
    ) -> Result<Option<Outcome>, Error> {
        let mut arguments =
            self.case.numbers.into_iter().fold(Arguments::new(kernel), Arguments::value);
        arguments.specialize("r", self.case.radius);
        let mut buffers = Vec::new();
        for (param, argument) in self.params.iter().zip(&self.arguments).skip(4).take(4) {
            let (start, bytes) = slice(argument);
            let mut buffer = device.upload(&[&vec![0; start], bytes, &[0; MARGIN]].concat())?;
            let part = start..start + bytes.len();
            arguments = bind(arguments, param, buffer.slice_mut(part.clone()));
            buffers.push((buffer, part));
        }
        let [width, height, depth] = self.case.size;
        let sum = match header.kind {
            Kind::Plain => arguments.finish::<()>().launch(device, self.case.size).map(|()| None),
            Kind::Sum => arguments.finish::<u32>().launch(device, self.case.size).map(Some),
            Kind::Group => {
                let [across, down] = header.group();
                let groups = [width / across, height / down, depth];
                arguments.finish_groups::<()>().launch_groups(device, groups).map(|()| None)
            }
        };
        let sum = device.sync().and(sum)?;
        let mut outputs = [Vec::new(), Vec::new()];
        for (output, (buffer, part)) in outputs.iter_mut().zip(&buffers[2..]) {
            let mut bytes = buffer.to_vec()?;
            output.extend(bytes.drain(part.clone()));
            if bytes.iter().any(|&byte| byte != 0) {
                return Ok(None);
            }
        }
        Ok(Some(Outcome { panics: Vec::new(), outputs: Some(outputs), sum }))
    }
}

/// Where a slice starts in its buffer, and its bytes.
fn slice(argument: &Argument) -> (usize, &[u8]) {
    let Argument::Slice { address, bytes } = argument else { unreachable!("it is a slice") };
    (*address as usize, bytes)
}

/// Passes bytes as a slice of the parameter's elements.
fn bind(arguments: Arguments, param: &Param, bytes: SliceMut<'_, u8>) -> Arguments {
    type Bind = fn(Arguments, bool, SliceMut<'_, u8>) -> Arguments;
    fn of<T: Element>() -> (Layout, Bind) {
        (T::__layout(), |arguments, writes, mut bytes| {
            let mut items = bytes.cast_mut::<T>().expect("they are whole elements");
            if writes { arguments.slice_mut(&mut items) } else { arguments.slice(&items) }
        })
    }
    let numbers = [of::<u8>, of::<u16>, of::<u32>, of::<u64>, of::<f32>, of::<f64>];
    let arrays = [
        of::<[u8; 3]>,
        of::<[u8; 4]>,
        of::<[u16; 2]>,
        of::<[f32; 3]>,
        of::<[u32; 4]>,
        of::<[f64; 2]>,
    ];
    let mut all = numbers.iter().chain(&arrays).map(|of| of());
    let (_, bind) =
        all.find(|it| it.0 == param.layout).expect("the generator has no other elements");
    bind(arguments, param.kind.is_writable(), bytes)
}
