//! The sizes and types of a matrix instruction, and where its elements lie in the lanes.
//!
//! A lane holds a run of consecutive k of one row of A or one column of B. Each register of D holds
//! rows of the result side by side, one lane per column. On gfx12 a lane's k are not all consecutive,
//! but they are the same for A and B, so the sum over k is unaffected.

use std::sync::LazyLock;

use tensile_core::Family;

use crate::alu::formats::{Float8, Minifloat};
use crate::isa::Isa;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MatrixElement {
    F64,
    F32,
    /// An f32 of which only ten fraction bits count.
    Xf32,
    F16,
    Bf16,
    F8(Float8),
    Mini(Minifloat),
    Int {
        bits: u32,
    },
}

impl MatrixElement {
    fn named(name: &str, isa: Isa) -> Option<MatrixElement> {
        Some(match name {
            "f64" => MatrixElement::F64,
            "f32" => MatrixElement::F32,
            "xf32" => MatrixElement::Xf32,
            "f16" => MatrixElement::F16,
            "bf16" => MatrixElement::Bf16,
            "i32" => MatrixElement::Int { bits: 32 },
            "i8" | "iu8" => MatrixElement::Int { bits: 8 },
            "iu4" => MatrixElement::Int { bits: 4 },
            _ => MatrixElement::F8(Float8::named(name, isa)?),
        })
    }

    #[inline]
    pub(super) fn bits(self) -> usize {
        match self {
            MatrixElement::F64 => 64,
            MatrixElement::F32 | MatrixElement::Xf32 => 32,
            MatrixElement::F16 | MatrixElement::Bf16 => 16,
            MatrixElement::F8(_) => 8,
            MatrixElement::Mini(format) => format.bits() as usize,
            MatrixElement::Int { bits } => bits as usize,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MatrixShape {
    /// M and N, which are equal.
    pub size: usize,
    pub k: usize,
    pub blocks: usize,
    pub inputs: [MatrixElement; 2],
    pub output: MatrixElement,
    pub is_wmma: bool,
    /// Whether A holds two of every four k, which a register of indices names.
    pub is_sparse: bool,
    /// Whether `cbsz` and `blgp` give the types of A and B, as in gfx950's `f8f6f4`.
    pub takes_formats: bool,
    /// gfx11 replicates A and B in every 16 lanes, and gives a 16-bit result a whole register.
    pub(super) is_replicated: bool,
    /// gfx90a flushes 16-bit denormal inputs to zero.
    pub(super) flushes_inputs: bool,
}

impl MatrixShape {
    /// Parses a mnemonic such as `v_mfma_f32_32x32x4bf16_1k` or `v_mfma_f32_16x16x32_fp8_bf8`.
    pub fn named(name: &str, isa: Isa) -> Option<MatrixShape> {
        let (kind, rest) = name.strip_prefix("v_")?.split_once('_')?;
        let is_sparse = matches!(kind, "smfmac" | "swmmac");
        (is_sparse || matches!(kind, "mfma" | "wmma")).then_some(())?;
        let (output, rest) = rest.split_once('_')?;
        let (size, rest) = rest.split_once('x')?;
        let rest = rest.split_once('x')?.1;
        let (k, types) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        if types == "_f8f6f4" {
            return Self::with_formats(size.parse().ok()?, [0; 2]).copied();
        }
        let mut types = types
            .split('_')
            .filter_map(|word| MatrixElement::named(word, isa));
        let a = types.next()?;
        let (size, k): (usize, usize) = (size.parse().ok()?, k.parse().ok()?);
        // The instructions with the smallest K fill the wave with several blocks.
        let k_per_lane = match a {
            MatrixElement::F64 | MatrixElement::F32 => 1,
            MatrixElement::Bf16 if !name.ends_with("_1k") && !isa.is_cdna3_or_later() => 2,
            MatrixElement::Xf32 => 2,
            _ => 4,
        };
        let is_wmma = isa.is_rdna();
        Some(MatrixShape {
            size,
            k,
            blocks: if is_wmma {
                1
            } else {
                (64 * k_per_lane / (size * k)).max(1)
            },
            inputs: [a, types.next().unwrap_or(a)],
            output: MatrixElement::named(output, isa)?,
            is_wmma,
            is_sparse,
            takes_formats: false,
            is_replicated: isa.family == Family::Rdna3,
            flushes_inputs: isa.family == Family::Cdna2,
        })
    }

    /// Returns the `f8f6f4` instruction of this size, for the formats with these codes.
    pub fn with_formats(size: usize, codes: [u32; 2]) -> Option<&'static MatrixShape> {
        use MatrixElement::{F8, Mini};
        const fn ocp(mantissa: u32) -> MatrixElement {
            F8(Float8 {
                mantissa,
                fnuz: false,
            })
        }
        const FORMATS: [MatrixElement; 5] = [
            ocp(3),
            ocp(2),
            Mini(Minifloat::FP6),
            Mini(Minifloat::BF6),
            Mini(Minifloat::FP4),
        ];
        static SHAPES: LazyLock<[[[MatrixShape; 5]; 5]; 2]> = LazyLock::new(|| {
            [16, 32].map(|size| {
                FORMATS.map(|a| {
                    FORMATS.map(|b| MatrixShape {
                        size,
                        k: 2048 / size,
                        blocks: 1,
                        inputs: [a, b],
                        output: MatrixElement::F32,
                        is_wmma: false,
                        is_sparse: false,
                        takes_formats: true,
                        is_replicated: false,
                        flushes_inputs: false,
                    })
                })
            })
        });
        SHAPES[size / 32]
            .get(codes[0] as usize)?
            .get(codes[1] as usize)
    }

    /// Returns whether it takes twice the time of other instructions of its size: `f8f6f4` does if an
    /// input has 8 bits.
    pub fn is_half_rate(&self) -> bool {
        self.takes_formats && self.inputs.iter().any(|input| input.bits() == 8)
    }

    /// Returns how many k values a lane holds: at least a register's worth.
    #[inline]
    pub(super) fn k_per_lane(&self, lanes: usize) -> usize {
        if self.is_replicated {
            self.k
        } else {
            (self.size * self.k * self.blocks / lanes).max(32 / self.inputs[0].bits())
        }
    }

    /// Returns whether two elements of C and D share a register.
    #[inline]
    pub(super) fn packs_results(&self) -> bool {
        self.output.bits() == 16 && !self.is_replicated
    }

    pub fn input_words(&self, input: usize, lanes: usize) -> u16 {
        let halves = u16::from(self.is_sparse && input == 0);
        (self.k_per_lane(lanes) * self.inputs[input].bits() / 32) as u16 >> halves
    }

    pub fn output_words(&self, lanes: usize) -> u16 {
        let words = self.size * self.size * self.blocks / lanes * self.output.bits().div_ceil(32);
        words as u16 >> u16::from(self.packs_results())
    }

    /// Returns the operations of the dense product that it stands for.
    pub fn flops(&self) -> u64 {
        (2 * self.size * self.size * self.k * self.blocks) as u64
    }

    /// Returns the block and row of D that a group of lanes holds in its element number `slot`.
    #[inline(always)]
    pub(super) fn place(&self, slot: usize, group: usize, groups: usize) -> (usize, usize) {
        match (self.size, self.output) {
            _ if self.is_replicated => (0, slot * groups + group),
            _ if self.is_wmma => (0, group % 2 * 8 + group / 2 * 4 + slot),
            (4, MatrixElement::F64) => (group % 4, group / 4),
            (_, MatrixElement::F64) => (0, slot * 4 + group),
            (4, _) => (group, slot),
            (16, _) => (slot / 4, group * 4 + slot % 4),
            _ => (slot / 16, slot % 16 / 4 * 8 + group * 4 + slot % 4),
        }
    }
}
