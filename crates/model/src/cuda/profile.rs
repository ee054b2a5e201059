//! Derives the costs of a work-group of HIP source on an NVIDIA card. Times are in shader cycles.

use tensile_core::index::KernelProfile;
use tensile_core::{DataType, KernelParameters, Processor};

use crate::card::SIMDS;
use crate::weights::ChunkCosts;

const WARP: u32 = 32;
/// The registers of a multiprocessor.
const REGISTERS: u32 = 1 << 16;

/// The issue slots of a multiply-add in a thread with up to 16, 32, 64 and more accumulators. A
/// thread with 64 is short of registers.
const MULTIPLY: [f64; 4] = [0.855, 0.967, 1.13, 1.03];
/// The slots of a read of LDS.
const READ: f64 = 4.77;
/// The slots of loading an element, and what they grow by if the inputs are not aligned: through
/// registers, copied alone, and copied in a vector.
const THROUGH_REGISTERS: [f64; 2] = [0.0, 40.9];
const COPIED: [f64; 2] = [6.75, 0.0];
const COPIED_IN_VECTOR: [f64; 2] = [5.66, 2.78];
/// An iteration of a lone work-group takes this share of its slots, and a barrier.
const ALONE: f64 = 0.8;
const BARRIER: f64 = 139.0;
/// The time from the start of a K tile's loads until the last has arrived.
const LOAD_LATENCY: f64 = 1410.0;
/// The slots outside the K loop: for a warp, and for each accumulator of a thread.
const SETUP: [f64; 2] = [389.0, 15.6];
/// A lone work-group's time outside the K loop, for each accumulator of a thread.
const SETUP_LATENCY: f64 = 36.1;

pub(crate) fn profile(kernel: &KernelParameters, processor: Processor) -> KernelProfile {
    let (problem, threads) = (&kernel.problem, kernel.threads().max(1));
    let (size, words) = (
        kernel.operand_size(),
        problem.accumulator().size().div_ceil(4),
    );
    let steps = kernel.depth_u / kernel.work_group[2].max(1);
    let thread_tile = [0, 1].map(|x| kernel.macro_tile[x] / kernel.work_group[x].max(1));
    let accumulators = (thread_tile[0] * thread_tile[1]).max(1);
    let k_is_fastest = problem.tile_is_fastest().map(|along_tile| !along_tile);
    let widest = (16 / size).max(1);

    let (mut reads, mut loads, mut unaligned, mut run) = (0.0, 0.0, 0.0, 1);
    for (input, own) in thread_tile.into_iter().enumerate() {
        let width = match kernel.inputs[input].unroll_major_lds && kernel.copies_to_lds() {
            true => {
                run = widest.min(steps);
                run
            }
            false => widest.min(kernel.vector_width).min(own),
        };
        reads += f64::from(steps * own) / f64::from(width.max(1));
        let share = f64::from(kernel.macro_tile[input] * kernel.depth_u) / f64::from(threads);
        let slots = match (kernel.copies_to_lds(), kernel.inputs[input].load_width) {
            (false, _) => THROUGH_REGISTERS,
            (true, 1) => COPIED,
            (true, _) => COPIED_IN_VECTOR,
        };
        loads += slots[0] * share.max(1.0);
        unaligned += slots[1] * share.max(1.0);
    }
    if problem.types.a.weight_format().is_some() {
        let chunks = kernel.macro_tile[0] * kernel.depth_u / threads / kernel.inputs[0].load_width;
        loads += f64::from(chunks) * 1.5 * ChunkCosts::of(kernel).for_lds(kernel);
    }
    let operands = thread_tile[0] + thread_tile[1];
    let widening = if size < 4 { steps * operands } else { 0 };
    let products =
        f64::from(steps * accumulators) * product_slots(problem.accumulator(), processor);
    let buffers = if kernel.copies_to_lds() {
        kernel.global_prefetch + 1
    } else {
        2
    };
    let multiply = MULTIPLY[(accumulators * words - 1).max(8).ilog2().min(6) as usize - 3];
    let math = multiply * (products + f64::from(widening)) + READ * reads + loads;

    let fragments = run * operands * (1 + u32::from(run == 1));
    let registers = (words * (accumulators + fragments) + 32).max(64);
    // Padding adds about a twentieth to the buffers, and the driver keeps 1 KiB.
    let staged = (kernel.macro_tile[0] + kernel.macro_tile[1]) * kernel.depth_u * size * buffers;
    let by_lds = (lds_kibibytes(processor) << 10) / (staged + staged / 20 + 1024);
    let waves = threads.div_ceil(WARP);
    let alone = ALONE * math * f64::from(waves.div_ceil(SIMDS)) + BARRIER;
    let results = f64::from(accumulators * words);
    KernelProfile {
        resident: (REGISTERS / threads / registers).min(by_lds).max(1),
        waves,
        math: math as f32,
        latency: alone.max(LOAD_LATENCY / f64::from(buffers - 1)) as f32,
        setup: (SETUP[0] + SETUP[1] * results) as f32,
        setup_latency: (SETUP_LATENCY * results) as f32,
        guarded: unaligned as f32,
        k_is_fastest,
        ..KernelProfile::default()
    }
}

/// Returns the LDS of a multiprocessor, as the CUDA programming guide gives it.
fn lds_kibibytes(processor: Processor) -> u32 {
    match processor {
        Processor::Sm75 => 64,
        Processor::Sm80 => 164,
        Processor::Sm90 | Processor::Sm100 => 228,
        _ => 100,
    }
}

/// Returns the time of one multiply-add of this type, in those of f32.
fn product_slots(accumulator: DataType, processor: Processor) -> f64 {
    use Processor::{Sm80, Sm90, Sm100};
    let real = match (accumulator.component(), processor) {
        (DataType::F64, Sm80 | Sm90 | Sm100) | (DataType::I32, _) => 2.0,
        (DataType::F64, _) => 64.0,
        _ => 1.0,
    };
    if accumulator.is_complex() {
        4.0 * real
    } else {
        real
    }
}
