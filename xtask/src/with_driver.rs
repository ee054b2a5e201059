//! `cargo xtask with-driver`: runs a program on the stand-in for Linux's amdgpu compute driver.

use std::ffi::OsString;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use tensile_core::Processor;
use tensile_sim_kfd::{DriverRun, StandInDriver};

/// The cards on which the checks of `kfd:` devices run.
pub const DRIVER_CARDS: [Processor; 5] = {
    use Processor::*;
    [Gfx90a, Gfx942, Gfx1100, Gfx1151, Gfx1201]
};

#[derive(clap::Args)]
pub struct WithDriverArgs {
    /// The GPUs.
    #[arg(long, value_name = "LIST", value_delimiter = ',', required = true)]
    target: Vec<Processor>,
    /// The program and its arguments.
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl WithDriverArgs {
    pub fn run(self) -> Result<ExitCode> {
        for target in &self.target {
            ensure!(
                !target.is_cuda() && !target.is_generic(),
                "{target} is no AMD card"
            );
        }
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).stdin(Stdio::inherit());
        command.stdout(Stdio::inherit()).stderr(Stdio::inherit());
        let run = StandInDriver::new(self.target).run(&mut command);
        let run = run.with_context(|| format!("cannot run {command:?}"))?;
        for complaint in &run.log.complaints {
            eprintln!("the driver: {complaint}");
        }
        Ok(match run.output.status.code() {
            Some(0) if !run.log.complaints.is_empty() => ExitCode::FAILURE,
            code => ExitCode::from(code.unwrap_or(1) as u8),
        })
    }
}

/// Runs a command that must succeed, and of which the driver must have no complaint.
pub fn run_cleanly(driver: &StandInDriver, command: &mut Command) -> Result<DriverRun> {
    let run = driver
        .run(command)
        .with_context(|| format!("cannot run {command:?}"))?;
    let (status, complaints) = (run.output.status, run.log.complaints.join("\n"));
    let printed = String::from_utf8_lossy(&run.output.stderr);
    ensure!(
        status.success() && complaints.is_empty(),
        "{command:?} ended with {status}:\n{printed}{complaints}"
    );
    Ok(run)
}
