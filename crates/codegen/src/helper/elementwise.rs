//! Emits the split-K helper kernels, in which each thread scales or reduces its own elements.

use tensile_core::arguments::Argument;
use tensile_core::{DataType, Helper, HelperKind, Operand};

use super::PartialSums;
use crate::emit::{Address, Kernargs, KernelBuilder, RegPlace};
use crate::isa::{CachePolicy, Op, Reg, SourceOperand};
use crate::number::{Math, NumberRegs, Rounding};

pub fn emit(b: &mut KernelBuilder, helper: &Helper, arguments: Kernargs) {
    let (width, threads) = match helper.kind {
        HelperKind::Reduce(reduction) => (reduction.vector_width, reduction.threads),
        _ => (1, 1),
    };
    let scalars = [Argument::Alpha, Argument::Beta]
        .map(|scalar| Math::scalar_argument(b, &arguments, scalar, helper.compute));
    let indices = find_elements(b, helper, &arguments, width, threads);
    HelperThread {
        helper,
        arguments,
        indices,
        width,
        math: Math::of(helper.compute),
    }
    .work(b, scalars);
}

/// Returns the indices of each thread's first element. Threads without one are disabled for good.
fn find_elements(
    b: &mut KernelBuilder,
    helper: &Helper,
    arguments: &Kernargs,
    width: u32,
    threads: u32,
) -> Vec<Reg> {
    let first = b.make(Op::SMul, (b.entry.group[0], Helper::THREADS));
    let mut rest = b.plus(b.entry.thread, first);
    if threads > 1 {
        let rank = b.make(Op::And, (threads - 1, rest));
        b.keep_lanes(Op::CmpLt, (rank, 1));
        rest = b.make(Op::ShiftRight, (threads.ilog2(), rest));
    }
    let mut indices = Vec::new();
    for dim in 0..helper.rank - 1 {
        let step = if dim == 0 { width } else { 1 };
        let (extent, _) = b.divide_by_constant(arguments.get(Argument::Size(dim)), step);
        let (quotient, remainder) = b.divide(rest, extent);
        indices.push(b.times(remainder, step));
        rest = quotient;
    }
    let last_size = arguments.get(Argument::Size(helper.rank - 1));
    b.keep_lanes(Op::CmpLt, (rest, last_size));
    indices.push(rest);
    indices
}

struct HelperThread<'a> {
    helper: &'a Helper,
    arguments: Kernargs,
    indices: Vec<Reg>,
    /// Elements of each thread.
    width: u32,
    math: Math,
}

impl HelperThread<'_> {
    fn work(&self, b: &mut KernelBuilder, [alpha, beta]: [Option<NumberRegs>; 2]) {
        let (helper, arguments) = (self.helper, &self.arguments);
        let (width, math) = (self.width, self.math);
        let result = b.vector(width * math.words());
        if let Some(alpha) = alpha {
            let sums = self.sum_splits(b);
            (0..width).for_each(|i| {
                math.multiply(b, math.number(result, i), alpha, math.number(sums, i))
            });
        } else {
            b.clear(result);
        }
        if let Some(beta) = beta {
            let nonzero = math.magnitude_bits(b, beta);
            b.unless(Op::SCmpEq, (nonzero, 0), |b| {
                let address = self.address(b, Operand::C);
                let block = self.block(b, helper.output);
                self.load(b, block, address, helper.output);
                for (i, c) in (0..).zip(self.decode(b, block, helper.output)) {
                    math.multiply_add(b, math.number(result, i), beta, c);
                }
            });
        }
        let (address, data_type) = match helper.kind {
            HelperKind::ScaleWorkspace => (self.workspace(b), helper.accumulator),
            _ => (self.address(b, Operand::D), helper.output),
        };
        let rounding = Rounding::new(b, arguments.find(Argument::Seed), &self.indices);
        let data = Math::encode(b, result, data_type, rounding);
        let (bytes, address) = (data_type.bytes(width), Address::wide(address));
        b.store(data, bytes, address, CachePolicy::default());
    }

    fn sum_splits(&self, b: &mut KernelBuilder) -> Reg {
        let (helper, last) = (self.helper, self.helper.rank - 1);
        let partials = PartialSums {
            accumulator: helper.accumulator,
            math: self.math,
            width: self.width,
            matrices: [Argument::Size(last), Argument::WorkspaceStride(last)]
                .map(|argument| self.arguments.get(argument)),
            splits: self.arguments.get(Argument::Splits),
            expected: match helper.kind {
                HelperKind::Reduce(reduction) => reduction.named_splits,
                _ => Some(1),
            },
        };
        partials.sum(b, |b| self.workspace(b))
    }

    /// Allocates registers for the thread's elements.
    fn block(&self, b: &mut KernelBuilder, data_type: DataType) -> Reg {
        b.vector(data_type.bytes(self.width).div_ceil(4))
    }

    fn load(&self, b: &mut KernelBuilder, block: Reg, address: Reg, data_type: DataType) {
        let (bytes, address) = (data_type.bytes(self.width), Address::wide(address));
        b.load(block, bytes, address, CachePolicy::default());
    }

    fn decode(&self, b: &mut KernelBuilder, block: Reg, data_type: DataType) -> Vec<NumberRegs> {
        let size = data_type.size();
        (0..self.width)
            .map(|i| Math::decode(b, RegPlace::within(block, i * size, size), data_type))
            .collect()
    }

    /// Returns the byte offset of the thread's first element, over the first `rank` dimensions.
    fn offset(
        &self,
        b: &mut KernelBuilder,
        rank: u8,
        stride: impl Fn(u8) -> Argument,
        data_type: DataType,
    ) -> Reg {
        let term = |(dim, &index): (u8, &Reg)| (index, self.arguments.stride(stride(dim)));
        let terms: Vec<(Reg, SourceOperand)> = (0..rank).zip(&self.indices).map(term).collect();
        b.wide_offset(&terms, data_type.size())
    }

    fn workspace(&self, b: &mut KernelBuilder) -> Reg {
        let (rank, data_type) = (self.helper.rank, self.helper.accumulator);
        let offset = self.offset(b, rank, Argument::WorkspaceStride, data_type);
        b.wide_sum(offset, self.arguments.get(Argument::Workspace))
    }

    fn address(&self, b: &mut KernelBuilder, tensor: Operand) -> Reg {
        let Helper { output, rank, .. } = *self.helper;
        let stride = |dim| Argument::Stride(tensor, dim);
        let pointer = self.arguments.get(Argument::Pointer(tensor));
        let Some(elements) = self.arguments.find(Argument::Offset(tensor)) else {
            let offset = self.offset(b, rank, stride, output);
            return b.wide_sum(offset, pointer);
        };
        let entry = b.make(Op::Mad64, (self.indices[2], 8, pointer));
        let matrix = b.vector(2);
        b.load(matrix, 8, Address::wide(entry), CachePolicy::default());
        let bytes = b.make(Op::SShiftLeft64, (elements, output.size().ilog2()));
        let offset = self.offset(b, 2, stride, output);
        let offset = b.wide_sum(offset, bytes);
        b.wide_sum(offset, matrix)
    }
}
