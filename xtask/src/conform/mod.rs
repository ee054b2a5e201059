//! The parts of `cargo xtask conform`.

mod amd_kernels;
mod commands;
mod compiled;
mod configs;
mod contractions;
mod corpus;
mod defaults;
mod encoding;
mod example;
mod float8;
mod ggml;
mod hazards;
mod hip_headers;
mod hip_source;
mod hipblaslt_replay;
mod hipblaslt_test;
mod index;
mod kernel_shapes;
mod kernel_speed;
mod launches;
mod llm;
mod llvm_hazards;
mod matrix_layouts;
mod mutants;
mod packaging;
mod quantised;
mod replay;
mod rocblas_test;
mod rocr;
mod targets;
mod timing_model;
mod toolchains;
mod triton;

use crate::support::CheckOptions;
use hipblaslt_test::{HIPBLASLT, HIPSPARSELT};

/// A part fails if it skips more than this percentage of its cases, unless it states its own.
const DEFAULT_SKIP_PERCENT: usize = 5;

#[derive(clap::Subcommand)]
pub enum ConformPart {
    /// Our file list and index files equal Debian's.
    Index(index::IndexArgs),
    /// clang 19, 22 and 23, hipcc and ccache are found and run, and their kernels are correct.
    #[command(mut_arg("data", refused))]
    Toolchains(CheckOptions),
    /// Debian's rocBLAS kernels give correct results on the strict simulator.
    AmdKernels(amd_kernels::AmdKernelsArgs),
    /// Debian's hipBLASLt kernels give correct results on the strict simulator.
    HipblasltKernels(amd_kernels::AmdKernelsArgs),
    /// Debian's hipSPARSELt kernels give correct results on the strict simulator.
    HipsparseltKernels(amd_kernels::AmdKernelsArgs),
    /// The 8-bit floats of the simulator, the reference and our kernels agree with `ml_dtypes`.
    #[command(mut_arg("data", refused))]
    Float8(CheckOptions),
    /// The host and our kernels unpack weights as `gguf` and `ml_dtypes` do.
    #[command(mut_arg("data", refused))]
    Quantised(quantised::QuantisedArgs),
    /// Triton's GEMMs for gfx950 give exact results on the strict simulator.
    #[command(mut_arg("data", refused))]
    Triton(CheckOptions),
    /// The default kernels give correct results on the strict simulator.
    #[command(mut_arg("data", refused))]
    Defaults(defaults::DefaultsArgs),
    /// Our kernels for rocBLAS's logic give correct results on the strict simulator.
    Corpus(corpus::CorpusArgs),
    /// All of hipBLASLt's logic builds, and its kernels are correct on the strict simulator.
    Hipblaslt(corpus::HipblasltArgs),
    /// All of hipSPARSELt's logic builds, and its kernels are correct on the strict simulator.
    Hipsparselt(corpus::HipblasltArgs),
    /// Each set of rocBLAS's logic builds for every target, and loses no solution.
    Targets(targets::TargetsArgs),
    /// Upstream's test configs tune to validated winners on the simulator.
    Configs(configs::ConfigsArgs),
    /// Upstream's contraction configs tune, and random contractions match a naive reference.
    Contractions(contractions::ContractionsArgs),
    /// The HIP backend and the stand-in agree with HIP's headers and its real library.
    HipHeaders(CheckOptions),
    /// The builtin backend's code objects equal LLVM's, and AMD's comgr reads them.
    Encoding(encoding::EncodingArgs),
    /// The example multiplies with kernels from rocBLAS's logic.
    Example(CheckOptions),
    /// The language model example gives the logits of the `transformers` package.
    Llm(llm::LlmArgs),
    /// The HIP templates are correct with unusual parameters, under clang and hipcc.
    #[command(mut_arg("data", refused))]
    HipSource(CheckOptions),
    /// Each kernel's disassembly agrees with its solution's instruction, tile and `DepthU`.
    KernelShapes(CheckOptions),
    /// Our kernels are as fast as AMD's in the timing model, and use no more registers or LDS.
    KernelSpeed(kernel_speed::KernelSpeedArgs),
    /// The crates can be packaged, installed, and used by a crate outside the checkout.
    #[command(mut_arg("data", refused))]
    Packaging(packaging::PackagingArgs),
    /// The shell commands of the README and the guide work. `--sample` counts pages.
    #[command(mut_arg("data", refused))]
    Commands(CheckOptions),
    /// The runtime selects the solutions and makes the launches recorded from rocBLAS.
    Launches(launches::LaunchesArgs),
    /// The real rocBLAS picks the recorded logic entries from our library, lazy and merged.
    Replay(replay::ReplayArgs),
    #[command(hide = true)]
    ReplayCaller,
    /// Debian's rocblas-test passes on our library.
    RocblasTest(rocblas_test::RocblasTestArgs),
    /// AMD's ROCr runs our kernel on the stand-in driver, and a `kfd:` device asks the same of that.
    #[command(mut_arg("data", refused))]
    Rocr(rocr::RocrArgs),
    #[command(hide = true)]
    KfdJob { folder: std::path::PathBuf },
    /// Debian's hipblaslt-test passes on our library.
    #[command(mut_arg("data", refused))]
    HipblasltTest(hipblaslt_test::HipblasltTestArgs),
    /// Debian's hipsparselt-test passes on our library.
    #[command(mut_arg("data", refused))]
    HipsparseltTest(hipblaslt_test::HipblasltTestArgs),
    /// The runtime selects the solutions and makes the launches that the real hipBLASLt does.
    #[command(mut_arg("data", refused))]
    HipblasltReplay(hipblaslt_replay::HipblasltReplayArgs),
    #[command(hide = true)]
    HipblasltCaller,
    /// The float products of ggml's tests pass on our default kernels for rocBLAS.
    #[command(mut_arg("data", refused))]
    Ggml(ggml::GgmlArgs),
    /// The simulator's hazard rules agree with LLVM's hazard pass.
    #[command(mut_arg("data", refused))]
    Hazards(CheckOptions),
    /// LLVM's wait and hazard passes add nothing to our kernels, which avoid every bug that it lists.
    LlvmHazards(llvm_hazards::LlvmHazardsArgs),
    /// C functions give the same results on the simulator as on the host. `--sample` counts builds.
    #[command(mut_arg("data", refused))]
    Compiled(CheckOptions),
    /// The simulator's matrix instructions agree with AMD's calculator, whose folder is `--data`.
    MatrixLayouts(CheckOptions),
    /// Small errors injected into passing kernels are caught. `--sample` counts kernels.
    Mutants(CheckOptions),
    /// The timing model predicts AMD's recorded speeds. `--sample` counts solutions of each target.
    TimingModel(timing_model::TimingModelArgs),
}

/// Turns `--data` into an error, for a part that has no use for it.
fn refused(data: clap::Arg) -> clap::Arg {
    let refuse = |_: &str| Err::<std::path::PathBuf, _>("this part takes no folder of cases");
    data.hide(true).value_parser(refuse)
}

impl ConformPart {
    /// Returns the percentage of its cases that a part may skip without failing.
    fn skip_percent(&self) -> usize {
        match self {
            // Each of the two suites may refuse 5% of its configs, rounded up.
            Self::Configs(_) => 10,
            // Two of its thirteen checks need the oldest Rust, whose download may fail.
            Self::Packaging(_) => 20,
            // A mutant that is not caught counts as skipped. About a sixth cannot change a result.
            Self::Mutants(_) => 30,
            // Debian leaves out the packed i8 logic, which makes almost a fifth of the files.
            Self::Index(_) => 25,
            // All kernels for gfx110x, three of its eight processors, miss a wait.
            Self::HipblasltKernels(_) => 50,
            // Nearly half of the kernels read beyond the metadata in some case.
            Self::HipsparseltKernels(_) => 60,
            // Some tables list only exact sizes, and some types cannot be asked for.
            Self::HipblasltReplay(_) => 15,
            // Some of its tests give bad arguments, and launch nothing.
            Self::HipsparseltTest(_) => 15,
            // AMD has no kernels for some of the tests' types, nor have we.
            Self::HipblasltTest(_) => 20,
            _ => DEFAULT_SKIP_PERCENT,
        }
    }

    pub fn run(self) -> anyhow::Result<()> {
        let skip_percent = self.skip_percent();
        let tally = match self {
            Self::Index(args) => index::run(&args),
            Self::Toolchains(options) => toolchains::run(&options),
            Self::AmdKernels(args) => amd_kernels::run(&args),
            Self::HipblasltKernels(args) => amd_kernels::run_hipblaslt(&args),
            Self::HipsparseltKernels(args) => amd_kernels::run_hipsparselt(&args),
            Self::Float8(options) => float8::run(&options),
            Self::Quantised(args) => quantised::run(&args),
            Self::Triton(options) => triton::run(&options),
            Self::Defaults(args) => defaults::run(&args),
            Self::Corpus(args) => corpus::run(&args),
            Self::Hipblaslt(args) => corpus::run_hipblaslt(&args),
            Self::Hipsparselt(args) => corpus::run_hipsparselt(&args),
            Self::Targets(args) => targets::run(&args),
            Self::Configs(args) => configs::run(&args),
            Self::Contractions(args) => contractions::run(&args),
            Self::HipHeaders(options) => hip_headers::run(&options),
            Self::Encoding(args) => encoding::run(&args),
            Self::Example(options) => example::run(&options),
            Self::Llm(args) => llm::run(&args),
            Self::HipSource(options) => hip_source::run(&options),
            Self::KernelShapes(options) => kernel_shapes::run(&options),
            Self::KernelSpeed(args) => kernel_speed::run(&args),
            Self::Launches(args) => launches::run(&args),
            Self::Packaging(args) => packaging::run(&args),
            Self::Commands(options) => commands::run(&options),
            Self::Replay(args) => replay::run(&args),
            Self::ReplayCaller => return replay::caller::serve(),
            Self::RocblasTest(args) => rocblas_test::run(&args),
            Self::Rocr(args) => rocr::run(&args),
            Self::KfdJob { folder } => return rocr::job::run_on_kfd(&folder),
            Self::HipblasltTest(args) => hipblaslt_test::run(&HIPBLASLT, &args),
            Self::HipsparseltTest(args) => hipblaslt_test::run(&HIPSPARSELT, &args),
            Self::HipblasltReplay(args) => hipblaslt_replay::run(&args),
            Self::HipblasltCaller => return hipblaslt_replay::caller::serve(),
            Self::Ggml(args) => ggml::run(&args),
            Self::Hazards(options) => hazards::run(&options),
            Self::LlvmHazards(args) => llvm_hazards::run(&args),
            Self::Compiled(options) => compiled::run(&options),
            Self::MatrixLayouts(options) => matrix_layouts::run(&options),
            Self::Mutants(options) => mutants::run(&options),
            Self::TimingModel(args) => timing_model::run(&args),
        };
        tally?.finish(skip_percent)
    }
}
