//! Draws the same strided view of an array on the host, by `ndarray`, and on a device.

use fastrand::Rng;
use ndarray::{ArrayD, ArrayViewD, ArrayViewMutD, SliceInfoElem};
use tensile_rt::{DeviceArray, DeviceView, DeviceViewMut, Element, Stream, bf16, f16};

/// An element that converts to and from f64.
pub trait TestElement: Element {
    /// The distance from 1 to the next number.
    const STEP: f64;
    fn narrow(x: f64) -> Self;
    fn widen(self) -> f64;
}

macro_rules! test_elements {
    ($($rust:ty, $narrow:expr;)*) => {$(
        impl TestElement for $rust {
            const STEP: f64 = 1.0 / (1u64 << (<$rust>::MANTISSA_DIGITS - 1)) as f64;

            fn narrow(x: f64) -> Self {
                $narrow(x)
            }

            fn widen(self) -> f64 {
                self.into()
            }
        }
    )*};
}

test_elements! {
    f32, |x| x as f32;
    f16, f16::from_f64;
    bf16, bf16::from_f64;
}

/// An array on both sides, and the slices and the order of axes that make a view of it.
pub struct TwinView<T> {
    pub host: ArrayD<f64>,
    pub device: DeviceArray<T>,
    slices: Vec<SliceInfoElem>,
    pub order: Vec<usize>,
}

impl<T: TestElement> TwinView<T> {
    /// Makes a dense view of small multiples of a quarter, whose products are exact.
    pub fn dense(stream: &Stream, shape: &[usize], rng: &mut Rng) -> Self {
        let numbers = (0..shape.iter().product()).map(|_: usize| f64::from(rng.i8(-4..=4)) / 4.0);
        let host = ArrayD::from_shape_vec(shape, numbers.collect()).unwrap();
        TwinView {
            device: stream.upload_array(&host.mapv(T::narrow)).unwrap(),
            host,
            slices: vec![(..).into(); shape.len()],
            order: (0..shape.len()).collect(),
        }
    }

    /// Makes a view with random gaps, steps and order of axes. If it `is_row_major`, its last axis
    /// is contiguous.
    pub fn strided(stream: &Stream, shape: &[usize], is_row_major: bool, rng: &mut Rng) -> Self {
        let rank = shape.len();
        // The view's axis that each axis of the array is.
        let mut axes = Vec::from_iter(0..rank);
        let shuffled = if is_row_major { rank - 1 } else { rank };
        match rng.u8(..8) {
            0..2 => rng.shuffle(&mut axes[..shuffled]),
            2..4 if !is_row_major && rank > 1 => axes.swap(rank - 1, rank - 2),
            4 => rng.shuffle(&mut axes[..rank.saturating_sub(1)]),
            _ => {}
        }
        let (mut whole, mut slices) = (Vec::new(), Vec::new());
        for &axis in &axes {
            let may_step = !is_row_major || axis < rank - 1;
            let step = 1 + usize::from(may_step && rng.u8(..10) == 0);
            let [start, after] = [(); 2].map(|()| usize::from(rng.u8(..6) == 0));
            let end = start + shape[axis] * step;
            whole.push(end + after);
            let (start, end, step) = (start as isize, Some(end as isize), step as isize);
            slices.push(SliceInfoElem::Slice { start, end, step });
        }
        let order = (0..rank).map(|axis| axes.iter().position(|&x| x == axis).unwrap());
        TwinView {
            slices,
            order: order.collect(),
            ..Self::dense(stream, &whole, rng)
        }
    }

    pub fn on_host(&self) -> ArrayViewD<'_, f64> {
        self.host
            .slice(&self.slices[..])
            .permuted_axes(&self.order[..])
    }

    pub fn on_host_mut(&mut self) -> ArrayViewMutD<'_, f64> {
        self.host
            .slice_mut(&self.slices[..])
            .permuted_axes(&self.order[..])
    }

    pub fn view(&self) -> DeviceView<'_, T> {
        let sliced = self.device.view().slice_by(&self.slices).unwrap();
        sliced.permute(&self.order).unwrap()
    }

    pub fn view_mut(&mut self) -> DeviceViewMut<'_, T> {
        let sliced = self.device.view_mut().slice_by(&self.slices).unwrap();
        sliced.permute(&self.order).unwrap()
    }

    /// Compares the whole array, so also what lies outside the view. An element may be off by its
    /// own rounding, and by `slack` times its size or 1.
    #[track_caller]
    pub fn assert_same(&self, slack: f64, case: &str) {
        let found = self.device.to_vec().unwrap();
        for (place, (found, &expected)) in found.iter().zip(&self.host).enumerate() {
            let bound = T::STEP * expected.abs() + slack * expected.abs().max(1.0);
            let is_near = (found.widen() - expected).abs() <= bound;
            assert!(
                is_near,
                "element {place} is {found:?}, not {expected}: {case}"
            );
        }
    }
}
