//! Typed arrays that own their memory, and the calls that make them.

use std::fmt;
use std::marker::PhantomData;

use super::transfer::check_len;
use super::{DeviceView, DeviceViewMut, Element, RawView, ViewLayout};
use crate::device::StreamMemory;
use crate::error::require;
use crate::{Error, Slice, Stream};

/// A dense, row-major array on a device, with up to 6 axes.
///
/// It belongs to the stream that made it, and dropping it frees it after that stream's work so far,
/// without waiting. Other streams of the device may use it too, and [`Event`](crate::Event)s then
/// order their reads and writes. The first such use waits for the own stream, and from then on
/// dropping the array waits for the device.
pub struct DeviceArray<T> {
    memory: StreamMemory,
    layout: ViewLayout,
    elements: PhantomData<T>,
}

impl Stream {
    /// Makes an array of zeros, without waiting.
    pub fn zeros<T: Element>(&self, shape: impl AsRef<[usize]>) -> Result<DeviceArray<T>, Error> {
        let layout = ViewLayout::row_major(shape.as_ref())?;
        let memory = StreamMemory::zeroed(self, layout.len() * size_of::<T>())?;
        Ok(DeviceArray::new(memory, layout))
    }

    /// Makes an array of these elements, in row-major order. It waits as [`Stream::write`] does.
    pub fn upload<T: Element>(
        &self,
        elements: &[T],
        shape: impl AsRef<[usize]>,
    ) -> Result<DeviceArray<T>, Error> {
        let layout = ViewLayout::row_major(shape.as_ref())?;
        check_len(elements.len(), &layout)?;
        let memory = StreamMemory::new(self, size_of_val(elements) as u64)?;
        let mut array = DeviceArray::new(memory, layout);
        self.write(elements, &mut array).map(|()| array)
    }

    /// Makes an array whose rows come from `even` and `odd` in turn, without waiting. For a layer's
    /// gate and up weights of `[outputs, inputs]`, the transpose of the result is what
    /// [`Matmul::gated`](crate::Matmul::gated) takes.
    pub fn interleave<'a, T: Element>(
        &self,
        even: impl Into<DeviceView<'a, T>>,
        odd: impl Into<DeviceView<'a, T>>,
    ) -> Result<DeviceArray<T>, Error> {
        let parts = [even.into(), odd.into()];
        let [shape, other] = parts.each_ref().map(DeviceView::shape);
        require!(
            Shape,
            shape == other && shape.len() >= 2,
            "only matrices of one shape interleave, but these are {shape:?} and {other:?}"
        );
        let (mut doubled, rows) = (shape.to_vec(), shape.len() - 2);
        doubled[rows] *= 2;
        let mut array = self.zeros(doubled)?;
        for (first, part) in parts.iter().enumerate().filter(|x| !x.1.is_empty()) {
            self.copy(
                part,
                array.view_mut().slice(rows, first..)?.step_by(rows, 2)?,
            )?;
        }
        Ok(array)
    }
}

impl<T: Element> DeviceArray<T> {
    fn new(memory: StreamMemory, layout: ViewLayout) -> Self {
        DeviceArray {
            memory,
            layout,
            elements: PhantomData,
        }
    }

    /// Returns the size of each axis.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// Returns the number of elements.
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Borrows the elements for reading.
    pub fn view(&self) -> DeviceView<'_, T> {
        DeviceView::new(self.raw())
    }

    /// Borrows the elements for writing.
    pub fn view_mut(&mut self) -> DeviceViewMut<'_, T> {
        DeviceViewMut::new(self.raw())
    }

    /// Borrows the transpose of each matrix.
    pub fn t(&self) -> DeviceView<'_, T> {
        self.view().t()
    }

    /// Copies the elements to the host, after the work of every stream that has used the array.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        self.memory.stream.check_not_capturing("copy to the host")?;
        self.memory.wait_for_other_streams()?;
        self.memory.stream.download(self)
    }

    /// Returns the bytes, for [`Tensors`](crate::Tensors) or for other code that takes an address.
    /// That counts as a use by another stream.
    pub fn as_slice(&self) -> Result<Slice<'_>, Error> {
        self.memory.share()?;
        let (device, bytes) = (self.memory.stream.device(), self.len() * size_of::<T>());
        // SAFETY: this is the allocation, and dropping it now waits for the device.
        Ok(unsafe { Slice::from_raw(device, self.memory.address, bytes as u64) })
    }

    fn raw(&self) -> RawView<'_> {
        RawView {
            device: self.memory.stream.device(),
            owner: Some(&self.memory),
            base: self.memory.address,
            element: T::TYPE,
            layout: self.layout,
        }
    }
}

impl<'a, T: Element> From<&'a DeviceArray<T>> for DeviceView<'a, T> {
    fn from(array: &'a DeviceArray<T>) -> Self {
        array.view()
    }
}

impl<'a, T: Element> From<&'a mut DeviceArray<T>> for DeviceViewMut<'a, T> {
    fn from(array: &'a mut DeviceArray<T>) -> Self {
        array.view_mut()
    }
}

impl<T: Element> fmt::Debug for DeviceArray<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
