//! The shapes of the default kernels on AMD's cards, for each kind of unit.
//!
//! Each table was picked from dozens of shapes, as those that together come nearest to the best at
//! random sizes in the simulator's detailed model. It starts with a shape that fits every problem.
//! Complex types have nine transposes in place of four, and get only the first [`COMPLEX_TILES`].

use tensile_core::{Family, ProblemType, Processor};

use super::tile::DefaultTile;
use crate::card::matrix_depth;

const COMPLEX_TILES: usize = 9;

/// The macro tile, the grid, the bytes of a row of the K tile, and the matrix instruction's rows.
pub(super) type TileRow = ([u32; 2], [u32; 3], u32, u32);

/// MFMA on operands of 8 and 16 bits.
const MFMA_NARROW: &[TileRow] = &[
    ([16, 16], [1, 1, 4], 128, 16),
    ([256, 256], [4, 2, 1], 64, 32),
    ([128, 256], [2, 4, 1], 128, 32),
    ([256, 128], [4, 2, 1], 64, 32),
    ([128, 128], [2, 2, 1], 64, 32),
    ([64, 128], [2, 2, 1], 128, 32),
    ([64, 64], [2, 2, 1], 128, 32),
    ([128, 32], [4, 1, 1], 128, 16),
    ([32, 128], [1, 4, 1], 64, 16),
    ([128, 16], [4, 1, 1], 64, 16),
    ([64, 32], [2, 2, 1], 128, 16),
    ([16, 64], [1, 4, 1], 128, 16),
    ([64, 16], [4, 1, 1], 256, 16),
    ([32, 32], [2, 2, 1], 64, 16),
    ([32, 16], [2, 1, 2], 512, 16),
    ([16, 16], [1, 1, 4], 512, 16),
    ([16, 16], [1, 1, 1], 64, 16),
];

/// MFMA on f32 and f64.
const MFMA_WIDE: &[TileRow] = &[
    ([16, 16], [1, 1, 4], 512, 16),
    ([128, 64], [2, 2, 1], 64, 16),
    ([64, 64], [2, 2, 1], 64, 16),
    ([32, 32], [2, 2, 1], 256, 16),
    ([16, 16], [1, 1, 1], 64, 16),
    ([32, 4], [16, 2, 8], 256, 0),
    ([4, 32], [2, 16, 8], 256, 0),
    ([4, 4], [2, 2, 32], 1024, 0),
    ([64, 32], [2, 2, 1], 128, 16),
    ([64, 16], [4, 1, 1], 256, 16),
    ([16, 64], [1, 4, 1], 128, 16),
];

const WMMA: &[TileRow] = &[
    ([16, 16], [1, 1, 4], 128, 16),
    ([128, 128], [2, 2, 1], 64, 16),
    ([128, 64], [2, 2, 1], 64, 16),
    ([64, 64], [2, 2, 1], 64, 16),
    ([64, 32], [2, 2, 1], 128, 16),
    ([32, 64], [2, 2, 1], 128, 16),
    ([64, 16], [4, 1, 1], 256, 16),
    ([64, 16], [4, 1, 1], 64, 16),
    ([16, 64], [1, 4, 1], 64, 16),
    ([32, 32], [2, 2, 1], 256, 16),
    ([32, 32], [2, 2, 1], 128, 16),
    ([16, 16], [1, 1, 4], 256, 16),
    ([8, 8], [4, 4, 16], 512, 0),
    ([4, 4], [2, 2, 32], 1024, 0),
];

/// The vector ALU, with accumulators of 32 bits.
const VECTOR_NARROW: &[TileRow] = &[
    ([8, 8], [4, 4, 16], 256, 0),
    ([128, 128], [16, 16, 1], 64, 0),
    ([128, 128], [16, 16, 1], 32, 0),
    ([128, 64], [16, 16, 1], 64, 0),
    ([64, 64], [8, 8, 1], 32, 0),
    ([64, 32], [16, 8, 2], 128, 0),
    ([64, 32], [16, 8, 1], 16, 0),
    ([64, 16], [16, 4, 4], 128, 0),
    ([16, 64], [4, 16, 4], 128, 0),
    ([128, 8], [32, 2, 1], 32, 0),
    ([8, 128], [2, 32, 1], 32, 0),
    ([32, 32], [8, 8, 1], 32, 0),
    ([16, 16], [8, 8, 1], 64, 0),
    ([32, 4], [16, 2, 8], 256, 0),
    ([4, 32], [2, 16, 8], 256, 0),
    ([8, 8], [4, 4, 16], 512, 0),
];

/// The vector ALU, with wider accumulators. Its arithmetic is slow, so padding costs more.
const VECTOR_WIDE: &[TileRow] = &[
    ([8, 8], [4, 4, 16], 512, 0),
    ([128, 64], [16, 16, 1], 32, 0),
    ([128, 16], [32, 4, 1], 64, 0),
    ([16, 64], [4, 16, 4], 128, 0),
    ([16, 16], [8, 8, 1], 64, 0),
    ([64, 4], [32, 2, 4], 256, 0),
    ([8, 8], [8, 8, 1], 128, 0),
    ([1, 64], [1, 32, 8], 256, 0),
    ([4, 4], [2, 2, 32], 1024, 0),
    ([64, 32], [16, 8, 2], 128, 0),
    ([8, 64], [4, 32, 1], 64, 0),
];

pub(super) fn tiles(problem: &ProblemType, processor: Processor) -> Vec<DefaultTile> {
    let operand = problem.math_types()[0];
    let sparse = problem
        .sparse_input()
        .map(|x| super::sparse::tiles(processor, x));
    let dense = match (matrix_depth(processor, operand), processor.family()) {
        (None, _) if problem.accumulator().bits() > 32 => VECTOR_WIDE,
        (None, _) => VECTOR_NARROW,
        (_, Family::Rdna3 | Family::Rdna4) => WMMA,
        _ if operand.bits() < 32 => MFMA_NARROW,
        _ => MFMA_WIDE,
    };
    let table = sparse.as_deref().unwrap_or(dense);
    let count = if operand.is_complex() {
        COMPLEX_TILES
    } else {
        table.len()
    };
    let tile = |(position, &(extent, grid, depth_bytes, instruction))| DefaultTile {
        extent,
        grid,
        depth_bytes,
        instruction,
        any_stride: position == 0,
    };
    table[..count].iter().enumerate().map(tile).collect()
}
