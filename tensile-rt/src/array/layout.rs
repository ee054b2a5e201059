//! The shape and strides of a view, and how slicing, transposing and reshaping change them.
//!
//! Every change keeps a view within the elements that it had.

use std::ops::RangeBounds;

use crate::device::range_ends;
use crate::error::require;
use crate::{Error, Mistake};

/// Four batch axes, the rows and the columns.
pub(crate) const MAX_AXES: usize = 6;

/// Where a view's elements lie in its memory. Everything counts elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ViewLayout {
    rank: usize,
    shape: [usize; MAX_AXES],
    strides: [usize; MAX_AXES],
    /// The place of the first element.
    pub offset: usize,
}

impl ViewLayout {
    /// Returns the dense layout whose last axis varies fastest.
    #[inline]
    pub fn row_major(shape: &[usize]) -> Result<Self, Error> {
        let rank = shape.len();
        require!(
            TooLarge,
            rank <= MAX_AXES,
            "the shape {shape:?} has {rank} axes, and the most are {MAX_AXES}"
        );
        let mut layout = ViewLayout {
            rank,
            shape: [1; MAX_AXES],
            strides: [0; MAX_AXES],
            offset: 0,
        };
        let mut step = 1usize;
        for (axis, &size) in shape.iter().enumerate().rev() {
            (layout.shape[axis], layout.strides[axis]) = (size, step);
            step = step.saturating_mul(size.max(1));
        }
        // No element has more than 16 bytes.
        require!(
            TooLarge,
            step <= isize::MAX as usize / 16,
            "the shape {shape:?} is larger than any memory"
        );
        Ok(layout)
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape[..self.rank]
    }

    #[inline]
    pub fn strides(&self) -> &[usize] {
        &self.strides[..self.rank]
    }

    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// Returns the size and the stride of each axis.
    #[inline]
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.shape()
            .iter()
            .copied()
            .zip(self.strides().iter().copied())
    }

    /// Whether the elements follow each other without gaps, in row-major order.
    #[inline]
    pub fn is_row_major(&self) -> bool {
        let mut axes = self.axes().rev().filter(|axis| axis.0 != 1);
        let span = axes.try_fold(1, |step, (size, stride)| {
            (stride == step).then_some(step * size)
        });
        span.is_some() || self.len() == 0
    }

    #[inline]
    pub fn size(&self, axis: usize) -> Result<usize, Error> {
        let shape = self.shape();
        require!(
            OutOfBounds,
            axis < self.rank,
            "the shape {shape:?} has no axis {axis}"
        );
        Ok(shape[axis])
    }

    /// Resizes the last axis, for quantised weights, whose row has other bytes than weights.
    pub fn with_last_size(mut self, size: usize) -> Self {
        self.shape[self.rank - 1] = size;
        self
    }

    /// Exchanges the last two axes, if there are two.
    #[inline]
    pub fn transposed(mut self) -> Self {
        if let Some(rows) = self.rank.checked_sub(2) {
            self.shape.swap(rows, rows + 1);
            self.strides.swap(rows, rows + 1);
        }
        self
    }

    #[inline]
    pub fn permute(self, order: &[usize]) -> Result<Self, Error> {
        let is_order = order.len() == self.rank && (0..self.rank).all(|axis| order.contains(&axis));
        require!(
            Shape,
            is_order,
            "{order:?} does not name each axis of the shape {:?} once",
            self.shape()
        );
        let mut layout = self;
        for (axis, &old) in order.iter().enumerate() {
            (layout.shape[axis], layout.strides[axis]) = (self.shape[old], self.strides[old]);
        }
        Ok(layout)
    }

    #[inline]
    pub fn slice(mut self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self, Error> {
        let size = self.size(axis)?;
        let [start, end] = range_ends(range, |x| x.saturating_add(1));
        let (start, end) = (start.unwrap_or(0), end.unwrap_or(size));
        require!(
            OutOfBounds,
            start <= end && end <= size,
            "{start}..{end} is no range of axis {axis} of the shape {:?}",
            self.shape()
        );
        self.shape[axis] = end - start;
        if self.len() > 0 {
            self.offset += start * self.strides[axis];
        }
        Ok(self)
    }

    pub fn step_by(mut self, axis: usize, step: usize) -> Result<Self, Error> {
        let size = self.size(axis)?;
        require!(Shape, step > 0, "the step along axis {axis} is 0");
        self.shape[axis] = size.div_ceil(step);
        if step < size {
            self.strides[axis] *= step;
        }
        Ok(self)
    }

    #[inline]
    pub fn select(self, axis: usize, index: usize) -> Result<Self, Error> {
        let mut layout = self.slice(axis, index..=index)?;
        layout.shape[axis..].rotate_left(1);
        layout.strides[axis..].rotate_left(1);
        layout.rank -= 1;
        Ok(layout)
    }

    #[inline]
    pub fn insert_axis(mut self, axis: usize) -> Result<Self, Error> {
        let shape = self.shape();
        require!(
            OutOfBounds,
            axis <= self.rank,
            "the shape {shape:?} cannot get an axis {axis}"
        );
        require!(
            TooLarge,
            self.rank < MAX_AXES,
            "the shape {shape:?} has the most axes that there can be"
        );
        self.shape[axis..].rotate_right(1);
        self.strides[axis..].rotate_right(1);
        (self.shape[axis], self.strides[axis]) = (1, 0);
        self.rank += 1;
        Ok(self)
    }

    /// Gives the same elements another shape, in the same row-major order.
    #[inline]
    pub fn reshape(self, shape: &[usize]) -> Result<Self, Error> {
        let (mut layout, own) = (self.with_shape(shape)?, self.shape());
        require!(
            Shape,
            layout.len() == self.len(),
            "the shapes {own:?} and {shape:?} differ in their number of elements"
        );
        let mut old = self.axes().rev().filter(|axis| axis.0 != 1);
        // The evenly spaced elements that the new axes have not yet used.
        let (mut left, mut stride) = (1usize, 1);
        for axis in (0..layout.rank).rev().filter(|_| self.len() > 0) {
            while !left.is_multiple_of(shape[axis]) {
                match old.next() {
                    Some(next) if left == 1 => (left, stride) = next,
                    Some((size, outer)) if outer == stride * left => left *= size,
                    _ => {
                        let strides = self.strides();
                        let reason = format!(
                            "a view of the shape {own:?} with the strides {strides:?} cannot take the shape {shape:?}; copy it first"
                        );
                        return Err(Error::invalid(Mistake::Layout, reason));
                    }
                }
            }
            layout.strides[axis] = stride;
            (left, stride) = (left / shape[axis], stride * shape[axis]);
        }
        Ok(layout)
    }

    /// Repeats the elements along new leading axes and along axes of size 1, as NumPy does.
    #[inline]
    pub fn broadcast(self, shape: &[usize]) -> Result<Self, Error> {
        let (mut layout, own) = (self.with_shape(shape)?, self.shape());
        let mut pairs = own.iter().rev().zip(shape.iter().rev());
        let fits = self.rank <= layout.rank && pairs.all(|(own, size)| own == size || *own == 1);
        require!(
            Shape,
            fits,
            "the shape {own:?} does not broadcast to {shape:?}"
        );
        layout.strides = [0; MAX_AXES];
        for (stride, (size, own)) in layout.strides[shape.len() - self.rank..]
            .iter_mut()
            .zip(self.axes())
        {
            *stride = if size == 1 { 0 } else { own };
        }
        Ok(layout)
    }

    /// Lays any shape and strides over the elements of a dense layout.
    pub fn strided(self, shape: &[usize], strides: &[usize]) -> Result<Self, Error> {
        let (mut layout, len) = (self.with_shape(shape)?, self.len());
        require!(
            Layout,
            self.is_row_major(),
            "only a dense, row-major view takes new strides"
        );
        require!(
            Shape,
            strides.len() == shape.len(),
            "the shape {shape:?} does not match the strides {strides:?}"
        );
        if layout.len() > 0 {
            for axis in (0..layout.rank).filter(|&axis| shape[axis] > 1) {
                layout.strides[axis] = strides[axis];
            }
            let reaches = layout
                .axes()
                .map(|(size, stride)| stride.saturating_mul(size - 1));
            require!(
                OutOfBounds,
                reaches.fold(0, usize::saturating_add) < len,
                "the shape {shape:?} with the strides {strides:?} does not lie within {len} elements"
            );
        }
        Ok(layout)
    }

    /// Checks that each stride steps over all smaller ones, so that no two elements share a place.
    pub fn distinct(self) -> Result<Self, Error> {
        let mut span = 1;
        for axis in self.by_stride().filter(|_| self.len() > 0) {
            require!(
                Layout,
                self.strides[axis] >= span,
                "the elements of an output must not overlap, but its shape is {:?} and its strides are {:?}",
                self.shape(),
                self.strides()
            );
            span += self.strides[axis] * (self.shape[axis] - 1);
        }
        Ok(self)
    }

    /// Returns the layout that has the same order of axes and the same broadcasts, but no gaps, and
    /// the number of elements that it spans.
    pub fn compact(self) -> (Self, usize) {
        let (mut layout, mut span) = (ViewLayout { offset: 0, ..self }, 1);
        for axis in self.by_stride().filter(|&axis| self.strides[axis] != 0) {
            layout.strides[axis] = span;
            span *= self.shape[axis];
        }
        (layout, span)
    }

    /// Returns the axes that are longer than 1, the one with the smallest stride first.
    pub fn by_stride(&self) -> impl Iterator<Item = usize> {
        let mut order: [usize; MAX_AXES] = std::array::from_fn(|axis| axis);
        order.sort_unstable_by_key(|&axis| self.strides[axis]);
        order
            .into_iter()
            .filter(|&axis| axis < self.rank && self.shape[axis] > 1)
    }

    /// Returns the place of each element, in row-major order.
    pub fn places(self) -> impl Iterator<Item = usize> {
        let (mut index, mut place) = ([0; MAX_AXES], self.offset);
        (0..self.len()).map(move |_| {
            let own = place;
            for axis in (0..self.rank).rev() {
                if index[axis] + 1 < self.shape[axis] {
                    (index[axis], place) = (index[axis] + 1, place + self.strides[axis]);
                    break;
                }
                (index[axis], place) = (0, place - index[axis] * self.strides[axis]);
            }
            own
        })
    }

    #[inline]
    fn with_shape(&self, shape: &[usize]) -> Result<Self, Error> {
        Ok(ViewLayout {
            offset: self.offset,
            ..Self::row_major(shape)?
        })
    }
}
