//! Maps an opcode's number to its mnemonic, and the mnemonic to its semantics.
//!
//! The files in `opcodes/` have a section for each encoding and a line for each mnemonic.
//! `v_add_f32 1@803-950 3@1010-1150` says that the opcode is 1 from gfx803 to gfx950, in the order
//! of [`COLUMNS`], and 3 from gfx1010 to gfx1150. Graphics instructions are left out.

use std::sync::OnceLock;

use tensile_core::{Family, Processor};

use super::{ExecUnit, Isa, Transfer};
use crate::alu::{self, MatrixShape, ScalarAlu, VectorAlu};

const FILES: [&str; 6] = [
    include_str!("opcodes/scalar.txt"),
    include_str!("opcodes/vector.txt"),
    include_str!("opcodes/compare.txt"),
    include_str!("opcodes/packed.txt"),
    include_str!("opcodes/lds.txt"),
    include_str!("opcodes/memory.txt"),
];

/// The processors whose opcodes differ.
const COLUMNS: [&str; 14] = [
    "803", "900", "904", "906", "908", "90a", "942", "950", "1010", "1011", "1030", "1100", "1150",
    "1200",
];

/// An instruction encoding. Each has its own opcode numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InstFormat {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vopd,
    Ds,
    Mubuf,
    Flat,
    Scratch,
    Global,
}

const SECTIONS: [(&str, InstFormat); 17] = [
    ("[sop1]", InstFormat::Sop1),
    ("[sop2]", InstFormat::Sop2),
    ("[sopc]", InstFormat::Sopc),
    ("[sopk]", InstFormat::Sopk),
    ("[sopp]", InstFormat::Sopp),
    ("[smem]", InstFormat::Smem),
    ("[vop1]", InstFormat::Vop1),
    ("[vop2]", InstFormat::Vop2),
    ("[vopc]", InstFormat::Vopc),
    ("[vop3]", InstFormat::Vop3),
    ("[vop3p]", InstFormat::Vop3p),
    ("[vopd]", InstFormat::Vopd),
    ("[ds]", InstFormat::Ds),
    ("[mubuf]", InstFormat::Mubuf),
    ("[flat]", InstFormat::Flat),
    ("[flat]", InstFormat::Scratch),
    ("[flat]", InstFormat::Global),
];

/// What an opcode does, whatever its operands.
pub(crate) enum Semantics {
    Scalar(ScalarAlu),
    Vector(VectorAlu),
    Matrix(MatrixShape),
    Transfer(Transfer),
    /// The decoder handles the opcode by name, or does not support it.
    Other,
}

pub(crate) struct Opcode {
    pub name: String,
    pub unit: ExecUnit,
    encoding: InstFormat,
    semantics: OnceLock<Semantics>,
}

impl Opcode {
    pub fn semantics(&self, isa: Isa) -> &Semantics {
        use InstFormat::*;
        let name = self.name.as_str();
        let find = || match self.encoding {
            Sop1 | Sop2 | Sopc | Sopk | Sopp => alu::scalar(name).map(Semantics::Scalar),
            Vop3 if name.starts_with("v_s_") => alu::scalar(&name[2..]).map(Semantics::Scalar),
            Smem | Ds | Mubuf | Flat | Scratch | Global => {
                Transfer::named(name).map(Semantics::Transfer)
            }
            Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Vopd => MatrixShape::named(name, isa)
                .map(Semantics::Matrix)
                .or_else(|| alu::vector(name, isa).map(Semantics::Vector)),
        };
        self.semantics
            .get_or_init(|| find().unwrap_or(Semantics::Other))
    }
}

/// For each encoding, the opcodes by number.
type OpcodeTable = [Vec<Option<Opcode>>; SECTIONS.len()];

fn column_of(name: &str) -> usize {
    let column = COLUMNS.iter().position(|column| *column == name);
    column.expect("the opcode files name only known columns")
}

/// Returns the opcode that a cell such as `3@1010-1150` gives for a column.
fn number_in(cell: &str, column: usize) -> Option<usize> {
    let (number, columns) = cell.split_once('@')?;
    let (first, last) = columns.split_once('-').unwrap_or((columns, columns));
    number
        .parse()
        .ok()
        .filter(|_| (column_of(first)..=column_of(last)).contains(&column))
}

fn unit_of(name: &str, encoding: InstFormat) -> ExecUnit {
    use InstFormat::*;
    match (encoding, name.split('_').nth(1).unwrap_or_default()) {
        (Sop1 | Sop2 | Sopc | Sopk | Sopp, _) => ExecUnit::Scalar,
        (Smem, _) => ExecUnit::ScalarMemory,
        (Ds, _) => ExecUnit::Lds,
        (Mubuf | Flat | Scratch | Global, _) => ExecUnit::VectorMemory,
        (_, "mfma" | "smfmac" | "wmma" | "swmmac") => ExecUnit::Matrix,
        (_, "rcp" | "rsq" | "sqrt" | "exp" | "log" | "sin" | "cos") => ExecUnit::Transcendental,
        (_, stem) if stem.starts_with("dot") => ExecUnit::Dot,
        _ => ExecUnit::Vector,
    }
}

fn read_table(column: usize) -> OpcodeTable {
    let mut table = OpcodeTable::default();
    let mut section = "";
    for line in FILES.iter().flat_map(|file| file.lines()) {
        let Some((name, cells)) = line.split_once(' ') else {
            section = line;
            continue;
        };
        let Some(number) = cells.split(' ').find_map(|cell| number_in(cell, column)) else {
            continue;
        };
        for &(_, encoding) in SECTIONS.iter().filter(|(title, _)| *title == section) {
            let name = match encoding {
                InstFormat::Flat => name.replace("global", "flat"),
                InstFormat::Scratch => name.replace("global", "scratch"),
                _ => name.to_owned(),
            };
            let opcodes = &mut table[encoding as usize];
            opcodes.resize_with(opcodes.len().max(number + 1), || None);
            opcodes[number] = Some(Opcode {
                unit: unit_of(&name, encoding),
                name,
                encoding,
                semantics: OnceLock::new(),
            });
        }
    }
    table
}

impl Isa {
    fn column(self) -> usize {
        // Indices into `COLUMNS`.
        match (self.family, self.target.processor) {
            (Family::Gcn3, _) => 0,
            (Family::Gcn5, Processor::Gfx904) => 2,
            (Family::Gcn5, Processor::Gfx906) => 3,
            (Family::Gcn5, _) => 1,
            (Family::Cdna1, _) => 4,
            (Family::Cdna2, _) => 5,
            (Family::Cdna3, _) => 6,
            (Family::Cdna4, _) => 7,
            (Family::Rdna1, _) => 8 + usize::from(self.has_dot_products()),
            (Family::Rdna2, _) => 10,
            (Family::Rdna4, _) => 13,
            _ => 11 + usize::from(self.is_rdna3_5()),
        }
    }

    pub fn opcode(self, encoding: InstFormat, number: u32) -> Option<&'static Opcode> {
        static TABLES: [OnceLock<OpcodeTable>; COLUMNS.len()] = [const { OnceLock::new() }; _];
        // Every VOP1, VOP2 and VOPC instruction also has a VOP3 form.
        let vop1 = if self.is_rdna() { 0x180 } else { 0x140 };
        let (encoding, number) = match (encoding, number) {
            (InstFormat::Vop3, ..0x100) => (InstFormat::Vopc, number),
            (InstFormat::Vop3, ..0x140) => (InstFormat::Vop2, number - 0x100),
            (InstFormat::Vop3, _) if (vop1..vop1 + 0x80).contains(&number) => {
                (InstFormat::Vop1, number - vop1)
            }
            other => other,
        };
        let column = self.column();
        let table = TABLES[column].get_or_init(|| read_table(column));
        table[encoding as usize].get(number as usize)?.as_ref()
    }
}
