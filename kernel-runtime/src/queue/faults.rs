//! The ring of fault claims and records that launches take in turn.
//!
//! A launch that does not fault touches neither, so it needs no command to prepare or collect them.

use kernel_ir::abi;

use super::staging::Staging;
use crate::base::{Error, Record, Wire};
use crate::driver::{Driver, Mapped, Span};

/// Slots in the ring, and so the most operations in flight.
pub(super) const SLOTS: u64 = 4096;
/// Bytes of device memory for the claims.
const CLAIMS_SIZE: u64 = SLOTS * abi::CLAIM_SIZE as u64;
/// Bytes of mapped memory for the records.
const RECORDS_SIZE: u64 = SLOTS * abi::RECORD_SIZE as u64;

pub(super) struct FaultRing {
    pub claims: Span,
    records: Mapped,
}

impl FaultRing {
    /// Allocates a ring, and queues the write that readies it. The caller frees its claims.
    pub fn start(driver: &mut dyn Driver, staging: &mut Staging) -> Result<FaultRing, Error> {
        let records = driver.allocate_mapped(RECORDS_SIZE)?;
        // SAFETY: the mapping has this length, and the device does not know of it yet.
        unsafe { records.host.write_bytes(0, RECORDS_SIZE as usize) };
        let ring = FaultRing { claims: driver.allocate(CLAIMS_SIZE)?, records };
        // SAFETY: the driver has just allocated the claims.
        unsafe { staging.write(driver, &ring.initial_claims(), ring.claims)? };
        Ok(ring)
    }

    fn initial_claims(&self) -> Vec<u8> {
        let mut bytes = vec![0; CLAIMS_SIZE as usize];
        for (slot, claim) in bytes.chunks_exact_mut(abi::CLAIM_SIZE as usize).enumerate() {
            let record = self.records.span.address + slot as u64 * u64::from(abi::RECORD_SIZE);
            record.encode(&mut claim[abi::CLAIM_RECORD as usize..]);
        }
        bytes
    }

    /// The claim of the operation with this number.
    pub fn claim(&self, number: u64) -> Span {
        let size = u64::from(abi::CLAIM_SIZE);
        self.claims.part(number % SLOTS * size, size)
    }

    /// The claims of `count` operations from number `first` on: two pieces if the ring wraps.
    pub fn claims_from(&self, first: u64, count: u64) -> impl Iterator<Item = Span> + use<> {
        let (size, start) = (u64::from(abi::CLAIM_SIZE), first % SLOTS);
        let head = count.min(SLOTS - start);
        let pieces = [(start, head), (0, count - head)];
        let pieces = pieces.map(|(start, count)| self.claims.part(start * size, count * size));
        pieces.into_iter().filter(|piece| piece.len > 0)
    }

    /// Takes an operation's record if a thread filled it in. Its claim must then be reset.
    ///
    /// # Safety
    ///
    /// The operation has finished, and its slot has not been given to another.
    pub unsafe fn take(&mut self, number: u64) -> Option<Record> {
        // SAFETY: the slot is inside the mapping, and the device is done with it.
        self.is_filled(number).then(|| unsafe { self.record(number).replace([0; _]) })
    }

    /// The record of an operation that may still be running, if a thread has filled it in.
    pub fn peek(&self, number: u64) -> Option<Record> {
        // SAFETY: the slot is inside the mapping, and any bytes will do for a record.
        self.is_filled(number).then(|| unsafe { self.record(number).read_volatile() })
    }

    fn is_filled(&self, number: u64) -> bool {
        // SAFETY: the word is inside the aligned mapping.
        unsafe {
            self.record(number).byte_add(abi::RECORD_SITE as usize).cast::<u32>().read_volatile()
                != 0
        }
    }

    fn record(&self, number: u64) -> *mut Record {
        self.records.host.as_ptr().cast::<Record>().wrapping_add((number % SLOTS) as usize)
    }
}
