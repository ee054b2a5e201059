//! Turns a program on virtual registers into a finished kernel.
//!
//! Before: every instruction is legal, and the program is correct if each takes effect at once.
//! After: registers are physical, loads are waited for, and hazards are padded.

mod allocate;
mod flow;
mod hazards;
mod rdna4_hazards;
mod rdna_hazards;
mod replay;
#[cfg(test)]
mod tests;
mod waits;

use tensile_core::Target;
use tensile_core::arguments::Layout;

use crate::capabilities::{Capabilities, Encoding, Hazards};
use crate::emit::KernelBuilder;
use crate::isa::{Inst, Op};
use crate::{Error, Kernel, Resources};

/// Bytes that a branch can cross.
const BRANCH_REACH: u32 = (1 << 17) - 8;

/// How a kernel is launched.
pub struct LaunchShape {
    pub threads: u32,
    pub lds_bytes: u32,
    pub arguments: Layout,
}

/// A kernel whose registers are allocated and fit. It still lacks waits and hazard padding.
pub struct Allocated {
    capabilities: Capabilities,
    kernel: Kernel,
}

impl Allocated {
    pub fn new(builder: KernelBuilder, launch: LaunchShape) -> Result<Self, Error> {
        let (capabilities, wave_size) = (builder.capabilities, builder.wave_size);
        let dispatch_packet = builder.entry.dispatch_packet.is_some();
        let mut program = builder.finish();
        let [scalar_registers, vector_registers, accumulation_registers] =
            allocate::allocate(&mut program);
        let initialised = capabilities.user_scalars(wave_size, dispatch_packet) + 3;
        let resources = Resources {
            threads: launch.threads,
            wave_size,
            scalar_registers: scalar_registers.max(initialised),
            vector_registers,
            accumulation_registers,
            lds_bytes: launch.lds_bytes,
            dispatch_packet,
        };
        let kernel = Kernel {
            code: program.code,
            resources,
            arguments: launch.arguments,
        };
        let allocated = Allocated {
            capabilities,
            kernel,
        };
        allocated.check_registers()?;
        Ok(allocated)
    }

    /// Returns the number of registers that a wave takes from the vector file.
    pub fn vector_registers(&self) -> u32 {
        let unified = self.capabilities.has_unified_registers();
        self.kernel.resources.total_vector_registers(unified)
    }

    pub fn finish(self, target: Target) -> Result<Kernel, Error> {
        let (capabilities, kernel) = (&self.capabilities, self.kernel);
        let wave_size = kernel.resources.wave_size;
        let code = flow::rewrite(&kernel.code, &waits::Waits(capabilities));
        let mut code = match capabilities.hazards {
            Hazards::Counted | Hazards::CountedCdna3 => {
                flow::rewrite(&code, &hazards::WaitStates(capabilities))
            }
            Hazards::Rdna1 => flow::rewrite(&code, &rdna_hazards::Rdna1),
            Hazards::Rdna3 => flow::rewrite(&code, &rdna_hazards::Rdna3 { wave_size }),
            Hazards::Rdna4 => flow::rewrite(&code, &rdna4_hazards::Rdna4),
            Hazards::Interlocked => code,
        };
        if target.processor.has_xnack() && target.xnack != Some(false) {
            code = flow::rewrite(&code, &replay::Replay);
        }
        // Most kernels are too short for any branch to be out of reach.
        if code.len() > (BRANCH_REACH / Inst::MAX_SIZE) as usize {
            let longest = longest_branch(&code, capabilities.encoding);
            capabilities.require("bytes of code in one loop or branch", longest, BRANCH_REACH)?;
        }
        Ok(Kernel { code, ..kernel })
    }

    fn check_registers(&self) -> Result<(), Error> {
        let (capabilities, used) = (&self.capabilities, &self.kernel.resources);
        let scalars = capabilities.scalar_registers;
        let vectors = Capabilities::VECTOR_REGISTERS;
        let per_wave = capabilities.registers_per_wave(used.threads, used.wave_size);
        capabilities.require("scalar registers", used.scalar_registers, scalars)?;
        capabilities.require("vector registers", used.vector_registers, vectors)?;
        capabilities.require(
            "accumulation registers",
            used.accumulation_registers,
            vectors,
        )?;
        capabilities.require("vector registers", self.vector_registers(), per_wave)
    }
}

fn longest_branch(code: &[Inst], encoding: Encoding) -> u32 {
    let mut places = vec![0; flow::label_count(code)];
    let mut branches = Vec::new();
    let mut address = 0u32;
    for inst in code {
        match inst.label() {
            Some(label) if inst.op == Op::Label => places[label.0 as usize] = address,
            Some(label) => branches.push((address, label)),
            None => {}
        }
        address += inst.max_size(encoding);
    }
    branches
        .iter()
        .map(|(from, label)| from.abs_diff(places[label.0 as usize]))
        .max()
        .unwrap_or(0)
}
