//! Converts elements between bytes and `f64`, which holds every component of every type exactly.
//!
//! The reference shares none of these conversions with the simulator.

use half::{bf16, f16};
use tensile_core::{DataType, InputRounding};

use super::Failure;

/// The type of one number within an element. Complex and packed elements hold several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the `DataType` of that name")]
pub enum Number {
    F64,
    F32,
    F16,
    Bf16,
    F8,
    Bf8,
    F8Ocp,
    Bf8Ocp,
    I8,
    I32,
}

impl Number {
    /// Returns the type of a data type's components, or `None` if the reference does not know it.
    pub fn of(data_type: DataType) -> Option<Self> {
        Some(match data_type.component() {
            DataType::F64 => Self::F64,
            DataType::F32 => Self::F32,
            DataType::F16 => Self::F16,
            DataType::Bf16 => Self::Bf16,
            DataType::F8 => Self::F8,
            DataType::Bf8 => Self::Bf8,
            DataType::F8Ocp => Self::F8Ocp,
            DataType::Bf8Ocp => Self::Bf8Ocp,
            DataType::I8 | DataType::I8x4 => Self::I8,
            DataType::I32 => Self::I32,
            // Only its size matters, and its poison, which is a NaN in every scale.
            DataType::Quantised(_) => Self::F8Ocp,
            _ => return None,
        })
    }

    /// Like [`Number::of`], but an unknown type is an error.
    pub fn require(data_type: DataType) -> Result<Self, Failure> {
        Self::of(data_type).ok_or(Failure::UnknownType(data_type))
    }

    /// Returns the size in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::F8 | Self::Bf8 | Self::F8Ocp | Self::Bf8Ocp | Self::I8 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 | Self::I32 => 4,
            Self::F64 => 8,
        }
    }

    /// Returns whether this is an 8-bit float, FNUZ or OCP.
    pub fn is_float8(self) -> bool {
        self.size() == 1 && !self.is_integer()
    }

    /// Returns whether this is an integer type.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I32)
    }

    /// Returns the number of significant bits, the leading one included.
    pub fn precision(self) -> i32 {
        match self {
            Self::F64 => 53,
            Self::I32 => 31,
            Self::F32 => 24,
            Self::F16 => 11,
            Self::Bf16 => 8,
            Self::I8 => 7,
            Self::F8 | Self::F8Ocp => 4,
            Self::Bf8 | Self::Bf8Ocp => 3,
        }
    }

    /// Returns the machine epsilon of a floating-point type.
    pub fn epsilon(self) -> f64 {
        2f64.powi(1 - self.precision())
    }

    /// Returns the unit in the last place of `value`, for a floating-point type.
    pub fn spacing(self, value: f64) -> f64 {
        const EXPONENT: u64 = 0x7ff << 52;
        let power_of_two = f64::from_bits(value.to_bits() & EXPONENT);
        power_of_two.max(self.smallest_normal()) * self.epsilon()
    }

    /// Returns the smallest positive normal number.
    pub(crate) fn smallest_normal(self) -> f64 {
        match self {
            Self::F16 | Self::Bf8Ocp => f16::MIN_POSITIVE.to_f64(),
            Self::F8Ocp => 1.0 / 64.0,
            Self::F8 => 1.0 / 128.0,
            Self::Bf8 => 1.0 / 32768.0,
            Self::F32 | Self::Bf16 => f32::MIN_POSITIVE.into(),
            Self::F64 | Self::I8 | Self::I32 => f64::MIN_POSITIVE,
        }
    }

    /// Returns the largest finite number.
    pub fn largest(self) -> f64 {
        match self {
            Self::F64 => f64::MAX,
            Self::F32 => f32::MAX.into(),
            Self::F16 => f16::MAX.to_f64(),
            Self::Bf16 => bf16::MAX.to_f64(),
            Self::F8 => 240.0,
            Self::F8Ocp => 448.0,
            Self::Bf8 | Self::Bf8Ocp => 57344.0,
            Self::I8 => i8::MAX.into(),
            Self::I32 => i32::MAX.into(),
        }
    }

    /// Brings a value into range as a store does: 8-bit types saturate, and i32 wraps.
    pub fn confine(self, value: f64) -> f64 {
        match self {
            Self::I8 => value.clamp(-128.0, 127.0),
            Self::I32 if value.abs() > self.largest() => (value as i64 as i32).into(),
            _ if self.is_float8() => value.clamp(-self.largest(), self.largest()),
            _ => value,
        }
    }

    /// Returns the poison byte. Repeated, it makes a NaN, or an integer that corrupts any sum.
    pub fn poison(self) -> u8 {
        match self {
            Self::F8 | Self::Bf8 => FNUZ_NAN,
            Self::I8 | Self::I32 => 0x5b,
            _ => 0xff,
        }
    }

    /// Allocates `length` bytes of poison, or returns `None` if the host is out of memory.
    pub(crate) fn poisoned(self, length: usize) -> Option<Vec<u8>> {
        let (mut bytes, block) = (Vec::new(), [self.poison(); BLOCK]);
        bytes.try_reserve_exact(length).ok()?;
        while bytes.len() < length {
            bytes.extend_from_slice(&block[..BLOCK.min(length - bytes.len())]);
        }
        Some(bytes)
    }

    /// Returns the position of the first byte that is not poison.
    pub(crate) fn first_unpoisoned(self, bytes: &[u8]) -> Option<usize> {
        let block = [self.poison(); BLOCK];
        let start = BLOCK * bytes.chunks(BLOCK).position(|x| *x != block[..x.len()])?;
        Some(start + bytes[start..].iter().position(|&x| x != block[0])?)
    }

    /// Decodes the number at the start of `bytes`.
    pub fn read(self, bytes: &[u8]) -> f64 {
        let two = || [bytes[0], bytes[1]];
        let four = || [bytes[0], bytes[1], bytes[2], bytes[3]];
        match self {
            Self::F64 => f64::from_le_bytes(std::array::from_fn(|i| bytes[i])),
            Self::F32 => f32::from_le_bytes(four()).into(),
            Self::F16 => f16::from_le_bytes(two()).to_f64(),
            Self::Bf16 => bf16::from_le_bytes(two()).to_f64(),
            Self::F8 | Self::Bf8 | Self::F8Ocp | Self::Bf8Ocp => self.decode(bytes[0]),
            Self::I8 => (bytes[0] as i8).into(),
            Self::I32 => i32::from_le_bytes(four()).into(),
        }
    }

    /// Puts the number nearest to `value` at the start of `bytes`. 8-bit floats saturate, but
    /// infinity becomes NaN where they have none.
    pub fn write(self, value: f64, bytes: &mut [u8]) {
        let bytes = &mut bytes[..self.size()];
        // `half` ignores the low word, and so would take a number just above a tie for the tie.
        let sticky =
            || f64::from_bits(value.to_bits() | u64::from(value.to_bits() as u32 != 0) << 32);
        let whole = || value.round_ties_even() as i64;
        match self {
            Self::F64 => bytes.copy_from_slice(&value.to_le_bytes()),
            Self::F32 => bytes.copy_from_slice(&(value as f32).to_le_bytes()),
            Self::F16 => bytes.copy_from_slice(&f16::from_f64(sticky()).to_le_bytes()),
            Self::Bf16 => bytes.copy_from_slice(&bf16::from_f64(sticky()).to_le_bytes()),
            Self::F8 | Self::Bf8 | Self::F8Ocp | Self::Bf8Ocp => bytes[0] = self.encode(value),
            Self::I8 => bytes[0] = whole() as u8,
            Self::I32 => bytes.copy_from_slice(&(whole() as i32).to_le_bytes()),
        }
    }

    /// Rounds `value` to the nearest number of this type.
    pub fn round(self, value: f64) -> f64 {
        let mut bytes = [0; 8];
        self.write(value, &mut bytes);
        self.read(&bytes)
    }

    fn is_fnuz(self) -> bool {
        matches!(self, Self::F8 | Self::Bf8)
    }

    fn decode(self, byte: u8) -> f64 {
        let sign = if byte & 0x80 == 0 { 1.0 } else { -1.0 };
        match (self, byte & 0x7f) {
            _ if self.is_fnuz() && byte == FNUZ_NAN => return f64::NAN,
            (Self::F8Ocp, 0x7f) | (Self::Bf8Ocp, 0x7d..) => return f64::NAN,
            (Self::Bf8Ocp, 0x7c) => return sign * f64::INFINITY,
            _ => {}
        }
        let stored_bits = self.precision() - 1;
        let exponent = i32::from(byte & 0x7f) >> stored_bits;
        let fraction = f64::from(byte & ((1 << stored_bits) - 1)) * self.epsilon();
        let scaled = match exponent {
            0 => fraction,
            _ => (1.0 + fraction) * 2f64.powi(exponent - 1),
        };
        sign * scaled * self.smallest_normal()
    }

    fn encode(self, value: f64) -> u8 {
        match self {
            Self::Bf8Ocp if value.is_infinite() => return 0x7c | u8::from(value < 0.0) << 7,
            _ if !value.is_finite() => return self.poison(),
            _ => {}
        }
        let magnitude = self.confine(value).abs();
        let spacing = self.spacing(magnitude);
        let binade = (spacing / self.spacing(0.0)).log2() as u8;
        let code =
            (binade << (self.precision() - 1)) + (magnitude / spacing).round_ties_even() as u8;
        // FNUZ has no negative zero: its code is the NaN.
        code | u8::from(value.is_sign_negative() && (code != 0 || !self.is_fnuz())) << 7
    }
}

const FNUZ_NAN: u8 = 0x80;

/// Poison is copied and compared in blocks, which is fast even in unoptimised tests.
const BLOCK: usize = 1024;

/// Rounds a number of A (side 0) or B (side 1) as a kernel does before it multiplies.
pub fn narrow(value: f64, rounding: InputRounding, side: usize) -> f64 {
    let cut = |addend: u32, dropped_bits: u32| {
        let bits = (value as f32).to_bits().wrapping_add(addend);
        f64::from(f32::from_bits(bits >> dropped_bits << dropped_bits))
    };
    match rounding {
        InputRounding::Bf16Truncated => cut(0, 16),
        // To nearest, with ties towards zero.
        InputRounding::Bf16Rounded => cut(0x7fff, 16),
        InputRounding::Xf32 => cut(0, 13),
        InputRounding::To(types) => Number::of(types[side]).map_or(value, |to| to.round(value)),
        _ => value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_just_above_a_tie_rounds_up() {
        for number in [Number::F16, Number::Bf16] {
            let tie = 1.0 + number.epsilon() / 2.0;
            let rounded = [tie, tie + Number::F32.epsilon()].map(|x| number.round(x));
            assert_eq!(rounded, [1.0, 1.0 + number.epsilon()]);
        }
    }

    #[test]
    fn codes_of_8_bits_have_their_documented_values() {
        for (number, code, value) in [
            (Number::F8, 0x7f, 240.0),
            (Number::F8, 0x40, 1.0),
            (Number::F8, 0x81, -1.0 / 1024.0),
            (Number::Bf8, 0x7f, 57344.0),
            (Number::Bf8, 0xc1, -1.25),
            (Number::Bf8, 0x01, 2f64.powi(-17)),
            (Number::F8Ocp, 0x7e, 448.0),
            (Number::F8Ocp, 0x38, 1.0),
            (Number::F8Ocp, 0x81, -1.0 / 512.0),
            (Number::Bf8Ocp, 0x7b, 57344.0),
            (Number::Bf8Ocp, 0xfc, f64::NEG_INFINITY),
            (Number::Bf8Ocp, 0x01, 2f64.powi(-16)),
        ] {
            assert_eq!(number.read(&[code]), value);
        }
    }

    #[test]
    fn every_finite_code_of_8_bits_survives_a_round_trip() {
        for number in [Number::F8, Number::Bf8, Number::F8Ocp, Number::Bf8Ocp] {
            assert!(number.read(&[number.encode(f64::NAN)]).is_nan());
            for code in (0..=u8::MAX).filter(|&code| number.read(&[code]).is_finite()) {
                assert_eq!(number.encode(number.read(&[code])), code);
            }
        }
    }

    #[test]
    fn a_change_to_poison_is_found_in_any_block() {
        let poison = Number::F32.poisoned(2 * BLOCK + 3).unwrap();
        assert_eq!(poison, vec![0xff; 2 * BLOCK + 3]);
        assert_eq!(Number::F32.first_unpoisoned(&poison), None);
        for place in [0, BLOCK - 1, BLOCK, 2 * BLOCK + 2] {
            let mut bytes = poison.clone();
            bytes[place] = 0;
            assert_eq!(Number::F32.first_unpoisoned(&bytes), Some(place));
        }
    }

    #[test]
    fn the_three_narrowings_differ() {
        let unit = Number::Bf16.epsilon();
        let narrowed =
            |excess: f64, rounding| (narrow(1.0 + excess * unit, rounding, 0) - 1.0) / unit;
        assert_eq!(narrowed(1.75, InputRounding::Bf16Truncated), 1.0);
        assert_eq!(narrowed(1.75, InputRounding::Bf16Rounded), 2.0);
        assert_eq!(narrowed(1.5, InputRounding::Bf16Rounded), 1.0);
        assert_eq!(narrowed(1.99, InputRounding::Xf32), 1.875);
    }
}
