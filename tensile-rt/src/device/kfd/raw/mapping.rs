//! A range of the process's addresses, which the GPU may read and write at any time.

use std::fs::File;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicU64, fence};

use rustix::io::Result;
use rustix::mm::{self, Advice, MapFlags, ProtFlags};

/// GPUs translate addresses fastest in aligned runs of this size.
const HUGE_PAGE: usize = 2 << 20;
pub const PAGE: usize = 4096;

pub struct HostMapping {
    /// The start and the length of the whole reservation.
    reserved: (usize, usize),
    start: usize,
    /// The bytes from `start` that the host may access.
    accessible: usize,
}

impl HostMapping {
    /// Reserves addresses for `len` bytes and an unused page after them, with no memory behind them.
    pub fn reserve(len: usize) -> Result<Self> {
        let alignment = if len < HUGE_PAGE { PAGE } else { HUGE_PAGE };
        let (len, flags) = (
            len.saturating_add(alignment),
            MapFlags::PRIVATE | MapFlags::NORESERVE,
        );
        // SAFETY: the kernel chooses free addresses.
        let base =
            unsafe { mm::mmap_anonymous(null_mut(), len, ProtFlags::empty(), flags) }? as usize;
        Ok(HostMapping {
            reserved: (base, len),
            start: base.next_multiple_of(alignment),
            accessible: 0,
        })
    }

    /// Puts `len` bytes of one of the driver's files at the start.
    pub fn attach(&mut self, file: &File, offset: u64, len: usize) -> Result<()> {
        assert!(len <= self.reserved.0 + self.reserved.1 - self.start);
        let (access, flags) = (
            ProtFlags::READ | ProtFlags::WRITE,
            MapFlags::SHARED | MapFlags::FIXED,
        );
        // SAFETY: the addresses are ours. A forked child must not reach our queues, so it gets none.
        unsafe {
            mm::mmap(self.start as _, len, access, flags, file, offset)?;
            mm::madvise(self.start as _, len, Advice::LinuxDontFork)?;
        }
        self.accessible = len;
        Ok(())
    }

    /// Keeps the addresses reserved for good, so that no other buffer is given them.
    pub fn leak(&mut self) {
        self.reserved.1 = 0;
    }

    pub fn address(&self) -> u64 {
        self.start as u64
    }

    fn pointer(&self, offset: usize, len: usize) -> *mut u8 {
        assert!(len <= self.accessible && offset <= self.accessible - len);
        (self.start + offset) as *mut u8
    }

    fn cell(&self, offset: usize) -> &AtomicU64 {
        assert!(offset.is_multiple_of(8));
        // SAFETY: it is mapped and aligned, and other accesses by the host need `&mut self`.
        unsafe { AtomicU64::from_ptr(self.pointer(offset, 8).cast()) }
    }

    pub fn load(&self, offset: usize) -> u64 {
        self.cell(offset).load(Acquire)
    }

    /// Stores 64 bits at once, after every earlier access has reached memory.
    pub fn publish(&self, offset: usize, value: u64) {
        fence(SeqCst);
        self.cell(offset).store(value, Release);
    }

    pub fn write_words(&mut self, offset: usize, words: &[u64]) {
        for (offset, &word) in (offset..).step_by(8).zip(words) {
            self.cell(offset).store(word, Release);
        }
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        // SAFETY: the range is mapped, and no reference into it exists.
        unsafe {
            (self.pointer(offset, bytes.len()))
                .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        }
    }

    pub fn read(&mut self, offset: usize, bytes: &mut [u8]) {
        // SAFETY: as for `write`.
        unsafe {
            (self.pointer(offset, bytes.len()))
                .copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len())
        }
    }
}

impl Drop for HostMapping {
    fn drop(&mut self) {
        // SAFETY: this is the whole reservation, or none of it, and nothing borrows it.
        let _ = unsafe { mm::munmap(self.reserved.0 as _, self.reserved.1) };
    }
}
