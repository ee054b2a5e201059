//! The table of weight formats. A row is all that the kernels, the host's conversions and the
//! commands know of a format.

use serde::{Deserialize, Serialize};

use super::{BitField, BlockLayout, CodeValue, ScaleFactor};

macro_rules! formats {
    ($($(#[$doc:meta])* $variant:ident $name:literal => $layout:expr,)*) => {
        /// A way to store weights in few bits. Kernels unpack them as they multiply.
        ///
        /// A row of weights runs along k, and consists of whole blocks.
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
        )]
        #[non_exhaustive]
        pub enum WeightFormat {
            $($(#[$doc])* $variant,)*
        }

        impl WeightFormat {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Returns the name that `--weights` takes.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// Returns where the bits of each weight lie.
            #[doc(hidden)]
            pub const fn layout(self) -> &'static BlockLayout {
                match self {
                    $(Self::$variant => const { &$layout },)*
                }
            }
        }
    };
}

// A new row goes last, because the names of kernels hold a digest of the row's position.
formats! {
    /// 8-bit integers, with a scale and a zero point for each row.
    Int8 "int8" => integers::<8>(None),
    /// 8-bit integers, with a scale and a zero point for each 32.
    Int8G32 "int8_g32" => integers::<8>(Some(32)),
    /// 8-bit integers, with a scale and a zero point for each 64.
    Int8G64 "int8_g64" => integers::<8>(Some(64)),
    /// 8-bit integers, with a scale and a zero point for each 128.
    Int8G128 "int8_g128" => integers::<8>(Some(128)),
    /// 4-bit integers, with a scale and a zero point for each 128, as in most GPTQ and AWQ models.
    Int4 "int4" => integers::<4>(Some(128)),
    /// 4-bit integers, with a scale and a zero point for each 32.
    Int4G32 "int4_g32" => integers::<4>(Some(32)),
    /// 4-bit integers, with a scale and a zero point for each 64.
    Int4G64 "int4_g64" => integers::<4>(Some(64)),
    /// 4-bit integers, with a scale and a zero point for each row.
    Int4Row "int4_row" => integers::<4>(None),
    /// OCP's 4-bit floats with a power of two for each 32, in GGUF's blocks of 17 bytes.
    Mxfp4 "mxfp4" => BlockLayout {
        weights: 32,
        bytes: 17,
        code: &[BitField::new(4, |i| (1 + i % 16, i / 16 * 4))],
        value: CodeValue::Table(&[
            0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, -0.0, -0.5, -1.0, -1.5, -2.0, -3.0, -4.0, -6.0,
        ]),
        scale: &[ScaleFactor::PowerOfTwo(BitField::new(8, |_| (0, 0)))],
        ..BlockLayout::PLAIN
    },
    /// GGUF's `Q8_0`: blocks of 32 weights in 34 bytes.
    Q8_0 "q8_0" => BlockLayout {
        weights: 32,
        bytes: 34,
        code: &[BitField::new(8, |i| (2 + i, 0))],
        value: CodeValue::Signed,
        scale: &[ScaleFactor::Half(BitField::new(16, |_| (0, 0)))],
        ..BlockLayout::PLAIN
    },
    /// GGUF's `Q4_0`: blocks of 32 weights in 18 bytes.
    Q4_0 "q4_0" => BlockLayout {
        weights: 32,
        bytes: 18,
        code: &[BitField::new(4, |i| (2 + i % 16, i / 16 * 4))],
        value: CodeValue::Minus(8),
        scale: &[ScaleFactor::Half(BitField::new(16, |_| (0, 0)))],
        ..BlockLayout::PLAIN
    },
    /// GGUF's `Q4_K`: blocks of 256 weights in 144 bytes.
    Q4K "q4_k" => BlockLayout {
        weights: 256,
        bytes: 144,
        code: &[BitField::new(4, |i| (16 + i / 64 * 32 + i % 32, i / 32 % 2 * 4))],
        scale: &[
            ScaleFactor::Half(BitField::new(16, |_| (0, 0))),
            ScaleFactor::Unsigned(&[
                BitField::new(4, |i| (4 + i / 32 % 4 + i / 128 * 8, 0)),
                BitField::new(2, |i| (4 + i / 32 % 4, 4 + i / 128 * 2)),
            ]),
        ],
        minimum: &[
            ScaleFactor::Half(BitField::new(16, |_| (2, 0))),
            ScaleFactor::Unsigned(&[
                BitField::new(4, |i| (8 + i / 32, i / 128 * 4)),
                BitField::new(2, |i| (8 + i / 32 % 4, 4 + i / 128 * 2)),
            ]),
        ],
        ..BlockLayout::PLAIN
    },
    /// GGUF's `Q6_K`: blocks of 256 weights in 210 bytes.
    Q6K "q6_k" => BlockLayout {
        weights: 256,
        bytes: 210,
        code: &[
            BitField::new(4, |i| (i / 128 * 64 + i % 64, i / 64 % 2 * 4)),
            BitField::new(2, |i| (128 + i / 128 * 32 + i % 32, i / 32 % 4 * 2)),
        ],
        value: CodeValue::Minus(32),
        scale: &[
            ScaleFactor::Half(BitField::new(16, |_| (208, 0))),
            ScaleFactor::Signed(BitField::new(8, |i| (192 + i / 16, 0))),
        ],
        ..BlockLayout::PLAIN
    },
}

/// Our own layout of integers. A scale, a zero point and a spare byte start each group or, padded
/// to 16 bytes, the row. A word of 4-bit codes has four weights in its low halves of bytes, and the
/// next four in the high ones.
const fn integers<const BITS: u32>(group: Option<u32>) -> BlockLayout {
    const fn code<const BITS: u32, const START: u32>() -> BitField {
        BitField::new(BITS, |i| match BITS {
            4 => (START + i / 8 * 4 + i % 4, i / 4 % 2 * 4),
            _ => (START + i, 0),
        })
    }
    let per_row = BlockLayout {
        weights: 32,
        bytes: 4 * BITS,
        header: 16,
        code: const { &[code::<BITS, 0>()] },
        value: CodeValue::MinusZeroPoint(BitField::new(BITS, |_| (2, 0))),
        scale: const { &[ScaleFactor::Half(BitField::new(16, |_| (0, 0)))] },
        minimum: &[],
    };
    match group {
        None => per_row,
        Some(weights) => BlockLayout {
            weights,
            bytes: 4 + weights * BITS / 8,
            header: 0,
            code: const { &[code::<BITS, 4>()] },
            ..per_row
        },
    }
}
