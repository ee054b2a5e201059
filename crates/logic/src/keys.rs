//! Lists the keys of logic and how each is treated. `docs/internals/logic.md` lists the same.

use super::Dialect;

/// How a key is treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyClass {
    /// The key decides the kernel or the index.
    Honoured,
    /// A hint that the generator reads.
    Hint,
    /// A hint for upstream's scheduler, which our passes overrule.
    Overruled,
    /// A value that upstream derived for its own code, or used in tuning.
    Ignored,
    /// An unsupported feature, which is accepted only if it is off.
    OnlyOff,
}

impl KeyClass {
    /// Whether the value reaches the kernel or the index.
    pub fn is_read(self) -> bool {
        matches!(self, KeyClass::Honoured | KeyClass::Hint)
    }
}

/// Keys by class. Each string is a list, separated by white space.
pub(super) struct KeyGroup {
    honoured: &'static [&'static str],
    hints: &'static [&'static str],
    overruled: &'static str,
    ignored: &'static str,
    only_off: &'static str,
}

impl KeyGroup {
    pub fn keys(&self) -> impl Iterator<Item = (&'static str, KeyClass)> + use<> {
        let read = |keys: &'static [_], class| keys.iter().map(move |&key| (key, class));
        let rest = |keys: &'static str, class| keys.split_whitespace().map(move |key| (key, class));
        read(self.honoured, KeyClass::Honoured)
            .chain(read(self.hints, KeyClass::Hint))
            .chain(rest(self.overruled, KeyClass::Overruled))
            .chain(rest(self.ignored, KeyClass::Ignored))
            .chain(rest(self.only_off, KeyClass::OnlyOff))
    }
}

/// The keys of one kind of map.
pub(super) trait KeySet: Copy + 'static {
    /// The keys of both dialects, and then the keys that TensileLite adds or treats differently.
    const GROUPS: [KeyGroup; 2];
    /// The keys that are read, in the order of the enum and of the groups.
    const READ: &[&str];

    /// Returns the key's position in [`KeySet::READ`].
    fn slot(self) -> usize;

    /// Whether an unknown key must be assumed to change the result if it is on.
    fn refuses_unknown(unknown: &str) -> bool;

    /// Whether a key of TensileLite's that is not in the table is one that upstream derives.
    fn is_derived(unknown: &str) -> bool;

    /// Returns the keys of a dialect. If a key appears twice, the later class applies.
    fn all(dialect: Dialect) -> impl Iterator<Item = (&'static str, KeyClass)> {
        let [shared, lite] = Self::GROUPS.map(|section| section.keys());
        shared.chain(lite.take_while(move |_| dialect == Dialect::Lite))
    }
}

/// The keys that are refused unless off, and whose neutral value is a word.
pub(super) const NEUTRAL_WORDS: [(&str, &str); 3] = [
    ("Int4EncodingA", "Signed"),
    ("SwizzleLayoutA", "Default"),
    ("SwizzleLayoutB", "Default"),
];

/// Upstream starts its private values with an underscore, and derives most values of A and B again
/// for the tensors that go with them.
fn is_derived_for_a_solution(key: &str) -> bool {
    let endings = ["MXS", "MXSA", "MXSB", "Metadata", "Gate", "_Blk"];
    key.starts_with('_') || endings.iter().any(|ending| key.ends_with(ending))
}

macro_rules! keys {
    (
        $name:ident, refuses_unknown: $refuses_unknown:expr, is_derived: $is_derived:expr,
        $($dialect:ident {
            honoured: $($key:ident $(= $spelling:literal)?),*;
            hints: $($hint:ident $(= $hint_spelling:literal)?),*;
            overruled: $overruled:literal;
            ignored: $ignored:literal;
            only_off: $only_off:literal;
        })*
    ) => {
        #[derive(Clone, Copy)]
        #[allow(clippy::upper_case_acronyms, reason = "these are upstream's names")]
        pub(super) enum $name {
            $($($key,)* $($hint,)*)*
        }

        impl KeySet for $name {
            const GROUPS: [KeyGroup; 2] = [$(KeyGroup {
                honoured: &[$(keys!(@ $key $($spelling)?),)*],
                hints: &[$(keys!(@ $hint $($hint_spelling)?),)*],
                overruled: $overruled,
                ignored: $ignored,
                only_off: $only_off,
            },)*];
            const READ: &[&str] =
                &[$($(keys!(@ $key $($spelling)?),)* $(keys!(@ $hint $($hint_spelling)?),)*)*];

            fn slot(self) -> usize {
                self as usize
            }

            fn refuses_unknown(unknown: &str) -> bool {
                let refuses_unknown: fn(&str) -> bool = $refuses_unknown;
                refuses_unknown(unknown)
            }

            fn is_derived(unknown: &str) -> bool {
                let is_derived: fn(&str) -> bool = $is_derived;
                is_derived(unknown)
            }
        }
    };
    (@ $key:ident) => { stringify!($key) };
    (@ $key:ident $spelling:literal) => { $spelling };
}

keys! {
    SolutionKey, refuses_unknown: |unknown| unknown.starts_with("Assert"),
    is_derived: is_derived_for_a_solution,
    Tensile {
        honoured: AssertAIGreaterThanEqual, AssertAILessThanEqual, AssertAlphaValue,
            AssertBetaValue, AssertCEqualsD, AssertFree0ElementMultiple, AssertFree1ElementMultiple,
            AssertSizeEqual, AssertSizeGreaterThan, AssertSizeLessThan, AssertSizeMultiple,
            AssertStrideAEqual, AssertStrideBEqual, AssertStrideCEqual, AssertStrideDEqual,
            AssertSummationElementMultiple, BufferLoad, BufferStore, DepthU, DirectToLdsA,
            DirectToLdsB, Fp16AltImpl, Fp16AltImplRound, FractionalLoad, GlobalLoadVectorWidthA,
            GlobalLoadVectorWidthB, GlobalReadVectorWidth, GlobalSplitU, GlobalSplitUAlgorithm,
            Ideals, KernelLanguage, LinearModel, MacroTile0, MacroTile1, MagicDivAlg,
            MatrixInstruction, MinKForGSU, PackBatchDims, PersistentKernel, PreloadKernelArguments,
            ProblemType, SolutionIndex, StaggerU, StaggerUMapping, StaggerUStride, ThreadTile,
            WavefrontSize, WorkGroup, WorkGroupMapping, WorkGroupMappingType,
            GlobalAccumulation = "_GlobalAccumulation",
            WorkspaceSizePerElemC = "_WorkspaceSizePerElemC",
            StaggerStrideShift = "_staggerStrideShift";
        hints: OneLDSBuffer = "1LDSBuffer", CustomKernelName, DirectToLds, DirectToVgprA, DirectToVgprB,
            NonTemporalA, NonTemporalB, NonTemporalC, NonTemporalD, PrefetchGlobalRead,
            PrefetchLocalRead, ScheduleIterAlg, SourceSwap, TransposeLDS, UnrollMajorLDSA,
            UnrollMajorLDSB, VectorWidth;
        overruled: "AggressivePerfMode AtomicAddC ClusterLocalRead DelayRemainingArguments
            DepthULdsDivisor  DisableVgprOverlapping EdgeType ExpandPointerSwap
            ExtraLatencyForLR ExtraMiLatencyLeft ForceStoreSC1 GlobalRead2A GlobalRead2B
            GlobalReadCoalesceGroupA GlobalReadCoalesceGroupB GlobalReadCoalesceVectorA
            GlobalReadCoalesceVectorB GlobalReadPerMfma GlobalReadWarmup GlobalSplitUAtomicAdd
            GlobalSplitUSummationAssignmentRoundRobin GlobalSplitUWorkGroupMappingRoundRobin
            GroupLoadStore InnerUnroll InstSplit InterleaveAlpha LdcEqualsLdd LdsBlockSizePerPad
            LdsBlockSizePerPadA LdsBlockSizePerPadB LdsPad LdsPadA LdsPadB LocalDotLayout
            LocalRead2A LocalRead2B LocalReadVectorWidth LocalWrite2A LocalWrite2B LocalWritePerMfma
            LoopDoWhile LoopTail MACInstruction MIArchVgpr MaxOccupancy MaxVgprNumber
            MemoryModifierFormat MinVgprNumber NumElementsPerBatchStore NumLoadsCoalescedA
            NumLoadsCoalescedB OptNoLoadLoop OptPreLoopVmcnt PackSummationDims PreciseBoundsCheck
            UnrollIncIsDepthU PrefetchAcrossPersistent PrefetchAcrossPersistentMode
            ReplacementKernel ScheduleGlobalRead ScheduleLocalWrite SplitGlobalRead StoreCInUnroll
            StoreCInUnrollExact StoreCInUnrollInterval StoreCInUnrollPostLoop StorePriorityOpt
            StoreRemapVectorWidth StoreSyncOpt StoreVectorWidth SuppressNoLoadLoop
            SuppresssNoLoadLoop ThreadSeparateGlobalReadA ThreadSeparateGlobalReadB UnrollMemFence
            Use64bShadowLimit UseInstOffsetForGRO UseSgprForGRO VectorAtomicWidth VectorStore
            VectorWidthB VgprForLocalReadPacking WaveSeparateGlobalReadA WaveSeparateGlobalReadB";
        ignored: "AssertMinApproxSize AssignedDerivedParameters
            AssignedProblemIndependentDerivedParameters BenchmarkFork CheckDimOverflow
            CheckTensorDimAsserts CodeObjectVersion DebugStreamK EnableF32XdlMathOp
            EnableMatrixInstruction EnableMatrixInstructionStore GlobalWriteVectorWidth
            GuaranteeNoPartialA GuaranteeNoPartialB ISA Kernel LSCA LSCB LSPA LSPB LVCA LVCB LVPA
            LVPB LdsInitCVgprs LdsNumElements LdsNumElementsAlignedA LdsNumElementsAlignedB
            LdsOffsetA LdsOffsetA_Blk LdsOffsetB LdsOffsetB_Blk LocalSplitU LocalWriteUseSgprA
            LocalWriteUseSgprB LoopIters LoopUnroll MFMA_BF16_1K MIBlock MIInputPerThread
            MIOutputVectorWidth MIRegPerOut MIUseAccVgpr MIWG0 MIWG1 MIWaveGroup MIWaveTile
            MIWaveTileA MIWaveTileB MacroTile MacroTileA MacroTileB MacroTileShapeMax
            MacroTileShapeMin MatrixInstB MatrixInstBM MatrixInstBN MatrixInstK MatrixInstM
            MatrixInstN MinGlobalWriteVectorWidth NoLdsWriteCode NoReject NoTailLoop
            NumElementsPerThread NumGlobalWriteVectorsPerThread NumLoadsA NumLoadsB
            NumLoadsPerpendicularA NumLoadsPerpendicularB NumThreads PVA PVB PackFreeDims
            PackGranularity PackedC0IdxChars PackedC0Indices PackedC0IndicesX PackedC1IdxChars
            PackedC1Indices PackedC1IndicesX PerformanceSyncLocation PerformanceWaitCount
            PerformanceWaitLocation SolutionNameMin StreamKAtomic StreamKXCCMapping SubGroup0
            SubGroup1 SubGroupA SubGroupB ThreadTile0 ThreadTile1 ThreadTileA ThreadTileB Valid
            VectorWidthA _DepthULds _NumElemPerMfmaInput _UseSgprForGRO _VectorStore
            allowLRVWBforTLUandMI allowLRVWforTLUandMI fractionalPerpOverhangA
            fractionalPerpOverhangB";
        only_off: "DebugKernel DisableAtomicFail DisableKernelPieces PersistentKernelAlongBatch
            StreamK";
    }
    TensileLite {
        honoured: GlobalReadVectorWidthA, GlobalReadVectorWidthB, MIBlock, MIWaveGroup, MIWaveTile,
            MXScaleFormat, PersistentXCCMapping, StreamK, StreamKForceDPOnly, StreamKXCCMapping,
            TileProcessingStrategy, WorkGroupMappingXCC, WorkGroupMappingXCCGroup;
        hints: CustomKernel, LDSTrInst, NonTemporal, VectorWidthA;
        overruled: "ActivationAlt ActivationFuncCall ActivationFused AdaptiveGemm AdaptiveGemmGSUA
            AdaptiveGemmNTAB ClusterAIDMapping ClusterBarrier ClusterDim ClusterLocalReadPack
            CompactLoopStore ConvertAfterDS DirectToLdsMetadata DirectToVgprMXSA DirectToVgprMXSB
            DtlPlusLdsBuf ExpertSchedulingMode ForceDisableShadowInit GlobalSplitUCoalesced HalfPLR
            InitCIterWmma L1CacheSwizzle LDSSegmentBRotate LDSSegmentInterleave
            LdsBlockSizePerPadMXSA LdsBlockSizePerPadMXSB LdsPadMXSA LdsPadMXSB
            LocalReadVectorWidthA LocalReadVectorWidthB MXLoadInst MaxLDS
            MbskPrefetchMethod MbskPrefetchOpt MinGRIncPerMfma NonTemporalE NonTemporalGate
            NonTemporalMXSA NonTemporalMXSB NonTemporalWS NonVolatile NonVolatileA NonVolatileB
            NonVolatileC NonVolatileD NonVolatileE NonVolatileWS PLSINStoreMode PostLoopStoreInNll
            PrefetchGL2 PreloadKernArgs PreloopGRClusterSize PreloopGRReorder ReuseAcrossPersistent
            SFCWGM ScheduleGROverBarrier SpaceFillingAlgo StreamKFixupTreeReduction
            StreamKWorkStealing SwInstructionPrefetch SwapGlobalReadOrder TDMInst TDMIterateMode
            TDMLoadWaveSync TDMPlusLdsBuf TDMSplit TailloopInNll TemporalHint TemporalHintA
            TemporalHintB TemporalHintC TemporalHintD TemporalHintE TemporalHintWS TotalVgprNumber
            UnrollLoopSwapGlobalReadOrder Use64bShadowLimitMX UseCustomMainLoopSchedule UseDualFMAC
            UsePLRPack UseSubtileImpl WMMABankDistinctC WaveSplitK WorkAssignment WorkGroupReduction
            WorkQueueStealing";
        ignored: "BaseName BatchSizeEqual CUCount CUOccupancy DeviceNames DirectToVgprMetadata
            DirectToVgprSparseMetadata DisableXdlArbStall ESMRuntimeGate EnableESM2TrackValuVsrc
            EnableF32XEmulationLds EnableStinkyTofuESM2 ForceUnrollSubIter
            GuaranteeNoPartialMetadata HalfPLRA HalfPLRB InternalSupportParams KernelNameMin
            LDSSegInterleaveOffsets LdsBlockSizePerPadMetadata LdsBytesNoAmax LdsNumBytes
            LdsNumElementsAlignedMetadata LdsOffsetBias LdsOffsetBiasGSU LdsOffsetBiasNonGSU
            LdsOffsetMetadata LdsOffsetMetadata_Blk LdsPadMetadata LocalSplitUReuseLDS
            MIInputPerThreadA MIInputPerThreadB MIInputPerThreadMetadata MIWaveTileMetadata
            MathClocksUnrolledLoop MfmaInitCVgprs Multicast NonDTLTailLoopA NonDTLTailLoopB
            NonTemporalMetadata NumLdsBlk NumTotalPackedLoadsA NumTotalPackedLoadsB NumWaveSplitK
            NumWaves SolutionUID Sparse StoreSwapAddr SynchronizerSizeCheck TransposeLDSMetadata
            TunningSkip ULSGRODoubleG2L UnrollMajorLDSMetadata UseDirect32XEmulation
            UseDot2F32XEmulation UseDotInstruction UseF32XEmulation UseGeneralizedNLCOneA
            UseGeneralizedNLCOneB UseMFMAF32XEmulation WaveSeparateGlobalReadMetadata WorkspaceCheck
            _DepthU _DepthUA _DepthUB _DepthULdsA _DepthULdsB _DepthULdsMetadata _DepthUMetadata
            _WorkspaceSizePerElemBias enableGLTrA enableGLTrB enableLDSTrA enableLDSTrB enableTDMA
            enableTDMB ldsNumBytesA ldsNumBytesB numSubTiles reorderGRInstForDTVA
            reorderGRInstForDTVB tailLoopOpt tailLoopOptA tailLoopOptB";
        only_off: "DebugPersistentKernelLoopForever";
    }
}

keys! {
    ProblemKey, refuses_unknown: |_| true, is_derived: |_| false,
    Tensile {
        honoured: Batched, ComplexConjugateA, ComplexConjugateB, ComputeDataType, DataType,
            DestDataType, F32XdlMathOp, Fp16AltImpl, Fp16AltImplRound, Fp32toFp8SWClip,
            HighPrecisionAccumulate, IndexAssignmentsA, IndexAssignmentsB, MirrorDimsA, MirrorDimsB,
            NumIndicesC, OperationType, StochasticRounding, StridedBatched, TransposeA, TransposeB,
            UseBeta, UseInitialStridesAB, UseInitialStridesCD, ZeroPadA, ZeroPadB;
        hints: ;
        overruled: "Fp8NoPackUpConversion SetConstStrideA SetConstStrideB";
        ignored: "AllowNoFreeDims AssignedDerivedParameters Index0 Index01A Index01B Index1
            IndexAssignmentLDA IndexAssignmentLDB IndexAssignmentLDC IndexAssignmentsLD IndexUnroll
            IndexUnrollA IndexUnrollB IndicesBatch IndicesFree IndicesSummation NumIndicesBatch
            NumIndicesFree NumIndicesLD NumIndicesSummation SilentHighPrecisionAccumulate TLUA TLUB
            Tensor0 Tensor1 TileA TileAwareSelection TileB TotalIndices";
        only_off: "ConvolutionConfig UseInitialStrides";
    }
    TensileLite {
        honoured: Activation, ActivationType, BiasDataTypeList, BiasSrc, DataTypeA, DataTypeAmaxD,
            DataTypeB, DataTypeE, DataTypeMXSA, DataTypeMXSB, Gradient, GroupedGemm, MXBlockA,
            MXBlockB, MacDataTypeA, MacDataTypeB, OutputAmaxD, Sparse, SwizzleTensorA,
            SwizzleTensorB, UseBias, UseE, UseScaleAB, UseScaleAlphaVec, UseScaleCD, WeightFormat;
        hints: ;
        overruled: "ActivationComputeDataType ActivationNoGuard SetConstStrideBias SupportUserArgs";
        ignored: "ActivationFused ActivationGuard ActivationHPA BetaOnlyUseBias BiasTypeList
            GateResidualDataTypeList Index01MXSA Index01MXSB Index01Metadata IndexAssignmentsMXSA
            IndexAssignmentsMXSB IndexAssignmentsMetadata IndexUnrollM IndexUnrollMXSA
            IndexUnrollMXSB SetConstStrideGate TLUMXSA TLUMXSB isMixMode";
        only_off: "B2BGemm FusedGemmA2A Int4EncodingA MetadataLayout MirrorDimsMetadata
            MirrorDimsMXSA MirrorDimsMXSB ScaleBlockSizeA ScaleBlockSizesA ScaleZeroPointA SparseA
            SwizzleLayoutA SwizzleLayoutB UseGateResidual";
    }
}
