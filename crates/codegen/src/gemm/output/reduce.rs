//! Reduces the partial sums of a work-group's `LocalSplitU` slices.
//!
//! Each slice writes its tile to LDS in the accumulator type. The tile is then redistributed over
//! all threads, which add the slices in order.

use super::ThreadResults;
use crate::emit::{KernelBuilder, MAX_ACCESS, RegPlace};
use crate::gemm::lanes::PerThread;
use crate::gemm::plan::{KernelPlan, OutputAxis, common_power_of_two};
use crate::isa::{Op, Reg};
use crate::number::{Math, NumberRegs};

pub fn across_slices(
    b: &mut KernelBuilder,
    plan: &KernelPlan,
    partial: &ThreadResults,
) -> ThreadResults {
    b.barrier();
    write_slices(b, plan, partial);
    b.barrier();

    let (math, [rows, columns]) = (plan.math, plan.solution.macro_tile);
    let stored = plan.mac.accumulator_type(plan.solution);
    let size = stored.size();
    let width = common_power_of_two(&[
        MAX_ACCESS / math.data_type().size(),
        rows,
        (rows * columns / plan.threads).max(1),
    ]);
    let down = common_power_of_two(&[rows / width, plan.threads]);
    let across = (1..=plan.threads / down)
        .rev()
        .find(|&count| columns.is_multiple_of(count))
        .unwrap_or(1);
    let row_starts = || (0..rows).step_by((down * width) as usize);
    let mut axes = [
        OutputAxis {
            first: PerThread::digit(1, down, width),
            offsets: row_starts().flat_map(|row| row..row + width).collect(),
        },
        OutputAxis {
            first: PerThread::digit(down, across, 1),
            offsets: (0..columns).step_by(across as usize).collect(),
        },
    ];
    let address = lane_address(b, plan, &axes, None);

    let mut accumulators = Vec::new();
    for column in &axes[1].offsets {
        for row in row_starts() {
            let read = |slice: u32| {
                let block = b.vector((width * size).div_ceil(4));
                let offset = ((slice * columns + column) * rows + row) * size;
                b.read_lds(block, width * size, address, offset);
                block
            };
            let slices: Vec<Reg> = (0..plan.k_layout.slices).map(read).collect();
            let mut totals = Vec::new();
            for slice in slices {
                for i in 0..width {
                    let part = Math::decode(b, RegPlace::within(slice, i * size, size), stored);
                    match totals.get(i as usize) {
                        Some(&total) => NumberRegs::parts(total)
                            .zip(part.parts())
                            .for_each(|(sum, part)| math.add(b, sum, sum, part)),
                        None => totals.push(part),
                    }
                }
            }
            accumulators.extend(totals.into_iter().map(|total| (total, 0)));
        }
    }
    // Threads beyond the first `down * across` would repeat their work.
    let repeats = plan.threads.div_ceil(down * across);
    axes[1].first = axes[1].first.clone().and(down * across, repeats, columns);
    ThreadResults {
        axes,
        accumulators,
        packed_f16: false,
        all_threads: repeats == 1,
    }
}

fn write_slices(b: &mut KernelBuilder, plan: &KernelPlan, partial: &ThreadResults) {
    let (math, [rows, columns], slices) =
        (plan.math, plan.solution.macro_tile, plan.k_layout.slices);
    let size = plan.mac.accumulator_type(plan.solution).size();
    let slice = PerThread::digit(plan.threads / slices, slices, columns).emit(b);
    let address = lane_address(b, plan, &partial.axes, Some(slice));
    let width = partial.vector_width(MAX_ACCESS / size);
    for vector in partial.vectors(width) {
        let data = match partial.packed_f16 {
            true => b.gather(&partial.places(&vector), size),
            false => partial.to_contiguous(b, math, &vector, None).into(),
        };
        let [row, column] = partial.offsets(&vector);
        b.write_lds(data, width * size, address, (column * rows + row) * size);
    }
}

/// Returns the byte offset of a thread's first result in a column-major tile, plus `more_columns`.
fn lane_address(
    b: &mut KernelBuilder,
    plan: &KernelPlan,
    axes: &[OutputAxis; 2],
    more_columns: Option<Reg>,
) -> Reg {
    let [row, column] = axes.each_ref().map(|axis| axis.first.emit(b));
    let column = more_columns.map_or(column, |more| b.make(Op::Add, (column, more)));
    let element = b.small_multiply_add(column, plan.solution.macro_tile[0], Some(row));
    b.times(element, plan.mac.accumulator_type(plan.solution).size())
}
