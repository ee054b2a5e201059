//! Builds and times the libraries whose own choice a winner must beat.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;
use tensile_build::folder::FolderOptions;
use tensile_build::{Builder, ErrorKind};
use tensile_core::ProblemType;
use tensile_core::winners::MEASURED_GAIN;
use tensile_logic::Rival;
use tensile_rt::{Device, Library};

use crate::TuningCard;
use crate::bench::Setup;
use crate::config::Size;
use crate::outcome::Outcome;

/// Whether a winner's time is short enough to displace a rival's choice.
pub(crate) fn beats(winner: f64, rival: f64, is_modelled: bool) -> bool {
    winner * if is_modelled { 1.0 } else { MEASURED_GAIN } < rival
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
                Rival::Defaults => builder.create_container(&path, &|_| {}),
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

    /// Returns the modelled time of its choice.
    pub fn model(
        &self,
        setup: &Setup,
        model: &Device,
        problem: &ProblemType,
        size: &Size,
    ) -> Outcome {
        let time = || {
            let plan = self
                .library
                .plan(model.hardware(), &setup.problem(problem, size)?)?;
            setup.model(&plan, model, setup.footprint(problem, size))
        };
        time().map_or_else(Outcome::from, Outcome::timed)
    }
}
