//! Converts several narrow elements at a time, in the cases where a card has instructions for that.

use tensile_core::DataType;

use super::convert::saturated;
use crate::capabilities::Encoding;
use crate::emit::{KernelBuilder, RegPlace};
use crate::isa::{Inst, Op, Reg};

/// The bit of `op_sel` that picks the destination's high half.
const TO_HIGH_HALF: u8 = 8;

/// Picks the operation for the 8-bit float with 4 or with 5 bits of exponent.
fn for_float8(data_type: DataType, [f8, bf8]: [Op; 2]) -> Op {
    if matches!(data_type, DataType::F8 | DataType::F8Ocp) {
        f8
    } else {
        bf8
    }
}

/// Whether [`narrow_pairs`] can round to this type.
pub fn narrows_pairs(b: &KernelBuilder, to: DataType) -> bool {
    to.is_float8() || matches!(to, DataType::F16 | DataType::Bf16) && b.capabilities.is_cdna4()
}

/// Rounds one or two pairs of f32 to the nearest values of a narrow float, and packs them in `dst`.
pub fn narrow_pairs(b: &mut KernelBuilder, dst: Reg, values: &[Reg], to: DataType) {
    let op = match to {
        DataType::F16 => Op::PackF16,
        DataType::Bf16 => Op::PackBf16,
        _ => for_float8(to, [Op::PackF8, Op::PackBf8]),
    };
    for (pair, half) in values.chunks(2).zip([0, TO_HIGH_HALF]) {
        let [x, y] = [pair[0], pair[1]].map(|x| {
            if to.is_float8() {
                saturated(b, x, to)
            } else {
                x
            }
        });
        let mut inst = Inst::new(op, Some(dst), &[x.into(), y.into()]);
        inst.modifiers.low_from_high = half;
        b.push(inst);
    }
}

/// Widens the two 8-bit floats that start at `place` to f32.
fn widen_pair(b: &mut KernelBuilder, place: RegPlace, from: DataType) -> Reg {
    let pair = b.vector(2);
    let op = for_float8(from, [Op::F8PairToF32, Op::Bf8PairToF32]);
    let mut inst = Inst::new(op, Some(pair), &[place.reg.into()]);
    match b.capabilities.encoding {
        // Only the SDWA form is reliable on gfx94x: LLVM's `cvt-fp8-vop1-bug`.
        Encoding::Gfx9 => inst.modifiers.source_byte = Some(place.byte as u8),
        _ => inst.modifiers.low_from_high = u8::from(place.byte > 0),
    }
    b.push(inst);
    pair
}

/// Widens the two 8-bit floats that start at `place` to f16 or bf16 in `dst`, which is exact.
pub fn widen_pair_to_halves(
    b: &mut KernelBuilder,
    dst: Reg,
    place: RegPlace,
    from: DataType,
    to: DataType,
) {
    if b.capabilities.is_cdna4() {
        let ops = match to {
            DataType::F16 => [Op::F8PairToF16, Op::Bf8PairToF16],
            _ => [Op::F8PairToBf16, Op::Bf8PairToBf16],
        };
        let one = b.constant(1f32.to_bits());
        let mut inst = Inst::new(for_float8(from, ops), Some(dst), &[place.reg.into(), one]);
        inst.modifiers.low_from_high = u8::from(place.byte > 0);
        return b.push(inst);
    }
    let pair = widen_pair(b, place, from);
    match to {
        DataType::F16 => b.set(dst, Op::TruncateToF16Pair, (pair.word(0), pair.word(1))),
        _ => b.gather_into(
            dst,
            &[0, 1].map(|i| RegPlace {
                reg: pair.word(i),
                byte: 2,
            }),
            2,
        ),
    }
}

/// Splits an xf32 into two bf16 whose sum it is, in the same register.
///
/// The high part is a little smaller than the number, and finite. So both parts have its sign, and
/// neither is 0 unless the number is tiny. An infinity then meets no 0 that the number did not
/// have.
pub fn split_xf32(b: &mut KernelBuilder, word: Reg) {
    let high = b.make(Op::MulF32, ((1.0f32 - 1.0 / 4096.0).to_bits(), word));
    let [lowest, largest] = [f32::MIN, f32::MAX].map(|limit| b.constant(limit.to_bits()));
    b.set(high, Op::MedianF32, (high, lowest, largest));
    b.set(high, Op::And, (0xffff_0000, high));
    b.set(word, Op::FmaF32, ((-1f32).to_bits(), high, word));
    b.gather_into(word, &[high, word].map(|reg| RegPlace { reg, byte: 2 }), 2);
}

/// Widens the f4 in the first half of `block` to OCP's f8 in all of it.
pub fn widen_f4(b: &mut KernelBuilder, block: Reg) {
    // The codes of 0, 0.5, 1 and 1.5, and of 2, 3, 4 and 6.
    let (small, large) = (b.make(Op::Mov, 0x3c38_3000), b.constant(0x4c48_4440));
    for word in (0..block.words() / 2).rev() {
        let packed = block.word(word);
        let (raised, lowered) = (
            b.make(Op::ShiftLeft, (4, packed)),
            b.make(Op::ShiftRight, (4, packed)),
        );
        let halves = [(packed, raised), (lowered, packed)].map(|(low, high)| {
            let index = b.make(Op::And, (0x0707_0707, low));
            let (size, signs) = (
                b.make(Op::Permute, (large, small, index)),
                b.constant(0x8080_8080),
            );
            b.make(Op::Insert, (signs, high, size))
        });
        for (half, selector) in [0x0501_0400, 0x0703_0602].into_iter().enumerate() {
            let selector = b.constant(selector);
            b.set(
                block.word(2 * word + half as u32),
                Op::Permute,
                (halves[1], halves[0], selector),
            );
        }
    }
}
