//! Lists what a plan gives up in order to fit in the registers, or to keep its occupancy.

use tensile_core::{Abi, KernelParameters, WorkDistribution};

use super::KLayout;

/// How far a plan goes to save registers. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RegisterSavingLevel {
    None,
    /// At most two fragment buffers, one staging buffer, and no spare copies of LDS addresses.
    FewerBuffers,
    /// Each load recomputes its address.
    LateAddresses,
    /// One fragment buffer: a fragment is overwritten as soon as its last product is issued.
    SingleFragments,
    /// A step covers one instruction's k.
    ShortRuns,
    /// Global loads and multiplies alternate, and use the same registers.
    NoPrefetch,
    /// Both inputs go through LDS.
    NoDirectInputs,
}

impl RegisterSavingLevel {
    pub const ALL: [Self; 7] = [
        Self::None,
        Self::FewerBuffers,
        Self::LateAddresses,
        Self::SingleFragments,
        Self::ShortRuns,
        Self::NoPrefetch,
        Self::NoDirectInputs,
    ];

    /// See [`KernelPlan::global_prefetch`](super::KernelPlan::global_prefetch).
    pub(super) fn global_prefetch(self, solution: &KernelParameters) -> u32 {
        match solution.global_prefetch {
            _ if self >= Self::NoPrefetch => 0,
            // Iterations of matrix instructions are too short to hide a load, and prefetching
            // further is free.
            1 if solution.matrix.is_some() => 2,
            asked => asked.min(2),
        }
    }

    /// See [`KernelPlan::fragment_buffers`](super::KernelPlan::fragment_buffers).
    pub(super) fn fragment_buffers(self, solution: &KernelParameters, k_layout: &KLayout) -> u32 {
        let asked = solution.local_prefetch.saturating_add(1);
        let buffers = match self {
            _ if asked == 1 => 1,
            Self::None if solution.single_lds_buffer => (asked / k_layout.products()).max(2),
            _ if self < Self::SingleFragments => 2,
            _ => 1,
        };
        buffers.min(k_layout.steps)
    }

    /// See [`KernelPlan::block_words`](super::KernelPlan::block_words).
    pub(super) fn block_words(self, solution: &KernelParameters) -> u32 {
        const USUAL: u32 = WorkDistribution::FIXUP_STEP_ELEMENTS;
        match self {
            _ if solution.abi == Abi::Rocblas => 0,
            // Each step waits for its loads, so larger blocks wait less often. But default kernels
            // must stay short, and a fix-up needs many steps to divide among its work-groups.
            Self::None
                if !solution.adaptive
                    && solution.distribution == WorkDistribution::DataParallel =>
            {
                4 * USUAL
            }
            Self::None => 2 * USUAL,
            Self::FewerBuffers | Self::LateAddresses => USUAL,
            Self::SingleFragments => USUAL / 2,
            Self::ShortRuns => USUAL / 4,
            Self::NoPrefetch | Self::NoDirectInputs => 1,
        }
    }
}
