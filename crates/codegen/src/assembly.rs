//! Prints kernels as an assembly file, with their descriptors and metadata.

use std::fmt::{self, Write};

use tensile_core::Target;

use crate::capabilities::{Capabilities, Encoding};
use crate::isa::{Op, Printer};
use crate::object::tails::{self, Jump};
use crate::object::{self, metadata};
use crate::{CodeObjectVersion, Kernel};

/// Returns an assembly file that holds `kernels` under their names, which must be identifiers.
///
/// Kernels that end in the same code share one copy of it.
pub fn assembly(target: Target, version: CodeObjectVersion, kernels: &[(&str, &Kernel)]) -> String {
    let mut out = String::new();
    file(&mut out, target, version, kernels).expect("writing to a string cannot fail");
    out
}

fn file(
    out: &mut String,
    target: Target,
    version: CodeObjectVersion,
    kernels: &[(&str, &Kernel)],
) -> fmt::Result {
    let capabilities = Capabilities::of(target.processor);
    let target_name = metadata::target_name(target);
    writeln!(out, ".amdgcn_target \"{target_name}\"")?;
    writeln!(out, ".amdhsa_code_object_version {}", version as u32)?;
    let jumps = jumps(target, kernels);
    for (number, (name, kernel)) in kernels.iter().enumerate() {
        code(out, &capabilities, number, name, kernel, &jumps)?;
        descriptor(out, &capabilities, name, kernel)?;
    }
    let (filler, words) = (object::filler(&capabilities), object::PREFETCHED_BYTES / 4);
    writeln!(
        out,
        ".text\n.p2alignl 8, {filler:#x}\n.fill {words}, 4, {filler:#x}"
    )?;

    let minor = version.metadata_minor();
    writeln!(out, ".amdgpu_metadata\n---\namdhsa.version: [1, {minor}]")?;
    writeln!(out, "amdhsa.target: '{target_name}'")?;
    let empty_list = if kernels.is_empty() { " []" } else { "" };
    writeln!(out, "amdhsa.kernels:{empty_list}")?;
    for (name, kernel) in kernels {
        metadata(out, &capabilities, name, kernel)?;
    }
    writeln!(out, "...\n.end_amdgpu_metadata")
}

/// Finds the jumps to shared tails. If a kernel cannot be encoded, there are none: the assembler
/// reports the error.
fn jumps(target: Target, kernels: &[(&str, &Kernel)]) -> Vec<Option<Jump>> {
    let encode = |(_, kernel): &(&str, &Kernel)| object::encode(kernel, target);
    match kernels.iter().map(encode).collect::<Result<Vec<_>, _>>() {
        Ok(binaries) => tails::share(&Vec::from_iter(&binaries)),
        Err(_) => vec![None; kernels.len()],
    }
}

fn code(
    out: &mut String,
    capabilities: &Capabilities,
    number: usize,
    name: &str,
    kernel: &Kernel,
    jumps: &[Option<Jump>],
) -> fmt::Result {
    writeln!(
        out,
        ".text\n.protected {name}\n.globl {name}\n.p2align 8\n.type {name},@function\n{name}:"
    )?;
    let label_prefix = &format!("{number}_");
    let printer = Printer {
        capabilities,
        wave_size: kernel.resources.wave_size,
        label_prefix,
    };
    let incoming = || {
        jumps
            .iter()
            .flatten()
            .filter(|jump| jump.dst_kernel == number)
    };
    let mut branches = 0;
    for inst in &kernel.code {
        if inst.op != Op::Label && inst.label().is_some() {
            if let Some(jump) = jumps[number].filter(|jump| jump.from.branches == branches) {
                writeln!(
                    out,
                    "\ts_branch .L{}_tail{}",
                    jump.dst_kernel, jump.to.branches
                )?;
                break;
            }
            if incoming().any(|jump| jump.to.branches == branches) {
                writeln!(out, ".L{number}_tail{branches}:")?;
            }
            branches += 1;
        }
        if inst.op != Op::Label {
            out.push('\t');
        }
        // LLVM 23 needs `v1.l` for a 16-bit operand from gfx11 on, and LLVM 19 needs `v1`.
        if matches!(inst.op, Op::F16ToF32 | Op::F32ToF16)
            && capabilities.encoding >= Encoding::Gfx11
            && let Ok([first, second]) = object::words(inst, capabilities).as_deref()
        {
            write!(out, ".long {first:#x}, {second:#x} // ")?;
        }
        printer.print(out, inst)?;
        out.push('\n');
    }
    writeln!(out, ".size {name}, .-{name}")
}

fn descriptor(
    out: &mut String,
    capabilities: &Capabilities,
    name: &str,
    kernel: &Kernel,
) -> fmt::Result {
    let resources = &kernel.resources;
    let unified = capabilities.has_unified_registers();
    writeln!(out, ".rodata\n.p2align 6\n.amdhsa_kernel {name}")?;
    let mut field = |key: &str, value: u32| writeln!(out, "\t.amdhsa_{key} {value}");
    field("group_segment_fixed_size", resources.lds_bytes)?;
    field("kernarg_size", kernel.arguments.size())?;
    field("user_sgpr_dispatch_ptr", resources.dispatch_packet.into())?;
    field("user_sgpr_kernarg_segment_ptr", 1)?;
    if capabilities.pads_user_scalars {
        let count = capabilities.user_scalars(resources.wave_size, resources.dispatch_packet);
        field("user_sgpr_count", count)?;
    }
    field("system_sgpr_workgroup_id_y", 1)?;
    field("system_sgpr_workgroup_id_z", 1)?;
    field("next_free_vgpr", resources.total_vector_registers(unified))?;
    field("next_free_sgpr", resources.scalar_registers)?;
    field("float_denorm_mode_32", 3)?;
    if unified {
        field("accum_offset", resources.accumulation_offset())?;
    }
    if capabilities.has_wave32() {
        field("wavefront_size32", (resources.wave_size == 32).into())?;
        // LLVM's versions differ in the default.
        field("forward_progress", 0)?;
    }
    writeln!(out, ".end_amdhsa_kernel")
}

fn metadata(
    out: &mut String,
    capabilities: &Capabilities,
    name: &str,
    kernel: &Kernel,
) -> fmt::Result {
    writeln!(out, "- .name: '{name}'\n  .symbol: '{name}.kd'")?;
    for (key, value) in metadata::numbers(kernel, capabilities) {
        writeln!(out, "  {key}: {value}")?;
    }
    writeln!(out, "  .args:")?;
    for slot in kernel.arguments.slots() {
        write!(out, "  - {{.offset: {}, .size: {}", slot.offset, slot.size)?;
        for (key, value) in metadata::kind(slot.argument) {
            write!(out, ", {key}: {value}")?;
        }
        writeln!(out, "}}")?;
    }
    Ok(())
}
