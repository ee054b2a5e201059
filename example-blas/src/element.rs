//! The Rust types of matrix elements.

use num_complex::{Complex32, Complex64};
use tensile_rt::{Element, bf16, f16};

/// The type of a matrix's elements, or of alpha and beta.
pub trait BlasElement: Element {
    /// The distance from 1 to the next number, or 0 for integers.
    const EPSILON: f64;

    /// Converts to a complex f64 without loss.
    fn widen(self) -> Complex64;

    /// Converts to a number of this type near `x`.
    fn narrow(x: Complex64) -> Self;
}

macro_rules! elements {
    ($($rust:ty, $epsilon:expr, $widen:expr, $narrow:expr;)*) => {$(
        impl BlasElement for $rust {
            const EPSILON: f64 = $epsilon;

            fn widen(self) -> Complex64 {
                let widen: fn(Self) -> _ = $widen;
                Complex64::from(widen(self))
            }

            fn narrow(x: Complex64) -> Self {
                let narrow: fn(Complex64) -> Self = $narrow;
                narrow(x)
            }
        }
    )*};
}

elements! {
    f32, f32::EPSILON as f64, f64::from, |x| x.re as f32;
    f64, f64::EPSILON, |x| x, |x| x.re;
    f16, f16::EPSILON.to_f64_const(), f64::from, |x| f16::from_f64(x.re);
    bf16, bf16::EPSILON.to_f64_const(), f64::from, |x| bf16::from_f64(x.re);
    i8, 0.0, f64::from, |x| x.re as i8;
    i32, 0.0, f64::from, |x| x.re as i32;
    Complex32, f32::EPSILON as f64,
        |x| Complex64::new(x.re.into(), x.im.into()), |x| Complex32::new(x.re as f32, x.im as f32);
    Complex64, f64::EPSILON, |x| x, |x| x;
}
