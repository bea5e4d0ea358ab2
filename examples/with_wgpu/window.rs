//! Draws to a window, until that is closed.

use std::sync::Arc;

use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use crate::Result;
use crate::scene::Scene;

pub fn run(instance: wgpu::Instance) -> Result {
    let mut app = App { instance, shown: None, outcome: Ok(()) };
    EventLoop::new()?.run_app(&mut app)?;
    app.outcome
}

struct App {
    instance: wgpu::Instance,
    shown: Option<Shown>,
    outcome: Result,
}

struct Shown {
    scene: Scene,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    window: Arc<Window>,
}

impl Shown {
    fn new(instance: &wgpu::Instance, events: &ActiveEventLoop) -> Result<Shown> {
        let attributes = Window::default_attributes()
            .with_title("with_wgpu")
            .with_inner_size(LogicalSize::new(768, 768));
        let window = Arc::new(events.create_window(attributes)?);
        let surface = instance.create_surface(Arc::clone(&window))?;
        let options = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let mut configuration = surface
            .get_default_config(&adapter, 1, 1)
            .ok_or("the GPU cannot draw to the window")?;
        configuration.present_mode = wgpu::PresentMode::Fifo;
        let mut shown = Shown {
            scene: Scene::new(&adapter, configuration.format)?,
            surface,
            configuration,
            window,
        };
        shown.fit();
        Ok(shown)
    }

    fn fit(&mut self) {
        let size = self.window.inner_size();
        (self.configuration.width, self.configuration.height) =
            (size.width.max(1), size.height.max(1));
        self.surface.configure(&self.scene.gpu, &self.configuration);
    }

    fn draw(&mut self) -> Result {
        use wgpu::CurrentSurfaceTexture::{Lost, Outdated, Suboptimal, Success};
        self.window.request_redraw();
        match self.surface.get_current_texture() {
            Success(frame) | Suboptimal(frame) => {
                self.scene.advance()?;
                self.scene.draw(&frame.texture);
                self.scene.queue.present(frame);
            }
            Outdated => self.fit(),
            Lost => return Err("the window's surface was lost".into()),
            _ => {}
        }
        Ok(())
    }
}

impl App {
    fn check(&mut self, events: &ActiveEventLoop, outcome: Result) {
        if outcome.is_err() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let outcome = Shown::new(&self.instance, events).map(|shown| self.shown = Some(shown));
        self.check(events, outcome);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(shown) = &mut self.shown else { return };
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::Resized(_) => shown.fit(),
            WindowEvent::RedrawRequested => {
                let outcome = shown.draw();
                self.check(events, outcome);
            }
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.shown = None;
    }
}
