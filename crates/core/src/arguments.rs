//! The arguments of every kernel, in each [`Abi`].
//!
//! This is the only description of them: the runtime packs from it and the generators read from it.

use crate::hipblaslt::LtSignature;
use crate::{
    Batching, DataType, EpilogueType, Helper, HelperKind, Operand, ProblemType, WorkDistribution,
};

/// The contract between a kernel and the host that launches it: its arguments and its grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Abi {
    /// The ABI of rocBLAS, whose split-K is fixed and which has no epilogues or grouped GEMM.
    #[default]
    Rocblas,
    /// Extends rocBLAS's arguments with epilogues, grouped GEMM and splits that the host chooses.
    /// The grid has one dimension. Only `tensile-rt` launches such kernels.
    Native,
    /// The ABI of hipBLASLt and hipSPARSELt, for batched GEMM. Each launch gives the number of
    /// splits and the work-group mapping. The grid has one dimension, but three on gfx12.
    Hipblaslt,
}

/// The meaning of one kernel argument. It is a `u32` unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// `u64`: the elements that one batch entry spans.
    Span(Operand),
    /// A tensor, or its array of pointers. For a main kernel that accumulates in the workspace,
    /// D and C are the workspace, with its strides and without an array.
    Pointer(Operand),
    /// `u64`: elements to add to each pointer of an array.
    Offset(Operand),
    /// A pointer to the workspace.
    Workspace,
    /// Alpha, in the compute type. An assembly kernel gets an f16 duplicated into four bytes.
    Alpha,
    /// Beta, passed like `Alpha`.
    Beta,
    /// Elements between neighbours along one dimension of a tensor.
    Stride(Operand, u8),
    /// Elements between neighbours along one dimension of a helper kernel's workspace.
    WorkspaceStride(u8),
    /// The extent of one index.
    Size(u8),
    /// `2^32 * (2^shift - size) / size + 1`, for the extent of one index. A number `x` below 2^31
    /// is divided by the extent as `(x * magic / 2^32 + x) >> shift`.
    SizeMagic(u8),
    /// The least shift for which `2^shift` is at least that extent.
    SizeShift(u8),
    /// The first position that is in memory, along one of an input's padded axes.
    PadStart(Operand, u8),
    /// The number of positions from there on that are in memory.
    PadLength(Operand, u8),
    /// A mask of the work-group number, which gives the offset at which its K loop starts.
    StaggerMask,
    /// The number of tiles along m (0) or n (1).
    Tiles(u8),
    /// The magic number for dividing by `Tiles(0)`.
    TilesMagic,
    /// The shift that goes with it; the top bit says that the dividend is added first.
    TilesShift,
    /// The number of work-groups of a persistent kernel along x.
    GridWidth,
    /// The number of whole bands of the work-group mapping.
    FullBands,
    /// Tiles across the last band, or the mapping itself, with its sign, if all are whole.
    LastBand,
    /// `2^31 / LastBand + 1`.
    LastBandMagic,
    /// The number of splits whose partial sums are in the workspace.
    Splits,
    /// The seed of stochastic rounding.
    Seed,
    /// Zero.
    Padding,

    /// A pointer to the arguments of a group's problems, [`Layout::problem_stride`] bytes apart.
    Problems,
    /// The number of those problems. If it is 0, the kernel's own arguments describe one problem.
    ProblemCount,
    /// The first work-group of this problem. It increases from one problem to the next.
    FirstWorkGroup,
    /// The number of work-groups of this problem.
    WorkGroups,
    /// The number of tiles that are not split. They come first, with one work-group each.
    DataParallelTiles,
    /// The loop iterations of each split tile: at least 1, and enough to cover k.
    TileIterations,
    /// How many iterations of the split tiles, laid end to end, each further work-group runs.
    IterationsPerGroup,
    /// The work-groups for each split tile in the fix-up launch, or 0 in the main launch.
    FixupGroups,
    /// 1 if each [`Argument::Pointer`] leads to an array of pointers, and 0 if batches are strided.
    PointerArrays,
    /// Work-groups walk bands of 2 to this power tiles along n.
    BandShift,
    /// 0 if the launch uses no feature of the epilogue, whose arguments are then not read.
    /// Otherwise 1, or [`Argument::GATED`] if it uses the gate.
    HasEpilogue,
    /// The number of batch dimensions beyond the first, at most [`Argument::BATCH_LEVELS`].
    /// `Size(2)` counts the entries of all dimensions, and the strides are those of the first.
    BatchLevels,
    /// `i64`: the bytes to add to a tensor's pointer for each step along one such dimension, beyond
    /// what the earlier dimensions add if they run on.
    LevelCarry(u8, Operand),
    /// As `SizeMagic`, for dividing an entry's number by the entries in one such step.
    LevelMagic(u8),
    /// The shift that goes with it.
    LevelShift(u8),
    /// Null, or a pointer to a `u32` for each batch entry, which is then an *expert*. Expert `e`
    /// has only the columns from `ends[e - 1]`, or 0, up to `ends[e]`. Kernels clamp both to n.
    ///
    /// `Tiles(1)` then counts *slots*, for the whole batch. An expert's first slot is its first
    /// column `>> SlotShift`, plus its number unless that shift is 0. A slot stands for one column
    /// if the shift is 0, and else for a tile's width. It has work if a tile starts there.
    ExpertEnds,
    /// 0, or the base-2 logarithm of the tile's width, rounded down.
    SlotShift,

    /// A pointer to the block scales of A or B.
    BlockScales(Operand),
    /// Bytes between neighbours along the second or third dimension of those.
    BlockScaleStride(Operand, u8),
    /// A pointer to the metadata of the sparse input.
    Metadata,
    /// Bytes between neighbours along the second or third dimension of that.
    MetadataStride(u8),

    /// A pointer to the bias, or null.
    Bias,
    /// The position of the bias's type in [`EpilogueType::bias_types`].
    BiasType,
    /// The discriminant of the bias's [`Axis`](crate::Axis).
    BiasAxis,
    /// Elements between the biases of neighbouring batch entries.
    BiasStride,
    /// A pointer to the alpha vector, or null.
    AlphaVector,
    /// The discriminant of the alpha vector's [`Axis`](crate::Axis).
    AlphaAxis,
    /// A pointer to one tensor's scale, or null.
    Scale(Operand),
    /// A pointer to E, or null.
    Auxiliary,
    /// Elements between neighbours along one dimension of E.
    AuxiliaryStride(u8),
    /// A pointer to amax, which the kernel raises atomically, or null.
    Amax,
    /// A pointer to a dense copy of D in the compute type, which the bias gradient sums, or null.
    BiasGradientInput,
    /// The discriminant of the [`ActivationKind`](crate::ActivationKind).
    Activation,
    /// The activation's first or second parameter, in the compute type.
    ActivationParameter(u8),

    /// The number of problems, and their [`LtArgumentPlace`](crate::hipblaslt::LtArgumentPlace).
    /// This and the following arguments are hipBLASLt's.
    ProblemsInfo,
    /// The splits and the stagger, in the bits that [`LtLaunch`](crate::hipblaslt::LtLaunch) gives.
    SplitsAndStagger,
    /// The work-group mapping as an `i16`, and above it the mapping to XCDs.
    TileMapping,
    /// The number of work-groups along x.
    LaunchedGroups,
    /// A pointer to Stream-K's flags, or null if the tiles are split evenly, as in split-K.
    StreamKFlags,
    /// The magic number for dividing by `TileIterations`.
    IterationsMagic,
    /// The shift that goes with it, as in `TilesShift`.
    IterationsShift,
    /// The loop iterations of all tiles.
    TotalIterations,
    /// The number of tiles that Stream-K distributes.
    StreamKTiles,
    /// The [number](crate::hipblaslt::names::type_code) of the type of the bias or its gradient.
    BiasTypeCode,
    /// The [number](crate::hipblaslt::names::activation_code) of the activation.
    ActivationCode,
    /// The discriminant of the one [`Axis`](crate::Axis) of both the bias and the alpha vector.
    VectorAxis,
    /// A pointer to the bias gradient, or null.
    BiasGradient,
    /// A pointer to room for each work-group's amax.
    AmaxWorkspace,
    /// A pointer to words that are zero before a launch, and must be zero after it.
    Synchronizer,
    /// A pointer to D, for a kernel whose `Pointer(D)` is the workspace.
    FinalOutput,
    /// A pointer to each row's mean (0), or the inverse of its deviation (1).
    Statistic(u8),
    /// One byte: whether an input is transposed.
    Transposed(Operand),
}

impl Argument {
    /// The `HasEpilogue` of a launch that uses the gate.
    pub const GATED: u32 = 2;
    /// The batch dimensions beyond the first that an adaptive kernel takes.
    pub const BATCH_LEVELS: u8 = 3;
}

/// An argument and the bytes that it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    /// The argument's meaning.
    pub argument: Argument,
    /// The argument's byte offset.
    pub offset: u32,
    /// The argument's size in bytes.
    pub size: u32,
}

/// The properties of a solution, beside its problem type, that decide its kernel's arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The ABI.
    pub abi: Abi,
    /// Which work-groups compute a tile.
    pub distribution: WorkDistribution,
    /// Each launch chooses the kind of batch, its dimensions and the work-group mapping.
    pub adaptive: bool,
    /// A launch can route columns to experts.
    pub routes: bool,
    /// The index calls it a source kernel, however its code was made.
    pub source: bool,
    /// The arguments that the K loop needs come first.
    pub preload: bool,
    /// `StaggerU` is not 0.
    pub stagger: bool,
    /// Work-groups loop over tiles.
    pub persistent: bool,
    /// The work-group mapping is above 1 or below -1.
    pub banded: bool,
    /// The kernel packs several indices into m, n, the batch or k. rocBLAS has no such kernel.
    pub packed: bool,
    /// What else decides the arguments in hipBLASLt's ABI.
    pub hipblaslt: LtSignature,
}

/// The arguments of one kernel, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    slots: Vec<Slot>,
}

impl Layout {
    /// The arguments of a solution's main kernel.
    pub fn main(problem: &ProblemType, signature: Signature) -> Self {
        use Argument::*;
        use Operand::{A, B, C, D};

        if signature.abi == Abi::Hipblaslt {
            let stream_k = signature.distribution == WorkDistribution::StreamK;
            return Self::hipblaslt(problem, stream_k, signature.hipblaslt);
        }
        let assembly = !signature.source;
        let strides = |operand, initial: bool| {
            (u8::from(!initial)..problem.rank(operand)).map(move |dim| Stride(operand, dim))
        };
        let input_strides = || {
            [A, B]
                .into_iter()
                .flat_map(|x| strides(x, problem.initial_strides_ab))
        };
        let sizes = problem.index_count();

        let mut order = Vec::new();
        if assembly {
            order.extend([Span(A), Span(B)]);
        }
        let mut preloaded = Vec::new();
        if assembly && signature.preload {
            preloaded.extend([Pointer(A), Pointer(B), Alpha]);
            preloaded.extend(input_strides().chain([Size(sizes.saturating_sub(1))]));
        }

        let mut rest = [D, C, A, B].map(Pointer).to_vec();
        if problem.batching == Batching::Pointers || signature.adaptive {
            rest.extend([D, C, A, B].map(Offset));
        }
        rest.push(Alpha);
        rest.extend(problem.use_beta.then_some(Beta));
        rest.extend(
            [D, C]
                .into_iter()
                .flat_map(|x| strides(x, problem.initial_strides_cd)),
        );
        rest.extend(input_strides().chain((0..sizes).map(Size)));
        if signature.packed {
            rest.extend((0..sizes).flat_map(|index| [SizeMagic(index), SizeShift(index)]));
            for (input, pads) in [A, B].into_iter().zip(&problem.zero_pads) {
                let pads = 0..pads.len() as u8;
                rest.extend(pads.flat_map(|pad| [PadStart(input, pad), PadLength(input, pad)]));
            }
        }
        rest.extend(signature.stagger.then_some(StaggerMask));
        rest.extend([Tiles(0), Tiles(1)]);
        if assembly && signature.persistent {
            rest.extend([TilesMagic, TilesShift, GridWidth]);
        }
        if assembly && signature.banded {
            rest.extend([FullBands, LastBand, LastBandMagic]);
        }
        rest.extend(problem.stochastic_rounding.then_some(Seed));
        rest.extend(assembly.then_some(Padding));
        if signature.abi == Abi::Native {
            rest.push(WorkGroups);
            if signature.adaptive {
                rest.extend([PointerArrays, BandShift, HasEpilogue, BatchLevels]);
            }
            if signature.routes {
                rest.extend([SlotShift, ExpertEnds]);
            }
            for input in [A, B]
                .into_iter()
                .filter(|&x| problem.storage[x as usize].block_scales)
            {
                rest.push(BlockScales(input));
                rest.extend((1..problem.rank(input)).map(|dim| BlockScaleStride(input, dim)));
            }
            if problem.sparse_input().is_some() {
                rest.push(Metadata);
                rest.extend((1..problem.rank(A)).map(MetadataStride));
            }
            if problem.grouped {
                rest.extend([FirstWorkGroup, ProblemCount, Problems]);
            }
            if signature.distribution.has_fixup() {
                rest.extend([DataParallelTiles, TileIterations, IterationsPerGroup]);
                rest.extend([FixupGroups, Workspace]);
            }
            rest.extend(epilogue_arguments(&problem.epilogue, problem.output_rank));
            for level in (0..Argument::BATCH_LEVELS).filter(|_| signature.adaptive) {
                rest.extend(Operand::ALL.map(|operand| LevelCarry(level, operand)));
                rest.extend([LevelMagic(level), LevelShift(level)]);
            }
        }
        rest.retain(|argument| !preloaded.contains(argument));

        let scalar = match problem.types.compute {
            DataType::F16 if assembly => DataType::F32,
            compute => compute,
        };
        Self::place(order.into_iter().chain(preloaded).chain(rest), scalar)
    }

    /// The arguments of a helper kernel.
    pub fn helper(helper: &Helper) -> Self {
        use Argument::*;
        use Operand::{A, C, D};

        let dims = || 1..helper.rank;
        let strides = |operand| dims().map(move |dim| Stride(operand, dim));
        let mut order = match helper.kind {
            HelperKind::ScaleOutput => vec![Pointer(D), Pointer(C)],
            HelperKind::ScaleWorkspace => vec![Workspace, Pointer(C)],
            HelperKind::Reduce(_) => vec![Pointer(D), Workspace, Pointer(C)],
            HelperKind::Sum(_) => {
                let strides = [Stride(D, 1), Stride(A, 0), Stride(A, 1), Stride(A, 2)];
                let order = [Pointer(D), Pointer(A)].into_iter().chain(strides);
                return Self::place(order.chain((0..3).map(Size)), helper.compute);
            }
        };
        if helper.batching == Batching::Pointers {
            order.extend([Offset(D), Offset(C)]);
        }
        let reduces = matches!(helper.kind, HelperKind::Reduce(_));
        if reduces {
            order.extend([Alpha, Beta]);
        }
        if helper.kind != HelperKind::ScaleWorkspace {
            order.extend(strides(D));
        }
        if helper.kind != HelperKind::ScaleOutput {
            order.extend(dims().map(WorkspaceStride));
        }
        order.extend(strides(C).chain((0..helper.rank).map(Size)));
        order.push(if reduces { Splits } else { Beta });
        order.extend(helper.stochastic_rounding.then_some(Seed));
        Self::place(order, helper.compute)
    }

    /// Gives each argument its natural alignment.
    pub(crate) fn place(order: impl IntoIterator<Item = Argument>, scalar: DataType) -> Self {
        Self::aligned(order, scalar, 8)
    }

    /// Leaves no room between the arguments, which are whole words.
    pub(crate) fn packed(order: impl IntoIterator<Item = Argument>, scalar: DataType) -> Self {
        Self::aligned(order, scalar, 4)
    }

    fn aligned(order: impl IntoIterator<Item = Argument>, scalar: DataType, most: u32) -> Self {
        use Argument::*;
        let mut end = 0u32;
        let slots = order.into_iter().map(|argument| {
            let (size, alignment) = match argument {
                Span(_) | Pointer(_) | Offset(_) | Workspace | Problems | LevelCarry(..) => (8, 8),
                Bias | AlphaVector | Scale(_) | Auxiliary | Amax | BiasGradientInput => (8, 8),
                ExpertEnds | BlockScales(_) | Metadata => (8, 8),
                StreamKFlags | BiasGradient | AmaxWorkspace | Synchronizer => (8, 8),
                FinalOutput | Statistic(_) => (8, 8),
                Transposed(_) => (1, 1),
                Alpha | Beta | ActivationParameter(_) => (scalar.size(), scalar.component().size()),
                _ => (4, 4),
            };
            let offset = end.next_multiple_of(alignment.min(most));
            end = offset + size;
            Slot {
                argument,
                offset,
                size,
            }
        });
        Layout {
            slots: slots.collect(),
        }
    }

    /// Every argument, in order.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// Where an argument is, if the kernel has it.
    pub fn find(&self, argument: Argument) -> Option<Slot> {
        self.slots
            .iter()
            .copied()
            .find(|slot| slot.argument == argument)
    }

    /// Bytes up to the end of the last argument.
    pub fn size(&self) -> u32 {
        self.slots.last().map_or(0, |slot| slot.offset + slot.size)
    }

    /// Bytes from one problem's arguments to the next one's, in a group.
    pub fn problem_stride(&self) -> u32 {
        self.size().next_multiple_of(16)
    }
}

fn epilogue_arguments(epilogue: &EpilogueType, rank: u8) -> Vec<Argument> {
    use Argument::*;
    use Operand::{A, B, C, D};

    let mut order = Vec::new();
    if epilogue.input_scales.is_some() {
        order.extend([Scale(A), Scale(B)]);
    }
    if epilogue.output_scales {
        order.extend([Scale(C), Scale(D)]);
    }
    order.extend(epilogue.largest_magnitude.then_some(Amax));
    order.extend((epilogue.bias_gradient == Some(D)).then_some(BiasGradientInput));
    if epilogue.auxiliary.is_some() {
        order.push(Auxiliary);
        order.extend((1..rank).map(AuxiliaryStride));
    }
    if !epilogue.alpha_axes.is_empty() {
        order.extend([AlphaVector, AlphaAxis]);
    }
    if !epilogue.bias_axes.is_empty() {
        order.extend([BiasAxis, Bias, BiasType, BiasStride]);
    }
    if !epilogue.activations.is_empty() {
        order.extend([ActivationParameter(0), ActivationParameter(1), Activation]);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ElementTypes;

    fn layout(data_type: DataType, signature: Signature) -> Layout {
        Layout::main(
            &ProblemType::gemm(ElementTypes::uniform(data_type), false, true),
            signature,
        )
    }

    fn offset(layout: &Layout, argument: Argument) -> u32 {
        layout.find(argument).unwrap().offset
    }

    #[test]
    fn only_assembly_kernels_get_an_f16_twice() {
        let assembly = layout(DataType::F16, Signature::default());
        assert_eq!(
            (offset(&assembly, Argument::Beta), assembly.size()),
            (52, 116)
        );
        let source = layout(
            DataType::F16,
            Signature {
                source: true,
                ..Signature::default()
            },
        );
        assert_eq!((offset(&source, Argument::Beta), source.size()), (34, 92));
    }

    #[test]
    fn preloading_moves_what_the_loop_needs_to_the_front() {
        let preloaded = layout(
            DataType::F32,
            Signature {
                preload: true,
                ..Signature::default()
            },
        );
        assert_eq!(offset(&preloaded, Argument::Size(3)), 52);
        assert_eq!(offset(&preloaded, Argument::Pointer(Operand::D)), 56);
        assert_eq!(preloaded.size(), 116);
    }
}
