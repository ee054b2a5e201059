//! Defines the GEMM routines with BLAS's names and argument order.

use crate::{Blas, Complex32, Complex64, DeviceArray, Error, Gemm, Transpose, f16};

macro_rules! routines {
    ($($element:ty: $single:ident, $strided:ident, $batched:ident;)*) => {
        #[allow(clippy::too_many_arguments, reason = "BLAS fixes them")]
        impl Blas {$(
            #[doc = concat!("`C = alpha * op(A) * op(B) + beta * C` in `", stringify!($element), "`.")]
            pub fn $single(
                &mut self, transa: Transpose, transb: Transpose, m: usize, n: usize, k: usize,
                alpha: $element,
                a: &DeviceArray<$element>, lda: usize,
                b: &DeviceArray<$element>, ldb: usize,
                beta: $element,
                c: &mut DeviceArray<$element>, ldc: usize,
            ) -> Result<(), Error> {
                let (transposes, leading_dimensions) = ([transa, transb], [lda, ldb, ldc]);
                let gemm = Gemm { transposes, sizes: [m, n, k], leading_dimensions, alpha, beta };
                self.gemm_ex(&gemm, a, b, c)
            }

            #[doc = concat!("[`Blas::", stringify!($single), "`] on `count` matrices at fixed strides.")]
            pub fn $strided(
                &mut self, transa: Transpose, transb: Transpose, m: usize, n: usize, k: usize,
                alpha: $element,
                a: &DeviceArray<$element>, lda: usize, stride_a: usize,
                b: &DeviceArray<$element>, ldb: usize, stride_b: usize,
                beta: $element,
                c: &mut DeviceArray<$element>, ldc: usize, stride_c: usize,
                count: usize,
            ) -> Result<(), Error> {
                let (transposes, leading_dimensions) = ([transa, transb], [lda, ldb, ldc]);
                let gemm = Gemm { transposes, sizes: [m, n, k], leading_dimensions, alpha, beta };
                self.gemm_strided_batched(&gemm, count, [stride_a, stride_b, stride_c], a, b, c)
            }

            #[doc = concat!("[`Blas::", stringify!($single), "`] on lists of matrices.")]
            pub fn $batched(
                &mut self, transa: Transpose, transb: Transpose, m: usize, n: usize, k: usize,
                alpha: $element,
                a: &[DeviceArray<$element>], lda: usize,
                b: &[DeviceArray<$element>], ldb: usize,
                beta: $element,
                c: &mut [DeviceArray<$element>], ldc: usize,
            ) -> Result<(), Error> {
                let (transposes, leading_dimensions) = ([transa, transb], [lda, ldb, ldc]);
                let gemm = Gemm { transposes, sizes: [m, n, k], leading_dimensions, alpha, beta };
                self.gemm_batched(&gemm, a, b, c)
            }
        )*}
    };
}

routines! {
    f32: sgemm, sgemm_strided_batched, sgemm_batched;
    f64: dgemm, dgemm_strided_batched, dgemm_batched;
    f16: hgemm, hgemm_strided_batched, hgemm_batched;
    Complex32: cgemm, cgemm_strided_batched, cgemm_batched;
    Complex64: zgemm, zgemm_strided_batched, zgemm_batched;
}
