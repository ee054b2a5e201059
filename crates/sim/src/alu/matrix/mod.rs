//! The matrix instructions, MFMA and WMMA: D = A × B + C, for one block of matrices or several.

mod accumulator;
mod gfx11;
mod scaled;
mod shape;
mod sparse;

use super::{VgprRow, WaveRegisters, simd};
use crate::isa::SrcOperand;
use crate::isa::register::{Register, Span};
use accumulator::{MatrixAccumulator, fill};
pub(crate) use scaled::ScaleByte;
pub(crate) use shape::{MatrixElement, MatrixShape};

#[derive(Clone, Copy, Debug)]
pub(crate) struct MatrixMulOp {
    pub shape: &'static MatrixShape,
    pub inputs: [Span; 2],
    pub addend: SrcOperand,
    pub result: Span,
    /// `cbsz` and `abid`: within each group of 2^`cbsz` blocks, all use A of block `abid`.
    pub broadcast: (u8, u8),
    /// `blgp`: a rearrangement of the lanes of B.
    pub lane_pattern: u8,
    /// Negates A, B or C. For integers: whether A or B is signed.
    pub signs: [bool; 3],
    /// The half of each register that a 16-bit C and D use, as a shift.
    pub half: u32,
    pub saturate: bool,
    /// The block scales of A and B.
    pub scales: Option<[ScaleByte; 2]>,
    /// The register with the indices of a sparse A, and the first bit of them.
    pub indices: Option<(Register, u32)>,
}

impl MatrixMulOp {
    fn element(&self, source: usize) -> MatrixElement {
        *self.shape.inputs.get(source).unwrap_or(&self.shape.output)
    }

    /// Returns the registers that it reads besides A, B and C.
    pub fn further_inputs(&self) -> impl Iterator<Item = Span> {
        let scales = self
            .scales
            .into_iter()
            .flatten()
            .map(|scale| scale.register);
        let all = scales.chain(self.indices.map(|(register, _)| register));
        all.map(|register| Span::new(register, 1))
    }

    /// Runs on every lane, whatever `exec` holds.
    pub fn execute(&self, registers: &mut WaveRegisters) {
        let multiply = match (self.shape.output, self.shape.size) {
            (_, 16) if self.shape.takes_formats => Self::multiply_scaled::<16, 128>,
            _ if self.shape.takes_formats => Self::multiply_scaled::<32, 64>,
            (MatrixElement::Int { .. }, 16) if self.shape.is_sparse => {
                Self::multiply_sparse::<i64, 16>
            }
            (MatrixElement::Int { .. }, _) if self.shape.is_sparse => {
                Self::multiply_sparse::<i64, 32>
            }
            (_, 16) if self.shape.is_sparse => Self::multiply_sparse::<f32, 16>,
            _ if self.shape.is_sparse => Self::multiply_sparse::<f32, 32>,
            (MatrixElement::F64, 4) => Self::multiply::<f64, 4, 1>,
            (MatrixElement::F64, _) => Self::multiply::<f64, 16, 1>,
            (MatrixElement::Int { .. }, 4) => Self::multiply::<i64, 4, 4>,
            (MatrixElement::Int { .. }, 16) => Self::multiply::<i64, 16, 16>,
            (MatrixElement::Int { .. }, _) => Self::multiply::<i64, 32, 16>,
            (MatrixElement::F32, _) if self.shape.is_replicated => Self::multiply_on_gfx11,
            (_, 4) => Self::multiply::<f32, 4, 4>,
            (_, 16) if self.shape.k_per_lane(64) == 1 => Self::multiply::<f32, 16, 1>,
            (_, 32) if self.shape.k_per_lane(64) == 1 => Self::multiply::<f32, 32, 1>,
            (_, 16) => Self::multiply::<f32, 16, 16>,
            _ => Self::multiply::<f32, 32, 8>,
        };
        multiply(self, registers);
    }

    /// Computes D, which has `N` rows and columns. `MAX_K` is at least the k values that a lane holds.
    fn multiply<T: MatrixAccumulator, const N: usize, const MAX_K: usize>(
        &self,
        registers: &mut WaveRegisters,
    ) {
        simd::widest(
            #[inline(always)]
            || {
                let mut inputs = [[[T::default(); 64]; MAX_K]; 2];
                let k = self.shape.k_per_lane(registers.lanes()).clamp(1, MAX_K);
                for (source, slots) in inputs.iter_mut().enumerate() {
                    self.unpack_input(registers, source, &mut slots[..k]);
                }
                let [a, b] = &inputs;
                self.update_results(
                    registers,
                    #[inline(always)]
                    |slot, sums| self.accumulate::<T, N>([&a[..k], &b[..k]], slot, sums),
                );
            },
        );
    }

    /// Computes D from C. `add` gets the number of an element, and adds to its value in every lane.
    #[inline(always)]
    fn update_results<T: MatrixAccumulator>(
        &self,
        registers: &mut WaveRegisters,
        add: impl Fn(usize, &mut [T]),
    ) {
        let words = self.shape.output.bits().div_ceil(32) as u16;
        let packed = u16::from(self.shape.packs_results());
        let slots = (self.result.len / words) << packed;
        // If D lies a little above C, writing upwards would destroy C before it is read.
        let downwards = self.addend.span(1).first < self.result.first;
        for step in 0..slots {
            let slot = if downwards { slots - 1 - step } else { step };
            let word = (slot >> packed) * words;
            let half = if packed == 1 {
                16 * u32::from(slot & 1)
            } else {
                self.half
            };
            let op = MatrixMulOp { half, ..*self };
            let mut accumulators = op.unpack_addend(registers, word, words);
            add(slot.into(), &mut accumulators[..registers.lanes()]);
            op.store(registers, self.result.first + word, words, &accumulators);
        }
    }

    #[inline(always)]
    fn unpack_input<T: MatrixAccumulator>(
        &self,
        registers: &WaveRegisters,
        source: usize,
        slots: &mut [[T; 64]],
    ) {
        let bits = self.element(source).bits();
        for (slot, values) in slots.iter_mut().enumerate() {
            let row = |bit: usize| registers.row(self.inputs[source].first + (bit / 32) as u16);
            let rows = [row(slot * bits), row(slot * bits + bits - 1)];
            T::unpack(self, source, rows, (slot * bits % 32) as u32, values);
            if source == 1 && self.lane_pattern != 0 {
                let before = *values;
                fill(values, |lane| {
                    before[rearranged(self.lane_pattern.into(), lane)]
                });
            }
        }
    }

    #[inline(always)]
    fn unpack_addend<T: MatrixAccumulator>(
        &self,
        registers: &WaveRegisters,
        word: u16,
        words: u16,
    ) -> [T; 64] {
        let constant;
        let rows = match self.addend {
            SrcOperand::Vector(first) => [
                registers.row(first + word),
                registers.row(first + word + words - 1),
            ],
            uniform => {
                let value = registers.value(uniform, words, 0);
                constant = [
                    VgprRow([value as u32; 64]),
                    VgprRow([(value >> 32) as u32; 64]),
                ];
                constant.each_ref()
            }
        };
        let mut accumulators = [T::default(); 64];
        T::unpack(self, 2, rows, self.half, &mut accumulators);
        accumulators
    }

    /// Adds the products for element `slot` of every lane of D.
    #[inline(always)]
    fn accumulate<T: MatrixAccumulator, const N: usize>(
        &self,
        [a, b]: [&[[T; 64]]; 2],
        slot: usize,
        accumulators: &mut [T],
    ) {
        let (shape, groups) = (self.shape, accumulators.len() / N);
        let (shared, chosen) = self.broadcast;
        // Each run of consecutive k occupies `run` lanes.
        let run = N * shape.blocks;
        let runs = shape.k / a.len();
        for (group, accumulators) in accumulators.as_chunks_mut::<N>().0.iter_mut().enumerate() {
            let (block, row) = shape.place(slot, group, groups);
            let a_block = block >> shared << shared | usize::from(chosen);
            // Where A and B are replicated, each group of lanes reads its own copy.
            let (first, mut local) = (
                if shape.is_replicated { group * N } else { 0 },
                *accumulators,
            );
            for start in (0..runs).map(|number| first + number * run) {
                for (a, b) in a.iter().zip(b) {
                    let a_value = a[(start + a_block * N + row) % 64];
                    let columns = &b.as_chunks::<N>().0[(start / N + block) % (64 / N)];
                    for column in 0..N {
                        local[column] = T::multiply_add(a_value, columns[column], local[column]);
                    }
                }
            }
            *accumulators = local;
        }
    }

    #[inline(always)]
    fn store<T: MatrixAccumulator>(
        &self,
        registers: &mut WaveRegisters,
        first: Register,
        words: u16,
        accumulators: &[T; 64],
    ) {
        for word in 0..words {
            *registers.row_mut(first + word) =
                T::pack(self, accumulators, word, registers.row(first + word));
        }
    }
}

/// Returns the lane whose B a lane uses under `blgp`.
fn rearranged(pattern: usize, lane: usize) -> usize {
    match pattern {
        1 | 2 => lane % 32 + 32 * (pattern - 1),
        3 => (lane + 16) % 64,
        _ => lane % 16 + 16 * (pattern % 4),
    }
}
