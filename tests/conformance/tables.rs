//! Constant tables are held once, however large they are and whatever they refer to.

use kernel_runtime::Graph;
use kernel_runtime::module::Module;
use kernel_runtime::prelude::*;

use crate::devices::{each_device, each_fresh_device};
use crate::oracle::{compare, inputs};

#[device]
mod code {
    macro_rules! tables {
        ($($name:ident: [$ty:ty; $len:literal]),*) => {$(
            static $name: [$ty; $len] = {
                let (mut table, mut index) = ([0 as $ty; $len], 0);
                while index < $len {
                    table[index] = ((index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 3) as $ty;
                    index += 1;
                }
                table
            };
        )*};
    }

    tables!(BYTES: [u8; 257], WORDS: [u64; 9001], FLOATS: [f32; 65], SMALL: [u16; 5]);

    pub fn mix(a: u64, b: u64) -> u64 {
        let far = WORDS.get(b as usize).map_or(0, |word| word.swap_bytes());
        let narrow = u64::from(BYTES[a as usize % 257]) << (SMALL[b as usize % 5] % 50);
        let local = [a, b, a ^ b];
        let chosen: &[u64] = if a.is_multiple_of(3) { &local } else { &WORDS };
        far ^ narrow
            ^ chosen[a as usize % chosen.len()]
            ^ u64::from(FLOATS[b as usize % 65].to_bits())
    }
}

#[device]
mod catalogue {
    #[derive(Clone, Copy)]
    enum Extra {
        Nothing,
        Weights(&'static [u16]),
        Parent(&'static Entry),
    }

    #[derive(Clone, Copy)]
    struct Entry {
        name: &'static str,
        extra: Extra,
        mass: u128,
    }

    const NAMES: &[&str] = &["iron", "", "tin", "bismuth"];
    static WEIGHTS: [u16; 7] = [2, 3, 5, 7, 11, 13, 17];
    const ROOT: Entry = Entry { name: "root", extra: Extra::Weights(&WEIGHTS), mass: 1 };
    const HALVES: (&[u16], &[u16]) = WEIGHTS.split_at(3);
    const ABSENT: [Option<&u8>; 2] = [None, Some(&9)];

    static ENTRIES: [Entry; 300] = {
        let (mut entries, mut index) = ([ROOT; 300], 0);
        while index < 300 {
            let extra = match index % 3 {
                0 => Extra::Nothing,
                1 => Extra::Weights(WEIGHTS.split_at(index % 8).1),
                _ => Extra::Parent(&ROOT),
            };
            entries[index] =
                Entry { name: NAMES[index % 4], extra, mass: (index as u128) << 70 | 9 };
            index += 1;
        }
        entries
    };

    fn score(entry: &Entry, bits: u64) -> u64 {
        let extra = match entry.extra {
            Extra::Nothing => 1,
            Extra::Weights(weights) => weights.iter().map(|&weight| u64::from(weight)).sum(),
            Extra::Parent(parent) => u64::from(parent.name.as_bytes()[bits as usize % 4]),
        };
        let name = entry.name.bytes().fold(0, |hash, byte| hash * 131 + u64::from(byte));
        extra ^ name ^ (entry.mass >> (bits % 100)) as u64
    }

    pub fn run(a: u64, b: u64) -> u64 {
        let mut copies = [ENTRIES[a as usize % 300], ROOT, ENTRIES[4]];
        copies[b as usize % 3].name = const { NAMES[3] };
        let either = if a < b { &copies[a as usize % 3] } else { &ENTRIES[b as usize % 300] };
        let few = ABSENT[a as usize % 2].map_or(HALVES.1[b as usize % 4], |&byte| byte.into());
        score(either, b).rotate_left(7) ^ score(&ENTRIES[a as usize % 300], a) ^ u64::from(few)
    }
}

#[test]
fn entries_may_hold_references() {
    #[kernel]
    fn run(inputs: &[[u64; 2]], outputs: &mut [u64]) {
        let [a, b] = inputs[grid::index()];
        outputs[grid::index()] = catalogue::run(a, b);
    }

    crate::tools::validate(run::KERNEL);
    compare(&inputs(), |keys, found| run(&keys.slice(..), found), |&[a, b]| catalogue::run(a, b));
    let slots = run::KERNEL.ir().lines().filter_map(|line| line.trim().strip_prefix("slot "));
    let sizes = slots.map(|slot| slot.split(' ').nth(2).unwrap().parse::<usize>().unwrap());
    assert!(sizes.sum::<usize>() < 1000, "each thread has a copy");
}

#[kernel]
fn look_up(keys: &[[u64; 2]], found: &mut [u64], #[spec(default = 0)] shift: u64) {
    let [a, b] = keys[grid::index()];
    found[grid::index()] = code::mix(a >> shift, b);
}

fn expected(shift: u64) -> Vec<u64> {
    inputs().into_iter().map(|[a, b]| code::mix(a >> shift, b)).collect()
}

#[test]
fn entries_of_every_width_are_found() {
    crate::tools::validate(look_up::KERNEL);
    each_device(|device| {
        let keys = device.upload(&inputs()).unwrap();
        let mut found = device.zeros(keys.len()).unwrap();
        look_up(&keys, &mut found).launch(device, keys.len()).unwrap();
        assert_eq!(found.to_vec().unwrap(), expected(0));
    });
}

#[test]
fn a_launch_finds_the_tables_of_a_graph_that_has_not_run() {
    each_fresh_device(|device| {
        let keys = device.upload(&inputs()).unwrap();
        let [mut later, mut first] = [(); 2].map(|()| device.zeros(keys.len()).unwrap());
        let mut graph = Graph::new(device);
        look_up(&keys, &mut later).record(&mut graph, keys.len()).unwrap();
        graph.prepare().unwrap();
        look_up(&keys, &mut first).with_shift(1).launch(device, keys.len()).unwrap();
        assert_eq!(first.to_vec().unwrap(), expected(1));
        graph.replay().unwrap();
        assert_eq!(later.to_vec().unwrap(), expected(0));
    });
}

#[test]
fn tables_come_and_go_with_a_module() {
    let mut module = Module::new();
    module.add_kernel(look_up::KERNEL).unwrap();
    let bytes = module.to_bytes().unwrap();
    each_fresh_device(|device| {
        let keys = device.upload(&inputs()).unwrap();
        for _ in 0..3 {
            // SAFETY: the bytes are those of a safe kernel.
            let module = unsafe { Module::from_bytes(&bytes) }.unwrap();
            let mut found = device.zeros::<u64>(keys.len()).unwrap();
            let call = module.call("look_up").unwrap().arg(&keys).arg(&mut found);
            call.launch(device, keys.len()).unwrap();
            drop((call, module));
            assert_eq!(found.to_vec().unwrap(), expected(0));
            device.sync().unwrap();
        }
    });
}
