//! Maps any tensor of a contraction to a batch of matrices, and locates its elements in memory.

use std::ops::Range;

use tensile_core::{Batching, Operand, ProblemType};

use super::case::Case;

/// A tensor may have one row, column or batch entry for every this many bytes of its size limit.
const BYTES_PER_ENTRY: usize = 16;

/// The offset of each element of a tensor, in elements.
#[derive(Clone, Debug)]
pub(super) struct ElementOffsets {
    /// The offset of each row, column and batch entry. Unoptimised tests index a slice far
    /// faster than a `Vec`.
    offsets: [Box<[usize]>; 3],
    padded: Box<[PaddedAxis]>,
    /// The distance from the first element to the end of the last.
    pub span: usize,
}

#[derive(Clone, Debug)]
struct PaddedAxis {
    /// What each row and each column adds to the position along the axis.
    positions: [Vec<usize>; 2],
    in_memory: Range<usize>,
}

impl ElementOffsets {
    /// Lays out A, B, C or D of a case. Returns `None` if the tensor is far too large.
    pub fn new(
        problem: &ProblemType,
        case: &Case,
        operand: Operand,
        max_bytes: usize,
    ) -> Option<Self> {
        let [m, n, batch, k] = problem.index_groups();
        let (rows, columns) = match operand {
            Operand::A => (&m, &k),
            Operand::B => (&k, &n),
            Operand::C | Operand::D => (&m, &n),
        };
        let input = operand as usize;
        let is_array = |index| problem.batching == Batching::Pointers && batch.contains(&index);
        let list = |group: &[u8], counts: &dyn Fn(u8) -> bool| {
            group.iter().try_fold(vec![0usize], |inner, &index| {
                let mut size = case.size(operand, index);
                // Along k, quantised weights count their bytes.
                if let (Some(format), true) = (
                    problem.types.of(operand).weight_format(),
                    k.contains(&index),
                ) {
                    size = format.row_bytes(size as u64)? as usize;
                }
                inner
                    .len()
                    .checked_mul(size)
                    .filter(|&count| count <= max_bytes / BYTES_PER_ENTRY)?;
                let dimension = usize::from(problem.dimension(operand, index)?);
                let stride = case.strides[input][dimension] * usize::from(counts(index));
                let backwards = problem
                    .mirrored
                    .get(input)
                    .is_some_and(|x| x.contains(&index));
                let steps = (0..size).map(|x| if backwards { size - 1 - x } else { x });
                let pairs = steps.flat_map(|x| inner.iter().map(move |&offset| (x, offset)));
                pairs
                    .map(|(x, offset)| offset.checked_add(x.checked_mul(stride)?))
                    .collect::<Option<Vec<_>>>()
            })
        };
        let all = |group| list(group, &|index| !is_array(index));
        let offsets = [all(rows)?, all(columns)?, all(&batch)?];
        let mut span = last(&offsets).and_then(|last| last.checked_add(1));

        let mut padded = Vec::new();
        let pads = problem.zero_pads.get(input).into_iter().flatten();
        for (pad, in_memory) in pads.zip(case.in_memory.get(input).into_iter().flatten().cloned()) {
            let own = |group| list(group, &|index| [pad.free, pad.summation].contains(&index));
            let positions = [own(rows)?, own(columns)?];
            let end = last(&positions).unwrap_or(0);
            let kept = end
                .min(in_memory.end.saturating_sub(1))
                .saturating_sub(in_memory.start);
            span = span.map(|span| span - (end - kept));
            padded.push(PaddedAxis {
                positions,
                in_memory,
            });
        }
        let span = if offsets.iter().any(Vec::is_empty) {
            0
        } else {
            span?
        };
        Some(ElementOffsets {
            offsets: offsets.map(Vec::into_boxed_slice),
            padded: padded.into(),
            span,
        })
    }

    /// Lays out a strided batch of matrices. Returns `None` if it is far too large.
    pub fn strided(extents: [usize; 3], strides: [usize; 3], max_bytes: usize) -> Option<Self> {
        let list = |axis: usize| -> Option<Vec<_>> {
            let steps =
                (extents[axis] <= max_bytes / BYTES_PER_ENTRY).then_some(0..extents[axis])?;
            steps.map(|step| step.checked_mul(strides[axis])).collect()
        };
        let offsets = [list(0)?, list(1)?, list(2)?];
        let span = match extents.contains(&0) {
            true => 0,
            false => last(&offsets)?.checked_add(1)?,
        };
        Some(ElementOffsets {
            offsets: offsets.map(Vec::into_boxed_slice),
            padded: Box::default(),
            span,
        })
    }

    /// Returns the numbers of rows, columns and batch entries.
    pub fn extents(&self) -> [usize; 3] {
        self.offsets.each_ref().map(|list| list.len())
    }

    /// Returns the offset of an element, or `None` for zero padding.
    pub fn offset(&self, [row, column, entry]: [usize; 3]) -> Option<usize> {
        let [rows, columns, entries] = &self.offsets;
        let mut offset = rows[row] + columns[column] + entries[entry];
        let mut axes = &*self.padded;
        while let [axis, others @ ..] = axes {
            let position = axis.positions[0][row] + axis.positions[1][column];
            offset -= (axis.in_memory.contains(&position)).then_some(axis.in_memory.start)?;
            axes = others;
        }
        Some(offset)
    }
}

/// Returns the largest sum of one number from each list.
fn last(lists: &[Vec<usize>]) -> Option<usize> {
    lists
        .iter()
        .try_fold(0usize, |sum, list| sum.checked_add(*list.iter().max()?))
}
