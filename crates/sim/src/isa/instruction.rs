//! Decoded instructions, ready to execute.

use std::fmt;

use super::register::{EXEC, Register, SCC, Span, Spans};
use super::{GlobalAccess, Isa, LdsAccess, ScalarLoad, TransferKind};
use crate::alu::{CrossLaneOp, MatrixMulOp, ScalarOp, VectorOp};
use crate::fault::FaultCause;

pub(crate) struct DecodedInst {
    pub op: OpKind,
    pub unit: ExecUnit,
    pub reads: Spans,
    pub writes: Spans,
    pub name: &'static str,
    /// The second half of a dual-issue instruction.
    pub second_name: Option<&'static str>,
    pub address: u64,
    pub size: u8,
}

impl fmt::Display for DecodedInst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        if let Some(second) = self.second_name {
            write!(f, " :: {second}")?;
        }
        let spans = self.writes.iter().chain(self.reads.iter());
        let named = spans.filter(|span| ![EXEC, SCC].contains(&span.first));
        for (index, span) in named.enumerate() {
            write!(f, "{} {span}", if index == 0 { "" } else { "," })?;
        }
        Ok(())
    }
}

impl DecodedInst {
    /// Returns the bits of its result registers that a memory instruction writes once it is done.
    pub fn bits_delivered(&self, isa: Isa) -> u32 {
        match &self.op {
            OpKind::Lds(access) => access.transfer.bits_loaded(isa),
            OpKind::Global(access) => access.transfer.bits_loaded(isa),
            _ => u32::MAX,
        }
    }

    /// Returns the bits of `register` that the instruction uses. Only 16-bit operands use fewer than all.
    pub fn bits_used(&self, register: Register, isa: Isa) -> u32 {
        let is_in = |span: Span| span.registers().contains(&register);
        let (transfer, is_address) = match &self.op {
            OpKind::Alu(Alu::Vector(op)) => return op.bits_used(register),
            OpKind::Lds(access) => (access.transfer, access.address == register),
            OpKind::Global(access) => (
                access.transfer,
                access.addressing.spans().into_iter().any(is_in),
            ),
            _ => return u32::MAX,
        };
        match transfer.direction {
            TransferKind::Load if !is_address => transfer.bits_loaded(isa),
            TransferKind::Store if !is_address && transfer.bytes <= 2 => {
                0xffff << transfer.half.unwrap_or(0)
            }
            _ => u32::MAX,
        }
    }
}

/// The hardware unit that executes an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ExecUnit {
    Scalar,
    ScalarMemory,
    Vector,
    Transcendental,
    Dot,
    Matrix,
    Lds,
    VectorMemory,
}

impl ExecUnit {
    /// Returns whether this is the vector ALU or one of the units attached to it.
    pub fn is_valu(self) -> bool {
        matches!(
            self,
            ExecUnit::Vector | ExecUnit::Transcendental | ExecUnit::Dot | ExecUnit::Matrix
        )
    }
}

pub(crate) enum OpKind {
    Alu(Alu),
    Control(Control),
    ScalarLoad(ScalarLoad),
    Lds(LdsAccess),
    /// Moves values between lanes through the LDS hardware, without touching its memory.
    LdsPermute(CrossLaneOp),
    Global(GlobalAccess),
    /// An undecodable instruction, which faults if a wave reaches it.
    Invalid(FaultCause),
}

/// An operation that reads and writes only registers.
pub(crate) enum Alu {
    Scalar(ScalarOp),
    Vector(VectorOp),
    Dual(Box<[VectorOp; 2]>),
    CrossLane(CrossLaneOp),
    Matrix(MatrixMulOp),
}

/// A source operand: a register or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SrcOperand {
    Scalar(Register),
    Vector(Register),
    Constant(u64),
}

impl SrcOperand {
    pub const ZERO: SrcOperand = SrcOperand::Constant(0);

    /// Returns the registers of the operand, given that it is `len` registers wide.
    pub fn span(self, len: u16) -> Span {
        match self {
            SrcOperand::Scalar(first) | SrcOperand::Vector(first) => Span::new(first, len),
            SrcOperand::Constant(_) => Span::default(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Control {
    /// Does nothing for this many wait states.
    Nop(u8),
    /// `s_waitcnt_depctr`, which changes no value but resolves some hazards.
    WaitDependencies(u16),
    /// Waits until at most `vm` and `lgkm` operations are outstanding. `everything` is `s_waitcnt 0`.
    Wait {
        vm: u8,
        lgkm: u8,
        /// Whether to wait for all scalar loads, which have their own counter on gfx12.
        scalars: bool,
        everything: bool,
    },
    /// Waits for stores, which have a counter of their own from gfx10 on.
    WaitStores(u16),
    /// Jumps if `(test == 0) == if_zero`. An empty span counts as zero.
    Branch {
        test: Span,
        if_zero: bool,
        target: BranchTarget,
    },
    /// Saves the next instruction's address in `link`, and jumps to `to` if it is given.
    Jump {
        to: Option<SrcOperand>,
        link: Register,
    },
    /// Copies a hardware register's bits to a scalar register.
    GetMode {
        to: Register,
        shift: u32,
        mask: u32,
    },
    SetMode {
        from: SrcOperand,
        shift: u32,
        mask: u32,
    },
    /// Changes no value, but counts as a load.
    InvalidateCache,
    /// The first half of a split barrier on gfx12: the wave arrives and continues.
    Signal,
    /// Waits until all waves have arrived. Before gfx12 it is also the arrival.
    Barrier,
    End,
}

/// The target of a direct branch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BranchTarget {
    pub address: u64,
    /// The index of the instruction at `address`, if any. Set once the whole kernel is decoded.
    pub index: Option<u32>,
}
