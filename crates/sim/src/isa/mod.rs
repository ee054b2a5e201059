//! Describes each processor's instruction set, and the decoded form of its instructions.

mod access;
mod instruction;
pub(crate) mod listing;
mod opcodes;
pub(crate) mod register;
mod transfer;

use tensile_core::{Family, Processor, Target};

pub(crate) use access::{
    Addressing, GlobalAccess, LDS_APERTURE, LdsAccess, SCRATCH_APERTURE, ScalarLoad,
};
pub(crate) use instruction::{
    Alu, BranchTarget, Control, DecodedInst, ExecUnit, OpKind, SrcOperand,
};
pub(crate) use opcodes::{InstFormat, Opcode, Semantics};
pub(crate) use transfer::{AtomicFn, Transfer, TransferKind, lds_offset_unit};

/// Returns whether a mnemonic contains any of `patterns`.
pub(crate) fn contains_any(name: &str, patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| name.contains(pattern))
}

/// A set of processors that share their instruction encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Generation {
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// The instruction set of one target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Isa {
    pub target: Target,
    pub family: Family,
    pub generation: Generation,
}

impl Isa {
    /// Describes a target, which must be one of AMD's.
    pub fn new(target: Target) -> Self {
        let family = target.processor.family();
        let generation = match family {
            Family::Gcn3 => Generation::Gfx8,
            Family::Gcn5 | Family::Cdna1 | Family::Cdna2 | Family::Cdna3 | Family::Cdna4 => {
                Generation::Gfx9
            }
            Family::Rdna1 | Family::Rdna2 => Generation::Gfx10,
            Family::Rdna3 => Generation::Gfx11,
            Family::Rdna4 => Generation::Gfx12,
            Family::Cuda => unreachable!("no code object loads on {target}"),
        };
        Isa {
            target,
            family,
            generation,
        }
    }

    pub fn is_rdna(self) -> bool {
        self.generation >= Generation::Gfx10
    }

    pub fn is_gfx12(self) -> bool {
        self.generation >= Generation::Gfx12
    }

    /// Returns whether VGPRs and AGPRs share one file, in which tuples start at even numbers.
    pub fn has_unified_registers(self) -> bool {
        matches!(self.family, Family::Cdna2 | Family::Cdna3 | Family::Cdna4)
    }

    /// Returns whether this is gfx940 or a later CDNA processor.
    pub fn is_cdna3_or_later(self) -> bool {
        matches!(self.family, Family::Cdna3 | Family::Cdna4)
    }

    /// Returns whether this is one of the gfx115x refreshes of RDNA 3.
    pub fn is_rdna3_5(self) -> bool {
        self.target.processor.name().starts_with("gfx115")
    }

    /// Returns whether there are dot product instructions.
    pub fn has_dot_products(self) -> bool {
        use Processor::{Gfx906, Gfx1011, Gfx1012};
        !matches!(self.family, Family::Gcn3 | Family::Gcn5 | Family::Rdna1)
            || matches!(self.target.processor, Gfx906 | Gfx1011 | Gfx1012)
    }

    /// Returns whether v0 holds all three work-item ids, ten bits each.
    pub fn packs_item_ids(self) -> bool {
        self.has_unified_registers() || self.generation >= Generation::Gfx11
    }

    /// Returns whether a `d16` load clears the register's other half, as it does with SRAM ECC.
    pub fn half_loads_clear(self) -> bool {
        self.target.processor.has_sramecc() && self.target.sramecc != Some(false)
    }

    /// Returns the largest LDS allocation of a work-group, in bytes.
    pub fn lds_bytes(self) -> u32 {
        if self.family == Family::Cdna4 {
            160 << 10
        } else {
            64 << 10
        }
    }

    /// Returns the largest values of `vmcnt` and `lgkmcnt`, or of `loadcnt` and `dscnt`.
    pub fn counter_limits(self) -> (u8, u8) {
        match self.generation {
            Generation::Gfx8 => (15, 15),
            Generation::Gfx9 => (63, 15),
            Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => (63, 63),
        }
    }
}
