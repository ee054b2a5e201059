//! `conform rocr`: AMD's runtime shows that the stand-in driver is faithful, and is then the model for
//! what a `kfd:` device hands to the driver and to the GPU.

mod compare;
pub mod job;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tensile_core::{Family, Processor};
use tensile_sim_kfd::{DriverLog, StandInDriver};

use crate::support::debian::{LIBRARIES, LOADER, Packages};
use crate::support::{CheckOptions, CheckTally, tools};
use crate::with_driver::{DRIVER_CARDS, run_cleanly};
use job::DriverJob;

/// The interface of Linux 6.12, which demands exact sizes and does not publish them.
const OLD_VERSION: u32 = 17;

#[derive(clap::Args)]
pub struct RocrArgs {
    #[command(flatten)]
    options: CheckOptions,
    /// The cards.
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_values_t = DRIVER_CARDS)]
    target: Vec<Processor>,
    /// Prints every field of both runtimes, with the reason for each difference.
    #[arg(long)]
    verbose: bool,
}

pub fn run(arguments: &RocrArgs) -> Result<CheckTally> {
    let (scratch, mut tally) = (tempfile::tempdir()?, CheckTally::default());
    let root = Packages::Rocr.unpack()?;
    let libraries = root.join(LIBRARIES);
    let program = compile(&root, &libraries, scratch.path())?;
    let mut comparison = compare::LogComparison::default();
    for card in arguments.options.draw(arguments.target.clone()) {
        let folder = scratch.path().join(card.name());
        let job = DriverJob::write(&folder, card, &mut arguments.options.rng())?;
        let mut amds = Command::new(libraries.join(LOADER));
        amds.arg("--library-path")
            .args([&libraries, &program])
            .args(&job.arguments);
        let mut ours = Command::new(std::env::current_exe()?);
        ours.args(["conform", "kfd-job"]).arg(&folder);
        let mut driver = StandInDriver::new([card]);
        driver.is_logged = true;
        let multiply =
            |driver: &StandInDriver, command: &mut Command| -> Result<(Vec<u8>, DriverLog)> {
                let _ = fs::remove_file(folder.join("product"));
                let run = run_cleanly(driver, command.current_dir(&folder).env_clear())?;
                ensure!(
                    fs::read(folder.join("product"))? == job.product,
                    "the product is wrong"
                );
                Ok((run.output.stdout, run.log))
            };
        let mut old = driver.clone();
        old.minor_version = OLD_VERSION;
        // Each runtime knows one size of gfx1151's registers, and each driver takes only one of those.
        let drivers = match card {
            Processor::Gfx1151 => vec![[&old, &driver]],
            _ => vec![[&driver; 2], [&old; 2]],
        };
        for [amds_driver, our_driver] in drivers {
            let case = format!("{card} on version 1.{}", our_driver.minor_version);
            // ROCr's copy kernel rewrites a lane mask sooner than LLVM allows on gfx11.
            let mut amds_driver = amds_driver.clone();
            amds_driver.allows_own_hazards = card.family() == Family::Rdna3;
            let (amds, ours) = (
                multiply(&amds_driver, &mut amds),
                multiply(our_driver, &mut ours),
            );
            tally.record(format_args!("ROCr, {case}"), amds.as_ref().map(drop));
            tally.record(format_args!("kfd:0, {case}"), ours.as_ref().map(drop));
            if let (Ok(amds), Ok(ours)) = (amds, ours) {
                let targets = (amds.0 == ours.0)
                    .then_some(())
                    .ok_or("they name different targets");
                tally.record(&case, targets);
                tally.record(
                    &case,
                    comparison.add(&amds.1, &ours.1, card, arguments.verbose),
                );
            }
        }
    }
    println!("{comparison}");
    if arguments.target == DRIVER_CARDS && arguments.options.sample.is_none() {
        tally.record("the list of differences", comparison.check_list());
    }
    Ok(tally)
}

fn compile(root: &Path, libraries: &Path, folder: &Path) -> Result<PathBuf> {
    let (source, program) = (folder.join("job.c"), folder.join("job"));
    fs::write(&source, include_str!("job.c"))?;
    let mut cc = Command::new("cc");
    cc.args(["-Wall", "-Werror", "-o"])
        .args([&program, &source]);
    cc.arg("-idirafter").arg(root.join("usr/include"));
    // What the library itself imports is in sid's C library, which only the run uses.
    cc.arg(libraries.join("libhsa-runtime64.so.1"))
        .arg("-Wl,--allow-shlib-undefined");
    tools::run(&mut cc).map(|_| program)
}
