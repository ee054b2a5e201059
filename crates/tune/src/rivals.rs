//! Builds and times the libraries whose own choice a winner must beat.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;
use tensile_build::folder::FolderOptions;
use tensile_build::{Builder, ErrorKind};
use tensile_core::ProblemType;
use tensile_core::winners::MEASURED_GAIN;
use tensile_logic::{Allowance, Rival};
use tensile_rt::{Device, Hardware, Library};

use crate::TuningCard;
use crate::bench::Setup;
use crate::config::Size;
use crate::outcome::Outcome;

/// The nanoseconds of a rival's own choice under each of [`Setup::allowances`].
pub(crate) type ChoiceTimes = [Option<u64>; 4];

/// How the rows of a size fare against one rival.
pub(crate) struct SizeVerdict {
    /// The rival's nanoseconds, for the least allowance under which a call can use a row.
    pub before: Option<u64>,
    /// Whether that is no slower.
    pub is_beaten: bool,
    /// If not, the most that a call may allow for the rows to stay ahead.
    pub ceiling: Allowance,
}

impl SizeVerdict {
    /// Each of `rows` is what it needs, and its nanoseconds.
    pub fn new(
        rows: &[(Allowance, f64)],
        rival: &ChoiceTimes,
        allowances: [Allowance; 4],
        is_modelled: bool,
    ) -> Self {
        let own = allowances.map(|allowance| {
            let usable = rows.iter().filter(|row| allowance.contains(row.0));
            usable.map(|row| row.1).reduce(f64::min)
        });
        let gain = if is_modelled { 1.0 } else { MEASURED_GAIN };
        let holds = [0, 1, 2, 3].map(|at| {
            (own[at].zip(rival[at])).is_some_and(|(own, rival)| own * gain >= rival as f64)
        });
        let least = own.iter().position(Option::is_some).unwrap_or(0);
        let ([_, by_atomics, by_workspace, by_both], mut ceiling) = (holds, Allowance::ALL);
        if !holds[least] {
            // Where it takes both to beat the rows, they keep the one that they need.
            ceiling.atomics = !(by_atomics || by_both && least == 2);
            if by_workspace || by_both && ceiling.atomics {
                ceiling.workspace = allowances[0].workspace;
            }
        }
        SizeVerdict {
            before: rival[least],
            is_beaten: holds[least],
            ceiling,
        }
    }
}

/// The rivals that have kernels for one problem type.
#[derive(Default)]
pub(crate) struct RivalLibraries {
    pub libraries: Vec<RivalLibrary>,
    _folder: Option<TempDir>,
}

pub(crate) struct RivalLibrary {
    pub rival: Rival,
    pub path: PathBuf,
    library: Library,
}

impl RivalLibraries {
    /// Opens the library that the user named.
    pub fn named(path: &Path, card: &TuningCard) -> Result<Self> {
        let named = RivalLibrary::open(Rival::Library, path.into(), card);
        Ok(RivalLibraries {
            libraries: vec![
                named.with_context(|| format!("cannot use --library {}", path.display()))?,
            ],
            _folder: None,
        })
    }

    /// Builds these rivals, on top of the builder's logic.
    pub fn build(
        mut builder: Builder,
        rivals: &[Rival],
        problem: &ProblemType,
        card: &TuningCard,
    ) -> Result<Self> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        builder
            .only_types(problem.types)
            .only_batching(problem.batching);
        let transposed = problem.as_gemm().map(|gemm| gemm.transposed);
        transposed.inspect(|&[a, b]| _ = builder.only_transposes(a, b));
        let mut libraries = Vec::new();
        // No default kernel computes another contraction.
        for &rival in rivals
            .iter()
            .filter(|&&x| transposed.is_some() || x == Rival::Logic)
        {
            let path = folder.path().join(format!("{rival:?}"));
            let options = FolderOptions {
                default_kernels: rival == Rival::RocblasDefaults,
                is_for_runtime: true,
                ..FolderOptions::default()
            };
            let built = match rival {
                Rival::Defaults => {
                    let mut builder = builder.clone();
                    if let Some(input) = problem.sparse_input() {
                        builder.sparse(input);
                    }
                    builder.create_container(&path, &|_| {})
                }
                _ => builder.create_library(&path, &options, &|_| {}),
            };
            match built {
                Ok(_) => libraries.push(RivalLibrary::open(rival, path, card)?),
                // It has nothing for this type on this card.
                Err(error) if error.kind() == ErrorKind::Logic => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(RivalLibraries {
            libraries,
            _folder: Some(folder),
        })
    }
}

impl RivalLibrary {
    fn open(rival: Rival, path: PathBuf, card: &TuningCard) -> Result<Self> {
        let library = Library::open(&path)?;
        library.sub_libraries(card.hardware.target)?;
        Ok(RivalLibrary {
            rival,
            path,
            library,
        })
    }

    /// Calls `time` for the position of each allowance. It also gets the outcome of an earlier call
    /// that had the same choice, if there was one.
    pub fn times(
        &self,
        setup: &Setup,
        hardware: &Hardware,
        (problem, size): (&ProblemType, &Size),
        mut time: impl FnMut(usize, Option<Outcome>) -> Result<Outcome>,
    ) -> Result<ChoiceTimes> {
        let (mut times, mut known) = (ChoiceTimes::default(), HashMap::new());
        for (at, allowance) in setup.allowances().into_iter().enumerate() {
            let call = setup.problem_with(problem, size, allowance);
            let plan = call.and_then(|x| self.library.plan(hardware, &x)).ok();
            let choice = plan.and_then(|x| Some((x.solution()?.index(), x.workspace_size())));
            let outcome = time(at, known.get(&choice).cloned())?;
            if let Outcome::Timed(nanoseconds) = outcome {
                times[at] = Some(nanoseconds);
            }
            known.insert(choice, outcome);
        }
        Ok(times)
    }

    /// Returns the modelled time of its choice under the allowance at this position.
    pub fn model(
        &self,
        setup: &Setup,
        model: &Device,
        (problem, size): (&ProblemType, &Size),
        allowance: usize,
    ) -> Outcome {
        let time = || {
            let call = setup.problem_with(problem, size, setup.allowances()[allowance])?;
            let plan = self.library.plan(model.hardware(), &call)?;
            setup.model(&plan, model, setup.footprint(problem, size))
        };
        time().map_or_else(Outcome::from, Outcome::timed)
    }
}
