//! Makes calls to the real hipBLASLt. This runs in its own process, started through Debian's loader.

use anyhow::{Result, ensure};

use super::call::{LtCall, OPERANDS, WORKSPACE};
use crate::support::host::{DONE, LoadedHost};

/// `hipblasLtMatmulHeuristicResult_t` in words, and where it has the size of the workspace.
const RESULT_WORDS: usize = 7;
const WORKSPACE_WORD: usize = 3;

/// Reads one call a line from standard input. Prints `solution INDEX WORKSPACE` if it has one.
pub fn serve() -> Result<()> {
    let hipblaslt = LoadedHipblaslt(LoadedHost::open("libhipblaslt.so.1")?);
    // SAFETY: it takes nothing but the address of the handle.
    let handle = unsafe { hipblaslt.create("Create", &[]) }?;
    for line in std::io::stdin().lines() {
        if let Err(why) = hipblaslt.matmul(handle, &serde_json::from_str(&line?)?) {
            print!("{why}");
        }
        print!("{DONE}");
    }
    Ok(())
}

struct LoadedHipblaslt(LoadedHost);

impl LoadedHipblaslt {
    /// # Safety
    ///
    /// The arguments must match the function's parameters.
    unsafe fn call(&self, name: &str, arguments: &[i64]) -> Result<()> {
        // SAFETY: the caller guarantees it.
        let status = unsafe { self.0.call(&format!("hipblasLt{name}"), arguments) }?;
        ensure!(status == 0, "hipblasLt{name} gave status {status}");
        Ok(())
    }

    /// # Safety
    ///
    /// The function takes the address of a handle, and then these arguments.
    unsafe fn create(&self, name: &str, arguments: &[i64]) -> Result<i64> {
        let mut handle = 0i64;
        // SAFETY: the caller guarantees it.
        unsafe { self.call(name, &[&[&raw mut handle as i64], arguments].concat()) }?;
        Ok(handle)
    }

    fn matmul(&self, handle: i64, call: &LtCall) -> Result<()> {
        // SAFETY: these are the parameter lists of `hipblaslt.h`. What is read or written on the host
        // outlives its call, and the stand-in runs no kernel.
        unsafe {
            let set = |kind: &str, object: i64, [attribute, value, size]: [i64; 3]| {
                self.call(
                    &format!("{kind}SetAttribute"),
                    &[object, attribute, &raw const value as i64, size],
                )
            };
            let operation =
                self.create("MatmulDescCreate", &[call.compute_type, call.scale_type])?;
            call.attributes
                .iter()
                .try_for_each(|&x| set("MatmulDesc", operation, x))?;
            let mut layouts = [0; 4];
            for (layout, numbers) in layouts.iter_mut().zip(call.layouts) {
                *layout = self.create("MatrixLayoutCreate", &numbers[..4])?;
                set("MatrixLayout", *layout, [0, call.batch, 4])?;
                set("MatrixLayout", *layout, [1, numbers[4], 8])?;
            }
            let preference = self.create("MatmulPreferenceCreate", &[])?;
            set(
                "MatmulPreference",
                preference,
                [1, call.workspace as i64, 8],
            )?;

            let (mut result, mut count) = ([0u64; RESULT_WORDS], 0i32);
            let (algorithm, [a, b, c, d]) = (&raw mut result as i64, layouts);
            let arguments = [
                handle,
                operation,
                a,
                b,
                c,
                d,
                preference,
                1,
                algorithm,
                &raw mut count as i64,
            ];
            self.call("MatmulAlgoGetHeuristic", &arguments)?;
            if count == 0 {
                return Ok(());
            }
            println!("solution {} {}", result[0] as u32, result[WORKSPACE_WORD]);
            let [alpha, beta] = call
                .scalars
                .each_ref()
                .map(|x| std::ptr::from_ref(x) as i64);
            let (alpha, at) = (
                call.alpha_vector.map_or(alpha, |x| x as i64),
                OPERANDS.map(|x| x as i64),
            );
            let tensors = [
                handle, operation, alpha, at[0], a, at[1], b, beta, at[2], c, at[3], d,
            ];
            self.call(
                "Matmul",
                &[
                    &tensors[..],
                    &[algorithm, WORKSPACE as i64, call.workspace as i64, 0],
                ]
                .concat(),
            )
        }
    }
}
