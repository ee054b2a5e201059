//! The host memory that a simulated GPU shares with a program.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU8, AtomicU64};

use tensile_sim::SharedBytes;

/// A sparse file in memory that plays a device file. What a program maps from it, we can map too.
pub(crate) struct DeviceFile {
    file: File,
    identity: (u64, u64),
}

impl DeviceFile {
    pub fn new() -> io::Result<Self> {
        // SAFETY: the name is a C string, and on success the descriptor is new.
        let file = unsafe {
            match libc::memfd_create(c"stand-in".as_ptr(), libc::MFD_CLOEXEC) {
                ..0 => return Err(io::Error::last_os_error()),
                fd => File::from_raw_fd(fd),
            }
        };
        file.set_len(1 << 62)?;
        let identity = file.metadata().map(|x| (x.dev(), x.ino()))?;
        Ok(DeviceFile { file, identity })
    }

    pub fn open(&self) -> io::Result<File> {
        self.file.try_clone()
    }

    /// Whether a thread's descriptor refers to this file.
    pub fn is(&self, thread: u32, fd: u32) -> bool {
        let found = fs::metadata(format!("/proc/{thread}/fd/{fd}"));
        found.is_ok_and(|x| (x.dev(), x.ino()) == self.identity)
    }

    /// Maps whole pages. They are given back when the result is dropped.
    pub fn map(&self, offset: u64, len: u64) -> io::Result<Arc<SharedPages>> {
        let (access, len) = (libc::PROT_READ | libc::PROT_WRITE, len as usize);
        let (anywhere, fd) = (std::ptr::null_mut(), self.file.as_raw_fd());
        // SAFETY: the kernel chooses a free address.
        match unsafe { libc::mmap(anywhere, len, access, libc::MAP_SHARED, fd, offset as i64) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Arc::new(SharedPages(start as usize, len))),
        }
    }
}

/// The address and the length of a mapping.
pub(crate) struct SharedPages(usize, usize);

impl SharedPages {
    fn bytes(&self, offset: u64, len: usize) -> &[AtomicU8] {
        // SAFETY: the mapping lives as long as `self`, and all accesses to it are atomic.
        let all = unsafe { std::slice::from_raw_parts(self.0 as *const AtomicU8, self.1) };
        &all[offset as usize..][..len]
    }

    /// Returns the bytes as one cell if they are an aligned pair of words, which must never tear.
    fn cell(bytes: &[AtomicU8]) -> Option<&AtomicU64> {
        let start = bytes.as_ptr().cast::<AtomicU64>();
        // SAFETY: it covers exactly the bytes, and is aligned.
        (bytes.len() == 8 && start.is_aligned()).then(|| unsafe { &*start })
    }
}

impl SharedBytes for SharedPages {
    fn read(&self, offset: u64, bytes: &mut [u8]) {
        let shared = self.bytes(offset, bytes.len());
        match Self::cell(shared) {
            Some(cell) => bytes.copy_from_slice(&cell.load(Acquire).to_le_bytes()),
            None => (bytes.iter_mut().zip(shared)).for_each(|(to, from)| *to = from.load(Acquire)),
        }
    }

    fn write(&self, offset: u64, bytes: &[u8]) {
        let shared = self.bytes(offset, bytes.len());
        match Self::cell(shared).zip(bytes.first_chunk()) {
            Some((cell, value)) => cell.store(u64::from_le_bytes(*value), Release),
            None => (shared.iter().zip(bytes)).for_each(|(to, &from)| to.store(from, Release)),
        }
    }
}

impl Drop for SharedPages {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing borrows it.
        unsafe {
            libc::madvise(self.0 as _, self.1, libc::MADV_REMOVE);
            libc::munmap(self.0 as _, self.1);
        }
    }
}

/// A program's own memory, from an address on.
#[derive(Clone)]
pub(crate) struct ProgramMemory(Arc<File>, u64);

impl ProgramMemory {
    pub fn of(thread: u32) -> io::Result<Self> {
        let path = format!("/proc/{thread}/mem");
        let file = File::options().read(true).write(true).open(path)?;
        Ok(ProgramMemory(Arc::new(file), 0))
    }

    pub fn starting_at(&self, address: u64) -> Self {
        ProgramMemory(self.0.clone(), address)
    }

    pub fn get(&self, address: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.0.read_exact_at(bytes, self.1.saturating_add(address))
    }

    pub fn put(&self, address: u64, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all_at(bytes, self.1.saturating_add(address))
    }

    /// Reads the start of a C string: enough for any path of the driver's.
    pub fn text(&self, address: u64) -> String {
        let mut bytes = [0; 128];
        let len = self.0.read_at(&mut bytes, address).unwrap_or(0);
        let text = bytes[..len].split(|&byte| byte == 0).next();
        String::from_utf8_lossy(text.unwrap_or_default()).into()
    }
}

/// Accesses fail only once the program has ended.
impl SharedBytes for ProgramMemory {
    fn read(&self, offset: u64, bytes: &mut [u8]) {
        let _ = self.get(offset, bytes);
    }

    fn write(&self, offset: u64, bytes: &[u8]) {
        let _ = self.put(offset, bytes);
    }
}
