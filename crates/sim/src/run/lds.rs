//! Stores a work-group's LDS, tracks which bytes are defined, and detects races between waves.
//!
//! Each run of a wave between two barriers has a stamp. Stamps grow with the wave and shrink from
//! barrier to barrier, and each byte records the lowest stamp that read it and the lowest that wrote
//! it. So a stamp below the current one belongs to another wave between the same two barriers.

use std::ops::Range;

use crate::FaultKind;
use crate::alu::{VgprRow, lanes_of};
use crate::fault::{FaultCause, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LdsAccessKind {
    Read,
    Write,
    /// Races with reads and writes, but not with its own kind.
    Atomic,
}

/// The bytes that one instruction touches. All lie within the LDS.
#[derive(Clone, Debug)]
pub(super) struct Footprint {
    pub addresses: VgprRow,
    /// The offset and the lanes of each of the instruction's one or two addresses.
    pub parts: [(u32, u64); 2],
    pub bytes: u32,
    pub kind: LdsAccessKind,
}

impl Footprint {
    /// Calls `f` with the index in `parts`, the lane and the address of each access.
    #[inline(always)]
    pub fn each(&self, mut f: impl FnMut(usize, usize, usize)) {
        for (part, &(offset, lanes)) in self.parts.iter().enumerate() {
            for lane in lanes_of(lanes) {
                let address = self.addresses[lane].wrapping_add(offset);
                f(part, lane, address as usize);
            }
        }
    }

    /// Returns whether every address is a multiple of `alignment`, which is a power of two.
    pub fn is_aligned(&self, alignment: u32) -> bool {
        let mut bits = 0;
        self.each(|_, _, address| bits |= address);
        bits.is_multiple_of(alignment as usize)
    }

    fn ranges(&self) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        self.each(|_, _, address| ranges.push(address..address + self.bytes as usize));
        ranges
    }
}

/// Padding that lets an access of any size read a 16-byte window.
const PADDING: usize = 16;
/// The stamp of a byte that no wave has accessed.
const NEVER: u8 = u8::MAX;

/// Selects the instance of a const-generic function for an access size.
macro_rules! for_size {
    ($bytes:expr, $($function:ident)::+) => {
        match $bytes {
            1 => $($function)::+::<1>,
            2 => $($function)::+::<2>,
            4 => $($function)::+::<4>,
            8 => $($function)::+::<8>,
            12 => $($function)::+::<12>,
            _ => $($function)::+::<16>,
        }
    };
}
pub(super) use for_size;

#[inline(always)]
pub(super) fn window<const BYTES: usize>(bytes: &mut [u8], address: usize) -> &mut [u8; BYTES] {
    let window = bytes[address..].first_chunk_mut();
    window.expect("footprints lie within the LDS, which is padded")
}

#[inline(always)]
fn lower<const BYTES: usize>(stamps: &mut [u8; BYTES], others: &[u8; BYTES]) {
    for byte in 0..BYTES {
        stamps[byte] = stamps[byte].min(others[byte]);
    }
}

pub(super) struct Lds {
    pub size: u32,
    pub bytes: Vec<u8>,
    /// The undefined bits of each byte.
    pub undefined: Vec<u8>,
    /// The lowest stamp of each byte, by [`LdsAccessKind`].
    stamps: [Vec<u8>; 3],
    /// The stamps between the current two barriers. `stamp` is the running wave's.
    round: Range<u8>,
    stamp: u8,
    has_atomics: bool,
    /// For each byte, the number of pending direct-to-LDS loads. Empty until the first such load.
    incoming: Vec<u8>,
}

impl Lds {
    pub fn new(size: u32) -> Self {
        let map = || vec![NEVER; size as usize + PADDING];
        Lds {
            size,
            bytes: map(),
            undefined: map(),
            stamps: [map(), map(), map()],
            round: NEVER..NEVER,
            stamp: NEVER,
            has_atomics: false,
            incoming: Vec::new(),
        }
    }

    pub fn reset(&mut self) {
        self.bytes.fill(0xff);
        self.undefined.fill(0xff);
        self.incoming.fill(0);
    }

    /// Starts a new range of stamps, once all `waves` waves have passed a barrier.
    pub fn synchronise(&mut self, waves: usize) {
        if usize::from(self.round.start) < waves {
            self.stamps.iter_mut().for_each(|stamps| stamps.fill(NEVER));
            self.round.start = NEVER;
        }
        self.round = self.round.start - waves as u8..self.round.start;
    }

    pub fn select_wave(&mut self, wave: usize) {
        self.stamp = self.round.start + wave as u8;
    }

    /// Records an access of the running wave, or reports a race.
    pub fn claim(&mut self, footprint: &Footprint) -> Result {
        for_size!(footprint.bytes, Self::claim_bytes)(self, footprint)
    }

    fn claim_bytes<const BYTES: usize>(&mut self, footprint: &Footprint) -> Result {
        self.has_atomics |= footprint.kind == LdsAccessKind::Atomic;
        let conflicting: &[LdsAccessKind] = match (footprint.kind, self.has_atomics) {
            _ if self.stamp == self.round.start => &[],
            (LdsAccessKind::Read, false) => &[LdsAccessKind::Write],
            (LdsAccessKind::Read, true) => &[LdsAccessKind::Write, LdsAccessKind::Atomic],
            (LdsAccessKind::Write, true) => &[
                LdsAccessKind::Write,
                LdsAccessKind::Read,
                LdsAccessKind::Atomic,
            ],
            (LdsAccessKind::Write, false) | (LdsAccessKind::Atomic, _) => {
                &[LdsAccessKind::Write, LdsAccessKind::Read]
            }
        };
        for &other in conflicting {
            let (stamps, mut lowest) = (&mut self.stamps[other as usize][..], [NEVER; 16]);
            footprint.each(
                #[inline(always)]
                |_, _, address| lower(&mut lowest, window(stamps, address)),
            );
            if lowest[..BYTES].iter().any(|&stamp| stamp < self.stamp) {
                return Err(self.race(footprint, other));
            }
        }
        // The last wave's accesses need no record, since no later wave checks against them.
        if self.stamp + 1 < self.round.end {
            let stamps = &mut self.stamps[footprint.kind as usize][..];
            let own = [self.stamp; BYTES];
            footprint.each(
                #[inline(always)]
                |_, _, address| lower(window(stamps, address), &own),
            );
        }
        Ok(())
    }

    #[cold]
    fn race(&self, footprint: &Footprint, other: LdsAccessKind) -> FaultCause {
        let stamps = &self.stamps[other as usize];
        let mut bytes = footprint.ranges().into_iter().flatten();
        let byte = bytes.find(|&byte| stamps[byte] < self.stamp).unwrap_or(0);
        let verb = |kind| match kind {
            LdsAccessKind::Read => "reads",
            _ => "writes",
        };
        FaultKind::LdsRace.because(format_args!(
            "it {} LDS byte {byte}, which wave {} {} between the same two barriers",
            verb(footprint.kind),
            stamps[byte].wrapping_sub(self.round.start),
            verb(other),
        ))
    }

    /// Counts a direct-to-LDS load as issued (`change` is 1) or as complete (-1).
    pub fn count_incoming(&mut self, footprint: &Footprint, change: i8) {
        self.incoming.resize(self.bytes.len(), 0);
        footprint.each(|_, _, address| {
            for count in &mut self.incoming[address..][..footprint.bytes as usize] {
                *count = count.saturating_add_signed(change);
            }
        });
    }

    /// Returns a byte of the footprint that a pending direct-to-LDS load has yet to write.
    pub fn first_incoming(&self, footprint: &Footprint) -> Option<usize> {
        if self.incoming.is_empty() {
            return None;
        }
        let mut bytes = footprint.ranges().into_iter().flatten();
        bytes.find(|&byte| self.incoming[byte] != 0)
    }
}
