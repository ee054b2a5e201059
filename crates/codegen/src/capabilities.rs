//! Lists what each processor supports. The generator tests these capabilities, never a target's
//! name.

use tensile_core::{DataType, Family, Processor};

use crate::Error;
use crate::isa::{MatrixInput, MatrixOp};

/// Bytes that the LDS banks span together, and so the bytes that LDS serves in one cycle.
pub(crate) const BANKS_BYTES: u32 = 128;
/// SIMDs that share one LDS.
const SIMDS: u32 = 4;
/// LDS is allocated in multiples of this many bytes.
const LDS_GRANULE: u32 = 512;

/// A generation of the instruction encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encoding {
    /// GCN3.
    Gfx8,
    /// GCN5 and CDNA.
    Gfx9,
    /// RDNA1 and RDNA2.
    Gfx10,
    /// RDNA3.
    Gfx11,
    /// RDNA4.
    Gfx12,
}

/// A generation of matrix instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatrixUnit {
    /// MFMA, with a separate file of accumulation registers.
    Mfma1,
    /// Adds f64 and the wide bf16. Vector and accumulation registers share one file.
    Mfma2,
    /// Adds xf32, FNUZ 8-bit floats and the wide i8; drops the narrow bf16 and i8.
    Mfma3,
    /// Doubles k, adds `f8f6f4`, drops xf32, and has OCP's 8-bit floats in place of FNUZ.
    Mfma4,
    /// RDNA3's WMMA, for which every 16 lanes hold a copy of both inputs.
    Wmma,
    /// RDNA4's WMMA, which needs no copies and adds OCP's 8-bit floats.
    Wmma2,
}

impl MatrixUnit {
    /// Whether this is one of RDNA's units, which have no accumulation registers.
    pub fn is_wmma(self) -> bool {
        self >= MatrixUnit::Wmma
    }
}

/// A set of hazard rules, which say what must separate dependent instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazards {
    /// Software must insert wait states.
    Counted,
    /// Like `Counted`, with stricter rules for the vector ALU.
    CountedCdna3,
    /// RDNA1's hazards around scalar registers and branches.
    Rdna1,
    /// The hardware interlocks every instruction that the generator emits.
    Interlocked,
    /// RDNA3's forwarding hazards.
    Rdna3,
    /// RDNA4's hazard on scalar registers that the vector ALU has read.
    Rdna4,
}

/// The features and limits of one processor.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// The processor.
    pub processor: Processor,
    /// The instruction encoding.
    pub encoding: Encoding,
    /// The matrix instructions, if there are any.
    pub matrix: Option<MatrixUnit>,
    /// The hazard rules.
    pub hazards: Hazards,
    /// `v_dot2_f32_f16` and `v_dot4_i32_i8`.
    pub dot_products: bool,
    /// `v_fmac_f32`.
    pub fmac: bool,
    /// `v_pk_fma_f32`, where it is reliable.
    pub packed_f32: bool,
    /// Scalar registers that a kernel may use, besides `vcc` and the trap handler's.
    pub scalar_registers: u32,
    /// Whether every kernel must declare all of those: LLVM's `sgpr-init-bug`.
    pub declares_all_scalars: bool,
    /// Whether a wave of 32 lanes must start with 16 scalar registers set: LLVM's
    /// `user-sgpr-init16-bug`.
    pub pads_user_scalars: bool,
    /// Bytes of LDS that a work-group may have.
    pub lds_bytes: u32,
    /// Vector registers are allocated in multiples of this.
    pub register_granule: u32,
    /// Waves that one SIMD can hold.
    pub simd_waves: u32,
    /// Whether stores need `sc0 sc1` to be visible to other XCDs.
    pub write_through_stores: bool,
}

impl Capabilities {
    /// `vcc`, `xnack_mask` and `flat_scratch`, which follow a kernel's own scalars up to gfx9.
    pub(crate) const SPECIAL_SCALARS: u32 = 6;
    /// Vector registers that an instruction can name. Accumulation registers have the same limit.
    pub(crate) const VECTOR_REGISTERS: u32 = 256;

    /// Returns the capabilities of an AMD processor.
    ///
    /// # Panics
    ///
    /// Panics for an NVIDIA processor.
    pub fn of(processor: Processor) -> Self {
        use {Encoding::*, Hazards::*, MatrixUnit::*, Processor::*};
        #[rustfmt::skip]
        let (encoding, matrix, hazards, usual_granule) = match processor.family() {
            Family::Gcn3  => (Gfx8,  None,        Counted,      4),
            Family::Gcn5  => (Gfx9,  None,        Counted,      4),
            Family::Cdna1 => (Gfx9,  Some(Mfma1), Counted,      4),
            Family::Cdna2 => (Gfx9,  Some(Mfma2), Counted,      8),
            Family::Cdna3 => (Gfx9,  Some(Mfma3), CountedCdna3, 8),
            Family::Cdna4 => (Gfx9,  Some(Mfma4), CountedCdna3, 8),
            Family::Rdna1 => (Gfx10, None,        Rdna1,        4),
            Family::Rdna2 => (Gfx10, None,        Interlocked,  8),
            Family::Rdna3 => (Gfx11, Some(Wmma),  Rdna3,        8),
            Family::Rdna4 => (Gfx12, Some(Wmma2), Rdna4,        8),
            Family::Cuda  => panic!("{processor} is not an AMD processor"),
        };
        let has_large_file = processor.simd_registers() == 768;
        Capabilities {
            processor,
            encoding,
            matrix,
            hazards,
            dot_products: processor.has_dot_products(),
            fmac: processor.has_dot_products() || encoding >= Gfx10,
            packed_f32: processor.has_packed_f32(),
            scalar_registers: 96 - Self::SPECIAL_SCALARS * u32::from(processor == Gfx805),
            declares_all_scalars: processor == Gfx805,
            pads_user_scalars: matches!(processor, Gfx1100 | Gfx1102 | Gfx11Generic),
            lds_bytes: processor.lds_bytes(),
            register_granule: if has_large_file { 12 } else { usual_granule },
            simd_waves: processor.simd_waves(),
            write_through_stores: matches!(processor, Gfx940 | Gfx941),
        }
    }

    /// Returns [`Error::TooLarge`] if a kernel needs more of a resource than is available.
    pub(crate) fn require(
        &self,
        resource: &'static str,
        needed: u32,
        available: u32,
    ) -> Result<(), Error> {
        if needed > available {
            return Err(Error::TooLarge {
                processor: self.processor,
                resource,
                needed,
                available,
            });
        }
        Ok(())
    }

    /// Returns the error for a feature that the processor does not support.
    pub(crate) fn unsupported(&self, feature: impl Into<String>) -> Error {
        Error::Unsupported {
            processor: self.processor,
            feature: feature.into(),
        }
    }

    /// The wave size of kernels whose parameters leave it open.
    pub(crate) fn native_wave_size(&self) -> u32 {
        self.processor.native_wave_size()
    }

    /// Whether waves may have 32 lanes.
    pub fn has_wave32(&self) -> bool {
        self.encoding >= Encoding::Gfx10
    }

    /// Whether waves of this size support dual-issue (VOPD) instructions.
    pub(crate) fn has_dual_issue(&self, wave_size: u32) -> bool {
        self.encoding >= Encoding::Gfx11 && wave_size == 32
    }

    /// Whether dot products have a 32-bit encoding, which accumulates into its destination.
    pub fn has_short_dot_products(&self) -> bool {
        let generation = self.matrix.is_some() || self.has_wave32();
        self.dot_products && generation && self.encoding < Encoding::Gfx12
    }

    /// The 8-bit floats that the processor supports: the one with 4 exponent bits, then with 5.
    pub fn float8(&self) -> Option<[DataType; 2]> {
        self.processor.float8_types()
    }

    /// Whether it has gfx950's additions: loads of 16 bytes straight to LDS, transposing LDS reads,
    /// and conversions of pairs to 16 bits.
    pub fn is_cdna4(&self) -> bool {
        self.matrix == Some(MatrixUnit::Mfma4)
    }

    /// Whether a type is one of [`Capabilities::float8`].
    pub fn has_float8(&self, data_type: DataType) -> bool {
        self.float8().is_some_and(|both| both.contains(&data_type))
    }

    /// The most registers that a wave's accumulators may take. A unified file lets them spill over
    /// into the vector registers.
    pub(crate) fn accumulator_limit(&self, is_matrix: bool) -> u32 {
        Self::VECTOR_REGISTERS << u32::from(is_matrix && self.has_unified_registers())
    }

    /// Whether the processor has a matrix instruction.
    pub fn has_matrix_op(&self, op: MatrixOp) -> bool {
        let is_shared = !matches!(op.input, MatrixInput::Xf32 | MatrixInput::Float8(_));
        self.matrix.is_some_and(|unit| op.exists_on(unit))
            && (is_shared || self.processor != Processor::Gfx94Generic)
    }

    /// Returns how many scalar registers precede the work-group's three IDs when a wave starts.
    pub(crate) fn user_scalars(&self, wave_size: u32, dispatch_packet: bool) -> u32 {
        match self.pads_user_scalars && wave_size == 32 {
            true => 13,
            false => 2 + 2 * u32::from(dispatch_packet),
        }
    }

    /// Whether each counter has its own wait instruction, and a barrier is a signal plus a wait.
    pub(crate) fn has_split_waits(&self) -> bool {
        self.encoding >= Encoding::Gfx12
    }

    /// Whether vector and accumulation registers share one file, where ranges are even-aligned.
    pub fn has_unified_registers(&self) -> bool {
        matches!(
            self.matrix,
            Some(MatrixUnit::Mfma2 | MatrixUnit::Mfma3 | MatrixUnit::Mfma4)
        )
    }

    /// Whether the cache bits are `sc0`, `sc1` and `nt` instead of `glc` and `slc`.
    pub fn has_scope_bits(&self) -> bool {
        matches!(self.matrix, Some(MatrixUnit::Mfma3 | MatrixUnit::Mfma4))
    }

    /// Whether `global_*` instructions, with a scalar base and an offset, replace `flat_*`.
    pub fn has_global_instructions(&self) -> bool {
        self.encoding >= Encoding::Gfx9
    }

    /// The largest immediate offset of a global access.
    pub fn max_global_offset(&self) -> u32 {
        match self.encoding {
            Encoding::Gfx8 => 0,
            Encoding::Gfx10 => 2047,
            Encoding::Gfx9 | Encoding::Gfx11 => 4095,
            // The hardware has 23 bits, but `Modifiers::offset` has 16.
            Encoding::Gfx12 => u16::MAX.into(),
        }
    }

    /// The largest wait counts for vector memory and for LDS. These values mean "do not wait".
    pub fn max_wait_counts(&self) -> [u8; 2] {
        match self.encoding {
            Encoding::Gfx8 => [15, 15],
            Encoding::Gfx9 => [63, 15],
            Encoding::Gfx10 | Encoding::Gfx11 | Encoding::Gfx12 => [63, 63],
        }
    }

    /// Vector registers that each wave may have if a work-group of `threads` is to fit.
    pub fn registers_per_wave(&self, threads: u32, wave_size: u32) -> u32 {
        self.registers_for(threads.div_ceil(wave_size).div_ceil(SIMDS), wave_size)
    }

    /// Vector registers that each of a SIMD's `waves` may have.
    pub(crate) fn registers_for(&self, waves: u32, wave_size: u32) -> u32 {
        let share = self.processor.simd_registers() * (64 / wave_size) / waves.max(1);
        let granule = self.register_granule * (64 / wave_size);
        let addressable = Self::VECTOR_REGISTERS << u32::from(self.has_unified_registers());
        (share / granule * granule).min(addressable)
    }

    /// Returns the waves on the fullest SIMD when as many work-groups are resident as fit.
    pub(crate) fn occupancy(
        &self,
        threads: u32,
        wave_size: u32,
        registers: u32,
        lds_bytes: u32,
    ) -> u32 {
        let fits = |&waves: &u32| self.registers_for(waves, wave_size) >= registers;
        let by_registers = (1..=self.simd_waves).take_while(fits).count() as u32;
        // RDNA's four SIMDs belong to two compute units.
        let lds = self.lds_bytes << u32::from(self.has_wave32());
        let group_waves = threads.div_ceil(wave_size);
        let groups = (by_registers * SIMDS / group_waves)
            .min(lds / lds_bytes.max(1).next_multiple_of(LDS_GRANULE));
        (groups * group_waves).div_ceil(SIMDS)
    }
}
