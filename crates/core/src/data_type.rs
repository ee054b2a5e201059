//! The types of matrix elements.

use serde::{Deserialize, Serialize};

use crate::WeightFormat;
use crate::index::TypeName;

/// The type of a matrix element, or of the arithmetic on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "TypeName", into = "TypeName")]
#[non_exhaustive]
pub enum DataType {
    /// IEEE single precision.
    F32,
    /// IEEE double precision.
    F64,
    /// Two `F32`: real part, then imaginary.
    C32,
    /// Two `F64`: real part, then imaginary.
    C64,
    /// IEEE half precision.
    F16,
    /// The upper half of an `F32`.
    Bf16,
    /// A signed byte.
    I8,
    /// Four `I8` that are consecutive along k, counted as one element.
    I8x4,
    /// A signed 32-bit integer.
    I32,
    /// gfx942's 8-bit float with 4 bits of exponent (FNUZ).
    F8,
    /// gfx942's 8-bit float with 5 bits of exponent (FNUZ).
    Bf8,
    /// OCP's 8-bit float with 4 bits of exponent (E4M3), of gfx950 and gfx12.
    F8Ocp,
    /// OCP's 8-bit float with 5 bits of exponent (E5M2), of gfx950 and gfx12.
    Bf8Ocp,
    /// Weights in blocks along k. Their sizes count weights, but their strides count bytes, so an
    /// element has 8 bits here.
    Quantised(WeightFormat),
    /// OCP's 6-bit float with 2 bits of exponent (E2M3). Floats under 8 bits are packed along a
    /// tensor's first dimension, from the low bits on. Their strides count bytes too.
    F6,
    /// OCP's 6-bit float with 3 bits of exponent (E3M2).
    Bf6,
    /// OCP's 4-bit float (E2M1).
    F4,
}

impl DataType {
    /// Bits in one element.
    pub const fn bits(self) -> u32 {
        match self {
            Self::I8 | Self::F8 | Self::Bf8 | Self::F8Ocp | Self::Bf8Ocp => 8,
            Self::Quantised(_) | Self::F6 | Self::Bf6 | Self::F4 => 8,
            Self::F16 | Self::Bf16 => 16,
            Self::F32 | Self::I8x4 | Self::I32 => 32,
            Self::F64 | Self::C32 => 64,
            Self::C64 => 128,
        }
    }

    /// Bytes in one element.
    pub const fn size(self) -> u32 {
        self.bytes(1)
    }

    /// Bytes that `count` packed elements take, rounded up.
    #[doc(hidden)]
    pub const fn bytes(self, count: u32) -> u32 {
        (count * self.bits()).div_ceil(8)
    }

    /// The type of the real and of the imaginary part; a real type is its own.
    #[doc(hidden)]
    pub const fn component(self) -> DataType {
        match self {
            Self::C32 => Self::F32,
            Self::C64 => Self::F64,
            real => real,
        }
    }

    /// Whether it has an imaginary part.
    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }

    /// Whether it is a float of 8 bits, in either encoding.
    pub const fn is_float8(self) -> bool {
        matches!(self, Self::F8 | Self::Bf8 | Self::F8Ocp | Self::Bf8Ocp)
    }

    /// Returns the bits of a float that takes less than a byte.
    pub const fn packed_bits(self) -> Option<u32> {
        match self {
            Self::F6 | Self::Bf6 => Some(6),
            Self::F4 => Some(4),
            _ => None,
        }
    }

    /// Returns the format of quantised weights.
    pub const fn weight_format(self) -> Option<WeightFormat> {
        match self {
            Self::Quantised(format) => Some(format),
            _ => None,
        }
    }

    /// How the names of kernels and files abbreviate it.
    #[doc(hidden)]
    pub const fn letter(self) -> &'static str {
        match self {
            Self::F32 => "S",
            Self::F64 => "D",
            Self::C32 => "C",
            Self::C64 => "Z",
            Self::F16 => "H",
            Self::Bf16 => "B",
            Self::I8 => "I8",
            Self::I8x4 => "4xi8",
            Self::I32 => "I",
            Self::F8 => "F8",
            Self::Bf8 => "B8",
            Self::F8Ocp => "F8O",
            Self::Bf8Ocp => "B8O",
            Self::F6 => "F6",
            Self::Bf6 => "B6",
            Self::F4 => "F4",
            Self::Quantised(format) => format.name(),
        }
    }
}

impl std::fmt::Display for DataType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Quantised(format) => format.fmt(f),
            plain => f.pad(&format!("{plain:?}").to_ascii_lowercase()),
        }
    }
}
