//! Emits `hipblasLtMatrixTransform`: `D = alpha * A + beta * B`, in f32, for any orders of storage.

use tensile_core::arguments::Argument::{Alpha, Beta, Pointer, Scale, Size, Stride, Transposed};
use tensile_core::{DataType, Operand};

use crate::emit::{Address, Kernargs, KernelBuilder};
use crate::isa::{CachePolicy, Op, Reg, RegFile};
use crate::number::{Math, Rounding};

/// A work-group's threads along each of D's dimensions.
const EDGE: u32 = 16;

pub fn emit(
    b: &mut KernelBuilder,
    arguments: &Kernargs,
    [element, scalar]: [DataType; 2],
    row_major: [bool; 3],
    width: u32,
) {
    let math = Math::of(DataType::F32);
    let sizes = [0, 1].map(|index| arguments.get(Size(index)));
    // A thread's elements lie `EDGE` apart along D's contiguous dimension, as its neighbours do.
    let fast = usize::from(row_major[2]);
    let tile = [0, 1].map(|axis| if axis == fast { EDGE * width } else { EDGE });
    let rounded_up = b.make(Op::SAdd, (sizes[0], tile[0] - 1));
    let (tiles_down, _) = b.divide_by_constant(rounded_up, tile[0]);
    let (across, down) = b.divide_scalars(b.entry.group[0], tiles_down);
    let first = [0, 1].map(|axis| {
        let own = match axis == fast {
            true => b.make(Op::And, (EDGE - 1, b.entry.thread)),
            false => b.make(Op::ShiftRight, (EDGE.ilog2(), b.entry.thread)),
        };
        let origin = b.make(Op::SMul, ([down, across][axis], tile[axis]));
        b.plus(own, origin)
    });

    let batch = b.in_file(RegFile::Vector, b.entry.group[2]);
    let batch = (batch, arguments.get(Stride(Operand::D, 2)).into());
    let [a, other, d] = [Operand::A, Operand::B, Operand::D].map(|tensor| {
        let stored = usize::from(row_major[(tensor as usize).min(2)]);
        let leading = arguments.get(Stride(tensor, 1));
        let by_rows = match arguments.part(Transposed(tensor), 0, 1) {
            Some(flag) => b.make(Op::SAnd, (flag.reg, 0xff << (8 * flag.byte))),
            None => b.make(Op::SMov, 0),
        };
        b.run([Op::SCmpNe, Op::SCmpEq][stored], (by_rows, 0));
        let strides = [
            b.make(Op::SSelect, (leading, 1)),
            b.make(Op::SSelect, (1, leading)),
        ];
        (arguments.get(Pointer(tensor)), strides)
    });
    let address = |b: &mut KernelBuilder, (pointer, strides): (Reg, [Reg; 2]), at: [Reg; 2]| {
        let terms = [
            (at[0], strides[0].into()),
            (at[1], strides[1].into()),
            batch,
        ];
        let offset = b.wide_offset(&terms, element.size());
        Address::wide(b.wide_sum(offset, pointer))
    };
    let factors = [(Alpha, Operand::A), (Beta, Operand::B)].map(|(value, tensor)| {
        let place = arguments.part(value, 0, scalar.size());
        let place = place.unwrap_or_else(|| unreachable!("the layout has alpha and beta"));
        let factor = math.widen(b, place, scalar);
        let factor = b.make(Op::Mov, factor);
        let pointer = arguments.get(Scale(tensor));
        let is_on_device = b.pointer_bits(pointer);
        b.unless(Op::SCmpEq, (is_on_device, 0), |b| {
            let (loaded, address) = (b.vector(1), b.in_file(RegFile::Vector, pointer));
            b.load(
                loaded,
                scalar.size(),
                Address::wide(address),
                CachePolicy::default(),
            );
            let wide = math.widen(b, loaded.into(), scalar);
            b.copy(factor, wide);
        });
        factor
    });

    b.keep_lanes(Op::CmpLt, (first[1 - fast], sizes[1 - fast]));
    for step in 0..width {
        let mut at = first;
        at[fast] = b.plus(first[fast], EDGE * step);
        b.keep_lanes(Op::CmpLt, (at[fast], sizes[fast]));
        // A null input counts as zeros.
        let loaded = [a, other].map(|input| {
            let (value, is_given) = (math.zero(b), b.pointer_bits(input.0));
            b.unless(Op::SCmpEq, (is_given, 0), |b| {
                let address = address(b, input, at);
                b.load(value, element.size(), address, CachePolicy::default());
            });
            value
        });
        let [x, y] = loaded.map(|value| math.widen(b, value.into(), element));
        let result = b.make(Op::MulF32, (factors[0], x));
        b.set(result, Op::FmaF32, (factors[1], y, result));
        // The operation is defined by a C++ cast, which truncates to an integer.
        let data = match element {
            DataType::I8 | DataType::I32 => b.make(Op::F32ToI32, result),
            _ => math.narrow(b, result, element, Rounding::Nearest),
        };
        let address = address(b, d, at);
        b.store(data, element.size(), address, CachePolicy::default());
    }
}
