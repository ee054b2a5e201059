//! Copies between views and the host, in a stream's order.
//!
//! A strided view is copied as rows. Its axes cross to the host in the device's order, and the host
//! reorders them, since a device copies single elements slowly.

use super::{DeviceView, DeviceViewMut, Element, RawView, ViewLayout};
use crate::device::{CopyDirection, RowCopy};
use crate::error::require;
use crate::{Error, Stream};

/// The runtimes limit the distance between the rows of one copy.
const MAX_PITCH: usize = i32::MAX as usize;

/// The size of an axis, and its strides in bytes in the target and the source.
type CopyAxis = (usize, [usize; 2]);

impl Stream {
    /// Enqueues a copy on the device, and returns without waiting. The source is broadcast to the
    /// target's shape. It is slow unless both are contiguous along the same axis.
    pub fn copy<'a, 'b, T: Element>(
        &self,
        source: impl Into<DeviceView<'a, T>>,
        target: impl Into<DeviceViewMut<'b, T>>,
    ) -> Result<(), Error> {
        let (source, target) = (source.into().raw, target.into().raw);
        let layouts = [
            target.layout,
            source.layout.broadcast(target.layout.shape())?,
        ];
        let addresses = [
            target.start().address_on(self, "the target")?,
            source.start().address_on(self, "the source")?,
        ];
        // SAFETY: views lie in live memory, which is not freed before the stream's work has ended.
        unsafe {
            self.copy_axes(
                CopyDirection::WithinDevice,
                size_of::<T>(),
                addresses,
                layouts,
            )
        }
    }

    /// Copies elements in row-major order into a view, after the stream's work so far. It waits for
    /// this stream, and for no other.
    pub fn write<'a, T: Element>(
        &self,
        source: &[T],
        target: impl Into<DeviceViewMut<'a, T>>,
    ) -> Result<(), Error> {
        let target = target.into().raw;
        check_len(source.len(), &target.layout)?;
        let (compact, span) = target.layout.compact();
        let mut reordered = Vec::new();
        if !compact.is_row_major() {
            reordered = host_zeros(span)?;
            (compact.places().zip(source)).for_each(|(place, &x)| reordered[place] = x);
        }
        let host = if reordered.is_empty() {
            source
        } else {
            &reordered
        };
        // SAFETY: the host has the elements of the compact layout.
        unsafe {
            self.transfer(
                CopyDirection::ToDevice,
                target,
                host.as_ptr() as u64,
                compact,
            )
        }
    }

    /// Fills a slice with a view's elements in row-major order, after the stream's work so far. It
    /// waits for this stream, and for no other.
    pub fn read<'a, T: Element>(
        &self,
        source: impl Into<DeviceView<'a, T>>,
        target: &mut [T],
    ) -> Result<(), Error> {
        let source = source.into().raw;
        check_len(target.len(), &source.layout)?;
        let (compact, span) = source.layout.compact();
        let fill = |host: &mut [T]| {
            // SAFETY: the host has room for the compact layout, and any bits are an element.
            unsafe {
                self.transfer(
                    CopyDirection::ToHost,
                    source,
                    host.as_mut_ptr() as u64,
                    compact,
                )
            }
        };
        if compact.is_row_major() {
            return fill(target);
        }
        let mut reordered = host_zeros(span)?;
        fill(&mut reordered)?;
        (compact.places().zip(target)).for_each(|(place, x)| *x = reordered[place]);
        Ok(())
    }

    /// As [`Stream::read`], into a new vector.
    pub fn download<'a, T: Element>(
        &self,
        source: impl Into<DeviceView<'a, T>>,
    ) -> Result<Vec<T>, Error> {
        let source = source.into();
        let mut host = host_zeros(source.len())?;
        self.read(source, &mut host).map(|()| host)
    }

    /// Copies between a view and the host, and waits.
    ///
    /// # Safety
    /// `host` is valid for the elements of `layout`, which has the view's shape.
    unsafe fn transfer(
        &self,
        direction: CopyDirection,
        view: RawView<'_>,
        host: u64,
        layout: ViewLayout,
    ) -> Result<(), Error> {
        self.check_not_capturing("copy to or from the host")?;
        let mut addresses = [view.start().address_on(self, "the array")?, host];
        let mut layouts = [view.layout, layout];
        if direction == CopyDirection::ToHost {
            addresses.reverse();
            layouts.reverse();
        }
        // SAFETY: both sides are valid until this returns, and it waits even if a copy fails.
        let copied =
            unsafe { self.copy_axes(direction, view.element.size() as usize, addresses, layouts) };
        copied.and(self.synchronize())
    }

    /// Enqueues the copies between the target and the source, which have the same shape. An axis
    /// along which the target is broadcast is copied once.
    ///
    /// # Safety
    /// The elements of both stay valid until the copies have ended.
    unsafe fn copy_axes(
        &self,
        direction: CopyDirection,
        element: usize,
        addresses: [u64; 2],
        layouts: [ViewLayout; 2],
    ) -> Result<(), Error> {
        let target = &layouts[0];
        if target.len() == 0 {
            return Ok(());
        }
        // The first axis is the bytes of a row.
        let mut axes: Vec<CopyAxis> = vec![(element, [1; 2])];
        for axis in target
            .by_stride()
            .filter(|&axis| target.strides()[axis] != 0)
        {
            let (size, strides) = (
                target.shape()[axis],
                layouts.map(|x| x.strides()[axis] * element),
            );
            match axes.last_mut() {
                Some(inner) if inner.1.map(|stride| stride * inner.0) == strides => inner.0 *= size,
                _ => axes.push((size, strides)),
            }
        }
        let (width, _) = axes.remove(0);
        let has_pitches =
            |&nth: &usize| axes[nth].1.iter().all(|x| (width..=MAX_PITCH).contains(x));
        let longest = (0..axes.len())
            .filter(has_pitches)
            .max_by_key(|&nth| axes[nth].0);
        let (height, pitches) = longest.map_or((1, [width; 2]), |nth| axes.remove(nth));
        for mut serial in 0..axes.iter().map(|axis| axis.0).product() {
            let mut rows = RowCopy {
                direction,
                addresses,
                pitches,
                width,
                height,
            };
            for &(size, strides) in &axes {
                for (address, stride) in rows.addresses.iter_mut().zip(strides) {
                    *address += (serial % size * stride) as u64;
                }
                serial /= size;
            }
            // SAFETY: the rows hold only elements of the two layouts.
            unsafe { self.copy_rows(&rows) }?;
        }
        Ok(())
    }
}

pub(super) fn check_len(given: usize, layout: &ViewLayout) -> Result<(), Error> {
    let (shape, needed) = (layout.shape(), layout.len());
    require!(
        Shape,
        given == needed,
        "the shape {shape:?} has {needed} elements, but the slice has {given}"
    );
    Ok(())
}

fn host_zeros<T: Element>(len: usize) -> Result<Vec<T>, Error> {
    let mut host = Vec::new();
    require!(
        TooLarge,
        host.try_reserve_exact(len).is_ok(),
        "the host cannot hold {len} elements; read a part"
    );
    host.resize(len, T::default());
    Ok(host)
}
