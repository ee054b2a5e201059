//! Reduces a contraction to its fewest indices: those of size 1 are dropped, and those that are
//! contiguous in every tensor are merged.

use super::{EXTRAS, Extra, Operation, Role, Shape};
use crate::{InputRounding, Operand};

const ROLES: [Role; 4] = [Role::FreeA, Role::FreeB, Role::Batch, Role::Sum];

/// One or more indices that were merged into one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MergedIndex {
    pub role: Role,
    pub size: u64,
    /// The stride in each operand, or 0 if the operand does not have the index.
    pub strides: [u64; 4],
    /// The same for each epilogue tensor.
    pub extras: [u64; EXTRAS],
}

impl MergedIndex {
    /// Returns the same index of a problem whose A and B are exchanged.
    pub fn swapped(mut self) -> Self {
        self.strides.swap(0, 1);
        self.extras
            .swap(Extra::ScaleA as usize, Extra::ScaleB as usize);
        self.role = match self.role {
            Role::FreeA => Role::FreeB,
            Role::FreeB => Role::FreeA,
            shared => shared,
        };
        self
    }

    /// Whether one step along `outer` is the step after this index's last, in the epilogue tensors.
    pub fn extras_run_into(&self, outer: &MergedIndex) -> bool {
        self.extras.map(|stride| stride.checked_mul(self.size)) == outer.extras.map(Some)
    }
}

/// Exchanges A and B in what does not depend on a shape's indices.
pub(super) fn swapped(mut shape: Shape) -> Shape {
    let kind = &mut shape.kind;
    (kind.types.a, kind.types.b) = (kind.types.b, kind.types.a);
    kind.operation.conjugate.reverse();
    if let InputRounding::To(types) = &mut kind.input_rounding {
        types.reverse();
    }
    shape.epilogue = shape.epilogue.swapped();
    shape
}

/// Lists the indices longer than 1. The strides of an unused tensor must not prevent merging.
pub(super) fn axes(shape: &Shape) -> Vec<MergedIndex> {
    let stride = |operand, index| {
        let unused_c = operand == Operand::C && !shape.uses(operand);
        let operand = if unused_c { Operand::D } else { operand };
        let along = shape.dimensions(operand).find(|x| x.index == index);
        let along = along.filter(|_| shape.uses(operand));
        // The gate leaves one element of a single pair.
        along.map_or(0, |x| if x.size == 1 { 1 } else { x.stride })
    };
    let layouts: [_; EXTRAS] = std::array::from_fn(|nth| shape.extra(Extra::ALL[nth]));
    let of_role = |role| {
        let indices = shape.kind.operation.with(role);
        indices.map(move |index| MergedIndex {
            role,
            size: shape.sizes[index],
            strides: Operand::ALL.map(|operand| stride(operand, index)),
            extras: layouts.map(|x| {
                x.filter(|_| role != Role::Sum)
                    .map_or(0, |x| x.strides[index])
            }),
        })
    };
    let all = ROLES.into_iter().flat_map(of_role);
    all.filter(|axis| axis.size != 1).collect()
}

pub(super) fn merged(mut axes: Vec<MergedIndex>) -> Vec<MergedIndex> {
    let continues = |inner: &MergedIndex, outer: &MergedIndex| {
        let after = inner.strides.map(|stride| stride.checked_mul(inner.size));
        inner.role == outer.role && after == outer.strides.map(Some) && inner.extras_run_into(outer)
    };
    loop {
        let mut pairs = (0..axes.len()).flat_map(|i| (0..axes.len()).map(move |j| (i, j)));
        let Some((inner, outer)) = pairs.find(|&(i, j)| i != j && continues(&axes[i], &axes[j]))
        else {
            return axes;
        };
        axes[inner].size = axes[inner].size.saturating_mul(axes[outer].size);
        axes.remove(outer);
    }
}

/// Returns the index with the smallest nonzero stride in a tensor.
pub(super) fn fastest(axes: &[MergedIndex], operand: Operand) -> Option<MergedIndex> {
    let stride = |axis: &MergedIndex| axis.strides[operand as usize];
    let own = axes.iter().copied().filter(|axis| stride(axis) != 0);
    own.min_by_key(stride)
}

/// If there are more free indices than the operation has, turns the short ones that are not the
/// fastest in any tensor into batch indices.
pub(super) fn with_surplus_as_batch(
    given: &[MergedIndex],
    operation: &Operation,
) -> Vec<MergedIndex> {
    let all_fastest = Operand::ALL.map(|operand| fastest(given, operand));
    let is_fastest = |axis: &MergedIndex| all_fastest.contains(&Some(*axis));
    let mut axes = given.to_vec();
    for role in [Role::FreeA, Role::FreeB] {
        let mut free: Vec<_> = axes.iter_mut().filter(|axis| axis.role == role).collect();
        free.sort_by_key(|axis| std::cmp::Reverse((is_fastest(axis), axis.size)));
        for surplus in free.into_iter().skip(operation.with(role).count()) {
            surplus.role = Role::Batch;
        }
    }
    axes
}
