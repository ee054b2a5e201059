//! Emits the activation functions. The smooth ones are built from one `exp2` and one reciprocal.

use std::f32::consts::LOG2_E;

use tensile_core::{ActivationKind, DataType};

use super::Math;
use crate::emit::KernelBuilder;
use crate::isa::{Op, Reg, SourceOperand};

/// gelu is `x * sigmoid(GELU_SLOPE * (x + GELU_CUBE * x³))`.
const GELU_SLOPE: f32 = 1.595_769_2;
const GELU_CUBE: f32 = 0.044_715;
/// Below this value of x², two terms of tanh's series are more accurate than the formula.
const TANH_SERIES_LIMIT: f32 = 1.0 / 256.0;

pub struct ActivationEmitter {
    pub kind: ActivationKind,
    pub math: Math,
    pub parameters: [Reg; 2],
    /// Whether clippedrelu's ceiling also limits its zeros, as in hipBLASLt's kernels.
    pub clips_zero: bool,
}

impl ActivationEmitter {
    /// Applies the activation to `x` in place.
    pub fn apply(&self, b: &mut KernelBuilder, x: Reg) {
        use ActivationKind::*;
        let (math, [p, q], zero) = (self.math, self.parameters, SourceOperand::Imm(0));
        match self.kind {
            Abs if math.data_type() == DataType::I32 => {
                let negated = b.make(Op::Sub, (0, x));
                self.if_less(b, x, [x.into(), zero], [negated.into(), x.into()]);
            }
            Abs => {
                let top = x.word(x.words() - 1);
                b.set(top, Op::And, (u32::MAX >> 1, top));
            }
            Relu => self.if_less(b, x, [x.into(), zero], [zero, x.into()]),
            ClippedRelu if self.clips_zero => {
                self.if_less(b, x, [p.into(), x.into()], [x.into(), zero]);
                self.if_less(b, x, [q.into(), x.into()], [q.into(), x.into()]);
            }
            ClippedRelu => {
                let clipped = b.vector(x.words());
                self.if_less(b, clipped, [q.into(), x.into()], [q.into(), x.into()]);
                self.if_less(b, x, [p.into(), x.into()], [clipped.into(), zero]);
            }
            LeakyRelu => {
                let leaked = math.product(b, p, x);
                self.if_less(b, x, [zero, x.into()], [x.into(), leaked.into()]);
            }
            Gelu | ScaledGelu => {
                let square = b.make(Op::MulF32, (x, x));
                let gate = gelu_gate(b, x, square);
                math.scale(b, x, gate);
                if self.kind == ScaledGelu {
                    math.scale(b, x, p);
                }
            }
            GeluGradient => gelu_gradient(b, x),
            Sigmoid => {
                b.set(x, Op::MulF32, (constant(-LOG2_E), x));
                sigmoid_of_exp2(b, x);
            }
            Clamp => {
                self.if_less(b, x, [q.into(), x.into()], [q.into(), x.into()]);
                self.if_less(b, x, [x.into(), p.into()], [p.into(), x.into()]);
            }
            ReluGradient => self.if_less(b, x, [zero, x.into()], [constant(1.0).into(), zero]),
            Silu | Swish => {
                let gate = b.make(Op::MulF32, (constant(-LOG2_E), x));
                if self.kind == Swish {
                    math.scale(b, gate, p);
                }
                sigmoid_of_exp2(b, gate);
                math.scale(b, x, gate);
            }
            Tanh => {
                math.scale(b, x, p);
                tanh(b, x);
                math.scale(b, x, q);
            }
            Exp => {
                b.set(x, Op::MulF32, (constant(LOG2_E), x));
                b.set(x, Op::Exp2, x);
            }
            None => {}
            other => unreachable!("the activation {other} has no instructions"),
        }
    }

    /// `dst = if left < right { then } else { otherwise }`.
    fn if_less(
        &self,
        b: &mut KernelBuilder,
        dst: Reg,
        [left, right]: [SourceOperand; 2],
        choices: [SourceOperand; 2],
    ) {
        let less = self
            .math
            .choose(Op::CmpLtF32, Op::CmpLtF64, Op::CmpLtSigned);
        b.set(b.vcc(), less, (left, right));
        for (i, word) in (0..).zip(dst.each()) {
            let [then, otherwise] = choices.map(|it| it.reg().map_or(it, |reg| reg.word(i).into()));
            b.set(word, Op::Select, (otherwise, then, b.vcc()));
        }
    }
}

fn constant(value: f32) -> u32 {
    value.to_bits()
}

/// Returns `slope * x + offset`. It takes two VOP2 instructions, since those can hold literals.
fn linear(b: &mut KernelBuilder, x: Reg, slope: f32, offset: f32) -> Reg {
    let result = b.make(Op::MulF32, (constant(slope), x));
    b.set(result, Op::AddF32, (constant(offset), result));
    result
}

/// `x = 1 / (1 + 2^x)`.
fn sigmoid_of_exp2(b: &mut KernelBuilder, x: Reg) {
    b.set(x, Op::Exp2, x);
    b.set(x, Op::AddF32, (constant(1.0), x));
    b.set(x, Op::Reciprocal, x);
}

/// `gelu(x) / x`.
fn gelu_gate(b: &mut KernelBuilder, x: Reg, square: Reg) -> Reg {
    let slope = -LOG2_E * GELU_SLOPE;
    let gate = linear(b, square, slope * GELU_CUBE, slope);
    b.set(gate, Op::MulF32, (x, gate));
    sigmoid_of_exp2(b, gate);
    gate
}

/// With `s = gelu(x) / x`, computes `s + s * (1 - s) * x * u'`, where `s = sigmoid(u)`.
fn gelu_gradient(b: &mut KernelBuilder, x: Reg) {
    let square = b.make(Op::MulF32, (x, x));
    let gate = gelu_gate(b, x, square);
    let inner = linear(b, square, 3.0 * GELU_CUBE * GELU_SLOPE, GELU_SLOPE);
    let rest = linear(b, gate, -1.0, 1.0);
    b.set(x, Op::MulF32, (x, rest));
    b.set(x, Op::MulF32, (x, gate));
    b.set(x, Op::FmaF32, (x, inner, gate));
}

fn tanh(b: &mut KernelBuilder, x: Reg) {
    let step = b.make(Op::MulF32, (constant(2.0 * LOG2_E), x));
    sigmoid_of_exp2(b, step);
    let formula = linear(b, step, -2.0, 1.0);
    let square = b.make(Op::MulF32, (x, x));
    let series = linear(b, square, -1.0 / 3.0, 1.0);
    b.set(series, Op::MulF32, (x, series));
    b.set(b.vcc(), Op::CmpLtF32, (constant(TANH_SERIES_LIMIT), square));
    b.set(x, Op::Select, (series, formula, b.vcc()));
}
