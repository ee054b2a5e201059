//! Decodes MFMA and WMMA, which use the VOP3P encoding with their own modifier bits.

use tensile_core::Family;

use super::operand::VECTOR;
use super::vector::VopFields;
use super::{Decoder, illegal, unsupported};
use crate::alu::{MatrixElement, MatrixMulOp, MatrixShape, ScaleByte, Type};
use crate::fault::Result;
use crate::isa::register::{A0, Register, Span, V0};
use crate::isa::{Isa, SrcOperand};

/// Whether two words, 8 bytes apart, start the halves of a scaled MFMA: the scales, and the product.
pub(super) fn starts_with_scales(isa: Isa, first: u32, third: u32) -> bool {
    isa.family == Family::Cdna4 && first >> 16 == 0xd3ac && matches!(third >> 16, 0xd3ad | 0xd3ae)
}

impl Decoder {
    /// Decodes the first half of a scaled MFMA, and leaves the second to be decoded.
    pub(super) fn block_scales(&mut self) -> Result<Option<[ScaleByte; 2]>> {
        if self.fixed_size != 16 {
            return Ok(None);
        }
        let scale = |input: u32| {
            let number = self
                .field(32 + 9 * input..41 + 9 * input)
                .checked_sub(VECTOR);
            let number =
                number.ok_or_else(|| unsupported("a scale outside the vector registers"))?;
            let byte = u32::from(self.flag(11 + input)) | u32::from(self.flag(59 + input)) << 1;
            Ok(ScaleByte {
                register: V0 + number as Register,
                shift: 8 * byte,
            })
        };
        let scales = [scale(0)?, scale(1)?];
        self.bits >>= 64;
        Ok(Some(scales))
    }

    pub(super) fn matrix(
        &mut self,
        shape: &'static MatrixShape,
        fields: &VopFields,
        scales: Option<[ScaleByte; 2]>,
    ) -> Result<MatrixMulOp> {
        let shape = match shape.takes_formats {
            true => MatrixShape::with_formats(shape.size, [self.field(8..11), self.field(61..64)])
                .ok_or_else(|| illegal("`cbsz` or `blgp` names no format"))?,
            false => shape,
        };
        let file = |accumulator: bool| {
            if accumulator && !shape.is_wmma {
                A0
            } else {
                V0
            }
        };
        let input = |position: usize| match fields.sources[position].checked_sub(VECTOR) {
            Some(number) => Ok(Span::new(
                file(self.flag(59 + position as u32)) + number as Register,
                shape.input_words(position, self.lanes),
            )),
            None => Err(illegal("A and B must be in vector registers")),
        };
        let inputs = [input(0)?, input(1)?];
        let results = file(self.flag(15) || self.isa.family == Family::Cdna1);
        let result = Span::new(
            results + fields.destination as Register,
            shape.output_words(self.lanes),
        );
        let indices = shape
            .is_sparse
            .then(|| self.indices(shape, fields))
            .transpose()?;
        let addend = match (fields.sources[2], shape.output) {
            _ if shape.is_sparse => SrcOperand::Vector(result.first),
            (code @ VECTOR.., _) => SrcOperand::Vector(results + (code - VECTOR) as Register),
            (code, MatrixElement::F64) => SrcOperand::Constant(self.constant(code, Type::Double)?),
            (code, MatrixElement::F16) => {
                SrcOperand::Constant(self.constant(code, Type::Half)? * 0x1_0001)
            }
            (code, MatrixElement::Bf16) => {
                SrcOperand::Constant((self.constant(code, Type::Float)? >> 16) * 0x1_0001)
            }
            (code, _) => SrcOperand::Constant(self.constant(code, Type::Float)?),
        };
        for span in [inputs[0], inputs[1], addend.span(result.len)] {
            self.reads.push(span);
        }
        self.writes.push(result);
        let op = MatrixMulOp {
            shape,
            inputs,
            addend,
            result,
            broadcast: (0, 0),
            lane_pattern: 0,
            signs: [61, 62, 63].map(|bit| self.flag(bit)),
            half: 0,
            saturate: false,
            scales,
            indices,
        };
        op.further_inputs().for_each(|span| self.reads.push(span));
        if shape.takes_formats {
            if self.field(11..15) != u32::from(scales.is_some()) {
                return Err(illegal("`abid` must be 1 with scales, and 0 without"));
            }
            if scales.is_some() {
                self.name = match shape.size {
                    16 => "v_mfma_scale_f32_16x16x128_f8f6f4",
                    _ => "v_mfma_scale_f32_32x32x64_f8f6f4",
                };
            }
            Ok(MatrixMulOp {
                signs: [false; 3],
                ..op
            })
        } else if shape.is_wmma {
            self.wmma_modifiers(op)
        } else if shape.is_sparse {
            let signs = [matches!(shape.output, MatrixElement::Int { .. }); 3];
            Ok(MatrixMulOp { signs, ..op })
        } else {
            self.mfma_modifiers(op)
        }
    }

    /// Returns the register with a sparse A's indices, and the first bit of the set that is used.
    fn indices(&self, shape: &MatrixShape, fields: &VopFields) -> Result<(Register, u32)> {
        let number = fields.sources[2].checked_sub(VECTOR);
        let number = number.ok_or_else(|| illegal("the indices must be in a vector register"))?;
        // `index_key` names the set, or `abid` if `cbsz` is 0.
        let set = match shape.is_wmma || self.field(8..10) == 0 {
            true => self.field(11..13),
            false => 0,
        };
        let bits = (shape.size * shape.k / self.lanes) as u32;
        Ok((V0 + number as Register, set * bits % 32))
    }

    fn wmma_modifiers(&self, op: MatrixMulOp) -> Result<MatrixMulOp> {
        let is_integer = matches!(op.shape.output, MatrixElement::Int { .. });
        if !is_integer && self.field(8..11) != self.field(61..64) & 3 {
            return Err(unsupported("negating half of a matrix"));
        }
        if op.inputs.iter().any(|input| input.overlaps(op.result)) {
            return Err(illegal("its result overlaps A or B"));
        }
        let narrow = matches!(op.shape.output, MatrixElement::F16 | MatrixElement::Bf16);
        Ok(MatrixMulOp {
            half: 16 * u32::from(narrow && self.flag(13)),
            saturate: self.flag(15),
            ..op
        })
    }

    fn mfma_modifiers(&self, op: MatrixMulOp) -> Result<MatrixMulOp> {
        let (shared, chosen) = (self.field(8..11) as u8, self.field(11..15) as u8);
        match op.shape.output {
            MatrixElement::F64 if self.isa.is_cdna3_or_later() => Ok(op),
            MatrixElement::F64 => Ok(MatrixMulOp {
                signs: [false; 3],
                ..op
            }),
            _ if 1 << shared > op.shape.blocks || chosen >> shared != 0 => Err(illegal(
                "`cbsz` or `abid` names a block that the instruction does not have",
            )),
            output => Ok(MatrixMulOp {
                broadcast: (shared, chosen),
                lane_pattern: self.field(61..64) as u8,
                signs: [matches!(output, MatrixElement::Int { .. }); 3],
                ..op
            }),
        }
    }
}
