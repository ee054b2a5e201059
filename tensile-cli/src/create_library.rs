//! `tensile create-library`, also installed as `TensileCreateLibrary`.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use tensile_build::folder::{
    self, Embedding, FolderOptions, Goal, IndexFormat, IndexLayout, Merging,
};
use tensile_build::{Backend, Builder, CodeObjectVersion};
use tensile_logic::{Dialect, Logic};
use tensile_tune::{client_config, link};

use crate::console::Console;

/// Builds a library of GEMM kernels from logic files, in the form that rocBLAS reads or, for
/// TensileLite's logic, hipBLASLt.
#[derive(Clone, Debug, clap::Args)]
#[command(args_override_self = true, disable_version_flag = true)]
pub struct CreateLibraryArgs {
    /// The folder of logic files, which is searched recursively.
    #[arg(required_unless_present = "print_launcher")]
    logic: Option<PathBuf>,
    /// The output folder. The library goes in OUT/library.
    #[arg(required_unless_present = "print_launcher")]
    out: Option<PathBuf>,
    /// The runtime that will load the code. Both take the same files.
    #[arg(
        value_enum,
        ignore_case = true,
        required_unless_present = "print_launcher"
    )]
    runtime_language: Option<RuntimeLanguage>,
    /// Only prints the Python program that rocBLAS's CMake needs as Tensile/bin/TensileCreateLibrary.
    #[arg(long, exclusive = true)]
    print_launcher: bool,

    /// The targets, such as 'gfx1030;gfx90a:xnack-'. gfx000 alone is the fallback logic for all.
    /// [default: GPU_TARGETS, else all]
    #[arg(long, value_name = "TARGETS")]
    architecture: Option<String>,
    /// builtin or toolchain. [default: builtin, and a compiler for the kernels that need one]
    #[arg(long)]
    backend: Option<Backend>,
    /// The name or path of amdclang++, hipcc or a clang.
    #[arg(long, value_name = "COMPILER")]
    cxx_compiler: Option<PathBuf>,
    /// The path of the compiler. It is used unless --cxx-compiler names another.
    #[arg(long, value_name = "PATH")]
    cmake_cxx_compiler: Option<PathBuf>,
    /// The version of the code objects. The default is V4; generic targets always get V6.
    #[arg(long, value_enum, ignore_case = true, default_value = "default")]
    code_object_version: CodeObjectVersionArg,
    /// Reads only the files that match **/PATTERN.yaml, as in 'gfx942/Equality/*'.
    #[arg(long, value_name = "PATTERN")]
    logic_filter: Option<String>,
    /// Also reads TensileLite's logic in folders called Experimental.
    #[arg(long)]
    experimental: bool,
    /// The syntax of the logic.
    #[arg(long, value_parser = ["yaml"])]
    logic_format: Option<String>,
    /// Threads, at most one for each core. Below 1: all cores, up to 64.
    #[arg(long, short, default_value_t = -1, allow_negative_numbers = true)]
    jobs: i64,
    /// Leaves out the solutions that cannot be built, and lists them.
    #[arg(long)]
    keep_going: bool,
    /// 0: only warnings; 1: also progress and a summary; 2: also files and compilers.
    #[arg(long, short, value_name = "LEVEL", default_value_t = 1, value_parser = clap::value_parser!(u8).range(..=3))]
    verbose: u8,

    /// One index and code object for each problem type, read when it is needed. This is the default for
    /// hipBLASLt.
    #[arg(long, overrides_with = "no_lazy_library_loading", help_heading = FILES)]
    lazy_library_loading: bool,
    /// TensileLite's name for --separate-architectures without --lazy-library-loading.
    #[arg(long, help_heading = FILES)]
    no_lazy_library_loading: bool,
    /// One index for each architecture.
    #[arg(long, help_heading = FILES)]
    separate_architectures: bool,
    /// Another name for --separate-architectures, which older CMake files pass.
    #[arg(long, help_heading = FILES)]
    package_library: bool,
    /// Many kernels in each code object. This is the default.
    #[arg(long, overrides_with = "no_merge_files", help_heading = FILES)]
    merge_files: bool,
    /// One code object for each kernel.
    #[arg(long, help_heading = FILES)]
    no_merge_files: bool,
    /// The files over which a target's source kernels and helpers are spread.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..), help_heading = FILES)]
    num_merged_files: u16,
    /// Names each kernel by a number alone.
    #[arg(long, overrides_with = "no_short_file_names", help_heading = FILES)]
    short_file_names: bool,
    /// Names each kernel by its type and shape, in under 100 characters. This is the default.
    #[arg(long, help_heading = FILES)]
    no_short_file_names: bool,
    /// The syntax of the index.
    #[arg(long, value_enum, ignore_case = true, default_value = "msgpack", help_heading = FILES)]
    library_format: IndexSyntax,
    /// A text to store in the index.
    #[arg(long, help_heading = FILES)]
    version: Option<String>,

    /// Also writes the library as NAME.cpp for upstream's host library, and as the Rust module NAME.rs.
    #[arg(long, value_name = "NAME", help_heading = MORE)]
    embed_library: Option<String>,
    /// The key under which NAME.cpp registers it.
    #[arg(long, value_name = "KEY", requires = "embed_library", help_heading = MORE)]
    embed_library_key: Option<String>,
    /// Lists the solutions in library/TensileMasterSolutionIndex.csv.
    #[arg(long, help_heading = MORE)]
    write_master_solution_index: bool,
    /// Provides OUT/tensile_client, which benchmarks and validates the library. This is the default.
    #[arg(long, help_heading = MORE)]
    build_client: bool,
    /// Writes OUT/best-solution.ini for the client. This is the default.
    #[arg(long, help_heading = MORE)]
    client_config: bool,
    /// Keeps the kernels' assembly and HIP in OUT/build_tmp.
    #[arg(long, help_heading = MORE)]
    keep_build_tmp: bool,
    /// Only writes the kernels' assembly and HIP, to OUT/sources.
    #[arg(long, group = "instead", help_heading = MORE)]
    generate_sources_and_exit: bool,
    /// Only lists the files that a build would write, in library/TensileManifest.txt.
    #[arg(long, group = "instead", help_heading = MORE)]
    generate_manifest_and_exit: bool,
    /// Only checks that the files of that list exist.
    #[arg(long, group = "instead", help_heading = MORE)]
    verify_manifest: bool,

    /// Asks the compilers again which targets they know.
    #[arg(long)]
    ignore_asm_cap_cache: bool,
    /// Does not look for GPUs. This is always the case.
    #[arg(long, help_heading = UNUSED)]
    no_enumerate: bool,
    /// No C is compiled.
    #[arg(long, value_name = "COMPILER", help_heading = UNUSED)]
    c_compiler: Option<PathBuf>,
    /// The backend assembles the kernels.
    #[arg(long, value_name = "COMPILER", help_heading = UNUSED)]
    assembler: Option<PathBuf>,
    /// No code object is bundled.
    #[arg(long, value_name = "PROGRAM", help_heading = UNUSED)]
    offload_bundler: Option<PathBuf>,
    /// No code object is compressed.
    #[arg(long, help_heading = UNUSED)]
    no_compress: bool,
    /// The assembly has neither comments nor debugging information.
    #[arg(long, visible_alias = "asm-debug", help_heading = UNUSED)]
    disable_asm_comments: bool,
    /// No host code is compiled, to check or to mark.
    #[arg(long, visible_alias = "enable-marker", help_heading = UNUSED)]
    address_sanitizer: bool,
    /// No code object has a build ID.
    #[arg(long, value_name = "KIND", help_heading = UNUSED)]
    build_id: Option<String>,
    /// Only --write-master-solution-index writes a table of the solutions.
    #[arg(long, help_heading = UNUSED)]
    no_generate_solution_table: bool,
    /// The summary has the time.
    #[arg(long, help_heading = UNUSED)]
    print_timing: bool,
    /// `tensile inspect` prints what a library holds.
    #[arg(long, visible_alias = "no-library-print-debug", help_heading = UNUSED)]
    library_print_debug: bool,
    /// Upstream ignores these too.
    #[arg(long, value_name = "KEY=VALUE", num_args = 1.., help_heading = UNUSED)]
    global_parameters: Vec<String>,
}

const FILES: &str = "The library's files";
const MORE: &str = "Other output";
const UNUSED: &str = "Upstream's options that have no effect";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "UPPER")]
enum RuntimeLanguage {
    Hip,
    Hsa,
    #[value(hide = true)]
    Ocl,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum CodeObjectVersionArg {
    Default,
    #[value(name = "V4", alias = "4")]
    V4,
    #[value(name = "V5", alias = "5")]
    V5,
    #[value(name = "V6", alias = "6")]
    V6,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum IndexSyntax {
    Msgpack,
    Yaml,
}

impl CreateLibraryArgs {
    /// Builds, and prints a summary.
    pub fn run(self) -> Result<()> {
        let (Some(logic), Some(out)) = (&self.logic, &self.out) else {
            return Ok(stdout().write_all(include_bytes!("../scripts/launcher.py"))?);
        };
        if self.runtime_language == Some(RuntimeLanguage::Ocl) {
            bail!("OpenCL (OCL) is not supported; use HIP or HSA as the runtime language");
        }
        let console = Console::new(self.verbose);
        if !self.global_parameters.is_empty() {
            (console.screen).warn("--global-parameters is ignored, as it is upstream");
        }
        if self.verify_manifest {
            let files = folder::verify_manifest(out)?;
            console.screen.say(format_args!(
                "all {} files of the manifest exist",
                files.len()
            ));
            return Ok(());
        }
        let options = self.options();
        let has_client = matches!(options.goal, Goal::Library | Goal::LibraryAndSources);
        if has_client && self.client_config {
            client_config::check(out)?;
        }
        if has_client && self.build_client {
            link::check(out, link::CLIENT)?;
        }
        let summary = self
            .builder(self.logic_paths(logic, &console)?)
            .create_library(out, &options, &|event| console.show(event))?;
        if has_client {
            for (provided, is_asked_for) in [
                (client_config::write(out), self.client_config),
                (link_client(out), self.build_client),
            ] {
                match provided {
                    Err(error) if !is_asked_for => console.screen.warn(format_args!("{error:#}")),
                    provided => provided?,
                }
            }
        }
        console.finish(&summary);
        Ok(())
    }

    /// Returns the folder of logic, or those of its files that TensileLite's options choose.
    fn logic_paths(&self, root: &Path, console: &Console) -> Result<Vec<PathBuf>> {
        let filter = self.logic_filter.as_deref().filter(|x| !x.is_empty());
        let pattern = format!("**/{}.yaml", filter.unwrap_or("*"));
        let matcher = glob::Pattern::new(&pattern).context("--logic-filter")?;
        let within_a_name = glob::MatchOptions {
            require_literal_separator: true,
            ..glob::MatchOptions::new()
        };
        // The build reports a folder that cannot be read.
        let mut files = tensile_logic::files_in(root).unwrap_or_default();
        let relative = |file: &PathBuf| file.strip_prefix(root).unwrap_or(file).to_owned();
        let all = files.len();
        files
            .retain(|x| filter.is_none() || matcher.matches_path_with(&relative(x), within_a_name));
        let matching = files.len();
        let is_experimental = |x: &PathBuf| {
            relative(x)
                .iter()
                .any(|x| x.eq_ignore_ascii_case("experimental"))
        };
        // Only TensileLite leaves these out. rocBLAS's library has them.
        let is_lite =
            |x: &PathBuf| Logic::read(x).is_ok_and(|x| x.variant.abi != Dialect::Tensile.abi());
        if !self.experimental
            && files.iter().any(is_experimental)
            && files
                .iter()
                .find(|x| !is_experimental(x))
                .is_some_and(is_lite)
        {
            files.retain(|file| !is_experimental(file));
        }
        if let skipped @ 1.. = matching - files.len() {
            let text = format_args!(
                "{skipped} experimental files are left out; --experimental builds them"
            );
            console.screen.say(text);
        }
        match files.len() {
            count if count == all => Ok(vec![root.to_owned()]),
            0 => bail!(
                "none of the {all} files in {} is left for {pattern}",
                root.display()
            ),
            _ => Ok(files),
        }
    }

    fn builder(&self, logic: Vec<PathBuf>) -> Builder {
        let mut builder = Builder::new();
        logic.iter().fold(&mut builder, Builder::logic_dir);
        builder
            .keep_going(self.keep_going)
            .reprobe_compilers(self.ignore_asm_cap_cache);
        builder
            .jobs(self.jobs.try_into().unwrap_or(0))
            .code_object_version(match self.code_object_version {
                CodeObjectVersionArg::Default | CodeObjectVersionArg::V4 => CodeObjectVersion::V4,
                CodeObjectVersionArg::V5 => CodeObjectVersion::V5,
                CodeObjectVersionArg::V6 => CodeObjectVersion::V6,
            });
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let all = (!is_set("GPU_TARGETS") && !is_set("AMDGPU_TARGETS")).then_some("all");
        if let Some(targets) = self.architecture.as_deref().or(all) {
            builder.target(targets);
        }
        if let Some(backend) = self.backend {
            builder.backend(backend);
        }
        if let Some(compiler) = self.compiler() {
            builder.compiler(compiler);
        }
        builder
    }

    /// rocBLAS's CMake passes the name in one option, and the path in the other.
    fn compiler(&self) -> Option<&Path> {
        let (name, path) = (
            self.cxx_compiler.as_deref(),
            self.cmake_cxx_compiler.as_deref(),
        );
        path.filter(|path| name.is_none_or(|name| path.ends_with(name)))
            .or(name)
    }

    fn options(&self) -> FolderOptions {
        FolderOptions {
            goal: if self.generate_manifest_and_exit {
                Goal::Manifest
            } else if self.generate_sources_and_exit {
                Goal::Sources
            } else if self.keep_build_tmp {
                Goal::LibraryAndSources
            } else {
                Goal::Library
            },
            sources_folder: None,
            is_for_runtime: false,
            is_for_hipblaslt: false,
            layout: if self.lazy_library_loading {
                IndexLayout::Lazy
            } else if self.separate_architectures
                || self.package_library
                || self.no_lazy_library_loading
            {
                IndexLayout::Separate
            } else {
                IndexLayout::Merged
            },
            merging: match self.no_merge_files {
                true => Merging::Never,
                false => Merging::Into(self.num_merged_files.into()),
            },
            format: match self.library_format {
                IndexSyntax::Msgpack => IndexFormat::Msgpack,
                IndexSyntax::Yaml => IndexFormat::Yaml,
            },
            default_kernels: false,
            short_names: self.short_file_names,
            version: self.version.clone(),
            solution_list: self.write_master_solution_index,
            embedding: self.embed_library.clone().map(|name| Embedding {
                name,
                key: self.embed_library_key.clone(),
            }),
        }
    }
}

fn link_client(out: &Path) -> Result<()> {
    link::program_as(out, link::CLIENT).with_context(|| {
        let link = out.join(link::CLIENT);
        format!(
            "cannot make {}; `tensile client` does the same",
            link.display()
        )
    })
}
