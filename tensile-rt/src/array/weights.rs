//! Quantised weights on a device, and the view that a layer takes of any weights.

use std::fmt;
use std::marker::PhantomData;

use super::{DeviceArray, DeviceView, Element, HalfFloat, RawView};
use crate::error::require;
use crate::weights::row_bytes;
use crate::{DataType, Error, Stream, WeightFormat};

/// Quantised weights of `[outputs, inputs]`, or of `[experts, outputs, inputs]`.
pub struct QuantisedArray {
    format: WeightFormat,
    bytes: DeviceArray<u8>,
    shape: Vec<usize>,
}

/// The weights of [`Handle::linear`](crate::Handle::linear) and
/// [`Handle::experts`](crate::Handle::experts), for activations of `T`. It comes from a
/// `&QuantisedArray`, a `&SparseArray`, or an array or a view of `T`.
#[derive(Clone, Copy, Debug)]
pub struct WeightsView<'a, T> {
    /// If it is quantised, its last axis counts weights, and its strides count bytes.
    pub(crate) raw: RawView<'a>,
    /// If it has this, it is sparse, and its strides count the stored values.
    pub(crate) metadata: Option<RawView<'a>>,
    activations: PhantomData<&'a [T]>,
}

impl Stream {
    /// Copies the rows of a format to the device, such as a tensor of a GGUF file or the result of
    /// [`weights::quantise`](crate::weights::quantise). The shape counts weights. It waits as
    /// [`Stream::write`] does.
    pub fn upload_weights(
        &self,
        format: WeightFormat,
        bytes: &[u8],
        shape: impl AsRef<[usize]>,
    ) -> Result<QuantisedArray, Error> {
        let (shape, given) = (shape.as_ref(), bytes.len());
        let mut of_bytes = shape.to_vec();
        if let Some(last) = of_bytes.last_mut() {
            *last = row_bytes(format, *last as u64)? as usize;
        }
        let needed = of_bytes
            .iter()
            .fold(1, |all, &size| size.saturating_mul(all));
        require!(
            Shape,
            needed == given,
            "{shape:?} weights of {format} take {needed} bytes, but there are {given}"
        );
        QuantisedArray::from_bytes(format, self.upload(bytes, of_bytes)?)
    }
}

/// Returns a view of bytes, whose last axis is a row, as weights.
fn as_weights(format: WeightFormat, mut raw: RawView<'_>) -> Result<RawView<'_>, Error> {
    let (shape, strides, layout) = (raw.layout.shape(), raw.layout.strides(), format.layout());
    let bytes = shape.last().copied().unwrap_or(0);
    let blocks = bytes.saturating_sub(layout.header as usize) / layout.bytes as usize;
    let inputs = blocks * layout.weights as usize;
    require!(
        Shape,
        shape.len() >= 2 && format.row_bytes(inputs as u64) == Some(bytes as u64),
        "bytes of the shape {shape:?} are not rows of whole blocks of {format}"
    );
    require!(
        Layout,
        strides.last() == Some(&1),
        "the bytes of a row of weights must be contiguous, but the strides are {strides:?}"
    );
    raw.layout = raw.layout.with_last_size(inputs);
    raw.element = DataType::Quantised(format);
    Ok(raw)
}

impl QuantisedArray {
    /// Takes bytes on the device, whose last axis is a row of the format.
    pub fn from_bytes(format: WeightFormat, bytes: DeviceArray<u8>) -> Result<Self, Error> {
        let shape = as_weights(format, bytes.view().raw)?
            .layout
            .shape()
            .to_vec();
        Ok(QuantisedArray {
            format,
            bytes,
            shape,
        })
    }

    /// Returns the format.
    pub fn format(&self) -> WeightFormat {
        self.format
    }

    /// Returns the size of each axis, in weights.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Returns the bytes, whose last axis is a row. [`Stream::interleave`] takes them, and a part of
    /// them is a [`WeightsView::quantised`].
    pub fn bytes(&self) -> &DeviceArray<u8> {
        &self.bytes
    }
}

impl<'a, T: HalfFloat> WeightsView<'a, T> {
    /// Borrows bytes on the device, whose last axis is a row of the format.
    pub fn quantised(
        format: WeightFormat,
        bytes: impl Into<DeviceView<'a, u8>>,
    ) -> Result<Self, Error> {
        as_weights(format, bytes.into().raw).map(Self::new)
    }
}

impl<'a, T> WeightsView<'a, T> {
    fn new(raw: RawView<'a>) -> Self {
        let activations = PhantomData;
        WeightsView {
            raw,
            metadata: None,
            activations,
        }
    }
}

impl<'a, T: HalfFloat> From<&'a QuantisedArray> for WeightsView<'a, T> {
    fn from(array: &'a QuantisedArray) -> Self {
        Self::quantised(array.format, &array.bytes).expect("`from_bytes` has checked it")
    }
}

impl<'a, T: Element> From<DeviceView<'a, T>> for WeightsView<'a, T> {
    fn from(view: DeviceView<'a, T>) -> Self {
        Self::new(view.raw)
    }
}

impl<'a, T: Element> From<&'a DeviceArray<T>> for WeightsView<'a, T> {
    fn from(array: &'a DeviceArray<T>) -> Self {
        array.view().into()
    }
}

impl fmt::Debug for QuantisedArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QuantisedArray")
            .field("format", &self.format)
            .field("shape", &self.shape)
            .finish_non_exhaustive()
    }
}
