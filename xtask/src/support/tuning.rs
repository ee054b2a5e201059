//! Sets up the tuner, and runs it on a sample of one of upstream's test configs.

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use tensile_core::Processor;
use tensile_tune::{Baseline, SearchOptions, Tuner, TuningInput, TuningSummary};

/// The folders of the test suite that hold tensor contractions instead of GEMMs.
const CONTRACTIONS: [&str; 4] = [
    "tensor_contraction",
    "multi_sum",
    "pack_tensor_dims",
    "nonbatched",
];

/// Larger problems take the simulator too long.
const MAX_MULTIPLIES: u64 = 1 << 24;

/// Whether a config is under a folder of contractions.
pub fn is_contraction(path: &Path) -> bool {
    path.iter()
        .any(|folder| CONTRACTIONS.iter().any(|name| folder == *name))
}

/// Returns a tuner for a fresh, whole run.
pub fn tuner(input: TuningInput, out: &Path, device: String, limits: SearchOptions) -> Tuner {
    Tuner {
        is_for_hipblaslt: false,
        input,
        out: out.into(),
        device: Some(device),
        limits,
        shard: None,
        pacing: Default::default(),
        fresh: true,
        verbose: false,
    }
}

/// Tunes `draws` candidates and sizes of a config on one target. A wrong result is an error.
pub fn attempt(
    path: &Path,
    target: Processor,
    seed: u64,
    draws: usize,
    backend: &str,
) -> Result<TuningSummary> {
    let out = tempfile::tempdir()?;
    let limits = SearchOptions {
        max_candidates: NonZeroUsize::new(draws.max(1)),
        max_sizes: NonZeroUsize::new(draws.max(1)),
        max_multiplies: MAX_MULTIPLIES,
        seed,
        all_kernels: true,
        backend: Some(backend.into()),
        baseline: Baseline::None,
        ..SearchOptions::default()
    };
    let input = TuningInput::Config(path.into());
    let tuner = tuner(input, out.path(), format!("sim:{target}"), limits);
    let run = std::panic::catch_unwind(|| tuner.run(&|_| {}));
    let summary = run.map_err(|_| anyhow!("on {target}: the tuner crashed"))??;
    let failures = &summary.failures;
    ensure!(failures.is_empty(), "on {target}: {}", failures.join("; "));
    Ok(summary)
}

/// Whether this is the refusal of one of upstream's two configs that give a key two values.
pub fn is_known_repeat(error: &anyhow::Error) -> bool {
    const REPEATS: [&str; 2] = [
        "fp16fp32mix.yaml:19: `NumElementsToValidate` is repeated",
        "multi_free2.yaml:39: `UseBeta` is repeated",
    ];
    REPEATS.iter().any(|x| error.to_string().starts_with(x))
}
