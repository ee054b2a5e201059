//! Decodes the vector ALU's encodings. Each is first read into [`VopFields`], from which one function
//! builds the operation.

use super::operand::{DPP8, DPP8_ALL, DPP16, LITERAL, SDWA, VECTOR};
use super::{Decoder, field, illegal, unsupported};
use crate::alu::{Placement, Select, Shuffle, Type, UnusedBits, VectorAlu, VectorOp, VectorSource};
use crate::fault::Result;
use crate::isa::register::{A0, EXEC, Register, Span, V0, VCC};
use crate::isa::{
    Alu, Generation, InstFormat, OpKind, Opcode, Semantics, SrcOperand, contains_any,
};

/// The operand fields of an encoding. Each modifier has one bit per source.
#[derive(Default)]
pub(super) struct VopFields {
    pub sources: [u32; 3],
    /// The code of a vector register, counted from 0, or of a scalar one.
    pub destination: u32,
    /// The codes of the lane masks that are read and written.
    mask_in: u32,
    mask_out: u32,
    abs: u32,
    neg: u32,
    neg_high: u32,
    /// Bit 3 is for the destination.
    pub op_sel: u32,
    /// Present in the packed encoding.
    op_sel_high: Option<u32>,
    /// The value of a [`Type::Modifier`] source.
    modifier: u32,
    clamp: bool,
    scales_output: bool,
    /// Whether the top bit of a 16-bit operand's register number picks the upper half.
    half_registers: bool,
    /// The sub-word selects of SDWA.
    selects: [Option<Select>; 3],
    placement: Option<Placement>,
    shuffle: Option<Box<Shuffle>>,
}

impl VopFields {
    fn short(first: u32, second: u32, destination: u32) -> VopFields {
        let (mask_in, mask_out) = (VCC.into(), VCC.into());
        VopFields {
            sources: [first, VECTOR + second, 0],
            destination,
            mask_in,
            mask_out,
            ..VopFields::default()
        }
    }
}

impl Decoder {
    pub(super) fn vop_32bit(&mut self, encoding: InstFormat) -> Result<OpKind> {
        let number = match encoding {
            InstFormat::Vop1 => 9..17,
            InstFormat::Vop2 => 25..31,
            _ => 17..25,
        };
        let opcode = self.opcode(encoding, number)?;
        let mut fields = VopFields::short(self.field(0..9), self.field(9..17), self.field(17..25));
        fields.half_registers = self.isa.generation >= Generation::Gfx11;
        if fields.sources[0] == SDWA && self.isa.generation < Generation::Gfx11 {
            self.sdwa(&mut fields, encoding == InstFormat::Vopc)?;
        } else if fields.sources[0] == DPP16 {
            let bit = |at: u32| self.trailing >> at & 1;
            (fields.neg, fields.abs) = (bit(20) | bit(22) << 1, bit(21) | bit(23) << 1);
        }
        self.vector(opcode, fields)
    }

    fn vop3_fields(&self) -> VopFields {
        VopFields {
            sources: [self.field(32..41), self.field(41..50), self.field(50..59)],
            destination: self.field(0..8),
            mask_in: self.field(50..59),
            neg: self.field(61..64),
            clamp: self.flag(15),
            ..VopFields::default()
        }
    }

    pub(super) fn vop3(&mut self) -> Result<OpKind> {
        let opcode = self.opcode(InstFormat::Vop3, 16..26)?;
        let mut fields = self.vop3_fields();
        match opcode.semantics(self.isa) {
            Semantics::Scalar(alu) => return self.scalar_in_vector_alu(alu),
            Semantics::Vector(alu) if alu.has_bit && alu.result != Type::Bit => {
                fields.mask_out = self.field(8..15)
            }
            _ => {
                (fields.mask_out, fields.abs, fields.op_sel) =
                    (fields.destination, self.field(8..11), self.field(11..15))
            }
        }
        if self.name.starts_with("v_bitop3") {
            fields.modifier = self.field(59..61) << 6 | fields.abs << 3 | fields.neg;
            (fields.abs, fields.neg) = (0, 0);
        } else {
            fields.scales_output = self.field(59..61) != 0;
        }
        if self.isa.is_gfx12() && matches!(self.name, "v_cvt_f32_fp8" | "v_cvt_f32_bf8") {
            let shift = 16 * (fields.op_sel & 1) + 4 * (fields.op_sel & 2);
            fields.selects[0] = Some(Select::field(shift, 8, false));
        }
        if self.name.starts_with("v_cvt_scalef32") && self.name.ends_with("fp4") {
            fields.selects[0] = Some(Select::field(8 * (fields.op_sel & 3), 8, false));
            fields.op_sel = 0;
        }
        if self.name.starts_with("v_div_fmas") {
            fields.mask_in = VCC.into();
        }
        self.vector(opcode, fields)
    }

    pub(super) fn vop3p(&mut self) -> Result<OpKind> {
        let scales = self.block_scales()?;
        let opcode = self.opcode(InstFormat::Vop3p, 16..23)?;
        let mut fields = self.vop3_fields();
        if let Semantics::Matrix(shape) = opcode.semantics(self.isa) {
            return Ok(OpKind::Alu(Alu::Matrix(
                self.matrix(shape, &fields, scales)?,
            )));
        }
        fields.op_sel = self.field(11..14);
        fields.op_sel_high = Some(self.field(59..61) | self.field(14..15) << 2);
        fields.neg_high = self.field(8..11);
        if self.name.contains("_mix") {
            fields.abs = std::mem::take(&mut fields.neg_high);
            fields.op_sel |= u32::from(self.name.contains("mixhi")) << 3;
        } else if self.name.contains("_iu") {
            fields.modifier = std::mem::take(&mut fields.neg);
        }
        self.vector(opcode, fields)
    }

    pub(super) fn dual(&mut self) -> Result<OpKind> {
        let first_destination = self.field(56..64);
        let second_destination = self.field(49..56) << 1 | !first_destination & 1;
        let mut half = |number, at: u32, destination| {
            let (first, second) = (self.field(at..at + 9), self.field(at + 9..at + 17));
            let fields = VopFields::short(first, second, destination);
            match self.opcode(InstFormat::Vopd, number)?.semantics(self.isa) {
                Semantics::Vector(alu) => Ok((self.per_lane(alu, fields)?, self.name)),
                _ => Err(unsupported("this instruction")),
            }
        };
        let (second, second_name) = half(17..22, 32, second_destination)?;
        let (first, _) = half(22..26, 0, first_destination)?;
        self.second_name = Some(second_name);
        if self.lanes != 32 {
            return Err(illegal("dual issue needs waves of 32 lanes"));
        }
        Ok(OpKind::Alu(Alu::Dual(Box::new([first, second]))))
    }

    fn sdwa(&self, fields: &mut VopFields, compares: bool) -> Result {
        let word = u64::from(self.trailing);
        let part = |code: u32| match code {
            ..4 => Ok((8 * code, 8)),
            4 | 5 => Ok((16 * (code - 4), 16)),
            6 => Ok((0, 32)),
            _ => Err(illegal("it selects no part of a register")),
        };
        let registers = [field(word, 0..8), fields.sources[1] - VECTOR];
        for (position, at) in [(0, 16), (1, 24)] {
            let bit = |offset: u32| field(word, at + offset..at + offset + 1);
            let (shift, bits) = part(field(word, at..at + 3))?;
            fields.selects[position] =
                (bits < 32).then_some(Select::field(shift, bits, bit(3) != 0));
            fields.neg |= bit(4) << position;
            fields.abs |= bit(5) << position;
            fields.sources[position] = registers[position] + VECTOR * (1 - bit(7));
        }
        if !compares {
            let (shift, bits) = part(field(word, 8..11))?;
            let rest = [
                UnusedBits::Zero,
                UnusedBits::Sign,
                UnusedBits::Keep,
                UnusedBits::Keep,
            ][field(word, 11..13) as usize];
            fields.placement = Some(if bits < 32 {
                Placement::Field { shift, bits, rest }
            } else {
                Placement::Whole
            });
            (fields.clamp, fields.scales_output) =
                (field(word, 13..14) != 0, field(word, 14..16) != 0);
        } else if field(word, 15..16) != 0 {
            fields.mask_out = field(word, 8..15);
        }
        Ok(())
    }

    fn vector(&mut self, opcode: &'static Opcode, mut fields: VopFields) -> Result<OpKind> {
        let Semantics::Vector(alu) = opcode.semantics(self.isa) else {
            return self.cross_lane(&fields);
        };
        if self.has_trailing && matches!(fields.sources[0], DPP8 | DPP8_ALL | DPP16) {
            fields.shuffle = Some(Box::new(self.shuffle(fields.sources[0])?));
            fields.sources[0] = VECTOR + (self.trailing & 0xff);
        }
        Ok(OpKind::Alu(Alu::Vector(self.per_lane(alu, fields)?)))
    }

    fn per_lane(&mut self, alu: &'static VectorAlu, mut fields: VopFields) -> Result<VectorOp> {
        let is_float = matches!(
            alu.result,
            Type::Half | Type::Float | Type::Double | Type::PackedHalf | Type::PackedFloat
        );
        let alu = match &alu.saturating {
            Some(saturating) if fields.clamp => saturating,
            None if fields.clamp && !is_float && alu.result != Type::Bit => {
                return Err(unsupported("`clamp` here"));
            }
            _ => alu,
        };
        if fields.scales_output {
            return Err(unsupported("output modifiers"));
        }
        self.imply_operands(alu, &mut fields);
        let mut sources = [VectorSource::plain(SrcOperand::ZERO, Type::Int32); 4];
        for (position, &kind) in alu.sources.iter().enumerate() {
            sources[position] = self.source(&fields, position, kind)?;
        }
        self.read_exec();
        let mut op = VectorOp::new(alu, &sources[..alu.sources.len()], fields.shuffle.take());
        op.clamp = fields.clamp && is_float;
        if alu.result != Type::Bit {
            let accumulator = matches!(self.name, "v_accvgpr_write_b32" | "v_accvgpr_mov_b32");
            let first = fields.destination as Register + if accumulator { A0 } else { V0 };
            self.writes.push(Span::new(first, alu.result.words()));
            // Under DPP, a lane without a source keeps its value.
            let kept = alu.result.words() * u16::from(op.shuffle.is_some());
            self.reads.push(Span::new(first, kept));
            op.destination = Some(first);
            op.placement = fields
                .placement
                .unwrap_or_else(|| self.placement(alu.result, fields.op_sel));
            op.selects_destination = matches!(op.placement, Placement::Field { shift, .. } if shift > 0 || fields.placement.is_some());
        }
        op.sets_exec = self.name.starts_with("v_cmpx");
        if alu.has_bit && !(op.sets_exec && self.isa.is_rdna()) {
            op.mask = Some(self.write_scalar(fields.mask_out, self.mask(0).len)?);
        }
        if op.sets_exec {
            self.writes.push(self.mask(EXEC));
        }
        Ok(op)
    }

    /// Fills in the operands that follow from the mnemonic or the types.
    fn imply_operands(&self, alu: &VectorAlu, fields: &mut VopFields) {
        let mut words = self.name.split('_');
        let stem = words
            .find(|word| !["v", "dual", "pk"].contains(word))
            .unwrap_or_default();
        let [first, second, _] = fields.sources;
        match stem {
            "madmk" | "fmamk" => fields.sources = [first, LITERAL, second],
            "madak" | "fmaak" => fields.sources[2] = LITERAL,
            "accvgpr" if !self.name.contains("write") && first >= VECTOR => {
                fields.sources[0] += u32::from(A0 - V0)
            }
            _ if stem.ends_with("mac") || stem.starts_with("dot") && stem.ends_with('c') => {
                fields.sources[2] = VECTOR + fields.destination;
                fields.op_sel = fields.op_sel & !4 | fields.op_sel >> 1 & 4;
            }
            _ => {}
        }
        if fields.half_registers {
            for (position, (code, kind)) in fields.sources.iter_mut().zip(&alu.sources).enumerate()
            {
                if kind.is_16_bit() && *code >= VECTOR + 128 {
                    *code -= 128;
                    fields.op_sel |= 1 << position;
                }
            }
            if alu.result.is_16_bit() && fields.destination >= 128 {
                fields.destination -= 128;
                fields.op_sel |= 8;
            }
        }
    }

    fn source(&mut self, fields: &VopFields, position: usize, kind: Type) -> Result<VectorSource> {
        match kind {
            Type::Bit => return Ok(VectorSource::plain(self.read(fields.mask_in, kind)?, kind)),
            Type::Lane | Type::Modifier => {
                let operand = SrcOperand::Constant(fields.modifier.into());
                return Ok(VectorSource::plain(operand, kind));
            }
            _ => {}
        }
        let bit = |bits: u32| bits >> position & 1 != 0;
        let (upper, packed) = (bit(fields.op_sel), fields.op_sel_high.map(bit));
        let select = match (kind, packed) {
            (Type::PackedHalf | Type::PackedInt16 | Type::PackedFloat, Some(high)) => {
                Select::Packed([upper, high])
            }
            (Type::Float, Some(true)) if self.name.contains("_mix") => Select::Widened {
                shift: 16 * u32::from(upper),
            },
            _ if kind.is_16_bit() && upper => Select::field(16, 16, false),
            _ => fields.selects[position].unwrap_or(Select::Whole),
        };
        let code = fields.sources[position];
        self.has_trailing |= code == LITERAL && self.name.starts_with("v_dual");
        let is_widened = matches!(select, Select::Widened { .. });
        let operand = self.read(code, if is_widened { Type::Half } else { kind })?;
        let (sign, high_sign): (u64, u64) = match kind {
            Type::PackedHalf | Type::PackedInt16 => (1 << 15, 1 << 31),
            Type::PackedFloat => (1 << 31, 1 << 63),
            _ if kind.is_16_bit() => (1 << 15, 0),
            _ => (1 << (32 * kind.words() - 1), 0),
        };
        let when = |bits: u32, sign: u64| if bit(bits) { sign } else { 0 };
        let flip = when(fields.neg, sign) | when(fields.neg_high, high_sign);
        Ok(VectorSource {
            operand,
            kind,
            select,
            clear: when(fields.abs, sign),
            flip,
        })
    }

    /// Returns the part of the destination that receives a result, without SDWA.
    fn placement(&self, result: Type, op_sel: u32) -> Placement {
        if self.name.starts_with("v_cvt_sr_") {
            return Placement::preserving(8 * (op_sel >> 2), 8);
        }
        if !result.is_16_bit() {
            return Placement::Whole;
        }
        // On gfx9 only the multiply-adds and the instructions that it introduced keep the other half.
        let keeping = [
            "mad", "mac", "fma", "3_", "fixup", "_pk_", "add_i16", "sub_i16",
        ];
        let keeps = match self.isa.generation {
            Generation::Gfx8 => false,
            Generation::Gfx9 => contains_any(self.name, &keeping) && !self.name.contains("legacy"),
            Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => true,
        };
        match keeps {
            true => Placement::preserving(2 * (op_sel & 8), 16),
            false => Placement::Whole,
        }
    }
}
