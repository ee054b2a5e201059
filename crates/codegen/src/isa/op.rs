//! Lists the operations that the generator uses, with their mnemonics.

use super::MatrixOp;
use crate::capabilities::Encoding;

/// The shortest encoding of an operation, which also says how it uses an instruction's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpFormat {
    /// A pseudo-instruction that places the label `src[0]`.
    Label,
    /// Scalar: `dst = f(src[0])`. A barrier's signal has no `dst`.
    Sop1,
    /// Scalar: `dst = f(src[0], src[1])`.
    Sop2,
    /// Scalar comparison of `src[0]` and `src[1]`.
    Sopc,
    /// `s_waitcnt_vscnt null, src[0]`.
    Sopk,
    /// Control: `src[0]` is a label, counts, a constant or nothing.
    Sopp,
    /// Scalar load: `dst = [src[0] + offset]`.
    Smem,
    /// Vector, with one source.
    Vop1,
    /// Vector, with two sources. `v_cndmask_b32` has its mask in `src[2]`.
    Vop2,
    /// Vector comparison. `dst` is the mask: `vcc` unless the instruction is long.
    Vopc,
    /// Vector, always long.
    Vop3,
    /// Like `Vop3`, but also writes a carry to `vcc`. A carry in is `src[2]`.
    Vop3Carry,
    /// Packed arithmetic, dot products and the moves of accumulation registers.
    Vop3p,
    /// Dual issue of one operation, on pairs of registers. `src[2]` is `dst`, and the first
    /// source's registers are swapped if `low_from_high` is set.
    Vopd,
    /// `dst = src[0] * src[1] + src[2]`.
    Matrix,
    /// LDS at `src[0] + offset`: reads to `dst`, or writes `src[1]`.
    Ds,
    /// Memory at `src[0] + offset`, plus the scalar base `src[2]` if there is one: loads to `dst`
    /// and stores `src[1]`. These are `flat_*` on gfx8. A load to LDS has no `dst`, and reads `m0`.
    Global,
}

macro_rules! operations {
    ($($format:ident { $($op:ident $name:literal $(, $since:ident $renamed:literal)*;)* })*) => {
        /// An operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[doc = $name] $op,)*)*
            /// MFMA or WMMA.
            Matrix(MatrixOp),
        }

        impl Op {
            /// Every operation except the matrix instructions.
            pub const ALL: &[Op] = &[$($(Op::$op,)*)*];

            /// Returns the operation's shortest encoding.
            pub const fn format(self) -> OpFormat {
                match self {
                    $($(Op::$op => OpFormat::$format,)*)*
                    Op::Matrix(_) => OpFormat::Matrix,
                }
            }

            /// Returns the mnemonic, without the `global_` or `flat_` of a memory access. For a
            /// matrix instruction, use [`MatrixOp::name`].
            pub fn name(self, encoding: Encoding) -> &'static str {
                match self {
                    $($(
                        $(Op::$op if encoding >= Encoding::$since => $renamed,)*
                        Op::$op => $name,
                    )*)*
                    Op::Matrix(_) => "",
                }
            }
        }
    };
}

// Each row has the oldest name, then the later ones, newest first. Some long operations have a
// short form too on gfx12, so their name there says which is meant.
operations! {
    Label {
        Label "label";
    }
    Sop1 {
        SMov "s_mov_b32";
        SMov64 "s_mov_b64";
        SignalBarrier "s_barrier_signal";
    }
    Sop2 {
        SAdd "s_add_u32", Gfx12 "s_add_co_u32";
        SAddCarry "s_addc_u32", Gfx12 "s_add_co_ci_u32";
        SSub "s_sub_u32", Gfx12 "s_sub_co_u32";
        SMul "s_mul_i32";
        SMulHigh "s_mul_hi_u32";
        SMin "s_min_u32";
        SSelect "s_cselect_b32";
        SAnd "s_and_b32";
        SOr "s_or_b32";
        SOr64 "s_or_b64";
        SShiftLeft "s_lshl_b32";
        SShiftLeft64 "s_lshl_b64";
        SShiftRight "s_lshr_b32";
    }
    Sopc {
        SCmpEq "s_cmp_eq_u32";
        SCmpNe "s_cmp_lg_u32";
        SCmpLt "s_cmp_lt_u32";
        SCmpGe "s_cmp_ge_u32";
    }
    Sopk {
        WaitStores "s_waitcnt_vscnt";
    }
    Sopp {
        Nop "s_nop";
        End "s_endpgm";
        Branch "s_branch";
        BranchIf "s_cbranch_scc1";
        Barrier "s_barrier";
        AwaitBarrier "s_barrier_wait";
        Wait "s_waitcnt";
        WaitLoads "s_wait_loadcnt";
        WaitLds "s_wait_dscnt";
        WaitScalarLoads "s_wait_kmcnt";
        WaitDependencies "s_waitcnt_depctr", Gfx12 "s_wait_alu";
    }
    Smem {
        SLoad32 "s_load_dword", Gfx11 "s_load_b32";
        SLoad64 "s_load_dwordx2", Gfx11 "s_load_b64";
        SLoad128 "s_load_dwordx4", Gfx11 "s_load_b128";
    }
    Vop1 {
        Mov "v_mov_b32";
        ReadFirstLane "v_readfirstlane_b32";
        Reciprocal "v_rcp_iflag_f32";
        InverseRoot "v_rsq_f32";
        Exp2 "v_exp_f32";
        RoundEven "v_rndne_f32";
        I32ToF32 "v_cvt_f32_i32";
        F32ToI32 "v_cvt_i32_f32";
        U32ToF32 "v_cvt_f32_u32";
        F32ToU32 "v_cvt_u32_f32";
        Byte0ToF32 "v_cvt_f32_ubyte0";
        Byte1ToF32 "v_cvt_f32_ubyte1";
        Byte2ToF32 "v_cvt_f32_ubyte2";
        Byte3ToF32 "v_cvt_f32_ubyte3";
        F16ToF32 "v_cvt_f32_f16";
        F32ToF16 "v_cvt_f16_f32";
        F8ToF32 "v_cvt_f32_fp8";
        Bf8ToF32 "v_cvt_f32_bf8";
        F8PairToF32 "v_cvt_pk_f32_fp8";
        Bf8PairToF32 "v_cvt_pk_f32_bf8";
    }
    Vop2 {
        Add "v_add_u32", Gfx10 "v_add_nc_u32";
        Sub "v_sub_u32", Gfx10 "v_sub_nc_u32";
        Mul24 "v_mul_u32_u24";
        Min "v_min_u32";
        Max "v_max_u32";
        And "v_and_b32";
        Or "v_or_b32";
        Xor "v_xor_b32";
        ShiftLeft "v_lshlrev_b32";
        ShiftRight "v_lshrrev_b32";
        Select "v_cndmask_b32";
        AddF32 "v_add_f32";
        MulF32 "v_mul_f32";
        FmacF32 "v_fmac_f32";
        ShortDotF16 "v_dot2c_f32_f16", Gfx11 "v_dot2acc_f32_f16";
        ShortDotI8 "v_dot4c_i32_i8";
    }
    Vopc {
        CmpLt "v_cmp_lt_u32";
        CmpLe "v_cmp_le_u32";
        CmpNe "v_cmp_ne_u32";
        CmpNe64 "v_cmp_ne_u64";
        CmpLtSigned "v_cmp_lt_i32";
        CmpGtSigned "v_cmp_gt_i32";
        CmpLtF32 "v_cmp_lt_f32";
        CmpLtF64 "v_cmp_lt_f64";
        CmpUnordered "v_cmp_u_f32";
        CmpClass "v_cmp_class_f32";
    }
    Vop3 {
        Mad24 "v_mad_u32_u24";
        MadSigned24 "v_mad_i32_i24";
        AddThree "v_add3_u32";
        Mul "v_mul_lo_u32";
        MulHigh "v_mul_hi_u32";
        CountLowLanes "v_mbcnt_lo_u32_b32";
        CountHighLanes "v_mbcnt_hi_u32_b32";
        Field "v_bfe_u32";
        FieldSigned "v_bfe_i32";
        Insert "v_bfi_b32";
        Permute "v_perm_b32";
        ShiftLeft64 "v_lshlrev_b64", Gfx12 "v_lshlrev_b64_e64";
        FmaF32 "v_fma_f32";
        MedianF32 "v_med3_f32", Gfx12 "v_med3_num_f32";
        MedianSigned "v_med3_i32";
        AddF64 "v_add_f64", Gfx12 "v_add_f64_e64";
        MulF64 "v_mul_f64", Gfx12 "v_mul_f64_e64";
        FmaF64 "v_fma_f64";
        PackF8 "v_cvt_pk_fp8_f32";
        PackBf8 "v_cvt_pk_bf8_f32";
        StochasticF8 "v_cvt_sr_fp8_f32";
        StochasticBf8 "v_cvt_sr_bf8_f32";
        PackF16 "v_cvt_pk_f16_f32";
        PackBf16 "v_cvt_pk_bf16_f32";
        TruncateToF16Pair "v_cvt_pkrtz_f16_f32", Gfx11 "v_cvt_pk_rtz_f16_f32_e64", Gfx10 "v_cvt_pkrtz_f16_f32_e64";
        F8PairToF16 "v_cvt_scalef32_pk_f16_fp8";
        Bf8PairToF16 "v_cvt_scalef32_pk_f16_bf8";
        F8PairToBf16 "v_cvt_scalef32_pk_bf16_fp8";
        Bf8PairToBf16 "v_cvt_scalef32_pk_bf16_bf8";
    }
    Vop3Carry {
        AddCarryOut "v_add_u32", Gfx9 "v_add_co_u32";
        SubCarryOut "v_sub_u32", Gfx9 "v_sub_co_u32";
        AddCarry "v_addc_u32", Gfx10 "v_add_co_ci_u32", Gfx9 "v_addc_co_u32";
        Mad64 "v_mad_u64_u32", Gfx12 "v_mad_co_u64_u32";
    }
    Vop3p {
        PackedFmaF16 "v_pk_fma_f16";
        PackedFmaF32 "v_pk_fma_f32";
        DotF16 "v_dot2_f32_f16";
        DotI8 "v_dot4_i32_i8", Gfx11 "v_dot4_i32_iu8";
        ReadAccumulator "v_accvgpr_read_b32";
        WriteAccumulator "v_accvgpr_write_b32";
    }
    Vopd {
        DualFmacF32 "v_dual_fmac_f32";
        DualDotF16 "v_dual_dot2acc_f32_f16";
    }
    Ds {
        LdsRead8 "ds_read_u8", Gfx11 "ds_load_u8";
        LdsRead16 "ds_read_u16", Gfx11 "ds_load_u16";
        LdsRead32 "ds_read_b32", Gfx11 "ds_load_b32";
        LdsRead64 "ds_read_b64", Gfx11 "ds_load_b64";
        LdsRead128 "ds_read_b128", Gfx11 "ds_load_b128";
        LdsReadTransposed8 "ds_read_b64_tr_b8";
        LdsReadTransposed16 "ds_read_b64_tr_b16";
        ReadOtherLane "ds_bpermute_b32";
        LdsWrite8 "ds_write_b8", Gfx11 "ds_store_b8";
        LdsWrite16 "ds_write_b16", Gfx11 "ds_store_b16";
        LdsWrite8High "ds_write_b8_d16_hi", Gfx11 "ds_store_b8_d16_hi";
        LdsWrite16High "ds_write_b16_d16_hi", Gfx11 "ds_store_b16_d16_hi";
        LdsWrite32 "ds_write_b32", Gfx11 "ds_store_b32";
        LdsWrite64 "ds_write_b64", Gfx11 "ds_store_b64";
        LdsWrite128 "ds_write_b128", Gfx11 "ds_store_b128";
    }
    Global {
        Load8 "load_ubyte", Gfx11 "load_u8";
        Load16 "load_ushort", Gfx11 "load_u16";
        Load32 "load_dword", Gfx11 "load_b32";
        Load64 "load_dwordx2", Gfx11 "load_b64";
        Load128 "load_dwordx4", Gfx11 "load_b128";
        LoadToLds "load_lds_dwordx4";
        LoadTransposed8 "load_tr_b64";
        LoadTransposed16 "load_tr_b128";
        Store8 "store_byte", Gfx11 "store_b8";
        Store16 "store_short", Gfx11 "store_b16";
        Store32 "store_dword", Gfx11 "store_b32";
        Store64 "store_dwordx2", Gfx11 "store_b64";
        Store128 "store_dwordx4", Gfx11 "store_b128";
        AtomicAdd "atomic_add", Gfx11 "atomic_add_u32";
        CompareSwap32 "atomic_cmpswap", Gfx11 "atomic_cmpswap_b32";
        CompareSwap64 "atomic_cmpswap_x2", Gfx11 "atomic_cmpswap_b64";
    }
}

impl Op {
    /// Whether this is an atomic memory operation.
    pub fn is_atomic(self) -> bool {
        self.name(Encoding::Gfx12).starts_with("atomic")
    }

    /// Whether the vector ALU runs this operation. Matrix instructions do not count.
    pub const fn is_vector_alu(self) -> bool {
        use OpFormat::*;
        matches!(
            self.format(),
            Vop1 | Vop2 | Vopc | Vop3 | Vop3Carry | Vop3p | Vopd
        )
    }
}
