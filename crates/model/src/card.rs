//! The rates, latencies and resources of a card, as the closed form sees them.

use tensile_core::{DataType, Family, ProblemType, Processor, Product};

/// The SIMDs of a compute unit as HIP counts it.
pub(crate) const SIMDS: u32 = 4;

/// The constants of the closed form for one card. Times are in shader cycles.
#[derive(Clone, Copy, Debug)]
pub struct CardCosts {
    /// The card's published figures, with the device's own number of compute units.
    pub product: Product,
    /// Whether the card is NVIDIA's, whose closed form takes only the product from here.
    pub is_cuda: bool,
    /// The fraction of the published bandwidth that kernels reach.
    pub bandwidth_share: f64,
    /// The bytes per cycle that each compute unit can load from the L2 cache, when all do.
    pub load_rate: f64,
    /// The fraction of the time of those loads that a K loop does not hide behind its other work.
    pub load_exposure: f64,
    /// The bytes per cycle that each compute unit can store to the L2 cache, when all do.
    pub store_rate: f64,
    /// The latency of a global load.
    pub memory_latency: f64,
    /// The LDS throughput, as a fraction of one word per bank and cycle.
    pub lds_rate: f64,
    /// The fraction of a work-group's waits outside its loop that other work-groups fill.
    pub overlap: f64,
    /// The fixed cost of a launch, in microseconds.
    pub launch_microseconds: f64,
}

impl CardCosts {
    /// Returns the constants for a processor. They follow those that the simulator's detailed
    /// model has from AMD's measurements of the same family.
    pub fn of(processor: Processor) -> Self {
        #[rustfmt::skip]
        let [bandwidth_share, load_rate, store_rate, memory_latency, lds_rate, overlap, launch] =
            match processor.family() {
                Family::Gcn3 | Family::Gcn5   => [0.72, 30.5, 16.8, 490.0, 0.93, 0.62, 3.1],
                Family::Cdna1                 => [1.00, 24.9,  5.3, 480.0, 0.78, 0.34, 6.6],
                Family::Cdna2                 => [1.00, 26.2,  7.9, 570.0, 1.00, 0.79, 7.5],
                Family::Cdna3 | Family::Cdna4 => [0.66, 29.4, 11.4, 440.0, 0.75, 0.95, 2.3],
                Family::Rdna1 | Family::Rdna2 => [0.77, 58.4, 23.2, 320.0, 0.55, 0.39, 2.7],
                Family::Rdna3 | Family::Rdna4 => [1.00, 36.4, 13.5, 280.0, 0.61, 0.38, 2.8],
                Family::Cuda                  => [0.90, 32.0, 16.0, 600.0, 1.00, 0.50, 3.0],
            };
        // AMD's winners on gfx942 have larger tiles than full overlap would explain. This constant
        // alone comes from them, through `bench ranking --training`, and not from the detailed
        // model.
        let load_exposure = match processor.family() {
            Family::Cdna3 | Family::Cdna4 => 0.2,
            _ => 0.0,
        };
        CardCosts {
            product: Product::of(processor),
            is_cuda: processor.is_cuda(),
            bandwidth_share,
            load_rate,
            load_exposure,
            store_rate,
            memory_latency,
            lds_rate,
            overlap,
            launch_microseconds: launch,
        }
    }

    /// Returns the constants for a card of the same kind with this many compute units.
    pub fn with_units(mut self, compute_units: u32) -> Self {
        self.product.compute_units = compute_units.max(1);
        self
    }
}

/// What a compute unit offers to the work-groups on it.
pub(crate) struct UnitResources {
    /// The lanes of the waves that the processor runs best.
    pub wave_size: u32,
    /// The cycles between two instructions of one wave.
    pub issue: f64,
    /// The registers of one lane, summed over the waves of a SIMD.
    pub registers: u32,
    pub wave_slots: u32,
    /// The LDS that one work-group may have.
    pub lds_bytes: u32,
    /// How many such LDS blocks, each with an L1 cache, a compute unit has.
    pub halves: u32,
    /// The bytes that the LDS serves in a cycle.
    pub lds_width: u32,
    /// The bytes that the L1 cache serves in a cycle.
    pub line: u32,
}

impl UnitResources {
    pub fn of(processor: Processor) -> Self {
        let (issue, halves, lds_width, line) = match processor.family() {
            Family::Gcn3 | Family::Gcn5 | Family::Cdna1 | Family::Cdna2 | Family::Cdna3 => {
                (4.0, 1, 128, 64)
            }
            Family::Cdna4 => (4.0, 1, 256, 64),
            Family::Rdna1 | Family::Rdna2 | Family::Rdna3 | Family::Rdna4 => (1.0, 2, 128, 128),
            Family::Cuda => (1.0, 1, 128, 128),
        };
        let wave_size = processor.native_wave_size();
        UnitResources {
            wave_size,
            issue,
            registers: processor.simd_registers() * 64 / wave_size,
            wave_slots: processor.simd_waves(),
            lds_bytes: processor.lds_bytes(),
            halves,
            lds_width,
            line,
        }
    }
}

/// Returns the k of a processor's 16 × 16 matrix instruction for real operands of a type.
pub(crate) fn matrix_depth(processor: Processor, operand: DataType) -> Option<u32> {
    use {DataType::*, Family::*};
    match (processor.family(), operand.component()) {
        (Cdna1 | Cdna2 | Cdna3 | Cdna4, F32) | (Cdna2 | Cdna3 | Cdna4, F64) => Some(4),
        (Cdna1, Bf16) => Some(8),
        (Cdna3 | Cdna4, I8) | (Cdna3, F8 | Bf8) | (Cdna4, F8Ocp | Bf8Ocp) => Some(32),
        (Cdna1 | Cdna2 | Cdna3 | Cdna4 | Rdna3 | Rdna4, F16 | Bf16 | I8) => Some(16),
        (Rdna4, F8Ocp | Bf8Ocp) => Some(16),
        _ => None,
    }
}

/// Returns the k of gfx950's deeper 16 × 16 instruction for a type, which has twice the rate.
pub(crate) fn wide_matrix_depth(processor: Processor, operand: DataType) -> Option<u32> {
    use DataType::*;
    match (processor.family(), operand) {
        (Family::Cdna4, F16 | Bf16) => Some(32),
        (Family::Cdna4, I8) => Some(64),
        (Family::Cdna4, F8Ocp | Bf8Ocp) => Some(128),
        _ => None,
    }
}

/// Returns the k of the 16 × 16 sparse instruction for a type, and of gfx950's deeper one.
pub(crate) fn sparse_matrix_depths(processor: Processor, operand: DataType) -> [Option<u32>; 2] {
    let usual = matrix_depth(processor, operand).map(|k| 2 * k);
    [
        usual,
        usual
            .filter(|_| processor.family() == Family::Cdna4)
            .map(|k| 2 * k),
    ]
}

/// Returns the cycles of a matrix instruction with `size` rows and columns.
pub(crate) fn matrix_cycles(
    processor: Processor,
    problem: &ProblemType,
    [size, _, k]: [u32; 3],
    blocks: u32,
) -> f64 {
    let operands = problem.math_types();
    let is_packed = operands.iter().all(|x| x.packed_bits().is_some());
    let is_dense = problem.sparse_input().is_none();
    f64::from(match (processor.family(), operands[0].component().bits()) {
        (Family::Rdna4, bits) => bits,
        (Family::Rdna3, _) => 32,
        (_, 64) if size == 4 => 16,
        (Family::Cdna4, 64) => 64,
        (Family::Cdna4, 8) if size * k == 2048 && !is_packed && is_dense => 2 * size,
        // xf32 is four products of bf16.
        (Family::Cdna4, 32) if size * k >= 256 => 4 * size,
        (Family::Cdna3 | Family::Cdna4, ..32) if blocks == 1 => size,
        _ => 2 * size,
    })
}

/// Returns the multiply-adds of real numbers that one lane of the vector ALU does in one
/// instruction's time, and whether it must first widen the operands.
pub(crate) fn vector_rate(processor: Processor, operand: DataType, square: bool) -> (f64, bool) {
    use {DataType::*, Family::*, Processor::*};
    let family = processor.family();
    let has_dots = processor.has_dot_products();
    let has_pairs = processor.has_packed_f32() || matches!(family, Rdna3 | Rdna4);
    let paired = if square { 2.0 } else { 1.0 };
    match (family, operand.component()) {
        (Cdna2 | Cdna3 | Cdna4, F64) => (1.0, false),
        (Rdna3 | Rdna4, F64) => (1.0 / 32.0, false),
        (Cdna1 | Cuda, F64) => (0.5, false),
        (_, F64) if processor == Gfx906 => (0.5, false),
        (_, F64) => (1.0 / 16.0, false),
        (_, F32) if has_pairs && !operand.is_complex() => (paired, false),
        (_, F32) => (1.0, false),
        (Rdna3, F16) => (2.0 * paired, false),
        (_, F16) if has_dots => (2.0, false),
        (_, I8) if has_dots => (4.0, false),
        (_, I8x4) if has_dots => (1.0, false),
        (_, I8 | I8x4 | I32) => (0.2, true),
        _ => (1.0, true),
    }
}
