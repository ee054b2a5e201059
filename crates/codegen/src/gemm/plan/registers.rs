//! Chooses the accumulators' register file, and sets the kernel's register budget.

use super::{KernelPlan, MacKind};
use crate::capabilities::{Capabilities, MatrixUnit};
use crate::gemm::multiply::Products;
use crate::isa::RegFile;

/// The fewest registers that the loop needs besides its data: for each input two LDS addresses and
/// a global one, and one spare.
const ADDRESS_WORDS: u32 = 7;

/// An iteration of up to this many cycles does not hide a global load.
const SHORT_ITERATION: u32 = 768;

impl KernelPlan<'_> {
    /// The number of registers that one thread's accumulators take.
    pub fn accumulator_words(&self) -> u32 {
        self.mac.accumulator_words(self.solution)
    }

    /// Chooses the accumulators' file. Where both will do, vector registers save a move per result.
    pub fn accumulator_file(&self) -> RegFile {
        let roomy = self.accumulator_words() <= 64;
        match self.mac {
            MacKind::Matrix { unit, .. } if unit.is_wmma() => RegFile::Vector,
            MacKind::Matrix { unit, .. } if unit == MatrixUnit::Mfma1 || !roomy => {
                RegFile::Accumulation
            }
            _ => RegFile::Vector,
        }
    }

    /// The number of accumulator registers that come out of the vector file.
    fn accumulator_vgprs(&self) -> u32 {
        match self.mac {
            MacKind::Matrix {
                unit: MatrixUnit::Mfma1,
                ..
            } => 0,
            _ => self.accumulator_words(),
        }
    }

    /// Whether iterations are so short that loads need a second staging buffer, to run two ahead.
    pub fn has_second_staging(&self) -> bool {
        self.global_prefetch == 2
            && !self.saves_registers
            && self
                .inputs
                .iter()
                .all(|input| !input.direct && !input.is_copied)
            && Products::of(self).per_iteration * self.product_cycles() <= SHORT_ITERATION
    }

    /// Estimates the cycles that one product takes.
    pub fn product_cycles(&self) -> u32 {
        self.mac.cycles(&self.capabilities)
            * if self.mac.splits_xf32() { 4 } else { 1 }
            * self.math.terms([false; 2]).count() as u32
    }

    /// Returns the waves on a SIMD, if each has this many registers.
    pub fn occupancy(&self, registers: u32) -> u32 {
        let (capabilities, lds_bytes) = (&self.capabilities, self.lds.total_bytes);
        capabilities.occupancy(self.threads, self.wave_size, registers, lds_bytes)
    }

    /// Vector registers that the store may use besides the accumulators and `taken` others.
    pub fn spare_registers(&self, taken: u32) -> u32 {
        let accumulators = self.accumulator_vgprs();
        self.register_goal()
            .min(Capabilities::VECTOR_REGISTERS + accumulators.min(Capabilities::VECTOR_REGISTERS))
            .saturating_sub(accumulators + taken)
    }

    /// Returns the most registers that keep the occupancy which the solution's data alone would
    /// allow. The solution was tuned at that occupancy, so addresses and temporaries must not lower
    /// it.
    pub fn register_goal(&self) -> u32 {
        // Logic for the vector ALU may have been tuned without dot products.
        let has_runs = self.solution.matrix.is_some() || self.capabilities.has_wave32();
        let buffers = (1 + self.solution.local_prefetch.min(1)).min(self.k_layout.steps);
        let (mut fragments, mut staging) = (0, 0);
        for input in &self.inputs {
            let (axis, size) = (&self.axes[input.axis], input.data_type.size());
            let run = if has_runs { input.k_layout.run } else { 1 };
            if !input.is_copied {
                staging += input.loads.vectors.len() as u32 * input.load_words();
            }
            if !input.direct {
                fragments += buffers * (axis.fragments * run * size).div_ceil(4);
            }
        }
        let inputs = match self.solution.global_prefetch {
            0 => fragments.max(staging),
            _ => fragments + staging,
        };
        let needed = self
            .accumulator_words()
            .max(self.accumulator_vgprs() + inputs + ADDRESS_WORDS);
        self.capabilities
            .registers_for(self.occupancy(needed), self.wave_size)
    }
}
