//! Developer commands: checks against external data, and the measurements that the docs state.

mod bench;
mod conform;
mod fuzz;
mod stand_in;
mod support;
mod with_driver;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use support::debian::{DownloadFailed, Packages};

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum XtaskCommand {
    /// Runs one check against something that we did not write.
    #[command(subcommand)]
    Conform(conform::ConformPart),
    /// Measures a figure that the docs state.
    #[command(subcommand)]
    Bench(bench::BenchPart),
    /// Unpacks all of Debian's packages that the checks need. A failed download exits with 100.
    Download,
    /// Fuzzes our readers of logic, configs, indices and code objects.
    Fuzz(fuzz::FuzzArgs),
    /// Writes the stand-in libamdhip64.so.6, for programs that are linked against HIP.
    StandIn { folder: std::path::PathBuf },
    /// Runs a program on the stand-in for Linux's amdgpu compute driver, and fails if that complains.
    WithDriver(with_driver::WithDriverArgs),
}

fn main() -> anyhow::Result<ExitCode> {
    if let Some(served) = tensile_tune::serve_if_called() {
        return served.map(|()| ExitCode::SUCCESS);
    }
    let result = match XtaskCommand::parse() {
        XtaskCommand::Conform(part) => part.run(),
        XtaskCommand::Bench(part) => part.run(),
        XtaskCommand::Download => {
            (Packages::value_variants().iter()).try_for_each(|x| x.unpack().map(drop))
        }
        XtaskCommand::Fuzz(arguments) => arguments.run(),
        XtaskCommand::StandIn { folder } => stand_in::link(&folder),
        XtaskCommand::WithDriver(arguments) => return arguments.run(),
    };
    match result {
        // The totals stay the last line.
        Err(error) if error.is::<tensile_verify::CheckFailed>() => Ok(ExitCode::FAILURE),
        Err(error) if error.is::<DownloadFailed>() => {
            eprintln!("Error: {error:#}");
            Ok(100.into())
        }
        result => result.map(|()| ExitCode::SUCCESS),
    }
}
