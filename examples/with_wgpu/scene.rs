//! The two devices, and a frame: a launch and then a draw, with nothing between them.

use kernel_runtime::prelude::*;

use crate::Result;
use crate::particles::{COUNT, Particle, advance, scatter};

pub struct Scene {
    pub device: Device,
    pub gpu: wgpu::Device,
    pub queue: wgpu::Queue,
    particles: Buffer<Particle>,
    /// The same memory.
    vertices: wgpu::Buffer,
    pipeline: wgpu::RenderPipeline,
}

impl Scene {
    /// It draws to textures of one format.
    pub fn new(adapter: &wgpu::Adapter, format: wgpu::TextureFormat) -> Result<Scene> {
        let (device, gpu, queue) = Device::with_wgpu(adapter, &Default::default())?;
        let mut particles = device.allocate(COUNT)?;
        scatter(&mut particles).launch(&device, COUNT)?;
        let (vertices, pipeline) = (particles.as_wgpu()?, pipeline(&gpu, format));
        Ok(Scene { device, gpu, queue, particles, vertices, pipeline })
    }

    pub fn advance(&mut self) -> Result {
        Ok(advance(&mut self.particles).launch(&self.device, COUNT)?)
    }

    pub fn draw(&self, target: &wgpu::Texture) {
        let mut encoder = self.gpu.create_command_encoder(&Default::default());
        let attachment = wgpu::RenderPassColorAttachment {
            view: &target.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
                store: wgpu::StoreOp::Store,
            },
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.draw(0..COUNT as u32, 0..1);
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }
}

/// Each particle adds its light to one pixel.
fn pipeline(gpu: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    let module = &gpu.create_shader_module(wgpu::include_wgsl!("points.wgsl"));
    let layout = wgpu::VertexBufferLayout {
        array_stride: size_of::<Particle>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2],
    };
    let one = wgpu::BlendFactor::One;
    let sum = wgpu::BlendComponent {
        src_factor: one,
        dst_factor: one,
        operation: wgpu::BlendOperation::Add,
    };
    let blend = Some(wgpu::BlendState { color: sum, alpha: wgpu::BlendComponent::REPLACE });
    gpu.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(layout)],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(wgpu::ColorTargetState { blend, ..format.into() })],
        }),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::PointList,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
