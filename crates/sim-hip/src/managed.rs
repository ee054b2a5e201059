//! Allocates managed and pinned memory. It lives on the host, and each launch sees a copy of the
//! mapped blocks at the same address.

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tensile_sim::{Memory, MemoryError};

use crate::abi::{Error, Result};
use crate::memory::CAPACITY;

const PAGE: usize = 4096;
/// `hipHostMallocMapped`.
const HOST_MALLOC_MAPPED: u32 = 2;

/// The layout of each block, by its address.
type HostBlocks = BTreeMap<u64, Layout>;

/// Returns the mapped blocks, or the others. Only the mapped ones stay locked during a launch.
fn blocks(is_mapped: bool) -> MutexGuard<'static, HostBlocks> {
    static BLOCKS: [Mutex<HostBlocks>; 2] = [const { Mutex::new(HostBlocks::new()) }; 2];
    let blocks = BLOCKS[usize::from(is_mapped)].lock();
    blocks.unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn allocate(size: u64) -> Result<u64> {
    allocate_pinned(size, HOST_MALLOC_MAPPED)
}

/// Allocates pinned memory. Kernels reach it only if it is mapped, since that slows every launch.
pub(crate) fn allocate_pinned(size: u64, flags: u32) -> Result<u64> {
    let is_mapped = flags & HOST_MALLOC_MAPPED != 0;
    if size == 0 && is_mapped {
        return Ok(0);
    }
    let layout = Layout::from_size_align(size.max(1) as usize, PAGE).ok();
    let layout = layout
        .filter(|_| size <= CAPACITY)
        .ok_or(Error::OutOfMemory)?;
    let allocate = if is_mapped {
        alloc::alloc_zeroed
    } else {
        alloc::alloc
    };
    // SAFETY: the size is not zero.
    let address = unsafe { allocate(layout) } as u64;
    if address == 0 {
        return Err(Error::OutOfMemory);
    }
    blocks(is_mapped).insert(address, layout);
    Ok(address)
}

pub(crate) fn free(address: u64) -> Result {
    if address == 0 {
        return Ok(());
    }
    let layout = [false, true]
        .into_iter()
        .find_map(|is_mapped| blocks(is_mapped).remove(&address));
    let layout = layout.ok_or(Error::InvalidValue)?;
    // SAFETY: it was allocated with this layout, and has just left its list.
    unsafe { alloc::dealloc(address as *mut u8, layout) };
    Ok(())
}

pub(crate) fn fill(address: u64, size: u64, byte: u8) -> Result {
    let end = address.checked_add(size).ok_or(Error::InvalidValue)?;
    for blocks in [false, true].into_iter().map(blocks) {
        let block = blocks.range(..=address).next_back();
        if block.is_some_and(|(start, layout)| end <= start + layout.size() as u64) {
            // SAFETY: the bytes lie in a block, which the lock keeps alive.
            unsafe { std::ptr::write_bytes(address as *mut u8, byte, size as usize) };
            return Ok(());
        }
    }
    Err(Error::InvalidValue)
}

/// Runs `launch` with every mapped block copied to `memory`, and copies them back.
pub(crate) fn with_copies<T>(
    memory: &Memory,
    launch: impl FnOnce() -> T,
) -> std::result::Result<T, MemoryError> {
    let blocks = blocks(true);
    if blocks.is_empty() {
        drop(blocks);
        return Ok(launch());
    }
    let bytes = |address: u64, layout: Layout| {
        // SAFETY: the lock keeps the block alive, and a program must leave managed memory alone
        // while a kernel may use it.
        unsafe { std::slice::from_raw_parts_mut(address as *mut u8, layout.size()) }
    };
    for (&address, &layout) in blocks.iter() {
        memory.allocate_at(address, layout.size() as u64)?;
        memory.write(address, bytes(address, layout))?;
    }
    let outcome = launch();
    for (&address, &layout) in blocks.iter() {
        memory.read(address, bytes(address, layout))?;
        memory.free(address)?;
    }
    Ok(outcome)
}
