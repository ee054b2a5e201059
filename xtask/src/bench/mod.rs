//! The parts of `cargo xtask bench`.

mod build;
mod cuda;
mod fusion;
mod matmul;
mod quantised;
mod ranking;
mod runtime;
mod selection;
mod simulator;
mod timing;
mod tuning;

#[derive(clap::Subcommand)]
pub enum BenchPart {
    /// The time, memory and size of builds.
    Build(build::BuildBenchArgs),
    /// A library's speed on an NVIDIA GPU, compared with cuBLAS and `torch.einsum`.
    Cuda(cuda::CudaBenchArgs),
    /// The modelled gain from fused epilogues and Stream-K. Fails if either gains nothing.
    Fusion,
    /// The host's time and allocations for a repeated call of the typed API.
    Matmul,
    /// A layer's speed with quantised weights: modelled, or measured against cuBLAS and PyTorch.
    Quantised(quantised::QuantisedBenchArgs),
    /// How often the closed form names the tile that AMD measured to be fastest.
    Ranking(ranking::RankingArgs),
    /// The host's time to select a solution and pack its launches.
    Runtime(runtime::RuntimeBenchArgs),
    /// How near the default kernels and the choice among them come to the best, at fresh sizes.
    Selection(selection::SelectionArgs),
    /// The simulator's speed on one core, with the checks on.
    Simulator,
    /// A program's calls on a GPU before and after both ways of tuning. Fails if one gets slower.
    Tuning(tuning::TuningBenchArgs),
}

impl BenchPart {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Build(command) => command.run(),
            Self::Cuda(command) => command.run(),
            Self::Fusion => fusion::run(),
            Self::Matmul => matmul::run(),
            Self::Quantised(command) => command.run(),
            Self::Ranking(command) => command.run(),
            Self::Runtime(command) => command.run(),
            Self::Selection(command) => command.run(),
            Self::Simulator => simulator::run(),
            Self::Tuning(command) => command.run(),
        }
    }
}
