//! Makes every decision about a kernel before any instruction is emitted.
//!
//! One iteration of the K loop multiplies a *K tile* of `DepthU` elements. `LocalSplitU` *slices*
//! of threads divide it, and each slice works through its range in *steps*. In a step, a lane holds
//! a *fragment* of each input for each of its rows or columns: a *run* of consecutive k.

mod banks;
mod input;
mod k_layout;
mod lds;
mod loads;
mod mac;
mod mapping;
mod register_saving;
mod registers;
mod tensor;
mod validate;

pub use input::InputPlan;
pub use k_layout::KLayout;
pub use lds::{Grouping, LdsDirection, LdsOrder, LdsPlan, LdsTile};
pub use loads::{LoadPlan, TileCoord};
pub use mac::{MacKind, bf16_for_xf32};
pub use mapping::{OutputAxis, TileAxis};
pub use register_saving::RegisterSavingLevel;
pub use tensor::{InputTensor, TensorRole};

use tensile_core::{KernelParameters, Language};

use crate::Error;
use crate::capabilities::Capabilities;
use crate::emit::MAX_ACCESS;
use crate::number::Math;
use input::InputRoute;

pub struct KernelPlan<'a> {
    pub solution: &'a KernelParameters,
    pub capabilities: Capabilities,
    /// The arithmetic of the accumulators.
    pub math: Math,
    /// The arithmetic of alpha, beta and the epilogue. It differs if integers are scaled as floats.
    pub result_math: Math,
    pub threads: u32,
    pub wave_size: u32,
    pub mac: MacKind,
    pub k_layout: KLayout,
    /// m and n.
    pub axes: [TileAxis; 2],
    /// A, B, and then their block scales or metadata.
    pub inputs: Vec<InputPlan>,
    pub lds: LdsPlan,
    /// The number of K tiles by which global loads run ahead.
    pub global_prefetch: u32,
    /// The number of steps whose fragments can be in registers at once.
    pub fragment_buffers: u32,
    /// Whether offsets within a K tile may need more than 32 bits.
    pub wide_addresses: bool,
    /// Whether to omit the buffers and copies that save only a little time.
    pub saves_registers: bool,
    /// The most accumulator registers in one step of the store loop, or 0 if the store is unrolled.
    pub block_words: u32,
}

/// Returns the largest power of two that divides all of `numbers`.
pub fn common_power_of_two(numbers: &[u32]) -> u32 {
    let bits = numbers.iter().map(|number| number.trailing_zeros()).min();
    1 << bits.unwrap_or(0).min(31)
}

impl<'a> KernelPlan<'a> {
    pub fn new(
        solution: &'a KernelParameters,
        capabilities: Capabilities,
        saving: RegisterSavingLevel,
    ) -> Result<Self, Error> {
        let problem = &solution.problem;
        let source = solution.language == Language::Source;
        let wave_size = if source && solution.matrix.is_none() {
            capabilities.native_wave_size()
        } else {
            solution.wave_size
        };
        validate::solution(solution, &capabilities, wave_size)?;
        let mac = MacKind::choose(solution, &capabilities, wave_size)?;
        validate::size(solution, &capabilities, mac)?;

        let tensors = InputTensor::all(solution, mac);
        let routes = InputRoute::of_each(solution, &capabilities, mac, &tensors, saving);
        let long_runs = |i: usize| {
            tensors[i].k_first && (routes[i].direct || solution.inputs[i].unroll_major_lds)
        };
        let long_runs = saving < RegisterSavingLevel::ShortRuns && (long_runs(0) || long_runs(1));
        let layout = |tensor| KLayout::new(solution, mac, wave_size, long_runs, tensor);
        let k_layout = layout(None);
        let axes = [0, 1].map(|axis| {
            let run = match routes[axis].may_transpose {
                // A transposing read gives a lane no adjacent rows.
                true => MAX_ACCESS,
                false if problem.storage[axis].sparse => {
                    k_layout.contiguous(tensors[axis].k_first) / 2
                }
                false => k_layout.contiguous(tensors[axis].k_first),
            };
            TileAxis::new(solution, mac, wave_size, axis, run)
        });

        let global_prefetch = saving.global_prefetch(solution);
        let wide_addresses = source
            || !solution.narrow_offsets
            || problem.initial_strides_ab
            || !capabilities.has_global_instructions();
        let inputs = Vec::from_iter(tensors.iter().zip(routes).map(|(tensor, route)| {
            let mut input = InputPlan::new(
                solution,
                *tensor,
                route,
                layout(Some(tensor)),
                &axes[tensor.axis],
            );
            input.keep_offsets(saving, wide_addresses);
            input
        }));
        let lds = LdsPlan::new(
            solution,
            &capabilities,
            &axes,
            &inputs,
            global_prefetch,
            mac,
        )?;
        Ok(KernelPlan {
            solution,
            capabilities,
            math: Math::of(problem.accumulator()),
            result_math: Math::of(problem.types.compute),
            threads: solution.threads(),
            wave_size,
            mac,
            fragment_buffers: saving.fragment_buffers(solution, &k_layout),
            k_layout,
            axes,
            inputs,
            lds,
            global_prefetch,
            wide_addresses,
            saves_registers: saving > RegisterSavingLevel::None,
            block_words: saving.block_words(solution),
        })
    }

    /// Whether another plan for the same solution gives the same kernel. This compares everything
    /// that [`KernelPlan::new`] derives from the register saving level, which no other code sees.
    pub fn is_equivalent(&self, other: &KernelPlan) -> bool {
        let choices = |plan: &KernelPlan| {
            let buffers = (plan.global_prefetch, plan.fragment_buffers);
            (
                plan.saves_registers,
                plan.block_words,
                plan.k_layout.run,
                buffers,
            )
        };
        let loads_alike = |(own, other): (&InputPlan, &InputPlan)| {
            (own.direct, own.is_copied) == (other.direct, other.is_copied)
                && own.kept_offsets == other.kept_offsets
        };
        choices(self) == choices(other) && self.inputs.iter().zip(&other.inputs).all(loads_alike)
    }
}
