//! The sparse instructions, SMFMAC and SWMMAC: D += A × B, where A has two of every four k.
//!
//! Two bits of a lane's indices say which of its four k each value of A belongs to. The same lane holds
//! those k of B. In gfx950's wider instructions, B lies as for two of gfx942's instead: the first half
//! of its registers has the first half of k.

use super::MatrixMulOp;
use super::accumulator::MatrixAccumulator;
use crate::alu::{WaveRegisters, simd};

/// The most k that a lane holds.
const MAX_K: usize = 32;

impl MatrixMulOp {
    /// Computes D, which has `N` rows and columns.
    pub(super) fn multiply_sparse<T: MatrixAccumulator, const N: usize>(
        &self,
        registers: &mut WaveRegisters,
    ) {
        let Some((register, shift)) = self.indices else {
            return;
        };
        let indices = registers.row(register).0.map(|word| word >> shift);
        let (k, groups) = (
            self.shape.k_per_lane(registers.lanes()),
            registers.lanes() / N,
        );
        let run = if self.inputs[1].len == 8 && !self.shape.is_wmma {
            k / 2
        } else {
            k
        };
        simd::widest(
            #[inline(always)]
            || {
                let (mut a, mut b) = ([[T::default(); 64]; MAX_K / 2], [[T::default(); 64]; MAX_K]);
                self.unpack_input(registers, 0, &mut a[..k / 2]);
                self.unpack_input(registers, 1, &mut b[..k]);
                // The columns of B for each k, in the order in which A's lanes have them.
                let mut columns = [&b[0].as_chunks::<N>().0[0]; 4 * MAX_K];
                for (position, columns) in columns[..k * groups].iter_mut().enumerate() {
                    let (slot, group) = (
                        position / (run * groups) * run + position % run,
                        position / run % groups,
                    );
                    *columns = &b[slot].as_chunks().0[group];
                }
                self.update_results(
                    registers,
                    #[inline(always)]
                    |slot, sums: &mut [T]| {
                        for (group, sums) in sums.as_chunks_mut::<N>().0.iter_mut().enumerate() {
                            let (mut local, (_, row)) =
                                (*sums, self.shape.place(slot, group, groups));
                            for (run, lane) in (row..).step_by(N).take(groups).enumerate() {
                                for (nth, values) in a[..k / 2].iter().enumerate() {
                                    let chosen = (indices[lane] >> (2 * nth) & 3) as usize;
                                    let columns = columns[run * k + nth / 2 * 4 + chosen];
                                    for column in 0..N {
                                        local[column] = T::multiply_add(
                                            values[lane],
                                            columns[column],
                                            local[column],
                                        );
                                    }
                                }
                            }
                            *sums = local;
                        }
                    },
                );
            },
        );
    }
}
