//! Emits the K loop of a decoding kernel, which reads each weight once and uses no LDS.
//!
//! A wave has a few rows, and its lanes lie along k, so a load covers a stretch of one row. Each
//! lane multiplies its chunk of every row by its part of B, and the wave adds its lanes' sums at
//! the end.

use tensile_core::arguments::Argument;
use tensile_core::{DataType, Operand};

use super::unpack::Unpacker;
use super::{ChunkLoader, ChunkRegs};
use crate::chunk::ChunkPlan;
use crate::emit::{Address, KernelBuilder, MAX_ACCESS};
use crate::gemm::Context;
use crate::gemm::lanes::PerThread;
use crate::gemm::output::ThreadResults;
use crate::gemm::plan::{KernelPlan, OutputAxis};
use crate::gemm::tile::Tile;
use crate::isa::{CachePolicy, Op, Reg};

/// Returns the sums of the tile, of which each thread has one or a few.
pub fn stream(
    b: &mut KernelBuilder,
    context: &Context,
    tile: &Tile,
    chunk: &ChunkPlan,
) -> ThreadResults {
    let (plan, solution) = (context.plan, context.plan.solution);
    let rows = solution.macro_tile[0] / solution.work_group[0];
    let product = product_op(plan);
    // Column by column. An instruction that takes pairs along k has two sums.
    let count = rows * solution.macro_tile[1];
    let sums = Vec::from_iter((0..count).map(|_| b.vector(product.1)));
    sums.iter().for_each(|&sum| b.clear(sum));

    b.unless(Op::SCmpEq, (tile.k_size, 0), |b| {
        let k = PerThread::digit(1, plan.wave_size, chunk.weights).emit(b);
        let first_row = PerThread::digit(plan.wave_size, solution.work_group[0], rows).emit(b);
        let rows = Vec::from_iter(0..rows);
        let stride = context.arguments.get(Argument::Stride(Operand::A, 1));
        let origin = tile.matrix(b, context, Operand::A, 1);
        b.advance_pointer(origin, origin, tile.origin[0], stride.into(), 1);
        let loader = ChunkLoader::new(b, context, (tile, origin), chunk, (first_row, &rows), k);
        let unpacker = Unpacker::new(b, &loader, None);
        let columns = ColumnLoader::new(b, context, tile, k);

        let done = b.make(Op::SMov, 0);
        let top = b.here();
        let left = b.make(Op::SSub, (tile.k_size, done));
        b.keep_lanes(Op::CmpLt, (k, left));
        loader.seek(b, done.into());
        let load = |row: usize| {
            let words = b.vector(chunk.words);
            let registers = ChunkRegs::new(b, words);
            loader.load(b, row, registers, CachePolicy::default());
            registers
        };
        let chunks = Vec::from_iter((0..rows.len()).map(load));
        let inputs = columns.load(b, done, chunk.weights);

        let mut scales = Vec::new();
        for weight in (0..chunk.weights).step_by(4) {
            if weight.is_multiple_of(chunk.scale_span()) {
                scales = Vec::from_iter(chunks.iter().map(|&x| unpacker.scale(b, x, weight)));
            }
            let words = chunks.iter().zip(&scales);
            let words = Vec::from_iter(words.map(|(&x, &s)| (unpacker.bytes(b, x, weight), s)));
            let weights = unpacker.weights(b, &words);
            for (column, sums) in inputs.iter().zip(sums.chunks(rows.len())) {
                let four = widened(b, column.slice(weight / 2, 2), solution.problem.types.b);
                multiply(b, product, sums, &weights, four);
            }
        }
        b.set(done, Op::SAdd, (done, solution.depth_u));
        b.branch_if(Op::SCmpLt, (done, tile.k_size), top);
        b.enable_all_lanes();
    });
    let total = |&sum: &Reg| match sum.words() {
        1 => sum,
        _ => b.make(Op::AddF32, (sum.word(0), sum.word(1))),
    };
    let sums = sums.iter().map(total).collect();
    across_lanes(b, plan, rows, sums)
}

/// Returns the fastest multiply-add of f32, and the products that it takes at once.
fn product_op(plan: &KernelPlan) -> (Op, u32) {
    match plan.capabilities {
        it if it.has_dual_issue(plan.wave_size) => (Op::DualFmacF32, 2),
        it if it.packed_f32 => (Op::PackedFmaF32, 2),
        _ => (Op::FmaF32, 1),
    }
}

/// Adds four products to the sum of each row.
fn multiply(b: &mut KernelBuilder, (op, width): (Op, u32), sums: &[Reg], rows: &[Reg], input: Reg) {
    for first in (0..4).step_by(width as usize) {
        for (&sum, row) in sums.iter().zip(rows) {
            let [x, y] = [row, &input].map(|four| four.slice(first, width));
            b.set(sum, op, (x, y, sum));
        }
    }
}

/// Returns the four 16-bit floats of two registers as f32.
fn widened(b: &mut KernelBuilder, words: Reg, data_type: DataType) -> Reg {
    let four = b.vector(4);
    for (word, first) in words.each().zip([0, 2]) {
        let [low, high] = [first, first + 1].map(|at| four.word(at));
        if data_type == DataType::Bf16 {
            b.set(low, Op::ShiftLeft, (16, word));
            b.set(high, Op::And, (0xffff_0000, word));
        } else {
            b.set(high, Op::ShiftRight, (16, word));
            b.set(low, Op::F16ToF32, word);
            b.set(high, Op::F16ToF32, high);
        }
    }
    four
}

/// Loads each lane's part of B's columns. Columns past the edge repeat the last.
struct ColumnLoader {
    /// The address of the tile's first column, where its range of k starts.
    origin: Reg,
    offsets: Vec<Reg>,
}

impl ColumnLoader {
    fn new(b: &mut KernelBuilder, context: &Context, tile: &Tile, k: Reg) -> Self {
        let stride = context.arguments.get(Argument::Stride(Operand::B, 1));
        let origin = tile.matrix(b, context, Operand::B, 2);
        b.advance_pointer(origin, origin, tile.origin[1], stride.into(), 2);
        b.advance_pointer(origin, origin, tile.first_k, 1.into(), 2);
        let (first, last) = (b.times(k, 2), b.make(Op::SSub, (tile.extent[1], 1)));
        let bytes = b.scalar_product(stride, 2);
        let offset = |column: u32| {
            let column = (column > 0).then(|| b.make(Op::SMin, (last, column)));
            let before = column.map_or(0.into(), |column| b.scalar_product(column, bytes));
            b.plus(first, before)
        };
        let columns = 0..context.plan.solution.macro_tile[1];
        let offsets = columns.map(offset).collect();
        ColumnLoader { origin, offsets }
    }

    /// Returns `count` elements of each column, in the K tile at `k`.
    fn load(&self, b: &mut KernelBuilder, k: Reg, count: u32) -> Vec<Reg> {
        let base = b.scalar(2);
        b.advance_pointer(base, self.origin, k.into(), 1.into(), 2);
        let columns = Vec::from_iter(self.offsets.iter().map(|_| b.vector(count / 2)));
        for offset in (0..2 * count).step_by(MAX_ACCESS as usize) {
            for (words, &lane) in columns.iter().zip(&self.offsets) {
                let base = Some(base);
                let (address, cache) = (Address { lane, base, offset }, CachePolicy::default());
                b.load(words.slice(offset / 4, 4), MAX_ACCESS, address, cache);
            }
        }
        columns
    }
}

/// Adds the lanes' sums. While a lane has several, it swaps half of them for the other half of
/// another lane's. So lane `i` ends with the totals of sums `i`, `i + wave_size` and so on.
fn across_lanes(
    b: &mut KernelBuilder,
    plan: &KernelPlan,
    rows: u32,
    mut sums: Vec<Reg>,
) -> ThreadResults {
    let (lanes, count) = (plan.wave_size, sums.len() as u32);
    let own = PerThread::digit(1, lanes, 4).emit(b);
    for distance in (0..lanes.ilog2()).map(|bit| 4 << bit) {
        let (other, mut pairs) = (b.make(Op::Xor, (distance, own)), vec![[sums[0]; 2]]);
        if sums.len() > 1 {
            b.set(b.vcc(), Op::CmpLt, (other, own));
            let mut pick = |x: Reg, y: Reg| b.make(Op::Select, (x, y, b.vcc()));
            let swap = |pair: &[Reg]| [pick(pair[0], pair[1]), pick(pair[1], pair[0])];
            pairs = sums.chunks(2).map(swap).collect();
        }
        for [_, given] in &mut pairs {
            *given = b.make(Op::ReadOtherLane, (other, *given));
        }
        sums = Vec::from_iter(pairs.iter().map(|x| b.make(Op::AddF32, (x[0], x[1]))));
    }
    let ([waves, ..], across) = (plan.solution.work_group, lanes / rows);
    let axes = [
        OutputAxis {
            first: PerThread::digit(1, rows, 1).and(lanes, waves, rows),
            offsets: vec![0],
        },
        OutputAxis {
            first: PerThread::digit(rows, across, 1),
            offsets: (0..sums.len() as u32).map(|nth| nth * across).collect(),
        },
    ];
    ThreadResults {
        axes,
        accumulators: sums.iter().map(|&x| (plan.math.number(x, 0), 0)).collect(),
        packed_f16: false,
        all_threads: count >= lanes,
    }
}
