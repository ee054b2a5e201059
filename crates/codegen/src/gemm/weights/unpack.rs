//! Turns the words of a chunk into weights, four at a time.
//!
//! Four codes are first made into the four bytes of a register, with one instruction for all. Each
//! byte is then converted and scaled in f32, which gives the exact weight.

use std::cell::Cell;

use tensile_core::DataType;
use tensile_core::weights::{BitField, CodeValue, ScaleFactor};

use super::loader::{cached, in_lanes, in_scalars};
use super::{ChunkLoader, ChunkRegs};
use crate::capabilities::Encoding;
use crate::chunk::{ChunkPlan, CodeBytes, EACH_BYTE, FieldPlace, KFunction};
use crate::emit::{KernelBuilder, RegPlace};
use crate::isa::{Inst, Op, Reg, SourceOperand};

const QUIET_NAN: u32 = 0x7fc0_0000;
/// The classes of `v_cmp_class_f32` other than NaN.
const NOT_NAN: u32 = 0x3fc;

pub struct Unpacker<'a> {
    plan: &'a ChunkPlan,
    bytes: CodeBytes,
    /// The bits of k that lanes differ in, and what they add to the fields' shifts.
    lane_bits: u32,
    lane_shifts: Vec<(KFunction, Option<Reg>)>,
    /// The two halves of the format's table, as [`permutation_tables`] gives them.
    tables: Option<Reg>,
    /// Whether weights are rounded to bf16, for which a NaN must not have a large payload.
    to_bf16: bool,
    /// Whether `v_pk_fma_f32` may be used. It does not overlap with matrix instructions.
    is_packed: bool,
}

/// Returns the sources with which `perm(low, code) ^ perm(high, code ^ 8)` looks a code up.
///
/// For a selector above 7, `v_perm_b32` gives the sign of an odd byte, 0 or 255. The other half of
/// the table makes up for that.
fn permutation_tables(wanted: [u8; 16]) -> [u32; 4] {
    let mut table = wanted;
    for _ in 0..4 {
        table = std::array::from_fn(|code| {
            let is_set = match code % 8 {
                low @ 0..4 => table[((code & 8) ^ 8) + 2 * low + 1] >= 0x80,
                other => other > 4,
            };
            wanted[code] ^ if is_set { u8::MAX } else { 0 }
        });
    }
    std::array::from_fn(|word| u32::from_le_bytes(table.as_chunks().0[word]))
}

impl<'a> Unpacker<'a> {
    pub fn new(
        b: &mut KernelBuilder,
        loader: &ChunkLoader<'a>,
        rounded_to: Option<DataType>,
    ) -> Self {
        let (plan, k, lane_bits) = (loader.plan, loader.lane_k, loader.lane_bits);
        let (bytes, mut lane_shifts) = (plan.code_bytes(), Vec::new());
        for (field, is_code) in plan.fields() {
            let shift = plan.place(field, is_code, 0).shift.within(lane_bits);
            cached(&mut lane_shifts, shift, |shift| in_lanes(b, shift, k));
        }
        let tables = bytes.table.map(|table| {
            let tables = b.vector(4);
            let words = tables.each().zip(permutation_tables(table));
            words.for_each(|(word, bits)| b.set(word, Op::Mov, bits));
            tables
        });
        Unpacker {
            plan,
            bytes,
            lane_bits,
            lane_shifts,
            tables,
            to_bf16: rounded_to == Some(DataType::Bf16),
            is_packed: rounded_to.is_none() && b.capabilities.packed_f32,
        }
    }

    /// Returns the bit of its word at which a field starts.
    fn bit(&self, b: &mut KernelBuilder, chunk: ChunkRegs, place: &FieldPlace) -> SourceOperand {
        let own = place.shift.within(self.lane_bits);
        let lanes = self.lane_shifts.iter().find(|known| known.0 == own);
        let uniform = match in_scalars(b, &place.shift.within(!self.lane_bits), chunk.k_tile) {
            Some(bit) if place.bit > 0 => b.make(Op::SAdd, (bit, place.bit)).into(),
            Some(bit) => bit.into(),
            None => SourceOperand::Imm(place.bit),
        };
        match lanes.and_then(|known| known.1) {
            Some(lanes) => b.plus(lanes, uniform).into(),
            None => uniform,
        }
    }

    /// Returns a register with a field of the chunk's `weight`th weight in its low bits.
    fn shifted(&self, b: &mut KernelBuilder, chunk: ChunkRegs, place: &FieldPlace) -> Reg {
        let word = chunk.words.word(place.word);
        match self.bit(b, chunk, place) {
            SourceOperand::Imm(0) => word,
            bit => b.make(Op::ShiftRight, (bit, word)),
        }
    }

    /// Returns a field that weights share, extracted by `op`.
    fn shared(&self, b: &mut KernelBuilder, at: (ChunkRegs, u32), field: &BitField, op: Op) -> Reg {
        let (chunk, place) = (at.0, self.plan.place(field, false, at.1));
        let bit = self.bit(b, chunk, &place);
        b.make(op, (chunk.words.word(place.word), bit, field.bits))
    }

    fn factor(&self, b: &mut KernelBuilder, at: (ChunkRegs, u32), factor: &ScaleFactor) -> Reg {
        match factor {
            ScaleFactor::Half(field) => {
                let half = self.shifted(b, at.0, &self.plan.place(field, false, at.1));
                let value = b.make(Op::F16ToF32, half);
                if !self.to_bf16 {
                    return value;
                }
                let not_nan = b.constant(NOT_NAN);
                b.select(Op::CmpClass, (value, not_nan), value, QUIET_NAN)
            }
            ScaleFactor::PowerOfTwo(field) => {
                let value = self.shared(b, at, field, Op::Field);
                b.set(value, Op::ShiftLeft, (23, value));
                // 2^-127 is subnormal, and the last step makes NaN of infinity.
                b.set(value, Op::Max, (1 << 22, value));
                b.make(Op::FmaF32, (value, 0, value))
            }
            ScaleFactor::Unsigned(fields) => {
                let (mut whole, mut bits) = (None, 0);
                for field in *fields {
                    let part = self.shared(b, at, field, Op::Field);
                    whole = Some(b.small_multiply_add(part, 1 << bits, whole));
                    bits += field.bits;
                }
                b.make(Op::U32ToF32, whole.map_or(0.into(), SourceOperand::Reg))
            }
            ScaleFactor::Signed(field) => {
                let whole = self.shared(b, at, field, Op::FieldSigned);
                b.make(Op::I32ToF32, whole)
            }
        }
    }

    /// Emits `dst = first * factors`.
    fn product(
        &self,
        b: &mut KernelBuilder,
        dst: Reg,
        at: (ChunkRegs, u32),
        first: f32,
        factors: &[ScaleFactor],
    ) {
        let constant = (first != 1.0 || factors.len() == 1).then(|| first.to_bits().into());
        let values = factors.iter().map(|x| self.factor(b, at, x).into());
        let values: Vec<SourceOperand> = constant.into_iter().chain(values).collect();
        values[1..].iter().fold(values[0], |so_far, &value| {
            b.set(dst, Op::MulF32, (so_far, value));
            dst.into()
        });
    }

    /// Whether `zero * scale` could overflow where no weight does, so the zero is subtracted first.
    fn subtracts_first(&self) -> bool {
        matches!(self.plan.layout.scale[0], ScaleFactor::PowerOfTwo(_))
    }

    /// Returns the scale and the offset, in a pair of registers, of the weights from `weight` on.
    pub fn scale(&self, b: &mut KernelBuilder, chunk: ChunkRegs, weight: u32) -> Reg {
        let (layout, at, pair) = (self.plan.layout, (chunk, weight), b.vector(2));
        let [scale, offset] = [0, 1].map(|word| pair.word(word));
        self.product(b, scale, at, self.bytes.unit, layout.scale);
        let minus_zero = match &layout.value {
            CodeValue::MinusZeroPoint(field) => {
                let zero = self.shared(b, at, field, Op::Field);
                b.set(zero, Op::Sub, (0, zero));
                b.make(Op::I32ToF32, zero).into()
            }
            _ => SourceOperand::Imm((0.0 - f32::from(self.bytes.zero)).to_bits()),
        };
        if self.subtracts_first() {
            b.set(offset, Op::Mov, minus_zero);
        } else if layout.minimum.is_empty() {
            b.set(offset, Op::MulF32, (minus_zero, scale));
        } else {
            self.product(b, offset, at, -1.0, layout.minimum);
            if minus_zero != SourceOperand::Imm(0) {
                b.set(offset, Op::FmaF32, (minus_zero, scale, offset));
            }
        }
        pair
    }

    /// Returns the bytes of the four weights from `weight` on, as [`CodeBytes`] describes them.
    pub fn bytes(&self, b: &mut KernelBuilder, chunk: ChunkRegs, weight: u32) -> Reg {
        let (mut codes, mut bits) = (None, 0);
        for field in self.plan.layout.code {
            let mut part = self.shifted(b, chunk, &self.plan.place(field, true, weight));
            if field.bits < 8 {
                part = b.make(Op::And, (((1 << field.bits) - 1) * EACH_BYTE, part));
            }
            codes = Some(codes.map_or(part, |low| {
                b.set(part, Op::ShiftLeft, (bits, part));
                b.make(Op::Or, (low, part))
            }));
            bits += field.bits;
        }
        let codes = codes.unwrap_or_else(|| unreachable!("every format has a code"));
        match (self.tables, u32::from(self.bytes.flip)) {
            (None, 0) => codes,
            (None, flip) => b.make(Op::Xor, (flip * EACH_BYTE, codes)),
            (Some(tables), _) => {
                let others = b.make(Op::Xor, (8 * EACH_BYTE, codes));
                let low = b.make(Op::Permute, (tables.word(1), tables.word(0), codes));
                let high = b.make(Op::Permute, (tables.word(3), tables.word(2), others));
                b.make(Op::Xor, (low, high))
            }
        }
    }

    /// Returns the weights of some words from [`Self::bytes`], each with its [`Self::scale`]. Each
    /// step goes through all of them, so that no instruction waits for the one before.
    pub fn weights(&self, b: &mut KernelBuilder, words: &[(Reg, Reg)]) -> Vec<Reg> {
        use Op::{Byte0ToF32, Byte1ToF32, Byte2ToF32, Byte3ToF32};
        let convert = |&(bytes, _): &(Reg, Reg)| {
            let four = b.vector(4);
            let ops = [Byte0ToF32, Byte1ToF32, Byte2ToF32, Byte3ToF32];
            four.each().zip(ops).for_each(|(x, op)| b.set(x, op, bytes));
            four
        };
        let all = Vec::from_iter(words.iter().map(convert));
        let each = || all.iter().zip(words).map(|(&four, word)| (four, word.1));
        let singles = || each().flat_map(|(four, pair)| four.each().map(move |x| (x, pair)));
        if self.subtracts_first() {
            singles().for_each(|(x, pair)| b.set(x, Op::AddF32, (pair.word(1), x)));
            singles().for_each(|(x, pair)| b.set(x, Op::MulF32, (pair.word(0), x)));
        } else if self.is_packed {
            for (two, pair) in each().flat_map(|(x, pair)| [0, 2].map(|at| (x.slice(at, 2), pair)))
            {
                let sources = [two, pair, pair].map(SourceOperand::Reg);
                let mut inst = Inst::new(Op::PackedFmaF32, Some(two), &sources);
                (inst.modifiers.high_from_low, inst.modifiers.low_from_high) = (0b010, 0b100);
                b.push(inst);
            }
        } else {
            singles().for_each(|(x, pair)| b.set(x, Op::FmaF32, (x, pair.word(0), pair.word(1))));
        }
        all
    }
}

/// Unpacks a chunk for LDS, in the type of B.
pub struct ChunkConversion<'a> {
    unpacker: Unpacker<'a>,
    to: DataType,
    /// The latest scale, and the latest packed weights. A chunk is converted in order.
    scale: Cell<Option<Reg>>,
    packed: Cell<Option<Reg>>,
}

impl<'a> ChunkConversion<'a> {
    pub fn new(b: &mut KernelBuilder, loader: &ChunkLoader<'a>, to: DataType) -> Self {
        ChunkConversion {
            unpacker: Unpacker::new(b, loader, Some(to)),
            to,
            scale: Cell::new(None),
            packed: Cell::new(None),
        }
    }

    /// Returns `count` weights from `first` on, packed.
    pub fn gather(
        &self,
        b: &mut KernelBuilder,
        chunk: ChunkRegs,
        first: u32,
        count: u32,
    ) -> RegPlace {
        let known = self.packed.get().filter(|_| !first.is_multiple_of(4));
        let packed = known.unwrap_or_else(|| self.convert(b, chunk, first, count.max(4)));
        self.packed.set(Some(packed));
        RegPlace::within(packed, first % 4 * 2, 2 * count)
    }

    /// As [`Self::gather`], for multiples of 4.
    fn convert(&self, b: &mut KernelBuilder, chunk: ChunkRegs, first: u32, count: u32) -> Reg {
        let (unpacker, result) = (&self.unpacker, b.vector(count / 2));
        let word = |weight: u32| {
            let is_new = weight.is_multiple_of(unpacker.plan.scale_span());
            let known = self.scale.get().filter(|_| !is_new);
            let scale = known.unwrap_or_else(|| unpacker.scale(b, chunk, weight));
            self.scale.set(Some(scale));
            (unpacker.bytes(b, chunk, weight), scale)
        };
        let words = Vec::from_iter((first..first + count).step_by(4).map(word));
        let fours = unpacker.weights(b, &words);
        let weights = Vec::from_iter(fours.iter().flat_map(|four| four.each()));
        let byte = match self.to {
            DataType::Bf16 => round_to_bf16(b, &weights),
            _ => {
                weights.iter().for_each(|&x| b.set(x, Op::F32ToF16, x));
                0
            }
        };
        let places = Vec::from_iter(weights.iter().map(|&reg| RegPlace { reg, byte }));
        b.gather_into(result, &places, 2);
        result
    }
}

/// Rounds to nearest even in place, and returns the byte at which each result starts. A NaN must
/// have no large payload.
fn round_to_bf16(b: &mut KernelBuilder, values: &[Reg]) -> u32 {
    let odd = Vec::from_iter(values.iter().map(|&x| b.make(Op::Field, (x, 16, 1))));
    let almost_half = b.constant(0x7fff);
    for (&value, odd) in values.iter().zip(odd) {
        if b.capabilities.encoding == Encoding::Gfx8 {
            b.set(odd, Op::Add, (almost_half, odd));
            b.set(value, Op::Add, (value, odd));
        } else {
            b.set(value, Op::AddThree, (value, odd, almost_half));
        }
    }
    2
}
