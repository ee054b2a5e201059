//! Translates a kernel to LLVM's machine IR (MIR).
//!
//! `llvm-mc -show-inst` gives each instruction's opcode and operands. The passes want the pseudo
//! opcode from which that one is derived, the implicit operands, and a block for each branch target.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tensile_codegen::Kernel;
use tensile_codegen::capabilities::{Capabilities, Encoding};
use tensile_codegen::isa::{Inst, Op, OpFormat, Printer, SourceOperand};
use tensile_core::Processor;

use crate::support::tools::{self, SID_LLVM};

/// A flag that means nothing to the passes, and tells our instructions from theirs.
pub const OURS: &str = "frame-setup ";

/// Runs a tool on a text, for one processor and wave size.
pub fn run_tool(
    tool: &str,
    flags: &[&str],
    processor: Processor,
    lanes: u32,
    text: &str,
) -> Result<String> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, text)?;
    // LLVM has dropped two processors, whose hazards were gfx942's.
    let processor = match processor {
        Processor::Gfx940 | Processor::Gfx941 => Processor::Gfx942,
        other => other,
    };
    let mut command = Command::new(tools::llvm_version(tool, SID_LLVM)?);
    command.arg(format!("-mcpu={processor}"));
    command.arg(format!("-mattr=+wavefrontsize{lanes},-real-true16"));
    let output = command
        .args(flags)
        .args(["-o", "-"])
        .arg(file.path())
        .output()?;
    // LLVM's verifier prints the whole function before its complaint.
    let printed = String::from_utf8_lossy(&output.stderr);
    let complaint = &printed[printed.find("*** Bad").unwrap_or(0)..];
    let complaint = Vec::from_iter(complaint.lines().take(5)).join("\n");
    ensure!(
        output.status.success(),
        "{tool} failed for {processor}: {complaint}"
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// Returns each kernel's lines of MIR: the starts of blocks, and instructions.
pub fn bodies(processor: Processor, kernels: &[&Kernel]) -> Result<Vec<Vec<String>>> {
    let (capabilities, wave_size) = (&Capabilities::of(processor), kernels[0].resources.wave_size);
    let mut text = String::new();
    for (number, kernel) in kernels.iter().enumerate() {
        let label_prefix = &format!("{number}_");
        let printer = Printer {
            capabilities,
            wave_size,
            label_prefix,
        };
        for inst in &kernel.code {
            printer.print(&mut text, inst)?;
            text.push('\n');
        }
    }
    let flags = ["-triple=amdgcn-amd-amdhsa", "-show-inst"];
    let shown = run_tool("llvm-mc", &flags, processor, wave_size, &text)?;
    let mut shown = shown.split("<MCInst #").skip(1);
    let bodies = kernels
        .iter()
        .map(|x| body(x, capabilities.encoding, &mut shown));
    let bodies = bodies.collect::<Result<_>>()?;
    ensure!(
        shown.next().is_none(),
        "llvm-mc shows too many instructions"
    );
    Ok(bodies)
}

fn body<'a>(
    kernel: &Kernel,
    encoding: Encoding,
    shown: &mut impl Iterator<Item = &'a str>,
) -> Result<Vec<String>> {
    // A label's block has the label's number plus one. Those after branches have later numbers.
    let labels = kernel.code.iter().filter_map(Inst::label);
    let mut last_block = labels.map(|label| label.0 + 1).max().unwrap_or(0);
    let mut lines = vec!["bb.0:".to_owned()];
    for inst in &kernel.code {
        if let (Op::Label, Some(label)) = (inst.op, inst.label()) {
            lines.push(format!("bb.{}:", label.0 + 1));
            continue;
        }
        let shown = shown.next().context("llvm-mc shows too few instructions")?;
        lines.push(instruction(inst, encoding, shown).with_context(|| shown.to_owned())?);
        if inst.label().is_some() {
            last_block += 1;
            lines.push(format!("bb.{last_block}:"));
        }
    }
    Ok(lines)
}

fn instruction(inst: &Inst, encoding: Encoding, shown: &str) -> Option<String> {
    let real = shown.split([' ', '\n', '>']).nth(1)?;
    let operand = |text: &str| match text.split_once('>')?.0.split_once(':')? {
        ("Reg", name) => Some(format!("${}", name.split("_gfx").next()?.to_lowercase())),
        ("Imm", value) => Some(value.to_owned()),
        _ => Some(format!("%bb.{}", inst.label()?.0 + 1)),
    };
    let operands = shown.split("<MCOperand ").skip(1).map(operand);
    let mut operands = operands.collect::<Option<Vec<_>>>()?;
    if let Some(counts) = named_counts(inst) {
        operands = vec![counts];
    }
    let results = match inst.op.format() {
        OpFormat::Vopd | OpFormat::Vop3Carry => 2,
        OpFormat::Vopc => inst.modifiers.long.into(),
        _ => inst.dst.is_some().into(),
    };
    let mut line = Vec::from_iter(operands.drain(..results)).join(", ");
    line += if results > 0 { " = " } else { "" };
    operands.extend(implicit_operands(inst, encoding).map(String::from));
    write!(
        line,
        "{OURS}{} {}",
        pseudo(real, inst.op, encoding),
        operands.join(", ")
    )
    .ok()?;
    // Without this, LLVM must assume that a flat address of gfx8 may lie in LDS.
    if inst.op.format() == OpFormat::Global {
        line += match inst.dst {
            _ if inst.op.is_atomic() => " :: (load store (s32), addrspace 1)",
            Some(_) => " :: (load (s32), addrspace 1)",
            None => " :: (store (s32), addrspace 1)",
        };
    }
    Some(line.trim_end().to_owned())
}

/// Spells the operand of a wait for several counters as `llc` prints it.
fn named_counts(inst: &Inst) -> Option<String> {
    const DEPENDENCIES: [(&str, u32); 5] = [
        ("VaVdst", 0xf000),
        ("VaSdst", 0x0e00),
        ("VmVsrc", 0x001c),
        ("VaVcc", 0x0002),
        ("SaSdst", 0x0001),
    ];
    let counts = match (inst.op, inst.src[0]) {
        (Op::Wait, SourceOperand::Counts(counts)) => {
            vec![("Vmcnt", counts.memory), ("Lgkmcnt", counts.lds)]
        }
        (Op::WaitDependencies, SourceOperand::Imm(bits)) => DEPENDENCIES
            .map(|(name, field)| (name, (bits & field == 0).then_some(0)))
            .into(),
        _ => return None,
    };
    let named = counts
        .into_iter()
        .filter_map(|(name, count)| Some(format!("{name}_{}", count?)));
    Some(format!(".{}", Vec::from_iter(named).join("_")))
}

fn implicit_operands(inst: &Inst, encoding: Encoding) -> impl Iterator<Item = &'static str> {
    use OpFormat::*;
    let (format, is_short) = (inst.op.format(), !inst.modifiers.long);
    let computes = inst.op.is_vector_alu() || format == Matrix;
    [
        ("implicit-def $scc", matches!(format, Sop2 | Sopc)),
        ("implicit-def $vcc", format == Vopc && is_short),
        (
            "implicit $scc",
            matches!(inst.op, Op::SAddCarry | Op::SSelect | Op::BranchIf),
        ),
        ("implicit $vcc", inst.op == Op::Select && is_short),
        ("implicit $mode", computes),
        ("implicit $m0", format == Ds && encoding == Encoding::Gfx8),
        ("implicit $exec", computes || matches!(format, Ds | Global)),
        (
            "implicit $flat_scr",
            format == Global && encoding == Encoding::Gfx8,
        ),
    ]
    .into_iter()
    .filter_map(|(operand, applies)| applies.then_some(operand))
}

/// The parts of names that LLVM changed for later encodings, with those of the pseudo opcodes.
const RENAMED: &[(&str, &str)] = &[
    ("S_LOAD_B32", "S_LOAD_DWORD"),
    ("S_LOAD_B64", "S_LOAD_DWORDX2"),
    ("S_LOAD_B128", "S_LOAD_DWORDX4"),
    ("V_CVT_F32_F16V_", "V_"),
    ("V_CVT_F16_F32V_", "V_"),
    ("V_MED3_NUM", "V_MED3"),
    ("V_ADD_NC", "V_ADD"),
    ("V_SUB_NC", "V_SUB"),
    ("V_ADD_CO_CI", "V_ADDC"),
    ("V_ADDC_CO", "V_ADDC"),
    ("V_MAD_CO", "V_MAD"),
    ("V_DOT2ACC", "V_DOT2C"),
];

/// Returns the pseudo opcode behind a real one.
fn pseudo(real: &str, op: Op, encoding: Encoding) -> String {
    // Dual issue has no pseudo opcodes.
    if op.format() == OpFormat::Vopd {
        return real.to_owned();
    }
    let end = real.find("_gfx").or(real.find("_vi")).unwrap_or(real.len());
    let rename = |name: String, (new, old): &(&str, &str)| name.replace(new, old);
    let name = RENAMED.iter().fold(real[..end].to_owned(), rename);
    let suffix = match op.format() {
        _ if name.ends_with("_e64") || name.ends_with("_D16_HI") => "",
        OpFormat::Matrix if real.ends_with("_vcd") => "_vgprcd_e64",
        OpFormat::Matrix if encoding == Encoding::Gfx9 => "_e64",
        OpFormat::Vop3 | OpFormat::Vop3Carry => "_e64",
        // These are newer than the instructions that read M0, so they have only one pseudo opcode.
        _ if matches!(op, Op::LdsReadTransposed8 | Op::LdsReadTransposed16) => "",
        OpFormat::Ds if encoding > Encoding::Gfx8 && op != Op::ReadOtherLane => "_gfx9",
        _ if matches!(op, Op::ReadAccumulator | Op::WriteAccumulator) => "_e64",
        _ => "",
    };
    match op {
        Op::AddCarryOut => "V_ADD_CO_U32_e64".to_owned(),
        Op::SubCarryOut => "V_SUB_CO_U32_e64".to_owned(),
        _ => name + suffix,
    }
}
