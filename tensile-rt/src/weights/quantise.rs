//! Rounds floats to any format, by its description alone.

use half::f16;
use tensile_core::weights::{CodeValue, ScaleFactor};

use super::row::{RowCodec, whole_rows};
use crate::error::require;
use crate::{Error, WeightFormat};

/// Rounds rows of `inputs` weights to a format. Each group's scale follows from its extremes, and each
/// weight takes the nearest code. Tools that search for scales, or that know the activations, lose
/// less accuracy.
///
/// # Errors
/// [`Error::InvalidCall`] if a row is not whole blocks, or a weight is beyond the format's range.
pub fn quantise(format: WeightFormat, weights: &[f32], inputs: usize) -> Result<Vec<u8>, Error> {
    let codec = RowCodec::new(format, inputs)?;
    let mut bytes = vec![0; whole_rows(weights.len(), inputs, "weights")? * codec.bytes];
    let mut sorted = Vec::from_iter((0..).zip(codec.values.iter().copied()));
    sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
    let quantiser = Quantiser {
        ties: sorted.windows(2).map(|x| x[0].1.midpoint(x[1].1)).collect(),
        sorted,
        codec,
    };
    let rows = bytes
        .chunks_mut(quantiser.codec.bytes)
        .zip(weights.chunks(inputs));
    for (number, (row, weights)) in rows.enumerate() {
        let blocks = (0..).step_by(quantiser.codec.block);
        for (first, block) in blocks.zip(weights.chunks(quantiser.codec.block)) {
            require!(
                Scalar,
                block.iter().all(|x| x.is_finite()) && quantiser.block(row, first, block),
                "row {number} has a weight that is not finite, or too large for {format}"
            );
        }
    }
    Ok(bytes)
}

struct Quantiser {
    codec: RowCodec,
    /// The codes with their values, in ascending order, and the points halfway between them.
    sorted: Vec<(u32, f32)>,
    ties: Vec<f32>,
}

/// Returns the number of the largest magnitude, with its sign.
fn extreme(numbers: impl Iterator<Item = f32>) -> f32 {
    numbers.fold(0.0, |most, x| if x.abs() > most.abs() { x } else { most })
}

/// As a division, but 0 if the divisor is.
fn ratio(number: f32, divisor: f32) -> f32 {
    if divisor == 0.0 {
        0.0
    } else {
        number / divisor
    }
}

impl Quantiser {
    /// Writes the block from weight `first` on, and returns whether its scales are finite.
    fn block(&self, row: &mut [u8], first: usize, weights: &[f32]) -> bool {
        let (codec, layout) = (&self.codec, self.codec.layout);
        let groups = || {
            (first..)
                .step_by(codec.span)
                .zip(weights.chunks(codec.span))
        };
        let (scales, minima): (Vec<_>, Vec<_>) = groups().map(|x| self.ideal(x.1)).unzip();
        self.put_product(row, first, layout.scale, &scales);
        self.put_product(row, first, layout.minimum, &minima);
        groups().zip(minima).all(|((first, weights), minimum)| {
            if let CodeValue::MinusZeroPoint(field) = layout.value {
                let zero = self.nearest(ratio(minimum, codec.scale(row, first).scale));
                codec.put(row, &[field], false, first, zero);
            }
            let of = codec.scale(row, first);
            for (k, weight) in (first..).zip(weights) {
                let code = self.nearest(ratio(weight + of.minimum, of.scale) + of.zero_point);
                codec.put(row, layout.code, true, k, code);
            }
            of.scale.is_finite() && of.minimum.is_finite()
        })
    }

    fn nearest(&self, value: f32) -> u32 {
        self.sorted[self.ties.partition_point(|&tie| tie < value)].0
    }

    /// Returns the scale and the minimum that would just cover some weights.
    fn ideal(&self, weights: &[f32]) -> (f32, f32) {
        let (layout, weights) = (self.codec.layout, weights.iter().copied());
        let widest = extreme(self.sorted.iter().map(|x| x.1));
        if !layout.minimum.is_empty() || matches!(layout.value, CodeValue::MinusZeroPoint(_)) {
            let (least, most) = weights.fold((0f32, 0f32), |x, w| (x.0.min(w), x.1.max(w)));
            let (low, high) = (self.sorted[0].1, self.sorted[self.ties.len()].1);
            let scale = (most - least) / (high - low);
            return (scale, scale * low - least);
        }
        let scale = match layout.scale {
            // As in OCP's specification, the largest weight and the largest value get one exponent.
            [ScaleFactor::PowerOfTwo(_), ..] => {
                extreme(weights).abs() / widest.abs().log2().floor().exp2()
            }
            _ => extreme(weights) / widest,
        };
        (scale, 0.0)
    }

    /// Writes the factors whose product comes nearest to each group's number.
    fn put_product(&self, row: &mut [u8], first: usize, factors: &[ScaleFactor], wanted: &[f32]) {
        let (codec, [float, whole @ ..]) = (&self.codec, factors) else {
            return;
        };
        let put_float = |row: &mut [u8], k: usize, number: f32| {
            let bits = match float {
                ScaleFactor::PowerOfTwo(_) => number.abs().to_bits() >> 23,
                _ => f16::from_f32(number).to_bits().into(),
            };
            codec.put(row, float.fields(), false, k, bits);
        };
        let groups = (first..).step_by(codec.span).zip(wanted.iter().copied());
        let Some(whole) = whole.first() else {
            return groups.for_each(|(k, number)| put_float(row, k, number));
        };
        let count = (1 << whole.fields().iter().map(|field| field.bits).sum::<u32>()) as f32;
        let (low, high) = match whole {
            ScaleFactor::Signed(_) => (1.0 - count / 2.0, count / 2.0 - 1.0),
            _ => (0.0, count - 1.0),
        };
        put_float(row, first, extreme(wanted.iter().copied()) / high);
        let unit = codec.factor(row, float, first);
        for (k, number) in groups {
            let steps = ratio(number, unit).round().clamp(low, high);
            codec.put(row, whole.fields(), false, k, steps as i32 as u32);
        }
    }
}
