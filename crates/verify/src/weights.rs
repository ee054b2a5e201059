//! Draws quantised weights, and reads their values.
//!
//! Every code, zero point and integer scale is random. The floats that scale a block have a random
//! sign and fraction, and an exponent that keeps every weight below 1.

use fastrand::Rng;
use half::f16;
use tensile_core::WeightFormat;
use tensile_core::weights::{BlockLayout, CodeValue, ScaleFactor};

use crate::tensor::HostTensor;

impl HostTensor {
    /// Fills a tensor whose columns are the bytes of rows of weights.
    pub fn draw_weights(&mut self, format: WeightFormat, rng: &mut Rng) {
        let ([rows, length, entries], layout) = (self.extents, format.layout());
        let gain = gain(layout);
        let step = match layout.header {
            0 => layout.bytes as usize,
            _ => length,
        };
        let floats = [layout.scale, layout.minimum].map(<[_]>::first);
        let places = floats.into_iter().flatten().map(|float| {
            let position = float.fields()[0].position;
            let mut bytes = Vec::from_iter((0..layout.weights).map(|i| position(i).0 as usize));
            bytes.dedup();
            (float, bytes)
        });
        let places = Vec::from_iter(places);
        for line in (0..rows * entries).filter(|_| length > 0) {
            let row = self.row_mut(line % rows, line / rows);
            rng.fill(row);
            for block in row.chunks_mut(step) {
                for (float, bytes) in &places {
                    for &byte in bytes {
                        draw_float(float, gain, rng, &mut block[byte..]);
                    }
                }
            }
        }
    }

    /// Returns the exact values of the `k` weights of a row.
    pub fn weights(&self, format: WeightFormat, row: usize, entry: usize, k: usize) -> Vec<f64> {
        let values =
            (k > 0).then(|| tensile_rt::weights::dequantise(format, self.row(row, entry), k));
        let values = values.into_iter().flatten().flatten();
        values.map(f64::from).collect()
    }
}

/// Returns a power of two for the floats at which no weight exceeds 1.
fn gain(layout: &BlockLayout) -> f32 {
    let span = |bits: u32| (bits as f32).exp2();
    let codes = match layout.value {
        CodeValue::Table(values) => values.iter().fold(0.0, |most, x| x.abs().max(most)),
        CodeValue::Signed => span(layout.code_bits() - 1),
        CodeValue::Minus(zero) => (span(layout.code_bits()) - f32::from(zero)).max(zero.into()),
        CodeValue::MinusZeroPoint(_) => span(layout.code_bits()),
    };
    let largest = |factors: &[ScaleFactor]| {
        let integers = factors.iter().skip(1).map(|factor| {
            let bits: u32 = factor.fields().iter().map(|field| field.bits).sum();
            span(bits - u32::from(matches!(factor, ScaleFactor::Signed(_))))
        });
        integers.product::<f32>() * f32::from(!factors.is_empty())
    };
    let most = codes * largest(layout.scale) + largest(layout.minimum);
    (-most.log2().ceil()).exp2()
}

fn draw_float(float: &ScaleFactor, gain: f32, rng: &mut Rng, bytes: &mut [u8]) {
    match float {
        ScaleFactor::PowerOfTwo(_) => bytes[0] = (gain.to_bits() >> 23) as u8 - rng.u8(..3),
        _ => {
            let sign = if rng.bool() { 1.0 } else { -1.0 };
            let value = f16::from_f32(sign * gain * rng.f32().midpoint(1.0));
            bytes[..2].copy_from_slice(&value.to_le_bytes());
        }
    }
}
