//! The inexact adder behind gfx11's dot products and WMMA for 16-bit floats.
//!
//! It truncates two exact products and the accumulator to a common unit, and negates a product of the
//! opposite sign by inverting its bits, which leaves it one unit too large. Even sums of small integers
//! are thus inexact. AMD's rocjitsu project derived this from a gfx1100 and a gfx1151
//! (ROCm/rocm-systems, issue 12056). The payloads of NaNs are not modelled.

/// The exponents that stand for zero, and for infinity or NaN. Their sum counts as the latter.
const ZERO_EXPONENT: i32 = -1000;
const SPECIAL_EXPONENT: i32 = 3000;
const SIGN: u32 = 1 << 31;

/// An f16 or a bf16: `significand * 2^(exponent - 10)`, with the sign of `value`.
#[derive(Clone, Copy, Default)]
pub(super) struct DotFactor {
    pub value: f32,
    pub significand: u32,
    pub exponent: i32,
}

impl DotFactor {
    /// Splits a number. Subnormal f16 keep the least normal exponent, and subnormal bf16 are zero.
    #[inline(always)]
    pub fn new(value: f32, is_f16: bool) -> Self {
        let bits = value.to_bits();
        let own = (bits >> 23 & 0xff) as i32 - 127;
        let exponent = if is_f16 { own.max(-14) } else { own };
        let significand = (bits >> 13 & 0x3ff | 0x400) >> (exponent - own).min(31);
        DotFactor {
            value: if own == -127 {
                f32::from_bits(bits & SIGN)
            } else {
                value
            },
            significand,
            exponent: match own {
                -127 => ZERO_EXPONENT,
                128 => SPECIAL_EXPONENT,
                _ => exponent,
            },
        }
    }
}

/// Returns `c + a[0] * b[0] + a[1] * b[1]`. It has no branches, so that loops over lanes vectorise.
#[inline(always)]
pub(super) fn gfx11_dot2([a0, a1]: [DotFactor; 2], [b0, b1]: [DotFactor; 2], c: f32) -> f32 {
    let (c_bits, c_field) = (c.to_bits(), (c.to_bits() >> 23 & 0xff) as i32);
    // Each term's own unit, as an exponent. The largest of them is the common one.
    let c_unit = if c_field == 0 {
        ZERO_EXPONENT
    } else {
        c_field - 127 - 26
    };
    let units = [
        a0.exponent + b0.exponent - 24,
        a1.exponent + b1.exponent - 24,
    ];
    let unit = c_unit.max(units[0]).max(units[1]).max(-400);
    let aligned = |magnitude: u32, own: i32| (magnitude >> (unit - own).min(31)) as i32;
    let product = |a: DotFactor, b: DotFactor, own: i32| {
        let opposes = (a.value.to_bits() ^ b.value.to_bits() ^ c_bits) as i32 >> 31;
        aligned((a.significand * b.significand) << 4, own) ^ opposes
    };
    let total = aligned((c_bits & 0x7f_ffff | 0x80_0000) << 3, c_unit)
        + product(a0, b0, units[0])
        + product(a1, b1, units[1]);

    let rounded = (total as f32).to_bits();
    let field = (rounded >> 23 & 0xff) as i32 + unit;
    let magnitude = match field {
        255.. => f32::INFINITY.to_bits(),
        _ => (field as u32) << 23 | rounded & 0x7f_ffff,
    };
    let finite = match (total == 0) | (field <= 0) {
        true => 0.0,
        false => f32::from_bits((rounded ^ c_bits) & SIGN | magnitude),
    };
    let plain = a1.value.mul_add(b1.value, a0.value.mul_add(b0.value, c));
    match (unit > SPECIAL_EXPONENT / 2) | (c_field == 0xff) {
        true => plain,
        false => finite,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_equal_those_measured_on_a_gfx1100() {
        let (tiny, step) = (2f32.powi(-24), f32::EPSILON);
        for (a, b, c, sum) in [
            ([3.0, 8.0], [8.0, 4.0], 1.0, 57.0),
            ([3.0, 8.0], [8.0, 4.0], -1.0, 55.0 + 32.0 * step),
            ([-1.0, 1.0], [1.0, 1.0], 1.0, 1.0 - step / 2.0),
            ([1.0, 1.0], [1.0, 1.0], -2.0, step),
            ([-8.0, 8.0], [8.0, 8.0], 1.0, 1.0 - 32.0 * step),
            ([1.0, 1.0], [0.0, 1.0], -0.0, 1.0 + step),
            (
                [0.0, -0.0],
                [1.0, 1.0],
                f32::MIN_POSITIVE,
                f32::MIN_POSITIVE,
            ),
            ([tiny, 0.0], [-tiny, 1.0], 0.0, -1.0625 * tiny * tiny),
            ([0.0, 0.0], [-1.0, 1.0], 0.0, 0.0),
            ([f32::NEG_INFINITY, 1.0], [1.0, 1.0], 1.0, f32::NEG_INFINITY),
        ] {
            let [a, b] = [a, b].map(|pair: [f32; 2]| pair.map(|x| DotFactor::new(x, true)));
            assert_eq!(gfx11_dot2(a, b, c), sum);
        }
        let [infinite, zero] = [f32::INFINITY, 0.0].map(|x| [DotFactor::new(x, false); 2]);
        assert!(gfx11_dot2(infinite, zero, 1.0).is_nan());
    }
}
