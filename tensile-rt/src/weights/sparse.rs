//! Prunes and compresses matrices with 2:4 sparsity.

use crate::error::require;
use crate::{Error, InputStorage, Mistake, SparseElement};

use super::row::whole_rows;

/// The elements of which two may be other than zero.
const GROUP: usize = 4;

/// A matrix with 2:4 sparsity, as the kernels take it. See [`InputStorage`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CompressedWeights<T> {
    /// Two of every four weights, row by row.
    pub values: Vec<T>,
    /// A byte for every eight weights, which says where those lie.
    pub metadata: Vec<u8>,
}

/// Checks that rows of this length have whole bytes of metadata.
pub(crate) fn check_sparse_row(inputs: usize) -> Result<(), Error> {
    require!(
        Shape,
        inputs.is_multiple_of(InputStorage::METADATA_K as usize),
        "a row has {inputs} weights, but that of a sparse matrix must have a multiple of 8"
    );
    Ok(())
}

fn check_rows<T>(weights: &[T], inputs: usize) -> Result<(), Error> {
    check_sparse_row(inputs)?;
    whole_rows(weights.len(), inputs, "weights").map(drop)
}

/// Returns the positions in a group, from the largest magnitude down. The first of equals comes first.
fn by_magnitude<T: SparseElement>(group: &[T; GROUP]) -> [usize; GROUP] {
    let mut positions = [0, 1, 2, 3];
    positions.sort_by_key(|&position| std::cmp::Reverse(group[position].magnitude()));
    positions
}

/// Sets the two smallest of every four weights to zero, in rows of `inputs`.
pub fn prune<T: SparseElement>(weights: &mut [T], inputs: usize) -> Result<(), Error> {
    check_rows(weights, inputs)?;
    for group in weights.as_chunks_mut().0 {
        let [.., third, fourth] = by_magnitude(group);
        (group[third], group[fourth]) = Default::default();
    }
    Ok(())
}

/// Compresses rows of `inputs` weights, in which at most two of every four are other than zero. An error
/// names the first place where more are.
pub fn compress<T: SparseElement>(
    weights: &[T],
    inputs: usize,
) -> Result<CompressedWeights<T>, Error> {
    check_rows(weights, inputs)?;
    let mut values = Vec::with_capacity(weights.len() / 2);
    let mut metadata = vec![0; weights.len() / (2 * GROUP)];
    for (nth, group) in weights.as_chunks().0.iter().enumerate() {
        let [first, second, third, _] = by_magnitude(group);
        if group[third].magnitude() != 0 {
            let (row, start) = (nth * GROUP / inputs, nth * GROUP % inputs);
            let reason = format!(
                "the matrix is not 2:4 sparse: in row {row}, more than two of columns {start} to {} \
                 are not zero: {group:?}; `weights::prune` drops the smallest",
                start + GROUP - 1
            );
            return Err(Error::invalid(Mistake::Tensor, reason));
        }
        let [low, high] = [first.min(second), first.max(second)];
        values.extend([group[low], group[high]]);
        metadata[nth / 2] |= ((low | high << 2) << (nth % 2 * 4)) as u8;
    }
    Ok(CompressedWeights { values, metadata })
}
