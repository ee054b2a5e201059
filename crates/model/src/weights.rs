//! What quantised weights cost to load and unpack, and the profile of a decoding kernel.

use tensile_core::index::KernelProfile;
use tensile_core::weights::CodeValue;
use tensile_core::{DataType, KernelParameters, Processor};

use crate::card::{CardCosts, SIMDS, UnitResources, vector_rate};

/// What one thread does for one chunk of A.
#[derive(Clone, Copy)]
pub(crate) struct ChunkCosts {
    /// Its loads of codes, and of scales.
    pub loads: [f64; 2],
    /// The registers that they fill.
    pub words: f64,
    /// The vector instructions that make f32 weights of them.
    pub unpacking: f64,
}

impl ChunkCosts {
    pub fn of(kernel: &KernelParameters) -> Self {
        let weights = f64::from(kernel.inputs[0].load_width);
        let Some(layout) = kernel.problem.types.a.weight_format().map(|x| x.layout()) else {
            return ChunkCosts {
                loads: [weights / 8.0, 0.0],
                words: weights / 2.0,
                unpacking: weights,
            };
        };
        let (parts, shared) = (
            layout.code.len() as f64,
            layout.shared_fields().count() as f64,
        );
        let code_bytes = weights * parts;
        let extraction = match layout.value {
            CodeValue::Table(_) => 2.4,
            _ if layout.code_bits() == 8 => 0.2,
            _ => 0.4 + 0.9 * (parts - 1.0),
        };
        ChunkCosts {
            loads: [(code_bytes / 16.0).ceil(), shared],
            words: code_bytes / 4.0 + shared,
            unpacking: weights * (2.0 + extraction) + 3.0 * shared,
        }
    }

    /// Returns the vector instructions that also round a chunk to B's type, and pack it.
    pub fn for_lds(&self, kernel: &KernelParameters) -> f64 {
        let rounding = if kernel.problem.types.b == DataType::Bf16 {
            2.5
        } else {
            1.5
        };
        self.unpacking + rounding * f64::from(kernel.inputs[0].load_width)
    }
}

/// Returns the profile of a kernel that streams A.
pub(crate) fn streaming_profile(kernel: &KernelParameters, processor: Processor) -> KernelProfile {
    let (card, unit) = (CardCosts::of(processor), UnitResources::of(processor));
    let (chunk, weights) = (
        ChunkCosts::of(kernel),
        f64::from(kernel.inputs[0].load_width),
    );
    let [rows, columns] =
        [0, 1].map(|x| f64::from(kernel.macro_tile[x] / kernel.work_group[x].max(1)));
    let (lanes, waves) = (
        f64::from(unit.wave_size),
        kernel.threads().div_ceil(unit.wave_size).max(1),
    );
    let products = rows * columns * weights / vector_rate(processor, DataType::F32, true).0;
    let math = unit.issue * (rows * chunk.unpacking + products + 1.25 * columns * weights);

    // A load takes a cycle for each line that it touches, and lanes are a chunk apart.
    let lines = |lane_bytes: f64| (lanes * lane_bytes / f64::from(unit.line)).max(4.0);
    let of_row = chunk.loads[0] * lines(16.0) + chunk.loads[1] * lines(8.0);
    let of_column = weights / 8.0 * lines(2.0 * weights);
    let l1 = f64::from(waves) * (rows * of_row + columns * of_column) / f64::from(unit.halves);
    let registers = rows * (chunk.words + 10.0) + columns * (weights / 2.0 + 2.0 * rows) + 16.0;
    // nvcc is held to a number of registers, whatever the format.
    let registers = match card.is_cuda {
        true => 64.0 + 3.25 * rows * columns,
        false => registers,
    };
    let per_simd = (unit.registers / registers as u32).clamp(1, unit.wave_slots);
    let setup = unit.issue * (120.0 + 10.0 * rows + 5.0 * rows * columns);
    KernelProfile {
        k_is_fastest: [true; 2],
        resident: (per_simd * SIMDS / waves).max(1),
        waves,
        math: math as f32,
        l1: l1 as f32,
        latency: (math + card.memory_latency) as f32,
        setup: setup as f32,
        setup_latency: (1500.0 + 400.0 * unit.issue) as f32,
        ..KernelProfile::default()
    }
}
