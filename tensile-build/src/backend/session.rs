//! Calls a compiler, in a temporary folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;
use tensile_codegen::CodeObjectVersion;
use tensile_codegen::capabilities::Capabilities;
use tensile_core::{Language, Target};

use super::compiler::{
    Compiler, HIP_FLAGS, NO_PACKED_F32, NVCC_FLAGS, NVCC_REMEDY, REMEDY, TRIPLE,
};
use crate::digest::Digest;
use crate::error::{Error, ErrorKind, IoContext, Result};

/// How many lines of a failed compiler's output an error shows.
const SHOWN_LINES: usize = 12;

/// A temporary folder in which one code object is made.
///
/// Files are named by digest and relative to it, so that no path reaches the output, a shell inside
/// hipcc, or the key of a compiler cache.
pub(super) struct CompilerSession<'c> {
    pub compiler: &'c Compiler,
    target: Target,
    version: String,
    folder: TempDir,
}

impl<'c> CompilerSession<'c> {
    pub fn new(compiler: &'c Compiler, target: Target, version: CodeObjectVersion) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("tensile-").tempdir();
        Ok(CompilerSession {
            compiler,
            target,
            version: format!("-mcode-object-version={}", version as u32),
            folder: folder.on("make a folder in", &std::env::temp_dir())?,
        })
    }

    /// `wave64` applies only for assembly.
    pub fn compile(
        &self,
        name: Digest,
        language: Language,
        wave64: bool,
        text: &str,
    ) -> Result<Vec<u8>> {
        if self.target.processor.is_cuda() {
            return self.compile_cubin(name, text);
        }
        let (mut command, input);
        if language == Language::Source {
            input = format!("{name}.hip");
            self.write(&input, text.as_bytes())?;
            command = self.wrapped(&self.compiler.path);
            command
                .args(HIP_FLAGS)
                .arg(format!("--offload-arch={}", self.target));
            command.arg(format!("-cuid={name}"));
            let capabilities = Capabilities::of(self.target.processor);
            if capabilities.has_unified_registers() && !capabilities.packed_f32 {
                command.args(NO_PACKED_F32);
            }
        } else {
            input = format!("{name}.s");
            // The flag says the same, and the LLVM behind a hipcc may predate the directive.
            let text = text.replacen(".amdhsa_code_object_version", "//", 1);
            self.write(&input, text.as_bytes())?;
            command = self.wrapped(self.clang()?);
            command
                .args(["-x", "assembler", "-c", TRIPLE])
                .arg(format!("-mcpu={}", self.target))
                .args(wave64.then_some("-mwavefrontsize64"));
        }
        let output = format!("{name}.o");
        self.run(command.args([&self.version, &input, "-o", &output]))?;
        let _ = fs::remove_file(self.folder.path().join(input));
        self.read(&output)
    }

    pub fn add_object(&self, name: Digest, object: &[u8]) -> Result<()> {
        self.write(&format!("{name}.o"), object)
    }

    pub fn link(&self, objects: &[Digest]) -> Result<Vec<u8>> {
        let list: String = objects.iter().map(|name| format!("{name}.o\n")).collect();
        self.write("objects", list.as_bytes())?;
        if self.target.processor.is_cuda() {
            return self.link_cubin();
        }
        let mut command = Command::new(self.clang()?);
        command.arg(TRIPLE).arg(format!("-mcpu={}", self.target));
        self.run(command.args([
            "-nostdlib",
            "-Wl,--threads=1",
            "@objects",
            "-o",
            "linked.co",
        ]))?;
        self.read("linked.co")
    }

    fn compile_cubin(&self, name: Digest, text: &str) -> Result<Vec<u8>> {
        let (input, output) = (format!("{name}.cu"), format!("{name}.o"));
        self.write(&input, text.as_bytes())?;
        self.run(
            self.cuda_tool("nvcc")
                .args(NVCC_FLAGS)
                .args([&input, "-o", &output]),
        )?;
        self.read(&output)
    }

    /// Links the files that `objects` lists.
    fn link_cubin(&self) -> Result<Vec<u8>> {
        self.run(self.cuda_tool("nvlink").args([
            "--options-file",
            "objects",
            "-o",
            "linked.cubin",
        ]))?;
        self.read("linked.cubin")
    }

    fn cuda_tool(&self, name: &str) -> Command {
        let mut command = Command::new(self.compiler.path.with_file_name(name));
        command.arg(format!("-arch={}", self.target));
        command
    }

    fn clang(&self) -> Result<&Path> {
        let find = || {
            if !self.compiler.is_hipcc() {
                return Ok(self.compiler.path.clone());
            }
            let mut command = Command::new(&self.compiler.path);
            command
                .arg(format!("--offload-arch={}", self.target))
                .arg("-print-prog-name=clang");
            Ok(PathBuf::from(self.run(&mut command)?.trim()))
        };
        self.compiler
            .clang
            .get_or_init(find)
            .as_deref()
            .map_err(Error::clone)
    }

    fn wrapped(&self, program: &Path) -> Command {
        let Some(wrapper) = &self.compiler.wrapper else {
            return Command::new(program);
        };
        let mut command = Command::new(wrapper);
        command.arg(program);
        command
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.folder.path().join(name);
        fs::write(&path, bytes).on("write", &path)
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        let bytes = fs::read(self.folder.path().join(name)).ok();
        let bytes = bytes.filter(|bytes| bytes.starts_with(b"\x7fELF"));
        bytes.ok_or_else(|| self.failure("it reported success, but wrote no ELF file", ""))
    }

    /// Runs a command in the folder, and returns its standard output.
    fn run(&self, command: &mut Command) -> Result<String> {
        let output = command
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .output();
        let program = command.get_program().display();
        let output = output
            .map_err(|error| self.failure(&format!("cannot start {program}: {error}"), ""))?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(self.failure(
                &output.status.to_string(),
                &String::from_utf8_lossy(&output.stderr),
            )),
        }
    }

    fn failure(&self, cause: &str, printed: &str) -> Error {
        let (compiler, target) = (self.compiler, self.target);
        let mut message = format!("{compiler} failed for {target} ({cause})");
        let is_nvcc = target.processor.is_cuda();
        if !is_nvcc && !compiler.is_hipcc() && !self.is_clang() {
            message += ", and it does not look like a clang";
        }
        message = format!("{message}; {}", if is_nvcc { NVCC_REMEDY } else { REMEDY });
        for line in printed.lines().take(SHOWN_LINES) {
            message = format!("{message}\n  {line}");
        }
        Error::new(ErrorKind::Compiler, message)
    }

    /// `cc` detects the family by running the compiler, so this is called only after a failure.
    fn is_clang(&self) -> bool {
        // Any host will do: only the family of the compiler is wanted.
        const HOST: &str = "x86_64-unknown-linux-gnu";
        let mut build = cc::Build::new();
        build
            .compiler(&self.compiler.path)
            .target(HOST)
            .host(HOST)
            .opt_level(0);
        build
            .out_dir(&self.folder)
            .no_default_flags(true)
            .cargo_metadata(false)
            .cargo_warnings(false);
        build
            .try_get_compiler()
            .is_ok_and(|tool| tool.is_like_clang())
    }
}
