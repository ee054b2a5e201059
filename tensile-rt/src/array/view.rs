//! Borrowed views of device memory, with a shape and strides.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::{Element, RawView, ViewLayout};
use crate::{Device, Error};

/// Elements on a device that are only read. It has up to 6 axes.
///
/// Making a view from another costs nothing: it neither copies nor allocates.
#[derive(Clone, Copy)]
pub struct DeviceView<'a, T> {
    pub(crate) raw: RawView<'a>,
    elements: PhantomData<&'a [T]>,
}

/// Elements on a device that may be written. No other view has them, and no two of them overlap.
pub struct DeviceViewMut<'a, T> {
    pub(crate) raw: RawView<'a>,
    elements: PhantomData<&'a mut [T]>,
}

macro_rules! views {
    ($($view:ident),*) => {$(
        impl<'a, T: Element> $view<'a, T> {
            /// Borrows `len` elements of another crate's memory, as a view of one axis.
            ///
            /// # Safety
            /// They are memory of `device` during `'a`, and until the work that uses the view has
            /// ended. Meanwhile nothing else writes them or, if the view is mutable, reads them.
            pub unsafe fn from_raw(device: &'a Device, address: u64, len: usize) -> Result<Self, Error> {
                let layout = ViewLayout::row_major(&[len])?;
                Ok(Self::new(RawView { device, owner: None, base: address, element: T::TYPE, layout }))
            }

            /// Returns the size of each axis.
            pub fn shape(&self) -> &[usize] {
                self.raw.layout.shape()
            }

            /// Returns the elements between neighbours along each axis.
            pub fn strides(&self) -> &[usize] {
                self.raw.layout.strides()
            }

            /// Returns the number of elements.
            pub fn len(&self) -> usize {
                self.raw.layout.len()
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Transposes each matrix: exchanges the last two axes, if there are two.
            #[must_use]
            pub fn t(self) -> Self {
                self.with(self.raw.layout.transposed())
            }

            /// Reorders the axes. The new axis `i` is the old axis `order[i]`.
            pub fn permute(self, order: impl AsRef<[usize]>) -> Result<Self, Error> {
                Ok(self.with(self.raw.layout.permute(order.as_ref())?))
            }

            /// Keeps a range of one axis.
            pub fn slice(self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self, Error> {
                Ok(self.with(self.raw.layout.slice(axis, range)?))
            }

            /// Keeps every `step`th index of one axis, from the first on.
            pub fn step_by(self, axis: usize, step: usize) -> Result<Self, Error> {
                Ok(self.with(self.raw.layout.step_by(axis, step)?))
            }

            /// Keeps one index of an axis, and removes the axis.
            pub fn select(self, axis: usize, index: usize) -> Result<Self, Error> {
                Ok(self.with(self.raw.layout.select(axis, index)?))
            }

            /// Adds an axis of size 1, along which a product can broadcast.
            pub fn insert_axis(self, axis: usize) -> Result<Self, Error> {
                Ok(self.with(self.raw.layout.insert_axis(axis)?))
            }

            /// Gives the elements another shape, in the same row-major order. It can always split
            /// an axis, but fails to merge axes whose strides would need a copy.
            pub fn reshape(self, shape: impl AsRef<[usize]>) -> Result<Self, Error> {
                Ok(self.with(self.raw.layout.reshape(shape.as_ref())?))
            }

            pub(super) fn new(raw: RawView<'a>) -> Self {
                $view { raw, elements: PhantomData }
            }

            pub(super) fn with(&self, layout: ViewLayout) -> Self {
                Self::new(RawView { layout, ..self.raw })
            }
        }

        impl<T: Element> fmt::Debug for $view<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let (shape, strides, device) = (self.shape(), self.strides(), self.raw.device);
                write!(f, "{shape:?} of {} with the strides {strides:?} on {device}", T::TYPE)
            }
        }
    )*};
}
views!(DeviceView, DeviceViewMut);

impl<T: Element> DeviceView<'_, T> {
    /// Repeats the elements along new leading axes and along axes of size 1, as NumPy does.
    pub fn broadcast(self, shape: impl AsRef<[usize]>) -> Result<Self, Error> {
        Ok(self.with(self.raw.layout.broadcast(shape.as_ref())?))
    }

    /// Lays any shape and strides over a dense, row-major view, within its elements.
    pub fn strided(
        self,
        shape: impl AsRef<[usize]>,
        strides: impl AsRef<[usize]>,
    ) -> Result<Self, Error> {
        Ok(self.with(self.raw.layout.strided(shape.as_ref(), strides.as_ref())?))
    }
}

impl<T: Element> DeviceViewMut<'_, T> {
    /// As [`DeviceView::strided`], but each stride must step over all smaller ones.
    pub fn strided(
        self,
        shape: impl AsRef<[usize]>,
        strides: impl AsRef<[usize]>,
    ) -> Result<Self, Error> {
        let layout = self.raw.layout.strided(shape.as_ref(), strides.as_ref())?;
        Ok(self.with(layout.distinct()?))
    }

    /// Splits an axis before `index`, so that one part can be read while the other is written.
    pub fn split_at(self, axis: usize, index: usize) -> Result<(Self, Self), Error> {
        let layout = self.raw.layout;
        let (before, after) = (layout.slice(axis, ..index)?, layout.slice(axis, index..)?);
        Ok((self.with(before), self.with(after)))
    }

    /// Borrows the elements for reading.
    pub fn view(&self) -> DeviceView<'_, T> {
        DeviceView::new(self.raw)
    }

    /// Borrows the elements for writing, so that this view can be used again afterwards.
    pub fn view_mut(&mut self) -> DeviceViewMut<'_, T> {
        DeviceViewMut::new(self.raw)
    }
}

impl<'a, T: Element> From<&DeviceView<'a, T>> for DeviceView<'a, T> {
    fn from(view: &DeviceView<'a, T>) -> Self {
        *view
    }
}

impl<'a, T: Element> From<&'a DeviceViewMut<'_, T>> for DeviceView<'a, T> {
    fn from(view: &'a DeviceViewMut<'_, T>) -> Self {
        view.view()
    }
}

impl<'a, T: Element> From<&'a mut DeviceViewMut<'_, T>> for DeviceViewMut<'a, T> {
    fn from(view: &'a mut DeviceViewMut<'_, T>) -> Self {
        view.view_mut()
    }
}
