//! The random generator.

use kernel_algorithms::random::*;

use super::{Framed, assert_same};
use crate::devices::each_device;

/// The known answers that come with the authors' Random123 library.
#[test]
fn philox_gives_the_published_answers() {
    assert_eq!(philox([0; 4], [0; 2]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    assert_eq!(philox([!0; 4], [!0; 2]), [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
    assert_eq!(
        philox([0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344], [0xa409_3822, 0x299f_31d0]),
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]
    );
}

#[test]
fn devices_give_the_hosts_stream() {
    macro_rules! check {
        ($device:ident, $fill:ident, $next:expr) => {
            for len in [0, 1, 1003] {
                let mut random = Random::new(1 << 40 | 5, 0);
                let expected: Vec<_> =
                    (0..len).flat_map(|_| $next(&mut random)).take(len).collect();
                let mut found = Framed::blank($device, len, Default::default());
                $fill(&mut found.part_mut(), 1 << 40 | 5).unwrap();
                assert_same($device, &found.values(), &expected);
            }
        };
    }
    each_device(|device| {
        check!(device, fill_uniform, |random: &mut Random| [random.next_u32()]);
        check!(device, fill_uniform, |random: &mut Random| [random.next_u64() as i64]);
        check!(device, fill_uniform, |random: &mut Random| [random.next_f32()]);
        check!(device, fill_uniform, |random: &mut Random| [random.next_f64()]);
        check!(device, fill_normal, Random::normal_pair_f32);
        check!(device, fill_normal, Random::normal_pair_f64);
    });
}

/// Each mean must be within four standard errors.
#[test]
fn the_distributions_have_their_moments() {
    fn check(expected: f64, variance: f64, sample: impl Fn(&mut Random) -> f64) {
        let mean = (0..20_000).map(|stream| sample(&mut Random::new(3, stream))).sum::<f64>() / 2e4;
        assert!((mean - expected).abs() < 4.0 * (variance / 2e4).sqrt(), "{mean} for {expected}");
    }
    check(0.5, 1.0 / 12.0, |random| random.next_f32().into());
    check(0.5, 1.0 / 12.0, Random::next_f64);
    check(0.0, 1.0, |random| random.normal_pair_f64().iter().product());
    check(1.0, 2.0, |random| f64::from(random.normal_pair_f32()[1]).powi(2));
    check(3.0, 96.0, |random| random.normal_pair_f64()[0].powi(4));
    // Without the rejection, half of these would be multiples of 3.
    check(1.0 / 3.0, 2.0 / 9.0, |random| random.below(3 << 30).is_multiple_of(3).into());
}
