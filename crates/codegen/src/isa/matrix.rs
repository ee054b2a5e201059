//! Describes the MFMA and WMMA instructions: which exist, and what they are called.

use crate::capabilities::MatrixUnit;

/// The input type of a matrix instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixInput {
    /// f32.
    F32,
    /// f32, truncated to 10 bits of mantissa.
    Xf32,
    /// f64.
    F64,
    /// f16, accumulated in f32.
    F16,
    /// bf16, accumulated in f32.
    Bf16,
    /// Signed bytes, accumulated in i32.
    I8,
    /// The processor's 8-bit floats, accumulated in f32. Each flag says that its source is bf8.
    Float8([bool; 2]),
    /// Floats of 8, 6 or 4 bits, which may have block scales: gfx950's `f8f6f4`.
    Narrow([NarrowFloat; 2]),
}

/// The type of a source of an `f8f6f4` instruction. Its discriminant is its code there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "these are the data types of the same names")]
pub enum NarrowFloat {
    F8,
    Bf8,
    F6,
    Bf6,
    F4,
}

impl NarrowFloat {
    /// Every type.
    pub const ALL: [Self; 5] = [Self::F8, Self::Bf8, Self::F6, Self::Bf6, Self::F4];

    /// Returns the bits of an element.
    pub fn bits(self) -> u32 {
        [8, 8, 6, 6, 4][self as usize]
    }
}

/// An instruction that computes `blocks` products of `size` × `k` by `k` × `size`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixOp {
    /// The type of its sources.
    pub input: MatrixInput,
    /// Rows and columns of each result.
    pub size: u8,
    /// The inner dimension of each product.
    pub k: u8,
    /// Independent products.
    pub blocks: u8,
    /// Whether the first source has two of every four k (SMFMAC and SWMMAC). The third source then
    /// says which, and the products are added to the destination.
    pub is_sparse: bool,
}

impl MatrixOp {
    /// The k that one lane holds of each source.
    pub fn k_per_lane(self, unit: MatrixUnit, wave_size: u32) -> u32 {
        let [size, k, blocks] = [self.size, self.k, self.blocks].map(u32::from);
        if unit == MatrixUnit::Wmma {
            k
        } else {
            size * k * blocks / wave_size
        }
    }

    /// Whether `unit` has this instruction.
    pub fn exists_on(self, unit: MatrixUnit) -> bool {
        use {MatrixInput::*, MatrixUnit::*};
        let shape = (self.size, self.k, self.blocks);
        if self.is_sparse {
            return self.blocks == 1 && self.sparse_exists_on(unit);
        }
        if unit.is_wmma() {
            let float8 = matches!(self.input, Float8(_)) && unit == Wmma2;
            return shape == (16, 16, 1) && (float8 || matches!(self.input, F16 | Bf16 | I8));
        }
        if self.input == F64 {
            return unit >= Mfma2 && matches!(shape, (16, 4, 1) | (4, 4, 4));
        }
        let single = matches!(shape, (16 | 32, _, 1));
        let multiple = matches!(shape, (32, _, 2) | (16, _, 4) | (4, _, 16));
        let elements = u32::from(self.size) * u32::from(self.k) * u32::from(self.blocks);
        (single || multiple)
            && match (self.input, elements) {
                (F32, 64) | (F16, 256) => true,
                (Bf16, 128) => unit <= Mfma2,
                (Bf16, 256) => unit >= Mfma2,
                (I8, 256) => multiple || unit <= Mfma2,
                (I8 | Float8(_), 512) => single && unit >= Mfma3,
                (Xf32, 128) => single && unit == Mfma3,
                (F16 | Bf16, 512) | (I8, 1024) | (Narrow(_), 2048) => single && unit == Mfma4,
                _ => false,
            }
    }

    fn sparse_exists_on(self, unit: MatrixUnit) -> bool {
        use {MatrixInput::*, MatrixUnit::*};
        let bytes = match self.input {
            F16 | Bf16 => 2,
            I8 | Float8(_) => 1,
            _ => return false,
        };
        let dense_bytes = u32::from(self.size) * u32::from(self.k) * bytes;
        match (unit, self.size, dense_bytes) {
            (Mfma3 | Mfma4, 16 | 32, 1024) | (Mfma4, 16 | 32, 2048) => true,
            (Wmma2, 16, _) => self.k == 32,
            _ => false,
        }
    }

    /// Returns the instruction's mnemonic on `unit`.
    pub fn name(self, unit: MatrixUnit) -> String {
        use MatrixInput::*;
        let (output, input) = match self.input {
            F32 => ("f32", "f32"),
            Xf32 => ("f32", "xf32"),
            F64 => ("f64", "f64"),
            F16 => ("f32", "f16"),
            Bf16 => ("f32", "bf16"),
            I8 if unit.is_wmma() => ("i32", "iu8"),
            I8 => ("i32", "i8"),
            Float8([false, false]) => ("f32", "fp8_fp8"),
            Float8([false, true]) => ("f32", "fp8_bf8"),
            Float8([true, false]) => ("f32", "bf8_fp8"),
            Float8([true, true]) => ("f32", "bf8_bf8"),
            Narrow(_) => ("f32", "f8f6f4"),
        };
        let (size, k, blocks) = (self.size, self.k, self.blocks);
        let stem = format!("{output}_{size}x{size}x{k}");
        match unit {
            MatrixUnit::Wmma2 if self.is_sparse => format!("v_swmmac_{stem}_{input}"),
            _ if self.is_sparse => format!("v_smfmac_{stem}_{input}"),
            MatrixUnit::Wmma | MatrixUnit::Wmma2 => format!("v_wmma_{stem}_{input}"),
            MatrixUnit::Mfma3 | MatrixUnit::Mfma4 if blocks > 1 => {
                format!("v_mfma_{stem}_{blocks}b_{input}")
            }
            MatrixUnit::Mfma3 | MatrixUnit::Mfma4 => format!("v_mfma_{stem}_{input}"),
            _ if self.input == Bf16 && self.k_per_lane(unit, 64) == 4 => {
                format!("v_mfma_{stem}bf16_1k")
            }
            _ => format!("v_mfma_{stem}{input}"),
        }
    }
}
