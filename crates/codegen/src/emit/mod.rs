//! Provides [`KernelBuilder`], through which the rest of the generator emits instructions.
//!
//! The builder allocates virtual registers, and legalises each instruction as it is added. Callers
//! never wait for a load or pad a hazard: the passes do. `vcc` and `scc` are scratch, and all lanes
//! are enabled wherever one component's code ends and another's starts.

mod arguments;
mod arithmetic;
mod control;
mod division;
mod lanes;
mod legal;
mod memory;
mod pack;

pub use arguments::Kernargs;
pub use lanes::SHUFFLE_LANES;
pub use memory::{Address, MAX_ACCESS};
pub use pack::RegPlace;

use crate::capabilities::{Capabilities, Encoding};
use crate::isa::{Inst, Label, Op, OpFormat, Reg, RegFile, SourceOperand};

/// An instruction's sources: one operand, or a tuple of them.
pub trait Sources {
    fn operands(self) -> [SourceOperand; 3];
}

impl<A: Into<SourceOperand>> Sources for A {
    fn operands(self) -> [SourceOperand; 3] {
        [self.into(), SourceOperand::None, SourceOperand::None]
    }
}

impl<A: Into<SourceOperand>, B: Into<SourceOperand>> Sources for (A, B) {
    fn operands(self) -> [SourceOperand; 3] {
        [self.0.into(), self.1.into(), SourceOperand::None]
    }
}

impl<A: Into<SourceOperand>, B: Into<SourceOperand>, C: Into<SourceOperand>> Sources for (A, B, C) {
    fn operands(self) -> [SourceOperand; 3] {
        [self.0.into(), self.1.into(), self.2.into()]
    }
}

/// The registers that the hardware initialises when a wave starts.
#[derive(Clone, Copy)]
pub struct EntryRegisters {
    pub dispatch_packet: Option<Reg>,
    pub arguments: Reg,
    pub group: [Reg; 3],
    pub thread: Reg,
    /// Not 0 if `arguments` leads to hipBLASLt's user arguments, which have a layout of their own.
    pub has_user_arguments: Option<Reg>,
}

/// A kernel on virtual registers.
pub struct VirtualProgram {
    pub code: Vec<Inst>,
    /// The register ranges that were allocated, in order. Each stays contiguous.
    pub blocks: Vec<Reg>,
    /// Scalar registers below this number hold the [`EntryRegisters`].
    pub reserved_scalars: u32,
}

pub struct KernelBuilder {
    pub capabilities: Capabilities,
    pub wave_size: u32,
    pub entry: EntryRegisters,
    /// Whether the work-group has just one wave.
    pub is_only_wave: bool,
    code: Vec<Inst>,
    blocks: Vec<Reg>,
    constants: Vec<(u32, Reg)>,
    labels: u32,
}

impl KernelBuilder {
    pub fn new(capabilities: Capabilities, wave_size: u32, dispatch_packet: bool) -> Self {
        let scalar =
            |index, len| Reg::new(RegFile::Scalar, index + 2 * u32::from(dispatch_packet), len);
        let v0 = Reg::new(RegFile::Vector, 0, 1);
        let entry = EntryRegisters {
            dispatch_packet: dispatch_packet.then_some(Reg::new(RegFile::Scalar, 0, 2)),
            arguments: scalar(0, 2),
            group: [2, 3, 4].map(|index| scalar(index, 1)),
            thread: v0,
            has_user_arguments: None,
        };
        let code = Vec::with_capacity(2048);
        let mut b = KernelBuilder {
            capabilities,
            wave_size,
            entry,
            is_only_wave: false,
            code,
            blocks: Vec::new(),
            constants: Vec::new(),
            labels: 0,
        };
        // This is the first vector instruction, so the allocator need not keep `v0` free.
        b.entry.thread = b.make(Op::Mov, v0);
        if capabilities.encoding == Encoding::Gfx8 {
            // On gfx8, `m0` bounds LDS addresses.
            b.set(Reg::new(RegFile::Scalar, Reg::M0, 1), Op::SMov, u32::MAX);
        }
        let first_id = capabilities.user_scalars(wave_size, dispatch_packet);
        if first_id != entry.group[0].index {
            // Moving the IDs down frees the padding before them.
            for (id, index) in entry.group.into_iter().zip(first_id..) {
                b.set(id, Op::SMov, Reg::new(RegFile::Scalar, index, 1));
            }
        }
        if capabilities.encoding >= Encoding::Gfx12 {
            // On gfx12, the work-group's ID arrives in the trap handler's registers.
            let [x, y, z] = entry.group;
            let [yz, first] = [7, 9].map(|number| Reg::new(RegFile::Scalar, Reg::TRAP + number, 1));
            b.set(x, Op::SMov, first);
            b.set(y, Op::SAnd, (yz, 0xffff));
            b.set(z, Op::SShiftRight, (yz, 16));
        }
        b
    }

    /// Ends the kernel.
    pub fn finish(mut self) -> VirtualProgram {
        self.run(Op::End, SourceOperand::None);
        let constants = self
            .constants
            .iter()
            .map(|&(bits, reg)| Inst::new(Op::SMov, Some(reg), &[bits.into()]));
        self.code.splice(0..0, constants);
        VirtualProgram {
            code: self.code,
            blocks: self.blocks,
            reserved_scalars: self.entry.group[2].index + 1,
        }
    }

    /// Runs `body`, then recomputes the thread ID. This frees the ID's register after its last use
    /// within `body`.
    pub fn with_thread_id_freed<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.make(Op::ReadFirstLane, self.entry.thread);
        let result = body(self);
        let thread = self.make(Op::CountLowLanes, (u32::MAX, first));
        if self.wave_size == 64 {
            self.set(thread, Op::CountHighLanes, (u32::MAX, thread));
        }
        self.entry.thread = thread;
        result
    }

    /// Allocates virtual registers.
    pub fn registers(&mut self, file: RegFile, words: u32) -> Reg {
        // A gap keeps two blocks from looking like one, and even starts show a slice's alignment.
        let end = self
            .blocks
            .last()
            .map_or(Reg::FIRST_VIRTUAL, |last| last.index + last.words());
        let block = Reg::new(file, (end + 2) & !1, words);
        self.blocks.push(block);
        block
    }

    pub fn vector(&mut self, words: u32) -> Reg {
        self.registers(RegFile::Vector, words)
    }

    pub fn scalar(&mut self, words: u32) -> Reg {
        self.registers(RegFile::Scalar, words)
    }

    /// Returns an operand for a constant that VOP3 instructions use often. On targets where those
    /// cannot hold a literal, the constant gets a scalar register for the whole kernel.
    pub fn constant(&mut self, bits: u32) -> SourceOperand {
        if self.capabilities.encoding >= Encoding::Gfx10 {
            return bits.into();
        }
        if let Some(&(_, reg)) = self.constants.iter().find(|(known, _)| *known == bits) {
            return reg.into();
        }
        let reg = self.scalar(1);
        self.constants.push((bits, reg));
        reg.into()
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Adds an instruction, and before it the moves that make it legal.
    pub fn push(&mut self, mut inst: Inst) {
        self.legalise(&mut inst);
        self.code.push(inst);
    }

    /// Adds an instruction that has no result.
    pub fn run(&mut self, op: Op, sources: impl Sources) {
        self.push(Inst::new(op, None, &sources.operands()));
    }

    /// Emits `dst = op(sources)`.
    pub fn set(&mut self, dst: Reg, op: Op, sources: impl Sources) {
        self.push(Inst::new(op, Some(dst), &sources.operands()));
    }

    /// Returns `op(sources)` in new registers.
    pub fn make(&mut self, op: Op, sources: impl Sources) -> Reg {
        let dst = match (op, op.format()) {
            (Op::SMov64 | Op::SShiftLeft64, _) => self.scalar(2),
            (Op::ReadFirstLane, _) | (_, OpFormat::Sop1 | OpFormat::Sop2) => self.scalar(1),
            (_, OpFormat::Vopc) => self.mask(),
            (Op::Mad64 | Op::ShiftLeft64, _) => self.vector(2),
            _ => self.vector(1),
        };
        self.set(dst, op, sources);
        dst
    }

    /// Copies registers of any length and file to vector or scalar registers.
    pub fn copy(&mut self, dst: Reg, src: Reg) {
        let op = match (dst.file, src.file) {
            (RegFile::Scalar, RegFile::Scalar) => Op::SMov,
            (RegFile::Scalar, _) => Op::ReadFirstLane,
            (_, RegFile::Accumulation) => Op::ReadAccumulator,
            _ => Op::Mov,
        };
        for (to, from) in dst.each().zip(src.each()) {
            self.set(to, op, from);
        }
    }

    /// Returns `src` in the given file, copying it only if it is in another.
    pub fn in_file(&mut self, file: RegFile, src: Reg) -> Reg {
        if src.file == file {
            return src;
        }
        let dst = self.registers(file, src.words());
        self.copy(dst, src);
        dst
    }

    pub fn clear(&mut self, dst: Reg) {
        let op = if dst.file == RegFile::Accumulation {
            Op::WriteAccumulator
        } else {
            Op::Mov
        };
        dst.each().for_each(|word| self.set(word, op, 0));
    }
}
