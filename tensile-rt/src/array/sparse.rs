//! Weights with 2:4 sparsity on a device.

use super::{DeviceArray, SparseElement, WeightsView};
use crate::error::require;
use crate::weights::{check_sparse_row, compress};
use crate::{Error, Stream};

/// Weights of `[outputs, inputs]`, in whose rows at most two of every four are other than zero.
/// [`Handle::linear`](crate::Handle::linear) takes them.
#[derive(Debug)]
pub struct SparseArray<T: SparseElement> {
    values: DeviceArray<T>,
    metadata: DeviceArray<u8>,
}

impl Stream {
    /// [Compresses](compress) a row-major matrix, and copies it to the device. It waits as
    /// [`Stream::write`] does.
    pub fn upload_sparse<T: SparseElement>(
        &self,
        weights: &[T],
        [outputs, inputs]: [usize; 2],
    ) -> Result<SparseArray<T>, Error> {
        require!(
            Shape,
            outputs.checked_mul(inputs) == Some(weights.len()),
            "there are {} weights, which is not {outputs} rows of {inputs}",
            weights.len()
        );
        let compressed = compress(weights, inputs)?;
        SparseArray::from_parts(
            self.upload(&compressed.values, [outputs, inputs / 2])?,
            self.upload(&compressed.metadata, [outputs, inputs / 8])?,
        )
    }
}

impl<T: SparseElement> SparseArray<T> {
    /// Takes values of `[outputs, inputs / 2]` and metadata of `[outputs, inputs / 8]`, as
    /// [`compress`] makes them.
    pub fn from_parts(values: DeviceArray<T>, metadata: DeviceArray<u8>) -> Result<Self, Error> {
        let (own, given) = (values.shape(), metadata.shape());
        require!(
            Shape,
            own.len() == 2 && given == [own[0], own[1] / 4],
            "sparse values of {own:?} do not go with metadata of {given:?}; \
             they must be [outputs, inputs / 2] and [outputs, inputs / 8]"
        );
        check_sparse_row(own[1].saturating_mul(2))?;
        Ok(SparseArray { values, metadata })
    }

    /// Returns the outputs and the inputs.
    pub fn shape(&self) -> [usize; 2] {
        let stored = self.values.shape();
        [stored[0], 2 * stored[1]]
    }

    /// Returns the values and the metadata.
    pub fn parts(&self) -> (&DeviceArray<T>, &DeviceArray<u8>) {
        (&self.values, &self.metadata)
    }
}

impl<'a, T: SparseElement> From<&'a SparseArray<T>> for WeightsView<'a, T> {
    fn from(array: &'a SparseArray<T>) -> Self {
        let mut view = WeightsView::from(&array.values);
        view.raw.layout = view.raw.layout.with_last_size(array.shape()[1]);
        view.metadata = Some(array.metadata.view().raw);
        view
    }
}
