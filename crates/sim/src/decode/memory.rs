//! Decodes the memory instructions: scalar loads, LDS, buffer, flat, global and scratch.

use std::ops::Range;

use super::{Decoder, illegal, unsupported};
use crate::alu::{CrossLane, CrossLaneOp, Type};
use crate::fault::Result;
use crate::isa::register::{A0, M0, Register, Span, V0};
use crate::isa::{
    Addressing, Control, Generation, GlobalAccess, InstFormat, LdsAccess, OpKind, Opcode,
    ScalarLoad, Semantics, SrcOperand, Transfer, TransferKind, contains_any, lds_offset_unit,
};

/// The bit positions of the data register, the result register, and the flag that makes an atomic
/// operation return the old value.
pub(super) struct DataFields {
    pub data: u32,
    pub result: u32,
    pub returns: u32,
}

/// Decodes a cache control instruction. The simulator has no caches, so none changes a value.
pub(super) fn cache_control(opcode: &Opcode) -> Result<OpKind> {
    if opcode.name == "global_inv" {
        Ok(OpKind::Control(Control::InvalidateCache))
    } else if contains_any(&opcode.name, &["inv", "_wb", "prefetch"]) {
        Ok(OpKind::Control(Control::Nop(1)))
    } else {
        Err(unsupported("this instruction"))
    }
}

impl Decoder {
    fn read_scalars(&mut self, code: u32, words: u16) -> Result<Span> {
        let first = self
            .scalar_register(code, words)?
            .ok_or_else(|| illegal("an address cannot be `null`"))?;
        self.reads.push(Span::new(first, words));
        Ok(Span::new(first, words))
    }

    /// Returns the registers named by the byte at bit `at`. A set `file_bit` selects AGPRs.
    fn vectors(&self, at: u32, words: u16, file_bit: Option<u32>) -> Span {
        let accumulators =
            self.isa.has_unified_registers() && file_bit.is_some_and(|bit| self.flag(bit));
        let file = if accumulators { A0 } else { V0 };
        Span::new(file + self.field(at..at + 8) as Register, words)
    }

    fn read_vectors(&mut self, at: u32, words: u16, file_bit: Option<u32>) -> Span {
        let span = self.vectors(at, words, file_bit);
        self.reads.push(span);
        span
    }

    pub(super) fn scalar_load(&mut self) -> Result<OpKind> {
        let number = if self.isa.is_gfx12() { 13..19 } else { 18..26 };
        let opcode = self.opcode(InstFormat::Smem, number)?;
        let transfer = match *opcode.semantics(self.isa) {
            Semantics::Transfer(load) if matches!(load.direction, TransferKind::Load) => load,
            Semantics::Transfer(other) if other.bytes == 4 && !self.name.contains("buffer") => {
                other
            }
            _ => return cache_control(opcode),
        };
        let base_words = if self.name.contains("buffer") { 4 } else { 2 };
        let base = self.read_scalars(2 * self.field(0..6), base_words)?;
        let (register, offset) = match self.isa.generation {
            Generation::Gfx12 => (Some(57..64), self.signed_field(32..56)),
            Generation::Gfx10 | Generation::Gfx11 => (Some(57..64), self.signed_field(32..53)),
            Generation::Gfx9 if self.flag(14) => (
                Some(57..64),
                self.signed_field(32..53) * i64::from(self.flag(17)),
            ),
            _ if self.flag(17) => (None, self.signed_field(32..53)),
            _ => (Some(32..39), 0),
        };
        let register_offset = match register {
            Some(bits) => self.read(self.field(bits), Type::Int32)?,
            None => SrcOperand::ZERO,
        };
        let first = self.scalar_register(self.field(6..13), transfer.words())?;
        let to = first.map_or(Span::default(), |first| Span::new(first, transfer.words()));
        let (from, is_load) = (to.first, matches!(transfer.direction, TransferKind::Load));
        if !is_load {
            self.reads.push(to);
        }
        let returns = is_load || transfer.is_atomic() && self.flag(16);
        let to = if returns { to } else { Span::default() };
        self.writes.push(to);
        Ok(OpKind::ScalarLoad(ScalarLoad {
            to,
            from,
            transfer,
            base,
            register_offset,
            offset,
        }))
    }

    pub(super) fn lds(&mut self) -> Result<OpKind> {
        let shared_bit = 16 + u32::from(self.isa.is_rdna());
        let opcode = self.opcode(InstFormat::Ds, shared_bit + 1..shared_bit + 9)?;
        if self.flag(shared_bit) {
            return Err(unsupported("the global data share"));
        }
        self.read_exec();
        let address = self.read_vectors(32, 1, None).first;
        let &Semantics::Transfer(transfer) = opcode.semantics(self.isa) else {
            return self.lds_permute(address);
        };
        if self.isa.generation == Generation::Gfx8 {
            self.reads.push(Span::new(M0, 1));
        }
        let is_double = contains_any(self.name, &["read2", "write2", "2addr"]);
        let unit = lds_offset_unit(self.name, transfer);
        let (address_count, offsets) = match is_double {
            true => (2, [unit * self.field(0..8), unit * self.field(8..16)]),
            false => (1, [self.field(0..16), 0]),
        };
        let (operands, results) = match transfer.direction {
            TransferKind::Load => (0, address_count),
            TransferKind::Store => (address_count, 0),
            TransferKind::Atomic { operands, .. } => (operands, self.name.contains("rtn").into()),
        };
        let data = [0, 1].map(|index| {
            let words = if index < operands {
                transfer.words()
            } else {
                0
            };
            self.read_vectors(40 + 8 * u32::from(index), words, Some(25))
                .first
        });
        let result = self.vectors(56, results * transfer.words(), Some(25));
        self.writes.push(result);
        Ok(OpKind::Lds(LdsAccess {
            transfer,
            address,
            address_count: address_count.into(),
            offsets,
            data,
        }))
    }

    fn lds_permute(&mut self, address: Register) -> Result<OpKind> {
        let in_halves = matches!(self.isa.generation, Generation::Gfx10 | Generation::Gfx11);
        let offset = self.field(0..16);
        let lanes = if in_halves { 32 } else { self.lanes };
        let kind = match self.name {
            "ds_swizzle_b32" if offset < 0xc000 => CrossLane::Swizzle(offset as u16),
            "ds_bpermute_b32" => CrossLane::Pull { offset, lanes },
            "ds_permute_b32" => CrossLane::Push { offset, lanes },
            _ => return Err(unsupported("this instruction")),
        };
        let data = match kind {
            CrossLane::Swizzle(_) => address,
            _ => self.read_vectors(40, 1, Some(25)).first,
        };
        let result = self.vectors(56, 1, Some(25));
        self.writes.push(result);
        let sources = [
            SrcOperand::Vector(data),
            SrcOperand::Vector(address),
            SrcOperand::ZERO,
        ];
        Ok(OpKind::LdsPermute(CrossLaneOp {
            kind,
            destination: result.first,
            sources,
        }))
    }

    pub(super) fn buffer(&mut self) -> Result<OpKind> {
        let gfx11 = self.isa.generation >= Generation::Gfx11;
        let number = if self.isa.is_rdna() { 18..26 } else { 18..25 };
        let opcode = self.opcode(InstFormat::Mubuf, number)?;
        let &Semantics::Transfer(transfer) = opcode.semantics(self.isa) else {
            return cache_control(opcode);
        };
        let scalars = [4 * self.field(48..53), self.field(56..64)];
        let addressing =
            self.buffer_addressing(32, if gfx11 { [54, 55] } else { [12, 13] }, scalars)?;
        let fields = DataFields {
            data: 40,
            result: 40,
            returns: 14,
        };
        let to_lds = !gfx11 && self.flag(16);
        let offset = self.field(0..12).into();
        self.global(transfer, addressing, offset, fields, to_lds)
    }

    /// Decodes a buffer address. `switches` are the bit positions of `offen` and `idxen`, and
    /// `lane_at` is the position of the address register.
    pub(super) fn buffer_addressing(
        &mut self,
        lane_at: u32,
        switches: [u32; 2],
        [descriptor, wave_offset]: [u32; 2],
    ) -> Result<Addressing> {
        let [has_offset, has_index] = switches.map(|bit| u16::from(self.flag(bit)));
        let index = self.read_vectors(lane_at, has_index, None);
        let lane_offset = Span::new(index.first + has_index, has_offset);
        self.reads.push(lane_offset);
        Ok(Addressing::Buffer {
            descriptor: self.read_scalars(descriptor, 4)?.first,
            index,
            lane_offset,
            wave_offset: self.read(wave_offset, Type::Int32)?,
        })
    }

    /// Decodes the segment field: flat, scratch or global.
    pub(super) fn segment(&self, bits: Range<u32>) -> Result<InstFormat> {
        match self.field(bits) {
            0 => Ok(InstFormat::Flat),
            1 if self.isa.generation > Generation::Gfx8 => Ok(InstFormat::Scratch),
            2 if self.isa.generation > Generation::Gfx8 => Ok(InstFormat::Global),
            _ => Err(self.unknown()),
        }
    }

    pub(super) fn flat(&mut self) -> Result<OpKind> {
        let gfx11 = self.isa.generation >= Generation::Gfx11;
        let encoding = self.segment(if gfx11 { 16..18 } else { 14..16 })?;
        let &Semantics::Transfer(transfer) = self.opcode(encoding, 18..25)?.semantics(self.isa)
        else {
            return Err(unsupported("this instruction"));
        };
        let offset = match (self.isa.generation, encoding) {
            (Generation::Gfx8, _) => 0,
            (Generation::Gfx10, InstFormat::Flat) => self.field(0..11).into(),
            (Generation::Gfx10, _) => self.signed_field(0..12),
            (_, InstFormat::Flat) => self.field(0..12).into(),
            _ => self.signed_field(0..13),
        };
        let scratch_switch = encoding == InstFormat::Scratch && self.isa.is_cdna3_or_later();
        let to_lds = self.name.contains("_lds_") || !gfx11 && !scratch_switch && self.flag(13);
        let addressing = self.flat_addressing(encoding, self.field(48..55), 32)?;
        let fields = DataFields {
            data: 40,
            result: 56,
            returns: if gfx11 { 14 } else { 16 },
        };
        self.global(transfer, addressing, offset, fields, to_lds)
    }

    /// Decodes a flat, global or scratch address. `code` is the operand code of the scalar base.
    pub(super) fn flat_addressing(
        &mut self,
        encoding: InstFormat,
        code: u32,
        lane_at: u32,
    ) -> Result<Addressing> {
        let has_wave = encoding != InstFormat::Flat
            && code != 0x7f
            && self.scalar_register(code, 1)?.is_some();
        let words = if encoding == InstFormat::Scratch {
            1
        } else {
            2
        };
        let wave = if has_wave {
            self.read_scalars(code, words)?
        } else {
            Span::default()
        };
        if encoding != InstFormat::Scratch {
            let lane = self.read_vectors(lane_at, 2 - u16::from(has_wave), None);
            return Ok(Addressing::Global {
                lane,
                wave,
                flat: encoding == InstFormat::Flat,
            });
        }
        let has_lane = match self.isa.generation {
            Generation::Gfx12 => self.flag(49),
            Generation::Gfx11 => self.flag(55),
            Generation::Gfx10 => !has_wave && code != 0x7f,
            _ if self.isa.is_cdna3_or_later() => self.flag(13),
            _ => !has_wave,
        };
        Ok(Addressing::Scratch {
            lane: self.read_vectors(lane_at, has_lane.into(), None),
            wave,
        })
    }

    pub(super) fn global(
        &mut self,
        transfer: Transfer,
        addressing: Addressing,
        offset: i64,
        fields: DataFields,
        to_lds: bool,
    ) -> Result<OpKind> {
        let (operands, results) = match transfer.direction {
            TransferKind::Load => (0, (!to_lds).into()),
            _ if to_lds => return Err(illegal("only a load can go to LDS")),
            TransferKind::Store => (1, 0),
            TransferKind::Atomic { operands, .. } => {
                (operands, u16::from(self.flag(fields.returns)))
            }
        };
        self.read_exec();
        self.reads.push(Span::new(M0, to_lds.into()));
        let data = self.read_vectors(fields.data, operands * transfer.words(), Some(55));
        let result = self.vectors(fields.result, results * transfer.words(), Some(55));
        self.writes.push(result);
        Ok(OpKind::Global(GlobalAccess {
            transfer,
            addressing,
            offset,
            data,
            result,
            to_lds,
        }))
    }
}
