//! Derives the costs of a work-group from its kernel's parameters, without generating the kernel.
//!
//! The instruction counts follow from the parameters. The few factors on them were fitted to the
//! simulator's detailed model, on other sizes than those at which the choice is scored.

use tensile_core::index::KernelProfile;
use tensile_core::{Abi, DataType, Family, InputStorage, KernelParameters, Language, Processor};

use crate::card::{CardCosts, SIMDS, UnitResources, matrix_cycles, vector_rate};
use crate::weights::{ChunkCosts, streaming_profile};

/// The bytes of the widest access to LDS or memory.
const WIDEST: u32 = 16;
/// The bytes of one row of the LDS banks.
const BANKS_BYTES: f64 = 128.0;

/// The cycles of one step along k if its operands are late, of the loop's branch, of a barrier, and
/// from a load's arrival to its use.
const STEP_LATENCY: f64 = 32.0;
const LOOP_LATENCY: f64 = 64.0;
const BARRIER_LATENCY: f64 = 77.0;
const STAGING_LATENCY: f64 = 120.0;

/// The costs of a wave before and after its K loop. Each is a fixed part, and a part for each
/// register of its results.
struct SetupCosts {
    /// Vector instructions.
    vector: [f64; 2],
    /// Scalar instructions.
    scalar: [f64; 2],
    /// Cycles of waiting for arguments, branches and stores.
    waits: [f64; 2],
}

const UNROLLED_STORE: SetupCosts = SetupCosts {
    vector: [21.0, 8.0],
    scalar: [200.0, 0.0],
    waits: [1500.0, 0.0],
};
const LOOPED_STORE: SetupCosts = SetupCosts {
    vector: [4.0, 6.6],
    scalar: [555.0, 3.5],
    waits: [950.0, 44.0],
};

/// Returns the profile of a kernel on a processor.
pub fn profile(kernel: &KernelParameters, processor: Processor) -> KernelProfile {
    if kernel.streams() {
        return streaming_profile(kernel, processor);
    }
    if processor.is_cuda() {
        return crate::cuda::profile(kernel, processor);
    }
    let (card, unit) = (CardCosts::of(processor), UnitResources::of(processor));
    let is_source = kernel.language == Language::Source;
    let lanes = if is_source {
        unit.wave_size
    } else {
        kernel.wave_size
    };
    let waves = kernel.threads().div_ceil(lanes).max(1);
    let counts = IterationCounts::new(kernel, processor, &unit, lanes);
    let issue = unit.issue * f64::from((lanes / unit.wave_size).max(1));

    let slices = kernel.work_group[2].max(1);
    let [rows, columns] = kernel.macro_tile;
    let accumulator_bytes = kernel.problem.accumulator().size();
    let tile_bytes = rows * columns * accumulator_bytes;
    let staged = (0..2).filter(|&input| !is_direct(kernel, input));
    let row_bytes = |input: usize| match kernel.problem.storage[input].sparse {
        true => {
            kernel.depth_u * kernel.operand_size() / 2 + kernel.depth_u / InputStorage::METADATA_K
        }
        false => kernel.depth_u * kernel.operand_size(),
    };
    let buffer: u32 = staged.map(|x| kernel.macro_tile[x] * row_bytes(x)).sum();
    let prefetches = kernel.global_prefetch > 0;
    let is_double = prefetches && !kernel.single_lds_buffer && 2 * buffer <= unit.lds_bytes;
    let reduction = if slices > 1 { slices * tile_bytes } else { 0 };
    let lds_bytes = (buffer << u32::from(is_double)).max(reduction);

    let accumulators = f64::from(tile_bytes * slices / 4 / kernel.threads().max(1));
    let is_short = kernel.matrix.is_some() || kernel.global_prefetch == 2;
    let ahead = match (prefetches, is_short) {
        (false, _) => 0.0,
        (true, false) => 0.8,
        (true, true) if (0..2).any(|x| is_copied(kernel, processor, x)) => 1.0,
        (true, true) if counts.math <= 768.0 && !(0..2).any(|x| is_direct(kernel, x)) => 2.0,
        (true, true) => 1.0,
    };
    let own_file = processor.family() == Family::Cdna1 && kernel.matrix.is_some();
    let others = counts.fragment_words + counts.staging_words + 8.0;
    let registers = if own_file {
        accumulators.max(others)
    } else {
        accumulators + others
    };
    let registers = (registers as u32 * lanes / unit.wave_size)
        .next_multiple_of(8)
        .max(40);
    let per_simd = (unit.registers / registers).clamp(1, unit.wave_slots);
    let by_lds = unit.halves * unit.lds_bytes / lds_bytes.max(1).next_multiple_of(512);
    let resident = (per_simd * SIMDS / waves).min(by_lds).max(1);

    let barriers = match (waves, is_double) {
        (1, _) => 0.0,
        (_, true) => 1.0,
        (_, false) => 2.0,
    };
    let alone = f64::from(waves.div_ceil(SIMDS));
    let busy = (alone * counts.math + 0.1 * issue * counts.others)
        .max(counts.math_issue + 1.6 * issue * counts.others);
    let running = busy.max(counts.steps * STEP_LATENCY) + LOOP_LATENCY + barriers * BARRIER_LATENCY;
    let latency = match prefetches {
        true => running.max((card.memory_latency + STAGING_LATENCY) / ahead),
        false => running + card.memory_latency,
    };

    // Packed f16 sums are stored one by one.
    let results = accumulators / f64::from(slices) * f64::from((4 / accumulator_bytes).max(1));
    let setup = match kernel.abi {
        Abi::Rocblas => &UNROLLED_STORE,
        Abi::Native | Abi::Hipblaslt => &LOOPED_STORE,
    };
    let of = |[fixed, each]: [f64; 2]| fixed + each * results;
    let reducing = match (slices, kernel.problem.accumulator().component()) {
        (1, _) => 0.0,
        (_, sum @ DataType::F64) => {
            20.0 + accumulators * (9.8 + 2.3 / vector_rate(processor, sum, false).0)
        }
        _ => 20.0 + accumulators * 9.8,
    };
    let vector_setup = of(setup.vector) + 1.5 * counts.loads + reducing;
    let output_bytes = f64::from(rows * columns * kernel.problem.types.output.size());
    // A store of less than a line takes the path to the L2 cache as long as a whole one.
    let lanes_along_m = kernel.matrix.map_or(kernel.work_group[0], |x| x.shape[0]);
    let partial_lines =
        match lanes_along_m * kernel.vector_width * kernel.problem.types.output.size() {
            run @ 1..64 if kernel.adaptive => {
                0.7 * output_bytes * 64.0 / f64::from(run) / card.store_rate
            }
            _ => 0.0,
        };
    let halves = f64::from(unit.halves.min(waves));
    KernelProfile {
        k_is_fastest: kernel
            .problem
            .tile_is_fastest()
            .map(|along_tile| !along_tile),
        resident,
        waves,
        math: (counts.math + 0.66 * issue * counts.vector_others) as f32,
        lds: (f64::from(waves) * counts.lds / card.lds_rate / halves) as f32,
        l1: (f64::from(waves) * counts.l1 / halves) as f32,
        latency: latency as f32,
        setup: (issue * vector_setup) as f32,
        setup_latency: (of(setup.waits) + card.memory_latency + unit.issue * of(setup.scalar))
            as f32,
        store: (output_bytes / 32.0 / halves).max(partial_lines) as f32,
        guarded: (issue * 7.5 * counts.loaded_elements) as f32,
    }
}

fn is_direct(kernel: &KernelParameters, input: usize) -> bool {
    let asks = |input: usize| kernel.matrix.is_some() && kernel.inputs[input].direct_to_registers;
    asks(input) && (input == 0 || !asks(0))
}

/// Whether an input is transposed by its reads from LDS.
fn is_read_transposed(kernel: &KernelParameters, processor: Processor, input: usize) -> bool {
    // A lane that has neighbouring rows reads them as a vector.
    let is_narrow = kernel.matrix.is_some()
        && kernel.operand_size() <= 2
        && (input == 1 || kernel.vector_width == 1);
    processor.family() == Family::Cdna4
        && kernel.transposing_reads
        && is_narrow
        && kernel.problem.tile_is_fastest()[input]
}

/// Whether an input is loaded straight to LDS.
fn is_copied(kernel: &KernelParameters, processor: Processor, input: usize) -> bool {
    let bytes = kernel.macro_tile[input] * kernel.depth_u * kernel.operand_size();
    processor.family() == Family::Cdna4
        && kernel.direct_to_lds[input]
        && kernel.threads() > kernel.wave_size
        && bytes.is_multiple_of(WIDEST * kernel.threads())
        && (!kernel.problem.tile_is_fastest()[input]
            || is_read_transposed(kernel, processor, input))
}

/// What one wave does in one iteration of the K loop.
#[derive(Default)]
struct IterationCounts {
    /// The cycles of the SIMD's arithmetic units.
    math: f64,
    /// The cycles for which the arithmetic keeps the wave from issuing anything else.
    math_issue: f64,
    /// The issue slots of the memory instructions and the loop's own.
    others: f64,
    /// Those among them that take the vector ALU.
    vector_others: f64,
    /// The steps along k, each of which waits for its operands from LDS.
    steps: f64,
    /// The cycles of the LDS, and of the L1 cache.
    lds: f64,
    l1: f64,
    /// The global loads, and the elements that one lane gets from them.
    loads: f64,
    loaded_elements: f64,
    /// The registers of a lane that hold operands, and that hold global loads.
    fragment_words: f64,
    staging_words: f64,
}

impl IterationCounts {
    fn new(
        kernel: &KernelParameters,
        processor: Processor,
        unit: &UnitResources,
        lanes: u32,
    ) -> Self {
        let operand = kernel.problem.math_types()[0];
        let size = kernel.operand_size();
        let slice_k = f64::from(kernel.depth_u / kernel.work_group[2].max(1));
        let terms = if operand.is_complex() { 4.0 } else { 1.0 };
        let issue = unit.issue * f64::from((lanes / unit.wave_size).max(1));
        let mut counts = IterationCounts {
            others: 10.0,
            ..Self::default()
        };

        // For A and B: the fragments of a lane, the elements of each, and the k that they cover.
        let (fragments, per_lane, step) = match kernel.matrix {
            Some(matrix) => {
                let ([rows, _, k], blocks) = (matrix.shape, matrix.blocks[0] * matrix.blocks[1]);
                let tiles = f64::from(matrix.wave_tile[0] * matrix.wave_tile[1]);
                let products = terms * tiles * slice_k / f64::from(k);
                counts.math =
                    products * matrix_cycles(processor, &kernel.problem, matrix.shape, blocks);
                counts.math_issue = products * issue;
                let per_lane = match processor.family() {
                    Family::Rdna3 => k,
                    _ => rows * k * blocks / lanes,
                };
                (matrix.wave_tile, per_lane.max(1), k)
            }
            None => {
                let tile = [0, 1].map(|x| kernel.macro_tile[x] / kernel.work_group[x].max(1));
                let square = tile[0] % 2 == 0 && tile[1] % 2 == 0;
                let (rate, widens) = vector_rate(processor, operand, square);
                let widening = if widens { tile[0] + tile[1] } else { 0 };
                let products = terms * f64::from(tile[0] * tile[1]) / rate;
                counts.math = issue * slice_k * (products + f64::from(widening));
                counts.math_issue = counts.math;
                let run = if widens { 1 } else { (4 / size).max(1) };
                (tile, run, run)
            }
        };
        let (steps, lanes) = (slice_k / f64::from(step), f64::from(lanes));
        counts.steps = steps;
        let along_tile = kernel.problem.tile_is_fastest();
        for input in 0..2 {
            let (path, direct) = (kernel.inputs[input], is_direct(kernel, input));
            let is_sparse = kernel.problem.storage[input].sparse;
            let [per_lane, depth] = [per_lane, kernel.depth_u].map(|k| k >> u32::from(is_sparse));
            if is_sparse {
                counts.add_metadata(kernel, input, lanes);
            }
            let step_bytes = f64::from(fragments[input] * per_lane * size);
            let is_long = kernel.matrix.is_some() && !along_tile[input] && path.unroll_major_lds;
            let is_transposed = is_read_transposed(kernel, processor, input);
            let is_copied = is_copied(kernel, processor, input);
            let read_bytes = match is_long {
                _ if is_transposed => 8.0,
                true => f64::from(WIDEST).min(steps * f64::from(per_lane * size)),
                false => {
                    f64::from(WIDEST.min((per_lane * size) << fragments[input].trailing_zeros()))
                }
            };
            let elements = match direct {
                true => steps * step_bytes / f64::from(size),
                false => f64::from(kernel.macro_tile[input] * depth) / f64::from(kernel.threads()),
            };
            let load_bytes = f64::from((path.load_width.max(1) * size).min(WIDEST));
            let loads = (elements * f64::from(size) / load_bytes).ceil();
            let load_words = (load_bytes / 4.0).ceil();
            // Before RDNA, any load wider than a word takes as long as the widest.
            let moved = if load_words > 1.0 && unit.halves == 1 {
                4.0
            } else {
                load_words
            };
            let run_bytes = match (along_tile[input], direct) {
                (true, _) => f64::from(kernel.macro_tile[input] * size),
                (false, true) => load_bytes,
                (false, false) => f64::from(depth * size),
            };
            let lookups = (4.0 * moved / f64::from(unit.line)).max(load_bytes / run_bytes);
            match kernel
                .problem
                .types
                .a
                .weight_format()
                .filter(|_| input == 0)
            {
                None => counts.l1 += loads * lanes * lookups,
                Some(_) => {
                    // Each load of a chunk touches a line for each row.
                    let (chunk, width) = (ChunkCosts::of(kernel), f64::from(path.load_width));
                    let (chunks, rows) =
                        (elements / width, lanes * width / f64::from(kernel.depth_u));
                    counts.l1 += chunks * (chunk.loads[0] + chunk.loads[1]) * rows;
                    counts.vector_others += 1.5 * chunks * chunk.for_lds(kernel);
                    counts.others += 0.6 * chunks * chunk.for_lds(kernel);
                }
            }
            counts.loads += loads;
            counts.loaded_elements += elements;
            counts.staging_words += loads * (if is_copied { 0.0 } else { load_words } + 1.0);
            // An address of 64 bits is computed anew for each load.
            counts.others += if kernel.narrow_offsets { 0.75 } else { 7.2 } * loads;
            if direct {
                continue;
            }
            let reads = steps * step_bytes / read_bytes;
            let read_cycles =
                (lanes * read_bytes.max(4.0) / f64::from(unit.lds_width)).max(lanes / 32.0);
            // A tile-major operand is transposed in registers, in blocks of a lane's rows.
            let transposes = along_tile[input] && per_lane > 1 && !is_transposed;
            let write_bytes = match (along_tile[input], is_long) {
                _ if is_transposed || is_copied => load_bytes,
                (true, _) if loads >= f64::from(per_lane) => load_bytes * f64::from(per_lane),
                (true, _) => loads * f64::from(size),
                (false, true) => load_bytes,
                (false, false) => load_bytes.min(f64::from(per_lane * size)),
            };
            let write_bytes = write_bytes.min(f64::from(WIDEST));
            let writes = loads * load_bytes / write_bytes;
            let write_words = if is_copied {
                0.0
            } else {
                1.0 + (write_bytes / 4.0).ceil()
            };
            let shuffles = if transposes { elements * 0.65 } else { 0.0 };
            // A load along k is scattered over rows of LDS. If those are shorter than the banks are
            // wide, no swizzle can spread the lanes over all banks.
            let row_bytes = f64::from(kernel.macro_tile[input]) * write_bytes;
            let conflicts =
                (BANKS_BYTES / row_bytes).clamp(1.0, (load_bytes / write_bytes).max(1.0));
            let write_cycles = write_words.max(conflicts) * lanes / 32.0;
            counts.lds += reads * read_cycles + writes * write_cycles;
            counts.vector_others += shuffles + loads + 0.2 * reads;
            counts.others += 0.4 * reads + writes * (write_words + 1.0) + shuffles;
            counts.fragment_words += 2.0
                * (step_bytes
                    .max(f64::from(fragments[input]) * read_bytes * f64::from(u8::from(is_long)))
                    / 4.0)
                    .ceil();
        }
        counts
    }

    /// Counts a sparse input's metadata: one load, written to LDS by bytes, and a read a step.
    fn add_metadata(&mut self, kernel: &KernelParameters, input: usize, lanes: f64) {
        let bytes = kernel.macro_tile[input] * kernel.depth_u / InputStorage::METADATA_K;
        let accesses = f64::from(bytes.div_ceil(kernel.threads())) + self.steps;
        self.l1 += lanes;
        self.lds += accesses * lanes / 32.0;
        self.others += 1.5 * accesses;
    }
}
