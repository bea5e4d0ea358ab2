//! Times our kernels on CUDA and Vulkan against CUDA C++, on one card in one run.
//!
//! `cargo bench` runs every suite, and `cargo bench -- NAME` those with that in their name. Each
//! suite checks every entrant's results before it times them. After `ordinary` come
//! [that suite's own arguments](ordinary).

mod algorithms;
mod contest;
mod cuda;
mod data;
mod elementwise;
mod fft;
mod filter;
mod graph;
mod launch;
mod math;
mod math_sweep;
mod matmul;
mod ordinary;
mod path_tracer;
mod programs;
mod rotation;
#[path = "../../examples/path_tracer/tracer/mod.rs"]
mod tracer;
mod transfers;
mod views;

use kernel_runtime::{Backend, Device};

use crate::cuda::Cuda;

type Result<T = (), E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

type Suite = fn(&Card) -> Result;

const SUITES: &[(&str, Suite)] = &[
    ("saxpy", elementwise::saxpy_suite),
    ("saturating-add", elementwise::saturating_add_suite),
    ("sum", algorithms::sum_suite),
    ("scan", algorithms::scan_suite),
    ("select", algorithms::select_suite),
    ("histogram", algorithms::histogram_suite),
    ("sort", algorithms::sort_suite),
    ("transpose", algorithms::transpose_suite),
    ("softmax", algorithms::softmax_suite),
    ("fft-powers", fft::powers_suite),
    ("fft-others", fft::others_suite),
    ("fft-small", fft::small_suite),
    ("fft-real", fft::real_suite),
    ("fft-double", fft::double_suite),
    ("top-k", algorithms::top_k::top_k_suite),
    ("segmented-sort", algorithms::segments::segmented_sort_suite),
    ("segmented-reduce", algorithms::segments::segmented_reduce_suite),
    ("spmv", algorithms::sparse::spmv_suite),
    ("matmul-square", matmul::square_suite),
    ("matmul-shapes", matmul::shapes_suite),
    ("programs", programs::suite),
    ("stencil-sizes", programs::stencil_sizes_suite),
    ("ordinary", ordinary::suite),
    ("filter", filter::suite),
    ("views", views::suite),
    ("rotation", rotation::suite),
    ("path-tracer", path_tracer::suite),
    ("launch", launch::suite),
    ("graph", graph::suite),
    ("math-throughput", math::throughput_suite),
    ("black-scholes", math::black_scholes_suite),
    ("math-sweep", math_sweep::suite),
    ("transfer-link", transfers::link_suite),
    ("transfer-inside", transfers::copy_suite),
    ("two-devices", transfers::overlap_suite),
];

/// One GPU, as the baselines see it and as our back ends do.
struct Card {
    cuda: Cuda,
    devices: Vec<Device>,
}

impl Card {
    /// Says which card it is, or that there is none.
    fn open() -> Result<Option<Card>> {
        let on_cuda = match Device::new(Backend::Cuda) {
            Ok(device) => device,
            Err(error) => {
                println!("Nothing was measured: the benchmarks need an NVIDIA GPU, and {error}.");
                return Ok(None);
            }
        };
        println!("{}; {}", on_cuda.name(), cuda::nvcc_version()?);
        let mut on_vulkan = (0..).map_while(|i| Device::with_index(Backend::Vulkan, i).ok());
        let on_vulkan = on_vulkan.find(|device| device.name() == on_cuda.name());
        if on_vulkan.is_none() {
            println!("Vulkan is left out: no driver offers this card.");
        }
        let devices = [on_cuda].into_iter().chain(on_vulkan).collect();
        Ok(Some(Card { cuda: Cuda::open()?, devices }))
    }
}

fn main() -> Result {
    // `cargo bench` adds `--bench`.
    let arguments: Vec<String> = std::env::args().skip(1).filter(|a| a != "--bench").collect();
    if let [suite, arguments @ ..] = &arguments[..]
        && suite == "ordinary"
    {
        return ordinary::main(arguments);
    }
    let filters: Vec<&str> =
        arguments.iter().map(String::as_str).filter(|a| !a.starts_with('-')).collect();
    let is_chosen = |name: &str| filters.is_empty() || filters.iter().any(|f| name.contains(f));
    let suites: Vec<_> = SUITES.iter().filter(|(name, _)| is_chosen(name)).collect();
    if suites.is_empty() {
        let names: Vec<_> = SUITES.iter().map(|(name, _)| name).collect();
        return Err(format!("no suite has such a name; there are {names:?}").into());
    }
    let Some(card) = Card::open()? else { return Ok(()) };
    let fails = |(name, suite): &&(&str, Suite)| {
        suite(&card).inspect_err(|error| println!("{name}: {error}")).is_err()
    };
    match suites.into_iter().filter(fails).count() {
        0 => Ok(()),
        count => Err(format!("{count} suites failed").into()),
    }
}
