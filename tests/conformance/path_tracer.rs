//! The path tracer example draws the same picture on every back end as on the host.

use crate::devices::each_device;
use crate::tracer::{Bvh, Scene, Vec3, expose, gather, still_life};

#[test]
fn the_picture_is_the_hosts() {
    const SIZE: [usize; 2] = [24, 10];
    let (camera, bvh) = (still_life::camera(SIZE), Bvh::new(still_life::spheres()));
    let scene = Scene { nodes: &bvh.nodes, spheres: &bvh.spheres };
    let pixel =
        |i| (0..2).map(|pass| gather(&scene, &camera, [i % SIZE[0], i / SIZE[0]], pass)).sum();
    let expected: Vec<Vec3> = (0..SIZE[0] * SIZE[1]).map(pixel).collect();
    assert!(expected.windows(2).all(|pair| pair[0] != pair[1]), "the picture has flat parts");

    each_device(|device| {
        let (nodes, spheres) =
            (device.upload(&bvh.nodes).unwrap(), device.upload(&bvh.spheres).unwrap());
        let mut film = device.zeros(expected.len()).unwrap();
        for pass in 0..2 {
            expose(camera, &nodes, &spheres, pass, &mut film).launch(device, SIZE).unwrap();
        }
        assert_eq!(film.to_vec().unwrap(), expected);
    });
}
