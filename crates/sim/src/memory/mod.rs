//! Global memory: allocations with exact bounds, which cost only the pages that are written.

mod allocation;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub use allocation::SharedBytes;
pub(crate) use allocation::{Allocation, GARBAGE, Word};

/// Where allocations are placed: within 48 bits, and away from where hosts put their heaps.
const ADDRESSES: Range<u64> = 0x1000_0000_0000..0x5000_0000_0000;
/// Left free between allocations, so that a stray access does not land in a neighbour.
const GAP: u64 = 1 << 26;
const MAX_ALLOCATION: u64 = 1 << 40;

/// An error of a host operation on device memory.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MemoryError {
    /// There is no room for an allocation of this size.
    #[error("cannot allocate {0} bytes on the simulated device; the limit is 1 TiB")]
    TooLarge(u64),
    /// [`Memory::allocate_at`] cannot use this address.
    #[error("cannot allocate at {0:#x}: it is in use, null, not a multiple of 4 or beyond 48 bits")]
    BadAddress(u64),
    /// No live allocation starts at this address.
    #[error("no allocation starts at {0:#x}")]
    NotAllocated(u64),
    /// No allocation holds the whole of a range.
    #[error("no allocation holds the {len} bytes at {address:#x}")]
    OutOfBounds {
        /// The range's first byte.
        address: u64,
        /// The range's length.
        len: u64,
    },
}

#[derive(Default)]
struct Map {
    allocations: BTreeMap<u64, Arc<Allocation>>,
    /// The end of the last allocation. Allocating upwards from here keeps freed addresses invalid.
    cursor: u64,
}

impl Map {
    fn last_before(&self, end: u64) -> Option<&Arc<Allocation>> {
        self.allocations
            .range(..end)
            .next_back()
            .map(|(_, allocation)| allocation)
    }

    fn find_gap(&self, from: u64, size: u64) -> Option<u64> {
        let mut start = from.next_multiple_of(GAP) + GAP;
        while start + size <= ADDRESSES.end {
            match self.last_before(start + size + GAP) {
                Some(other) if other.range().end + GAP > start => {
                    start = other.range().end.next_multiple_of(GAP) + GAP;
                }
                _ => return Some(start),
            }
        }
        None
    }

    fn insert(&mut self, start: u64, size: u64, shared: Option<Arc<dyn SharedBytes>>) {
        let mut allocation = Allocation::new(start, size);
        allocation.shared = shared;
        self.allocations.insert(start, Arc::new(allocation));
    }
}

/// The global memory of a [`Device`](crate::Device). Clones are handles to the same memory.
///
/// Fresh memory is uninitialised: it reads as bytes of `0xff`, and a kernel faults if such a value
/// reaches its output.
#[derive(Clone, Default)]
pub struct Memory(Arc<RwLock<Map>>);

impl Memory {
    fn map(&self) -> RwLockReadGuard<'_, Map> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn map_mut(&self) -> RwLockWriteGuard<'_, Map> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Allocates exactly `size` bytes and returns their address, which is aligned to a page.
    pub fn allocate(&self, size: u64) -> Result<u64, MemoryError> {
        if size > MAX_ALLOCATION {
            return Err(MemoryError::TooLarge(size));
        }
        let mut map = self.map_mut();
        let start = map
            .find_gap(map.cursor.max(ADDRESSES.start), size)
            .or_else(|| map.find_gap(ADDRESSES.start, size))
            .ok_or(MemoryError::TooLarge(size))?;
        map.insert(start, size, None);
        map.cursor = start + size;
        Ok(start)
    }

    /// Allocates at a chosen address, for example across a multiple of 4 GiB.
    pub fn allocate_at(&self, address: u64, size: u64) -> Result<(), MemoryError> {
        self.map_at(address, size, None)
    }

    /// As [`Memory::allocate_at`], but a host may hold the bytes. `size` is then a multiple of 4.
    pub fn map_at(
        &self,
        address: u64,
        size: u64,
        shared: Option<Arc<dyn SharedBytes>>,
    ) -> Result<(), MemoryError> {
        if size > MAX_ALLOCATION {
            return Err(MemoryError::TooLarge(size));
        }
        let mut map = self.map_mut();
        let end = address.saturating_add(size.max(1));
        let taken = map
            .last_before(end)
            .is_some_and(|other| other.start == address || other.range().end > address);
        if taken || address == 0 || !address.is_multiple_of(4) || end > 1 << 48 {
            return Err(MemoryError::BadAddress(address));
        }
        map.insert(address, size, shared);
        Ok(())
    }

    /// Frees the allocation that starts at `address`.
    pub fn free(&self, address: u64) -> Result<(), MemoryError> {
        let freed = self.map_mut().allocations.remove(&address);
        freed.map(drop).ok_or(MemoryError::NotAllocated(address))
    }

    /// Returns the bounds of the allocation that holds `address`.
    pub fn allocation(&self, address: u64) -> Option<Range<u64>> {
        self.find(address, 1).ok().map(|found| found.range())
    }

    pub(crate) fn find(&self, address: u64, len: u64) -> Result<Arc<Allocation>, MemoryError> {
        let map = self.map();
        let found = map.last_before(address.saturating_add(1));
        let found = found.filter(|found| found.holds(address, len));
        found
            .cloned()
            .ok_or(MemoryError::OutOfBounds { address, len })
    }

    /// Returns the bounds of the allocation that lies closest to `address`.
    pub(crate) fn nearest(&self, address: u64) -> Option<Range<u64>> {
        let map = self.map();
        let after = map.allocations.range(address..).next();
        let after = after.map(|(_, found)| found);
        let around = map.last_before(address).into_iter().chain(after);
        let distance = |bound: u64| bound.abs_diff(address);
        let ranges = around.map(|found| found.range());
        ranges.min_by_key(|range| distance(range.start).min(distance(range.end)))
    }

    /// Copies from the device to the host.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryError> {
        self.find(address, bytes.len() as u64)?.read(address, bytes);
        Ok(())
    }

    /// Copies from the host to the device.
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), MemoryError> {
        self.find(address, bytes.len() as u64)?
            .write(address, bytes);
        Ok(())
    }

    /// Sets `len` bytes to `byte`.
    pub fn fill(&self, address: u64, len: u64, byte: u8) -> Result<(), MemoryError> {
        let allocation = self.find(address, len)?;
        let word = Word::defined(u32::from_le_bytes([byte; 4]));
        if len == allocation.size && allocation.fill_unwritten(word.value) {
            return Ok(());
        }
        pieces(len).for_each(|(offset, len)| allocation.store(address + offset, len, word));
        Ok(())
    }

    /// Copies between device ranges that do not overlap. Uninitialised bytes stay uninitialised.
    pub fn copy(&self, to: u64, from: u64, len: u64) -> Result<(), MemoryError> {
        let (target, source) = (self.find(to, len)?, self.find(from, len)?);
        for (offset, len) in pieces(len) {
            target.store(to + offset, len, source.load(from + offset, len));
        }
        Ok(())
    }
}

/// Splits a length into `(offset, length)` pieces of at most four bytes.
fn pieces(len: u64) -> impl Iterator<Item = (u64, u32)> {
    (0..len)
        .step_by(4)
        .map(move |offset| (offset, (len - offset).min(4) as u32))
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Memory({} allocations)", self.map().allocations.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fill_outlasts_a_write_beside_it_and_yields_to_the_next() {
        let (memory, mut bytes) = (Memory::default(), [0; 9000]);
        let start = memory.allocate(9000).unwrap();
        for byte in [7, 8] {
            memory.fill(start, 9000, byte).unwrap();
            memory.write(start + 1, &[1]).unwrap();
            memory.read(start, &mut bytes).unwrap();
            assert_eq!(
                [bytes[0], bytes[1], bytes[2], bytes[8999]],
                [byte, 1, byte, byte]
            );
            assert_eq!(memory.find(start, 4).unwrap().load(start, 4).undefined, 0);
        }
    }

    #[test]
    fn unaligned_writes_keep_their_neighbours_and_track_each_byte() {
        let memory = Memory::default();
        let start = memory.allocate(8199).unwrap();
        let mut model = vec![None; 8199];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let bytes: Vec<_> = (0..random.usize(1..12)).map(|_| random.u8(..)).collect();
            let offset = random.usize(..=model.len() - bytes.len());
            memory.write(start + offset as u64, &bytes).unwrap();
            (offset..)
                .zip(bytes)
                .for_each(|(at, byte)| model[at] = Some(byte));
        }
        let copy = memory.allocate(8200).unwrap() + 1;
        memory.copy(copy, start, 8199).unwrap();
        let mut bytes = vec![0; 8199];
        memory.read(copy, &mut bytes).unwrap();
        for (at, (byte, expected)) in (copy..).zip(bytes.into_iter().zip(model)) {
            assert_eq!(byte, expected.unwrap_or(0xff));
            let undefined = memory.find(at, 1).unwrap().load(at, 1).undefined;
            assert_eq!(undefined == 0, expected.is_some());
        }
    }

    #[test]
    fn bounds_are_exact_even_for_huge_allocations() {
        let memory = Memory::default();
        let size = (500 << 30) + 3;
        let start = memory.allocate(size).unwrap();
        memory.write(start + size - 2, &[1, 2]).unwrap();
        assert!(memory.write(start + size - 1, &[1, 2]).is_err());
        assert!(memory.write(start - 1, &[1]).is_err());
        assert!(memory.allocate_at(start + 8, 4).is_err());
        memory.free(start).unwrap();
        assert_eq!(memory.free(start), Err(MemoryError::NotAllocated(start)));
        assert_ne!(memory.allocate(4), Ok(start));
        assert_eq!(
            memory.allocate(u64::MAX),
            Err(MemoryError::TooLarge(u64::MAX))
        );
    }
}
