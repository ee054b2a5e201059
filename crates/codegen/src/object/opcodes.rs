//! Lists the opcode of each operation in each encoding.

use crate::capabilities::{Capabilities, MatrixUnit};
use crate::isa::{MatrixInput, MatrixOp, Op};

/// Marks an operation that the encoding does not have.
const __: u16 = u16::MAX;

/// Returns the opcode in the operation's shortest format, if the target has the operation.
pub fn opcode(op: Op, target: &Capabilities) -> Option<u32> {
    use Op::*;
    let exists = match op {
        Matrix(op) => {
            return matrix_opcode(op, target.matrix.filter(|_| target.has_matrix_op(op))?);
        }
        FmacF32 => target.fmac,
        DotF16 | DotI8 => target.dot_products,
        ShortDotF16 | ShortDotI8 => target.has_short_dot_products(),
        PackedFmaF32 => target.has_unified_registers(),
        ReadAccumulator | WriteAccumulator => target.matrix.is_some_and(|unit| !unit.is_wmma()),
        PackF16 | PackBf16 | F8PairToF16 | Bf8PairToF16 | F8PairToBf16 | Bf8PairToBf16
        | LdsReadTransposed8 | LdsReadTransposed16 | LoadToLds => target.is_cdna4(),
        F8PairToF32 | Bf8PairToF32 | F8ToF32 | Bf8ToF32 | PackF8 | PackBf8 | StochasticF8
        | StochasticBf8 => target.float8().is_some(),
        _ => true,
    };
    let opcode = row(op)[target.encoding as usize];
    (exists && opcode != __).then_some(opcode.into())
}

/// Returns the opcodes for gfx8 to gfx12. `Vop3Carry` has those of the long form.
#[rustfmt::skip]
const fn row(op: Op) -> [u16; 5] {
    use Op::*;
    match op {
        Label | Matrix(_) => [__; 5],

        SMov             => [0x000, 0x000, 0x003, 0x000, 0x000],
        SignalBarrier    => [__,    __,    __,    __,    0x04e],
        SMov64           => [0x001, 0x001, 0x004, 0x001, 0x001],

        SAdd             => [0x000, 0x000, 0x000, 0x000, 0x000],
        SAddCarry        => [0x004, 0x004, 0x004, 0x004, 0x004],
        SSub             => [0x001, 0x001, 0x001, 0x001, 0x001],
        SMul             => [0x024, 0x024, 0x026, 0x02c, 0x02c],
        SMulHigh         => [__,    0x02c, 0x035, 0x02d, 0x02d],
        SMin             => [0x007, 0x007, 0x007, 0x013, 0x013],
        SSelect          => [0x00a, 0x00a, 0x00a, 0x030, 0x030],
        SAnd             => [0x00c, 0x00c, 0x00e, 0x016, 0x016],
        SOr              => [0x00e, 0x00e, 0x010, 0x018, 0x018],
        SOr64            => [0x00f, 0x00f, 0x011, 0x019, 0x019],
        SShiftLeft       => [0x01c, 0x01c, 0x01e, 0x008, 0x008],
        SShiftLeft64     => [0x01d, 0x01d, 0x01f, 0x009, 0x009],
        SShiftRight      => [0x01e, 0x01e, 0x020, 0x00a, 0x00a],

        SCmpEq           => [0x006, 0x006, 0x006, 0x006, 0x006],
        SCmpNe           => [0x007, 0x007, 0x007, 0x007, 0x007],
        SCmpLt           => [0x00a, 0x00a, 0x00a, 0x00a, 0x00a],
        SCmpGe           => [0x009, 0x009, 0x009, 0x009, 0x009],

        WaitStores       => [__,    __,    0x017, 0x018, __   ],

        Nop              => [0x000, 0x000, 0x000, 0x000, 0x000],
        End              => [0x001, 0x001, 0x001, 0x030, 0x030],
        Branch           => [0x002, 0x002, 0x002, 0x020, 0x020],
        BranchIf         => [0x005, 0x005, 0x005, 0x022, 0x022],
        Barrier          => [0x00a, 0x00a, 0x00a, 0x03d, __   ],
        Wait             => [0x00c, 0x00c, 0x00c, 0x009, __   ],
        AwaitBarrier     => [__,    __,    __,    __,    0x014],
        WaitLoads        => [__,    __,    __,    __,    0x040],
        WaitLds          => [__,    __,    __,    __,    0x046],
        WaitScalarLoads  => [__,    __,    __,    __,    0x047],
        WaitDependencies => [__,    __,    0x023, 0x008, 0x008],

        SLoad32          => [0x000, 0x000, 0x000, 0x000, 0x000],
        SLoad64          => [0x001, 0x001, 0x001, 0x001, 0x001],
        SLoad128         => [0x002, 0x002, 0x002, 0x002, 0x002],

        Mov              => [0x001, 0x001, 0x001, 0x001, 0x001],
        ReadFirstLane    => [0x002, 0x002, 0x002, 0x002, 0x002],
        Reciprocal       => [0x023, 0x023, 0x02b, 0x02b, 0x02b],
        InverseRoot      => [0x024, 0x024, 0x02e, 0x02e, 0x02e],
        Exp2             => [0x020, 0x020, 0x025, 0x025, 0x025],
        RoundEven        => [0x01e, 0x01e, 0x023, 0x023, 0x023],
        I32ToF32         => [0x005, 0x005, 0x005, 0x005, 0x005],
        F32ToI32         => [0x008, 0x008, 0x008, 0x008, 0x008],
        U32ToF32         => [0x006, 0x006, 0x006, 0x006, 0x006],
        F32ToU32         => [0x007, 0x007, 0x007, 0x007, 0x007],
        Byte0ToF32       => [0x011; 5],
        Byte1ToF32       => [0x012; 5],
        Byte2ToF32       => [0x013; 5],
        Byte3ToF32       => [0x014; 5],
        F16ToF32         => [0x00b, 0x00b, 0x00b, 0x00b, 0x00b],
        F32ToF16         => [0x00a, 0x00a, 0x00a, 0x00a, 0x00a],
        F8ToF32          => [__,    0x054, __,    __,    0x06c],
        Bf8ToF32         => [__,    0x055, __,    __,    0x06d],
        F8PairToF32      => [__,    0x056, __,    __,    0x06e],
        Bf8PairToF32     => [__,    0x057, __,    __,    0x06f],

        Add              => [__,    0x034, 0x025, 0x025, 0x025],
        Sub              => [__,    0x035, 0x026, 0x026, 0x026],
        Mul24            => [0x008, 0x008, 0x00b, 0x00b, 0x00b],
        Min              => [0x00e, 0x00e, 0x013, 0x013, 0x013],
        Max              => [0x00f, 0x00f, 0x014, 0x014, 0x014],
        And              => [0x013, 0x013, 0x01b, 0x01b, 0x01b],
        Or               => [0x014, 0x014, 0x01c, 0x01c, 0x01c],
        Xor              => [0x015, 0x015, 0x01d, 0x01d, 0x01d],
        ShiftLeft        => [0x012, 0x012, 0x01a, 0x018, 0x018],
        ShiftRight       => [0x010, 0x010, 0x016, 0x019, 0x019],
        Select           => [0x000, 0x000, 0x001, 0x001, 0x001],
        AddF32           => [0x001, 0x001, 0x003, 0x003, 0x003],
        MulF32           => [0x005, 0x005, 0x008, 0x008, 0x008],
        FmacF32          => [__,    0x03b, 0x02b, 0x02b, 0x02b],
        ShortDotF16      => [__,    0x037, 0x002, 0x002, __   ],
        ShortDotI8       => [__,    0x039, 0x00d, __,    __   ],

        CmpLt            => [0x0c9, 0x0c9, 0x0c1, 0x049, 0x049],
        CmpLe            => [0x0cb, 0x0cb, 0x0c3, 0x04b, 0x04b],
        CmpNe            => [0x0cd, 0x0cd, 0x0c5, 0x04d, 0x04d],
        CmpNe64          => [0x0ed, 0x0ed, 0x0e5, 0x05d, 0x05d],
        CmpLtSigned      => [0x0c1, 0x0c1, 0x081, 0x041, 0x041],
        CmpGtSigned      => [0x0c4, 0x0c4, 0x084, 0x044, 0x044],
        CmpLtF32         => [0x041, 0x041, 0x001, 0x011, 0x011],
        CmpLtF64         => [0x061, 0x061, 0x021, 0x021, 0x021],
        CmpUnordered     => [0x048, 0x048, 0x008, 0x018, 0x018],
        CmpClass         => [0x010, 0x010, 0x088, 0x07e, 0x07e],

        Mad24            => [0x1c3, 0x1c3, 0x143, 0x20b, 0x20b],
        MadSigned24      => [0x1c2, 0x1c2, 0x142, 0x20a, 0x20a],
        AddThree         => [__,    0x1ff, 0x36d, 0x255, 0x255],
        Mul              => [0x285, 0x285, 0x169, 0x32c, 0x32c],
        MulHigh          => [0x286, 0x286, 0x16a, 0x32d, 0x32d],
        CountLowLanes    => [0x28c, 0x28c, 0x365, 0x31f, 0x31f],
        CountHighLanes   => [0x28d, 0x28d, 0x366, 0x320, 0x320],
        Field            => [0x1c8, 0x1c8, 0x148, 0x210, 0x210],
        FieldSigned      => [0x1c9, 0x1c9, 0x149, 0x211, 0x211],
        Insert           => [0x1ca, 0x1ca, 0x14a, 0x212, 0x212],
        Permute          => [0x1ed, 0x1ed, 0x344, 0x244, 0x244],
        ShiftLeft64      => [0x28f, 0x28f, 0x2ff, 0x33c, 0x11f],
        FmaF32           => [0x1cb, 0x1cb, 0x14b, 0x213, 0x213],
        MedianF32        => [0x1d6, 0x1d6, 0x157, 0x21f, 0x231],
        MedianSigned     => [0x1d7, 0x1d7, 0x158, 0x220, 0x220],
        AddF64           => [0x280, 0x280, 0x164, 0x327, 0x102],
        MulF64           => [0x281, 0x281, 0x165, 0x328, 0x106],
        FmaF64           => [0x1cc, 0x1cc, 0x14c, 0x214, 0x214],
        PackF8           => [__,    0x2a2, __,    __,    0x369],
        PackBf8          => [__,    0x2a3, __,    __,    0x36a],
        StochasticF8     => [__,    0x2a4, __,    __,    0x36b],
        StochasticBf8    => [__,    0x2a5, __,    __,    0x36c],
        PackF16          => [__,    0x267, __,    __,    __   ],
        PackBf16         => [__,    0x268, __,    __,    __   ],
        TruncateToF16Pair => [0x296, 0x296, 0x12f, 0x12f, 0x12f],
        F8PairToF16      => [__,    0x248, __,    __,    __   ],
        Bf8PairToF16     => [__,    0x249, __,    __,    __   ],
        F8PairToBf16     => [__,    0x269, __,    __,    __   ],
        Bf8PairToBf16    => [__,    0x26a, __,    __,    __   ],

        AddCarryOut      => [0x119, 0x119, 0x30f, 0x300, 0x300],
        SubCarryOut      => [0x11a, 0x11a, 0x310, 0x301, 0x301],
        AddCarry         => [0x11c, 0x11c, 0x128, 0x120, 0x120],
        Mad64            => [0x1e8, 0x1e8, 0x176, 0x2fe, 0x2fe],

        PackedFmaF16     => [__,    0x00e, 0x00e, 0x00e, 0x00e],
        PackedFmaF32     => [__,    0x030, __,    __,    __   ],
        DotF16           => [__,    0x023, 0x013, 0x013, 0x013],
        DotI8            => [__,    0x028, 0x016, 0x016, 0x016],
        ReadAccumulator  => [__,    0x058, __,    __,    __   ],
        WriteAccumulator => [__,    0x059, __,    __,    __   ],

        DualFmacF32      => [__,    __,    __,    0x000, 0x000],
        DualDotF16       => [__,    __,    __,    0x00c, __   ],

        LdsRead8         => [0x03a; 5],
        LdsRead16        => [0x03c; 5],
        LdsRead32        => [0x036; 5],
        LdsRead64        => [0x076; 5],
        LdsRead128       => [0x0ff; 5],
        LdsReadTransposed8 => [__,    0x0e2, __,    __,    __   ],
        LdsReadTransposed16 => [__,    0x0e3, __,    __,    __   ],
        ReadOtherLane    => [0x03f, 0x03f, 0x0b3, 0x0b3, 0x0b3],
        LdsWrite8        => [0x01e; 5],
        LdsWrite16       => [0x01f; 5],
        LdsWrite8High    => [__,    0x054, 0x0a0, 0x0a0, 0x0a0],
        LdsWrite16High   => [__,    0x055, 0x0a1, 0x0a1, 0x0a1],
        LdsWrite32       => [0x00d; 5],
        LdsWrite64       => [0x04d; 5],
        LdsWrite128      => [0x0df; 5],

        Load8            => [0x010, 0x010, 0x008, 0x010, 0x010],
        Load16           => [0x012, 0x012, 0x00a, 0x012, 0x012],
        Load32           => [0x014, 0x014, 0x00c, 0x014, 0x014],
        Load64           => [0x015, 0x015, 0x00d, 0x015, 0x015],
        Load128          => [0x017, 0x017, 0x00e, 0x017, 0x017],
        LoadToLds        => [__,    0x07d, __,    __,    __   ],
        LoadTransposed8  => [__,    __,    __,    __,    0x058],
        LoadTransposed16 => [__,    __,    __,    __,    0x057],
        Store8           => [0x018, 0x018, 0x018, 0x018, 0x018],
        Store16          => [0x01a, 0x01a, 0x01a, 0x019, 0x019],
        Store32          => [0x01c, 0x01c, 0x01c, 0x01a, 0x01a],
        Store64          => [0x01d, 0x01d, 0x01d, 0x01b, 0x01b],
        Store128         => [0x01f, 0x01f, 0x01e, 0x01d, 0x01d],
        AtomicAdd        => [0x042, 0x042, 0x032, 0x035, 0x035],
        CompareSwap32    => [0x041, 0x041, 0x031, 0x034, 0x034],
        CompareSwap64    => [0x061, 0x061, 0x051, 0x042, 0x042],
    }
}

fn sparse_opcode(op: MatrixOp, unit: MatrixUnit) -> Option<u32> {
    use MatrixInput::*;
    // On gfx12; then with 16 rows and with 32; then the same two with gfx950's doubled k.
    let (row, bytes) = match op.input {
        F16 => ([0x50, 0x62, 0x64, 0x5a, 0x5b], 2),
        Bf16 => ([0x51, 0x66, 0x68, 0x39, 0x46], 2),
        I8 => ([0x54, 0x6a, 0x6c, 0x3a, 0x47], 1),
        Float8([false, false]) => ([0x57, 0x7b, 0x7f, 0x43, 0x53], 1),
        Float8([false, true]) => ([0x58, 0x7a, 0x7e, 0x3d, 0x4f], 1),
        Float8([true, false]) => ([0x59, 0x79, 0x7d, 0x3c, 0x4e], 1),
        Float8([true, true]) => ([0x5a, 0x78, 0x7c, 0x3b, 0x4b], 1),
        _ => return None,
    };
    let is_doubled = op.k_per_lane(unit, 64) * bytes > 16;
    let column = 1 + usize::from(op.size == 32) + 2 * usize::from(is_doubled);
    Some(row[if unit.is_wmma() { 0 } else { column }])
}

fn matrix_opcode(op: MatrixOp, unit: MatrixUnit) -> Option<u32> {
    use MatrixInput::*;
    if op.is_sparse {
        return sparse_opcode(op, unit);
    }
    if unit.is_wmma() {
        return Some(match op.input {
            F16 => 0x40,
            Bf16 => 0x41,
            Float8([a_is_bf8, b_is_bf8]) => 0x46 + 2 * u32::from(a_is_bf8) + u32::from(b_is_bf8),
            _ => 0x44,
        });
    }
    let shapes = [(32, 2), (16, 4), (4, 16), (32, 1), (16, 1), (4, 4)];
    let shape = shapes
        .iter()
        .position(|&shape| shape == (op.size, op.blocks))?;
    let by_shape = match (op.input, op.k_per_lane(unit, 64)) {
        (F32, _) => [0x40, 0x41, 0x42, 0x44, 0x45, __],
        (Xf32, _) => [__, __, __, 0x3f, 0x3e, __],
        (F64, _) => [__, __, __, __, 0x6e, 0x6f],
        (Narrow(_), _) => [__, __, __, 0x2e, 0x2d, __],
        (F16, 8) => [__, __, __, 0x55, 0x54, __],
        (Bf16, 8) => [__, __, __, 0x37, 0x35, __],
        (I8, 16) => [__, __, __, 0x38, 0x36, __],
        (F16, _) => [0x48, 0x49, 0x4a, 0x4c, 0x4d, __],
        (Bf16, 2) => [0x68, 0x69, 0x6b, 0x6c, 0x6d, __],
        (Bf16, _) if unit == MatrixUnit::Mfma2 => [0x63, 0x64, 0x65, 0x66, 0x67, __],
        (Bf16, _) => [0x5d, 0x5e, 0x5f, 0x60, 0x61, __],
        (I8, 4) => [0x50, 0x51, 0x52, 0x54, 0x55, __],
        (I8, _) => [__, __, __, 0x56, 0x57, __],
        (Float8([a_is_bf8, b_is_bf8]), _) => {
            let mix = 2 * u16::from(!a_is_bf8) + u16::from(!b_is_bf8);
            [__, __, __, 0x74 + mix, 0x70 + mix, __]
        }
    };
    (by_shape[shape] != __).then_some(by_shape[shape].into())
}
