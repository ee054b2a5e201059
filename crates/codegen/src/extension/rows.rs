//! Emits softmax, layer normalisation and amax, which each reduce contiguous rows in f32.

use std::f32::consts::LOG2_E;

use tensile_core::arguments::Argument::{self, Pointer, Size};
use tensile_core::{DataType, Operand};

use crate::emit::{Address, Kernargs, KernelBuilder, SHUFFLE_LANES};
use crate::isa::{CachePolicy, Op, Reg, RegFile};
use crate::number::{Math, Rounding};

/// The loads that a thread has in flight while it walks a row.
const LOADS: u32 = 4;

type Combine = fn(&mut KernelBuilder, Reg, Reg);
const SUM: Combine = |b, own, other| b.set(own, Op::AddF32, (own, other));
const LARGER: Combine = |b, own, other| {
    let larger = b.select(Op::CmpLtF32, (own, other), other, own);
    b.copy(own, larger);
};
/// Magnitudes are ordered like their bits.
const LARGER_BITS: Combine = |b, own, other| b.set(own, Op::Max, (own, other));

fn element(b: &mut KernelBuilder, start: Reg, index: Reg, data_type: DataType) -> Address {
    Address::wide(b.make(Op::Mad64, (index, data_type.size(), start)))
}

fn load(b: &mut KernelBuilder, dst: Reg, start: Reg, index: Reg, data_type: DataType) {
    let address = element(b, start, index, data_type);
    b.load(dst, data_type.size(), address, CachePolicy::default());
}

fn store(b: &mut KernelBuilder, value: Reg, start: Reg, index: Reg) {
    let address = element(b, start, index, DataType::F32);
    b.store(value, 4, address, CachePolicy::default());
}

/// A team of lanes holds a whole row in registers.
pub fn softmax(b: &mut KernelBuilder, arguments: &Kernargs, threads: u32, columns: u32) {
    let [rows, length] = [0, 1].map(|index| arguments.get(Size(index)));
    let (team, rows_each) = (columns.min(SHUFFLE_LANES), threads / columns);
    let rank = b.make(Op::And, (team - 1, b.entry.thread));
    let own_row = b.make(Op::ShiftRight, (team.ilog2(), b.entry.thread));
    let first = b.make(Op::SMul, (b.entry.group[0], rows_each));
    let row = b.plus(own_row, first);
    // A team without a row has one of no elements.
    let length_or_none = b.in_file(RegFile::Vector, length);
    let length_or_none = b.select(Op::CmpLt, (row, rows), length_or_none, 0);
    let own_length = b.select(Op::CmpLt, (own_row, rows_each), length_or_none, 0);
    let offset = b.wide_offset(&[(row, length.into())], 4);
    let [input, output] =
        [Operand::A, Operand::D].map(|tensor| b.wide_sum(offset, arguments.get(Pointer(tensor))));

    let indices = Vec::from_iter((0..columns).step_by(team as usize).map(|x| b.plus(rank, x)));
    let lowest = f32::NEG_INFINITY.to_bits();
    let values = Vec::from_iter(indices.iter().map(|_| b.make(Op::Mov, lowest)));
    let each = |b: &mut KernelBuilder, access: &dyn Fn(&mut KernelBuilder, Reg, Reg)| {
        for (&index, &value) in indices.iter().zip(&values) {
            b.keep_lanes(Op::CmpLt, (index, own_length));
            access(b, index, value);
        }
        b.enable_all_lanes();
    };
    let reduce = |b: &mut KernelBuilder, combine: Combine| {
        let total = b.make(Op::Mov, values[0]);
        values[1..].iter().for_each(|&x| combine(b, total, x));
        b.reduce_lanes(total, team, combine);
        total
    };
    each(b, &|b, index, value| {
        load(b, value, input, index, DataType::F32)
    });
    let largest = reduce(b, LARGER);
    for &value in &values {
        subtract(b, value, largest);
        b.set(value, Op::MulF32, (LOG2_E.to_bits(), value));
        b.set(value, Op::Exp2, value);
    }
    let sum = reduce(b, SUM);
    b.set(sum, Op::Reciprocal, sum);
    each(b, &|b, index, value| {
        b.set(value, Op::MulF32, (sum, value));
        store(b, value, output, index);
    });
}

fn subtract(b: &mut KernelBuilder, value: Reg, subtrahend: Reg) {
    b.set(value, Op::FmaF32, (subtrahend, (-1f32).to_bits(), value));
}

/// A row that a whole work-group walks.
struct GroupRow {
    start: Reg,
    length: Reg,
    data_type: DataType,
    threads: u32,
}

impl GroupRow {
    /// Calls `visit` with the index and the value of each element, in the lanes that have one.
    fn each(&self, b: &mut KernelBuilder, visit: impl Fn(&mut KernelBuilder, Reg, Reg)) {
        let (done, math) = (b.make(Op::SMov, 0), Math::of(DataType::F32));
        let top = b.here();
        let (first, left) = (
            b.plus(b.entry.thread, done),
            b.make(Op::SSub, (self.length, done)),
        );
        let mut loaded = Vec::new();
        for step in (0..LOADS).map(|nth| nth * self.threads) {
            let (place, index) = (b.plus(b.entry.thread, step), b.plus(first, step));
            loaded.push((place, index, math.zero(b)));
        }
        for &(place, index, value) in &loaded {
            b.keep_lanes(Op::CmpLt, (place, left));
            load(b, value, self.start, index, self.data_type);
        }
        b.enable_all_lanes();
        for (place, index, value) in loaded {
            b.keep_lanes(Op::CmpLt, (place, left));
            let value = math.widen(b, value.into(), self.data_type);
            visit(b, index, value);
        }
        b.enable_all_lanes();
        b.set(done, Op::SAdd, (done, LOADS * self.threads));
        b.branch_if(Op::SCmpLt, (LOADS * self.threads, left), top);
    }

    /// Gives every thread the reduction of all elements, after `prepare` has changed each in place.
    /// It uses [`GroupRow::lds_bytes`] from `lds` on.
    fn reduce(
        &self,
        b: &mut KernelBuilder,
        lds: u32,
        combine: Combine,
        prepare: impl Fn(&mut KernelBuilder, Reg),
    ) -> Reg {
        let own = b.make(Op::Mov, 0);
        self.each(b, |b, _, value| {
            prepare(b, value);
            combine(b, own, value);
        });
        b.reduce_lanes(own, SHUFFLE_LANES, combine);
        let rank = b.make(Op::And, (SHUFFLE_LANES - 1, b.entry.thread));
        let team = b.make(Op::ShiftRight, (SHUFFLE_LANES.ilog2(), b.entry.thread));
        let address = b.times(team, 4);
        b.keep_lanes(Op::CmpLt, (rank, 1));
        b.write_lds(own.into(), 4, address, lds);
        b.enable_all_lanes();
        b.barrier();
        let [total, start] = [(); 2].map(|_| b.make(Op::Mov, 0));
        for offset in (0..self.lds_bytes()).step_by(4) {
            let part = b.vector(1);
            b.read_lds(part, 4, start, lds + offset);
            combine(b, total, part);
        }
        total
    }

    fn lds_bytes(&self) -> u32 {
        4 * self.threads / SHUFFLE_LANES
    }
}

/// Emits the kernel, and returns the bytes of LDS that it needs.
pub fn layer_norm(b: &mut KernelBuilder, arguments: &Kernargs, threads: u32) -> u32 {
    let (number, length) = (b.entry.group[1], arguments.get(Size(1)));
    let [start, output] = [Operand::A, Operand::D].map(|tensor| {
        let pointer = arguments.get(Pointer(tensor));
        b.advance_pointer(pointer, pointer, number.into(), length.into(), 4);
        pointer
    });
    let row = GroupRow {
        start,
        length,
        data_type: DataType::F32,
        threads,
    };
    let share = b.make(Op::U32ToF32, length);
    b.set(share, Op::Reciprocal, share);
    let mean = row.reduce(b, 0, SUM, |_, _| {});
    b.set(mean, Op::MulF32, (share, mean));
    let scale = row.reduce(b, row.lds_bytes(), SUM, |b, value| {
        subtract(b, value, mean);
        b.set(value, Op::MulF32, (value, value));
    });
    b.set(
        scale,
        Op::FmaF32,
        (scale, share, arguments.get(Argument::Alpha)),
    );
    b.set(scale, Op::InverseRoot, scale);

    row.each(b, |b, index, value| {
        subtract(b, value, mean);
        b.set(value, Op::MulF32, (scale, value));
        for (vector, op) in [
            (Argument::AlphaVector, Op::MulF32),
            (Argument::Bias, Op::AddF32),
        ] {
            let pointer = arguments.get(vector);
            let is_given = b.pointer_bits(pointer);
            b.unless(Op::SCmpEq, (is_given, 0), |b| {
                let operand = b.vector(1);
                load(b, operand, pointer, index, DataType::F32);
                b.set(value, op, (operand, value));
            });
        }
        store(b, value, output, index);
    });
    b.keep_lanes(Op::CmpLt, (b.entry.thread, 1));
    let index = b.in_file(RegFile::Vector, number);
    for (statistic, value) in (0..).zip([mean, scale]) {
        store(
            b,
            value,
            arguments.get(Argument::Statistic(statistic)),
            index,
        );
    }
    2 * row.lds_bytes()
}

/// Emits the kernel, and returns the bytes of LDS that it needs.
pub fn amax(
    b: &mut KernelBuilder,
    arguments: &Kernargs,
    threads: u32,
    [input, output]: [DataType; 2],
) -> u32 {
    let row = GroupRow {
        start: arguments.get(Pointer(Operand::A)),
        length: arguments.get(Size(0)),
        data_type: input,
        threads,
    };
    let largest = row.reduce(b, 0, LARGER_BITS, |b, value| {
        b.set(value, Op::And, (u32::MAX >> 1, value))
    });
    b.keep_lanes(Op::CmpLt, (b.entry.thread, 1));
    let data = Math::of(DataType::F32).narrow(b, largest, output, Rounding::Nearest);
    let address = Address::wide(b.in_file(RegFile::Vector, arguments.get(Pointer(Operand::D))));
    b.store(data, output.size(), address, CachePolicy::default());
    row.lds_bytes()
}
