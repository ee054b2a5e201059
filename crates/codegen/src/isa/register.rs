//! Defines register files and ranges of registers.

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegFile {
    /// One value for the wave.
    Scalar,
    /// One value for each lane.
    Vector,
    /// One value for each lane, for the results of MFMA.
    Accumulation,
}

/// Consecutive 32-bit registers of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    /// The register file.
    pub file: RegFile,
    /// The first register. Before allocation, numbers from [`Reg::FIRST_VIRTUAL`] on are virtual.
    pub index: u32,
    /// The number of registers.
    pub len: u16,
}

impl Reg {
    /// The scalar number of `vcc_lo`.
    pub const VCC: u32 = 106;
    /// The scalar number of `ttmp0`, the first of the trap handler's 16 registers.
    pub const TRAP: u32 = 108;
    /// The scalar number of `m0` up to gfx10. It bounds LDS on gfx8, and addresses loads to LDS.
    pub const M0: u32 = 124;
    /// The scalar number of `exec_lo`.
    pub const EXEC: u32 = 126;
    /// Numbers below this one name the hardware's registers.
    pub const FIRST_VIRTUAL: u32 = 256;

    /// Returns `len` registers from `index` on.
    pub const fn new(file: RegFile, index: u32, len: u32) -> Reg {
        Reg {
            file,
            index,
            len: len as u16,
        }
    }

    /// Returns the number of registers.
    pub const fn words(self) -> u32 {
        self.len as u32
    }

    /// Returns `len` of these registers, from the `start`th on.
    pub fn slice(self, start: u32, len: u32) -> Reg {
        debug_assert!(
            start + len <= self.words(),
            "{start}+{len} lies outside {self:?}"
        );
        Reg::new(self.file, self.index + start, len)
    }

    /// Returns one of these registers.
    pub fn word(self, index: u32) -> Reg {
        self.slice(index, 1)
    }

    /// Iterates over the single registers.
    pub fn each(self) -> impl Iterator<Item = Reg> {
        (0..self.words()).map(move |index| self.word(index))
    }

    /// Whether a register is in both ranges.
    pub fn overlaps(self, other: Reg) -> bool {
        self.file == other.file
            && self.index < other.index + other.words()
            && other.index < self.index + self.words()
    }
}
