//! Follows one wave through a kernel, and records what it executes.
//!
//! Only addresses and branches are computed. A value from LDS or from a vector load is *data*, and so
//! is whatever depends on data; instructions on data are recorded but not executed. Where data
//! decides a branch, it counts as zero, so a compare-and-swap succeeds at once.

use std::collections::BTreeMap;

use super::access::{self, RecentLines};
use super::loops::{LoopTracker, Repeat, TraceState};
use crate::FaultKind;
use crate::alu::{VectorOutputs, VgprRow, WaveRegisters, lanes_of};
use crate::fault::{FaultCause, Result};
use crate::isa::register::{COUNT, MODE, Register, Span, V0};
use crate::isa::{
    Addressing, Alu, Control, DecodedInst, GlobalAccess, LdsAccess, OpKind, ScalarLoad, SrcOperand,
    TransferKind,
};
use crate::run::{BufferResource, Dispatch, LaneAddresses};

/// Far more instructions than a wave executes once its loop iterations are skipped.
const STEP_LIMIT: u32 = 20_000_000;
/// Addresses that are not allocated belong to one tensor if they agree above these bits.
const TENSOR_BITS: u32 = 42;
/// A buffer of this size or more counts as unbounded.
const LONGEST_BUFFER: u64 = (1 << 31) - 1;

/// One executed instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct TraceEvent {
    pub index: u32,
    /// The cycles for which an access occupies its unit; for a jump, 1 if it is taken.
    pub cycles: u16,
    /// An LDS access's cycles of conflict, or the lines that a global access moves.
    pub excess: u16,
}

/// The lowest and the highest address that was seen of each tensor.
pub(super) type Extents = BTreeMap<u64, (u64, u64)>;

/// A wave's path through a kernel, without the loop iterations that repeat an earlier one.
pub(super) struct Trace {
    pub events: Vec<TraceEvent>,
    pub repeats: Vec<Repeat>,
}

/// The mnemonic, the address register, when that was written, and the active lanes.
type LdsKind = (&'static str, Register, u32, u64);

struct Tracer<'a> {
    dispatch: &'a Dispatch<'a>,
    state: TraceState,
    is_data: [bool; COUNT],
    outputs: [VectorOutputs; 2],
    /// The costs of recent LDS instructions, so that each is computed once.
    lds_costs: Vec<(LdsKind, (u16, u16))>,
    recent: RecentLines,
    extents: &'a mut Extents,
}

/// Traces one wave of a work-group. An error comes with the index of its instruction.
pub(super) fn trace(
    dispatch: &Dispatch<'_>,
    group: [u32; 3],
    wave: usize,
    extents: &mut Extents,
) -> Result<Trace, (u32, FaultCause)> {
    let code = &dispatch.program.code;
    let mut tracer = Tracer {
        dispatch,
        state: TraceState::new(dispatch.first_registers(group, wave)),
        is_data: [false; COUNT],
        outputs: [VectorOutputs::EMPTY; 2],
        lds_costs: Vec::new(),
        recent: RecentLines::EMPTY,
        extents,
    };
    let (mut loops, mut index) = (LoopTracker::default(), dispatch.entry);
    for _ in 0..STEP_LIMIT {
        let inst = &code[index as usize];
        let blame = |cause| (index, cause);
        let jump = tracer.step(index, inst).map_err(blame)?;
        index = match (&inst.op, jump) {
            (OpKind::Control(Control::End), _) => {
                let (events, repeats) = (tracer.state.events, loops.into_repeats());
                return Ok(Trace { events, repeats });
            }
            (OpKind::Control(Control::Branch { test, .. }), Some(head)) if head <= index => {
                tracer.recent = RecentLines::EMPTY;
                match loops.end_iteration(head..index + 1, &mut tracer.state) {
                    true => head,
                    // The loop spins on another work-group, which is assumed to be done.
                    false if test.len > 0 => index + 1,
                    false => break,
                }
            }
            _ => jump.unwrap_or(index + 1),
        };
    }
    Err((
        index,
        FaultKind::NeverEnds.because("the timing model cannot find the end of this loop"),
    ))
}

impl Tracer<'_> {
    /// Records an instruction, and returns where it jumps to.
    fn step(&mut self, index: u32, inst: &DecodedInst) -> Result<Option<u32>> {
        let (mut cost, mut jump, mut is_data) = ((0, 0), None, true);
        match &inst.op {
            OpKind::Alu(alu) => self.alu(inst, alu),
            OpKind::Control(control) => {
                jump = self.control(inst, control)?;
                cost.0 = jump.is_some().into();
            }
            OpKind::ScalarLoad(load) => self.scalar_load(load),
            OpKind::Lds(access) => cost = self.lds(inst, access),
            OpKind::LdsPermute(_) => cost.0 = 4,
            OpKind::Global(access) => {
                cost = self.global(access);
                is_data = self.load_argument(access).is_none();
            }
            OpKind::Invalid(cause) => return Err(cause.clone()),
        }
        if matches!(
            inst.op,
            OpKind::Lds(_) | OpKind::LdsPermute(_) | OpKind::Global(_)
        ) {
            self.mark(&inst.writes, is_data);
        }
        let (cycles, excess) = cost;
        self.state.events.push(TraceEvent {
            index,
            cycles,
            excess,
        });
        Ok(jump)
    }

    fn has_data(&self, spans: &[Span]) -> bool {
        spans
            .iter()
            .any(|span| self.is_data[span.indices()].contains(&true))
    }

    fn mark(&mut self, spans: &[Span], is_data: bool) {
        for span in spans.iter().filter(|span| span.is_vector()) {
            self.is_data[span.indices()].fill(is_data);
        }
    }

    fn alu(&mut self, inst: &DecodedInst, alu: &Alu) {
        let reads_data = matches!(alu, Alu::Matrix(_)) || self.has_data(&inst.reads);
        // One half of a dual-issue instruction may work on an address while the other multiplies.
        let halves = match alu {
            Alu::Dual(ops) if reads_data => Some(ops.each_ref().map(|op| {
                let result = Span::new(op.destination.unwrap_or(V0), 1);
                (result, self.has_data(&op.operands))
            })),
            _ => None,
        };
        let matters = !reads_data
            || inst.writes.iter().any(|span| !span.is_vector())
            || halves.is_some_and(|halves| halves.iter().any(|half| !half.1));
        if matters {
            let read = inst.reads.iter().flat_map(|span| span.registers());
            for register in read.filter(|&register| self.is_data[usize::from(register)]) {
                *self.state.registers.row_mut(register) = VgprRow::ZERO;
            }
            self.state.execute(inst, alu, &mut self.outputs);
        }
        self.mark(&inst.writes, reads_data);
        for (result, is_data) in halves.into_iter().flatten() {
            self.mark(&[result], is_data);
        }
    }

    fn control(&mut self, inst: &DecodedInst, control: &Control) -> Result<Option<u32>> {
        let (program, registers) = (self.dispatch.program, &mut self.state.registers);
        let target = match *control {
            Control::Branch {
                test,
                if_zero,
                target,
            } => {
                let is_zero = registers.value(SrcOperand::Scalar(test.first), test.len, 0) == 0;
                (is_zero == if_zero).then_some(target.index)
            }
            Control::Jump { to, link } => {
                let address = to.map(|to| registers.value(to, 2, 0).wrapping_sub(program.base));
                registers.set_pair(link, program.base + inst.address + u64::from(inst.size));
                address.map(|address| program.index_of(address))
            }
            Control::GetMode { to, shift, mask } => {
                registers.set_scalar(to, registers.scalar(MODE) >> shift & mask);
                None
            }
            _ => None,
        };
        let lost = || FaultKind::IllegalInstruction.because("no instruction starts at its target");
        target.map(|index| index.ok_or_else(lost)).transpose()
    }

    /// Executes a scalar load. Unallocated memory reads as an array of pointers to nearby addresses.
    fn scalar_load(&mut self, load: &ScalarLoad) {
        let registers: &mut WaveRegisters = &mut self.state.registers;
        let base = registers.pair(load.base.first) & 0xffff_ffff_ffff;
        let offset = registers.value(load.register_offset, 1, 0);
        let len = load.transfer.bytes.min(4);
        let start = (base + offset).wrapping_add_signed(load.offset) & !u64::from(len - 1);
        for (register, word) in load.to.registers().zip(0..) {
            let address = start.wrapping_add(4 * word);
            let value = match self.dispatch.memory.find(address, len.into()) {
                Ok(allocation) => load.transfer.extend(allocation.load(address, len).value),
                Err(_) if address.is_multiple_of(8) => 0,
                Err(_) => (address >> 32) as u32,
            };
            registers.set_scalar(register, value);
        }
    }

    fn lds(&mut self, inst: &DecodedInst, access: &LdsAccess) -> (u16, u16) {
        let (isa, registers) = (self.dispatch.program.isa, &self.state.registers);
        let address = usize::from(access.address);
        let kind = (
            inst.name,
            access.address,
            self.state.written[address],
            registers.exec(),
        );
        let mut latest = self.lds_costs.iter().rev().take(16);
        if let Some(known) = latest.find(|known| known.0 == kind) {
            return known.1;
        }
        let addresses = match self.is_data[address] {
            true => &VgprRow::ZERO,
            false => registers.row(access.address),
        };
        let cost = access::lds_cycles(isa, access, addresses, registers.exec());
        self.lds_costs.push((kind, cost));
        cost
    }

    fn global(&mut self, access: &GlobalAccess) -> (u16, u16) {
        let (isa, registers) = (self.dispatch.program.isa, &self.state.registers);
        let (bytes, lanes) = (access.transfer.bytes, registers.lanes());
        let active = lanes_of(registers.exec());
        let mut addresses = Vec::with_capacity(lanes);
        let mut fresh = RecentLines::EMPTY;
        let mut lines = &mut fresh;
        if self.has_data(&access.addressing.spans()) {
            addresses.extend(active.map(|lane| lane as u64 * u64::from(bytes)));
        } else {
            let targets = LaneAddresses::of(access, registers, isa);
            let in_range = active.filter(|&lane| targets.words[lane] > 0);
            addresses.extend(in_range.map(|lane| targets.addresses[lane]));
            let is_load = matches!(access.transfer.direction, TransferKind::Load);
            // A load that runs over the end of its buffer shows where the tensor ends.
            let end = match access.addressing {
                Addressing::Buffer { descriptor, .. }
                    if is_load && addresses.len() < registers.exec().count_ones() as usize =>
                {
                    let buffer = BufferResource::read(registers, descriptor, isa, false);
                    (1..LONGEST_BUFFER)
                        .contains(&buffer.records)
                        .then(|| buffer.base + buffer.records - 1)
                }
                _ => None,
            };
            let ends = [addresses.first().copied(), addresses.last().copied(), end];
            ends.into_iter()
                .flatten()
                .for_each(|address| self.extend_extents(address));
            if is_load {
                lines = &mut self.recent;
            }
        }
        // An atomic operation both reads and writes its lines.
        let passes = if access.transfer.is_atomic() { 2 } else { 1 };
        let cycles = access::lookup_cycles(isa, lanes, &addresses, bytes);
        (cycles, passes * lines.add(&addresses, bytes))
    }

    /// Executes a vector load if all its lanes read the same words of the arguments. Compilers load a
    /// structure in this way, and tracing needs its sizes and pointers.
    fn load_argument(&mut self, access: &GlobalAccess) -> Option<()> {
        let (transfer, registers) = (access.transfer, &self.state.registers);
        let is_plain = matches!(transfer.direction, TransferKind::Load)
            && transfer.bytes >= 4
            && !access.to_lds;
        (is_plain && !self.has_data(&access.addressing.spans())).then_some(())?;
        let targets = LaneAddresses::of(access, registers, self.dispatch.program.isa);
        let mut addresses = lanes_of(registers.exec()).map(|lane| targets.addresses[lane]);
        let start = addresses.next()?;
        (addresses.all(|address| address == start) && self.dispatch.is_argument(start))
            .then_some(())?;
        for (register, address) in access.result.registers().zip((start..).step_by(4)) {
            let word = self
                .dispatch
                .memory
                .find(address, 4)
                .ok()?
                .load(address, 4)
                .value;
            *self.state.registers.row_mut(register) = VgprRow([word; 64]);
        }
        Some(())
    }

    fn extend_extents(&mut self, address: u64) {
        let allocation = self.dispatch.memory.allocation(address);
        let tensor = allocation.map_or(address >> TENSOR_BITS, |range| range.start);
        let (low, high) = self.extents.entry(tensor).or_insert((address, address));
        (*low, *high) = (address.min(*low), address.max(*high));
    }
}
