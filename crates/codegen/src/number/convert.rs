//! Converts between narrow storage types and f32 or i32.

use tensile_core::{DataType, InputRounding};

use crate::capabilities::Encoding;
use crate::emit::{KernelBuilder, RegPlace};
use crate::isa::{Inst, Op, Reg, RegFile};

/// The classes of `v_cmp_class_f32` that are NaN or infinite.
const NOT_FINITE: u32 = 0b10_0000_0111;
/// The bits of an f32 that xf32 keeps.
const XF32_BITS: u32 = u32::MAX << 13;
/// Just under half of bf16's last place, as bits of an f32.
const ALMOST_HALF: u32 = 0x7fff;
/// 2^32 divided by the golden ratio, which spreads neighbouring numbers over all bits.
const SCATTER: u32 = 0x9e37_79b1;

/// How an 8-bit float is rounded.
#[derive(Clone, Copy)]
pub enum Rounding {
    Nearest,
    /// Stochastically, by a hash of `salt + element`, which must differ between elements.
    Stochastic {
        salt: Reg,
        element: u32,
    },
}

impl Rounding {
    /// Returns stochastic rounding for each lane's element at `indices`, if there is a seed.
    pub fn new(b: &mut KernelBuilder, seed: Option<Reg>, indices: &[Reg]) -> Rounding {
        let Some(mut salt) = seed else {
            return Rounding::Nearest;
        };
        for &index in indices.iter().rev() {
            salt = b.make(Op::Mul, (salt, SCATTER));
            b.set(salt, Op::Add, (index, salt));
        }
        Rounding::Stochastic { salt, element: 0 }
    }

    /// Returns the rounding of the element `rows` further along the first dimension.
    pub fn skip(self, rows: u32) -> Rounding {
        match self {
            Rounding::Nearest => self,
            Rounding::Stochastic { salt, element } => Rounding::Stochastic {
                salt,
                element: element.wrapping_add(rows),
            },
        }
    }

    /// Advances the salt register past `elements` that have been rounded.
    pub fn advance(self, b: &mut KernelBuilder, elements: u32) {
        if let Rounding::Stochastic { salt, .. } = self {
            b.set(salt, Op::Add, (elements, salt));
        }
    }

    /// Returns the rounding of the element `columns` further along the second dimension.
    pub fn skip_columns(self, columns: u32) -> Rounding {
        self.skip(columns.wrapping_mul(SCATTER))
    }
}

/// Converts an element to its arithmetic type. Wide elements are returned unchanged.
pub fn widen(b: &mut KernelBuilder, place: RegPlace, data_type: DataType) -> Reg {
    let op = match data_type {
        DataType::Bf16 if place.byte == 0 => return b.make(Op::ShiftLeft, (16, place.reg)),
        DataType::Bf16 => return b.make(Op::And, (0xffff_0000, place.reg)),
        DataType::I8 => return b.make(Op::FieldSigned, (place.reg, 8 * place.byte, 8)),
        DataType::F16 => Op::F16ToF32,
        DataType::F8 | DataType::F8Ocp => Op::F8ToF32,
        DataType::Bf8 | DataType::Bf8Ocp => Op::Bf8ToF32,
        _ => return place.reg,
    };
    if data_type.is_float8() && b.capabilities.encoding == Encoding::Gfx9 {
        // Only the SDWA form is reliable on gfx94x: LLVM's `cvt-fp8-vop1-bug`.
        let (source, value) = (b.in_file(RegFile::Vector, place.reg), b.vector(1));
        let mut inst = Inst::new(op, Some(value), &[source.into()]);
        inst.modifiers.source_byte = Some(place.byte as u8);
        b.push(inst);
        return value;
    }
    let low = b.shifted_down(place);
    b.make(op, low)
}

/// Rounds an f32 to a narrower float, or clamps an i32 to a byte. It may overwrite `value`.
pub fn narrow(
    b: &mut KernelBuilder,
    value: Reg,
    data_type: DataType,
    rounding: Rounding,
) -> RegPlace {
    match data_type {
        DataType::Bf16 if b.capabilities.is_cdna4() => b.make(Op::PackBf16, (value, value)).into(),
        DataType::Bf16 => {
            // The comparison comes first, since its mask takes some time to reach the selection.
            b.set(b.vcc(), Op::CmpUnordered, (value, value));
            let odd = b.make(Op::Field, (value, 16, 1));
            let sum = b.make(Op::Add, (value, odd));
            b.set(sum, Op::Add, (ALMOST_HALF, sum));
            let quiet = b.make(Op::Or, (0x40_0000, value));
            RegPlace {
                reg: b.make(Op::Select, (sum, quiet, b.vcc())),
                byte: 2,
            }
        }
        DataType::F8 | DataType::F8Ocp => float8(
            b,
            value,
            data_type,
            [Op::PackF8, Op::StochasticF8],
            rounding,
        ),
        DataType::Bf8 | DataType::Bf8Ocp => float8(
            b,
            value,
            data_type,
            [Op::PackBf8, Op::StochasticBf8],
            rounding,
        ),
        DataType::I8 => {
            let [lowest, highest] = [i8::MIN, i8::MAX].map(|it| b.constant(i32::from(it) as u32));
            b.make(Op::MedianSigned, (value, lowest, highest)).into()
        }
        DataType::F16 => {
            // In place, since some processors keep the result's high half.
            b.set(value, Op::F32ToF16, value);
            value.into()
        }
        _ => value.into(),
    }
}

/// Clamps a finite value to an 8-bit float's range. Others become NaN, or infinity if it has one.
pub(super) fn saturated(b: &mut KernelBuilder, value: Reg, data_type: DataType) -> Reg {
    let largest: f32 = match data_type {
        DataType::F8 => 240.0,
        DataType::F8Ocp => 448.0,
        _ => 57344.0,
    };
    let not_finite = b.constant(NOT_FINITE);
    b.set(b.vcc(), Op::CmpClass, (value, not_finite));
    let [lowest, highest] = [-largest, largest].map(|limit| b.constant(limit.to_bits()));
    let clamped = b.make(Op::MedianF32, (value, lowest, highest));
    b.make(Op::Select, (clamped, value, b.vcc()))
}

fn float8(
    b: &mut KernelBuilder,
    value: Reg,
    data_type: DataType,
    [nearest, stochastic]: [Op; 2],
    rounding: Rounding,
) -> RegPlace {
    let value = saturated(b, value, data_type);
    match rounding {
        Rounding::Nearest => b.set(value, nearest, (value, value)),
        Rounding::Stochastic { salt, element } => {
            let mut bits = b.plus(salt, element);
            for _ in 0..2 {
                let scatter = b.constant(SCATTER);
                bits = b.make(Op::Mul, (bits, scatter));
                let high = b.make(Op::ShiftRight, (15, bits));
                b.set(bits, Op::Xor, (bits, high));
            }
            b.set(value, stochastic, (value, bits));
        }
    }
    value.into()
}

/// Truncates a register's f32 to xf32, or converts its two f16 to bf16.
pub fn narrow_inputs(b: &mut KernelBuilder, word: Reg, rounding: InputRounding) {
    if rounding == InputRounding::Xf32 {
        return b.set(word, Op::And, (XF32_BITS, word));
    }
    let halves = [0, 2].map(|byte| {
        let mut value = widen(b, RegPlace { reg: word, byte }, DataType::F16);
        if rounding == InputRounding::Bf16Rounded {
            let sum = b.plus(value, ALMOST_HALF);
            value = b.select(Op::CmpUnordered, (value, value), value, sum);
        }
        RegPlace {
            reg: value,
            byte: 2,
        }
    });
    b.gather_into(word, &halves, 2);
}
