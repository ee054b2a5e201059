//! Prints instructions in the syntax of LLVM's assembler.

use std::fmt::{self, Write};

use super::{Inst, MatrixInput, MatrixOp, Op, OpFormat, Reg, RegFile, SourceOperand};
use crate::capabilities::{Capabilities, Encoding};

/// Prints the instructions of one kernel.
pub struct Printer<'a> {
    /// The target.
    pub capabilities: &'a Capabilities,
    /// Lanes in a wave.
    pub wave_size: u32,
    /// Keeps this kernel's labels apart from those of others in the same file.
    pub label_prefix: &'a str,
}

impl Printer<'_> {
    /// Writes one instruction, without a line end.
    pub fn print(&self, out: &mut String, inst: &Inst) -> fmt::Result {
        if inst.op == Op::Label {
            self.operand(out, inst.src[0])?;
            return out.write_char(':');
        }
        let format = inst.op.format();
        if format == OpFormat::Vopd {
            return self.dual(out, inst);
        }
        self.mnemonic(out, inst)?;
        let mut separator = " ";
        let mut next = |out: &mut String| out.push_str(std::mem::replace(&mut separator, ", "));
        if let Some(dst) = inst.dst {
            next(out);
            register(out, dst)?;
        }
        if format == OpFormat::Vop3Carry {
            next(out);
            register(
                out,
                Reg::new(RegFile::Scalar, Reg::VCC, self.wave_size / 32),
            )?;
        }
        if format == OpFormat::Sopk {
            next(out);
            out.push_str("null");
        }
        for (index, &source) in inst.src.iter().enumerate() {
            if source != SourceOperand::None {
                next(out);
                if format == OpFormat::Vop3 && inst.modifiers.negate >> index & 1 == 1 {
                    out.push('-');
                }
                self.operand(out, source)?;
            }
        }
        self.modifiers(out, inst)
    }

    fn dual(&self, out: &mut String, inst: &Inst) -> fmt::Result {
        let name = inst.op.name(self.capabilities.encoding);
        for (separator, half) in ["", " :: "].into_iter().zip(inst.halves()) {
            let [dst, x, y] = half.map(|reg| reg.index);
            write!(out, "{separator}{name} v{dst}, v{x}, v{y}")?;
        }
        Ok(())
    }

    fn mnemonic(&self, out: &mut String, inst: &Inst) -> fmt::Result {
        let (encoding, matrix) = (self.capabilities.encoding, self.capabilities.matrix);
        if let (Op::Matrix(op), Some(unit)) = (inst.op, matrix) {
            let stem = if inst.has_scales() {
                "_mfma_scale"
            } else {
                "_mfma"
            };
            return out.write_str(&op.name(unit).replace("_mfma", stem));
        }
        let (prefix, suffix) = match inst.op.format() {
            OpFormat::Global if encoding == Encoding::Gfx8 => ("flat_", ""),
            OpFormat::Global => ("global_", ""),
            _ if inst.op == Op::ReadFirstLane => ("", ""),
            _ if inst.modifiers.source_byte.is_some() => ("", "_sdwa"),
            _ if matches!(inst.op, Op::ShortDotF16 | Op::ShortDotI8) => ("", ""),
            OpFormat::Vop1 | OpFormat::Vop2 | OpFormat::Vopc if !inst.modifiers.long => {
                ("", "_e32")
            }
            OpFormat::Vop1 | OpFormat::Vop2 | OpFormat::Vopc | OpFormat::Vop3Carry => ("", "_e64"),
            _ => ("", ""),
        };
        out.extend([prefix, inst.op.name(encoding), suffix]);
        Ok(())
    }

    fn operand(&self, out: &mut String, operand: SourceOperand) -> fmt::Result {
        match operand {
            SourceOperand::None => Ok(()),
            SourceOperand::Reg(reg) => register(out, reg),
            SourceOperand::Imm(bits) if operand.is_literal() => write!(out, "{bits:#x}"),
            SourceOperand::Imm(bits) => write!(out, "{}", bits as i32),
            SourceOperand::Label(label) => write!(out, ".L{}{}", self.label_prefix, label.0),
            SourceOperand::Counts(counts) => match (counts.memory, counts.lds) {
                (Some(memory), Some(lds)) => write!(out, "vmcnt({memory}) lgkmcnt({lds})"),
                (Some(memory), None) => write!(out, "vmcnt({memory})"),
                (None, lds) => write!(
                    out,
                    "lgkmcnt({})",
                    lds.unwrap_or(self.capabilities.max_wait_counts()[1])
                ),
            },
        }
    }

    fn modifiers(&self, out: &mut String, inst: &Inst) -> fmt::Result {
        let modifiers = inst.modifiers;
        let format = inst.op.format();
        if format == OpFormat::Global
            && inst.src[2] == SourceOperand::None
            && self.capabilities.has_global_instructions()
        {
            out.push_str(", off");
        }
        if let Some(byte) = modifiers.source_byte {
            match inst.op {
                Op::F8PairToF32 | Op::Bf8PairToF32 => write!(out, " src0_sel:WORD_{}", byte / 2)?,
                _ => write!(out, " src0_sel:BYTE_{byte}")?,
            }
        }
        if format == OpFormat::Smem {
            write!(out, ", {:#x}", modifiers.offset)?;
        } else if modifiers.offset != 0 {
            write!(out, " offset:{}", modifiers.offset)?;
        }
        if let Op::Matrix(MatrixOp {
            input: MatrixInput::Narrow(formats),
            ..
        }) = inst.op
        {
            let [first, second] = modifiers.scale_bytes;
            mask(out, "op_sel", first & 1 | (second & 1) << 1, 0)?;
            mask(
                out,
                "op_sel_hi",
                first >> 1 | second & 2,
                if inst.has_scales() { 7 } else { 0 },
            )?;
            for (name, code) in ["cbsz", "blgp"]
                .into_iter()
                .zip(formats.map(|x| x as u8))
                .filter(|x| x.1 > 0)
            {
                write!(out, " {name}:{code}")?;
            }
        } else if format == OpFormat::Vop1 && modifiers.low_from_high != 0 {
            out.push_str(" op_sel:[1,0]");
        } else if format == OpFormat::Vop3 {
            // Conversions have two sources, so the destination's bit comes third.
            mask(
                out,
                "op_sel",
                modifiers.low_from_high & 3 | (modifiers.low_from_high >> 3) << 2,
                0,
            )?;
        } else if matches!(format, OpFormat::Vop3p | OpFormat::Matrix) {
            match (modifiers.index_set, self.capabilities.encoding) {
                (0, _) => {}
                (set, Encoding::Gfx9) => write!(out, " abid:{set}")?,
                (set, _) => write!(out, " index_key:{set}")?,
            }
            mask(out, "op_sel", modifiers.low_from_high, 0)?;
            mask(out, "op_sel_hi", !modifiers.high_from_low & 7, 7)?;
            mask(out, "neg_lo", modifiers.negate, 0)?;
        }
        if format == OpFormat::Global && self.capabilities.encoding >= Encoding::Gfx12 {
            return hints(out, inst);
        }
        let cache = modifiers.cache;
        let names = if self.capabilities.has_scope_bits() {
            [" sc0", " nt", " sc1"]
        } else {
            [" glc", "", " slc"]
        };
        let set = names
            .into_iter()
            .zip([cache.coherent, cache.streaming, cache.system]);
        out.extend(set.filter_map(|(name, on)| on.then_some(name)));
        Ok(())
    }
}

fn hints(out: &mut String, inst: &Inst) -> fmt::Result {
    let hints = inst.hints();
    if hints.non_temporal || hints.returns {
        let access = match inst.dst {
            _ if inst.op.is_atomic() => "ATOMIC",
            Some(_) => "LOAD",
            None => "STORE",
        };
        write!(out, " th:TH_{access}")?;
    }
    let words = [
        (hints.non_temporal, "_NT"),
        (hints.returns, "_RETURN"),
        (hints.device_scope, " scope:SCOPE_DEV"),
    ];
    out.extend(words.iter().filter_map(|&(on, word)| on.then_some(word)));
    Ok(())
}

fn mask(out: &mut String, name: &str, bits: u8, default: u8) -> fmt::Result {
    if bits == default {
        return Ok(());
    }
    let [x, y, z] = [bits & 1, bits >> 1 & 1, bits >> 2 & 1];
    write!(out, " {name}:[{x},{y},{z}]")
}

fn register(out: &mut String, reg: Reg) -> fmt::Result {
    let file = match (reg.file, reg.index, reg.len) {
        (RegFile::Scalar, Reg::VCC, 1) => return out.write_str("vcc_lo"),
        (RegFile::Scalar, Reg::VCC, _) => return out.write_str("vcc"),
        (RegFile::Scalar, Reg::EXEC, 1) => return out.write_str("exec_lo"),
        (RegFile::Scalar, Reg::EXEC, _) => return out.write_str("exec"),
        (RegFile::Scalar, Reg::M0, _) => return out.write_str("m0"),
        (RegFile::Scalar, Reg::TRAP..Reg::M0, _) => {
            return write!(out, "ttmp{}", reg.index - Reg::TRAP);
        }
        (RegFile::Scalar, ..) => 's',
        (RegFile::Vector, ..) => 'v',
        (RegFile::Accumulation, ..) => 'a',
    };
    match reg.len {
        1 => write!(out, "{file}{}", reg.index),
        _ => write!(out, "{file}[{}:{}]", reg.index, reg.index + reg.words() - 1),
    }
}
