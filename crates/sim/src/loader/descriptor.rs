//! The kernel descriptor: the 64 bytes from which the hardware sets up each wave.

use tensile_core::Family;

use crate::decode::DeclaredRegisters;
use crate::isa::Isa;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Descriptor(pub [u8; 64]);

/// The values that a kernel can request in its user SGPRs, in register order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UserValue {
    ScratchBuffer,
    DispatchPacket,
    Queue,
    Arguments,
    DispatchId,
    FlatScratch,
    ScratchSize,
}

impl Descriptor {
    /// Returns `count` bits of the word at a byte offset, starting at bit `first`.
    fn bits(&self, offset: usize, first: u32, count: u32) -> u32 {
        u32::from_le_bytes(self.0.as_chunks().0[offset / 4]) >> first & u32::MAX >> (32 - count)
    }

    pub fn lds_bytes(&self) -> u32 {
        self.bits(0, 0, 32)
    }

    /// Returns the scratch bytes per lane, plus the runtime's default stack if the stack is dynamic.
    pub fn scratch_bytes(&self) -> u32 {
        self.bits(4, 0, 32)
            .saturating_add(1024 * self.bits(56, 11, 1))
    }

    pub fn has_scratch(&self) -> bool {
        self.bits(52, 0, 1) != 0
    }

    /// Returns the offset from the descriptor to the first instruction.
    pub fn entry_offset(&self) -> i64 {
        i64::from_le_bytes(self.0.as_chunks().0[2])
    }

    /// Returns the rounding and denormal bits of the `MODE` register, and its overflow bit for f16.
    pub fn mode(&self) -> u32 {
        self.bits(48, 12, 8) | self.bits(48, 26, 1) << 23
    }

    pub fn user_values(&self) -> impl Iterator<Item = UserValue> {
        use UserValue::*;
        let enabled = self.bits(56, 0, 7);
        let all = [
            ScratchBuffer,
            DispatchPacket,
            Queue,
            Arguments,
            DispatchId,
            FlatScratch,
            ScratchSize,
        ];
        all.into_iter()
            .filter(move |&value| enabled >> value as u32 & 1 != 0)
    }

    /// Returns the number of user SGPRs, which precede the work-group ids.
    pub fn user_registers(&self) -> usize {
        self.bits(52, 1, 5) as usize
    }

    /// Returns the argument words that are preloaded after the user values.
    pub fn preloaded_words(&self) -> std::ops::Range<u32> {
        let first = self.bits(56, 23, 9);
        first..first + self.bits(56, 16, 7)
    }

    pub fn has_group_id(&self, dimension: usize) -> bool {
        self.bits(52, 7 + dimension as u32, 1) != 0
    }

    /// Returns whether a work-group's waves may lie on both compute units of an RDNA pair.
    pub fn is_wgp_mode(&self) -> bool {
        self.bits(48, 29, 1) != 0
    }

    pub fn has_group_info(&self) -> bool {
        self.bits(52, 10, 1) != 0
    }

    /// Returns how many of the three work-item ids are initialised.
    pub fn item_ids(&self) -> usize {
        (self.bits(52, 11, 2) as usize + 1).min(3)
    }

    pub fn budget(&self, isa: Isa) -> DeclaredRegisters {
        let lanes = if isa.is_rdna() && self.bits(56, 10, 1) != 0 {
            32
        } else {
            64
        };
        let granule = if lanes == 32 || isa.has_unified_registers() {
            8
        } else {
            4
        };
        let total = granule * (self.bits(48, 0, 6) as u16 + 1);
        let (vectors, accumulators) = match isa.family {
            Family::Cdna1 => (total, total),
            _ if isa.has_unified_registers() => {
                let vectors = total.min(4 * (self.bits(44, 0, 6) as u16 + 1));
                (vectors, total - vectors)
            }
            _ => (total, 0),
        };
        DeclaredRegisters {
            lanes,
            scalars: if isa.is_rdna() {
                106
            } else {
                8 * (self.bits(48, 6, 4) as u16 + 1)
            },
            vectors: vectors.min(256),
            accumulators: accumulators.min(256),
        }
    }
}
