//! Legalises instructions: chooses an encoding, and moves the sources that it cannot hold.

use super::KernelBuilder;
use crate::capabilities::{Capabilities, Encoding};
use crate::isa::{Inst, Op, OpFormat, Reg, RegFile, SourceOperand};

fn is_vector(operand: SourceOperand) -> bool {
    matches!(operand, SourceOperand::Reg(reg) if reg.file != RegFile::Scalar)
}

fn is_vcc(reg: Option<Reg>) -> bool {
    reg.is_some_and(|reg| reg.index == Reg::VCC)
}

impl KernelBuilder {
    pub(super) fn legalise(&mut self, inst: &mut Inst) {
        let format = inst.op.format();
        if matches!(format, OpFormat::Sop2 | OpFormat::Sopc)
            && inst.src[0].is_literal()
            && inst.src[1].is_literal()
        {
            inst.src[0] = self.make(Op::SMov, inst.src[0]).into();
        }
        if inst.op.is_vector_alu() {
            self.choose_operation(inst);
            let long = self.choose_length(inst);
            self.limit_scalar_sources(inst, long);
        }
    }

    fn choose_operation(&self, inst: &mut Inst) {
        let (op, dst, src) = (&mut inst.op, inst.dst, &mut inst.src);
        let Capabilities { encoding, fmac, .. } = self.capabilities;
        let short_dots = self.capabilities.has_short_dot_products();
        match *op {
            Op::Add if encoding == Encoding::Gfx8 => *op = Op::AddCarryOut,
            Op::Sub if encoding == Encoding::Gfx8 => *op = Op::SubCarryOut,
            _ => {}
        }
        let accumulating = match *op {
            Op::FmaF32 if fmac => Op::FmacF32,
            Op::DotF16 if short_dots => Op::ShortDotF16,
            Op::DotI8 if short_dots && encoding < Encoding::Gfx11 => Op::ShortDotI8,
            _ => return,
        };
        if inst.modifiers.negate == 0 && src[2].reg() == dst {
            (*op, src[2]) = (accumulating, SourceOperand::None);
        }
    }

    /// Returns whether the instruction takes the long encoding.
    fn choose_length(&self, inst: &mut Inst) -> bool {
        use Op::*;
        let commutes = matches!(
            inst.op,
            Add | Mul24 | Min | Max | And | Or | Xor | AddF32 | MulF32 | FmacF32
        );
        if commutes && !is_vector(inst.src[1]) && is_vector(inst.src[0]) {
            inst.src.swap(0, 1);
        }
        inst.modifiers.long = match inst.op.format() {
            // From gfx11 on, the short form takes a register's top bit to mean its high half.
            OpFormat::Vop1 => {
                matches!(inst.op, F16ToF32 | F32ToF16 | F8PairToF32 | Bf8PairToF32)
                    && self.capabilities.encoding >= Encoding::Gfx11
            }
            OpFormat::Vop2 => {
                !is_vector(inst.src[1]) || inst.op == Select && !is_vcc(inst.src[2].reg())
            }
            OpFormat::Vopc => !is_vector(inst.src[1]) || !is_vcc(inst.dst),
            _ => return true,
        };
        inst.modifiers.long
    }

    fn limit_scalar_sources(&mut self, inst: &mut Inst, long: bool) {
        let rdna = self.capabilities.encoding >= Encoding::Gfx10;
        let mut free_ports = 1 + u32::from(rdna);
        let mut literal_fits = rdna || !long;
        // Backwards, since a mask or a carry comes last and cannot move to a vector register.
        for source in inst.src.iter_mut().rev() {
            let scalar = source.reg().filter(|reg| reg.file == RegFile::Scalar);
            if scalar.is_none() && !source.is_literal() {
                continue;
            }
            if free_ports == 0 {
                *source = match scalar {
                    Some(reg) => self.in_file(RegFile::Vector, reg).into(),
                    None => self.make(Op::Mov, *source).into(),
                };
                continue;
            }
            free_ports -= 1;
            if source.is_literal() && !std::mem::take(&mut literal_fits) {
                *source = self.make(Op::SMov, *source).into();
            }
        }
    }
}
