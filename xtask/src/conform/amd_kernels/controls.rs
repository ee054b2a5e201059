//! Shows that the check can fail, by removing a kernel's waits and then its multiplies.

use anyhow::{Result, ensure};
use tensile_rt::{Solution, Target};
use tensile_sim::{Instruction, LoadedKernel};
use tensile_verify::{Failure, TestPlan, Verdict, Verifier};

use crate::support::simulator;

const NO_OPERATION: u32 = 0xbf80_0000;

/// Returns `false` if the kernel cannot serve as a control, since it does not pass as it is.
pub fn check(target: Target, solution: &Solution, seed: u64) -> Result<bool> {
    let without = |is_dropped: fn(&Instruction) -> bool, has_checks: bool| -> Result<Verdict> {
        let verifier = Verifier::open(&format!("sim:{target}"), TestPlan::Spot, seed)?;
        let cases = verifier.cases(solution);
        let mut options = simulator::one_thread();
        options.checks.hazards = false;
        options.checks.uninitialised = has_checks;
        simulator::of(verifier.device())?.intercept(move |device, kernel, launch| {
            let dropped = kernel.instructions().into_iter().filter(is_dropped);
            device.launch(&dropped.fold(kernel.clone(), blank), launch, &options)
        });
        Ok(verifier.each_case(solution, cases))
    };
    let is_fault = |verdict| match verdict {
        Verdict::Failed(failed) => Some(matches!(failed.1, Failure::Runtime(_))),
        _ => None,
    };
    if !matches!(without(|_| false, true)?, Verdict::Passed { .. }) {
        return Ok(false);
    }
    let verdict = without(|x| matches!(x.mnemonic, "s_wait_dscnt" | "s_waitcnt"), true)?;
    ensure!(
        is_fault(verdict) == Some(true),
        "the simulator does not detect the removed waits"
    );
    let verdict = without(|x| x.multiply_adds > 0, false)?;
    ensure!(
        is_fault(verdict).is_some(),
        "the removed multiplies are not detected"
    );
    Ok(true)
}

fn blank(kernel: LoadedKernel, dropped: Instruction) -> LoadedKernel {
    let padding = NO_OPERATION.to_le_bytes().repeat(dropped.bytes.len() / 4);
    kernel.patched(dropped.address, &padding)
}
