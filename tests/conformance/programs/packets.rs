use kernel_runtime::prelude::*;

/// A typestate builder, header fields and a connection's state machine.
#[device]
pub mod packets {
    use core::mem::{self, size_of};
    #[derive(Clone, Copy, PartialEq, Eq, Default)]
    struct Flags(u8);
    impl Flags {
        const FIN: Flags = Flags(1);
        const SYN: Flags = Flags(1 << 1);
        const ACK: Flags = Flags(0o20);
        const SYN_ACK: Flags = Self::SYN.union(Self::ACK);
        const fn union(self, o: Self) -> Self {
            Self(self.0 | o.0)
        }
    }
    #[derive(Clone, Copy, Default)]
    #[repr(C)]
    struct Header {
        sequence: u32,
        port: u16,
        flags: Flags,
        r#type: u8,
    }
    struct Missing;
    struct Builder<P> {
        port: P,
        header: Header,
    }
    impl Builder<Missing> {
        fn port(self, port: u16) -> Builder<u16> {
            Builder { port, header: self.header }
        }
    }
    impl<P> Builder<P> {
        fn edit(mut self, change: impl FnOnce(&mut Header)) -> Self {
            change(&mut self.header);
            self
        }
    }
    impl Builder<u16> {
        fn build(self) -> [u8; size_of::<Header>()] {
            let Header { sequence, flags: Flags(flags), r#type, .. } = self.header;
            let mut out = [0; 8];
            [out[0], out[1], ..] = self.port.to_be_bytes();
            out[2..6].copy_from_slice(&sequence.to_be_bytes());
            [.., out[6], out[7]] = [flags, r#type];
            out
        }
    }
    impl TryFrom<&[u8]> for Header {
        type Error = ();
        fn try_from(bytes: &[u8]) -> Result<Self, Self::Error> {
            let (port, rest) = bytes.split_first_chunk().ok_or(())?;
            let &[ref sequence @ .., flags, r#type] = rest else { return Err(()) };
            Ok(Header {
                port: u16::from_be_bytes(*port),
                sequence: u32::from_be_bytes(<[u8; 4]>::try_from(sequence).map_err(|_| ())?),
                flags: Flags(flags),
                r#type,
            })
        }
    }
    #[derive(Default, PartialEq, PartialOrd)]
    enum State {
        #[default]
        Listen,
        Opening {
            expected: u32,
        },
        Open {
            received: u64,
            port: u16,
        },
        Closed(u64),
    }
    impl State {
        fn on(&mut self, header: &Header) {
            if let State::Open { received, port } = self
                && *port == header.port
            {
                *received += u64::from(header.r#type) + 1;
            }
            *self = match (mem::take(self), header.flags) {
                (State::Listen, Flags::SYN) => {
                    State::Opening { expected: header.sequence.wrapping_add(1) }
                }
                (State::Opening { expected }, Flags::ACK | Flags::SYN_ACK)
                    if header.sequence >= expected =>
                {
                    State::Open { received: 0, port: header.port }
                }
                (State::Open { received, .. }, Flags::FIN) => State::Closed(received),
                (same, _) => same,
            };
        }
    }
    pub fn run(a: u32, b: u64) -> u64 {
        let mut state = State::default();
        let mut dropped = 0;
        for (n, roll) in (0u32..).zip(b.to_le_bytes()) {
            let bytes = Builder { port: Missing, header: Header::default() }
                .edit(|h| h.sequence = a.wrapping_add(n))
                .port(80)
                .edit(|h| {
                    (h.flags, h.r#type) =
                        ([Flags::SYN, Flags::ACK, Flags::FIN][roll as usize % 3], roll)
                })
                .build();
            match bytes[..8 - (roll > 240) as usize].try_into() {
                Ok(header) => state.on(&header),
                Err(()) => dropped += 1,
            }
        }
        let late = state > State::Opening { expected: 99 };
        (match state {
            State::Listen => 0,
            State::Opening { expected } => expected as u64,
            State::Open { received: n, .. } | State::Closed(n) => n << 32,
        }) + (dropped << 50)
            + ((late as u64) << 60)
    }
}
