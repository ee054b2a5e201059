//! Allocates and copies device memory. Each device has its own address range, far from host
//! addresses, so an address identifies its device.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering};

use tensile_sim::{Memory, MemoryError};

use crate::abi::{Error, HipHandle, PointerAttributes, Result};
use crate::config::{SETTINGS, report};
use crate::{devices, managed, streams};

/// The memory that a device reports, and the largest allocation. Only written pages cost anything.
pub(crate) const CAPACITY: u64 = 64 << 30;

/// The bits of an address above these are its device's number plus one.
const RANGE_BITS: u32 = 42;
/// Left free after an allocation, so that a stray access does not land in the next.
const GAP: u64 = 1 << 22;

/// Returns the device whose range holds `address`, or `None` for the host.
fn device_of(address: u64) -> Option<(usize, &'static Memory)> {
    let device = ((address >> RANGE_BITS) as usize).checked_sub(1)?;
    let card = SETTINGS.cards.get(device)?;
    Some((device, card.device.memory()))
}

pub(crate) fn invalid_value(error: MemoryError) -> Error {
    report(error);
    Error::InvalidValue
}

pub(crate) fn allocate(size: u64) -> Result<u64> {
    static CURSOR: AtomicU64 = AtomicU64::new(0);

    let device = devices::current()?;
    if size == 0 {
        return Ok(0);
    }
    if size > CAPACITY {
        return Err(Error::OutOfMemory);
    }
    let base = (device as u64 + 1) << RANGE_BITS;
    let step = size.next_multiple_of(GAP) + GAP;
    let room = (1 << RANGE_BITS) - 2 * CAPACITY;
    // The cursor wraps around, and may then meet allocations that are still live.
    let mut places =
        (0..room / step).map(|_| base + GAP + CURSOR.fetch_add(step, Ordering::Relaxed) % room);
    let memory = SETTINGS.cards[device].device.memory();
    places
        .find(|&address| memory.allocate_at(address, size).is_ok())
        .ok_or(Error::OutOfMemory)
}

pub(crate) fn free(address: u64) -> Result {
    if address == 0 {
        return Ok(());
    }
    let Some((_, memory)) = device_of(address) else {
        return managed::free(address);
    };
    memory.free(address).map_err(invalid_value)
}

pub(crate) fn fill(address: u64, value: c_int, size: u64, stream: HipHandle) -> Result {
    if size == 0 {
        return Ok(());
    }
    let Some((_, memory)) = device_of(address) else {
        return streams::submit(stream, move || managed::fill(address, size, value as u8));
    };
    streams::submit(stream, move || {
        memory
            .fill(address, size, value as u8)
            .map_err(invalid_value)
    })
}

/// One side of a copy: its first byte, and the bytes from one row to the next.
pub(crate) type Rows = (u64, u64);

/// Copies `height` rows of `width` bytes. The addresses determine the direction.
///
/// # Safety
///
/// A side on the host must be valid for all its rows until the copy has run for the last time.
pub(crate) unsafe fn copy(
    to: Rows,
    from: Rows,
    [width, height]: [u64; 2],
    stream: HipHandle,
) -> Result {
    if width == 0 || height == 0 {
        return Ok(());
    }
    if to.0 == 0 || from.0 == 0 || to.1 < width || from.1 < width {
        return Err(Error::InvalidValue);
    }
    streams::submit(stream, move || {
        (0..height).try_for_each(|row| {
            let start = |(first, pitch): Rows| first.wrapping_add(row.wrapping_mul(pitch));
            // SAFETY: this is one of the rows that the caller guarantees to be valid.
            unsafe { copy_row(start(to), start(from), width) }.map_err(invalid_value)
        })
    })
}

/// # Safety
///
/// A side on the host must be valid for `size` bytes.
unsafe fn copy_row(to: u64, from: u64, size: u64) -> std::result::Result<(), MemoryError> {
    // A size that is too large is refused before it becomes a slice or a buffer on the host.
    for address in [to, from] {
        if let Some((_, memory)) = device_of(address)
            && memory
                .allocation(address)
                .is_none_or(|held| size > held.end - address)
        {
            return Err(MemoryError::OutOfBounds { address, len: size });
        }
    }
    let (host_to, host_from, len) = (to as *mut u8, from as *const u8, size as usize);
    match (device_of(to), device_of(from)) {
        (Some((i, memory)), Some((j, _))) if i == j => memory.copy(to, from, size),
        (Some((_, target)), Some((_, source))) => {
            let mut bytes = vec![0; len];
            source.read(from, &mut bytes)?;
            target.write(to, &bytes)
        }
        (Some((_, memory)), None) => {
            // SAFETY: the source is on the host, and the caller guarantees that it is valid.
            memory.write(to, unsafe { std::slice::from_raw_parts(host_from, len) })
        }
        (None, Some((_, memory))) => {
            // SAFETY: the target is on the host, and the caller guarantees that it is valid.
            let bytes = unsafe { std::slice::from_raw_parts_mut(host_to, len) };
            memory.read(from, bytes)
        }
        (None, None) => {
            // SAFETY: both are on the host, and the caller guarantees that they are valid.
            unsafe { std::ptr::copy(host_from, host_to, len) };
            Ok(())
        }
    }
}

/// Returns the size of the device allocation that holds `address`.
pub(crate) fn size(address: u64) -> Result<u64> {
    let held = device_of(address).and_then(|(_, memory)| memory.allocation(address));
    held.map(|x| x.end - x.start).ok_or(Error::InvalidValue)
}

pub(crate) fn attributes(address: u64) -> Result<PointerAttributes> {
    let is_hip_5 = SETTINGS.major_version == 5;
    match device_of(address).filter(|(_, memory)| memory.allocation(address).is_some()) {
        Some((device, _)) => Ok(PointerAttributes {
            memory_type: if is_hip_5 { 1 } else { 2 },
            device: device as c_int,
            device_pointer: address,
            ..PointerAttributes::default()
        }),
        None if is_hip_5 => Err(Error::InvalidValue),
        None => Ok(PointerAttributes::default()),
    }
}
