//! Loads the guarded K tile: only elements within the tensor are read, and the rest become zero.

use super::{Loader, Staging};
use crate::emit::{KernelBuilder, RegPlace};
use crate::gemm::plan::common_power_of_two;
use crate::isa::{Op, Reg, SourceOperand};

/// The most sub-register loads in flight at once. Each occupies a whole register.
const LOOSE_PIECES: usize = 16;

/// The part of a K tile that lies within its tensor.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub rows: Reg,
    pub k: Reg,
    /// A known divisor of the size of the tensor's first dimension.
    pub multiple: u32,
    /// Whether to spend code on a path that loads whole vectors when the bounds cut none.
    pub has_fast_path: bool,
}

impl Loader<'_> {
    pub fn load_guarded(&self, b: &mut KernelBuilder, staging: &Staging, bounds: Bounds) {
        if self.chunks.is_some() {
            // No chunk is cut, and zero bits are finite weights in every format.
            staging.vectors.iter().for_each(|&words| b.clear(words));
            b.keep_lanes(Op::CmpLt, (self.k, bounds.k));
            (0..staging.vectors.len()).for_each(|vector| self.load(b, staging, vector));
            return b.enable_all_lanes();
        }
        if let Some(strides) = self
            .byte_strides()
            .filter(|_| self.input.loads.is_transposed)
        {
            return self.load_elements(b, staging, bounds, strides);
        }
        let width = self.input.loads.width;
        let piece = common_power_of_two(&[width, bounds.multiple.max(1)]);
        let in_pieces = |b: &mut KernelBuilder| self.load_pieces(b, staging, bounds, piece);
        if piece == width || !bounds.has_fast_path {
            return in_pieces(b);
        }
        let length = if self.input.k_first {
            bounds.k
        } else {
            bounds.rows
        };
        let cut = b.make(Op::SAnd, (length, width - 1));
        let whole = |b: &mut KernelBuilder| self.load_pieces(b, staging, bounds, width);
        b.either(Op::SCmpEq, (cut, 0), whole, in_pieces);
    }

    /// Stands in for transposing loads, which need every lane: each loads what it would get.
    fn load_elements(
        &self,
        b: &mut KernelBuilder,
        staging: &Staging,
        bounds: Bounds,
        strides: [SourceOperand; 2],
    ) {
        let (loads, size) = (&self.input.loads, self.input.stored.size());
        let (first_row, first_k) = (loads.first_row.emit(b), loads.first_k.emit(b));
        for (start, &dst) in loads.vectors.iter().zip(&staging.vectors) {
            let (row, k) = (b.plus(first_row, start.row), b.plus(first_k, start.k));
            let left = b.make(Op::Sub, (bounds.k, k));
            let valid = b.select(Op::CmpLt, (row, bounds.rows), left, 0);
            let terms = [b.times(row, strides[0]), b.times(k, strides[1])];
            let mut offset = b.plus(terms[0], terms[1]);
            let elements = Vec::from_iter((0..loads.width).map(|_| b.make(Op::Mov, 0)));
            for (i, &element) in (0u32..).zip(&elements) {
                if i > 0 {
                    offset = b.plus(offset, strides[1]);
                }
                b.keep_lanes(Op::CmpLtSigned, (i, valid));
                b.load(element, size, self.in_k_tile(offset), self.cache);
            }
            b.enable_all_lanes();
            b.gather_into(
                dst,
                &Vec::from_iter(elements.into_iter().map(RegPlace::from)),
                size,
            );
        }
    }

    /// Loads each vector in pieces of `piece` elements, none of which the bounds cut.
    fn load_pieces(&self, b: &mut KernelBuilder, staging: &Staging, bounds: Bounds, piece: u32) {
        let width = self.input.loads.width;
        let piece_bytes = piece * self.input.load_bytes() / width;
        let is_loose = piece_bytes < 4 && piece < width;

        let mut loose: Vec<(Reg, Vec<RegPlace>)> = Vec::new();
        for (vector, &dst) in staging.vectors.iter().enumerate() {
            let target = |b: &mut KernelBuilder, i: u32| {
                if is_loose {
                    b.vector(1)
                } else {
                    RegPlace::within(dst, i * piece_bytes, piece_bytes).reg
                }
            };
            let pieces: Vec<Reg> = (0..width / piece).map(|i| target(b, i)).collect();
            pieces.iter().for_each(|&piece| b.clear(piece));
            let address = self.address(b, vector);
            let valid = self.valid_elements(b, vector, bounds);
            for (i, &reg) in (0..).zip(&pieces) {
                b.keep_lanes(Op::CmpLtSigned, (i * piece, valid));
                b.load(reg, piece_bytes, address.plus(i * piece_bytes), self.cache);
            }
            b.enable_all_lanes();

            if is_loose {
                loose.push((dst, pieces.into_iter().map(RegPlace::from).collect()));
            }
            if loose.len() * (width / piece) as usize >= LOOSE_PIECES
                || vector + 1 == staging.vectors.len()
            {
                loose
                    .drain(..)
                    .for_each(|(dst, pieces)| b.gather_into(dst, &pieces, piece_bytes));
            }
        }
    }

    /// Returns the count of in-bounds elements from a vector's start on. It may be negative.
    fn valid_elements(&self, b: &mut KernelBuilder, vector: usize, bounds: Bounds) -> Reg {
        let start = self.input.loads.vectors[vector];
        let k = b.plus(self.k, start.k);
        if self.input.k_first {
            return b.make(Op::Sub, (bounds.k, k));
        }
        let row = b.plus(self.row, start.row);
        let rows = b.make(Op::Sub, (bounds.rows, row));
        b.select(Op::CmpLt, (k, bounds.k), rows, 0)
    }
}
