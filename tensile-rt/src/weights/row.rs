//! Reads and writes the fields of a row, by its format's description.

use half::f16;
use tensile_core::weights::{BitField, BlockLayout, CodeValue, ScaleFactor};

use crate::error::require;
use crate::{Error, Mistake, WeightFormat};

pub(super) struct RowCodec {
    pub layout: &'static BlockLayout,
    /// The bytes of a row.
    pub bytes: usize,
    /// The neighbouring weights that share a scale, and those that share its float.
    pub span: usize,
    pub block: usize,
    /// The value of each code, before a zero point that the block holds is subtracted.
    pub values: Vec<f32>,
}

/// What some weights share.
#[derive(Clone, Copy)]
pub(super) struct GroupScale {
    pub scale: f32,
    pub minimum: f32,
    pub zero_point: f32,
}

impl GroupScale {
    /// Returns the weight of a code's value.
    pub fn of(self, value: f32) -> f32 {
        self.scale * (value - self.zero_point) - self.minimum
    }
}

fn signed(bits: u32, width: u32) -> f32 {
    ((bits << (32 - width)) as i32 >> (32 - width)) as f32
}

impl RowCodec {
    pub fn new(format: WeightFormat, inputs: usize) -> Result<Self, Error> {
        let (layout, bytes) = (format.layout(), row_bytes(format, inputs as u64)?);
        require!(
            Shape,
            inputs > 0,
            "a row needs at least one block of weights"
        );
        require!(
            TooLarge,
            bytes <= isize::MAX as u64,
            "a row of {inputs} weights is larger than any memory"
        );
        let block = if layout.header > 0 {
            inputs
        } else {
            layout.weights as usize
        };
        let moves = |&k: &u32| (layout.shared_fields()).any(|x| (x.position)(k) != (x.position)(0));
        let span = (8..layout.weights).step_by(8).find(moves);
        let value = |code: u32| match layout.value {
            CodeValue::Minus(zero) => code as f32 - f32::from(zero),
            CodeValue::MinusZeroPoint(_) => code as f32,
            CodeValue::Signed => signed(code, layout.code_bits()),
            CodeValue::Table(values) => values[code as usize],
        };
        Ok(RowCodec {
            layout,
            bytes: bytes as usize,
            span: span.map_or(block, |span| span as usize),
            block,
            values: (0..1 << layout.code_bits()).map(value).collect(),
        })
    }

    /// Returns the byte of the row, and the bit within it, at which a field of weight `k` starts.
    fn locate(&self, field: &BitField, is_code: bool, k: usize) -> (usize, u32) {
        let BlockLayout {
            weights,
            bytes,
            header,
            ..
        } = *self.layout;
        let (byte, bit) = (field.position)(k as u32 & (weights - 1));
        let block = match header {
            1.. if !is_code => 0,
            _ => header as usize + (k >> weights.ilog2()) * bytes as usize,
        };
        (block + byte as usize, bit)
    }

    /// Reads a number whose lowest bits are in the first field.
    fn get(&self, row: &[u8], fields: &[BitField], is_code: bool, k: usize) -> u32 {
        fields.iter().rfold(0, |high, field| {
            let (byte, bit) = self.locate(field, is_code, k);
            let second = if field.bits > 8 { row[byte + 1] } else { 0 };
            let bits = u32::from(u16::from_le_bytes([row[byte], second])) >> bit;
            high << field.bits | bits & ((1 << field.bits) - 1)
        })
    }

    /// Writes such a number to fields that are still zero, or hold it already.
    pub fn put(
        &self,
        row: &mut [u8],
        fields: &[BitField],
        is_code: bool,
        k: usize,
        mut number: u32,
    ) {
        for field in fields {
            let (byte, bit) = self.locate(field, is_code, k);
            let bytes = ((number & ((1 << field.bits) - 1)) << bit).to_le_bytes();
            let own = row[byte..].iter_mut().take(field.bits.div_ceil(8) as usize);
            own.zip(bytes).for_each(|(old, new)| *old |= new);
            number >>= field.bits;
        }
    }

    pub fn value(&self, row: &[u8], k: usize) -> f32 {
        self.values[self.get(row, self.layout.code, true, k) as usize]
    }

    pub fn factor(&self, row: &[u8], factor: &ScaleFactor, k: usize) -> f32 {
        match (factor, self.get(row, factor.fields(), false, k)) {
            (ScaleFactor::Half(_), bits) => f16::from_bits(bits as u16).into(),
            (ScaleFactor::PowerOfTwo(_), 255) => f32::NAN,
            (ScaleFactor::PowerOfTwo(_), bits) => f32::from_bits((bits << 23).max(1 << 22)),
            (ScaleFactor::Unsigned(_), bits) => bits as f32,
            (ScaleFactor::Signed(field), bits) => signed(bits, field.bits),
        }
    }

    pub fn scale(&self, row: &[u8], k: usize) -> GroupScale {
        let product = |factors: &[ScaleFactor]| {
            let values = factors.iter().map(|factor| self.factor(row, factor, k));
            values.reduce(|a, b| a * b).unwrap_or(0.0)
        };
        GroupScale {
            scale: product(self.layout.scale),
            minimum: product(self.layout.minimum),
            zero_point: match self.layout.value {
                CodeValue::MinusZeroPoint(field) => self.get(row, &[field], false, k) as f32,
                _ => 0.0,
            },
        }
    }
}

/// Returns the bytes of a row, or the error for one that is not whole blocks.
pub(crate) fn row_bytes(format: WeightFormat, k: u64) -> Result<u64, Error> {
    (format.row_bytes(k)).ok_or_else(|| Error::invalid(Mistake::Shape, format.misfit(k)))
}

pub(super) fn whole_rows(count: usize, per_row: usize, noun: &str) -> Result<usize, Error> {
    require!(
        Shape,
        count.is_multiple_of(per_row),
        "a row has {per_row} {noun}, but there are {count}, which is not whole rows"
    );
    Ok(count / per_row.max(1))
}
