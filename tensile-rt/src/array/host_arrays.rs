//! Takes and returns the arrays and views of `ndarray`, and slices by its `s![..]`.

use ndarray::{ArrayD, ArrayRef, Dimension, SliceInfoElem};

use super::{DeviceArray, DeviceView, DeviceViewMut, Element, ViewLayout};
use crate::error::require;
use crate::{Error, Stream};

impl Stream {
    /// As [`Stream::upload`], for an array or a view of `ndarray` with any strides.
    pub fn upload_array<T: Element, D: Dimension>(
        &self,
        array: &ArrayRef<T, D>,
    ) -> Result<DeviceArray<T>, Error> {
        let dense = array.as_standard_layout();
        self.upload(dense.as_slice().unwrap_or_default(), array.shape())
    }

    /// As [`Stream::download`], into an array of `ndarray` with the view's shape.
    pub fn download_array<'a, T: Element>(
        &self,
        source: impl Into<DeviceView<'a, T>>,
    ) -> Result<ArrayD<T>, Error> {
        let source = source.into();
        let array = ArrayD::from_shape_vec(source.shape(), self.download(source)?);
        Ok(array.expect("a view has as many elements as its shape says"))
    }
}

impl<T: Element> DeviceView<'_, T> {
    /// Slices every axis as `ndarray` does with `s![..-1, 0, NewAxis, ..;2]`, but not backwards.
    pub fn slice_by(self, slices: impl AsRef<[SliceInfoElem]>) -> Result<Self, Error> {
        Ok(self.with(sliced(self.raw.layout, slices.as_ref())?))
    }
}

impl<T: Element> DeviceViewMut<'_, T> {
    /// As [`DeviceView::slice_by`].
    pub fn slice_by(self, slices: impl AsRef<[SliceInfoElem]>) -> Result<Self, Error> {
        Ok(self.with(sliced(self.raw.layout, slices.as_ref())?))
    }
}

fn sliced(mut layout: ViewLayout, slices: &[SliceInfoElem]) -> Result<ViewLayout, Error> {
    let (shape, given) = (
        layout.shape(),
        slices.iter().filter(|x| !x.is_new_axis()).count(),
    );
    require!(
        Shape,
        given == shape.len(),
        "the shape {shape:?} is sliced along {given} axes"
    );
    let place = |index: isize, size: usize| -> Result<usize, Error> {
        require!(
            OutOfBounds,
            index.unsigned_abs() <= size,
            "the index {index} lies outside an axis of {size}"
        );
        Ok(usize::try_from(index).unwrap_or(size - index.unsigned_abs()))
    };
    let mut axis = 0;
    for slice in slices {
        layout = match *slice {
            SliceInfoElem::Slice { start, end, step } => {
                require!(
                    Layout,
                    step > 0,
                    "the step is {step}, but a device's views run forwards"
                );
                let size = layout.size(axis)?;
                let (start, end) = (
                    place(start, size)?,
                    end.map_or(Ok(size), |x| place(x, size))?,
                );
                layout
                    .slice(axis, start..end.max(start))?
                    .step_by(axis, step as usize)?
            }
            SliceInfoElem::Index(index) => {
                layout.select(axis, place(index, layout.size(axis)?)?)?
            }
            SliceInfoElem::NewAxis => layout.insert_axis(axis)?,
        };
        axis += usize::from(!slice.is_index());
    }
    Ok(layout)
}
