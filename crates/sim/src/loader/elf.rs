//! Finds the kernels, the functions and the metadata in an ELF code object.

use std::collections::HashMap;
use std::ops::Range;

use object::LittleEndian as Le;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Sym};
use tensile_core::Target;
use tensile_core::code_object::ElfHeader;

use super::{LoadError, corrupt};

const NT_AMDGPU_METADATA: u32 = 32;

/// A part of the file that is loaded at an address.
#[derive(Debug)]
pub(super) struct Segment {
    pub address: u64,
    pub file: Range<usize>,
    pub executable: bool,
}

#[derive(Debug, Default)]
pub(super) struct Elf {
    pub segments: Vec<Segment>,
    /// The address of each kernel's descriptor, by the descriptor's symbol.
    pub descriptors: HashMap<String, u64>,
    /// The addresses of function symbols; empty where a symbol gives no size.
    pub functions: Vec<Range<u64>>,
    /// The data sections, which code may address relative to the program counter.
    pub data: Vec<Range<u64>>,
    /// The msgpack notes.
    pub metadata: Vec<Vec<u8>>,
}

impl Elf {
    pub fn parse(image: &[u8], device: Target) -> Result<Elf, LoadError> {
        let header = FileHeader64::<Le>::parse(image).map_err(corrupt)?;
        check_header(image, device)?;
        let mut found = Elf::default();
        found.read_segments(header, image).map_err(corrupt)?;
        found.read_sections(header, image).map_err(corrupt)?;
        let within = |segment: &Segment| {
            image.get(segment.file.clone()).is_some() && segment.address < 1 << 48
        };
        if !found.segments.iter().all(within) {
            return Err(corrupt("a segment lies beyond the end of the file"));
        }
        Ok(found)
    }

    fn read_segments(&mut self, header: &FileHeader64<Le>, image: &[u8]) -> object::Result<()> {
        for segment in header.program_headers(Le, image)? {
            if segment.p_type(Le) == elf::PT_LOAD {
                let (offset, size) = segment.file_range(Le);
                self.segments.push(Segment {
                    address: segment.p_vaddr(Le),
                    file: offset as usize..offset.saturating_add(size) as usize,
                    executable: segment.p_flags(Le) & elf::PF_X != 0,
                });
            }
            for note in segment.notes(Le, image)?.into_iter().flatten() {
                let note = note?;
                if note.name() == b"AMDGPU" && note.n_type(Le) == NT_AMDGPU_METADATA {
                    self.metadata.push(note.desc().to_vec());
                }
            }
        }
        Ok(())
    }

    fn read_sections(&mut self, header: &FileHeader64<Le>, image: &[u8]) -> object::Result<()> {
        let sections = header.sections(Le, image)?;
        for section in sections.iter() {
            let flags = section.sh_flags.get(Le) as u32 & (elf::SHF_ALLOC | elf::SHF_EXECINSTR);
            let holds_data = matches!(section.sh_type.get(Le), elf::SHT_PROGBITS | elf::SHT_NOBITS);
            if holds_data && flags == elf::SHF_ALLOC {
                let start = section.sh_addr.get(Le);
                self.data
                    .push(start..start.saturating_add(section.sh_size.get(Le)));
            }
        }
        for kind in [elf::SHT_DYNSYM, elf::SHT_SYMTAB] {
            let symbols = sections.symbols(Le, image, kind)?;
            for symbol in symbols.iter() {
                let start = symbol.st_value(Le);
                if symbol.st_type() == elf::STT_FUNC {
                    self.functions
                        .push(start..start.saturating_add(symbol.st_size(Le)));
                } else if symbol.st_type() == elf::STT_OBJECT && kind == elf::SHT_DYNSYM {
                    let name = symbols.symbol_name(Le, symbol)?;
                    if name.ends_with(b".kd") {
                        self.descriptors
                            .insert(String::from_utf8_lossy(name).into(), start);
                    }
                }
            }
        }
        self.functions
            .sort_by_key(|function| (function.start, function.end));
        self.functions.dedup_by_key(|function| function.start);
        Ok(())
    }

    /// Returns the file offsets from `address` to the end of its segment.
    pub fn file_range(&self, address: u64, executable: bool) -> Option<Range<usize>> {
        let mut segments = self.segments.iter().filter(|x| x.executable || !executable);
        segments.find_map(|segment| {
            let offset = usize::try_from(address.checked_sub(segment.address)?).ok()?;
            (offset < segment.file.len()).then(|| segment.file.start + offset..segment.file.end)
        })
    }
}

/// Checks that `image` is a code object that runs on `device`.
fn check_header(image: &[u8], device: Target) -> Result<(), LoadError> {
    let header = ElfHeader::parse(image).filter(|header| header.is_amd_hsa);
    let header =
        header.ok_or_else(|| corrupt("it is an ELF file, but not for an AMD GPU under HSA"))?;
    if !header.is_linked {
        return Err(corrupt("it is not linked; link it with `ld.lld -shared`"));
    }
    let (version, id) = (header.version, header.processor_id);
    if !(4..=6).contains(&version) {
        let what = format!("code object version {version} (use 4 to 6)");
        return Err(LoadError::Unsupported(what));
    }
    let wrong = |code| Err(LoadError::WrongTarget { code, device });
    let Some(target) = header.target else {
        return wrong(format!("the unknown processor {id:#x}"));
    };
    if target.processor.is_generic() && (version < 6 || header.generic_version == 0) {
        let cause = "generic code needs code object version 6 and a generic version";
        return Err(corrupt(cause));
    }
    match target.runs_on(device) {
        true => Ok(()),
        false => wrong(target.to_string()),
    }
}
