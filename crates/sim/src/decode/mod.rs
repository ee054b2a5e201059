//! Decodes bytes into [`DecodedInst`]s.
//!
//! Decoding cannot fail, since code may hold data and padding: invalid bytes become an instruction
//! that faults when a wave reaches it.

mod cross_lane;
mod long_memory;
mod matrix;
mod memory;
mod operand;
mod scalar;
mod vector;
mod wait;

use std::ops::Range;

use crate::FaultKind;
use crate::fault::{FaultCause, Result};
use crate::isa::register::{A0, EXEC, Register, Span, Spans, V0};
use crate::isa::{DecodedInst, ExecUnit, Generation, InstFormat, Isa, OpKind, Opcode};
use operand::{DPP8, DPP8_ALL, DPP16, LITERAL, SDWA};

/// The registers of each file that a kernel declares, and its wave size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DeclaredRegisters {
    pub lanes: usize,
    pub scalars: u16,
    pub vectors: u16,
    pub accumulators: u16,
}

impl DeclaredRegisters {
    /// Returns one past the highest vector or accumulation register.
    pub fn end(self) -> Register {
        if self.accumulators > 0 {
            A0 + self.accumulators
        } else {
            V0 + self.vectors
        }
    }

    fn check_span(self, span: Span) -> Result {
        let (start, declared, file) = match span.first {
            A0.. => (A0, self.accumulators, "accumulation"),
            V0.. => (V0, self.vectors, "vector"),
            ..102 => (0, self.scalars, "scalar"),
            _ => return Ok(()),
        };
        if span.first + span.len <= start + declared {
            return Ok(());
        }
        Err(FaultKind::BeyondDescriptor.because(format_args!(
            "it uses {span}, but the kernel declares {declared} {file} registers"
        )))
    }
}

struct Decoder {
    isa: Isa,
    lanes: usize,
    address: u64,
    /// The first four words.
    bits: u128,
    /// The word after the fixed part: a literal, or further modifiers.
    trailing: u32,
    fixed_size: u8,
    has_trailing: bool,
    unit: ExecUnit,
    name: &'static str,
    second_name: Option<&'static str>,
    reads: Spans,
    writes: Spans,
}

/// Decodes the instruction at the start of `bytes`.
pub(crate) fn decode(
    isa: Isa,
    budget: DeclaredRegisters,
    bytes: &[u8],
    address: u64,
) -> DecodedInst {
    let word = |at: usize| {
        bytes
            .get(at..)
            .and_then(<[u8]>::first_chunk)
            .map_or(0, |word| u32::from_le_bytes(*word))
    };
    let (encoding, mut fixed_size) = format(isa, word(0));
    if matrix::starts_with_scales(isa, word(0), word(8)) {
        fixed_size = 16;
    }
    let mut decoder = Decoder {
        isa,
        lanes: budget.lanes,
        address,
        bits: (0..4).fold(0, |bits, at| bits | u128::from(word(4 * at)) << (32 * at)),
        trailing: word(fixed_size.into()),
        fixed_size,
        has_trailing: false,
        unit: ExecUnit::Scalar,
        name: "(unknown)",
        second_name: None,
        reads: Spans::default(),
        writes: Spans::default(),
    };
    let op = decoder.op(encoding);
    let size = fixed_size + 4 * u8::from(decoder.has_trailing);
    let op = op.and_then(|op| {
        if bytes.len() < size.into() {
            return Err(illegal("the code ends within the instruction"));
        }
        for &span in decoder.reads.iter().chain(decoder.writes.iter()) {
            decoder.check_alignment(span)?;
            budget.check_span(span)?;
        }
        Ok(op)
    });
    DecodedInst {
        op: op.unwrap_or_else(OpKind::Invalid),
        unit: decoder.unit,
        reads: decoder.reads,
        writes: decoder.writes,
        name: decoder.name,
        second_name: decoder.second_name,
        address,
        size,
    }
}

/// Returns the encoding that a first word belongs to, and the bytes of its fixed part.
fn format(isa: Isa, word: u32) -> (Option<InstFormat>, u8) {
    let short = |encoding| (Some(encoding), 4);
    let long = |encoding| (Some(encoding), 8);
    match (word >> 26, isa.is_rdna()) {
        _ if word >> 25 == 0x3e => short(InstFormat::Vopc),
        _ if word >> 25 == 0x3f => short(InstFormat::Vop1),
        (..0x20, _) => short(InstFormat::Vop2),
        (0x20..0x2c, _) => short(InstFormat::Sop2),
        (0x2c..0x30, _) => short(match word >> 23 {
            0x17d => InstFormat::Sop1,
            0x17e => InstFormat::Sopc,
            0x17f => InstFormat::Sopp,
            _ => InstFormat::Sopk,
        }),
        (0x30, false) | (0x3d, true) => long(InstFormat::Smem),
        (0x32, _) if isa.generation >= Generation::Gfx11 => long(InstFormat::Vopd),
        (0x34, false) if word >> 23 == 0x1a7 => long(InstFormat::Vop3p),
        (0x33, true) if word >> 24 == 0xcc => long(InstFormat::Vop3p),
        (0x34, false) | (0x35, true) => long(InstFormat::Vop3),
        (0x36, _) => long(InstFormat::Ds),
        (0x31, _) if isa.is_gfx12() => (Some(InstFormat::Mubuf), 12),
        (0x3b, _) if isa.is_gfx12() => (Some(InstFormat::Flat), 12),
        (0x34 | 0x39, _) if isa.is_gfx12() => (None, 12),
        (0x37..=0x3c, _) if isa.is_gfx12() => (None, 4),
        (0x37, _) => long(InstFormat::Flat),
        (0x38, _) => long(InstFormat::Mubuf),
        (0x3a | 0x3c, _) => (None, 8),
        _ => (None, 4),
    }
}

fn illegal(detail: impl std::fmt::Display) -> FaultCause {
    FaultKind::IllegalInstruction.because(detail)
}

fn unsupported(what: &str) -> FaultCause {
    FaultKind::Unsupported.because(format_args!("the simulator does not implement {what}"))
}

impl Decoder {
    fn op(&mut self, encoding: Option<InstFormat>) -> Result<OpKind> {
        use InstFormat::*;
        let encoding = encoding.ok_or_else(|| self.unknown())?;
        // Find the size before the opcode, so that decoding stays aligned after an unknown opcode.
        let sources: &[Range<u32>] = match encoding {
            Sop1 => &[const { 0..8 }],
            Sop2 | Sopc => &[0..8, 8..16],
            Vop1 | Vop2 | Vopc => &[const { 0..9 }],
            Vop3 | Vop3p if self.isa.is_rdna() => &[32..41, 41..50, 50..59],
            Vopd => &[0..9, 32..41],
            _ => &[],
        };
        self.has_trailing = sources.iter().any(|field| {
            matches!(
                self.field(field.clone()),
                DPP8 | DPP8_ALL | SDWA | DPP16 | LITERAL
            )
        });
        match encoding {
            Sop1 | Sop2 | Sopc | Sopk | Sopp => self.scalar(encoding),
            Vop1 | Vop2 | Vopc => self.vop_32bit(encoding),
            Vop3 => self.vop3(),
            Vop3p => self.vop3p(),
            Vopd => self.dual(),
            Smem => self.scalar_load(),
            Ds => self.lds(),
            Mubuf if self.isa.is_gfx12() => self.long_buffer(),
            Flat if self.isa.is_gfx12() => self.long_flat(),
            Mubuf => self.buffer(),
            Flat | Scratch | Global => self.flat(),
        }
    }

    fn field(&self, bits: Range<u32>) -> u32 {
        field((self.bits >> bits.start) as u64, 0..bits.len() as u32)
    }

    fn flag(&self, bit: u32) -> bool {
        self.bits >> bit & 1 != 0
    }

    fn signed_field(&self, bits: Range<u32>) -> i64 {
        ((self.bits << (128 - bits.end)) as i128 >> (128 - bits.end + bits.start)) as i64
    }

    fn literal(&mut self) -> u32 {
        self.has_trailing = true;
        self.trailing
    }

    fn next_address(&self) -> u64 {
        self.address.wrapping_add(self.fixed_size.into())
    }

    fn unknown(&self) -> FaultCause {
        illegal(format_args!(
            "{:#010x} is not a compute instruction of {}",
            self.bits as u32, self.isa.target.processor
        ))
    }

    fn opcode(&mut self, encoding: InstFormat, bits: Range<u32>) -> Result<&'static Opcode> {
        let opcode = self
            .isa
            .opcode(encoding, self.field(bits))
            .ok_or_else(|| self.unknown())?;
        (self.name, self.unit) = (&opcode.name, opcode.unit);
        Ok(opcode)
    }

    /// Returns the registers of a lane mask.
    fn mask(&self, first: Register) -> Span {
        Span::new(first, self.lanes as u16 / 32)
    }

    fn read_exec(&mut self) {
        self.reads.push(self.mask(EXEC));
    }

    fn check_alignment(&self, span: Span) -> Result {
        let alignment = match span.len {
            1 => 1,
            _ if span.is_vector() => 1 + u16::from(self.isa.has_unified_registers()),
            2 => 2,
            _ => 4,
        };
        if !span.first.is_multiple_of(alignment) {
            return Err(illegal(format_args!(
                "{span} must start at a multiple of {alignment}"
            )));
        }
        Ok(())
    }
}

fn field(value: u64, bits: Range<u32>) -> u32 {
    (value >> bits.start & ((1 << bits.len()) - 1)) as u32
}
