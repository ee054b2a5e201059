//! Stores an input that is sparse, packed, scaled or swizzled.
//!
//! The reference computes with a plain matrix of the values. This cuts each to a number that the
//! input can hold, and makes the bytes that the device gets.

use fastrand::Rng;
use tensile_core::{DataType, InputStorage, Operand, ProblemType};
use tensile_rt::Extra;

use super::Reference;
use crate::tensor::HostTensor;
use crate::{Case, Failure, Number};

const INPUTS: [Operand; 2] = [Operand::A, Operand::B];
const BLOCK: usize = InputStorage::BLOCK as usize;
const STRIP: usize = InputStorage::STRIP as usize;
const METADATA_K: usize = InputStorage::METADATA_K as usize;
/// The metadata of each two of four elements.
const KEPT_PAIRS: [u8; 6] = [0b0100, 0b1000, 0b1100, 0b1001, 0b1101, 0b1110];
/// The block scale that stands for 1.
const UNIT_SCALE: i32 = 127;

pub(super) fn is_special(problem: &ProblemType, operand: Operand) -> bool {
    let storage = problem.storage.get(operand as usize);
    storage.is_some_and(|&x| {
        x != InputStorage::default() || problem.types.of(operand).packed_bits().is_some()
    })
}

/// Returns the problem type and the case that lay out the plain matrices, if any input needs one.
pub(super) fn plain(problem: &ProblemType, case: &Case) -> Option<(ProblemType, Case)> {
    INPUTS
        .iter()
        .any(|&x| is_special(problem, x))
        .then_some(())?;
    let mut plain = problem.clone();
    for (data_type, storage) in [&mut plain.types.a, &mut plain.types.b]
        .into_iter()
        .zip(&mut plain.storage)
    {
        if std::mem::take(storage).block_scales || data_type.packed_bits().is_some() {
            *data_type = DataType::F32;
        }
    }
    let mut dense = Case::new(&plain, case.sizes.clone());
    for (own, given) in dense
        .strides
        .iter_mut()
        .flatten()
        .zip(case.strides.iter().flatten())
    {
        *own *= usize::from(*given != 0);
    }
    Some((plain, dense))
}

/// Returns the magnitudes of a float of 8 bits or under, in the order of their codes.
fn magnitudes(data_type: DataType) -> Result<Vec<f64>, Failure> {
    let (exponent_bits, fraction_bits) = match data_type {
        DataType::F4 => (2, 1),
        DataType::F6 => (2, 3),
        DataType::Bf6 => (3, 2),
        _ => {
            let number = Number::require(data_type)?;
            let all = (0..128).map(|code| number.read(&[code]));
            return Ok(all.take_while(|x| x.is_finite()).collect());
        }
    };
    let (bias, one) = ((1 << (exponent_bits - 1)) - 1, 1 << fraction_bits);
    let value = |code: i32| {
        let significand = code % one + if code < one { 0 } else { one };
        f64::from(significand) * 2f64.powi((code / one).max(1) - bias - fraction_bits)
    };
    Ok((0..one << exponent_bits).map(value).collect())
}

impl Reference<'_> {
    /// Returns A, B, C and D as the device gets them.
    pub fn on_device(&self) -> impl Iterator<Item = &HostTensor> {
        let stored = |nth: usize| self.stored.get(nth)?.as_ref();
        (self.tensors.iter().enumerate()).map(move |(nth, plain)| stored(nth).unwrap_or(plain))
    }

    /// Stores the inputs that need it. Block scales are 1, unless they `vary`.
    pub(super) fn store_inputs(
        &mut self,
        case: &Case,
        vary: bool,
        rng: &mut Rng,
    ) -> Result<(), Failure> {
        for input in INPUTS.into_iter().filter(|&x| is_special(self.problem, x)) {
            let scales = self.block_scales(input, case, vary, rng)?;
            let metadata = self.metadata(input, case, rng)?;
            let stored = self.store(input, case, scales.as_ref(), metadata.as_ref())?;
            self.stored[input as usize] = Some(stored);
            self.extras
                .extend(metadata.map(|metadata| (Extra::Metadata, metadata)));
            let extra = [Extra::BlockScalesA, Extra::BlockScalesB][input as usize];
            self.extras.extend(scales.map(|scales| (extra, scales)));
        }
        Ok(())
    }

    /// Returns which coordinate of an input, 0 or 1, runs along its first dimension.
    fn first_coordinate(&self, input: Operand) -> usize {
        let side = input as usize;
        if self.problem.tile_is_fastest()[side] {
            side
        } else {
            1 - side
        }
    }

    fn block_scales(
        &self,
        input: Operand,
        case: &Case,
        vary: bool,
        rng: &mut Rng,
    ) -> Result<Option<HostTensor>, Failure> {
        if !self.problem.storage[input as usize].block_scales {
            return Ok(None);
        }
        let name = format!("the block scales of {input:?}");
        let mut scales = self.bytes_for(input, case, name, BLOCK, self.first_coordinate(input))?;
        // Values from 1/2 up to 1 then become elements from 1/2 up to 8, which every format has.
        scales.fill(|_, _| (UNIT_SCALE - rng.i32(0..4) * i32::from(vary)).into());
        Ok(Some(scales))
    }

    /// Draws which two of every four elements a sparse input keeps.
    fn metadata(
        &self,
        input: Operand,
        case: &Case,
        rng: &mut Rng,
    ) -> Result<Option<HostTensor>, Failure> {
        if !self.problem.storage[input as usize].sparse {
            return Ok(None);
        }
        let name = format!("the metadata of {input:?}");
        let mut metadata = self.bytes_for(input, case, name, METADATA_K, 1 - input as usize)?;
        let mut pair = || KEPT_PAIRS[rng.usize(..KEPT_PAIRS.len())];
        metadata.fill(|_, _| ((pair() | pair() << 4) as i8).into());
        Ok(Some(metadata))
    }

    /// Returns a dense tensor with a byte for every `k_each` of an input. `first` is its fastest coordinate.
    fn bytes_for(
        &self,
        input: Operand,
        case: &Case,
        name: String,
        k_each: usize,
        first: usize,
    ) -> Result<HostTensor, Failure> {
        let side = input as usize;
        let mut extents = self.tensors[side].extents;
        extents[1 - side] /= k_each;
        let is_shared = case.strides[side].get(2) == Some(&0);
        let mut strides = [
            extents[first],
            extents[first],
            extents[0] * extents[1] * usize::from(!is_shared),
        ];
        strides[first] = 1;
        HostTensor::strided(name, Number::I8, extents, strides).ok_or(Failure::TooLarge(input))
    }

    fn store(
        &mut self,
        input: Operand,
        case: &Case,
        scales: Option<&HostTensor>,
        metadata: Option<&HostTensor>,
    ) -> Result<HostTensor, Failure> {
        let (side, first) = (input as usize, self.first_coordinate(input));
        let (data_type, is_swizzled) = (
            self.problem.types.of(input),
            self.problem.storage[side].swizzled,
        );
        let (size, bits) = (
            data_type.size() as usize,
            data_type.packed_bits().unwrap_or(data_type.bits()) as usize,
        );
        let codes = (scales.is_some() || bits < 8)
            .then(|| magnitudes(data_type))
            .transpose()?;
        let dimensions = case.dimensions(self.problem, input);
        let [leading, batch] =
            [1, 2].map(|nth| dimensions.get(nth).map_or(0, |x| x.1.saturating_mul(size)));
        let span = dimensions
            .iter()
            .try_fold(1usize, |span, &(extent, stride)| {
                Some(span.saturating_add(stride.saturating_mul(extent.checked_sub(1)?)))
            });
        let poison = Number::of(data_type).unwrap_or(Number::F8Ocp);
        let mut stored = HostTensor::of_bytes(
            format!("{input:?}"),
            poison,
            span.unwrap_or(0).saturating_mul(size),
        )
        .ok_or(Failure::TooLarge(input))?;
        let (before, bytes) = (self.tensors[side].clone(), &mut stored.allocations[0]);
        self.tensors[side].fill(|mut at, _| {
            let (mut value, mut element) = (before.get(at, 0), [0; 8]);
            if let Some(metadata) = metadata {
                let (k, mut byte) = (at[1 - side], at);
                byte[1 - side] /= METADATA_K;
                let pair = (metadata.get(byte, 0) as i8 as usize) >> (k & 4);
                let Some(nth) = (0..2).find(|nth| pair >> (2 * nth) & 3 == k % 4) else {
                    return 0.0;
                };
                at[1 - side] = k / 4 * 2 + nth;
            }
            match &codes {
                _ if value.is_nan() => return value,
                Some(magnitudes) => {
                    let mut block = at;
                    block[1 - side] /= BLOCK;
                    let scale =
                        scales.map_or(1.0, |x| (x.get(block, 0) - f64::from(UNIT_SCALE)).exp2());
                    let code = magnitudes.partition_point(|&x| x * scale <= value.abs()) - 1;
                    element[0] = code as u8 | u8::from(value < 0.0) << (bits - 1);
                    value = (magnitudes[code] * scale).copysign(value);
                }
                None => before.number.write(value, &mut element),
            }
            let column = at[1 - first];
            for bit in 0..bits {
                let (byte, shift) = ((at[first] * bits + bit) / 8, (at[first] * bits + bit) % 8);
                let place = match is_swizzled {
                    true => {
                        column / STRIP * STRIP * leading
                            + (byte / STRIP * STRIP + column % STRIP) * STRIP
                            + byte % STRIP
                    }
                    false => column * leading + byte,
                };
                let own = &mut bytes[at[2] * batch + place];
                *own = *own & !(1 << shift) | (element[bit / 8] >> (bit % 8) & 1) << shift;
            }
            value
        });
        Ok(stored)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_under_8_bits_have_the_values_of_the_mx_specification() {
        assert_eq!(
            magnitudes(DataType::F4).unwrap(),
            [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0]
        );
        for (data_type, ends) in [
            (DataType::F6, [0.125, 7.5]),
            (DataType::Bf6, [0.0625, 28.0]),
        ] {
            let all = magnitudes(data_type).unwrap();
            assert_eq!([all[1], all[31]], ends);
        }
    }
}
