//! The options of upstream's `Tensile` command. Most stand for one of a config's `GlobalParameters`.

use std::path::PathBuf;

/// The options that only upstream's scripts give.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "As upstream's Tensile")]
pub(super) struct UpstreamTuneArgs {
    /// The target to simulate if there is no GPU.
    #[arg(long, value_name = "TARGET")]
    arch: Option<String>,
    /// The version of the code objects.
    #[arg(long, value_name = "VERSION", ignore_case = true, value_parser = ["default", "V4", "V5", "V6", "4", "5", "6"])]
    code_object_version: Option<String>,
    /// The syntax of the winners' index.
    #[arg(long, value_name = "FORMAT", ignore_case = true, value_parser = ["msgpack", "yaml"])]
    library_format: Option<String>,
    /// Gives the winners' kernels short names.
    #[arg(long)]
    short_names: bool,
    /// Writes a code object for each of the winners' kernels.
    #[arg(long)]
    no_merge_files: bool,
    /// The compiler, by name or path.
    #[arg(long, value_name = "COMPILER")]
    pub cxx_compiler: Option<PathBuf>,
    /// A file to lock while timing, so that several runs can take turns on one GPU.
    #[arg(long, value_name = "FILE")]
    pub client_lock: Option<PathBuf>,
    /// The config has one ProblemType at its top, and a file of sizes may follow it.
    #[arg(long)]
    pub alternate_format: bool,
    /// As --fresh.
    #[arg(long)]
    pub no_cache: bool,
    /// As --verbose.
    #[arg(long)]
    pub debug: bool,
    /// Accepted: there is no other language.
    #[arg(long, value_name = "HIP", ignore_case = true, value_parser = ["HIP"], hide_possible_values = true)]
    runtime_language: Option<String>,
    /// Accepted: a run resumes anyway.
    #[arg(long)]
    use_cache: bool,
    /// Accepted, as are --c-compiler, --assembler, --offload-bundler, --prebuilt-client,
    /// --client-build-path and --asm-cache: the tuner needs none of those.
    #[arg(long, short, value_name = "N", aliases = ["c-compiler", "assembler", "offload-bundler", "prebuilt-client", "client-build-path", "asm-cache"])]
    platform: Option<PathBuf>,
}

impl UpstreamTuneArgs {
    /// Returns the `KEY=VALUE` overrides that the options stand for.
    pub fn global_parameters(&self) -> impl Iterator<Item = String> {
        let values = [
            ("Architecture", self.arch.as_deref()),
            ("CodeObjectVersion", self.code_object_version.as_deref()),
            ("LibraryFormat", self.library_format.as_deref()),
            ("ShortNames", self.short_names.then_some("true")),
            ("MergeFiles", self.no_merge_files.then_some("false")),
        ];
        (values.into_iter()).filter_map(|(key, value)| Some(format!("{key}={}", value?)))
    }
}
