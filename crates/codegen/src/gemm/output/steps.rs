//! Emits the store as a loop, for every ABI but rocBLAS's.
//!
//! Each step moves a block of the thread's accumulators to the same registers, so the epilogue is
//! emitted only once, however large the tile. All blocks have the same shape.

use std::cmp::Reverse;

use tensile_core::Abi;

use super::ThreadResults;
use super::block::StoreBlock;
use super::epilogue::EpilogueEmitter;
use super::view::Position;
use super::workspace::{self, WorkspaceSlots};
use crate::emit::{KernelBuilder, MAX_ACCESS};
use crate::gemm::Context;
use crate::gemm::plan::{KernelPlan, OutputAxis};
use crate::gemm::schedule::SplitRole;
use crate::gemm::tile::Tile;
use crate::isa::{Op, Reg, SourceOperand};

/// Registers that positions, addresses and temporaries take.
pub(super) const FIXED_WORDS: u32 = 16;
/// Registers for each word of a block: the value, C, and the epilogue vectors, E or the workspace.
pub(super) const WORDS_PER_VALUE: u32 = 4;

/// `first` locates the thread's first result within the tile.
pub fn write(
    b: &mut KernelBuilder,
    context: &Context,
    tile: &Tile,
    results: &ThreadResults,
    first: [Reg; 2],
    role: Option<&SplitRole>,
) {
    let plan = context.plan;
    let shape = block_shape(plan, results);
    let steps = block_starts(results, shape).len() as u32;

    let epilogue = EpilogueEmitter::new(b, context, tile, results, shape);
    let first_step = role.map_or(SourceOperand::Imm(0), |it| it.first_step.into());
    let step = b.make(Op::SMov, first_step);
    let end = b.label();
    if role.is_some() {
        b.branch_if(Op::SCmpGe, (step, steps), end);
    }

    let top = b.here();
    let block = &take_block(b, plan, tile, results, shape, step, first);
    // At an edge, no thread may have a result of the block within D.
    let next = b.label();
    for axis in (0..2).filter(|&axis| shape[axis] < results.axes[axis].offsets.len()) {
        b.branch_if(Op::SCmpGe, (block.offsets[axis], tile.extent[axis]), next);
    }
    let finish = |b: &mut KernelBuilder, slots: Option<(&SplitRole, &WorkspaceSlots)>| {
        // C arrives while the partial sums do.
        let addends = epilogue.load_c(b, block);
        if let Some((role, slots)) = slots {
            b.unless(Op::SCmpEq, (role.slots, 0), |b| slots.reduce_partials(b));
        }
        epilogue.apply(b, block, addends);
    };
    match role {
        None => finish(b, None),
        Some(role) if plan.solution.abi == Abi::Hipblaslt => b.either(
            Op::SCmpEq,
            (role.stores_partials, 0),
            |b| finish(b, None),
            |b| workspace::store_densely(b, context, role, block),
        ),
        Some(role) => {
            let slots = WorkspaceSlots::new(context, role, block, first, (step, steps));
            let finish = |b: &mut KernelBuilder| finish(b, Some((role, &slots)));
            b.either(Op::SCmpEq, (role.stores_partials, 0), finish, |b| {
                slots.store_partials(b)
            });
        }
    }
    b.place(next);
    let stride = role.map_or(SourceOperand::Imm(1), |it| it.step_stride.into());
    b.set(step, Op::SAdd, (step, stride));
    if steps > 1 {
        b.branch_if(Op::SCmpLt, (step, steps), top);
    }
    epilogue.finish(b);
    b.place(end);
}

/// Returns the first row and column of each step's block, as indices into the results.
fn block_starts(results: &ThreadResults, shape: [usize; 2]) -> Vec<[usize; 2]> {
    let along = |axis: usize| (0..results.axes[axis].offsets.len()).step_by(shape[axis]);
    // Rows change least often, since most of the epilogue's vectors run along them.
    let of_row = |row| along(1).map(move |column| [row, column]);
    along(0).flat_map(of_row).collect()
}

/// Moves the accumulators of `step` to the block's registers. `first` locates the thread's first
/// result.
fn take_block<'a>(
    b: &mut KernelBuilder,
    plan: &'a KernelPlan,
    tile: &Tile,
    results: &ThreadResults,
    shape: [usize; 2],
    step: Reg,
    first: [Reg; 2],
) -> StoreBlock<'a> {
    let [rows, columns] = results.axes.each_ref().map(|axis| &axis.offsets);
    let starts = block_starts(results, shape);
    let numbers = Vec::from_iter(0..starts.len() as u32);
    let values = b.vector((shape[0] * shape[1]) as u32 * plan.math.words());
    let block = one_block(plan, results, shape, values);
    let offsets = [b.scalar(1), b.scalar(1)];
    b.switch(step, &numbers, |b, number| {
        let [row, column] = starts[number];
        b.set(offsets[0], Op::SMov, rows[row]);
        b.set(offsets[1], Op::SMov, columns[column]);
        for (i, &(value, _)) in block.accumulators.iter().enumerate() {
            let at = (column + i / shape[0]) * rows.len() + row + i % shape[0];
            let parts = value.parts().zip(results.accumulators[at].0.parts());
            parts.for_each(|(to, from)| b.copy(to, from));
        }
    });
    let origin = [0, 1].map(|axis| b.make(Op::SAdd, (tile.origin[axis], offsets[axis])).into());
    let extent = [0, 1].map(|axis| b.make(Op::SSub, (tile.extent[axis], offsets[axis])));
    StoreBlock {
        plan,
        results: block,
        values,
        widest: results.vector_width(MAX_ACCESS),
        position: Position::new(b, first, origin, extent),
        offsets,
        tile_rows: tile.extent[0],
    }
}

/// Chooses a block's rows and columns: the widest stores first, then the most values that fit in
/// registers.
fn block_shape(plan: &KernelPlan, results: &ThreadResults) -> [usize; 2] {
    let by_registers = (plan.spare_registers(FIXED_WORDS) / WORDS_PER_VALUE).max(4);
    let least = 1 + u32::from(plan.solution.has_gate());
    let most = (by_registers.min(plan.block_words) / plan.math.words()).max(least) as usize;
    let widest = results.vector_width(MAX_ACCESS / plan.solution.problem.types.output.size());

    let [rows, columns] = results.axes.each_ref().map(|axis| {
        let counts = 1..=axis.offsets.len().min(most);
        Vec::from_iter(counts.filter(|&count| repeats(&axis.offsets, count)))
    });
    let shapes = rows
        .iter()
        .flat_map(|&r| columns.iter().map(move |&c| [r, c]));
    shapes
        .filter(|[r, c]| r * c <= most)
        .max_by_key(|&[r, c]| (widest.min(1 << r.trailing_zeros()), r * c, Reverse(r)))
        .unwrap_or([1, 1])
}

/// Whether `offsets` consists of shifted copies of its first `count` entries.
fn repeats(offsets: &[u32], count: usize) -> bool {
    let is_copy = |chunk: &[u32]| {
        let same = |(own, first): (&u32, &u32)| own - chunk[0] == first - offsets[0];
        chunk.len() == count && chunk.iter().zip(offsets).all(same)
    };
    offsets.chunks(count).all(is_copy)
}

/// Describes one block, held in `values`, as if it were all of a thread's results.
fn one_block(
    plan: &KernelPlan,
    all: &ThreadResults,
    shape: [usize; 2],
    values: Reg,
) -> ThreadResults {
    let axes = [0, 1].map(|axis| {
        let OutputAxis { first, offsets } = &all.axes[axis];
        OutputAxis {
            first: first.clone(),
            offsets: Vec::from_iter(offsets[..shape[axis]].iter().map(|it| it - offsets[0])),
        }
    });
    let count = (shape[0] * shape[1]) as u32;
    ThreadResults {
        axes,
        accumulators: (0..count)
            .map(|i| (plan.math.number(values, i), 0))
            .collect(),
        packed_f16: false,
        all_threads: all.all_threads,
    }
}
