//! Holds the accumulators of one step of the store loop, and accesses their elements in tensors of
//! D's shape.

use tensile_core::DataType;

use super::bounds::{Edges, VectorWalk};
use super::view::{Matrix, OutputView, Position};
use super::{ThreadResults, Vector};
use crate::emit::{KernelBuilder, MAX_ACCESS, RegPlace};
use crate::gemm::plan::KernelPlan;
use crate::isa::{CachePolicy, Reg};
use crate::number::{Math, NumberRegs, Rounding};

pub struct StoreBlock<'a> {
    pub plan: &'a KernelPlan<'a>,
    /// The block's rows and columns, relative to its first.
    pub results: ThreadResults,
    /// The block's values, column by column.
    pub values: Reg,
    /// The first row is a multiple of each power of two up to this that divides the height.
    pub widest: u32,
    pub position: Position,
    /// Rows and columns from the thread's first result to the block's first.
    pub offsets: [Reg; 2],
    /// The tile's rows within D.
    pub tile_rows: Reg,
}

/// A block's elements of one tensor, in their stored type.
pub struct LoadedBlock {
    vectors: Vec<Reg>,
    width: u32,
    data_type: DataType,
}

impl LoadedBlock {
    /// Returns the `index`th element, column by column, in the epilogue's compute type.
    pub fn element(&self, b: &mut KernelBuilder, plan: &KernelPlan, index: usize) -> Reg {
        plan.result_math.widen(b, self.place(index), self.data_type)
    }

    /// Returns the `index`th element, which may be complex, in its own arithmetic type.
    pub fn number(&self, b: &mut KernelBuilder, index: usize) -> NumberRegs {
        Math::decode(b, self.place(index), self.data_type)
    }

    fn place(&self, index: usize) -> RegPlace {
        let (vector, size) = (
            self.vectors[index / self.width as usize],
            self.data_type.size(),
        );
        RegPlace::within(vector, index as u32 % self.width * size, size)
    }
}

impl StoreBlock<'_> {
    /// Returns each value's registers, with its row and column index within the block.
    pub fn elements(&self) -> impl Iterator<Item = (Reg, [usize; 2])> {
        let rows = self.results.axes[0].offsets.len();
        let accumulators = self.results.accumulators.iter().enumerate();
        accumulators.map(move |(i, (acc, _))| (acc.real, [i % rows, i / rows]))
    }

    /// Splits the block into the widest vectors that one access moves, for elements of `size`.
    pub fn vectors(&self, size: u32) -> Vec<Vector> {
        let most = self.widest.min(MAX_ACCESS / size);
        self.results.vectors(self.results.vector_width(most))
    }

    /// Returns a vector's slice of registers that are laid out like [`StoreBlock::values`].
    pub fn part(&self, values: Reg, vector: &Vector) -> Reg {
        let first = vector.column * self.results.axes[0].offsets.len() + vector.rows.start;
        let words = self.plan.math.words();
        values.slice(first as u32 * words, vector.rows.len() as u32 * words)
    }

    pub fn load(&self, b: &mut KernelBuilder, matrix: &Matrix, policy: CachePolicy) -> LoadedBlock {
        self.walk(b, matrix, |b, walk| LoadedBlock {
            vectors: walk.load(b, policy),
            width: walk.vectors[0].rows.len() as u32,
            data_type: matrix.data_type,
        })
    }

    /// Stores `values`, which are laid out like the block's own, and may overwrite them.
    pub fn store(
        &self,
        b: &mut KernelBuilder,
        matrix: &Matrix,
        values: Reg,
        rounding: Rounding,
        policy: CachePolicy,
    ) {
        self.walk(b, matrix, |b, walk| {
            let encode = |vector: &Vector| {
                let [row, column] = self.results.offsets(vector);
                let math = self.plan.result_math;
                let rounding = rounding.skip_columns(column).skip(row);
                math.narrow(b, self.part(values, vector), matrix.data_type, rounding)
            };
            let data: Vec<Reg> = walk.vectors.iter().map(encode).collect();
            walk.store(b, &data, policy);
        })
    }

    fn walk<T>(
        &self,
        b: &mut KernelBuilder,
        matrix: &Matrix,
        access: impl FnOnce(&mut KernelBuilder, VectorWalk) -> T,
    ) -> T {
        let tensor = &OutputView::new(b, &self.position, matrix);
        let vectors = &match tensor.has_contiguous_rows() {
            true => self.vectors(matrix.data_type.size()),
            false => self.results.vectors(1),
        };
        let walk = VectorWalk {
            results: &self.results,
            position: &self.position,
            tensor,
            vectors,
            edges: Edges::of_any_tile(b, self.plan, self.tile_rows, vectors[0].rows.len() as u32),
        };
        access(b, walk)
    }
}
