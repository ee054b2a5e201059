//! Divides LDS among the parts of `device/gemm.h`, and estimates a thread's registers.

use tensile_core::{DataType, KernelParameters, WorkDistribution};

use super::input::InputLayout;
use crate::Error;
use crate::error::ensure;

/// The LDS that every GPU gives a work-group.
const LDS_BYTES: u64 = 64 << 10;
/// The LDS that results may take on their way to D, even if the K loop needs less.
const RESULT_BYTES: u64 = 16 << 10;
/// The registers of an NVIDIA multiprocessor, and the most LDS that any has. The driver keeps 1 KiB
/// of that for each work-group.
const UNIT_REGISTERS: u64 = 1 << 16;
const UNIT_LDS_BYTES: u64 = 228 << 10;

pub struct SourceResources {
    /// The K tiles that LDS holds.
    pub buffers: u32,
    /// The steps of k that one read of LDS covers.
    pub run: u32,
    /// The parts in which the results go through LDS.
    pub passes: u32,
    /// A thread's elements and slots in one step of the fix-up.
    pub fixup_step: [u32; 2],
    /// nvcc keeps to as few registers as leave room for as many work-groups as this number does.
    pub registers: u64,
    /// The size of `Gemm::Lds`.
    lds_bytes: u64,
}

impl SourceResources {
    /// Returns a kernel's resources. The inputs lose their padding if LDS is too small for it.
    pub fn fit(solution: &KernelParameters, inputs: &mut [InputLayout; 2]) -> Result<Self, Error> {
        if Self::new(solution, inputs).lds_bytes > LDS_BYTES {
            inputs.iter_mut().for_each(|input| input.skew = 0);
        }
        let resources = Self::new(solution, inputs);
        let bytes = resources.lds_bytes;
        ensure(bytes <= LDS_BYTES, || {
            format!(
                "the kernel needs {bytes} bytes of LDS, and a work-group has {LDS_BYTES}; \
                 use a smaller tile or DepthU"
            )
        })?;
        Ok(resources)
    }

    fn new(solution: &KernelParameters, inputs: &[InputLayout; 2]) -> Self {
        let (copies, slices) = (solution.copies_to_lds(), solution.work_group[2]);
        let buffers = match copies {
            true => solution.global_prefetch.saturating_add(1),
            false => 1 + u32::from(solution.global_prefetch > 0 && !solution.single_lds_buffer),
        };
        let run = match inputs.iter().any(|input| input.unroll_major) {
            true => (16 / solution.operand_size()).min(solution.depth_u / slices),
            false => 1,
        };
        let tile_elements = solution.macro_tile[0] * solution.macro_tile[1];
        let fixup_step = match solution.adaptive {
            true => WorkDistribution::source_fixup_step(tile_elements, solution.threads()),
            false => [1, 1],
        };

        let threads = u64::from(solution.threads());
        let [rows, columns] =
            [0, 1].map(|x| u64::from(solution.macro_tile[x] / solution.work_group[x]));
        if solution.streams() {
            let sums =
                u64::from(tile_elements * slices / 32).max(threads * u64::from(fixup_step[0]));
            return SourceResources {
                buffers: 1,
                run: 1,
                passes: 1,
                fixup_step,
                registers: streaming_registers(solution, rows, columns),
                lds_bytes: 4 * sums,
            };
        }
        let accumulator = u64::from(solution.problem.accumulator().size());
        let k_tile = inputs.iter().map(InputLayout::lds_bytes).sum::<u64>();
        let staged = k_tile * u64::from(buffers);
        let mut results = match solution.adaptive || slices > 1 {
            true => threads * rows * columns * accumulator,
            false => 0,
        };
        let (mut passes, most_passes) = (1, columns as u32 / inputs[1].vector_width);
        while solution.adaptive && results > staged.max(RESULT_BYTES) && passes < most_passes {
            (passes, results) = (2 * passes, results / 2);
        }
        let fixup = u64::from(solution.adaptive) * threads * u64::from(fixup_step[0]) * accumulator;
        let lds_bytes = staged.max(results).max(fixup);

        // A thread holds its accumulators, the operands of one or two reads, and addresses.
        let operand = match solution.problem.types.a {
            DataType::I8x4 => 4,
            _ => accumulator,
        };
        let reads = 1 + u64::from(run == 1 || solution.local_prefetch > 0);
        let bytes =
            accumulator * rows * columns + reads * u64::from(run) * operand * (rows + columns);
        let mut registers = match copies {
            true => bytes / 4 + 32,
            false => (bytes + k_tile / threads) / 4 + 24,
        };
        if solution.adaptive {
            // Fewer registers than LDS leaves to each thread would gain nothing.
            let resident = (UNIT_LDS_BYTES / (lds_bytes + 1024)).max(1);
            registers = registers.max(UNIT_REGISTERS / threads / resident);
        }
        SourceResources {
            buffers,
            run,
            passes,
            fixup_step,
            registers,
            lds_bytes,
        }
    }
}

/// Returns the registers of a decoding kernel's thread with this tile, as measured on an H100.
fn streaming_registers(solution: &KernelParameters, rows: u64, columns: u64) -> u64 {
    let format = solution.problem.types.a.weight_format();
    let has_many_fields =
        format.is_some_and(|x| x.layout().shared_fields().count() + x.layout().code.len() > 3);
    match rows * columns {
        ..=4 => 64,
        5..=16 if has_many_fields => 128,
        5..=16 => 96,
        _ => 168,
    }
}
