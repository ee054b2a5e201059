//! The features and limits of each processor that several crates need.

use crate::{DataType, Family, Processor};

impl Processor {
    /// The lanes of the waves that it runs best.
    #[doc(hidden)]
    pub const fn native_wave_size(self) -> u32 {
        use Family::*;
        match self.family() {
            Gcn3 | Gcn5 | Cdna1 | Cdna2 | Cdna3 | Cdna4 => 64,
            Rdna1 | Rdna2 | Rdna3 | Rdna4 | Cuda => 32,
        }
    }

    /// The vector registers of one SIMD, counted in waves of 64 lanes.
    #[doc(hidden)]
    pub const fn simd_registers(self) -> u32 {
        use {Family::*, Processor::*};
        match (self.family(), self) {
            (Gcn3 | Gcn5 | Cdna1 | Cuda, _) => 256,
            (Rdna4, _) | (_, Gfx1100 | Gfx1101 | Gfx1151) => 768,
            (Cdna2 | Cdna3 | Cdna4 | Rdna1 | Rdna2 | Rdna3, _) => 512,
        }
    }

    /// The most waves that one SIMD holds.
    #[doc(hidden)]
    pub const fn simd_waves(self) -> u32 {
        use Family::*;
        match self.family() {
            Gcn3 | Gcn5 | Cdna1 => 10,
            Cdna2 | Cdna3 | Cdna4 => 8,
            Rdna1 => 20,
            Rdna2 | Rdna3 | Rdna4 | Cuda => 16,
        }
    }

    /// The bytes of LDS that a work-group may have.
    #[doc(hidden)]
    pub const fn lds_bytes(self) -> u32 {
        match self.family() {
            Family::Cdna4 => 160 << 10,
            Family::Cuda => 48 << 10,
            _ => 64 << 10,
        }
    }

    /// The 8-bit floats that its instructions take: the one with 4 exponent bits, then with 5.
    #[doc(hidden)]
    pub const fn float8_types(self) -> Option<[DataType; 2]> {
        match self.family() {
            // gfx942 and gfx950 read the same instructions' bytes differently.
            Family::Cdna3 if !self.is_generic() => Some([DataType::F8, DataType::Bf8]),
            Family::Cdna4 | Family::Rdna4 => Some([DataType::F8Ocp, DataType::Bf8Ocp]),
            _ => None,
        }
    }

    /// Whether it has `v_dot2_f32_f16` and `v_dot4_i32_i8`.
    #[doc(hidden)]
    pub const fn has_dot_products(self) -> bool {
        use {Family::*, Processor::*};
        !matches!(self.family(), Gcn3 | Gcn5 | Rdna1 | Cuda)
            || matches!(self, Gfx906 | Gfx1011 | Gfx1012)
    }

    /// Whether kernels may use `v_pk_fma_f32`. gfx950 has it, but is reported to lose sums in it.
    #[doc(hidden)]
    pub const fn has_packed_f32(self) -> bool {
        matches!(self.family(), Family::Cdna2 | Family::Cdna3) && !self.is_generic()
    }

    /// Whether its matrix units multiply inputs with 2:4 sparsity.
    pub const fn has_sparse_instructions(self) -> bool {
        matches!(self.family(), Family::Cdna3 | Family::Cdna4 | Family::Rdna4)
    }

    /// Whether it can retry memory accesses that fault, so that `xnack+` and `xnack-` differ.
    #[doc(hidden)]
    pub const fn has_xnack(self) -> bool {
        use Family::{Cuda, Gcn3, Rdna2, Rdna3, Rdna4};
        matches!(self, Processor::Gfx810)
            || !matches!(self.family(), Gcn3 | Rdna2 | Rdna3 | Rdna4 | Cuda)
    }

    /// Whether its registers can have error correction, so that `sramecc+` and `sramecc-` differ.
    #[doc(hidden)]
    pub const fn has_sramecc(self) -> bool {
        use Family::{Cdna1, Cdna2, Cdna3, Cdna4};
        matches!(self, Processor::Gfx906) || matches!(self.family(), Cdna1 | Cdna2 | Cdna3 | Cdna4)
    }
}
