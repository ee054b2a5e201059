//! Loads the installed rocBLAS, so that its speed can stand beside ours.

use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use libloading::Library;
use tensile_core::DataType;
use tensile_rt::tools::hip_runtime;
use tensile_rt::{Device, Error};
use tensile_verify::Number;
use tensile_verify::gemm_option::GemmOption;

type RocblasHandle = *mut c_void;
/// `rocblas_gemm_ex`. Each matrix is an address, a type and a leading dimension.
#[rustfmt::skip]
type GemmEx = unsafe extern "C" fn(
    RocblasHandle, c_int, c_int, c_int, c_int, c_int, *const u8, u64, c_int, c_int, u64, c_int, c_int,
    *const u8, u64, c_int, c_int, u64, c_int, c_int, c_int, c_int, i32, u32,
) -> c_int;

/// `rocblas_operation_none`, which `rocblas_operation_transpose` follows.
const NOT_TRANSPOSED: c_int = 111;

/// rocBLAS on one device's default stream. It stays loaded until the process ends.
pub(super) struct Rocblas {
    handle: RocblasHandle,
    gemm_ex: GemmEx,
}

/// Returns the files that may be the rocBLAS of the loaded HIP. Any other would bring a second HIP.
fn candidates() -> Result<[PathBuf; 2]> {
    let (hip, [major, _]) = hip_runtime()?;
    let name = match cfg!(windows) {
        true => "rocblas.dll".into(),
        false => format!("librocblas.so.{}", major - 2),
    };
    Ok([hip.with_file_name(&name), name.into()])
}

fn type_number(data_type: DataType) -> Result<c_int> {
    Ok(match data_type {
        DataType::F16 => 150,
        DataType::F32 => 151,
        DataType::F64 => 152,
        DataType::I8 => 160,
        DataType::I32 => 162,
        DataType::Bf16 => 168,
        other => bail!("rocblas_gemm_ex has no type {other}"),
    })
}

impl Rocblas {
    /// Opens `file`, or else the rocBLAS that belongs to the loaded HIP.
    pub fn open(file: Option<&Path>, device: &Device) -> Result<Self> {
        let [beside_hip, by_name] = candidates()?;
        let file = file.unwrap_or(if beside_hip.is_file() {
            &beside_hip
        } else {
            &by_name
        });
        let name = device.to_string();
        super::hip::select_device(
            name.strip_prefix("hip:")
                .context("it needs a hip: device")?
                .parse()?,
        )?;
        let mut handle = std::ptr::null_mut();
        // SAFETY: a library of this name, or the user's choice, is rocBLAS, whose functions have these types.
        unsafe {
            let library = Box::leak(Box::new(Library::new(file)?));
            let create = library.get::<unsafe extern "C" fn(*mut RocblasHandle) -> c_int>(
                b"rocblas_create_handle",
            )?;
            let status = create(&mut handle);
            ensure!(
                status == 0,
                "rocblas_create_handle fails with status {status}"
            );
            Ok(Rocblas {
                handle,
                gemm_ex: *library.get(b"rocblas_gemm_ex")?,
            })
        }
    }

    /// Returns the call that queues `D = A * B` on the A, B, C and D that `addresses` gives each time.
    ///
    /// # Safety
    ///
    /// Those are dense matrices of this GEMM, which has one batch entry, on the device.
    pub unsafe fn gemm(
        &self,
        gemm: &GemmOption,
        addresses: impl Fn() -> [u64; 4],
    ) -> Result<impl Fn() -> Result<(), Error>> {
        let types = gemm.problem_type.types;
        let [input, output, compute] = [types.a, types.output, types.compute].map(type_number);
        let (input, output, compute) = (input?, output?, compute?);
        let [m, n, _, k] = gemm.sizes.map(|size| size as c_int);
        let transposed = gemm
            .problem_type
            .as_gemm()
            .context("it is no GEMM")?
            .transposed;
        let [op_a, op_b] = transposed.map(|x| NOT_TRANSPOSED + c_int::from(x));
        let (lda, ldb) = (
            if transposed[0] { k } else { m },
            if transposed[1] { n } else { k },
        );
        let (number, mut one, zero) = (Number::require(types.compute)?, [0u8; 8], [0u8; 8]);
        number.write(1.0, &mut one[..number.size()]);
        let (gemm_ex, handle) = (self.gemm_ex, self.handle);
        Ok(move || {
            let [a, b, c, d] = addresses();
            // SAFETY: the caller guarantees the matrices, and the scalars have the compute type.
            #[rustfmt::skip]
            let status = unsafe {
                gemm_ex(
                    handle, op_a, op_b, m, n, k, one.as_ptr(), a, input, lda, b, input, ldb,
                    zero.as_ptr(), c, output, m, d, output, m, compute, 0, 0, 0,
                )
            };
            let failure =
                || Error::InvalidCall(format!("rocblas_gemm_ex fails with status {status}").into());
            (status == 0).then_some(()).ok_or_else(failure)
        })
    }
}
