//! Emits integer arithmetic that takes several instructions, or none where constants fold.

use super::KernelBuilder;
use crate::capabilities::Encoding;
use crate::isa::{Op, Reg, SourceOperand};

impl KernelBuilder {
    /// Returns `a * b` for scalars.
    pub fn scalar_product(
        &mut self,
        a: impl Into<SourceOperand>,
        b: impl Into<SourceOperand>,
    ) -> SourceOperand {
        match (a.into(), b.into()) {
            (SourceOperand::Imm(a), SourceOperand::Imm(b)) => a.wrapping_mul(b).into(),
            (SourceOperand::Imm(0), _) | (_, SourceOperand::Imm(0)) => 0.into(),
            (SourceOperand::Imm(1), other) | (other, SourceOperand::Imm(1)) => other,
            sources => self.make(Op::SMul, sources).into(),
        }
    }

    /// Emits `dst = (a * b) >> 32` for scalars.
    pub fn scalar_high_product(&mut self, dst: Reg, a: SourceOperand, b: SourceOperand) {
        if self.capabilities.encoding == Encoding::Gfx8 {
            let high = self.make(Op::MulHigh, (a, b));
            self.copy(dst, high);
        } else {
            self.set(dst, Op::SMulHigh, (a, b));
        }
    }

    /// Emits `dst = base + count * stride * size` for 64-bit scalars. `size` is a power of 2.
    pub fn advance_pointer(
        &mut self,
        dst: Reg,
        base: Reg,
        count: SourceOperand,
        stride: SourceOperand,
        size: u32,
    ) {
        let (stride, size) = match stride {
            SourceOperand::Imm(elements) => (SourceOperand::Imm(elements * size), 1),
            stride => (stride, size),
        };
        let bytes = self.scalar(2);
        self.set(bytes.word(0), Op::SMul, (count, stride));
        self.scalar_high_product(bytes.word(1), count, stride);
        self.offset_pointer(dst, base, bytes, size);
    }

    /// Emits `dst = base + elements * size`, where all three registers are 64-bit scalars.
    pub fn offset_pointer(&mut self, dst: Reg, base: Reg, elements: Reg, size: u32) {
        let bytes = if size == 1 {
            elements
        } else {
            self.make(Op::SShiftLeft64, (elements, size.ilog2()))
        };
        self.set(dst.word(0), Op::SAdd, (base.word(0), bytes.word(0)));
        self.set(dst.word(1), Op::SAddCarry, (base.word(1), bytes.word(1)));
    }

    /// Returns `value + addend` in each lane.
    pub fn plus(&mut self, value: Reg, addend: impl Into<SourceOperand>) -> Reg {
        match addend.into() {
            SourceOperand::Imm(0) => value,
            addend => self.make(Op::Add, (addend, value)),
        }
    }

    /// Returns `value * factor` in each lane.
    pub fn times(&mut self, value: Reg, factor: impl Into<SourceOperand>) -> Reg {
        match factor.into() {
            SourceOperand::Imm(1) => value,
            SourceOperand::Imm(factor) if factor.is_power_of_two() => {
                self.make(Op::ShiftLeft, (factor.ilog2(), value))
            }
            factor => self.make(Op::Mul, (value, factor)),
        }
    }

    /// Returns `value * factor + addend` in each lane. `value` and `factor` must be below 2^24.
    pub fn small_multiply_add(&mut self, value: Reg, factor: u32, addend: Option<Reg>) -> Reg {
        match (factor, addend) {
            (1, None) => value,
            (1, Some(addend)) => self.make(Op::Add, (value, addend)),
            (_, None) => self.make(Op::Mul24, (factor, value)),
            (_, Some(addend)) => self.make(Op::Mad24, (value, factor, addend)),
        }
    }

    /// Returns `wide + addend` in 64 bits, in each lane.
    pub fn wide_sum(&mut self, wide: Reg, addend: impl Into<SourceOperand>) -> Reg {
        let sum = self.vector(2);
        self.add_wide(sum, wide, addend);
        sum
    }

    /// Emits `sum = wide + addend` in 64 bits, in each lane.
    pub fn add_wide(&mut self, sum: Reg, wide: Reg, addend: impl Into<SourceOperand>) {
        let (low, high): (SourceOperand, SourceOperand) = match addend.into() {
            SourceOperand::Reg(pair) => (pair.word(0).into(), pair.word(1).into()),
            low => (low, 0.into()),
        };
        self.set(sum.word(0), Op::AddCarryOut, (low, wide.word(0)));
        self.set(sum.word(1), Op::AddCarry, (high, wide.word(1), self.vcc()));
    }

    /// Returns each lane's 64-bit byte offset: `size` times the sum of `index * stride`.
    pub fn wide_offset(&mut self, terms: &[(Reg, SourceOperand)], size: u32) -> Reg {
        let mut elements = SourceOperand::Imm(0);
        for &(index, stride) in terms {
            elements = self.make(Op::Mad64, (index, stride, elements)).into();
        }
        self.make(Op::ShiftLeft64, (size.ilog2(), elements))
    }
}
