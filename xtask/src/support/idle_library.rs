//! Makes a library whose kernels store nothing, to show that the tests check the results.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};
use tensile_core::{Family, Processor};

use super::data;

/// Copies a target's files, with every instruction replaced by `s_endpgm`.
pub fn copy(library: &Path, processor: Processor) -> Result<tempfile::TempDir> {
    let end_program: u32 = match processor.family() {
        Family::Rdna3 | Family::Rdna4 => 0xbfb0_0000,
        _ => 0xbf81_0000,
    };
    let library = &std::path::absolute(library)?;
    let copy = tempfile::tempdir_in(data::folder()?)?;
    for entry in fs::read_dir(library)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.contains("gfx") && !name.contains(processor.name()) {
            // hipBLASLt opens other cards' indices to find a solution by its number, and hangs without.
            symlink(library.join(&name), copy.path().join(name))?;
            continue;
        }
        let mut bytes = fs::read(library.join(&name))?;
        // A bundle has no GEMM kernel.
        if name.ends_with("co") && bytes.starts_with(b"\x7fELF") {
            let elf = ElfFile64::<Endianness>::parse(&*bytes).with_context(|| name.clone())?;
            let text = elf
                .section_by_name(".text")
                .and_then(|text| text.file_range());
            let (start, size) = text.with_context(|| format!("{name} has no code"))?;
            let (words, _) = bytes[start as usize..][..size as usize].as_chunks_mut();
            words.fill(end_program.to_le_bytes());
        }
        fs::write(copy.path().join(name), bytes)?;
    }
    Ok(copy)
}
