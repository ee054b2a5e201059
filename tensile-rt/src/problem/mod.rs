//! Describes a problem: its types, sizes, strides and scalars, and which solutions it permits.

mod activation;
mod call_text;
mod display;
mod einsum;
mod epilogue;
mod extra;
mod fold;
mod gemm_layout;
mod kind;
mod layer;
mod merge;
mod scalar;
mod shape;
mod storage;
mod validate;

use std::ops::Range;

pub use activation::Activation;
pub use einsum::View;
pub use epilogue::{Epilogue, EpilogueParts};
pub use extra::Extra;
pub(crate) use extra::{EXTRAS, ExtraLayout};
pub(crate) use fold::FoldedForm;
pub(crate) use kind::{Indices, MAX_INDICES, MAX_PADS, MAX_RANK, Operation, ProblemKind, Role};
pub(crate) use merge::MergedIndex;
pub use scalar::Scalar;
pub(crate) use scalar::{ScalarBits, ScalarCase};
use shape::{BatchLevel, MAX_LEVELS, PadWindow};
pub(crate) use shape::{GroupTileOffsets, Query, Shape};
pub use shape::{Metric, Selection};
pub(crate) use tensile_core::DEFAULT_WORKSPACE_LIMIT;

use crate::error::require;
use crate::{
    Batching, DataType, ElementTypes, Error, InputRounding, Mistake, Operand, ProblemType,
};

/// The operation that a GEMM applies to an input matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transpose {
    /// Not transposed.
    No,
    /// Transposed.
    Yes,
    /// Transposed and, if it is complex, conjugated.
    Conjugate,
}

/// `D = alpha * contract(A, B) + beta * C`, with sizes and strides but without memory.
///
/// By default all tensors are dense, alpha is 1 and beta is 0. Sizes and strides count elements, but
/// the strides of [quantised weights](DataType::Quantised) count bytes. A problem is validated when
/// it is planned, and creating one does not allocate.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Problem {
    pub(crate) shape: Shape,
    pub(crate) scalars: ScalarValues,
    /// A bit for each dimension of D whose stride the caller has set.
    pub(crate) own_strides: u8,
}

/// The values that do not take part in selection.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ScalarValues {
    pub alpha: ScalarBits,
    pub beta: ScalarBits,
    pub seed: u32,
}

impl Problem {
    /// Describes a GEMM of column-major matrices: D is m × n, and the sum runs over k.
    #[inline]
    pub fn gemm(types: ElementTypes, a: Transpose, b: Transpose, m: u64, n: u64, k: u64) -> Self {
        let conjugates =
            |how, element: DataType| how == Transpose::Conjugate && element.is_complex();
        let conjugate = [conjugates(a, types.a), conjugates(b, types.b)];
        let operation = Operation::gemm([a, b].map(|how| how != Transpose::No), conjugate);
        let kind = ProblemKind::plain(types, operation);
        let mut problem = Self::dense(kind, &[m, n, 1, k]);
        problem.shape.blas = true;
        problem
    }

    /// Describes any contraction, with one size per index. For a batched GEMM these are m, n, the
    /// batch count and k. The problem has no epilogue, whatever epilogue the type supports.
    pub fn new(problem_type: &ProblemType, sizes: &[u64]) -> Result<Self, Error> {
        let kind = ProblemKind::of(problem_type).ok_or_else(|| {
            let name = problem_type.operation();
            Error::invalid(
                Mistake::Shape,
                format!(
                    "{name} is not a contraction of up to {MAX_INDICES} indices and rank {MAX_RANK}"
                ),
            )
        })?;
        let (needed, given) = (kind.operation.index_count(), sizes.len());
        require!(
            Shape,
            needed == given,
            "{needed} indices, but {given} sizes"
        );
        Ok(Self::dense(kind, sizes))
    }

    #[inline]
    pub(crate) fn dense(kind: ProblemKind, sizes: &[u64]) -> Self {
        let mut shape = Shape {
            kind,
            sizes: [0; MAX_INDICES],
            strides: [[0; MAX_RANK]; 4],
            windows: [[PadWindow::ALL; MAX_PADS]; 2],
            alpha: ScalarCase::One,
            beta: ScalarCase::Zero,
            in_place: false,
            atomics: false,
            workspace_limit: DEFAULT_WORKSPACE_LIMIT,
            metric: Metric::default(),
            selection: Selection::default(),
            splits: None,
            blas: false,
            epilogue: EpilogueParts::default(),
            group_offsets: None,
            routed: false,
            levels: Default::default(),
        };
        shape.sizes[..sizes.len()].copy_from_slice(sizes);
        shape.make_dense();
        let scalars = ScalarValues::default();
        Problem {
            shape,
            scalars,
            own_strides: 0,
        }
        .alpha(1)
    }

    /// Sets the stride of each dimension of a tensor, the fastest first.
    pub fn strides(mut self, operand: Operand, strides: &[u64]) -> Result<Self, Error> {
        let (rank, given) = (self.shape.dimensions(operand).count(), strides.len());
        require!(
            Shape,
            rank == given,
            "{operand:?} has {rank} dimensions, but got {given} strides"
        );
        self.shape.strides[operand as usize][..rank].copy_from_slice(strides);
        if operand == Operand::D {
            self.own_strides = u8::MAX;
        }
        Ok(self)
    }

    /// Sets the range of an input's padded axis that is in memory. The rest reads as zeros. The
    /// problem type must pad the index `summation` in that input.
    ///
    /// A position on the axis is `free * its stride + summation * its stride`, and position
    /// `in_memory.start` lies at the tensor's address. So for rows of `w` elements with `p` zeros
    /// before them it is `p..p + w`, and for `h` such rows, `p * w..(p + h) * w`.
    pub fn zero_pad(
        mut self,
        input: Operand,
        summation: u8,
        in_memory: Range<u64>,
    ) -> Result<Self, Error> {
        let nth =
            (self.shape.kind.operation.pads(input)).position(|pad| pad.summation == summation);
        let Some(nth) = nth else {
            return Err(Error::invalid(
                Mistake::Shape,
                format!(
                    "the problem type does not pad index {summation} of {input:?}; add it to `zero_pads`"
                ),
            ));
        };
        let Range { start, end } = in_memory;
        require!(
            OutOfBounds,
            start <= end && end <= u32::MAX.into(),
            "index {summation} of {input:?} is in memory at {start}..{end}; the range must not decrease, and must end below 2^32"
        );
        self.shape.windows[input as usize][nth] = PadWindow {
            start: start as u32,
            length: (end - start) as u32,
        };
        Ok(self)
    }

    /// Sets the leading dimensions of A, B, C and D. Each must be at least its matrix's row count.
    #[inline]
    pub fn leading_dimensions(mut self, leading: [u64; 4]) -> Self {
        self.shape.blas = true;
        self.set_strides_along(|dimension, _| dimension == 1, leading);
        self
    }

    /// Makes it a batch of `count` entries, whose A, B, C and D are `strides` elements apart.
    #[inline]
    pub fn strided_batch(self, count: u64, strides: [u64; 4]) -> Self {
        self.batch(Batching::Strided, count, strides)
    }

    /// Makes it a batch of `count` entries, whose matrices are given by arrays of pointers.
    #[inline]
    pub fn pointer_batch(self, count: u64) -> Self {
        self.batch(Batching::Pointers, count, [0; 4])
    }

    #[inline]
    fn batch(mut self, batching: Batching, count: u64, strides: [u64; 4]) -> Self {
        self.shape.kind.batching = batching;
        let batch = self.shape.kind.operation.with(Role::Batch).next();
        if let Some(batch) = batch {
            self.shape.sizes[batch] = count;
            self.set_strides_along(|_, index| index == batch, strides);
        } else if count != 1 {
            // Without a batch index, this makes validation fail.
            self.shape.kind.batching = Batching::Pointers;
        }
        self
    }

    #[inline]
    fn set_strides_along(&mut self, along: impl Fn(usize, usize) -> bool, strides: [u64; 4]) {
        for (operand, stride) in Operand::ALL.into_iter().zip(strides) {
            let indices = self.shape.kind.operation.indices(operand);
            for (dimension, &index) in indices.iter().enumerate() {
                if along(dimension, index.into()) {
                    self.shape.strides[operand as usize][dimension] = stride;
                    self.own_strides |= u8::from(operand == Operand::D) << dimension;
                }
            }
        }
    }

    /// Sets alpha, which scales the product. If it is 0, A and B are not read.
    #[inline]
    pub fn alpha(mut self, alpha: impl Into<Scalar>) -> Self {
        (self.shape.alpha, self.scalars.alpha) = alpha.into().encode(self.compute());
        self
    }

    /// Sets beta, which scales C. If it is 0, C is not read.
    #[inline]
    pub fn beta(mut self, beta: impl Into<Scalar>) -> Self {
        let (class, bits) = beta.into().encode(self.compute());
        // AMD's kernels test beta's bits, so with -0 they would read a C that was not checked.
        let bits = if class == ScalarCase::Zero { 0 } else { bits };
        (self.shape.beta, self.scalars.beta) = (class, bits);
        self
    }

    /// Sets the epilogue, which a GEMM kernel applies to each element before storing it. A
    /// contraction with an epilogue must fold into a GEMM.
    #[inline]
    pub fn epilogue(mut self, epilogue: Epilogue) -> Self {
        let resizes = self.shape.epilogue.gate != epilogue.gate;
        self.shape.epilogue = epilogue.0;
        if resizes {
            self.keep_output_dense();
        }
        self
    }

    /// Fits the strides of D that the caller has not set to its sizes.
    fn keep_output_dense(&mut self) {
        let (shape, mut step) = (self.shape, 1u64);
        for dimension in shape.dimensions(Operand::D) {
            let stride = &mut self.shape.strides[Operand::D as usize][dimension.index];
            if self.own_strides >> dimension.index & 1 == 0 {
                *stride = step;
            }
            step = stride.saturating_mul(dimension.size.max(1));
        }
    }

    /// Promises that C is D, which some solutions need. The two must then have the same strides.
    #[inline]
    pub fn in_place(mut self, in_place: bool) -> Self {
        self.shape.in_place = in_place;
        self
    }

    /// Allows solutions that add atomically. They can be faster, but their last bits differ from
    /// run to run. They are forbidden unless this is called.
    ///
    /// No card has 16-bit atomics, so a solution that adds into a 16-bit D takes pairs of elements.
    /// It fits only an even m and even strides of D, and its plan refuses a D that is not aligned
    /// to 4 bytes.
    #[inline]
    pub fn atomics(mut self, allowed: bool) -> Self {
        self.shape.atomics = allowed;
        self
    }

    /// Excludes solutions that need more workspace than this. Stream-K adapts to the limit instead.
    /// The default is 32 MiB.
    #[inline]
    pub fn workspace_limit(mut self, bytes: u64) -> Self {
        self.shape.workspace_limit = bytes;
        self
    }

    /// Chooses the tables to search first.
    #[inline]
    pub fn metric(mut self, metric: Metric) -> Self {
        self.shape.metric = metric;
        self
    }

    /// Chooses between the cost model, which is the default, and rocBLAS's way of selecting.
    pub fn selection(mut self, selection: Selection) -> Self {
        self.shape.selection = selection;
        self
    }

    /// Imposes a number of splits on the default kernels, in place of the cost model's.
    #[doc(hidden)]
    pub fn splits(mut self, splits: u32) -> Self {
        self.shape.splits = Some(splits);
        self
    }

    /// Allows inputs to be rounded in this way. An exact solution is used if none rounds so, except
    /// with [`InputRounding::To`], which is a requirement.
    #[inline]
    pub fn input_rounding(mut self, rounding: InputRounding) -> Self {
        self.shape.kind.input_rounding = rounding;
        self
    }

    /// Asks for all rounding to 8-bit floats to be stochastic, from this seed.
    pub fn stochastic_rounding(mut self, seed: u32) -> Self {
        self.shape.kind.stochastic_rounding = true;
        self.scalars.seed = seed;
        self
    }

    /// Returns the bytes that a tensor spans. With arrays of pointers, this is for one matrix.
    pub fn bytes(&self, operand: Operand) -> u64 {
        self.shape.bytes(operand)
    }

    /// Returns an epilogue tensor's type and span in elements, or `None` if the problem has none.
    pub fn extra(&self, extra: Extra) -> Option<(DataType, u64)> {
        self.shape.extra(extra).map(|x| (x.element, x.span))
    }

    /// Returns its types and index structure.
    #[doc(hidden)]
    pub fn problem_type(&self) -> ProblemType {
        self.shape.kind.to_problem_type()
    }

    /// Returns the size of each index.
    #[doc(hidden)]
    pub fn sizes(&self) -> &[u64] {
        &self.shape.sizes[..self.shape.kind.operation.index_count()]
    }

    /// Whether the call can be skipped: D is empty, or the result is just C, in place.
    #[doc(hidden)]
    pub fn changes_nothing(&self) -> bool {
        let shape = &self.shape;
        let keeps_c = shape.in_place && shape.beta == ScalarCase::One && !shape.uses(Operand::A);
        !shape.uses(Operand::D) && !shape.has_reductions() || keeps_c && shape.epilogue.is_empty()
    }

    #[inline]
    fn compute(&self) -> DataType {
        self.shape.kind.types.compute
    }
}
