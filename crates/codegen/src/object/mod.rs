//! Builds loadable code objects without an assembler or a linker.
//!
//! [`encode`] turns one kernel into a [`Binary`], and [`code_object`] puts many in a file. Code,
//! descriptors and metadata are those that LLVM makes from [`assembly`](crate::assembly), which
//! `cargo xtask conform encoding` checks.

mod binary;
mod bundle;
mod code;
mod descriptor;
mod elf;
mod formats;
pub(crate) mod metadata;
mod opcodes;
mod symbols;
pub(crate) mod tails;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::ops::Range;

use tensile_core::Target;

pub use binary::{Binary, encode};
pub use bundle::bundle;

use crate::capabilities::{Capabilities, Encoding};
use crate::error::ensure;
use crate::isa::Inst;
use crate::{CodeObjectVersion, Error, supported};
use elf::ElfSection;
use symbols::{Symbol, Symbols};

const KERNEL_ALIGNMENT: usize = 256;
/// Instruction prefetch reads this far past the last kernel.
pub(crate) const PREFETCHED_BYTES: usize = 1024;

/// Returns the word that fills the prefetched bytes.
pub(crate) fn filler(target: &Capabilities) -> u32 {
    const CODE_END: u32 = 0xbf9f_0000;
    match target.encoding >= Encoding::Gfx10 {
        true => CODE_END,
        false => code::NO_OPERATION,
    }
}

/// Encodes one instruction that is no branch.
pub(crate) fn words(inst: &Inst, target: &Capabilities) -> Result<Vec<u32>, Error> {
    Ok(code::encode(&[*inst], target)?.words)
}

/// Builds the code object that holds these kernels, encoded for `target`, under these names.
///
/// Within a group, kernels that end in the same code share it, as in one assembly file.
pub fn code_object(
    target: Target,
    version: CodeObjectVersion,
    groups: &[Vec<(&str, &Binary)>],
) -> Result<Vec<u8>, Error> {
    let kernels = &groups.concat();
    check(target, version, kernels)?;
    let (text, places) = text(&Capabilities::of(target.processor), groups)?;
    let entries = kernels
        .iter()
        .map(|&(name, binary)| (name, binary.metadata()));
    let contents = elf::ElfContents {
        // Code object version 4 is ABI version 2.
        abi_version: version as u8 - 2,
        flags: flags(target),
        note: metadata::note(target, version, entries),
        text,
        symbols: symbols(kernels, &places),
    };
    Ok(elf::write(&contents, |text_distance| {
        let mut section = Vec::with_capacity(kernels.len() * descriptor::SIZE);
        for ((_, binary), place) in kernels.iter().zip(&places) {
            let here = section.len();
            let distance = (text_distance + place.start as u64).wrapping_sub(here as u64);
            section.extend_from_slice(binary.descriptor());
            section[here + descriptor::ENTRY_OFFSET..][..8]
                .copy_from_slice(&distance.to_le_bytes());
        }
        section
    }))
}

fn check(
    target: Target,
    version: CodeObjectVersion,
    kernels: &[(&str, &Binary)],
) -> Result<(), Error> {
    supported::machine_code(target.processor)?;
    ensure(
        !target.processor.is_generic() || version >= CodeObjectVersion::V6,
        || format!("{target} needs code object version 6"),
    )?;
    let mut seen = HashSet::new();
    for &(name, _) in kernels {
        ensure(
            !name.is_empty() && !name.contains('\0') && seen.insert(name),
            || format!("the kernel name {name:?} is empty, holds a zero byte or is used twice"),
        )?;
    }
    Ok(())
}

/// Builds the text section, and returns it with each kernel's range.
fn text(
    target: &Capabilities,
    groups: &[Vec<(&str, &Binary)>],
) -> Result<(Vec<u8>, Vec<Range<usize>>), Error> {
    let pad = |text: &mut Vec<u8>, word: u32, beyond: usize| {
        let missing = text.len().next_multiple_of(KERNEL_ALIGNMENT) + beyond - text.len();
        text.extend_from_slice(&word.to_le_bytes().repeat(missing / 4));
    };

    let (mut text, mut places) = (Vec::new(), Vec::new());
    for group in groups {
        let binaries: Vec<_> = group.iter().map(|&(_, binary)| binary).collect();
        for (binary, jump) in binaries.iter().zip(tails::share(&binaries)) {
            pad(&mut text, code::NO_OPERATION, 0);
            let start = text.len();
            if let Some(jump) = jump {
                text.extend_from_slice(&binary.code()[..jump.from.bytes]);
                text.extend_from_slice(&code::jump(jump.offset, target)?.to_le_bytes());
            } else {
                text.extend_from_slice(binary.code());
            }
            places.push(start..text.len());
        }
    }
    pad(&mut text, filler(target), PREFETCHED_BYTES);
    Ok((text, places))
}

fn symbols(kernels: &[(&str, &Binary)], places: &[Range<usize>]) -> Symbols {
    let symbol = |name, section, offset: usize, size: usize| Symbol {
        name,
        is_function: section == ElfSection::Text,
        section: section as u16,
        offset: offset as u64,
        size: size as u64,
    };
    let both = |(index, &(name, _)): (usize, &(&str, &Binary))| {
        let (code, place) = (&places[index], index * descriptor::SIZE);
        let kd = format!("{name}.kd");
        [
            symbol(name.to_owned(), ElfSection::Text, code.start, code.len()),
            symbol(kd, ElfSection::Descriptors, place, descriptor::SIZE),
        ]
    };
    Symbols::new(kernels.iter().enumerate().flat_map(both).collect())
}

/// ELF's `e_flags`.
fn flags(target: Target) -> u32 {
    let feature = |exists: bool, setting: Option<bool>| match setting {
        _ if !exists => 0,
        None => 1,
        Some(false) => 2,
        Some(true) => 3,
    };
    let processor = target.processor;
    let generic_version = u32::from(processor.is_generic());
    generic_version << 24
        | feature(processor.has_sramecc(), target.sramecc) << 10
        | feature(processor.has_xnack(), target.xnack) << 8
        | u32::from(processor.elf_machine())
}
