//! Implements managed and mapped memory: it lives on the host, and each launch sees a copy at the same address.

use std::alloc::{self, Layout};
use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tensile_sim::{Memory, MemoryError};

use crate::abi::{Error, Result};
use crate::memory::CAPACITY;

const PAGE: usize = 4096;
/// `hipHostMallocMapped`.
const HOST_MALLOC_MAPPED: u32 = 2;

/// The address and layout of each block.
static BLOCKS: Mutex<Vec<(u64, Layout)>> = Mutex::new(Vec::new());

/// Returns the addresses of the pinned blocks that are not mapped.
fn unmapped() -> MutexGuard<'static, BTreeSet<usize>> {
    static UNMAPPED: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
    UNMAPPED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn blocks() -> MutexGuard<'static, Vec<(u64, Layout)>> {
    BLOCKS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn allocate(size: u64) -> Result<u64> {
    if size == 0 {
        return Ok(0);
    }
    let layout = Layout::from_size_align(size as usize, PAGE).ok();
    let layout = layout
        .filter(|_| size <= CAPACITY)
        .ok_or(Error::OutOfMemory)?;
    // SAFETY: the size is not zero.
    let address = unsafe { alloc::alloc_zeroed(layout) } as u64;
    if address == 0 {
        return Err(Error::OutOfMemory);
    }
    blocks().push((address, layout));
    Ok(address)
}

/// Frees managed or pinned memory.
pub(crate) fn free(address: u64) -> Result {
    if address == 0 || unmapped().remove(&(address as usize)) {
        // SAFETY: it is null, or came from `malloc` and has just left the set.
        unsafe { free_unmapped(address as usize) };
        return Ok(());
    }
    let mut blocks = blocks();
    let position = blocks.iter().position(|&(start, _)| start == address);
    let (_, layout) = blocks.swap_remove(position.ok_or(Error::InvalidValue)?);
    // SAFETY: `allocate` made it with this layout, and it has just left the list.
    unsafe { alloc::dealloc(address as *mut u8, layout) };
    Ok(())
}

/// Allocates pinned memory. Kernels can reach it only if it is mapped, since that makes every launch slower.
pub(crate) fn allocate_pinned(size: usize, flags: u32) -> Result<u64> {
    if flags & HOST_MALLOC_MAPPED != 0 {
        return allocate(size as u64);
    }
    // SAFETY: it has no preconditions.
    let address = unsafe { malloc(size.max(1)) };
    if address == 0 {
        return Err(Error::OutOfMemory);
    }
    unmapped().insert(address);
    Ok(address as u64)
}

unsafe extern "C" {
    fn malloc(size: usize) -> usize;
    #[link_name = "free"]
    fn free_unmapped(address: usize);
}

pub(crate) fn fill(address: u64, size: u64, byte: u8) -> Result {
    let blocks = blocks();
    let end = address.checked_add(size).ok_or(Error::InvalidValue)?;
    if !blocks
        .iter()
        .any(|&(start, layout)| start <= address && end <= start + layout.size() as u64)
    {
        return Err(Error::InvalidValue);
    }
    // SAFETY: the bytes lie in a block, which the lock keeps alive.
    unsafe { std::ptr::write_bytes(address as *mut u8, byte, size as usize) };
    Ok(())
}

/// Runs `launch` with every block copied to `memory`, and copies them back.
pub(crate) fn with_copies<T>(
    memory: &Memory,
    launch: impl FnOnce() -> T,
) -> std::result::Result<T, MemoryError> {
    let blocks = blocks();
    if blocks.is_empty() {
        drop(blocks);
        return Ok(launch());
    }
    let bytes = |address: u64, layout: Layout| {
        // SAFETY: the lock keeps the block alive, and a program must leave managed memory alone
        // while a kernel may use it.
        unsafe { std::slice::from_raw_parts_mut(address as *mut u8, layout.size()) }
    };
    for &(address, layout) in blocks.iter() {
        memory.allocate_at(address, layout.size() as u64)?;
        memory.write(address, bytes(address, layout))?;
    }
    let outcome = launch();
    for &(address, layout) in blocks.iter() {
        memory.read(address, bytes(address, layout))?;
        memory.free(address)?;
    }
    Ok(outcome)
}
