//! Makes random calls to the real hipBLASLt, and checks that our runtime chooses the same solution of the
//! same library, and launches the same kernels with the same grids and argument bytes.

mod call;
pub mod caller;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use call::{DrawnCall, WORKSPACE};
use tensile_rt::{Device, Error, Hardware, Library, Processor};

use crate::support::data;
use crate::support::debian::Packages;
use crate::support::host::{DebianHost, LAUNCH, call_outputs, card, hex, lines_after};
use crate::support::{CheckOptions, CheckTally, require_cases, tools};

/// Calls for each target.
const DEFAULT_SAMPLE: usize = 300;

#[derive(clap::Args)]
pub struct HipblasltReplayArgs {
    #[command(flatten)]
    options: CheckOptions,
    /// Makes calls only for these targets. `--sample` counts the calls of each.
    #[arg(long, value_delimiter = ',')]
    target: Vec<Processor>,
    /// A library folder, instead of Debian's.
    #[arg(long, value_name = "DIR")]
    library: Option<PathBuf>,
}

pub fn run(args: &HipblasltReplayArgs) -> Result<CheckTally> {
    let folder = std::path::absolute(
        args.library
            .clone()
            .map_or_else(data::debian_hipblaslt, Ok)?,
    )?;
    let (host, mut rng) = (DebianHost::new(Packages::Hipblaslt)?, args.options.rng());
    let mut processors: Vec<_> = Library::open(&folder)?
        .targets()?
        .iter()
        .map(|x| x.processor)
        .collect();
    processors.dedup();
    require_cases(&args.target, |processor| processors.contains(&processor))?;
    processors.retain(|x| args.target.is_empty() || args.target.contains(x));
    let mut tally = CheckTally::default();
    for processor in processors {
        let (library, device) = (Library::open(&folder)?, card(processor));
        let hardware: Hardware = device.parse()?;
        let mut files = library.sub_libraries(hardware.target)?;
        rng.shuffle(&mut files);
        let (count, mut calls) = (args.options.sample.unwrap_or(DEFAULT_SAMPLE), Vec::new());
        for file in files.iter().cycle().take(count * files.len()) {
            let solution = rng.choice(file.solutions()?);
            calls.extend(solution.and_then(|x| call::draw(x.problem_type(), &mut rng)));
            if calls.len() == count {
                break;
            }
        }
        ensure!(!calls.is_empty(), "no call was drawn for {processor}");
        let lines = calls.iter().map(|drawn| &drawn.call);
        let mut command = host.replay("hipblaslt-caller", &device, &folder, lines)?;
        command.env("TENSILE_SIM_TRACE", "arguments");
        let log = tools::transcript(command)?;
        for (drawn, output) in calls.iter().zip(call_outputs(&log)) {
            let case = format!("{processor} {}", drawn.problem);
            match output.and_then(|x| compare(x, &library, &hardware, drawn)) {
                Ok(None) => tally.pass(),
                Ok(Some(why)) => tally.skip(why),
                Err(why) => tally.fail(case, why),
            }
        }
    }
    Ok(tally)
}

/// Compares hipBLASLt's output for a call with our plan. Returns the reason if there is nothing to compare.
fn compare(
    output: &str,
    library: &Library,
    hardware: &Hardware,
    drawn: &DrawnCall,
) -> Result<Option<&'static str>> {
    let after = |start| lines_after(output, start);
    let chosen = after("solution ").find_map(|x| x.split_once(' '));
    let fits = |index: &str| -> Result<bool> {
        let fitting = library.fitting(hardware, &drawn.problem)?;
        Ok(fitting.iter().any(|x| x.index().to_string() == index))
    };
    let (plan, (index, workspace)) = match (library.plan(hardware, &drawn.problem), chosen) {
        (Err(Error::NoSolution { .. }), None) => {
            return Ok(Some("hipBLASLt finds no solution, nor do we"));
        }
        (Ok(_), None) => return Ok(Some("hipBLASLt finds no solution; we find one")),
        // It then takes any solution that fits, in the order of their addresses in memory.
        (Err(Error::NoSolution { .. }), Some((index, _))) if fits(index)? => {
            return Ok(Some("no table has a row for it"));
        }
        (Err(error), _) => bail!("hipBLASLt chose {chosen:?}, and we: {error}"),
        (Ok(plan), Some(chosen)) => (plan, chosen),
    };
    let solution = plan.solution().context("we launch nothing")?;
    ensure!(
        index == solution.index().to_string(),
        "hipBLASLt chose {index}, and we {solution:?}"
    );
    // The host has its own memory for synchronisation. Ours comes before the workspace proper.
    let own = plan.workspace_size().checked_sub(workspace.parse()?);
    let own = own.with_context(|| {
        format!(
            "hipBLASLt takes {workspace} bytes of workspace, and we {}",
            plan.workspace_size()
        )
    })?;
    let mut ours = Vec::new();
    let pointers = drawn
        .pointers
        .workspace(WORKSPACE - own, plan.workspace_size());
    plan.for_each_launch(&pointers, |x| {
        let bytes = hex(x.arguments);
        ours.push(format!("{} {:?} {:?} {bytes}", x.kernel, x.grid, x.block));
    });
    let theirs: Vec<_> = after(LAUNCH).collect();
    if output.contains("hipblasLtMatmul gave status")
        && theirs.len() + 1 == ours.len()
        && plan
            .load(&Device::open(&format!("sim:{hardware}"))?)
            .is_err()
    {
        return Ok(Some("the library lacks a helper kernel"));
    }
    ensure!(
        theirs.len() == ours.len(),
        "hipBLASLt made {} launches, and we {}: {output}",
        theirs.len(),
        ours.len()
    );
    for (theirs, ours) in theirs.into_iter().zip(ours) {
        let synchronizer = if own > 0 { WORKSPACE - own } else { 0 };
        ensure!(
            with_synchronizer(theirs, &ours, synchronizer) == ours,
            "the launches differ:\n  hipBLASLt {theirs}\n  we        {ours}"
        );
    }
    Ok(None)
}

/// Replaces the address of the host's synchronizer in a launch, where that differs from ours. It is
/// the only memory that the stand-in has allocated, at a multiple of 2^22 just above 2^42.
fn with_synchronizer(launch: &str, ours: &str, address: u64) -> String {
    let (mut launch, start) = (launch.to_owned(), launch.rfind(' ').map_or(0, |x| x + 1));
    for at in (start..launch.len().saturating_sub(15)).step_by(8) {
        let word = u64::from_str_radix(&launch[at..at + 16], 16).map_or(0, u64::swap_bytes);
        if word >> 32 == 1 << 10
            && word.trailing_zeros() >= 22
            && ours.get(at..at + 16) != launch.get(at..at + 16)
        {
            launch.replace_range(at..at + 16, &format!("{:016x}", address.swap_bytes()));
        }
    }
    launch
}
