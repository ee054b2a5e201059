//! Tracks a thread's read or write address in one input's LDS tile.

use std::cell::RefCell;

use crate::emit::KernelBuilder;
use crate::gemm::plan::{LdsDirection, LdsTile, TileCoord};
use crate::isa::{Op, Reg};

pub struct LdsAddress<'a> {
    pub tile: &'a LdsTile,
    direction: LdsDirection,
    register: Reg,
    /// Whether to save registers by keeping only the latest copy.
    saves_registers: bool,
    /// The swizzled copies that the current basic block has made, each with the bits that it flips.
    copies: RefCell<Vec<(u32, Reg)>>,
}

impl<'a> LdsAddress<'a> {
    /// `first` is the row and the k of the thread's first element.
    pub fn new(
        b: &mut KernelBuilder,
        tile: &'a LdsTile,
        direction: LdsDirection,
        first: [Reg; 2],
        saves_registers: bool,
    ) -> Self {
        LdsAddress {
            tile,
            direction,
            register: tile.thread_address(b, direction, first),
            saves_registers,
            copies: RefCell::default(),
        }
    }

    /// Returns the register and offset that address an element, given relative to the thread's
    /// first.
    pub fn of(&self, b: &mut KernelBuilder, element: TileCoord) -> (Reg, u32) {
        let (flips, offset) = self.tile.place(self.direction, element);
        if flips == 0 {
            return (self.register, offset);
        }
        let mut copies = self.copies.borrow_mut();
        let known = copies.iter().find(|&&(known, _)| known == flips);
        let copy = known.map(|&(_, copy)| copy).unwrap_or_else(|| {
            let copy = b.make(Op::Xor, (flips, self.register));
            if self.saves_registers {
                copies.clear();
            }
            copies.push((flips, copy));
            copy
        });
        (copy, offset)
    }

    /// Releases the copies' registers. Call this at the end of each basic block.
    pub fn forget_copies(&self) {
        self.copies.take();
    }

    /// Moves the address to the other LDS buffer.
    pub fn advance(&self, b: &mut KernelBuilder, bytes: Reg) {
        self.forget_copies();
        b.set(self.register, Op::Add, (bytes, self.register));
    }
}
