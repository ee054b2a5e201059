//! Lays a contraction out as a GEMM whose batch has several dimensions.
//!
//! This serves what no other form does: several batch indices, and free indices whose strides a
//! GEMM cannot take, which then count as batch indices too.

use super::merge::{MergedIndex, merged, with_surplus_as_batch};
use super::{BatchLevel, Extra, MAX_LEVELS, Operation, Role, Shape};
use crate::Operand;

/// A problem's indices, with its batch indices divided between the kernel and the host.
pub(super) struct GemmLayout {
    /// The indices of the kernel. Its batch index covers the levels too.
    pub axes: Vec<MergedIndex>,
    pub levels: [BatchLevel; MAX_LEVELS],
    /// The batch indices that take a launch for each step.
    pub loops: Vec<MergedIndex>,
}

/// Returns the indices with the fewest free ones turned into batch indices that lets a GEMM address
/// the tensors, with A and B in either order.
pub(super) fn with_gemm_strides(shape: &Shape, given: &[MergedIndex]) -> Option<Vec<MergedIndex>> {
    let axes = with_surplus_as_batch(given, &Operation::gemm([false; 2], [false; 2]));
    let size = |role| find(&axes, role).map_or(1, |axis| axis.size);
    let mut free = [Role::FreeA, Role::FreeB];
    free.sort_by_key(|&role| size(role));
    let choices = [&[][..], &free[..1], &free[1..], &free].into_iter();
    let mut candidates = choices.map(|roles| {
        let mut axes = axes.clone();
        for axis in axes.iter_mut().filter(|axis| roles.contains(&axis.role)) {
            axis.role = Role::Batch;
        }
        axes
    });
    candidates
        .find(|axes| has_gemm_strides(shape, axes))
        .map(merged)
}

fn find(axes: &[MergedIndex], role: Role) -> Option<&MergedIndex> {
    axes.iter().find(|axis| axis.role == role)
}

fn has_gemm_strides(shape: &Shape, axes: &[MergedIndex]) -> bool {
    let is_column_major = |input: Operand, rows, columns| {
        let stride = |axis: &MergedIndex| axis.strides[input as usize];
        find(axes, rows).is_none_or(|rows| {
            stride(rows) == 1 && find(axes, columns).is_none_or(|x| stride(x) >= rows.size)
        })
    };
    let is_matrix = |input, free| {
        !shape.uses(input)
            || is_column_major(input, free, Role::Sum)
            || is_column_major(input, Role::Sum, free)
    };
    let can_be_m = |role| find(axes, role).is_none_or(|axis| axis.strides[2..] == [1; 2]);
    let has_output = match shape.epilogue.gate {
        Some(axis) => {
            let role = [Role::FreeA, Role::FreeB][axis as usize];
            find(axes, role).is_some() && can_be_m(role)
        }
        None => can_be_m(Role::FreeA) || can_be_m(Role::FreeB),
    };
    has_output && is_matrix(Operand::A, Role::FreeA) && is_matrix(Operand::B, Role::FreeB)
}

impl GemmLayout {
    /// Gives the kernel these indices as they are.
    pub fn flat(axes: &[MergedIndex]) -> Self {
        GemmLayout {
            axes: axes.to_vec(),
            levels: Default::default(),
            loops: Vec::new(),
        }
    }

    /// Gives the kernel one batch index and up to `most_levels` more, and the host the rest.
    pub fn new(axes: &[MergedIndex], most_levels: usize) -> Self {
        let (mut batch, axes): (Vec<MergedIndex>, _) =
            axes.iter().partition(|x| x.role == Role::Batch);
        match most_levels {
            0 => batch.sort_by_key(|axis| std::cmp::Reverse(axis.size)),
            _ => batch.sort_by_key(|axis| axis.strides[Operand::D as usize]),
        }
        let mut layout = GemmLayout::flat(&axes);
        // The kernel's whole batch so far, and its outermost index.
        let mut inner: Option<(MergedIndex, MergedIndex)> = None;
        let mut used_levels = 0;
        for axis in batch {
            match &mut inner {
                None if is_strided_by_kernels(&axis) => inner = Some((axis, axis)),
                // The epilogue's tensors have one stride for the whole batch.
                Some((whole, last))
                    if used_levels < most_levels && whole.extras_run_into(&axis) =>
                {
                    let carry = |x: usize| {
                        axis.strides[x].wrapping_sub(last.strides[x].wrapping_mul(last.size))
                    };
                    layout.levels[used_levels] = BatchLevel {
                        entries: whole.size,
                        carries: std::array::from_fn(carry),
                    };
                    (whole.size, *last, used_levels) =
                        (whole.size * axis.size, axis, used_levels + 1);
                }
                _ => layout.loops.push(axis),
            }
        }
        layout.axes.extend(inner.map(|(whole, _)| whole));
        layout
    }
}

/// Whether kernels take a batch stride for each epilogue tensor that has this index.
fn is_strided_by_kernels(axis: &MergedIndex) -> bool {
    let mut strides = Extra::ALL.iter().zip(axis.extras);
    strides.all(|(extra, stride)| stride == 0 || matches!(extra, Extra::Bias | Extra::Auxiliary))
}
