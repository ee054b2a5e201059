//! Encodes the kernel descriptor: the 64 bytes from which the hardware sets up a kernel's waves.

use crate::Kernel;
use crate::capabilities::{Capabilities, Encoding};

pub const SIZE: usize = 64;

/// The offset of the 64-bit distance from the descriptor to the code.
pub const ENTRY_OFFSET: usize = 16;

/// Returns the descriptor, with 0 for the distance to the code.
pub fn descriptor(kernel: &Kernel, target: &Capabilities) -> [u32; SIZE / 4] {
    let resources = &kernel.resources;
    let dispatch_packet = u32::from(resources.dispatch_packet);
    let wave32 = u32::from(resources.wave_size == 32);

    const ARGUMENTS: u32 = 1 << 3;
    const WORK_GROUP_NUMBERS: u32 = 7 << 7;
    let user_registers = target.user_scalars(resources.wave_size, resources.dispatch_packet);

    let mut words = [0; SIZE / 4];
    words[0] = resources.lds_bytes;
    words[2] = kernel.arguments.size();
    if target.has_unified_registers() {
        words[11] = resources.accumulation_offset() / 4 - 1;
    }
    words[12] = modes(target) | scalar_blocks(kernel, target) << 6 | vector_blocks(kernel, target);
    words[13] = WORK_GROUP_NUMBERS | user_registers << 1;
    words[14] = wave32 << 10 | ARGUMENTS | dispatch_packet << 1;
    words
}

fn modes(target: &Capabilities) -> u32 {
    const KEEP_SUBNORMALS: u32 = 0xf << 16;
    const CLAMP_NAN_TO_ZERO: u32 = 1 << 21;
    const IEEE: u32 = 1 << 23;
    const PAIRED_COMPUTE_UNITS: u32 = 1 << 29;
    const LOADS_IN_ORDER: u32 = 1 << 30;
    let nan = CLAMP_NAN_TO_ZERO | IEEE;
    let rdna = PAIRED_COMPUTE_UNITS | LOADS_IN_ORDER;
    match target.encoding {
        Encoding::Gfx8 | Encoding::Gfx9 => KEEP_SUBNORMALS | nan,
        Encoding::Gfx10 | Encoding::Gfx11 => KEEP_SUBNORMALS | nan | rdna,
        Encoding::Gfx12 => KEEP_SUBNORMALS | rdna,
    }
}

/// Encodes a register count as the number of blocks, minus one.
fn blocks(registers: u32, block: u32) -> u32 {
    registers.max(1).div_ceil(block) - 1
}

fn vector_blocks(kernel: &Kernel, target: &Capabilities) -> u32 {
    let unified = target.has_unified_registers();
    let block = if unified || kernel.resources.wave_size == 32 {
        8
    } else {
        4
    };
    blocks(kernel.resources.total_vector_registers(unified), block)
}

fn scalar_blocks(kernel: &Kernel, target: &Capabilities) -> u32 {
    if target.encoding >= Encoding::Gfx10 {
        // From gfx10 on, every wave gets all scalar registers.
        return 0;
    }
    let declared = match target.declares_all_scalars {
        true => target.scalar_registers,
        false => kernel.resources.scalar_registers,
    };
    blocks(declared + Capabilities::SPECIAL_SCALARS, 8)
}
