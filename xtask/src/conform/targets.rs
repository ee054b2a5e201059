//! `conform targets`: checks that each set of rocBLAS's logic builds for every target, and that the
//! library has every solution whose types the target supports.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use tensile_build::Backend;
use tensile_build::folder::IndexLayout;
use tensile_core::{Abi, DataType, InputRounding, ProblemType, Processor, Target};
use tensile_logic::Logic;

use crate::support::{CheckOptions, CheckTally, corpus, library};

#[derive(clap::Args)]
pub struct TargetsArgs {
    #[command(flatten)]
    options: CheckOptions,
    /// Builds only these, each by itself. [default: every processor, with its xnack variants]
    #[arg(long, value_delimiter = ',')]
    target: Vec<Target>,
}

pub fn run(args: &TargetsArgs) -> Result<CheckTally> {
    let builds: Vec<_> = match &args.target[..] {
        [] => Processor::ALL.iter().map(|&it| variants(it)).collect(),
        chosen => chosen.iter().map(|&target| vec![target]).collect(),
    };
    let sets = corpus::folders(&args.options)?;
    let for_each_build = |set| builds.iter().map(move |targets| (set, targets));
    let cases = sets.iter().flat_map(for_each_build).collect();
    let (mut tally, mut census) = (CheckTally::default(), SolutionCounts::default());
    for (set, targets) in args.options.draw(cases) {
        census.check_build(set, targets, &mut tally)?;
    }
    Ok(tally)
}

/// Returns a processor's xnack variants. Together they get the same assembly as the plain target.
fn variants(processor: Processor) -> Vec<Target> {
    let with = |xnack| Target::new(processor, None, xnack);
    match processor.has_xnack() {
        true => vec![with(Some(false)), with(Some(true))],
        false => vec![with(None)],
    }
}

fn check(set: &Path, targets: &[Target], expected: usize) -> Result<()> {
    let out = tempfile::tempdir()?;
    let list: Vec<_> = targets.iter().map(Target::to_string).collect();
    let mut builder = library::builder(set, list.join(";"), Backend::Builtin);
    let library = library::build(&mut builder, out.path(), IndexLayout::Lazy)?;
    for target in targets {
        ensure!(library.targets()?.contains(target), "{target} is missing");
    }
    let found = library.solutions(targets[0])?.len();
    ensure!(found == expected, "it has {found} of {expected} solutions");
    Ok(())
}

/// The problem type and the number of solutions of each file that has been read.
#[derive(Default)]
pub(super) struct SolutionCounts(BTreeMap<PathBuf, (ProblemType, Abi, usize)>);

impl SolutionCounts {
    /// Builds a set for the variants of one processor, and counts its solutions.
    pub fn check_build(
        &mut self,
        set: &Path,
        targets: &[Target],
        tally: &mut CheckTally,
    ) -> Result<()> {
        let name = set.file_name().unwrap_or_default().display();
        let list: Vec<_> = targets.iter().map(Target::to_string).collect();
        let case = format!("{name} for {}", list.join(" and "));
        let expected = self.solutions(set, targets[0].processor)?;
        let report = |_: &()| println!("ok {case}: {expected} solutions");
        tally.record(&case, check(set, targets, expected).inspect(report));
        Ok(())
    }

    /// Returns how many solutions a library for the processor must have.
    fn solutions(&mut self, set: &Path, processor: Processor) -> Result<usize> {
        let files = corpus::files_for(set, &[processor])?;
        let read = |(path, _): &(PathBuf, _)| {
            let logic = Logic::read(path)?;
            let entry = (logic.problem, logic.variant.abi, logic.solutions.len());
            Ok((path.clone(), entry))
        };
        let unread = files
            .par_iter()
            .filter(|(path, _)| !self.0.contains_key(path));
        let counted: Vec<_> = unread.map(read).collect::<Result<_>>()?;
        self.0.extend(counted);
        let counts = files.iter().map(|(path, _)| &self.0[path]);
        let kept = counts.filter(|(problem, abi, _)| !is_unsupported(processor, problem, *abi));
        Ok(kept.map(|(.., solutions)| solutions).sum())
    }
}

/// Follows `docs/targets.md`. Asking the generator instead would hide its own omissions.
fn is_unsupported(processor: Processor, problem: &ProblemType, abi: Abi) -> bool {
    let is_xf32 = problem.input_rounding == InputRounding::Xf32;
    let types = [problem.types.a, problem.types.b, problem.types.output];
    let has_float8 = types
        .into_iter()
        .chain(problem.math_types())
        .any(DataType::is_float8);
    match processor {
        Processor::Gfx950 => is_xf32 || abi == Abi::Rocblas && has_float8,
        Processor::Gfx94Generic => is_xf32 || has_float8,
        _ => false,
    }
}
