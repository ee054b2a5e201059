//! `tensile tune`, also installed as `Tensile`.

mod upstream;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Parser;
use tensile_rt::Epilogue;
use tensile_tune::{
    Baseline, DEFAULT_TIMEOUT, RunPacing, SearchOptions, Shard, Tuner, TuningInput, link,
};
use tensile_verify::epilogue_option;
use tensile_verify::gemm_option::GemmOption;

use crate::screen::Screen;
use crate::storage::StorageArgs;
use upstream::UpstreamTuneArgs;

const USAGE: &str = "\
tensile tune [OPTIONS] <CONFIG> <OUT>
       tensile tune [OPTIONS] <--gemm PRODUCT | --bench-log FILE> <OUT>";

/// Finds the fastest kernel for each size of a config, and writes logic and a library.
#[derive(Clone, Debug, Parser)]
#[command(name = link::TUNER, version, args_override_self = true, override_usage = USAGE)]
#[command(mut_group("storage", |group| group.requires("gemm")))]
pub struct TuneArgs {
    /// The config and the output folder; with --gemm or --bench-log, only the folder.
    #[arg(value_names = ["CONFIG", "OUT"], num_args = 1..=3, required = true, action = clap::ArgAction::Append)]
    paths: Vec<PathBuf>,
    /// hip:0, kfd:0, cuda:0, sim:gfx90a or sim:gfx90a,cus=104. [default: the GPU, else the simulator]
    #[arg(long, short, value_name = "D")]
    device: Option<String>,
    /// Tunes this GEMM, such as hhs,NT,4096,4096,1024, without a config. It may be repeated.
    #[arg(long, value_name = "TYPE,TRANS,M,N,K[,BATCH]")]
    gemm: Vec<GemmOption>,
    #[arg(long, value_name = "PARTS", requires = "gemm", value_parser = epilogue_option::parse, help = epilogue_option::HELP)]
    epilogue: Option<Epilogue>,
    #[command(flatten)]
    storage: StorageArgs,
    /// Tunes the GEMMs in a log of tensile-rt, rocBLAS, hipBLASLt or PyTorch's TunableOp, the most
    /// time-consuming first. It may be repeated.
    #[arg(long, value_name = "FILE")]
    bench_log: Vec<PathBuf>,
    /// Without a config, writes logic that this host can use. A log of hipBLASLt's implies it.
    #[arg(long = "for", value_parser = ["hipblaslt"])]
    host: Option<String>,
    /// The library whose present choice a winner must beat. [default: the default kernels]
    #[arg(long, value_name = "PATH")]
    library: Option<PathBuf>,
    /// Starts no timing after this long, and writes the winners so far. The same command continues.
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: Option<u32>,
    /// Times at most N candidates at each size: those that the model finds fastest there.
    #[arg(long, value_name = "N", value_parser = count)]
    budget: Option<NonZeroUsize>,
    /// Samples N candidates of each group. [default: all; with --budget, 2000]
    #[arg(long, value_name = "N", value_parser = count)]
    max_candidates: Option<NonZeroUsize>,
    /// Samples N sizes of each group.
    #[arg(long, value_name = "N", value_parser = count)]
    max_sizes: Option<NonZeroUsize>,
    /// On the simulator, a winner's size is cut down to N multiplications to validate it.
    #[arg(long, value_name = "N", default_value_t = SearchOptions::default().max_multiplies)]
    max_multiplies: u64,
    /// The seed of the samples and of the data.
    #[arg(long, value_name = "S", default_value_t = SearchOptions::default().seed)]
    seed: u64,
    /// Also tries the kernels that upstream's TensileCreateLibrary cannot build.
    #[arg(long)]
    all_kernels: bool,
    /// What builds the kernels. [default: builtin, and a compiler for the kernels that need one]
    #[arg(long, value_parser = ["builtin", "toolchain"])]
    backend: Option<String>,
    /// Replaces values of the config's GlobalParameters. It takes all words up to the next option.
    #[arg(long, value_name = "KEY=VALUE", num_args = 1..)]
    global_parameters: Vec<String>,
    /// Times only the Kth of N shards of the candidates. `tensile merge` joins them.
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Stops a candidate that runs this long on a GPU at one size.
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT.as_secs() as u32, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Starts from scratch instead of resuming an interrupted run.
    #[arg(long)]
    fresh: bool,
    /// Prints why candidates are rejected.
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    upstream: UpstreamTuneArgs,
}

fn count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give a number from 1 up")
}

/// Serves a tuner that started this process, or tunes if the program was called as `Tensile`.
pub fn run_if_called() -> Option<Result<()>> {
    let tune = || link::is_called_as(link::TUNER).then(|| TuneArgs::parse().run());
    tensile_tune::serve_if_called().or_else(tune)
}

impl TuneArgs {
    /// Tunes, and prints the progress and the results.
    pub fn run(self) -> Result<()> {
        let has_gemms = !self.gemm.is_empty() || !self.bench_log.is_empty();
        let upstream = self.upstream;
        let (input, out) = match (&self.paths[..], has_gemms) {
            ([config, sizes @ .., out], false) if upstream.alternate_format && sizes.len() < 2 => (
                TuningInput::Alternate(config.clone(), sizes.first().cloned()),
                out,
            ),
            ([config, out], false) => (TuningInput::Config(config.clone()), out),
            ([out], true) => {
                let gemms = self.gemm.iter().map(|gemm| self.storage.apply(gemm));
                let gemms = gemms.collect::<Result<_>>()?;
                let logs = self.bench_log;
                let epilogue = self.epilogue.unwrap_or_default();
                anyhow::ensure!(
                    epilogue.gate.is_none(),
                    "only default kernels have the gate, so a gated product cannot be tuned"
                );
                let epilogue = epilogue.into();
                (
                    TuningInput::Gemms {
                        gemms,
                        epilogue,
                        logs,
                    },
                    out,
                )
            }
            ([_], false) => {
                bail!("give a config and an output folder, or --gemm or --bench-log and a folder")
            }
            _ => bail!(
                "give one config and the output folder; with --gemm or --bench-log, only the folder"
            ),
        };
        let library = self.library.map(std::path::absolute).transpose()?;
        let seconds = |count: u32| Duration::from_secs(count.into());
        let tuner = Tuner {
            input,
            is_for_hipblaslt: self.host.is_some(),
            out: out.clone(),
            device: self.device,
            limits: SearchOptions {
                budget: self.budget,
                max_candidates: self.max_candidates,
                max_sizes: self.max_sizes,
                max_multiplies: self.max_multiplies,
                seed: self.seed,
                all_kernels: self.all_kernels,
                backend: self.backend,
                global_parameters: upstream
                    .global_parameters()
                    .chain(self.global_parameters)
                    .collect(),
                baseline: library.map_or(Baseline::Defaults, Baseline::Library),
                compiler: upstream.cxx_compiler,
            },
            shard: self.shard,
            pacing: RunPacing {
                timeout: seconds(self.timeout),
                time_limit: self.time_limit.map(seconds),
                lock: upstream.client_lock,
            },
            fresh: self.fresh || upstream.no_cache,
            verbose: self.verbose || upstream.debug,
        };
        let screen = Screen::new(false);
        let summary = tuner.run(&|event| screen.show(event))?;
        self.shard
            .map_or_else(|| summary.require_winners(), |_| Ok(()))
    }
}
