//! Loads cuBLAS at run time. Its calls use the first GPU's default stream.

use std::ffi::{c_int, c_void};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use tensile_rt::{DataType, Error, Slice};

type CublasHandle = *mut c_void;
type ScalarPointer = *const c_void;
#[rustfmt::skip]
type SingleFunction = unsafe extern "C" fn(
    CublasHandle, c_int, c_int, c_int, c_int, c_int, ScalarPointer, u64, c_int, u64, c_int, ScalarPointer, u64, c_int,
) -> c_int;
#[rustfmt::skip]
type BatchedFunction = unsafe extern "C" fn(
    CublasHandle, c_int, c_int, c_int, c_int, c_int, ScalarPointer, u64, c_int, u64, u64, c_int, u64, ScalarPointer,
    u64, c_int, u64, c_int,
) -> c_int;

/// `CUBLAS_DEFAULT_MATH`, which never rounds f32 to TF32.
const EXACT: c_int = 0;

pub struct Cublas {
    library: Library,
    handle: CublasHandle,
}

impl Cublas {
    pub fn open() -> Result<Self> {
        let mut handle = std::ptr::null_mut();
        // SAFETY: a library of this name is cuBLAS, whose functions have these types.
        unsafe {
            let library = Library::new("libcublas.so")
                .context("cannot open cuBLAS; install the CUDA toolkit")?;
            let create = library
                .get::<unsafe extern "C" fn(*mut CublasHandle) -> c_int>(b"cublasCreate_v2")?;
            let set_mode = library
                .get::<unsafe extern "C" fn(CublasHandle, c_int) -> c_int>(b"cublasSetMathMode")?;
            ensure!(
                create(&mut handle) == 0 && set_mode(handle, EXACT) == 0,
                "cuBLAS does not start"
            );
            Ok(Cublas { library, handle })
        }
    }

    /// Returns the call `D = A * B` for dense matrices. The sizes are m, n, the batch count and k.
    pub fn gemm(
        &self,
        data_type: DataType,
        transposed: [bool; 2],
        sizes: [u32; 4],
    ) -> Result<CublasGemm<'_>> {
        let name = |suffix| format!("cublas{}gemm{suffix}", data_type.letter()).into_bytes();
        // SAFETY: the functions of all four types have these forms.
        let (single, batched) = unsafe {
            (
                *self.library.get(&name("_v2")[..])?,
                *self.library.get(&name("StridedBatched")[..])?,
            )
        };
        Ok(CublasGemm {
            cublas: self,
            single,
            batched,
            data_type,
            transposed,
            sizes,
        })
    }
}

pub struct CublasGemm<'a> {
    cublas: &'a Cublas,
    single: SingleFunction,
    batched: BatchedFunction,
    data_type: DataType,
    transposed: [bool; 2],
    sizes: [u32; 4],
}

impl CublasGemm<'_> {
    /// Enqueues the product of A and B into D.
    pub fn launch(&self, matrices: [Slice<'_>; 3]) -> Result<(), Error> {
        let [m, n, batch, k] = self.sizes.map(u64::from);
        let [size_a, size_b, size_d] = [m * k, k * n, m * n];
        let bytes = [size_a, size_b, size_d].map(|x| x * batch * u64::from(self.data_type.size()));
        if matrices
            .iter()
            .zip(bytes)
            .any(|(matrix, bytes)| matrix.len() < bytes)
        {
            return Err(Error::InvalidCall("a buffer is too short".into()));
        }
        let [m, n, batch, k] = self.sizes.map(|x| x as c_int);
        let ([op_a, op_b], [a, b, d]) = (
            self.transposed.map(c_int::from),
            matrices.map(|x| x.address()),
        );
        let (lda, ldb) = ([m, k][op_a as usize], [k, n][op_b as usize]);
        let one = match self.data_type.component() {
            DataType::F64 => [1f64.to_bits(), 0],
            _ => [1f32.to_bits().into(), 0],
        };
        let zero = [0u64; 2];
        let (handle, alpha, beta) = (
            self.cublas.handle,
            one.as_ptr().cast(),
            zero.as_ptr().cast(),
        );
        // SAFETY: the library is open, and the matrices are long enough.
        #[rustfmt::skip]
        let status = unsafe {
            match batch {
                1 => (self.single)(handle, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, d, m),
                _ => (self.batched)(
                    handle, op_a, op_b, m, n, k, alpha, a, lda, size_a, b, ldb, size_b, beta, d, m,
                    size_d, batch,
                ),
            }
        };
        match status {
            0 => Ok(()),
            _ => Err(Error::InvalidCall(
                format!("cuBLAS fails with status {status}").into(),
            )),
        }
    }
}
