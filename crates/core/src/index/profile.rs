//! What the cost model knows of a kernel. Only containers store it.

use serde::{Deserialize, Serialize};

/// The costs of one work-group that do not depend on the problem. Times are in shader cycles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KernelProfile {
    /// Whether the elements of A, and of B, are contiguous along k.
    pub k_is_fastest: [bool; 2],
    /// The work-groups that fit on a compute unit at once.
    pub resident: u32,
    /// The waves of a work-group.
    pub waves: u32,
    /// The time for which one wave's iteration occupies the arithmetic units of its SIMD.
    pub math: f32,
    /// The time for which a work-group's iteration occupies the LDS.
    pub lds: f32,
    /// The time for which a work-group's iteration occupies the L1 cache.
    pub l1: f32,
    /// The time of an iteration for a work-group that has the compute unit to itself.
    pub latency: f32,
    /// The time for which one wave occupies its SIMD before and after the K loop.
    pub setup: f32,
    /// The time for which a work-group waits before and after the K loop.
    pub setup_latency: f32,
    /// The time for which a work-group's store occupies the L1 cache.
    pub store: f32,
    /// The time that loading a partial K tile adds or, on NVIDIA's cards, an unaligned one.
    pub guarded: f32,
}

/// How far a table's row for a solution counts against the cost model.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub enum RowAuthority {
    /// Not at all, because the row was not tuned on this card.
    None,
    /// Only for a problem that no other logic and no default kernel fits.
    LastResort,
    /// At its own size only, as the rows that `tensile tune` writes.
    OwnSize,
    /// Also at the sizes that it is nearest to, as the rows of AMD's tables.
    #[default]
    Nearest,
}

impl RowAuthority {
    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }
}
