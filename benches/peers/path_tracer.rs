//! One pass of the path tracer example, against a port of it to CUDA C++.

use crate::contest::{Clock, Contest};
use crate::cuda::argument;
use crate::data::check;
use crate::tracer::{Bvh, SAMPLES_PER_PASS, Scene, Vec3, expose, gather, still_life};
use crate::{Card, Result};

const SOURCE: &str = include_str!("path_tracer.cu");
const SIZE: [usize; 2] = [2400, 1000];
const PIXELS: usize = SIZE[0] * SIZE[1];
const PASS: u32 = 7;
const BLOCKS: [[usize; 2]; 3] = [[8, 8], [8, 16], [16, 16]];
/// The host renders one pixel in this many, to check the others' by.
const STRIDE: usize = 997;

pub fn suite(Card { cuda, devices }: &Card) -> Result {
    let (camera, Bvh { nodes, spheres }) =
        (still_life::camera(SIZE), Bvh::new(still_life::spheres()));
    let scene = Scene { nodes: &nodes, spheres: &spheres };
    let on_host = |i| gather(&scene, &camera, [i % SIZE[0], i / SIZE[0]], PASS);
    let expected: Vec<Vec3> = (0..PIXELS).step_by(STRIDE).map(on_host).collect();
    let sampled = |film: &[Vec3]| film.iter().copied().step_by(STRIDE).collect::<Vec<_>>();
    let dark = vec![Vec3::ZERO; PIXELS];
    let title =
        format!("path tracer, {SIZE:?} x {SAMPLES_PER_PASS} paths, {} spheres", spheres.len());
    let mut contest = Contest::new(title, Clock::Device(1))
        .rate(PIXELS as f64 * f64::from(SAMPLES_PER_PASS) / 1e6, "M paths/s");

    let (peer_nodes, peer_spheres) = (cuda.upload(&nodes)?, cuda.upload(&spheres)?);
    let mut peer_film = cuda.upload(&dark)?;
    let pointers = [peer_nodes.pointer(0), peer_spheres.pointer(0), peer_film.pointer(0)];
    let counts = [nodes.len(), SIZE[0], SIZE[1]].map(|count| count as u32);
    for (name, is_exact) in [("-fmad=false", true), ("default flags", false)] {
        let flags = if is_exact { &[name][..] } else { &[] };
        let function = cuda.compile_with(SOURCE, flags)?.function("expose")?;
        let run = move |block: [usize; 2]| {
            let [nodes, spheres, film] = pointers.each_ref().map(argument);
            let [count, width, height] = counts.each_ref().map(argument);
            let arguments = &mut [
                argument(&camera),
                nodes,
                count,
                spheres,
                argument(&PASS),
                film,
                width,
                height,
            ];
            let blocks = [0, 1].map(|axis| SIZE[axis].div_ceil(block[axis]));
            // SAFETY: these are the kernel's parameters, and the tree refers only to what is there.
            unsafe { function.launch(blocks, block, arguments) }
        };
        let mut film = dark.clone();
        peer_film.write(&dark)?;
        run(BLOCKS[0])?;
        peer_film.read_into(&mut film)?;
        if is_exact {
            check(name, &sampled(&film), &expected, |a, b| a == b)?;
        } else {
            // A path that rounds otherwise soon goes elsewhere, so only the brightness can agree.
            let total = |film: &[Vec3]| [film.iter().copied().sum::<Vec3>()];
            let close = |a: Vec3, b: Vec3| (a - b).length() < 0.03 * b.length();
            check(name, &total(&sampled(&film)), &total(&expected), close)?;
        }
        for block in BLOCKS {
            contest.baseline(cuda, name, format!("blocks of {block:?}"), move || run(block));
        }
    }

    for device in devices {
        let mut film = device.upload(&dark)?;
        let launch =
            expose(camera, &device.upload(&nodes)?, &device.upload(&spheres)?, PASS, &mut film);
        launch.launch(device, SIZE)?;
        check(&device.to_string(), &sampled(&film.to_vec()?), &expected, |a, b| a == b)?;
        contest.ours(device, move || launch.launch(device, SIZE));
    }
    contest.run()
}
