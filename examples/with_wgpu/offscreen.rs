//! Draws to an image of ours, and compares it with the same simulation on the host.

use kernel_runtime::image::{Image2d, Rgba8};

use crate::Result;
use crate::particles::{COUNT, Particle};
use crate::scene::Scene;

const SIDE: usize = 768;
const FRAMES: usize = 120;
/// A GPU rounds a point's place to as little as a sixteenth of a pixel.
const SLACK: f32 = 1.0 / 16.0;

pub fn run(instance: wgpu::Instance) -> Result {
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let mut scene = Scene::new(&adapter, wgpu::TextureFormat::Rgba8Unorm)?;
    let picture = Image2d::<Rgba8>::zeros(&scene.device, [SIDE; 2])?;
    for frame in 1..=FRAMES {
        scene.advance()?;
        if frame % 20 == 0 {
            scene.draw(&picture.as_wgpu()?);
        }
    }
    let pixels = picture.to_vec()?;
    scene.device.sync()?;
    image::save_buffer(
        "with_wgpu.png",
        pixels.as_flattened(),
        SIDE as u32,
        SIDE as u32,
        image::ColorType::Rgba8,
    )?;
    let lit = check(&pixels)?;
    println!(
        "drew {COUNT} particles on {} to with_wgpu.png, and its {lit} lit pixels are right",
        scene.device
    );
    Ok(())
}

/// A pixel must be lit if a particle is well inside it, and dark if none is near. Gives how many are lit.
fn check(pixels: &[[u8; 4]]) -> Result<usize> {
    let (mut must, mut may) = (vec![false; SIDE * SIDE], vec![false; SIDE * SIDE]);
    for index in 0..COUNT {
        let [x, y] = (0..FRAMES).fold(Particle::new(index), |it, _| it.advanced()).position;
        let cell = |at: f32, shift: f32| ((1.0 + at) * SIDE as f32 / 2.0 + shift) as usize;
        let corners = [[-SLACK, -SLACK], [-SLACK, SLACK], [SLACK, -SLACK], [SLACK, SLACK]];
        let near = corners.map(|[right, down]| cell(-y, down) * SIDE + cell(x, right));
        near.iter().for_each(|&at| may[at] = true);
        must[near[0]] |= near[0] == near[3];
    }
    let is_lit = |at: usize| pixels[at][..3] != [0; 3];
    match (0..pixels.len()).find(|&at| if is_lit(at) { !may[at] } else { must[at] }) {
        Some(at) => {
            Err(format!("the pixel at {}, {} is wrong: {:?}", at % SIDE, at / SIDE, pixels[at])
                .into())
        }
        None => Ok((0..pixels.len()).filter(|&at| is_lit(at)).count()),
    }
}
