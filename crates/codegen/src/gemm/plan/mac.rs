//! Chooses the multiply-accumulate (MAC) instruction: FMA, a dot product, MFMA or WMMA.

use tensile_core::{Abi, DataType, InputRounding, KernelParameters, MatrixTiling, Operand};

use super::InputTensor;
use crate::Error;
use crate::capabilities::{Capabilities, Encoding, MatrixUnit};
use crate::error::ensure;
use crate::isa::{MatrixInput, MatrixOp, NarrowFloat, Op};
use crate::number::Math;

/// The elements of each source of an `f8f6f4` instruction.
const NARROW_ELEMENTS: u32 = 2048;

fn narrow_float(data_type: DataType) -> Option<NarrowFloat> {
    use DataType::*;
    let position = [F8Ocp, Bf8Ocp, F6, Bf6, F4]
        .iter()
        .position(|&x| x == data_type)?;
    Some(NarrowFloat::ALL[position])
}

/// Returns the bf16 instruction that multiplies xf32 of this shape in parts. It takes an element's
/// two parts for two k.
pub fn bf16_for_xf32(op: MatrixOp) -> MatrixOp {
    MatrixOp {
        input: MatrixInput::Bf16,
        k: op
            .k
            .saturating_mul(2)
            .min((512 / u32::from(op.size.max(16))) as u8),
        ..op
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MacKind {
    /// One product at a time. Narrow elements are widened first.
    Single,
    /// Two rows at a time, accumulated in f16.
    PackedF16,
    /// A dot product of `k` elements, which fill one register.
    Dot { op: Op, k: u32 },
    /// Two rows by two columns at a time. Each instruction computes one diagonal, so that its two
    /// products share no register, and so no bank.
    Square { op: Op, k: u32 },
    Matrix {
        op: MatrixOp,
        unit: MatrixUnit,
        tiling: MatrixTiling,
    },
}

impl MacKind {
    pub fn choose(
        solution: &KernelParameters,
        capabilities: &Capabilities,
        wave_size: u32,
    ) -> Result<MacKind, Error> {
        let slice_k = solution.depth_u / solution.work_group[2];
        if let Some(mut tiling) = solution.matrix {
            // With enough lanes along m, stores fill whole cache lines without using LDS.
            tiling.source_swap |= tiling.shape[0] * tiling.blocks[0] >= 16;
            // Only the first source can be sparse.
            if let Some(input) = solution.problem.sparse_input() {
                tiling.source_swap = input == Operand::B;
            }
            let mac = Self::matrix(solution, capabilities, tiling)?;
            ensure(slice_k.is_multiple_of(mac.k()), || {
                format!(
                    "DepthU / LocalSplitU is {slice_k}, which is no multiple of the \
                     matrix instruction's k, {}",
                    mac.k()
                )
            })?;
            return Ok(mac);
        }
        let problem = &solution.problem;
        let [even_rows, even_columns] = [0, 1]
            .map(|axis| (solution.macro_tile[axis] / solution.work_group[axis]).is_multiple_of(2));
        let square = even_rows && even_columns && problem.input_rounding != InputRounding::Xf32;
        let dual = square && capabilities.has_dual_issue(wave_size);
        let dot = |k| capabilities.dot_products && slice_k.is_multiple_of(k);
        Ok(match MacKind::Single.input_type(solution, Operand::A) {
            DataType::F16
                if problem.accumulator() == DataType::F16
                    && solution.abi == Abi::Rocblas
                    && even_rows
                    && capabilities.encoding > Encoding::Gfx8 =>
            {
                MacKind::PackedF16
            }
            DataType::F32 if dual => MacKind::Square {
                op: Op::DualFmacF32,
                k: 1,
            },
            DataType::F32 if square && capabilities.packed_f32 => MacKind::Square {
                op: Op::PackedFmaF32,
                k: 1,
            },
            DataType::F16 if dot(2) && dual && capabilities.has_short_dot_products() => {
                MacKind::Square {
                    op: Op::DualDotF16,
                    k: 2,
                }
            }
            DataType::F16 if dot(2) => MacKind::Dot {
                op: Op::DotF16,
                k: 2,
            },
            DataType::I8 if dot(4) => MacKind::Dot {
                op: Op::DotI8,
                k: 4,
            },
            DataType::I8x4 if dot(1) => MacKind::Dot {
                op: Op::DotI8,
                k: 1,
            },
            _ => MacKind::Single,
        })
    }

    fn matrix(
        solution: &KernelParameters,
        capabilities: &Capabilities,
        tiling: MatrixTiling,
    ) -> Result<MacKind, Error> {
        let problem = &solution.problem;
        let operands = problem.math_types();
        let [rows, columns, k] = tiling.shape;
        let blocks = tiling.blocks[0].saturating_mul(tiling.blocks[1]);
        let is_sparse = problem.sparse_input().is_some();
        let unsupported = |what| {
            let kind = if is_sparse { "sparse matrix" } else { "matrix" };
            capabilities.unsupported(format!(
                "{rows}x{columns}x{k}x{blocks} {kind} instruction for {what}"
            ))
        };
        let narrow =
            [Operand::A, Operand::B].map(|x| narrow_float(MacKind::Single.input_type(solution, x)));
        let input = match (operands[0].component(), problem.input_rounding) {
            _ if rows.saturating_mul(k) == NARROW_ELEMENTS
                && !narrow.contains(&None)
                && !is_sparse =>
            {
                let mut formats = narrow.map(|format| format.unwrap_or(NarrowFloat::F8));
                formats.rotate_left(tiling.source_swap.into());
                MatrixInput::Narrow(formats)
            }
            (DataType::F32, InputRounding::Xf32) => MatrixInput::Xf32,
            (DataType::F32, _) => MatrixInput::F32,
            (DataType::F64, _) => MatrixInput::F64,
            (DataType::F16, InputRounding::Bf16Truncated | InputRounding::Bf16Rounded)
            | (DataType::Bf16, _) => MatrixInput::Bf16,
            (DataType::F16, _) => MatrixInput::F16,
            (DataType::I8, _) => MatrixInput::I8,
            _ if operands
                .iter()
                .all(|&math_type| capabilities.has_float8(math_type)) =>
            {
                let mut bf8 = operands.map(|x| matches!(x, DataType::Bf8 | DataType::Bf8Ocp));
                bf8.rotate_left(tiling.source_swap.into());
                MatrixInput::Float8(bf8)
            }
            (other, _) => return Err(unsupported(other.to_string())),
        };
        let byte = |value: u32| u8::try_from(value).unwrap_or(0);
        let op = MatrixOp {
            input,
            size: byte(rows),
            k: byte(k),
            blocks: byte(blocks),
            is_sparse,
        };
        let is_split = input == MatrixInput::Xf32
            && capabilities.is_cdna4()
            && blocks == 1
            && matches!(rows.saturating_mul(k), 128 | 256 | 512);
        let exists = capabilities.has_matrix_op(if is_split { bf16_for_xf32(op) } else { op });
        match capabilities.matrix {
            Some(unit) if rows == columns && exists => Ok(MacKind::Matrix { op, unit, tiling }),
            _ if input == MatrixInput::Xf32 => Err(unsupported("xf32".into())),
            _ => Err(unsupported(operands[0].to_string())),
        }
    }

    /// Whether each xf32 is multiplied as the sum of two bf16, for want of an instruction.
    pub fn splits_xf32(self) -> bool {
        matches!(self, MacKind::Matrix { op, unit: MatrixUnit::Mfma4, .. } if op.input == MatrixInput::Xf32)
    }

    /// Whether a lane has half of this tensor's elements in each half of the instruction's k, as
    /// with gfx950's sources of eight registers.
    pub fn is_halved(self, tensor: &InputTensor) -> bool {
        match self {
            MacKind::Matrix { op, unit, .. } if op.is_sparse => {
                unit == MatrixUnit::Mfma4 && tensor.bytes(op.k_per_lane(unit, 64)) == 32
            }
            MacKind::Matrix { op, .. } => {
                matches!(op.input, MatrixInput::Narrow(_)) && tensor.data_type.is_float8()
            }
            _ => false,
        }
    }

    /// Returns the rounding that the kernel must apply to inputs before this instruction, if any.
    pub fn input_rounding(self, solution: &KernelParameters) -> Option<InputRounding> {
        match solution.problem.input_rounding {
            // The xf32 matrix instructions truncate their inputs themselves.
            InputRounding::Xf32 if self == MacKind::Single || self.splits_xf32() => {
                Some(InputRounding::Xf32)
            }
            to_bf16 @ (InputRounding::Bf16Truncated | InputRounding::Bf16Rounded) => Some(to_bf16),
            _ => None,
        }
    }

    /// Returns the type in which the instruction takes an input.
    pub fn input_type(self, solution: &KernelParameters, operand: Operand) -> DataType {
        match solution.problem.math_types()[usize::from(operand == Operand::B)] {
            DataType::F16 if self.input_rounding(solution).is_some() => DataType::Bf16,
            DataType::F4
                if solution.problem.tile_is_fastest()[usize::from(operand == Operand::B)] =>
            {
                DataType::F8Ocp
            }
            math_type => math_type,
        }
    }

    /// Elements along k that one instruction multiplies.
    pub fn k(self) -> u32 {
        match self {
            MacKind::Single | MacKind::PackedF16 => 1,
            MacKind::Dot { k, .. } | MacKind::Square { k, .. } => k,
            MacKind::Matrix { op, .. } => op.k.into(),
        }
    }

    /// Elements along k that one lane supplies to an instruction.
    pub fn k_per_lane(self, wave_size: u32) -> u32 {
        match self {
            MacKind::Matrix { op, unit, .. } => op.k_per_lane(unit, wave_size),
            _ => self.k(),
        }
    }

    /// Estimates the cycles that one product of real numbers takes.
    pub fn cycles(self, capabilities: &Capabilities) -> u32 {
        match self {
            MacKind::Matrix {
                op,
                unit: MatrixUnit::Wmma2,
                ..
            } => match op.input {
                MatrixInput::F16 | MatrixInput::Bf16 => 16,
                _ => 8,
            },
            MacKind::Matrix { op, .. } => 2 * u32::from(op.size),
            _ if capabilities.has_wave32() => 1,
            _ => 4,
        }
    }

    /// Fragments of A and of B that one product takes.
    pub fn fragments_per_product(self) -> [u32; 2] {
        match self {
            MacKind::PackedF16 => [2, 1],
            MacKind::Square { .. } => [2, 2],
            _ => [1, 1],
        }
    }

    /// Registers that one product adds to.
    pub fn result_words(self, solution: &KernelParameters) -> u32 {
        let numbers = match self {
            MacKind::Matrix { op, .. } => {
                u32::from(op.size).pow(2) * u32::from(op.blocks) / solution.wave_size
            }
            MacKind::Square { .. } => 4,
            _ => 1,
        };
        numbers * Math::of(solution.problem.accumulator()).part_words()
    }

    /// The type of the accumulators.
    pub fn accumulator_type(self, solution: &KernelParameters) -> DataType {
        match self {
            MacKind::PackedF16 => DataType::F16,
            _ => Math::of(solution.problem.accumulator()).data_type(),
        }
    }

    /// The number of registers that one thread's accumulators take.
    pub fn accumulator_words(self, solution: &KernelParameters) -> u32 {
        let numbers = solution.macro_tile[0] * solution.macro_tile[1]
            / (solution.threads() / solution.work_group[2]);
        let per_word = 1 + u32::from(self == MacKind::PackedF16);
        numbers * Math::of(solution.problem.accumulator()).words() / per_word
    }
}
