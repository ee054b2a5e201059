//! gfx950's `f8f6f4` instructions, which multiply floats of 8, 6 or 4 bits with a scale for each 32 k.
//!
//! A lane holds 32 k of one row. With 4 or 6 bits they are consecutive. With 8 bits they are 16 of
//! the first half of k, and 16 of the second. The scale of a row's nth 32 k is in its nth lane.

use super::{MatrixElement, MatrixMulOp};
use crate::alu::formats::block_scale;
use crate::alu::{WaveRegisters, simd};
use crate::isa::register::Register;

const BLOCK: usize = 32;

/// Where each lane has its scale.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScaleByte {
    pub register: Register,
    pub shift: u32,
}

impl MatrixMulOp {
    /// Returns A or B by k and row.
    fn narrow_input<const N: usize, const K: usize>(
        &self,
        registers: &WaveRegisters,
        source: usize,
    ) -> [[f32; N]; K] {
        let (element, span) = (self.element(source), self.inputs[source]);
        let bits = element.bits();
        let mut values = [[0.0; N]; K];
        for slot in 0..BLOCK {
            let row = |bit: usize| registers.row(span.first + (bit / 32) as u16);
            let (low, high) = (row(slot * bits), row(slot * bits + bits - 1));
            for lane in 0..64 {
                let code = ((u64::from(high[lane]) << 32 | u64::from(low[lane]))
                    >> (slot * bits % 32)) as u32;
                let (k, value) = match element {
                    MatrixElement::F8(format) => (
                        slot / 16 * K / 2 + lane / N * 16 + slot % 16,
                        format.decode(code),
                    ),
                    MatrixElement::Mini(format) => (lane / N * BLOCK + slot, format.decode(code)),
                    _ => unreachable!("`with_formats` gives no other type"),
                };
                values[k][lane % N] = value;
            }
        }
        values
    }

    /// Computes D, which has `N` rows and columns.
    pub(super) fn multiply_scaled<const N: usize, const K: usize>(
        &self,
        registers: &mut WaveRegisters,
    ) {
        let [a, b] = [0, 1].map(|source| self.narrow_input::<N, K>(registers, source));
        let [scales_a, scales_b] = [0, 1].map(|source| match self.scales {
            Some(scales) => registers
                .row(scales[source].register)
                .0
                .map(|word| block_scale((word >> scales[source].shift) as u8)),
            None => [1.0; 64],
        });
        let mut results = [[0.0f32; 64]; 16];
        for (slot, result) in (0..self.result.len).zip(&mut results) {
            *result = self.unpack_addend(registers, slot, 1);
            for (group, sums) in result.as_chunks_mut::<N>().0.iter_mut().enumerate() {
                let (_, row) = self.shape.place(slot.into(), group, 64 / N);
                simd::widest(
                    #[inline(always)]
                    || {
                        for block in 0..K / BLOCK {
                            let mut products = [0.0f32; N];
                            for k in block * BLOCK..(block + 1) * BLOCK {
                                for column in 0..N {
                                    products[column] =
                                        a[k][row].mul_add(b[k][column], products[column]);
                                }
                            }
                            for column in 0..N {
                                let scale =
                                    scales_a[block * N + row] * scales_b[block * N + column];
                                sums[column] = (f64::from(sums[column])
                                    + f64::from(products[column]) * scale)
                                    as f32;
                            }
                        }
                    },
                );
            }
        }
        for (slot, result) in (0..self.result.len).zip(&results) {
            self.store(registers, self.result.first + slot, 1, result);
        }
    }
}
