//! Divides a problem's output into a solution's macro tiles.

use tensile_core::index::SizeMapping;

use crate::problem::{Indices, Role, Shape};

/// Returns the indices along the tile's rows, along its columns, and along the batch.
pub fn grid_indices(shape: &Shape, mapping: &SizeMapping) -> [Indices; 3] {
    let operation = &shape.kind.operation;
    let (batch, none) = (operation.with(Role::Batch), Indices::default());
    let [rows, columns] = shape.tile_roles().map(|role| {
        let spans_batch = mapping.pack_batch_dims >> role as u32 & 1 == 1;
        operation
            .with(role)
            .union(if spans_batch { batch } else { none })
    });
    let batch = [batch, none][usize::from(mapping.pack_batch_dims != 0)];
    [rows, columns, batch]
}

/// Returns the slots that suffice for any routing of the columns to experts, and their shift, as
/// `Argument::ExpertEnds` describes them. A slot is a column if that makes fewer than tiles would.
pub fn expert_slots(shape: &Shape, mapping: &SizeMapping) -> (u64, u32) {
    let ([_, n, experts], shift) = (shape.output_sizes(), mapping.macro_tile[1].ilog2());
    (n, 0).min(((n >> shift).saturating_add(experts), shift))
}

/// Returns the number of tiles along the output's rows and columns. With experts, the latter is the
/// slots of them all.
pub fn tiles(shape: &Shape, mapping: &SizeMapping) -> [u64; 2] {
    let indices = grid_indices(shape, mapping);
    [0, 1].map(|edge| {
        if edge == 1 && shape.routed {
            return expert_slots(shape, mapping).0;
        }
        shape
            .volume_of(indices[edge])
            .div_ceil(mapping.macro_tile[edge].into())
    })
}

/// Returns the number of tiles in the whole batch, saturating on overflow.
pub fn tile_count(shape: &Shape, mapping: &SizeMapping) -> u64 {
    let [rows, columns] = tiles(shape, mapping);
    let batch = if shape.routed {
        1
    } else {
        shape.volume(Role::Batch)
    };
    (rows.saturating_mul(columns)).saturating_mul(batch)
}
