//! Converts to and from f16, bf16 and the 8-bit floats. The 16-bit conversions have no branches, so
//! that they vectorise.

/// Widens the f16 in the low half of `bits`.
#[inline(always)]
pub(crate) fn half_to_f32(bits: u32) -> f32 {
    let shifted = (bits & 0x7fff) << 13;
    let denormal = f32::from_bits(shifted + (113 << 23)) - f32::from_bits(113 << 23);
    let finite = if shifted < 1 << 23 {
        denormal.to_bits()
    } else {
        shifted + (112 << 23)
    };
    let magnitude = if shifted >= 31 << 23 {
        shifted | 0x7f80_0000
    } else {
        finite
    };
    f32::from_bits(magnitude | (bits & 0x8000) << 16)
}

/// Rounds to the nearest f16, ties to even.
#[inline(always)]
pub(crate) fn half_from_f32(value: f32) -> u32 {
    let size = value.abs().to_bits();
    // Adding 0.5 rounds to the precision of a denormal f16.
    let denormal = (value.abs() + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let normal = (size + 0xfff + (size >> 13 & 1)).wrapping_sub(112 << 23) >> 13;
    let finite = if size < 113 << 23 {
        denormal
    } else {
        normal.min(0x7c00)
    };
    let magnitude = if value.is_nan() {
        0x7e00 | size >> 13 & 0x1ff
    } else {
        finite
    };
    magnitude | value.to_bits() >> 16 & 0x8000
}

/// Rounds to the nearest f16 in one step: the conversion to f32 keeps a sticky bit.
#[inline(always)]
pub(crate) fn half_from_f64(value: f64) -> u32 {
    const LOST: u64 = (1 << 29) - 1;
    let bits = value.to_bits();
    half_from_f32(f64::from_bits((bits | ((bits & LOST) + LOST)) & !LOST) as f32)
}

pub(super) fn half_towards_zero(value: f32) -> u32 {
    let nearest = half_from_f32(value);
    nearest - u32::from(half_to_f32(nearest).abs() > value.abs())
}

/// Widens the bf16 in the low half of `bits`.
#[inline(always)]
pub(super) fn bf16_to_f32(bits: u32) -> f32 {
    f32::from_bits(bits << 16)
}

/// Rounds to the nearest bf16, ties to even.
#[inline(always)]
pub(super) fn bf16_from_f32(value: f32) -> u32 {
    let bits = value.to_bits();
    if value.is_nan() {
        bits >> 16 | 0x40
    } else {
        (bits + 0x7fff + (bits >> 16 & 1)) >> 16
    }
}

/// Flushes an f32 denormal to a zero of the same sign, unless `keep` has all bits set.
#[inline(always)]
pub(super) fn flush(bits: u32, keep: u32) -> u32 {
    if bits & 0x7f80_0000 == 0 {
        bits & (keep | 0x8000_0000)
    } else {
        bits
    }
}

/// An 8-bit format: E4M3 or E5M2, in gfx942's FNUZ flavour or in the OCP one of gfx950 and gfx12.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Float8 {
    pub mantissa: u32,
    /// No negative zero and no infinity; `0x80` is the only NaN.
    pub fnuz: bool,
}

impl Float8 {
    /// Returns the format that mnemonics call `fp8` or `bf8`.
    pub fn named(name: &str, isa: crate::isa::Isa) -> Option<Float8> {
        let mantissa = match name {
            "fp8" => 3,
            "bf8" => 2,
            _ => return None,
        };
        Some(Float8 {
            mantissa,
            fnuz: isa.family == tensile_core::Family::Cdna3,
        })
    }

    fn bias(self) -> i32 {
        (1 << (6 - self.mantissa)) - i32::from(!self.fnuz)
    }

    /// Returns the code of the largest finite number.
    fn largest(self) -> u32 {
        match (self.fnuz, self.mantissa) {
            (true, _) => 0x7f,
            (false, 3) => 0x7e,
            (false, _) => 0x7b,
        }
    }

    /// Returns one unit in the last place at a biased exponent.
    fn unit(self, exponent: i32) -> f32 {
        f32::from_bits(((exponent - self.bias() - self.mantissa as i32 + 127) as u32) << 23)
    }

    /// Decodes the low byte of `bits`.
    pub fn decode(self, bits: u32) -> f32 {
        let code = bits & 0x7f;
        let exponent = (code >> self.mantissa).max(1);
        let size = match code {
            0 if self.fnuz && bits & 0x80 != 0 => f32::NAN,
            0x7c if self.largest() == 0x7b => f32::INFINITY,
            _ if code > self.largest() => f32::NAN,
            _ => (code - ((exponent - 1) << self.mantissa)) as f32 * self.unit(exponent as i32),
        };
        if bits & 0x80 != 0 { -size } else { size }
    }

    /// Encodes a number, rounding to nearest even or, given `random` bits, stochastically.
    pub fn encode(self, value: f32, random: Option<u32>) -> u32 {
        let sign = value.to_bits() >> 24 & 0x80;
        let exponent = ((value.abs().to_bits() >> 23) as i32 - 127 + self.bias()).clamp(1, 64);
        let units = f64::from(value.abs() / self.unit(exponent));
        let rounded = match random {
            Some(bits) => {
                let kept = 23 - self.mantissa;
                (units + f64::from(bits >> (32 - kept)) / f64::from(1 << kept)).floor()
            }
            None => units.round_ties_even(),
        };
        let code = (rounded as u32).saturating_add((exponent as u32 - 1) << self.mantissa);
        match (self.fnuz, value.is_nan() || code > self.largest()) {
            (true, true) => 0x80,
            (true, false) if code == 0 => 0,
            (false, true) if value.is_nan() => sign | 0x7f,
            (false, true) => sign | (self.largest() + 1),
            (_, false) => sign | code,
        }
    }
}

/// A float of 4 or 6 bits, which has neither an infinity nor a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Minifloat {
    pub exponent: u32,
    pub mantissa: u32,
}

impl Minifloat {
    pub const FP4: Self = Minifloat {
        exponent: 2,
        mantissa: 1,
    };
    pub const FP6: Self = Minifloat {
        exponent: 2,
        mantissa: 3,
    };
    pub const BF6: Self = Minifloat {
        exponent: 3,
        mantissa: 2,
    };

    pub fn bits(self) -> u32 {
        1 + self.exponent + self.mantissa
    }

    /// Decodes the low bits of `bits`.
    pub fn decode(self, bits: u32) -> f32 {
        let sign = 1 << (self.bits() - 1);
        let code = bits & (sign - 1);
        let steps = (code >> self.mantissa).max(1) - 1;
        let units = (code - (steps << self.mantissa)) << steps;
        let size = units as f32 / (1 << ((1 << (self.exponent - 1)) - 2 + self.mantissa)) as f32;
        if bits & sign != 0 { -size } else { size }
    }
}

/// Returns the value of a block's scale, which is an exponent of 8 bits.
pub(super) fn block_scale(exponent: u8) -> f64 {
    match exponent {
        u8::MAX => f64::NAN,
        _ => f64::from_bits((u64::from(exponent) + 1023 - 127) << 52),
    }
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};

    use super::*;

    #[test]
    fn sixteen_bit_formats_round_as_the_half_crate_does() {
        for bits in (0..=u16::MAX).filter(|&bits| !f16::from_bits(bits).is_nan()) {
            let exact = f16::from_bits(bits).to_f32();
            assert_eq!(half_to_f32(bits.into()).to_bits(), exact.to_bits());
            let next = f16::from_bits(bits.wrapping_add(1)).to_f32();
            let tie = (exact + next) / 2.0;
            for value in [
                exact,
                tie,
                tie.next_up(),
                tie.next_down(),
                exact * 1.0003,
                exact * 1e6,
            ] {
                if !value.is_nan() {
                    assert_eq!(half_from_f32(value), f16::from_f32(value).to_bits().into());
                    assert_eq!(bf16_from_f32(value), bf16::from_f32(value).to_bits().into());
                }
            }
        }
    }

    #[test]
    fn a_double_just_above_a_tie_rounds_up() {
        let tie = 1.0 + 2f64.powi(-11);
        assert_eq!(half_from_f64(tie), 0x3c00);
        assert_eq!(half_from_f64(tie.next_up()), 0x3c01);
    }

    #[test]
    fn eight_bit_formats_round_to_nearest_and_ties_to_even_at_every_boundary() {
        for (mantissa, fnuz) in [(3, true), (2, true), (3, false), (2, false)] {
            let format = Float8 { mantissa, fnuz };
            for code in 0..format.largest() {
                let tie = format.decode(code).midpoint(format.decode(code + 1));
                let probes = [
                    (tie.next_down(), code),
                    (tie, code + code % 2),
                    (tie.next_up(), code + 1),
                ];
                for (value, expected) in probes {
                    assert_eq!(format.encode(value, None), expected, "{value}");
                    let sign = if fnuz && expected == 0 { 0 } else { 0x80 };
                    assert_eq!(format.encode(-value, None), sign | expected, "-{value}");
                }
            }
        }
    }

    #[test]
    fn eight_bit_formats_have_their_published_ranges_and_round_trip() {
        for (mantissa, fnuz, smallest, largest) in [
            (3, true, -10, 240.0),
            (2, true, -17, 57344.0),
            (3, false, -9, 448.0),
            (2, false, -16, 57344.0),
        ] {
            let format = Float8 { mantissa, fnuz };
            assert_eq!(format.decode(1), 2f32.powi(smallest));
            assert_eq!(format.decode(format.largest()), largest);
            let overflow = format.encode(2.0 * largest, None);
            assert!(!format.decode(overflow).is_finite());
            for code in (0..256).filter(|&code| !format.decode(code).is_nan()) {
                assert_eq!(format.encode(format.decode(code), None), code);
            }
            let quarter = format.decode(0x40) * 0.75 + format.decode(0x41) * 0.25;
            assert_eq!(format.encode(quarter, Some(0xbfff_ffff)), 0x40);
            assert_eq!(format.encode(quarter, Some(0xc000_0000)), 0x41);
        }
    }
}
