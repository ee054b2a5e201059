//! Encodes the bit fields of each instruction format, for each generation.

use crate::capabilities::{Capabilities, Encoding};
use crate::isa::{
    Inst, MatrixInput, MatrixOp, Op, OpFormat, Reg, RegFile, SourceOperand, WaitCounts,
};

/// The source code point that says that a literal follows the instruction.
const LITERAL: u32 = 255;
const FIRST_VECTOR_SOURCE: u32 = 256;

/// The bits of 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/2π, which are the sources from 240 on.
const INLINE_FLOATS: [u32; 9] = [
    0x3f00_0000,
    0xbf00_0000,
    0x3f80_0000,
    0xbf80_0000,
    0x4000_0000,
    0xc000_0000,
    0x4080_0000,
    0xc080_0000,
    0x3e22_f983,
];

/// Appends one instruction. A branch gets the offset 0.
pub fn append(words: &mut Vec<u32>, inst: &Inst, opcode: u32, target: &Capabilities) {
    let mut literal = None;
    let sources = [0, 1, 2].map(|index| source(inst.src[index], &mut literal));
    let fields = InstFields {
        inst,
        target,
        opcode,
        dst: inst.dst.map_or(0, number),
        sources,
    };
    if inst.op.format() == OpFormat::Global && target.encoding >= Encoding::Gfx12 {
        return words.extend(fields.long_global());
    }
    if inst.has_scales() {
        words.extend(fields.scales());
    }
    let (first, second) = fields.words();
    words.push(first);
    words.extend(second);
    // The constant of a control instruction is in its own bits.
    if let Some(bits) =
        literal.filter(|_| !matches!(inst.op.format(), OpFormat::Sopp | OpFormat::Sopk))
    {
        words.push(bits);
    }
}

fn number(reg: Reg) -> u32 {
    debug_assert!(reg.index < Reg::FIRST_VIRTUAL, "{reg:?} was not allocated");
    reg.index
}

fn source(operand: SourceOperand, literal: &mut Option<u32>) -> u32 {
    match operand {
        SourceOperand::Reg(reg) if reg.file == RegFile::Scalar => number(reg),
        SourceOperand::Reg(reg) => FIRST_VECTOR_SOURCE + number(reg),
        SourceOperand::Imm(bits) => match bits as i32 {
            0..=64 => 128 + bits,
            -16..=-1 => 192 + bits.wrapping_neg(),
            _ => match INLINE_FLOATS.iter().position(|&float| float == bits) {
                Some(index) => 240 + index as u32,
                None => {
                    debug_assert!(literal.is_none_or(|other| other == bits), "two literals");
                    *literal = Some(bits);
                    LITERAL
                }
            },
        },
        SourceOperand::None | SourceOperand::Label(_) | SourceOperand::Counts(_) => 0,
    }
}

fn is_accumulation(reg: Option<Reg>) -> u32 {
    reg.is_some_and(|reg| reg.file == RegFile::Accumulation)
        .into()
}

/// One word, or two.
type Words = (u32, Option<u32>);

struct InstFields<'a> {
    inst: &'a Inst,
    target: &'a Capabilities,
    opcode: u32,
    dst: u32,
    sources: [u32; 3],
}

impl InstFields<'_> {
    fn words(&self) -> Words {
        let (opcode, dst, [first, second, _]) = (self.opcode, self.dst, self.sources);
        let long = self.inst.modifiers.long;
        if let Some(byte) = self.inst.modifiers.source_byte {
            return self.sub_word(byte.into());
        }
        let word = match self.inst.op.format() {
            OpFormat::Sop1 => 0xbe80_0000 | dst << 16 | opcode << 8 | first,
            OpFormat::Sop2 => 0x8000_0000 | opcode << 23 | dst << 16 | second << 8 | first,
            OpFormat::Sopc => 0xbf00_0000 | opcode << 16 | second << 8 | first,
            OpFormat::Sopk => 0xb000_0000 | opcode << 23 | self.null() << 16 | self.constant(),
            OpFormat::Sopp | OpFormat::Label => 0xbf80_0000 | opcode << 16 | self.constant(),
            OpFormat::Vop1 if !long => 0x7e00_0000 | dst << 17 | opcode << 9 | first,
            OpFormat::Vop2 if !long => opcode << 25 | dst << 17 | self.vector(1) << 9 | first,
            OpFormat::Vopc if !long => 0x7c00_0000 | opcode << 17 | self.vector(1) << 9 | first,
            OpFormat::Vop1 if self.is_rdna() => return self.long(0x180, 0),
            OpFormat::Vop1 => return self.long(0x140, 0),
            OpFormat::Vop2 => return self.long(0x100, 0),
            OpFormat::Vopc | OpFormat::Vop3 => return self.long(0, 0),
            OpFormat::Vop3Carry => return self.long(0, Reg::VCC),
            OpFormat::Matrix if !self.is_rdna() => return self.mfma(),
            OpFormat::Vop3p | OpFormat::Matrix => return self.packed(),
            OpFormat::Vopd => return self.dual(),
            OpFormat::Smem => return self.scalar_load(),
            OpFormat::Ds => return self.lds(),
            OpFormat::Global => return self.global(),
        };
        (word, None)
    }

    fn is_rdna(&self) -> bool {
        self.target.encoding >= Encoding::Gfx10
    }

    /// Returns the value of a scalar field that names no register.
    fn null(&self) -> u32 {
        match self.target.encoding {
            Encoding::Gfx8 => 0,
            Encoding::Gfx9 => 127,
            Encoding::Gfx10 => 125,
            Encoding::Gfx11 | Encoding::Gfx12 => 124,
        }
    }

    /// Encodes a source for a field that takes only vector registers.
    fn vector(&self, index: usize) -> u32 {
        let source = self.sources[index];
        debug_assert!(
            source >= FIRST_VECTOR_SOURCE || self.inst.src[index] == SourceOperand::None,
            "source {index} of {:?} must be a vector register",
            self.inst
        );
        source % FIRST_VECTOR_SOURCE
    }

    fn constant(&self) -> u32 {
        match self.inst.src[0] {
            SourceOperand::Imm(bits) => bits & 0xffff,
            SourceOperand::Counts(counts) if self.inst.op == Op::Wait => self.wait_counts(counts),
            _ => 0,
        }
    }

    fn wait_counts(&self, counts: WaitCounts) -> u32 {
        const ANY_EXPORTS: u32 = 7;
        let [most_memory, most_lds] = self.target.max_wait_counts();
        let memory = u32::from(counts.memory.unwrap_or(most_memory).min(most_memory));
        let lds = u32::from(counts.lds.unwrap_or(most_lds).min(most_lds));
        match self.target.encoding {
            Encoding::Gfx11 => memory << 10 | lds << 4 | ANY_EXPORTS,
            _ => (memory / 16) << 14 | lds << 8 | ANY_EXPORTS << 4 | (memory % 16),
        }
    }

    /// Encodes the second word of the long vector formats.
    fn three_sources(&self) -> u32 {
        let [first, second, third] = self.sources;
        debug_assert!(
            self.is_rdna() || !self.sources.contains(&LITERAL),
            "{:?} has no room for a literal",
            self.inst
        );
        u32::from(self.inst.modifiers.negate) << 29 | third << 18 | second << 9 | first
    }

    fn long(&self, first_opcode: u32, carry: u32) -> Words {
        let format = if self.is_rdna() {
            0xd400_0000
        } else {
            0xd000_0000
        };
        let halves = u32::from(self.inst.modifiers.low_from_high);
        let first =
            format | (first_opcode + self.opcode) << 16 | halves << 11 | carry << 8 | self.dst;
        (first, Some(self.three_sources()))
    }

    /// Encodes a VOP1 operation as SDWA.
    fn sub_word(&self, byte: u32) -> Words {
        const SDWA: u32 = 249;
        const WHOLE_RESULT: u32 = 6 << 8;
        let first = 0x7e00_0000 | self.dst << 17 | self.opcode << 9 | SDWA;
        let part = match self.inst.op {
            Op::F8PairToF32 | Op::Bf8PairToF32 => 4 + byte / 2,
            _ => byte,
        };
        (first, Some(part << 16 | WHOLE_RESULT | self.vector(0)))
    }

    fn packed(&self) -> Words {
        let format = if self.is_rdna() {
            0xcc00_0000
        } else {
            0xd380_0000
        };
        let low = u32::from(self.inst.modifiers.low_from_high | self.inst.modifiers.index_set);
        let high = u32::from(!self.inst.modifiers.high_from_low & 7);
        let first = format | self.opcode << 16 | (high >> 2) << 14 | low << 11 | self.dst;
        (first, Some((high & 3) << 27 | self.three_sources()))
    }

    fn dual(&self) -> Words {
        let [(first, x), (second, y)] = self.inst.halves().map(|[dst, a, b]| {
            let sources = number(b) << 9 | (FIRST_VECTOR_SOURCE + number(a));
            (number(dst), sources)
        });
        // The second result's lowest bit is the opposite of the first's.
        let word = 0xc800_0000 | self.opcode << 22 | self.opcode << 17 | x;
        (word, Some(first << 24 | (second >> 1) << 17 | y))
    }

    fn mfma(&self) -> Words {
        // Without a unified file, the accumulators are always in accumulation registers.
        let acc_bit =
            is_accumulation(self.inst.dst) & u32::from(self.target.has_unified_registers());
        let [a, b] = [0, 1].map(|index| is_accumulation(self.inst.src[index].reg()));
        let [cbsz, blgp] = match self.inst.op {
            Op::Matrix(MatrixOp {
                input: MatrixInput::Narrow(formats),
                ..
            }) => formats.map(|format| format as u32),
            _ => [0; 2],
        };
        let abid = u32::from(self.inst.has_scales()) | u32::from(self.inst.modifiers.index_set);
        let first =
            0xd380_0000 | self.opcode << 16 | acc_bit << 15 | abid << 11 | cbsz << 8 | self.dst;
        (
            first,
            Some(blgp << 29 | b << 28 | a << 27 | self.three_sources()),
        )
    }

    /// Encodes the two words that precede a scaled MFMA.
    fn scales(&self) -> [u32; 2] {
        let [first, second] = [3, 4].map(|index| source(self.inst.src[index], &mut None));
        let [x, y] = self.inst.modifiers.scale_bytes.map(u32::from);
        [
            0xd3ac_0000 | (y & 1) << 12 | (x & 1) << 11,
            (y >> 1) << 28 | (x >> 1) << 27 | second << 9 | first,
        ]
    }

    fn scalar_load(&self) -> Words {
        const HAS_OFFSET: u32 = 1 << 17;
        let gfx12 = self.target.encoding >= Encoding::Gfx12;
        let opcode = self.opcode << if gfx12 { 13 } else { 18 };
        let common = opcode | self.dst << 6 | self.sources[0] >> 1;
        let offset = u32::from(self.inst.modifiers.offset);
        if self.is_rdna() {
            (0xf400_0000 | common, Some(self.null() << 25 | offset))
        } else {
            (0xc000_0000 | HAS_OFFSET | common, Some(offset))
        }
    }

    /// Encodes a vector access's destination, data and address, and whether it uses accumulation
    /// registers.
    fn access(&self) -> (u32, u32) {
        let accumulation = is_accumulation(self.inst.dst.or(self.inst.src[1].reg()));
        let registers = self.dst << 24 | self.vector(1) << 8 | self.vector(0);
        (registers, accumulation)
    }

    fn lds(&self) -> Words {
        let (registers, accumulation) = self.access();
        let opcode = self.opcode << if self.is_rdna() { 18 } else { 17 };
        let offset = u32::from(self.inst.modifiers.offset);
        let first = 0xd800_0000 | accumulation << 25 | opcode | offset;
        (first, Some(registers))
    }

    fn global(&self) -> Words {
        const GLOBAL: u32 = 2;
        let cache = self.inst.modifiers.cache;
        let [coherent, system, streaming] =
            [cache.coherent, cache.system, cache.streaming].map(u32::from);
        let flags = match self.target.encoding {
            Encoding::Gfx8 => system << 17 | coherent << 16,
            Encoding::Gfx11 => GLOBAL << 16 | system << 15 | coherent << 14,
            _ if self.target.has_scope_bits() => {
                system << 25 | streaming << 17 | coherent << 16 | GLOBAL << 14
            }
            _ => system << 17 | coherent << 16 | GLOBAL << 14,
        };
        let offset = u32::from(self.inst.modifiers.offset);
        debug_assert!(offset <= self.target.max_global_offset(), "{:?}", self.inst);
        let base = self.inst.src[2].reg().map_or(self.null(), number);
        let (registers, accumulation) = self.access();
        let first = 0xdc00_0000 | self.opcode << 18 | flags | offset;
        (first, Some(accumulation << 23 | base << 16 | registers))
    }

    /// Encodes the three words of a global access on gfx12.
    fn long_global(&self) -> [u32; 3] {
        const DEVICE: u32 = 2;
        let hints = self.inst.hints();
        let non_temporal = u32::from(hints.non_temporal) << u32::from(self.inst.op.is_atomic());
        let temporal = non_temporal | u32::from(hints.returns);
        let scope = DEVICE * u32::from(hints.device_scope);
        let base = self.inst.src[2].reg().map_or(self.null(), number);
        [
            0xee00_0000 | self.opcode << 14 | base,
            self.vector(1) << 23 | temporal << 20 | scope << 18 | self.dst,
            u32::from(self.inst.modifiers.offset) << 8 | self.vector(0),
        ]
    }
}
