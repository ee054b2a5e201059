//! Defines an instruction and its operands.

use super::{Op, OpFormat, Reg, RegFile};
use crate::capabilities::Encoding;

/// A branch target. A kernel's labels are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// The number of accesses that may still be outstanding after `s_waitcnt`. `None` is any number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WaitCounts {
    /// `vmcnt`.
    pub memory: Option<u8>,
    /// `lgkmcnt`.
    pub lds: Option<u8>,
}

/// A source operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceOperand {
    /// The operation has fewer sources.
    None,
    /// Registers.
    Reg(Reg),
    /// An immediate. A 64-bit source takes only -16 to 64, and sign-extends them.
    Imm(u32),
    /// A branch's target.
    Label(Label),
    /// What `s_waitcnt` waits for.
    Counts(WaitCounts),
}

impl SourceOperand {
    /// Returns the registers, if the operand is a register range.
    pub fn reg(self) -> Option<Reg> {
        match self {
            SourceOperand::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    /// Whether the operand is a constant outside the range of inline integers.
    pub fn is_literal(self) -> bool {
        matches!(self, SourceOperand::Imm(bits) if !(-16..=64).contains(&(bits as i32)))
    }
}

impl From<Reg> for SourceOperand {
    fn from(reg: Reg) -> Self {
        SourceOperand::Reg(reg)
    }
}

impl From<u32> for SourceOperand {
    fn from(bits: u32) -> Self {
        SourceOperand::Imm(bits)
    }
}

impl From<Label> for SourceOperand {
    fn from(label: Label) -> Self {
        SourceOperand::Label(label)
    }
}

/// The cache bits of a global access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CachePolicy {
    /// `glc` or `sc0`. It makes an atomic return the old value.
    pub coherent: bool,
    /// `slc` or `sc1`.
    pub system: bool,
    /// `nt`, on the targets with `sc0` and `sc1` only.
    pub streaming: bool,
}

/// A [`CachePolicy`] in the terms of gfx12.
pub(crate) struct Hints {
    /// Whether the access is an atomic operation that returns the old value.
    pub returns: bool,
    pub non_temporal: bool,
    /// Whether the access is coherent across the device, not only within its compute unit.
    pub device_scope: bool,
}

/// An instruction's fields besides its operands. Masks have bit `i` for `src[i]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// Bytes added to an address.
    pub offset: u16,
    /// A VOP1, VOP2 or VOPC operation is encoded as VOP3.
    pub long: bool,
    /// Negated sources. In VOP3P and WMMA it is `neg_lo`, which marks signed bytes from gfx11 on.
    pub negate: u8,
    /// `op_sel`: sources whose high half goes to the low result. In a conversion, bit 3 picks the
    /// high half of the destination.
    pub low_from_high: u8,
    /// The inverse of `op_sel_hi`: sources whose low half goes to the high result.
    pub high_from_low: u8,
    /// A VOP1 operation is encoded as SDWA, and reads this byte of its vector source.
    pub source_byte: Option<u8>,
    /// The bytes of `src[3]` and `src[4]` that hold a scaled MFMA's scales.
    pub scale_bytes: [u8; 2],
    /// Which part of `src[2]` has a sparse instruction's indices: `abid`, or `index_key`.
    pub index_set: u8,
    /// The cache bits of a global access.
    pub cache: CachePolicy,
}

/// An instruction. [`OpFormat`] says what its fields mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    /// The operation.
    pub op: Op,
    /// The destination.
    pub dst: Option<Reg>,
    /// The sources.
    pub src: [SourceOperand; Inst::MAX_SOURCES],
    /// The remaining fields.
    pub modifiers: Modifiers,
}

impl Inst {
    /// A scaled MFMA has the most sources: A, B, the accumulator and two scales.
    pub const MAX_SOURCES: usize = 5;
    /// The bytes of the longest encoding.
    pub(crate) const MAX_SIZE: u32 = 16;

    /// Returns an instruction without modifiers.
    pub fn new(op: Op, dst: Option<Reg>, sources: &[SourceOperand]) -> Inst {
        let mut src = [SourceOperand::None; Inst::MAX_SOURCES];
        src[..sources.len()].copy_from_slice(sources);
        Inst {
            op,
            dst,
            src,
            modifiers: Modifiers::default(),
        }
    }

    /// Returns the source registers.
    pub fn sources(&self) -> impl Iterator<Item = Reg> + '_ {
        // Nearly every instruction has three at most, and the passes ask this very often.
        let count = if matches!(self.src[3], SourceOperand::None) {
            3
        } else {
            Self::MAX_SOURCES
        };
        self.src[..count].iter().filter_map(|source| source.reg())
    }

    /// Whether it is an MFMA with block scales.
    pub fn has_scales(&self) -> bool {
        self.src[3] != SourceOperand::None
    }

    /// Returns the carry register that the instruction writes besides `dst`, in a wave of 64 lanes.
    pub(crate) fn carry(&self) -> Option<Reg> {
        (self.op.format() == OpFormat::Vop3Carry).then_some(Reg::new(RegFile::Scalar, Reg::VCC, 2))
    }

    /// Returns the destination and sources of both operations of a [`OpFormat::Vopd`] instruction.
    pub(crate) fn halves(&self) -> [[Reg; 3]; 2] {
        let crossed = u32::from(self.modifiers.low_from_high & 1);
        let pairs = [self.dst, self.src[0].reg(), self.src[1].reg()];
        let [dst, x, y] = pairs.map(|pair| {
            pair.unwrap_or_else(|| unreachable!("{self:?} is missing a register pair"))
        });
        [0, 1].map(|half| [dst.word(half), x.word(half ^ crossed), y.word(half)])
    }

    /// Returns the label that the instruction defines or branches to.
    pub fn label(&self) -> Option<Label> {
        match self.src[0] {
            SourceOperand::Label(label) => Some(label),
            _ => None,
        }
    }

    pub(crate) fn hints(&self) -> Hints {
        let (cache, atomic) = (self.modifiers.cache, self.op.is_atomic());
        Hints {
            returns: atomic && cache.coherent,
            non_temporal: cache.system,
            device_scope: atomic || cache.coherent,
        }
    }

    /// Returns an upper bound on the bytes of the instruction's encoding.
    pub(crate) fn max_size(&self, encoding: Encoding) -> u32 {
        use OpFormat::*;
        let literal = 4 * u32::from(self.src.iter().any(|source| source.is_literal()));
        match self.op.format() {
            Label => 0,
            Sopk | Sopp => 4,
            Vop1 if self.modifiers.source_byte.is_some() => 8,
            Sop1 | Sop2 | Sopc | Vop1 | Vop2 | Vopc if !self.modifiers.long => 4 + literal,
            Global if encoding >= Encoding::Gfx12 => 12,
            Matrix if self.has_scales() => 16,
            _ => 8 + literal,
        }
    }
}
