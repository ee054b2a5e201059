//! Looks over a code object before a runtime gets it. HIP takes a pointer without a length, so it
//! would read past the end of a truncated one.

use crate::{Processor, Target};

const ELF: &[u8] = b"\x7fELF\x02\x01";
const BUNDLE: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const PACKED_BUNDLE: &[u8] = b"CCOB";
const EM_CUDA: u64 = 190;
const SHT_NOBITS: u64 = 8;

/// The offset and the length of a little-endian number in a header.
#[derive(Clone, Copy)]
struct Field(u64, u64);

// The fields of ELF64, by their names in its specification.
const EI_ABIVERSION: Field = Field(8, 1);
const E_MACHINE: Field = Field(18, 2);
const E_PHOFF: Field = Field(32, 8);
const E_SHOFF: Field = Field(40, 8);
const E_FLAGS: Field = Field(48, 4);
const E_PHNUM: Field = Field(56, 2);
const E_SHNUM: Field = Field(60, 2);
const P_OFFSET: Field = Field(8, 8);
const P_FILESZ: Field = Field(32, 8);
const SH_TYPE: Field = Field(4, 4);
const SH_OFFSET: Field = Field(24, 8);
const SH_SIZE: Field = Field(32, 8);
const PROGRAM_HEADER_SIZE: u64 = 56;
const SECTION_HEADER_SIZE: u64 = 64;

/// Where the two bits of a feature stand in `E_FLAGS`.
const XNACK_SHIFT: u32 = 8;
const SRAMECC_SHIFT: u32 = 10;

/// The targets of the code in an image, as far as they can be told; nothing if it is not whole.
pub(super) fn targets(image: &[u8]) -> Option<Vec<Target>> {
    if image.starts_with(ELF) {
        elf_target(image).map(Vec::from_iter)
    } else if image.starts_with(BUNDLE) {
        bundle_targets(image)
    } else if image.starts_with(PACKED_BUNDLE) {
        // From version 2 on, the header tells the whole length.
        let version = number(image, Field(4, 2))?;
        let length = match version {
            1 => 0,
            2 => number(image, Field(8, 4))?,
            _ => number(image, Field(8, 8))?,
        };
        range(image, 0, length).map(|_| Vec::new())
    } else {
        None
    }
}

/// A bundle counts its members, and then gives each one's offset, length and name.
fn bundle_targets(image: &[u8]) -> Option<Vec<Target>> {
    let word = |at| number(image, Field(at, 8));
    let mut targets = Vec::new();
    let mut at = BUNDLE.len() as u64 + 8;
    for _ in 0..word(BUNDLE.len() as u64)? {
        let member = range(image, word(at)?, word(at + 8)?)?;
        let name = range(image, at + 24, word(at + 16)?)?;
        at += 24 + name.len() as u64;
        if member.starts_with(ELF) && !name.starts_with(b"host") {
            targets.extend(elf_target(member)?);
        }
    }
    Some(targets)
}

/// The inner `None` is a processor that we do not know.
fn elf_target(elf: &[u8]) -> Option<Option<Target>> {
    for segment in table(elf, E_PHOFF, E_PHNUM, PROGRAM_HEADER_SIZE)? {
        range(elf, number(segment, P_OFFSET)?, number(segment, P_FILESZ)?)?;
    }
    for section in table(elf, E_SHOFF, E_SHNUM, SECTION_HEADER_SIZE)? {
        if number(section, SH_TYPE)? != SHT_NOBITS {
            range(elf, number(section, SH_OFFSET)?, number(section, SH_SIZE)?)?;
        }
    }
    if number(elf, E_MACHINE)? == EM_CUDA {
        return Some(None);
    }
    let flags = number(elf, E_FLAGS)?;
    // Code object version 4, which is ABI version 2, gave each feature two bits.
    let has_settings = number(elf, EI_ABIVERSION)? >= 2;
    let setting =
        |shift: u32| (has_settings && flags >> shift & 2 != 0).then_some(flags >> shift & 1 != 0);
    let mut known = Processor::ALL.iter();
    let processor = known.find(|processor| processor.elf_machine() == flags as u8);
    let (xnack, sramecc) = (setting(XNACK_SHIFT), setting(SRAMECC_SHIFT));
    Some(processor.map(|&processor| Target::new(processor, sramecc, xnack)))
}

/// The entries of a table whose offset and count stand in these fields of the ELF header.
fn table(
    elf: &[u8],
    offset: Field,
    count: Field,
    entry_size: u64,
) -> Option<impl Iterator<Item = &[u8]>> {
    let entries = range(elf, number(elf, offset)?, number(elf, count)? * entry_size)?;
    Some(entries.chunks(entry_size as usize))
}

fn range(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    let rest = bytes.get(usize::try_from(offset).ok()?..)?;
    rest.get(..usize::try_from(length).ok()?)
}

fn number(bytes: &[u8], Field(offset, length): Field) -> Option<u64> {
    let digits = range(bytes, offset, length)?.iter();
    Some(digits.rfold(0, |number, &byte| number << 8 | u64::from(byte)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A header and one empty section.
    fn elf(flags: u32) -> Vec<u8> {
        let mut elf = vec![0; 128];
        elf[..ELF.len()].copy_from_slice(ELF);
        (elf[8], elf[40], elf[60]) = (2, 64, 1);
        elf[48..52].copy_from_slice(&flags.to_le_bytes());
        elf
    }

    fn bundle(member: &[u8]) -> Vec<u8> {
        let header = [1, 59, member.len() as u64, 3].map(u64::to_le_bytes);
        [BUNDLE, header.as_flattened(), b"hip", member].concat()
    }

    #[test]
    fn the_flags_tell_the_target() {
        for (flags, target) in [(0x53f, "gfx90a"), (0xb4c, "gfx942:sramecc-:xnack+")] {
            let expected = Some(vec![target.parse().unwrap()]);
            assert_eq!(targets(&elf(flags)), expected);
            assert_eq!(targets(&bundle(&elf(flags))), expected);
        }
    }

    #[test]
    fn every_truncation_is_noticed() {
        for whole in [elf(0x36), bundle(&elf(0x36))] {
            for length in 0..whole.len() {
                assert_eq!(targets(&whole[..length]), None, "{length}");
            }
        }
    }
}
