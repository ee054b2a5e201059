//! `tensile build`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use tensile_build::Operand;
use tensile_build::folder::{FolderOptions, IndexLayout};
use tensile_build::{Backend, Builder, WeightFormat};
use tensile_verify::gemm_option::{GemmOption, sparse_input};

use crate::console::Console;

/// Builds a library of default kernels, with any logic on top, as a build script does.
#[derive(Clone, Debug, clap::Args)]
pub struct BuildArgs {
    /// The container to write or, for AMD's libraries, the folder in which the library goes to OUT/library.
    out: PathBuf,
    /// The targets, such as 'gfx1100' or 'gfx1030;gfx90a:xnack-'. [default: GPU_TARGETS]
    #[arg(long, value_name = "LIST")]
    target: Vec<String>,
    /// A logic file, or a folder of them.
    #[arg(long, value_name = "PATH")]
    logic: Vec<PathBuf>,
    /// A file of winners that a program tuned at first use.
    #[arg(long, value_name = "FILE")]
    winners: Vec<PathBuf>,
    /// The library that will launch the kernels.
    #[arg(long = "for", value_enum, ignore_case = true, default_value = "rt")]
    consumer: ConsumerArg,
    /// Builds only these types, written as in `--gemm`: s, d, c, z, h, hhs, bbs, i8 and so on.
    #[arg(long, value_name = "TYPES", value_delimiter = ',', value_parser = element_types)]
    only_types: Vec<tensile_build::ElementTypes>,
    /// Adds default kernels for types that do not have them anyway.
    #[arg(long, value_name = "TYPES", value_delimiter = ',', value_parser = element_types)]
    add_types: Vec<tensile_build::ElementTypes>,
    /// Adds kernels for weights in these formats, such as int4, q8_0 or mxfp4.
    #[arg(long, value_name = "FORMATS", value_delimiter = ',')]
    weights: Vec<WeightFormat>,
    /// Adds kernels for experts with f16 and bf16 weights. Quantised weights have them anyway.
    #[arg(long)]
    experts: bool,
    /// Adds kernels in which these inputs have 2:4 sparsity: A, B or both.
    #[arg(long, value_name = "INPUTS", value_delimiter = ',', value_parser = sparse_input)]
    sparse: Vec<Operand>,
    /// Builds only the logic.
    #[arg(long, requires = "logic")]
    no_default_kernels: bool,
    /// builtin or toolchain. [default: builtin, and a compiler for the kernels that need one]
    #[arg(long)]
    backend: Option<Backend>,
    /// Leaves out the solutions that cannot be built, and lists them.
    #[arg(long)]
    keep_going: bool,
    /// Threads, at most one for each core.
    #[arg(long, short)]
    jobs: Option<usize>,
    /// 0: only warnings; 1: also progress and a summary; 2: also files and compilers.
    #[arg(long, short, value_name = "LEVEL", default_value_t = 1)]
    verbose: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum ConsumerArg {
    /// tensile-rt, which opens the container.
    Rt,
    /// rocBLAS, whose ROCBLAS_TENSILE_LIBPATH names OUT/library.
    Rocblas,
    /// hipBLASLt, whose HIPBLASLT_TENSILE_LIBPATH names OUT/library.
    Hipblaslt,
    /// hipSPARSELt, whose ROCSPARSELT_TENSILE_LIBPATH names OUT/library.
    Hipsparselt,
}

fn element_types(name: &str) -> Result<tensile_build::ElementTypes, String> {
    let gemm: GemmOption = format!("{name},NN,1,1,1").parse()?;
    Ok(gemm.problem_type.types)
}

/// A build replaces the library of its cards, and the host that the old one was for would then fail.
fn refuse_other_host(library: &Path, host: ConsumerArg) -> Result<()> {
    let entries = std::fs::read_dir(library).into_iter().flatten().flatten();
    let names = Vec::from_iter(entries.map(|x| x.file_name().to_string_lossy().into_owned()));
    let has = |part: &str| names.iter().any(|name| name.contains(part));
    let earlier = match (has("TensileLibrary"), has("ExtOpLibrary"), has("_SP")) {
        (false, ..) => return Ok(()),
        (_, false, _) => ConsumerArg::Rocblas,
        (_, _, false) => ConsumerArg::Hipblaslt,
        _ => ConsumerArg::Hipsparselt,
    };
    let [library, earlier_name] = [
        library.display().to_string(),
        format!("{earlier:?}").to_lowercase(),
    ];
    ensure!(
        earlier == host,
        "{library} holds a library for {earlier_name}; choose another output folder, or remove it"
    );
    Ok(())
}

impl BuildArgs {
    /// Builds, and prints a summary.
    pub fn run(self) -> Result<()> {
        let mut builder = Builder::new();
        builder
            .default_kernels(!self.no_default_kernels)
            .keep_going(self.keep_going);
        builder.jobs(self.jobs.unwrap_or(0)).experts(self.experts);
        self.weights
            .into_iter()
            .fold(&mut builder, Builder::weights);
        self.target.iter().fold(&mut builder, Builder::target);
        self.logic.iter().fold(&mut builder, Builder::logic_dir);
        self.winners.iter().fold(&mut builder, Builder::winners);
        self.only_types
            .into_iter()
            .fold(&mut builder, Builder::only_types);
        self.add_types
            .into_iter()
            .fold(&mut builder, Builder::add_types);
        self.backend
            .into_iter()
            .fold(&mut builder, Builder::backend);
        let sparse = match (self.consumer, &self.sparse[..]) {
            (ConsumerArg::Hipsparselt, []) if !self.no_default_kernels => &[Operand::A, Operand::B],
            (ConsumerArg::Hipblaslt, [_, ..]) => {
                bail!("hipBLASLt has no sparse products; use `--for hipsparselt`")
            }
            (_, named) => named,
        };
        sparse.iter().copied().fold(&mut builder, Builder::sparse);
        let console = Console::new(self.verbose);
        let show = |event: tensile_build::tools::BuildEvent| console.show(event);
        let summary = match self.consumer {
            ConsumerArg::Rt => builder.create_container(&self.out, &show)?,
            host => {
                refuse_other_host(&self.out.join("library"), host)?;
                let options = FolderOptions {
                    layout: IndexLayout::Lazy,
                    default_kernels: true,
                    is_for_hipblaslt: !matches!(host, ConsumerArg::Rocblas),
                    ..FolderOptions::default()
                };
                builder.create_library(&self.out, &options, &show)?
            }
        };
        console.finish(&summary);
        Ok(())
    }
}
