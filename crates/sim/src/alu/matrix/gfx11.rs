//! gfx11's WMMA with an f32 result, which is a chain of eight inexact dot products.

use super::{MatrixElement, MatrixMulOp};
use crate::alu::gfx11_dot::{DotFactor, gfx11_dot2};
use crate::alu::{WaveRegisters, simd};

/// One k of A or B in 16 lanes, field by field, so that loops over lanes vectorise.
#[derive(Clone, Copy, Default)]
struct FactorRow {
    values: [f32; 16],
    significands: [u32; 16],
    exponents: [i32; 16],
}

impl FactorRow {
    #[inline(always)]
    fn set(&mut self, values: [f32; 16], is_f16: bool) {
        for (lane, value) in values.into_iter().enumerate() {
            let factor = DotFactor::new(value, is_f16);
            self.values[lane] = factor.value;
            self.significands[lane] = factor.significand;
            self.exponents[lane] = factor.exponent;
        }
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> DotFactor {
        DotFactor {
            value: self.values[lane],
            significand: self.significands[lane],
            exponent: self.exponents[lane],
        }
    }
}

impl MatrixMulOp {
    pub(super) fn multiply_on_gfx11(&self, registers: &mut WaveRegisters) {
        simd::widest(
            #[inline(always)]
            || {
                let (groups, is_f16) = (
                    registers.lanes() / 16,
                    self.element(0) == MatrixElement::F16,
                );
                let mut inputs = [[[0.0; 64]; 16]; 2];
                for (source, values) in inputs.iter_mut().enumerate() {
                    self.unpack_input(registers, source, values);
                }
                // All of C is read before D is written, since they may overlap.
                let mut sums = [[0.0; 64]; 8];
                let sums = &mut sums[..self.result.len.into()];
                for (slot, sums) in sums.iter_mut().enumerate() {
                    *sums = self.unpack_addend(registers, slot as u16, 1);
                }
                // Each group of 16 lanes reads its own copy of A and B.
                let mut factors = [[FactorRow::default(); 16]; 2];
                for group in 0..groups {
                    for (row, values) in factors
                        .as_flattened_mut()
                        .iter_mut()
                        .zip(inputs.as_flattened())
                    {
                        row.set(values.as_chunks().0[group], is_f16);
                    }
                    for pair in 0..8 {
                        let [a, b] = [&factors[0][2 * pair..], &factors[1][2 * pair..]];
                        for (slot, sums) in sums.iter_mut().enumerate() {
                            let row = self.shape.place(slot, group, groups).1;
                            let a = [a[0].get(row), a[1].get(row)];
                            add_row(a, [&b[0], &b[1]], &mut sums.as_chunks_mut().0[group]);
                        }
                    }
                }
                for (register, sums) in self.result.registers().zip(sums) {
                    self.store(registers, register, 1, sums);
                }
            },
        );
    }
}

#[inline(always)]
fn add_row(a: [DotFactor; 2], [b0, b1]: [&FactorRow; 2], sums: &mut [f32; 16]) {
    let mut local = *sums;
    for (column, sum) in local.iter_mut().enumerate() {
        *sum = gfx11_dot2(a, [b0.get(column), b1.get(column)], *sum);
    }
    *sums = local;
}
