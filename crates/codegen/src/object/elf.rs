//! Writes the ELF file: a shared object with the sections and segments that lld would give it.
//!
//! The layout never varies, so it is written out here. An ELF crate would add seconds to the first
//! build of every user.

use super::symbols::{SYMBOL_SIZE, Symbols, string_table};

/// The sections, numbered as in the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ElfSection {
    Note = 1,
    DynamicSymbols,
    GnuHash,
    Hash,
    DynamicStrings,
    Descriptors,
    Text,
    Dynamic,
    Symbols,
    Names,
    Strings,
}

struct SectionHeader {
    section: ElfSection,
    name: &'static str,
    kind: u32,
    flags: u64,
    link: Option<ElfSection>,
    alignment: u64,
    entry_size: usize,
}

const WRITABLE: u64 = 1;
const LOADED: u64 = 2;
const EXECUTABLE: u64 = 4;

const PROGBITS: u32 = 1;
const SYMTAB: u32 = 2;
const STRTAB: u32 = 3;
const HASH: u32 = 5;
const DYNAMIC: u32 = 6;
const NOTE: u32 = 7;
const DYNSYM: u32 = 11;
const GNU_HASH: u32 = 0x6fff_fff6;

#[rustfmt::skip]
const HEADERS: [SectionHeader; 11] = {
    use ElfSection::*;
    const fn row(section: ElfSection, name: &'static str, kind: u32, flags: u64, link: Option<ElfSection>, alignment: u64, entry_size: usize) -> SectionHeader {
        SectionHeader { section, name, kind, flags, link, alignment, entry_size }
    }
    [
        row(Note,           ".note",     NOTE,     LOADED,              None,                 4,   0),
        row(DynamicSymbols, ".dynsym",   DYNSYM,   LOADED,              Some(DynamicStrings), 8,   SYMBOL_SIZE),
        row(GnuHash,        ".gnu.hash", GNU_HASH, LOADED,              Some(DynamicSymbols), 8,   0),
        row(Hash,           ".hash",     HASH,     LOADED,              Some(DynamicSymbols), 4,   4),
        row(DynamicStrings, ".dynstr",   STRTAB,   LOADED,              None,                 1,   0),
        row(Descriptors,    ".rodata",   PROGBITS, LOADED,              None,                 64,  0),
        row(Text,           ".text",     PROGBITS, LOADED | EXECUTABLE, None,                 256, 0),
        row(Dynamic,        ".dynamic",  DYNAMIC,  LOADED | WRITABLE,   Some(DynamicStrings), 8,   16),
        row(Symbols,        ".symtab",   SYMTAB,   0,                   Some(Strings),        8,   SYMBOL_SIZE),
        row(Names,          ".shstrtab", STRTAB,   0,                   None,                 1,   0),
        row(Strings,        ".strtab",   STRTAB,   0,                   None,                 1,   0),
    ]
};

const FILE_HEADER_SIZE: u64 = 64;
const SEGMENT_HEADER_SIZE: u64 = 56;
const SECTION_HEADER_SIZE: u64 = 64;
const SEGMENTS: u64 = 7;
const PAGE: u64 = 0x1000;

/// The contents that differ from one code object to the next.
pub struct ElfContents {
    pub abi_version: u8,
    pub flags: u32,
    pub note: Vec<u8>,
    pub text: Vec<u8>,
    pub symbols: Symbols,
}

/// Writes the file. `descriptors` builds that section, given its distance to the loaded text.
pub fn write(contents: &ElfContents, descriptors: impl Fn(u64) -> Vec<u8>) -> Vec<u8> {
    let symbols = &contents.symbols;
    let (gnu_hash, hash) = (symbols.gnu_hash_table(), symbols.sysv_hash_table());
    let strings = symbols.strings();
    let names = string_table(HEADERS.iter().map(|header| header.name));

    let with_addresses = |layout: &SectionLayout| {
        let distance =
            layout.of(ElfSection::Text).address - layout.of(ElfSection::Descriptors).address;
        let table = symbols.table(|section| layout.0[usize::from(section) - 1].address);
        [table, descriptors(distance), dynamic_section(layout)]
    };
    let fixed = [
        &contents.note,
        &gnu_hash,
        &hash,
        &strings,
        &contents.text,
        &names,
    ];

    // Some sections hold addresses, but no section's size depends on one.
    let sizes = in_order(fixed, &with_addresses(&SectionLayout::default())).map(Vec::len);
    let layout = SectionLayout::new(sizes);
    assemble(contents, &layout, in_order(fixed, &with_addresses(&layout)))
}

/// Orders the sections as [`HEADERS`] does. Both symbol tables are the same, as are their strings.
#[rustfmt::skip]
fn in_order<'a>(
    [note, gnu_hash, hash, strings, text, names]: [&'a Vec<u8>; 6],
    [table, descriptors, dynamic]: &'a [Vec<u8>; 3],
) -> [&'a Vec<u8>; HEADERS.len()] {
    [note, table, gnu_hash, hash, strings, descriptors, text, dynamic, table, names, strings]
}

#[derive(Clone, Copy, Default)]
struct SectionPlace {
    offset: u64,
    address: u64,
    size: u64,
}

#[derive(Default)]
struct SectionLayout([SectionPlace; HEADERS.len()]);

impl SectionLayout {
    fn new(sizes: [usize; HEADERS.len()]) -> Self {
        let mut end = FILE_HEADER_SIZE + SEGMENTS * SEGMENT_HEADER_SIZE;
        SectionLayout(std::array::from_fn(|index| {
            let header = &HEADERS[index];
            let (offset, size) = (end.next_multiple_of(header.alignment), sizes[index] as u64);
            end = offset + size;
            // Segments lie close in the file, but share no page in memory.
            let address = match header.section {
                _ if header.flags & LOADED == 0 => 0,
                ElfSection::Text => offset + PAGE,
                ElfSection::Dynamic => offset + 2 * PAGE,
                _ => offset,
            };
            SectionPlace {
                offset,
                address,
                size,
            }
        }))
    }

    fn of(&self, section: ElfSection) -> SectionPlace {
        self.0[section as usize - 1]
    }

    fn section_headers(&self) -> u64 {
        let last = self.of(ElfSection::Strings);
        (last.offset + last.size).next_multiple_of(8)
    }
}

/// Appends `(value, size in bytes)` fields in little-endian order.
fn put(file: &mut Vec<u8>, fields: &[(u64, usize)]) {
    for &(value, size) in fields {
        file.extend_from_slice(&value.to_le_bytes()[..size]);
    }
}

fn dynamic_section(layout: &SectionLayout) -> Vec<u8> {
    let strings = layout.of(ElfSection::DynamicStrings);
    let mut section = Vec::new();
    for (tag, value) in [
        (6, layout.of(ElfSection::DynamicSymbols).address), // DT_SYMTAB
        (11, SYMBOL_SIZE as u64),                           // DT_SYMENT
        (5, strings.address),                               // DT_STRTAB
        (10, strings.size),                                 // DT_STRSZ
        (0x6fff_fef5, layout.of(ElfSection::GnuHash).address), // DT_GNU_HASH
        (4, layout.of(ElfSection::Hash).address),           // DT_HASH
        (0, 0),                                             // DT_NULL
    ] {
        put(&mut section, &[(tag, 8), (value, 8)]);
    }
    section
}

fn assemble(
    contents: &ElfContents,
    layout: &SectionLayout,
    sections: [&Vec<u8>; HEADERS.len()],
) -> Vec<u8> {
    let size = layout.section_headers() + (HEADERS.len() as u64 + 1) * SECTION_HEADER_SIZE;
    let mut file = Vec::with_capacity(size as usize);
    put_file_header(&mut file, contents, layout);
    put_segment_headers(&mut file, layout);
    for (place, bytes) in layout.0.iter().zip(sections) {
        file.resize(place.offset as usize, 0);
        file.extend_from_slice(bytes);
    }
    file.resize((layout.section_headers() + SECTION_HEADER_SIZE) as usize, 0);
    put_section_headers(&mut file, layout);
    file
}

fn put_file_header(file: &mut Vec<u8>, contents: &ElfContents, layout: &SectionLayout) {
    const SHARED_OBJECT: u64 = 3;
    const AMDGPU: u64 = 224;
    // 64 bits, little-endian, version 1, for the HSA runtime.
    file.extend_from_slice(b"\x7fELF\x02\x01\x01\x40");
    put(file, &[(contents.abi_version.into(), 8)]);
    put(file, &[(SHARED_OBJECT, 2), (AMDGPU, 2), (1, 4), (0, 8)]);
    put(file, &[(FILE_HEADER_SIZE, 8)]);
    put(file, &[(layout.section_headers(), 8)]);
    put(file, &[(contents.flags.into(), 4), (FILE_HEADER_SIZE, 2)]);
    put(file, &[(SEGMENT_HEADER_SIZE, 2), (SEGMENTS, 2)]);
    let sections = HEADERS.len() as u64 + 1;
    put(file, &[(SECTION_HEADER_SIZE, 2), (sections, 2)]);
    put(file, &[(ElfSection::Names as u64, 2)]);
}

fn put_segment_headers(file: &mut Vec<u8>, layout: &SectionLayout) {
    const PT_LOAD: u64 = 1;
    const PT_DYNAMIC: u64 = 2;
    const PT_NOTE: u64 = 4;
    const PT_PHDR: u64 = 6;
    const PT_GNU_STACK: u64 = 0x6474_e551;
    const READ: u64 = 4;
    const READ_EXECUTE: u64 = 5;
    const READ_WRITE: u64 = 6;
    let from = |offset, size| SectionPlace {
        offset,
        address: offset,
        size,
    };
    let descriptors = layout.of(ElfSection::Descriptors);
    let headers = from(FILE_HEADER_SIZE, SEGMENTS * SEGMENT_HEADER_SIZE);
    let read_only = from(0, descriptors.offset + descriptors.size);
    let segments: [_; SEGMENTS as usize] = [
        (PT_PHDR, READ, headers, 8),
        (PT_LOAD, READ, read_only, PAGE),
        (PT_LOAD, READ_EXECUTE, layout.of(ElfSection::Text), PAGE),
        (PT_LOAD, READ_WRITE, layout.of(ElfSection::Dynamic), PAGE),
        (PT_DYNAMIC, READ_WRITE, layout.of(ElfSection::Dynamic), 8),
        (PT_GNU_STACK, READ_WRITE, from(0, 0), 0),
        (PT_NOTE, READ, layout.of(ElfSection::Note), 4),
    ];
    for (kind, access, place, alignment) in segments {
        put(file, &[(kind, 4), (access, 4), (place.offset, 8)]);
        put(file, &[(place.address, 8), (place.address, 8)]);
        put(file, &[(place.size, 8), (place.size, 8), (alignment, 8)]);
    }
}

fn put_section_headers(file: &mut Vec<u8>, layout: &SectionLayout) {
    let mut name = 1;
    for (header, place) in HEADERS.iter().zip(layout.0) {
        let link = header.link.map_or(0, |section| section as u64);
        let first_global_symbol = matches!(header.kind, SYMTAB | DYNSYM).into();
        put(file, &[(name, 4), (header.kind.into(), 4)]);
        put(file, &[(header.flags, 8), (place.address, 8)]);
        put(file, &[(place.offset, 8), (place.size, 8)]);
        put(file, &[(link, 4), (first_global_symbol, 4)]);
        put(file, &[(header.alignment, 8)]);
        put(file, &[(header.entry_size as u64, 8)]);
        name += header.name.len() as u64 + 1;
    }
}
