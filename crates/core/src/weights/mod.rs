//! Describes quantised weights: where the bits of each lie, and which number they stand for.
//!
//! Every format computes `weight = scale * value(code) - minimum`, in f32.

mod formats;

use std::fmt;
use std::str::FromStr;

pub use formats::WeightFormat;

use crate::message::quote;

/// Some adjacent bits that belong to each weight of a block. Weights may share them.
///
/// The position must be *regular*: each bit of the weight's number moves the byte, and the bit
/// within it, by a fixed distance. Kernels can then compute it from k.
#[derive(Clone, Copy, Debug)]
pub struct BitField {
    /// The number of bits. Up to 8 lie within one byte, and 16 are two whole bytes, the low first.
    pub bits: u32,
    /// Returns the byte of the block and the lowest bit within it, for a weight of the block.
    pub position: fn(u32) -> (u32, u32),
}

impl BitField {
    /// Returns a field of this many bits.
    pub const fn new(bits: u32, position: fn(u32) -> (u32, u32)) -> Self {
        BitField { bits, position }
    }
}

/// The number that a code stands for, before it is scaled.
#[derive(Clone, Copy, Debug)]
pub enum CodeValue {
    /// The code less a constant.
    Minus(u8),
    /// The code less a number that the block holds.
    MinusZeroPoint(BitField),
    /// The code in two's complement.
    Signed,
    /// One entry for each code, which is one half of a byte. The entries are multiples of a power
    /// of two, and with 0 they span at most 254 such steps.
    Table(&'static [f32; 16]),
}

/// A factor of a scale or of a minimum. At least 8 neighbouring weights share it.
#[derive(Clone, Copy, Debug)]
pub enum ScaleFactor {
    /// An f16.
    Half(BitField),
    /// OCP's E8M0: 2 to the power of a byte less 127, or NaN for 255.
    PowerOfTwo(BitField),
    /// An integer without a sign, whose lowest bits are in the first field.
    Unsigned(&'static [BitField]),
    /// An integer in two's complement.
    Signed(BitField),
}

impl ScaleFactor {
    /// Returns its fields, the one with the lowest bits first.
    pub fn fields(&self) -> &[BitField] {
        match self {
            Self::Half(field) | Self::PowerOfTwo(field) | Self::Signed(field) => {
                std::slice::from_ref(field)
            }
            Self::Unsigned(fields) => fields,
        }
    }
}

/// The blocks of one format.
#[derive(Clone, Copy, Debug)]
pub struct BlockLayout {
    /// The weights in a block: a power of two from 32 to 256.
    pub weights: u32,
    /// The bytes of a block.
    pub bytes: u32,
    /// The bytes before a row's first block. If there are any, all fields but the code's lie there.
    pub header: u32,
    /// The parts of a code, the lowest bits first, and at most 8 bits in all. Weights `4i` to
    /// `4i + 3` have each part in four neighbouring bytes, at the same bit.
    pub code: &'static [BitField],
    /// What a code stands for.
    pub value: CodeValue,
    /// The scale is the product of a float and at most one integer, in that order.
    pub scale: &'static [ScaleFactor],
    /// The minimum is such a product too, or 0 if there is no factor.
    pub minimum: &'static [ScaleFactor],
}

impl BlockLayout {
    /// What most formats have: no header, no minimum, and codes that are their own values.
    const PLAIN: BlockLayout = BlockLayout {
        weights: 32,
        bytes: 0,
        header: 0,
        code: &[],
        value: CodeValue::Minus(0),
        scale: &[],
        minimum: &[],
    };

    /// Returns the bits of a code.
    pub fn code_bits(&self) -> u32 {
        self.code.iter().map(|field| field.bits).sum()
    }

    /// Returns the fields of the scale, the minimum and the zero point.
    pub fn shared_fields(&self) -> impl Iterator<Item = &BitField> {
        let zero_point = match &self.value {
            CodeValue::MinusZeroPoint(field) => Some(field),
            _ => None,
        };
        let factors = self.scale.iter().chain(self.minimum);
        factors.flat_map(ScaleFactor::fields).chain(zero_point)
    }
}

impl WeightFormat {
    /// Returns the weights in a block. The length of a row must be a multiple of it.
    pub const fn block(self) -> u32 {
        self.layout().weights
    }

    /// Returns the bytes of a row of `k` weights, or `None` if that is not whole blocks.
    pub fn row_bytes(self, k: u64) -> Option<u64> {
        let BlockLayout { bytes, header, .. } = *self.layout();
        let blocks = k / u64::from(self.block());
        let all = blocks.saturating_mul(bytes.into());
        k.is_multiple_of(self.block().into())
            .then_some(all.saturating_add(header.into()))
    }

    /// Returns the bytes to which a row must be aligned. Rows that follow each other are.
    pub const fn alignment(self) -> u32 {
        1 << (self.layout().bytes | self.layout().header | 16).trailing_zeros()
    }

    /// Says why a row cannot have `k` weights.
    #[doc(hidden)]
    pub fn misfit(self, k: u64) -> String {
        let block = self.block();
        format!(
            "k is {k}, but {self} comes in blocks of {block}, so k must be a multiple of {block}"
        )
    }
}

impl fmt::Display for WeightFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for WeightFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = match &*text.trim().to_ascii_lowercase().replace('-', "_") {
            "int8_row" => "int8".into(),
            "int4_g128" => "int4".into(),
            other => other.to_owned(),
        };
        let known = Self::ALL.iter().find(|format| format.name() == name);
        known.copied().ok_or_else(|| {
            let names = Vec::from_iter(Self::ALL.iter().map(|format| format.name()));
            let (text, names) = (quote(text), names.join(", "));
            format!("unknown format {text}; the formats are {names}")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks what the doc comments above ask of a row, since the kernels rely on it.
    #[test]
    fn every_format_is_regular() {
        for format in WeightFormat::ALL {
            let layout = format.layout();
            let is_power = layout.weights.is_power_of_two();
            assert!(is_power && (32..=256).contains(&layout.weights), "{format}");
            assert!(layout.code_bits() <= 8, "{format}");
            let codes = layout.code.iter().map(|field| (field, true));
            for (field, is_code) in codes.chain(layout.shared_fields().map(|x| (x, false))) {
                let at = |i| <[u32; 2]>::from((field.position)(i));
                let room = match layout.header {
                    1.. if !is_code => layout.header,
                    _ => layout.bytes,
                };
                for i in 0..layout.weights {
                    let bits = (0..8).map(|bit| i & 1 << bit);
                    let moved = |part: usize| bits.clone().map(move |x| at(x)[part] - at(0)[part]);
                    let sums = [0, 1].map(|part| at(0)[part] + moved(part).sum::<u32>());
                    let [byte, bit] = at(i);
                    assert_eq!([byte, bit], sums, "{format}: weight {i}");
                    assert!(
                        bit + field.bits <= field.bits.next_multiple_of(8),
                        "{format}"
                    );
                    assert!(byte + field.bits.div_ceil(8) <= room, "{format}");
                    let expected = match is_code {
                        true => [at(i & !3)[0] + i % 4, at(i & !3)[1]],
                        false if layout.header > 0 => at(0),
                        false => at(i & !7),
                    };
                    assert_eq!([byte, bit], expected, "{format}: weight {i}");
                }
            }
        }
    }

    #[test]
    fn a_format_is_parsed_as_it_is_named() {
        for &format in WeightFormat::ALL {
            assert_eq!(format.name().to_uppercase().parse(), Ok(format));
        }
        assert_eq!("int4-g128".parse(), Ok(WeightFormat::Int4));
        let error = "q5_k".parse::<WeightFormat>().unwrap_err();
        assert!(error.contains("the formats are int8,"), "{error}");
    }

    #[test]
    fn a_row_is_whole_blocks() {
        assert_eq!(WeightFormat::Q6K.row_bytes(512), Some(420));
        assert_eq!(WeightFormat::Int8.row_bytes(96), Some(112));
        assert_eq!(WeightFormat::Int4.row_bytes(96), None);
    }
}
