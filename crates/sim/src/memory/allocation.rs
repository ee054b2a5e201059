//! Stores the bytes of one allocation, and tracks which of them have been written.
//!
//! Pages are allocated on their first write. Work-groups on several threads share them, so every cell
//! is an atomic; GPU code may expect only relaxed order of plain accesses.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU8, AtomicU32};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

const PAGE_WORDS: usize = 1024;
const TABLE_PAGES: usize = 4096;

/// The value of uninitialised memory: a NaN in every floating-point format of 16 bits or more.
pub(crate) const GARBAGE: u32 = u32::MAX;

/// Four bytes, and the bits among them that hold no defined value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word {
    pub value: u32,
    pub undefined: u32,
}

impl Word {
    #[inline(always)]
    pub const fn new(value: u32, undefined: u32) -> Word {
        Word { value, undefined }
    }

    #[inline(always)]
    pub const fn defined(value: u32) -> Word {
        Word::new(value, 0)
    }
}

/// Widens four bits to four bytes of ones or zeros.
fn spread(nibble: u32) -> u32 {
    (((nibble & 0xf) * 0x0020_4081) & 0x0101_0101) * 0xff
}

/// Returns one bit for each non-zero byte of `mask`.
fn gather(mask: u32) -> u32 {
    let bytes = mask.to_le_bytes();
    (0..4).map(|i| u32::from(bytes[i] != 0) << i).sum()
}

/// Bytes that the device shares with a host. All of them count as initialised.
pub trait SharedBytes: Send + Sync {
    /// Fills `bytes` from this offset.
    fn read(&self, offset: u64, bytes: &mut [u8]);

    /// Stores `bytes` at this offset.
    fn write(&self, offset: u64, bytes: &[u8]);
}

struct Page {
    words: [AtomicU32; PAGE_WORDS],
    /// For each word, a bit for each undefined byte.
    undefined: [AtomicU8; PAGE_WORDS],
}

type PageTable = Box<[OnceLock<Box<Page>>]>;

pub(crate) struct Allocation {
    /// A multiple of four.
    pub start: u64,
    pub size: u64,
    tables: Box<[OnceLock<PageTable>]>,
    /// What the pages that do not exist hold, if that is defined.
    background: OnceLock<u32>,
    wide_updates: Mutex<()>,
    /// If set, it holds the bytes, and no page is ever allocated.
    pub(super) shared: Option<Arc<dyn SharedBytes>>,
}

impl Allocation {
    pub fn new(start: u64, size: u64) -> Self {
        let tables = size.div_ceil((4 * PAGE_WORDS * TABLE_PAGES) as u64);
        Allocation {
            start,
            size,
            tables: (0..tables).map(|_| OnceLock::new()).collect(),
            background: OnceLock::new(),
            wide_updates: Mutex::new(()),
            shared: None,
        }
    }

    /// Fills an allocation that was never written, without making its pages. Returns whether it could.
    pub fn fill_unwritten(&self, word: u32) -> bool {
        self.shared.is_none()
            && self.tables.iter().all(|x| x.get().is_none())
            && self.background.set(word).is_ok()
    }

    #[inline]
    fn blank(&self) -> Word {
        let background = self.background.get().copied();
        background.map_or(Word::new(GARBAGE, u32::MAX), Word::defined)
    }

    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.size
    }

    #[inline]
    pub fn holds(&self, address: u64, len: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset <= self.size && len <= self.size - offset
    }

    /// Returns the indices of the page table, the page and the word that hold `address`.
    #[inline]
    fn locate(&self, address: u64) -> (usize, usize, usize) {
        let word = ((address - self.start) / 4) as usize;
        let page = word / PAGE_WORDS;
        (page / TABLE_PAGES, page % TABLE_PAGES, word % PAGE_WORDS)
    }

    #[inline]
    fn cell(&self, address: u64) -> (&AtomicU32, &AtomicU8) {
        let (table, page, word) = self.locate(address);
        let pages = self.tables[table].get_or_init(|| {
            let all = self.size.div_ceil(4 * PAGE_WORDS as u64) as usize;
            (0..all.min(TABLE_PAGES)).map(|_| OnceLock::new()).collect()
        });
        let page = pages[page].get_or_init(|| {
            let blank = self.blank();
            Box::new(Page {
                words: [blank.value; PAGE_WORDS].map(AtomicU32::new),
                undefined: [gather(blank.undefined) as u8; PAGE_WORDS].map(AtomicU8::new),
            })
        });
        (&page.words[word], &page.undefined[word])
    }

    /// Returns the aligned word that contains `address`.
    #[inline]
    fn word(&self, address: u64) -> Word {
        let (table, page, word) = self.locate(address);
        match self.tables[table].get().and_then(|pages| pages[page].get()) {
            Some(page) => Word {
                value: page.words[word].load(Relaxed),
                undefined: spread(page.undefined[word].load(Relaxed).into()),
            },
            None => self.word_without_page(address),
        }
    }

    #[cold]
    fn word_without_page(&self, address: u64) -> Word {
        let Some(shared) = &self.shared else {
            return self.blank();
        };
        let mut bytes = [0; 4];
        shared.read((address - self.start) & !3, &mut bytes);
        Word::defined(u32::from_le_bytes(bytes))
    }

    /// Calls `take` with each of `count` aligned words. Returns `None` unless one written page holds all.
    #[inline(always)]
    pub fn load_run(
        &self,
        address: u64,
        count: usize,
        mut take: impl FnMut(usize, Word),
    ) -> Option<()> {
        let (table, page, first) = self.locate(address);
        let page = self.tables[table].get()?[page]
            .get()
            .filter(|_| address.is_multiple_of(4))?;
        let cells = page
            .words
            .get(first..first + count)?
            .iter()
            .zip(&page.undefined[first..]);
        for (index, (value, undefined)) in cells.enumerate() {
            let undefined = match undefined.load(Relaxed) {
                0 => 0,
                bytes => spread(bytes.into()),
            };
            take(index, Word::new(value.load(Relaxed), undefined));
        }
        Some(())
    }

    /// Reads one to four bytes that the allocation holds, at any alignment.
    #[inline]
    pub fn load(&self, address: u64, len: u32) -> Word {
        let skip = (address % 4) as u32;
        let low = self.word(address);
        if skip == 0 && len == 4 {
            return low;
        }
        let high = if skip + len > 4 {
            self.word(address + u64::from(4 - skip))
        } else {
            low
        };
        let cut = |low: u32, high: u32| {
            let both = u64::from(high) << 32 | u64::from(low);
            (both >> (8 * skip)) as u32 & u32::MAX >> (32 - 8 * len)
        };
        Word {
            value: cut(low.value, high.value),
            undefined: cut(low.undefined, high.undefined),
        }
    }

    /// Writes one to four bytes that the allocation holds, at any alignment.
    #[inline]
    pub fn store(&self, address: u64, len: u32, word: Word) {
        if let Some(shared) = &self.shared {
            let bytes = word.value.to_le_bytes();
            return shared.write(address - self.start, &bytes[..len as usize]);
        }
        let skip = (address % 4) as u32;
        let undefined = if word.undefined == 0 {
            0
        } else {
            gather(word.undefined)
        };
        let (value_cell, undefined_cell) = self.cell(address);
        if skip == 0 && len == 4 {
            value_cell.store(word.value, Relaxed);
            undefined_cell.store(undefined as u8, Relaxed);
            return;
        }
        let bytes = ((1 << len) - 1) << skip & 0xf;
        let (value, mask) = (word.value << (8 * skip), spread(bytes));
        let _ = value_cell.fetch_update(Relaxed, Relaxed, |old| Some(old & !mask | value & mask));
        let (undefined, bytes) = ((undefined << skip & bytes) as u8, bytes as u8);
        let _ = undefined_cell.fetch_update(Relaxed, Relaxed, |old| Some(old & !bytes | undefined));
        let done = 4 - skip;
        if len > done {
            let rest = Word::new(word.value >> (8 * done), word.undefined >> (8 * done));
            self.store(address + u64::from(done), len - done, rest);
        }
    }

    /// Atomically updates one or two aligned words, and returns their old value.
    pub fn update(&self, address: u64, wide: bool, change: impl Fn(u64) -> u64) -> u64 {
        let lock = || (self.wide_updates.lock()).unwrap_or_else(PoisonError::into_inner);
        if self.shared.is_some() {
            let (_held, mut old, len) = (lock(), [0; 8], if wide { 8 } else { 4 });
            self.read(address, &mut old[..len]);
            let old = u64::from_le_bytes(old);
            self.write(address, &change(old).to_le_bytes()[..len]);
            return old;
        }
        let low = self.cell(address).0;
        if !wide {
            let (Ok(old) | Err(old)) =
                low.fetch_update(AcqRel, Acquire, |old| Some(change(old.into()) as u32));
            return old.into();
        }
        let high = self.cell(address + 4).0;
        let _held = lock();
        let old = u64::from(high.load(Relaxed)) << 32 | u64::from(low.load(Relaxed));
        let new = change(old);
        low.store(new as u32, Relaxed);
        high.store((new >> 32) as u32, Relaxed);
        old
    }

    /// Marks an aligned word as defined.
    pub fn define(&self, address: u64) {
        self.cell(address).1.store(0, Relaxed);
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) {
        if let Some(shared) = &self.shared {
            return shared.read(address - self.start, bytes);
        }
        for (at, chunk) in (address..).step_by(4).zip(bytes.chunks_mut(4)) {
            let value = self.load(at, chunk.len() as u32).value.to_le_bytes();
            match chunk.first_chunk_mut() {
                Some(whole) => *whole = value,
                None => chunk.copy_from_slice(&value[..chunk.len()]),
            }
        }
    }

    pub fn write(&self, address: u64, bytes: &[u8]) {
        if let Some(shared) = &self.shared {
            return shared.write(address - self.start, bytes);
        }
        for (at, chunk) in (address..).step_by(4).zip(bytes.chunks(4)) {
            let value = match chunk.first_chunk() {
                Some(whole) => u32::from_le_bytes(*whole),
                None => chunk
                    .iter()
                    .rfold(0, |sum, &byte| sum << 8 | u32::from(byte)),
            };
            self.store(at, chunk.len() as u32, Word::defined(value));
        }
    }
}
