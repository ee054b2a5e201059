//! Compares our code objects with those that one release of LLVM makes from our assembly.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tensile_codegen::{CodeObjectVersion, Kernel, assembly, object};
use tensile_core::{Processor, Target};

use super::contents::ParsedObject;
use crate::support::tools::{llvm_version, run};

/// Kernels that go into one code object.
pub struct KernelBatch {
    pub target: Target,
    pub version: CodeObjectVersion,
    pub kernels: Vec<(String, Kernel)>,
}

impl KernelBatch {
    pub fn our_object(&self) -> Result<Vec<u8>> {
        let encode = |(_, kernel): &(String, Kernel)| object::encode(kernel, self.target);
        let binaries: Vec<_> = self.kernels.iter().map(encode).collect::<Result<_, _>>()?;
        let names = self.kernels.iter().map(|(name, _)| name.as_str());
        let group = names.zip(&binaries).collect();
        Ok(object::code_object(self.target, self.version, &[group])?)
    }

    /// LLVM's tools take one wave size for a whole file.
    fn is_wave64(&self) -> bool {
        let mut kernels = self.kernels.iter();
        kernels.any(|(_, kernel)| kernel.resources.wave_size == 64)
    }

    fn assembly(&self) -> String {
        let kernels = self.kernels.iter();
        let named: Vec<_> = kernels
            .map(|(name, kernel)| (name.as_str(), kernel))
            .collect();
        // An instruction that is given as words has its text in a comment, which is what is checked.
        let text = assembly(self.target, self.version, &named);
        let lines = text.split_inclusive('\n');
        lines
            .map(|line| line.split_once(" // ").map_or(line, |x| x.1))
            .collect()
    }
}

/// Whether `llvm-objdump` must decode our file too.
#[derive(Clone, Copy, PartialEq)]
pub enum Disassemble {
    Yes,
    No,
}

/// An LLVM release, by its major version.
#[derive(Clone, Copy)]
pub struct Llvm(pub u32);

impl Llvm {
    pub fn knows(self, processor: Processor) -> bool {
        match processor {
            Processor::Gfx940 | Processor::Gfx941 => self.0 < 21,
            Processor::Gfx950 | Processor::Gfx1153 | Processor::Gfx94Generic => self.0 >= 20,
            Processor::Gfx1154 => self.0 >= 23,
            _ => true,
        }
    }

    fn tool(self, name: &str) -> Result<Command> {
        Ok(Command::new(llvm_version(name, self.0)?))
    }

    /// Returns the command that assembles a batch of one wave size into `theirs.o`.
    fn assembler(self, batch: &KernelBatch, folder: &Path) -> Result<Command> {
        let target = batch.target;
        let settings = [
            ("xnack", target.xnack),
            ("sramecc", target.sramecc),
            ("wavefrontsize64", batch.is_wave64().then_some(true)),
        ];
        let features = settings.into_iter().filter_map(|(name, setting)| {
            Some(format!("-mattr={}{name}", if setting? { '+' } else { '-' }))
        });
        fs::write(folder.join("kernels.s"), batch.assembly())?;
        let mut command = self.tool("llvm-mc")?;
        command.current_dir(folder).args(features);
        command.arg(format!("-mcpu={}", target.processor));
        command.args(["-triple=amdgcn-amd-amdhsa", "-filetype=obj"]);
        command.args(["kernels.s", "-o", "theirs.o"]);
        Ok(command)
    }

    /// Compares our code object with LLVM's, and returns a result for each kernel.
    pub fn compare(self, batch: &KernelBatch, disassemble: Disassemble) -> Vec<Result<()>> {
        let verdicts = self.verdicts(batch, disassemble).unwrap_or_else(|error| {
            let again = std::iter::repeat_with(|| anyhow!("its file failed, as above"));
            let errors = std::iter::once(error).chain(again).map(Err);
            errors.take(batch.kernels.len()).collect()
        });
        let with_release =
            |verdict: Result<()>| verdict.with_context(|| format!("LLVM {}", self.0));
        verdicts.into_iter().map(with_release).collect()
    }

    /// Does the comparison. The outer error is a failure of the whole file.
    fn verdicts(self, batch: &KernelBatch, disassemble: Disassemble) -> Result<Vec<Result<()>>> {
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        run(&mut self.assembler(batch, folder)?)?;
        let link = ["-shared", "theirs.o", "-o", "theirs.co"];
        run(self.tool("ld.lld")?.current_dir(folder).args(link))?;

        let (ours, theirs) = (batch.our_object()?, fs::read(folder.join("theirs.co"))?);
        fs::write(folder.join("ours.co"), &ours)?;
        let (ours, theirs) = (ParsedObject::parse(&ours)?, ParsedObject::parse(&theirs)?);
        same("header", ours.identity(), theirs.identity())?;
        let verdict = |(index, (name, _)): (usize, &(String, Kernel))| {
            let (ours, theirs) = (ours.kernel(index, name)?, theirs.kernel(index, name)?);
            same_bytes("code", ours.code, theirs.code)?;
            same_bytes("descriptor", &ours.descriptor, &theirs.descriptor)?;
            same("metadata", ours.metadata, theirs.metadata)
        };
        let verdicts: Vec<_> = batch.kernels.iter().enumerate().map(verdict).collect();
        if disassemble == Disassemble::Yes && verdicts.iter().all(Result::is_ok) {
            self.disassemble(batch, &folder.join("ours.co"))?;
        }
        Ok(verdicts)
    }

    fn disassemble(self, batch: &KernelBatch, file: &Path) -> Result<()> {
        let mut objdump = self.tool("llvm-objdump")?;
        objdump.args(batch.is_wave64().then_some("--mattr=+wavefrontsize64"));
        objdump.args(["-D", "-j", ".text", "-j", ".rodata"]);
        let listing = run(objdump.arg(file))?;
        let signs = ["<unknown>", ".long", ".byte", "rror"];
        if let Some(line) = listing
            .lines()
            // The heading holds the file's random name.
            .filter(|line| !line.contains("file format"))
            .find(|line| signs.iter().any(|sign| line.contains(sign)))
        {
            bail!("llvm-objdump cannot decode: {line}");
        }
        let decoded = listing.matches(".end_amdhsa_kernel").count();
        same("count of decoded descriptors", decoded, batch.kernels.len())
    }

    /// Checks that the assembler rejects every instruction but the last of each kernel.
    pub fn rejects(self, batch: &KernelBatch) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let output = self.assembler(batch, folder.path())?.output()?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        let errors = stderr.matches(": error: ").count();
        let instructions = batch.kernels.iter().map(|(_, x)| x.code.len() - 1);
        same("count of rejected instructions", instructions.sum(), errors)
    }
}

fn same<T: PartialEq + std::fmt::Display>(what: &str, ours: T, theirs: T) -> Result<()> {
    ensure!(ours == theirs, "our {what} is {ours}, and LLVM's {theirs}");
    Ok(())
}

fn same_bytes(what: &str, ours: &[u8], theirs: &[u8]) -> Result<()> {
    let mut words = ours.chunks(4).zip(theirs.chunks(4)).enumerate();
    if let Some((word, (ours, theirs))) = words.find(|(_, (ours, theirs))| ours != theirs) {
        let at = 4 * word;
        bail!("at byte {at} our {what} has {ours:02x?}, and LLVM's {theirs:02x?}");
    }
    same(&format!("length of {what}"), ours.len(), theirs.len())
}
