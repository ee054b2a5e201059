//! Emits the helper kernel that sums a tensor along one dimension, always in the same order.
//!
//! The threads of one sum take its elements round-robin, and then add their totals through LDS.

use tensile_core::arguments::Argument::{Pointer, Size, Stride};
use tensile_core::{DataType, Helper, Operand};

use crate::emit::{Address, Kernargs, KernelBuilder};
use crate::isa::{CachePolicy, Op, Reg, SourceOperand};
use crate::number::{Math, Rounding};

/// The number of threads that compute one sum together.
pub(super) const TEAM_SIZE: u32 = Helper::THREADS / Helper::SUMS;
/// The number of loads that a thread has in flight at once.
const LOADS: u32 = 8;

const _: () = assert!(TEAM_SIZE == Helper::SUMS, "threads swap the two roles");

/// Emits the kernel, and returns the bytes of LDS that it needs.
pub fn emit(b: &mut KernelBuilder, helper: &Helper, arguments: &Kernargs, input: DataType) -> u32 {
    let (math, kept) = (Math::of(helper.compute), arguments.get(Size(0)));
    let rounded_up = b.make(Op::SAdd, (kept, Helper::SUMS - 1));
    let (groups, _) = b.divide_by_constant(rounded_up, Helper::SUMS);
    let (batch, group) = b.divide_scalars(b.entry.group[0], groups);
    let first = b.make(Op::SMul, (group, Helper::SUMS));

    // Neighbouring threads read neighbouring elements, whichever way the input is stored.
    let [sum, rank] = [b.vector(1), b.vector(1)];
    let assign = |b: &mut KernelBuilder, fast: Reg, slow: Reg| {
        b.set(fast, Op::And, (TEAM_SIZE - 1, b.entry.thread));
        b.set(slow, Op::ShiftRight, (TEAM_SIZE.ilog2(), b.entry.thread));
    };
    b.either(
        Op::SCmpEq,
        (arguments.get(Stride(Operand::A, 0)), 1),
        |b| assign(b, sum, rank),
        |b| assign(b, rank, sum),
    );
    let indices = [b.plus(sum, first), rank, b.make(Op::Mov, batch)];
    let strides = [0, 1, 2].map(|dim| arguments.get(Stride(Operand::A, dim)).into());
    let (input, sizes) = (
        (arguments.get(Pointer(Operand::A)), input),
        [kept, arguments.get(Size(1))],
    );
    let total = own_total(b, input, sizes, strides, math, indices);

    let size = math.data_type().size();
    let own = b.times(sum, size);
    let address = b.small_multiply_add(rank, Helper::SUMS * size, Some(own));
    b.write_lds(total.into(), size, address, 0);
    b.barrier();
    b.keep_lanes(Op::CmpLt, (rank, 1));
    b.keep_lanes(Op::CmpLt, (indices[0], kept));
    for other in 1..TEAM_SIZE {
        let partial = b.vector(math.words());
        b.read_lds(partial, size, own, other * Helper::SUMS * size);
        math.add(b, total, total, partial);
    }

    let stride = arguments.get(Stride(Operand::D, 1)).into();
    let terms = [(indices[0], SourceOperand::Imm(1)), (indices[2], stride)];
    let offset = b.wide_offset(&terms, helper.output.size());
    let address = Address::wide(b.wide_sum(offset, arguments.get(Pointer(Operand::D))));
    let data = math.narrow(b, total, helper.output, Rounding::Nearest);
    b.store(data, helper.output.size(), address, CachePolicy::default());
    Helper::THREADS * size
}

/// Returns the sum of every [`TEAM_SIZE`]th element, from the one at `indices` on.
pub(super) fn own_total(
    b: &mut KernelBuilder,
    (pointer, input): (Reg, DataType),
    [kept, count]: [Reg; 2],
    strides: [SourceOperand; 3],
    math: Math,
    indices: [Reg; 3],
) -> Reg {
    let terms = [0, 1, 2].map(|dim| (indices[dim], strides[dim]));
    let offset = b.wide_offset(&terms, input.size());
    let address = b.wide_sum(offset, pointer);
    let stride = b.make(Op::Mov, strides[1]);

    let ahead = b.make(Op::Sub, (count, indices[1]));
    let left = b.select(Op::CmpLt, (indices[0], kept), ahead, 0);
    let (total, done) = (math.zero(b), b.make(Op::SMov, 0));
    let top = b.here();
    let elements = Vec::from_iter((0..LOADS).map(|_| math.zero(b)));
    for &element in &elements {
        b.keep_lanes(Op::CmpLtSigned, (done, left));
        let policy = CachePolicy::default();
        b.load(element, input.size(), Address::wide(address), policy);
        let next = b.make(Op::Mad64, (stride, input.bytes(TEAM_SIZE), address));
        b.copy(address, next);
        b.set(done, Op::SAdd, (done, TEAM_SIZE));
    }
    b.enable_all_lanes();
    for element in elements {
        let value = math.widen(b, element.into(), input);
        math.add(b, total, total, value);
    }
    b.branch_if(Op::SCmpLt, (done, count), top);
    total
}
