mod staging;

use std::sync::Arc;

use ash::vk;

use super::context::Context;
use super::instance::Instance;
use super::logical::Logicals;
use super::{Vulkan, start};
use crate::api::Device;
use crate::base::Backend;

/// A device that shares a logical one with no other test's.
fn open(logicals: &Logicals) -> Option<Device> {
    let Instance { handle: instance, adapters, .. } = Instance::get().ok()?;
    let (adapter, offer) = adapters.iter().find_map(|it| Some((it, it.offer.clone().ok()?)))?;
    let (logical, queue) = logicals.take_queue(instance, adapter.handle, &offer).unwrap();
    let context =
        Context::new(instance, logical.device.clone(), offer, queue, Some(logical)).unwrap();
    Some(
        Device::start(
            Backend::Vulkan,
            start(instance, adapter.handle, String::new(), context, None).unwrap(),
        )
        .unwrap(),
    )
}

fn context(device: &Device) -> Arc<Context> {
    Arc::clone(&device.queue().driver_as::<Vulkan>().unwrap().context)
}

#[test]
fn a_lost_device_gives_no_more_results_and_a_new_one_works() {
    let logicals = Logicals::default();
    let Some(lost) = open(&logicals) else { return eprintln!("SKIPPED vulkan") };
    let mut buffer = lost.upload(&[1u32, 2]).unwrap();
    lost.sync().unwrap();
    context(&lost).check::<()>("vkQueueSubmit", Err(vk::Result::ERROR_DEVICE_LOST)).unwrap_err();
    for error in
        [buffer.to_vec().unwrap_err(), buffer.fill(3).unwrap_err(), lost.sync().unwrap_err()]
    {
        assert!(error.to_string().contains("the device was lost"), "{error}");
    }
    let new = open(&logicals).unwrap();
    assert_ne!(context(&new).device.handle(), context(&lost).device.handle());
    assert_eq!(new.upload(&[4u32]).unwrap().to_vec().unwrap(), [4]);
}

#[test]
fn a_burst_and_a_graph_are_cut_into_submissions() {
    let Some(device) = open(&Logicals::default()) else { return eprintln!("SKIPPED vulkan") };
    let mut buffer = device.zeros::<u32>(1).unwrap();
    let mut burst = || (1..=1000).try_for_each(|word| buffer.fill(word));
    let submissions = |work: &mut dyn FnMut()| {
        let before = device.queue().driver_as::<Vulkan>().unwrap().stream.flush().unwrap();
        work();
        device.queue().driver_as::<Vulkan>().unwrap().stream.flush().unwrap() - before
    };
    let least = 1000 / super::pace::max_commands(context(&device).offer.is_nvidia) as u64;
    assert!(submissions(&mut || burst().unwrap()) >= least);
    let mut graph = crate::api::Graph::new(&device);
    graph.capture(burst).unwrap();
    // Nothing is known of its pieces at first.
    assert!(submissions(&mut || graph.replay().unwrap()) >= 1000 / 32);
    assert!(submissions(&mut || graph.replay().unwrap()) >= least);
    assert_eq!(buffer.to_vec().unwrap(), [1000]);
}
