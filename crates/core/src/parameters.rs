//! The parameters of a solution that decide its kernel.
//!
//! Pairs are for m and n, or for A and B. Equal parameters give equal code, so keys that only
//! reach the index, such as the name and most asserts, are not here.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use crate::arguments::{Layout, Signature};
use crate::{Abi, Operand, ProblemType, WorkDistribution, XcdMapping};

/// `KernelLanguage`. It decides the kernel's arguments, whichever generator makes the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    /// `Assembly`.
    Assembly,
    /// `Source`. Its addresses always have 64 bits.
    Source,
}

/// How matrix instructions cover the macro tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixTiling {
    /// One block of the instruction: m, n and k (`MatrixInstruction[0..3]`).
    pub shape: [u32; 3],
    /// The instruction's blocks along m and n (`MatrixInstBM`, `MatrixInstBN`).
    pub blocks: [u32; 2],
    /// Waves along m and n (`MIWaveGroup`).
    pub waves: [u32; 2],
    /// Instructions of each wave along m and n (`MIWaveTile`).
    pub wave_tile: [u32; 2],
    /// Whether lanes run along m in the result, instead of along n (`SourceSwap`). They always
    /// do if the instruction has 16 rows or more.
    pub source_swap: bool,
}

/// Work-groups start their K loops at different offsets, to spread loads over the memory channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stagger {
    /// The source of the offset (`StaggerUMapping`): one grid dimension (0 to 2), all (3) or none
    /// (4).
    pub mapping: u32,
    /// Neighbouring work-groups start `1 << shift` iterations apart (`_staggerStrideShift`).
    pub shift: u32,
}

/// How A or B is loaded from global memory into operand registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InputPath {
    /// Elements in one global load (`GlobalLoadVectorWidthA/B`).
    pub load_width: u32,
    /// Whether LDS holds it with the summation index fastest (`UnrollMajorLDSA/B`).
    pub unroll_major_lds: bool,
    /// Whether it should bypass LDS (`DirectToVgprA/B`).
    pub direct_to_registers: bool,
    /// Cache policy bits of its loads (`NonTemporalA/B`).
    pub non_temporal: u8,
}

/// Everything that decides the code of a GEMM kernel, apart from its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelParameters {
    /// The problem type that the kernel computes.
    pub problem: ProblemType,
    /// `KernelLanguage`.
    pub language: Language,
    /// Threads along m, n and k (`WorkGroup`; the last is `LocalSplitU`).
    pub work_group: [u32; 3],
    /// The tile of D that a work-group computes (`MacroTile0/1`).
    pub macro_tile: [u32; 2],
    /// The extent of a K tile, which one loop iteration consumes (`DepthU`).
    pub depth_u: u32,
    /// The matrix instructions, or `None` for the vector ALU.
    pub matrix: Option<MatrixTiling>,
    /// `WavefrontSize`.
    pub wave_size: u32,
    /// Neighbouring rows that one thread should hold at least (`VectorWidth`).
    pub vector_width: u32,
    /// The paths of A and B.
    pub inputs: [InputPath; 2],
    /// Whether the index guarantees that offsets within a tile of A or B fit 32 bits
    /// (`BufferLoad`).
    pub narrow_offsets: bool,
    /// Iterations by which global loads run ahead (`PrefetchGlobalRead`): 0, 1 or 2, or more if
    /// the kernel [copies to LDS](Self::copies_to_lds).
    pub global_prefetch: u32,
    /// Steps by which LDS reads run ahead (`PrefetchLocalRead`).
    pub local_prefetch: u32,
    /// Whether prefetching uses only one LDS buffer (`1LDSBuffer`).
    pub single_lds_buffer: bool,
    /// Which work-groups compute a tile (`GlobalSplitU`, `StreamK`).
    pub distribution: WorkDistribution,
    /// `None` where `StaggerU` is 0.
    pub stagger: Option<Stagger>,
    /// Work-groups walk bands of this many tiles along n, or along m if negative
    /// (`WorkGroupMapping`).
    pub work_group_mapping: i32,
    /// Whether work-groups loop over tiles (`PersistentKernel` is not 0).
    pub persistent: bool,
    /// The input whose free dimension is packed with the batch (`PackBatchDims`).
    pub packed_batch: Option<Operand>,
    /// `PreloadKernelArguments`.
    pub preload_arguments: bool,
    /// The index guarantees that m, n and k are multiples of these (`Assert*ElementMultiple`).
    pub size_multiples: [u32; 3],
    /// Cache policy bits of the loads of C and the stores of D (`NonTemporalC/D`).
    pub non_temporal_output: [u8; 2],
    /// The layout of its arguments and grid.
    pub abi: Abi,
    /// How work-groups are renumbered for the card's XCDs.
    pub xcd_mapping: XcdMapping,
    /// Whether each launch chooses the kind of batch and the width of the work-group mapping, so
    /// that one kernel serves where several would be needed. It needs [`Abi::Native`].
    pub adaptive: bool,
    /// Whether a launch can route columns to experts: see [`Argument::ExpertEnds`]. It needs
    /// `adaptive`.
    ///
    /// [`Argument::ExpertEnds`]: crate::arguments::Argument::ExpertEnds
    pub routes: bool,
    /// Whether A and B should be loaded straight to LDS, where the card does that in whole vectors
    /// (`DirectToLdsA/B`).
    pub direct_to_lds: [bool; 2],
    /// Whether an input whose first dimension is not k should be transposed by the card's LDS reads
    /// (`LDSTrInst`).
    pub transposing_reads: bool,
}

impl KernelParameters {
    /// An assembly kernel on the vector ALU with the simplest choice for every other parameter.
    pub fn new(
        problem: ProblemType,
        work_group: [u32; 3],
        macro_tile: [u32; 2],
        depth_u: u32,
    ) -> Self {
        let input = InputPath {
            load_width: 1,
            unroll_major_lds: false,
            direct_to_registers: false,
            non_temporal: 0,
        };
        KernelParameters {
            problem,
            language: Language::Assembly,
            work_group,
            macro_tile,
            depth_u,
            matrix: None,
            wave_size: 64,
            vector_width: 1,
            inputs: [input; 2],
            narrow_offsets: true,
            global_prefetch: 0,
            local_prefetch: 0,
            single_lds_buffer: false,
            distribution: WorkDistribution::DataParallel,
            stagger: None,
            work_group_mapping: 1,
            persistent: false,
            packed_batch: None,
            preload_arguments: false,
            size_multiples: [1; 3],
            non_temporal_output: [0; 2],
            abi: Abi::Rocblas,
            xcd_mapping: XcdMapping::IDENTITY,
            adaptive: false,
            routes: false,
            direct_to_lds: [false; 2],
            transposing_reads: false,
        }
    }

    /// Threads in a work-group.
    pub fn threads(&self) -> u32 {
        self.work_group
            .iter()
            .fold(1, |product, &n| product.saturating_mul(n))
    }

    /// Bytes of an element of A or B as it is multiplied.
    pub fn operand_size(&self) -> u32 {
        self.problem.math_types()[0].size()
    }

    /// Whether HIP source copies its inputs straight to a ring of LDS buffers, one more than
    /// `global_prefetch`. Otherwise they go through registers.
    pub fn copies_to_lds(&self) -> bool {
        self.language == Language::Source && self.adaptive && self.global_prefetch >= 2
    }

    /// Whether it is a decoding kernel, which streams A through registers without LDS. Each thread
    /// takes `inputs[0].load_width` weights of some rows at a time, and neighbours lie along k.
    pub fn streams(&self) -> bool {
        self.adaptive && self.matrix.is_none() && self.inputs[0].direct_to_registers
    }

    /// Whether it has the gate, which takes rows in pairs.
    pub fn has_gate(&self) -> bool {
        self.problem.epilogue.gate && self.macro_tile[0].is_multiple_of(2)
    }

    /// Whether it packs several indices into m, n, the batch or k. Only HIP source can do that.
    pub fn is_packed(&self) -> bool {
        self.packed_batch.is_some() || self.problem.as_gemm().is_none()
    }

    /// The kernel's arguments.
    pub fn arguments(&self) -> Layout {
        let signature = Signature {
            abi: self.abi,
            adaptive: self.adaptive,
            routes: self.routes,
            distribution: self.distribution,
            source: self.language == Language::Source,
            preload: self.preload_arguments,
            stagger: self.stagger.is_some(),
            persistent: self.persistent,
            banded: self.work_group_mapping.unsigned_abs() > 1,
            packed: self.is_packed(),
            hipblaslt: Default::default(),
        };
        Layout::main(&self.problem, signature)
    }
}

/// A kernel's name ends in a digest of this sequence, and libraries sort their kernels by name. So
/// the sequence is explicit, and a parameter that most kernels leave neutral comes last and counts
/// only when it is set: adding one renames no kernel.
impl Hash for KernelParameters {
    fn hash<H: Hasher>(&self, state: &mut H) {
        #[rustfmt::skip]
        let Self {
            problem, language, work_group, macro_tile, depth_u, matrix, wave_size, vector_width,
            inputs, narrow_offsets, global_prefetch, local_prefetch, single_lds_buffer,
            distribution, stagger, work_group_mapping, persistent, packed_batch, preload_arguments,
            size_multiples, non_temporal_output, abi, xcd_mapping, adaptive, routes,
            direct_to_lds, transposing_reads,
        } = self;
        (problem, language, work_group, macro_tile, depth_u, matrix).hash(state);
        (wave_size, vector_width, inputs, narrow_offsets).hash(state);
        (global_prefetch, local_prefetch, single_lds_buffer).hash(state);
        (distribution.fixed_splits(), distribution.accumulation()).hash(state);
        (stagger, work_group_mapping, persistent, packed_batch).hash(state);
        (preload_arguments, size_multiples, non_temporal_output, abi).hash(state);
        if *abi != Abi::Rocblas || distribution.has_fixup() || *xcd_mapping != XcdMapping::IDENTITY
        {
            (discriminant(distribution), xcd_mapping).hash(state);
        }
        if *adaptive {
            "adaptive".hash(state);
        }
        if *routes {
            "routes".hash(state);
        }
        if direct_to_lds.contains(&true) || *transposing_reads {
            (direct_to_lds, transposing_reads).hash(state);
        }
    }
}
