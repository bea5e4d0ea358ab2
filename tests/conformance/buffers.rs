//! Buffers and devices, without kernels. The oracle is the same operation on a `Vec`.

use std::fmt::Debug;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use kernel_runtime::{Backend, Buffer, Device, Element, Error, bf16, f16};

use crate::devices::{each_backend, each_device, each_fresh_device, open};

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        self.0 ^ self.0 >> 32
    }

    fn below(&mut self, end: usize) -> usize {
        (self.next() % end as u64) as usize
    }

    fn range(&mut self, len: usize, within: usize) -> Range<usize> {
        let start = self.below(within - len + 1);
        start..start + len
    }
}

/// Applies random writes, fills, copies and reads to parts of a buffer and of a vector.
fn follows_a_vector<T>(device: &Device, len: usize, seed: u64, make: impl Fn(u64) -> T)
where
    T: Element + Clone + PartialEq + Debug,
{
    let mut random = Random(seed);
    let source: Vec<T> = (0..len).map(|_| make(random.next())).collect();
    let source_buffer = device.upload(&source).unwrap();
    let mut model = vec![make(0); len];
    let mut buffer = device.zeros::<T>(len).unwrap();
    for _ in 0..40 {
        let limit = if random.below(2) == 0 { len.min(9) } else { len };
        let count = random.below(limit + 1);
        let (from, to) = (random.range(count, len), random.range(count, len));
        let mut part = buffer.slice_mut(to.clone());
        match random.below(4) {
            0 => {
                part.write(&source[from.clone()]).unwrap();
                model[to].clone_from_slice(&source[from]);
            }
            1 => {
                part.copy_from(&source_buffer.slice(from.clone())).unwrap();
                model[to].clone_from_slice(&source[from]);
            }
            _ => {
                let value = make(random.next());
                part.fill(value.clone()).unwrap();
                model[to].fill(value);
            }
        }
        if random.below(4) == 0 {
            let mut read = vec![make(1); count];
            let range = random.range(count, len);
            buffer.slice(range.clone()).read_into(&mut read).unwrap();
            assert!(read == model[range], "{}", std::any::type_name::<T>());
        }
    }
    assert!(buffer.to_vec().unwrap() == model, "{}", std::any::type_name::<T>());
}

#[test]
fn parts_of_buffers_follow_a_vector() {
    each_device(|device| {
        for (seed, len) in [(1, 0), (2, 1), (3, 23), (4, 9001)] {
            follows_a_vector(device, len, seed, |n| n as u8);
            follows_a_vector(device, len, seed, |n| n & 1 == 1);
            follows_a_vector(device, len, seed, |n| n as i16);
            follows_a_vector(device, len, seed, |n| f16::from_f32(n as u8 as f32));
            follows_a_vector(device, len, seed, |n| bf16::from_f32(n as u8 as f32));
            follows_a_vector(device, len, seed, |n| n as f32);
            follows_a_vector(device, len, seed, |n| n as usize);
            follows_a_vector(device, len, seed, |n| [n as u8, (n >> 8) as u8, (n >> 16) as u8]);
            follows_a_vector(device, len, seed, |n| (n as u32).to_le_bytes());
            follows_a_vector(device, len, seed, |n| [n as u16; 3]);
            follows_a_vector(device, len, seed, |n| [[n & 1 == 1, n & 2 == 2]; 3]);
            follows_a_vector(device, len, seed, |_| [0u32; 0]);
        }
    });
}

#[test]
fn transfers_larger_than_the_staging_memory_arrive_whole() {
    let values: Vec<u64> =
        (0..1_700_003u64).map(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect();
    each_device(|device| {
        let mut buffer = device.upload(&values).unwrap();
        assert!(buffer.to_vec().unwrap() == values);
        buffer.slice_mut(1..).fill(u64::MAX - 1).unwrap();
        let filled = buffer.to_vec().unwrap();
        assert!(filled[0] == values[0] && filled[1..] == vec![u64::MAX - 1; values.len() - 1]);
    });
}

#[test]
fn reused_memory_is_zeroed() {
    each_device(|device| {
        for len in [1, 7, 4099] {
            drop(device.upload(&vec![0xffu8; len]).unwrap());
            assert_eq!(device.zeros::<u8>(len).unwrap().to_vec().unwrap(), vec![0; len]);
        }
    });
}

#[test]
fn parts_can_be_sliced_again_and_passed_through_pointers() {
    each_device(|device| {
        let source = Arc::new(device.upload(&[1, 2, 3, 4, 5, 6]).unwrap());
        let inner = source.slice(1..).slice(1..=2);
        let mut target = device.zeros::<i32>(6).unwrap();
        target.copy_from(&source).unwrap();
        target.slice_mut(3..).slice_mut(1..).copy_from(&Box::new(&inner)).unwrap();
        assert_eq!(target.to_vec().unwrap(), [1, 2, 3, 4, 3, 4]);
    });
}

#[test]
fn a_bad_range_panics_as_indexing_does() {
    let message = |run: &dyn Fn() -> usize| {
        *catch_unwind(AssertUnwindSafe(run)).unwrap_err().downcast::<String>().unwrap()
    };
    let host = vec![0u8; 4];
    let buffer = open(Backend::Cpu).upload(&host).unwrap();
    for (start, end) in [(2, 5), (3, 2), (5, 5)] {
        let expected = message(&|| host[start..end].len());
        assert_eq!(message(&|| buffer.slice(start..end).len()), expected);
    }
}

#[test]
fn lengths_must_agree() {
    each_device(|device| {
        let (mut three, two) = (device.zeros::<u32>(3).unwrap(), device.zeros::<u32>(2).unwrap());
        for result in [three.write(&[1, 2]), three.copy_from(&two), two.read_into(&mut [0; 3])] {
            assert!(matches!(result, Err(Error::LengthMismatch { from: 2, to: 3, .. })));
        }
    });
}

#[test]
fn another_devices_buffer_is_an_error() {
    each_device(|device| {
        let foreign = open(device.backend()).zeros::<u32>(1).unwrap();
        let result = device.zeros::<u32>(1).unwrap().copy_from(&foreign);
        assert!(matches!(result, Err(Error::WrongDevice { .. })));
    });
}

#[test]
fn an_allocation_too_large_is_an_error_and_the_device_survives() {
    each_fresh_device(|device| {
        let limit = device.capabilities().max_buffer_size as usize;
        for len in [limit / 8 + 1, 1 << 50, usize::MAX] {
            assert!(matches!(device.zeros::<u64>(len), Err(Error::OutOfMemory { .. })));
        }
        assert_eq!(device.upload(&[5u8]).unwrap().to_vec().unwrap(), [5]);
    });
}

#[test]
fn a_device_that_does_not_exist_is_an_error() {
    for backend in [Backend::Cpu, Backend::Vulkan, Backend::Cuda] {
        let message = Device::with_index(backend, 99).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{backend} is not available: ")), "{message}");
    }
}

#[test]
fn buffers_outlive_their_device_handle_and_their_sources() {
    each_backend(|backend| {
        let device = open(backend);
        let source = device.upload(&[7u16; 100_000]).unwrap();
        let mut target = device.zeros::<u16>(source.len()).unwrap();
        target.copy_from(&source).unwrap();
        drop((device, source));
        assert!(target.to_vec().unwrap() == [7; 100_000]);
        // The last handle goes with work in flight.
        target.fill(1).unwrap();
    });
}

#[test]
fn more_operations_than_fit_in_flight_stay_in_order() {
    each_fresh_device(|device| {
        let mut buffer = device.zeros::<u32>(2500).unwrap();
        for i in 0..buffer.len() {
            buffer.slice_mut(i..).fill(i as u32).unwrap();
        }
        assert!(buffer.to_vec().unwrap().into_iter().eq(0..2500));
    });
}

#[test]
fn threads_share_a_device() {
    each_fresh_device(|device| {
        let work = |thread: u32| {
            for round in 0..20 {
                let values = [thread, round, thread * round];
                let mut copy: Buffer<u32> = device.zeros(3).unwrap();
                copy.copy_from(&device.upload(&values).unwrap()).unwrap();
                assert_eq!(copy.to_vec().unwrap(), values);
            }
        };
        std::thread::scope(|scope| {
            (0..16).for_each(|thread| drop(scope.spawn(move || work(thread))))
        });
    });
}

#[test]
fn the_devices_time_is_within_the_hosts() {
    each_fresh_device(|device| {
        let mut buffer = device.zeros::<u64>(1 << 20).unwrap();
        for value in 1..3 {
            let start = Instant::now();
            let time = device.time(|| buffer.fill(value)).unwrap();
            assert!(!time.is_zero() && time <= start.elapsed(), "{time:?}");
        }
        assert!(matches!(device.time(|| buffer.write(&[])), Err(Error::LengthMismatch { .. })));
    });
}

#[test]
fn parts_are_seen_as_other_elements() {
    let bytes: Vec<u8> = (0..40).collect();
    each_device(|device| {
        let mut buffer = device.allocate(bytes.len()).unwrap();
        buffer.write(&bytes).unwrap();
        for (range, middle) in [(0..40, 0..40), (1..39, 8..32), (9..15, 9..9), (8..8, 8..8)] {
            let part = buffer.slice(range.clone());
            let (head, words, tail) = part.align_to::<u64>();
            let words: Vec<_> = words.to_vec().unwrap().into_iter().map(u64::to_le_bytes).collect();
            assert_eq!(head.to_vec().unwrap(), bytes[range.start..middle.start]);
            assert_eq!(words.as_flattened(), &bytes[middle.clone()]);
            assert_eq!(tail.to_vec().unwrap(), bytes[middle.end..range.end]);
            assert_eq!(part.cast::<u64>().is_some(), range == middle);
        }
        let triples = buffer.slice(3..39).cast::<[u8; 3]>().unwrap();
        assert_eq!(triples.align_to::<u16>().1.to_vec().unwrap()[0], 0x0706);
        buffer.slice_mut(4..8).cast_mut::<f32>().unwrap().fill(1.0).unwrap();
        assert_eq!(buffer.slice(3..9).to_vec().unwrap(), [3, 0, 0, 0x80, 0x3f, 8]);
    });
}
