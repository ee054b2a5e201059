//! The Rust types of elements, and which of them a product combines.

use std::fmt::Debug;

use half::{bf16, f16};

use crate::DataType;

mod sealed {
    pub trait PlainData {}
}

/// The type of an array's elements. Every bit pattern is a value, and all zeros are 0.
pub trait Element: Copy + Debug + Default + Send + Sync + 'static + sealed::PlainData {
    /// The lower layer's name for the type.
    const TYPE: DataType;
}

/// Inputs of this type can give an output of type `O`.
///
/// | inputs | output | sums |
/// |---|---|---|
/// | `f16`, `bf16` | the same, or `f32` | `f32` |
/// | 8-bit floats | `f32`, `f16` or `bf16` | `f32` |
/// | `i8` | `i32` | `i32` |
/// | `f32`, `f64` and complex numbers | the same | the same |
#[diagnostic::on_unimplemented(message = "a product of `{Self}` cannot have an output of `{O}`")]
pub trait MultipliesTo<O: Element>: Element {
    /// The type of sums, and of scales.
    type Compute: Element;
}

/// A product of `T` with an output of `O` can add a bias of this type: that of its sums, or its own
/// 16-bit type.
#[diagnostic::on_unimplemented(message = "a product of `{T}` into `{O}` takes no bias of `{Self}`")]
pub trait BiasFor<T, O>: Element {}

/// `f16` and `bf16`, the activations that quantised weights multiply.
#[diagnostic::on_unimplemented(
    message = "quantised weights multiply `f16` or `bf16`, not `{Self}`"
)]
pub trait HalfFloat: Element {}

impl HalfFloat for f16 {}
impl HalfFloat for bf16 {}

/// `f16`, `bf16`, `i8` and the 8-bit floats, which a matrix with 2:4 sparsity can have.
#[diagnostic::on_unimplemented(
    message = "a sparse matrix has floats of 8 or 16 bits, or `i8`, not `{Self}`"
)]
pub trait SparseElement: Element {
    /// Returns a number that is 0 for zeros, and grows with the magnitude. It is largest for NaN.
    #[doc(hidden)]
    fn magnitude(self) -> u16;
}

macro_rules! sparse_elements {
    ($($($rust:ty),* => $magnitude:expr;)*) => {$($(
        impl SparseElement for $rust {
            fn magnitude(self) -> u16 {
                let magnitude: fn(Self) -> u16 = $magnitude;
                magnitude(self)
            }
        }
    )*)*};
}

sparse_elements! {
    f16, bf16 => |x| x.to_bits() & 0x7fff;
    i8 => |x| x.unsigned_abs().into();
    F8E4M3, F8E5M2 => |x| (x.0 & 0x7f).into();
    // Their NaN has the bits of a negative zero.
    F8E4M3Fnuz, F8E5M2Fnuz => |x| if x.0 == 0x80 { 0x80 } else { (x.0 & 0x7f).into() };
}

macro_rules! elements {
    ($($rust:ty = $name:ident),*) => {$(
        impl sealed::PlainData for $rust {}

        impl Element for $rust {
            const TYPE: DataType = DataType::$name;
        }
    )*};
}

macro_rules! products {
    ($($input:ty => $output:ty, in $compute:ty, biases [$($bias:ty),*];)*) => {$(
        impl MultipliesTo<$output> for $input {
            type Compute = $compute;
        }

        $(impl BiasFor<$input, $output> for $bias {})*
    )*};
}

macro_rules! float8s {
    ($($(#[$doc:meta])* $rust:ident = $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $rust(pub u8);

        elements!($rust = $name);
        products! {
            $rust => f32, in f32, biases [f32];
            $rust => f16, in f32, biases [f32, f16];
            $rust => bf16, in f32, biases [f32, bf16];
        }
    )*};
}

elements!(
    f32 = F32,
    f64 = F64,
    f16 = F16,
    bf16 = Bf16,
    i8 = I8,
    // The bytes of quantised weights or of metadata, which multiply nothing as they are.
    u8 = I8,
    i32 = I32
);
products! {
    f32 => f32, in f32, biases [f32];
    f64 => f64, in f64, biases [f64];
    f16 => f16, in f32, biases [f32, f16];
    f16 => f32, in f32, biases [f32, f16];
    bf16 => bf16, in f32, biases [f32, bf16];
    bf16 => f32, in f32, biases [f32, bf16];
    i8 => i32, in i32, biases [i32];
}
float8s! {
    /// The bits of OCP's 8-bit float with 4 bits of exponent, which gfx950 and gfx12 have.
    F8E4M3 = F8Ocp,
    /// The bits of OCP's 8-bit float with 5 bits of exponent.
    F8E5M2 = Bf8Ocp,
    /// The bits of gfx942's 8-bit float with 4 bits of exponent.
    F8E4M3Fnuz = F8,
    /// The bits of gfx942's 8-bit float with 5 bits of exponent.
    F8E5M2Fnuz = Bf8,
}

#[cfg(feature = "complex")]
mod complex {
    use num_complex::{Complex32, Complex64};

    use super::*;

    elements!(Complex32 = C32, Complex64 = C64);
    products! {
        Complex32 => Complex32, in Complex32, biases [];
        Complex64 => Complex64, in Complex64, biases [];
    }
}
