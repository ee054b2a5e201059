//! Holds everything about a problem that decides its launches. It is the key of the plan cache.

use tensile_core::arguments::Argument;

use super::{
    EpilogueParts, Indices, MAX_INDICES, MAX_PADS, MAX_RANK, ProblemKind, Role, ScalarCase,
};
use crate::{Axis, Batching, Hardware, Operand, ZeroPad};

/// A problem on a device.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    pub hardware: &'a Hardware,
    pub shape: &'a Shape,
}

/// A problem without the values of its scalars.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shape {
    pub kind: ProblemKind,
    /// The size of each index.
    pub sizes: [u64; MAX_INDICES],
    /// The stride of each dimension of each operand.
    pub strides: [[u64; MAX_RANK]; 4],
    /// The window of each padded axis of A and B.
    pub windows: [[PadWindow; MAX_PADS]; 2],
    pub alpha: ScalarCase,
    pub beta: ScalarCase,
    pub in_place: bool,
    pub atomics: bool,
    pub workspace_limit: u64,
    pub metric: Metric,
    pub selection: Selection,
    /// The splits that the caller imposes on a kernel whose launch chooses them.
    pub splits: Option<u32>,
    /// Whether BLAS's rule for leading dimensions holds. Other tensors may overlap themselves.
    pub blas: bool,
    pub epilogue: EpilogueParts,
    /// `None` unless the problem belongs to a grouped GEMM.
    pub group_offsets: Option<GroupTileOffsets>,
    /// Whether the batch's entries are experts, to which the device routes the columns.
    pub routed: bool,
    /// The further batch dimensions of a folded GEMM. Its batch index then counts the entries of
    /// all of them, and has the strides of the first.
    pub levels: [BatchLevel; MAX_LEVELS],
}

pub(crate) const MAX_LEVELS: usize = Argument::BATCH_LEVELS as usize;

/// A batch dimension beyond the first, as [`Argument::LevelCarry`] describes it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct BatchLevel {
    /// The batch entries in one step along it, or 0 if there is no such dimension.
    pub entries: u64,
    /// The elements that one step adds to each tensor beyond those entries. They wrap around.
    pub carries: [u64; 4],
}

/// Which tables of a library are searched first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// Tables tuned for the speed of the whole device.
    #[default]
    DeviceEfficiency,
    /// Tables tuned for the work done by each compute unit in use.
    CuEfficiency,
    /// rocBLAS's experimental grids.
    ExperimentalGrid,
    /// rocBLAS's experimental decision trees.
    ExperimentalDecisionTree,
    /// hipBLASLt's experimental Stream-K logic.
    ExperimentalStreamK,
}

/// How a library chooses among the solutions that fit a problem.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Selection {
    /// A row that was tuned for this very size and card wins. Otherwise the cost model chooses,
    /// unless the nearest row of AMD's tables is about as fast. A library folder has no model, and
    /// always chooses as rocBLAS does.
    #[default]
    Model,
    /// As rocBLAS: the nearest row wins. Default kernels serve only what no table does.
    NearestRow,
}

/// The positions of a padded axis that are in memory. A free index and a summation index slide
/// along such an axis, and a position is the sum of both indices times their strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PadWindow {
    pub start: u32,
    pub length: u32,
}

impl PadWindow {
    pub const ALL: PadWindow = PadWindow {
        start: 0,
        length: u32::MAX,
    };
}

/// The tile counts of the earlier and later problems of a group. Both are 0 during selection.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct GroupTileOffsets {
    pub tiles_before: u32,
    pub tiles_after: u32,
}

/// One dimension of a tensor.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TensorDimension {
    pub index: usize,
    pub size: u64,
    pub stride: u64,
}

impl Shape {
    pub fn dimensions(&self, operand: Operand) -> impl Iterator<Item = TensorDimension> {
        let indices = self.kind.operation.indices(operand).iter();
        let strides = &self.strides[operand as usize];
        let halved = self.gated_index().filter(|_| operand >= Operand::C);
        indices
            .zip(strides)
            .map(move |(&index, &stride)| TensorDimension {
                index: index.into(),
                size: self.sizes[usize::from(index)] >> u8::from(halved == Some(index.into())),
                stride,
            })
    }

    /// Returns the index along which the gate makes D half as long as the product.
    #[inline]
    pub fn gated_index(&self) -> Option<usize> {
        self.indices_along(self.epilogue.gate?).next()
    }

    /// Returns the indices of D that an epilogue's axis runs along.
    #[inline]
    pub fn indices_along(&self, axis: Axis) -> Indices {
        (self.kind.operation).with([Role::FreeA, Role::FreeB][axis as usize])
    }

    pub fn batch_levels(&self) -> impl Iterator<Item = &BatchLevel> {
        self.levels.iter().take_while(|level| level.entries != 0)
    }

    /// Returns the same work on other memory, where the batch's matrices follow each other. Unlike
    /// a shape with batch levels, that is a problem whose bounds can be checked.
    pub fn with_one_batch_dimension(mut self) -> Self {
        if self.batch_levels().next().is_some() {
            for operand in Operand::ALL {
                let matrix = self.dimensions(operand).take(2);
                let span = matrix.map(|x| x.size.saturating_mul(x.stride)).max();
                self.strides[operand as usize][2] = span.unwrap_or(0);
            }
            self.levels = Default::default();
        }
        self
    }

    /// Returns the dimensions that addresses are computed from: all but a pointer array's.
    pub fn strided_dimensions(&self, operand: Operand) -> impl Iterator<Item = TensorDimension> {
        let dimensions = self.dimensions(operand);
        dimensions.filter(|dimension| !self.is_array(dimension.index))
    }

    /// Whether an index runs along the arrays of pointers.
    pub fn is_array(&self, index: usize) -> bool {
        self.kind.batching == Batching::Pointers && self.kind.operation.is(index, Role::Batch)
    }

    pub fn stride(&self, operand: Operand, dimension: u8) -> Option<u64> {
        let rank = self.kind.operation.indices(operand).len();
        let strides = &self.strides[operand as usize][..rank];
        strides.get(usize::from(dimension)).copied()
    }

    /// Returns the size of the `nth` index of a role.
    pub fn size(&self, role: Role, nth: u8) -> Option<u64> {
        let index = self.kind.operation.with(role).nth(nth.into())?;
        Some(self.sizes[index])
    }

    /// Returns the roles of the indices along a tile's rows and columns.
    pub fn tile_roles(&self) -> [Role; 2] {
        match self.kind.operation.is(0, Role::FreeB) {
            true => [Role::FreeB, Role::FreeA],
            false => [Role::FreeA, Role::FreeB],
        }
    }

    /// Returns the product of the sizes of a role's indices.
    pub fn volume(&self, role: Role) -> u64 {
        self.volume_of(self.kind.operation.with(role))
    }

    pub fn volume_of(&self, indices: Indices) -> u64 {
        indices.fold(1, |volume, index| self.sizes[index].saturating_mul(volume))
    }

    pub fn elements(&self, operand: Operand) -> u64 {
        let dimensions = self.dimensions(operand);
        dimensions.fold(1, |count, dimension| dimension.size.saturating_mul(count))
    }

    pub fn element_size(&self, operand: Operand) -> u64 {
        self.kind.types.of(operand).size().into()
    }

    /// Returns the bytes from a tensor's first element to the end of its last, saturating.
    pub fn bytes(&self, operand: Operand) -> u64 {
        if self.elements(operand) == 0 {
            return 0;
        }
        let reach = |x: TensorDimension| {
            (x.stride).saturating_mul(self.stored_length(operand, x.index, x.size) - 1)
        };
        let reaches = self.strided_dimensions(operand).map(reach);
        let span = reaches.fold(1, u64::saturating_add) - self.padding(operand);
        span.saturating_mul(self.element_size(operand))
    }

    /// Whether any launch touches the tensor.
    pub fn needs(&self, operand: Operand) -> bool {
        self.uses(operand) || self.reduces(operand) && self.elements(operand) != 0
    }

    pub fn used_operands(&self) -> impl Iterator<Item = Operand> {
        Operand::ALL.into_iter().filter(|&x| self.uses(x))
    }

    /// Whether the GEMM itself touches the tensor.
    pub fn uses(&self, operand: Operand) -> bool {
        self.elements(Operand::D) != 0
            && match operand {
                Operand::A | Operand::B => {
                    self.alpha != ScalarCase::Zero && self.volume(Role::Sum) != 0
                }
                Operand::C => self.beta != ScalarCase::Zero,
                Operand::D => true,
            }
    }

    /// Returns the problem as kernels get it: alpha = 0 and k = 0 imply each other.
    pub fn normalised(mut self) -> Self {
        if !self.uses(Operand::A) {
            self.alpha = ScalarCase::Zero;
            for index in self.kind.operation.with(Role::Sum) {
                self.sizes[index] = 0;
            }
        }
        if self.routed {
            // Which tiles have work is not known, so none is split.
            (self.workspace_limit, self.splits) = (0, None);
        }
        if self.epilogue.auxiliary.is_some() && self.kind.operation.is_gemm() {
            // Fix E's strides, so that they survive a cut into pieces.
            self.epilogue.auxiliary_strides = Some(self.auxiliary_strides());
        }
        self
    }

    /// Sets the strides that leave no gaps.
    pub fn make_dense(&mut self) {
        for operand in Operand::ALL {
            let (mut step, operation) = (1u64, self.kind.operation);
            for (dimension, &index) in operation.indices(operand).iter().enumerate() {
                self.strides[operand as usize][dimension] = step;
                let length =
                    self.stored_length(operand, index.into(), self.sizes[usize::from(index)]);
                step = step.saturating_mul(length.max(1));
            }
        }
    }

    /// As `normalised`, but an empty D gets sizes that kernels are likely to accept.
    pub fn for_selection(mut self) -> Self {
        const ROUND: u64 = 1024;
        if !self.uses(Operand::D) {
            self.alpha = ScalarCase::Other;
            for index in 0..self.kind.operation.index_count() {
                let is_batch = self.kind.operation.is(index, Role::Batch);
                self.sizes[index] = if is_batch { 1 } else { ROUND };
            }
            self.make_dense();
            self.epilogue.auxiliary_strides = None;
            self.workspace_limit = u64::MAX;
        }
        self.normalised()
    }

    pub fn auxiliary_strides(&self) -> [u64; 2] {
        let [m, n] = [0, 1].map(|edge| self.sizes[edge].max(1));
        let batch = if self.routed { 0 } else { m.saturating_mul(n) };
        (self.epilogue.auxiliary_strides).unwrap_or([m, batch])
    }

    /// Whether the epilogue writes something even if D has no elements.
    pub fn has_reductions(&self) -> bool {
        self.epilogue.largest_magnitude || self.epilogue.bias_gradient.is_some()
    }

    /// Whether the bias gradient is summed from this tensor.
    pub fn reduces(&self, operand: Operand) -> bool {
        matches!(self.epilogue.bias_gradient, Some((source, _)) if source == operand)
    }

    /// Returns the last position of a padded axis, and a common divisor of all its positions.
    pub fn padded_axis(&self, input: Operand, pad: ZeroPad) -> (u64, u64) {
        let dimensions = self.dimensions(input);
        let own = dimensions
            .filter(|x| [pad.free, pad.summation].contains(&(x.index as u8)) && x.size > 1);
        own.fold((0, 0), |(last, divisor), x| {
            let reach = x.stride.saturating_mul(x.size - 1);
            (
                reach.saturating_add(last),
                common_divisor(divisor, x.stride),
            )
        })
    }

    /// Returns how many elements shorter a tensor is than its sizes imply, because of padding.
    fn padding(&self, operand: Operand) -> u64 {
        let pads = self.kind.operation.pads(operand).enumerate();
        let saved = pads.map(|(nth, pad)| {
            let PadWindow { start, length } = self.windows[operand as usize][nth];
            let (last, divisor) = self.padded_axis(operand, pad);
            let furthest = last.min(u64::from(start + length).saturating_sub(1));
            let reached = furthest - furthest.checked_rem(divisor).unwrap_or(0);
            // Validation rejects a longer axis.
            (last - reached.saturating_sub(start.into())).min(u32::MAX.into())
        });
        saved.sum()
    }

    /// Whether C and D have the same layout, so that equal addresses make them one tensor.
    pub fn c_matches_d(&self) -> bool {
        let [c, d] = [Operand::C, Operand::D].map(|x| self.strided_dimensions(x));
        c.zip(d).all(|(c, d)| c.stride == d.stride || c.size <= 1)
    }
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
