//! Makes the recorded calls to the real rocBLAS. This runs in its own process, started through
//! Debian's loader. The stand-in HIP runtime runs no kernels, so the addresses can be fake.

use std::collections::HashMap;
use std::ffi::c_int;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::support::host::{DONE, LoadedHost};

/// A record's `call`.
#[derive(Deserialize)]
struct ReplayCall {
    api: String,
    in_type: String,
    out_type: String,
    compute_type: String,
    trans_a: char,
    trans_b: char,
    m: i64,
    n: i64,
    k: i64,
    batch: Option<i64>,
    lda: i64,
    ldb: i64,
    ldc: i64,
    ldd: Option<i64>,
    stride_a: Option<i64>,
    stride_b: Option<i64>,
    stride_c: Option<i64>,
    stride_d: Option<i64>,
    a: String,
    b: String,
    c: String,
    d: String,
    alpha_hex: String,
    beta_hex: String,
    atomics_allowed: bool,
    flags: i64,
    user_workspace: Option<i64>,
}

const WORKSPACE: i64 = 0x5000_0000_0000;

/// Reads one call a line from standard input, and prints `status N` after each.
pub fn serve() -> Result<()> {
    let rocblas = LoadedRocblas(LoadedHost::open("librocblas.so.4")?);
    let mut handles = HashMap::new();
    for line in std::io::stdin().lines() {
        let call: ReplayCall = serde_json::from_str(&line?)?;
        let handle = match handles.get(&call.user_workspace) {
            Some(&handle) => handle,
            None => rocblas.handle(call.user_workspace)?,
        };
        handles.insert(call.user_workspace, handle);
        print!("status {}{DONE}", rocblas.gemm(handle, &call)?);
    }
    Ok(())
}

struct LoadedRocblas(LoadedHost);

impl LoadedRocblas {
    fn handle(&self, workspace: Option<i64>) -> Result<i64> {
        let mut handle = 0i64;
        // SAFETY: it takes the address of a handle.
        let status = unsafe {
            self.0
                .call("rocblas_create_handle", &[&raw mut handle as i64])
        }?;
        ensure!(status == 0, "rocblas_create_handle gave status {status}");
        if let Some(size) = workspace {
            // SAFETY: it takes a handle, a device address and a size.
            unsafe {
                self.0
                    .call("rocblas_set_workspace", &[handle, WORKSPACE, size])
            }?;
        }
        Ok(handle)
    }

    fn gemm(&self, handle: i64, call: &ReplayCall) -> Result<c_int> {
        let extended = call.api.ends_with("_ex");
        let scalars = [scalar(&call.alpha_hex)?, scalar(&call.beta_hex)?];
        let [alpha, beta] = scalars.each_ref().map(|x| std::ptr::from_ref(x) as i64);
        let matrix =
            |address: &str, data_type: &str, ld: i64, stride: Option<i64>| -> Result<Vec<i64>> {
                let mut words = vec![i64::from_str_radix(address.trim_start_matches("0x"), 16)?];
                words.extend(extended.then_some(type_number(data_type)?));
                words.push(ld);
                words.extend(stride.filter(|_| call.api.contains("strided")));
                Ok(words)
            };

        let [trans_a, trans_b] = [operation(call.trans_a)?, operation(call.trans_b)?];
        let mut arguments = vec![handle, trans_a, trans_b, call.m, call.n, call.k, alpha];
        arguments.extend(matrix(&call.a, &call.in_type, call.lda, call.stride_a)?);
        arguments.extend(matrix(&call.b, &call.in_type, call.ldb, call.stride_b)?);
        arguments.push(beta);
        arguments.extend(matrix(&call.c, &call.out_type, call.ldc, call.stride_c)?);
        if extended {
            let ldd = call.ldd.unwrap_or(call.ldc);
            arguments.extend(matrix(&call.d, &call.out_type, ldd, call.stride_d)?);
        }
        arguments.extend(call.batch.filter(|_| call.api.contains("batched")));
        if extended {
            let (compute_type, algorithm, solution) = (type_number(&call.compute_type)?, 0, 0);
            arguments.extend([compute_type, algorithm, solution, call.flags]);
        }
        // SAFETY: these are the parameter lists of `rocblas.h`. Only alpha and beta are read on
        // the host, and they outlive the call.
        unsafe {
            let atomics = call.atomics_allowed.into();
            self.0
                .call("rocblas_set_atomics_mode", &[handle, atomics])?;
            self.0.call(&call.api, &arguments)
        }
    }
}

/// Parses the bytes of a scalar into a type that is large and aligned enough for any.
fn scalar(hex: &str) -> Result<u128> {
    Ok(u128::from_str_radix(&format!("{hex:0<32}"), 16)?.swap_bytes())
}

fn operation(letter: char) -> Result<i64> {
    let position = "NTC"
        .find(letter)
        .with_context(|| format!("unknown transpose {letter}"))?;
    Ok(111 + position as i64)
}

fn type_number(name: &str) -> Result<i64> {
    Ok(match name {
        "f16" => 150,
        "f32" => 151,
        "f64" => 152,
        "c32" => 154,
        "c64" => 155,
        "i8" => 160,
        "i32" => 162,
        "bf16" => 168,
        _ => bail!("unknown type {name}"),
    })
}
