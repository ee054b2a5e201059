//! The shape of a solution's launch.

use serde::{Deserialize, Serialize};

use crate::arguments::Signature;
use crate::hipblaslt::LtLaunch;
use crate::{Abi, Accumulation, WorkDistribution};

/// The numbers that decide a kernel's grid and arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SizeMapping {
    /// The threads of a work-group are the product of these.
    pub work_group: [u32; 3],
    /// A work-group's tile along m and n, and 1.
    pub macro_tile: [u32; 3],
    /// A thread's tile along m and n.
    pub thread_tile: [u32; 2],
    /// The extent of a K tile.
    pub depth_u: u32,
    /// The largest number of offsets at which K loops start.
    pub stagger_u: u32,
    /// The number of splits of split-K.
    pub global_split_u: u32,
    /// The starting offsets lie `2^shift` iterations apart.
    pub stagger_stride_shift: u32,
    /// Tiles across a band of the work-group mapping; negative for bands along m.
    pub work_group_mapping: i32,
    /// Whether several summation indices run as one loop: 0, 1, or [`SizeMapping::PACKED`].
    #[serde(default)]
    pub pack_summation_dims: u32,
    /// Whether batches are folded into m (bit 0) or n (bit 1).
    #[serde(default)]
    pub pack_batch_dims: u32,
    /// The way in which the kernel divides by a magic number: 1 or 2.
    #[serde(default)]
    pub magic_div_alg: u32,
    /// The variant of Stream-K, or 0.
    #[serde(default)]
    pub stream_k: u32,
    /// Whether Stream-K adds atomically.
    #[serde(default)]
    pub stream_k_atomic: u32,
    /// Work-groups for each compute unit of a persistent kernel; -1 leaves that to the host.
    pub persistent_kernel: i32,
    /// Whether a persistent kernel loops over batches too.
    pub persistent_kernel_along_batch: bool,
    /// Whether the kernel has the arguments and the file of HIP source.
    pub source_kernel: bool,
    /// Where partial sums go.
    #[serde(with = "accumulation_number")]
    pub global_accumulation: Accumulation,
    /// Bytes of workspace for each element of D.
    pub workspace_size_per_elem_c: u32,
    /// Whether the arguments come in the order for preloading.
    #[serde(default)]
    pub preload_kernargs: u32,
    /// Whether the kernel has [`Abi::Native`].
    #[serde(rename = "ownConvention")]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub native_abi: bool,
    /// Whether the cost model chooses the splits and the work-group mapping of each launch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub adaptive: bool,
    /// Whether a launch can route columns to experts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub routes: bool,
    /// Whether it is a decoding kernel, which streams A without LDS and does not round its weights.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub streams: bool,
    /// Whether the cost model chooses the splits alone (`GlobalSplitU: -1`). In hipBLASLt's ABI
    /// its host's formula does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub automatic_splits: bool,
    /// The rest of the launch, if the kernel has [`Abi::Hipblaslt`]. Only hipBLASLt's index has it.
    #[serde(skip)]
    pub hipblaslt: Option<LtLaunch>,
}

impl SizeMapping {
    /// The `pack_summation_dims` of our kernels for contractions, whose K tiles may span several
    /// summation indices. Upstream reserves the number for that, but has no such kernel.
    pub const PACKED: u32 = 2;

    /// Whether the kernel adds atomically into a 16-bit D or workspace. No card has such atomics,
    /// so it swaps the aligned 32-bit word around each element, which must hold two of them.
    pub fn swaps_pairs(&self, problem: &crate::ProblemType) -> bool {
        let is_narrow = || match self.global_accumulation {
            Accumulation::Direct => problem.types.output.size() == 2,
            Accumulation::SingleBuffer => problem.accumulator().size() == 2,
            Accumulation::MultipleBuffer => false,
        };
        self.global_split_u > 1 && !self.native_abi && is_narrow()
    }

    /// Whether the cost model chooses the splits of each launch.
    pub fn has_modelled_splits(&self) -> bool {
        self.adaptive || self.automatic_splits && self.native_abi
    }

    /// Returns the kernel's ABI.
    pub fn abi(&self) -> Abi {
        match self.native_abi {
            true => Abi::Native,
            false if self.hipblaslt.is_some() => Abi::Hipblaslt,
            false => Abi::Rocblas,
        }
    }

    /// Returns which work-groups compute a tile.
    #[inline]
    pub fn distribution(&self) -> WorkDistribution {
        match (self.abi(), self.stream_k, self.global_split_u) {
            (Abi::Hipblaslt, 0, 0 | 1) => WorkDistribution::DataParallel,
            (Abi::Rocblas, _, splits) | (Abi::Hipblaslt, 0, splits) => {
                WorkDistribution::fixed(splits, self.global_accumulation)
            }
            (Abi::Native, 0, 0 | 1) if !self.has_modelled_splits() => {
                WorkDistribution::DataParallel
            }
            (Abi::Native, 0, _) => WorkDistribution::SplitK,
            (Abi::Native | Abi::Hipblaslt, ..) => WorkDistribution::StreamK,
        }
    }

    /// Returns what decides the kernel's arguments, beside its problem type.
    pub fn signature(&self) -> Signature {
        Signature {
            abi: self.abi(),
            adaptive: self.adaptive,
            routes: self.routes,
            distribution: self.distribution(),
            source: self.source_kernel,
            preload: self.preload_kernargs != 0,
            stagger: self.stagger_u != 0,
            persistent: self.persistent_kernel != 0,
            banded: self.work_group_mapping.unsigned_abs() > 1,
            packed: self.pack_summation_dims == Self::PACKED,
            hipblaslt: self.hipblaslt.map(|x| x.signature()).unwrap_or_default(),
        }
    }
}

mod accumulation_number {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::Accumulation;

    pub fn serialize<S: Serializer>(value: &Accumulation, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u8(match value {
            Accumulation::Direct => 0,
            Accumulation::SingleBuffer => 1,
            Accumulation::MultipleBuffer => 2,
        })
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Accumulation, D::Error> {
        match u8::deserialize(from)? {
            0 => Ok(Accumulation::Direct),
            1 => Ok(Accumulation::SingleBuffer),
            2 => Ok(Accumulation::MultipleBuffer),
            other => Err(D::Error::custom(format!(
                "globalAccumulation is {other}, but only 0, 1 and 2 are supported"
            ))),
        }
    }
}
