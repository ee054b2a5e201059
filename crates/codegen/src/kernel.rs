//! A finished kernel: its instructions, and what the hardware must set up for them.

use tensile_core::arguments::Layout;

use crate::isa::Inst;

/// The resources that a kernel's descriptor declares.
///
/// A wave starts with the address of the dispatch packet if it asks for it, then that of the
/// arguments, then the work-group's x, y and z in its first scalar registers, and with the
/// thread ID in `v0`. Some of gfx11 have padding before x. On gfx12, x is in `ttmp9`, and y and z
/// are the halves of `ttmp7`. Subnormal numbers are kept, and there is no scratch memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    /// Threads in a work-group.
    pub threads: u32,
    /// Lanes in a wave.
    pub wave_size: u32,
    /// One more than the highest numbered scalar register in use. `vcc` is used as well.
    pub scalar_registers: u32,
    /// One more than the highest numbered vector register in use.
    pub vector_registers: u32,
    /// One more than the highest numbered accumulation register in use.
    pub accumulation_registers: u32,
    /// Bytes of LDS.
    pub lds_bytes: u32,
    /// Whether the kernel reads the dispatch packet.
    pub dispatch_packet: bool,
}

impl Resources {
    /// Where accumulation registers start, on the targets that have one file for both kinds.
    pub fn accumulation_offset(&self) -> u32 {
        self.vector_registers.max(1).next_multiple_of(4)
    }

    /// Returns the number of registers that a wave takes from the vector file.
    pub fn total_vector_registers(&self, unified: bool) -> u32 {
        if unified && self.accumulation_registers > 0 {
            self.accumulation_offset() + self.accumulation_registers
        } else {
            self.vector_registers.max(self.accumulation_registers)
        }
    }
}

/// A kernel for one target. It has no name until it is put in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// The instructions, with physical registers and every wait in place.
    pub code: Vec<Inst>,
    /// The resources that the kernel's descriptor declares.
    pub resources: Resources,
    /// The layout of the kernel's arguments.
    pub arguments: Layout,
}

/// A version of AMD's code object format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum CodeObjectVersion {
    /// The oldest supported version, and the one that most runtimes load.
    #[default]
    V4 = 4,
    /// Differs in hidden arguments, which the generated kernels do not use.
    V5 = 5,
    /// Needed for generic targets.
    V6 = 6,
}

impl CodeObjectVersion {
    /// The minor number of `amdhsa.version` in the metadata.
    #[doc(hidden)]
    pub fn metadata_minor(self) -> u32 {
        if self == CodeObjectVersion::V4 { 1 } else { 2 }
    }
}
