//! Computes a kernel's resource usage, and how many of its work-groups fit on a compute unit.
//!
//! A compute unit is what HIP counts: four SIMDs, which on RDNA are a work-group processor.

use std::fmt;

use tensile_core::{Family, Processor};

use crate::LoadedKernel;
use crate::isa::Isa;

pub(super) const SIMDS: u32 = 4;
/// The scalar registers of a SIMD before RDNA. On RDNA they never limit occupancy.
const SCALAR_FILE: u32 = 800;

/// The resources that a kernel's descriptor requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResourceUsage {
    /// Vector registers of each wave.
    pub vector_registers: u32,
    /// Accumulation registers of each wave. gfx908 always gives as many as vector registers.
    pub accumulation_registers: u32,
    /// Scalar registers of each wave.
    pub scalar_registers: u32,
    /// LDS of each work-group.
    pub lds_bytes: u32,
    /// The lanes of a wave.
    pub lanes: u32,
}

/// How many of a kernel's work-groups and waves are resident on a compute unit at once.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Occupancy {
    /// Work-groups on a compute unit.
    pub groups_per_unit: u32,
    /// Waves per SIMD, averaged over the four SIMDs.
    pub waves_per_simd: f32,
    /// The resource that runs out first.
    pub limit: Limit,
}

/// The resource that limits [`Occupancy`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// The hardware's slots for waves, or for their barriers.
    Slots,
    /// Vector and accumulation registers.
    VectorRegisters,
    /// Scalar registers.
    ScalarRegisters,
    /// LDS.
    Lds,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Limit::Slots => "wave slots",
            Limit::VectorRegisters => "vector registers",
            Limit::ScalarRegisters => "scalar registers",
            Limit::Lds => "LDS",
        })
    }
}

impl LoadedKernel {
    /// Returns the registers and the LDS that the kernel declares.
    pub fn resources(&self) -> ResourceUsage {
        let budget = self.program().budget;
        ResourceUsage {
            vector_registers: budget.vectors.into(),
            accumulation_registers: budget.accumulators.into(),
            scalar_registers: budget.scalars.into(),
            lds_bytes: self.lds_bytes(),
            lanes: budget.lanes as u32,
        }
    }

    /// Returns the kernel's occupancy with work-groups of `threads` work-items.
    pub fn occupancy(&self, threads: u32) -> Occupancy {
        Occupancy::new(self.program().isa, self.resources(), threads)
    }
}

impl Occupancy {
    pub(super) fn new(isa: Isa, resources: ResourceUsage, threads: u32) -> Occupancy {
        let waves = threads.div_ceil(resources.lanes).max(1);
        let groups = |waves_per_simd: u32| waves_per_simd * SIMDS / waves;
        let (slots, barriers) = match isa.family {
            Family::Gcn3 | Family::Gcn5 | Family::Cdna1 => (10, 16),
            Family::Cdna2 | Family::Cdna3 | Family::Cdna4 => (8, 16),
            Family::Rdna1 => (20, 32),
            _ => (16, 32),
        };
        let by_slots = groups(slots).min(if waves > 1 { barriers } else { u32::MAX });
        let by_scalars = match isa.is_rdna() {
            true => u32::MAX,
            false => groups(SCALAR_FILE / resources.scalar_registers),
        };
        let by_vectors = groups(waves_by_vectors(isa, resources));
        let limits = [
            (by_slots, Limit::Slots),
            (by_vectors, Limit::VectorRegisters),
            (groups_by_lds(isa, resources.lds_bytes), Limit::Lds),
            (by_scalars, Limit::ScalarRegisters),
        ];
        let tighter = |a: (u32, Limit), b: (u32, Limit)| if b.0 < a.0 { b } else { a };
        let (count, limit) = limits.into_iter().fold(limits[0], tighter);
        let groups_per_unit = count.max(1);
        Occupancy {
            groups_per_unit,
            waves_per_simd: (groups_per_unit * waves) as f32 / SIMDS as f32,
            limit,
        }
    }
}

fn waves_by_vectors(isa: Isa, resources: ResourceUsage) -> u32 {
    use Processor::{Gfx1100, Gfx1101, Gfx1151};
    // RDNA's register files are counted in registers of 32 lanes.
    let (file, granule) = match isa.family {
        _ if matches!(isa.target.processor, Gfx1100 | Gfx1101 | Gfx1151) => (1536, 24),
        Family::Rdna4 => (1536, 24),
        Family::Rdna1 => (1024, 8),
        _ if isa.is_rdna() => (1024, 16),
        _ if isa.has_unified_registers() => (512, 8),
        _ => (256, 4),
    };
    let needed = match isa.family {
        _ if isa.is_rdna() => resources.vector_registers * resources.lanes / 32,
        Family::Cdna1 => resources.vector_registers,
        _ => resources.vector_registers + resources.accumulation_registers,
    };
    file / needed.next_multiple_of(granule)
}

fn groups_by_lds(isa: Isa, bytes: u32) -> u32 {
    let (size, granule) = match isa.family {
        Family::Cdna4 => (isa.lds_bytes(), 1280),
        _ if isa.is_rdna() => (2 * isa.lds_bytes(), 512),
        _ => (isa.lds_bytes(), 512),
    };
    let granules = (size / granule).checked_div(bytes.div_ceil(granule));
    granules.unwrap_or(u32::MAX)
}
