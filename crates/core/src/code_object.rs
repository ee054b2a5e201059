//! Parses the headers of code objects: ELF files, and Clang's offload bundles, which hold an ELF
//! file for each of several targets.
//!
//! The runtime and the simulator read headers with this module. The generator must not use it, so
//! that the simulator checks the generator's headers independently.

use crate::{Processor, Target};

const ELF_MAGIC: &[u8] = b"\x7fELF\x02\x01";
const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";

const ELF_HEADER_SIZE: u64 = 64;
const PROGRAM_HEADER_SIZE: u64 = 56;
const SECTION_HEADER_SIZE: u64 = 64;
const ELFOSABI_AMDGPU_HSA: u64 = 64;
const ET_DYN: u64 = 3;
const EM_CUDA: u64 = 190;
const EM_AMDGPU: u64 = 224;
const SHT_NOBITS: u64 = 8;

/// The fields of an ELF header that say where a code object can run.
#[derive(Clone, Copy, Debug)]
pub struct ElfHeader {
    /// Whether it is for an AMD GPU under HSA.
    pub is_amd_hsa: bool,
    /// Whether it is a linked shared object.
    pub is_linked: bool,
    /// The code object version.
    pub version: u32,
    /// The processor's number in `e_flags`.
    pub processor_id: u8,
    /// The version of a generic processor, or 0.
    pub generic_version: u8,
    /// The processor and its features, or `None` for a cubin or an unknown processor.
    pub target: Option<Target>,
}

impl ElfHeader {
    /// Returns `None` unless `image` starts with the header of a little-endian ELF64 file.
    pub fn parse(image: &[u8]) -> Option<Self> {
        let field = |at, size| number(&bytes_of(image), at, size);
        image.starts_with(ELF_MAGIC).then_some(())?;
        let (version, machine, flags) = (field(8, 1)? as u32 + 2, field(18, 2)?, field(48, 4)?);
        // Since version 4, each feature has two bits: whether it is set, and its value.
        let feature = |shift: u32| {
            (version >= 4 && flags >> shift & 2 != 0).then_some(flags >> shift & 1 != 0)
        };
        let (xnack, sramecc) = (feature(8), feature(10));
        let matches = |x: &&Processor| machine != EM_CUDA && x.elf_machine() == flags as u8;
        let processor = Processor::ALL.iter().find(matches);
        Some(ElfHeader {
            is_amd_hsa: machine == EM_AMDGPU && field(7, 1)? == ELFOSABI_AMDGPU_HSA,
            is_linked: field(16, 2)? == ET_DYN,
            version,
            processor_id: flags as u8,
            generic_version: (flags >> 24) as u8,
            target: processor.map(|&processor| Target::new(processor, sramecc, xnack)),
        })
    }
}

/// The header of a compressed offload bundle.
#[derive(Clone, Copy, Debug)]
pub struct CompressedBundle<'a> {
    /// Whether it is compressed with zstd rather than zlib.
    pub is_zstd: bool,
    /// The size of the bundle once it is decompressed.
    pub size: u64,
    /// The compressed bytes.
    pub data: &'a [u8],
}

impl<'a> CompressedBundle<'a> {
    /// Returns `None` if the header is truncated, or if its version is not 1, 2 or 3.
    pub fn parse(image: &'a [u8]) -> Option<Self> {
        let field = |at, size| number(&bytes_of(image), at, size);
        let (size, start) = match field(4, 2)? {
            1 => (field(8, 4)?, 20),
            2 => (field(12, 4)?, 24),
            3 => (field(16, 8)?, 32),
            _ => return None,
        };
        let (is_zstd, data) = (field(6, 2)? == 1, image.get(start..)?);
        Some(Self {
            is_zstd,
            size,
            data,
        })
    }
}

/// The three forms in which HIP takes code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// One code object.
    Elf,
    /// An offload bundle.
    Bundle,
    /// A compressed offload bundle.
    Compressed,
}

impl ImageFormat {
    /// Detects the format from the magic number.
    pub fn of(image: &[u8]) -> Option<Self> {
        Self::detect(&bytes_of(image))
    }

    fn detect(byte: &impl Fn(u64) -> Option<u8>) -> Option<Self> {
        let starts_with = |magic: &[u8]| (0..).zip(magic).all(|(at, &x)| byte(at) == Some(x));
        let formats = [Self::Elf, Self::Bundle, Self::Compressed].into_iter();
        let mut formats = formats.zip([ELF_MAGIC, BUNDLE_MAGIC, COMPRESSED_MAGIC]);
        formats.find_map(|(format, magic)| starts_with(magic).then_some(format))
    }
}

/// Returns the length that an image's headers claim, if they state one. `byte` reads the image,
/// and is only asked for the magic number and for what the headers then promise.
pub fn length(byte: impl Fn(u64) -> Option<u8>) -> Option<u64> {
    let field = |at, size| number(&byte, at, size);
    let mut end = 0;
    let mut cover = |offset: u64, size| offset.checked_add(size).map(|x| end = x.max(end));
    match ImageFormat::detect(&byte)? {
        ImageFormat::Elf => {
            let (segments, segment_count) = (field(32, 8)?, field(56, 2)?);
            let (sections, section_count) = (field(40, 8)?, field(60, 2)?);
            cover(0, ELF_HEADER_SIZE)?;
            cover(segments, segment_count * PROGRAM_HEADER_SIZE)?;
            cover(sections, section_count * SECTION_HEADER_SIZE)?;
            for at in (0..segment_count).map(|nth| segments + nth * PROGRAM_HEADER_SIZE) {
                cover(field(at + 8, 8)?, field(at + 32, 8)?)?;
            }
            for at in (0..section_count).map(|nth| sections + nth * SECTION_HEADER_SIZE) {
                if field(at + 4, 4)? != SHT_NOBITS {
                    cover(field(at + 24, 8)?, field(at + 32, 8)?)?;
                }
            }
        }
        ImageFormat::Bundle => {
            cover(0, BUNDLE_MAGIC.len() as u64 + 8)?;
            for (offset, size) in bundle_ranges(&byte)?.into_iter().flatten() {
                cover(offset, size)?;
            }
        }
        ImageFormat::Compressed => match field(4, 2)? {
            1 => return None,
            2 => cover(0, field(8, 4)?)?,
            _ => cover(0, field(8, 8)?)?,
        },
    }
    Some(end)
}

/// Returns the ID and the bytes of each entry of a bundle, or `None` if the bundle is truncated.
fn bundle_entries(bundle: &[u8]) -> Option<Vec<[&[u8]; 2]>> {
    let slice = |(offset, size): (u64, u64)| {
        let rest = bundle.get(usize::try_from(offset).ok()?..)?;
        rest.get(..usize::try_from(size).ok()?)
    };
    let ranges = bundle_ranges(&bytes_of(bundle))?.into_iter();
    let entries = ranges.map(|[id, code]| Some([slice(id)?, slice(code)?]));
    entries.collect()
}

/// Returns a bundle's code for a device, or else the names of the targets that it has. Code for the
/// device's own processor comes before generic code. Returns `None` if the bundle is truncated.
pub fn choose_from_bundle(bundle: &[u8], device: Target) -> Option<Result<&[u8], String>> {
    let (mut others, mut generic) = (Vec::new(), None);
    for [id, code] in bundle_entries(bundle)? {
        let id = String::from_utf8_lossy(id);
        let Some(name) = id.find("gfx").map(|start| &id[start..]) else {
            continue;
        };
        match name.parse::<Target>().ok().filter(|x| x.runs_on(device)) {
            Some(target) if target.processor.is_generic() => generic = Some(code),
            Some(_) => return Some(Ok(code)),
            None => others.push(name.to_owned()),
        }
    }
    Some(generic.ok_or_else(|| others.join(", ")))
}

/// Returns the known targets of an image's code, which are not visible in a compressed bundle.
/// Returns `None` if the image is truncated or is no code object.
pub fn targets(image: &[u8]) -> Option<Vec<Target>> {
    let is_whole = || length(bytes_of(image)).is_some_and(|length| length <= image.len() as u64);
    match ImageFormat::of(image)? {
        ImageFormat::Elf if is_whole() => Some(Vec::from_iter(ElfHeader::parse(image)?.target)),
        ImageFormat::Bundle => {
            let mut found = Vec::new();
            for [id, code] in bundle_entries(image)? {
                if code.starts_with(ELF_MAGIC) && !id.starts_with(b"host") {
                    found.extend(targets(code)?);
                }
            }
            Some(found)
        }
        // Version 1 does not state its length.
        ImageFormat::Compressed if is_whole() || image[4..].starts_with(&[1, 0]) => Some(vec![]),
        _ => None,
    }
}

/// Returns the offset and size of each entry's ID and code. After the magic number, a bundle has
/// the number of entries, and then for each its code's offset and size, its ID's size, and the ID.
fn bundle_ranges(byte: &impl Fn(u64) -> Option<u8>) -> Option<Vec<[(u64, u64); 2]>> {
    let word = |at: u64, nth: u64| number(byte, at.checked_add(8 * nth)?, 8);
    let mut at = BUNDLE_MAGIC.len() as u64 + 8;
    let entries = (0..word(at - 8, 0)?).map(|_| {
        let (code, id) = ((word(at, 0)?, word(at, 1)?), (at + 24, word(at, 2)?));
        at = id.0.checked_add(id.1)?;
        Some([id, code])
    });
    entries.collect()
}

fn bytes_of(image: &[u8]) -> impl Fn(u64) -> Option<u8> {
    |at| image.get(usize::try_from(at).ok()?).copied()
}

/// Reads a little-endian number of `size` bytes.
fn number(byte: &impl Fn(u64) -> Option<u8>, at: u64, size: u64) -> Option<u64> {
    (at..at.checked_add(size)?).try_rfold(0, |number, at| Some(number << 8 | u64::from(byte(at)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A header and one empty section.
    fn elf(flags: u32) -> Vec<u8> {
        let mut elf = vec![0; 128];
        elf[..ELF_MAGIC.len()].copy_from_slice(ELF_MAGIC);
        (elf[8], elf[40], elf[60]) = (2, 64, 1);
        elf[48..52].copy_from_slice(&flags.to_le_bytes());
        elf
    }

    fn bundle(code: &[u8]) -> Vec<u8> {
        let header = [1, 59, code.len() as u64, 3].map(u64::to_le_bytes);
        [BUNDLE_MAGIC, header.as_flattened(), b"hip", code].concat()
    }

    #[test]
    fn the_target_is_read_from_the_flags() {
        for (flags, target) in [(0x53f, "gfx90a"), (0xb4c, "gfx942:sramecc-:xnack+")] {
            let expected = Some(vec![target.parse().unwrap()]);
            assert_eq!(targets(&elf(flags)), expected);
            assert_eq!(targets(&bundle(&elf(flags))), expected);
        }
    }

    #[test]
    fn every_truncation_is_detected() {
        for whole in [elf(0x36), bundle(&elf(0x36))] {
            for length in 0..whole.len() {
                assert_eq!(targets(&whole[..length]), None, "{length}");
            }
        }
    }
}
