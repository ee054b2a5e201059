//! Device memory with known bounds, which safe code cannot exceed.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use crate::error::require;
use crate::{Device, Error};

/// Returns the first number of a range and the one after its last, or `None` where it is unbounded.
#[inline]
pub(crate) fn range_ends<T: Copy>(range: impl RangeBounds<T>, next: fn(T) -> T) -> [Option<T>; 2] {
    let start = match range.start_bound() {
        Bound::Included(&start) => Some(start),
        Bound::Excluded(&start) => Some(next(start)),
        Bound::Unbounded => None,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => Some(next(end)),
        Bound::Excluded(&end) => Some(end),
        Bound::Unbounded => None,
    };
    [start, end]
}

/// An allocation on a device. Dropping it waits for the kernels that were launched.
#[derive(Debug)]
pub struct Buffer {
    device: Device,
    address: u64,
    len: u64,
}

/// A range of bytes on a device.
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a> {
    pub(crate) device: &'a Device,
    address: u64,
    len: u64,
}

/// An array of pointers on a device, to the matrices of a batch.
#[derive(Debug)]
pub struct Batch<'a> {
    pub(crate) array: Buffer,
    /// The length of the shortest batch entry.
    pub(crate) entry_len: u64,
    /// The bitwise OR of the entries' addresses, for checking their alignment.
    pub(crate) address_bits: u64,
    entries: PhantomData<Slice<'a>>,
}

impl Device {
    /// Allocates uninitialised memory.
    pub fn allocate(&self, bytes: u64) -> Result<Buffer, Error> {
        let address = match bytes {
            0 => 0,
            _ => self.backend().allocate(bytes)?,
        };
        Ok(Buffer {
            device: self.clone(),
            address,
            len: bytes,
        })
    }

    /// Allocates a copy of `bytes`.
    pub fn upload(&self, bytes: &[u8]) -> Result<Buffer, Error> {
        let buffer = self.allocate(bytes.len() as u64)?;
        buffer.write(0, bytes)?;
        Ok(buffer)
    }

    /// Uploads an array of pointers to these matrices.
    pub fn batch<'a>(&self, entries: &[Slice<'a>]) -> Result<Batch<'a>, Error> {
        let foreign = entries.iter().any(|entry| entry.device != self);
        require!(WrongDevice, !foreign, "a batch entry is not on {self}");
        let addresses = || entries.iter().map(Slice::address);
        let array: Vec<u8> = addresses().flat_map(u64::to_le_bytes).collect();
        Ok(Batch {
            array: self.upload(&array)?,
            entry_len: entries.iter().map(Slice::len).min().unwrap_or(0),
            address_bits: addresses().fold(0, |bits, address| bits | address),
            entries: PhantomData,
        })
    }
}

impl Buffer {
    /// Returns the whole buffer as a slice.
    pub fn as_slice(&self) -> Slice<'_> {
        Slice {
            device: &self.device,
            address: self.address,
            len: self.len,
        }
    }

    /// Returns a range of its bytes, or an error if the range is out of bounds.
    pub fn slice(&self, range: impl RangeBounds<u64>) -> Result<Slice<'_>, Error> {
        self.as_slice().slice(range)
    }

    /// Copies `bytes` into the buffer at `offset`, after waiting for all launched work.
    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        let range_at = self.as_slice().range_at(offset, bytes.len() as u64)?;
        if !range_at.is_empty() {
            // SAFETY: the piece lies in this allocation.
            unsafe { self.device.backend().write(range_at.address, bytes) }?;
            self.device.0.loaded.unload_orphans();
        }
        Ok(())
    }

    /// Fills `bytes` from the buffer at `offset`, after waiting for all launched work.
    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), Error> {
        let range_at = self.as_slice().range_at(offset, bytes.len() as u64)?;
        if !range_at.is_empty() {
            // SAFETY: the piece lies in this allocation.
            unsafe { self.device.backend().read(range_at.address, bytes) }?;
            self.device.0.loaded.unload_orphans();
        }
        Ok(())
    }

    /// Copies the whole buffer to the host.
    pub fn to_vec(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        let len = usize::try_from(self.len).unwrap_or(usize::MAX);
        let reserved = bytes.try_reserve_exact(len).is_ok();
        require!(
            TooLarge,
            reserved,
            "the host cannot hold {len} bytes; read a part"
        );
        bytes.resize(len, 0);
        self.read(0, &mut bytes)?;
        Ok(bytes)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.len != 0 {
            // SAFETY: the address came from `allocate`, and nothing borrows the buffer any more.
            unsafe { self.device.backend().free(self.address) }
        }
    }
}

impl<'a> Slice<'a> {
    /// Borrows the caller's own memory.
    ///
    /// # Safety
    /// The range is memory of `device`, until the kernels that are launched on it have ended.
    pub unsafe fn from_raw(device: &'a Device, address: u64, len: u64) -> Self {
        Slice {
            device,
            address,
            len,
        }
    }

    /// Returns the address of the first byte.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Returns the length in bytes.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether the length is 0.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns a range of its bytes, or an error if the range is out of bounds.
    pub fn slice(self, range: impl RangeBounds<u64>) -> Result<Self, Error> {
        let [start, end] = range_ends(range, |x| x.saturating_add(1));
        let start = start.unwrap_or(0);
        let end = end.unwrap_or(self.len.max(start));
        require!(
            OutOfBounds,
            start <= end,
            "the range {start}..{end} runs backwards"
        );
        self.range_at(start, end - start)
    }

    fn range_at(self, offset: u64, len: u64) -> Result<Self, Error> {
        require!(
            OutOfBounds,
            offset <= self.len && len <= self.len - offset,
            "{len} bytes at offset {offset} do not lie in a buffer of {}",
            self.len
        );
        Ok(Slice {
            address: self.address + offset,
            len,
            ..self
        })
    }
}

impl<'a> From<&'a Buffer> for Slice<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        buffer.as_slice()
    }
}
