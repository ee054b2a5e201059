//! Emits arithmetic on elements, for everything outside the matrix units.
//!
//! Whatever their type in memory, elements are computed on as f32, f64, i32 or a complex pair.

mod activation;
mod convert;
mod pairs;
mod real;

pub use activation::ActivationEmitter;
pub use convert::{Rounding, narrow, narrow_inputs};
pub use pairs::{narrow_pairs, narrows_pairs, split_xf32, widen_f4, widen_pair_to_halves};

use tensile_core::DataType;
use tensile_core::arguments::Argument;

use crate::emit::{Kernargs, KernelBuilder, RegPlace};
use crate::isa::{Inst, Op, Reg, RegFile, SourceOperand};

/// The type that arithmetic is done in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Math(DataType);

/// The registers of a number's real part, and of its imaginary part if it has one.
#[derive(Clone, Copy)]
pub struct NumberRegs {
    pub real: Reg,
    pub imaginary: Option<Reg>,
}

impl NumberRegs {
    pub fn parts(self) -> impl Iterator<Item = Reg> {
        std::iter::once(self.real).chain(self.imaginary)
    }

    /// Returns the real part for 0, and the imaginary part for 1.
    pub fn part(self, index: usize) -> Reg {
        self.parts().nth(index).unwrap_or(self.real)
    }

    pub fn map(self, mut f: impl FnMut(Reg) -> Reg) -> NumberRegs {
        NumberRegs {
            real: f(self.real),
            imaginary: self.imaginary.map(f),
        }
    }
}

/// One real product within a complex one: `sum[part] += a[operand_parts[0]] * b[operand_parts[1]]`.
#[derive(Clone, Copy)]
pub struct Term {
    pub part: usize,
    pub operand_parts: [usize; 2],
    pub negative: bool,
}

impl Math {
    /// Returns the arithmetic type for elements of `data_type`.
    pub fn of(data_type: DataType) -> Math {
        use DataType::*;
        Math(match data_type {
            F64 | C32 | C64 => data_type,
            I8 | I8x4 | I32 => I32,
            _ => F32,
        })
    }

    pub fn data_type(self) -> DataType {
        self.0
    }

    /// Registers in one number.
    pub fn words(self) -> u32 {
        self.0.size() / 4
    }

    /// Registers in the real part of a number.
    pub fn part_words(self) -> u32 {
        self.0.component().size() / 4
    }

    /// Returns the `index`th number in `block`.
    pub fn number(self, block: Reg, index: u32) -> NumberRegs {
        let (start, words) = (index * self.words(), self.part_words());
        let part = |part: u32| block.slice(start + part * words, words);
        NumberRegs {
            real: part(0),
            imaginary: self.0.is_complex().then(|| part(1)),
        }
    }

    /// Returns the real products in one product. Each part's first is positive, unless conjugated.
    pub fn terms(self, conjugate: [bool; 2]) -> impl Iterator<Item = Term> + Clone {
        let term = |part, operand_parts, negative| Term {
            part,
            operand_parts,
            negative,
        };
        let all = [
            term(0, [0, 0], false),
            term(1, [0, 1], conjugate[1]),
            term(0, [1, 1], conjugate[0] == conjugate[1]),
            term(1, [1, 0], conjugate[0]),
        ];
        all.into_iter()
            .take(if self.0.is_complex() { 4 } else { 1 })
    }

    /// `sum += x * y`, or `-=`, on real parts.
    pub fn multiply_add_part(
        self,
        b: &mut KernelBuilder,
        sum: Reg,
        x: Reg,
        y: Reg,
        negative: bool,
    ) {
        let op = match self.0.component() {
            DataType::I32 => {
                let product = b.make(Op::Mul, (x, y));
                return b.set(sum, Op::Add, (sum, product));
            }
            DataType::F64 => Op::FmaF64,
            _ => Op::FmaF32,
        };
        let mut inst = Inst::new(op, Some(sum), &[x.into(), y.into(), sum.into()]);
        inst.modifiers.negate = negative.into();
        b.push(inst);
    }

    /// `sum += x * y`.
    pub fn multiply_add(
        self,
        b: &mut KernelBuilder,
        sum: NumberRegs,
        x: NumberRegs,
        y: NumberRegs,
    ) {
        self.add_terms(b, sum, x, y, 0);
    }

    /// `dst = x * y`, where `dst` must not overlap `x` or `y`.
    pub fn multiply(self, b: &mut KernelBuilder, dst: NumberRegs, x: NumberRegs, y: NumberRegs) {
        let op = self.multiplication();
        for (dst, y) in dst.parts().zip(y.parts()) {
            b.set(dst, op, (x.real, y));
        }
        self.add_terms(b, dst, x, y, 2);
    }

    fn add_terms(
        self,
        b: &mut KernelBuilder,
        sum: NumberRegs,
        x: NumberRegs,
        y: NumberRegs,
        first: usize,
    ) {
        for term in self.terms([false; 2]).skip(first) {
            let (x, y) = (x.part(term.operand_parts[0]), y.part(term.operand_parts[1]));
            self.multiply_add_part(b, sum.part(term.part), x, y, term.negative);
        }
    }

    /// `dst = x + y`, on any number of real parts.
    pub fn add(self, b: &mut KernelBuilder, dst: Reg, x: Reg, y: Reg) {
        let op = self.choose(Op::AddF32, Op::AddF64, Op::Add);
        let words = self.part_words();
        for start in (0..dst.words()).step_by(words as usize) {
            let [dst, x, y] = [dst, x, y].map(|reg| reg.slice(start, words));
            b.set(dst, op, (x, y));
        }
    }

    fn multiplication(self) -> Op {
        self.choose(Op::MulF32, Op::MulF64, Op::Mul)
    }

    fn choose(self, single: Op, double: Op, integer: Op) -> Op {
        match self.0.component() {
            DataType::F64 => double,
            DataType::I32 => integer,
            _ => single,
        }
    }

    /// Returns alpha or beta in scalar registers, if the kernel has it.
    pub fn scalar_argument(
        b: &mut KernelBuilder,
        arguments: &Kernargs,
        argument: Argument,
        compute: DataType,
    ) -> Option<NumberRegs> {
        let component = compute.component();
        let mut part = |index: u32| {
            let place = arguments.part(argument, component.bytes(index), component.size())?;
            let value = convert::widen(b, place, component);
            Some(b.in_file(RegFile::Scalar, value))
        };
        Some(NumberRegs {
            real: part(0)?,
            imaginary: if compute.is_complex() { part(1) } else { None },
        })
    }

    /// Returns a scalar register that is 0 exactly if the scalar `number` is zero, of either sign.
    pub fn magnitude_bits(self, b: &mut KernelBuilder, number: NumberRegs) -> Reg {
        if self.0 == DataType::I32 {
            return number.real;
        }
        let bits = b.make(Op::SMov, 0);
        for part in number.parts() {
            let top = b.make(Op::SAnd, (part.word(part.words() - 1), u32::MAX >> 1));
            for word in part.each().take(part.words() as usize - 1).chain([top]) {
                b.set(bits, Op::SOr, (bits, SourceOperand::Reg(word)));
            }
        }
        bits
    }

    /// Converts a stored element to its arithmetic type.
    pub fn decode(b: &mut KernelBuilder, place: RegPlace, data_type: DataType) -> NumberRegs {
        Math::of(data_type).number(convert::widen(b, place, data_type), 0)
    }

    /// Converts the numbers of `block` to packed elements of `data_type`. It may overwrite them.
    pub fn encode(
        b: &mut KernelBuilder,
        block: Reg,
        data_type: DataType,
        rounding: Rounding,
    ) -> Reg {
        if data_type.size() >= 4 {
            return block;
        }
        if block.words() > 1 && matches!(rounding, Rounding::Nearest) && narrows_pairs(b, data_type)
        {
            let values = Vec::from_iter(block.each());
            let packed = b.vector(data_type.bytes(block.words()).div_ceil(4));
            for (word, values) in packed
                .each()
                .zip(values.chunks(4 / data_type.size() as usize))
            {
                narrow_pairs(b, word, values, data_type);
            }
            return packed;
        }
        let narrow = |(index, value)| convert::narrow(b, value, data_type, rounding.skip(index));
        let elements: Vec<RegPlace> = (0..).zip(block.each()).map(narrow).collect();
        let packed = b.gather(&elements, data_type.size());
        b.shifted_down(packed)
    }
}
