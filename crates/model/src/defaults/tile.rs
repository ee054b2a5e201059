//! Turns the shape of a default kernel into its parameters for a type and a processor.

use tensile_core::{
    Abi, InputPath, InputRounding, InputStorage, KernelParameters, MatrixTiling, ProblemType,
    Processor, Product, WorkDistribution, XcdMapping,
};

use crate::card::{matrix_depth, sparse_matrix_depths, wide_matrix_depth};

/// The shape of a default kernel. It serves every type of one kind of unit, and every transpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct DefaultTile {
    /// The macro tile.
    pub extent: [u32; 2],
    /// The waves (with matrix instructions) or threads (without) along m, n and k.
    pub grid: [u32; 3],
    /// The bytes of one row of a K tile.
    pub depth_bytes: u32,
    /// The rows of the matrix instruction, or 0 for the vector ALU.
    pub instruction: u32,
    /// Whether its addresses have 64 bits, so that it accepts any leading dimension.
    pub any_stride: bool,
}

impl DefaultTile {
    /// Returns the kernel of this shape.
    pub fn kernel(
        &self,
        problem: &ProblemType,
        processor: Processor,
        abi: Abi,
    ) -> KernelParameters {
        let operand = problem.math_types()[0];
        let wave_size = processor.native_wave_size();
        let ([along_m, along_n, slices], size) = (self.grid, self.instruction);
        let is_xf32 = problem.input_rounding == InputRounding::Xf32;
        let sparse = problem.sparse_input().map(|input| input as usize);
        let [usual, wide] = match sparse {
            Some(_) => sparse_matrix_depths(processor, operand),
            None => [matrix_depth, wide_matrix_depth].map(|depth| depth(processor, operand)),
        };
        // gfx950's LDS holds two K tiles of twice the depth.
        let is_largest = wide.is_some() && sparse.is_none() && self.extent == [256; 2];
        let depth_bytes = self.depth_bytes << u32::from(is_largest);
        // The deeper instruction must not make the K tile deeper.
        let fits = |k: &u32| k * 16 / size.max(1) * slices * operand.bits() <= depth_bytes * 8;
        let matrix = (wide.filter(fits).or(usual))
            .map(|k| k << u32::from(is_xf32))
            .filter(|_| size > 0)
            .map(|k| MatrixTiling {
                shape: [size, size, k * 16 / size],
                blocks: [1, 1],
                waves: [along_m, along_n],
                wave_tile: [0, 1].map(|axis| self.extent[axis] / size / self.grid[axis]),
                source_swap: sparse != Some(0),
            });
        let (work_group, step) = match matrix {
            Some(matrix) => (
                [size * along_m, along_n * wave_size / size, slices],
                matrix.shape[2],
            ),
            None => (self.grid, (32 / operand.bits()).max(1)),
        };
        let depth_u = (depth_bytes * 8 / operand.bits()).max(step * slices);
        let mut kernel = KernelParameters::new(problem.clone(), work_group, self.extent, depth_u);
        let along_tile = problem.tile_is_fastest();
        let stored = [problem.types.a, problem.types.b];
        kernel.inputs = [0, 1].map(|input| {
            let depth = depth_u >> u32::from(sparse == Some(input));
            let share = (self.extent[input] * depth / kernel.threads()).max(1);
            let widest = 128 / stored[input].bits();
            InputPath {
                load_width: match along_tile[input] {
                    // A short edge is loaded by elements, so that it accepts any size.
                    true if self.extent[input] <= 16 => 1,
                    _ => widest.min(1 << share.ilog2()),
                },
                unroll_major_lds: matrix.is_some() && !along_tile[input],
                direct_to_registers: false,
                non_temporal: 0,
            }
        });
        let rows = self.extent[0] / along_m / size.max(1);
        kernel.vector_width = (128 / problem.types.output.bits()).min(1 << rows.trailing_zeros());
        (kernel.matrix, kernel.wave_size) = (matrix, wave_size);
        if sparse.is_some() {
            kernel.size_multiples[2] = InputStorage::METADATA_K;
        }
        kernel.narrow_offsets = !self.any_stride;
        kernel.transposing_reads = wide.is_some() && along_tile.contains(&true);
        // Loads to LDS are only one K tile ahead. In the detailed model they gain only where
        // nothing else does.
        let is_copied = is_largest && along_tile == [true; 2] && operand.bits() == 16;
        kernel.direct_to_lds = [is_copied; 2];
        (kernel.global_prefetch, kernel.local_prefetch) = (2, 1);
        kernel.abi = abi;
        if abi != Abi::Rocblas {
            let xcds = Product::of(processor).xcds;
            kernel.xcd_mapping = XcdMapping { xcds, chunk: None };
        }
        if abi == Abi::Native {
            kernel.adaptive = true;
            kernel.distribution = WorkDistribution::SplitK;
        } else {
            kernel.work_group_mapping = 8;
        }
        kernel
    }
}
