//! How a problem's tiles and K loop are distributed over work-groups.

/// Where the work-groups of a [`WorkDistribution::FixedSplitK`] kernel put their partial sums.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Accumulation {
    /// They add `alpha * sum` to D atomically. A kernel without split-K simply stores to D.
    #[default]
    Direct,
    /// They add `alpha * sum` atomically to one workspace of the accumulator's type.
    SingleBuffer,
    /// Each split stores unscaled sums in its own `m * n * batch` elements of the workspace.
    MultipleBuffer,
}

/// Which work-groups compute an output tile.
///
/// `SplitK` and `StreamK` leave the number of splits to the host. Their grid has one dimension, and
/// tiles are numbered through the whole batch. Work-group `DataParallelTiles + g` stores its
/// partial sums for tile `DataParallelTiles + t` in slot `g + t` of the workspace, where a slot
/// holds a macro tile of accumulators; under `SplitK` it may take slot `g`. A second launch of the
/// kernel, the fix-up, has `FixupGroups` work-groups for each split tile. It adds a tile's slots in
/// order and applies the epilogue.
///
/// That is the native ABI. In hipBLASLt's, each split has a dense copy of D in the workspace, and
/// an [`LtConversion`](crate::hipblaslt::LtConversion) adds them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum WorkDistribution {
    /// One work-group computes each tile.
    #[default]
    DataParallel,
    /// `IterationsPerGroup` divides `TileIterations`, so a work-group stays within one tile.
    SplitK,
    /// A work-group's iterations may continue into the next tile.
    StreamK,
    /// The number of splits is compiled into the kernel, and helper kernels finish the result.
    FixedSplitK {
        /// `GlobalSplitU`.
        splits: u32,
        /// `_GlobalAccumulation`.
        accumulation: Accumulation,
    },
}

impl WorkDistribution {
    /// The accumulators that a thread usually stores in one step of the fix-up launch.
    ///
    /// A tile's `FixupGroups` work-groups take its steps round-robin, so the host launches at most
    /// one for each step. A kernel may use steps twice as large or, when short of registers,
    /// smaller ones. Any number of work-groups gives the same result.
    pub const FIXUP_STEP_ELEMENTS: u32 = 8;

    /// Returns the elements that a thread of HIP source adds in one step of the fix-up launch, and
    /// the slots that it reads for each. More threads share an element that has more slots.
    pub fn source_fixup_step(tile_elements: u32, threads: u32) -> [u32; 2] {
        match (tile_elements / threads / 4).clamp(4, 16) {
            4 => [4, 8],
            elements => [elements, 4],
        }
    }

    /// Returns `FixedSplitK`, or `DataParallel` if there is one split and no workspace.
    pub fn fixed(splits: u32, accumulation: Accumulation) -> Self {
        match (splits, accumulation) {
            (1, Accumulation::Direct) => Self::DataParallel,
            _ => Self::FixedSplitK {
                splits,
                accumulation,
            },
        }
    }

    /// Returns the number of splits that is compiled into the kernel: 1 unless it is `FixedSplitK`.
    pub fn fixed_splits(self) -> u32 {
        match self {
            Self::FixedSplitK { splits, .. } => splits,
            _ => 1,
        }
    }

    /// Returns where those splits accumulate: `Direct` unless it is `FixedSplitK`.
    pub fn accumulation(self) -> Accumulation {
        match self {
            Self::FixedSplitK { accumulation, .. } => accumulation,
            _ => Accumulation::Direct,
        }
    }

    /// Whether the host chooses the splits, and launches the kernel again for the fix-up.
    pub fn has_fixup(self) -> bool {
        matches!(self, Self::SplitK | Self::StreamK)
    }
}

/// Renumbers work-groups so that each XCD, and so each L2 cache, gets neighbouring tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct XcdMapping {
    /// The card dispatches work-groups round-robin to this many XCDs (`WorkGroupMappingXCC`).
    pub xcds: u32,
    /// Work-groups are renumbered within chunks of this many, or else within the whole grid
    /// (`WorkGroupMappingXCCGroup`).
    pub chunk: Option<u32>,
}

impl XcdMapping {
    /// The mapping that renumbers no work-group.
    pub const IDENTITY: Self = XcdMapping {
        xcds: 1,
        chunk: None,
    };
}
