//! Converts weights on the host: from and to floats, from GPTQ's and AWQ's checkpoints, and to 2:4
//! sparsity.
//!
//! A quantised matrix has a row for each output, and each row has `inputs` weights in
//! [`WeightFormat::row_bytes`] bytes. [`Stream::upload_weights`](crate::Stream::upload_weights)
//! takes those bytes. The tensors of a GGUF file need no conversion.

mod checkpoint;
mod integers;
mod quantise;
mod row;
mod sparse;

pub use checkpoint::{Checkpoint, CheckpointLayout, RepackedWeights};
pub use integers::pack_integers;
pub use quantise::quantise;
pub(crate) use row::row_bytes;
use row::{RowCodec, whole_rows};
pub(crate) use sparse::check_sparse_row;
pub use sparse::{CompressedWeights, compress, prune};

use crate::{Error, WeightFormat};

/// Returns the exact value of each weight.
pub fn dequantise(format: WeightFormat, bytes: &[u8], inputs: usize) -> Result<Vec<f32>, Error> {
    let codec = RowCodec::new(format, inputs)?;
    let rows = whole_rows(bytes.len(), codec.bytes, "bytes")?;
    let mut weights = Vec::with_capacity(rows * inputs);
    for row in bytes.chunks(codec.bytes) {
        for first in (0..inputs).step_by(codec.span) {
            let scale = codec.scale(row, first);
            weights.extend((first..first + codec.span).map(|k| scale.of(codec.value(row, k))));
        }
    }
    Ok(weights)
}
