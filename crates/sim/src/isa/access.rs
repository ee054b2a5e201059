//! Decoded memory instructions: the registers that hold their addresses and their data.

use super::register::{Register, Span};
use super::{SrcOperand, Transfer};

/// A scalar load, or a store or an atomic operation on one word.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarLoad {
    pub to: Span,
    /// The register that is stored, or is the operand.
    pub from: Register,
    pub transfer: Transfer,
    /// An address in two registers, or a buffer descriptor in four.
    pub base: Span,
    pub register_offset: SrcOperand,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LdsAccess {
    pub transfer: Transfer,
    pub address: Register,
    /// 1, or 2 for an instruction with two addresses.
    pub address_count: usize,
    pub offsets: [u32; 2],
    pub data: [Register; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct GlobalAccess {
    pub transfer: Transfer,
    pub addressing: Addressing,
    pub offset: i64,
    /// The registers that are stored. Empty for a load.
    pub data: Span,
    /// Empty if nothing is returned to registers.
    pub result: Span,
    /// Whether a load goes to LDS, at the address in `m0`.
    pub to_lds: bool,
}

/// How a lane's address is formed. Empty spans count as zero.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Addressing {
    Buffer {
        descriptor: Register,
        index: Span,
        lane_offset: Span,
        wave_offset: SrcOperand,
    },
    /// A flat address may also lie in the LDS or the scratch aperture.
    Global {
        lane: Span,
        wave: Span,
        flat: bool,
    },
    Scratch {
        lane: Span,
        wave: Span,
    },
}

impl Addressing {
    /// Returns the registers that the addresses depend on.
    pub fn spans(self) -> [Span; 4] {
        match self {
            Addressing::Buffer {
                descriptor,
                index,
                lane_offset,
                wave_offset,
            } => [
                Span::new(descriptor, 4),
                index,
                lane_offset,
                wave_offset.span(1),
            ],
            Addressing::Global { lane, wave, .. } | Addressing::Scratch { lane, wave } => {
                [lane, wave, Span::default(), Span::default()]
            }
        }
    }
}

/// The upper halves of the flat addresses that stand for LDS and for scratch memory.
pub(crate) const LDS_APERTURE: u64 = 0x1_0000;
pub(crate) const SCRATCH_APERTURE: u64 = 0x2_0000;
