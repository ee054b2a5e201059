//! Maps threads to the tile's rows (or columns) that they multiply, and those of their results.
//!
//! Along an axis, one instruction of one wave covers `extent` rows; for the vector ALU the whole
//! work-group counts as one such wave. A thread's fragments come in vectors of neighbouring rows,
//! so that row `x` of the instruction, in wave `w`, for fragment `f` is
//! `((f / width * waves + w) * extent + x) * width + f % width`.

use tensile_core::{KernelParameters, MatrixTiling};

use super::{MacKind, common_power_of_two};
use crate::capabilities::MatrixUnit;
use crate::emit::MAX_ACCESS;
use crate::gemm::lanes::PerThread;
use crate::isa::{MatrixInput, MatrixOp};

pub struct TileAxis {
    /// Fragments that a thread holds in each step.
    pub fragments: u32,
    /// The number of fragments that are adjacent rows.
    pub width: u32,
    /// Rows from one vector of fragments to the next.
    pitch: u32,
    /// The row of a thread's first fragment.
    pub first: PerThread,
    /// The first row of a thread's results.
    first_result: PerThread,
    /// The rows that one instruction gives a lane, each with its index among the lane's results.
    result_rows: Vec<(u32, u32)>,
}

/// The rows or columns for which a thread has results.
#[derive(Clone)]
pub struct OutputAxis {
    pub first: PerThread,
    /// Distances from the first, ascending.
    pub offsets: Vec<u32>,
}

impl TileAxis {
    /// `run` is the number of a fragment's elements that are contiguous in LDS.
    pub fn new(
        solution: &KernelParameters,
        mac: MacKind,
        wave_size: u32,
        axis: usize,
        run: u32,
    ) -> TileAxis {
        let widest = MAX_ACCESS / solution.operand_size();
        let width = |wanted: u32, fragments: u32| common_power_of_two(&[wanted, fragments, widest]);
        let in_one_read = (widest / run).max(1);
        let wanted = match axis {
            0 => in_one_read.max(solution.vector_width),
            _ => in_one_read,
        };
        if let MacKind::Matrix { op, unit, tiling } = mac {
            let width = width(wanted, tiling.wave_tile[axis]);
            return TileAxis::matrix(op, unit, tiling, wave_size, axis, width);
        }
        let threads = solution.work_group[axis];
        let fragments = solution.macro_tile[axis] / threads;
        let width = width(wanted, fragments).max(mac.fragments_per_product()[axis]);
        let divisor = if axis == 0 { 1 } else { solution.work_group[0] };
        let first = PerThread::digit(divisor, threads, width);
        TileAxis {
            fragments,
            width,
            pitch: threads * width,
            first_result: first.clone(),
            first,
            result_rows: vec![(0, 0)],
        }
    }

    fn matrix(
        op: MatrixOp,
        unit: MatrixUnit,
        tiling: MatrixTiling,
        wave_size: u32,
        axis: usize,
        width: u32,
    ) -> TileAxis {
        let size = u32::from(op.size);
        let (blocks, waves) = (tiling.blocks[axis], tiling.waves[axis]);
        // Blocks and waves are numbered along m first.
        let [block_step, wave_step] = if axis == 0 {
            [1, 1]
        } else {
            [tiling.blocks[0], tiling.waves[0]]
        };
        let extent = size * blocks;
        let wave = PerThread::digit(wave_size * wave_step, waves, extent * width);
        let with_block = |row: PerThread| row.and(size * block_step, blocks, size * width);
        let first = with_block(wave.clone().and(1, size, width));

        // The blocks of a 4 × 4 result lie in different lanes, those of larger ones in different
        // registers.
        let blocks_in_lanes = size == 4;
        let group_lanes = if blocks_in_lanes {
            size * u32::from(op.blocks)
        } else {
            size
        };
        let groups = wave_size / group_lanes;
        let per_block = size / groups;
        let (row, rows) = if (axis == 0) == tiling.source_swap {
            (wave.and(1, size, width), vec![0])
        } else if unit == MatrixUnit::Wmma2 {
            // Each half of 32 lanes has eight rows, which a wave of 64 lanes splits once more.
            let row = wave
                .and(16, 2, 8 * width)
                .and(32, wave_size / 32, 4 * width);
            (row, (0..per_block).collect())
        } else {
            // Groups of lanes are interleaved in runs of this many rows.
            let run = if op.input == MatrixInput::F64 || unit == MatrixUnit::Wmma {
                1
            } else {
                4
            };
            let rows = (0..per_block)
                .map(|i| i / run * run * groups + i % run)
                .collect();
            (wave.and(group_lanes, groups, run * width), rows)
        };
        let (first_result, register_blocks) = if blocks_in_lanes {
            (with_block(row), 1)
        } else {
            (row, blocks)
        };
        let of_block = |block: u32| {
            (0..).zip(&rows).map(move |(i, row)| {
                let place = block * block_step * per_block + i;
                ((block * size + row) * width, place)
            })
        };
        let result_rows = (0..register_blocks).flat_map(of_block).collect();
        TileAxis {
            fragments: tiling.wave_tile[axis],
            width,
            pitch: waves * extent * width,
            first,
            first_result,
            result_rows,
        }
    }

    /// Rows from a thread's first fragment to this one.
    pub fn offset(&self, fragment: u32) -> u32 {
        fragment / self.width * self.pitch + fragment % self.width
    }

    /// Returns a thread's result rows and, for each, its fragment and its index in an instruction's
    /// results.
    pub fn results(&self) -> (OutputAxis, Vec<(u32, u32)>) {
        let of_fragment = |fragment| {
            self.result_rows
                .iter()
                .map(move |&(row, place)| (self.offset(fragment) + row, (fragment, place)))
        };
        let mut rows: Vec<_> = (0..self.fragments).flat_map(of_fragment).collect();
        rows.sort_unstable();
        let (offsets, sources) = rows.into_iter().unzip();
        let first = self.first_result.clone();
        (OutputAxis { first, offsets }, sources)
    }
}
