//! Computes the addresses and bounds of a thread's elements in C, D and the workspace.

use tensile_core::arguments::Argument;
use tensile_core::{Accumulation, DataType, Operand};

use crate::emit::{Address, Kernargs, KernelBuilder};
use crate::gemm::Context;
use crate::gemm::tile::Tile;
use crate::isa::{Op, Reg, RegFile, SourceOperand};

/// The position of a thread's first result in D.
pub struct Position {
    pub indices: [Reg; 2],
    /// The tile's rows and columns within D from that position on. They may be negative.
    left: [Reg; 2],
}

impl Position {
    /// Locates a thread whose first result is `first` rows and columns past `origin`.
    pub fn new(
        b: &mut KernelBuilder,
        first: [Reg; 2],
        origin: [SourceOperand; 2],
        extent: [Reg; 2],
    ) -> Self {
        Position {
            indices: [0, 1].map(|axis| b.plus(first[axis], origin[axis])),
            left: [0, 1].map(|axis| b.make(Op::Sub, (extent[axis], first[axis]))),
        }
    }

    /// Returns the position in a D of half as many rows. A thread at an odd row has none of them.
    pub fn halved(&self, b: &mut KernelBuilder) -> Self {
        let is_odd = b.make(Op::And, (1, self.indices[0]));
        let half = b.make(Op::FieldSigned, (self.left[0], 1, 31));
        let rows_left = b.select(Op::CmpLt, (is_odd, 1), half, 0);
        Position {
            indices: [
                b.make(Op::ShiftRight, (1, self.indices[0])),
                self.indices[1],
            ],
            left: [rows_left, self.left[1]],
        }
    }

    /// Returns the in-bounds rows of the column at offset `column`, or 0 if it lies outside D.
    pub fn rows_left(&self, b: &mut KernelBuilder, column: u32) -> Reg {
        b.select(Op::CmpLtSigned, (column, self.left[1]), self.left[0], 0)
    }
}

/// One batch entry of a tensor that has D's shape.
pub struct Matrix {
    pub data_type: DataType,
    start: Reg,
    /// `None` if the row stride is 1.
    row_stride: Option<Reg>,
    column_stride: Reg,
}

impl Matrix {
    /// Locates the tile's batch entry of C or D. With pointer arrays this reads memory.
    pub fn tensor(b: &mut KernelBuilder, context: &Context, tile: &Tile, tensor: Operand) -> Self {
        let data_type = context.plan.solution.problem.types.output;
        Matrix {
            data_type,
            start: tile.matrix(b, context, tensor, data_type.size()),
            row_stride: context.arguments.find(Argument::Stride(tensor, 0)),
            column_stride: context.arguments.get(Argument::Stride(tensor, 1)),
        }
    }

    /// Locates the tile's batch entry of E.
    pub fn auxiliary(
        b: &mut KernelBuilder,
        arguments: &Kernargs,
        tile: &Tile,
        data_type: DataType,
    ) -> Self {
        let (start, pointer) = (b.scalar(2), arguments.get(Argument::Auxiliary));
        let stride = arguments.stride(Argument::AuxiliaryStride(2));
        b.advance_pointer(start, pointer, tile.batch.into(), stride, data_type.size());
        Matrix {
            data_type,
            start,
            row_stride: None,
            column_stride: arguments.get(Argument::AuxiliaryStride(1)),
        }
    }

    /// Locates the matrix that follows `before` others in a densely packed buffer.
    pub fn dense(
        b: &mut KernelBuilder,
        context: &Context,
        pointer: Reg,
        before: SourceOperand,
        data_type: DataType,
    ) -> Self {
        let ([rows, columns], start) = (context.sizes, b.scalar(2));
        // In the product of three numbers, the upper half of m * n adds only to the upper half.
        let (low, high) = (b.scalar_product(rows, columns), b.scalar(1));
        b.advance_pointer(start, pointer, before, low, data_type.size());
        b.scalar_high_product(high, rows.into(), columns.into());
        let high = b.scalar_product(high, before);
        let high = b.scalar_product(high, data_type.size());
        b.set(start.word(1), Op::SAdd, (start.word(1), high));
        Matrix {
            data_type,
            start,
            row_stride: None,
            column_stride: rows,
        }
    }
}

/// A matrix, addressed relative to a thread's first result.
pub struct OutputView {
    pub data_type: DataType,
    first: Reg,
    /// `None` if the row stride is 1.
    row_stride: Option<Reg>,
    column_stride: Reg,
}

impl OutputView {
    /// Addresses D, or this split's partial sums in the workspace.
    pub fn output(
        b: &mut KernelBuilder,
        context: &Context,
        tile: &Tile,
        position: &Position,
    ) -> Self {
        let solution = context.plan.solution;
        if solution.distribution.accumulation() == Accumulation::Direct {
            return Self::tensor(b, context, tile, position, Operand::D);
        }
        let arguments = &context.arguments;
        let is_batched = solution.problem.output_rank == 3;
        let mut before = if is_batched {
            tile.batch.into()
        } else {
            SourceOperand::Imm(0)
        };
        if solution.distribution.accumulation() == Accumulation::MultipleBuffer {
            let batch_count = if is_batched {
                arguments.get(Argument::Size(2)).into()
            } else {
                SourceOperand::Imm(1)
            };
            let split_start = b.scalar_product(tile.split, batch_count);
            before = b.make(Op::SAdd, (before, split_start)).into();
        }
        // The workspace is dense, whatever strides the host passes for it.
        let workspace = arguments.get(Argument::Pointer(Operand::D));
        let data_type = solution.problem.accumulator();
        let matrix = Matrix::dense(b, context, workspace, before, data_type);
        Self::new(b, position, &matrix)
    }

    /// Addresses C or D. With pointer arrays this reads memory.
    pub fn tensor(
        b: &mut KernelBuilder,
        context: &Context,
        tile: &Tile,
        position: &Position,
        tensor: Operand,
    ) -> Self {
        let matrix = Matrix::tensor(b, context, tile, tensor);
        Self::new(b, position, &matrix)
    }

    pub fn new(b: &mut KernelBuilder, position: &Position, matrix: &Matrix) -> Self {
        let data_type = matrix.data_type;
        let row_stride = matrix.row_stride.map(|it| b.in_file(RegFile::Vector, it));
        let column_stride = b.in_file(RegFile::Vector, matrix.column_stride);
        let [row, column] = position.indices;
        let terms = [
            (row, row_stride.map_or(1.into(), SourceOperand::Reg)),
            (column, column_stride.into()),
        ];
        let offset = b.wide_offset(&terms, data_type.size());
        OutputView {
            data_type,
            first: b.wide_sum(offset, matrix.start),
            row_stride,
            column_stride,
        }
    }

    pub fn has_contiguous_rows(&self) -> bool {
        self.row_stride.is_none()
    }

    /// Returns the address of the thread's first row, `column` columns further on.
    pub fn column(&self, b: &mut KernelBuilder, column: u32) -> Reg {
        self.step(b, self.first, self.column_stride, column)
    }

    /// Returns the address `row` rows below one that [`OutputView::column`] returned.
    pub fn row(&self, b: &mut KernelBuilder, column: Reg, row: u32) -> Address {
        match self.row_stride {
            Some(stride) => Address::wide(self.step(b, column, stride, row)),
            None => Address::wide(column).plus(self.data_type.bytes(row)),
        }
    }

    fn step(&self, b: &mut KernelBuilder, from: Reg, stride: Reg, count: u32) -> Reg {
        if count == 0 {
            from
        } else {
            b.make(Op::Mad64, (stride, self.data_type.bytes(count), from))
        }
    }
}
